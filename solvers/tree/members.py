"""Which blocks are a list's records, whatever the ranker made of their tags.

A block among the records that has their fields is one. A row of totals, a pager or a second showing of a record is not.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise, takewhile
from statistics import median

from segmenter.cues.controls.links import is_title, says_paid
from segmenter.cues.controls.urls import url_shape
from segmenter.cues.markup import regions
from segmenter.cues.markup.classes import class_of
from segmenter.cues.markup.table_rows import (
    heads_group,
    is_header_line,
    is_header_row,
    is_total_row,
    reads_as_remark,
    shown_cells,
    speaks_of_table,
)
from segmenter.cues.paging.words import reads_next
from segmenter.cues.values.kinds import has_digit, kind_of
from segmenter.lazy import regex
from segmenter.page import Gap, Node, Span
from segmenter.page.tokens import words
from segmenter.solvers.outline import Cluster, Member, Outline, spans_of
from segmenter.templates.links.ranking import sample_of

_SAMPLE = 8  # records whose fields are read
_CORE = 0.75  # a field that this share of them has is one that a record must have
_FEWEST, _MOST = 0.6, 2.5  # a record's texts, as a share of the usual number
_NO_RECORD = regions.ADVERT | regions.PAGER | regions.BOILERPLATE
_LEVELS = 3  # of ancestors
_PAGE_NUMBERS, _DIGITS = 2, 9  # steps, and the length of one
_OPENING = 4  # leaves
_FEW_RUNS = 0.25  # of the records
_PARTS = ("tr", "dt")  # which the next element may go on with
_BLANK = regex(r"\{\{.+\}\}")  # which a script fills in
_COPIED = 0.8  # the share of the shorter showing's records that the other must have too


def checked_records(outline: Outline, members: Cluster) -> tuple[Span, ...]:
    return with_look_alikes(outline, spans_of(without_strays(outline, _without_copies(outline, members))))


def with_look_alikes(outline: Outline, spans: Sequence[Span], *, is_grouped: bool = False) -> tuple[Span, ...]:
    """The records, with the blocks between and beside them that have their fields, and with no totals or pager.

    If the list `is_grouped`, a wide row is a heading and no remark, though a later page may not start with one.
    """
    if not spans:
        return ()
    usual = _link_shapes(outline, spans[len(spans) // 2])
    first, last = (_is_no_record(outline, span, usual) for span in (spans[0], spans[-1]))
    spans = spans[first : len(spans) - last] if len(spans) > 2 else spans
    if 2 * len(rows := [span for span in spans if not _is_between_groups(outline, span)]) > len(spans):
        spans = rows
    fields, texts = _Fields(outline, spans), outline.texts
    found = [*spans]
    for before, after in pairwise(spans):
        if texts[after.start] > texts[before.stop]:
            found += filter(fields.are_in, _blocks(outline, Span(before.stop, after.start)))
    found += takewhile(fields.are_in, _beside(outline, spans[0], -1))
    found += takewhile(fields.are_in, _beside(outline, spans[-1], 1))
    for end, step in ((min(found), -1), (max(found), 1)):
        found += takewhile(fields.are_in, takewhile(fields.is_new, _next_door(outline, end, step)))
    found = _without_suggestions(outline, sorted(found))
    return tuple(found if is_grouped else _with_remarks(outline, found))


def _without_suggestions(outline: Outline, spans: list[Span]) -> list[Span]:
    """Less the last ones, if they stand under a heading such as "You may also like"."""
    end = len(spans)
    for at in reversed(range(1, len(spans))):
        if spans[at - 1].stop == spans[at].start:
            continue
        between = [leaf for leaf in outline.page.leaves[spans[at - 1].stop : spans[at].start] if leaf.text]
        if any(outline.hints[leaf.node.index] & regions.HEADING for leaf in between):
            if not regions.announces_suggestions(between[-1].text):
                break
            end = at
    return spans[:end]


def _with_remarks(outline: Outline, spans: Sequence[Span]) -> Iterator[Span]:
    """The records, each with the remarks under it. Only some may have one, so the ranker misses them."""
    members = (outline.member(span) for span in spans)
    rows = [first for first, last in members if first is last and len(shown_cells(first)) > 1]
    firsts = {row.parent: row for row in reversed(rows)}
    remarks = {row.start: row.stop for first in firsts.values() for row in _remarks_after(outline, first)}
    stop = 0
    for span in spans:
        if span.stop > stop:
            start, stop = max(span.start, stop), span.stop
            while stop in remarks:
                stop = remarks[stop]
            yield Span(start, stop)


def _remarks_after(outline: Outline, first: Node) -> list[Node]:
    """The remarks among the siblings of this first record."""
    page, rows = outline.page, shown_cells(first.parent or first)
    at = sum(row.index < first.index for row in rows)
    if at and (heads_group(above := rows[at - 1]) or reads_as_remark(page, above)) and not is_header_row(above):
        return []  # here such blocks head what follows
    if first.tag != "tr":  # a record may be named so too, and a note after the last is about them all
        rows = [row for row in rows[:-1] if set(row.classes).isdisjoint(first.classes)]
    remarks = [
        row
        for row in rows
        if row.index > first.index and reads_as_remark(page, row)
        if not outline.hints[row.index] & ~outline.hints[first.index] & _NO_RECORD
        if not any(map(says_paid, page.leaves[row.start : row.stop]))
        if not _is_no_record(outline, Span(row.start, row.stop))
    ]
    if len(remarks) == 1 and heads_group(row := remarks[0]) and not row.classes:
        is_box = any(leaf.gap >= Gap.LINE for leaf in page.leaves[row.start + 1 : row.stop])
        is_footnote = row is rows[-1] and speaks_of_table(page.text_of(row))
        if is_box or is_footnote or any(outline.targets[row.start : row.stop]):  # with a link it is an offer
            return []
    return remarks


def _is_no_record(outline: Outline, span: Span, usual: Collection[Hashable] = ()) -> bool:
    """Whether it is a table's totals, an index's header, a script's blank, or a pager.

    A firm may be called "Next", so a pager has no link with the `usual` shape of the records' own.
    """
    page, row = outline.page, _row_of(outline, span)
    if (row is not None and is_total_row(page, row)) or is_header_line(page, span):
        return True
    if not _link_shapes(outline, span).isdisjoint(usual):
        return False
    if sum(bool(_BLANK.search(leaf.text)) for leaf in page.leaves[span.start : span.stop]) > 1:
        return True
    links = [leaf.text for leaf in page.leaves[span.start : span.stop] if leaf.link and leaf.text]
    if outline.characters[span.stop] - outline.characters[span.start] >= 20 * (len(links) + 1):
        return False
    others = sum(not text.isdecimal() and not reads_next(text) and len(text) > 2 for text in links)
    numbers = [int(text) for text in links if text.isdecimal() and len(text) <= _DIGITS]
    counts_up = sum(after == before + 1 for before, after in pairwise(numbers)) > _PAGE_NUMBERS
    return (counts_up or any(map(reads_next, links))) and others < len(links) / 2


def _link_shapes(outline: Outline, span: Span) -> set[Hashable]:
    return {url_shape(target) for target in outline.targets[slice(*span)] if target}


def _is_between_groups(outline: Outline, span: Span) -> bool:
    """Whether it is a group's heading or its subtotal, which leaves out cells that rows above it have."""
    if (row := _row_of(outline, span)) is None:
        return False
    if heads_group(row):
        shown = (other for other in (row.parent or row).children if other.start < other.stop)
        opening = next((other for other in shown if not is_header_row(other)), row)
        return row.children[0].tag == "th" or "group" in row.classes or heads_group(opening)
    if not is_total_row(outline.page, row):
        return False
    above = (other for other in (row.parent or row).children if other.index < row.index)
    return any(len(shown_cells(other)) > len(shown_cells(row)) for other in above)


