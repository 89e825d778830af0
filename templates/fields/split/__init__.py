"""Pieces to values: which neighbours are one value, and which text is a caption."""
