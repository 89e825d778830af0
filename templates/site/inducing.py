"""From the cells of a run to the site template that gives the same cells."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from segmenter.errors import InputError
from segmenter.page import Page, Span
from segmenter.templates.columns import Cell
from segmenter.templates.site.drift import ENOUGH, expecting, lookalikes
from segmenter.templates.site.field_learning import FieldLearner
from segmenter.templates.site.fields import Field, Records
from segmenter.templates.site.looks import beside, counts_of, frame_of, header_of, label_of, markup_of, outside
from segmenter.templates.site.records import Texts, learn_records
from segmenter.templates.site.template import Looks, SiteTemplate

Row = Mapping[str, Cell]


def learn_list(
    page: Page, spans: Sequence[Span], rows: Sequence[Row], links: Sequence[str | None], names: Sequence[str]
) -> SiteTemplate:
    """The template for these records, which have these cells and these detail links."""
    rule = learn_records(page, spans)
    if rule is None:
        raise InputError(
            "the markup does not set the records apart, so no selector finds them: use extract on this site"
        )
    found = Records(page, rule.matches(page), run=rule.run)
    pairs = _paired(found, spans)
    warnings = []
    if len(pairs) < max(len(spans), len(found.matches)):
        others = len(found.matches) - len(pairs)
        warnings.append(f"the record selector gives {len(pairs)} of the {len(spans)} records, and {others} others")
    if len(spans) < ENOUGH:
        warnings.append("so few records show little of what the site's records share: learn from a fuller page")
    records = Records(page, [found.matches[match] for match in pairs], run=rule.run)
    learner = FieldLearner([records])
    columns = _fields(learner, [found], [rows[row] for row in pairs.values()], names, warnings)
    if not columns:
        raise InputError("no column of the list can be found by a selector: use extract on this site")
    linked = [_link_row(page, records.matches[number].span, links[row]) for number, row in enumerate(pairs.values())]
    link = _fields(learner, [found], linked, ["detail_url"], warnings)
    looks = _looks(found, [*columns, *link])
    return SiteTemplate(rule, columns, next(iter(link), None), looks=looks, warnings=tuple(warnings))


def with_details(
    template: SiteTemplate, pages: Sequence[Page], rows: Sequence[Row], names: Sequence[str]
) -> SiteTemplate:
    """The template with the fields that these detail pages gave."""
    sources = [Records.whole(page) for page in pages]
    warnings = list(template.warnings)
    fields = _fields(FieldLearner(sources, whole_pages=True), sources, rows, names, warnings)
    return replace(template, detail_fields=fields, warnings=tuple(warnings))


def _paired(found: Records, spans: Sequence[Span]) -> dict[int, int]:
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


def _link_row(page: Page, span: Span, url: str | None) -> Row:
    leaves = [leaf for leaf in page.leaves[span.start : span.stop] if url and page.link_url(leaf.link) == url]
    # The link with words is the one that every record has.
    best = sorted(leaves, key=lambda leaf: not leaf.text)[:1]
    return {"detail_url": Cell(url, tuple(leaf.index for leaf in best), "link")} if url else {}


def _fields(
    learner: FieldLearner, sources: Sequence[Records], rows: Sequence[Row], names: Sequence[str], warnings: list[str]
) -> tuple[Field, ...]:
    fields = []
    for name in names:
        cells = [row.get(name) for row in rows]
        if learned := learner.learn(name, cells):
            fields.append(
                expecting(learned.field, [cell for source in sources for cell in source.cells(learned.field)])
            )
            if learned.wrong:
                warnings.append(
                    f"the selector of {name!r} gives another value in {learned.wrong} of {len(rows)} records: check it"
                )
        elif any(cells):
            warnings.append(f"no selector gives the column {name!r}, so the template leaves it out")
    return tuple(fields)


def _looks(records: Records, fields: Sequence[Field]) -> Looks:
    around = outside(records)
    texts = (
        (leaf, match) for match in records.matches for leaf in records.page.leaves[slice(*match.span)] if leaf.text
    )
    return Looks(
        header=header_of(records),
        counts=counts_of(records, fields),
        markup=tuple(dict.fromkeys(markup_of(leaf, match) for leaf, match in texts)),
        beside=tuple(dict.fromkeys(label_of(match.nodes[0]) for match in beside(records))),
        lookalikes=bool(lookalikes(records, fields)),
        frame=frame_of(around),
        frame_texts=len(around),
    )
