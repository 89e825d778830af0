"""Cluster features from what the members show: their sizes, their text and their links."""

from __future__ import annotations

import re
from collections import Counter

import numpy as np

from segmenter.cues.controls.urls import same_site, split_url, url_shape
from segmenter.cues.markup import regions
from segmenter.lazy import regex
from segmenter.page import Gap, LeafKind
from segmenter.solvers.clusters import ClusterBatch, Features, by_name, following, ratio

_PAGE_SIZES = (10, 12, 15, 16, 20, 24, 25, 30, 36, 40, 48, 50, 60, 100)
_SHORT = 60  # characters; a price or a date in a longer text is no field
_has_date = re.compile(r"\d(?:(?<=\b[12])[09]\d\d(?!\d)|:\d\d|[./-]\d\d?[./-]\d)").search
_has_price = re.compile(r"[$€£¥₹₽円元]|[.,](?<=\d.)\d\d(?![\d.])").search
_ORDINAL = regex(r"[(#\[]?(\d{1,5})\b")


def extent(batch: ClusterBatch) -> Features:
    """How many members there are, how large and how even, and how much of the page they hold."""
    leaves = batch.stops - batch.starts
    log_leaves, roots = np.log(leaves), np.sqrt(batch.lengths)
    size, all_leaves = batch.text / batch.sizes, batch.total(leaves)
    gaps = batch.gaps(batch.offsets)
    return {
        "members": np.log(batch.sizes),
        "round_number": np.array([size in _PAGE_SIZES for size in batch.sizes.tolist()]),
        "characters": batch.mean(np.log(batch.characters)),
        "smallest": batch.least(batch.characters) / size,
        "largest": np.log(batch.most(batch.characters) / size),
        "last_size": np.log(batch.characters[batch.lasts] / size),
        "leaves": batch.mean(log_leaves),
        "leaf_spread": batch.deviation(log_leaves),
        "fewest_leaves": batch.least(leaves) * batch.sizes / all_leaves,
        "one_text": batch.mean(batch.texts == 1),
        "lines": batch.mean(np.log1p(batch.within(batch.breaks >= Gap.LINE))),
        "mass": np.log(batch.total(np.sqrt(batch.characters))),
        "coverage": ratio(batch.text, batch.offsets[-1]),
        "leaf_coverage": all_leaves / len(batch.leaves),
        "field_coverage": batch.coverage(roots),
        "plain_coverage": batch.coverage(batch.lengths * ~batch.linked),
        "main_coverage": batch.coverage(roots * (batch.leaf_hints & regions.BOILERPLATE == 0)),
        "fill": batch.text / (batch.offsets[batch.high] - batch.offsets[batch.low]),
        "touching": (batch.total(gaps == 0) - 1) / batch.steps,
        "widest_gap": np.log1p(batch.most(gaps) / size),
    }


def text(batch: ClusterBatch) -> Features:
    """The kinds of value that the members show, and how they open."""
    lengths, hints = batch.lengths, batch.leaf_hints
    texts = [leaf.text for leaf in batch.leaves]
    digits = np.array(batch.outline.digits) & (lengths < _SHORT)
    numeric = digits.nonzero()[0].tolist()
    dates, prices = np.zeros((2, len(texts)))
    for marks, test in ((dates, _has_date), (prices, _has_price)):
        marks[[index for index in numeric if test(texts[index])]] = 1
    image, copies = LeafKind.IMAGE, Counter(texts)
    captions = np.array([copies[text] > 2 for text in texts]) & (lengths > 2)
    is_heading = (hints & regions.HEADING > 0) & (batch.breaks == Gap.BLOCK)
    # The rest go by member.
    images = batch.within(np.array([leaf.kind is image for leaf in batch.leaves]))
    headings, with_dates, with_digits = batch.within(is_heading), batch.within(dates), batch.within(digits) > 0
    worded = lengths.nonzero()[0]
    opening = worded[worded.searchsorted(batch.starts)]
    openers = [texts[index] for index in opening.tolist()]
    numbered = {text: int(match[1]) for text in set(openers) if (match := _ORDINAL.match(text))}
    ordinals = np.array([numbered.get(text, -2) for text in openers], int)
    breaks_before, share_with_digits = batch.breaks[batch.starts], batch.mean(with_digits)
    return {
        "digits": share_with_digits,
        "first_lacks_digits": share_with_digits - with_digits[batch.firsts],
        "prices": batch.share_with(prices),
        "dates": batch.mean(with_dates > 0),
        "date_coverage": ratio(batch.total(with_dates), dates.sum()),
        "images": batch.mean(images > 0),
        "one_image": batch.mean(images == 1),
        "one_heading": batch.mean(headings == 1),
        "many_headings": batch.mean(headings > 1),
        "heading_coverage": ratio(batch.total(headings), is_heading.sum()),
        "controls": batch.share_of_text(hints & regions.CONTROL > 0),
        "header_cells": batch.share_with(hints & regions.HEADER_CELL),
        "leaf_length": np.log(batch.text / batch.total(batch.texts)),
        "captions": batch.share_with(captions),
        "opens_with_link": batch.mean(batch.linked[opening]),
        "opens_strongly": batch.mean(hints[opening] & (regions.HEADING | regions.STRONG) > 0),
        "opens_with_caption": batch.mean(np.array([text[-1] in ":：" for text in openers])),
        "opens_mid_line": batch.mean(breaks_before < Gap.LINE),
        "opens_block": batch.mean(breaks_before == Gap.BLOCK),
        "ends_mid_line": batch.mean(np.append(batch.breaks, Gap.BLOCK)[batch.stops] < Gap.LINE),
        "numbered": batch.total(following(ordinals) == ordinals + 1) / batch.steps,
    }


def links(batch: ClusterBatch) -> Features:
    """How much of the text is links, and whether each member leads to one page of its own."""
    targets = batch.outline.links.values()
    repeats = Counter(targets)
    own = batch.within(batch.of_links([1 / repeats[target] for target in targets]))
    return {
        "density": batch.share_of_text(batch.linked),
        "one_own": batch.mean(np.abs(own - 1) < 0.4),
        "own": ratio(batch.total(own), batch.total(batch.within(batch.of_links(1)))),
    }


def kinship(batch: ClusterBatch) -> Features:
    """Where the members' links lead, seen from the page's own address: teasers lead to pages of its own kind."""
    outline = batch.outline
    page, characters = outline.page, outline.characters
    (site, here, _), shape = split_url(page.url), url_shape(page.url)
    folder, depth = here.rstrip("/") + "/", here.strip("/").count("/")
    rows = []
    for cluster in batch.clusters:
        first, last = cluster[(len(cluster) - 1) // 2]
        own = [leaf.link for leaf in page.leaves[first.start : last.stop] if leaf.link and outline.targets[leaf.index]]
        url = page.link_url(max(own, key=lambda link: characters[link.stop] - characters[link.start], default=None))
        host, there, _ = split_url(url or "")
        is_on_site = bool(host) and same_site(host, site)
        is_near, is_here = is_on_site and len(folder) > 1, is_on_site and there == here
        rows.append(
            {
                "like_page": is_near and url_shape(url) == shape,
                "same_path": is_here,
                "below_page": is_near and there.startswith(folder) and not is_here,
                "deeper": is_on_site and there.strip("/").count("/") > depth,
                "off_site": bool(url) and not is_on_site,
            }
        )
    return by_name(rows)
