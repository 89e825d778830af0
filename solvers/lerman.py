"""The steps of Lerman et al. 2004, in order: detail links, template, extracts, evidence, and a solver."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from math import exp, lgamma, log
from statistics import fmean, median
from typing import TYPE_CHECKING

from segmenter.cues.markup.breaks import break_before
from segmenter.cues.status.notices import read_notices
from segmenter.errors import ResultWarning
from segmenter.page import Page, Segmentation, Span
from segmenter.page.agreement import same_records
from segmenter.page.segmentation import SURE
from segmenter.settings import Settings
from segmenter.solvers.assignment import BASELINES, Assignment, Found, as_published, as_records
from segmenter.solvers.choose import SAYS_NONE
from segmenter.solvers.probing import distinct, search_links, with_ranked_links
from segmenter.solvers.problem import Problem
from segmenter.solvers.tree.ranking import RIGHT
from segmenter.templates.evidence.extracts import find_template, main_slot, slot_around
from segmenter.templates.evidence.markup import load_boundary_model
from segmenter.templates.evidence.observing import Evidence, Observer, Slot
from segmenter.templates.links.groups import Link, named_links
from segmenter.templates.links.ranking import Candidate, load_link_model, rank_links

if TYPE_CHECKING:
    from segmenter.solvers.csp import CspSolution
    from segmenter.solvers.hmm import HmmSolution

_FAR_FETCHED = 0.1  # links with less chance than this are a list's only if their pages confirm it
_ROOM = 10  # leaves
_SURE = 0.98  # even on the right links, and where the model has no doubt, a cut can be wrong
_DOUBT = 10  # so a tenth of the records in doubt halves the confidence
_LEAST = 1e-3
_FIRST_PAGES = 20  # for `auto`: the HMM carries what they teach to the other records
_DISPUTED = 0.6  # a factor on the confidence in either of two answers that differ
_WAY_OUT = '`method="tree"` reads the list page alone'


def segment(problem: Problem, method: str, most_pages: int | None = None) -> Segmentation:
    """Segment a result page with `csp`, `hmm`, a baseline or an ablation. With no records, the warnings say why."""
    page, literal, settings = problem.page, problem.literal, problem.settings
    evidence = evidence_for(problem, most_pages)
    if not (evidence.whole or (literal and evidence.extracts)):
        return Segmentation((), method, warnings=evidence.warnings)
    seconds = settings.limits.solver_seconds
    columns: dict[int, int] = {}
    solution: CspSolution | HmmSolution | None
    if evidence.whole is None:
        solution = _solve_literal(evidence, method, settings)
        found = as_published(evidence, solution.records)
        soundness = _regularity(page, found) * len(found) / len(evidence.urls)
    else:
        assignment, solution = _solve(evidence.whole, method, settings)
        found = as_records(page, evidence.urls, evidence.whole, assignment)
        soundness = _soundness([record.probability for record in found] or [0], evidence.whole.markup.is_open)
        columns = assignment.columns_of_leaves(evidence.whole)
    warnings = list(evidence.warnings)
    if literal and 0 < len(found) < len(evidence.urls):
        warnings.append(
            f"{len(evidence.urls) - len(found)} of {len(evidence.urls)} detail pages failed or gave no evidence, "
            "so their text joined another record or was left out: without `literal` they are kept"
        )
    if solution and not solution.finished:
        outcome = "its answer may not be the best" if found else "it has no answer"
        warnings.append(
            f"{method} ran out of time, so {outcome}: allow over {seconds:g} s with `Limits(solver_seconds=N)`"
        )
    return Segmentation(
        tuple(record.span for record in found),
        method,
        _SURE * evidence.probability * soundness,
        tuple(record.url for record in found),
        tuple(warnings),
        columns,
        solution,
    )


def consult(problem: Problem) -> Segmentation:
    """For `auto`: the HMM's answer from some detail pages, and the CSP's too where the markup leaves the cuts open.

    Two solvers that disagree are the best sign of doubt.
    """
    first = segment(problem, "hmm", _FIRST_PAGES)
    slot = evidence_for(problem).whole
    if slot is None or not slot.markup.is_open or first.warnings or not first.spans:
        return first
    if first.confidence < SURE and len(evidence_for(problem).urls) > _FIRST_PAGES:
        problem.evidence = None  # the pages that were read taught too little of the other records
        first = segment(problem, "hmm", problem.settings.limits.detail_pages)
    second = segment(problem, "csp")
    best = max(first, second, key=lambda found: found.confidence)
    agreement = same_records(problem.page, first.spans, second.spans)
    if agreement == 1:
        return replace(first, confidence=best.confidence)
    return replace(best, confidence=best.confidence * agreement * (1 if agreement >= RIGHT else _DISPUTED))


def evidence_for(problem: Problem, most_pages: int | None = None) -> Evidence:
    """Gathered once, for both solvers. With `most_pages`, from so many detail pages and no second list page."""
    if problem.evidence is None:
        problem.evidence = _gather(problem, most_pages)
    return problem.evidence


def _gather(problem: Problem, most_pages: int | None) -> Evidence:
    """Find the detail links, fetch their pages, and note which of them show each extract of the main slot."""
    page, details, literal, links = problem.page, problem.details, problem.literal, problem.links
    model, sibling = problem.settings.model, None if most_pages else problem.sibling()
    candidates = [Candidate(named_links(page, links), 1.0)] if links else rank_links(page, load_link_model(model))
    if links and len(candidates[0].links) < 2:
        return Evidence(warnings=(f"`links` ({links}) matches fewer than two links to other pages: {_WAY_OUT}",))
    choice, probability = search_links(page, candidates, details)
    if not links and probability < SURE and (proposed := with_ranked_links(page, candidates, model)):
        choice, probability = search_links(page, proposed, details)
    if choice is None or (not choice.is_confirmed and probability < _FAR_FETCHED):
        return Evidence(warnings=(f"the page has no list with links to detail pages: {_WAY_OUT}",))
    if not links and not choice.is_confirmed and _is_denied(page, choice.candidate.links):
        return Evidence(warnings=(ResultWarning("no-results", SAYS_NONE),))
    group = choice.candidate.links
    if literal:  # the paper has one record for each detail page
        group = tuple(group[number] for number in distinct(group))

    linked = choice.apart or Span(group[0].node.start, max(link.node.stop for link in group))
    others = [sibling] if sibling is not None and _has_other_records(sibling, group) else choice.pages
    template = find_template(page, others, linked)
    slot = choice.apart or (main_slot(page, template) if literal else _slot_of(page, template, group))

    observer = Observer(page, slot, group, literal=literal, apart=choice.apart is not None)
    targets = list(filter(details.may_fetch, dict.fromkeys(link.target for link in group)))
    for target, detail in details.fetch(targets[:most_pages]):
        observer.observe(target, detail)
    whole = observer.whole(load_boundary_model(model))
    extracts = tuple(extract for extract in (whole.extracts if whole else observer.extracts()) if extract.pages)
    is_short = not observer.shown or not (literal or whole)
    warnings = (_why_no_evidence(len(targets), observer.pages_seen, whole is None),) if is_short else ()
    return Evidence(tuple(link.url for link in group), slot, template, extracts, probability, warnings, whole)


def _is_denied(page: Page, links: Sequence[Link]) -> bool:
    notices = read_notices(page)
    return notices.no_results and notices.leaves[0] < links[-1].node.start


def _slot_of(page: Page, template: Collection[int], links: Sequence[Link]) -> Span:
    """The slot that holds the links, and room for a record at either end: the last one's price may be template."""
    slot = slot_around(page, template, links[0].node.start)
    room = _ROOM + 2 * int(median(after.node.start - before.node.start for before, after in pairwise(links)))
    start, stop = min(slot.start, links[0].node.start - room), max(slot.stop, links[-1].node.stop + room)
    return Span(max(start, 0), min(stop, len(page.leaves)))


