"""Reading a list that is JSON: the source itself, or data in its page."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

from segmenter.cues.json.lists import CLEAR, DataList, arrays_in, confidences, is_address, link_key, lists_in
from segmenter.cues.json.paging import paging_of
from segmenter.cues.json.parameters import Call
from segmenter.cues.json.records import Flat, KeyNames
from segmenter.cues.status.notices import says_no_results, stated_total
from segmenter.cues.status.verdict import Kind, Verdict
from segmenter.errors import LimitError, ResultWarning
from segmenter.lazy import regex
from segmenter.output.table import URL_COLUMNS
from segmenter.page import Page, Segmentation, Span
from segmenter.page.data.embedded import embedded_data, scripts_in
from segmenter.page.data.feeds import is_feed
from segmenter.page.nodes import END, NO_ATTRS, Event
from segmenter.page.visibility import clean
from segmenter.pipeline.query import Query, numbered_list
from segmenter.pipeline.reading.layout import Layout, Located, detail_record, json_cell
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.reading.tabulating import Row, Tabulator
from segmenter.templates.fields.cells import Cell
from segmenter.web.http.messages import ACCEPTS_JSON, Request
from segmenter.web.paging import linked_by_header, request_to

METHOD = "json"
_SAME_KEYS = 0.5
_OTHER_LISTS = 5
_PLAIN_RUN = regex(r"[A-Za-z0-9][A-Za-z0-9 ]{2,}[A-Za-z0-9]")  # JSON spells these as the page does
_MOST_SIGNS = 8
_NO_RECORDS = Segmentation((), METHOD, CLEAR, warnings=("the data has no records",))


def data_lists(page: Page) -> list[DataList]:
    """The arrays of a JSON source, or those in a page that could be its results. The likeliest is first."""
    if page.data is not None:
        return lists_in([page.data])
    return [array for array in lists_in(embedded_data(page)) if not array.is_furniture and array.is_substantial]


def every_array(page: Page) -> list[DataList]:
    """All the arrays of a JSON source, or of the data in a page, the empty ones too."""
    return lists_in([page.data] if page.data is not None else embedded_data(page), keep_empty=True)


def empty_with_more(page: Page) -> list[DataList]:
    """The empty arrays, under any name, of an answer that says that there is more."""
    return [one for one in every_array(page) if not one.members and paging_of(one.holders, page.url, 0).goes_on]


def with_addresses(page: Page, flat: Flat) -> dict[str, str]:
    """A record's values, with those that are addresses resolved."""
    return {key: (is_address(key, value) and page.resolve(value)) or value for key, value in flat.items()}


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


