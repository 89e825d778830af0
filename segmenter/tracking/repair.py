"""Finding the stored columns on a redesigned page. The rows that are still listed are the examples, and the proof."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from segmenter.cues.values.changing import is_relative_time
from segmenter.output.table import unused
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.examples import Example, letters
from segmenter.templates.selectors.ranking import ExampleModel
from segmenter.templates.selectors.sample import Sample
from segmenter.templates.selectors.search import find_fields
from segmenter.tracking.changes import Comparer
from segmenter.tracking.database import TrackedRow

ENOUGH = 3  # rows that confirm a template
_AGREEING = 0.7  # of a column's values; the others may have been edited overnight
_EXAMPLES = 12  # for a column

Cells = Sequence[Cell | None]
Values = Mapping[int, Mapping[str, str]]  # the stored cells, by the number of their record in a sample


class StoredRows:
    """Recognises stored rows in the records of a page, whatever its markup and its columns."""

    def __init__(self, rows: Sequence[TrackedRow], columns: Sequence[str]) -> None:
        self._rows = rows
        self._columns = columns
        self._by_link = {row.detail_url: row for row in reversed(rows) if row.detail_url}
        self._by_value: dict[str, TrackedRow | None] | None = None

    def on(self, page: ResultPage, public: Callable[[str], str]) -> dict[int, TrackedRow]:
        """By the place of its record, each stored row of which that record shows most."""
        found: dict[int, TrackedRow] = {}
        for place, span in enumerate(page.spans):
            leaves = page.region.leaves[span.start : span.stop]
            links = [public(url) for leaf in leaves if (url := page.region.link_url(leaf.link))]
            text = letters(page.region.text(*span))
            linked = (self._by_link[url] for url in links if url in self._by_link)
            row = next((row for row in linked if self._is_shown(row, text)), None)
            if row is None and len(found) < _EXAMPLES * 2:
                values = [leaf.text for leaf in leaves]
                values += [cell.value for cell in page.rows[place].cells.values()] if page.rows else []
                row = next((row for row in self._having(values) if self._is_shown(row, text)), None)
            if row is not None and row not in found.values():
                found[place] = row
        return found

    def _having(self, values: Sequence[str]) -> list[TrackedRow]:
        if self._by_value is None:
            self._by_value = {}
            for row in self._rows:
                for value in {row.cells.get(name, "").casefold() for name in self._columns}:
                    self._by_value[value] = None if value in self._by_value else row
        rows = Counter(filter(None, (self._by_value.get(value.casefold()) for value in set(values) if value)))
        return [row for row, _ in rows.most_common(3)]

    def _is_shown(self, row: TrackedRow, text: str) -> bool:
        values = (value for name in self._columns if (value := row.cells.get(name)) and "://" not in value)
        keys = [letters(value) for value in values if not is_relative_time(value)]
        return 2 * sum(len(key) for key in keys if key in text) > sum(map(len, keys))


@dataclass
class Found:
    """The columns of a list, or of its detail pages, in the new design."""

    columns: dict[str, Cells] = field(default_factory=dict)
    lost: list[str] = field(default_factory=list)
    respelt: list[str] = field(default_factory=list)

    def rows(self, count: int) -> list[dict[str, Cell]]:
        return [{name: cell for name, own in self.columns.items() if (cell := own[at])} for at in range(count)]


def agreement(name: str, cells: Cells, stored: Values, comparer: Comparer) -> float | None:
    """The share of the stored values that these cells have. None if neither side has any."""
    pairs = [(row[name], cell.value if (cell := cells[at]) else "") for at, row in stored.items() if name in row]
    pairs = [(old, new) for old, new in pairs if old or new]
    return sum(comparer.is_same(name, old, new) for old, new in pairs) / len(pairs) if pairs else None


def find_columns(
    sample: Sample, stored: Values, names: Sequence[str], comparer: Comparer, model: ExampleModel
) -> Found:
    """Each stored column is one that inference gave, or else is searched for as an example's is."""
    guessed = guessed_columns(sample)
    found = Found()
    for name in names:
        free = [cells for cells in guessed.values() if not any(cells is taken for taken in found.columns.values())]
        best = max(free, key=lambda cells: agreement(name, cells, stored, comparer) or 0, default=None)
        share = (best and agreement(name, best, stored, comparer)) or 0
        if best and share >= _AGREEING:
            found.columns[name] = best
        if share < 1 and (cells := _searched(sample, name, stored, model, is_known=True)):
            own = agreement(name, cells, stored, comparer) or 0
            if own >= _AGREEING and own > share:
                found.columns[name] = cells
        if name in found.columns or not (cells := _searched(sample, name, stored, model, is_known=False)):
            continue
        if (agreement(name, cells, stored, Comparer(respelt={name})) or 0) >= _AGREEING:
            found.columns[name] = cells
            found.respelt.append(name)
    found.lost = [name for name in names if name not in found.columns]
    return found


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


def _searched(sample: Sample, name: str, stored: Values, model: ExampleModel, *, is_known: bool) -> Cells | None:
    examples = [Example(row[name], at, is_known=is_known) for at, row in stored.items() if name in row]
    examples = sorted(examples, key=lambda example: not example.text)
    examples = [*examples[:_EXAMPLES], *(one for one in examples[_EXAMPLES:] if not one.text)][: 2 * _EXAMPLES]
    finding = find_fields(sample, {name: examples}, model).get(name) if examples and examples[0].text else None
    return finding.cells if finding else None
