"""What the detail pages show of the list page's extracts (Lerman et al. 2004, 3.3 and figure 1)."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import pairwise, product
from math import inf, log
from statistics import median

import numpy as np
from msgspec import structs

from segmenter.cues.markup.paths import own_subtrees
from segmenter.models.classifiers import Array
from segmenter.page import Leaf, Page, Span
from segmenter.page.tokens import token_types, tokenize, words
from segmenter.page.urls import link_target, without_anchor
from segmenter.templates.evidence.captions import Facts, column_odds, read_facts
from segmenter.templates.evidence.extracts import (
    Extract,
    Finder,
    Mark,
    literal_runs,
    mark,
    ordered_chain,
    text_runs,
)
from segmenter.templates.evidence.markup import UNDECIDED, BoundaryModel, Markup, numbered, read_markup
from segmenter.templates.links.groups import Link

UNIQUE = 12  # the weight of text that one page shows; text on n pages weighs an nth of it
OWN_LINK = 5 * UNIQUE  # no stray match or two may outweigh the link that defines a record

_SHOWN = 0.9  # the chance that a record's page shows an extract of it that has evidence ...
_STRAY = 0.015  # ... and that another record's page does by accident
_TEMPLATE_SHARE = 0.9  # of the detail pages; a "recent items" box lacks an item on that item's own page
_TEMPLATE_PAGES = 4  # among fewer pages, a value that all happen to share looks like the template
_CLEAR = 3.0  # in log odds
_MISLEADING = 1 / 3  # of the gaps between links that the pages speak of
_LOOSE = 0.8  # of the leaves between the links; with less in the links' own subtrees, records are no elements
_NEAR = 2  # records
_NO_SLOT = Span(0, 0)


@dataclass(frozen=True)
class Slot:
    """The whole main slot, as the default models see it."""

    extracts: tuple[Extract, ...]  # those with no evidence too
    edges: tuple[int, ...]  # the leaf that each starts at, with its images and icons; and the end of the last
    anchors: tuple[int, ...]  # the extracts that hold the records' links; two or more
    records: tuple[int, ...]  # for each of those, an index into `Evidence.urls`
    markup: Markup
    read: frozenset[int]  # the records whose page came
    links_apart: bool = False  # the anchors hold no link, but the first text that their record's page alone shows
    is_loose: bool = False  # the records have no element of their own
    columns: Array | None = None  # the log odds by side, extract and column, where the pages' captions give them
    own_markup: Markup | None = None  # as the networks gave it, if `markup` has given way to the pages

    @cached_property
    def gaps(self) -> list[int]:
        """How many extracts each anchor is from the next."""
        return [after - before for before, after in pairwise(self.anchors)]

    @cached_property
    def following(self) -> Array:
        """For each extract, the number of the first anchor from there on."""
        return np.array(self.anchors).searchsorted(np.arange(len(self.extracts)))

    @cached_property
    def linked(self) -> Array:
        """For each extract, whether it is an anchor."""
        return np.bincount(self.anchors, minlength=len(self.extracts)) > 0

    @property
    def between(self) -> Array:
        """For each extract, whether it lies between two anchors."""
        return np.asarray((self.following > 0) & (self.following < len(self.anchors)) & ~self.linked)

    @cached_property
    def support(self) -> Array:
        """How much likelier each extract's D is in the record of the next link than in none, in log odds; and below
        that, in the record of the link before. It is 0 where no page shows the extract, or where that page failed."""
        support = np.zeros((2, len(self.extracts)))
        for number, (extract, link) in enumerate(zip(self.extracts, self.following.tolist(), strict=True)):
            if pages := extract.pages:
                by_chance = min(_SHOWN, _STRAY + (len(pages) - 1) / max(len(self.read) - 1, 1))
                for side, own in enumerate((link, link - 1)):
                    if 0 <= own < len(self.records):
                        record = self.records[own]
                        if record in extract.positions or record == pages[0]:
                            support[side, number] = log(_SHOWN / by_chance)
                        elif record in self.read:
                            support[side, number] = log((1 - _SHOWN) / (1 - by_chance))
        return support + self._by_elimination(support) if self.is_loose else support

    def _by_elimination(self, support: Array) -> Array:
        """Between a page that came and one that failed, text that no page shows counts for the one that failed: as
        much as pages do show their records' other extracts of that kind."""
        is_read = np.array([*(record in self.read for record in self.records), False])
        sides_read = np.array([is_read[self.following], is_read[self.following - 1]])
        kinds = numbered(zip(self.markup.fields.tolist(), [one.types for one in self.extracts], strict=True))
        known = self.between & sides_read.all(axis=0)
        unshown = (np.bincount(kinds, known & (support.max(axis=0) <= 0)) + 1) / (np.bincount(kinds, known) + 1)
        is_left = self.between & ~support.any(axis=0) & sides_read.any(axis=0)
        return np.asarray(-np.log(unshown)[kinds] * is_left * ~sides_read)

    def without_evidence(self) -> Slot:
        """For an ablation: the links stay, and what their pages show is hidden."""
        extracts = tuple(structs.replace(extract, pages=(), positions={}) for extract in self.extracts)
        return replace(self, extracts=extracts, markup=self.own_markup or self.markup, read=frozenset(), columns=None)

    def without_markup(self) -> Slot:
        blank = 0 * self.markup.fields
        return replace(self, markup=Markup(blank, blank, 1.0 * blank, 1.0 * blank, is_open=True))

    def contradicts_markup(self) -> bool:
        """Whether, between many pairs of links, the detail pages rule out the cut that the markup favours."""
        is_rare = self.support.max(axis=0) > _CLEAR / 2  # a common text is on the next page by accident
        leads = np.append(0, ((self.support[1] - self.support[0]) * is_rare).cumsum())  # for a cut before each extract
        verdicts = [
            own.max() - own[self.markup.cut[start + 1 : stop + 1].argmax()] > _CLEAR
            for start, stop in pairwise(self.anchors)
            if np.ptp(own := leads[start + 1 : stop + 1]) > _CLEAR
        ]
        return sum(verdicts) >= max(3, _MISLEADING * len(verdicts))


