"""What gets no column of its own: controls, copies, and the odd record's extra text."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.markup import widgets
from segmenter.cues.values.kinds import has_word
from segmenter.cues.values.names import meaning_of, name_in_class, slug
from segmenter.page import Node
from segmenter.templates.fields.cells import Cell
from segmenter.templates.fields.columns import Cells, Column, cell_of, usual, without
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import IMAGE, WORDS, are_items, text_of
from segmenter.templates.fields.split.values import Value

FEW_TEXTS = 3  # a button says one of a few things: "Add to basket", "Choose options"
_MAX_CHARACTERS = 40
_MAX_LEAVES = 3  # of a control: an icon, its words, and words for screen readers
_MOST = 0.8
_STARS = 5


def is_control(column: Column, records: int) -> bool:
    """Whether its words are there to be clicked, and say nothing of the record."""
    sample, is_named = column.sample, bool(column.header or column.caption)
    if column.type == widgets.CONTROL:
        is_choice = column.texts[0] == widgets.NO and len(column.values) > 1  # such as "Compare"
        first = sample[0].pieces[0]
        selects_row = first.cell is not None and not first.cell.column and "value" in first.node.attrs
        if column.header:
            return column.distinct == 1 and column.texts[0] == widgets.NO and selects_row
        return column.distinct == 1 and (is_choice or not column.caption)
    if column.type in (widgets.ICON, IMAGE):
        is_everywhere = column.distinct == 1 and len(column.values) > _MOST * records
        is_clicked = 2 * sum(map(_is_clicked, sample)) > len(sample) and not _names_things(column)
        is_star = column.distinct == 1 and column.type == widgets.ICON and _is_one_of_stars(sample[0].core.node)
        return is_clicked or is_star or (is_everywhere and not (is_named and column.alone))
    if column.type != WORDS or column.kind or column.styles & places.HEADING:
        return False
    is_everywhere = column.distinct == 1 and not is_named and len(column.values) > _MOST * records > 1
    if is_everywhere and (not has_word(column.texts[0]) or all(_is_button(value, True) for value in sample)):
        return True  # also an ornament, and the stars of a form
    few = column.distinct <= FEW_TEXTS and max(map(len, column.texts)) <= _MAX_CHARACTERS
    patterned = len(sample) > 2 and len({text.partition(" ")[0] for text in column.texts}) == 1  # "Compare Item A"
    if not (few or patterned) or not all(map(has_word, column.texts)) or column.texts[0][0].isdigit():
        return False
    repeats = patterned or len(column.values) >= 2 * column.distinct
    if 2 * sum(_is_button(value, repeats) for value in sample) > len(sample):
        return not (is_named and column.alone and column.distinct > 1)
    # The same words, on a link to another page in each record.
    urls = {url for url, value in zip(column.urls, sample, strict=True) if url and _is_clicked(value)}
    return (
        few
        and not column.caption
        and (column.distinct == 1 or not is_named)
        and repeats
        and len(urls) > max(column.distinct, len(sample) / 2)
    )


def _is_one_of_stars(icon: Node) -> bool:
    """Whether it stands in a row of stars, each with its label, by which the reader is to rate the record."""
    return sum("star" in node.attrs.get("class", "") for node in (icon.parent or icon).children) >= _STARS


def _names_things(icons: Column) -> bool:
    """Whether linked pictures each stand for a thing with a page of its own, as logos and avatars do."""
    linked = [(url, value) for url, value in zip(icons.urls, icons.sample, strict=True) if url != value.record.url]
    labels = {value.text for url, value in linked if url and not (_is_button(value, False) or _is_shown_too(value))}
    return icons.type == IMAGE and len(labels) > FEW_TEXTS and not _shared_words(labels)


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
    node = value.pieces[0].node
    return [one for one in (node, *islice(node.ancestors(), 4)) if one.stop - one.start <= _MAX_LEAVES]


def _is_clicked(value: Value) -> bool:
    """Whether a link or a button is around this value alone, and not around a whole card."""
    return any(node.tag in ("a", "button") or node.attrs.get("role") == "button" for node in _around(value))


def _is_button(value: Value, repeats: bool) -> bool:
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
    holders: dict[tuple[object, str], list[Column]] = {}
    texts: dict[Column, dict[object, str]] = {}
    for column in sorted(columns, key=lambda one: (not one.name, one.type != WORDS, -len(one.values), one.key is None)):
        first = column.values[0]
        others = holders.get((first.record, first.text), [])
        own = {value.record: value.text for value in column.values}
        is_chance = column.kind == "number" and column.distinct < 3  # two counts may well be equal
        if (
            not column.name
            and not is_chance
            and any(_repeats(column, other) and own.items() <= texts[other].items() for other in others)
        ):
            continue
        texts[column] = own  # type: ignore[assignment]
        for item in own.items():
            holders.setdefault(item, []).append(column)
    return [column for column in columns if column in texts]


def _repeats(column: Column, other: Column) -> bool:
    if column.header != other.header:
        return column.values[0].pieces is other.values[0].pieces  # every cell spans both
    if column.slot and other.slot and column.kind:
        return False
    if column.kind and column.marked and other.marked and meaning_of(column.marked) != meaning_of(other.marked):
        return False  # they are equal so far, and may differ on the next page
    return not column.caption or column.caption == other.caption


def with_repeats_joined(columns: Sequence[Column], records: Sequence[list[Value]]) -> list[Column]:
    """Join the items of a row of tags, links or lines that has more of them in some records than in others."""
    runs = [run for values in records for run in _runs_of_items(values)]
    lengths: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for run in runs:
        lengths[run[0].outer.path][len(run)] += 1
    joined = set()
    for run in (run for run in runs if len(run) > 1):
        counts = lengths[run[0].outer.path]
        if len(counts) > 2 and max(counts) > 2:
            run[0].pieces = [*run[0].pieces, *(piece for value in run[1:] for piece in (*value.before, *value.pieces))]
            run[0].text, run[0].after = text_of(run[0].pieces), run[-1].after
            joined.update(run[1:])
    return without(joined, columns, records)


def _runs_of_items(values: Sequence[Value]) -> Iterator[list[Value]]:
    """Neighbours in like elements of one class, or in like links, that are plain words with no caption between them."""
    run: list[Value] = []
    for value in values:
        is_item = (
            value.kind in ("words", "prose")
            and value.core.type == WORDS
            and not value.core.place.styles & places.HEADING
        )
        is_item = is_item and bool(value.outer.own & (places.CLASSED | places.LINK))
        if run and not (is_item and not value.caption and _are_alike(run[-1], value)):
            yield run
            run = []
        if is_item:
            run.append(value)
    if run:
        yield run


def _are_alike(one: Value, other: Value) -> bool:
    is_same_place = one.outer is other.outer and one.core.place.path == other.core.place.path
    return is_same_place and one.core.cell is other.core.cell and one.core.node.parent is not other.core.node.parent


def continues(column: Column, before: Column) -> bool:
    """Whether a column only holds further items of the one before it, as a second tag does."""
    earlier = {value.record: value for value in before.values}
    return column.key in (None, before.key) and all(
        (one := earlier.get(value.record)) is not None
        and one.header == value.header
        and one.pieces[-1].place.path == value.pieces[0].place.path
        and (one.kind == value.kind or {one.kind, value.kind} == {"words", "prose"})
        and (
            one.pieces[-1].place.styles & (places.LINK | places.ITEM)
            or one.outer.own & places.CLASSED
            or one.kind == "prose"
        )
        for value in column.sample
    )


def extend(column: Column, more: Column) -> None:
    """Add the other column's values to the ends of its own."""
    own = {value.record: value for value in column.values}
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
