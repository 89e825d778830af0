"""The rule for one column, and reading it from records."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from operator import attrgetter
from typing import Annotated, Any, NamedTuple
from urllib.parse import unquote

from msgspec import Meta, Struct

from segmenter.cues.controls.urls import redirect_target
from segmenter.cues.json.records import KeyNames, record_of
from segmenter.cues.markup.captions import COLONS
from segmenter.cues.markup.raised import raised_text
from segmenter.cues.markup.widgets import background_of
from segmenter.page import TEXT, Gap, Node, Page, Span
from segmenter.page.data.json_text import Number
from segmenter.page.page import join_leaves
from segmenter.page.visibility import clean
from segmenter.templates.fields import Cell
from segmenter.templates.fields.cells import FILE_NAME, LINKED, NUMBER, SHOWN, trim
from segmenter.templates.fields.read.linked_data import linked_data, plain_json_ld
from segmenter.templates.fields.read.pieces import BACKGROUND, shown_text
from segmenter.templates.selectors.records import Match, matches_of
from segmenter.templates.selectors.xpath import branches, first_step, select, select_in_each, step

DETAIL_URL = "detail_url"  # the name of the detail link's field
LINKED_DATA = "linked-data"
JSON = "json"
SOURCE = "source"  # as `take`: an element's text, shown or not
_OF_PAGES = {LINKED_DATA: linked_data, "json-ld": plain_json_ld}
PROPERTIES = (JSON, *_OF_PAGES)  # with these as `take`, the path names a property of some data, and is no XPath
TEXTS = ("text", SHOWN)

Share = Annotated[float, Meta(ge=0, le=1)]
Cells = Sequence[Cell | None]  # of one column
Row = Mapping[str, Cell]


class Field(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """docs/site-templates.md describes each attribute."""

    name: str = ""
    path: str = ""
    take: str = "text"
    above: bool = False
    pick: int | None = None
    join: str | None = None
    cut: str | None = None
    prefix: str = ""
    suffix: str = ""
    trim: bool = False
    otherwise: Field | None = None
    filled: Share = 0.0
    kind: str | None = None
    caption: str = ""

    @property
    def alternatives(self) -> list[Field]:
        """This rule and those that are tried after it."""
        return [self, *(self.otherwise.alternatives if self.otherwise else ())]

    def cell(self, records: MatchedRecords, nodes: Sequence[Node], within: Span | None = None) -> Cell | None:
        """The value of the nodes that the path selected in one of these records."""
        page, within = records.page, None if self.above else within
        nodes = self.taken(nodes)
        leaves = tuple([index for node in nodes for index in leaves_of(node, within)])
        if self.take == "text" and self.cut is not None:
            return self._cut_from(records.lines(leaves))
        value = self._joined(records, nodes, leaves, within)
        value = self.of_text(value, opens_line=not self.trim or not leaves or _opens_line(page, leaves[0]))
        return Cell(value, leaves, self.take) if value else None

    def taken(self, nodes: Sequence[Node]) -> Sequence[Node]:
        """Those of a record's matches that make up its value."""
        if self.pick is None and (self.join is None or len(nodes) < 2):
            return nodes[:1]
        nodes = outermost(nodes)
        if self.pick is None:
            return nodes
        return [nodes[self.pick - (self.pick > 0)]] if abs(self.pick) <= len(nodes) else []

    def of_property(self, text: str) -> Cell | None:
        """The value of the property that the path names."""
        if not (value := self.of_text(text)):
            return None
        if self.take != JSON:
            return Cell(value, (), LINKED + self.path)
        return Cell(str(value), (), NUMBER if isinstance(text, Number) and value == text else JSON)

    def of_text(self, value: str, *, opens_line: bool = True) -> str:
        """What `cut`, `prefix`, `suffix` and `trim` leave of a text."""
        if self.cut is not None:
            found = cut_pattern(self.cut).search(value)
            value = " ".join(((found and found[1]) or "").split())
        return self._tidied(value, opens_line=opens_line)

    def _tidied(self, value: str, *, opens_line: bool = True) -> str:
        value = value.removeprefix(self.prefix).removesuffix(self.suffix).strip()
        return trim(value, opens_line=opens_line) if self.trim and value else value

    def _cut_from(self, lines: Lines) -> Cell | None:
        found = cut_pattern(self.cut or "").search(lines.text)
        value = self._tidied(" ".join(found[1].split())) if found and found[1] else ""
        return Cell(value, lines.leaves_in(*found.span(1))) if found and value else None

    def _joined(
        self, records: MatchedRecords, nodes: Sequence[Node], leaves: Sequence[int], within: Span | None
    ) -> str:
        page = records.page
        if self.take == SHOWN:
            runs = [(node,) for node in nodes] if self.join else [tuple(nodes)]
            return (self.join or "").join(filter(None, (records.shown_text(run, within) for run in runs)))
        if self.take != "text":
            return (self.join or " ").join(filter(None, (self._attribute(page, node) for node in nodes)))
        if self.join:
            shown = (leaves_of(node, within) for node in nodes)
            return self.join.join(filter(None, (page.text(own.start, own.stop) for own in shown)))
        return join_leaves(map(page.leaves.__getitem__, leaves))

    def _attribute(self, page: Page, node: Node) -> str | None:
        if self.take == "link":
            return page.link_url(node)
        if self.take == "target":
            url = page.link_url(node)
            return url and (redirect_target(url) or url)
        if self.take == SOURCE:
            return page.source_text(node)
        if self.take == FILE_NAME:
            return unquote((page.link_url(node) or "").rstrip("/").rpartition("/")[2])
        if self.take == BACKGROUND:
            return background_of(page, node)
        return page.image_url(node) if self.take == "image" else clean(node.attrs.get(self.take[1:], ""))


