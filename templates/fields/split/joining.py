"""Values that are the parts of one: a row of tags, or the paragraphs, lists and subheadings of a running text."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby

from segmenter.cues.markup import widgets
from segmenter.cues.values.kinds import value_kind
from segmenter.page import TEXT, Gap, Node
from segmenter.page.visibility import BLOCKS
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import LIST, WORDS
from segmenter.templates.fields.split.values import Value

_TEXT_TAGS = frozenset("p ul ol li blockquote pre h2 h3 h4 h5 h6".split())
_MOST_INSET = 4
_USUAL = 0.3  # of the pages, which have a heading that is the site's
_ENOUGH_PAGES = 3  # to tell a caption of the site's from the words of one author


def join_repeats(records: Sequence[list[Value]]) -> None:
    """Join the items of a row of tags, links or lines that has more of them in some records than in others."""
    runs = [run for values in records for run in _runs_of_items(values)]
    lengths: defaultdict[int, set[int]] = defaultdict(set)
    for run in runs:
        lengths[run[0].outer.path].add(len(run))
    _join([run for run in runs if len(run) > 1 and len(lengths[run[0].outer.path]) > 2], records)


def join_in_cells(records: Sequence[list[Value]]) -> None:
    """Join the like values of a headed cell, where some cells of the column have more of them than others."""

    def likeness(value: Value) -> Hashable:
        core = value.core
        is_plain = value.header and core.type == WORDS and not value.caption and not core.label
        return (value.header, core.cell and core.cell.node, core.place.path, value.kind) if is_plain else value

    runs = [list(run) for values in records if values and values[-1].header for _, run in groupby(values, likeness)]
    cells = [run for run in runs if run[0].header and _fill_cell(run)]
    lone = {(run[0].core.place.path, run[0].kind) for run in cells if len(run) == 1}
    _join([run for run in cells if len(run) > 1 and (run[0].core.place.path, run[0].kind) in lone], records)


def _fill_cell(run: Sequence[Value]) -> bool:
    cell, first, last = run[0].core.cell, run[0].pieces[0].node, run[-1].pieces[-1].node
    return cell is not None and (cell.node.start, cell.node.stop) == (first.start, last.stop)


def _runs_of_items(values: Sequence[Value]) -> list[list[Value]]:
    """Neighbours in like elements of one class, or in like links, that are plain words with no caption between them."""
    runs: list[list[Value]] = []
    last = None
    for value in values:
        is_plain = value.kind in ("words", "prose") and value.core.type == WORDS
        is_item = value.outer.own & (places.CLASSED | places.LINK) and not value.core.place.styles & places.HEADING
        if is_plain and is_item:
            if not runs or runs[-1][-1] is not last or value.caption or not _are_alike(runs[-1][-1], value):
                runs.append([])
            runs[-1].append(value)
        last = value
    return runs


def _are_alike(one: Value, other: Value) -> bool:
    is_same_place = one.outer is other.outer and one.core.place.path == other.core.place.path
    is_same_field = one.core.cell is other.core.cell and one.core.label == other.core.label
    return is_same_place and is_same_field and one.core.node.parent is not other.core.node.parent


def _join(runs: Sequence[list[Value]], records: Sequence[list[Value]]) -> None:
    """Make one value of each run, in its record."""
    joined = set()
    for first, *others in runs:
        first.take_in(others)
        joined.update(others)
    for values in records if joined else ():
        values[:] = [value for value in values if value not in joined]


def join_running_text(records: Sequence[list[Value]]) -> None:
    """Make one value of each text whose number of parts varies from page to page. The site's captions end it."""
    captions = Counter(caption for values in records for caption in {value.caption for value in values})
    headings = {value.caption for values in records for value in values if _is_under_heading(value)}
    needed = {caption: max(2, _USUAL * len(records)) if caption in headings else 2 for caption in captions}
    usual = {one for one, count in captions.items() if one and (count >= needed[one] or len(records) < _ENOUGH_PAGES)}
    runs = [run for values in records for run in _runs(values, usual)]
    sizes: defaultdict[tuple[int, str], set[int]] = defaultdict(set)
    for run in runs:
        sizes[_key(run[0])].add(len(run))
    varied = [run for run in runs if len(sizes[_key(run[0])]) > 1 or len(records) < _ENOUGH_PAGES]
    texts = [run for run in varied if len(run) > 1 and _reads_as_text(run[0], run[1:])]
    _join(texts, records)
    for first, *_ in texts:
        first.kind, first.fixed = value_kind(first.text), False


def _key(value: Value) -> tuple[int, str]:
    """The place of the element that holds its text, and its caption."""
    place = value.core.place
    while place.depth and (place.tag in _TEXT_TAGS or place.tag not in BLOCKS):
        place = place.parent
    return place.path, value.caption


def _box(node: Node) -> Node:
    """The element around a text's paragraphs."""
    while node.parent is not None and (node.tag == TEXT or node.tag in _TEXT_TAGS or node.tag not in BLOCKS):
        node = node.parent
    return node


def _runs(values: Sequence[Value], usual: set[str]) -> Iterator[list[Value]]:
    run: list[Value] = []
    inset: list[Value] = []  # such as a figure, which is part of the text if that goes on after it
    for value in values:
        is_text = value.core.type in (WORDS, LIST, widgets.PANEL) and not value.header and not value.is_title
        if run and is_text and value.caption not in usual:
            if _goes_on(run[0], value) and (not inset or value.kind == "prose"):
                run, inset = [*run, *inset, value], []
                continue
            if len(inset) < _MOST_INSET and _is_inset(run[-1], value):
                inset.append(value)
                continue
        if run:
            yield run
        run, inset = [value] if is_text and not (value.caption in usual and _is_fact(value)) else [], []
    if run:
        yield run


def _is_inset(last: Value, value: Value) -> bool:
    """Whether it stands between two paragraphs of one text."""
    box = _box(last.core.node)
    if not last.core.place.styles & places.PARAGRAPH or not box.contains(value.core.node):
        return False
    return any(child.tag == "p" and child.index > value.core.node.index for child in box.children)


def _is_under_heading(value: Value) -> bool:
    return bool(value.label) and value.label[-1].place.styles & places.HEADING > 0


def _is_fact(value: Value) -> bool:
    """Whether it is a short value, which ends with its line, and no section."""
    if not value.label or value.core.gap <= Gap.SPACE:
        return True
    return not (_is_under_heading(value) or value.kind == "prose" or value.core.place.styles & places.ITEM)


def _goes_on(first: Value, value: Value) -> bool:
    place, box = value.core.place, _box(first.core.node)
    if first.core.label != value.core.label:
        return False
    if value.kind == "prose" and _box(value.core.node) is not box:
        return _box(value.pieces[-1].node) is box and box.contains(value.core.node)  # it begins in an inset
    if _box(value.core.node) is not box or (value.fixed and place.styles & places.HEADING):
        return False
    is_classed = value.outer.own & places.CLASSED and not place.styles & places.HEADING
    return place.inherited <= first.core.place.inherited or not is_classed


def _reads_as_text(first: Value, others: Sequence[Value]) -> bool:
    """Whether it begins with a sentence or has one under its caption, or is all the items of a list."""
    if first.kind == "prose" or (first.caption and any(part.kind == "prose" for part in others)):
        return True
    is_list = all(part.core.place.styles & places.ITEM for part in (first, *others))
    return is_list and not any(part.caption for part in others)
