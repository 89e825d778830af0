"""The columns of a group of detail pages. Each page is read as one large record."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from segmenter.page import Page
from segmenter.page.tokens import words
from segmenter.templates.columns.cells import Cell, Column, columns_of
from segmenter.templates.columns.kinds import COLONS, split_caption
from segmenter.templates.columns.names import from_identifier
from segmenter.templates.columns.parts import Record
from segmenter.templates.columns.template import Field, find_fields
from segmenter.templates.columns.tidying import merge_halves, without_copies
from segmenter.templates.detail_fields.content import Frame, content_of
from segmenter.templates.detail_fields.linked_data import linked_data

_MIN_FILLED = 0.3  # of pages, for a slot with no caption: rarer ones are the quirks of a page
_MIN_FILLED_CAPTIONED = 0.05
_REPEATED = 0.9
_SMALL = 8  # text leaves


@dataclass(eq=False)
class DetailRecord(Record):
    listed: Mapping[str, str] = field(default_factory=dict)  # the record's values on the list page, folded
    linked: Mapping[str, str] = field(default_factory=dict)


def read_detail(page: Page, frame: Frame, cells: Mapping[str, Cell]) -> DetailRecord:
    """A detail page as a record. `cells` are those that the list page gave."""
    title = next((cells[name].value for name in ("title", "name") if name in cells), "")
    listed = {name: _folded(cell.value) for name, cell in cells.items()}
    tops = page.find("body")[:1] or [page.root]
    return DetailRecord(
        page, content_of(page, frame, title), tops, url=page.url, listed=listed, linked=linked_data(page)
    )


def detail_columns(records: Sequence[Record]) -> list[Column]:
    """The slots that hold something of each record's own, less what the list already shows."""
    fields = merge_halves(find_fields(records, _is_settled), len(records))
    columns = [
        column
        for found in fields
        if len(found.parts) >= (_MIN_FILLED_CAPTIONED if found.direct else _MIN_FILLED) * len(records)
        for column in columns_of(found, with_links=False)
        if _tells(column, found, len(records))
    ]
    columns = without_copies(columns)
    for column in _linked_columns(records):
        if _is_varied(column, len(records)) and not any(_says_the_same(column, other) for other in columns):
            columns.append(column)
    return [column for column in columns if not _repeats_the_list(column)]


def _is_settled(found: Field) -> bool:
    """A large block that all pages share, or the value of a caption with no further captions in it."""
    first = found.parts[0]
    if len(first.texts) > _SMALL and len(found.parts) > 1:
        if all(len(part.texts) == len(first.texts) and part.text == first.text for part in found.parts[1:]):
            return True
    if not found.direct or max(len(part.texts) for part in found.parts) > 3 * _SMALL:
        return False
    openings = Counter(leaf.text for part in found.parts[:10] for leaf in part.text_leaves() if not leaf.link)
    captions = sum(count for text, count in openings.items() if text[-1] in COLONS or split_caption(text)[0])
    shared = sum(count for text, count in openings.items() if count >= min(len(found.parts), 10) > 2 and len(text) > 3)
    return 2 * (captions + shared) < len(found.parts[:10])


def _tells(column: Column, found: Field, pages: int) -> bool:
    if column.source == "image":
        return _is_varied(column, pages) and 2 * len(set(column.values())) > len(column.cells)
    if column.source != "text":
        return found.direct
    captioned = found.direct or column.caption != found.caption
    if not _is_varied(column, pages):
        return captioned and len(column.values(1)[0]) < 80 and len(found.parts[0].texts) <= 3
    return captioned or pages > 1 or not all(leaf.link for leaf in column.parts[0].text_leaves())


def _is_varied(column: Column, pages: int) -> bool:
    return pages == 1 or len(set(column.values())) > 1


def _linked_columns(records: Sequence[Record]) -> Iterator[Column]:
    paths: dict[str, dict[Record, Cell]] = {}
    for record in records:
        for path, value in record.linked.items() if isinstance(record, DetailRecord) else ():
            paths.setdefault(path, {})[record] = Cell(value, (), f"@ld:{path}")
    for path, cells in paths.items():
        steps = [step for step in path.split(".") if step not in ("offers", "aggregateRating", "priceSpecification")]
        steps = steps[:-1] if len(steps) > 1 and steps[-1] == "name" else steps[-2:]
        yield Column(cells, fixed_name="_".join(map(from_identifier, steps)) or "value")


def _folded(value: str) -> str:
    return "".join(words(value[:300]))


def _says_the_same(column: Column, other: Column) -> bool:
    same = sum(
        record in other.cells and _folded(other.cells[record].value) == _folded(cell.value)
        for record, cell in column.cells.items()
    )
    return same >= _REPEATED * len(column.cells)


def _repeats_the_list(column: Column) -> bool:
    matches: Counter[str] = Counter()
    for record, cell in column.cells.items():
        if isinstance(record, DetailRecord):
            value = _folded(cell.value)
            matches.update(name for name, listed in record.listed.items() if listed == value)
    return max(matches.values(), default=0) >= _REPEATED * len(column.cells)
