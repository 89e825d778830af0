"""Every set of members that may be the page's list. Broad on purpose: the cluster classifier chooses."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from math import exp, log, sqrt

from segmenter.page import Node
from segmenter.solvers.tree import hints
from segmenter.solvers.tree.outline import Cluster, Member, Outline
from segmenter.solvers.tree.siblings import sibling_families

_MAX_FAMILIES = 120
_MAX_REGIONS = 36
_MAX_SIBLING_REGIONS = 14
_MAX_VARIED = 12  # regions that also get variants without their odd members
_LONG_RECORD = 600  # characters; more text makes a member no more promising
_MANY_LEAVES = 4
_MENU_ENTRY = 40  # characters
_FRAME_WEIGHT = 0.25  # so that a site's many menus do not crowd out a short list
_MIN_STEP = 0.1  # in likeness, between the odd members and the rest

_Key = tuple[tuple[int, int], ...]


def candidates(outline: Outline, patterns: Sequence[Sequence[Node]]) -> list[Cluster]:
    """The promising stretches of the patterns, of like-named elements and of sibling runs, and their variants."""
    found = [_rows(outline, pattern) for pattern in patterns]
    named = (_rows(outline, family) for family in _named_families(outline))
    single = _best_regions(outline, chain(named, found), _MAX_REGIONS)
    runs = (_with_text(outline, family) for family in sibling_families(outline))
    several = _best_regions(outline, runs, _MAX_SIBLING_REGIONS)
    varied = chain(single[:_MAX_VARIED], several[: _MAX_VARIED // 2])
    variants = [variant for members in varied for variant in _variants(outline, members) if len(variant) > 1]
    clustered = {_text_key(outline, members) for members in found}
    distinct: dict[_Key, list[Member]] = {}
    for members in chain(single, several, variants):
        key = _text_key(outline, members)
        # Of readings with the same text, the one that keeps the most images and icons has them in the right record.
        if key not in distinct or _leaves(members) > _leaves(distinct[key]):
            distinct[key] = members
    return [Cluster(members, key in clustered) for key, members in distinct.items()]


def _named_families(outline: Outline) -> Iterator[list[Node]]:
    """Elements with one tag path; with one class, wherever they are; and with just the same classes."""
    families: defaultdict[Hashable, list[Node]] = defaultdict(list)
    for node in outline.trees:
        path = outline.paths[node.index]
        families[path].append(node)
        styles = outline.styles[node.index]
        families[path, styles].append(node)
        for style in styles[:3]:
            family = families[node.tag, style]
            if not family or family[-1].end <= node.index:
                family.append(node)
    seen: set[tuple[Node, ...]] = set()
    for family in families.values():
        if len(family) > 1 and (key := tuple(family)) not in seen:
            seen.add(key)
            yield family


def _rows(outline: Outline, nodes: Sequence[Node]) -> list[Member]:
    """The nodes as members. A row of header cells among other rows is never a record."""
    if nodes[0].tag == "tr":
        nodes = [node for node in nodes if not _is_header(outline, node)] or nodes
    return [(node, node) for node in nodes]


def _is_header(outline: Outline, row: Node) -> bool:
    return all(outline.hints[cell.index] & hints.HEADER_CELL for cell in row.children if cell.stop > cell.start)


def _with_text(outline: Outline, members: Iterable[Member]) -> list[Member]:
    return [(first, last) for first, last in members if outline.texts[last.stop] > outline.texts[first.start]]


def _text_key(outline: Outline, members: Sequence[Member]) -> _Key:
    texts = outline.texts
    return tuple([(texts[first.start], texts[last.stop]) for first, last in members])


def _leaves(members: Sequence[Member]) -> int:
    return sum([last.stop - first.start for first, last in members])


def _best_regions(outline: Outline, families: Iterable[list[Member]], count: int) -> list[list[Member]]:
    """The regions with the most promise: many members of even size, each of several leaves, with little between them."""
    characters = outline.characters
    weighed: dict[_Key, tuple[list[float], list[int], list[Member]]] = {}
    for members in families:
        if len(members) > 1 and (key := tuple([(first.start, last.stop) for first, last in members])) not in weighed:
            sizes = [characters[stop] - characters[start] for start, stop in key]
            weights = [
                sqrt(min(size, _LONG_RECORD) * min(last.stop - first.start, _MANY_LEAVES))
                * (_FRAME_WEIGHT if size < _MENU_ENTRY and outline.hints[first.index] & hints.FRAME else 1)
                for size, (first, last) in zip(sizes, members, strict=True)
            ]
            weighed[key] = [0, *accumulate(weights)], [0, *accumulate(sizes)], members
    ranked = []
    for weights, sizes, members in sorted(weighed.values(), key=lambda family: -family[0][-1])[:_MAX_FAMILIES]:
        logs = [0, *accumulate([log(after - before) for before, after in pairwise(sizes)])]
        for low, high in _regions(members):
            fill = sizes[high] - sizes[low]
            cover = characters[members[high - 1][1].stop] - characters[members[low][0].start]
            evenness = exp((logs[high] - logs[low]) / (high - low)) * (high - low) / fill
            ranked.append(((weights[high] - weights[low]) * evenness * (fill / cover) ** 2, low, high, members))
    best: dict[_Key, list[Member]] = {}
    for _, low, high, members in sorted(ranked, key=lambda region: -region[0]):
        region = members[low:high]
        key = _text_key(outline, region)
        if key not in best or _leaves(region) > _leaves(best[key]):
            best[key] = region
        if len(best) == count:
            break
    return list(best.values())


def _regions(members: Sequence[Member]) -> Iterator[tuple[int, int]]:
    """For each element that holds two or more members in different children, the slice of those below it."""
    depths = [
        after.depth - 1 if before.parent is after.parent else before.common_ancestor(after).depth
        for (before, _), (after, _) in pairwise(members)
    ]
    opened: list[tuple[int, int]] = []  # depth, first member
    for position, depth in enumerate([*depths, -1]):
        low = position
        while opened and opened[-1][0] > depth:
            low = opened.pop()[1]
            yield low, position + 1
        if not opened or opened[-1][0] < depth:
            opened.append((depth, low))


def _variants(outline: Outline, members: list[Member]) -> Iterator[list[Member]]:
    """The members without those that may be headings, adverts, pagers or a row of captions."""
    marked = [bool(outline.hints[first.index] & (hints.ADVERT | hints.PAGER)) for first, _ in members]
    if any(marked):
        yield [member for member, mark in zip(members, marked, strict=True) if not mark]
    bags = [set(outline.roles[first.start : last.stop]) for first, last in members]
    support = Counter(chain.from_iterable(bags))
    norm = sqrt(sum(count * count for count in support.values()))
    likeness = [sum(map(support.__getitem__, bag)) / (norm * sqrt(len(bag))) for bag in bags]
    levels = sorted(set(likeness))
    for step, level in sorted(((high - low, high) for low, high in pairwise(levels)), reverse=True)[:2]:
        kept = [member for member, value in zip(members, likeness, strict=True) if value >= level]
        if step >= _MIN_STEP and 3 * len(kept) >= len(members):
            yield kept
    if len(members) > 2:
        inner = min(likeness[1:-1])
        start, stop = int(likeness[0] < inner), len(members) - (likeness[-1] < inner)
        yield from (members[low:high] for low in {0, start} for high in {stop, len(members)})
    yield _with_usual_link(outline, members)


def _with_usual_link(outline: Outline, members: list[Member]) -> list[Member]:
    """The members that have a link in the place where most have one."""
    leaves, paths = outline.page.leaves, outline.paths
    links = [
        {paths[leaf.link.index] for leaf in leaves[first.start : last.stop] if leaf.link} for first, last in members
    ]
    support = Counter(chain.from_iterable(links))
    usual = max(sorted(support), key=support.__getitem__, default=None)
    kept = [member for member, own in zip(members, links, strict=True) if usual in own]
    return kept if 3 * len(kept) >= len(members) else members
