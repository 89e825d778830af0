"""Training the decisions about fields. Each step learns from what the fitted steps before it give."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import TypeVar

import numpy as np

from segmenter.cues.markup.captions import could_be_caption
from segmenter.cues.values.names import PREPOSITIONS, VOCABULARY, meaning_of, slug
from segmenter.evaluation.cases import Case
from segmenter.models.classifiers import Array, Boosted
from segmenter.templates.fields.align import alignment
from segmenter.templates.fields.align.relevance import relevant
from segmenter.templates.fields.align.tidying import is_control, without_copies
from segmenter.templates.fields.columns import Column, usual
from segmenter.templates.fields.model import FieldModel, load_model
from segmenter.templates.fields.name.name_features import describe
from segmenter.templates.fields.name.names import UNWANTED
from segmenter.templates.fields.read import places
from segmenter.templates.fields.split import neighbours, recurrence
from segmenter.templates.fields.split.decisions import caption_odds, decide
from segmenter.templates.fields.split.icons import sort_pieces
from segmenter.templates.fields.split.recurrence import COLON, PieceRow
from segmenter.templates.fields.split.values import Value, find_values
from segmenter.training.fields import fitting
from segmenter.training.fields.fitting import Examples, NameExample
from segmenter.training.fields.labels import LabelledTable, labelled_tables
from segmenter.training.folds import Folds, Progress, counted

Fitted = TypeVar("Fitted")

_UNLABELLED = 0.25  # the weight of a column that no label names: it may be worth having all the same
_DOUBTFUL = 0.3
_CAPTION_TREES, _JOIN_TREES = 300, 500
_FROM_CLASSES = ("class", "named", "above", "is:pr")  # how the names of such features begin
_PLACE_RECURS = recurrence.FEATURES.index("place_recurs")


def train(cases: Sequence[Case], folds: Folds, progress: Progress | None) -> list[FieldModel]:
    def in_folds(step: str, examples: Sequence[Examples], fit: Callable[[Sequence[Examples]], Fitted]) -> list[Fitted]:
        """A step that the cases have no examples of stays as it is shipped."""
        sets = counted(step, folds.training_sets(examples, attrgetter("site")), progress)
        return [fit(own) if fitting.has_both_answers(own) else getattr(load_model(), step) for own in sets]

    tables = [table for case in counted("cells", cases, progress) for table in labelled_tables(case)]
    if not tables:
        return []
    described = [(table, table.boundaries.features()) for table in tables if table.boundaries.kinds]
    examples = [_caption_examples(table, rows) for table, rows in described]
    captions = in_folds("captions", examples, partial(fitting.fit_trees, neighbours.FEATURES, _CAPTION_TREES))
    examples = [_join_examples(table, rows, captions[-1]) for table, rows in described]
    joins = in_folds("joins", examples, partial(fitting.fit_trees, neighbours.JOIN_FEATURES, _JOIN_TREES))

    values = {table: _values(table, captions[-1], joins[-1]) for table in tables}
    examples = [_pair_examples(table, own) for table, own in values.items() if len(own) > 1 and any(own)]
    same_field = in_folds("same_field", examples, partial(fitting.fit_same_field, alignment.FEATURES))

    real = {table: alignment.align(own, same_field[-1]) for table, own in values.items() if not table.is_invented}
    named = [example for table, aligned in real.items() for example in _name_examples(table, aligned)]
    sets = counted("names", folds.training_sets(named, attrgetter("site")), progress)
    names = [fitting.fit_names(own, [*VOCABULARY, UNWANTED]) if own else load_model().names for own in sets]
    return [FieldModel(*parts) for parts in zip(captions, joins, same_field, names, strict=True)]


def _neighbours(table: LabelledTable) -> Iterator[tuple[int, str | None, str | None]]:
    """For each boundary: the piece before it, and the labels on its two sides."""
    pieces = table.boundaries.row.pieces
    for at in table.boundaries.right.tolist():
        yield at - 1, table.labels.get(pieces[at - 1]), table.labels.get(pieces[at])


def _by_kind(table: LabelledTable, rows: Array, answers: Sequence[tuple[float, float]]) -> Examples:
    """A kind of boundary weighs by the share of the records that have it, so every table weighs about the same."""
    yes, no = (np.bincount(table.boundaries.kind, own) / len(table.records) for own in np.transpose(answers))
    scale = table.weight / np.clip(yes + no, 1e-9, 1) ** 0.35 / np.maximum(yes + no, 1) ** 0.7
    used = yes + no > 0
    return Examples(table.site, rows[used], (yes * scale)[used], (no * scale)[used])


def _caption_examples(table: LabelledTable, rows: Array) -> Examples:
    row, answers = table.boundaries.row, []
    for at, left, right in _neighbours(table):
        if left:
            answers.append((0.0, 1.0))
        elif right:
            answers.append(_is_caption(row, at, right))
        else:  # a text that never recurs, and has no colon, is seldom a caption
            is_value = len(table.records) > 3 and not row.features[at, [_PLACE_RECURS, COLON]].any()
            answers.append((0.0, _DOUBTFUL / 3 if is_value else 0.0))
    # Where one fact has its caption, its unlabelled neighbours have theirs.
    pairs = table.boundaries.pair.tolist()
    captioned = {pair for pair, (yes, _) in zip(pairs, answers, strict=True) if yes == 1}
    captioned -= {pair for pair, (_, no) in zip(pairs, answers, strict=True) if no == 1}
    answers = [
        (_DOUBTFUL, 0) if pair in captioned and not any(answer) else answer
        for pair, answer in zip(pairs, answers, strict=True)
    ]
    return _by_kind(table, rows, answers)


def _is_caption(row: PieceRow, at: int, name: str) -> tuple[float, float]:
    """Labels mark no captions. A text before a value is one if it says the label's name, or has a caption's form."""
    piece, is_fixed = row.pieces[at], row.is_fixed[at]
    said, is_short = slug(piece.text), could_be_caption(piece.text.lstrip("*•%( ")) and piece.text.count(" ") < 7
    is_other_column = piece.cell and piece.cell.headers and piece.cell is not row.pieces[at + 1].cell
    if not is_short or (name == "title" and said != name) or is_other_column:
        return 0.0, 1.0
    agrees = set(said.split("_")) & set(name.split("_")) or meaning_of(said) == (meaning_of(name) or None)
    says_name = agrees and said.count("_") < 3 and (is_fixed or said == name)
    if says_name or row.features[at, COLON] or said in PREPOSITIONS:
        return 1.0, 0.0
    styles = piece.place.styles
    if is_fixed and styles & (places.TERM | places.HEADING | places.BOLD) and not styles & places.LINK:
        return _DOUBTFUL, 0.0
    return 0.0, 2 * _DOUBTFUL if is_fixed else 1.0


def _join_examples(table: LabelledTable, rows: Array, captions: Boosted) -> Examples:
    odds = caption_odds(table.boundaries, rows, captions)
    answers = [
        (left == right, left != right) if (left or right) and own <= 0 else (0, 0)
        for (_, left, right), own in zip(_neighbours(table), odds, strict=True)
    ]
    return _by_kind(table, np.hstack([rows, table.boundaries.caption_features(odds)]), answers)


def _values(table: LabelledTable, captions: Boosted, joins: Boosted) -> list[list[Value]]:
    before = decide(table.boundaries, table.records, captions, joins, {})
    return find_values(table.records, table.boundaries, sort_pieces(table.records).icons, before)


def _label_of(value: Value, table: LabelledTable) -> str | None:
    return table.labels.get(max(value.pieces, key=lambda piece: len(piece.text)))


def _pair_examples(table: LabelledTable, values: Sequence[Sequence[Value]]) -> Examples:
    """Two values are one field if they have one label, and not if one's label is elsewhere in the other's record."""
    types = alignment.ValueTypes(values)
    names = sorted({name for runs in table.runs for name in runs})
    has, lacks = np.zeros((2, len(names), types.count))
    captioned = np.zeros(types.count)
    for own, numbers, runs in zip(values, types.of, table.runs, strict=True):
        given = [_label_of(value, table) for value in own]
        for value, number, label in zip(own, numbers, given, strict=True):
            captioned[number] = captioned[number] or bool(value.caption or value.header)
            for row, name in enumerate(names):
                if name in runs and given.count(name) <= 1:
                    (has if label == name else lacks)[row, number] += 1
    has, lacks = (np.sqrt(counts / len(values)) for counts in (has, lacks))
    yes, no = (table.weight * (has.T @ other).ravel() for other in (has, lacks / 2))
    rows = np.concatenate(list(types.pairs()))
    # A header or a caption on both sides leaves nothing to learn.
    scale = 1 - 0.95 * np.outer(captioned, captioned).ravel()
    used = yes + no > 0
    return Examples(table.site, rows[used], (yes * scale)[used], (no * scale)[used])


def _name_examples(table: LabelledTable, aligned: Sequence[list[Value]]) -> Iterator[NameExample]:
    """A column with a header or a caption is an example too, of what its values and markup say without that."""
    columns, count = list(map(Column, aligned)), len(table.records)
    columns = relevant(columns, count) if table.is_detail else [one for one in columns if not is_control(one, count)]
    columns = without_copies(columns)
    wanted = {}
    for column in columns:
        label = usual(_label_of(value, table) for value in column.values)
        said, share = slug(column.caption or column.header), len(column.values) / count
        if name := meaning_of(label or "") or meaning_of(said):
            wanted[column] = name, 0.5 if said else 1.0
        elif not label and not said:
            marked = meaning_of(column.marked)
            weight = _UNLABELLED * share * (0.3 if table.is_detail else 1)
            wanted[column] = marked if marked not in ("", "title") else UNWANTED, weight
    described = describe(columns, list(wanted), count, detail=table.is_detail) if wanted else []
    for features, (name, weight) in zip(described, wanted.values(), strict=True):
        yield NameExample(table.site, features, name, weight * table.weight)
        # Most columns that need the classifier have no telling class, so it must do without.
        bare = {key: value for key, value in features.items() if not key.startswith(_FROM_CLASSES)}
        if len(bare) < len(features) and name != UNWANTED:
            yield NameExample(table.site, bare, name, weight * table.weight / 2)
