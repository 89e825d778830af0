"""Fetching a few detail pages, to tell which links, or which of the ranker's lists, are the page's own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from segmenter.page import Node, Page, Span
from segmenter.page.urls import without_anchor
from segmenter.settings import StrPath
from segmenter.solvers.choose import PRESENT, scaled
from segmenter.solvers.outline import Outline
from segmenter.solvers.problem import DetailSource, Problem
from segmenter.solvers.tree.ranking import Effort, Proposal, Ranking, load_model, rank
from segmenter.templates.links import probing
from segmenter.templates.links.features import sample_of
from segmenter.templates.links.groups import Group, group_of
from segmenter.templates.links.probing import Probe
from segmenter.templates.links.ranking import Candidate
from segmenter.templates.links.records import record_links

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

_PAGES_BY_RANK = (2, 2, 1)  # for the ranker's best list, its second and its third
CONTENDER = 0.03  # a list that is less probable than this is not worth a request
_OWN_PAGES, _OTHER_PAGES, _BOILERPLATE = 8.0, 0.5, 0.03  # factors on the odds of a list


@dataclass(frozen=True)
class Probed:
    """A group of links, and what some of their pages say of it."""

    candidate: Candidate
    support: float
    pages: list[Page]  # those that came
    apart: Span | None  # where the records are, if their links stand apart from them

    @property
    def score(self) -> float:
        return self.candidate.probability * self.support

    @property
    def is_confirmed(self) -> bool:
        return self.support >= _CONFIRMED


def search_links(page: Page, candidates: Sequence[Candidate], details: DetailSource) -> tuple[Probed | None, float]:
    """The best group, and the chance that it is the main list's. Groups are probed until no other could win."""
    probes: list[Probed] = []
    for candidate in candidates:
        if len(probes) == _PROBED_GROUPS or any(probe.score >= candidate.probability for probe in probes):
            break
        probes.append(_probe(page, candidate, details))
    choice = max(probes, key=lambda probe: probe.score, default=None)
    return choice, _probability(choice, probes, candidates) if choice else 0.0


def with_ranked_links(page: Page, candidates: Sequence[Candidate], model: StrPath | None) -> list[Candidate]:
    """Where no group of links stands out: the groups, with the own links of the ranker's best list as one more."""
    ranking = rank(Outline(page), load_model(model), Effort())
    if not ranking.proposals:
        return []
    best = ranking.proposals[0]
    group, share = group_of(page, record_links(page, best.spans, model)), ranking.presence * best.probability
    if share < PRESENT or len({link.target for link in group}) < max(2, len(best.spans) / 2):
        return []
    others = (Candidate(one.links, one.probability * (1 - share)) for one in candidates)
    return sorted([Candidate(group, share), *others], key=lambda one: -one.probability)


def _probe(page: Page, candidate: Candidate, details: DetailSource) -> Probed:
    links = candidate.links
    # The pages say nothing for the links that leave the site.
    within_reach = fmean(details.may_fetch(links[number].target) for number in sample_of(probing.distinct(links), 20))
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
    return Probed(candidate, support, list(pages.values()), apart)


def _sample(links: Group, details: DetailSource) -> dict[int, Page]:
    pages: dict[int, Page] = {}
    for numbers in (sample_of(probing.distinct(links), _PROBED_PAGES), probing.distinct(links)[:_PROBED_PAGES]):
        if len(pages) < 2:
            wanted = {links[number].target: number for number in numbers}
            pages |= {wanted[url]: detail for url, detail in details.fetch(filter(details.may_fetch, wanted))}
    return pages


def _probability(choice: Probed, probes: Sequence[Probed], candidates: Sequence[Candidate]) -> float:
    """That the chosen links are the main list's, by Bayes' rule. Groups that lead to much the same pages agree."""
    targets = {link.target for link in choice.candidate.links}
    supports = {probe.candidate.links: probe.support for probe in probes}
    by_accident = min(choice.support, _APART_BY_ACCIDENT if choice.apart else _BY_ACCIDENT)
    against = max(0.0, 1 - sum(candidate.probability for candidate in candidates)) * by_accident
    in_favour = 0.0
    for candidate in candidates:
        shared = len(targets.intersection(link.target for link in candidate.links))
        if shared >= _SAME_PAGES * max(len(targets), len({link.target for link in candidate.links})):
            in_favour += candidate.probability * choice.support
        else:
            against += candidate.probability * supports.get(candidate.links, choice.support if shared else by_accident)
    return in_favour / (in_favour + against) if in_favour else 0.0


def probe_lists(problem: Problem, ranking: Ranking) -> list[Probe | None]:
    """What some of their detail pages say of the ranker's best lists."""
    page, allowed = problem.page, problem.settings.limits.detail_pages
    contenders = [one.spans for one in ranking.proposals[: len(_PAGES_BY_RANK)] if one.probability >= CONTENDER]
    links = [_own_links(problem, spans) for spans in contenders]
    wanted: list[str] = []
    for own, count in zip(links, _PAGES_BY_RANK, strict=False):
        # Readings of one list share their links, and so the pages already asked for.
        fresh = [url for url in own if url not in wanted]
        wanted += sample_of(fresh, min(count - (len(own) - len(fresh)), allowed - len(wanted)))
    pages = dict(problem.details.fetch(wanted))
    records = ([(*own[url], detail) for url, detail in pages.items() if url in own] for own in links)
    return [probing.probe(page, own, listed) if own else None for own, listed in zip(records, links, strict=True)]


def _own_links(problem: Problem, spans: Sequence[Span]) -> dict[str, tuple[Span, Node]]:
    """The records' own addresses that may be requested, each with its record and its link."""
    page = problem.page
    found = zip(spans, record_links(page, spans, problem.settings.model), strict=True)
    urls = {without_anchor(page.link_url(node) or ""): (span, node) for span, node in found if node}
    return {url: record for url, record in urls.items() if problem.details.may_fetch(url)}


def weighed(ranking: Ranking, probes: Sequence[Probe | None]) -> Ranking:
    """The ranking after these probes of its first proposals, by Bayes's rule.

    A probe tells which list is the page's, and not where its records end: the doubt between readings stays.
    """
    factors = [*map(_factor, probes), *[1.0] * (len(ranking.proposals) - len(probes))]
    weights = [proposal.probability * factor for proposal, factor in zip(ranking.proposals, factors, strict=True)]
    total = sum(weights) + max(1 - sum(proposal.probability for proposal in ranking.proposals), 0) * factors[0]
    if not total:
        return ranking
    order = sorted(range(len(weights)), key=lambda number: -weights[number])
    proposals = tuple(Proposal(ranking.proposals[number].spans, weights[number] / total) for number in order)
    # A lone record's link confirms nothing: the teaser of any page leads to a page that repeats it.
    total = min(total, 1) if len(proposals[0].spans) == 1 else total
    return replace(ranking, proposals=proposals, presence=scaled(ranking.presence, total))


def _factor(probe: Probe | None) -> float:
    if probe is None:
        return 1.0
    return _BOILERPLATE if probe.lists_again == 1 else _OWN_PAGES if probe.confirms else _OTHER_PAGES
