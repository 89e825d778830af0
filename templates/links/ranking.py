"""Which group of links belongs to the main list, as far as the list page alone can tell."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from segmenter.page import Page
from segmenter.templates.links.features import ListFeatures
from segmenter.templates.links.groups import Group, Link, group_links, harmless_links, with_look_alikes, with_replies
from segmenter.templates.links.model import LinkModel

_CANDIDATES = 12  # the rest have next to no chance


@dataclass(frozen=True)
class Candidate:
    links: Group
    chance: float  # those of a page's candidates add up to the chance that it has a list with detail links


def rank_links(page: Page, model: LinkModel) -> list[Candidate]:
    """The likeliest groups of links, best first. No link in any of them may change state."""
    links = harmless_links(page)
    groups = measure_groups(page, links)
    scores = model.scores(list(groups.values()))
    chances = np.exp(scores - np.logaddexp.reduce([0, *scores])).tolist()
    ranked = sorted(zip(chances, groups, strict=True), key=lambda pair: -pair[0])[:_CANDIDATES]
    return [Candidate(with_look_alikes(with_replies(group, links), links), chance) for chance, group in ranked]


def measure_groups(page: Page, links: list[Link]) -> dict[Group, dict[str, float]]:
    features = ListFeatures(page, links)
    return {group: features.of(group) for group in group_links(links)}
