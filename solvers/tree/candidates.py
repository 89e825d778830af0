"""Every set of members that may be the page's list. Broad on purpose: the cluster classifier chooses."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from math import inf, sqrt
from typing import NamedTuple

from segmenter.cues import regions
from segmenter.cues.headers import is_header_row
from segmenter.page import Node
from segmenter.solvers.tree.outline import Cluster, Member, Outline
from segmenter.solvers.tree.shortlist import Region, Shortlist
from segmenter.solvers.tree.siblings import sibling_families

_MAX_ELSEWHERE = 4  # weak regions, which are there to be the page's other lists
_MAX_CLASSES = 3  # of one element
_NOT_RECORDS = regions.ADVERT | regions.PAGER
_MIN_STEP = 0.1  # in likeness, between the odd members and the rest

_Key = tuple[int, ...]


class CandidateBudget(NamedTuple):
    """How far down the page's regions to look."""

    contending: float  # a region needs this share of the best one's prior score
    single: int  # regions of single trees
    several: int  # regions of runs of siblings
    varied: int  # regions that also get variants without their odd members
    parents: int  # sets of siblings that are cut into runs


NEAR = CandidateBudget(0.3, 12, 4, 4, 3)  # has the main list, unless that is short and the menus are long
FAR = CandidateBudget(0.02, 50, 16, 8, 12)


def candidates(outline: Outline, patterns: Sequence[Sequence[Node]], budget: CandidateBudget) -> list[Cluster]:
    """The promising stretches of the patterns, of like-named elements and of sibling runs, and their variants."""
    shortlist = Shortlist(outline, budget.contending)
    weighed = [
        (outline.weight_of(family), family) for family in chain(_named_families(outline, budget.single), patterns)
    ]
    families = sorted([*outline.blocks, *weighed], key=lambda family: -family[0])
    trees = shortlist.regions((weight, _rows(family)) for weight, family in families)
    cuts = sibling_families(outline, budget.parents, budget.contending)
    runs = shortlist.regions((inf, _with_text(outline, family)) for family in cuts)
    single = _distinct(
        outline, (members for prior_score, members in trees if prior_score >= shortlist.floor), budget.single
    )
    several = _distinct(
        outline, (members for prior_score, members in runs if prior_score >= shortlist.floor), budget.several
    )
    single = [_without_adverts(outline, members) for members in single]
    varied = chain(single[: budget.varied], several[: budget.varied // 2])
    variants = [variant for members in varied for variant in _variants(outline, members) if len(variant) > 1]
    others = _apart(region for region in trees if shortlist.is_elsewhere(region.members))
    return _distinct(outline, chain(single, several, variants, others))


def _named_families(outline: Outline, paths: int) -> Iterator[list[Node]]:
    """Elements with one class, wherever they are, and those of one tag path with just the same classes."""
    families: defaultdict[Hashable, list[Node]] = defaultdict(list)
    for node in outline.trees:
        if styles := outline.styles[node.index]:
            for style in styles[:_MAX_CLASSES]:
                family = families[node.tag, style]
                if not family or family[-1].end <= node.index:
                    family.append(node)
    yield from (family for family in families.values() if len(family) > 1)
    for _, block in outline.blocks[:paths]:
        kinds: defaultdict[Hashable, list[Node]] = defaultdict(list)
        for node in block:
            kinds[outline.styles[node.index]].append(node)
        yield from (kind for kind in kinds.values() if 1 < len(kind) < len(block))


def _rows(nodes: Sequence[Node]) -> list[Member]:
    """The nodes as members. A row of header cells among other rows is never a record."""
    if nodes[0].tag == "tr":
        nodes = [node for node in nodes if not is_header_row(node)] or nodes
    return list(zip(nodes, nodes, strict=True))


def _with_text(outline: Outline, members: Iterable[Member]) -> list[Member]:
    return [(first, last) for first, last in members if outline.texts[last.stop] > outline.texts[first.start]]


def _text_key(outline: Outline, members: Sequence[Member]) -> _Key:
    texts = outline.texts
    width = len(texts)
    return tuple([texts[first.start] * width + texts[last.stop] for first, last in members])


def _leaves(members: Sequence[Member]) -> int:
    return sum([last.stop - first.start for first, last in members])


def _distinct(outline: Outline, clusters: Iterable[Cluster], count: float = inf) -> list[Cluster]:
    """Of readings with the same text, the one that keeps the most images and icons has them in the right record."""
    best: dict[_Key, Cluster] = {}
    for members in clusters:
        known = best.get(key := _text_key(outline, members))
        if known is None and len(best) == count:
            break
        if known is None or (known != members and _leaves(members) > _leaves(known)):
            best[key] = members
    return list(best.values())


def _apart(regions: Iterable[Region]) -> list[list[Member]]:
    """The first few that do not overlap."""
    kept: list[Region] = []
    for region in regions:
        if len(kept) < _MAX_ELSEWHERE and not any(other.overlaps(region.members) for other in kept):
            kept.append(region)
    return [region.members for region in kept]


def _without_adverts(outline: Outline, members: list[Member]) -> list[Member]:
    """A few members that are named as adverts or pagers, and have fields unlike all the rest, are not records."""
    marked = {first for first, _ in members if outline.hints[first.index] & _NOT_RECORDS}
    if not marked or 2 * len(marked) >= len(members):
        return members
    fields = {first: frozenset(outline.places[first.start : first.stop]) for first, _ in members}
    usual = {own for first, own in fields.items() if first not in marked}
    return [(first, last) for first, last in members if fields[first] in usual]


def _variants(outline: Outline, members: list[Member]) -> Iterator[list[Member]]:
    """The members without those that may be headings, adverts, pagers or a row of captions."""
    marked = [bool(outline.hints[first.index] & _NOT_RECORDS) for first, _ in members]
    if any(marked):
        yield [member for member, mark in zip(members, marked, strict=True) if not mark]
    roles = outline.roles
    bags = [set(roles[first.start : last.stop]) for first, last in members]
    support = Counter(chain.from_iterable(bags))
    if min(support.values()) == len(members):  # all have the same fields, as on most pages
        return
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
        yield from (
            members[low:high] for low in {0, start} for high in {stop, len(members)} if high - low < len(members)
        )
    yield _with_usual_link(outline, members)


def _with_usual_link(outline: Outline, members: list[Member]) -> list[Member]:
    """The members that have a link in the place where most have one."""
    leaves, paths = outline.page.leaves, outline.paths
    low = members[0][0].start
    places = [paths[leaf.link.index] if leaf.link else -1 for leaf in leaves[low : members[-1][1].stop]]
    links = [set(places[first.start - low : last.stop - low]) for first, last in members]
    support = Counter(chain.from_iterable(links))
    del support[-1]
    usual = max(sorted(support), key=support.__getitem__, default=None)
    kept = [member for member, own in zip(members, links, strict=True) if usual in own]
    return kept if 3 * len(kept) >= len(members) else members