def _why_no_evidence(wanted: int, seen: int, is_fatal: bool) -> str:
    if not wanted:
        cause = "the detail pages are on another site (see `Settings.allow_hosts`)"
    elif seen < 2:
        cause = f"{'only one' if seen else 'none'} of the detail pages could be read"
    else:
        cause = "no text of the list is on some detail pages and not on others"
    return f"{cause}: {_WAY_OUT if is_fatal else 'the records rest on their links and markup alone'}"


def _has_other_records(sibling: Page, links: Sequence[Link]) -> bool:
    """A pager can lead back to the same records, and then all of the page would look like template."""
    theirs = {sibling.link_url(leaf.link) for leaf in sibling.leaves}
    return 2 * sum(link.url in theirs for link in links) <= len(links)


def _solve(slot: Slot, method: str, settings: Settings) -> tuple[Assignment, CspSolution | HmmSolution | None]:
    solver, _, removed = method.partition("-no-")
    if solver in BASELINES:
        return BASELINES[solver](slot), None
    if removed == "evidence":
        slot = slot.without_evidence()
    elif removed == "markup":
        slot = slot.without_markup()
    if solver == "csp":
        from segmenter.solvers.csp import solve_csp

        return solve_csp(slot, settings.limits.solver_seconds)
    from segmenter.solvers.hmm import solve_hmm

    return solve_hmm(slot, settings.limits.solver_seconds, settings.hmm_engine, trains=removed != "em")


def _solve_literal(evidence: Evidence, method: str, settings: Settings) -> CspSolution | HmmSolution:
    if method == "csp":
        from segmenter.solvers.csp import solve_literal_csp

        return solve_literal_csp(evidence.extracts, settings.limits.solver_seconds)
    from segmenter.solvers.hmm import solve_literal_hmm

    return solve_literal_hmm(evidence.extracts, settings.limits.solver_seconds, settings.hmm_engine)


def _soundness(probabilities: Sequence[float], is_open: bool) -> float:
    """That the list is right, from its records' probabilities.

    Where the markup leaves the cuts open, each errs by itself and spoils two records. So their count is Poisson's.
    """
    soundness = 1 / (1 + (_DOUBT * (1 - fmean(probabilities))) ** 2)
    if not is_open:
        return soundness
    rate = -sum(log(max(own, _LEAST)) for own in probabilities) / 2 + _LEAST
    allowed = int((1 - RIGHT) * len(probabilities) / 2)
    return min(soundness, sum(exp(wrong * log(rate) - rate - lgamma(wrong + 1)) for wrong in range(allowed + 1)))


def _regularity(page: Page, found: Sequence[Found]) -> float:
    """The share of records with no stronger break inside than at their ends: the soundness of a literal result."""
    sound = 0
    for record in found:
        breaks = [break_before(page, index).strength for index in range(record.span.start, record.span.stop + 1)]
        sound += min(breaks[0], breaks[-1]) >= max(breaks[1:-1], default=min(breaks))
    return sound / max(len(found), 1)
