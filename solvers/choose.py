"""Choosing among the tree method's lists: by what the page says of itself, and by a few detail pages."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import Enum

from segmenter.cues.classes import class_of
from segmenter.cues.paths import Paths
from segmenter.page import Page, Segmentation, Span
from segmenter.page.segmentation import SURE
from segmenter.page.tokens import words
from segmenter.solvers.tree.context import query_words
from segmenter.solvers.tree.lone import announced_record, unannounced_record
from segmenter.solvers.tree.outline import Outline
from segmenter.solvers.tree.ranking import Proposal, Ranking

METHOD = "tree"
# Below even odds, because a doubtful list comes with a warning, and a list withheld costs the user a second run.
PRESENT = 0.4

_ANNOUNCED, _UNANNOUNCED = 0.8, 0.5  # confidence in a lone record, with and without a notice
_DENIED = 0.2  # a factor on the odds of a list: "no events found" may be about another part of the page
_ECHO = 0.5  # of a record's own words, on its detail page
_MAX_WORDS = 12  # a long record need not repeat more
_SAMPLE = 6  # records that are looked for on a detail page
_REPEATED = 0.7  # of them


class Verdict(Enum):
    """What detail pages say of a list, and the factor by which that changes its odds."""

    CONFIRMED = 8.0  # each record's page repeats that record
    SILENT = 1.0
    UNRELATED = 0.5  # the pages repeat nothing of their records
    FURNITURE = 0.03  # the pages hold the list too, or its like in its place: a menu, or a "related" box


def segmentations(outline: Outline, ranking: Ranking) -> list[Segmentation]:
    """The page's lists, best first. If it has no main list, one without spans comes first and says why."""
    notices, proposals = ranking.notices, ranking.proposals
    presence = ranking.presence
    if notices.no_results:
        before = not proposals or notices.leaves[0] <= proposals[0].spans[0].start
        if presence * (proposals[0].chance if proposals else 0) < SURE or (before and _is_search(outline, ranking)):
            return _after(_nothing("the page says that there are no results", SURE), proposals)
        presence = _scaled(presence, _DENIED)
    span = announced_record(outline, notices.leaves[0]) if notices.total == 1 else None
    if span and not (proposals and presence >= SURE and _starts_its_list(outline, span, proposals[0].spans)):
        return _after(Segmentation((span,), METHOD, _ANNOUNCED), proposals)
    if presence >= PRESENT:
        return [Segmentation(proposal.spans, METHOD, presence * proposal.chance) for proposal in proposals]
    if span := unannounced_record(outline):
        return _after(Segmentation((span,), METHOD, _UNANNOUNCED), proposals)
    reason = "nothing on the page repeats like records"
    if proposals:
        reason = (
            "the page has no main list, only the like of menus and side boxes: `list_number=1` takes the best of those"
        )
    return _after(_nothing(reason, 1 - presence), proposals, presence)


def _starts_its_list(outline: Outline, span: Span, spans: Sequence[Span]) -> bool:
    """Whether more records follow right on this one, so that "1 result" was about something else."""
    return spans[0] == span and outline.texts[spans[1].start] == outline.texts[span.stop]


def _is_search(outline: Outline, ranking: Ranking) -> bool:
    return ranking.notices.of_search or bool(query_words(outline.page))


def _nothing(reason: str, confidence: float) -> Segmentation:
    return Segmentation((), METHOD, confidence, warnings=(reason,))


def _after(first: Segmentation, proposals: Sequence[Proposal], presence: float | None = None) -> list[Segmentation]:
    left = 1 - first.confidence if presence is None else presence
    return [first, *(Segmentation(proposal.spans, METHOD, left * proposal.chance) for proposal in proposals)]


def _scaled(chance: float, factor: float) -> float:
    return chance * factor / (chance * factor + 1 - chance)


def weighed(ranking: Ranking, verdicts: Sequence[Verdict]) -> Ranking:
    """The ranking after these verdicts on its first proposals, by Bayes's rule."""
    factors = [verdict.value for verdict in verdicts] + [1.0] * (len(ranking.proposals) - len(verdicts))
    weights = [proposal.chance * factor for proposal, factor in zip(ranking.proposals, factors, strict=True)]
    total = sum(weights) + max(1 - sum(proposal.chance for proposal in ranking.proposals), 0)
    if not total:
        return ranking
    order = sorted(range(len(weights)), key=lambda number: -weights[number])
    proposals = tuple(Proposal(ranking.proposals[number].spans, weights[number] / total) for number in order)
    return replace(ranking, proposals=proposals, presence=_scaled(ranking.presence, total))


def judge(page: Page, spans: Sequence[Span], own: Mapping[int, Page], others: Sequence[Page]) -> Verdict:
    """What the records' own pages, by record number, and the pages fetched for other lists say of this list."""
    fetched = [*own.values(), *others]
    if fetched and all(_shows_again(page, spans, detail) for detail in fetched):
        return Verdict.FURNITURE
    if not own:
        return Verdict.SILENT
    if all(_has_its_like(page, spans, detail) for detail in own.values()):
        return Verdict.FURNITURE
    echoes = sum(_echoes(page, spans, number, detail) for number, detail in own.items())
    return Verdict.CONFIRMED if echoes == len(own) else Verdict.SILENT if echoes else Verdict.UNRELATED


def _shows_again(page: Page, spans: Sequence[Span], detail: Page) -> bool:
    sample = spans[:: -(-len(spans) // _SAMPLE)]
    text = detail.text()
    return sum(page.text(*span) in text for span in sample) >= _REPEATED * len(sample)


def _has_its_like(page: Page, spans: Sequence[Span], detail: Page) -> bool:
    """Whether the page has repeated elements with the tags and classes, from the root down, of these records."""
    span = spans[len(spans) // 2]
    record = page.leaves[span.start].node.common_ancestor(page.leaves[span.stop - 1].node)
    heading = next((leaf.text for leaf in reversed(page.leaves[: spans[0].start]) if leaf.text), "")
    same_heading = any(leaf.text == heading for leaf in detail.leaves if leaf.text)
    if not (class_of(record) or class_of(record.parent or record) or same_heading):  # bare tags match by chance
        return False
    paths = Paths(classes=True)
    alike = (node for node in detail.nodes if node.depth == record.depth and node.stop > node.start)
    return [paths.of(node) for node in alike if node.tag == record.tag].count(paths.of(record)) > 1


def _echoes(page: Page, spans: Sequence[Span], number: int, detail: Page) -> bool:
    """Whether the page repeats the words that this record has and its neighbour has not."""
    own = set(words(page.text(*spans[number]))) - set(words(page.text(*spans[number - 1])))
    return bool(own) and len(own.intersection(words(detail.text()))) >= _ECHO * min(len(own), _MAX_WORDS)
