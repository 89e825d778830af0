"""A row of options inside a record is one value: the chosen ones, or else all, with a cross before each that is off."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.markup.options import State, options_in, row_around, state_of, state_of_option
from segmenter.cues.values.kinds import has_digit, kind_of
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
    for place in {place.path: place for place in (*_marked_places(records), *known)}.values():
        rows = [row for record in records for row in _rows_at(record, place)]
        labels = {tuple(piece.text for piece in row.texts) for row in rows}
        if place not in known and len({row.record for row in rows}) >= _ENOUGH_RECORDS:
            if len(labels) == 1 and len({row.having(State.CHOSEN) for row in rows}) > 1:
                known[place] = next(iter(labels))
            elif _tell_what_is_off(rows):
                known[place] = ()
        for row in rows if place in known else ():
            is_choice = known[place] == tuple(piece.text for piece in row.texts)
            _fold(row, row.having(State.CHOSEN) if is_choice else range(len(row.options)))


def _marked_places(records: Sequence[RecordPieces]) -> Iterator[Place]:
    """The places of the rows in which some element is marked."""
    for record in (record for record in records if record.pieces):
        nodes = record.page.nodes[record.pieces[0].node.index : record.pieces[-1].node.end]
        for row in dict.fromkeys(row_around(node) for node in nodes if node.stop - node.start < 2 and state_of(node)):
            if row and row.depth > record.holder.depth and options_in(row):
                yield from (piece.place_of(row) for piece in record.pieces[record.within(row)][:1])


def _rows_at(record: RecordPieces, place: Place) -> Iterator[_Row]:
    below = (piece for piece in record.pieces if piece.place.at_depth(place.depth).path == place.path)
    for row in dict.fromkeys(piece.node_at(place) for piece in below):
        options = options_in(row)
        texts = [piece for option in options for piece in record.pieces[record.within(option)] if piece.type == WORDS]
        if options and len(texts) == len(options) and all(_is_option(record, piece) for piece in texts):
            yield _Row(record, place, options, tuple(texts))


def _is_option(record: RecordPieces, piece: Piece) -> bool:
    """Whether it is a short text, and neither a price that another may replace nor a command or a way to a page."""
    if len(piece.text) > _OPTION_CHARACTERS or kind_of(piece.text) == "price":
        return False
    is_link = piece.leaf is not None and record.page.link_url(piece.leaf.link) is not None
    return bool(has_digit(piece.text)) or not (is_link or changes_state("", None, piece.text))


def _tell_what_is_off(rows: Sequence[_Row]) -> bool:
    """Whether the records draw on one small set of texts, and differ in which of them are off."""
    texts = [piece.text for row in rows for piece in row.texts]
    recurring = 2 * sum(texts.count(text) == 1 for text in set(texts)) < len(set(texts))
    return recurring and len({tuple(row.texts[at].text for at in row.having(State.OFF)) for row in rows}) > 1


def _fold(row: _Row, kept: Sequence[int]) -> None:
    """Put one piece, with the options that are `kept`, in the place of all."""
    record, options = row.record, [row.options[at] for at in kept]
    extent = slice(record.within(row.options[0]).start, record.within(row.options[-1]).stop)
    if not options:
        del record.pieces[extent]
        return
    text = "; ".join(shown_text(record.page, [option]) for option in options)
    parts, nodes = tuple(row.texts[at] for at in kept), tuple(option.index for option in options)
    place = row.place.plain(options[0].tag)
    record.pieces[extent] = [
        Piece(text, LIST, options[0], place, Gap.BLOCK, parts[0].leaf, parts[0].cell, parts, nodes)
    ]
