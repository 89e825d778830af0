"""Which group of links is the records' own, as far as the list page alone can tell: the part `links` of a model.

One network answers both questions: which group of a page belongs to its main list, and, once the records are known,
which of their links are their own. In the second case all groups have the same list, so its features are 0.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import accumulate, pairwise
from statistics import median, median_low
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec import Struct

from segmenter.cues.controls.links import is_about_others, is_title, leads_to_a_page, says_open
from segmenter.cues.controls.urls import host_of, same_site
from segmenter.cues.markup import regions
from segmenter.cues.markup.classes import class_of
from segmenter.cues.markup.paths import Paths, own_subtrees
from segmenter.models.classifiers import Array, Network, Stored
from segmenter.models.files import load_part, require_known
from segmenter.page import Node, Page, Span
from segmenter.page.urls import without_anchor
from segmenter.page.visibility import BLOCKS
from segmenter.settings import StrPath
from segmenter.templates.links.groups import Group, Link, group_links, harmless_links, with_look_alikes, with_replies

_OF_A_LINK = (
    "title", "label", "labelled", "numeric", "pictured", "repeated", "first", "opens", "longest", "on_site",
    "says_open", "about_others", "not_a_page",
)  # fmt: skip
_OF_A_LIST = (
    "count", "few", "coverage", "leaves", "even", "links_only", "blocks", "in_frame", "in_main", "in_extras",
    "one_shape", "one_kind", "one_place", "all_siblings", "all_peers", "side_by_side",
)  # fmt: skip
FEATURES = (*_OF_A_LINK, "distinct", "worded", "records_known", "covers", *_OF_A_LIST)

_CANDIDATES = 12  # the rest have next to no chance
_SAMPLE = 5  # records that a group's features are averaged over
_NEAR = 30  # leaves on either side of a link; a record that is longer says no more of it
_OPENING = 3  # leaves
_LONG_TITLE = 40  # characters; longer text is no likelier to be a title
_EXTRAS = regions.RELATED | regions.COMMENTS | regions.ADVERT | regions.PAGER

Item = TypeVar("Item")


def sample_of(items: Sequence[Item], count: int = _SAMPLE) -> list[Item]:
    """So many items from all over the sequence: a stray at either end must not decide."""
    count = min(count, len(items))
    return [items[(2 * step + 1) * len(items) // (2 * count)] for step in range(count)]


class _Alone(Struct, gc=False):
    """What is the same whichever record a group gives the link."""

    target: str
    opening: str
    is_title: bool
    features: dict[str, float]


class LinkFeatures:
    """How much links look like their own records'. A link is in many groups, so its features are kept."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._host = host_of(page.base)
        self._targets: dict[Node, str] = {}
        self._alone: dict[Node, _Alone] = {}
        self._placed: dict[tuple[Node, int, int], dict[str, float]] = {}

    def of(self, sample: Sequence[tuple[Node, Node | Span]], distinct: float) -> dict[str, float]:
        """Of some links with their records. `distinct` is the share of different addresses in the whole group."""
        rows = [self._in_record(node, record) for node, record in sample]
        totals = map(sum, zip(*map(dict.values, rows), strict=True))
        features = {name: total / len(rows) for name, total in zip(rows[0], totals, strict=True)}
        features["distinct"] = distinct
        features["worded"] = features["labelled"] * len({self._alone[node].opening for node, _ in sample}) / len(rows)
        return features

    def _in_record(self, node: Node, record: Node | Span) -> dict[str, float]:
        start, stop = max(record.start, node.start - _NEAR), min(record.stop, node.start + _NEAR)
        if (known := self._placed.get((node, start, stop))) is not None:
            return known
        near = self._page.leaves[start:stop]
        lengths: dict[Node, int] = {}
        for leaf in near:
            if leaf.link is not None:
                lengths[leaf.link] = lengths.get(leaf.link, 0) + len(leaf.text)
        alone = self._alone.get(node) or self._read(node)
        same = [link for link in lengths if link is node or self._target(link) == alone.target]
        self._placed[node, start, stop] = features = {
            "title": any(alone.is_title if link is node else is_title(link) for link in same),
            "pictured": any(leaf.link in same for leaf in near if leaf.node.tag == "img"),
            "repeated": len(same) > 1,
            "first": next(iter(lengths), node) in same,
            "opens": next((leaf.link for leaf in near if leaf.text), None) in same,
            "longest": max(lengths, key=lengths.__getitem__, default=node) in same,
            **alone.features,
        }
        return features

    def _read(self, node: Node) -> _Alone:
        page, url = self._page, self._target(node)
        text = page.text(node.start, min(node.stop, node.start + _NEAR))
        features = {
            "label": math.log(3 + min(len(text), _LONG_TITLE)),
            "labelled": bool(text),
            "numeric": text.isdecimal(),
            "on_site": same_site(host_of(url), self._host),
            "says_open": says_open(node, text),
            "about_others": is_about_others(node, url),
            "not_a_page": not leads_to_a_page(url),
        }
        opening = text if node.stop <= node.start + _OPENING else page.text(node.start, node.start + _OPENING)
        return self._alone.setdefault(node, _Alone(url, opening, is_title(node), features))

    def _target(self, link: Node) -> str:
        if link not in self._targets:
            self._targets[link] = without_anchor(self._page.link_url(link) or "")
        return self._targets[link]


