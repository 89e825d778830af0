"""Finding the stored columns on a redesigned page. The rows that are still listed are the examples, and the proof."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from msgspec import structs

from segmenter.output.table import unused
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.examples import Example, letters
from segmenter.templates.selectors.fields import Field
from segmenter.templates.selectors.ranking import ExampleModel
from segmenter.templates.selectors.sample import Sample
from segmenter.templates.selectors.search import find_fields
from segmenter.tracking.changes import Comparer

ENOUGH = 3  # rows that confirm a template
_AGREEING = 0.7  # of a column's values; the others may have been edited overnight
MOST_ROWS = 100  # that serve as examples

Cells = Sequence[Cell | None]
Values = Mapping[int, Mapping[str, str]]  # the stored cells, by the number of their record in a sample


@dataclass
class Found:
    """The columns of a list, or of its detail pages, in the new design."""

    columns: dict[str, Cells] = field(default_factory=dict)
    fields: dict[str, Field] = field(default_factory=dict)  # of those that were searched for
    lost: list[str] = field(default_factory=list)
    respelt: list[str] = field(default_factory=list)
    doubted: list[str] = field(default_factory=list)  # found, but not as stored in every row

    def rows(self, count: int) -> list[dict[str, Cell]]:
        return [{name: cell for name, own in self.columns.items() if (cell := own[at])} for at in range(count)]


def agreement(name: str, cells: Cells, stored: Values, comparer: Comparer) -> float | None:
    """The share of the stored values that these cells have. None if neither side has any."""
    pairs = [(row[name], cell.value if (cell := cells[at]) else "") for at, row in stored.items() if name in row]
    pairs = [(old, new) for old, new in pairs if old or new]
    return sum(comparer.is_same(name, old, new) for old, new in pairs) / len(pairs) if pairs else None


class Reading(NamedTuple):
    """One way to read a column in the new design."""

    cells: Cells
    field: Field | None = None  # none if inference gave it
    has_rival: bool = False  # another field gives the stored values too, and reads a new row otherwise


def find_columns(
    sample: Sample, stored: Values, fields: Sequence[Field], comparer: Comparer, model: ExampleModel
) -> Found:
    """Each of the old template's fields is searched for as an example's is, or is a column that inference gave."""
    guessed = [Reading(cells) for cells in guessed_columns(sample).values()]
    found = Found()
    for old in fields:
        name, lenient = old.name, Comparer(ranked=comparer.ranked, respelt={old.name})
        free = (one for one in guessed if not any(one.cells is taken for taken in found.columns.values()))
        readings = [*_searched(sample, old, stored, model), *free]
        readings = [one for one in readings if (agreement(name, one.cells, stored, lenient) or 0) >= _AGREEING]
        if not readings:
            found.lost.append(name)
            continue
        if readings[0].field and not readings[0].field.cut:  # a cut that few rows need would only undo their edits
            readings = [one for one in readings if not (one.field and one.field.cut)]
        best = max(readings, key=partial(_merit, old, stored, comparer, lenient))
        found.columns[name] = best.cells
        found.fields |= {name: best.field} if best.field else {}
        if agreement(name, best.cells, stored, comparer) != agreement(name, best.cells, stored, lenient):
            found.respelt.append(name)
        is_open = best.has_rival or any(_differ_on_new_rows(one.cells, best.cells, stored) for one in readings)
        is_misread = name in found.respelt or _misses_a_shown_value(sample, name, best.cells, stored, comparer)
        if is_open or is_misread or (old.filled == 1 and not all(best.cells)):
            found.doubted.append(name)
    return found


def _merit(old: Field, stored: Values, exact: Comparer, lenient: Comparer, one: Reading) -> tuple[float, ...]:
    shares = (agreement(old.name, one.cells, stored, comparer) or 0 for comparer in (lenient, exact))
    return *shares, sum(map(bool, one.cells)) if old.filled == 1 else 0


def _differ_on_new_rows(one: Cells, other: Cells, stored: Values) -> bool:
    pairs = (pair for at, pair in enumerate(zip(one, other, strict=True)) if at not in stored)
    return any(len({letters(cell.value) if cell else "" for cell in pair}) > 1 for pair in pairs)


def _misses_a_shown_value(sample: Sample, name: str, cells: Cells, stored: Values, comparer: Comparer) -> bool:
    """An edit takes the stored value off the page. Where the record still shows it, the cell is rather misread."""
    return any(
        not comparer.is_same(name, row[name], cell.value if (cell := cells[at]) else "")
        and (not row[name] or sample.occurrences(Example(row[name], at)))
        for at, row in stored.items()
        if name in row
    )


def guessed_columns(sample: Sample) -> dict[str, Cells]:
    names = dict.fromkeys(name for row in sample.guessed for name in row)
    return {name: [row.get(name) for row in sample.guessed] for name in names}


def add_new_columns(found: Found, sample: Sample, taken: Sequence[str]) -> None:
    """What only the new design shows."""
    for name, cells in guessed_columns(sample).items():
        if not overlaps(cells, found):
            found.columns[unused(name, [*taken, *found.columns])] = cells


def overlaps(cells: Cells, found: Found) -> bool:
    """Whether most of these cells stand where those of the found columns do."""
    are_taken = [
        any(other and _meet(cell, other) for other in (own[at] for own in found.columns.values()))
        for at, cell in enumerate(cells)
        if cell
    ]
    return 2 * sum(are_taken) > len(are_taken)


def _meet(one: Cell, other: Cell) -> bool:
    is_of_one_kind = ("://" in one.value) == ("://" in other.value)
    return one.value == other.value or (is_of_one_kind and not set(one.leaves).isdisjoint(other.leaves))


def _searched(sample: Sample, old: Field, stored: Values, model: ExampleModel) -> list[Reading]:
    """The field that the stored values teach: with the old one's spelling, and with its own."""
    examples = [Example(row[old.name], at) for at, row in stored.items() if old.name in row]
    examples = sorted(examples[:MOST_ROWS], key=lambda example: not example.text)
    if not (examples and examples[0].text and (findings := find_fields(sample, {old.name: examples}, model))):
        return []
    finding = findings[old.name]
    as_before = structs.replace(finding.field, trim=old.trim, join=finding.field.join if old.join is None else old.join)
    fields = dict.fromkeys([structs.replace(as_before, cut=old.cut), as_before, finding.field])
    return [Reading(sample.cells(field), field, finding.disagreement is not None) for field in fields]