def _row_of(outline: Outline, span: Span) -> Node | None:
    node = outline.page.leaves[span.start].node.parent
    while node is not None and node.start == span.start:
        if node.tag == "tr" and node.stop == span.stop:
            return node
        node = node.parent
    return None


def _blocks(outline: Outline, gap: Span) -> Iterator[Span]:
    """The largest nodes in a gap."""
    start = gap.start
    while start < gap.stop:
        node = outline.page.leaves[start].node
        while node.parent and node.parent.start == start and node.parent.stop <= gap.stop:
            node = node.parent
        yield Span(start, start := min(max(node.stop, start + 1), gap.stop))


def _beside(outline: Outline, record: Span, step: int) -> Iterator[Span]:
    """The blocks with text before the first record or after the last, the nearest first.

    A featured record may also stand just above the element that holds the others.
    """
    node = outline.member(record)[step > 0]
    for holder in islice(node.ancestors(), _LEVELS if step < 0 else 1):
        for sibling in holder.children[::step]:
            is_beyond = sibling.start >= node.stop if step > 0 else sibling.stop <= node.start
            if is_beyond and outline.texts[sibling.stop] > outline.texts[sibling.start]:
                yield Span(sibling.start, sibling.stop)
        node = holder


def _next_door(outline: Outline, record: Span, step: int) -> Iterator[Span]:
    """The elements like the record's that go on from it in another holder, as when the rest is folded away."""
    node, texts, leaves = outline.member(record)[0], outline.texts, outline.page.leaves
    for other in outline.page.find(node.tag)[::step] if node.classes or node.tag == "li" else ():
        start, stop = (record.stop, other.start) if step > 0 else (other.stop, record.start)
        if start <= stop and other.start < other.stop and other.classes == node.classes:
            is_near = texts[stop] - texts[start] <= 1  # the fold's "7 more"
            if not is_near or any(outline.hints[leaf.node.index] & regions.HEADING for leaf in leaves[start:stop]):
                return
            record = Span(other.start, other.stop)
            yield record


