"""Training the decisions about fields. Each step learns from what the fitted steps before it give."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from segmenter.cues.markup.captions import could_be_caption
from segmenter.cues.values.names import PREPOSITIONS, VOCABULARY, meaning_of, slug
from segmenter.evaluation.cases import Case
from segmenter.models.classifiers import Array, Boosted
from segmenter.templates.fields.align import alignment, relevance
from segmenter.templates.fields.align.tidying import is_control, without_copies
from segmenter.templates.fields.columns import Column
from segmenter.templates.fields.model import FieldModel, load_model
from segmenter.templates.fields.name.name_features import describe
from segmenter.templates.fields.name.names import UNWANTED
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import Piece
from segmenter.templates.fields.split import neighbours, recurrence
from segmenter.templates.fields.split.decisions import caption_odds, decide
from segmenter.templates.fields.split.icons import sort_pieces
from segmenter.templates.fields.split.neighbours import Boundaries
from segmenter.templates.fields.split.recurrence import COLON, PieceRow
from segmenter.templates.fields.split.values import Value, find_values
from segmenter.training.fields.fitting import (
    Examples,
    NameExample,
    fit_names,
    fit_same_field,
    fit_trees,
    has_both_answers,
)
from segmenter.training.fields.labels import LabelledTable, labelled_tables
from segmenter.training.folds import Folds, Progress, counted

Fitted = TypeVar("Fitted")

_UNLABELLED = 0.25  # the weight of a column that no label names: it may be worth having all the same
_DOUBTFUL = 0.3
_CAPTION_TREES, _JOIN_TREES = (300, 4), (500, 4)  # how many, and how deep
_UNITS = 12
_PLACE_RECURS = recurrence.FEATURES.index("place_recurs")


def train(cases: Sequence[Case], folds: Folds, progress: Progress | None) -> list[FieldModel]:
    tables = [table for case in counted("cells", cases, progress) for table in labelled_tables(case)]
    return fit(tables, folds, progress) if tables else []


def fit(tables: Sequence[LabelledTable], folds: Folds, progress: Progress | None) -> list[FieldModel]:
    def in_folds(
        step: str, examples: Sequence[Examples], fitter: Callable[[Sequence[Examples]], Fitted]
    ) -> list[Fitted]:
        """A step that the cases have no examples of stays as it is shipped."""
        sets = counted(step, folds.training_sets(examples, lambda one: one.site), progress)
        return [fitter(own) if has_both_answers(own) else getattr(load_model(), step) for own in sets]

    found = [Boundaries(PieceRow(sort_pieces(table.records).running), detail=table.is_detail) for table in tables]
    described = [(table, own, own.features()) for table, own in zip(tables, found, strict=True) if own.kinds]
    examples = [_caption_examples(*one) for one in described]
    captions = in_folds("captions", examples, lambda own: fit_trees(own, neighbours.FEATURES, *_CAPTION_TREES))
    examples = [_join_examples(*one, captions[-1]) for one in described]
    features = (*neighbours.FEATURES, *neighbours.CAPTION_FEATURES)
    joins = in_folds("joins", examples, lambda own: fit_trees(own, features, *_JOIN_TREES))

    values = [_values(table, own, captions[-1], joins[-1]) for table, own in zip(tables, found, strict=True)]
    examples = [
        _pair_examples(table, own) for table, own in zip(tables, values, strict=True) if len(own) > 1 and any(own)
    ]
    same_field = in_folds("same_field", examples, lambda own: fit_same_field(own, alignment.FEATURES, _UNITS))

    columns = [_columns(table, alignment.align(own, same_field[-1])) for table, own in zip(tables, values, strict=True)]
    named = [
        one
        for table, own in zip(tables, columns, strict=True)
        if not table.is_variant
        for one in _name_examples(table, own)
    ]
    sets = counted("names", folds.training_sets(named, lambda one: one.site), progress)
    names = [fit_names(own, [*VOCABULARY, UNWANTED]) if own else load_model().names for own in sets]
    return [FieldModel(*parts) for parts in zip(captions, joins, same_field, names, strict=True)]


def _labels_of(table: LabelledTable) -> dict[Piece, str]:
    return {piece: name for runs in table.runs for name, run in runs.items() for piece in run}


def _neighbours(table: LabelledTable, found: Boundaries) -> Iterator[tuple[int, str | None, str | None]]:
    """For each boundary: the piece before it, and the labels on its two sides."""
    labels = _labels_of(table)
    for at in found.right.tolist():
        yield at - 1, labels.get(found.row.pieces[at - 1]), labels.get(found.row.pieces[at])


def _by_kind(table: LabelledTable, found: Boundaries, rows: Array, answers: Sequence[tuple[float, float]]) -> Examples:
    """A kind of boundary weighs by the share of the records that have it, so every table weighs about the same."""
    yes, no = (np.bincount(found.kind, own) / len(table.records) for own in np.transpose(answers))
    scale = table.weight / np.clip(yes + no, 1e-9, 1) ** 0.35 / np.maximum(yes + no, 1) ** 0.7
    used = yes + no > 0
    return Examples(table.site, rows[used], (yes * scale)[used], (no * scale)[used])


def _caption_examples(table: LabelledTable, found: Boundaries, rows: Array) -> Examples:
    answers = []
    for at, left, right in _neighbours(table, found):
        if left or not right:
            is_value = left or (
                len(table.records) > 3
                and not found.row.features[at, _PLACE_RECURS]
                and not found.row.features[at, COLON]
            )
            answers.append((0.0, 1.0 if left else _DOUBTFUL / 3 * bool(is_value)))
        else:
            answers.append(_is_caption(found, at, right))
    # Where one fact has its caption, its unlabelled neighbours have theirs.
    pairs = found.pair.tolist()
    captioned = {pair for pair, (yes, _) in zip(pairs, answers, strict=True) if yes == 1}
    captioned -= {pair for pair, (_, no) in zip(pairs, answers, strict=True) if no == 1}
    answers = [
        (_DOUBTFUL, 0) if pair in captioned and not any(answer) else answer
        for pair, answer in zip(pairs, answers, strict=True)
    ]
    return _by_kind(table, found, rows, answers)


def _is_caption(found: Boundaries, at: int, name: str) -> tuple[float, float]:
    """Labels mark no captions. A text before a value is one if it says the label's name, or has a caption's form."""
    piece = found.row.pieces[at]
    said, is_short = slug(piece.text), could_be_caption(piece.text.lstrip("*•%( ")) and piece.text.count(" ") < 7
    if (
        not is_short
        or (name == "title" and said != name)
        or (piece.cell and piece.cell.headers and piece.cell is not found.row.pieces[at + 1].cell)
    ):
        return 0.0, 1.0
    agrees = said.count("_") < 3 and (
        set(said.split("_")) & set(name.split("_")) or meaning_of(said) == (meaning_of(name) or None)
    )
    if (agrees and (found.row.is_fixed[at] or said == name)) or found.row.features[at, COLON] or said in PREPOSITIONS:
        return 1.0, 0.0
    if (
        found.row.is_fixed[at]
        and piece.place.styles & (places.TERM | places.HEADING | places.BOLD)
        and not piece.place.styles & places.LINK
    ):
        return _DOUBTFUL, 0.0
    return 0.0, 2 * _DOUBTFUL if found.row.is_fixed[at] else 1.0


def _join_examples(table: LabelledTable, found: Boundaries, rows: Array, captions: Boosted) -> Examples:
    odds = caption_odds(found, rows, captions)
    answers = [
        (left == right, left != right) if (left or right) and own <= 0 else (0, 0)
        for (_, left, right), own in zip(_neighbours(table, found), odds, strict=True)
    ]
    rows = np.hstack([rows, found.caption_features(odds)])
    return _by_kind(table, found, rows, answers)


def _values(table: LabelledTable, found: Boundaries, captions: Boosted, joins: Boosted) -> list[list[Value]]:
    return find_values(
        table.records, found, sort_pieces(table.records).icons, decide(found, table.records, captions, joins, {})
    )


def _label_of(value: Value, labels: dict[Piece, str]) -> str | None:
    return labels.get(max(value.pieces, key=lambda piece: len(piece.text)))


def _pair_examples(table: LabelledTable, values: Sequence[Sequence[Value]]) -> Examples:
    """Two values are one field if they have one label, and not if one's label is elsewhere in the other's record."""
    types, labels = alignment.ValueTypes(values), _labels_of(table)
    names = sorted({name for runs in table.runs for name in runs})
    has, lacks = np.zeros((2, len(names), types.count))
    for own, numbers, runs in zip(values, types.of, table.runs, strict=True):
        given = [_label_of(value, labels) for value in own]
        for row, name in enumerate(names):
            if name in runs and given.count(name) <= 1:
                np.add.at(has[row], numbers, [one == name for one in given])
                np.add.at(lacks[row], numbers, [one != name for one in given])
    has, lacks = (np.sqrt(counts / len(values)) for counts in (has, lacks))
    yes, no = (table.weight * (has.T @ other).ravel() for other in (has, lacks / 2))
    rows = np.concatenate(list(types.pairs()))
    # A header or a caption on both sides leaves nothing to learn.
    captioned = np.zeros(types.count)
    captioned[
        [
            number
            for own, numbers in zip(values, types.of, strict=True)
            for value, number in zip(own, numbers, strict=True)
            if value.caption or value.header
        ]
    ] = 1
    scale = 1 - 0.95 * np.outer(captioned, captioned).ravel()
    used = yes + no > 0
    return Examples(table.site, rows[used], (yes * scale)[used], (no * scale)[used])


def _columns(table: LabelledTable, aligned: Sequence[list[Value]]) -> dict[Column, str | None]:
    """The columns that extraction would judge, each with its label."""
    columns, labels, count = list(map(Column, aligned)), _labels_of(table), len(table.records)
    columns = (
        relevance.relevant(columns, count)
        if table.is_detail
        else [one for one in columns if not is_control(one, count)]
    )
    return {
        column: Counter(_label_of(value, labels) for value in column.values).most_common(1)[0][0]
        for column in without_copies(columns)
    }


def _name_examples(table: LabelledTable, columns: dict[Column, str | None]) -> Iterator[NameExample]:
    """A column with a header or a caption is an example too, of what its values and markup say without that."""
    wanted = {}
    for column, label in columns.items():
        said, share = slug(column.caption or column.header), len(column.values) / len(table.records)
        if name := meaning_of(label or "") or meaning_of(said):
            wanted[column] = name, 0.5 if said else 1.0
        elif not label and not said:
            marked = meaning_of(column.marked)
            weight = _UNLABELLED * share * (0.3 if table.is_detail else 1)
            wanted[column] = marked if marked not in ("", "title") else UNWANTED, weight
    described = describe(list(columns), list(wanted), len(table.records), detail=table.is_detail) if wanted else []
    for features, (name, weight) in zip(described, wanted.values(), strict=True):
        yield NameExample(table.site, features, name, weight * table.weight)
        # Most columns that need the classifier have no telling class, so it must do without.
        bare = {
            key: value for key, value in features.items() if not key.startswith(("class", "named", "above", "is:pr"))
        }
        if len(bare) < len(features) and name != UNWANTED:
            yield NameExample(table.site, bare, name, weight * table.weight / 2)
