"""Groups of links that could lead to a list's detail pages, ranked from the list page alone."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from statistics import fmean, median

from segmenter.page import Node, Page
from segmenter.page.actions import acts
from segmenter.page.visibility import BLOCKS
from segmenter.templates.markup import HEADINGS, Paths, own_subtrees, role

_NOT_A_PAGE = re.compile(r"^(?:mailto|tel):|\.(?:jpe?g|png|gif|webp|svg|css|js|rss|ics)(?:\?|$)", re.IGNORECASE)
_FRAME_TAGS = frozenset("nav header footer aside".split())
_FRAME_NAMES = re.compile(r"nav|menu|side|foot|crumb|pagin|pager|facet|filter|widget|social|share", re.IGNORECASE)
_PARTS = re.compile(r"(?:[a-z]+://([^/?]*))?([^?]*)\??(.*)", re.DOTALL)
_KEYS = re.compile(r"(?:^|[&;])([^=&;]*)=")
_SAMPLE = 40  # records that a group's features are averaged over


@dataclass(frozen=True, eq=False)
class Link:
    node: Node
    url: str
    target: str  # the URL less its fragment: equal for links to one page


@dataclass(frozen=True)
class LinkGroup:
    """One link for each record, in page order. Records that share a page repeat its URL."""

    links: tuple[Link, ...]
    chance: float  # that this is the main list's group, as far as the list page tells


def link_groups(page: Page) -> list[LinkGroup]:
    """Every plausible group, the likeliest first. No link in any of them looks like an action."""
    survey = _Survey(page)
    groups = list(survey.groups())
    scores = [sum(WEIGHTS[name] * value for name, value in survey.features(links).items()) for links in groups]
    best = max(scores, default=0.0)
    odds = [math.exp(score - best) for score in scores]
    total = sum(odds)
    ranked = (LinkGroup(links, odd / total) for links, odd in zip(groups, odds, strict=True))
    return sorted(ranked, key=lambda group: -group.chance)


def url_shape(url: str) -> Hashable:
    """Equal for URLs that one route of a site would make: the host, the depth, the first folder and the keys."""
    host, path, query = (_PARTS.findall(url) or [("", "", "")])[0]
    folders = path.strip("/").split("/")
    first = re.sub(r"\d+", "0", folders[0]) if len(folders) > 1 or query else ""
    return host, len(folders), first, folders[-1] if query else "", tuple(_KEYS.findall(query)[:1])


WEIGHTS = {
    "count": 1.0,
    "coverage": 1.0,
    "richness": 1.0,
    "distinct": 3.0,
    "label": 0.5,
    "heading": 1.0,
    "twice": 1.0,
    "frame": -3.0,
    "one_shape": 1.0,
    "one_kind": 3.0,
    "one_place": 1.0,
    "complete": 3.0,
    "even": 2.0,
    "on_site": 2.0,
    "bare": -1.0,
    "first": 1.0,
}


class _Survey:
    """The links of one page, and the measures of any group of them."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._blocks = Paths(blocks_only=True)
        self._tags = Paths()
        self._roles = Paths(roles=True)
        self._letters = [0, *accumulate(len(leaf.text) for leaf in page.leaves)]
        self._plain = [0, *accumulate(0 if leaf.link else len(leaf.text) for leaf in page.leaves)]
        self._labels = [0, *accumulate(len(leaf.text) if leaf.link else 0 for leaf in page.leaves)]
        here = page.url.partition("#")[0]
        self._host = _PARTS.findall(page.base)[0][0].removeprefix("www.")
        self._links = []
        for node in sorted({leaf.link for leaf in page.leaves if leaf.link}, key=lambda node: node.index):
            if (url := page.link_url(node)) and (target := url.partition("#")[0]) != here:
                if not _NOT_A_PAGE.search(target):
                    self._links.append(Link(node, url, target))
        self._shapes = {link: url_shape(link.target) for link in self._links}
        self._mentions = Counter(link.target for link in self._links)
        self._siblings: dict[Node, Counter[tuple[str, str]]] = {}
        self._framed: dict[Node, bool] = {}

    def groups(self) -> Iterator[tuple[Link, ...]]:
        """Links that share a place in the tree or a shape of URL, divided in every way that could part two roles."""
        links = self._harmless()
        found = [*_divide(links, lambda link: self._blocks.of(link.node)), *_divide(links, self._shapes.__getitem__)]
        for ways in ((self._shapes.__getitem__, self._look), (self._turns.__getitem__,)):
            found += [part for group in dict.fromkeys(found) for way in ways for part in _divide(group, way)]
        groups = dict.fromkeys(map(_one_for_each_record, dict.fromkeys(found)))
        groups.update(dict.fromkeys(part for group in list(groups) for part in self._by_container(group)))
        return (group for group in groups if len(group) > 1)

    def _harmless(self) -> list[Link]:
        """A link that acts condemns its URL, and where most links of one look act, the others do too."""
        page = self._page
        acting = {link.target for link in self._links if acts(link.url, link.node, page.text_of(link.node))}
        for alike in _divide(self._links, lambda link: (self._look(link), self._shapes[link], self._turns[link])):
            if 2 * sum(link.target in acting for link in alike) > len(alike):
                acting.update(link.target for link in alike)
        return [link for link in self._links if link.target not in acting]

    def _look(self, link: Link) -> Hashable:
        node = link.node
        parent = node.parent or node
        return self._tags.of(node), role(node), role(parent), self._letters[node.stop] > self._letters[node.start]

    @cached_property
    def _turns(self) -> dict[Link, tuple[int, int]]:
        """Each link's column, if it is in a table, and its turn among the links of its block."""
        columns = {cell: number for row in self._page.find("tr") for number, cell in enumerate(row.children)}
        counts: Counter[Node] = Counter()
        turns = {}
        for link in self._links:
            block = next((node for node in link.node.ancestors() if node.tag in BLOCKS), link.node)
            turns[link] = columns.get(block, columns.get(block.parent or block, -1)), counts[block]
            counts[block] += 1
        return turns

    def _by_container(self, group: tuple[Link, ...]) -> list[tuple[Link, ...]]:
        """A main list and a box of teasers can have the same markup inside, but seldom the same containers."""
        subtrees = dict(zip(group, own_subtrees([link.node for link in group]), strict=True))
        return [
            _one_for_each_record(part)
            for way in (lambda link: self._roles.of(subtrees[link].parent), lambda link: subtrees[link].parent)
            for part in _divide(group, way)
        ]

    def features(self, links: Sequence[Link]) -> dict[str, float]:
        subtrees = own_subtrees([link.node for link in links])
        sample = range(0, len(links), math.ceil(len(links) / _SAMPLE))
        starts = [link.node.start for link in links]
        letters = median(self._letters[after] - self._letters[before] for before, after in pairwise(starts))
        plain = median(self._plain[after] - self._plain[before] for before, after in pairwise(starts))
        steps = [after - before for before, after in pairwise(starts)]
        step = max(sorted(steps)[(len(steps) - 1) // 2], 1)
        own = median(self._letters[node.stop] - self._letters[node.start] for node in subtrees)
        side_by_side = fmean(before.parent is after.parent for before, after in pairwise(subtrees))
        size = letters if side_by_side > 0.5 and len(links) > 2 else own
        distinct = len({link.target for link in links})

        def share(test: Callable[[Link, Node], bool]) -> float:
            return fmean(test(links[number], subtrees[number]) for number in sample)

        return {
            "count": math.log(distinct),
            "coverage": math.log(0.01 + min(1, size * len(links) / (self._letters[-1] + 1))),
            "richness": math.log(min(step, 8)),
            "distinct": distinct / len(links),
            "label": math.log(3 + min(40, median(len(self._page.text_of(links[n].node)) for n in sample))),
            "heading": share(lambda link, subtree: self._is_heading(link.node)),
            "twice": share(lambda link, subtree: self._mentions[link.target] > 1),
            "frame": share(lambda link, subtree: self._in_frame(subtree.parent)),
            "one_shape": _commonest_share(self._shapes[link] for link in links),
            "one_kind": _commonest_share((self._tags.of(node), role(node)) for node in subtrees),
            "one_place": _commonest_share(self._roles.of(node.parent) for node in subtrees),
            "complete": self._completeness(subtrees),
            "even": fmean(step / 2 <= other <= step * 2 + 1 for other in steps),
            "on_site": share(lambda link, subtree: self._is_on_site(link)),
            "bare": float(plain == 0),
            "first": share(lambda link, subtree: self._labels[link.node.start] == self._labels[subtree.start]),
        }

    def _is_on_site(self, link: Link) -> bool:
        host: str = _PARTS.findall(link.target)[0][0].removeprefix("www.")
        return host == self._host or host.endswith(f".{self._host}")

    def _is_heading(self, node: Node) -> bool:
        parent = node.parent or node
        near = (parent.parent or parent, parent, *self._page.nodes[node.index : min(node.end, node.index + 20)])
        return any(other.tag in HEADINGS or "title" in other.attrs.get("class", "").lower() for other in near)

    def _in_frame(self, node: Node | None) -> bool:
        """Whether the node lies in a menu or a margin. A wrapper of most of the page is neither, whatever its name."""
        pending = []
        while node is not None and node not in self._framed:
            pending.append(node)
            node = node.parent
        framed = node is not None and self._framed[node]
        for step in reversed(pending):
            if not framed:
                names = " ".join(step.attrs.get(name, "") for name in ("class", "id", "role"))
                is_minor = 2 * (self._letters[step.stop] - self._letters[step.start]) < self._letters[-1]
                framed = step.tag in _FRAME_TAGS or (is_minor and _FRAME_NAMES.search(names) is not None)
            self._framed[step] = framed
        return framed

    def _completeness(self, subtrees: Sequence[Node]) -> float:
        """The share of the records' look-alike siblings that the group has a link in."""
        places = {(node.parent, node.tag, role(node)) for node in subtrees}
        alike = 0
        for parent, tag, name in places:
            if parent is not None:
                if parent not in self._siblings:
                    shown = (child for child in parent.children if child.stop > child.start)
                    self._siblings[parent] = Counter((child.tag, role(child)) for child in shown)
                alike += self._siblings[parent][tag, name]
        return len(subtrees) / max(alike, len(subtrees))


def _divide(links: Iterable[Link], key: Callable[[Link], Hashable]) -> list[tuple[Link, ...]]:
    parts = defaultdict(list)
    for link in links:
        parts[key(link)].append(link)
    return [tuple(part) for part in parts.values() if len(part) > 1]


def _one_for_each_record(links: Iterable[Link]) -> tuple[Link, ...]:
    """Neighbouring links to one page, such as a picture and a title, belong to one record."""
    return tuple(next(run) for _, run in groupby(links, key=lambda link: link.target))


def _commonest_share(values: Iterable[Hashable]) -> float:
    counts = Counter(values)
    return max(counts.values()) / counts.total()
