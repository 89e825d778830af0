"""Rows to files, terminals and reports."""
