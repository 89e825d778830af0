"""Lists and tables inside a record or a detail page. Each becomes one piece, and so one cell."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from segmenter.cues.markup.captions import COLONS
from segmenter.cues.markup.table_rows import is_header_row, shown_cells
from segmenter.cues.values.kinds import CURRENCY, has_digit, has_word, kind_of, letter_runs
from segmenter.page import Gap, Node, Page
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.grids import GridCell
from segmenter.templates.fields.read.pieces import (
    IMAGE,
    LIST,
    MARK,
    PICTURES,
    WORDS,
    Piece,
    RecordPieces,
    are_items,
    parts_of,
    text_of,
)
from segmenter.templates.fields.read.recurring import RecurringParts

_MIN_ITEMS = 3
_ALIKE = 0.5  # of the paths in two items
_ENOUGH_RECORDS = 4  # to show that a text does not recur
_CAPTION_CHARACTERS = 80
_MIN_PAGES = 3  # to see that a list always has the same items
_MOST_FACTS = 6


class _Item(NamedTuple):
    node: Node
    extent: slice  # of the record's pieces
    texts: list[Piece]
    paths: frozenset[int]

    @property
    def place(self) -> places.Place:
        return self.texts[0].place_of(self.node)


class _Run(NamedTuple):
    """Siblings that are alike, and have several fields each."""

    record: RecordPieces
    items: list[_Item]
    place: places.Place  # of the items


def headed_rows(page: Page, table: Node) -> list[Node]:
    """The rows of a table whose first row names its columns. Empty for any other table."""
    rows = [row for section in table.children for row in section.children if row.tag == "tr" and row.stop > row.start]
    if len(rows) < 2 or not is_header_row(rows[0]) or len(shown_cells(rows[0])) < 2:
        return []
    cells = rows[1].children
    if len(cells) < 2 or any(page.leaves[row.start].text.endswith(tuple(COLONS)) for row in rows[:2]):
        return []
    return [] if cells[0].tag == "th" and len(cells) == 2 else rows  # captions, with their values


def fold_tables(record: RecordPieces, tables: Sequence[Node]) -> None:
    """Put one piece in the place of each of these tables. They are in page order."""
    outermost: list[Node] = []
    for table in tables:
        if not (outermost and outermost[-1].contains(table)) and not record.is_titled_in(table):
            outermost.append(table)
    for table in reversed(outermost):
        if item := _item(record, table):
            _fold(record, [item])


def fold_in_records(records: Sequence[RecordPieces], recurring: RecurringParts) -> None:
    """Fold the tables and the lists inside the records of a result page."""
    recurring.read(records)
    if tables := [table for table in records[0].page.find("table") if table.start < table.stop]:
        _fold_inner_tables(records, tables)
    fold_lists(records, detail=False)


def _fold_inner_tables(records: Sequence[RecordPieces], tables: Sequence[Node]) -> None:
    """Fold the tables with a header row, and those that share a column with other values."""
    starts = [table.index for table in tables]
    inner: defaultdict[RecordPieces, list[tuple[Node, tuple[str, ...]]]] = defaultdict(list)  # with their headers
    for record in (record for record in records if record.pieces):
        first, last = record.pieces[0].node, record.pieces[-1].node
        for table in tables[bisect_left(starts, first.index) : bisect_left(starts, last.index)]:
            cell = record.pieces[record.within(table).start].cell
            if not cell or cell.node.contains(table):
                inner[record].append((table, cell.headers if cell else ()))
    heights: defaultdict[str, set[int]] = defaultdict(set)
    for table, headers in (pair for own in inner.values() for pair in own):
        if headers:
            rows = [row for section in table.children for row in section.children]
            heights[headers[0]].add(sum(len(shown_cells(row)) > 1 for row in rows))
    varied = {header for header, own in heights.items() if len(own - {0}) > 1}
    for record, own in inner.items():
        folded = [table for table, headers in own if headed_rows(record.page, table) or varied.intersection(headers)]
        fold_tables(record, folded)


def fold_lists(records: Sequence[RecordPieces], *, detail: bool) -> None:
    """Put one piece in the place of each run of like items, such as reviews or showings. Captioned facts are none."""
    by_place: defaultdict[int, list[_Run]] = defaultdict(list)
    for run in (run for record in records for run in _runs(record)):
        by_place[run.place.path].append(run)
    lists: list[_Run] = []
    for runs in by_place.values():
        sizes = {len(run.items) for run in runs}
        is_fixed = len(sizes) == 1 and len({run.record for run in runs}) == len(records)
        if max(sizes) < _MIN_ITEMS or (is_fixed and not detail):
            continue
        recurrence = Counter(text for _, text in {(run.record, text) for run in runs for text in _labels(run)})
        listed = [run for run in runs if not _are_facts(run, recurrence, len(records))]
        if long := [run for run in listed if len(run.items) >= _MIN_ITEMS]:
            lists += listed + (_lone_items(records, runs, long[0]) if len(listed) == len(runs) else [])
    by_record: defaultdict[RecordPieces, list[list[_Item]]] = defaultdict(list)
    for run in sorted(lists, key=lambda run: (run.items[0].extent.start, -run.items[-1].extent.stop)):
        own = by_record[run.record]
        if not own or own[-1][-1].extent.stop <= run.items[0].extent.start:
            own.append(run.items)
    for record, own in by_record.items():
        for items in reversed(own):
            _fold(record, items)


def _item(record: RecordPieces, node: Node) -> _Item | None:
    extent = record.within(node)
    texts = [piece for piece in record.pieces[extent] if piece.type in (WORDS, LIST)]
    return _Item(node, extent, texts, frozenset([piece.place.path for piece in texts])) if texts else None


def _runs(record: RecordPieces) -> Iterator[_Run]:
    """Their parents are where two texts with one path meet."""
    last: dict[int, Node] = {}
    parents: dict[Node, None] = {}
    for piece in record.pieces:
        if piece.type == WORDS:
            if (before := last.get(piece.place.path)) is not None and before.parent is not piece.node.parent:
                parents[before.common_ancestor(piece.node)] = None
            last[piece.place.path] = piece.node
    for parent in parents:
        if parent.depth <= record.holder.depth or parent.tag == "p" or parent.stop - parent.start < 4:
            continue
        runs: list[list[_Item]] = [[]]
        for item in filter(None, (_item(record, child) for child in parent.children)):
            if not _has_fields(record, item):
                runs.append([])
            elif runs[-1] and not _are_alike(runs[-1][-1], item):
                runs.append([item])
            else:
                runs[-1].append(item)
        yield from (_Run(record, items, items[0].place) for items in runs if len(items) > 1)


def _has_fields(record: RecordPieces, item: _Item) -> bool:
    """Whether it has texts on several lines or in several classes, within one cell. A sentence with a link has not."""
    texts = item.texts
    if len(texts) < (3 if item.node.tag == "td" else 2) or item.node.tag == "p" or record.is_titled_in(item.node):
        return False
    if (texts[0].cell and not texts[0].cell.node.contains(item.node)) or not any(has_word(one.text) for one in texts):
        return False
    if any(piece.gap >= Gap.LINE for piece in texts[1:]):
        return True
    return len(item.paths) > 1 and all(piece.place.parent.own & (places.CLASSED | places.TIME) for piece in texts[:2])


def _are_alike(one: _Item, other: _Item) -> bool:
    return one.node.tag == other.node.tag and len(one.paths & other.paths) >= _ALIKE * len(one.paths | other.paths)


def _labels(run: _Run) -> dict[str, _Item]:
    """The texts that could be their item's caption, and that no other item has. One may follow a number."""
    counts = Counter([text for item in run.items for text in {piece.text for piece in item.texts}])
    labels = {}
    for item in run.items:
        piece = item.texts[0] if letter_runs(item.texts[0].text) and not kind_of(item.texts[0].text) else item.texts[-1]
        is_link = piece.place.styles & places.LINK and piece.place.parent.parent.tag != "th"
        if counts[piece.text] == 1 and len(piece.text) < _CAPTION_CHARACTERS and not (is_link or kind_of(piece.text)):
            labels[piece.text] = item
    return labels


