"""The features of a group of links: of the links in their records, and of the list that those records make."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from itertools import accumulate, pairwise
from statistics import fmean, median
from typing import TYPE_CHECKING, TypeVar

from segmenter.cues.controls.links import is_about_others, is_title, leads_to_a_page, says_open
from segmenter.cues.controls.urls import host_of, same_site
from segmenter.cues.markup import regions
from segmenter.cues.markup.classes import class_of
from segmenter.cues.markup.paths import Paths, own_subtrees
from segmenter.page import Node, Page, Span
from segmenter.page.urls import without_anchor
from segmenter.page.visibility import BLOCKS

if TYPE_CHECKING:
    from segmenter.templates.links.groups import Group, Link

_OF_A_LINK = (
    "title", "label", "labelled", "numeric", "pictured", "repeated", "first", "opens", "longest", "on_site",
    "says_open", "about_others", "not_a_page",
)  # fmt: skip
_OF_A_LIST = (
    "count", "few", "coverage", "leaves", "even", "links_only", "blocks", "in_frame", "in_main", "in_extras",
    "one_shape", "one_kind", "one_place", "all_siblings", "all_peers", "side_by_side",
)  # fmt: skip
FEATURES = (*_OF_A_LINK, "distinct", "worded", "records_known", "covers", *_OF_A_LIST)

_SAMPLE = 5  # records that a group's features are averaged over
_NEAR = 30  # leaves on either side of a link; a record that is longer says no more of it
_LONG_TITLE = 40  # characters; longer text is no likelier to be a title
_EXTRAS = regions.RELATED | regions.COMMENTS | regions.ADVERT | regions.PAGER

Item = TypeVar("Item")


def sample_of(items: Sequence[Item], count: int = _SAMPLE) -> list[Item]:
    """So many items from all over the sequence: a stray at either end must not decide."""
    count = min(count, len(items))
    return [items[(2 * step + 1) * len(items) // (2 * count)] for step in range(count)]


class LinkFeatures:
    """How much links look like their own records'."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._host = host_of(page.base)
        self._known: dict[tuple[Node, Span], tuple[float, ...]] = {}
        self._alone: dict[Node, tuple[float, ...]] = {}
        self._target: Callable[[Node], str] = cache(lambda link: without_anchor(page.link_url(link) or ""))

    def of(self, sample: Sequence[tuple[Node, Span]], distinct: float) -> dict[str, float]:
        """Of some links with their records. `distinct` is the share of different addresses in the whole group."""
        for pair in sample:
            if pair not in self._known:
                self._known[pair] = self._of_link(*pair)
        columns = zip(*map(self._known.__getitem__, sample), strict=True)
        features = {name: sum(values) / len(sample) for name, values in zip(_OF_A_LINK, columns, strict=True)}
        worded = len({self._page.text(node.start, min(node.stop, node.start + 3)) for node, _ in sample}) / len(sample)
        return {**features, "distinct": distinct, "worded": worded * features["labelled"]}

    def _of_link(self, node: Node, record: Span) -> tuple[float, ...]:
        near = self._page.leaves[max(record.start, node.start - _NEAR) : min(record.stop, node.start + _NEAR)]
        lengths: dict[Node, int] = {}
        for leaf in near:
            if leaf.link is not None:
                lengths[leaf.link] = lengths.get(leaf.link, 0) + len(leaf.text)
        url = self._target(node)
        same = [link for link in lengths if self._target(link) == url]
        if node not in self._alone:
            self._alone[node] = self._of_link_alone(node, url)
        label, labelled, numeric, *leads = self._alone[node]
        return (
            any(map(is_title, same)),
            label,
            labelled,
            numeric,
            any(leaf.link in same for leaf in near if leaf.node.tag == "img"),
            len(same) > 1,
            next(iter(lengths), node) in same,
            next((leaf.link for leaf in near if leaf.text), None) in same,
            max(lengths, key=lengths.__getitem__, default=node) in same,
            *leads,
        )

    def _of_link_alone(self, node: Node, url: str) -> tuple[float, ...]:
        """What is the same whichever record a group gives the link."""
        text = self._page.text(node.start, min(node.stop, node.start + _NEAR))
        return (
            math.log(3 + min(len(text), _LONG_TITLE)),
            bool(text),
            text.isdecimal(),
            same_site(host_of(url), self._host),
            says_open(node, text),
            is_about_others(node, url),
            not leads_to_a_page(url),
        )


