"""Headings that group records, such as the days of a calendar."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from segmenter.cues.markup.captions import as_caption
from segmenter.cues.markup.paths import HEADINGS
from segmenter.cues.markup.table_rows import shown_cells
from segmenter.cues.values.kinds import has_digit, has_word, kind_of
from segmenter.page import Gap, Leaf, Page, Span
from segmenter.page.page import join_leaves
from segmenter.page.visibility import BLOCKS
from segmenter.templates.fields.cells import Cell, trim

HeadingKind = tuple[object, ...]

_HEADING_TAGS = HEADINGS | {"caption", "legend", "summary", "dt", "th"}
_COUNTS = re.compile(r"count|badge|total|num").search
_LOOK_BACK = 40  # leaves before a record in which its heading may stand
_MAX_CHARACTERS = 100
_MAX_LEVELS = 2


class Headings(NamedTuple):
    kinds: list[HeadingKind]  # those that group the page's records
    above: list[dict[HeadingKind, Cell]]  # for each record, the last line of each kind: a later page may show its use


class Groups:
    """The headings above the records of one list, page after page."""

    def __init__(self) -> None:
        self._known: set[HeadingKind] = set()  # these need not vary on a later page
        self._last: dict[HeadingKind, Cell] = {}

    def headings(self, page: Page, records: Sequence[Span], *, goes_on: bool) -> Headings:
        """`goes_on` says that the page continues the last one."""
        found = _lines_before(page, records)
        carried = self._last if goes_on else {}
        self._known.update(kind for kind in carried if _opens_page(kind, found.get(kind, {}), carried, records[0]))
        for kind, cell in carried.items():
            if kind in self._known or kind in found:
                found[kind] = {0: [cell], **found.get(kind, {})}
        kinds = [kind for kind, gaps in found.items() if kind in self._known or _groups(kind, gaps, len(records))]
        kinds.sort(key=lambda kind: (kind not in self._known, kind[0] not in _HEADING_TAGS))
        above, last = [], carried
        followed = {kind: gaps for kind, gaps in found.items() if 0 in gaps or kind in kinds}
        for number in range(len(records)):
            last = last | {kind: gaps[number][-1] for kind, gaps in followed.items() if number in gaps}
            above.append(last)
        self._last = {kind: Cell(cell.value, ()) for kind, cell in last.items()}
        self._known.update(kinds[:_MAX_LEVELS])
        return Headings(kinds[:_MAX_LEVELS], above)


def _opens_page(kind: HeadingKind, gaps: dict[int, list[Cell]], before: dict[HeadingKind, Cell], first: Span) -> bool:
    """Whether a new heading stands just above the page's first record, and does not count pages or results."""
    if kind[0] not in _HEADING_TAGS or 0 not in gaps:
        return False
    heading = gaps[0][-1]
    is_new = heading.value != before[kind].value and heading.leaves[-1] + 1 == first.start
    return is_new and (not has_digit(heading.value) or kind_of(heading.value) == "date")


def _lines_before(page: Page, records: Sequence[Span]) -> dict[HeadingKind, dict[int, list[Cell]]]:
    """By their markup, and by the number of the record that follows: the lines that could be headings."""
    found: dict[HeadingKind, dict[int, list[Cell]]] = {}
    start = 0
    for number, record in enumerate(records):
        for line in map(_name_in, _lines(page.leaves[max(start, record.start - _LOOK_BACK) : record.start])):
            text = trim(join_leaves(line))
            if has_word(text) and len(text) <= _MAX_CHARACTERS and (kind := _markup_of(line)):
                cell = Cell(text, tuple(leaf.index for leaf in line))
                found.setdefault(kind, {}).setdefault(number, []).append(cell)
        start = record.stop
    return found


def _name_in(line: Sequence[Leaf]) -> Sequence[Leaf]:
    """A heading's words, up to a button, a count or a total that stands in an element of its own."""
    for at, leaf in enumerate(line[1:], 1):
        box = leaf.node.parent or leaf.node
        is_button = box.tag == "button" or (box.tag == "a" and box.attrs.get("href", "#") == "#")
        is_figure = leaf.text.strip("()").isdecimal() and _COUNTS(box.attrs.get("class", ""))
        if box.start == leaf.index and (is_button or is_figure or (as_caption(leaf.text) and at + 1 < len(line))):
            return line[:at]
    return line


def name_of_groups(cells: Iterable[Cell | None], taken: Collection[str]) -> str:
    kinds = {kind_of(cell.value) for cell in cells if cell}
    name = kinds.pop() if len(kinds) == 1 else ""
    return name if name in ("date", "time") and name not in taken else "group"


def _lines(leaves: Sequence[Leaf]) -> list[list[Leaf]]:
    lines: list[list[Leaf]] = [[]]
    for leaf in leaves:
        if leaf.gap > Gap.SPACE:
            lines.append([])
        if leaf.text:
            lines[-1].append(leaf)
    return [line for line in lines if line]


def _markup_of(line: Sequence[Leaf]) -> HeadingKind:
    """The block that a line stands in. Empty for one cell among others, which heads a column and not a group."""
    block = next((node for node in line[0].node.ancestors() if node.tag in BLOCKS), None)
    if block is None or block.parent is None:
        return ()
    if block.tag in ("td", "th") and len(shown_cells(block.parent)) > 1:
        return ()
    inner = line[0].node.parent or block
    is_plain = inner is block or inner.tag in ("a", "span") or block.tag in _HEADING_TAGS
    return block.tag, block.depth, *block.classes[:1], "" if is_plain else inner.tag


def _groups(kind: HeadingKind, gaps: dict[int, list[Cell]], records: int) -> bool:
    """A heading stands before the first record and again later, says something new, and has records under it."""
    texts = [cells[-1].value for cells in gaps.values()]
    changes = sum(1 for _ in groupby(texts))
    if changes < 2 or changes < 0.8 * len(texts):
        return False
    if kind[0] in _HEADING_TAGS:
        return 0 in gaps or len(gaps) > 2
    return 0 in gaps and len(gaps) <= 0.7 * records and sum(map(len, gaps.values())) < 1.5 * len(gaps)
