"""Reading a list that is JSON: the source itself, or data in its page."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from segmenter.cues.json.lists import (
    CLEAR,
    DataList,
    Flat,
    arrays_in,
    confidences,
    flattened,
    is_address,
    link_key,
    lists_in,
)
from segmenter.cues.json.paging import Paging, paging_of
from segmenter.cues.status.notices import says_no_results, stated_total
from segmenter.errors import LimitError, ResultWarning
from segmenter.output.table import URL_COLUMNS
from segmenter.page import Page, Segmentation, Span
from segmenter.page.embedded import embedded_data, scripts_in
from segmenter.page.nodes import END, NO_ATTRS, Event
from segmenter.page.visibility import clean
from segmenter.pipeline.query import Query, numbered_list
from segmenter.pipeline.reading.details import DetailPages
from segmenter.pipeline.reading.tabulating import Row, Tabulator
from segmenter.pipeline.result_page import ResultPage
from segmenter.templates.fields import Cell
from segmenter.web.http.messages import Request
from segmenter.web.paging import request_to

METHOD = "json"
_SAME_KEYS = 0.5
_OTHER_LISTS = 5
_PLAIN_RUN = re.compile(r"[A-Za-z0-9][A-Za-z0-9 ]{2,}[A-Za-z0-9]")  # JSON spells these as the page does
_MOST_SIGNS = 8


def data_lists(page: Page) -> list[DataList]:
    """The arrays of a JSON source, or those in a page that could be its results. The likeliest is first."""
    if page.data is not None:
        return lists_in([page.data])
    return [array for array in lists_in(embedded_data(page)) if not array.is_furniture and array.is_substantial]


def shown_list(page: Page, spans: Sequence[Span]) -> DataList | None:
    """The longest array that starts with the records that the page shows. None if the page says that those are all."""
    runs = [run for leaf in page.leaves[spans[-1].start : spans[-1].stop] for run in _PLAIN_RUN.findall(leaf.text[:80])]
    # The page may put a word of its own before a value, or after it.
    signs = sorted(
        {*runs, *(word for run in runs for word in run.split() if len(word) > 3)}, key=lambda one: (-len(one), one)
    )
    code = "".join(script for _, script in scripts_in(page.html))
    sign = next((sign for sign in signs[:_MOST_SIGNS] if sign in code), "")
    if not sign or stated_total(page) == len(spans):
        return None
    texts = [page.text(*span) for span in spans]
    arrays = (array for document in embedded_data(page, sign) for array in arrays_in(document).values())
    for array in sorted((one for one in arrays if len(one.members) >= len(spans)), key=lambda one: -len(one.members)):
        is_alike = any(
            len(value) > 3 and value in texts[-1] for value in array.flat(array.members[len(spans) - 1]).values()
        )
        if is_alike and not array.is_furniture:
            array.score = 1
            shown = list(zip(array.sample, texts, strict=False))
            telling = (key for key in array.varied if len({row.get(key) for row, _ in shown}) == len(shown))
            if any(all(len(row.get(key, "")) > 3 and row[key] in text for row, text in shown) for key in telling):
                return array
    return None


def data_goes_on(page: Page, spans: Sequence[Span]) -> bool:
    """Whether the data behind the records that the page shows says that there are more."""
    try:
        array = shown_list(page, spans)
    except LimitError:
        return False
    paging = array and paging_of(array.holders[:1], page.url, len(spans))
    return bool(paging and (paging.goes_on or (paging.total or 0) > len(spans)))


class JsonReader:
    """The `Reader` of such a list. Each page's array is laid out as a table, which the rest of a run works on."""

    def __init__(self, query: Query, arrays: Sequence[DataList], shown: Sequence[str | None] = ()) -> None:
        """`shown` are the links of the first records, if the page shows those."""
        self._query = query
        self._arrays = list(arrays[:_OTHER_LISTS])
        first = numbered_list(self._arrays, query.list_number or 1)
        self._path, self._keys = first.path, first.keys
        self._link = link_key(first.sample)
        self._pattern = None if self._link else _link_pattern(first.sample, shown)
        self._tabulator = Tabulator()
        self._names: dict[str, str] = {}  # of the columns, by key
        self._detail_names: dict[str, str] = {}
        self.lists: list[Segmentation] = []
        self.paging = Paging(None, None, True, False)  # of the last page that was read
        self.is_empty = False  # that page has the array, with nothing in it

    @property
    def columns(self) -> list[str]:
        return list(self._names.values())

    @property
    def detail_columns(self) -> list[str]:
        return list(self._detail_names.values())

    def read(self, current: ResultPage) -> tuple[Segmentation, list[Row]]:
        is_first = bool(self._arrays)
        arrays = self._arrays if is_first else self._like_the_first(current.whole)
        self._arrays = []
        array = arrays[(self._query.list_number or 1) - 1 if is_first else 0] if arrays else None
        self.is_empty = array is not None and not array.members
        if array is not None:
            self.paging = paging_of(array.holders, current.whole.url, len(array.members))
        if array is None or not array.members:
            return Segmentation((), METHOD, CLEAR, warnings=("the data has no records",)), []
        urls = [[self._url_of(current.whole, flat) for flat in one.rows] for one in arrays]
        current.page = current.whole.rebuilt(_tables(arrays, urls), html="", data=None)
        lists = [
            Segmentation(tuple(Span(row.start, row.stop) for row in body.children), METHOD, chance, tuple(own))
            for body, own, chance in zip(current.page.find("tbody"), urls, confidences(arrays), strict=True)
        ]
        found = lists[arrays.index(array)]
        if is_first:
            self.lists = [candidate for candidate in lists if candidate.spans]
            if self._query.method != "auto":
                note = f"the source is JSON, which has no markup for {self._query.method}: its data was read as it is"
                found = replace(found, warnings=(ResultWarning("other-method", note),))
        for key in _filled_keys(array.rows, self._link):
            self._name(self._names, key)
        rows = [
            Row(self._cells(current.whole, flat), url) for flat, url in zip(array.rows, found.detail_urls, strict=True)
        ]
        if current.query.details:
            self._add_details(current, found, array.rows, rows)
        return found, rows

    def next_request(self, current: ResultPage, segmentation: Segmentation) -> Request | None:
        """The address that the data states, or else that of the page's own pager."""
        if self.paging.address and self.paging.is_stated:
            return request_to(current.whole, self.paging.address)
        following = current.pager(()).next_page()
        return following.request if following else None

    def _like_the_first(self, page: Page) -> list[DataList]:
        def likeness(array: DataList) -> float:
            shared = len(array.keys & self._keys) / len(array.keys | self._keys) if array.members else 0
            return shared + (array.path == self._path) * (_SAME_KEYS if shared or not array.members else 0)

        arrays = lists_in([page.data] if page.data is not None else embedded_data(page), keep_empty=True)
        best = max(arrays, key=likeness, default=None)
        return [best] if best is not None and likeness(best) >= _SAME_KEYS and not says_no_results(page) else []

    def _url_of(self, page: Page, flat: Flat) -> str | None:
        if self._pattern:
            before, key, after = self._pattern
            return page.resolve(before + flat[key] + after) if flat.get(key) else None
        return page.resolve(flat[self._link]) if self._link and flat.get(self._link) else None

    def _cells(self, page: Page, flat: Flat) -> dict[str, Cell]:
        return {
            self._name(self._names, key): Cell((is_address(key, value) and page.resolve(value)) or value, ())
            for key, value in flat.items()
            if value and key != self._link
        }

    def _name(self, names: dict[str, str], key: str) -> str:
        if key not in names:
            name, taken = key, {*self._names.values(), *self._detail_names.values(), *URL_COLUMNS}
            while name in taken:
                name = f"{name}_2" if names is self._names else f"detail_{name}"
            names[key] = name
        return names[key]

    def _add_details(
        self, current: ResultPage, found: Segmentation, flats: Sequence[Flat], rows: Sequence[Row]
    ) -> None:
        details = current.details
        details.takes_json = True
        details.expect(current.page, found.spans)
        urls = [url for url in found.detail_urls if url and details.may_fetch(url)]
        sample = next((page for url in urls for _, page in details.fetch([url])), None)
        if sample is not None and sample.data is not None:
            fields = _json_details(urls, details)
            for row, flat in zip(rows, flats, strict=True):
                news = (
                    (key, value)
                    for key, value in fields.get(row.detail_url or "", {}).items()
                    if flat.get(key) != value
                )
                row.detail_cells = {self._name(self._detail_names, key): Cell(value, ()) for key, value in news}
            return
        details.takes_json = False
        read = self._tabulator.rows(current.page, found, details, with_details=True)
        names = {key: self._name(self._detail_names, key) for key in self._tabulator.detail_columns}
        for row, tabulated in zip(rows, read, strict=True):
            row.detail_cells = {names[key]: cell for key, cell in tabulated.detail_cells.items()}


