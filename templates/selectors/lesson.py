"""What one run's examples teach: the fields, where each is read, and which guessed columns they replace."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from segmenter.errors import ExampleError, ResultWarning
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.examples import Example, Examples, letters, nearest
from segmenter.templates.selectors.fields import DETAIL_URL, Field, MatchedRecords, Row, rows_of, values_of
from segmenter.templates.selectors.ranking import ExampleModel
from segmenter.templates.selectors.sample import Sample, link_cell
from segmenter.templates.selectors.search import SAMPLE_PAGES, Finding, fields_giving, find_fields

_REPEATED = 0.8  # of a guessed column's values
_SPARSE = 0.6  # of the detail pages' values; a list with fewer has the example by chance
_USUAL = 0.8  # of the records
_JUDGED = 40  # records
_SHORT = 2  # letters and digits
_FEW = 4  # records; what so few taught is learned again with the next page's
_QUOTED, _QUOTED_EXAMPLE = 60, 200  # characters


class OwnPage(NamedTuple):
    record: int  # its number in the list
    records: MatchedRecords
    guessed: Row


class TaughtColumns:
    """The columns of the list, or of the detail pages: the taught ones, and then the guessed ones that stay."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self.fields: dict[str, Field] = {}
        self.replaced: set[str] = set()
        self._reserved = set(reserved)
        self._renamed: dict[str, str] = {}

    def names(self, guessed: Sequence[str]) -> list[str]:
        return [*self.fields, *(self._name(name, guessed) for name in guessed if name not in self.replaced)]

    def cells(self, records: MatchedRecords) -> list[dict[str, Cell]]:
        return rows_of({name: records.cells(field) for name, field in self.fields.items()}, len(records.matches))

    def merged(self, taught: Row, guessed: Row) -> dict[str, Cell]:
        return {
            **taught,
            **{self._name(name, guessed): cell for name, cell in guessed.items() if name not in self.replaced},
        }

    def rows(self, records: MatchedRecords, guessed: Sequence[Row]) -> list[dict[str, Cell]]:
        return list(map(self.merged, self.cells(records), guessed))

    def _name(self, name: str, others: Iterable[str]) -> str:
        """A guessed column that has a taught one's name, and other values, stays under the next free number."""
        if name in self._reserved and name not in self._renamed:
            taken = {*others, *self._reserved, *self._renamed.values()}
            self._renamed[name] = next(new for number in count(2) if (new := f"{name}_{number}") not in taken)
        return self._renamed.get(name, name)


