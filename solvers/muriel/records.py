"""Record detection (chapter 4) and ranking (5.2): which patterns are records, and which of those comes first."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from segmenter.cues.status.notices import Notices
from segmenter.errors import ResultWarning
from segmenter.models.classifiers import Array, matrix
from segmenter.page import Segmentation
from segmenter.settings import Settings
from segmenter.solvers.clusters import ClusterBatch
from segmenter.solvers.muriel.distances import AllPairs, Trees
from segmenter.solvers.muriel.features import THESIS_GROUPS
from segmenter.solvers.muriel.model import load_muriel
from segmenter.solvers.muriel.patterns import find_patterns
from segmenter.solvers.outline import Outline, as_members, spans_of

METHOD = "tree"


def feature_rows(outline: Outline, patterns: Sequence[Trees], names: Sequence[str]) -> Array:
    """A row for each pattern, with these of the thesis's cluster features."""
    if not patterns:
        return np.empty((0, len(names)))
    labels = {node.index: number for number, trees in enumerate(patterns) for node in trees}
    batch = ClusterBatch(outline, list(map(as_members, patterns)), Notices(), labels)
    return matrix(batch.measure(THESIS_GROUPS), names)


def ranked(margins: Array, key: Array) -> list[int]:
    """The patterns that the SVM calls records, the greatest key first."""
    return [number for number in np.argsort(-key, kind="stable").tolist() if margins[number] > 0]


def find_records(outline: Outline, settings: Settings) -> list[Segmentation]:
    """The record patterns, by the logistic ranking. If there are none, one list without spans says so."""
    model = load_muriel(settings.model)
    patterns = find_patterns(outline, AllPairs(outline, model.pairs, settings.limits), settings.linkage)
    margins = model.clusters.margins(feature_rows(outline, patterns, model.clusters.features))
    probabilities = model.clusters.probabilities(margins).tolist()
    found = [
        Segmentation(spans_of(as_members(patterns[number])), METHOD, probabilities[number])
        for number in ranked(margins, margins)
    ]
    reason = "MURIEL takes none of the page's patterns for records: without `literal`, more kinds of list are found"
    return found or [
        Segmentation((), METHOD, 1 - max(probabilities, default=0), warnings=(ResultWarning("no-list", reason),))
    ]
