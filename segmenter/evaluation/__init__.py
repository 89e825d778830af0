"""Scores against labelled cases, and training on them."""
