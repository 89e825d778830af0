"""Labelled cases as the column steps see them: records of pieces, and the pieces of each labelled cell."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, compress

from segmenter.cues.markup.captions import split_caption
from segmenter.cues.markup.widgets import unfolded
from segmenter.errors import SegmenterError
from segmenter.evaluation.cases import Case, LabelledRecord
from segmenter.evaluation.matching import letters, locate
from segmenter.page import Page, Span
from segmenter.settings import Settings
from segmenter.templates.fields.read.detail_pages import boilerplate_of, read_detail_pages
from segmenter.templates.fields.read.inner_lists import fold_in_records
from segmenter.templates.fields.read.pieces import MARK, Piece, RecordPieces, read_records
from segmenter.templates.fields.read.places import Place
from segmenter.templates.fields.read.recurring import RecurringParts
from segmenter.templates.fields.split.icons import sort_pieces
from segmenter.templates.fields.split.neighbours import Boundaries
from segmenter.templates.fields.split.recurrence import PieceRow
from segmenter.training.fields.idioms import invented
from segmenter.training.fields.layouts import variants
from segmenter.web.site import Site

_MAX_RECORDS, _MAX_DETAIL_PAGES = 60, 12
# Users' searches often have one hit or a few, and labelled lists seldom do: parts of those stand in.
_PARTS = ((slice(1, 2), 0.2), (slice(2, 4), 0.1), (slice(4, 8), 0.2))
_VARIANT_WEIGHT, _IDIOM_WEIGHT = 0.12, 0.25

Runs = dict[str, list[Piece]]  # by the label's name; empty if the record is labelled as having no such value


@dataclass(eq=False)
class LabelledTable:
    site: str
    records: Sequence[RecordPieces]
    runs: Sequence[Runs]
    is_detail: bool
    weight: float = 1.0
    is_invented: bool = False

    @cached_property
    def labels(self) -> dict[Piece, str]:
        return {piece: name for runs in self.runs for name, run in runs.items() for piece in run}

    @cached_property
    def boundaries(self) -> Boundaries:
        return Boundaries(PieceRow(sort_pieces(self.records).running), detail=self.is_detail)


def labelled_tables(case: Case) -> Iterator[LabelledTable]:
    """The case's first list and its detail pages, whole and in parts."""
    labelled = max(case.lists, key=lambda one: min(len(one.records), 10))
    if not any(record.fields or record.detail_fields for record in labelled.records):
        return
    with Site(labelled.url, Settings(), saved=case.saved) as site:
        page = site.page(labelled.url)
        located = locate(page, labelled.records)
        spans, labels = list(filter(None, located)), list(compress(labelled.records, located))
        if not spans:
            return
        records = read_records(page, spans, Place())[:_MAX_RECORDS]
        fold_in_records(records, RecurringParts())
        for record, label in zip(records, labels, strict=False):
            record.url = label.detail_url
        yield from _with_parts(case.site, records, [label.fields for label in labels], is_detail=False)
        yield from _variants(case, labels)
        yield from _detail_tables(case, site, page, spans, labels)


def _variants(case: Case, labels: Sequence[LabelledRecord]) -> Iterator[LabelledTable]:
    for page, rows in variants(case.name, [label.fields for label in labels]):
        spans = [Span(node.start, node.stop) for node in page.find("body")[0].children]
        records = read_records(page, spans, Place())
        is_detail = bool(page.find("h3")) and len(case.name) % 2 == 0  # captions read alike on both kinds of page
        yield LabelledTable(case.site, records, _find_runs(records, rows), is_detail, _VARIANT_WEIGHT, is_invented=True)
    texts = [text for label in labels for text in label.fields.values()]
    for page, cells, is_detail in invented(case.name, texts):
        spans = [Span(node.start, node.stop) for node in page.nodes if node.classes == ["record"]]
        records = read_records(page, spans, Place())
        yield LabelledTable(case.site, records, _find_runs(records, cells), is_detail, _IDIOM_WEIGHT, is_invented=True)


