"""Cluster features from what the members show: their sizes, their text and their links."""

from __future__ import annotations

import re
from collections import Counter
from functools import cache
from urllib.parse import urlsplit

import numpy as np

from segmenter.cues.controls.urls import same_site, url_shape
from segmenter.cues.markup import regions
from segmenter.lazy import regex
from segmenter.page import Gap, LeafKind
from segmenter.solvers.clusters import ClusterBatch, Features, following, ratio, running_total

_PAGE_SIZES = (10, 12, 15, 16, 20, 24, 25, 30, 36, 40, 48, 50, 60, 100)
_SHORT = 60  # characters; a price or a date in a longer text is no field
_has_date = re.compile(r"\d(?:(?<=\b[12])[09]\d\d(?!\d)|:\d\d|[./-]\d\d?[./-]\d)").search
_has_price = re.compile(r"[$€£¥₹₽円元]|[.,](?<=\d.)\d\d(?![\d.])").search
_ORDINAL = regex(r"[(#\[]?(\d{1,5})\b")


def extent(batch: ClusterBatch) -> Features:
    """How many members there are, how large and how even, and how much of the page they hold."""
    leaves = batch.stops - batch.starts
    texts = batch.within(batch.lengths > 0)
    size = batch.mean(batch.characters)
    outside_frame = batch.leaf_hints & regions.BOILERPLATE == 0
    gaps = batch.gaps(batch.offsets)
    cover = batch.offsets[batch.high] - batch.offsets[batch.low]
    return {
        "members": np.log(batch.sizes),
        "round_number": np.array([size in _PAGE_SIZES for size in batch.sizes.tolist()]),
        "characters": batch.mean(np.log(batch.characters)),
        "smallest": batch.least(batch.characters) / size,
        "largest": np.log(batch.most(batch.characters) / size),
        "last_size": np.log(batch.characters[batch.lasts] / size),
        "leaves": batch.mean(np.log(leaves)),
        "leaf_spread": batch.deviation(np.log(leaves)),
        "fewest_leaves": batch.least(leaves) / batch.mean(leaves),
        "one_text": batch.mean(texts == 1),
        "lines": batch.mean(np.log1p(batch.within(batch.breaks >= Gap.LINE))),
        "mass": np.log(batch.total(np.sqrt(batch.characters))),
        "coverage": batch.coverage(batch.lengths),
        "leaf_coverage": batch.coverage(np.ones(len(batch.leaves))),
        "field_coverage": batch.coverage(np.sqrt(batch.lengths)),
        "plain_coverage": batch.coverage(batch.lengths * (1 - batch.linked)),
        "main_coverage": batch.coverage(np.sqrt(batch.lengths) * outside_frame),
        "fill": batch.text / cover,
        "touching": (batch.total(gaps == 0) - 1) / batch.steps,
        "widest_gap": np.log1p(batch.most(gaps) / size),
    }


