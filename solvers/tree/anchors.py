"""Candidates that are anchored on links and not on repeated markup, and how far any cluster agrees with those links."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from math import sqrt

import numpy as np

from segmenter.cues.controls.links import is_title
from segmenter.cues.controls.urls import url_shape
from segmenter.cues.markup import regions
from segmenter.cues.markup.breaks import break_before
from segmenter.cues.markup.paths import own_subtrees
from segmenter.page import Gap, Node, Span
from segmenter.page.urls import without_anchor
from segmenter.page.visibility import BLOCKS
from segmenter.solvers.clusters import ClusterBatch, Features
from segmenter.solvers.outline import Cluster, Outline, as_members

_FEATURED, _REACH = 3, 40  # records before a list, and the leaves that each may be from the next
_TITLE = 60  # characters; a longer link says no more
_ELSEWHERE = regions.BOILERPLATE | regions.ADVERT | regions.PAGER | regions.TITLE


def anchored(outline: Outline, links: Sequence[Node]) -> Iterator[Cluster]:
    """A record for each link: the largest subtree that is its alone and, in loose text, from the break before it."""
    subtrees = own_subtrees(links)
    middle = subtrees[len(subtrees) // 2]
    if middle.tag in BLOCKS:
        yield as_members(subtrees)
        gaps = sum(outline.texts[one.stop] < outline.texts[other.start] for one, other in pairwise(subtrees))
        if 2 * gaps < len(links):
            return
    starts = [_line_start(outline, node.start, before.stop) for before, node in pairwise([subtrees[0], *subtrees])]
    starts[0] = _line_start(outline, subtrees[0].start, (subtrees[0].parent or middle).start)
    usual = sorted([after - before for before, after in pairwise(starts)])[len(starts) // 2 - 1]
    stop = max(subtrees[-1].stop, min(starts[-1] + usual, (subtrees[-1].parent or middle).stop))
    yield [outline.member(Span(*span)) for span in pairwise([*starts, stop])]


def _line_start(outline: Outline, leaf: int, limit: int) -> int:
    leaves = outline.page.leaves
    return next((index for index in range(leaf, limit - 1, -1) if leaves[index].gap >= Gap.LINE), leaf)


def with_featured(outline: Outline, members: Cluster) -> Cluster | None:
    """The list with the records above it that are marked up otherwise: their titles lead where its own titles do."""
    leaves, targets = outline.page.leaves, outline.targets

    def titles(indexes: Iterable[int]) -> Iterator[Node]:
        return (link for index in indexes if targets[index] and (link := leaves[index].link) and is_title(link))

    first, last = members[len(members) // 2]
    if (title := next(titles(range(first.start, last.stop)), None)) is None:
        return None
    shape, found = url_shape(targets[title.start]), list(members)
    for _ in range(_FEATURED):
        edge = found[0][0]
        near = range(edge.start - 1, max(edge.start - _REACH, -1), -1)
        like = titles(index for index in near if targets[index] and url_shape(targets[index]) == shape)
        node = next((link for link in like if not outline.hints[link.index] & _ELSEWHERE), None)
        if node is None or node.stop > edge.start or targets[node.start] in targets[edge.start : members[-1][1].stop]:
            break
        while (parent := node.parent) and parent.stop <= edge.start and _is_one_record(outline, parent, shape):
            node = parent
        found.insert(0, (node, node))
    return found if len(found) > len(members) else None


def _is_one_record(outline: Outline, node: Node, shape: Hashable) -> bool:
    own = {
        without_anchor(target)
        for target in outline.targets[node.start : node.stop]
        if target and url_shape(target) == shape
    }
    shown = outline.page.leaves[node.start : node.stop]
    return len(own) == 1 and not any(outline.hints[leaf.node.index] & regions.TITLE for leaf in shown)


def link_families(outline: Outline, count: int) -> list[list[Node]]:
    """The sets of links of one tag path and class that say most, each link with an address of its own."""
    families: defaultdict[Hashable, dict[str, Node]] = defaultdict(dict)
    characters, hints, places, styles = outline.characters, outline.hints, outline.unnested, outline.styles
    for link, target in outline.links.items():
        families[places[link.index], styles[link.index][:1], target.count("/"), "?" in target].setdefault(target, link)

    def weight(links: Sequence[Node]) -> float:
        total = 0.0
        for link in links:
            size = characters[link.stop] - characters[link.start]
            total += sqrt(1 + (size if size < _TITLE else _TITLE)) * (0.2 if hints[link.index] & _ELSEWHERE else 1)
        return total

    heaviest = sorted([list(links.values()) for links in families.values() if len(links) > 1], key=weight, reverse=True)
    return [links for links in heaviest[:count] if all(one.stop <= other.start for one, other in pairwise(links))]


def agreement(batch: ClusterBatch) -> Features:
    """The F of a cluster's members against a family of links, if each should hold exactly one."""
    best = heaviest = several = np.zeros(len(batch.sizes))
    for links in reversed(batch.link_families):  # so the heaviest comes last
        starts = np.array([link.start for link in links])
        counts = starts.searchsorted(batch.stops) - starts.searchsorted(batch.starts)
        heaviest, several = 2 * batch.total(counts == 1) / (batch.sizes + len(links)), batch.mean(counts > 1)
        best = np.maximum(best, heaviest)
    return {"best": best, "heaviest": heaviest, "several": several}


def is_flat(outline: Outline, spans: Sequence[Span]) -> bool:
    """Whether nothing in the markup sets the records apart: the break that opens them comes inside them too."""
    page = outline.page

    def kind(index: int) -> Hashable:
        found = break_before(page, index)
        is_block = found.opens.tag in BLOCKS
        return found.strength, is_block and (found.opens.tag, outline.styles[found.opens.index][:1])

    sample = spans[1 :: 1 + len(spans) // 4]
    repeats = sum(kind(start) in map(kind, range(start + 1, min(stop, start + _REACH))) for start, stop in sample)
    return 2 * repeats > len(sample)
