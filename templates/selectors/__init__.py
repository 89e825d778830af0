"""Selectors for records and fields, and the search that finds them from examples."""
