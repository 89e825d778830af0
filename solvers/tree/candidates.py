"""Every set of members that may be the page's list. Broad on purpose: the cluster classifier chooses."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, compress, pairwise, product
from math import exp, inf, log, sqrt
from typing import NamedTuple

from segmenter.cues.markup import regions
from segmenter.cues.markup.classes import class_of
from segmenter.cues.markup.table_rows import crosses_headers, is_header_row, is_total_row, row_families
from segmenter.page import Gap, Node, Span
from segmenter.solvers.outline import Cluster, Member, Outline, as_members, spans_of
from segmenter.solvers.tree.anchors import anchored, with_featured
from segmenter.solvers.tree.siblings import sibling_families

_MAX_CLASSES = 3  # of one element
_NOT_RECORDS = regions.ADVERT | regions.PAGER
_MIN_STEP = 0.1  # in likeness, between the odd members and the rest
_FAMILIES_ELSEWHERE, _REGIONS_ELSEWHERE = 6, 4  # weak ones, which are there to be the page's other lists
_MAX_FAMILIES = 150


class CandidateBudget(NamedTuple):
    """How far down the page's regions to look."""

    contending: float  # a region needs this share of the best one's prior score
    single: int  # regions of single trees
    several: int  # regions of runs of siblings
    varied: int  # regions that also get variants without their odd members
    parents: int  # sets of siblings that are cut into runs
    links: int  # families of links


NEAR = CandidateBudget(0.3, 12, 4, 4, 3, 2)  # has the main list, unless that is short and the menus are long
FAR = CandidateBudget(0.02, 50, 16, 8, 12, 4)


