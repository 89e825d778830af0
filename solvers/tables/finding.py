"""Finding the lists beside a page's records and those inside them, on one page after another.

The fitted decision sees only the pages that have markup which it has not yet judged. What it takes for data becomes a
rule, which finds the like on every other page: also where a parent has only one item, and nothing repeats.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from segmenter.cues.controls.urls import url_shape
from segmenter.cues.markup import regions
from segmenter.cues.markup.classes import class_of
from segmenter.page import TEXT, Node, Page, Segmentation, Span
from segmenter.settings import StrPath
from segmenter.solvers.clusters import ClusterBatch
from segmenter.solvers.outline import Outline
from segmenter.solvers.tables.composing import composed
from segmenter.solvers.tables.decision import DATA, MENUS, data_lists, every_candidate, load_model
from segmenter.solvers.tables.items import (
    FoundList,
    Header,
    ItemRule,
    empty_tables,
    headed_lists,
    items_at,
    with_heading,
)
from segmenter.templates.fields import Cell
from segmenter.templates.fields.detail_table import title_of
from segmenter.templates.fields.read.detail_pages import PROPERTIES

_Repeats = Counter[tuple[str, ...]]  # for each kind of like siblings, the most that one element has

_JUDGED_AT_ONCE = 3  # parents of one batch
_POSSIBLE = 0.05  # the probability from which one parent's list is worth pooling with the others'
_POOLED = 12  # lists
_AMPLE = 4  # like siblings; more would not change the decision on their kind
_TO_COMPARE = 3  # parents that show what is the same for all
_MOST_SECTIONS = 4  # headings within one list; with more they are groups of one table


class Parent(NamedTuple):
    """A record, or a page that is one record's own."""

    page: Page
    span: Span
    cells: dict[str, Cell]  # that were read off it

    @classmethod
    def whole(cls, page: Page, cells: dict[str, Cell]) -> Parent:
        return cls(page, Span(0, len(page.leaves)), cells)

    @property
    def is_whole(self) -> bool:
        return self.span == (0, len(self.page.leaves))


class _Finder:
    def __init__(self, model: StrPath | None, known: Iterable[Header | ItemRule]) -> None:
        """The `known` kinds are those of a site template."""
        self._model = model
        self._kinds = list(dict.fromkeys(known))
        self._judged: _Repeats = Counter()

    @property
    def _rules(self) -> list[ItemRule]:
        return [kind for kind in self._kinds if isinstance(kind, ItemRule)]

    def _novelty(self, repeats: _Repeats) -> int:
        return (repeats - self._judged).total()

    def _judge(
        self, page: Page, taken: Sequence[Span], least: float, ranked: ClusterBatch | None = None
    ) -> list[Segmentation]:
        batch = every_candidate(ranked.outline if ranked else Outline(page), ranked)
        if batch is None:
            return []
        model = load_model(self._model)
        lists = data_lists(batch, model, taken)
        rest = [*taken, *(span for found in lists for span in found.spans)]
        return [*lists, *(data_lists(batch, model, rest, least) if least < DATA else ())]


class SideLists(_Finder):
    def find(
        self, page: Page, records: Sequence[Span], ranked: ClusterBatch | None, sure: Sequence[Sequence[Span]]
    ) -> list[tuple[FoundList, Sequence[Span]]]:
        """The page's lists of data outside its `records`, each with its records' spans. The `sure` ones are such."""
        headed = headed_lists(page)
        by_rule = (one for rule in self._rules for one in rule.lists(page))
        known = _apart([*(one for one in headed if one.kind in self._kinds), *by_rule], records)
        lists: list[tuple[FoundList, Sequence[Span]]] = [(one, one.spans) for one in known]
        for spans in (spans for spans in sure if not any(spans[0] in one.spans for one in known)):
            lists += self._learned(page, spans, headed)
        taken = sorted([*records, *(span for _, spans in lists for span in spans)])
        repeats = _repeats(page, Span(0, len(page.leaves)), taken)
        repeats.update({tuple(map(str, one.kind)): 1 for one in headed})
        if self._novelty(repeats):
            self._judged |= repeats
            for found in self._judge(page, taken, DATA, ranked):
                lists += self._learned(page, found.spans, headed)
        every = sorted([*records, *(span for _, spans in lists for span in spans)])
        lists = sorted(((one, _whole(one, spans, every)) for one, spans in lists), key=lambda pair: pair[1][0])
        stops = sorted([span.stop for span in records] + [span.stop for _, spans in lists for span in spans])
        floors = (stops[at - 1] if (at := bisect_right(stops, spans[0].start)) else 0 for _, spans in lists)
        return [(with_heading(page, one, floor), spans) for (one, spans), floor in zip(lists, floors, strict=True)]

    def _learned(
        self, page: Page, spans: Sequence[Span], headed: Sequence[FoundList]
    ) -> list[tuple[FoundList, Sequence[Span]]]:
        """The list, in a part for each table or heading that it runs across."""
        tables = [one for one in headed if not set(spans).isdisjoint(one.spans)]
        if set(spans) <= {span for one in tables for span in one.spans} and len(_apart(tables, ())) == len(tables):
            self._kinds += [one.kind for one in tables if one.kind not in self._kinds]
            return [(one, [span for span in one.spans if span in set(spans)]) for one in tables]
        items = items_at(page, spans)
        kind = ItemRule.of(page, items) or (class_of(items[0][0].parent or items[0][0]) or "text",)
        if kind not in self._kinds:
            self._kinds.append(kind)
        starts = [
            at
            for at in range(1, len(spans))
            if spans[at - 1].stop < spans[at].start
            and with_heading(page, FoundList(kind, items[at : at + 1]), spans[at - 1].stop).heading
        ]
        edges = [0, *(starts if len(starts) < _MOST_SECTIONS else ()), len(spans)]
        return [(FoundList(kind, items[low:high]), spans[low:high]) for low, high in pairwise(edges)]