class JsonLayout(Layout):
    """Each page's array is laid out as a table, which the rest of a run works on."""

    def __init__(self, query: Query, arrays: Sequence[DataList], shown: Sequence[str | None] = ()) -> None:
        """`arrays` are the first page's. `shown` are the links of its first records, if it shows those."""
        super().__init__(query)
        self._arrays = arrays[:_OTHER_LISTS]
        self._first = numbered_list(self._arrays, query.list_number or 1)
        self._link = link_key(self._first.sample)
        self._pattern = None if self._link else _link_pattern(self._first.sample, shown)
        self._tabulator = Tabulator(query.settings.model)
        self._names: dict[str, str] = {}  # of the columns, by key
        self._detail_names: dict[str, str] = {}
        self._detail_keys = KeyNames()

    @property
    def columns(self) -> list[str]:
        return list(self._names.values())

    @property
    def detail_columns(self) -> list[str]:
        return list(self._detail_names.values())

    def first(self, page: ResultPage) -> Located:
        """Read the page that the arrays are from."""
        page = self._laid_out(page, self._arrays, self._first)
        if self.query.method != "auto" and page.spans:
            note = f"the source is JSON, which has no markup for {self.query.method}: its data was read as it is"
            page = page.with_warnings([ResultWarning("other-method", note)])
        return Located(self, page)

    def find(self, page: ResultPage) -> ResultPage:
        arrays = self._like_the_first(page.document)
        return self._laid_out(page, arrays, arrays[0]) if arrays else page.with_records(_NO_RECORDS)

    def next_request(self, page: ResultPage) -> Request | None:
        """The address that the data or its `Link` header states, or else that of the page's own pager."""
        if page.paging and page.paging.calls and page.paging.is_stated:
            return request_for(page, page.paging.calls[0])
        if linked := linked_by_header(page.document):
            return request_for(page, Call(linked.url, _posted(page.request)))
        return super().next_request(page)

    def page_cells(self, pages: Sequence[Page]) -> list[dict[str, Cell]]:
        return [self._detail_cells(cells) for cells in self._tabulator.page_cells(pages)]

    def _laid_out(self, page: ResultPage, arrays: Sequence[DataList], array: DataList) -> ResultPage:
        last, posted = next(reversed(array.members), None), _posted(page.request)
        paging = paging_of(array.holders, page.document.url, len(array.members), body=posted, last=last)
        page = replace(page, array=array, paging=paging)
        if not array.members:
            return page.with_records(_NO_RECORDS).with_verdict(Verdict(Kind.NO_RESULTS))
        urls = [[self._url_of(page.document, flat) for flat in one.rows] for one in arrays]
        events = _element("html", _element("body", *map(_table, arrays, urls)))
        region = page.document.rebuilt(events, html="", data=None)
        method = "feed" if is_feed(page.document.html) else METHOD
        lists = [
            Segmentation(tuple(Span(row.start, row.stop) for row in body.children), method, confidence, tuple(own))
            for body, own, confidence in zip(region.find("tbody"), urls, confidences(arrays), strict=True)
        ]
        page = replace(page, region=region, lists=[candidate for candidate in lists if candidate.spans])
        return page.with_records(lists[arrays.index(array)])

    def _with_rows(self, page: ResultPage) -> ResultPage:
        assert page.array is not None
        for key in _filled_keys(page.array.rows, self._link):
            self._name(self._names, key)
        linked = zip(page.array.rows, page.segmentation.detail_urls, strict=True)
        return replace(page, rows=[Row(self._cells(page.document, flat), url) for flat, url in linked])

    def _like_the_first(self, page: Page) -> list[DataList]:
        first = self._first

        def likeness(array: DataList) -> float:
            shared = len(array.keys & first.keys) / len(array.keys | first.keys) if array.members else 0
            return shared + (array.path == first.path) * (_SAME_KEYS if shared or not array.members else 0)

        best = max(every_array(page), key=likeness, default=None)
        is_found = best is not None and likeness(best) >= _SAME_KEYS and not says_no_results(page)
        return [replace(best, names=first.names)] if best and is_found else []

    def _url_of(self, page: Page, flat: Flat) -> str | None:
        if self._pattern:
            before, key, after = self._pattern
            return page.resolve(before + flat[key] + after) if flat.get(key) else None
        return page.resolve(flat[self._link]) if self._link and flat.get(self._link) else None

    def _cells(self, page: Page, flat: Flat) -> dict[str, Cell]:
        values = with_addresses(page, {key: value for key, value in flat.items() if value and key != self._link})
        return {self._name(self._names, key): json_cell(value) for key, value in values.items()}

    def _name(self, names: dict[str, str], key: str) -> str:
        if key not in names:
            name, taken = key, {*self._names.values(), *self._detail_names.values(), *URL_COLUMNS}
            while name in taken:
                name = f"{name}_2" if names is self._names else f"detail_{name}"
            names[key] = name
        return names[key]

    def _detail_cells(self, cells: Mapping[str, Cell]) -> dict[str, Cell]:
        return {self._name(self._detail_names, key): cell for key, cell in cells.items()}

    def _with_details(self, page: ResultPage) -> ResultPage:
        assert page.array is not None
        details = page.details
        details.takes_json = True
        linked = page.linked(page.new)
        sample = next((detail for url in linked for _, detail in details.fetch([url])), None)
        if sample is not None and sample.data is not None:
            fields = {url: self._detail_keys.rows([detail_record(detail)])[0] for url, detail in details.fetch(linked)}
            for place in page.new:
                row, flat = page.rows[place], page.array.rows[place]
                own = fields.get(row.detail_url or "", {}).items()
                # A value that repeats the list's is withheld, until its key differs in some record.
                cells = {key: json_cell(value) for key, value in own if value and flat.get(key) != value}
                row.detail_cells = self._detail_cells(cells)
                row.withheld = {(key,): json_cell(value).value for key, value in own if value and key not in cells}
            for row in page.rows:
                row.late = {name: (key,) for key, name in self._detail_names.items()}
            return page
        details.takes_json = False
        listed = self._tabulator.list_rows(page.region, page.segmentation, details)
        self._tabulator.add_details(page.region, page.spans, [listed[place] for place in page.new], details)
        for key in self._tabulator.detail_columns:
            self._name(self._detail_names, key)
        for place in page.new:
            row, read = page.rows[place], listed[place]
            row.detail_cells, row.withheld = self._detail_cells(read.detail_cells), read.withheld
            row.late = {name: read.late.get(key) for key, name in self._detail_names.items()}
        return page


def request_for(page: ResultPage, call: Call) -> Request | None:
    """The request for another page of the same data. A service may answer with HTML unless it is asked for JSON."""
    request = request_to(page.document, call.url)
    if request is None or page.fetched.data is None or is_feed(page.fetched.html):
        return request
    if call.body:
        request = replace(request, method="POST", body=call.body, content_type=page.request.content_type)
    return replace(request, accept=ACCEPTS_JSON)


def _posted(request: Request) -> bytes:
    return request.body if "json" in request.content_type else b""


def _filled_keys(flats: Sequence[Flat], link: str | None) -> list[str]:
    """In the data's own order."""
    filled = {key for flat in flats for key, value in flat.items() if value and key != link}
    return list(dict.fromkeys(key for flat in flats for key in flat if key in filled))


def _link_pattern(flats: Sequence[Flat], links: Sequence[str | None]) -> tuple[str, str, str] | None:
    """The key whose value the shown records' links have, with what stands before and after it."""
    pairs = [(flat, link) for flat, link in zip(flats, links, strict=False) if link]
    for key, value in pairs[0][0].items() if len(pairs) > 1 else ():
        before, found, after = pairs[0][1].rpartition(value or "\0")
        if found and all(f"{before}{flat.get(key)}{after}" == link for flat, link in pairs):
            return before, key, after
    return None


def _table(array: DataList, urls: Sequence[str | None]) -> list[Event]:
    """The array as a table with a row for each record, in which every value stays text."""
    link = link_key(array.sample)
    keys = _filled_keys(array.rows, link) or [link or ""]
    rows = []
    for flat, url in zip(array.rows, urls, strict=True):
        texts = [flat.get(key, "") for key in keys]
        cells = [_element("td", text=text) for text in texts]
        if url:
            cells[0] = _element("td", _element("a", text=texts[0], attrs={"href": url}))
        if not any(map(clean, texts)):  # a record has at least one leaf
            cells.append(_element("img"))
        rows.append(_element("tr", *cells))
    header = _element("tr", *(_element("th", text=key) for key in keys))
    return _element("table", _element("thead", header), _element("tbody", *rows))


def _element(tag: str, *children: list[Event], text: str = "", attrs: Mapping[str, str] = NO_ATTRS) -> list[Event]:
    return [("", tag, attrs), *chain.from_iterable(children), (text, END, NO_ATTRS)]
