"""Which blocks are a list's records, whatever the ranker made of their tags.

A block among the records that has their fields is one. A row of totals, a pager or a second showing of a record is not.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import pairwise, takewhile
from statistics import median

from segmenter.cues.controls.urls import url_shape
from segmenter.cues.markup import regions
from segmenter.cues.markup.adverts import says_paid
from segmenter.cues.markup.classes import class_of
from segmenter.cues.markup.headers import is_header_row, is_total_row
from segmenter.cues.paging.words import reads_next
from segmenter.cues.values.kinds import has_digit, kind_of
from segmenter.page import Node, Span
from segmenter.page.tokens import words
from segmenter.solvers.outline import Cluster, Member, Outline
from segmenter.templates.links.features import sample_of

_SAMPLE = 8  # records whose fields are read
_CORE = 0.75  # a field that this share of them has is one that a record must have
_FEWEST, _MOST = 0.6, 2.5  # a record's texts, as a share of the usual number
_NO_RECORD = regions.ADVERT | regions.PAGER
_COPIED = 0.8  # the share of the shorter showing's records that the other must have too


def with_look_alikes(outline: Outline, spans: Sequence[Span]) -> tuple[Span, ...]:
    """The records, with the blocks between and beside them that have their fields, and with no totals or pager."""
    if len(spans) < 2:
        return tuple(spans)
    first, last = (_is_no_record(outline, span) for span in (spans[0], spans[-1]))
    spans = spans[first : len(spans) - last] if len(spans) > 2 else spans
    fields, texts = _Fields(outline, spans), outline.texts
    found = [*spans]
    for before, after in pairwise(spans):
        if texts[after.start] > texts[before.stop]:
            found += filter(fields.are_in, _blocks(outline, Span(before.stop, after.start)))
    found += takewhile(fields.are_in, _beside(outline, spans[0], -1))
    found += takewhile(fields.are_in, _beside(outline, spans[-1], 1))
    return tuple(sorted(found))


def _is_no_record(outline: Outline, span: Span) -> bool:
    """Whether it is a table's totals, or has nothing but page numbers and the like beside a link to the next page."""
    page, row = outline.page, _row_of(outline, span)
    if row is not None and is_total_row(page, row):
        return True
    links = [leaf.text for leaf in page.leaves[span.start : span.stop] if leaf.link and leaf.text]
    is_short = outline.characters[span.stop] - outline.characters[span.start] < 20 * (len(links) + 1)
    others = sum(not text.isdecimal() and not reads_next(text) and len(text) > 2 for text in links)
    return is_short and any(map(reads_next, links)) and others < len(links) / 2


def _row_of(outline: Outline, span: Span) -> Node | None:
    rows = (node for node in outline.page.leaves[span.start].node.ancestors() if node.tag == "tr")
    return next((row for row in rows if (row.start, row.stop) == span), None)


def _blocks(outline: Outline, gap: Span) -> Iterator[Span]:
    """The largest nodes in a gap."""
    start = gap.start
    while start < gap.stop:
        node = outline.page.leaves[start].node
        while node.parent and node.parent.start == start and node.parent.stop <= gap.stop:
            node = node.parent
        yield Span(start, start := min(max(node.stop, start + 1), gap.stop))


def _beside(outline: Outline, record: Span, step: int) -> Iterator[Span]:
    """The siblings that show text before the first record or after the last, the nearest first."""
    node = outline.member(record)[step > 0]
    siblings = node.parent.children if node.parent else []
    for sibling in siblings[::step]:
        is_beyond = sibling.start >= record.stop if step > 0 else sibling.stop <= record.start
        if is_beyond and outline.texts[sibling.stop] > outline.texts[sibling.start]:
            yield Span(sibling.start, sibling.stop)


class _Fields:
    """What a list's records have in common, but for the element that holds each."""

    def __init__(self, outline: Outline, spans: Sequence[Span]) -> None:
        self._outline, self._spans = outline, spans
        self._sample = sample_of(spans, _SAMPLE)
        self._size = median([outline.texts[stop] - outline.texts[start] for start, stop in self._sample])

    def are_in(self, block: Span) -> bool:
        """Whether it has their markup inside, or else their kinds of value and a link like theirs to a new page."""
        outline, leaves = self._outline, self._outline.page.leaves[block.start : block.stop]
        size = outline.texts[block.stop] - outline.texts[block.start]
        if size < 2 or not _FEWEST * self._size <= size <= _MOST * self._size:
            return False
        usual = outline.hints[outline.member(self._sample[0])[0].index]
        if outline.hints[outline.member(block)[0].index] & _NO_RECORD & ~usual or any(map(says_paid, leaves)):
            return False
        row = _row_of(outline, block)
        if (row is not None and is_header_row(row)) or _is_no_record(outline, block):
            return False
        if outline.is_parent_line(outline.member(block)):
            return False
        if _identity(outline, block) in {_identity(outline, span) for span in self._spans}:
            return False
        markup, values = (self._core(read) for read in (_markup_fields, _value_fields))
        has_values = values <= _value_fields(outline, block)
        is_linked = any(isinstance(field, tuple) for field in values)
        shared = markup & _markup_fields(outline, block)
        return has_values and (is_linked or len(shared) == len(markup) > 1)

    def _core(self, read: Callable[[Outline, Span], set[Hashable]]) -> set[Hashable]:
        counts = Counter(field for span in self._sample for field in read(self._outline, span))
        return {field for field, count in counts.items() if count >= _CORE * len(self._sample)}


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
    return {*filter(None, kinds), *((url_shape(target),) for target in outline.targets[slice(*span)] if target)}


def _identity(outline: Outline, span: Span) -> tuple[str, str]:
    """Its first address and its first text, which two showings of a record share."""
    leaves = outline.page.leaves
    text = next((leaves[index].text for index in range(*span) if leaves[index].text), "")
    target = next((outline.targets[index] for index in range(*span) if outline.targets[index]), "")
    return (target, "") if len(target) > 1 else ("", text)


def without_copies(outline: Outline, members: Cluster) -> Cluster:
    """One showing of a list that is there once for each screen size, one after the other or record by record."""
    showings: defaultdict[Hashable, list[Member]] = defaultdict(list)
    for first, last in members:
        showings[_identity(outline, Span(first.start, last.stop))].append((first, last))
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
    shorter, longer = sorted(
        (set(words(outline.page.text(own[0].start, own[1].stop))) for own in (one, other)), key=len
    )
    return not any(map(has_digit, shorter - longer)) and len(shorter & longer) >= len(shorter) / 2


def _is_new_section(outline: Outline, repeated: Sequence[Sequence[Member]]) -> bool:
    """Whether a heading of its own announces the second showing, as the next day's does in a timetable."""
    leaves = outline.page.leaves
    between = leaves[repeated[-1][0][1].stop : repeated[0][1][0].start]
    headings = {leaf.text for leaf in between if outline.hints[leaf.node.index] & regions.HEADING and not leaf.link}
    return bool(headings - {leaf.text for leaf in leaves[: repeated[0][0][0].start]})
