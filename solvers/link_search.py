"""Finding a list's detail links, by ranking the page's groups of links and fetching a few pages of the likeliest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from segmenter.page import Page, Span
from segmenter.solvers.problem import DetailSource
from segmenter.templates.evidence.page_template import Mark, marks
from segmenter.templates.links import probing
from segmenter.templates.links.groups import Group
from segmenter.templates.links.ranking import Candidate

_PROBED_GROUPS = 6
_PROBED_PAGES = 3  # of each group, and its first as many if most of those fail
_SAME_PAGES = 0.8  # the share of their pages that two groups have in common if they are readings of one list
_BY_ACCIDENT = 0.2  # the chance that pages confirm links that are not the main list's
_APART_BY_ACCIDENT = 0.001  # ... and that their own texts stand elsewhere on the page, in the order of the links
_MOST = 0.75  # of the links; a group with fewer on the site mixes two kinds of link

# How well each outcome of a probe speaks for a group.
_CONFIRMED = 1.0
_UNKNOWN = 0.02  # they failed, or are on another site
_UNRELATED = 0.005  # they came, and repeat nothing in particular
_ANOTHER_LIST = 0.1  # a factor
_ONE_PAGE = 0.25  # of the weight of several


@dataclass(frozen=True)
class Probed:
    """A group of links, and what some of their pages say of it."""

    candidate: Candidate
    support: float
    frames: list[frozenset[Mark]]  # of the pages that came
    apart: Span | None  # where the records are, if their links stand apart from them

    @property
    def merit(self) -> float:
        return self.candidate.chance * self.support

    @property
    def is_confirmed(self) -> bool:
        return self.support >= _CONFIRMED


def search_links(page: Page, candidates: Sequence[Candidate], details: DetailSource) -> tuple[Probed | None, float]:
    """The best group, and the chance that it is the main list's. Groups are probed until no other could win."""
    probes: list[Probed] = []
    for candidate in candidates:
        if len(probes) == _PROBED_GROUPS or any(probe.merit >= candidate.chance for probe in probes):
            break
        probes.append(_probe(page, candidate, details))
    choice = max(probes, key=lambda probe: probe.merit, default=None)
    return choice, _chance(choice, probes, candidates) if choice else 0.0


def _probe(page: Page, candidate: Candidate, details: DetailSource) -> Probed:
    links = candidate.links
    # The pages say nothing for the links that leave the site.
    within_reach = fmean(details.may_fetch(links[number].target) for number in probing.spread(links, 20))
    pages = _sample(links, details)
    if not pages:
        return Probed(candidate, _UNKNOWN, [], None)
    near, apart = probing.surroundings(links), probing.records_apart(page, links, pages)
    found = probing.probe(page, [(near[number], links[number].node, detail) for number, detail in pages.items()])
    verdict = (_CONFIRMED if found.confirms or apart else _UNRELATED) * (
        _ANOTHER_LIST if found.lists_again > 0.5 else 1
    )
    weight = (1 if len(pages) > 1 else _ONE_PAGE) * (1 if within_reach > _MOST else within_reach)
    support = _UNKNOWN * (verdict / _UNKNOWN) ** weight if weight < 1 else verdict
    return Probed(candidate, support, [marks(detail) for detail in pages.values()], apart)


def _sample(links: Group, details: DetailSource) -> dict[int, Page]:
    pages: dict[int, Page] = {}
    for numbers in (probing.spread(links, _PROBED_PAGES), probing.spread(links, len(links))[:_PROBED_PAGES]):
        if len(pages) < 2:
            wanted = {links[number].target: number for number in numbers}
            pages |= {wanted[url]: detail for url, detail in details.fetch(filter(details.may_fetch, wanted))}
    return pages


def _chance(choice: Probed, probes: Sequence[Probed], candidates: Sequence[Candidate]) -> float:
    """That the chosen links are the main list's, by Bayes' rule. Groups that lead to much the same pages agree."""
    targets = {link.target for link in choice.candidate.links}
    supports = {probe.candidate.links: probe.support for probe in probes}
    by_accident = min(choice.support, _APART_BY_ACCIDENT if choice.apart else _BY_ACCIDENT)
    against = max(0.0, 1 - sum(candidate.chance for candidate in candidates)) * by_accident
    in_favour = 0.0
    for candidate in candidates:
        shared = len(targets.intersection(link.target for link in candidate.links))
        if shared >= _SAME_PAGES * max(len(targets), len({link.target for link in candidate.links})):
            in_favour += candidate.chance * choice.support
        else:
            against += candidate.chance * supports.get(candidate.links, choice.support if shared else by_accident)
    return in_favour / (in_favour + against) if in_favour else 0.0
