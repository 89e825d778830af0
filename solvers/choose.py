"""Choosing among a page's lists: by the ranking, by what the page says of itself, and by its detail pages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from segmenter.cues.controls.links import leads_up
from segmenter.cues.markup import regions
from segmenter.cues.status.page_kinds import is_directory
from segmenter.errors import ResultWarning
from segmenter.page import Page, Segmentation, Span
from segmenter.page.agreement import same_records
from segmenter.page.segmentation import CREDIBLE, SURE
from segmenter.solvers.outline import Outline
from segmenter.solvers.tree.members import with_look_alikes
from segmenter.solvers.tree.pointed import announced_record, sole_table
from segmenter.solvers.tree.presence import denies_a_section
from segmenter.solvers.tree.ranking import RIGHT, Proposal, Ranking

METHOD = "tree"
SAYS_NONE = "the page says that there are no results"
PRESENT = 0.5  # the chance from which a page has a list
_SHORT, _PRESENT_IF_SHORT = 3, 0.6  # a block or two that look like records are on almost any page
_BOX = 10  # records; so few may be the teasers of an article or a product

_DECLARED = 0.8  # the confidence in records that only a notice of one result, or a table's header, points to
_DENIED = 0.2  # a factor on the odds of a list: "no events found" may be about another part of the page
_MOST_CERTAIN, _WITHOUT_EVIDENCE = 0.995, 0.5
_ASIDE = 0.5  # a factor on the confidence in a list in a menu or a side bar
_FIELDS = 3  # leaves; more make a record no less like a menu's entry


def segmentations(outline: Outline, ranking: Ranking) -> list[Segmentation]:
    """The page's lists, best first. If it has no main list, one without spans comes first and says why."""
    notices, proposals, presence = ranking.notices, ranking.proposals, ranking.presence
    probability = presence * proposals[0].probability if proposals else 0
    if notices.no_results and not (probability >= CREDIBLE and _has_hits(outline, ranking)):
        before = not proposals or notices.leaves[0] <= proposals[0].spans[0].start
        if probability < SURE or (before and (notices.of_search or outline.query)):
            return _after(nothing("no-results", SAYS_NONE, max(SURE, 1 - presence)), proposals)
        presence = scaled(presence, _DENIED)
    span = announced_record(outline, notices.leaves[0]) if notices.total == 1 else None
    if span and not (presence >= PRESENT and _is_in_list(outline, span, proposals[0].spans)):
        return _after(Segmentation(with_look_alikes(outline, [span]), METHOD, _DECLARED), proposals)
    probability = presence * proposals[0].probability if proposals else 0
    if probability < SURE and (rows := sole_table(outline)):
        is_best = bool(proposals) and same_records(outline.page, rows, proposals[0].spans) == 1
        return _after(Segmentation(rows, METHOD, max(_DECLARED, probability * is_best)), proposals[is_best:])
    if proposals and (presence >= _needed(outline, ranking) or _lists_files(outline, proposals[0].spans)):
        return [Segmentation(proposal.spans, METHOD, presence * proposal.probability) for proposal in proposals]
    if any(len(table.header) > 1 and not table.rows for table in outline.tables):
        return _after(nothing("no-results", "the page's table has a header and no rows", 1 - presence), proposals)
    reason = "nothing on the page repeats like records"
    if proposals:
        reason = "the page has no main list, only the like of menus and side boxes: `list_number=1` takes the best"
    return _after(nothing("no-list", reason, 1 - presence), proposals, presence)


def _needed(outline: Outline, ranking: Ranking) -> float:
    """The presence from which the best list is the page's. A short one beside other matter takes more."""
    spans = ranking.proposals[0].spans
    if len(spans) < _BOX and not ranking.is_answer and not _fills_page(outline, spans):
        return CREDIBLE
    return _PRESENT_IF_SHORT if len(spans) < _SHORT else PRESENT


def _fills_page(outline: Outline, spans: Sequence[Span]) -> bool:
    leaves, hints = outline.page.leaves, outline.hints
    beside = (*leaves[: spans[0].start], *leaves[spans[-1].stop :])
    rest = sum(len(leaf.text) for leaf in beside if not hints[leaf.node.index] & regions.BOILERPLATE)
    return outline.characters[spans[-1].stop] - outline.characters[spans[0].start] > 2 * rest


