"""What a few fetched pages say of a list: whether they are its records' own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from statistics import fmean
from typing import NamedTuple

from segmenter.cues.controls.urls import url_shape
from segmenter.cues.markup.breaks import has_content
from segmenter.cues.markup.paths import Paths, own_subtrees
from segmenter.page import Leaf, Node, Page, Span
from segmenter.page.tokens import words
from segmenter.page.urls import without_anchor
from segmenter.templates.evidence.extracts import blocks_of, folded
from segmenter.templates.links.groups import Link

_ECHO = 0.2  # the share of a record's own words that its page must repeat; lists often say more than their details
_BOX = 12  # links; a side box seldom has more, and a page has far fewer to its neighbours
_REACH = 30  # leaves on either side of a link that count as near it


def distinct(links: Sequence[Link]) -> list[int]:
    """The index of the first link to each page."""
    return sorted({link.target: number for number, link in reversed(list(enumerate(links)))}.values())


class Probe(NamedTuple):
    """Shares of the pages that were looked at."""

    echoes: float = 0.0  # repeat their own record
    lists_again: float = 0.0  # hold such links again, as the pages behind a menu, a pager or a category do

    @property
    def confirms(self) -> bool:
        return self.echoes >= 0.5


def probe(page: Page, records: Sequence[tuple[Span, Node, Page]], listed: Collection[str] = ()) -> Probe:
    """Of some records, each with its link and the page behind it.

    With `listed`, the addresses of all records, a page lists them again only if it has about as many such links.
    """
    wanted = {number: set(words(page.text(*span))) for number, (span, _, _) in enumerate(records)}
    shown = {number: _word_counts(detail) for number, (_, _, detail) in enumerate(records)}
    echoes = fmean(_echoes(number, wanted, shown) for number in wanted)
    return Probe(echoes, fmean(_lists_again(page, link, detail, listed) for _, link, detail in records))


def records_apart(page: Page, links: Sequence[Link], probed: Mapping[int, Page]) -> Span | None:
    """The side of a bare row of links where their records stand, if the pages' own texts are there and in order."""
    start, stop = links[0].node.start, links[-1].node.stop
    if len(probed) < 2 or sum(map(has_content, page.leaves[start:stop])) > len(links):
        return None
    shown = {number: f" {' '.join(words(detail.text()))} " for number, detail in sorted(probed.items())}
    labels = sum(len(page.text_of(links[number].node)) for number in probed)
    for side in (Span(0, start), Span(stop, len(page.leaves))):
        places: dict[int, list[Leaf]] = {number: [] for number in shown}
        for leaf in filter(has_content, page.leaves[side.start : side.stop]):
            phrase = f" {' '.join(words(leaf.text))} "
            if len(owners := [number for number, text in shown.items() if phrase in text]) == 1:
                places[owners[0]].append(leaf)
        counts = Counter(leaf.text for own in places.values() for leaf in own)
        found = [kept for own in places.values() if (kept := [leaf for leaf in own if counts[leaf.text] == 1])]
        if len(found) >= max(2, len(places) - 1) and sum(len(leaf.text) for own in found for leaf in own) > 2 * labels:
            middles = [own[len(own) // 2].index for own in found]
            if middles == sorted(middles):
                return side
    return None


def surroundings(links: Sequence[Link]) -> list[Span]:
    """The leaves near each link: its own subtree, and what follows if that is the link's line alone."""
    subtrees = own_subtrees([link.node for link in links])
    spans = []
    for link, subtree, following in zip(links, subtrees, [*subtrees[1:], None], strict=True):
        stop = subtree.stop
        if following is not None and following.parent is subtree.parent:
            stop = following.start
        spans.append(Span(max(subtree.start, link.node.start - _REACH), min(stop, link.node.stop + _REACH)))
    return spans


def _word_counts(page: Page) -> Counter[str]:
    """The title and the fields of a form count too: a detail page may be an editing form."""
    hidden = [page.source_text(node) for node in page.find("title", "textarea")]
    values = [node.attrs.get("value", "") for node in page.find("input")]
    shown = [text for _, text in blocks_of(page)]
    return Counter(chain.from_iterable(map(folded, [*shown, " ".join(hidden + values)])))


def _echoes(number: int, wanted: Mapping[int, set[str]], shown: Mapping[int, Counter[str]]) -> bool:
    """Whether a record's page says its words more often than another record's page does."""
    others = [other for other in wanted if other != number]
    own = wanted[number] - set.intersection(*(wanted[other] for other in others)) if others else wanted[number]
    repeated = sum(shown[number][word] > min((shown[other][word] for other in others), default=0) for word in own)
    return repeated > 0 and repeated >= _ECHO * min(len(own), _REACH)


def _lists_again(page: Page, link: Node, detail: Page, listed: Collection[str]) -> bool:
    """Whether the page behind a link has links of the same kind in the same place."""
    paths = Paths(classes=True)
    path, shape = paths.of(link), url_shape(page.link_url(link) or "")

    def alike(shown: Page) -> set[str]:
        candidates = {leaf.link for leaf in shown.leaves if leaf.link and leaf.link.depth == link.depth}
        urls = (shown.link_url(node) for node in candidates if paths.of(node) == path)
        return {without_anchor(url) for url in urls if url and url_shape(url) == shape}

    if not listed:
        return bool(alike(detail))
    return 3 * len(alike(detail) - alike(page).difference(listed)) >= 2 * min(len(listed), _BOX)