def names_of(fields: Iterable[Field]) -> list[str]:
    return [field.name for field in fields]


def values_of(cells: Iterable[Cell | None]) -> tuple[str, ...]:
    return tuple([cell.value if cell else "" for cell in cells])


def rows_of(columns: Mapping[str, Cells], count: int) -> list[dict[str, Cell]]:
    return [{name: cell for name, cells in columns.items() if (cell := cells[at])} for at in range(count)]


def _opens_line(page: Page, index: int) -> bool:
    """Whether nothing but a caption stands before a leaf on its line, so that a dash there separates nothing."""
    return page.leaves[index].gap > Gap.SPACE or page.leaves[index - 1].text[-1:] in COLONS


def leaves_of(node: Node, within: Span | None) -> range:
    if within is None or (within.start <= node.start and node.stop <= within.stop):
        return range(node.start, node.stop)
    return range(max(node.start, within.start), min(node.stop, within.stop))


def outermost(nodes: Sequence[Node]) -> list[Node]:
    kept: list[Node] = []
    for node in nodes:
        if not kept or not kept[-1].contains(node):
            kept.append(node)
    return kept


@lru_cache(maxsize=1024)
def cut_pattern(cut: str) -> re.Pattern[str]:
    return re.compile(cut, re.MULTILINE)


class Lines(NamedTuple):
    """The text that a cut is made in: a line end where the page breaks the line, and a tab between columns."""

    text: str
    leaves: tuple[int, ...]  # those with text
    starts: tuple[int, ...]  # where each begins in the text

    def leaves_in(self, start: int, stop: int) -> tuple[int, ...]:
        start += len(self.text[start:stop]) - len(self.text[start:stop].lstrip())
        return self.leaves[max(bisect_right(self.starts, start) - 1, 0) : bisect_left(self.starts, stop)]


_GAPS = {Gap.NONE: "", Gap.SPACE: " ", Gap.COLUMN: "\t"}


def lines_of(page: Page, leaves: Iterable[int]) -> Lines:
    pieces, starts = [], []
    shown: list[int] = []
    gap, following, length = Gap.NONE, -1, 0
    for index in leaves:
        leaf = page.leaves[index]
        gap = max(gap, leaf.gap, Gap.NONE if index == following else Gap.SPACE)
        following = index + 1
        raised = raised_text(page, leaf) if shown else None
        if text := leaf.text if raised is None else raised:
            piece = _GAPS.get(gap, "\n") + text if shown and raised is None else text
            length += len(piece)
            pieces.append(piece)
            shown.append(index)
            starts.append(length - len(text))
            gap = Gap.NONE
    return Lines("".join(pieces), tuple(shown), tuple(starts))


def own_values(data: Any, names: KeyNames) -> dict[str, str]:
    """The values of a record's own JSON document, without the objects that only wrap it."""
    while isinstance(data, dict) and len(data) == 1 and isinstance(inner := next(iter(data.values())), dict):
        data = inner
    return {key: value for key, value in names.rows([record_of(data, {})])[0].items() if value}


