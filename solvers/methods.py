"""From a method's name to the lists that it finds.

In `tree` the markup and the links propose. In `auto`, where those leave doubt, the detail pages decide.
"""

from __future__ import annotations

import logging
from collections import defaultdict
from dataclasses import replace

from segmenter.errors import UsageError
from segmenter.page import Gap, Node, Segmentation
from segmenter.page.segmentation import SURE
from segmenter.settings import BASELINE, SOLVERS
from segmenter.solvers.choose import METHOD, PRESENT, combine_with_hmm, nothing, segmentations
from segmenter.solvers.outline import Outline
from segmenter.solvers.probing import CONTENDER, probe_lists, weighed
from segmenter.solvers.problem import Problem
from segmenter.solvers.tree.anchors import link_families
from segmenter.solvers.tree.candidates import FAR
from segmenter.solvers.tree.pointed import pointed_records
from segmenter.solvers.tree.ranking import Effort, Ranking, load_model, rank
from segmenter.templates.links.groups import named_links

# The networks alone, and each default solver with one part taken away. They take a problem that is not `literal`.
ABLATIONS = ("markup", "csp-no-evidence", "csp-no-markup", "hmm-no-evidence", "hmm-no-markup", "hmm-no-em")
_FEW_LINKS = 3
_LINE = 60  # characters

_log = logging.getLogger(__name__)


def find_lists(problem: Problem, method: str) -> list[Segmentation]:
    """The lists that the method finds, best first. If the first has no spans, the page has no main list."""
    if method in (*SOLVERS, BASELINE, *ABLATIONS):
        from segmenter.solvers import lerman

        return [lerman.segment(problem, method)]
    chooser = _Chooser(problem)
    if method == "tree" and problem.literal:
        from segmenter.solvers.muriel.records import find_records

        return list(map(chooser.with_links, find_records(chooser.outline, problem.settings)))
    if pointed := chooser.pointed_at():
        return pointed
    return chooser.lists(chooser.rank(linkage=problem.settings.linkage)) if method == "tree" else chooser.auto()


class _Chooser:
    def __init__(self, problem: Problem) -> None:
        self.page, self.problem = problem.page, problem
        self.outline = Outline(self.page)
        self.links = [link.node for link in named_links(self.page, problem.links)] if problem.links else []

    def pointed_at(self) -> list[Segmentation]:
        """The rows or items of what `within` selects, if that is a table or a list."""
        spans = pointed_records(self.outline, self.page.selected) if self.page.selected else None
        if spans is None:
            return []
        if not spans:
            return [nothing("no-results", f"what {self.problem.within!r} selects has no rows", 1.0)]
        return [self.with_links(Segmentation(tuple(spans), METHOD, 1.0))]

    def rank(self, *, quick: bool = False, linkage: str | None = None) -> Ranking:
        is_pointed_at = bool(self.page.selected)  # a user who points at a part of the page says that it has a list
        effort = Effort(quick, linkage, self.problem.is_search or is_pointed_at)
        ranking = rank(self.outline, load_model(self.problem.settings.model), effort, self.links)
        self.problem.ranked = ranking.batch
        if is_pointed_at and ranking.proposals:
            return ranking._replace(presence=max(ranking.presence, SURE))
        return ranking

    def lists(self, ranking: Ranking) -> list[Segmentation]:
        return list(map(self.with_links, segmentations(self.outline, ranking)))

    def with_links(self, found: Segmentation) -> Segmentation:
        """The list with the detail links that the user has named, if any."""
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

    def auto(self) -> list[Segmentation]:
        """It stops at the fast path if that is sure, and asks the detail pages if the full ranking is not."""
        ranking = self.rank(quick=True)
        lists = self.lists(ranking)
        # The fast path may miss a short list. So it cannot say "none", nor give far more records than the page states.
        is_possible = 0 < len(lists[0].spans) <= 1 + 2 * (ranking.notices.total or len(self.page.leaves))
        if lists[0].confidence < SURE or not is_possible:
            _log.info("the fast path is unsure (%.2f), so all candidates are ranked", lists[0].confidence)
            ranking = self.rank()
            lists = self.lists(ranking)
        if ranking.notices.no_results and not lists[0].spans:
            return lists
        is_loose = not lists[0].spans and self._has_loose_lines()
        if (is_loose or self._is_flat(ranking)) and self._has_links():
            _log.info("asking the detail pages: confidence %.2f, flat markup", lists[0].confidence)
            return self._with_solvers(ranking, lists, is_flat=True, enough=PRESENT if is_loose else SURE)
        if not ranking.proposals or lists[0].confidence >= SURE:
            return lists
        _log.info("asking the detail pages: confidence %.2f", lists[0].confidence)
        if probes := probe_lists(self.problem, ranking):
            ranking = weighed(ranking, probes)
            lists = self.lists(ranking)
        if any(one and one.confirms for one in probes) and len(lists[0].spans) > 1 and lists[0].confidence < SURE:
            return self._with_solvers(ranking, lists, is_flat=False, enough=SURE)
        return lists

    def _with_solvers(
        self, ranking: Ranking, lists: list[Segmentation], *, is_flat: bool, enough: float
    ) -> list[Segmentation]:
        """Where the ranker finds no main list, the solvers' answer counts only if it can be trusted `enough`."""
        from segmenter.solvers import lerman

        solved = lerman.consult(self.problem)
        evidence, trust = lerman.evidence_for(self.problem), solved.confidence
        if evidence.whole and evidence.whole.markup.is_open and solved.spans and not solved.warnings:
            # The ranker can only have guessed. And doubt about the cuts is none about whether there is a list.
            trust, is_flat = evidence.probability, True
            lists[0] = replace(lists[0], confidence=min(lists[0].confidence, solved.confidence / 2))
        if ranking.presence >= PRESENT or trust >= enough:
            return combine_with_hmm(self.page, lists, solved, ranking.presence, is_flat)
        return lists

    def _has_loose_lines(self) -> bool:
        """Whether most of the text is short lines in one element. Their links may stand apart from them."""
        sizes: defaultdict[Node | None, list[int]] = defaultdict(list)
        for leaf in self.page.leaves:
            if leaf.text and leaf.link is None:
                sizes[leaf.node.parent].append(len(leaf.text))
        lines = max(sizes.values(), key=len, default=[])
        return len(lines) >= 2 * _FEW_LINKS and self.outline.characters[-1] / 2 < sum(lines) < _LINE * len(lines)

    def _has_links(self) -> bool:
        return any(len(links) >= _FEW_LINKS for links in link_families(self.outline, FAR.links))

    def _is_flat(self, ranking: Ranking) -> bool:
        """Whether the best list is cut out of flat text or is mere lines of it, on a page that is no article."""
        if not ranking.proposals or len(spans := ranking.proposals[0].spans) < 2:
            return False
        leaves, texts = self.page.leaves, self.outline.texts
        lines = sum(texts[stop] - texts[start] == 1 and leaves[start].gap > Gap.SPACE for start, stop in spans)
        are_lines = 2 * lines > len(spans) > 2 * sum(leaves[start].link is not None for start, _ in spans)
        return (ranking.is_flat or are_lines) and (ranking.presence > CONTENDER or not self.page.find("h1", "article"))