class InnerLists(_Finder):
    def __init__(self, model: StrPath | None, known: Iterable[Header | ItemRule]) -> None:
        super().__init__(model, known)
        self._boilerplate: set[str] = set()  # the texts of lists that are the site's, and no record's

    def find(self, parents: Sequence[Parent], around: Page | None = None) -> list[list[FoundList]]:
        """The lists in each parent. `around` is the result page whose detail pages they are."""
        headed = _by_parent(parents, _item_tables)
        self._learn_headers(parents, headed, around)
        found = [_apart([one for one in own if one.kind in self._kinds], ()) for own in headed]
        for rule in self._rules:
            found = _with_rule(parents, found, rule)
        found = self._learn_rules(parents, self._learn_folded(parents, found), headed)
        return [_with_headings(parent, own) for parent, own in zip(parents, found, strict=True)]

    def empty(self, parents: Sequence[Parent]) -> dict[Page, list[Node]]:
        """On each of their pages, the tables that would have a parent's items if it had any."""
        return {page: list(empty_tables(page, self._kinds)) for page in {parent.page for parent in parents}}

    def _learn_headers(self, parents: Sequence[Parent], headed: Sequence[list[FoundList]], around: Page | None) -> None:
        """A header says that its rows are records."""
        outside_menus = (
            one.kind
            for (page, _, _), own in zip(parents, headed, strict=True)
            for one in own
            if one.kind not in self._kinds and not regions.of_nodes(page)[one.holder.index] & MENUS
        )
        for kind in list(dict.fromkeys(outside_menus)):
            if self._are_their_own(parents, _of_kind(headed, kind), around):
                self._kinds.append(kind)

    def _are_their_own(self, parents: Sequence[Parent], lists: Sequence[list[FoundList]], around: Page | None) -> bool:
        """Lists are the site's, and no record's, if every parent has the same, or the result page has it too."""
        pairs = zip(parents, lists, strict=True)
        texts = [" ".join(page.text(*one.extent) for one in own) for (page, _, _), own in pairs if own]
        if len(set(texts)) != 1:
            return bool(texts) and not _is_side_box(parents, lists)
        is_everywhere = len(texts) == len(parents) >= _TO_COMPARE
        if is_everywhere or (around is not None and texts[0] in around.text()):
            self._boilerplate.add(texts[0])
        return texts[0] not in self._boilerplate

    def _learn_folded(self, parents: Sequence[Parent], found: list[list[FoundList]]) -> list[list[FoundList]]:
        """The lists that a run without `tables` makes one cell of. The longest shows best what its items share."""
        folded = [(cell.items, at) for at, parent in enumerate(parents) for cell in parent.cells.values() if cell.items]
        for indexes, at in sorted(folded, key=lambda pair: -len(pair[0])):
            page = parents[at].page
            items = [[page.nodes[index]] for index in indexes]
            is_open = len(items) > 1 and _apart([FoundList((), items)], _extents(found[at]))
            if is_open and (rule := ItemRule.of(page, items)) is not None and rule not in self._kinds:
                tried = _with_rule(parents, found, rule)
                if self._are_their_own(parents, _of_kind(tried, rule), None):
                    self._kinds.append(rule)
                    found = tried
        return found

    def _learn_rules(
        self, parents: Sequence[Parent], found: list[list[FoundList]], headed: Sequence[list[FoundList]]
    ) -> list[list[FoundList]]:
        taken = [_extents([*own, *tables]) for own, tables in zip(found, headed, strict=True)]
        repeats = [_repeats(parent.page, parent.span, own) for parent, own in zip(parents, taken, strict=True)]
        for _ in range(_JUDGED_AT_ONCE):
            best = max(range(len(parents)), key=lambda at: self._novelty(repeats[at]))
            if not self._novelty(repeats[best]):
                break
            self._judged |= repeats[best]
            page = parents[best].page
            for judged in self._lists_in(parents[best], _extents([*found[best], *headed[best]])):
                if (rule := ItemRule.of(page, items_at(page, judged.spans))) is None or rule in self._kinds:
                    continue
                tried = _with_rule(parents, found, rule)
                own = _of_kind(tried, rule)
                is_possible = _are_items(parents, own) and self._are_their_own(parents, own, None)
                if is_possible and (judged.confidence >= DATA or self._are_data_together(parents, own)):
                    self._kinds.append(rule)
                    found = tried
        return found

    def _lists_in(self, parent: Parent, taken: Sequence[Span]) -> list[Segmentation]:
        """A record is judged on a page of its own, where the other records are no rivals."""
        page, (first, last), _ = parent
        if parent.is_whole:
            return self._judge(page, taken, _POSSIBLE)
        alone, _ = composed([(page, FoundList((), items_at(page, [parent.span])))])
        if len(alone.leaves) != last - first:
            return []
        lists = self._judge(alone, [Span(start - first, stop - first) for start, stop in taken], _POSSIBLE)
        return [replace(one, spans=tuple(Span(a + first, b + first) for a, b in one.spans)) for one in lists]

    def _are_data_together(self, parents: Sequence[Parent], lists: Sequence[Sequence[FoundList]]) -> bool:
        """Two items say little. If their number varies by parent, the items of all are judged as one list."""
        pooled = [(parent.page, one) for parent, own in zip(parents, lists, strict=True) for one in own]
        is_elsewhere = any(regions.of_nodes(page)[one.holder.index] & regions.BOILERPLATE for page, one in pooled)
        if is_elsewhere or len({len(one.items) for _, one in pooled}) < 2 or 2 * sum(map(bool, lists)) < len(parents):
            return False
        page, spans = composed(pooled[:_POOLED])
        has_fields = all(span and span.stop - span.start > 1 for span in spans)
        return has_fields and any(list(found.spans) == spans for found in self._judge(page, (), DATA))


