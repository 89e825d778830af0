"""Captions that only their recurrence gives away: a row of them above a row of values, and those inside a text."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from msgspec import structs

from segmenter.cues.markup.captions import COLONS, could_be_caption
from segmenter.cues.values.names import meaning_of, slug
from segmenter.lazy import regex
from segmenter.page import TEXT, Gap, Node
from segmenter.templates.fields.read.grids import GridCell
from segmenter.templates.fields.read.pieces import MARK, WORDS, Piece, RecordPieces
from segmenter.templates.fields.read.places import BUTTON, HEADING, LINK

_ENOUGH_RECORDS = 3
_USUAL = 0.4  # of the records
_NEARLY_ALL = 0.9
_MANY_CELLS = 5
_NAMES_CAPTIONS = regex(r"head|label|caption")
_LONGEST_TEXT = 300  # characters; a longer one is prose
_BEFORE_COLON = regex(r"(?<=\S)([,;]?) ((?:[^\W\d_]+ ){0,2}[^\W\d_]+) ?[:：] (?=\S)")


class _Band(NamedTuple):
    record: RecordPieces
    captions: Node
    values: Node
    names: list[str]


def read_caption_rows(records: Sequence[RecordPieces], known: set[str]) -> None:
    """Make the texts of a row that most records have the headers of the cells under it, unless more rows follow."""
    if not known and not any(any(_bands_in(record)) for record in records[:_ENOUGH_RECORDS]):
        return
    found = [band for record in records for band in _bands_in(record)]
    counts = Counter(name for band in found for name in band.names)
    usual = known | {name for name, count in counts.items() if _is_usual(count, records)}
    found = [band for band in found if 2 * len(usual.intersection(band.names)) > len(band.names)]
    rows, alike = {band.captions for band in found}, defaultdict(list)
    for band in found:
        alike[band.names[0]].append(band)
    for first, bands in alike.items():
        single = [band for band in bands if not _goes_on(band, rows)]
        if first in known or (len(single) == len(bands) and _vary(bands)):
            known.update(name for band in single for name in band.names)
            for band in single:
                _head_cells(band)


def _is_usual(count: int, records: Sequence[RecordPieces]) -> bool:
    return count >= max(_ENOUGH_RECORDS, _USUAL * len(records))


def _bands_in(record: RecordPieces) -> Iterator[_Band]:
    for one, other in pairwise(record.pieces):
        if one.place.tags != other.place.tags or one.place.styles & (LINK | BUTTON) or (one.cell and one.cell.headers):
            continue
        row = one.node.common_ancestor(other.node)
        is_row = row.start == one.node.start and row.stop - row.start == len(row.children) > 1
        under = _row_under(record, row) if is_row and row.depth > record.holder.depth + 1 else None
        if under and _are_captions(row, record.pieces[record.within(row)]):
            yield _Band(record, row, under, [record.page.text_of(cell).rstrip(COLONS) for cell in row.children])


def _row_under(record: RecordPieces, row: Node) -> Node | None:
    """The next element, what it wraps, or the first row of a table's body, if it has as many cells."""
    if row.end >= len(record.page.nodes) or (under := record.page.nodes[row.end]).depth < row.depth - 1:
        return None
    while under.children and (under.tag == "tbody" or len(under.children) == 1):
        under = under.children[0]
    is_alike = (under.tag, len(under.children)) == (row.tag, len(row.children))
    return under if is_alike and all(cell.tag != TEXT for cell in (*row.children, *under.children)) else None


def _goes_on(band: _Band, rows_of_captions: Container[Node]) -> bool:
    """Whether another row of values follows, so that the captions head a list."""
    siblings = (band.values.parent or band.values).children
    following = siblings[siblings.index(band.values) + 1 :][:1]
    if not following or following[0] in rows_of_captions:
        return False
    return following[0].tag == "tr" or _row_under(band.record, band.values) is not None


