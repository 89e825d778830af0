"""From the cells of a run to the site template that gives the same cells."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from segmenter.cues.status.notices import says_no_results
from segmenter.errors import InputError
from segmenter.page import Page, Span
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.fields import DETAIL_URL, Field, MatchedRecords
from segmenter.templates.selectors.records import RecordRule, Texts, learn_records
from segmenter.templates.site.baseline import (
    beside,
    counts_of,
    frame_of,
    header_of,
    label_of,
    link_start,
    markup_of,
    outside,
)
from segmenter.templates.site.drift import ENOUGH, lookalikes, with_expectations
from segmenter.templates.site.export import works_in_lxml
from segmenter.templates.site.field_learning import FieldLearner
from segmenter.templates.site.template import Baseline, SiteTemplate

Row = Mapping[str, Cell]


def learn_list(
    page: Page, spans: Sequence[Span], rows: Sequence[Row], links: Sequence[str | None], names: Sequence[str]
) -> SiteTemplate:
    """The template for these records, which have these cells and these detail links."""
    rule = _record_rule(page, spans)
    found = MatchedRecords(page, rule.matches(page), run=rule.run)
    pairs = _paired(found, spans)
    records = MatchedRecords(page, [found.matches[match] for match in pairs], run=rule.run)
    wanted = [{**rows[row], **_link_cell(page, found.matches[match].span, links[row])} for match, row in pairs.items()]
    fields = _learn_fields(FieldLearner([records]), wanted, [*names, DETAIL_URL])
    fields, warnings = _tested(fields, [*names, DETAIL_URL], [(records, wanted)])
    columns = tuple(field for field in fields if field.name != DETAIL_URL)
    if not columns:
        raise InputError("no column of the list can be found by a selector: use extract on this site")
    if len(pairs) < max(len(spans), len(found.matches)):
        others = len(found.matches) - len(pairs)
        warnings.append(f"the record selector gives {len(pairs)} of the {len(spans)} records, and {others} others")
    if len(spans) < ENOUGH:
        warnings.append("so few records show little of what the site's records share: learn from a fuller page")
    if not works_in_lxml(rule, page):
        warnings.append("lxml's parser reads this page unlike a browser: the printed XPath needs an HTML5 parser")
    link = next((field for field in fields if field.name == DETAIL_URL), None)
    return SiteTemplate(rule, columns, link, baseline=_baseline(found, fields, link), warnings=tuple(warnings))


def with_details(
    template: SiteTemplate,
    examples: Sequence[tuple[Page, Row]],
    every: Iterable[tuple[Page, Row]],
    names: Sequence[str],
) -> SiteTemplate:
    """The template with the fields of the detail pages: learned from some examples, and tested on every page."""
    learner = FieldLearner([MatchedRecords.whole(page) for page, _ in examples], whole_pages=True)
    fields = _learn_fields(learner, [row for _, row in examples], names)
    fields, warnings = _tested(fields, names, ((MatchedRecords.whole(page), [row]) for page, row in every))
    return replace(template, detail_fields=tuple(fields), warnings=(*template.warnings, *warnings))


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


def _link_cell(page: Page, span: Span, url: str | None) -> Row:
    leaves = [leaf for leaf in page.leaves[span.start : span.stop] if url and page.link_url(leaf.link) == url]
    # The link with words is the one that every record has.
    best = sorted(leaves, key=lambda leaf: not leaf.text)[:1]
    return {DETAIL_URL: Cell(url, tuple(leaf.index for leaf in best), "link")} if url else {}


def _learn_fields(learner: FieldLearner, rows: Sequence[Row], names: Sequence[str]) -> list[Field]:
    return [field for name in names if (field := learner.learn(name, [row.get(name) for row in rows]))]


def _tested(
    fields: Sequence[Field], names: Sequence[str], sources: Iterable[tuple[MatchedRecords, Sequence[Row]]]
) -> tuple[list[Field], list[str]]:
    """The fields that mostly give the run's cells, with what to expect of each, and warnings about the rest."""
    rows: list[Row] = []
    found: dict[str, list[Cell | None]] = {field.name: [] for field in fields}
    for records, wanted in sources:
        rows += wanted
        for field in fields:
            found[field.name] += records.cells(field)
    kept, warnings = [], []
    for name in names:
        values = [row[name].value if name in row else None for row in rows]
        filled = len(values) - values.count(None)
        cells = found.get(name) or [None] * len(rows)
        wrong = sum(value != (cell and cell.value) for value, cell in zip(values, cells, strict=True))
        if filled and 2 * wrong <= filled:
            kept.append(with_expectations(next(field for field in fields if field.name == name), cells))
            if wrong:
                warnings.append(f"the selector of {name!r} gives another value in {wrong} of {len(rows)} records")
        elif filled:
            warnings.append(f"no selector gives the column {name!r}, so the template leaves it out")
    return kept, warnings


def _baseline(records: MatchedRecords, fields: Sequence[Field], link: Field | None) -> Baseline:
    around = outside(records)
    texts = (
        (leaf, match) for match in records.matches for leaf in records.page.leaves[slice(*match.span)] if leaf.text
    )
    return Baseline(
        header=header_of(records),
        counts=counts_of(records, fields),
        markup=tuple(dict.fromkeys(markup_of(leaf, match) for leaf, match in texts)),
        beside=tuple(dict.fromkeys(label_of(match.nodes[0]) for match in beside(records))),
        lookalikes=bool(lookalikes(records, fields)),
        frame=frame_of(around),
        notice=says_no_results(records.page),
        frame_texts=len(around),
        links=link_start(records.page, records.cells(link), around) if link else "",
    )
