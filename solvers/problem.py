"""What a method is given to segment: a list page, and a way to fetch the pages that it links to."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from segmenter.page import Page
from segmenter.settings import Settings

if TYPE_CHECKING:
    from segmenter.solvers.clusters import ClusterBatch
    from segmenter.templates.evidence.observing import Evidence


class DetailSource(Protocol):
    def may_fetch(self, url: str) -> bool:
        """Whether the URL may be requested. Makes no request."""

    def fetch(self, urls: Iterable[str]) -> Iterator[tuple[str, Page]]:
        """Each distinct URL with its page, in the order given. Those that fail are left out."""


@dataclass
class Problem:
    page: Page
    details: DetailSource
    settings: Settings
    literal: bool = False
    links: str | None = None  # the user's selector of the detail links
    within: str | None = None  # the user's selector that `page` was cut down by
    sibling: Callable[[], Page | None] = lambda: None  # fetches a second list page
    is_search: bool = False  # the page answers a search, or goes on with a list: so one record may be its list
    evidence: Evidence | None = None  # once a solver has gathered it, for the other
    ranked: ClusterBatch | None = None  # the ranker's last candidates, among which the page's other lists are
