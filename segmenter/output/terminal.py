"""Tables for a terminal, in which page text stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TextIO

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from segmenter.output.table import Table

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_GUTTER = 2
_NARROWEST = 14  # a column squeezed further tells nothing
_UNLIMITED = 100_000


def plain(text: str) -> str:
    """Text that cannot move the cursor or send escape codes."""
    return _CONTROLS.sub(" ", text)


def print_records(table: Table, out: TextIO) -> None:
    """As many columns as fit the terminal, text before URLs, and a note of those left out. A file gets them all."""
    rows = [[plain(value or "") for value in row] for row in table]
    widths = [max([cell_len(name), *(cell_len(row[i]) for row in rows)]) for i, name in enumerate(table.header)]
    filled = [i for i, name in enumerate(table.header) if name != "page_url" and any(row[i] for row in rows)]
    room = _console(out).width
    urls = {i for i in filled if all("://" in row[i][:8] for row in rows if row[i])}
    shown: list[int] = []
    for i in sorted(filled, key=lambda i: i in urls):
        # Half a URL is of no use, so URLs get only the room that whole text leaves.
        needed = sum((widths[j] if i in urls else min(widths[j], _NARROWEST)) + _GUTTER for j in (*shown, i))
        if needed <= room or not shown:
            shown = sorted([*shown, i])
    cap = max(widths)
    while cap > _NARROWEST and sum(min(widths[i], cap) + _GUTTER for i in shown) > room:
        cap -= 1
    header = [table.header[i] for i in shown]
    print_grid(header, ([row[i] for i in shown] for row in rows), out, [min(widths[i], cap) for i in shown])
    if hidden := [table.header[i] for i in filled if i not in shown]:
        _console(out).print(Text(plain(f"Not shown: {', '.join(hidden)}. -o FILE.csv has every column."), "dim"))


def print_grid(header: Sequence[str], rows: Iterable[Sequence[str]], out: TextIO, widths: Sequence[int] = ()) -> None:
    """With widths, long cells are cut; without, they wrap."""
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for i, name in enumerate(header):
        width = widths[i] if widths else None
        grid.add_column(Text(plain(name)), width=width, no_wrap=bool(widths), overflow="ellipsis" if widths else "fold")
    for row in rows:
        grid.add_row(*(Text(plain(value)) for value in row))
    console = _console(out)
    with console.capture() as drawn:
        console.print(grid)
    out.writelines(line.rstrip() + "\n" for line in drawn.get().splitlines())


def _console(out: TextIO) -> Console:
    return Console(file=out, width=None if out.isatty() else _UNLIMITED, highlight=False)
