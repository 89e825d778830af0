"""The methods `tree` and `auto`: the markup and the links propose, and where in doubt the detail pages decide."""

from __future__ import annotations

import logging
from collections import defaultdict
from dataclasses import replace

from segmenter.errors import UsageError
from segmenter.page import Gap, Node, Segmentation
from segmenter.page.segmentation import SURE
from segmenter.solvers.choose import METHOD, PRESENT, combine_with_hmm, nothing, segmentations
from segmenter.solvers.outline import Outline
from segmenter.solvers.probing import CONTENDER, probe_lists, weighed
from segmenter.solvers.problem import Problem
from segmenter.solvers.tree.anchors import link_families
from segmenter.solvers.tree.pointed import pointed_records
from segmenter.solvers.tree.ranking import Effort, Ranking, load_model, rank
from segmenter.templates.links.groups import named_links

_FEW_LINKS = 3
_LINE = 60  # characters

_log = logging.getLogger(__name__)


class _Chooser:
    def __init__(self, problem: Problem) -> None:
        self.page, self.problem = problem.page, problem
        self.outline = Outline(self.page)
        self.links = [link.node for link in named_links(self.page, self.problem.links)] if self.problem.links else []

    def pointed_at(self) -> list[Segmentation] | None:
        """The rows or items of what `within` selects, if that is a table or a list."""
        spans = pointed_records(self.outline, self.page.selected) if self.page.selected else None
        if spans is None:
            return None
        if not spans:
            return [nothing("no-results", f"what {self.problem.within!r} selects has no rows", 1.0)]
        return [self._with_links(Segmentation(tuple(spans), METHOD, 1.0))]

    def ranking(self, *, quick: bool = False, linkage: str | None = None) -> Ranking:
        settings, effort = (
            self.problem.settings,
            Effort(quick, linkage, self.problem.is_search or bool(self.page.selected)),
        )
        found = rank(self.outline, load_model(settings.model), effort, self.links)
        self.problem.ranked = found.batch
        # A user who points at a part of the page says that it has a list.
        return replace(found, presence=max(found.presence, SURE)) if self.page.selected and found.proposals else found

    def lists(self, ranking: Ranking) -> list[Segmentation]:
        return [self._with_links(found) for found in segmentations(self.outline, ranking)]

    def _with_links(self, found: Segmentation) -> Segmentation:
        if not self.problem.links or not found.spans:
            return found
        if not self.links:
            raise UsageError(f"no link to another page matches `links` ({self.problem.links}): check the selector")
        starts = {link.start: link for link in self.links}
        own = (next((starts[leaf] for leaf in range(*span) if leaf in starts), None) for span in found.spans)
        urls = [self.page.link_url(link) for link in own]
        if not any(urls) and len(urls) == len(self.links):  # they stand apart, in the records' order
            urls = [self.page.link_url(link) for link in self.links]
        return replace(found, detail_urls=tuple(urls))

    def has_loose_lines(self) -> bool:
        """Whether most of the text is short lines in one element, beside links that may stand apart from them."""
        sizes: defaultdict[Node | None, list[int]] = defaultdict(list)
        for leaf in self.page.leaves:
            if leaf.text and leaf.link is None:
                sizes[leaf.node.parent].append(len(leaf.text))
        lines = max(sizes.values(), key=len, default=[])
        is_loose = len(lines) >= 2 * _FEW_LINKS and self.outline.characters[-1] / 2 < sum(lines) < _LINE * len(lines)
        return is_loose and self._has_links()

    def _has_links(self) -> bool:
        return any(len(own) >= _FEW_LINKS for own in link_families(self.outline, 4))

    def is_flat(self, ranking: Ranking) -> bool:
        """Whether there are links to follow, and the best list is cut out of flat text or is mere lines of it."""
        if not ranking.proposals or len(spans := ranking.proposals[0].spans) < 2:
            return False
        leaves, texts = self.page.leaves, self.outline.texts
        lines = sum(texts[stop] - texts[start] == 1 and leaves[start].gap > Gap.SPACE for start, stop in spans)
        linked = sum(leaves[start].link is not None for start, _ in spans)
        is_loose = 2 * lines > len(spans) > 2 * linked
        return (ranking.is_flat or is_loose) and self._has_links()


def segment_tree(problem: Problem) -> list[Segmentation]:
    """The page's lists, best first, from the page alone. With no main list, the first has no spans and says why."""
    choice = _Chooser(problem)
    return choice.pointed_at() or choice.lists(choice.ranking(linkage=problem.settings.linkage))


def segment_muriel(problem: Problem) -> list[Segmentation]:
    """The lists that the thesis's system finds. `links` only names their detail pages."""
    from segmenter.solvers.muriel.records import find_records

    lists = find_records(problem.page, problem.settings)
    return list(map(_Chooser(problem)._with_links, lists)) if problem.links else lists


def segment_auto(problem: Problem) -> list[Segmentation]:
    """Like `segment_tree`, but it stops at the fast path if that is sure, and asks the detail pages if it is not."""
    choice = _Chooser(problem)
    if pointed := choice.pointed_at():
        return pointed
    ranking = choice.ranking(quick=True)
    lists = choice.lists(ranking)
    # The fast path may miss a short list. So it cannot say "none", nor give far more records than the page says it has.
    is_possible = 0 < len(lists[0].spans) <= 1 + 2 * (ranking.notices.total or len(choice.page.leaves))
    if lists[0].confidence < SURE or not is_possible:
        _log.info("the fast path is unsure (%.2f), so all candidates are ranked", lists[0].confidence)
        lists = choice.lists(ranking := choice.ranking())
    is_denied = ranking.notices.no_results and not lists[0].spans
    is_flat = choice.is_flat(ranking) and (ranking.presence > CONTENDER or not choice.page.find("h1", "article"))
    is_loose = not lists[0].spans and choice.has_loose_lines()
    is_flat = is_flat or is_loose
    if is_denied or not (is_flat or (ranking.proposals and lists[0].confidence < SURE)):
        return lists
    _log.info("asking the detail pages: confidence %.2f%s", lists[0].confidence, ", flat markup" * is_flat)
    probes = [] if is_flat else probe_lists(problem, ranking)
    if probes:
        lists = choice.lists(ranking := weighed(ranking, probes))
    is_confirmed = any(one and one.confirms for one in probes)
    is_unsettled = is_confirmed and len(lists[0].spans) > 1 and lists[0].confidence < SURE
    if is_flat or is_unsettled:
        from segmenter.solvers import lerman

        solved = lerman.consult(problem)
        evidence, trust = lerman.evidence_for(problem), solved.confidence
        if evidence.whole and evidence.whole.markup.is_open and solved.spans and not solved.warnings:
            # The ranker can only have guessed. And doubt about the cuts is none about whether there is a list.
            trust = evidence.probability
            is_flat, lists[0] = True, replace(lists[0], confidence=min(lists[0].confidence, solved.confidence / 2))
        if ranking.presence >= PRESENT or trust >= (PRESENT if is_loose else SURE):
            return combine_with_hmm(choice.page, lists, solved, ranking.presence, is_flat)
    return lists
