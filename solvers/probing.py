"""Fetching a few detail pages, to tell which links, or which of the ranker's lists, are the page's own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from segmenter.cues.controls.urls import url_shape
from segmenter.cues.markup.breaks import has_content
from segmenter.cues.markup.paths import Paths, own_subtrees
from segmenter.page import Leaf, Node, Page, Span
from segmenter.page.tokens import words
from segmenter.page.urls import without_anchor
from segmenter.settings import StrPath
from segmenter.solvers.choose import PRESENT, scaled
from segmenter.solvers.outline import Outline
from segmenter.solvers.problem import DetailSource, Problem
from segmenter.solvers.tree.ranking import Effort, Proposal, Ranking, load_model, rank
from segmenter.templates.links.groups import Link, group_of
from segmenter.templates.links.ranking import Candidate, sample_of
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
_ECHO = 0.2  # the share of a record's own words that its page must repeat; lists often say more than their details
_BOX = 12  # links; a side box seldom has more, and a page has far fewer to its neighbours
_REACH = 30  # leaves on either side of a link that count as near it


class Probe(NamedTuple):
    """Shares of the pages that were looked at."""

    echoes: float = 0.0  # repeat their own record
    lists_again: float = 0.0  # hold such links again, as the pages behind a menu, a pager or a category do

    @property
    def confirms(self) -> bool:
        return self.echoes >= 0.5


class Probed(NamedTuple):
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
    links, numbers = candidate.links, distinct(candidate.links)
    # The pages say nothing for the links that leave the site.
    within_reach = fmean(details.may_fetch(links[number].target) for number in sample_of(numbers, 20))
    pages: dict[int, Page] = {}
    for sample in (sample_of(numbers, _PROBED_PAGES), numbers[:_PROBED_PAGES]):
        if len(pages) < 2:
            wanted = {links[number].target: number for number in sample}
            pages |= {wanted[url]: detail for url, detail in details.fetch(filter(details.may_fetch, wanted))}
    if not pages:
        return Probed(candidate, _UNKNOWN, [], None)
    near, apart = _surroundings(links), _records_apart(page, links, pages)
    found = _read(page, [(near[number], links[number].node, detail) for number, detail in pages.items()])
    verdict = _CONFIRMED if found.confirms or apart else _UNRELATED
    if found.lists_again > 0.5:
        verdict *= _ANOTHER_LIST
    weight = (1 if len(pages) > 1 else _ONE_PAGE) * (1 if within_reach > _MOST else within_reach)
    support = _UNKNOWN * (verdict / _UNKNOWN) ** weight if weight < 1 else verdict
    return Probed(candidate, support, list(pages.values()), apart)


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
    return [_read(page, own, listed) if own else None for own, listed in zip(records, links, strict=True)]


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
    return ranking._replace(proposals=proposals, presence=scaled(ranking.presence, total))


def _factor(probe: Probe | None) -> float:
    if probe is None:
        return 1.0
    return _BOILERPLATE if probe.lists_again == 1 else _OWN_PAGES if probe.confirms else _OTHER_PAGES


def distinct(links: Sequence[Link]) -> list[int]:
    """The index of the first link to each page."""
    return sorted({link.target: number for number, link in reversed(list(enumerate(links)))}.values())


def _read(page: Page, records: Sequence[tuple[Span, Node, Page]], listed: Collection[str] = ()) -> Probe:
    """Of some records, each with its link and the page behind it.

    With `listed`, the addresses of all records, a page lists them again only if it has about as many such links.
    """
    wanted = [set(words(page.text(*span))) for span, _, _ in records]
    shown = [_word_counts(detail) for _, _, detail in records]
    echoes = fmean(_echoes(number, wanted, shown) for number in range(len(records)))
    return Probe(echoes, fmean(_lists_again(page, link, detail, listed) for _, link, detail in records))


def _records_apart(page: Page, links: Sequence[Link], probed: Mapping[int, Page]) -> Span | None:
    """The side of a bare row of links where their records stand, if the pages' own texts are there and in order."""
    start, stop = links[0].node.start, links[-1].node.stop
    if len(probed) < 2 or sum(map(has_content, page.leaves[start:stop])) > len(links):
        return None
    shown = {number: f" {' '.join(words(detail.text()))} " for number, detail in sorted(probed.items())}
    labels = sum(len(page.text_of(links[number].node)) for number in probed)
    for side in (Span(0, start), Span(stop, len(page.leaves))):
        places: dict[int, list[Leaf]] = {number: [] for number in shown}
        for leaf in filter(has_content, page.leaves[side.start : side.stop]):
            phrase = f" {' '.join(words(leaf.text))} "
            if len(owners := [number for number, text in shown.items() if phrase in text]) == 1:
                places[owners[0]].append(leaf)
        counts = Counter(leaf.text for own in places.values() for leaf in own)
        found = [kept for own in places.values() if (kept := [leaf for leaf in own if counts[leaf.text] == 1])]
        if len(found) >= max(2, len(places) - 1) and sum(len(leaf.text) for own in found for leaf in own) > 2 * labels:
            middles = [own[len(own) // 2].index for own in found]
            if middles == sorted(middles):
                return side
    return None


def _surroundings(links: Sequence[Link]) -> list[Span]:
    """The leaves near each link: its own subtree, and what follows if that is the link's line alone."""
    subtrees = own_subtrees([link.node for link in links])
    spans = []
    for link, subtree, following in zip(links, subtrees, [*subtrees[1:], None], strict=True):
        stop = subtree.stop
        if following is not None and following.parent is subtree.parent:
            stop = following.start
        spans.append(Span(max(subtree.start, link.node.start - _REACH), min(stop, link.node.stop + _REACH)))
    return spans


def _word_counts(page: Page) -> Counter[str]:
    """The title and the fields of a form count too: a detail page may be an editing form."""
    hidden = [page.source_text(node) for node in page.find("title", "textarea")]
    values = [node.attrs.get("value", "") for node in page.find("input")]
    return Counter(words(" ".join([page.text(), *hidden, *values])))


def _echoes(number: int, wanted: Sequence[set[str]], shown: Sequence[Counter[str]]) -> bool:
    """Whether a record's page says its words more often than another record's page does."""
    others = [other for other in range(len(wanted)) if other != number]
    own = wanted[number] - set.intersection(*(wanted[other] for other in others)) if others else wanted[number]
    repeated = sum(shown[number][word] > min((shown[other][word] for other in others), default=0) for word in own)
    return repeated > 0 and repeated >= _ECHO * min(len(own), _REACH)


def _lists_again(page: Page, link: Node, detail: Page, listed: Collection[str]) -> bool:
    """Whether the page behind a link has links of the same kind in the same place."""
    paths = Paths(classes=True)
    path, shape = paths.of(link), url_shape(page.link_url(link) or "")

    def alike(shown: Page) -> set[str]:
        candidates = {leaf.link for leaf in shown.leaves if leaf.link and leaf.link.depth == link.depth}
        urls = (shown.link_url(node) for node in candidates if paths.of(node) == path)
        return {without_anchor(url) for url in urls if url and url_shape(url) == shape}

    if not listed:
        return bool(alike(detail))
    return 3 * len(alike(detail) - alike(page).difference(listed)) >= 2 * min(len(listed), _BOX)
