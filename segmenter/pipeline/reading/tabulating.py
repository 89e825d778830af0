"""From a page's records to rows of named cells."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from segmenter.cues.markup.widgets import unfolded
from segmenter.page import Page, Segmentation, Span
from segmenter.pipeline.reading.details import DetailPages
from segmenter.settings import StrPath
from segmenter.templates.fields import Cell
from segmenter.templates.fields.detail_table import DetailPage, DetailTable, title_of
from segmenter.templates.fields.model import load_model
from segmenter.templates.fields.name.names import numbered
from segmenter.templates.fields.read.detail_pages import Boilerplate, boilerplate_of
from segmenter.templates.fields.read.groups import Groups, name_of_groups
from segmenter.templates.fields.table import ListTable
from segmenter.templates.links.records import record_links

_BATCH_NODES = 150_000  # about 50 MB of parsed detail pages are aligned at a time
_NAMING_PAGES = 3


@dataclass
class Row:
    """One record's filled cells. The leaves of `detail_cells` are those of its detail page."""

    cells: dict[str, Cell]
    detail_url: str | None = None
    detail_cells: dict[str, Cell] = field(default_factory=dict)
    # The values that have no column so far, and for the columns that there are by now, their keys among those.
    withheld: dict[Hashable, str] = field(default_factory=dict, kw_only=True)
    late: Mapping[str, Hashable] = field(default_factory=dict, kw_only=True)

    @property
    def address(self) -> str | None:
        """Its detail link, unless that is relative to an unknown page."""
        return self.detail_url if self.detail_url and "://" in self.detail_url else None


class Tabulator:
    """Makes the rows of one run, with the same columns on every result page."""

    def __init__(self, model: StrPath | None = None) -> None:
        self._model = model
        self._taken: set[str] = set()
        self._list = ListTable(load_model(model), self._taken)
        self._details = DetailTable(load_model(model), self._taken)
        self._headings = Groups()
        self._groups: dict[str, Hashable] = {}  # the kind of heading in each column
        self._late = ChainMap(self._list.late, self._details.late, self._groups)

    @property
    def columns(self) -> list[str]:
        return [*self._list.names, *self._groups]

    @property
    def detail_columns(self) -> list[str]:
        return list(self._details.names)

    def rows(self, page: Page, segmentation: Segmentation) -> list[Row]:
        """A row for each record, from the page alone."""
        return self.list_rows(page, with_links(page, segmentation, self._model)) if segmentation.spans else []

    def list_rows(
        self,
        page: Page,
        segmentation: Segmentation,
        details: DetailPages | None = None,
        *,
        with_details: bool = False,
        goes_on: bool = False,
        searched: Collection[str] = (),
    ) -> list[Row]:
        """The rows as the list shows them, for a segmentation that has been through `with_links`.

        `goes_on` says that the page continues the one before, and `searched` has the values of its search.
        """
        spans, urls = segmentation.spans, segmentation.detail_urls
        if details and with_details:  # their captions may name the list's columns
            list(details.fetch(url for url in urls[:_NAMING_PAGES] if url and details.may_fetch(url)))
        at_hand: dict[str | None, Page] = {
            url: own for url in urls if url and details and (own := details.at_hand(url))
        }
        found = self._list.add(page, spans, urls, at_hand, segmentation.columns, searched)
        rows = [
            Row(row.cells, url, withheld=row.withheld, late=self._late) for row, url in zip(found, urls, strict=True)
        ]
        self._add_groups(page, spans, rows, goes_on=goes_on)
        return rows

    def add_details(self, page: Page, spans: Sequence[Span], rows: Sequence[Row], details: DetailPages) -> None:
        """Fill in the detail cells of these rows, which may be only some of the page's."""
        boilerplate = boilerplate_of(page, spans, (title_of(row.cells) for row in rows))
        owners: dict[str, list[Row]] = {}
        for row in rows:
            if row.detail_url and details.may_fetch(row.detail_url):
                owners.setdefault(row.detail_url, []).append(row)
        for batch in _batches(details.fetch(owners)):
            pages = [DetailPage(unfolded(page), owners[url][0].cells) for url, page in batch]
            for (url, _), found in zip(batch, self._details.add(pages, boilerplate), strict=True):
                for row in owners[url]:
                    row.detail_cells = dict(found.cells)
                    row.withheld.update(found.withheld)

    def page_cells(self, pages: Sequence[Page]) -> list[dict[str, Cell]]:
        """The cells of detail pages that no list leads to, under the names of `detail_columns`."""
        unlisted = [DetailPage(unfolded(page), {}) for page in pages]
        return [row.cells for row in self._details.add(unlisted, Boilerplate())]

    def _add_groups(self, page: Page, spans: Sequence[Span], rows: Sequence[Row], *, goes_on: bool) -> None:
        kinds, above = self._headings.headings(page, spans, goes_on=goes_on)
        for kind in (kind for kind in kinds if kind not in self._groups.values()):
            name = numbered(name_of_groups((lines.get(kind) for lines in above), self._taken), self._taken)
            self._taken.add(name)
            self._groups[name] = kind
        for row, lines in zip(rows, above, strict=True):
            row.cells |= {name: lines[kind] for name, kind in self._groups.items() if kind in kinds and kind in lines}
            row.withheld.update({kind: cell.value for kind, cell in lines.items() if kind not in kinds})


def _batches(pages: Iterable[tuple[str, Page]]) -> Iterator[list[tuple[str, Page]]]:
    batch: list[tuple[str, Page]] = []
    nodes = 0
    for url, page in pages:
        batch.append((url, page))
        nodes += len(page.nodes)
        if nodes > _BATCH_NODES:
            yield batch
            batch, nodes = [], 0
    if batch:
        yield batch


def with_links(page: Page, segmentation: Segmentation, model: StrPath | None) -> Segmentation:
    """The segmentation with a detail URL for each record: the one that a solver's evidence gave, or else its own."""
    given = segmentation.detail_urls or [None] * len(segmentation.spans)
    if all(given):
        return segmentation
    links = record_links(page, segmentation.spans, model)
    urls = tuple(url or page.link_url(link) for url, link in zip(given, links, strict=True))
    return replace(segmentation, detail_urls=urls)
