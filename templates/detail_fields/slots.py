"""The columns of a group of detail pages. Each page is read as one large record."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from segmenter.cues.captions import COLONS, could_be_caption, split_caption
from segmenter.cues.values import has_word
from segmenter.page import Page
from segmenter.page.tokens import words
from segmenter.templates.columns.captions import Bond, Field
from segmenter.templates.columns.cells import columns_of
from segmenter.templates.columns.column import Cell, Column
from segmenter.templates.columns.markup_names import from_identifier
from segmenter.templates.columns.parts import HEADINGS, Part, Record
from segmenter.templates.columns.template import find_fields
from segmenter.templates.columns.tidying import merge_halves, without_copies
from segmenter.templates.detail_fields.content import Frame, content_of
from segmenter.templates.detail_fields.linked_data import linked_data

_MIN_FILLED = 0.3  # of pages, for a slot with no caption: rarer ones are the quirks of a page
_MIN_FILLED_CAPTIONED = 0.05
_REPEATED, _USUAL = 0.9, 0.5
_MAX_PICTURES = 2
_LEADS_AWAY = re.compile(r"(?:prev(?:ious)?|next|related|see also|share)\b", re.IGNORECASE)
_DESCRIPTION_CLASS = re.compile(r"(?:description|abstract|synopsis|articleBody)$", re.IGNORECASE)
_SAMPLE = 10
_SMALL = 8  # text leaves


@dataclass(eq=False)
class DetailRecord(Record):
    listed: Mapping[str, str] = field(default_factory=dict)  # the record's values on the list page, folded
    linked: Mapping[str, str] = field(default_factory=dict)


def title_of(cells: Mapping[str, Cell]) -> str:
    return next((cells[name].value for name in ("title", "name", "subject") if name in cells), "")


def read_detail(page: Page, frame: Frame, cells: Mapping[str, Cell]) -> DetailRecord:
    """A detail page as a record. `cells` are those that the list page gave."""
    listed = {name: _folded(cell.value) for name, cell in cells.items()}
    tops = page.find("body")[:1] or [page.root]
    return DetailRecord(
        page,
        content_of(page, frame, title_of(cells)),
        tops,
        url=page.url,
        whole_page=True,
        title=title_of(cells),
        listed=listed,
        linked=linked_data(page),
    )


def detail_columns(records: Sequence[Record]) -> list[Column]:
    """The slots that hold something of each record's own, less what the list already shows."""
    count = len(records)
    fields = find_fields(records, _is_settled)
    origins = {
        column: found
        for found in merge_halves(_one_for_each_caption(fields), count)
        if len(found.parts) >= (_MIN_FILLED_CAPTIONED if found.bond is Bond.MARKED else _MIN_FILLED) * count
        for column in columns_of(found, count, with_links=False)
        if _tells(column, found, count)
    }
    gallery = [column for column in origins if column.source == "image" and not column.caption][_MAX_PICTURES:]
    columns = without_copies([column for column in origins if column not in gallery])
    for column in _linked_columns(records):
        if _is_varied(column, count) and not any(_says_the_same(column, other) for other in columns):
            columns.append(column)
    return _without_listed(columns, {column for column, found in origins.items() if found.bond is Bond.MARKED})


def _one_for_each_caption(fields: Sequence[Field]) -> list[Field]:
    """A caption is one field wherever a page shows it. Where it comes again and again, take its first value."""
    by_caption: dict[str, dict[Record, list[Part]]] = {}
    for found in fields:
        if found.bond is Bond.MARKED:
            for part in found.parts:
                if part.texts:
                    by_caption.setdefault(found.caption.casefold(), {}).setdefault(part.record, []).append(part)
    kept = []
    for found in fields:
        if found.bond is not Bond.MARKED or not any(part.texts for part in found.parts):
            kept.append(found)
        elif pages := by_caption.pop(found.caption.casefold(), None):
            shown = [sorted(parts, key=lambda part: part.start) for parts in pages.values()]
            kept.append(replace(found, parts=[parts[0] for parts in shown]))
            # Twice on every page is two fields, such as the buyer's and the seller's name.
            if all(len(parts) == 2 for parts in shown):
                kept.append(replace(found, parts=[parts[1] for parts in shown]))
    return kept


def _is_settled(found: Field) -> bool:
    parts = found.parts
    return _is_shared(parts) or _is_captioned_value(found) or _is_inner_list(parts) or _is_description(parts)


def _is_description(parts: Sequence[Part]) -> bool:
    """A box that calls itself a description, and holds paragraphs with no captions or properties among them."""
    first = parts[0]
    if first.members or not any(map(_DESCRIPTION_CLASS.search, first.classes)):
        return False
    for part in parts[:_SAMPLE]:
        children = [child for child in part.children() if child.texts]
        if children and (children[0].tag in HEADINGS or any(child.tag in ("table", "dl") for child in children)):
            return False
        paragraphs = sum(len(child.text) for child in children if child.tag == "p" or child.is_text)
        if paragraphs < 0.7 * len(part.text):
            return False
    return not any(leaf.text[-1] in COLONS and len(leaf.text) < 30 for leaf in first.text_leaves())


