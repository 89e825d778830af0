"""The records that a field is learned from, and the places where they show an example."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from segmenter.cues.markup.captions import COLONS
from segmenter.cues.markup.paths import HEADINGS
from segmenter.page import Node, Page, Span
from segmenter.page.visibility import NEVER_SHOWN
from segmenter.templates.fields import Cell
from segmenter.templates.fields.cells import LINKED
from segmenter.templates.selectors.examples import Example, is_edge, letters
from segmenter.templates.selectors.fields import (
    DETAIL_URL,
    JSON,
    LINKED_DATA,
    SOURCE,
    TEXTS,
    Cells,
    Field,
    MatchedRecords,
    Row,
)
from segmenter.templates.selectors.records import Match

_ENOUGH, _VARIED = 12, 20  # records that are searched in: from all over the list, and of unlike markup
_JUDGED = 40  # records
_PLACES_IN_A_RECORD = 12
_HIDDEN_NODES = 200  # in one value
_SKIPPED_TEXTS = 3  # between two parts of one value
_NO_VALUES = frozenset({"class", "style", "id", "href", "src"})


class Occurrence(NamedTuple):
    """A place where a record has a value: in these leaves, in an element's attribute, or under a key of its data."""

    record: int
    take: str = "text"
    leaves: tuple[int, ...] = ()
    node: Node | None = None
    key: str = ""
    is_whole: bool = True  # and not part of a text
    items: tuple[Node, ...] = ()  # if it is a list


