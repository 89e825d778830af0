"""Lists with different headers or fields are never one list, whichever method or rule has joined them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from segmenter.cues.markup import regions
from segmenter.cues.values.kinds import kind_of
from segmenter.lazy import regex
from segmenter.page import Page, Segmentation, Span
from segmenter.solvers.tables.items import Item, fields_of, headed_lists, items_at

_SAMPLE = 5  # records of each part
_SHARED = 0.5  # of the smaller kind; with no more, two parts are different lists
_DIGITS = regex(r"\d+")


class _Kind(NamedTuple):
    header: frozenset[str] = frozenset()
    fields: frozenset[str] = frozenset()  # the places of the texts that most of its records have
    cells: Sequence[set[str]] = ()


def apart(page: Page, found: Segmentation) -> list[Segmentation]:
    """The list, or the different lists that it runs across, the fullest first."""
    parts = _parts(page, found.spans)
    if len(parts) < 2:
        return [found]
    parts.sort(key=lambda part: -sum(found.spans[at].stop - found.spans[at].start for at in part[1]))
    return [_only(found, places) for _, places in parts]


def like(page: Page, found: Segmentation, model: Page, examples: Sequence[Span]) -> Segmentation:
    """The list, less any part that is of another kind than the `examples` on the page `model`."""
    parts = _parts(page, found.spans)
    if len(parts) < 2:
        return found
    wanted = _kinds(model, [examples])[0]
    return _only(found, max(parts, key=lambda part: (_likeness(part[0], wanted), len(part[1])))[1])


def _parts(page: Page, spans: Sequence[Span]) -> list[tuple[_Kind, list[int]]]:
    """The places of the records of each kind. A new list can start only after a heading or a header."""
    gaps = [at for at in range(1, len(spans)) if spans[at - 1].stop < spans[at].start]
    hints = regions.of_nodes(page) if gaps else []
    marks = regions.HEADING | regions.HEADER_CELL
    between = ((at, page.leaves[spans[at - 1].stop : spans[at].start]) for at in gaps)
    starts = [at for at, leaves in between if any(hints[leaf.node.index] & marks for leaf in leaves)]
    if not starts:
        return []
    stretches = list(pairwise([0, *starts, len(spans)]))
    parts: list[tuple[_Kind, list[int]]] = []
    for kind, (low, high) in zip(_kinds(page, [spans[low:high] for low, high in stretches]), stretches, strict=True):
        is_telling = high - low > 1 or bool(kind.header)
        part = next((part for part in parts if not is_telling or _likeness(kind, part[0]) > _SHARED), None)
        if part is None:
            parts.append(part := (kind if is_telling else _Kind(), []))
        part[1].extend(range(low, high))
    return parts


def _kinds(page: Page, lists: Sequence[Sequence[Span]]) -> list[_Kind]:
    headers = {}
    for table in headed_lists(page):
        # The first cell may be the title of a group, and a name may have a year or a count.
        names = [_DIGITS.sub("", str(name)).casefold() for name in table.kind]
        headers.update(dict.fromkeys(table.spans, frozenset(names[len(names) > 2 :]) - {""}))
    samples = (items_at(page, spans[:_SAMPLE]) for spans in lists)
    return [
        _Kind(headers.get(spans[0], frozenset()), _usual_fields(page, items), _cell_kinds(page, items))
        for spans, items in zip(lists, samples, strict=True)
    ]


def _cell_kinds(page: Page, items: Sequence[Item]) -> list[set[str]]:
    """For rows, the kinds of value in each column."""
    if not all(len(item) == 1 and item[0].tag == "tr" for item in items):
        return []
    columns = zip(*(item[0].children for item in items), strict=False)
    return [{kind_of(text) for cell in cells if (text := page.text_of(cell))} for cells in columns]


def _usual_fields(page: Page, items: Sequence[Item]) -> frozenset[str]:
    """By the elements that hold the texts alone: a wrapper more or less makes no other kind of record."""
    each = [{field.rpartition("/")[2] for node in item for field in fields_of(page, node)} for item in items]
    return frozenset(field for field in set().union(*each) if 2 * sum(field in own for own in each) >= len(each))


def _likeness(one: _Kind, other: _Kind) -> float:
    """A table with no header of its own may go on with another's, if its columns hold the same kinds of value."""
    if one.header and other.header:
        return len(one.header & other.header) / max(len(one.header), len(other.header))
    if (one.header or other.header) and one.cells and other.cells:
        agreeing = sum(bool(a & b) or not (a and b) for a, b in zip(one.cells, other.cells, strict=False))
        return agreeing / max(len(one.cells), len(other.cells))
    fewest = min(len(one.fields), len(other.fields))
    return len(one.fields & other.fields) / fewest if fewest else 1


def _only(found: Segmentation, places: Sequence[int]) -> Segmentation:
    urls = tuple(found.detail_urls[at] for at in places) if found.detail_urls else ()
    return replace(found, spans=tuple(found.spans[at] for at in places), detail_urls=urls)
