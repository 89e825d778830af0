"""Whether a column of the detail pages tells of the record, or is boilerplate."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from segmenter.cues import regions
from segmenter.cues.names import meaning_of, slug
from segmenter.models.classifiers import Array
from segmenter.templates.fields.columns import Column
from segmenter.templates.fields.pieces import WORDS
from segmenter.templates.fields.places import STYLES

FEATURES = (
    "pages", "filled", "distinct", "constant", "captioned", "known_caption", "caption_words", "repeated_caption",
    "in_section", "characters", "pieces", "digits", "special_kind", "linked", "words", "position", "after_title",
    "from_title", "itemprop", "alike",
    *(f"is_{style}" for style in STYLES),
    *(f"in_{region}" for region in regions.NAMES),
)  # fmt: skip


def features(columns: Sequence[Column], pages: int) -> Array:
    rows, captions = [], set()
    paths = [column.values[0].outer.path for column in columns]
    for number, column in enumerate(columns):
        first, sample = column.values[0], column.sample
        piece, caption = first.pieces[0], column.caption or column.header
        title = first.record.title
        inside = 0
        for node in (piece.node, *piece.node.ancestors()):
            if node.depth > 1 and not (title and node.contains(title)):
                inside |= regions.of_element(node)
        rows.append(
            (
                min(pages, 8), len(column.values) / pages, column.distinct / len(column.values), column.distinct == 1,
                bool(caption), bool(meaning_of(slug(caption))), len(caption.split()), caption in captions,
                bool(first.section), math.log(sum(map(len, column.texts)) / len(sample)),
                sum(len(value.pieces) for value in sample) / len(sample), any(map(str.isdigit, first.text[:40])),
                bool(column.kind), sum(map(bool, column.urls)) / len(sample), column.sort == WORDS,
                number / len(columns), bool(title and title.index <= piece.node.index),
                title.depth - title.common_ancestor(piece.node).depth if title else -1,
                any("itemprop" in node.attrs for node in column.elements[0]), paths.count(paths[number]),
                *(column.styles >> bit & 1 for bit in range(len(STYLES))),
                *(inside & region > 0 for region in regions.NAMES.values()),
            )
        )  # fmt: skip
        captions |= {caption} - {""}
    return np.array(rows, float).reshape(len(rows), len(FEATURES))