@dataclass(frozen=True)
class Evidence:
    """All that the solvers know. If it has no extracts, `warnings` says why."""

    urls: tuple[str, ...] = ()  # a detail page for each record, in order
    slot: Span = _NO_SLOT
    template: frozenset[int] = frozenset()
    extracts: tuple[Extract, ...] = ()  # those that some pages show, but not all, and the records' links
    probability: float = 0.0  # that these are the main list's detail links
    warnings: tuple[str, ...] = ()
    whole: Slot | None = field(default=None, repr=False, compare=False)  # for the default models


class Observer:
    """Digests detail pages one at a time, and keeps only where they show the list page's text."""

    def __init__(self, page: Page, slot: Span, links: Sequence[Link], *, literal: bool, apart: bool = False) -> None:
        """With `apart`, the links do not stand in their records."""
        self._page = page
        self._slot = slot
        self._links = links
        self._literal = literal
        self._records: dict[str, list[int]] = defaultdict(list)
        for record, link in enumerate(links):
            self._records[link.target].append(record)
        self._apart = apart
        self._whole = None if literal else text_runs(page, slot, () if apart else [link.node.start for link in links])
        self._runs = literal_runs(page, slot) if self._whole is None else list(zip(*self._whole[:2], strict=True))
        split = tokenize if literal else words
        numbers: dict[tuple[str, ...], int] = {}
        texts = dict.fromkeys(text for _, text in self._runs)
        self._wordings = {text: numbers.setdefault(tuple(split(text)), len(numbers)) for text in texts}
        self._finder = Finder(list({number: text for text, number in self._wordings.items()}.values()), literal=literal)
        self._blocks: dict[tuple[Mark, ...], tuple[tuple[int, ...], list[str]]] = {}  # wordings, and on which pages
        self._targets: dict[tuple[str, str | None], str] = {}
        self._read: set[int] = set()
        self._is_loose = not literal and (apart or _are_loose(links))
        self._facts: dict[int, Facts] = {}
        self.pages_seen = 0

    def observe(self, target: str, detail: Page) -> None:
        self.pages_seen += 1
        self._read.update(self._records[target])
        if self._is_loose:
            self._facts |= dict.fromkeys(self._records[target], read_facts(detail, self._finder))
        for leaves, wordings in self._finder.find(detail):
            if self._literal or not self._points_at_another_record(detail, leaves, target):
                self._blocks.setdefault(tuple(map(mark, leaves)), (wordings, []))[1].append(target)

    def _points_at_another_record(self, detail: Page, leaves: Sequence[Leaf], target: str) -> bool:
        """Whether the block is part of a "next" or "related" box: mostly links to other records of the list."""
        lead = 0  # of the text in such links over the rest
        for leaf in leaves:
            is_foreign = False
            if leaf.link is not None and leaf.text:
                # Menus come again on every page, and resolving a link costs more than all the rest.
                key = leaf.text, link_target(leaf.link)
                if (other := self._targets.get(key)) is None:
                    other = self._targets[key] = without_anchor(detail.link_url(leaf.link) or "")
                is_foreign = other != target and other in self._records
            lead += len(leaf.text) if is_foreign else -len(leaf.text)
        return lead > 0

    def whole(self, model: BoundaryModel) -> Slot | None:
        """None if fewer than two records have a link or a text of their own in the slot."""
        runs, extracts = self._whole, self.extracts()
        if runs is None:
            return None
        if self._apart:
            anchors = _own_texts(extracts)
        else:
            anchors = dict(enumerate(runs.holding([link.node.start for link in self._links])))
        if len(anchors) < 2:
            return None
        records, places = zip(*sorted(anchors.items()), strict=True)
        markup = read_markup(self._page, runs, places, model)
        edges = tuple(one.leaf for one in runs.breaks)
        slot = Slot(extracts, edges, places, records, markup, frozenset(self._read), self._apart, self._is_loose)
        return self._with_captions(slot) if self._is_loose else slot

    def _with_captions(self, slot: Slot) -> Slot:
        """Where the markup is silent, or the pages show that it misleads, it gives way to them and their captions."""
        markup, is_misleading = slot.markup, slot.contradicts_markup()
        if not (markup.is_open or is_misleading):
            return slot
        wordings = [self._wordings[extract.text] for extract in slot.extracts]
        columns = column_odds(wordings, slot.anchors, [self._facts.get(record) for record in slot.records])
        # The first record may start, and the last may end, further out than the networks expect.
        is_shown = (slot.support if columns is None else columns.max(axis=2)).max(axis=0) > _CLEAR / 2
        is_among = is_shown & np.roll(is_shown, 1)
        is_among[slot.anchors[0] + 1 : slot.anchors[-1] + 1] |= is_misleading
        cut = np.where(is_among & is_misleading, UNDECIDED * markup.cut, markup.cut)
        cut = np.where(is_shown | np.roll(is_shown, 1), cut.clip(-_CLEAR), cut)
        inside = np.where(is_shown, markup.inside.clip(0), markup.inside)
        yielding = markup._replace(cut=cut, inside=inside, is_open=True)
        return replace(slot, markup=yielding, columns=columns, own_markup=markup)

    def extracts(self) -> tuple[Extract, ...]:
        """All of them. One that every page shows, or none, has no `pages`."""
        shown = self.shown
        distinct = {id(positions): positions for positions in shown.values()}
        ordered = {key: tuple(sorted(positions)) for key, positions in distinct.items()}
        pages = {wording: ordered[id(positions)] for wording, positions in shown.items()}
        own = {} if self._literal or self._apart else dict(self._own_links())
        types = {text: token_types(text) for text in self._wordings}
        found = []
        for run, text in self._runs:
            wording = self._wordings[text]
            if linked := [own[index] for index in range(*run) if index in own]:
                record, weight = max(linked, key=lambda link: link[1])
                found.append(Extract(run, text, (record,), weight, types[text]))
            elif wording in shown:
                weight = 1 if self._literal else max(1, UNIQUE // len(pages[wording]))
                found.append(Extract(run, text, pages[wording], weight, types[text], wording, shown[wording]))
            else:
                found.append(Extract(run, text, (), 0, types[text]))
        return tuple(found)

    @cached_property
    def shown(self) -> dict[int, Mapping[int, int]]:
        """For each wording that tells pages apart, how often each record's page shows it. Ask after the last page."""
        by_target: dict[int, dict[str, int]] = defaultdict(dict)
        for wordings, targets in self._blocks.values():
            if not self._is_template(targets):
                for wording, target in product(wordings, targets):
                    by_target[wording][target] = by_target[wording].get(target, 0) + 1
        # Where many records share a page, one mapping for each wording would grow with the square of their number.
        by_record = cache(lambda counts: {record: n for target, n in counts for record in self._records[target]})
        return {
            wording: by_record(tuple(counts.items()))
            for wording, counts in by_target.items()
            if len(counts) < self.pages_seen
        }

    def _is_template(self, targets: Sequence[str]) -> bool:
        """Whether a block belongs to the detail pages' template. A value in every page's menu still marks its own."""
        if self._literal or self.pages_seen < _TEMPLATE_PAGES:
            return False
        return len(set(targets)) >= _TEMPLATE_SHARE * self.pages_seen

    def _own_links(self) -> Iterator[tuple[int, tuple[int, int]]]:
        """Each leaf that links to the page of a record beside it, with that record and its weight."""
        starts = [link.node.start for link in self._links]
        for leaf in self._page.leaves[self._slot.start : self._slot.stop]:
            before = bisect_right(starts, leaf.index) - 1
            if before >= 0 and starts[before] == leaf.index:
                yield leaf.index, (before, OWN_LINK)
            elif leaf.link and (url := self._page.link_url(leaf.link)):
                for record in range(max(before, 0), min(before + 2, len(starts))):
                    if self._links[record].target == without_anchor(url):
                        yield leaf.index, (record, UNIQUE)
                        break


def _are_loose(links: Sequence[Link]) -> bool:
    subtrees = own_subtrees([link.node for link in links])
    filled = [(one.stop - one.start) / max(other.start - one.start, 1) for one, other in pairwise(subtrees)]
    return bool(filled) and median(filled) < _LOOSE


def _own_texts(extracts: Sequence[Extract]) -> dict[int, int]:
    """For records whose links stand apart, an extract that is theirs, in order: one that only their page shows, or
    else one between their neighbours' that those pages do not show."""
    chain = [(number, extracts[number].pages[0]) for number in ordered_chain(extracts)]
    anchors = {record: number for number, record in reversed(chain)}
    for (start, first), (stop, last) in pairwise([(-1, -1), *chain, (len(extracts), inf)]):
        for number in range(start + 1, stop):
            near = [record for record in extracts[number].pages if first <= record <= first + _NEAR]
            if near and first < near[0] < last and last not in near and (len(near) == 1 or near[0] == first + 1):
                anchors[first := near[0]] = number
    return anchors
