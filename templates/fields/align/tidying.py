"""What gets no column of its own: controls, copies, and the odd record's extra text."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.markup import widgets
from segmenter.cues.values.kinds import has_word
from segmenter.cues.values.names import meaning_of, name_in_class, slug
from segmenter.page import Node
from segmenter.templates.fields.cells import Cell
from segmenter.templates.fields.columns import Cells, Column, by_record, cell_of, usual
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import IMAGE, WORDS, RecordPieces, are_items
from segmenter.templates.fields.split.values import Value

FEW_TEXTS = 3  # a button says one of a few things: "Add to basket", "Choose options"
_MAX_CHARACTERS = 40
_MAX_LEAVES = 3  # of a control: an icon, its words, and words for screen readers
_MOST = 0.8


def is_control(column: Column, records: int) -> bool:
    """Whether it is there to be clicked, and says nothing of the record."""
    if column.type == widgets.CONTROL:
        return column.distinct == 1 and _is_blank_input(column)
    is_everywhere = column.distinct == 1 and len(column.values) > _MOST * records
    if column.type in (widgets.ICON, IMAGE):
        if is_everywhere and not (column.is_named and column.alone):
            return True
        return column.mostly(_is_clicked) and not (column.type == IMAGE and _names_things(column))
    if column.type != WORDS or column.kind or column.styles & places.HEADING:
        return False
    if is_everywhere and records > 1 and not column.is_named:  # also an ornament, and the stars of a form
        return not has_word(column.texts[0]) or all(map(_is_button, column.sample)) or _are_controls(column)
    return _are_controls(column)


def _is_blank_input(column: Column) -> bool:
    """Whether a form control that is the same in all records is for choosing them, as "Compare" is."""
    first, is_unticked = column.sample[0].pieces[0], column.texts[0] == widgets.NO
    if column.header:
        return is_unticked and first.cell is not None and not first.cell.column and "value" in first.node.attrs
    return not column.caption or (is_unticked and len(column.values) > 1)


def _are_controls(column: Column) -> bool:
    """Whether a few words are on buttons, or on a link to another page in each record."""
    sample, texts = column.sample, column.texts
    few = column.distinct <= FEW_TEXTS and max(map(len, texts)) <= _MAX_CHARACTERS
    patterned = len(sample) > 2 and len({text.partition(" ")[0] for text in texts}) == 1  # "Compare Item A"
    if not (few or patterned) or not all(map(has_word, texts)) or texts[0][0].isdigit():
        return False
    repeats = patterned or len(column.values) >= 2 * column.distinct
    if column.mostly(partial(_is_button, repeats=repeats)):
        return not (column.is_named and column.alone and column.distinct > 1)
    if not few or not repeats or column.caption or (column.header and column.distinct > 1):
        return False
    urls = {url for url, value in zip(column.urls, sample, strict=True) if url and _is_clicked(value)}
    return len(urls) > max(column.distinct, len(sample) / 2)


def _names_things(icons: Column) -> bool:
    """Whether linked pictures each stand for a thing with a page of its own, as logos and avatars do."""
    linked = [(url, value) for url, value in zip(icons.urls, icons.sample, strict=True) if url != value.record.url]
    named = [value for url, value in linked if url and not _is_shown_too(value)]
    labels = {value.text for value in named if not _is_button(value, repeats=False)}
    return len(labels) > FEW_TEXTS and not _shared_words(labels)


def _is_shown_too(icon: Value) -> bool:
    return any(piece.type == WORDS and piece.text == icon.text for piece in icon.record.pieces)


def is_worded_link(column: Column) -> bool:
    return column.type == WORDS and all(column.urls)


def name_of_control(column: Column) -> str:
    """Its header, or what it says in every record: "Map of Oxby" and "Map of Ely" give `map_of`."""
    if column.alone and column.header:
        return slug(column.header) or "link"
    if column.type != WORDS and any(map(_is_shown_too, column.sample)):
        return "link"
    is_usual = column.texts.count(text := usual(column.texts)) > 1 or column.distinct == 1
    return slug(text if is_usual else _shared_words(column.texts)) or "link"


def _shared_words(texts: Collection[str]) -> str:
    first, *others = map(str.split, texts)
    return " ".join(word for word in first if all(word in other for other in others))


def _around(value: Value) -> list[Node]:
    """Its node, and the nearest elements that hold little else."""
    nodes: list[Node] = []
    node: Node | None = value.pieces[0].node
    while node and node.stop - node.start <= _MAX_LEAVES and len(nodes) < 5:
        nodes.append(node)
        node = node.parent
    return nodes


def _is_clicked(value: Value) -> bool:
    """Whether a link or a button is around this value alone, and not around a whole card."""
    return any(node.tag in ("a", "button") or node.attrs.get("role") == "button" for node in _around(value))


def _is_button(value: Value, *, repeats: bool = True) -> bool:
    place = value.pieces[0].place
    for node in _around(value):
        if node.tag == "button" or node.attrs.get("role") == "button":
            return True
        if place.own & places.BUTTON and (repeats or node.tag == "a"):
            return True
        if node.tag == "a":
            if url := value.record.page.link_url(node):
                if changes_state(url, node, value.text):
                    return True
            elif repeats and ("href" in node.attrs or "onclick" in node.attrs):
                return not any(map(name_in_class, node.classes))
        if repeats and node.tag == "label":
            return "for" in node.attrs or any(child.tag == "input" for child in node.children)
        place = place.parent
    return False


def without_copies(columns: Sequence[Column]) -> list[Column]:
    """Less the columns whose every value stands in another, unless the page gives them a name of their own."""
    kept: dict[Column, dict[RecordPieces, str]] = {}
    ranked = sorted(columns, key=lambda one: (not one.name, one.type != WORDS, -len(one.values), not one.is_named))
    for column in ranked:
        own = {value.record: value.text for value in column.values}
        is_chance = column.kind == "number" and column.distinct < 3  # two counts may well be equal
        originals = (other for other, texts in kept.items() if own.items() <= texts.items())
        is_copy = any(_repeats(column, other) for other in originals) or _is_caption_of_any(column, kept)
        if column.name or is_chance or not is_copy:
            kept[column] = own
    return [column for column in columns if column in kept]


def _is_caption_of_any(icons: Column, columns: Mapping[Column, Mapping[RecordPieces, str]]) -> bool:
    """Whether it is one icon that stands with a text, in just the records that have that text."""
    if icons.distinct > 1 or icons.type not in (widgets.ICON, IMAGE) or any(icons.urls):
        return False
    icon, records = icons.values[0], {value.record for value in icons.values}
    box = icon.core.node.parent or icon.core.node
    beside = (by_record(column)[icon.record] for column, texts in columns.items() if texts.keys() == records)
    return box.stop - box.start <= 2 and any(box.contains(value.core.node) for value in beside)


def _repeats(column: Column, other: Column) -> bool:
    if column.header != other.header:
        return column.values[0].pieces is other.values[0].pieces  # every cell spans both
    if column.slot and other.slot and column.kind:
        return False
    if column.kind and column.marked and other.marked and meaning_of(column.marked) != meaning_of(other.marked):
        return False  # they are equal so far, and may differ on the next page
    return not column.caption or column.caption == other.caption


def continues(column: Column, before: Column) -> bool:
    """Whether a column only holds further items of the one before it, as a second tag does."""
    if column.caption or (column.header and before.caption):
        return False
    earlier = by_record(before)
    return all(value.record in earlier and _goes_on(earlier[value.record], value) for value in column.sample)


def _goes_on(one: Value, other: Value) -> bool:
    place = one.pieces[-1].place
    if one.header != other.header or place.path != other.pieces[0].place.path or one.core.label != other.core.label:
        return False
    is_item = place.styles & (places.LINK | places.ITEM) or one.outer.own & places.CLASSED or one.kind == "prose"
    return bool(is_item) and (one.kind == other.kind or {one.kind, other.kind} == {"words", "prose"})


def extend(column: Column, more: Column) -> None:
    """Add the other column's values to the ends of its own."""
    own = by_record(column)
    for value in more.values:
        if first := own.get(value.record):
            first.pieces = [*first.pieces, *value.pieces]
            first.text = f"{first.text}{', ' if are_items(first.pieces) else ' '}{value.text}"
        else:
            column.values.append(value)


def gathered(columns: Sequence[Column]) -> Cells:
    """One cell for each record, with all its values from these columns."""
    cells: Cells = {}
    for column in columns:
        for value in column.values:
            cell = cell_of(value)
            if value.caption:
                cell = cell._replace(value=f"{value.caption}: {cell.value}")
            if before := cells.get(value.record):
                cell = Cell(f"{before.value} | {cell.value}", (*before.leaves, *cell.leaves))
            cells[value.record] = cell
    return cells
