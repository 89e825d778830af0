"""The steps of Lerman et al. 2004, in order: detail links, template, extracts, evidence, and a solver."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean, median
from typing import TYPE_CHECKING

from segmenter.cues.notices import says_no_results
from segmenter.page import Page, Segmentation, Span
from segmenter.pipeline.details import DetailPages
from segmenter.pipeline.result_page import ResultPage
from segmenter.settings import Settings
from segmenter.solvers.repairs import Found, as_published, repaired
from segmenter.templates.evidence import Evidence, Observer
from segmenter.templates.links import probing
from segmenter.templates.links.groups import Group, Link
from segmenter.templates.links.ranking import Candidate, rank_links
from segmenter.templates.page_template import Mark, find_template, main_slot, marks, slot_around

if TYPE_CHECKING:
    from segmenter.solvers.csp import CspSolution
    from segmenter.solvers.hmm import HmmSolution

_PROBED_GROUPS = 6
_PROBED_PAGES = 3  # of each group, and as many again if most of those fail
_FAR_FETCHED = 0.1  # links with less chance than this are a list's only if their pages confirm it
_SAME_PAGES = 0.8  # the share of their pages that two groups have in common if they are readings of one list
_BY_ACCIDENT = 0.2  # the chance that pages confirm links that are not the main list's
_SURE = 0.98  # even on the right links, a cut can be wrong
_WAY_OUT = '`method="tree"` reads the list page alone'


@dataclass(frozen=True)
class _Probe:
    candidate: Candidate
    support: float
    frames: list[frozenset[Mark]]  # of the pages that came

    @property
    def merit(self) -> float:
        return self.candidate.chance * self.support


def segment(current: ResultPage, method: str) -> Segmentation:
    """Segment a result page with `csp` or `hmm`."""
    query = current.query
    return solve(current.page, evidence_for(current), method, literal=query.literal, settings=query.settings)


def evidence_for(current: ResultPage) -> Evidence:
    """Gathered once, for both solvers."""
    if current.evidence is None:
        current.evidence = gather(current.page, current.sibling(), current.details, literal=current.query.literal)
    return current.evidence


def gather(page: Page, sibling: Page | None, details: DetailPages, *, literal: bool) -> Evidence:
    """Find the detail links, fetch their pages, and note which of them show each extract of the main slot."""
    candidates = rank_links(page)
    probes = _probe_best(page, candidates, details)
    choice = max(probes, key=lambda probe: probe.merit, default=None)
    chance = _chance(choice, probes, candidates) if choice else 0.0
    if choice is None or (choice.support < probing.CONFIRMED and chance < _FAR_FETCHED):
        return Evidence(warnings=(f"the page has no list with links to detail pages: {_WAY_OUT}",))
    if choice.support < probing.CONFIRMED and says_no_results(page):
        return Evidence(warnings=("the page says that nothing was found",))
    links = choice.candidate.links
    if literal:  # the paper has one record for each detail page
        links = tuple(links[number] for number in probing.spread(links, len(links)))

    linked = Span(links[0].node.start, max(link.node.stop for link in links))
    others = [marks(sibling)] if sibling is not None and _has_other_records(sibling, links) else choice.frames
    template = find_template(page, others, linked)
    slot = main_slot(page, template) if literal else slot_around(page, template, linked.start)

    observer = Observer(page, slot, links, literal=literal)
    targets = list(filter(details.may_fetch, dict.fromkeys(link.target for link in links)))
    for target, detail in details.fetch(targets):
        observer.observe(target, detail)
    warnings = () if observer.shown else (_why_no_evidence(len(targets), observer.pages_seen, literal),)
    return Evidence(tuple(link.url for link in links), slot, template, observer.extracts(), chance, warnings)


def _why_no_evidence(wanted: int, seen: int, literal: bool) -> str:
    if not wanted:
        cause = "the detail pages are on another site (see `Settings.allow_hosts`)"
    elif seen < 2:
        cause = f"{'only one' if seen else 'none'} of the detail pages could be read"
    else:
        cause = "no text of the list is on some detail pages and not on others"
    return f"{cause}: {_WAY_OUT if literal else 'the records rest on their links and markup alone'}"


def _probe_best(page: Page, candidates: Sequence[Candidate], details: DetailPages) -> list[_Probe]:
    """Probe the likeliest groups of links until no other could win."""
    probes: list[_Probe] = []
    for candidate in candidates:
        if len(probes) == _PROBED_GROUPS or any(probe.merit >= candidate.chance for probe in probes):
            break
        links = candidate.links
        within_reach = fmean(details.may_fetch(links[number].target) for number in probing.spread(links, 20))
        pages = _sample(links, details)
        support = probing.support(page, links, pages, within_reach)
        probes.append(_Probe(candidate, support, [marks(detail) for detail in pages.values()]))
    return probes


def _sample(links: Group, details: DetailPages) -> dict[int, Page]:
    pages: dict[int, Page] = {}
    for count in (_PROBED_PAGES, 2 * _PROBED_PAGES):
        if len(pages) < 2:
            wanted = {links[number].target: number for number in probing.spread(links, count)}
            pages |= {wanted[url]: detail for url, detail in details.fetch(filter(details.may_fetch, wanted))}
    return pages


def _chance(choice: _Probe, probes: Sequence[_Probe], candidates: Sequence[Candidate]) -> float:
    """That the chosen links are the main list's, by Bayes' rule. Groups that lead to much the same pages agree."""
    targets = {link.target for link in choice.candidate.links}
    supports = {probe.candidate.links: probe.support for probe in probes}
    by_accident = min(choice.support, _BY_ACCIDENT)
    against = max(0.0, 1 - sum(candidate.chance for candidate in candidates)) * by_accident
    in_favour = 0.0
    for candidate in candidates:
        shared = len(targets.intersection(link.target for link in candidate.links))
        if shared >= _SAME_PAGES * max(len(targets), len({link.target for link in candidate.links})):
            in_favour += candidate.chance * choice.support
        else:
            against += candidate.chance * supports.get(candidate.links, choice.support if shared else by_accident)
    return in_favour / (in_favour + against) if in_favour else 0.0


def _has_other_records(sibling: Page, links: Sequence[Link]) -> bool:
    """A pager can lead back to the same records, and then all of the page would look like template."""
    theirs = {sibling.link_url(leaf.link) for leaf in sibling.leaves}
    return 2 * sum(link.url in theirs for link in links) <= len(links)


def solve(page: Page, evidence: Evidence, method: str, *, literal: bool, settings: Settings) -> Segmentation:
    """Segment the page with `csp` or `hmm`. If that finds no records, the warnings say why."""
    if not evidence.extracts:
        return Segmentation((), method, warnings=evidence.warnings)
    seconds = settings.limits.solver_seconds
    solution: CspSolution | HmmSolution
    if method == "csp":
        from segmenter.solvers.csp import solve_csp

        solution = solve_csp(evidence.extracts, seconds)
    else:
        from segmenter.solvers.hmm import solve_hmm

        solution = solve_hmm(evidence.extracts, seconds, settings.hmm_engine)
    mended = repaired(page, evidence, solution.records)
    found = as_published(evidence, solution.records) if literal else mended
    warnings = list(evidence.warnings)
    if literal and 0 < len(found) < len(evidence.urls):
        warnings.append(
            f"{len(evidence.urls) - len(found)} of {len(evidence.urls)} detail pages failed or gave no evidence, "
            "so their text joined another record or was left out: without `literal` they are kept"
        )
    if not solution.finished:
        outcome = "its answer may not be the best" if found else "it has no answer"
        warnings.append(
            f"{method} ran out of time, so {outcome}: allow over {seconds:g} s with `Limits(solver_seconds=N)`"
        )
    return Segmentation(
        tuple(span for span, _ in found),
        method,
        _confidence(evidence, mended) * (_agreement(page, found, mended) if literal else 1),
        tuple(url for _, url in found),
        tuple(warnings),
        diagnostics=solution,
    )


def _confidence(evidence: Evidence, found: Found) -> float:
    """The chance of the links, less where records lack a link or hold several records' worth of leaves."""
    if not found:
        return 0.0
    usual = median(span.stop - span.start for span, _ in found)
    sound = fmean((1 if url else 0.7) * (span.stop - span.start <= 4 * usual + 4) for span, url in found)
    return _SURE * evidence.chance * sound


def _agreement(page: Page, published: Found, mended: Found) -> float:
    """How far the published method's records have the text of the repaired ones. It only sets the confidence."""
    letters = [0, *accumulate(len(leaf.text) for leaf in page.leaves)]
    wanted = {url: span for span, url in mended}
    same = 0
    for span, url in published:
        if other := wanted.get(url):
            apart = abs(letters[span.start] - letters[other.start]) + abs(letters[span.stop] - letters[other.stop])
            same += apart <= 0.1 * (letters[other.stop] - letters[other.start])
    return same / max(len(published), len(mended), 1)
