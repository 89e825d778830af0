"""Records and detail pages to named columns. docs/columns.md describes the steps."""

from segmenter.templates.fields.cells import Cell

__all__ = ["Cell"]
