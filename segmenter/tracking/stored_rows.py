"""Finding the stored rows on a redesigned page, and so its list."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

from segmenter.cues.status.verdict import Expected
from segmenter.cues.values.changing import is_relative_time
from segmenter.errors import DriftError, UsageError
from segmenter.pipeline.paging.pagination import Pagination
from segmenter.pipeline.paging.seen_records import Fingerprinter
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.inferred import InferredLayout
from segmenter.pipeline.reading.layout import Located, judged
from segmenter.pipeline.reading.locating import Locator
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.templates.selectors.examples import letters
from segmenter.tracking.database import TrackedRow
from segmenter.tracking.repair import ENOUGH, MOST_ROWS
from segmenter.web.site import Site

_MOST_RESULT_PAGES = 10  # that are searched for stored rows, as the first may have only new ones


class StoredRows:
    """Recognises stored rows in the records of a page, whatever its markup and its columns."""

    def __init__(self, rows: Sequence[TrackedRow], columns: Sequence[str], public: Callable[[str], str]) -> None:
        self._rows = rows
        self._columns = columns
        self._public = public
        self._by_link = {row.detail_url: row for row in reversed(rows) if row.detail_url}
        self._by_value: dict[str, TrackedRow | None] | None = None

    def on(self, page: ResultPage) -> dict[int, TrackedRow]:
        """By the place of its record, each stored row of which that record shows most."""
        found: dict[int, TrackedRow] = {}
        relinked: list[int] = []
        for place, span in enumerate(page.spans):
            leaves = page.region.leaves[span.start : span.stop]
            links = [self._public(url) for leaf in leaves if (url := page.region.link_url(leaf.link))]
            text = letters(page.region.text(*span))
            linked = (self._by_link[url] for url in links if url in self._by_link)
            row = next((row for row in linked if self._is_shown(row, text)), None)
            if row is None and len(found) < MOST_ROWS:
                values = [leaf.text for leaf in leaves]
                values += [cell.value for cell in page.rows[place].cells.values()] if page.rows else []
                row = next((row for row in self._having(values) if self._is_shown(row, text)), None)
            if row is not None and row not in found.values():
                found[place] = row
                relinked += [place] if row.detail_url and row.detail_url not in links else []
        are_links_kept = 2 * len(relinked) < len(found)  # so a record with another link is a new one, however alike
        return {place: row for place, row in found.items() if not (are_links_kept and place in relinked)}

    def find_list(self, site: Site, query: Query, inferred: Located) -> tuple[Located, dict[int, TrackedRow]]:
        """The list, on this result page or one of the next, that has the most stored rows."""
        best: tuple[Located, dict[int, TrackedRow]] = inferred, {}
        for located in _candidates(site, inferred):
            if len(rows := self.on(located.page)) > len(best[1]):
                best = located, rows
            if len(best[1]) >= min(2 * ENOUGH, len(self._rows)) or 2 * len(rows) > len(located.page.spans) >= ENOUGH:
                break
        page, missed = best[0].page, self._beside(best[0].page, best[1])
        for located in self._pointed_at(site, query, page, missed, list(best[1].values())) if missed else ():
            rows = self.on(located.page)
            if len(others := self._beside(located.page, rows)) < len(missed):
                best, missed = (located, rows), others
            if not missed:
                break
        if missed and len(best[1]) >= ENOUGH:
            text = f"no list on it has all its stored rows as records ({len(missed)} left out): nothing was stored"
            raise DriftError(f"{page.request.url} has been redesigned, and {text}; teach it with `examples`")
        return best

    def _pointed_at(
        self, site: Site, query: Query, page: ResultPage, missed: Sequence[TrackedRow], found: Sequence[TrackedRow]
    ) -> Iterator[Located]:
        """The lists that a column's stored values point at, as a user's examples would."""
        rows = [*missed[:ENOUGH], *found[:1], *found[-1:]]
        columns = ([row.cells.get(name, "") for row in rows] for name in self._columns)
        distinct = (values for values in columns if len(set(values) - {""}) == len(set(rows)))
        for values in islice((values for values in distinct if "://" not in values[0]), ENOUGH):
            taught = replace(query, examples={"stored": list(dict.fromkeys(values))})
            with suppress(UsageError):
                pointed = Locator(site, taught).locate(page.request, page.fetched).page
                layout = InferredLayout(query)
                yield Located(layout, layout.learn(replace(pointed, query=query)))

    def _beside(self, page: ResultPage, found: Mapping[int, TrackedRow]) -> list[TrackedRow]:
        """The stored rows that stand whole among the records, but between two or in one that is another row."""
        if not found or len(found) >= MOST_ROWS:
            return []
        spans, taken = page.spans, set(found.values())
        reach = max(stop - start for start, stop in spans)
        edges = [max(spans[0].start - reach, 0), *chain.from_iterable(spans), spans[-1].stop + reach]
        stretches = [*zip(edges[::2], edges[1::2], strict=True), *(spans[place] for place in found)]
        missed: dict[TrackedRow, bool] = {}
        for start, stop in stretches:
            text = letters(page.region.text(start, stop))
            for row in self._having([leaf.text for leaf in page.region.leaves[start:stop]]):
                missed[row] = missed.get(row) or (row not in taken and all(key in text for key in self._keys(row)))
        return [row for row, is_missed in missed.items() if is_missed]

    def _having(self, values: Sequence[str]) -> list[TrackedRow]:
        if self._by_value is None:
            self._by_value = {}
            for row in self._rows:
                for value in {row.cells.get(name, "").casefold() for name in self._columns}:
                    self._by_value[value] = None if value in self._by_value else row
        rows = Counter(filter(None, (self._by_value.get(value.casefold()) for value in set(values) if value)))
        return [row for row, _ in rows.most_common(3)]

    def _is_shown(self, row: TrackedRow, text: str) -> bool:
        keys = self._keys(row)
        return 2 * sum(len(key) for key in keys if key in text) > sum(map(len, keys))

    def _keys(self, row: TrackedRow) -> list[str]:
        values = (value for name in self._columns if (value := row.cells.get(name)) and "://" not in value)
        return [letters(value) for value in values if not is_relative_time(value)]


def _candidates(site: Site, inferred: Located) -> Iterator[Located]:
    layout, first = inferred
    if first.spans:
        yield Located(layout, layout.learn(first))
    for other in (one for one in first.lists if one.spans != first.spans and first.array is None):
        page = judged(first.with_records(other), Expected(first.request.url, is_pointed_at=True))
        own = InferredLayout(first.query)
        yield Located(own, own.learn(page))
    if first.spans:
        pagination = Pagination(layout, first, Fingerprinter(), [])
        later = pagination.after(first)
        while later is not None and pagination.row_count.pages <= _MOST_RESULT_PAGES:
            yield Located(layout, layout.learn(later))
            later = pagination.after(later)
