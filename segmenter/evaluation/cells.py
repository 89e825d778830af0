"""How well a table matches the labels: its detail links, its cells and its columns' names."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from segmenter.cues.markup.captions import split_caption
from segmenter.cues.values.names import meaning_of, slug
from segmenter.evaluation.cases import LabelledRecord
from segmenter.evaluation.matching import letters, match_records
from segmenter.page import Page
from segmenter.page.urls import canonical
from segmenter.pipeline.results import Record

_NAMELESS = ("text", "other")
_CAPTION_CHARACTERS = 60

Cells = Mapping[str, str]


class Tally(NamedTuple):
    """How many are right, and of how many. A whole of 0 means that the measure does not apply."""

    part: float
    whole: float = 1.0

    @property
    def share(self) -> float | None:
        return self.part / self.whole if self.whole else None


class _Match(NamedTuple):
    """A labelled column, and the column of the table that fits it best."""

    label: str
    name: str
    right: int  # less the values that stand where the label has none
    labelled: int


def score_cells(records: Sequence[Record], labelled: Sequence[LabelledRecord], page: Page | None) -> dict[str, Tally]:
    """A labelled record that was not found has its link and its cells wrong. Only columns mostly found have names."""
    matched = match_records(labelled, [record.text for record in records])
    pairs = [(label, records[matched[at]] if at in matched else None) for at, label in enumerate(labelled)]
    links = [_is_same_link(label.detail_url, record) for label, record in pairs if label.detail_url]
    rows = [{**record.fields, **record.detail_fields} if record else {} for _, record in pairs]
    fields = list(_matches([label.fields for label in labelled], rows))
    details = list(_matches([label.detail_fields for label in labelled], rows))
    captions = _captions(page, labelled) if page else ()
    names = [
        is_well_named(one.name, one.label, captions) for one in (*fields, *details) if 2 * one.right > one.labelled
    ]
    return {
        "links": Tally(sum(links), len(links)),
        "fields": Tally(sum(one.right for one in fields), sum(one.labelled for one in fields)),
        "detail_fields": Tally(sum(one.right for one in details), sum(one.labelled for one in details)),
        "names": Tally(sum(names), len(names)),
    }


def _is_same_link(url: str, record: Record | None) -> bool:
    found = record.detail_url if record else None
    return found is not None and canonical(found) == canonical(url)


def _matches(labels: Sequence[Cells], rows: Sequence[Cells]) -> Iterator[_Match]:
    judged = [
        (own, {name: letters(value) for name, value in row.items()})
        for own, row in zip(labels, rows, strict=True)
        if own
    ]
    names = list(dict.fromkeys(name for _, row in judged for name in row))
    for label in dict.fromkeys(name for own, _ in judged for name in own):
        wanted = [(readings(own.get(label, "")), row) for own, row in judged]
        right = {
            name: sum(row.get(name) in texts if texts else -bool(row.get(name)) for texts, row in wanted)
            for name in names
        }
        best = max(names, key=lambda name: (right[name], name == label), default="")
        yield _Match(label, best, max(right.get(best, 0), 0), sum(bool(texts) for texts, _ in wanted))


def readings(text: str) -> set[str]:
    """A label may keep its value's caption."""
    return {letters(text), letters(split_caption(text)[1])} - {""}


def _captions(page: Page, labelled: Sequence[LabelledRecord]) -> set[str]:
    """The short texts of a page that are no labelled value, as names."""
    texts = {split_caption(leaf.text)[0] or leaf.text for leaf in page.leaves if len(leaf.text) <= _CAPTION_CHARACTERS}
    values = {text for record in labelled for text in record.fields.values()}
    return set(map(slug, texts - values))


def is_well_named(name: str, label: str, captions: Collection[str] = ()) -> bool:
    """Whether a name is the label, shares a word or a meaning with it, or is the page's own header or caption."""
    label, words = slug(label), name.removeprefix("detail_").split("_")
    if name == label:
        return True
    if "_".join(words) in _NAMELESS or (words[-1].isdigit() and name not in captions):
        return False
    means_the_same = meaning_of(name) == (meaning_of(label) or None)
    return means_the_same or name in captions or not set(words).isdisjoint(label.split("_"))
