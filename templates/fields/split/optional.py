"""Optional fields with the same markup, told apart by what the classifiers do not see: attributes and texts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from segmenter.cues.controls.urls import url_shape
from segmenter.cues.markup.classes import meaningful_classes
from segmenter.cues.markup.widgets import label_of
from segmenter.cues.values.kinds import unit_of, value_kind
from segmenter.lazy import regex
from segmenter.page import Node, Page
from segmenter.templates.fields.read.pieces import WORDS, Piece, RecordPieces
from segmenter.templates.fields.read.places import LINK

_MOST_FIELDS = 6  # more items make a list
_ENOUGH_RECORDS = 3
_DIGIT = regex(r"\d")
_WORD = regex(r"[^\W\d_]{3,}")
_ICON, _UNIT, _ROUTE, _SLOT = "an icon", "a unit", "a route", "a slot"
_CAPTIONS = (_ICON, _UNIT, "title", "aria-label")

Items = Mapping[RecordPieces, Sequence[Piece]]  # the texts at one path
Labels = Mapping[Piece, Hashable]


class Caption(NamedTuple):
    """A label that says what a value is, and so holds wherever that stands: an icon, a unit or a tooltip."""

    marker: Hashable


class _Source(NamedTuple):
    """What may say which field an item is: an attribute or one of the constants above, so many levels over its text."""

    name: str
    level: int


def label_optional_fields(records: Sequence[RecordPieces]) -> None:
    """Label the texts that stand side by side in like elements, and that their order alone does not tell apart."""
    alike: defaultdict[Hashable, dict[RecordPieces, list[Piece]]] = defaultdict(dict)
    for record in records:
        for piece in record.pieces:
            if piece.type == WORDS:
                alike[piece.place.path].setdefault(record, []).append(piece)
    for path, items in alike.items():
        sizes = set(map(len, items.values()))
        if not 1 < max(sizes) <= _MOST_FIELDS or len(items) < _ENOUGH_RECORDS or (levels := _levels(items)) is None:
            continue
        record, first = next(iter(items.items()))
        if len(sizes) == 1 and not _icon_of(record.page, _above(first[0], levels)):
            continue
        source, labels = _by_markers(items, levels)
        states = _states(items, labels, levels) if source.name == _ICON else set()
        labels = {piece: (path, _ICON) if piece in states else label for piece, label in labels.items()}
        for piece, label in (labels or _by_texts(items)).items():
            piece.label = Caption(label) if source.name in _CAPTIONS else (path, label)
        if source.name == _ICON:
            _take_icons_as_captions(items, {one: labels[one] for one in labels if one not in states}, levels)
        elif source.name == _UNIT and levels:
            _label_units(items, levels)


def _levels(items: Items) -> int | None:
    """How far above its text each item's own element stands. None unless each record's items are siblings."""
    pairs = [(first.node, other.node) for first, *others in items.values() for other in others]
    levels = {first.depth - first.common_ancestor(other).depth - 1 for first, other in pairs}
    return max(levels.pop(), 0) if len(levels) == 1 else None


def _by_markers(items: Items, levels: int) -> tuple[_Source, Labels]:
    """The first source that has about one marker for each field, and its markers."""
    ranked = sorted(items.items(), key=lambda item: -len(item[1]))
    fullest = ranked[0][1]
    attributes = [
        _Source(name, level) for piece in fullest for level in range(levels + 1) for name in _above(piece, level).attrs
    ]
    for source in dict.fromkeys([*attributes, *(_Source(name, levels) for name in (_ICON, _UNIT, _ROUTE, _SLOT))]):
        labels: dict[Piece, Hashable] = {}
        seen = set()
        for record, own in ranked:
            markers = [_marker(record.page, piece, source) for piece in own]
            seen.update(markers)
            if len(set(markers)) < len(own) or len(seen) > len(fullest) + 1:
                break
            labels.update(zip(own, markers, strict=True))
        else:
            # A slot counts only where a missing value leaves its element empty.
            is_usable = source.name != _SLOT or len({_tags_beside(_above(piece, levels)) for piece in labels}) == 1
            if is_usable and _are_fields(items, labels, are_captions=source.name in _CAPTIONS):
                return source, labels
    return _Source("", 0), {}


def _marker(page: Page, piece: Piece, source: _Source) -> Hashable:
    """What a source says of an item. Numbers only count the items. A missing icon or unit is like no other."""
    node = _above(piece, source.level)
    if source.name == _ICON:
        icon = _icon_of(page, node)
        return " ".join([part for one in icon for part in (one.text, *one.attrs.values())]) or piece
    if source.name == _UNIT:
        return unit_of(page.text_of(node) if source.level else piece.text).removesuffix("s") or piece
    if source.name == _ROUTE:
        url = piece.leaf and page.link_url(piece.leaf.link)
        return url and url_shape(url)
    if source.name == _SLOT:
        return (node.parent or node).children.index(node)
    value = node.attrs.get(source.name)
    return value and (meaningful_classes(value) if source.name == "class" else _DIGIT.sub("", value))


def _above(piece: Piece, levels: int) -> Node:
    return piece.node.ancestor_at(piece.node.depth - levels)


def _tags_beside(node: Node) -> tuple[str, ...]:
    return tuple([sibling.tag for sibling in (node.parent or node).children])


def _label_units(items: Items, levels: int) -> None:
    """A unit in an element of its own gets the label of its number."""
    for record, numbers in items.items():
        for number in numbers:
            for piece in record.pieces[record.within(_above(number, levels))]:
                piece.label = number.label


def _icon_of(page: Page, item: Node) -> list[Node]:
    """The nodes that show no text in an item's element or, if it has none, just before it: an icon, or hidden words."""
    siblings = (item.parent or item).children
    for box in (item, *siblings[: siblings.index(item)][-1:]):
        icon = [node for node in page.nodes[box.index : box.end] if node.start == node.stop or node.tag == "img"]
        if icon and box.tag != "br" and (box is item or box is icon[0]):
            return icon
    return []