def _filled_keys(flats: Sequence[Flat], link: str | None) -> list[str]:
    """In the data's own order."""
    filled = {key for flat in flats for key, value in flat.items() if value and key != link}
    return list(dict.fromkeys(key for flat in flats for key in flat if key in filled))


def _json_details(urls: Sequence[str], details: DetailPages) -> dict[str, Flat]:
    fields = {}
    for url, page in details.fetch(urls):
        data = page.data
        while isinstance(data, dict) and len(data) == 1 and isinstance(inner := next(iter(data.values())), dict):
            data = inner
        fields[url] = {key: value for key, value in flattened(data, {}).items() if value}
    return fields


def _link_pattern(flats: Sequence[Flat], links: Sequence[str | None]) -> tuple[str, str, str] | None:
    """The key whose value the shown records' links have, with what stands before and after it."""
    pairs = [(flat, link) for flat, link in zip(flats, links, strict=False) if link]
    for key, value in pairs[0][0].items() if len(pairs) > 1 else ():
        before, found, after = pairs[0][1].rpartition(value or "\0")
        if found and all(f"{before}{flat.get(key)}{after}" == link for flat, link in pairs):
            return before, key, after
    return None


def _tables(arrays: Sequence[DataList], urls: Sequence[Sequence[str | None]]) -> Iterator[Event]:
    """A table for each array, with a row for each record, in which every value stays text."""

    def element(tag: str, text: str = "", url: str | None = None) -> Iterator[Event]:
        yield "", tag, NO_ATTRS
        yield from (
            [("", "a", {"href": url}), (text, END, NO_ATTRS), ("", END, NO_ATTRS)] if url else [(text, END, NO_ATTRS)]
        )

    yield from [("", "html", NO_ATTRS), ("", "body", NO_ATTRS)]
    for array, own in zip(arrays, urls, strict=True):
        link = link_key(array.sample)
        keys = _filled_keys(array.rows, link) or [link or ""]
        yield from [("", "table", NO_ATTRS), ("", "thead", NO_ATTRS), ("", "tr", NO_ATTRS)]
        for key in keys:
            yield from element("th", key)
        yield from [("", END, NO_ATTRS), ("", END, NO_ATTRS), ("", "tbody", NO_ATTRS)]
        for flat, url in zip(array.rows, own, strict=True):
            yield "", "tr", NO_ATTRS
            for number, key in enumerate(keys):
                yield from element("td", flat.get(key, ""), None if number else url)
            if not any(clean(flat.get(key, "")) for key in keys):  # a record has at least one leaf
                yield from element("img")
            yield "", END, NO_ATTRS
        yield from [("", END, NO_ATTRS)] * 2
    yield from [("", END, NO_ATTRS)] * 2
