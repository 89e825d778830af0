"""What holds for a taught column, whatever the ranker likes: it changes no value, and keeps to its caption."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from segmenter.cues.markup.captions import COLONS
from segmenter.cues.markup.raised import raised_text
from segmenter.lazy import regex
from segmenter.templates.fields.cells import SHOWN, Cell
from segmenter.templates.selectors.captions import caption_before, captions_in
from segmenter.templates.selectors.examples import Example, letters
from segmenter.templates.selectors.fields import Cells, Field, MatchedRecords, values_of
from segmenter.templates.selectors.pool import Candidate
from segmenter.templates.selectors.sample import Sample, SampleRecord

_CAPTION_WORD = regex(rf"(?<!\w)([^\W\d_]+) ?[{COLONS}]")  # the last of a caption, which may stand within a text


def exact_first(candidates: Sequence[Candidate], examples: Sequence[Example]) -> list[Candidate]:
    """If whole texts are spelled just like the examples, those that only have the same letters are not meant."""
    typed = [example for example in examples if example.text and example.record is None]
    exact = [one for one in candidates if _has_exactly(one.values, typed)]
    return exact if any(one.occurrence.is_whole for one in exact) else list(candidates)


def truer_guess(sample: Sample, values: Sequence[str], examples: Sequence[Example]) -> Cells | None:
    """A guessed column with the examples that has what these values lose: other records' signs, or their choices."""
    if examples[0].is_known or tuple(values) in sample.guessed_values:
        return None
    said, size, is_constant = list(map(letters, values)), sum(map(len, values)), len(set(values)) == 1
    for guessed, cells in sample.guessed_values.items():
        is_richer = is_constant or (list(map(letters, guessed)) == said and sum(map(len, guessed)) > size)
        if is_richer and list(map(bool, guessed)) == list(map(bool, values)) and _has_exactly(guessed, examples):
            return cells
    return None


def _has_exactly(values: Sequence[str], examples: Sequence[Example]) -> bool:
    return all(any(map(example.is_exactly, values)) for example in examples)


def with_cents(records: Sequence[SampleRecord], candidates: list[Candidate]) -> list[Candidate]:
    """Less those that end an amount before its raised cents, which the example's own may lack."""

    def lacks_cents(record: SampleRecord, cell: Cell | None) -> bool:
        if not cell or not cell.leaves or not cell.value[-1].isdigit():
            return False
        after = record.page.leaves[cell.leaves[-1] + 1 : cell.leaves[-1] + 2]
        return any((raised_text(record.page, leaf) or "").startswith((".", ",")) for leaf in after)

    if len(candidates) < 2:
        return candidates
    return [one for one in candidates if not any(map(lacks_cents, records, one.cells))] or candidates


def under_own_caption(
    records: Sequence[SampleRecord], candidates: list[Candidate], examples: Sequence[Example]
) -> list[Candidate]:
    """A value belongs to another field if its caption is one that the example's record has beside the example's."""
    if len(candidates) < 2 or any(example.record is not None for example in examples[1:]):
        return candidates

    @cache
    def caption(record: int, cell: Cell | None) -> str:
        if not cell:
            return ""
        page = records[record].page
        lead, value, _ = page.leaves[cell.leaves[0]].text.partition(cell.value) if cell.leaves else ("", "", "")
        inner = _CAPTION_WORD.findall(lead) if value and lead.rstrip().endswith(tuple(COLONS)) else []
        return inner[-1] if inner else caption_before(page, cell, records[record].match.span)

    @cache
    def captions(record: int) -> set[str]:
        inner = (word for leaf in records[record].leaves for word in _CAPTION_WORD.findall(leaf.text))
        return captions_in(MatchedRecords(records[record].page, [records[record].match]))[0].union(inner)

    def strays(candidate: Candidate) -> bool:
        if not caption(candidate.record, candidate.cells[candidate.record]):
            return False
        each = [caption(at, cell) for at, cell in enumerate(candidate.cells)]
        given = (at for at, value in enumerate(candidate.values) if any(one.fits(value) for one in examples[1:]))
        others = set(each) - {"", each[candidate.record], *(each[at] for at in given)}
        return bool(others) and not captions(candidate.record).isdisjoint(others)

    return [candidate for candidate in candidates if not strays(candidate)] or candidates


def as_shown(sample: Sample, field: Field, examples: Sequence[Example]) -> Field:
    """The field, reading raised cents and powers as a person does if its values have any. Else `$24⁵⁰` were `$2450`."""
    if field.take != "text" or field.cut is not None or any(example.is_known for example in examples):
        return field
    cells = ((record.page, cell) for record, cell in zip(sample.records, sample.cells(field), strict=True) if cell)
    if all(raised_text(page, page.leaves[index]) is None for page, cell in cells for index in cell.leaves[1:]):
        return field
    shown = replace(field, take=SHOWN)
    values = values_of(sample.cells(shown))
    return shown if all(any(map(example.fits, values)) for example in examples) else field
