"""The rule that finds a site's records: whole elements, or runs of siblings, which covers flat text too."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

from segmenter.page import TEXT, Node, Page, Span
from segmenter.page.agreement import same_records
from segmenter.templates.selectors.induction import SearchSpace
from segmenter.templates.selectors.xpath import select

_MIN_FIT = 0.7  # below this F-measure on its own page, a rule describes some other list
_ITEM_TAGS = ("li", "tr", "article", "dt")


class Match(NamedTuple):
    """One record: its uppermost nodes, and the leaves that they show."""

    nodes: tuple[Node, ...]
    span: Span


class RecordRule(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Each node that `path` selects is a record or, in a `run`, begins one.

    A run takes in the following siblings up to the next record or a node that `until` selects, and at most `length`
    nodes in all.
    """

    path: str
    run: bool = False
    until: str | None = None
    length: Annotated[int, Meta(ge=1)] | None = None

    def spans(self, page: Page) -> tuple[Span, ...]:
        return tuple(match.span for match in self.matches(page))

    def matches(self, page: Page) -> list[Match]:
        starts = [node for node in select(page, self.path) if node.start < node.stop]
        groups = list(self._runs(page, starts)) if self.run else [(node,) for node in starts]
        # Unclosed tags nest each record in the one before.
        limits = [*(node.start for node in starts[1:]), len(page.leaves)]
        found = (
            Match(nodes, Span(nodes[0].start, min(nodes[-1].stop, limit)))
            for nodes, limit in zip(groups, limits, strict=False)
        )
        return [match for match in found if match.span.start < match.span.stop]

    def _runs(self, page: Page, starts: Sequence[Node]) -> Iterator[tuple[Node, ...]]:
        ends = {*starts, *(select(page, self.until) if self.until else ())}
        for start in starts:
            nodes = [start]
            for node in following_siblings(page, start):
                if node in ends or len(nodes) == self.length:
                    break
                nodes.append(node)
            yield tuple(nodes)


def following_siblings(page: Page, node: Node) -> Iterator[Node]:
    while node.parent is not None and node.end < node.parent.end:
        node = page.nodes[node.end]
        yield node


def matches_of(page: Page, spans: Sequence[Span], like: Node | None = None) -> list[Match]:
    """The nodes of these records, as a rule for them would give them. `like` begins a record of an earlier page."""
    texts = Texts(page)
    options = list(_starts(page, spans, texts)) if spans else [[]]
    starts = [start for start, _ in min(options, key=lambda starts: len({_kind(node) for node, _ in starts}))]
    matches = []
    for start, span in zip(starts, spans, strict=True):
        if like is not None and _kind(start) != _kind(like):
            first = next((leaf for leaf in page.leaves[slice(*span)] if leaf.text), page.leaves[span.start])
            around = (node for leaf in (page.leaves[span.start], first) for node in (leaf.node, *leaf.node.ancestors()))
            alike = [node for node in around if _kind(node) == _kind(like) and texts.of(node)[0] == texts.of(span)[0]]
            start = min(alike, key=lambda node: abs(node.depth - like.depth), default=start)
        nodes = [start, *takewhile(lambda node: node.start < span.stop, following_siblings(page, start))]  # noqa: B023
        whole = Span(start.start, nodes[-1].stop)
        matches.append(Match(tuple(nodes), whole if texts.of(whole) == texts.of(span) else span))
    return matches


def _kind(node: Node) -> tuple[str, str]:
    return node.tag, (node.parent or node).tag


def learn_records(page: Page, spans: Sequence[Span], *, named: bool = True, blanks: bool = False) -> RecordRule | None:
    """The rule that best gives these records, or None if the markup does not set them apart.

    Unless `named`, its path is no longer than this page needs. With `blanks`, the path itself avoids the elements
    that show nothing, which a rule passes over in any case.
    """
    if not spans:
        return None
    texts = Texts(page)
    spans = _regular(page, spans, texts)
    space = SearchSpace(page.nodes)
    best, best_fit = None, _MIN_FIT
    for starts in _starts(page, spans, texts):
        if not (path := space.induce([start for start, _ in starts], named=named, blanks=blanks)):
            continue
        for rule in _rules(page, path, starts, texts):
            if (fit := same_records(page, spans, rule.spans(page))) > best_fit:
                best, best_fit = rule, fit
            if best_fit == 1:
                return best
    return best


class Texts:
    """Compares spans by their text leaves alone: methods differ on whether an icon at the edge is part of a record."""

    def __init__(self, page: Page) -> None:
        self._before = [0, *accumulate(bool(leaf.text) for leaf in page.leaves)]

    def of(self, span: Span | Node) -> tuple[int, int]:
        return self._before[span.start], self._before[span.stop]


