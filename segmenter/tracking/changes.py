"""Which of tonight's rows are the stored ones, and in what they differ."""

from __future__ import annotations

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from urllib.parse import parse_qsl, urlsplit

from segmenter.cues.values.changing import (
    is_relative_time,
    lasting,
    names_a_counter,
    without_rank,
    without_relative_times,
)
from segmenter.page.tokens import words
from segmenter.page.urls import canonical
from segmenter.tracking.database import TrackedRow

_PLACE_IN_LINK = re.compile(r"(?<=[?&])(?:pos(?:ition)?|rank|page|offset|utm_\w+)=[^&]*&?", re.IGNORECASE)

Identity = Callable[[TrackedRow], Hashable]  # None for a row that it cannot tell


@dataclass
class Comparer:
    """Says whether two values of a column are the same. A rank or a relative time is no change."""

    listed: Sequence[str] = ()  # the list's columns that both tonight's rows and the stored ones have
    ranked: set[str] = field(default_factory=set)
    respelt: set[str] = field(default_factory=set)  # by a new design, so that only their letters and digits count

    def is_same(self, name: str, old: str, new: str) -> bool:
        if old == new or (old and new and (is_relative_time(old) or is_relative_time(new))):
            return True
        return without_relative_times(self._plain(name, old)) == without_relative_times(self._plain(name, new))

    def content(self, row: TrackedRow) -> tuple[str, ...]:
        """What the list says of a row, less all that may change while it stays the same row."""
        names = (name for name in self.listed if not names_a_counter(name))
        return row.search, *(self._plain(name, _lasting(row.cells.get(name, ""))) for name in names)

    def _plain(self, name: str, value: str) -> str:
        value = without_rank(value) if name in self.ranked else value
        return " ".join(words(value)) if name in self.respelt else value


_lasting = lru_cache(maxsize=4096)(lasting)


def link_of(row: TrackedRow, passing: Collection[str] = ()) -> str:
    """The detail link, less what says where on the list it stood, and less the `passing` parameters."""
    url = row.detail_url or ""
    if "?" not in url:
        return url
    plain = _PLACE_IN_LINK.sub("", canonical(url))
    for name in passing:
        plain = re.sub(rf"(?<=[?&]){re.escape(name)}=[^&]*&?", "", plain)
    return plain.rstrip("?&") + url[url.find("#") :] * ("#" in url)


def _parameters(rows: Sequence[TrackedRow]) -> set[tuple[str, str]]:
    return {pair for row in rows for pair in parse_qsl(urlsplit(row.detail_url or "").query)}


class Matching:
    """Pairs tonight's rows with the stored ones, by one identity after another. Those left over are new or gone."""

    def __init__(self, rows: Sequence[TrackedRow], stored: Sequence[TrackedRow]) -> None:
        self._rows, self._stored = rows, stored
        self.pairs: dict[TrackedRow, TrackedRow] = {}
        self.new, self.gone = list(rows), list(stored)

    def link(self, row: TrackedRow) -> str:
        return link_of(row, self._passing)

    @cached_property
    def _passing(self) -> list[str]:
        """The parameters of links that have no value that they had before, and that tell no rows apart.

        Many sites put an id of the search or of the visit in each link.
        """
        pairs, passing = _parameters(self._rows), list[str]()
        names = {name for name, _ in pairs} - {name for name, _ in pairs & _parameters(self._stored)}
        for name in sorted(names):
            counts = {len({link_of(row, less) for row in self._rows}) for less in (passing, [*passing, name])}
            if len(counts) == 1 and counts != {1}:
                passing.append(name)
        return passing

    def by_key(self, key: Sequence[str]) -> None:
        self._pair(lambda row: (row.search, *(row.cells.get(name, "") for name in key)))

    def by_link_and_content(self, comparer: Comparer, *, is_redesigned: bool) -> None:
        self._pair(lambda row: (row.search, row.detail_url, *map(row.cells.get, comparer.listed)))
        self._pair(lambda row: (self.link(row), comparer.content(row)))
        if not self.new or not self.gone:
            return
        own, before = (Counter((row.search, self.link(row)) for row in rows) for rows in (self._rows, self._stored))
        # A link such as `?row=3` passes from one row to another as the list shifts.
        moved = {comparer.content(row) for row in self.new if (row.search, self.link(row)) in before}
        moved |= {comparer.content(row) for row in self.gone if (row.search, self.link(row)) in own}
        are_alike = not any(map(any, (comparer.content(row)[1:] for row in self.new)))
        if not are_alike:
            self._pair(lambda row: content if (content := comparer.content(row)) in moved or is_redesigned else None)
        are_places = sum(self.link(row) != self.link(old) for row, old in self.pairs.items()) > 1 and not is_redesigned

        def own_link(row: TrackedRow) -> Hashable:
            link = row.search, self.link(row)
            return link if link[1] and own[link] == before[link] == 1 and not are_places else None

        self._pair(own_link)

    def _pair(self, identity: Identity) -> None:
        if not self.new or not self.gone:
            return
        waiting: defaultdict[Hashable, deque[TrackedRow]] = defaultdict(deque)
        for old in self.gone:
            waiting[identity(old)].append(old)
        waiting.pop(None, None)
        for row in self.new:
            if alike := waiting.get(identity(row)):
                self.pairs[row] = alike.popleft()
        taken = set(self.pairs.values())
        self.new = [row for row in self.new if row not in self.pairs]
        self.gone = [old for old in self.gone if old not in taken]


def differences(
    old: Mapping[str, str], new: Mapping[str, str], names: Sequence[str], comparer: Comparer
) -> Iterator[str]:
    """The columns that have changed. One that only the old row or the new has is no change."""
    return (name for name in names if name in old and name in new and not comparer.is_same(name, old[name], new[name]))