def _lists_files(outline: Outline, spans: Sequence[Span]) -> bool:
    """Whether the page is a directory's, and these are its entries and not the links that sort them."""
    leaves, links = outline.page.leaves, (index for index in range(*spans[0]) if outline.targets[index])
    is_file = any(outline.targets[index][0] != "?" and not leads_up(leaves[index].text) for index in links)
    return is_file and is_directory(outline.page)


def _is_in_list(outline: Outline, span: Span, spans: Sequence[Span]) -> bool:
    """Whether the best list has one record, or has this one right beside another: the count must not drop the rest."""
    texts = outline.texts
    touching = (Span(one.start, other.stop) for one, other in pairwise(spans) if texts[one.stop] == texts[other.start])
    holding = (pair for pair in touching if pair.start <= span.start and span.stop <= pair.stop)
    return len(spans) == 1 or any(pair != span for pair in holding)


def _has_hits(outline: Outline, ranking: Ranking) -> bool:
    """Records beat words that are about another section, or that their own text belies."""
    page, spans = outline.page, ranking.proposals[0].spans
    if denies_a_section(page, ranking.notices) or not (ranking.is_answer or ranking.notices.of_search):
        return True
    return bool(outline.query) and all(word in page.text(*span).lower() for span in spans for word in outline.query)


def nothing(code: str, reason: str, confidence: float) -> Segmentation:
    return Segmentation((), METHOD, confidence, warnings=(ResultWarning(code, reason),))


def _after(first: Segmentation, proposals: Sequence[Proposal], presence: float | None = None) -> list[Segmentation]:
    left = 1 - first.confidence if presence is None else presence
    others = (proposal for proposal in proposals if proposal.spans != first.spans)
    return [first, *(Segmentation(proposal.spans, METHOD, left * proposal.probability) for proposal in others)]


def scaled(probability: float, factor: float) -> float:
    return probability * factor / (probability * factor + 1 - probability)


def combine_with_hmm(
    page: Page, lists: Sequence[Segmentation], solved: Segmentation, presence: float, is_flat: bool
) -> list[Segmentation]:
    """The lists after the HMM's answer. Each of two answers that differ is right only if the other is wrong."""
    best = lists[0]
    if not solved.spans:
        return list(lists)
    if is_flat and not best.spans and not solved.warnings:
        return [solved, *lists[1:]]
    ours, theirs = (min(found.confidence, _MOST_CERTAIN) for found in (best, solved))
    if solved.warnings and best.spans:  # with no evidence it has only the markup, which the ranker has seen too
        theirs, is_flat = min(theirs, _WITHOUT_EVIDENCE), False
    if same_records(page, best.spans, solved.spans) >= RIGHT:
        both = max(ours, theirs, min(1 - (1 - ours) * (1 - theirs), _MOST_CERTAIN) if min(ours, theirs) > 0.5 else 0)
        # Teasers have detail pages too, so where the ranker sees the markup it alone says whether this is a main list.
        agreed = replace(solved, confidence=both) if is_flat else replace(best, confidence=min(both, presence))
        return [agreed, *lists[1:]]
    if is_flat:  # the ranker had no way to tell
        ours = min(ours, 0.5)
    first = replace(best, confidence=ours * (1 - theirs) / (1 - ours * theirs))
    second = replace(solved, confidence=theirs * (1 - ours) / (1 - ours * theirs))
    if second.confidence > first.confidence:
        first, second = second, first
    return [first, *(found for found in (second, *lists[1:]) if found.spans)]


def score(page: Page, found: Segmentation) -> float:
    """The confidence, to compare with lists that the page hides. A menu may be the best that it shows."""
    return found.confidence * (_ASIDE if stands_aside(page, found) else 1) if found.spans else 0


def stands_aside(page: Page, found: Segmentation) -> bool:
    return regions.is_aside(page.leaves[found.spans[0].start].node)


def text_size(page: Page, found: Segmentation) -> float:
    """A list's text, which counts for more where a record has several fields, as a menu's entries do not."""
    start, stop = found.spans[0].start, found.spans[-1].stop
    return len(page.text(start, stop)) * min((stop - start) / len(found.spans), _FIELDS)
