"""Which group of links is the records' own, as far as the list page alone can tell: the part `links` of a model.

One network answers both questions: which group of a page belongs to its main list, and, once the records are known,
which of their links are their own. In the second case all groups have the same list, so its features are 0.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from segmenter.models.classifiers import Array, Network, Stored
from segmenter.models.files import load_part, require_known
from segmenter.page import Page
from segmenter.settings import StrPath
from segmenter.templates.links.features import FEATURES, ListFeatures
from segmenter.templates.links.groups import Group, Link, group_links, harmless_links, with_look_alikes, with_replies

_CANDIDATES = 12  # the rest have next to no chance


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


class Candidate(NamedTuple):
    links: Group
    probability: float  # those of a page's candidates add up to the chance that it has a list with detail links


def rank_links(page: Page, model: LinkModel) -> list[Candidate]:
    """The likeliest groups of links, best first. No link in any of them may change state."""
    links = harmless_links(page)
    groups = measure_groups(page, links)
    scores = model.scores(list(groups.values()))
    probabilities = np.exp(scores - np.logaddexp.reduce([0, *scores])).tolist()
    ranked = sorted(zip(probabilities, groups, strict=True), key=lambda pair: -pair[0])[:_CANDIDATES]
    return [Candidate(with_look_alikes(with_replies(group, links), links), share) for share, group in ranked]


def measure_groups(page: Page, links: list[Link]) -> dict[Group, dict[str, float]]:
    features = ListFeatures(page, links)
    return {group: features.of(group) for group in group_links(links)}