def text(batch: ClusterBatch) -> Features:
    """The kinds of value that the members show, and how they open."""
    leaves, lengths = batch.leaves, batch.lengths
    texts = [leaf.text for leaf in leaves]
    numeric = (batch.of_leaves(batch.outline.digits) * (lengths < _SHORT)).nonzero()[0].tolist()
    digits, dates, prices = np.zeros((3, len(leaves)))
    digits[numeric] = 1
    for marks, test in ((dates, _has_date), (prices, _has_price)):
        marks[[index for index in numeric if test(texts[index])]] = 1
    image = LeafKind.IMAGE
    images = batch.of_leaves([leaf.kind is image for leaf in leaves])
    copies = batch.of_leaves(map(Counter(texts).__getitem__, texts))
    blocks = batch.breaks
    headings = (batch.leaf_hints & regions.HEADING > 0) * (blocks == Gap.BLOCK)
    worded = lengths > 0
    opening = worded.nonzero()[0][running_total(worded)[batch.starts]]
    openers = [texts[index] for index in opening.tolist()]
    numbered = {text: int(match[1]) for text in set(openers) if (match := _ORDINAL.match(text))}
    ordinals = np.array([numbered.get(text, -2) for text in openers], int)
    with_digits = batch.within(digits) > 0
    return {
        "digits": batch.mean(with_digits),
        "first_lacks_digits": batch.mean(with_digits) - with_digits[batch.firsts],
        "prices": batch.share_with(prices),
        "dates": batch.share_with(dates),
        "date_coverage": batch.coverage(dates),
        "images": batch.share_with(images),
        "one_image": batch.mean(batch.within(images) == 1),
        "one_heading": batch.mean(batch.within(headings) == 1),
        "many_headings": batch.mean(batch.within(headings) > 1),
        "heading_coverage": batch.coverage(headings),
        "controls": batch.share_of_text(batch.leaf_hints & regions.CONTROL > 0),
        "header_cells": batch.share_with(batch.leaf_hints & regions.HEADER_CELL),
        "leaf_length": np.log(batch.text / batch.total(batch.within(worded))),
        "captions": batch.share_with((copies > 2) * (lengths > 2)),
        "opens_with_link": batch.mean(batch.linked[opening]),
        "opens_strongly": batch.mean(batch.leaf_hints[opening] & (regions.HEADING | regions.STRONG) > 0),
        "opens_with_caption": batch.mean(np.array([text[-1] in ":：" for text in openers], float)),
        "opens_mid_line": batch.mean(blocks[batch.starts] < Gap.LINE),
        "opens_block": batch.mean(blocks[batch.starts] == Gap.BLOCK),
        "ends_mid_line": batch.mean(np.append(blocks, Gap.BLOCK)[batch.stops] < Gap.LINE),
        "numbered": batch.total(following(ordinals) == ordinals + 1) / batch.steps,
    }


def links(batch: ClusterBatch) -> Features:
    """How much of the text is links, and whether each member leads to one page of its own."""
    targets = batch.outline.targets
    repeats = Counter(targets)
    own = batch.within(batch.of_leaves([1 / repeats[target] if target else 0 for target in targets]))
    counts = batch.within(batch.of_leaves(map(bool, targets)))
    return {
        "density": batch.share_of_text(batch.linked),
        "one_own": batch.mean(np.abs(own - 1) < 0.4),
        "own": ratio(batch.total(own), batch.total(counts)),
    }


def kinship(batch: ClusterBatch) -> Features:
    """Where the members' links lead, seen from the page's own address: teasers lead to pages of its own kind."""
    page, targets = batch.outline.page, batch.outline.targets
    here, shape = urlsplit(page.url), url_shape(page.url)
    folder, depth = here.path.rstrip("/") + "/", here.path.strip("/").count("/")
    # A member's link is the one with the longest text.
    starts = np.flatnonzero(batch.of_leaves(map(bool, targets))).tolist()
    sizes = np.zeros(len(targets))
    sizes[starts] = [
        1 + batch.offsets[(batch.leaves[at].link or batch.leaves[at].node).stop] - batch.offsets[at] for at in starts
    ]
    middles = (batch.firsts + batch.lasts) // 2
    links = [
        start + int(sizes[start:stop].argmax())
        for start, stop in zip(batch.starts[middles], batch.stops[middles], strict=True)
    ]

    @cache
    def relation(leaf: int) -> tuple[bool, ...]:
        url = page.link_url(batch.leaves[leaf].link) if targets[leaf] else None
        if not url or not (there := urlsplit(url)).netloc or not same_site(there.netloc, here.netloc):
            return False, False, False, False, bool(url)
        is_here = there.path == here.path
        levels = there.path.strip("/").count("/")
        is_below = len(folder) > 1 and there.path.startswith(folder) and not is_here
        return url_shape(url) == shape and len(folder) > 1, is_here, is_below, levels > depth, False

    names = "like_page", "same_path", "below_page", "deeper", "off_site"
    return dict(zip(names, np.array([*map(relation, links)], float).T, strict=True))
