"""The records that a field is learned from, and the places where they show an example."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from segmenter.cues.markup.captions import COLONS
from segmenter.cues.markup.paths import HEADINGS
from segmenter.cues.values.kinds import has_word
from segmenter.page import Leaf, Node, Span
from segmenter.page.visibility import NEVER_SHOWN
from segmenter.templates.fields import Cell
from segmenter.templates.fields.cells import LINKED, SHOWN
from segmenter.templates.selectors.examples import Example, is_edge, letters
from segmenter.templates.selectors.fields import (
    DETAIL_URL,
    JSON,
    LINKED_DATA,
    SOURCE,
    Cells,
    Field,
    MatchedRecords,
    Row,
    values_of,
)
from segmenter.templates.selectors.induction import SearchSpace

_ENOUGH, _VARIED = 12, 20  # records that are searched in: from all over the list, and of unlike markup
_JUDGED = 40  # records
_TEXTS_IN_A_RECORD = 12  # places of one example
_TO_COMPARE = 4  # records
_NEARLY_ALL = 0.8
_SEPARATORS = "|·•-–—/,;"
_HIDDEN_NODES = 200  # in one value
_SKIPPED_TEXTS = 3  # between two parts of one value
_NO_VALUES = frozenset({"class", "style", "id", "href", "src"})


class Occurrence(NamedTuple):
    """A place where a record has a value: in these leaves, in an element's attribute, or under a key of its data."""

    record: SampleRecord
    take: str = "text"
    leaves: tuple[int, ...] = ()
    node: Node | None = None
    key: str = ""
    is_whole: bool = True  # and not part of a text
    items: tuple[Node, ...] = ()  # if it is a list

    @property
    def is_above(self) -> bool:
        return bool(self.leaves) and self.leaves[-1] < self.record.match.span.start


