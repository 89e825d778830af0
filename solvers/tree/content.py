"""Cluster features from what the members show: their sizes, their text and their links."""

from __future__ import annotations

import re
from collections import Counter
from urllib.parse import urlsplit

import numpy as np

from segmenter.page import Gap, LeafKind
from segmenter.solvers.tree import hints
from segmenter.solvers.tree.batch import Array, Batch, Features, ratio, running_total

_PROSE_LENGTH = 200  # characters in one leaf
_SHORT = 60  # characters; a price or a date in a longer text is no field
_TITLE_LENGTH = 20
_NEAR = 30  # leaves between two links of one record
_DIGIT = re.compile(r"\d")
_PRICE = re.compile(r"[$€£¥₹₽円元]|\d[.,]\d\d(?![\d.])")
_DATE = re.compile(r"\b(?:19|20)\d\d(?!\d)|\d:\d\d|\d[./-]\d\d?[./-]\d")
_COUNT = re.compile(r"\(\d[\d,.]*\)$")
_ORDINAL = re.compile(r"[(#\[]?(\d{1,5})\b")


def extent(batch: Batch) -> Features:
    """How many members there are, how large and how even, and how much of the page they hold."""
    leaves = batch.stops - batch.starts
    texts = batch.within(batch.lengths > 0)
    size = batch.mean(batch.characters)
    outside_frame = batch.leaf_hints & hints.FRAME == 0
    gaps = batch.gaps(batch.offsets)
    cover = batch.offsets[batch.high] - batch.offsets[batch.low]
    return {
        "members": np.log(batch.sizes),
        "pair": batch.sizes == 2,
        "round_number": (batch.sizes >= 10) & ((batch.sizes % 5 == 0) | (batch.sizes % 12 == 0)),
        "characters": batch.mean(np.log(batch.characters)),
        "character_spread": batch.deviation(np.log(batch.characters)),
        "smallest": batch.least(batch.characters) / size,
        "largest": np.log(batch.most(batch.characters) / size),
        "first_size": np.log(batch.characters[batch.firsts] / size),
        "last_size": np.log(batch.characters[batch.lasts] / size),
        "leaves": batch.mean(np.log(leaves)),
        "leaf_spread": batch.deviation(np.log(leaves)),
        "fewest_leaves": batch.least(leaves) / batch.mean(leaves),
        "one_text": batch.mean(texts == 1),
        "lines": batch.mean(np.log1p(batch.within(batch.of_leaves(leaf.gap >= Gap.LINE for leaf in batch.leaves)))),
        "mass": np.log(batch.total(np.sqrt(batch.characters))),
        "coverage": batch.coverage(batch.lengths),
        "leaf_coverage": batch.coverage(np.ones(len(batch.leaves))),
        "field_coverage": batch.coverage(np.sqrt(batch.lengths)),
        "plain_coverage": batch.coverage(batch.lengths * (1 - batch.linked)),
        "main_coverage": batch.coverage(np.sqrt(batch.lengths) * outside_frame),
        "fill": batch.total(batch.characters) / cover,
        "touching": (batch.total(gaps == 0) - 1) / (batch.sizes - 1),
        "widest_gap": np.log1p(batch.most(gaps) / size),
    }


