"""The steps of Lerman et al. 2004, in order: detail links, template, extracts, evidence, and a solver."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING

from segmenter.page import Page, Segmentation, Span
from segmenter.pipeline.details import DetailPages
from segmenter.settings import Settings
from segmenter.solvers.repairs import Found, as_published, repaired
from segmenter.templates import detail_links
from segmenter.templates.evidence import Evidence, Observer
from segmenter.templates.link_groups import Group, Link
from segmenter.templates.link_ranking import Candidate, rank_links
from segmenter.templates.page_template import Mark, find_template, main_slot, marks, slot_around

if TYPE_CHECKING:
    from segmenter.solvers.csp import CspSolution
    from segmenter.solvers.hmm import HmmSolution

_PROBED_GROUPS = 6
_PROBED_PAGES = 3  # of each group, and as many again if most of those fail
_FAR_FETCHED = 0.002  # a group with less chance than this is a list's only if its pages confirm it
_SAME_PAGES = 0.8
_WAY_OUT = "--method tree reads the list page alone"


@dataclass(frozen=True)
class _Probe:
    candidate: Candidate
    support: float
    frames: list[frozenset[Mark]]  # of the pages that came

    @property
    def merit(self) -> float:
        return self.candidate.chance * self.support


def gather(page: Page, sibling: Page | None, details: DetailPages, *, literal: bool) -> Evidence:
    """Find the detail links, fetch their pages, and note which of them show each extract of the main slot."""
    candidates = rank_links(page)
    probes = _probe_best(page, candidates, details)
    choice = max(probes, key=lambda probe: probe.merit, default=None)
    if choice is None or (choice.support < detail_links.CONFIRMED and choice.candidate.chance < _FAR_FETCHED):
        return Evidence(warnings=(f"the page has no list with links to detail pages: {_WAY_OUT}",))
    links = choice.candidate.links
    if literal:  # the paper has one record for each detail page
        links = tuple(links[number] for number in detail_links.spread(links, len(links)))

    linked = Span(links[0].node.start, max(link.node.stop for link in links))
    template = find_template(page, [marks(sibling)] if _is_another(sibling, links) else choice.frames, linked)
    slot = main_slot(page, template) if literal else slot_around(page, template, linked.start)

    observer = Observer(page, slot, links, literal=literal)
    targets = dict.fromkeys(link.target for link in links)
    arrived = 0
    for target, detail in details.fetch(filter(details.may_fetch, targets)):
        observer.observe(target, detail)
        arrived += 1
    extracts = observer.extracts()

    warnings = []
    if not arrived:
        cause = (
            "could not be read" if any(map(details.may_fetch, targets)) else "are on another site (see --allow-host)"
        )
        warnings.append(f"the detail pages {cause}: {_WAY_OUT if literal else 'the records rest on their links alone'}")
    elif not extracts:
        warnings.append(f"no text of the list is on some detail pages and not on others: {_WAY_OUT}")
    chance = _chance(choice, probes, candidates)
    return Evidence(tuple(link.url for link in links), slot, template, extracts, chance, tuple(warnings))


def _probe_best(page: Page, candidates: Sequence[Candidate], details: DetailPages) -> list[_Probe]:
    """Probe the likeliest groups of links until no other could win."""
    probes: list[_Probe] = []
    for candidate in candidates:
        if len(probes) == _PROBED_GROUPS or any(probe.merit >= candidate.chance for probe in probes):
            break
        links = candidate.links
        within_reach = fmean(details.may_fetch(links[number].target) for number in detail_links.spread(links, 20))
        pages = _sample(links, details)
        support = detail_links.support(page, links, pages, within_reach)
        probes.append(_Probe(candidate, support, [marks(detail) for detail in pages.values()]))
    return probes


def _sample(links: Group, details: DetailPages) -> dict[int, Page]:
    pages: dict[int, Page] = {}
    for count in (_PROBED_PAGES, 2 * _PROBED_PAGES):
        if len(pages) < 2:
            wanted = {links[number].target: number for number in detail_links.spread(links, count)}
            pages |= {wanted[url]: detail for url, detail in details.fetch(filter(details.may_fetch, wanted))}
    return pages


def _chance(choice: _Probe, probes: Sequence[_Probe], candidates: Sequence[Candidate]) -> float:
    """That the chosen links are the main list's, by Bayes' rule. Groups that lead to much the same pages agree."""
    targets = {link.target for link in choice.candidate.links}
    supports = {probe.candidate.links: probe.support for probe in probes}
    against = max(0.0, 1 - sum(candidate.chance for candidate in candidates)) * detail_links.UNRELATED
    in_favour = 0.0
    for candidate in candidates:
        shared = len(targets.intersection(link.target for link in candidate.links))
        if shared >= _SAME_PAGES * max(len(targets), len({link.target for link in candidate.links})):
            in_favour += candidate.chance * choice.support
        else:
            against += candidate.chance * supports.get(candidate.links, choice.support)
    return in_favour / (in_favour + against)


def _is_another(sibling: Page | None, links: Sequence[Link]) -> bool:
    """A pager can lead back to the same records, and then all of the page would look like template."""
    if sibling is None:
        return False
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
    found = as_published(evidence, solution.records) if literal else repaired(page, evidence, solution.records)
    warnings = list(evidence.warnings)
    if not solution.finished:
        outcome = "its answer may not be the best" if found else "it has no answer"
        warnings.append(f"{method} ran out of time, so {outcome}: raise --limit solver_seconds={seconds:g}")
    return Segmentation(
        tuple(span for span, _ in found),
        method,
        _confidence(evidence, found),
        tuple(url for _, url in found),
        tuple(warnings),
        solution,
    )


def _confidence(evidence: Evidence, found: Found) -> float:
    return evidence.chance * fmean(url is not None for _, url in found) if found else 0.0