class MatchedRecords:
    """The records of one page, to read fields from. A detail page is read as a page with one record.

    Records that come from JSON have their `data` too: for each, its values by their keys' paths.
    """

    def __init__(
        self, page: Page, matches: Sequence[Match], *, run: bool = False, data: Sequence[Mapping[str, str]] = ()
    ) -> None:
        self.page = page
        self.matches = matches
        self.run = run
        self.data = data
        self._selected: dict[str, list[list[Node]]] = {}
        self.lines = cache(partial(lines_of, page))
        self.shown_text = cache(partial(shown_text, page))
        self._of_page = cache(lambda take: _OF_PAGES[take](page))

    @classmethod
    def of(cls, page: Page, spans: Sequence[Span], like: MatchedRecords | None = None) -> MatchedRecords:
        """The records with these spans. On a later page, they are made up as those `like` them were on the first."""
        matches = matches_of(page, spans, like.matches[0].nodes[0] if like else None)
        run = like.run if like else any(match.nodes[1:] or match.nodes[0].tag == TEXT for match in matches)
        return cls(page, matches, run=run)

    @classmethod
    def whole(cls, page: Page) -> MatchedRecords:
        data = () if page.data is None else [own_values(page.data, KeyNames())]
        return cls(page, [Match((page.root,), Span(0, len(page.leaves)))], data=data)

    def part(self, numbers: Sequence[int]) -> MatchedRecords:
        data = [self.data[at] for at in numbers] if self.data else ()
        return MatchedRecords(self.page, [self.matches[at] for at in numbers], run=self.run, data=data)

    def cells(self, field: Field) -> list[Cell | None]:
        if field.take in PROPERTIES:
            cells = [field.of_property(own.get(field.path, "")) for own in self.properties(field.take)]
        else:
            cells = [
                field.cell(self, nodes, match.span) if nodes else None
                for match, nodes in zip(self.matches, self.shown(field), strict=True)
            ]
        if field.otherwise is None or all(cells):
            return cells
        return [cell or other for cell, other in zip(cells, self.cells(field.otherwise), strict=True)]

    def properties(self, take: str) -> Sequence[Mapping[str, str]]:
        """For each record, the data that a field with this `take` reads."""
        if take == JSON:
            return self.data or [{}] * len(self.matches)
        return [self._of_page(take)] * len(self.matches)

    def ambiguous(self, field: Field) -> int:
        """In how many records a field that takes one text finds several."""
        if field.take not in TEXTS or field.join is not None or field.pick is not None:
            return 0
        return sum(len(nodes) > 1 and not nodes[0].contains(nodes[-1]) for nodes in self.shown(field))

    def shown(self, field: Field) -> list[list[Node]]:
        """For each record, the nodes that the field's path selects and that give a value."""
        if field.above:
            found = [node for node in select(self.page, field.path) if node.start < node.stop]
            starts = [node.start for node in found]
            ends = (bisect_left(starts, match.span.stop) for match in self.matches)
            return [found[max(end - 1, 0) : end] for end in ends]
        if field.take.startswith("@") or field.take in (BACKGROUND, SOURCE):  # the element need not show anything
            return self.select(field.path)
        each = zip((match.span for match in self.matches), self.select(field.path), strict=True)
        if field.take == SHOWN:
            return [[node for node in nodes if self.shown_text((node,), span)] for span, nodes in each]
        return [
            [node for node in nodes if node.start < node.stop and node.start < stop and start < node.stop]
            for (start, stop), nodes in each
        ]

    def select(self, path: str) -> list[list[Node]]:
        """For each record, the nodes that a relative path selects."""
        if path not in self._selected:
            if self.run:
                each = zip(*map(self._select_in_runs, branches(path)), strict=True)
                found = [sorted({node for nodes in parts for node in nodes}, key=attrgetter("index")) for parts in each]
            else:
                found = self._in_each(path)
            self._selected[path] = found
        return self._selected[path]

    @cached_property
    def _in_each(self) -> Callable[[str], list[list[Node]]]:
        return select_in_each(self.page, [match.nodes[0] for match in self.matches])

    def _select_in_runs(self, branch: str) -> list[list[Node]]:
        """A run has no element of its own, so the path starts at its parent; a first position counts in the run."""
        test, predicates, rest = first_step(branch)
        at = next((i for i, predicate in enumerate(predicates) if is_position(predicate)), None)
        if at is None:
            return self._from_parents(step(test, predicates) + rest)
        heads = self._from_parents(step(test, predicates[:at]))
        found = self._from_parents(step(test, predicates[:at] + predicates[at + 1 :]) + rest)
        place = slice(-1, None) if predicates[at] == "last()" else slice(int(predicates[at]) - 1, int(predicates[at]))
        return [
            [node for head in tops[place] for node in nodes if head.contains(node)]
            for tops, nodes in zip(heads, found, strict=True)
        ]

    def _from_parents(self, path: str) -> list[list[Node]]:
        found: list[list[Node]] = [[] for _ in self.matches]
        for parent in dict.fromkeys(match.nodes[0].parent for match in self.matches):
            for node in select(self.page, path, parent):
                number = bisect_right(self._starts, node.index) - 1
                while number >= 0 and node.index < self.matches[number].nodes[-1].end:
                    found[number].append(node)
                    if node.tag != TEXT:  # the lines of one text may be several records
                        break
                    number -= 1
        return found

    @cached_property
    def _starts(self) -> list[int]:
        return [match.nodes[0].index for match in self.matches]


def is_position(predicate: str) -> bool:
    return predicate == "last()" or (predicate.isascii() and predicate.isdigit() and len(predicate) < 10)
