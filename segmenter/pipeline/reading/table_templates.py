"""Between a run's other tables and what a site template stores of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from segmenter.cues.markup.paths import ElementPath
from segmenter.page import Page, Span
from segmenter.pipeline.reading.tabulating import Row
from segmenter.solvers.tables.items import Header, ItemRule
from segmenter.templates.selectors.fields import Field, MatchedRecords
from segmenter.templates.site.learn import Wanted, learn_columns
from segmenter.templates.site.template import Items, TableTemplate

_TELLING = 3  # records; fewer may all lack a value by chance


class Sample(NamedTuple):
    """Some of a table's records, with the rows that were inferred for them."""

    page: Page
    spans: Sequence[Span]
    rows: Sequence[Row]


def learn_fields(sample: Sample, columns: Sequence[str]) -> tuple[tuple[Field, ...], Field | None, Sequence[str]]:
    """The fields of the columns and of the detail link, and what they do not reproduce."""
    page, spans, rows = sample
    cells, links = [row.cells for row in rows], [row.detail_url for row in rows]
    template = learn_columns(MatchedRecords.of(page, spans), cells, links, Wanted(columns))
    return template.columns, template.detail_link, template.warnings


def read_table(table: TableTemplate, page: Page, spans: Sequence[Span]) -> tuple[list[Row], list[str]]:
    """The rows of these records, and the names of the required columns that none of them has a value for."""
    records = MatchedRecords.of(page, spans)
    columns = {field.name: records.cells(field) for field in table.columns}
    links = records.cells(table.detail_link) if table.detail_link else [None] * len(spans)
    rows = [
        Row({name: cell for name, cells in columns.items() if (cell := cells[at])}, link and page.resolve(link.value))
        for at, link in enumerate(links)
    ]
    required = (field.name for field in table.columns if field.filled == 1 and len(spans) >= _TELLING)
    return rows, [name for name in required if not any(columns[name])]


def items_of(kind: Header | ItemRule) -> Items:
    if not isinstance(kind, ItemRule):
        return Items(header=kind)
    steps = [" ".join([tag, *sorted(classes)]) for tag, classes in zip(*kind.path, strict=True)]
    return Items(path=tuple(reversed(steps)), texts=tuple(sorted(kind.fields)), siblings=kind.length)


def kind_of(items: Items) -> Header | ItemRule:
    if items.header:
        return items.header
    steps = [step.split() for step in reversed(items.path)]
    path = ElementPath(tuple(step[0] for step in steps), tuple(frozenset(step[1:]) for step in steps))
    return ItemRule(path, frozenset(items.texts), items.siblings)