def _are_facts(run: _Run, recurrence: Counter[str], records: int) -> bool:
    """Whether the items are different fields, each with its caption or heading."""
    if 2 * sum(_is_offer(run.record.pieces[item.extent]) for item in run.items) > len(run.items):
        return False
    labels = _labels(run)
    sure = [
        text
        for text, item in labels.items()
        if recurrence[text] > 1
        or text[-1] in COLONS
        or item.texts[0].place.styles & places.TERM
        or (records < _ENOUGH_RECORDS and (len(item.texts) == 2 or _is_titled(item)))
    ]
    return 3 * len(sure) > len(run.items) and 2 * len(labels) >= len(run.items)


def _is_offer(pieces: Sequence[Piece]) -> bool:
    has_picture = any(piece.type == IMAGE and piece.leaf and piece.leaf.link for piece in pieces)
    return has_picture and any(CURRENCY.search(piece.text) for piece in pieces)


def _is_titled(item: _Item) -> bool:
    return bool(item.texts[0].place.styles & (places.HEADING | places.BOLD))


def _lone_items(records: Sequence[RecordPieces], runs: Sequence[_Run], like: _Run) -> list[_Run]:
    """The lists of one item, in the records that have no longer one."""
    found = []
    paths, having = like.items[0].paths, {run.record for run in runs}
    for record in (record for record in records if record not in having):
        pieces = [piece for piece in record.pieces if piece.place.path in paths and piece.type == WORDS]
        tops = {piece.node_at(like.place) for piece in pieces}
        item = _item(record, tops.pop()) if len(tops) == 1 else None
        if item and _has_fields(record, item) and _are_alike(like.items[0], item):
            found.append(_Run(record, [item], like.place))
    return found


