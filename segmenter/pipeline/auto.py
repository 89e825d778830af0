"""The methods `tree` and `auto`: the tree proposes, detail pages judge, and a solver takes over where markup fails."""

from __future__ import annotations

from collections.abc import Sequence

from segmenter.page import Page, Segmentation, Span
from segmenter.page.segmentation import SURE
from segmenter.pipeline.details import DetailPages
from segmenter.pipeline.result_page import ResultPage
from segmenter.settings import Settings
from segmenter.solvers.choose import Verdict, judge, segmentations, weighed
from segmenter.solvers.tree.model import load_model
from segmenter.solvers.tree.outline import Outline
from segmenter.solvers.tree.ranking import Ranking, rank
from segmenter.templates.links.records import record_links

_PROBES = (2, 2, 1)  # detail pages for the best list, the second and the third
_MAX_PROBES = sum(_PROBES)
_CONTENDER = 0.03  # a list with less chance than this is not worth a request
_UNSETTLED = 0.6  # with less confidence than this after the detail pages, the markup has failed


def by_tree(page: Page, settings: Settings) -> list[Segmentation]:
    """The page's lists, best first, from the page alone. With no main list, the first has no spans and says why."""
    outline = Outline(page)
    return segmentations(outline, rank(outline, load_model(settings.model), settings.linkage))


def by_choice(current: ResultPage) -> list[Segmentation]:
    """Like `by_tree`, but it stops at the fast path if that is sure, and else has up to five detail pages judge."""
    page, details, settings = current.page, current.details, current.query.settings
    outline, model = Outline(page), load_model(settings.model)
    quick_ranking = rank(outline, model, None)
    lists = segmentations(outline, quick_ranking)
    # The fast path may miss a short list. So it cannot say "none", nor give more records than the page says it has.
    if lists[0].confidence >= SURE and 0 < len(lists[0].spans) <= (quick_ranking.notices.total or len(page.leaves)):
        return lists
    ranking = rank(outline, model, settings.linkage)
    lists = segmentations(outline, ranking)
    if lists[0].confidence >= SURE or len(lists[0].spans) == 1:
        return lists
    verdicts = _verdicts(page, ranking, details, min(_MAX_PROBES, settings.limits.detail_pages))
    lists = segmentations(outline, weighed(ranking, verdicts))
    # Links that lead to the records' own pages, but no one way to cut the markup round them.
    if Verdict.CONFIRMED in verdicts and (lists[0].confidence < _UNSETTLED or not lists[0].spans):
        from segmenter.pipeline import lerman

        solved = lerman.segment(current, "csp")
        if solved.spans and solved.confidence > lists[0].confidence:
            return [solved, *(other for other in lists if other.spans and other.spans != solved.spans)]
    return lists


def _verdicts(page: Page, ranking: Ranking, details: DetailPages, allowed: int) -> list[Verdict]:
    contenders = [proposal.spans for proposal in ranking.proposals[: len(_PROBES)] if proposal.chance >= _CONTENDER]
    links = [_links(page, spans, details) for spans in contenders]
    wanted: list[str] = []
    for own, count in zip(links, _PROBES, strict=False):
        # Readings of one list share their links, and so the pages already asked for.
        fresh = [url for url in own if url not in wanted]
        count = min(count - (len(own) - len(fresh)), len(fresh), allowed - len(wanted))
        wanted += [fresh[(2 * step + 1) * len(fresh) // (2 * count)] for step in range(count)]
    pages = dict(details.fetch(wanted))
    return [
        judge(
            page,
            spans,
            {own[url]: detail for url, detail in pages.items() if url in own},
            [detail for url, detail in pages.items() if url not in own],
        )
        for spans, own in zip(contenders, links, strict=True)
    ]


def _links(page: Page, spans: Sequence[Span], details: DetailPages) -> dict[str, int]:
    """The records' own addresses that may be requested, each with its record's number."""
    urls = ((page.link_url(node) or "").partition("#")[0] for node in record_links(page, spans))
    return {url: number for number, url in enumerate(urls) if url and details.may_fetch(url)}