def text(batch: Batch) -> Features:
    """The kinds of value that the members show, and how they open."""
    leaves, lengths = batch.leaves, batch.lengths
    numeric = [leaf.text if len(leaf.text) < _SHORT and _DIGIT.search(leaf.text) else "" for leaf in leaves]
    digits = batch.of_leaves(map(bool, numeric))
    dates = batch.of_leaves(bool(value and _DATE.search(value)) for value in numeric)
    images = batch.of_leaves(leaf.kind is LeafKind.IMAGE for leaf in leaves)
    repeats = Counter(leaf.text for leaf in leaves)
    copies = batch.of_leaves(repeats[leaf.text] for leaf in leaves)
    blocks = batch.of_leaves(leaf.gap for leaf in leaves)
    headings = (batch.leaf_hints & hints.HEADING > 0) * (blocks == Gap.BLOCK)
    opening = np.flatnonzero(lengths)[np.array(batch.outline.texts)[batch.starts]]
    ordinals = batch.of_leaves(int(m[1]) if (m := _ORDINAL.match(leaf.text)) else -2 for leaf in leaves)[opening]
    numbers = {value: number for number, value in enumerate(repeats)}
    wording = batch.within(batch.of_leaves(numbers[leaf.text] ** 2 % 9973 for leaf in leaves) + lengths * 9973)
    with_digits = batch.within(digits) > 0
    return {
        "digits": batch.mean(with_digits),
        "first_lacks_digits": batch.mean(with_digits) - with_digits[batch.firsts],
        "prices": batch.share_with(batch.of_leaves(bool(value and _PRICE.search(value)) for value in numeric)),
        "dates": batch.share_with(dates),
        "date_coverage": batch.coverage(dates),
        "digit_coverage": batch.coverage(digits),
        "counts": batch.share_with(batch.of_leaves(bool(value and _COUNT.search(value)) for value in numeric)),
        "images": batch.share_with(images),
        "one_image": batch.mean(batch.within(images) == 1),
        "image_coverage": batch.coverage(images),
        "one_heading": batch.mean(batch.within(headings) == 1),
        "many_headings": batch.mean(batch.within(headings) > 1),
        "heading_coverage": batch.coverage(headings),
        "strong": batch.share_with(batch.leaf_hints & hints.STRONG),
        "controls": batch.share_of_text(batch.leaf_hints & hints.CONTROL > 0),
        "header_cells": batch.share_with(batch.leaf_hints & hints.HEADER_CELL),
        "prose": batch.share_of_text(lengths > _PROSE_LENGTH),
        "leaf_length": np.log(batch.total(batch.characters) / batch.total(batch.within(lengths > 0))),
        "unique": batch.share_of_text(copies == 1),
        "captions": batch.share_with((copies > 2) * (lengths > 2)),
        "same_as_next": batch.mean(wording == np.roll(wording, -1)),
        "opens_with_link": batch.mean(batch.linked[opening]),
        "opens_strongly": batch.mean(batch.leaf_hints[opening] & (hints.HEADING | hints.STRONG) > 0),
        "opens_with_caption": batch.mean(batch.of_leaves(leaf.text[-1:] in (":", "：") for leaf in leaves)[opening]),
        "opens_with_repeat": batch.mean(copies[opening] > 2),
        "opens_mid_line": batch.mean(blocks[batch.starts] < Gap.LINE),
        "opens_block": batch.mean(blocks[batch.starts] == Gap.BLOCK),
        "ends_mid_line": batch.mean(np.append(blocks, Gap.BLOCK)[batch.stops] < Gap.LINE),
        "numbered": batch.total(np.roll(ordinals, -1) == ordinals + 1) / (batch.sizes - 1),
    }


def links(batch: Batch) -> Features:
    """Whether each member has a link of its own, and what kind of address it has."""
    targets, characters = batch.outline.targets, batch.outline.characters
    link_lengths = batch.of_leaves(
        characters[leaf.link.stop] - characters[leaf.index] if target and leaf.link else 0
        for leaf, target in zip(batch.leaves, targets, strict=True)
    )
    repeats = Counter(targets)
    opens = batch.of_leaves(map(bool, targets))
    own = opens / batch.of_leaves(repeats[target] for target in targets)
    titles = link_lengths >= _TITLE_LENGTH
    counts = batch.within(opens)
    host = urlsplit(batch.outline.page.url).netloc.removeprefix("www.")

    def share_of_links(of_leaves: Array) -> Array:
        return ratio(batch.total(batch.within(of_leaves * opens)), batch.total(counts))

    straddled, doubled = _double_links(targets, repeats)
    return {
        "linked": batch.mean(counts > 0),
        "some_unlinked": (batch.least(counts) == 0) * batch.mean(counts > 0),
        "density": batch.share_of_text(batch.linked),
        "links": batch.mean(np.log1p(counts)),
        "link_spread": batch.spread(counts),
        "one_own": batch.mean(np.abs(batch.within(own) - 1) < 0.4),
        "own": share_of_links(own),
        "one_title": batch.mean(batch.within(titles) == 1),
        "titles": batch.share_with(titles),
        "title_coverage": batch.coverage(titles),
        "address_length": share_of_links(np.log1p(batch.of_leaves(map(len, targets)))),
        "with_digits": share_of_links(batch.of_leaves(bool(_DIGIT.search(target)) for target in targets)),
        "with_query": share_of_links(batch.of_leaves("?" in target for target in targets)),
        "foreign": share_of_links(batch.of_leaves("//" in target[:8] and host not in target for target in targets)),
        "doubled": batch.share_with(doubled),
        "cut_apart": batch.mean((straddled[batch.starts] > 0) | (straddled[batch.stops] > 0)),
    }


def _double_links(targets: list[str], repeats: Counter[str]) -> tuple[Array, Array]:
    """A picture and a title that lead to one page are one record's: the cuts between them, and the second of each."""
    steps = np.zeros(len(targets) + 1)
    doubled = np.zeros(len(targets))
    seen: dict[str, int] = {}
    for index, target in enumerate(targets):
        if target and 1 < repeats[target] <= 4:
            if target in seen and index - seen[target] <= _NEAR:
                steps[seen[target] + 1] += 1
                steps[index + 1] -= 1
                doubled[index] = 1
            seen[target] = index
    return running_total(steps)[1:], doubled
