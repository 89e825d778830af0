"""Optional fields with the same markup, told apart by what the classifiers do not see: attributes and texts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import chain, combinations, islice
from typing import NamedTuple

from segmenter.cues.controls.urls import url_shape
from segmenter.cues.markup.classes import meaningful_classes
from segmenter.cues.values.kinds import unit_of, value_kind
from segmenter.lazy import regex
from segmenter.page import Node, Page
from segmenter.templates.fields.read.pieces import WORDS, Piece, RecordPieces
from segmenter.templates.fields.read.places import LINK

_MOST_FIELDS = 6  # more items make a list
_ENOUGH_RECORDS = 3
_DIGIT = regex(r"\d")
_WORD = regex(r"[^\W\d_]{3,}")
_ICON, _UNIT = "icon", "unit"
_TOOLTIPS = ("title", "aria-label")

Items = Sequence[Sequence[Piece]]  # of each record that has any: its texts at one path
Labels = Mapping[Piece, Hashable]


class Caption(NamedTuple):
    """A label that says what a value is, and so holds wherever that stands: an icon, a unit or a tooltip."""

    marker: Hashable


def label_optional_fields(records: Sequence[RecordPieces]) -> None:
    """Label the texts that stand side by side in like elements, and that their order alone does not tell apart."""
    alike: defaultdict[Hashable, dict[RecordPieces, list[Piece]]] = defaultdict(dict)
    for record in records:
        for piece in record.pieces:
            if piece.type == WORDS:
                alike[piece.place.path].setdefault(record, []).append(piece)
    for path, by_record in alike.items():
        items = list(by_record.values())
        sizes = set(map(len, items))
        if not 1 < max(sizes) <= _MOST_FIELDS or len(items) < _ENOUGH_RECORDS or (levels := _levels(items)) is None:
            continue
        record, first = next(iter(by_record.items()))
        if len(sizes) == 1 and not _icon_of(record.page, first[0], levels):
            continue
        markers = {piece: _markers(one.page, piece, levels) for one, own in by_record.items() for piece in own}
        source, labels = _by_markers(items, markers)
        for piece, label in (labels or _by_texts(items)).items():
            piece.label = Caption(label) if _is_caption(source) else (path, label)
        if source == _ICON:
            _take_icons_as_captions(by_record, labels, levels)
        elif source == _UNIT and levels:
            _label_units(by_record, levels)


def _levels(items: Items) -> int | None:
    """How far above its text each item's own element stands. None unless each record's items are siblings."""
    meetings = [(own[0].node, {own[0].node.common_ancestor(one.node) for one in own[1:]}) for own in items if own[1:]]
    levels = {first.depth - parent.depth - 1 for first, parents in meetings for parent in parents}
    return max(levels.pop(), 0) if len(levels) == 1 else None


def _markers(page: Page, piece: Piece, levels: int) -> dict[Hashable, Hashable]:
    """By their source, the things about an item that may say which field it is. Numbers only count the items."""
    nodes = [piece.node, *islice(piece.node.ancestors(), levels)]
    markers: dict[Hashable, Hashable] = {
        (level, name): meaningful_classes(value) if name == "class" else _DIGIT.sub("", value)
        for level, node in enumerate(nodes)
        for name, value in node.attrs.items()
    }
    icon = _icon_of(page, piece, levels)
    markers[_ICON] = " ".join([part for node in icon for part in (node.text, *node.attrs.values())]) or piece
    markers[_UNIT] = unit_of(page.text_of(nodes[-1]) if levels else piece.text).removesuffix("s") or piece
    if piece.leaf and (url := page.link_url(piece.leaf.link)):
        markers["route"] = url_shape(url)
    siblings = (nodes[-1].parent or nodes[-1]).children
    return {**markers, "slot": siblings.index(nodes[-1]), "slots": tuple([node.tag for node in siblings])}


def _item_of(piece: Piece, levels: int) -> Node:
    return [piece.node, *islice(piece.node.ancestors(), levels)][-1]


def _label_units(by_record: Mapping[RecordPieces, Sequence[Piece]], levels: int) -> None:
    """A unit in an element of its own gets the label of its number."""
    for record, numbers in by_record.items():
        for number in numbers:
            for piece in record.pieces[record.within(_item_of(number, levels))]:
                piece.label = number.label


def _icon_of(page: Page, piece: Piece, levels: int) -> list[Node]:
    """The nodes that show no text in an item's element or, if it has none, just before it: an icon, or hidden words."""
    item = _item_of(piece, levels)
    siblings = (item.parent or item).children
    for box in (item, *siblings[: siblings.index(item)][-1:]):
        icon = [node for node in page.nodes[box.index : box.end] if node.start == node.stop or node.tag == "img"]
        if icon and box.tag != "br" and (box is item or box is icon[0]):
            return icon
    return []