class Sample:
    """The records to learn from, numbered through: those of a list page, or several detail pages.

    `guessed` has the cells that inference gave each record, if it has run. `searched` are the values searched for.
    """

    def __init__(
        self,
        sources: Sequence[MatchedRecords],
        guessed: Sequence[Row] = (),
        searched: Sequence[str] = (),
        *,
        places_in_a_record: int = _PLACES_IN_A_RECORD,
    ) -> None:
        self._most_places = places_in_a_record
        self.sources = sources
        self.places: list[tuple[MatchedRecords, Match]] = [(own, match) for own in sources for match in own.matches]
        self._firsts = dict(zip(sources, accumulate((len(own.matches) for own in sources), initial=0), strict=False))
        self.guessed: Sequence[Row] = guessed or [{}] * len(self.places)
        self.searched = frozenset(filter(None, map(letters, searched)))
        self.is_of_pages = any(match.nodes[0].parent is None for _, match in self.places[:1])
        self._texts: dict[int, _Letters] = {}
        self._columns: dict[int, dict[int, str]] = {}
        self._found: dict[Example, list[Occurrence]] = {}

    def __len__(self) -> int:
        return len(self.places)

    def page(self, record: int) -> Page:
        return self.places[record][0].page

    def occurrences(self, example: Example) -> list[Occurrence]:
        """Where the records have the example. What only markup holds counts if no record shows it."""
        if example.is_known:
            return [self.occurrence_of(example.cell, example.record or 0)] if example.cell else []
        if example not in self._found:
            records = range(len(self)) if example.record is None else [example.record]
            found: list[Occurrence] = []
            shown = self._in_data, self._in_text, self._in_addresses, self._in_cells
            unseen = self._in_parts, self._in_hidden, self._in_attributes, self._in_linked_data
            for ways in [(self._in_data, self._in_addresses)] if example.is_link else (shown, (self._above,), unseen):
                found = found or [one for record in records for way in ways for one in way(example, record)]
            pointed = [one for one in found if not set(one.leaves).isdisjoint(example.leaves)]
            self._found[example] = list(dict.fromkeys(pointed or found)) if example.text.strip() else []
        return self._found[example]

    def is_above(self, occurrence: Occurrence) -> bool:
        return bool(occurrence.leaves) and occurrence.leaves[-1] < self.places[occurrence.record][1].span.start

    def occurrence_of(self, cell: Cell, record: int) -> Occurrence:
        """The place of a guessed cell."""
        page = self.page(record)
        if self.places[record][0].data:
            keys = (key for key, value in self.properties(record, JSON).items() if value == cell.value)
            return Occurrence(record, JSON, key=next(keys, ""))
        if cell.source.startswith(LINKED):
            return Occurrence(record, LINKED_DATA, key=cell.source.removeprefix(LINKED))
        text = "".join(page.leaves[index].text for index in cell.leaves)
        is_whole = cell.source != "text" or letters(text) == letters(cell.value)
        node, items = None if cell.node is None else page.nodes[cell.node], tuple([page.nodes[at] for at in cell.items])
        return Occurrence(record, cell.source, cell.leaves, node, is_whole=is_whole, items=items)

    def texts(self) -> Iterator[str]:
        """What the records show, piece by piece and cell by cell."""
        for (records, match), row in zip(self.places, self.guessed, strict=True):
            yield from (leaf.text for leaf in records.page.leaves[slice(*match.span)] if leaf.text)
            yield from (cell.value for cell in row.values())
        yield from (value for records in self.sources for own in records.data for value in own.values() if value)

    def addresses(self) -> Iterator[str]:
        for records, match in self.places:
            links = dict.fromkeys(leaf.link for leaf in records.page.leaves[slice(*match.span)])
            yield from filter(None, map(records.page.link_url, links))

    def properties(self, record: int, take: str) -> Mapping[str, str]:
        records = self.places[record][0]
        return records.properties(take)[record - self._firsts[records]]

    @cached_property
    def guessed_columns(self) -> Mapping[str, Cells]:
        names = dict.fromkeys(name for row in self.guessed for name in row)
        return {name: [row.get(name) for row in self.guessed] for name in names}

    def cells(self, field: Field) -> list[Cell | None]:
        return [cell for records in self.sources for cell in records.cells(field)]

    def varied(self) -> Collection[int]:
        """Enough records to judge a field by: some from all over the list, and one of each markup."""
        if len(self.sources) > 1 or len(self) <= _ENOUGH:
            return range(len(self))
        kinds: dict[Hashable, int] = {}
        for number, ((records, match), row) in enumerate(zip(self.places, self.guessed, strict=True)):
            tags = [node.tag for node in records.page.nodes[match.nodes[0].index : match.nodes[-1].end]]
            kinds.setdefault((*tags, *row), number)
        return {*_spread(list(kinds.values()), _VARIED), *_spread(range(len(self)), _ENOUGH)}

    def part(self, numbers: Sequence[int]) -> Sample:
        """A sample of these records of a list."""
        if len(numbers) == len(self):
            return self
        return Sample([self.sources[0].part(numbers)], [self.guessed[at] for at in numbers], list(self.searched))

    def columns_of_leaves(self, record: int) -> Mapping[int, str]:
        """The guessed column that each leaf of a record went to."""
        if record not in self._columns:
            cells = [(name, cell) for name, cell in self.guessed[record].items() if cell.source in TEXTS]
            self._columns[record] = {leaf: name for name, cell in cells for leaf in cell.leaves}
        return self._columns[record]

    def is_value(self, words: str) -> bool:
        """Whether words that every record may have are a value all the same, which no selector may rest on."""
        key = letters(words)
        return bool(key) and not words.rstrip().endswith(tuple(COLONS)) and key in self._values

    def value_test(self, page: Page) -> Callable[[Node], bool]:
        """`is_value`, for the nodes of a page. The cells of a table that has a header hold values too."""

        def is_value(node: Node) -> bool:
            row = next((above for above in node.ancestors() if above.tag == "tr"), None)
            in_table = row in self._rows and node.tag != "th" and not page.text_of(node).endswith(tuple(COLONS))
            return in_table or self.is_value(page.text_of(node))

        return is_value

    def recurs(self, text: str) -> bool:
        """Whether more than one record has a leaf with this text, as with a caption."""
        return self._counts[text] > 1

    @cached_property
    def _rows(self) -> set[Node]:
        return {match.nodes[0] for _, match in self.places if len(match.nodes[0].children) > 2}

    @cached_property
    def _values(self) -> frozenset[str]:
        guessed = (cell.value for row in self.guessed[:_JUDGED] for cell in row.values() if len(cell.value) < 60)
        return self.searched.union(map(letters, set(guessed)))

    @cached_property
    def _counts(self) -> Counter[str]:
        each = ({leaf.text for leaf in own.page.leaves[slice(*match.span)]} for own, match in self.places[:_JUDGED])
        return Counter(text for texts in each for text in texts)

    def _letters(self, record: int) -> _Letters:
        if record not in self._texts:
            records, match = self.places[record]
            texts = [leaf.text for leaf in records.page.leaves[slice(*match.span)]]
            self._texts[record] = _Letters(texts, match.span.start)
        return self._texts[record]

    def _in_text(self, example: Example, record: int) -> Iterator[Occurrence]:
        records, match = self.places[record]
        if records.data:
            return
        if not example.key:
            leaves = records.page.leaves[slice(*match.span)]
            yield from (Occurrence(record, leaves=(leaf.index,)) for leaf in leaves if leaf.text == example.spelling)
            return
        found = sorted(islice(self._letters(record).find(example), 200), key=lambda place: not place[1])
        for own, is_whole in found[: self._most_places]:
            yield Occurrence(record, leaves=tuple(own), is_whole=is_whole)

    def _above(self, example: Example, record: int) -> Iterator[Occurrence]:
        """In a heading over the record, or in what stands between it and the record before."""
        records, match = self.places[record]
        is_first = record == self._firsts[records]
        start = 0 if is_first else self.places[record - 1][1].span.stop
        leaves = records.page.leaves[start : match.span.start] if example.key and not records.data else ()
        for own, is_whole in _Letters([leaf.text for leaf in leaves], start).find(example) if leaves else ():
            around = islice(records.page.leaves[own[0]].node.ancestors(), 3)
            if not is_first or any(
                node.tag in (*HEADINGS, "caption", "dt") or "colspan" in node.attrs for node in around
            ):
                yield Occurrence(record, leaves=tuple(own), is_whole=is_whole)

    def _in_parts(self, example: Example, record: int) -> Iterator[Occurrence]:
        if not self.places[record][0].data:
            yield from (Occurrence(record, leaves=own) for own in self._letters(record).find_in_parts(example))

    def _in_cells(self, example: Example, record: int) -> Iterator[Occurrence]:
        for cell in self.guessed[record].values() if not self.places[record][0].data else ():
            is_plain_text = cell.source == "text" and len(cell.leaves) == 1  # which `_in_text` finds
            if not is_plain_text and example.fits(cell.value):
                yield self.occurrence_of(cell, record)

    def _in_addresses(self, example: Example, record: int) -> Iterator[Occurrence]:
        records, match = self.places[record]
        if not example.is_address or records.data:
            return
        page, leaves = records.page, records.page.leaves[slice(*match.span)]
        for link in dict.fromkeys(leaf.link for leaf in leaves):
            if link and example.fits(page.link_url(link) or ""):
                yield Occurrence(record, "link", tuple(range(link.start, link.stop)), link)
        for leaf in leaves:
            if not leaf.text and example.fits(page.image_url(leaf.node) or ""):
                yield Occurrence(record, "image", (leaf.index,), leaf.node)

    def _in_hidden(self, example: Example, record: int) -> Iterator[Occurrence]:
        """In an element that seems to be hidden. Whoever copied the value saw it, perhaps after a click."""
        records, match = self.places[record]
        page, after = records.page, 0
        for node in page.nodes[match.nodes[0].index : match.nodes[-1].end] if not records.data else ():
            if node.tag in NEVER_SHOWN:
                after = max(after, node.end)
            is_unseen = node.index >= after and node.start == node.stop and 1 < node.end - node.index < _HIDDEN_NODES
            if is_unseen and example.fits(page.source_text(node)):
                yield Occurrence(record, SOURCE, node=node)

    def _in_attributes(self, example: Example, record: int) -> Iterator[Occurrence]:
        records, match = self.places[record]
        for node in records.page.nodes[match.nodes[0].index : match.nodes[-1].end] if not records.data else ():
            for name, value in node.attrs.items():
                if name not in _NO_VALUES and node.attrs.get("type") != "hidden" and example.fits(value.strip()):
                    yield Occurrence(record, f"@{name}", node=node)

    def _in_data(self, example: Example, record: int, take: str = JSON) -> Iterator[Occurrence]:
        records = self.places[record][0]
        if take == JSON and not records.data:
            return
        for key, value in self.properties(record, take).items():
            if example.fits(value) or (example.is_address and example.fits(records.page.resolve(value) or "")):
                yield Occurrence(record, take, key=key)
            elif example.key and next(_Letters([value], 0).find(example), None):
                yield Occurrence(record, take, key=key, is_whole=False)

    def _in_linked_data(self, example: Example, record: int) -> Iterator[Occurrence]:
        if self.is_of_pages:
            yield from self._in_data(example, record, LINKED_DATA)