def _states(items: Items, labels: Labels, levels: int) -> set[Piece]:
    """The figures whose icons give their state in words, such as "Paid" or "Overdue": each record has just one."""
    by_kind = defaultdict(list)
    for record, own in items.items():
        for piece in own:
            if any(label_of(record.page, node) for node in _icon_of(record.page, _above(piece, levels))):
                by_kind[value_kind(piece.text)].append((record, piece))
    return {
        piece
        for kind, own in by_kind.items()
        if kind not in ("words", "prose") and len(own) == len(dict(own)) == len(items)
        if len({labels[piece] for _, piece in own}) > 1
        for _, piece in own
    }


def _take_icons_as_captions(items: Items, labels: Labels, levels: int) -> None:
    """An icon that says which field an item is names that field, and is no value."""
    words = {label: _WORD.findall(str(label).lower()) for label in labels.values()}
    counts = Counter(word for own in words.values() for word in set(own))
    for record, every in items.items():
        own = [piece for piece in every if piece in labels]
        icons = {node for piece in own for node in _icon_of(record.page, _above(piece, levels))}
        record.pieces = [piece for piece in record.pieces if piece.node not in icons]
        for piece in own:
            piece.icon_word = next((word for word in reversed(words[labels[piece]]) if counts[word] == 1), "")


def _by_texts(items: Items) -> Labels:
    """Where the records that have all the fields show that each has its own few texts, or its own size of number."""
    most = max(map(len, items.values()))
    full = [own for own in items.values() if len(own) == most]
    if len(full) < _ENOUGH_RECORDS or full[0][0].place.styles & LINK:  # like links are tags
        return {}
    others = [piece for own in items.values() if len(own) < most for piece in own]
    forms = {piece: _DIGIT.sub("0", piece.text) for own in items.values() for piece in own}
    places = {(forms[piece], at) for own in full for at, piece in enumerate(own)}
    place_of = dict(places)
    labels = {piece: place_of[form] for piece, form in forms.items() if form in place_of}
    is_known = 2 * sum(piece in labels for piece in others) >= max(len(others), 3)
    if len(place_of) < len(places) or not is_known:
        return {}
    # Texts of several kinds may be the parts of one value, and a unit is a marker.
    kinds = {value_kind(piece.text) for piece in forms}
    return labels if len(kinds) == 1 and "counted" not in kinds and _are_fields(items, labels) else {}


def _are_fields(items: Items, labels: Labels, *, are_captions: bool = False) -> bool:
    """Whether the labels keep one order, the first is optional, and two that meet each go with various texts.

    The items of a list fill it from the start, though they have no captions. The colour of a tag goes with one text.
    """
    texts: defaultdict[Hashable, Counter[str]] = defaultdict(Counter)
    for piece, label in labels.items():
        texts[label][piece.text] += 1
    varied = {label for label, own in texts.items() if own.total() - max(own.values()) > 1}
    labelled = ([labels[piece] for piece in own if piece in labels] for own in items.values())
    pairs = {pair for own in labelled for pair in combinations(own, 2)}
    firsts = {labels[own[0]] for own in items.values() if own[0] in labels}
    keeps_order = not any(pair[::-1] in pairs for pair in pairs)
    return (are_captions or len(firsts) > 1) and keeps_order and any(map(varied.issuperset, pairs))
