"""Rows to files and terminals."""

from segmenter.output.destinations import FORMATS, format_for
from segmenter.output.writing import write_file, write_stream

__all__ = ["FORMATS", "format_for", "write_file", "write_stream"]