def _fold(record: RecordPieces, items: Sequence[_Item]) -> None:
    """Put one piece in the place of these items."""
    texts = [text_of([piece for piece in record.pieces[item.extent] if piece.type not in PICTURES]) for item in items]
    first, extent = items[0].texts[0], slice(items[0].extent.start, items[-1].extent.stop)
    parts = tuple(parts_of(record.pieces[extent]))
    nodes, place = tuple([item.node.index for item in items]), items[0].place
    record.pieces[extent] = [
        Piece("; ".join(texts), LIST, items[0].node, place, Gap.BLOCK, first.leaf, first.cell, parts, nodes)
    ]


class _PlainList(NamedTuple):
    """A list on a detail page that has one text in each item."""

    record: RecordPieces
    start: int  # in its pieces
    items: list[list[Piece]]


def fold_plain_lists(records: Sequence[RecordPieces]) -> None:
    """Make one piece of each list of links, and of each whose length varies. Keep apart the items of a row of facts."""
    alike: defaultdict[tuple[int, str], list[_PlainList]] = defaultdict(list)
    for record in records:
        for found in _plain_lists(record):
            parent = found.items[0][0].node.common_ancestor(found.items[-1][0].node)
            ids = (box.attrs["id"].rstrip("0123456789") for box in islice(parent.ancestors(), 3) if "id" in box.attrs)
            alike[found.items[0][0].place.path, next(ids, "")].append(found)
    folded = []
    for lists in alike.values():
        if len(lists) >= _MIN_PAGES and _are_rows_of_facts(lists):
            for found in lists:
                _set_apart(found)
        else:
            is_varied = len({len(found.items) for found in lists}) > 1
            folded += [found for found in lists if is_varied or len(found.items) > _MOST_FACTS or _are_links(found)]
    for record, start, items in sorted(folded, key=lambda found: -found.start):
        parts = tuple([piece for item in items for piece in item])
        text = text_of(parts) if are_items(parts) else "; ".join(map(text_of, items))
        first = parts[0]
        piece = Piece(text, WORDS, first.node, first.place, first.gap, first.leaf, first.cell, parts)
        record.pieces[start : start + len(parts)] = [piece]


def _plain_lists(record: RecordPieces) -> Iterator[_PlainList]:
    for node in record.page.find("ul", "ol"):
        extent = record.within(node)
        pieces = record.pieces[extent]
        if len(pieces) < 2 or any(piece.type not in (WORDS, MARK) or piece.parts for piece in pieces):
            continue
        items = [item for child in node.children if (item := record.pieces[record.within(child)])]
        is_plain = len(items) > 1 and all(map(_is_plain, items))
        if is_plain and not record.is_titled_in(node) and not _are_figures_with_icons(record, node):
            yield _PlainList(record, extent.start, items)


def _are_figures_with_icons(record: RecordPieces, holder: Node) -> bool:
    """Whether each item of a list has an icon of its own and a number, as those for a telephone and a fax have."""
    items = [item for item in holder.children if item.children and has_digit(record.page.text_of(item))]
    icons = {tuple(first.attrs.values()) for item in items if (first := item.children[0]).start == first.stop}
    return 2 * len(icons) > len(holder.children) and len(icons) == len(items)


def _is_plain(item: Sequence[Piece]) -> bool:
    """Whether it is one line, with no caption."""
    if any(piece.text[-1] in COLONS for piece in item) or any(piece.gap >= Gap.LINE for piece in item[1:]):
        return False
    return len(item) == 1 or item[0].place.parent.tag in ("li", "a")


def _are_links(found: _PlainList) -> bool:
    return all(item[0].leaf and item[0].leaf.link for item in found.items)


def _are_rows_of_facts(lists: Sequence[_PlainList]) -> bool:
    """Whether all have as many items, and at each place the texts vary around words that only that place has."""
    if len({len(found.items) for found in lists}) > 1 or len(lists[0].items) > _MOST_FACTS or _are_links(lists[0]):
        return False
    texts = [[text_of(item) for item in place] for place in zip(*(found.items for found in lists), strict=True)]
    shared = [frozenset.intersection(*(frozenset(letter_runs(text)) for text in own)) for own in texts]
    return all(shared) and len(set(shared)) == len(shared) and 2 * sum(len(set(own)) > 1 for own in texts) > len(texts)


def _set_apart(found: _PlainList) -> None:
    for number, item in enumerate(found.items):
        cell = GridCell(item[0].node.common_ancestor(item[-1].node), number, (), number + 1)
        for piece in item:
            piece.cell = piece.cell or cell
