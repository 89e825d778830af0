"""Optional fields with the same markup, told apart by what the classifiers do not see: attributes and texts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import chain, combinations, islice

from segmenter.cues.controls.urls import url_shape
from segmenter.cues.markup.classes import meaningful_classes
from segmenter.cues.values.kinds import value_kind
from segmenter.lazy import regex
from segmenter.page import Page
from segmenter.templates.fields.read.pieces import WORDS, Piece, RecordPieces
from segmenter.templates.fields.read.places import LINK

_MOST_FIELDS = 6  # more items make a list
_ENOUGH_RECORDS = 3
_DIGIT = regex(r"\d")

Items = Sequence[Sequence[Piece]]  # of each record that has any: its texts at one path
Labels = Mapping[Piece, Hashable]


def label_optional_fields(records: Sequence[RecordPieces]) -> None:
    """Label the texts that stand side by side in like elements, where some records have fewer of them than others."""
    alike: defaultdict[int, dict[RecordPieces, list[Piece]]] = defaultdict(dict)
    for record in records:
        for piece in record.pieces:
            if piece.type == WORDS:
                alike[piece.place.path].setdefault(record, []).append(piece)
    for path, by_record in alike.items():
        items = list(by_record.values())
        sizes = set(map(len, items))
        if len(sizes) == 1 or max(sizes) > _MOST_FIELDS or len(items) < _ENOUGH_RECORDS:
            continue
        if (levels := _levels(items)) is not None:
            markers = {piece: _markers(one.page, piece, levels) for one, own in by_record.items() for piece in own}
            for piece, label in (_by_markers(items, markers) or _by_texts(items)).items():
                piece.label = path, label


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
    before = page.nodes[piece.node.index - 1]
    while before.index and before.contains(piece.node):
        before = page.nodes[before.index - 1]
    is_icon = before.start == before.stop or before.tag == "img"  # or words for screen readers
    markers["icon"] = (before.text, *before.attrs.values()) if is_icon and before.tag != "br" else piece
    if piece.leaf and (url := page.link_url(piece.leaf.link)):
        markers["route"] = url_shape(url)
    siblings = (nodes[-1].parent or nodes[-1]).children
    return {**markers, "slot": siblings.index(nodes[-1]), "slots": tuple([node.tag for node in siblings])}


def _by_markers(items: Items, markers: Mapping[Piece, Mapping[Hashable, Hashable]]) -> Labels:
    """The markers of the first source that has about one for each field."""
    keeps_slots = len({own["slots"] for own in markers.values()}) == 1  # a missing value leaves its element empty
    for source in dict.fromkeys(chain.from_iterable(markers.values())):
        labels = {piece: own.get(source) for piece, own in markers.items()}
        are_few = len(set(labels.values())) <= max(map(len, items)) + 1
        if are_few and (source != "slot" or keeps_slots) and _are_fields(items, labels):
            return labels
    return {}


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
    # Texts of several kinds may be the parts of one value, like links are tags, and a unit speaks for itself.
    kinds = {"link" if piece.place.styles & LINK else value_kind(piece.text) for piece in forms}
    are_alike = len(kinds) == 1 and kinds.isdisjoint(("link", "counted"))
    return labels if is_regular and are_alike and _are_fields(items, labels) else {}


def _are_fields(items: Items, labels: Labels) -> bool:
    """Whether the labels keep one order, the first is optional, and two that meet each go with various texts.

    The items of a list fill it from the start, and the colour of a tag goes with one text.
    """
    texts: defaultdict[Hashable, Counter[str]] = defaultdict(Counter)
    for piece, label in labels.items():
        texts[label][piece.text] += 1
    varied = {label for label, own in texts.items() if own.total() - max(own.values()) > 1}
    pairs = {pair for own in items for pair in combinations([labels[one] for one in own if one in labels], 2)}
    firsts = {labels[own[0]] for own in items if own[0] in labels}
    return len(firsts) > 1 and any(map(varied.issuperset, pairs)) and not any(pair[::-1] in pairs for pair in pairs)
