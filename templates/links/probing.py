"""Whether a few fetched pages bear out that a group of links leads to detail pages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from segmenter.cues.paths import Paths, own_subtrees
from segmenter.cues.urls import url_shape
from segmenter.page import Page, Span
from segmenter.page.tokens import words
from segmenter.templates.links.groups import Link

# How well each outcome of a probe speaks for a group.
CONFIRMED = 1.0
_UNRELATED = 0.1  # the pages came, and repeat nothing in particular
_OUT_OF_REACH = 0.03  # they are on another site
_FAILED = 0.005  # none came
_ANOTHER_LIST = 0.1  # a factor: the pages hold these links again, as those behind a menu, a pager or a category do

_MOST = 0.75  # of the links; a group with fewer on the site mixes two kinds of link
_ECHO = 0.2  # the share of a record's own words that its page must repeat; lists often say more than their details
_REACH = 30  # leaves on either side of a link that count as near it


def spread(links: Sequence[Link], count: int) -> list[int]:
    """Indexes of links to different pages from all over the group: a stray link at either end must not decide."""
    first = list({link.target: number for number, link in reversed(list(enumerate(links)))}.values())[::-1]
    count = min(count, len(first))
    return [first[(2 * step + 1) * len(first) // (2 * count)] for step in range(count)]


def support(page: Page, links: Sequence[Link], probed: Mapping[int, Page], within_reach: float) -> float:
    """How well the pages behind some of the links, by index, speak for the group: from 0 to `CONFIRMED`.

    `within_reach` is the share of the links that stay on the site; the pages say nothing for the others.
    """
    if not probed:
        return _FAILED if within_reach > _MOST else _OUT_OF_REACH
    near = _surroundings(links)
    wanted = {number: set(words(page.text(*near[number]))) for number in probed}
    shown = {number: _word_counts(detail) for number, detail in probed.items()}
    echoes = sum(_echoes(number, wanted, shown) for number in probed)
    lists = sum(_lists_again(links[number], detail) for number, detail in probed.items())
    verdict = CONFIRMED if 2 * echoes >= len(probed) else _UNRELATED
    if 2 * lists > len(probed):
        verdict *= _ANOTHER_LIST
    return verdict if within_reach > _MOST else max(_OUT_OF_REACH, verdict * within_reach**3)


def _surroundings(links: Sequence[Link]) -> list[Span]:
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
    return Counter(words(" ".join([page.text(), *hidden, *values])))


def _echoes(number: int, wanted: Mapping[int, set[str]], shown: Mapping[int, Counter[str]]) -> bool:
    """Whether a record's page says its words more often than another record's page does."""
    others = [other for other in wanted if other != number]
    own = wanted[number] - set.intersection(*(wanted[other] for other in others)) if others else wanted[number]
    repeated = sum(shown[number][word] > min((shown[other][word] for other in others), default=0) for word in own)
    return repeated > 0 and repeated >= _ECHO * min(len(own), _REACH)


def _lists_again(link: Link, detail: Page) -> bool:
    """Whether the page behind a link has a link of the same kind in the same place."""
    paths = Paths(classes=True)
    path, shape = paths.of(link.node), link.shape
    candidates = {leaf.link for leaf in detail.leaves if leaf.link and leaf.link.depth == link.node.depth}
    urls = (detail.link_url(node) for node in candidates if paths.of(node) == path)
    return any(url and url_shape(url) == shape for url in urls)