class _Fields:
    """What a list's records have in common, but for the element that holds each."""

    def __init__(self, outline: Outline, spans: Sequence[Span]) -> None:
        self._outline, self._spans = outline, spans
        self._sample = sample_of(spans, _SAMPLE)
        self._cores: dict[object, set[Hashable]] = {}
        self._size = median([outline.texts[stop] - outline.texts[start] for start, stop in self._sample])

    def are_in(self, block: Span) -> bool:
        """Whether it is an element like theirs with a link like theirs, or else has their fields in another one."""
        outline = self._outline
        size = outline.texts[block.stop] - outline.texts[block.start]
        if not 0 < size <= _MOST * self._size or self._is_something_else(block):
            return False
        values = self._core(_value_fields)
        links, missing = {field for field in values if isinstance(field, tuple)}, values - _value_fields(outline, block)
        if links and links.isdisjoint(missing) and self._has_their_element(block):
            return True
        if missing or size < max(2, _FEWEST * self._size) or not self.is_new(block):
            return False
        markup = self._core(_markup_fields)
        shared = markup & _markup_fields(outline, block)
        if not links:
            return len(shared) == len(markup) > 1
        opening = outline.page.leaves[block.start : min(block.stop, block.start + _OPENING)]
        is_titled = any(leaf.link and is_title(leaf.link) for leaf in opening)
        return is_titled or values != links or len(shared) >= max(2, _CORE * len(markup))

    def is_new(self, block: Span) -> bool:
        """Whether it is no second showing of a record."""
        return _identity(self._outline, *block) not in self._identities

    @cached_property
    def _identities(self) -> set[tuple[str, str]]:
        return {_identity(self._outline, *span) for span in self._spans}

    def _is_something_else(self, block: Span) -> bool:
        """An advertisement, a menu, a pager, a table's header or totals, or a directory's parent."""
        outline, member, row = self._outline, self._outline.member(block), _row_of(self._outline, block)
        hints = outline.hints[member[0].index] & ~outline.hints[outline.member(self._sample[0])[0].index]
        if hints & _NO_RECORD or any(map(says_paid, outline.page.leaves[block.start : block.stop])):
            return True
        return (
            (row is not None and (is_header_row(row) or heads_group(row)))
            or _is_no_record(outline, block)
            or outline.is_parent_line(member)
        )

    def _has_their_element(self, block: Span) -> bool:
        nodes = (self._outline.member(span)[0] for span in (block, *self._sample))
        own, *theirs = [(self._outline.styles[node.index], node.tag, node.depth) for node in nodes]
        return bool(own[0]) and theirs.count(own) >= _CORE * len(theirs)

    def _core(self, read: Callable[[Outline, Span], set[Hashable]]) -> set[Hashable]:
        if read not in self._cores:
            counts = Counter(field for span in self._sample for field in read(self._outline, span))
            self._cores[read] = {field for field, count in counts.items() if count >= _CORE * len(self._sample)}
        return self._cores[read]