def _detail_tables(
    case: Case, site: Site, page: Page, spans: Sequence[Span], labels: Sequence[LabelledRecord]
) -> Iterator[LabelledTable]:
    def title(label: LabelledRecord) -> str:
        return label.fields.get("title") or label.fields.get("name") or ""

    pages, cells = [], []
    for label in [label for label in labels if label.detail_fields and label.detail_url][:_MAX_DETAIL_PAGES]:
        try:
            pages.append((unfolded(site.page(str(label.detail_url))), title(label)))
        except SegmenterError:
            continue
        cells.append(label.detail_fields)
    records = read_detail_pages(pages, boilerplate_of(page, spans, map(title, labels)), Place(), RecurringParts())
    yield from _with_parts(case.site, records, cells, is_detail=True)


def _with_parts(
    site: str, records: Sequence[RecordPieces], cells: Sequence[Mapping[str, str]], *, is_detail: bool
) -> Iterator[LabelledTable]:
    runs = _find_runs(records, cells[: len(records)])
    if any(map(any, (own.values() for own in runs))):
        yield LabelledTable(site, records, runs, is_detail)
        for part, weight in _PARTS:
            if len(records) >= part.stop:
                yield LabelledTable(site, records[part], runs[part], is_detail, weight)


def _find_runs(records: Sequence[RecordPieces], cells: Sequence[Mapping[str, str]]) -> list[Runs]:
    """Where a record shows a value twice, the label means the place at which most records show theirs."""
    names = dict.fromkeys(name for own in cells for name in own)
    captions = {name: Counter(split_caption(own.get(name, ""))[0] for own in cells) for name in names}
    options = []
    for record, own in zip(records, cells, strict=True):
        texts = {}
        for name, text in own.items():
            caption, rest = split_caption(text)  # a label may keep the caption that all its values have
            is_shared = 2 * captions[name][caption] > sum(bool(one.get(name)) for one in cells) > 1
            texts[name] = rest if is_shared and name != "title" else text
        options.append(dict(_occurrences(record, texts)))
    votes: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for found in options:
        for name, runs in found.items():
            votes[name].update({run[0].place.path for run in runs})
    return [
        {name: [] for name in names if not own.get(name)}
        | {name: _likeliest(runs, name, record, votes[name]) for name, runs in found.items() if runs}
        for record, own, found in zip(records, cells, options, strict=True)
    ]


def _likeliest(runs: Sequence[list[Piece]], name: str, record: RecordPieces, votes: Counter[int]) -> list[Piece]:
    def follows_its_name(run: Sequence[Piece]) -> bool:
        at = record.pieces.index(run[0])
        return any(letters(piece.text) == letters(name) for piece in record.pieces[max(at - 2, 0) : at])

    return max(runs, key=lambda run: (len(runs) > 1 and follows_its_name(run), votes[run[0].place.path]))


def _occurrences(record: RecordPieces, texts: Mapping[str, str]) -> Iterator[tuple[str, list[list[Piece]]]]:
    pieces = [piece for piece in record.pieces if piece.text and piece.type not in (MARK, "image", "icon")]
    plain = [letters(piece.text) for piece in pieces]
    offsets = [0, *accumulate(map(len, plain))]
    starts = {offset: at for at, offset in enumerate(offsets)}
    stops = {offset: at for at, offset in reversed(list(enumerate(offsets)))}
    whole = "".join(plain)
    for name, text in texts.items():
        wanted, runs = letters(text), list[list[Piece]]()
        at = whole.find(wanted) if wanted else -1
        while at >= 0 and len(runs) < 20:
            if at in starts and at + len(wanted) in stops:
                first, stop = starts[at], stops[at + len(wanted)]
                # A currency sign has no letters, and belongs to the value if the label has it.
                first -= first > 0 and not plain[first - 1] and text.startswith(pieces[first - 1].text)
                stop += stop < len(pieces) and not plain[stop] and text.endswith(pieces[stop].text)
                runs.append(pieces[first:stop])
            at = whole.find(wanted, at + 1)
        yield name, runs
