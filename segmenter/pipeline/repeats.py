"""Telling the records that a run has read from new ones, when a list shifts, repeats or grows in place."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from segmenter.cues.controls.urls import TRACKING
from segmenter.cues.values.kinds import LEADING_RANK, moments_in
from segmenter.page.urls import canonical

_SAME_WORDS = 0.5
_DIGITS = re.compile(r"\d+")


class RecordKey(NamedTuple):
    text: str
    link: str | None
    place: str = ""  # its `aria-rowindex`, which tells equal rows apart


class Deduped(NamedTuple):
    new: list[int]  # the positions of the records that were not read before
    overlap: int  # how many records at its start stood at the end of the page before
    is_first_page: bool  # they are exactly those of the first page
    is_part: bool = False  # they are a stretch of the first page that has not come alone before


class SeenRecords:
    """Keeps a number for each linked record and for each page, and the last page's records."""

    def __init__(self) -> None:
        self._links: dict[int, int] = {}  # a link, and the words of its record
        self._first: Sequence[RecordKey] = ()
        self._page_set: set[int] = set()
        self._last: Sequence[RecordKey] = ()

    def dedupe(self, records: Sequence[RecordKey]) -> Deduped:
        """A record with a link of its own is the same record wherever it stands, whatever its counter or rank says.

        Rows without one can be equal by chance, as in a ledger, so they count only where the end of one page is the
        start of the next, or where a whole page comes again.
        """
        identities = _identities(records)
        page = _digest(records, identities)
        overlap = _overlap(self._last, records)
        if page in self._page_set:
            return Deduped([], overlap, page == _digest(self._first, _identities(self._first)))
        if len(records) > 2 and _is_stretch(records, self._first):
            return Deduped([], overlap, False, is_part=True)
        before = dict(zip(_identities(self._last), self._last, strict=True))
        counts = Counter(word for record in records for word in _vocabulary(record))
        usual = {word for word, count in counts.items() if 2 * count > len(records) > 2}
        new: list[int] = []
        for position, (record, link) in enumerate(zip(records, identities, strict=True)):
            # Rows may share a link, as a supplier's contracts do. Those differ in their words.
            is_known = link in self._links and (
                self._links[link] == _words(record) or _is_alike(record, before.get(link), usual)
            )
            if position >= overlap and not is_known:
                new.append(position)
        return Deduped(new, overlap, False)

    def add(self, records: Sequence[RecordKey]) -> None:
        self._first = self._first or records
        identities = _identities(records)
        self._page_set.add(_digest(records, identities))
        pairs = zip(identities, records, strict=True)
        self._links.update((link, _words(record)) for link, record in pairs if link is not None)
        self._last = records


def _is_stretch(records: Sequence[RecordKey], page: Sequence[RecordKey]) -> bool:
    starts = (at for at, record in enumerate(page) if record == records[0])
    return any(list(page[at : at + len(records)]) == list(records) for at in starts)


def _vocabulary(record: RecordKey) -> set[str]:
    return set(_DIGITS.sub("", record.text).split())


def _is_alike(record: RecordKey, other: RecordKey | None, usual: set[str]) -> bool:
    """As when "59 minutes ago" has become "1 hour ago"."""
    own, theirs = (_vocabulary(one) - usual if one else set() for one in (record, other))
    return len(own & theirs) > _SAME_WORDS * max(len(own), len(theirs))


def _identities(records: Sequence[RecordKey]) -> list[int | None]:
    """Each record's link if the links tell the page's records apart, and else its link with its whole text.

    Its dates and times count too: a weekly class is listed again and again, with one link and the same words.
    """
    links = [record.link and canonical(record.link) for record in records]
    for names in ([link and TRACKING.sub("", link).rstrip("?&") for link in links], links):
        present = list(filter(None, names))
        if len(set(present)) == len(present):
            pairs = zip(names, records, strict=True)
            return [hash((name, moments_in(record.text))) if name else None for name, record in pairs]
    return [
        hash((link, LEADING_RANK.sub("", record.text))) if link else None
        for link, record in zip(links, records, strict=True)
    ]


def _words(record: RecordKey) -> int:
    return hash(_DIGITS.sub("", record.text))


def _digest(records: Sequence[RecordKey], identities: Sequence[int | None]) -> int:
    pairs = zip(identities, records, strict=True)
    return hash(
        frozenset((record.text, record.place) if link is None else (link, _words(record)) for link, record in pairs)
    )


def _overlap(before: Sequence[RecordKey], records: Sequence[RecordKey]) -> int:
    """A rank before each row is left out, if the rows differ without it."""
    readings = [(list(before), list(records))]
    unranked = [
        [record._replace(text=LEADING_RANK.sub("", record.text)) for record in page] for page in (before, records)
    ]
    if all(len(set(page)) == len(page) for page in unranked):
        readings.append((unranked[0], unranked[1]))
    sizes = range(min(len(before), len(records)), 0, -1)
    return next((n for old, new in readings for n in sizes if old[-n] == new[0] and old[-n:] == new[:n]), 0)