def _are_captions(row: Node, pieces: Sequence[Piece]) -> bool:
    """Whether their markup or their words say so. A row of values may be the same in all records too."""
    if len(pieces) != len(row.children) or not all(could_be_caption(piece.text) for piece in pieces):
        return False
    if all(piece.is_term for piece in pieces) or _NAMES_CAPTIONS.search(row.attrs.get("class", "")):
        return True
    known = sum(bool(meaning_of(slug(piece.text))) for piece in pieces)
    return known > (0 if len(pieces) >= _MANY_CELLS else len(pieces) / 2)


def _vary(bands: Sequence[_Band]) -> bool:
    """Whether the first cell under the captions varies. If not, it is the caption of the cell beside it."""
    return len({band.record.page.text_of(band.values.children[0]) for band in bands}) > 1


def _head_cells(band: _Band) -> None:
    record = band.record
    for column, (node, name) in enumerate(zip(band.values.children, band.names, strict=True)):
        cell = GridCell(node, column, (name,))
        for piece in record.pieces[record.within(node)]:
            piece.cell = cell
    del record.pieces[record.within(band.captions)]


def split_at_captions(records: Sequence[RecordPieces], known: set[tuple[str, str]]) -> None:
    """Divide a text such as "Author: Ada Okafor, Year: 1990" at the later captions that recur after its first."""
    texts: defaultdict[str, list[tuple[RecordPieces, Piece]]] = defaultdict(list)  # by the caption before them
    for record in records:
        for caption, piece in pairwise(record.pieces):
            if caption.text[-1:] in COLONS and _may_have_captions(piece):
                texts[caption.text].append((record, piece))
    for first, own in texts.items():
        known.update((first, caption) for caption in _recurring([piece.text for _, piece in own], records))
        for record, piece in own:
            at = record.pieces.index(piece)
            record.pieces[at : at + 1] = _divided(piece, first, known)


def _may_have_captions(piece: Piece) -> bool:
    is_plain = piece.type == WORDS and not piece.parts and not piece.place.styles & (LINK | HEADING)
    return is_plain and len(piece.text) <= _LONGEST_TEXT and _BEFORE_COLON.search(piece.text) is not None


def _recurring(texts: Sequence[str], records: Sequence[RecordPieces]) -> list[str]:
    """The captions that many of these texts have. None if other words stand before colons too, as in imprints."""
    found = [match for text in texts for match in _BEFORE_COLON.finditer(text)]
    by_last_word = defaultdict(list)
    for match in found:
        by_last_word[match[2].split()[-1]].append(match)
    if _NEARLY_ALL * len(found) > sum(len(own) for own in by_last_word.values() if len(own) > 1):
        return []
    return [caption for own in by_last_word.values() if _is_usual(len(own), records) and (caption := _caption_in(own))]


def _caption_in(matches: Sequence[re.Match[str]]) -> str:
    """The words that all have before their colon. With no comma, only one capital letter shows where they begin."""
    backwards = zip(*(reversed(match[2].split()) for match in matches), strict=False)
    words = [same[0] for same in takewhile(lambda own: len(set(own)) == 1, backwards)][::-1]
    if all(match[1] and match[2].split() == words for match in matches):
        return " ".join(words)
    return " ".join(words) if words[0][0].isupper() and not any(word[0].isupper() for word in words[1:]) else ""


def _divided(piece: Piece, first: str, known: set[tuple[str, str]]) -> Iterator[Piece]:
    text, start, gap = piece.text, 0, piece.gap
    for match in _BEFORE_COLON.finditer(text):
        words = match[2].split()
        endings = (" ".join(words[at:]) for at in range(len(words)))
        caption = next((ending for ending in endings if (first, ending) in known), "")
        opening = match.end(2) - len(caption)
        if caption and (value := text[start:opening].rstrip(",; ")):
            yield structs.replace(piece, text=value, gap=gap)
            if match[1] and caption == match[2]:
                yield structs.replace(piece, text=match[1], type=MARK, gap=Gap.NONE)
            yield structs.replace(piece, text=text[opening : match.end()].rstrip(), gap=Gap.SPACE)
            start, gap = match.end(), Gap.SPACE
    yield structs.replace(piece, text=text[start:], gap=gap)