class ListFeatures:
    """How much a group looks like the main list's. A record is its link's own subtree, or runs to the next link."""

    def __init__(self, page: Page, links: Sequence[Link]) -> None:
        self._of_links = LinkFeatures(page)
        self._tags = Paths()
        self._classes = Paths(classes=True)
        self._letters = [0, *accumulate([len(leaf.text) for leaf in page.leaves])]
        self._plain = [0, *accumulate([0 if leaf.link else len(leaf.text) for leaf in page.leaves])]
        self._peers = Counter([kind for kind, _ in {(link.kind, link.target) for link in links}])
        self._siblings: dict[Node, Counter[tuple[str, str]]] = {}
        self._records: dict[tuple[Node, ...], dict[str, float]] = {}  # a picture and a title have the same ones
        self._hints = regions.of_nodes(page)

    def of(self, links: Group) -> dict[str, float]:
        nodes, letters, plain = [link.node for link in links], self._letters, self._plain
        subtrees = tuple(own_subtrees(nodes))
        if (of_records := self._records.get(subtrees)) is None:
            of_records = self._records[subtrees] = self._of_records(subtrees)
        gaps = list(pairwise([node.start for node in nodes]))
        steps = [after - before for before, after in gaps]
        step = max(median_low(steps), 1)
        are_runs = len(links) > 2 and of_records["side_by_side"] > 0.5
        records = gaps if are_runs else [(node.start, node.stop) for node in subtrees]
        size = median([letters[stop] - letters[start] for start, stop in records])
        distinct = len({link.target for link in links})
        return {
            **self._of_links.of(sample_of(list(zip(nodes, subtrees, strict=True))), distinct / len(links)),
            **of_records,
            "count": math.log(distinct),
            "few": distinct < 4,
            "coverage": math.log(0.01 + min(1, size * len(links) / (letters[-1] + 1))),
            "leaves": math.log(min(step, 8)),
            "even": _share([step / 2 <= other <= step * 2 + 1 for other in steps]),
            "links_only": _share([plain[before] == plain[after] for before, after in gaps]) > 0.5,
            "one_shape": _commonest_share([link.shape for link in links]),
            "all_peers": min(1, distinct / sum([self._peers[kind] for kind in {link.kind for link in links}])),
        }

    def _of_records(self, subtrees: Sequence[Node]) -> dict[str, float]:
        sample = sample_of(subtrees)
        hints = [self._hints[(node.parent or node).index] for node in sample]
        kinds = Counter([(node.parent, node.tag, class_of(node)) for node in subtrees])
        by_kind: defaultdict[Hashable, int] = defaultdict(int)
        by_place: defaultdict[Hashable, int] = defaultdict(int)
        for (parent, tag, name), count in kinds.items():
            by_kind[self._tags.of(parent), tag, name] += count
            by_place[self._classes.of(parent)] += count
        alike = sum([self._children_of(parent)[tag, name] for parent, tag, name in kinds if parent])
        return {
            "blocks": _share([node.tag in BLOCKS for node in sample]),
            "in_frame": _share([hint & regions.BOILERPLATE > 0 for hint in hints]),
            "in_main": _share([hint & (regions.MAIN | regions.RESULTS) > 0 for hint in hints]),
            "in_extras": _share([hint & _EXTRAS > 0 for hint in hints]),
            "one_kind": max(by_kind.values()) / len(subtrees),
            "one_place": max(by_place.values()) / len(subtrees),
            "all_siblings": len(subtrees) / max(alike, len(subtrees)),  # of the look-alikes, those with a link
            "side_by_side": _share([one.parent is other.parent for one, other in pairwise(subtrees)]),
        }

    def _children_of(self, parent: Node) -> Counter[tuple[str, str]]:
        if parent not in self._siblings:
            shown = [(child.tag, class_of(child)) for child in parent.children if child.stop > child.start]
            self._siblings[parent] = Counter(shown)
        return self._siblings[parent]


def _share(answers: Sequence[bool]) -> float:
    return answers.count(True) / len(answers)


def _commonest_share(values: Sequence[Hashable]) -> float:
    if values.count(values[0]) == len(values):  # as in most groups
        return 1.0
    return max(Counter(values).values()) / len(values)


class LinkModel(Stored, frozen=True):
    groups: Network

    def __post_init__(self) -> None:
        require_known(self.groups.features, FEATURES.__contains__)

    def scores(self, groups: Sequence[Mapping[str, float]]) -> Array:
        """For each group's features, the log odds against the answer that none is right."""
        return self.groups.score(as_rows(groups, self.groups.features))


def as_rows(groups: Sequence[Mapping[str, float]], names: Sequence[str]) -> Array:
    return np.array([[features.get(name, 0) for name in names] for features in groups], float).reshape(-1, len(names))


def load_link_model(path: StrPath | None = None) -> LinkModel:
    return load_part("links", LinkModel, path)


class Candidate(NamedTuple):
    links: Group
    probability: float  # those of a page's candidates add up to the chance that it has a list with detail links


def rank_links(page: Page, model: LinkModel) -> list[Candidate]:
    """The likeliest groups of links, best first. No link in any of them may change state."""
    links = harmless_links(page)
    groups = measure_groups(page, links)
    scores = model.scores(list(groups.values()))
    probabilities = np.exp(scores - np.logaddexp.reduce([0, *scores])).tolist()
    ranked = sorted(zip(probabilities, groups, strict=True), key=lambda pair: -pair[0])[:_CANDIDATES]
    return [Candidate(with_look_alikes(with_replies(group, links), links), share) for share, group in ranked]


def measure_groups(page: Page, links: list[Link]) -> dict[Group, dict[str, float]]:
    features = ListFeatures(page, links)
    return {group: features.of(group) for group in group_links(links)}
