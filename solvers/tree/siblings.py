"""Records that are runs of siblings, or loose text between separators (left open in Shen 2005, 6.2)."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

from segmenter.page import Node
from segmenter.solvers.outline import Member, Outline

_MIN_CHILDREN = 4  # two records of two siblings
_MAX_MARKERS = 4  # labels that are tried as the start of a record, commonest first
_USUAL = 0.3  # a sibling belongs at a record's end if this share of the records has its like
_FEW = 3  # records; so few do not show how long the last one may be
_OPENING = 5  # leaves
_PERIODS = (2, 3)  # for siblings that all look the same

_Run = tuple[int, int]  # a slice of the siblings


def sibling_families(outline: Outline, parents: int, contending: float) -> Iterator[list[Member]]:
    """Each way in which a repeat cuts the children of like parents into records.

    So many sets of `parents` are tried, heaviest first, down to the share `contending` of the heaviest.
    """
    for siblings in _sibling_sets(outline, parents, contending):
        coarse = [node.tag for node in siblings]
        fine = [_label(outline, node) for node in siblings]
        breaks = [i for i in range(1, len(siblings)) if siblings[i].parent is not siblings[i - 1].parent]
        tried: set[tuple[int, ...]] = set()
        for labels in (coarse, fine, _separators(outline, siblings)):
            for marks in _markers(labels):
                if marks not in tried:
                    tried.add(marks)
                    for runs in _cuts(marks, breaks, fine, coarse, separated=labels not in (coarse, fine)):
                        yield [(siblings[start], siblings[stop - 1]) for start, stop in runs]
        if not breaks and len(set(fine)) == 1:
            for period in _PERIODS:
                if len(siblings) % period == 0:
                    yield list(zip(siblings[::period], siblings[period - 1 :: period], strict=True))


def _sibling_sets(outline: Outline, parents: int, contending: float) -> list[list[Node]]:
    """The shown children of all parents of one path and class, where most of the text is spread over many."""
    sets: defaultdict[Hashable, list[Node]] = defaultdict(list)
    weights: defaultdict[Hashable, float] = defaultdict(float)
    for parent in (outline.page.root, *outline.elements):
        if parent.stop - parent.start >= _MIN_CHILDREN and len(parent.children) >= _MIN_CHILDREN and parent.tag != "tr":
            children = [child for child in parent.children if child.stop > child.start]
            if len(children) >= _MIN_CHILDREN:
                key = outline.paths[parent.index], parent.depth, outline.styles[parent.index][:1]
                sets[key] += children
                weights[key] = max(weights[key], outline.weight_of(children))
    heaviest = sorted(sets, key=lambda key: -weights[key])[:parents]
    return [sets[key] for key in heaviest if weights[key] >= contending * weights[heaviest[0]]]


def _label(outline: Outline, node: Node) -> Hashable:
    """The sibling's kind: its tag and class, and whether and where it opens with a link."""
    opening = [leaf for leaf in outline.page.leaves[node.start : min(node.stop, node.start + _OPENING)] if leaf.text]
    link = next((outline.paths[leaf.link.index] for leaf in opening[:2] if leaf.link), None)
    cells = len(node.children) if node.tag == "tr" else 0
    return node.tag, outline.styles[node.index][:1], cells, link, not opening


def _separators(outline: Outline, siblings: Sequence[Node]) -> list[Hashable]:
    """For each sibling, the tags that show nothing and stand just before it: a rule, two line breaks, a spacer row."""
    nodes = outline.page.nodes
    labels: list[Hashable] = [None]
    for previous, node in pairwise(siblings):
        tags = []
        index = previous.end if previous.parent is node.parent else node.index
        while index < node.index:
            tags.append(nodes[index].tag)
            index = nodes[index].end
        labels.append("hr" if "hr" in tags else tuple(tags[:2]) or None)
    return labels


def _markers(labels: Sequence[Hashable]) -> list[tuple[int, ...]]:
    """The positions of each label that comes back with other siblings in between."""
    positions: defaultdict[Hashable, list[int]] = defaultdict(list)
    for position, label in enumerate(labels):
        if label is not None:
            positions[label].append(position)
    spaced = [
        tuple(marks)
        for marks in positions.values()
        if 2 * sum(after - before > 1 for before, after in pairwise(marks)) >= len(marks)
    ]
    return sorted(spaced, key=len, reverse=True)[:_MAX_MARKERS]


def _cuts(
    marks: Sequence[int], breaks: Sequence[int], fine: Sequence[Hashable], coarse: Sequence[Hashable], separated: bool
) -> Iterator[list[_Run]]:
    """The records that start at the marks, as they are and without the strays at their ends."""
    size = len(fine)
    if separated:
        # No separator need stand before the first record: it starts where the others' first sibling has its like.
        opener = Counter(fine[mark] for mark in marks).most_common(1)[0][0]
        earlier = [position for position in range(marks[0]) if fine[position] == opener]
        length = marks[1] - marks[0]
        marks = [*sorted(earlier, key=lambda position: abs(marks[0] - position - length))[:1], *marks]
    starts = set(marks)
    edges = sorted({*marks, *breaks, size})
    runs = [(start, stop) for start, stop in pairwise(edges) if start in starts]
    closed = [run for run in runs if run[1] in starts] or runs
    longest = max(stop - start for start, stop in closed) + (len(closed) < _FEW)
    usual_tags, usual_kinds = _usual(coarse, closed), _usual(fine, closed)
    runs = [
        (start, stop) if stop in starts else _leading(start, min(stop, start + longest), coarse, usual_tags)
        for start, stop in runs
    ]
    yield runs
    trimmed = [_without_strays(start, stop, fine, usual_kinds) for start, stop in runs]
    if trimmed != runs:
        yield trimmed
    length = Counter(stop - start for start, stop in closed).most_common(1)[0][0]
    capped = [(start, min(stop, start + length)) for start, stop in runs]
    if len(closed) > 1 and capped not in (runs, trimmed):  # one record shows no usual length
        yield capped


def _usual(labels: Sequence[Hashable], runs: Sequence[_Run]) -> set[Hashable]:
    counts = Counter(label for start, stop in runs for label in set(labels[start + 1 : stop]))
    return {label for label, count in counts.items() if count >= _USUAL * len(runs)}


def _leading(start: int, stop: int, labels: Sequence[Hashable], usual: set[Hashable]) -> _Run:
    """A record that no other follows ends before the first sibling that is unlike theirs."""
    return start, next((position for position in range(start + 1, stop) if labels[position] not in usual), stop)


def _without_strays(start: int, stop: int, labels: Sequence[Hashable], usual: set[Hashable]) -> _Run:
    while stop > start + 1 and labels[stop - 1] not in usual:
        stop -= 1
    return start, stop