class ListFeatures:
    """How much a group looks like the main list's. A record is its link's own subtree, or runs to the next link."""

    def __init__(self, page: Page, links: Sequence[Link]) -> None:
        self._of_links = LinkFeatures(page)
        self._tags = Paths()
        self._classes = Paths(classes=True)
        self._letters = [0, *accumulate([len(leaf.text) for leaf in page.leaves])]
        self._linked = [0, *accumulate([len(leaf.text) if leaf.link else 0 for leaf in page.leaves])]
        self._peers = Counter((markup, shape) for markup, shape, _ in {(x.markup, x.shape, x.target) for x in links})
        self._siblings: dict[Node, Counter[tuple[str, str]]] = {}
        self._hints = regions.of_nodes(page)

    def of(self, links: Group) -> dict[str, float]:
        subtrees = own_subtrees([link.node for link in links])
        sample = sample_of(list(zip(links, subtrees, strict=True)))
        gaps = list(pairwise([link.node.start for link in links]))
        steps = sorted([after - before for before, after in gaps])
        step = max(steps[(len(steps) - 1) // 2], 1)
        side_by_side = fmean([one.parent is other.parent for one, other in pairwise(subtrees)])
        records = gaps if len(links) > 2 and side_by_side > 0.5 else [(node.start, node.stop) for node in subtrees]
        size = median([self._text(*span) for span in records])
        distinct = len({link.target for link in links})
        hints = [self._hints[(subtree.parent or subtree).index] for _, subtree in sample]
        placed = [(link.node, Span(subtree.start, subtree.stop)) for link, subtree in sample]
        return {
            **self._of_links.of(placed, distinct / len(links)),
            "count": math.log(distinct),
            "few": distinct < 4,
            "coverage": math.log(0.01 + min(1, size * len(links) / (self._letters[-1] + 1))),
            "leaves": math.log(min(step, 8)),
            "even": fmean([step / 2 <= other <= step * 2 + 1 for other in steps]),
            "links_only": median([self._text(a, b) - self._linked[b] + self._linked[a] for a, b in gaps]) == 0,
            "blocks": fmean([subtree.tag in BLOCKS for _, subtree in sample]),
            "in_frame": fmean([hint & regions.BOILERPLATE > 0 for hint in hints]),
            "in_main": fmean([hint & (regions.MAIN | regions.RESULTS) > 0 for hint in hints]),
            "in_extras": fmean([hint & _EXTRAS > 0 for hint in hints]),
            "one_shape": _commonest_share([link.shape for link in links]),
            "one_kind": _commonest_share([(self._tags.of(node), class_of(node)) for node in subtrees]),
            "one_place": _commonest_share([self._classes.of(node.parent) for node in subtrees]),
            "all_siblings": self._share_of_siblings(subtrees),
            "all_peers": min(1, distinct / sum(self._peers[kind] for kind in {(x.markup, x.shape) for x in links})),
            "side_by_side": side_by_side,
        }

    def _text(self, start: int, stop: int) -> int:
        return self._letters[stop] - self._letters[start]

    def _share_of_siblings(self, subtrees: Sequence[Node]) -> float:
        """The share of the records' look-alike siblings that the group has a link in."""
        alike = 0
        for parent, tag, name in {(node.parent or node, node.tag, class_of(node)) for node in subtrees}:
            if parent not in self._siblings:
                shown = (child for child in parent.children if child.stop > child.start)
                self._siblings[parent] = Counter((child.tag, class_of(child)) for child in shown)
            alike += self._siblings[parent][tag, name]
        return len(subtrees) / max(alike, len(subtrees))


def _commonest_share(values: Sequence[Hashable]) -> float:
    if values.count(values[0]) == len(values):  # as in most groups
        return 1.0
    counts = Counter(values)
    return max(counts.values()) / counts.total()
