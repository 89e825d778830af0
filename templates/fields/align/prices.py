"""A reduced price and the price before it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations

from segmenter.cues.values.kinds import number_in
from segmenter.templates.fields.columns import Column, by_record
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import WORDS
from segmenter.templates.fields.split.values import Value

_MAX_RATIO = 4  # a price that is lower still is of something else, such as postage or an instalment
_MAX_COLUMNS = 6


def with_reductions(columns: Sequence[Column]) -> list[Column]:
    """The columns, with what each record costs in one of them.

    A shop often keeps the former price in the place of the usual one, and puts the reduced price beside it.
    """
    prices = [one for one in columns if one.kind == "price" and not one.caption and not (one.header and one.alone)]
    for full, partial in permutations(prices[:_MAX_COLUMNS], 2):
        these, those = by_record(full), by_record(partial)
        shared = [record for record in those if record in these]
        if not shared or len(shared) == len(these) or full.header != partial.header:
            continue
        others = {value.record for one in prices if one not in (full, partial) for value in one.values}
        if _are_struck(full) and not others.isdisjoint(these):
            continue
        if _are_apart(columns, full, partial):
            continue
        if all(_is_reduced(these[record], those[record]) for record in shared):
            place = {value.record: at for at, value in enumerate(full.values)}
            current = Column(sorted((these | those).values(), key=lambda one: place.get(one.record, len(place))))
            former = Column([these[record] for record in shared])
            former.is_former_price = True
            current.alone, former.alone = full.alone, partial.alone
            return [current if one is full else former if one is partial else one for one in columns]
    return list(columns)


def _are_apart(columns: Sequence[Column], full: Column, partial: Column) -> bool:
    """Whether words of another field lead to the lower price, as to that of a subscription. A struck price is none."""
    between = columns[columns.index(full) + 1 : columns.index(partial)]
    records = {value.record for value in partial.values}
    is_struck = any(value.pieces[0].place.styles & places.STRUCK for value in full.values)
    return not is_struck and any(
        one.type == WORDS and not one.kind and len(one.texts[0].split()) > 2 and records <= by_record(one).keys()
        for one in between
    )


def _is_reduced(former: Value, current: Value) -> bool:
    is_struck = current.pieces[0].place.styles & places.STRUCK
    return not is_struck and number_in(current.text) < number_in(former.text) < _MAX_RATIO * number_in(current.text)


def _are_struck(column: Column) -> bool:
    return all(value.pieces[0].place.styles & places.STRUCK for value in column.values)