class Sample:
    """The records to learn from, numbered through: those of a list page, or several detail pages.

    `guessed` has the cells that inference gave each record, if it has run. `searched` are the values searched for.
    """

    def __init__(
        self, sources: Sequence[MatchedRecords], guessed: Sequence[Row] = (), searched: Iterable[str] = ()
    ) -> None:
        places = [(source, at) for source in sources for at in range(len(source.matches))]
        self.sources = sources
        self.guessed: Sequence[Row] = guessed or [{}] * len(places)
        self.records = [SampleRecord(number, *place, self.guessed[number]) for number, place in enumerate(places)]
        self.searched = frozenset(filter(None, map(letters, searched)))
        self.is_of_pages = bool(places) and self.records[0].is_page
        self._found: dict[Example, list[Occurrence]] = {}

    def __len__(self) -> int:
        return len(self.records)

    def occurrences(self, example: Example, most_texts: int = _TEXTS_IN_A_RECORD) -> list[Occurrence]:
        """Where the records have the example. What only markup holds counts if no record shows it."""
        records = self.records if example.record is None else [self.records[example.record]]
        if example.is_known:
            return [records[0].place_of(example.cell)] if example.cell else []
        if example not in self._found:
            found = [one for record in records for one in record.shown(example, most_texts)]
            in_markup = [record for record in records if not record.source.data and not example.is_link]
            found = found or [one for record in in_markup for one in record.above(example)]
            if all(one.take == SHOWN and not one.leaves for one in found):  # as a line of a folded panel is
                found += [one for record in in_markup for one in record.unseen(example)]
            pointed = [one for one in found if not set(one.leaves).isdisjoint(example.leaves)]
            self._found[example] = list(dict.fromkeys(pointed or found)) if example.text.strip() else []
        return self._found[example]

    def texts(self) -> Iterator[str]:
        """What the records show, piece by piece and cell by cell."""
        for record in self.records:
            yield from (leaf.text for leaf in record.leaves if leaf.text)
            yield from (cell.value for cell in record.guessed.values())
        yield from (value for records in self.sources for own in records.data for value in own.values() if value)

    @cached_property
    def guessed_columns(self) -> Mapping[str, Cells]:
        names = dict.fromkeys(name for row in self.guessed for name in row)
        return {name: [row.get(name) for row in self.guessed] for name in names}

    @cached_property
    def guessed_values(self) -> Mapping[tuple[str, ...], Cells]:
        """The same columns, by their values."""
        return {values_of(cells): cells for cells in self.guessed_columns.values()}

    def cells(self, field: Field) -> list[Cell | None]:
        return [cell for records in self.sources for cell in records.cells(field)]

    def varied(self) -> Collection[int]:
        """Enough records to judge a field by: some from all over the list, and one of each markup."""
        if len(self.sources) > 1 or len(self) <= _ENOUGH:
            return range(len(self))
        kinds: dict[Hashable, int] = {}
        for record in self.records:
            kinds.setdefault((*(node.tag for node in record.nodes), *record.guessed), record.number)
        return {*_spread(list(kinds.values()), _VARIED), *_spread(range(len(self)), _ENOUGH)}

    def part(self, numbers: Sequence[int]) -> Sample:
        """A sample of these records of a list."""
        if len(numbers) == len(self):
            return self
        return Sample([self.sources[0].part(numbers)], [self.guessed[at] for at in numbers], self.searched)

    def is_value(self, words: str) -> bool:
        """Whether words that every record may have are a value all the same, which no selector may rest on."""
        key = letters(words)
        return bool(key) and not words.rstrip().endswith(tuple(COLONS)) and key in self._values

    def is_usual(self, words: str, *, is_optional: bool = False) -> bool:
        """Whether enough records have these words for them to be the site's, and not part of one record's value.

        Nearly all must have those beyond a separator, which are another field's, and those that a cut can do without.
        """
        if not has_word(words) or words.rstrip().endswith(tuple(COLONS)) or len(self._texts) < _TO_COMPARE:
            return True
        having = sum(words.strip(" \t\n" + _SEPARATORS) in text for text in self._texts)
        is_beyond = words.strip()[0] in _SEPARATORS or words.strip()[-1] in _SEPARATORS
        return having >= _NEARLY_ALL * len(self._texts) if is_beyond or is_optional else having > 1

    @cached_property
    def _texts(self) -> list[str]:
        records = self.records[:_JUDGED]
        return [" ".join([*(leaf.text for leaf in one.leaves), *one.properties(JSON).values()]) for one in records]

    def holds_value(self, node: Node, words: str) -> bool:
        """`is_value`, for a node's words. The cells of a record that is a table's row hold values too."""
        row = next((above for above in node.ancestors() if above.tag == "tr"), None)
        in_table = row in self._rows and node.tag != "th" and not words.rstrip().endswith(tuple(COLONS))
        return in_table or self.is_value(words)

    @cached_property
    def page_space(self) -> SearchSpace:
        """Where a path that applies to the whole page looks."""
        nodes = [node for source in self.sources for node in source.page.nodes]
        return SearchSpace(nodes, self.holds_value, captions=self.is_of_pages)

    @cached_property
    def record_space(self) -> SearchSpace:
        """Where a path that is relative to a record looks."""
        run = any(source.run for source in self.sources)
        inside: list[Node] = []
        tops: dict[Node, int] = {}
        for record in self.records:
            nodes, span = record.match
            inside += (node for node in record.nodes[not run :] if node.start < span.stop or node.stop == span.stop)
            seen: Counter[str] = Counter()
            for node in nodes if run else nodes[0].children:
                seen[node.tag] += 1
                tops[node] = seen[node.tag]
        return SearchSpace(inside, self.holds_value, tops, from_top=run, captions=True)

    def recurs(self, text: str) -> bool:
        """Whether more than one record has a leaf with this text, as with a caption."""
        return self._counts[text] > 1

    @cached_property
    def _rows(self) -> set[Node]:
        return {record.match.nodes[0] for record in self.records if len(record.match.nodes[0].children) > 2}

    @cached_property
    def _values(self) -> frozenset[str]:
        guessed = (cell.value for row in self.guessed[:_JUDGED] for cell in row.values() if len(cell.value) < 60)
        return self.searched.union(map(letters, set(guessed)))

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(text for record in self.records[:_JUDGED] for text in {leaf.text for leaf in record.leaves})


