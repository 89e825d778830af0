"""The part `links` of a model: how much a group of links looks like the records' own.

One network answers both questions: which group of a page belongs to its main list, and, once the records are known,
which of their links are their own. In the second case all groups have the same list, so its features are 0.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from segmenter.models.classifiers import Array, Network, Stored
from segmenter.models.files import load_part, require_known
from segmenter.settings import StrPath
from segmenter.templates.links.features import FEATURES


class LinkModel(Stored, frozen=True):
    groups: Network

    def __post_init__(self) -> None:
        require_known(self.groups.features, FEATURES.__contains__)

    def scores(self, groups: Sequence[Mapping[str, float]]) -> Array:
        """For each group's features, the log odds against the answer that none is right."""
        return self.groups.score(as_rows(groups, self.groups.features))


def as_rows(groups: Sequence[Mapping[str, float]], names: Sequence[str]) -> Array:
    return np.array([[features.get(name, 0) for name in names] for features in groups], float).reshape(-1, len(names))


def load_link_model(path: StrPath | None = None) -> LinkModel:
    return load_part("links", LinkModel, path)