def _whole(found: FoundList, spans: Sequence[Span], every: Sequence[Span]) -> Sequence[Span]:
    """A table has all its rows, although a candidate left out an odd one, unless another list of `every` has some."""
    if found.table is None:
        return spans
    start, stop = found.extent
    return found.spans if sum(start < span.stop and span.start < stop for span in every) == len(spans) else spans


def _item_tables(page: Page) -> list[FoundList]:
    return [one for one in headed_lists(page) if not PROPERTIES.fullmatch(page.text_of(one.head[0]))]


def _by_parent(parents: Sequence[Parent], find: Callable[[Page], Iterable[FoundList]]) -> list[list[FoundList]]:
    """The lists that lie within each parent, and are not all of it."""
    pages: dict[Page, tuple[list[int], list[FoundList]]] = {}
    found = []
    for parent in parents:
        page, span, _ = parent
        if page not in pages:
            lists = sorted(find(page), key=lambda one: one.extent)
            pages[page] = [one.extent.start for one in lists], lists
        starts, lists = pages[page]
        near = lists[bisect_right(starts, span.start - 1) : bisect_right(starts, span.stop - 1)]
        found.append([one for one in near if one.extent.stop <= span.stop and (parent.is_whole or one.extent != span)])
    return found


def _of_kind(found: Sequence[list[FoundList]], kind: Header | ItemRule) -> list[list[FoundList]]:
    return [[one for one in own if one.kind == kind] for own in found]


def _with_rule(parents: Sequence[Parent], found: Sequence[list[FoundList]], rule: ItemRule) -> list[list[FoundList]]:
    matched = _with_shared_heads(parents, _by_parent(parents, rule.lists))
    pairs = zip(found, matched, strict=True)
    return [sorted([*own, *_apart(more, _extents(own))], key=lambda one: one.extent) for own, more in pairs]


def _with_shared_heads(parents: Sequence[Parent], found: list[list[FoundList]]) -> list[list[FoundList]]:
    """A first row that only looks like a header is an item, unless another list has the same."""
    each = [(parent.page, own) for parent, own in zip(parents, found, strict=True)]
    counts = Counter(page.text_of(one.head[0]) for page, own in each for one in own if one.head)

    def checked(page: Page, one: FoundList) -> FoundList:
        is_item = one.head and counts[page.text_of(one.head[0])] < min(sum(map(len, found)), 2)
        return one._replace(items=[one.head, *one.items], head=()) if is_item else one

    return [[checked(page, one) for one in own] for page, own in each]


