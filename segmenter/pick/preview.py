"""The first page's table as `extract` gives it, with the place of each value."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from statistics import median
from typing import Any, NamedTuple
from urllib.parse import unquote

from segmenter.cues.markup.widgets import unfolded
from segmenter.extracting import stream
from segmenter.output.flags import with_flags
from segmenter.output.table import URL_COLUMNS
from segmenter.page import Page, Span
from segmenter.page.urls import canonical, is_web
from segmenter.passwords import without_secrets
from segmenter.pick.choices import Choices
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.results import Outcome, Record, Result
from segmenter.pipeline.streams import ReadPage
from segmenter.templates.fields import Cell
from segmenter.web.recording import Recorder

_LISTS = 10
_SAMPLE_CHARACTERS = 40
_FEWEST = 4  # rows that show what is usual
_MOST = 0.75
_LONG, _SPARE = 4, 30  # times the usual length, and characters more


class _Row(NamedTuple):
    page: Page  # the list page, or else the record's own
    span: Span
    link: str | None  # to its detail page, with any token that the table leaves out
    cells: Mapping[str, Cell]  # on `page`
    detail_cells: Mapping[str, Cell]


class Preview(NamedTuple):
    result: Result  # with every column, whatever was chosen
    rows: Sequence[_Row]
    pages: Mapping[str, Page]  # by `key_of`; with no rows, the page that has none

    @classmethod
    def read(cls, arguments: Mapping[str, Any], recorder: Recorder) -> Preview:
        """Begin the run that these arguments stand for, and end it after its first result page."""
        records: list[Record] = []
        rows: list[_Row] = []
        has_list = False
        every_column: dict[str, Any] = {**arguments, "columns": None}
        with recorder.in_use(), stream(**every_column) as run, suppress(KeyboardInterrupt):  # as `end_early` asks
            for read in run.by_page():
                if not has_list:
                    records += read.records
                    rows += _rows(read)
                has_list = has_list or isinstance(read.page, ResultPage)
                if arguments["pages"] != 1 or run.has_many_seeds:
                    recorder.site.end_early()
        pages = dict.fromkeys(row.page for row in rows) or dict.fromkeys([run.chosen.page] if run.chosen else [])
        return cls(run.result_of(records), rows, {key_of(page): page for page in pages})

    def to_dict(self, choices: Choices) -> dict[str, Any]:
        """For the page. `choices` are fitted to the table's columns."""
        result, keys = self.result, {page: key for key, page in self.pages.items()}
        columns = choices.columns or [(name, name) for name in result.header]
        plain = [record.to_dict() for record in result]
        values = [[row.get(old) or "" for row in plain] for _, old in columns]
        detailed = {name for row in self.rows for name in row.detail_cells}
        return {
            "choices": asdict(choices),
            "url": unquote(without_secrets(next((page.url for page in self.pages.values()), ""))),
            "page": next(iter(self.pages), None),
            "columns": [
                {
                    "name": new,
                    "source": old,
                    "isDetail": old in detailed,
                    "isFixed": old == "page_url" or old in result.search_columns,
                    "isAddress": old in URL_COLUMNS,
                    "values": own,
                    "leaves": [_leaves(row, old) for row in self.rows],
                    "doubts": doubts(own) if old not in detailed else {},
                }
                for (new, old), own in zip(columns, values, strict=True)
            ],
            "rows": [{"page": keys[row.page], "span": row.span, "hasLink": bool(row.link)} for row in self.rows],
            "lists": self._lists(),
            "confidence": result.confidence,
            "isFailed": bool(result.failed),
            **remarks(result),
        }

    def _lists(self) -> list[dict[str, Any]]:
        chosen = self.result.chosen
        return [
            {
                "records": len(spans := found.segmentation.spans),
                "sample": found.page.text(*spans[0])[:_SAMPLE_CHARACTERS],
                "isChosen": chosen is not None and spans == chosen.segmentation.spans,
            }
            for found in self.result.lists[:_LISTS]
        ]


def remarks(outcome: Outcome) -> dict[str, list[str]]:
    """The warnings and notes in the command's words."""
    return {"warnings": list(map(with_flags, outcome.warnings)), "notes": list(map(with_flags, outcome.notes))}


def key_of(page: Page) -> str:
    """It stays the same from run to run, so that the browser need not load the page again."""
    described = f"{page.url} {len(page.nodes)} {len(page.leaves)} {page.text()}"
    return hashlib.sha256(described.encode("utf-8", "replace")).hexdigest()[:16]


def _rows(read: ReadPage) -> list[_Row]:
    if isinstance(read.page, Page):
        page, (listed, detailed) = unfolded(read.page), read.cells[0]
        return [_Row(page, Span(0, len(page.leaves)), None, {**listed, **detailed}, {})]
    return [
        _Row(read.page.region, read.page.spans[place], read.page.rows[place].detail_url, *cells)
        for place, cells in zip(read.page.new, read.cells, strict=True)
    ]


def _leaves(row: _Row, name: str) -> Sequence[int]:
    page = row.page
    if name == "detail_url" and row.link:
        links = ((leaf, page.link_url(leaf.link)) for leaf in page.leaves[slice(*row.span)] if leaf.link)
        return [leaf.index for leaf, url in links if url and (url == row.link or canonical(url) == canonical(row.link))]
    if (cell := row.cells.get(name)) is None:
        return row.detail_cells[name].leaves if name in row.detail_cells else ()
    if cell.leaves:
        return cell.leaves
    if cell.node is None:  # a value of JSON, which is shown as a table
        return [leaf.index for leaf in page.leaves[slice(*row.span)] if leaf.text == cell.value][:1]
    return list(range(page.nodes[cell.node].start, page.nodes[cell.node].stop))


def doubts(values: Sequence[str]) -> dict[int, str]:
    """For the cells that look unlike the rest of their column, why. That only orders the rows on the page."""
    filled = [value for value in values if value]
    if len(filled) < _FEWEST:
        return {}
    kinds = [_kind(value) if value else "" for value in values]
    usual, count = Counter(filter(None, kinds)).most_common(1)[0]
    longest = _LONG * median(map(len, filled)) + _SPARE
    found = {}
    for row, (value, kind) in enumerate(zip(values, kinds, strict=True)):
        if not value and len(filled) >= _MOST * len(values):
            found[row] = "Empty, where most rows have a value"
        elif value and kind != usual and count >= _MOST * len(filled) and "mixed" not in (kind, usual):
            found[row] = f"This is {kind}, where most rows have {usual}"
        elif len(value) > longest and kind != "an address":
            found[row] = "Far longer than in most rows"
    return found


def _kind(value: str) -> str:
    digits, letters = sum(map(str.isdigit, value)), sum(map(str.isalpha, value))
    if is_web(value):
        return "an address"
    return "text" if not digits else "a number" if letters <= digits else "mixed"
