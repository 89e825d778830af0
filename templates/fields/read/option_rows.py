"""A row of options inside a record is one value: the marked ones, or else all, with a cross before each that is off."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.markup.options import State, options_in, row_around, state_of, state_of_option
from segmenter.cues.values.kinds import has_digit, has_word, kind_of
from segmenter.page import Gap, Node
from segmenter.templates.fields.read.pieces import LIST, WORDS, Piece, RecordPieces, shown_text
from segmenter.templates.fields.read.places import Place

_ENOUGH_RECORDS = 3
_OPTION_CHARACTERS = 40

Choices = dict[Place, tuple[str, ...]]  # for each row: the texts that every record chooses from, if it is a choice


class _Row(NamedTuple):
    record: RecordPieces
    place: Place
    options: list[Node]
    texts: tuple[Piece, ...]  # one for each option

    def having(self, state: State) -> tuple[int, ...]:
        return tuple(at for at, option in enumerate(self.options) if state_of_option(option) is state)


def fold_options(records: Sequence[RecordPieces], known: Choices) -> None:
    """Put one piece in the place of each row whose marks tell the records apart. `known` has earlier pages' rows."""
    places = {place.path: place for place in (*_marked_places(records), *known)}
    for place, rows in _rows_at(records, places).items() if places else ():
        labels = {tuple(piece.text for piece in row.texts) for row in rows}
        if place not in known and len({row.record for row in rows}) >= _ENOUGH_RECORDS:
            if len(labels) == 1 and len({row.having(State.CHOSEN) for row in rows}) > 1:
                known[place] = next(iter(labels))
            elif _tell_what_is_off(rows):
                known[place] = ()
        for row in rows if place in known else ():
            is_choice = known[place] == tuple(piece.text for piece in row.texts)
            _fold(
                row, sorted(row.having(State.CHOSEN) + row.having(State.OFF)) if is_choice else range(len(row.options))
            )


def _marked_places(records: Sequence[RecordPieces]) -> Iterator[Place]:
    """The places of the rows in which some element is marked."""
    for record in (record for record in records if record.pieces):
        nodes = record.page.nodes[record.pieces[0].node.index : record.pieces[-1].node.end]
        for row in dict.fromkeys(row_around(node) for node in nodes if node.stop - node.start < 2 and state_of(node)):
            if row and row.depth > record.holder.depth and options_in(row):
                yield from (piece.place_of(row) for piece in record.pieces[record.within(row)][:1])


def _rows_at(records: Sequence[RecordPieces], places: Mapping[int, Place]) -> dict[Place, list[_Row]]:
    """The rows at each of these places, which are given by their paths."""

    @cache
    def nearest(place: Place) -> Place | None:
        while place.depth and place.path not in places:
            place = place.parent
        return places.get(place.path)

    found = defaultdict(list)
    for record in records:
        rows = {piece.node_at(place): place for piece in record.pieces if (place := nearest(piece.place))}
        for row, place in rows.items():
            options = options_in(row)
            texts = [piece for one in options for piece in record.pieces[record.within(one)] if piece.type == WORDS]
            if options and len(texts) == len(options) and all(_is_option(record, piece) for piece in texts):
                found[place].append(_Row(record, place, options, tuple(texts)))
    return found


def _is_option(record: RecordPieces, piece: Piece) -> bool:
    """Whether it is a short text, and neither a price that another may replace nor a command or a way to a page."""
    if len(piece.text) > _OPTION_CHARACTERS or kind_of(piece.text) == "price":
        return False
    is_link = piece.leaf is not None and record.page.link_url(piece.leaf.link) is not None
    return bool(has_digit(piece.text)) or not (is_link or changes_state("", None, piece.text))


def _tell_what_is_off(rows: Sequence[_Row]) -> bool:
    """Whether the records have several of one small set of texts, and differ in which of them are off.

    Texts that vary and each keep one place are fields, and a struck text beside a lone one has been replaced by it.
    """
    counts = Counter(piece.text for row in rows for piece in row.texts)
    recur = 2 * sum(count == 1 for count in counts.values()) < len(counts)
    placed = {(at, piece.text) for row in rows for at, piece in enumerate(row.texts)}
    are_fields = len(placed) == len(counts) > max(len(row.texts) for row in rows)
    if not recur or are_fields or 2 * sum(len(row.texts) > 1 for row in rows) <= len(rows):
        return False
    return len({tuple(row.texts[at].text for at in row.having(State.OFF)) for row in rows}) > 1


def _fold(row: _Row, kept: Sequence[int]) -> None:
    """Put one piece, with the options that are `kept`, in the place of all."""
    record, options = row.record, [row.options[at] for at in kept]
    extent = slice(record.within(row.options[0]).start, record.within(row.options[-1]).stop)
    if not options:
        del record.pieces[extent]
        return
    between = "; " if has_word(row.texts[0].text) else ""  # as in a row of stars
    text = between.join(shown_text(record.page, [option]) for option in options)
    parts, nodes = tuple(row.texts[at] for at in kept), tuple(option.index for option in options)
    place = row.place.plain(options[0].tag)
    record.pieces[extent] = [
        Piece(text, LIST, options[0], place, Gap.BLOCK, parts[0].leaf, parts[0].cell, parts, nodes)
    ]
