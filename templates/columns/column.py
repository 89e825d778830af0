"""Cells, and columns of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from segmenter.templates.columns.parts import Part, Record


class Cell(NamedTuple):
    """A value and where it came from.

    `source` is "text", "link", "image", "@" and an attribute's name, or "@ld:" and a path in the page's JSON-LD, which
    has no leaves. A text cell's value is the text of its leaves, less a caption before it and separators around it.
    """

    value: str
    leaves: tuple[int, ...]
    source: str = "text"


@dataclass(eq=False)
class Column:
    cells: dict[Record, Cell]
    parts: Sequence[Part] = ()
    caption: str = ""
    own_caption: bool = False  # the caption is this column's alone, and not that of a box around several
    of: Column | None = None  # the text column that this one gives the link or the whole text of
    name: str = field(default="", init=False)

    @property
    def source(self) -> str:
        return next(iter(self.cells.values())).source

    def values(self, limit: int | None = None) -> list[str]:
        return [cell.value for cell in islice(self.cells.values(), limit)]
