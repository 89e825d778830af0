"""Records to aligned, named columns with one value to a cell."""

from segmenter.templates.columns.column import Cell

__all__ = ["Cell"]