class Lesson:
    """`teach_link`, `teach_list` and `teach_details` come in this order. A run with no list has only the last."""

    def __init__(self, examples: Examples, model: ExampleModel, *, replaces_repeats: bool = True) -> None:
        self._examples = {name: own for name, own in examples.items() if name != DETAIL_URL}
        self._links = examples.get(DETAIL_URL, ())
        self._model = model
        self._replaces_repeats = replaces_repeats
        self._sample: Sample | None = None  # of the list
        self._findings: dict[str, Finding] = {}  # in the list
        self.names = list(self._examples)
        self.link: Field | None = None
        self.listed, self.detailed = TaughtColumns(self.names), TaughtColumns(self.names)
        self.notes: list[str] = []
        self.warnings: list[ResultWarning] = []
        self.is_over = False

    def teach_link(self, records: MatchedRecords, guessed: Sequence[str | None]) -> None:
        if not self._links:
            return
        rows = [link_cell(records, match.span, url) for match, url in zip(records.matches, guessed, strict=False)]
        sample, examples = Sample([records], rows), [replace(example, is_link=True) for example in self._links]
        if all(any(example.fits(url) for url in guessed if url) for example in examples):
            # One example says less of the other records than the model of links does.
            self.link = fields_giving(sample, sample.guessed_columns).get(DETAIL_URL)
            urls = values_of(sample.cells(self.link)) if self.link else ()
            if all(any(map(example.fits, urls)) for example in examples):
                return
        found = find_fields(sample, {DETAIL_URL: examples}, self._model).get(DETAIL_URL)
        for example in examples:
            if found is None or not sample.occurrences(example):
                links = [url for record in sample.records for url in record.links().values()]
                raise _not_found(DETAIL_URL, example, "among the records' links", links)
        assert found is not None
        self.link = found.field
        self._remark(found, range(len(sample)))

    def teach_list(
        self, records: MatchedRecords, guessed: Sequence[Row], searched: Sequence[str], *, has_details: bool
    ) -> None:
        """Learn from the first page. A later one counts only while the records so far are few."""
        if self._sample is not None:
            self._learn_again(self._sample, records, guessed)
            return
        self._sample = Sample([records], guessed, searched)
        on_list = {name: own for name, own in self._examples.items() if not any(one.is_on_own_page for one in own)}
        self._findings = find_fields(self._sample, on_list, self._model)
        self._take(self.listed, self._sample, self._findings)
        if not has_details or not self._doubtful():
            self._finish(Sample([]), {}, [], "in the page's records", "; `details=True` looks on their own pages too")

    def lacking(self, pages: Sequence[OwnPage]) -> list[Example]:
        """The examples that neither the list nor these detail pages have."""
        every = [example for own in self._examples.values() for example in own]
        unlisted = [one for one in every if one.is_on_own_page or not (self._sample and self._sample.occurrences(one))]
        return [example for example in unlisted if not any(_has(page, example) for page in pages)]

    def worth_keeping(self, pages: Sequence[OwnPage]) -> list[OwnPage]:
        """The first pages, and those with an example that the first lack."""
        kept = list(pages[:SAMPLE_PAGES])
        for example in self.lacking(kept) if pages[SAMPLE_PAGES:] else ():
            if len(kept) < 2 * SAMPLE_PAGES and not any(_has(page, example) for page in kept[SAMPLE_PAGES:]):
                kept += [page for page in pages[SAMPLE_PAGES:] if _has(page, example)][:1]
        return kept

    def teach_details(self, pages: Sequence[OwnPage], where: str) -> None:
        pages = self.worth_keeping(pages)
        searched = self._sample.searched if self._sample else ()
        sample = Sample([page.records for page in pages], [page.guessed for page in pages], searched)
        numbers = [page.record for page in pages]
        examples = {name: own for name in self._doubtful() if (own := _renumbered(self._examples[name], numbers))}
        found = find_fields(sample, examples, self._model) if pages else {}
        self._finish(
            sample, {name: one for name, one in found.items() if self._is_better(one, numbers)}, numbers, f"on {where}"
        )

    def lost_on(self, url: str, rows: Sequence[Row]) -> Iterator[str]:
        """Warnings of the columns that every record had where they were taught, and none has on this page."""
        for name in self.listed.fields if len(rows) >= _FEW else ():
            if all(self._findings[name].cells) and not any(name in row for row in rows):
                yield f"no record on {url or 'the page'} has a value where the example of {name!r} stood"

    def strangers(self, guessed: Sequence[Row], taught: Sequence[Row], links: Sequence[str | None]) -> list[int]:
        """The few blocks that have none of the taught values, nor half of the guessed ones that the records have."""
        rows = [{**row, DETAIL_URL: url} if url and self.link else row for row, url in zip(taught, links, strict=True)]
        if len(_usual(rows)) < 2:
            return []
        usual = _usual(guessed)
        return [at for at, row in enumerate(rows) if not row and 2 * len(usual & set(guessed[at])) < len(usual)]

    def _doubtful(self) -> list[str]:
        """The columns that may be meant for the detail pages."""
        names, seen = [], []
        for name in self._examples:
            found = self._findings.get(name)
            is_twice = found and self._examples[name][0].is_start and found.cells in seen  # as a summary and its text
            is_sure = found and found.is_plain and found.is_likely and not found.missed and not is_twice
            if found is None or not is_sure or name.startswith("detail_"):
                names.append(name)
            else:
                seen.append(found.cells)
        return names

    def _is_better(self, detailed: Finding, numbers: Sequence[int]) -> bool:
        """The list wins if both have a column. It loses one that it has by chance, or that was asked for twice."""
        name = detailed.field.name
        listed = self._findings.get(name)
        if listed is None or len(listed.missed) != len(detailed.missed):
            return listed is None or len(listed.missed) > len(detailed.missed)
        if name.startswith("detail_") or (listed.is_plain and listed.is_likely):
            return True
        own = [listed.cells[number] for number in numbers]
        is_same = list(map(letters, values_of(own))) == list(map(letters, values_of(detailed.cells)))
        is_sparse = sum(map(bool, own)) < _SPARSE * sum(map(bool, detailed.cells))
        # A short value, such as a digit, is as likely to be on a detail page by chance.
        is_guesswork = not (listed.is_plain or listed.field.above) and len(self._examples[name][0].key) > _SHORT
        is_by_chance = is_sparse or is_guesswork or (detailed.is_likely and not listed.is_likely)
        return detailed.is_plain and not is_same and is_by_chance

    def _finish(
        self, details: Sample, detailed: Mapping[str, Finding], numbers: Sequence[int], where: str, advice: str = ""
    ) -> None:
        samples = [sample for sample in (self._sample, details) if sample]
        self._findings = {name: found for name, found in self._findings.items() if name not in detailed}
        for name, examples in self._examples.items():
            found = detailed.get(name) or self._findings.get(name)
            for example in found.missed if found else examples:
                if found is None or (example.record is None and not any(one.occurrences(example) for one in samples)):
                    if any(sample.occurrences(example) for sample in samples):
                        raise ExampleError(f"no selector gives {_quoted(example.text)} for {name!r}: try another value")
                    raise _not_found(name, example, where, [text for one in samples for text in one.texts()], advice)
            assert found is not None
            self._remark(found, numbers if name in detailed else range(len(found.cells)))
        if self._sample is not None and self._findings.keys() != self.listed.fields.keys():
            self._take(self.listed, self._sample, self._findings)
        self._take(self.detailed, details, detailed)
        self.is_over = True

    def _take(self, columns: TaughtColumns, sample: Sample, findings: Mapping[str, Finding]) -> None:
        columns.fields = {name: found.field for name, found in findings.items()}
        names = dict.fromkeys(name for row in sample.guessed for name in row if self._replaces_repeats)
        columns.replaced = {name for name in names if _is_repeated(name, sample.guessed, findings)}

    def _learn_again(self, earlier: Sample, records: MatchedRecords, guessed: Sequence[Row]) -> None:
        """A field may change only if the rows that were given stay as they are."""
        if len(earlier) >= _FEW or not self.is_over:
            return
        self._sample = Sample([*earlier.sources, records], [*earlier.guessed, *guessed], earlier.searched)
        examples = {name: self._examples[name] for name in self._findings}
        for name, found in find_fields(self._sample, examples, self._model).items():
            if values_of(found.cells[: len(earlier)]) == values_of(self._findings[name].cells[: len(earlier)]):
                self._findings[name], self.listed.fields[name] = found, found.field

    def _remark(self, found: Finding, numbers: Sequence[int]) -> None:
        name = found.field.name
        if missed := [example for example in found.missed if example.text]:
            text = f"no one selector gives all the examples of {name!r}: the column lacks {_quoted(missed[0].text)}"
            self.warnings.append(ResultWarning("example-missed", text))
        elif found.disagreement:
            record, chosen, other = found.disagreement
            self.notes.append(
                f"in row {numbers[record] + 1}, {name!r} is {_quoted(chosen, other)} and could also be "
                f"{_quoted(other, chosen)}: if it is wrong, add another example of {name!r}"
            )