def _is_shared(parts: Sequence[Part]) -> bool:
    """A large block that is the same on all pages."""
    first = parts[0]
    if len(first.texts) <= _SMALL or len(parts) < 3 or any(len(part.texts) != len(first.texts) for part in parts):
        return False
    return all(part.text == first.text for part in parts[1:])


def _is_captioned_value(found: Field) -> bool:
    """What stands after a caption is one value, unless it has captions or other template text of its own."""
    parts = found.parts[:_SAMPLE]
    if not found.bond or max(len(part.texts) for part in parts) > 3 * _SMALL:
        return False
    texts = Counter(leaf.text for part in parts for leaf in part.text_leaves())
    captions = sum(count for text, count in texts.items() if text[-1] in COLONS or split_caption(text)[0])
    shared = sum(count for text, count in texts.items() if count >= len(parts) > 2 and has_word(text))
    return 2 * (captions + shared) < len(parts) or (len(texts) == 1 and found.bond is Bond.MARKED)


def _is_inner_list(parts: Sequence[Part]) -> bool:
    """A list of plain items, or a table with a row for each of several things."""
    parts = parts[:_SAMPLE]
    if parts[0].members or parts[0].tag not in ("ul", "ol", "table"):
        return False
    if parts[0].tag == "table":
        return 2 * sum(map(_has_a_row_for_each, parts)) > len(parts)
    items = [item for part in parts for item in part.children() if item.texts]
    openings = Counter(item.first_text for item in items if len(item.texts) > 1 and could_be_caption(item.first_text))
    if 2 * sum(count for count in openings.values() if count >= max(2, _USUAL * len(parts))) > len(items):
        return False  # the items are captions with their values
    plain = sum(
        len(item.texts) <= 3 and not any(colon in item.text[:40] for colon in COLONS) and item.key == items[0].key
        for item in items
    )
    worded = sum(item.look in ("words", "prose") or item.text.count(" ") > 1 for item in items)
    return min(plain, worded) > 0.8 * len(items) and len({len(part.node.children) for part in parts}) > (len(parts) > 1)


def _has_a_row_for_each(table: Part) -> bool:
    rows = [row for section in table.node.children for row in section.children if row.tag == "tr"]
    if len(rows) < 2 or len(rows[0].children) < 3 or len(rows[1].children) < 3:
        return False
    return all(cell.tag == "th" for cell in rows[0].children) and not any(
        leaf.text[-1] in COLONS for leaf in table.text_leaves(20)
    )


def _tells(column: Column, found: Field, pages: int) -> bool:
    """Whether a column says something of the record, and not of the site."""
    distinct = len(set(column.values()))
    if column.source == "image":
        return _is_varied(column, pages) and 2 * distinct > len(column.cells)
    if column.source != "text":
        return bool(found.bond)
    first = column.parts[0]
    if _LEADS_AWAY.match(column.caption) and first.text_leaves()[-1].link:
        return False
    if found.bond is Bond.MARKED or column.caption != found.caption:
        return _is_varied(column, pages) or (len(first.text) < 80 and len(first.texts) <= 3)
    tags = {node.tag for node in first.around(first.text_leaves(1)[0])}
    headline = not tags.isdisjoint(HEADINGS) or "th" in tags
    if pages == 1:
        furniture = (headline and "h1" not in tags) or all(leaf.link for leaf in first.text_leaves())
        return bool(found.bond) or not furniture
    # A few wordings of a subheading or a lead-in are the template's variants.
    return distinct > (min(3, len(column.cells) - 1) if headline and not found.bond else 1)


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
        yield Column(cells, caption="_".join(map(from_identifier, steps)), own_caption=True)


def _folded(value: str) -> str:
    return "".join(words(value[:300]))


def _says_the_same(column: Column, other: Column) -> bool:
    same = sum(
        record in other.cells and _folded(other.cells[record].value) == _folded(cell.value)
        for record, cell in column.cells.items()
    )
    return same >= _REPEATED * len(column.cells)


def _without_listed(columns: Sequence[Column], marked: set[Column]) -> list[Column]:
    """Drop what repeats a column of the list. Of two captioned fields with its values, only one can be that column."""
    kept = []
    matched: set[str] = set()
    for column in columns:
        name = _listed_as(column)
        captioned = column in marked
        if name is None or (captioned and name in matched):
            kept.append(column)
        elif captioned:
            matched.add(name)
    return kept


def _listed_as(column: Column) -> str | None:
    matches: Counter[str] = Counter()
    for record, cell in column.cells.items():
        if isinstance(record, DetailRecord):
            value = _folded(cell.value)
            matches.update(name for name, listed in record.listed.items() if listed == value)
    return next((name for name, count in matches.most_common(1) if count >= _REPEATED * len(column.cells)), None)
