"""Which list the examples point at, and where they say that its records begin and end.

The guessed list stays unless the examples speak against it: one stands outside it, they never share a record, or every
record has each of them several times.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import combinations, islice, pairwise, takewhile
from operator import attrgetter
from statistics import mode
from typing import NamedTuple

from segmenter.cues.markup.classes import class_of
from segmenter.page import Node, Page, Span
from segmenter.templates.selectors.examples import Examples
from segmenter.templates.selectors.fields import DETAIL_URL, MatchedRecords
from segmenter.templates.selectors.records import Texts, following_siblings, matches_of
from segmenter.templates.selectors.sample import Occurrence, Sample

Spans = tuple[Span, ...]

_LEAF, _START = attrgetter("leaf"), attrgetter("start")
_LEVELS = 3  # of markup above a value, by which its like is known
_ANCHORS = 20  # places of the rarest example that are tried
_FOUND = 1.25  # what the records of a list weigh if a method found it
_MOST = 0.8  # of the records
_LARGER = 3  # times as many leaves as the largest record has, for one that was missed


class Pointed(NamedTuple):
    spans: Spans
    number: int | None  # among the lists that were given, if it is one of them as it was
    shown: int  # how many of the examples its records have


class _Place(NamedTuple):
    """Where the page has one example."""

    column: str
    leaf: int
    node: Node  # the element that holds it


def pointed_at(page: Page, lists: Sequence[Spans], examples: Examples, *, has_details: bool) -> Pointed:
    """The records that the examples stand in. The first of `lists` is the guess, and may be empty."""
    pointer = _Pointer(page, examples, has_details=has_details)
    guess = lists[0]
    shown = pointer.shown(guess)
    if shown < len(pointer.places) or pointer.is_split(guess) or pointer.is_merged(guess):
        others: list[tuple[Spans, int | None]] = [(spans, number) for number, spans in enumerate(lists) if number]
        others += [(spans, None) for spans in (pointer.with_missed(guess), pointer.around_the_examples())]
        better = [other for other in others if pointer.beats(other[0], guess)]
        if not has_details and not any(pointer.shown(spans) == len(pointer.places) for spans, _ in better):
            # The run would fail on an example that no record has, so the records need not be regular.
            better += [other for other in others if pointer.is_only_way(other[0], guess)]
        if better:
            spans, number = max(better, key=lambda other: pointer.rank(other[0], guess, is_found=other[1] is not None))
            return Pointed(spans, number, pointer.shown(spans))
    trimmed = pointer.trimmed(guess) if shown else guess
    return Pointed(trimmed, 0 if trimmed == guess else None, shown)


class _Pointer:
    def __init__(self, page: Page, examples: Examples, *, has_details: bool) -> None:
        self._page = page
        self._has_details = has_details
        self._count = sum(map(len, examples.values()))
        self._likes = cache(self._like_nodes)
        self._within = cache(self._places_within)
        sample = Sample([MatchedRecords(page, MatchedRecords.whole(page).matches)])
        self.places: list[list[_Place]] = []  # of each example that the page has
        for name, own in examples.items():
            for example in (one for one in own if not one.is_on_own_page and one.text):
                found = sample.occurrences(replace(example, record=None, is_link=name == DETAIL_URL), most_texts=200)
                if places := [self._place(name, one) for one in found if one.leaves]:
                    self.places.append(places)

    def _place(self, column: str, occurrence: Occurrence) -> _Place:
        leaf = self._page.leaves[occurrence.leaves[0]]
        return _Place(column, leaf.index, occurrence.node or leaf.node.parent or leaf.node)

    def shown(self, spans: Spans) -> int:
        return len(self._within(spans))

    def beats(self, spans: Spans, guess: Spans) -> bool:
        """Whether the examples speak for these records, against the guessed ones."""
        gain = self.shown(spans) - self.shown(guess)
        if len(spans) < 2 or gain < 0 or self.is_merged(spans) or self.is_split(spans):
            return False
        if not gain:
            return self.is_merged(guess) or self.is_split(guess)
        if guess and set(guess) <= set(spans):
            added = len(spans) - len(guess)
            return added == 1 or self._regular(spans) - self._regular(guess) >= added / 2
        if self._heads_groups(spans, guess):
            return False
        if self.shown(guess) and self._regular(spans) < max(len(spans) / 2, self._regular(guess) / 2):
            return False
        # A value of a detail page may stand in a side bar by chance.
        is_plain = gain > 1 and 2 * self.shown(spans) > self._count
        return not self._has_details or is_plain or self._has_link(spans) > self._has_link(guess)

    def is_only_way(self, spans: Spans, guess: Spans) -> bool:
        return len(spans) > 1 and self.shown(spans) > self.shown(guess) and not self._heads_groups(spans, guess)

    def _heads_groups(self, spans: Spans, guess: Spans) -> bool:
        """Whether all that these few records add is one example that stands over groups of the guessed ones."""
        is_among = bool(guess) and spans[0].start < guess[-1].stop and guess[0].start < spans[-1].stop
        return is_among and len(spans) < len(guess) and self.shown(spans) == self.shown(guess) + 1

    def rank(self, spans: Spans, guess: Spans, *, is_found: bool) -> tuple[int, bool, bool, float]:
        """The best list has the most examples, their columns together in its records, and keeps the guessed ones."""
        counts = self._counts(spans)
        is_together = any(all(own) for own in zip(*counts, strict=True)) and self._has_cluster(spans)
        size = (2 * self._regular(spans) - len(spans)) * (_FOUND if is_found else 1)
        return self.shown(spans), is_together, bool(guess) and set(guess) <= set(spans), size

    def _regular(self, spans: Spans) -> int:
        """How many records have the markup of at least half of the examples."""
        return sum(2 * sum(map(bool, own)) >= len(own) for own in zip(*self._counts(spans), strict=True))

    def _has_link(self, spans: Spans) -> bool:
        return any(places[0].column == DETAIL_URL for places in self._within(spans))

    def _has_cluster(self, spans: Spans) -> bool:
        return len({_record_of(spans, place.leaf) for place in self._cluster}) == 1

    def is_split(self, spans: Spans) -> bool:
        """Whether two columns are never in one record, though each is in about every other."""
        for one, other in combinations(self._counts(spans), 2):
            sizes = sum(map(bool, one)), sum(map(bool, other))
            is_apart = not any(first and second for first, second in zip(one, other, strict=True))
            if is_apart and min(sizes) >= max(_MOST * max(sizes), 2) and _take_turns(one, other):
                return True
        return False

    def is_merged(self, spans: Spans) -> bool:
        """Whether most records have every column several times, and each as often as the others."""
        counts = self._counts(spans)
        several = sum(len(set(own)) == 1 and own[0] > 1 for own in zip(*counts, strict=True))
        return len(counts) > 1 and 2 * several > len(spans)

    def with_missed(self, spans: Spans) -> Spans:
        """The records, and those beside them that have an example, with their like."""
        if not self.shown(spans):
            return ()
        inside = [places[0] for places in self._within(spans)]
        tag, _, _ = mode(_kind(match.nodes[0]) for match in matches_of(self._page, spans))
        largest = _LARGER * max(stop - start for start, stop in spans)
        added: set[Span] = set()
        for place in (places[0] for places in self.places if set(places).isdisjoint(inside)):
            around = (place.node, *place.node.ancestors())
            free = [node for node in around if node.stop - node.start <= largest and _is_free(spans, node)]
            blocks = [node for node in free if node.tag == tag and self._is_like_a_record(node, inside)]
            blocks = blocks or list(filter(self._has_several, free[-1:]))
            family = [node for node in self._family(blocks[-1]) if _is_free(spans, node)] if blocks else []
            added.update(Span(node.start, node.stop) for node in family if self._has_like(node, place))
        return _apart(sorted({*spans, *added}))

    def around_the_examples(self) -> Spans:
        """The records that are like the smallest piece of the page with an example of every column."""
        cluster = self._cluster
        if not cluster:
            return ()
        first, last = min(cluster, key=_LEAF), max(cluster, key=_LEAF)
        holder = first.node.common_ancestor(last.node)
        family = [node for node in self._family(holder) if any(self._has_like(node, place) for place in cluster)]
        if len(family) < 2 or (len(cluster) > 1 and all(self._likes_in(holder, place)[1:] for place in cluster)):
            return self._runs(holder, first) if holder is not first.node else ()
        while len(parents := dict.fromkeys(node.parent or node for node in family)) == len(family):
            family = list(parents)
        return _apart([Span(node.start, node.stop) for node in family])

    def trimmed(self, spans: Spans) -> Spans:
        """Where the examples' record is one element, as most are, no other takes in what follows such an element."""
        texts = Texts(self._page)
        matches = matches_of(self._page, spans)
        whole = [len(match.nodes) == 1 and texts.of(match.nodes[0]) == texts.of(match.span) for match in matches]
        if all(whole) or sum(whole) < _MOST * len(spans):
            return spans
        kinds = {_kind(match.nodes[0]) for match, is_whole in zip(matches, whole, strict=True) if is_whole}
        kept = list(spans)
        for number, span in (pair for pair in enumerate(spans) if not whole[pair[0]]):
            own = sorted(like.start for places in self._within(spans) for like in self._likes_in(span, places[0]))
            around = self._page.leaves[own[0]].node.ancestors() if own else ()
            node = next((node for node in around if _kind(node) in kinds), None)
            if node and span.start <= node.start and own[-1] < node.stop <= span.stop:
                kept[number] = Span(node.start, node.stop)
        return tuple(kept)

    def _runs(self, holder: Node, first: _Place) -> Spans:
        """Records with no element of their own: from each like of the first example up to the next."""
        opener = next(child for child in holder.children if child.start <= first.leaf < child.stop)
        starts = [child for child in holder.children if _kind(child) == _kind(opener) and self._likes_in(child, first)]
        openers = set(starts)
        siblings = (following_siblings(self._page, start) for start in starts)
        runs = [
            [start, *takewhile(lambda node: node not in openers, rest)]
            for start, rest in zip(starts, siblings, strict=True)
        ]
        longest = max(map(len, runs[:-1]), default=1)
        return tuple(Span(run[0].start, run[:longest][-1].stop) for run in runs)

    @cached_property
    def _cluster(self) -> list[_Place]:
        """A place for each column's first example, as near to each other as can be.

        The values need not come from one record, so the like of a far one stands in for it.
        """
        firsts = list({places[0].column: places for places in reversed(self.places)}.values())
        options = [
            [min(places, key=lambda place: abs(place.leaf - anchor.leaf)) for places in firsts]
            for anchor in min(firsts, key=len, default=[])[:_ANCHORS]
        ]
        cluster = min(options, key=lambda own: max(map(_LEAF, own)) - min(map(_LEAF, own)), default=[])
        middle = sorted(cluster, key=_LEAF)[len(cluster) // 2] if cluster else None
        return [self._beside(place, middle) for place in cluster if middle]

    def _beside(self, place: _Place, other: _Place) -> _Place:
        """The like of a place that shares the lowest element with another place, if other likes lie between them."""
        low, high = sorted((place.leaf, other.leaf))
        if self._markup(place.node) == self._markup(other.node) or not self._likes_in(Span(low + 1, high), place):
            return place
        at = bisect_left(self._likes(place.node), other.leaf, key=_START)
        near = self._likes(place.node)[max(at - 1, 0) : at + 1]
        nearest = max(near, key=lambda node: (node.common_ancestor(other.node).depth, -abs(node.start - other.leaf)))
        return _Place(place.column, nearest.start, nearest)

    def _places_within(self, spans: Spans) -> list[list[_Place]]:
        """For each example that these records have, its places in them."""
        inside = ([place for place in own if _record_of(spans, place.leaf) is not None] for own in self.places)
        return [places for places in inside if places]

    def _counts(self, spans: Spans) -> list[list[int]]:
        """For the markup of each column, how often each record has it."""
        firsts = {places[0].column: places[0] for places in reversed(self._within(spans))}
        unlike = {self._markup(place.node): place for place in firsts.values()}
        return [[len(self._likes_in(span, place)) for span in spans] for place in unlike.values()]

    def _likes_in(self, part: Span | Node, place: _Place) -> list[Node]:
        """The elements that start in this part of the page, and have the markup of the place."""
        likes = self._likes(place.node)
        return likes[bisect_left(likes, part.start, key=_START) : bisect_left(likes, part.stop, key=_START)]

    def _like_nodes(self, model: Node) -> list[Node]:
        markup, name = self._markup(model), class_of(model)
        shown = (node for node in self._page.find(model.tag) if node.start < node.stop)
        return [node for node in shown if class_of(node) == name and self._markup(node) == markup]

    def _markup(self, node: Node) -> Hashable:
        """What a value's element shares with its column's others: tags and classes, and its place in a table's row."""
        steps: list[Hashable] = []
        for part in (node, *islice(node.ancestors(), _LEVELS - 1)):
            if part.tag in ("td", "th") and part.parent and not self._are_in_one_cell:
                return *steps, part.parent.children.index(part), class_of(part.parent), part.depth
            steps.append((part.tag, class_of(part) if len(steps) < 2 else ""))
        return tuple(steps)

    @cached_property
    def _are_in_one_cell(self) -> bool:
        """Whether a table's cell has every example, and so may be a record of a grid."""
        cells = [{node for place in own for node in place.node.ancestors() if node.tag == "td"} for own in self.places]
        lowest = {max(own, key=attrgetter("depth"), default=None) for own in cells}
        return len(cells) > 1 and len(lowest) == 1 and None not in lowest

    def _has_like(self, node: Node, place: _Place) -> bool:
        return node.contains(place.node) or bool(self._likes_in(node, place))

    def _has_several(self, node: Node) -> bool:
        """Whether it has more than one example. With detail pages, a side bar may have their values by chance."""
        count = sum(any(node.start <= place.leaf < node.stop for place in places) for places in self.places)
        return count > 1 and not self._has_details

    def _is_like_a_record(self, node: Node, inside: Sequence[_Place]) -> bool:
        shared = sum(bool(self._likes_in(node, place)) for place in inside)
        if self._has_details:
            return 2 * shared > len(inside)
        is_beside = any(node.parent and node.parent.contains(place.node) for place in inside)
        return shared > 0 or self._has_several(node) or (is_beside and node.tag in ("li", "tr"))

    def _family(self, node: Node) -> list[Node]:
        like = (other for other in self._page.find(node.tag) if other.depth == node.depth and other.start < other.stop)
        return [other for other in like if _kind(other) == _kind(node)]


def _kind(node: Node) -> tuple[str, str, str]:
    return node.tag, class_of(node), (node.parent or node).tag


def _record_of(spans: Spans, leaf: int) -> int | None:
    number = bisect_right(spans, (leaf, float("inf"))) - 1
    return number if number >= 0 and leaf < spans[number].stop else None


def _is_free(spans: Spans, node: Node) -> bool:
    number = bisect_left(spans, (node.stop, 0)) - 1
    return number < 0 or spans[number].stop <= node.start


def _apart(spans: Iterable[Span]) -> Spans:
    kept: list[Span] = []
    for span in spans:
        if not kept or kept[-1].stop <= span.start:
            kept.append(span)
    return tuple(kept)


def _take_turns(one: Sequence[int], other: Sequence[int]) -> bool:
    order = [bool(first) for first, second in zip(one, other, strict=True) if first or second]
    return sum(earlier != later for earlier, later in pairwise(order)) >= _MOST * (len(order) - 1)