def _take_icons_as_captions(by_record: Mapping[RecordPieces, Sequence[Piece]], labels: Labels, levels: int) -> None:
    """An icon that says which field an item is names that field, and is no value."""
    words = {label: _WORD.findall(str(label).lower()) for label in labels.values()}
    counts = Counter(word for own in words.values() for word in set(own))
    for record, items in by_record.items():
        icons = {node for piece in items for node in _icon_of(record.page, piece, levels)}
        record.pieces = [piece for piece in record.pieces if piece.node not in icons]
        for piece in items:
            piece.icon_word = next((word for word in reversed(words[labels[piece]]) if counts[word] == 1), "")


def _by_markers(items: Items, markers: Mapping[Piece, Mapping[Hashable, Hashable]]) -> tuple[Hashable, Labels]:
    """The first source that has about one marker for each field, and its markers."""
    keeps_slots = len({own["slots"] for own in markers.values()}) == 1  # a missing value leaves its element empty
    for source in dict.fromkeys(chain.from_iterable(markers.values())):
        labels = {piece: own.get(source) for piece, own in markers.items()}
        are_few = len(set(labels.values())) <= max(map(len, items)) + 1
        if (
            are_few
            and (source != "slot" or keeps_slots)
            and _are_fields(items, labels, are_captions=_is_caption(source))
        ):
            return source, labels
    return None, {}


def _is_caption(source: Hashable) -> bool:
    return source in (_ICON, _UNIT) or (isinstance(source, tuple) and source[1] in _TOOLTIPS)


def _by_texts(items: Items) -> Labels:
    """Where the records that have all the fields show that each has its own few texts, or its own size of number."""
    most = max(map(len, items))
    full = [own for own in items if len(own) == most]
    others = [piece for own in items if len(own) < most for piece in own]
    forms = {piece: _DIGIT.sub("0", piece.text) for own in items for piece in own}
    places = {(forms[piece], at) for own in full for at, piece in enumerate(own)}
    place_of = dict(places)
    labels = {piece: place_of[form] for piece, form in forms.items() if form in place_of}
    is_known = 2 * sum(piece in labels for piece in others) >= max(len(others), 3)
    is_regular = len(full) >= _ENOUGH_RECORDS and len(place_of) == len(places) and is_known
    # Texts of several kinds may be the parts of one value, like links are tags, and a unit is a marker.
    kinds = {"link" if piece.place.styles & LINK else value_kind(piece.text) for piece in forms}
    are_alike = len(kinds) == 1 and kinds.isdisjoint(("link", "counted"))
    return labels if is_regular and are_alike and _are_fields(items, labels) else {}


def _are_fields(items: Items, labels: Labels, *, are_captions: bool = False) -> bool:
    """Whether the labels keep one order, the first is optional, and two that meet each go with various texts.

    The items of a list fill it from the start, though they have no captions. The colour of a tag goes with one text.
    """
    texts: defaultdict[Hashable, Counter[str]] = defaultdict(Counter)
    for piece, label in labels.items():
        texts[label][piece.text] += 1
    varied = {label for label, own in texts.items() if own.total() - max(own.values()) > 1}
    pairs = {pair for own in items for pair in combinations([labels[one] for one in own if one in labels], 2)}
    firsts = {labels[own[0]] for own in items if own[0] in labels}
    keeps_order = not any(pair[::-1] in pairs for pair in pairs)
    return (are_captions or len(firsts) > 1) and keeps_order and any(map(varied.issuperset, pairs))
