"""Which group of links belongs to the main list, as far as the list page alone can tell."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean, median

from segmenter.cues import regions
from segmenter.cues.classes import class_of
from segmenter.cues.paths import HEADINGS, Paths, own_subtrees
from segmenter.cues.urls import host_of, same_site
from segmenter.page import LeafKind, Node, Page
from segmenter.page.visibility import BLOCKS
from segmenter.templates.links.groups import Group, Link, group_links, harmless_links, with_replies

# A log-linear model over `_Survey.features`, as benchmarks/link_weights.py fits and prints it.
WEIGHTS = {
    "count": 0.8,
    "few": -3.5,
    "distinct": 1.8,
    "coverage": 1.5,
    "leaves": 0.9,
    "even": 4.8,
    "links_only": -2.6,
    "label": 1.1,
    "heading": 3.1,
    "pictured": 1.0,
    "first": 1.0,
    "on_site": 1.9,
    "blocks": 1.6,
    "in_frame": -4.3,
    "one_shape": 0.7,
    "one_kind": 3.4,
    "one_place": 2.5,
    "all_siblings": 3.1,
    "all_peers": 3.0,
}
NO_LIST = 24.7  # the score of the answer that no group is a list's

_CANDIDATES = 30  # the rest have next to no chance
_SAMPLE = 40  # records that a group's dearer features are averaged over


@dataclass(frozen=True)
class Candidate:
    links: Group
    chance: float  # those of a page's candidates add up to the chance that it has a list with detail links


def rank_links(page: Page) -> list[Candidate]:
    """The likeliest groups of links, best first. No link in any of them looks like an action."""
    links = harmless_links(page)
    groups = measure_groups(page, links)
    scores = [sum(WEIGHTS[name] * value for name, value in features.items()) for features in groups.values()]
    best = max([NO_LIST, *scores])
    total = sum(math.exp(score - best) for score in [NO_LIST, *scores])
    ranked = sorted(zip(scores, groups, strict=True), key=lambda pair: -pair[0])[:_CANDIDATES]
    return [Candidate(with_replies(group, links), math.exp(score - best) / total) for score, group in ranked]


def measure_groups(page: Page, links: list[Link]) -> dict[Group, dict[str, float]]:
    survey = _Survey(page, links)
    return {group: survey.features(group) for group in group_links(links)}


class _Survey:
    """What the features of all groups on one page draw on."""

    def __init__(self, page: Page, links: Sequence[Link]) -> None:
        self._page = page
        self._tags = Paths()
        self._roles = Paths(classes=True)
        self._letters = [0, *accumulate(len(leaf.text) for leaf in page.leaves)]
        self._linked = [0, *accumulate(len(leaf.text) if leaf.link else 0 for leaf in page.leaves)]
        self._host = host_of(page.base)
        pictures = {leaf.link for leaf in page.leaves if leaf.kind == LeafKind.IMAGE}
        self._pictured = {link.target for link in links if link.node in pictures}
        self._peers = Counter((look, shape) for look, shape, _ in {(x.look, x.shape, x.target) for x in links})
        self._siblings: dict[Node, Counter[tuple[str, str]]] = {}
        self._hints = regions.of_nodes(page)

    def features(self, links: Group) -> dict[str, float]:
        """Each record is taken to be its link's own subtree or, among siblings, to run from one link to the next."""
        subtrees = own_subtrees([link.node for link in links])
        sample = range(0, len(links), math.ceil(len(links) / _SAMPLE))
        gaps = list(pairwise(link.node.start for link in links))
        steps = sorted(after - before for before, after in gaps)
        step = max(steps[(len(steps) - 1) // 2], 1)
        side_by_side = len(links) > 2 and fmean(a.parent is b.parent for a, b in pairwise(subtrees)) > 0.5
        size = median(self._text(*span) for span in (gaps if side_by_side else [(n.start, n.stop) for n in subtrees]))
        distinct = len({link.target for link in links})
        label = median(self._text(links[number].node.start, links[number].node.stop) for number in sample)

        def share(test: Callable[[Link, Node], bool]) -> float:
            return fmean(test(links[number], subtrees[number]) for number in sample)

        return {
            "count": math.log(distinct),
            "few": distinct < 4,
            "distinct": distinct / len(links),
            "coverage": math.log(0.01 + min(1, size * len(links) / (self._letters[-1] + 1))),
            "leaves": math.log(min(step, 8)),
            "even": fmean(step / 2 <= other <= step * 2 + 1 for other in steps),
            "links_only": median(self._text(a, b) - self._linked[b] + self._linked[a] for a, b in gaps) == 0,
            "label": math.log(3 + min(40, label)),
            "heading": share(lambda link, _: self._is_heading(link.node)),
            "pictured": share(lambda link, _: link.target in self._pictured),
            "first": share(lambda link, subtree: self._linked[link.node.start] == self._linked[subtree.start]),
            "on_site": share(lambda link, _: same_site(host_of(link.target), self._host)),
            "blocks": share(lambda _, subtree: subtree.tag in BLOCKS),
            "in_frame": share(lambda _, subtree: self._hints[(subtree.parent or subtree).index] & regions.FRAME > 0),
            "one_shape": _commonest_share(link.shape for link in links),
            "one_kind": _commonest_share((self._tags.of(node), class_of(node)) for node in subtrees),
            "one_place": _commonest_share(self._roles.of(node.parent) for node in subtrees),
            "all_siblings": self._share_of_siblings(subtrees),
            "all_peers": min(1, distinct / sum(self._peers[kind] for kind in {(x.look, x.shape) for x in links})),
        }

    def _text(self, start: int, stop: int) -> int:
        return self._letters[stop] - self._letters[start]

    def _is_heading(self, node: Node) -> bool:
        parent = node.parent or node
        near = (parent.parent or parent, parent, *self._page.nodes[node.index : min(node.end, node.index + 20)])
        return any(other.tag in HEADINGS or "title" in other.attrs.get("class", "").lower() for other in near)

    def _share_of_siblings(self, subtrees: Sequence[Node]) -> float:
        """The share of the records' look-alike siblings that the group has a link in."""
        alike = 0
        for parent, tag, name in {(node.parent or node, node.tag, class_of(node)) for node in subtrees}:
            if parent not in self._siblings:
                shown = (child for child in parent.children if child.stop > child.start)
                self._siblings[parent] = Counter((child.tag, class_of(child)) for child in shown)
            alike += self._siblings[parent][tag, name]
        return len(subtrees) / max(alike, len(subtrees))


def _commonest_share(values: Iterable[Hashable]) -> float:
    counts = Counter(values)
    return max(counts.values()) / counts.total()
