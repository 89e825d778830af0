"""Finding the stored columns on a redesigned page. The rows that are still listed are the examples, and the proof."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from segmenter.output.table import unused
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.examples import Example, letters
from segmenter.templates.selectors.fields import Cells, Field, Row, rows_of, values_of
from segmenter.templates.selectors.ranking import ExampleModel
from segmenter.templates.selectors.sample import Sample
from segmenter.templates.selectors.search import find_fields
from segmenter.tracking.changes import Comparer

ENOUGH = 3  # rows that confirm a template
_AGREEING = 0.7  # of a column's values; the others may have been edited overnight
MOST_ROWS = 100  # that serve as examples

Values = Mapping[int, Mapping[str, str]]  # the stored cells, by the number of their record in a sample


class _Reading(NamedTuple):
    """One way to read a column in the new design."""

    cells: Cells
    field: Field | None = None  # none if inference gave it
    has_rival: bool = False  # another field gives the stored values too, and reads a new row otherwise


def agreement(name: str, values: Sequence[str], stored: Values, comparer: Comparer) -> float | None:
    """The share of the stored values that these are. None if neither side has any."""
    pairs = [(row[name], values[at]) for at, row in stored.items() if name in row and (row[name] or values[at])]
    return sum(comparer.is_same(name, old, new) for old, new in pairs) / len(pairs) if pairs else None


class FoundColumns:
    """The columns of a list, or of its detail pages, in the new design."""

    def __init__(self, sample: Sample, stored: Values, comparer: Comparer, model: ExampleModel) -> None:
        self._sample = sample
        self._stored = stored
        self._comparer = comparer
        self._model = model
        self.columns: dict[str, Cells] = {}
        self.fields: dict[str, Field] = {}  # of those that were searched for
        self.respelt: list[str] = []
        self.doubted: list[str] = []  # found, but not as stored in every row
        self.are_unmoved = False  # from where the old template reads them

    def rows(self) -> list[dict[str, Cell]]:
        return rows_of(self.columns, len(self._sample))

    def find(self, fields: Sequence[Field], before: Sequence[Row] | None) -> None:
        """Find the old template's fields. `before` has the rows that it gives, if it still fits.

        A column whose stored values are nowhere has then been edited throughout, and stays as the template reads it.
        """
        for old in fields:
            self._find(old)
        for old in fields:
            cells = [row.get(old.name) for row in before or ()]
            if cells and old.name not in self.columns and not self._overlaps(cells):
                self.columns[old.name] = cells
        self.columns = {old.name: self.columns[old.name] for old in fields if old.name in self.columns}
        self.are_unmoved = before is not None and _texts(before) == _texts(self.rows())

    def add_new(self, taken: Sequence[str]) -> None:
        """Add what only the new design shows, under names that are not taken."""
        for name, cells in self._sample.guessed_columns.items():
            if not self._overlaps(cells):
                self.columns[unused(name, [*taken, *self.columns])] = cells

    def _find(self, old: Field) -> None:
        """A field is searched for as an example's is, or is a column that inference gave."""
        name, lenient = old.name, Comparer(ranked=self._comparer.ranked, respelt={old.name})

        def share(reading: _Reading, comparer: Comparer = lenient) -> float:
            return agreement(name, values_of(reading.cells), self._stored, comparer) or 0

        def merit(reading: _Reading) -> tuple[float, float, int]:
            filled = sum(map(bool, reading.cells)) if old.filled == 1 else 0
            return share(reading), share(reading, self._comparer), filled

        guessed = self._sample.guessed_columns.values()
        free = [_Reading(cells) for cells in guessed if not any(cells is taken for taken in self.columns.values())]
        readings = [reading for reading in (*self._searched(old), *free) if share(reading) >= _AGREEING]
        if not readings:
            return
        if readings[0].field and not readings[0].field.cut:  # a cut that few rows need would only undo their edits
            readings = [one for one in readings if not (one.field and one.field.cut)]
        best = max(readings, key=merit)
        self.columns[name] = best.cells
        if best.field:
            self.fields[name] = best.field
        if share(best, self._comparer) != share(best):
            self.respelt.append(name)
        is_open = best.has_rival or any(self._differ_on_new_rows(one.cells, best.cells) for one in readings)
        is_misread = name in self.respelt or self._misses_a_shown_value(name, best.cells)
        if is_open or is_misread or (old.filled == 1 and not all(best.cells)):
            self.doubted.append(name)

    def _searched(self, old: Field) -> list[_Reading]:
        """The field that the stored values teach: with the old one's spelling, and with its own."""
        examples = [Example(row[old.name], at) for at, row in self._stored.items() if old.name in row]
        examples = sorted(examples[:MOST_ROWS], key=lambda example: not example.text)
        if not examples or not examples[0].text:
            return []
        finding = find_fields(self._sample, {old.name: examples}, self._model).get(old.name)
        if finding is None:
            return []
        new = finding.field
        as_before = replace(new, trim=old.trim, join=new.join if old.join is None else old.join)
        fields = dict.fromkeys([replace(as_before, cut=old.cut), as_before, new])
        return [_Reading(self._sample.cells(field), field, finding.disagreement is not None) for field in fields]

    def _differ_on_new_rows(self, one: Cells, other: Cells) -> bool:
        pairs = enumerate(zip(values_of(one), values_of(other), strict=True))
        return any(letters(first) != letters(second) for at, (first, second) in pairs if at not in self._stored)

    def _misses_a_shown_value(self, name: str, cells: Cells) -> bool:
        """An edit takes the stored value off the page. Where the record still shows it, the cell is rather misread."""
        values = values_of(cells)
        stored = {at: row[name] for at, row in self._stored.items() if name in row}
        missed = (Example(old, at) for at, old in stored.items() if not self._comparer.is_same(name, old, values[at]))
        return any(not one.text or self._sample.occurrences(one) for one in missed)

    def _overlaps(self, cells: Cells) -> bool:
        """Whether most of these cells stand where those of the found columns do."""
        filled = [(cell, row) for cell, row in zip(cells, self.rows(), strict=True) if cell]
        return 2 * sum(any(_meet(cell, other) for other in row.values()) for cell, row in filled) > len(filled)


def _meet(one: Cell, other: Cell) -> bool:
    is_of_one_kind = ("://" in one.value) == ("://" in other.value)
    return one.value == other.value or (is_of_one_kind and not set(one.leaves).isdisjoint(other.leaves))


def _texts(rows: Sequence[Row]) -> list[dict[str, str]]:
    return [{name: cell.value for name, cell in row.items()} for row in rows]
