"""From the cells of a run to the site template that gives the same cells."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from operator import ne
from types import MappingProxyType
from typing import NamedTuple

from msgspec import structs

from segmenter.errors import InputError
from segmenter.page import Page, Span
from segmenter.templates.selectors.captions import captions_in
from segmenter.templates.selectors.fields import DETAIL_URL, Field, MatchedRecords, Row, values_of
from segmenter.templates.selectors.records import RecordRule, Texts, learn_records
from segmenter.templates.selectors.sample import Sample, link_cell
from segmenter.templates.selectors.search import fields_giving
from segmenter.templates.site.baseline import baseline_of, digest
from segmenter.templates.site.drift import ENOUGH, FieldValues, with_expectations
from segmenter.templates.site.export import works_in_lxml
from segmenter.templates.site.storage import SiteTemplate
from segmenter.templates.site.template import Baseline

_MOST_CAPTIONS = 120


class Wanted(NamedTuple):
    """The columns that a template is to give."""

    names: Sequence[str]
    taught: Mapping[str, Field] = MappingProxyType({})  # the fields that examples gave some of them
    searched: Sequence[str] = ()  # the values that were searched for, on which no selector may rest


def learn_list(
    page: Page, spans: Sequence[Span], rows: Sequence[Row], links: Sequence[str | None], wanted: Wanted
) -> SiteTemplate:
    """The template for these records, which have these cells and these detail links."""
    rule = _record_rule(page, spans)
    found = MatchedRecords(page, rule.matches(page), run=rule.run)
    pairs = _paired(found, spans)
    rows, links = [rows[row] for row in pairs.values()], [links[row] for row in pairs.values()]
    template = replace(learn_columns(found.part(list(pairs)), rows, links, wanted), records=rule)
    warnings = list(template.warnings)
    if len(pairs) < max(len(spans), len(found.matches)):
        others = len(found.matches) - len(pairs)
        warnings.append(f"the record selector gives {len(pairs)} of the {len(spans)} records, and {others} others")
    if len(spans) < ENOUGH:
        warnings.append("so few records show little of what the site's records share: learn from a fuller page")
    if not works_in_lxml(rule, page):
        warnings.append("lxml's parser reads this page unlike a browser: the printed XPath needs an HTML5 parser")
    return replace(template, baseline=baseline_of(template, found), warnings=tuple(warnings))


def learn_columns(
    records: MatchedRecords, rows: Sequence[Row], links: Sequence[str | None], wanted: Wanted
) -> SiteTemplate:
    """The template that gives these cells and these detail links. It has no rule yet for finding the records."""
    parts = zip(records.matches, rows, links, strict=True)
    rows = [{**row, **link_cell(records, match.span, link)} for match, row, link in parts]
    wanted = wanted._replace(names=[*wanted.names, DETAIL_URL])
    fields, warnings, captions = _tested(Sample([records], rows, wanted.searched), wanted, [(records, rows)])
    columns = tuple(field for field in fields if field.name != DETAIL_URL)
    if not columns:
        raise InputError("no column of the list can be found by a selector: use extract on this site")
    link = next((field for field in fields if field.name == DETAIL_URL), None)
    return SiteTemplate(None, columns, link, baseline=Baseline(captions=captions), warnings=tuple(warnings))


def learn_json(
    records: MatchedRecords, pointer: str, rows: Sequence[Row], links: Sequence[str | None], wanted: Wanted
) -> SiteTemplate:
    """The template for the members of the array at this JSON Pointer."""
    return replace(learn_columns(records, rows, links, wanted), records=RecordRule(pointer), json=True)


def with_details(
    template: SiteTemplate, some: Sequence[tuple[Page, Row]], every: Iterable[tuple[Page, Row]], wanted: Wanted
) -> SiteTemplate:
    """The template with the fields of the detail pages: learned from some, and tested on every one."""
    sample = Sample([MatchedRecords.whole(page) for page, _ in some], [row for _, row in some], wanted.searched)
    sources = ((MatchedRecords.whole(page), [row]) for page, row in every)
    fields, warnings, captions = _tested(sample, wanted, sources)
    baseline = structs.replace(template.baseline, detail_captions=captions)
    return replace(template, detail_fields=tuple(fields), baseline=baseline, warnings=(*template.warnings, *warnings))


def _record_rule(page: Page, spans: Sequence[Span]) -> RecordRule:
    """Of the rules that give the same records, one whose path works in other tools too."""
    best = learn_records(page, spans)
    if best is None:
        raise InputError("the markup does not set the records apart, so no selector finds them: use extract instead")
    ways = ((True, True), (False, False), (False, True))
    others = (learn_records(page, spans, named=named, blanks=blanks) for named, blanks in ways)
    same = (rule for rule in others if rule and "|" not in rule.path and rule.spans(page) == best.spans(page))
    return next((rule for rule in chain([best], same) if works_in_lxml(rule, page)), best)


def _paired(found: MatchedRecords, spans: Sequence[Span]) -> dict[int, int]:
    """For each match that holds one of the records and no other, that record's number."""
    texts = Texts(found.page)
    pairs, row = {}, 0
    for number, match in enumerate(found.matches):
        first, last = texts.of(match.span)
        while row < len(spans) and (spans[row].stop <= match.span.start or texts.of(spans[row])[0] < first):
            row += 1
        alone = row + 1 >= len(spans) or spans[row + 1].start >= match.span.stop
        if row < len(spans) and alone and spans[row].start < match.span.stop and texts.of(spans[row])[1] <= last:
            pairs[number] = row
    return pairs


def _fields(sample: Sample, wanted: Wanted) -> list[Field]:
    """A taught field stays as it is, so that the template reads every page as the run with the examples does."""
    columns = {name: [row.get(name) for row in sample.guessed] for name in wanted.names}
    taught = ((name, field) for name, field in wanted.taught.items() if name in columns)
    fields = {name: field for name, field in taught if values_of(sample.cells(field)) == values_of(columns[name])}
    fields |= fields_giving(sample, {name: cells for name, cells in columns.items() if name not in fields})
    return list(fields.values())


def _tested(
    sample: Sample, wanted: Wanted, sources: Iterable[tuple[MatchedRecords, Sequence[Row]]]
) -> tuple[list[Field], list[str], tuple[str, ...]]:
    """The fields that mostly give the run's cells, warnings about the rest, and digests of the records' captions."""
    fields = _fields(sample, wanted)
    rows: list[Row] = []
    parts: dict[str, list[FieldValues]] = {field.name: [] for field in fields}
    captions: Counter[str] = Counter()
    for records, own in sources:
        rows += own
        for field in fields:
            parts[field.name].append(FieldValues.read(field, records, with_captions=True))
        captions.update(caption for own in captions_in(records) for caption in own)
    kept, warnings = [], []
    for name in wanted.names:
        values = values_of(row.get(name) for row in rows)
        filled = len(values) - values.count("")
        column = FieldValues.joined(parts[name]) if parts.get(name) else None
        wrong = sum(map(ne, values, values_of(column.cells))) if column else filled
        if column and filled and 2 * wrong <= filled:
            kept.append(with_expectations(column, sample.is_value))
            if wrong:
                warnings.append(f"the selector of {name!r} gives another value in {wrong} of {len(rows)} records")
        elif filled:
            warnings.append(f"no selector gives the column {name!r}, so the template leaves it out")
    return kept, warnings, tuple(sorted(digest(caption) for caption, _ in captions.most_common(_MOST_CAPTIONS)))