def _spread(numbers: Sequence[int], most: int) -> Sequence[int]:
    return numbers[:: -(-len(numbers) // most)]


class _Letters:
    """The letters and digits of some leaves' texts, as one string."""

    def __init__(self, texts: Sequence[str], first: int) -> None:
        self._texts = texts
        self._first = first
        self._parts = letters("\0".join(texts)).split("\0")
        self._all = "".join(self._parts)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(map(len, self._parts))]

    def find(self, example: Example) -> Iterator[tuple[range, bool]]:
        """The leaves of each place that has the example between the edges of words, and whether it fills them."""
        at = -1
        while (at := self._all.find(example.key, at + 1)) >= 0:
            stop = at + len(example.key)
            first, last = bisect_right(self._starts, at) - 1, bisect_left(self._starts, stop) - 1
            head, tail = at - self._starts[first], stop - self._starts[last]
            ends = example.is_start or tail == len(self._parts[last])
            if (not head or is_edge(self._texts[first], head)) and (ends or is_edge(self._texts[last], tail)):
                yield range(self._first + first, self._first + last + 1), not head and ends

    def find_in_parts(self, example: Example) -> Iterator[tuple[int, ...]]:
        """The leaves that make up the example with a few others between them."""
        numbers = [number for number, part in enumerate(self._parts) if part]
        for at, first in enumerate(numbers):
            if not example.key.startswith(self._parts[first]):
                continue
            rest, taken, skipped = example.key, [], 0
            for number in numbers[at:]:
                part = self._parts[number]
                if rest.startswith(part) or (example.is_start and part.startswith(rest)):
                    rest, skipped = rest[len(part) :], 0
                    taken.append(self._first + number)
                else:
                    skipped += 1
                if not rest or skipped > _SKIPPED_TEXTS:
                    break
            if not rest:
                yield tuple(taken)


def link_cell(records: MatchedRecords, span: Span, url: str | None) -> Row:
    """A record's detail link, as a row with that one cell."""
    if not url:
        return {}
    leaves = [leaf for leaf in records.page.leaves[slice(*span)] if records.page.link_url(leaf.link) == url]
    best = sorted(leaves, key=lambda leaf: not leaf.text)[:1]  # the link with words is the one that every record has
    return {DETAIL_URL: Cell(url, tuple(leaf.index for leaf in best), "link")}