def _regular(page: Page, spans: Sequence[Span], texts: Texts) -> Sequence[Span]:
    """Where most records are whole elements of one kind, one that is only part of such an element stands for it."""
    covers = [page.leaves[start].node.common_ancestor(page.leaves[stop - 1].node) for start, stop in spans]
    kinds = Counter(
        (cover.tag, cover.depth) for cover, span in zip(covers, spans, strict=True) if texts.of(cover) == texts.of(span)
    )
    if not kinds or (usual := kinds.most_common(1)[0])[1] * 2 <= len(spans):
        return spans
    regular = list(spans)
    for i, cover in enumerate(covers):
        whole = next((node for node in (cover, *cover.ancestors()) if (node.tag, node.depth) == usual[0]), None)
        low, high = spans[i - 1].stop if i else 0, spans[i + 1].start if i + 1 < len(spans) else len(page.leaves)
        if whole and texts.of(whole) != texts.of(spans[i]) and low <= whole.start and whole.stop <= high:
            regular[i] = Span(whole.start, whole.stop)
    return regular


def _starts(page: Page, spans: Sequence[Span], texts: Texts) -> Iterator[list[tuple[Node, Span]]]:
    """Ways to choose the node that each record begins with: at its first leaf, or at its first text."""
    firsts = [span.start for span in spans]
    first_texts = [next((i for i in range(*span) if page.leaves[i].text), span.start) for span in spans]
    for leaves in [firsts, first_texts] if firsts != first_texts else [firsts]:
        limits = [*(span.start for span in spans[1:]), len(page.leaves)]
        options = [
            _openers(page.leaves[leaf].node, span, previous, limit, texts)
            for leaf, span, previous, limit in zip(leaves, spans, [Span(0, 0), *spans], limits, strict=False)
        ]
        if len(spans) == 1:
            yield [(_lone_opener(options[0], spans[0], texts), spans[0])]
            continue
        # The last row of a grid may hold one cell, so the highest node is not always the record.
        shared = Counter(kind for nodes in options for kind in {(node.tag, node.depth) for node in nodes})
        yield [
            (max(nodes, key=lambda node: (shared[node.tag, node.depth], -node.depth)), span)
            for nodes, span in zip(options, spans, strict=True)
        ]
        # Records that nest, or that begin in different ways, share no depth.
        yield [(nodes[-1], span) for nodes, span in zip(options, spans, strict=True)]


def _openers(node: Node, span: Span, previous: Span, limit: int, texts: Texts) -> list[Node]:
    """The nodes that begin where the record does and are no lower than its other parts, from the lowest up."""
    first, last = texts.of(span)
    chain = [node]
    while (parent := chain[-1].parent) and parent.start >= previous.stop and texts.of(parent)[0] == first:
        if parent.tag in ("body", "html") or (texts.of(parent)[1] > last and not _nests(parent, limit)):
            break
        chain.append(parent)
    whole = [node for node in chain if texts.of(node)[1] >= last and node.tag != TEXT]
    return whole or chain[-1:]


def _nests(node: Node, next_start: int) -> bool:
    """Whether the next record is an element like this one, inside it."""
    child = next((child for child in node.children if child.start >= next_start), None)
    return (
        child is not None
        and (child.tag, child.classes) == (node.tag, node.classes)
        and node.children[0].tag != node.tag
    )


def _lone_opener(nodes: Sequence[Node], span: Span, texts: Texts) -> Node:
    """With one record, nothing shows which of the elements around it would repeat; an item's tag is the best sign."""
    return next((node for node in nodes if node.tag in _ITEM_TAGS), nodes[0])


def _rules(page: Page, path: str, starts: Sequence[tuple[Node, Span]], texts: Texts) -> Iterator[RecordRule]:
    """The rules with this path, the simplest first."""
    if all(start.tag != TEXT for start, _ in starts) and all(start.stop >= span.stop for start, span in starts):
        yield RecordRule(path)
        return
    openers = {start for start, _ in starts}
    inside: list[Node] = []
    after: list[Node] = []
    length = 1
    for start, span in starts:
        count = 1
        for node in following_siblings(page, start):
            if node in openers:
                break
            if node.start < span.stop:
                inside.append(node)
                count += 1
            elif len(range(*texts.of(node))):
                after.append(node)
                break
        length = max(length, count)
    rule = RecordRule(path, run=True)
    yield rule
    if after and (until := SearchSpace([*inside, *after]).induce(after, named=False, blanks=True)):
        yield replace(rule, until=until)
    yield replace(rule, length=length)
    if all(start.tag != TEXT for start, _ in starts):
        yield RecordRule(path)