class SampleRecord:
    """One record of a sample: the one `at` this place in its `source`. It finds the places of an example in itself."""

    def __init__(self, number: int, source: MatchedRecords, at: int, guessed: Row) -> None:
        self.number, self.source, self.at, self.guessed = number, source, at, guessed
        self.page, self.match = source.page, source.matches[at]
        self.is_page = self.match.nodes[0].parent is None

    @property
    def leaves(self) -> Sequence[Leaf]:
        return self.page.leaves[slice(*self.match.span)]

    @property
    def nodes(self) -> Sequence[Node]:
        return self.page.nodes[self.match.nodes[0].index : self.match.nodes[-1].end]

    def properties(self, take: str) -> Mapping[str, str]:
        return self.source.properties(take)[self.at]

    def links(self) -> dict[Node, str]:
        """Its links, with their addresses."""
        links = dict.fromkeys(leaf.link for leaf in self.leaves)
        return {link: url for link in links if link and (url := self.page.link_url(link))}

    def place_of(self, cell: Cell) -> Occurrence:
        """The place of a guessed cell."""
        if self.source.data:
            keys = (key for key, value in self.properties(JSON).items() if value == cell.value)
            return Occurrence(self, JSON, key=next(keys, ""))
        if cell.source.startswith(LINKED):
            return Occurrence(self, LINKED_DATA, key=cell.source.removeprefix(LINKED))
        text = "".join(self.page.leaves[index].text for index in cell.leaves)
        is_whole = cell.source != "text" or letters(text) == letters(cell.value)
        node = None if cell.node is None else self.page.nodes[cell.node]
        items = tuple([self.page.nodes[at] for at in cell.items])
        return Occurrence(self, cell.source, cell.leaves, node, is_whole=is_whole, items=items)

    def shown(self, example: Example, most_texts: int) -> Iterator[Occurrence]:
        """In its data, its texts, its links and pictures, or its guessed cells."""
        if self.source.data:
            yield from self._in_data(example, JSON)
            return
        if not example.is_link:
            yield from sorted(islice(self._in_text(example), 200), key=lambda place: not place.is_whole)[:most_texts]
        if example.is_address:
            yield from self._in_addresses(example)
        for cell in self.guessed.values() if not example.is_link else ():
            is_plain_text = cell.source == "text" and len(cell.leaves) == 1  # which `_in_text` finds
            if not is_plain_text and example.fits(cell.value):
                yield self.place_of(cell)

    def above(self, example: Example) -> Iterator[Occurrence]:
        """In a heading over the record, or in what stands between it and the record before."""
        start = self.source.matches[self.at - 1].span.stop if self.at else 0
        texts = [leaf.text for leaf in self.page.leaves[start : self.match.span.start]]
        for own, is_whole in _Letters(texts, start).find(example):
            around = islice(self.page.leaves[own[0]].node.ancestors(), 3)
            if self.at or any(node.tag in (*HEADINGS, "caption", "dt") or "colspan" in node.attrs for node in around):
                yield Occurrence(self, leaves=own, is_whole=is_whole)

    def unseen(self, example: Example) -> Iterator[Occurrence]:
        """In parts, in an element that seems to be hidden, in an attribute, or in linked data.

        Whoever copied a hidden value saw it, perhaps after a click.
        """
        yield from (Occurrence(self, leaves=own) for own in self._letters.find_in_parts(example))
        after = 0
        for node in self.nodes:
            if node.tag in NEVER_SHOWN:
                after = max(after, node.end)
            is_hidden = node.index >= after and node.start == node.stop and 1 < node.end - node.index < _HIDDEN_NODES
            if is_hidden and example.fits(self.page.source_text(node)):
                yield Occurrence(self, SOURCE, node=node)
        for node in self.nodes:
            for name, value in node.attrs.items():
                if name not in _NO_VALUES and node.attrs.get("type") != "hidden" and example.fits(value.strip()):
                    yield Occurrence(self, f"@{name}", node=node)
        if self.is_page:
            yield from self._in_data(example, LINKED_DATA)

    @cached_property
    def _letters(self) -> _Letters:
        return _Letters([leaf.text for leaf in self.leaves], self.match.span.start)

    def _in_text(self, example: Example) -> Iterator[Occurrence]:
        if example.key:
            return (Occurrence(self, leaves=own, is_whole=is_whole) for own, is_whole in self._letters.find(example))
        having = (leaf for leaf in self.leaves if example.find_signs(leaf.text))
        return (Occurrence(self, leaves=(leaf.index,), is_whole=leaf.text == example.spelling) for leaf in having)

    def _in_addresses(self, example: Example) -> Iterator[Occurrence]:
        for link, url in self.links().items():
            if example.fits(url):
                yield Occurrence(self, "link", tuple(range(link.start, link.stop)), link)
        for leaf in self.leaves:
            if not leaf.text and example.fits(self.page.image_url(leaf.node) or ""):
                yield Occurrence(self, "image", (leaf.index,), leaf.node)

    def _in_data(self, example: Example, take: str) -> Iterator[Occurrence]:
        for key, value in self.properties(take).items():
            if example.fits(value) or (example.is_address and example.fits(self.page.resolve(value) or "")):
                yield Occurrence(self, take, key=key)
            elif any(_Letters([value], 0).find(example)):
                yield Occurrence(self, take, key=key, is_whole=False)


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

    def find(self, example: Example) -> Iterator[tuple[tuple[int, ...], bool]]:
        """The leaves of each place that has the example between the edges of words, and whether it fills them."""
        at = -1
        while example.key and (at := self._all.find(example.key, at + 1)) >= 0:
            stop = at + len(example.key)
            first, last = bisect_right(self._starts, at) - 1, bisect_left(self._starts, stop) - 1
            head, tail = at - self._starts[first], stop - self._starts[last]
            ends = example.is_start or tail == len(self._parts[last])
            if (not head or is_edge(self._texts[first], head)) and (ends or is_edge(self._texts[last], tail)):
                yield tuple(range(self._first + first, self._first + last + 1)), not head and ends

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
