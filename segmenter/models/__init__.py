"""Fitted models as plain arrays, and the JSON files that hold them."""
