"""Scores against labelled cases."""
