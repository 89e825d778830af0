"""Variants of a labelled page with fewer records or none."""

from __future__ import annotations

import random
from collections.abc import Collection, Iterator, Sequence
from html import escape
from itertools import accumulate
from statistics import median

import numpy as np

from segmenter.cues.markup import regions
from segmenter.cues.status.notices import read_notices
from segmenter.evaluation.cases import LabelledRecord
from segmenter.page import TEXT, Gap, Node, Page, Span
from segmenter.page.elements import Elements
from segmenter.solvers.clusters import ClusterBatch
from segmenter.solvers.tree.context import pager_leaves
from segmenter.solvers.tree.presence import answers_a_search
from segmenter.training.pages import TrainingPage

_STATED = 0.6  # of the cut pages that stated a total; many sites do so in words that we do not know
_FEW = (3, 6)
_HEADLINE, _PARAGRAPH, _PARAGRAPHS = 50, (90, 600), (1, 9)  # characters, characters, and how many
_ASIDES = ("Related products", "You may also like", "Similar items", "Most read", "Recommended for you")
_MISSING, _OWN_ADDRESS = 0.25, 0.6  # of the pages with such an aside: are error pages, and have a record's address
_NOT_FOUND = ("Page not found", "404", "Error 404", "Seite nicht gefunden", "Sorry, that page was not found")
_MIN_TITLE = 13  # characters; shorter links alone would be a menu to any reader


def shortened(source: TrainingPage, spans: Sequence[Span], count: int) -> TrainingPage:
    """The page with its first records alone."""
    page = without(source.page, range(spans[count - 1].stop, spans[-1].stop))
    return TrainingPage("few records", page, source.records[:count])


def cut_down(source: TrainingPage, batch: ClusterBatch, spans: Sequence[Span]) -> Iterator[TrainingPage]:
    """The page with fewer records or none, with an article above a few, with its frame alone, and with titles alone.

    `spans` are its records.
    """
    page = source.page
    whole = range(spans[0].start, spans[-1].stop)
    of_long_lists = {leaf for leaf in _announcements(batch) if leaf not in whole}
    rng = random.Random(page.url)
    few = rng.randint(*_FEW)
    for kind, count in (("emptied", 0), ("one record", 1), ("two records", 2), ("few records", few)):
        if count < len(spans):
            cut = range(spans[count - 1].stop if count else whole.start, whole.stop)
            states = batch.notices.total and rng.random() < _STATED
            notice = f"<p>{count or 'No'} {'result' if count == 1 else 'results'}</p>" if states else ""
            short = without(page, of_long_lists.union(cut), notice, whole.start)
            is_hit = count == 1 and answers_a_search(short, read_notices(short))
            yield TrainingPage("one hit" if is_hit else kind, short, source.records[:count])
    if few < len(spans):
        cut = range(spans[few - 1].stop, whole.stop)
        lead = f"{_article(source, rng)}<h2>{rng.choice(_ASIDES)}</h2>"
        headings = set((batch.leaf_hints & regions.TITLE).nonzero()[0].tolist())
        if is_missing := rng.random() < _MISSING:
            lead = f"<h1>{rng.choice(_NOT_FOUND)}</h1>"
        gone = of_long_lists.union(cut, headings.difference(whole) if is_missing else ())
        shown = without(page, gone, lead, whole.start)
        if (url := source.records[-1].detail_url) and rng.random() < _OWN_ADDRESS:
            shown = Page(shown.elements.root, url)
        yield TrainingPage("not found" if is_missing else "related", shown, ())
    framed = batch.leaf_hints & regions.BOILERPLATE > 0
    if not framed[whole.start : whole.stop].all():
        content = ~framed & (batch.leaf_hints & regions.TITLE == 0)
        yield TrainingPage("frame only", without(page, {*whole, *content.nonzero()[0].tolist()}), ())
    titles = [_longest_link(page, span) for span in spans]
    texts = [page.text(*title) for title in titles]
    if all(texts) and len(set(texts)) == len(texts) and median(map(len, texts)) >= _MIN_TITLE:
        rest = {leaf for span in spans for leaf in range(*span)} - {leaf for title in titles for leaf in range(*title)}
        yield TrainingPage("titles only", without(page, rest), [LabelledRecord(text) for text in texts])


def _article(source: TrainingPage, rng: random.Random) -> str:
    """A heading and paragraphs, in the page's own words."""
    text = " ".join(record.text for record in source.records)
    text *= 2 * _PARAGRAPH[1] // len(text) + 1
    starts = (rng.randrange(len(text) - _PARAGRAPH[1]) for _ in range(rng.randint(*_PARAGRAPHS)))
    paragraphs = (escape(text[start : start + rng.randint(*_PARAGRAPH)]) for start in starts)
    return f"<h1>{escape(text[:_HEADLINE])}</h1><p>{'</p><p>'.join(paragraphs)}</p>"


def _announcements(batch: ClusterBatch) -> Iterator[int]:
    """The leaves of the pager and of the stated total, which a short list would not have."""
    yield from np.flatnonzero(pager_leaves(batch)).tolist()
    for start in batch.notices.leaves:
        yield start
        for leaf in batch.leaves[start + 1 :]:
            if leaf.gap >= Gap.LINE:
                break
            yield leaf.index


def _longest_link(page: Page, span: Span) -> Span:
    links = (Span(leaf.link.start, leaf.link.stop) for leaf in page.leaves[span.start : span.stop] if leaf.link)
    inside = (link for link in links if span.start <= link.start and link.stop <= span.stop)
    return max(inside, key=lambda link: len(page.text(*link)), default=Span(0, 0))


def without(page: Page, leaves: Collection[int], added: str = "", at: int = 0) -> Page:
    """A copy of the page that lacks these leaves, and the elements that show nothing else.

    `added` is markup, which goes before the block that the leaf `at` stands in.
    """
    gone = [0, *accumulate(index in leaves for index in range(len(page.leaves)))]
    kept = {page.root: None}
    for node in page.nodes:
        if node.parent in kept:
            # What shows nothing goes if it stands between two leaves that go: a rule, or a spacer row.
            start, stop = (node.start, node.stop) if node.stop > node.start else (node.start - 1, node.stop + 1)
            if node.depth < 2 or start < 0 or stop >= len(gone) or gone[stop] - gone[start] < stop - start:
                kept[node] = None
    elements = Elements(list(kept))
    if added:
        holder = next(node for node in page.leaves[at].node.ancestors() if node in kept and _takes_blocks(node, at))
        position = sum(child.stop <= at and child.tag != TEXT and child in kept for child in holder.children)
        block = Page(f"<div>{added}</div>").elements.root.find("body/div")
        elements.element(holder).insert(position, block)
    return Page(elements.root, page.url)


def in_place_of(page: Page, spans: Sequence[Span], markup: str) -> Page:
    """A copy of the page with this markup where these records were."""
    return without(page, range(spans[0].start, spans[-1].stop), markup, spans[0].start)


def _takes_blocks(node: Node, at: int) -> bool:
    return node.depth < 2 or (node.start < at and node.tag not in ("table", "tbody", "tr", "ul", "ol", "dl"))