def candidates(
    outline: Outline, patterns: Sequence[Sequence[Node]], links: Sequence[Sequence[Node]], budget: CandidateBudget
) -> list[Cluster]:
    """The promising stretches of the patterns, of like-named elements and of sibling runs, the rows of tables, a
    record for each of some `links`, and the variants of those. A table's only row makes a cluster of one."""
    weights = {tuple(block): weight for weight, block in outline.blocks}
    for family in map(tuple, chain(_named_families(outline, budget.single), patterns, _nested_families(outline))):
        if family not in weights:
            weights[family] = outline.weight_of(family)
    families = sorted(weights, key=weights.__getitem__, reverse=True)
    shortlist = _Shortlist(outline, budget.contending)
    trees = shortlist.regions((weights[family], _rows(family)) for family in families)
    cuts = sibling_families(outline, budget.parents, budget.contending)
    runs = shortlist.regions((inf, _with_text(outline, family)) for family in cuts)

    single = _distinct(outline, shortlist.contenders(trees), budget.single)
    single = [_without_adverts(outline, members) for members in single]
    several = _distinct(outline, shortlist.contenders(runs), budget.several)
    varied = chain(single[: budget.varied], several[: budget.varied // 2])
    variants = [variant for members in varied for variant in _variants(outline, members) if len(variant) > 1]
    tables = sorted(row_families(outline.tables), key=outline.weight_of, reverse=True)[: budget.varied]
    featured = filter(None, (with_featured(outline, members) for members in single[:2] if len(members) > 1))
    loose = chain(featured, _lines(outline), *(anchored(outline, family) for family in links))
    found = chain(
        map(as_members, tables),
        single,
        several,
        variants,
        (_with_text(outline, members) for members in loose),
        shortlist.elsewhere(trees),
    )
    clusters = (_without_parent(outline, members) for members in found)
    return _distinct(outline, _possible(outline, [members for members in clusters if members]))


def _nested_families(outline: Outline) -> Iterator[list[Node]]:
    """Elements that hold their like, each cut short where the next begins."""
    places = outline.unnested
    for place, _ in Counter([places[node.index] for node in outline.nested]).most_common(2):
        kind = next(class_of(node) for node in outline.nested if places[node.index] == place)
        nodes = [node for node in outline.elements if places[node.index] == place and class_of(node) == kind]
        parts = [outline.part(node, Span(node.start, after.start)) for node, after in pairwise(nodes)]
        # Nothing follows the last, so if it was never closed it ends where its children stop being like the others'.
        usual = {(child.tag, class_of(child)) for node in nodes[:-1] for child in node.children}
        odd = (child.start for child in nodes[-1].children[1:] if (child.tag, class_of(child)) not in usual)
        is_open = all(node.contains(after) for node, after in pairwise(nodes[-4:]))
        parts.append(outline.part(nodes[-1], Span(0, next(odd, nodes[-1].stop) if is_open else nodes[-1].stop)))
        if len(parts := [part for part in parts if outline.texts[part.stop] > outline.texts[part.start]]) > 1:
            yield parts


def _lines(outline: Outline) -> Iterator[Cluster]:
    """The lines of preformatted text, those of them with a link, and its paragraphs."""
    leaves = outline.page.leaves
    for node in sorted(outline.page.find("pre"), key=lambda node: node.start - node.stop)[:1]:
        rules = [rule.start for rule in outline.page.find("hr") if node.contains(rule) and rule.start < node.stop]
        shown = leaves[rules[0] if len(rules) == 1 else node.start : node.stop]  # a header may stand above a rule
        for gap in (Gap.LINE, Gap.BLANK_LINE) if shown else ():
            starts = [leaf.index for leaf in shown if leaf.gap >= gap or leaf is shown[0]]
            if len(starts) > 1:
                members = [outline.member(Span(*span)) for span in pairwise([*starts, node.stop])]
                yield members
                yield [(first, last) for first, last in members if any(outline.targets[first.start : last.stop])]


def _without_parent(outline: Outline, members: Cluster) -> Cluster:
    """Less a directory's line for its parent, and what stands above that."""
    for number, member in enumerate(members[:2]):
        if outline.is_parent_line(member):
            return members[number + 1 :]
    return members


def _possible(outline: Outline, clusters: Sequence[Cluster]) -> Iterator[Cluster]:
    """Not the copy of another cluster for phones, and no other cut of a plain table than into its rows."""
    texts, plain = outline.texts, outline.plain_tables
    for members in clusters:
        if _leaves_a_description(outline, members[-1]) or crosses_headers(
            outline.tables, members[0][0], members[-1][0]
        ):
            continue
        first, last = members[len(members) // 2]
        rows = next((table.rows for table in plain if table.rows[0].index <= first.index < table.rows[-1].end), None)
        if rows and not any(
            texts[row.start] == texts[first.start] and texts[row.stop] == texts[last.stop] for row in rows
        ):
            continue
        if not _is_for_phones(outline, members) or not _has_wide_copy(outline, members, clusters):
            yield members


def _is_for_phones(outline: Outline, members: Cluster) -> bool:
    return bool(outline.hints[members[0][0].index] & regions.PHONE)


def _has_wide_copy(outline: Outline, members: Cluster, clusters: Sequence[Cluster]) -> bool:
    """Whether a cluster that is not for phones has the same addresses or, for want of those, the same texts."""

    def names(cluster: Cluster) -> list[str]:
        spans = spans_of(cluster)
        return [next(filter(None, outline.targets[slice(*span)]), "") or outline.page.text(*span) for span in spans]

    wide = (other for other in clusters if len(other) == len(members) and not _is_for_phones(outline, other))
    return names(members) in map(names, wide)


def _leaves_a_description(outline: Outline, member: Member) -> bool:
    """Whether it is a term with only some of its descriptions."""
    (first, last), nodes = member, outline.page.nodes
    following = nodes[min(last.end, len(nodes) - 1)]
    return (first.tag, last.tag, following.tag) == ("dt", "dd", "dd") and following.start == last.stop < following.stop


def _named_families(outline: Outline, paths: int) -> Iterator[list[Node]]:
    """Elements with one class, wherever they are, and those of one tag path with just the same classes."""
    styles = outline.styles
    families: defaultdict[Hashable, list[Node]] = defaultdict(list)
    for node in outline.trees:
        for style in styles[node.index][:_MAX_CLASSES]:
            family = families[node.tag, style]
            if not family or family[-1].end <= node.index:
                family.append(node)
    yield from (family for family in families.values() if len(family) > 1)
    for _, block in outline.blocks[:paths]:
        kinds: defaultdict[Hashable, list[Node]] = defaultdict(list)
        for node in block:
            kinds[styles[node.index]].append(node)
        yield from (kind for kind in kinds.values() if len(kind) > 1)


def _rows(nodes: Sequence[Node]) -> Cluster:
    """The nodes as members. A row of header cells among other rows is never a record."""
    if nodes[0].tag == "tr" or nodes[0].attrs.get("role") == "row":
        nodes = [node for node in nodes if not is_header_row(node)] or nodes
    return as_members(nodes)


def _with_text(outline: Outline, members: Iterable[Member]) -> Cluster:
    texts = outline.texts
    return [member for member in members if texts[member[1].stop] > texts[member[0].start]]


def _leaves(members: Sequence[Member]) -> int:
    return sum([last.stop - first.start for first, last in members])


def _distinct(outline: Outline, clusters: Iterable[Cluster], count: float = inf) -> list[Cluster]:
    """Of readings with the same text, the one that keeps the most images and icons has them in the right record."""
    texts, width = outline.texts, len(outline.texts)
    best: dict[tuple[int, ...], Cluster] = {}
    for members in clusters:
        key = tuple([texts[first.start] * width + texts[last.stop] for first, last in members])
        known = best.get(key)
        if known is None and len(best) == count:
            break
        if known is None or (known != members and _leaves(members) > _leaves(known)):
            best[key] = members
    return list(best.values())


def _without_adverts(outline: Outline, members: Cluster) -> Cluster:
    """A few members that are named as adverts or pagers, and have fields unlike all the rest, are not records."""
    unmarked = _unmarked(outline, members)
    if not len(members) / 2 < len(unmarked) < len(members):
        return members
    usual = {frozenset(outline.places[first.start : first.stop]) for first, _ in unmarked}
    return [(first, last) for first, last in members if frozenset(outline.places[first.start : first.stop]) in usual]


def _unmarked(outline: Outline, members: Cluster) -> Cluster:
    hints = outline.hints
    return [member for member in members if not hints[member[0].index] & _NOT_RECORDS]


def _variants(outline: Outline, members: Cluster) -> Iterator[Cluster]:
    """The members without those that may be headings, adverts, pagers or a row of captions."""
    if len(unmarked := _unmarked(outline, members)) < len(members):
        yield unmarked
    if members[-1][0].tag == "tr" and is_total_row(outline.page, members[-1][0]):
        yield members[:-1]
    bags, support = _bags(outline.roles, members)
    if min(support.values()) == len(members):  # all have the same fields, as on most pages
        return
    norm = sqrt(sum([count * count for count in support.values()]))
    of_bag = {bag: sum(map(support.__getitem__, bag)) / (norm * sqrt(len(bag))) for bag in set(bags)}
    likeness = [of_bag[bag] for bag in bags]
    for step, level in sorted([(high - low, high) for low, high in pairwise(sorted(set(likeness)))], reverse=True)[:2]:
        if step >= _MIN_STEP:
            yield from _if_many(members, [value >= level for value in likeness])
    if len(members) > 2:
        inner = min(likeness[1:-1])
        start, stop = int(likeness[0] < inner), len(members) - (likeness[-1] < inner)
        ends = product({0, start}, {stop, len(members)})
        yield from (members[low:high] for low, high in ends if high - low < len(members))
    # Those that have a link in the place where most have one.
    bags, support = _bags(outline.link_paths, members)
    usual = max(sorted(support.keys() - {0}), key=support.__getitem__, default=None)
    yield from _if_many(members, [usual in bag for bag in bags])


def _bags(of_leaves: Sequence[int], members: Cluster) -> tuple[list[frozenset[int]], Counter[int]]:
    """The labels of each member's leaves, and how many members have each label."""
    bags = [frozenset(of_leaves[first.start : last.stop]) for first, last in members]
    return bags, Counter(chain.from_iterable(bags))


def _if_many(members: Cluster, are_kept: Sequence[bool]) -> Iterator[Cluster]:
    if len(members) / 3 <= sum(are_kept) < len(members):
        yield list(compress(members, are_kept))


class _Region(NamedTuple):
    prior_score: float
    members: Cluster

    def overlaps(self, members: Sequence[Member]) -> bool:
        return members[0][0].start < self.members[-1][1].stop and self.members[0][0].start < members[-1][1].stop


class _Shortlist:
    """Keeps the regions that come near the best one in prior score, and a few weaker ones from elsewhere."""

    def __init__(self, outline: Outline, contending: float) -> None:
        self._outline = outline
        self._contending = contending
        self._floor = 0.0
        self._best: _Region | None = None
        self._seen: set[tuple[int, ...]] = set()

    def regions(self, families: Iterable[tuple[float, Cluster]]) -> list[_Region]:
        """Best first. Families come heaviest first, each with its weight, which no region's prior score can exceed."""
        found: list[_Region] = []
        elsewhere = looked_at = 0
        width = len(self._outline.characters)
        for weight, members in families:
            if looked_at == _MAX_FAMILIES or (weight < self._floor and elsewhere == _FAMILIES_ELSEWHERE):
                break
            if len(members) < 2 or (weight < self._floor and not self._is_elsewhere(members)):
                continue
            key = tuple([first.start * width + last.stop for first, last in members])
            if key not in self._seen:
                self._seen.add(key)
                looked_at += 1
                elsewhere += weight < self._floor
                found += self._regions_of(members)
        return sorted(found, key=lambda region: -region.prior_score)

    def contenders(self, regions: Iterable[_Region]) -> Iterator[Cluster]:
        return (members for prior_score, members in regions if prior_score >= self._floor)

    def elsewhere(self, regions: Iterable[_Region]) -> list[Cluster]:
        """The first few that overlap neither the best nor one another."""
        kept: list[_Region] = []
        for region in regions:
            if self._is_elsewhere(region.members) and not any(other.overlaps(region.members) for other in kept):
                kept.append(region)
                if len(kept) == _REGIONS_ELSEWHERE:
                    break
        return [region.members for region in kept]

    def _is_elsewhere(self, members: Sequence[Member]) -> bool:
        return self._best is None or not self._best.overlaps(members)

    def _regions_of(self, members: Cluster) -> Iterator[_Region]:
        """A region scores well if it has many members of even size, each of several leaves, and little between."""
        outline = self._outline
        characters = outline.characters
        own = [characters[last.stop] - characters[first.start] for first, last in members]
        sizes, logs = [0, *accumulate(own)], [0, *accumulate(map(log, own))]
        weights = [0, *accumulate(outline.weights(members))]
        for low, high in _below_one_element(members):
            fill = sizes[high] - sizes[low]
            cover = characters[members[high - 1][1].stop] - characters[members[low][0].start]
            evenness = exp((logs[high] - logs[low]) / (high - low)) * (high - low) / fill
            prior_score = (weights[high] - weights[low]) * evenness * (fill / cover) ** 2
            if prior_score >= self._floor or (high - low > 2 and self._is_elsewhere((members[low], members[high - 1]))):
                region = _Region(prior_score, members[low:high])
                if self._best is None or prior_score > self._best.prior_score:
                    self._best, self._floor = region, self._contending * prior_score
                yield region


def _below_one_element(members: Sequence[Member]) -> Iterator[tuple[int, int]]:
    """For each element that holds two or more members in different children, the slice of those below it."""
    depths = [
        after.depth - 1 if before.parent is after.parent else before.common_ancestor(after).depth
        for (before, _), (after, _) in pairwise(members)
    ]
    opened = [(-1, 0)]  # depth, first member
    for position, depth in enumerate([*depths, -1]):
        if depth != opened[-1][0]:
            low = position
            while opened[-1][0] > depth:
                low = opened.pop()[1]
                yield low, position + 1
            if opened[-1][0] < depth:
                opened.append((depth, low))
