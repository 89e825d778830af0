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
from segmenter.templates.link_groups import Link, LinkGroup, link_groups
from segmenter.templates.page_template import Mark, find_template, main_slot, marks, slot_around

if TYPE_CHECKING:
    from segmenter.solvers.csp import CspSolution
    from segmenter.solvers.hmm import HmmSolution

_PROBED_GROUPS = 6
_PROBED_PAGES = 3  # of each group, and as many again if most of those fail
_WAY_OUT = "--method tree reads the list page alone"


@dataclass(frozen=True)
class _Choice:
    group: LinkGroup
    support: float
    frames: list[frozenset[Mark]]  # of the probed pages

    @property
    def merit(self) -> float:
        return self.group.chance * self.support


def gather(page: Page, sibling: Page | None, details: DetailPages, *, literal: bool) -> Evidence:
    """Find the detail links, fetch their pages, and note which of them show each extract of the main slot."""
    groups = link_groups(page)
    if not groups:
        return Evidence(warnings=(f"the page has no links to detail pages: {_WAY_OUT}",))
    choice, chance = _choose(page, groups, details)
    links = choice.group.links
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
    return Evidence(tuple(link.url for link in links), slot, template, extracts, chance, tuple(warnings))


def _choose(page: Page, groups: Sequence[LinkGroup], details: DetailPages) -> tuple[_Choice, float]:
    """Probe the likeliest groups until no other could win. Returns the best, and the chance that it is right."""
    choices: list[_Choice] = []
    for group in groups:
        if len(choices) == _PROBED_GROUPS or any(choice.merit >= group.chance for choice in choices):
            break
        if not any(_overlap(group, choice.group) for choice in choices if choice.support == detail_links.CONFIRMED):
            probed = _probe(group.links, details)
            support = detail_links.support(page, group.links, probed)
            choices.append(_Choice(group, support, [marks(detail) for detail in probed.values()]))
    best = max(choices, key=lambda choice: choice.merit)
    return best, best.support


def _probe(links: Sequence[Link], details: DetailPages) -> dict[int, Page]:
    probed: dict[int, Page] = {}
    for count in (_PROBED_PAGES, 2 * _PROBED_PAGES):
        if len(probed) < 2:
            sample = {links[number].target: number for number in detail_links.spread(links, count)}
            probed |= {sample[url]: detail for url, detail in details.fetch(filter(details.may_fetch, sample))}
    return probed


def _overlap(group: LinkGroup, other: LinkGroup) -> bool:
    """Whether two groups lead mostly to the same pages."""
    ours, theirs = ({link.target for link in each.links} for each in (group, other))
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))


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