def _markup_fields(outline: Outline, span: Span) -> set[Hashable]:
    """For each text, its element's class or else its tag, and whether it has digits. A cell goes by its place."""
    fields: set[Hashable] = set()
    for leaf in outline.page.leaves[span.start : span.stop]:
        holder = leaf.node.parent
        if leaf.text and holder and holder.parent:
            name = holder.parent.children.index(holder) if holder.tag == "td" else class_of(holder) or holder.tag
            fields.add(("" if (holder.start, holder.stop) == span else name, outline.digits[leaf.index]))
    return fields


def _value_fields(outline: Outline, span: Span) -> set[Hashable]:
    """The kinds of its values, such as prices and dates, and as tuples the forms of its links' addresses."""
    kinds = {kind_of(leaf.text) for leaf in outline.page.leaves[span.start : span.stop] if outline.digits[leaf.index]}
    return {*filter(None, kinds), *((shape,) for shape in _link_shapes(outline, span))}


def _identity(outline: Outline, start: int, stop: int) -> tuple[str, str]:
    """Its first address, or else its first text, which two showings of a record share."""
    if len(target := next(filter(None, outline.targets[start:stop]), "")) > 1:
        return target, ""
    return "", next((leaf.text for leaf in outline.page.leaves[start:stop] if leaf.text), "")


def _without_copies(outline: Outline, members: Cluster) -> Cluster:
    """One showing of a list that is there once for each screen size, one after the other or record by record."""
    showings: defaultdict[Hashable, list[Member]] = defaultdict(list)
    for first, last in members:
        showings[_identity(outline, first.start, last.stop)].append((first, last))
    repeated = [own for own in showings.values() if len(own) > 1]
    if len(repeated) < max(2, _COPIED * len(showings)) or len({len(own) for own in repeated}) > 1:
        return members
    if not all(_is_copy(outline, one, other) for own in repeated for one, other in pairwise(own)):
        return members

    def fullness(turn: int) -> tuple[bool, int]:
        size = sum(outline.characters[own[turn][1].stop] - outline.characters[own[turn][0].start] for own in repeated)
        return not outline.hints[repeated[0][turn][0].index] & regions.PHONE, size

    turn = max(range(len(repeated[0])), key=fullness)
    kept = {own[min(turn, len(own) - 1)] for own in showings.values()}
    return members if _is_new_section(outline, repeated) else [member for member in members if member in kept]


def _is_copy(outline: Outline, one: Member, other: Member) -> bool:
    """Whether it says nothing else, and stands apart or is marked up otherwise. Equal siblings are two records."""
    (first, _), (second, _) = one, other
    if first.parent is second.parent and (first.tag, first.classes) == (second.tag, second.classes):
        return False
    shorter, longer = sorted((set(words(outline.page.text(*span))) for span in spans_of([one, other])), key=len)
    return not any(map(has_digit, shorter - longer)) and len(shorter & longer) >= len(shorter) / 2


def _is_new_section(outline: Outline, repeated: Sequence[Sequence[Member]]) -> bool:
    """Whether a heading of its own announces the second showing, as the next day's does in a timetable."""
    leaves = outline.page.leaves
    between = leaves[repeated[-1][0][1].stop : repeated[0][1][0].start]
    headings = {leaf.text for leaf in between if outline.hints[leaf.node.index] & regions.HEADING and not leaf.link}
    return bool(headings - {leaf.text for leaf in leaves[: repeated[0][0][0].start]})


def without_strays(outline: Outline, members: Cluster) -> Cluster:
    """Where nearly every record is one element of some class and several fields, so are the rest.

    A heading or a banner that follows one is no part of it.
    """
    runs = [first for first, last in members if first is not last]
    if not 0 < len(runs) <= _FEW_RUNS * len(members):
        return members
    texts = outline.texts
    are_named = all(first.attrs.get("class") and first.tag not in _PARTS for first in runs)
    are_whole = are_named and all(texts[first.stop] - texts[first.start] > 2 for first in runs)
    return [(first, first) for first, _ in members] if are_whole else members