def _are_items(parents: Sequence[Parent], lists: Sequence[Sequence[FoundList]]) -> bool:
    """Whether the parents together bear out what one of them suggested: these are no fields, and no other records."""
    sizes = [sum(len(one.items) for one in own) for own in lists]
    if max(sizes) < 2 or (len(parents) >= _TO_COMPARE and len(set(sizes)) == 1 and not parents[0].is_whole):
        return False
    openers, teasers = [], 0
    for (page, _, _), own in zip(parents, lists, strict=True):
        items = [page.leaves[start:stop] for one in own for start, stop in one.spans]
        texts = Counter(next((leaf.text for leaf in item if leaf.text), "") for item in items)
        openers += [text for text, count in texts.items() if count == 1 and not text[:1].isdigit()]
        links = ({url for leaf in item if leaf.link and (url := page.link_url(leaf.link))} for item in items)
        teasers += sum(any(_is_peer(url, page.url) for url in urls) for urls in links)
    having = sum(map(bool, sizes))
    captions = sum(count for count in Counter(openers).values() if count > 1 and 2 * count > having)
    return 2 * captions < sum(sizes) and not (parents[0].is_whole and 2 * teasers > sum(sizes))


def _is_side_box(parents: Sequence[Parent], lists: Sequence[Sequence[FoundList]]) -> bool:
    """Whether they stand in the pages' margins and lead to the same few pages, as "most read" does."""
    links: list[str | None] = []
    for (page, _, _), own in zip(parents, lists, strict=True):
        if not all(regions.of_nodes(page)[one.holder.index] & (regions.MARGIN | regions.RELATED) for one in own):
            return False
        items = (page.leaves[start:stop] for one in own for start, stop in one.spans)
        links += [page.link_url(next((leaf.link for leaf in item if leaf.link), None)) for item in items]
    return any(links) and 2 * len(set(links)) <= len(links)


def _is_peer(url: str, page_url: str) -> bool:
    return url_shape(url) == url_shape(page_url) and url.partition("#")[0] != page_url.partition("#")[0]


def _repeats(page: Page, span: Span, taken: Sequence[Span]) -> _Repeats:
    """The like siblings in a span that could be a list with fields. `taken` is in page order."""
    repeats: _Repeats = Counter()
    pending = [node for item in items_at(page, [span]) for node in item] if span.start < span.stop else []
    while pending:
        node = pending.pop()
        at = bisect_right(taken, (node.start, len(page.leaves))) - 1
        if node.stop - node.start < _AMPLE or (at >= 0 and node.stop <= taken[at].stop):
            continue
        children = [child for child in node.children if child.tag != TEXT and child.start < child.stop]
        pending += children
        if node.tag != "tr" and len(children) > 1:
            kinds: dict[tuple[str, str], list[Node]] = {}
            for child in children:
                kinds.setdefault((child.tag, class_of(child)), []).append(child)
            repeated = {kind: alike for kind, alike in kinds.items() if len(alike) > 1}
            for kind, alike in repeated.items():
                if len(repeated) > 1 or alike[-1].stop - alike[0].start >= 2 * len(alike):
                    key = node.tag, class_of(node), *kind, *(part.tag for part in alike[-1].children[:_AMPLE])
                    repeats[key] = max(repeats[key], min(len(alike), _AMPLE))
    return repeats


def _apart(lists: Iterable[FoundList], taken: Sequence[Span]) -> list[FoundList]:
    """Those that share no leaf with `taken`, which is in page order, nor with one that starts before them."""
    kept: list[FoundList] = []
    for one in sorted(lists, key=lambda one: (one.extent.start, -one.extent.stop)):
        start, stop = one.extent
        at = bisect_right(taken, (stop, 0)) - 1
        if not (at >= 0 and start < taken[at].stop) and not (kept and start < kept[-1].extent.stop):
            kept.append(one)
    return kept


def _extents(lists: Iterable[FoundList]) -> list[Span]:
    return [one.extent for one in _apart(lists, ())]


def _with_headings(parent: Parent, lists: Sequence[FoundList]) -> list[FoundList]:
    """The parent's own title names no list."""
    floors = [parent.span.start, *(one.extent.stop for one in lists)]
    headed = (with_heading(parent.page, one, floor) for one, floor in zip(lists, floors, strict=False))
    title = title_of(parent.cells)
    return [one._replace(heading="") if one.heading == title else one for one in headed]