def _usual(rows: Sequence[Mapping[str, object]]) -> set[str]:
    return {
        name for name, filled in Counter(name for row in rows for name in row).items() if filled >= _USUAL * len(rows)
    }


def _has(page: OwnPage, example: Example) -> bool:
    own = _renumbered([example], [page.record])
    return bool(own and Sample([page.records], [page.guessed]).occurrences(own[0]))


def _renumbered(examples: Sequence[Example], numbers: Sequence[int]) -> list[Example]:
    """The examples for a sample that has the pages of these records."""
    known = (example for example in examples if example.record is None or example.record in numbers)
    return [one if one.record is None else replace(one, record=numbers.index(one.record)) for one in known]


def _is_repeated(name: str, guessed: Sequence[Row], findings: Mapping[str, Finding]) -> bool:
    """Whether the taught columns say what a guessed one says: its value, or more, from the same place."""
    repeats = []
    filled = [(number, row[name]) for number, row in enumerate(guessed) if name in row]
    for number, cell in filled[:: len(filled) // _JUDGED + 1]:
        taught = [own for found in findings.values() if (own := found.cells[number])]
        there = [own for own in taught if own.source == cell.source and not set(own.leaves).isdisjoint(cell.leaves)]
        is_held = there and letters(cell.value) in "".join(letters(own.value) for own in sorted(there, key=_first_leaf))
        is_mended = name in findings and findings[name].cells[number] in there
        is_equal = any(own.value == cell.value for own in taught if not own.leaves or not cell.leaves)
        repeats.append(bool(is_held) or is_mended or is_equal)
    return sum(repeats) >= _REPEATED * len(repeats)


def _first_leaf(cell: Cell) -> int:
    return cell.leaves[0]


def _quoted(value: str, other: str = "", most: int = _QUOTED) -> str:
    """A long value is shown from just before it differs from the other."""
    same = next((at for at, pair in enumerate(zip(value, other, strict=False)) if len(set(pair)) > 1), None)
    start = max((min(len(value), len(other)) if same is None else same) - _QUOTED // 2, 0)
    start = start if max(len(value), len(other)) > _QUOTED else 0
    shown = "..." * bool(start) + value[start : start + most] + "..." * (len(value) > start + most)
    return repr(shown) if value else "empty"


def _not_found(name: str, example: Example, where: str, texts: Sequence[str], advice: str = "") -> ExampleError:
    near = nearest(example, list(dict.fromkeys(texts)))
    way_out = f"the nearest there: {', '.join(map(repr, near))}" if near else "copy a value as the page shows it"
    return ExampleError(
        f"the example {_quoted(example.text, most=_QUOTED_EXAMPLE)} of {name!r} is not {where}; {way_out}{advice}"
    )
