"""Every set of members that may be the page's list. Broad on purpose: the cluster classifier chooses."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from math import inf, sqrt
from typing import NamedTuple

from segmenter.cues.markup import regions
from segmenter.cues.markup.classes import class_of
from segmenter.cues.markup.table_rows import crosses_headers, is_header_row, is_total_row, row_families
from segmenter.page import Gap, Node, Span
from segmenter.solvers.outline import Cluster, Member, Outline
from segmenter.solvers.tree.anchors import anchored, with_featured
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
    links: int  # families of links


NEAR = CandidateBudget(0.3, 12, 4, 4, 3, 2)  # has the main list, unless that is short and the menus are long
FAR = CandidateBudget(0.02, 50, 16, 8, 12, 4)


def candidates(
    outline: Outline, patterns: Sequence[Sequence[Node]], links: Sequence[Sequence[Node]], budget: CandidateBudget
) -> list[Cluster]:
    """The promising stretches of the patterns, of like-named elements and of sibling runs, the rows of tables, a
    record for each of some `links`, and the variants of those. A table's only row makes a cluster of one."""
    shortlist = Shortlist(outline, budget.contending)
    weighed = [
        (outline.weight_of(family), family) for family in chain(_named_families(outline, budget.single), patterns)
    ]
    weighed += [(outline.weight_of(family), family) for family in _nested_families(outline)]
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
    tables = sorted(row_families(outline.tables), key=outline.weight_of, reverse=True)[: budget.varied]
    declared = [[(row, row) for row in rows] for rows in tables]
    loose = chain(_lines(outline), *(anchored(outline, family) for family in links))
    featured = filter(None, (with_featured(outline, members) for members in single[:2] if len(members) > 1))
    found = chain(
        declared, single, several, variants, (_with_text(outline, own) for own in chain(featured, loose)), others
    )
    return _distinct(outline, _possible(outline, [_without_parent(outline, members) for members in found if members]))


def _nested_families(outline: Outline) -> Iterator[list[Node]]:
    """Elements that hold their like, each cut short where the next begins."""
    places = Counter(outline.unnested[node.index] for node in outline.nested)
    for place, _ in places.most_common(2):
        kind = next(class_of(node) for node in outline.nested if outline.unnested[node.index] == place)
        nodes = [node for node in outline.elements if outline.unnested[node.index] == place and class_of(node) == kind]
        parts = [outline.part(node, Span(node.start, after.start)) for node, after in pairwise(nodes)]
        # Nothing follows the last, so if it was never closed it ends where its children stop being like the others'.
        usual = {(child.tag, class_of(child)) for node in nodes[:-1] for child in node.children}
        odd = (child.start for child in nodes[-1].children[1:] if (child.tag, class_of(child)) not in usual)
        is_open = all(node.contains(after) for node, after in pairwise(nodes[-4:]))
        parts.append(outline.part(nodes[-1], Span(0, next(odd, nodes[-1].stop) if is_open else nodes[-1].stop)))
        if len(parts := [part for part in parts if outline.texts[part.stop] > outline.texts[part.start]]) > 1:
            yield parts


def _lines(outline: Outline) -> Iterator[list[Member]]:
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


def _without_parent(outline: Outline, members: list[Member]) -> list[Member]:
    """Less a directory's line for its parent, and what stands above that."""
    parents = (number + 1 for number, member in enumerate(members[:2]) if outline.is_parent_line(member))
    return members[next(parents, 0) :]


def _identity(outline: Outline, member: Member) -> str:
    span = slice(member[0].start, member[1].stop)
    return next(filter(None, outline.targets[span]), "") or outline.page.text(span.start, span.stop)


def _possible(outline: Outline, clusters: Sequence[Cluster]) -> Iterator[Cluster]:
    """Not the copy of another cluster for phones, and no other cut of a plain table than into its rows."""
    plain = [table for table in outline.tables if table.is_plain and table.rows and not outline.holds_lists(table)]
    wide = [own for own in clusters if own and not outline.hints[own[0][0].index] & regions.PHONE]
    for own in filter(None, clusters):
        if _leaves_a_description(outline, own[-1]) or crosses_headers(outline.tables, own[0][0], own[-1][0]):
            continue
        first, last = own[len(own) // 2]
        holder = next((table.rows for table in plain if table.rows[0].index <= first.index < table.rows[-1].end), None)
        if holder and not any(
            outline.texts[row.start] == outline.texts[first.start]
            and outline.texts[row.stop] == outline.texts[last.stop]
            for row in holder
        ):
            continue
        if outline.hints[own[0][0].index] & regions.PHONE:
            names = [_identity(outline, member) for member in own]
            if any(
                len(other) == len(own) and names == [_identity(outline, member) for member in other] for other in wide
            ):
                continue
        yield own


def _leaves_a_description(outline: Outline, member: Member) -> bool:
    """Whether it is a term with only some of its descriptions."""
    (first, last), nodes = member, outline.page.nodes
    following = nodes[min(last.end, len(nodes) - 1)]
    return (first.tag, last.tag, following.tag) == ("dt", "dd", "dd") and following.start == last.stop < following.stop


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
    if nodes[0].tag == "tr" or nodes[0].attrs.get("role") == "row":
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
    if members[-1][0].tag == "tr" and is_total_row(outline.page, members[-1][0]):
        yield members[:-1]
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
