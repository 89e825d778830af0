"""A value that applies, and the one that it replaces: a reduced price, or a date that is struck out."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise, permutations

from msgspec.structs import replace

from segmenter.cues.values.kinds import has_digit, number_in
from segmenter.page import Gap
from segmenter.templates.fields.columns import Column, by_record, without
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import WORDS, text_of
from segmenter.templates.fields.split.values import Value

_MAX_RATIO = 4  # a price that is lower still is of something else, such as postage or an instalment
_MAX_COLUMNS = 6
_REDUCTION = re.compile(
    r"now|new|sale|special|reduc|discount|promo|final|current|actual|deal|was\b|old|former|before|previous|regular|"
    r"original|compare|strike|\bred\b|neu|angebot|aktion|solde|oferta"
).search


def with_replacements(columns: Sequence[Column], records: Sequence[Sequence[Value]]) -> list[Column]:
    """The columns, with what applies in the usual column, and what it replaces in one of its own."""
    return [part for column in _with_struck(_with_reductions(columns), records) for part in _with_struck_words(column)]


def _with_struck_words(column: Column) -> list[Column]:
    """Take the words that are struck out within a value out of it, into a column of their own."""
    former = []
    for value in column.values:
        struck = [piece for piece in value.pieces if piece.place.styles & places.STRUCK] if value.pieces[1:] else []
        if struck and any(piece.type == WORDS and piece not in struck for piece in value.pieces):
            text = text_of(struck)
            former.append(replace(value, pieces=struck, core=struck[0], text=text, label=(), before=(), after=()))
            value.pieces = [piece for piece in value.pieces if piece not in struck]
            value.text = text_of(value.pieces)
    if not former:
        return [column]
    old = Column(former)
    old.replaced_by = column
    return [column, old]


def _with_reductions(columns: Sequence[Column]) -> list[Column]:
    """A shop often keeps the former price in the place of the usual one, and puts the reduced price beside it."""
    prices = [one for one in columns if one.kind == "price" and not one.caption and not (one.header and one.alone)]
    for full, partial in permutations(prices[:_MAX_COLUMNS], 2):
        these, those = by_record(full), by_record(partial)
        shared = [record for record in those if record in these]
        if not shared or len(shared) == len(these) or full.header != partial.header:
            continue
        others = {value.record for one in prices if one not in (full, partial) for value in one.values}
        if _are_struck(full) and not others.isdisjoint(these):
            continue
        usual = {value.pieces[0].place for record, value in these.items() if record not in those}
        if all(_is_reduced(these[record], those[record], usual) for record in shared):
            place = {value.record: at for at, value in enumerate(full.values)}
            current = Column(sorted((these | those).values(), key=lambda one: place.get(one.record, len(place))))
            former = Column([these[record] for record in shared])
            former.replaced_by = current
            return [current if one is full else former if one is partial else one for one in columns]
    return list(columns)


def _is_reduced(former: Value, current: Value, usual: set[places.Place]) -> bool:
    """A lower amount is no evidence, since a deposit is one too. The markup must say so, or set the old price off."""
    old, new = former.pieces[0], current.pieces[0]
    if new.place.styles & places.STRUCK:
        return False
    if old.place.styles & places.STRUCK:
        return True
    classes = " ".join((old.place.inherited ^ new.place.inherited).difference(*(one.inherited for one in usual)))
    is_said = _REDUCTION(classes) is not None or old.place not in usual
    return is_said and number_in(current.text) < number_in(former.text) < _MAX_RATIO * number_in(current.text)


def _are_struck(column: Column) -> bool:
    return all(value.pieces[0].place.styles & places.STRUCK for value in column.values)


def _with_struck(columns: list[Column], records: Sequence[Sequence[Value]]) -> list[Column]:
    """Give each column's struck values a column of their own, and their places to the values that follow them."""
    marked = {value for values in records for value in values if value.is_struck}
    if not marked:
        return columns
    having = [column for column in columns if not column.replaced_by and not marked.isdisjoint(column.values)]
    following = {one: other for values in records for one, other in pairwise(values) if _replaces(other, one)}
    order = {values[0].record: at for at, values in enumerate(records) if values}
    for column in having:
        if column not in columns:
            continue
        home: Column | None = column
        if all(value.is_struck for value in column.values):
            home = _home_of(columns, column, [following[value] for value in column.values if value in following])
        if home is None:
            continue
        candidates = {value.record: value for value in (*home.values, *column.values) if value.is_struck}.values()
        # A value that nothing replaces goes too, unless it names its record or most of the column is marked so.
        is_odd = 2 * sum(value.is_struck and value not in following for value in home.values) <= len(home.values)
        struck = [one for one in candidates if one in following or (is_odd and not _names_record(one))]
        staying = {value.record: value for value in home.values if value not in struck}
        current = {value.record: following[value] for value in struck if value in following} | staying
        if not struck or not current:
            continue
        former = Column(struck)
        former.replaced_by = Column(sorted(current.values(), key=lambda value: order[value.record]))
        at = columns.index(home)
        moved = {*struck, *current.values()}
        before, after = (without(moved, part) for part in (columns[:at], columns[at + 1 :]))
        columns = [*before, former.replaced_by, former, *after]
    return columns


def _names_record(value: Value) -> bool:
    """Whether it is a heading, the link to its record's page, or the record's first words."""
    record, leaf = value.record, value.core.leaf
    url = leaf and record.page.link_url(leaf.link)
    if value.core.place.styles & places.HEADING or (url and url == record.url):
        return True
    return not has_digit(value.text) and value.opens_record


def _replaces(new: Value, old: Value) -> bool:
    first, cell = new.pieces[0], old.pieces[0].cell
    if not old.is_struck or new.is_struck or first.type != WORDS or first.cell is not cell:
        return False
    if new.caption not in ("", old.caption) or (old.kind == "price") != (new.kind == "price"):
        return False
    return bool(new.header) or (first.gap <= Gap.LINE and new.kind == old.kind)


def _home_of(columns: Sequence[Column], struck: Column, new: Sequence[Value]) -> Column | None:
    """For a column of struck values alone: the one beside it that has the values which nothing has replaced."""
    if not new:
        return None
    at, replaced = columns.index(struck), {value.record for value in new}
    moved = set(new)
    near = [
        one
        for one in columns[max(at - 1, 0) : at + 3]
        if one is not struck and one.header == struck.header and (one.header or one.kind == struck.kind)
        if all(value in moved or value.record not in replaced for value in one.values)
    ]
    home = max(near, key=lambda one: sum(value not in moved for value in one.values), default=None)
    is_in_place = home is not None and struck.kind == "price" and moved.issubset(home.values)
    return None if is_in_place else home  # a former price with a column of its own keeps the name that the page gives
