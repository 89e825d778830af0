"""What the learned page had beyond its selectors, and how another page differs: in header, markup or captions."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, takewhile
from zlib import crc32

from segmenter.cues.markup.table_rows import is_header_row, is_total_row
from segmenter.cues.status.notices import says_no_results
from segmenter.cues.values.kinds import has_digit, has_word
from segmenter.lazy import regex
from segmenter.page import Gap, Leaf, Node, Page, Span
from segmenter.page.tokens import words
from segmenter.passwords import without_secrets
from segmenter.templates.selectors.captions import captions_in
from segmenter.templates.selectors.fields import TEXTS, Cells, Field, MatchedRecords, is_position
from segmenter.templates.selectors.predicates import stable_class
from segmenter.templates.selectors.records import Match
from segmenter.templates.selectors.xpath import branches, first_step, step
from segmenter.templates.site.drift import ENOUGH, QUOTED_TEXT, FieldValues, drift, drift_warning, fail_if_most, sample
from segmenter.templates.site.template import Baseline, TemplateParts

_HEADING_CHARACTERS = 60
_FRAME_TEXTS = 6  # from each end of the page
_FRAME_CHARACTERS = 60
_SORTING = regex(
    r"\(?\b(?:(?:click to |remove from |toggle )?(?:un)?sort(?:ed|ing|ier\w+)?(?: by| nach)?|(?:a|de)sc(?:end\w+)?"
    r"|(?:auf|ab)steigend|(?:dé)?croissant|trié?|(?:de)?crescente|a-z|z-a)\b\)?|(?<!\S)\d\Z",
    re.IGNORECASE,
)


def baseline_of(template: TemplateParts, records: MatchedRecords) -> Baseline:
    """What the page of these records has. The captions are those that the template has already."""
    page, link, around = records.page, template.detail_link, _outside(records)
    texts = ((leaf, match) for match in records.matches for leaf in page.leaves[slice(*match.span)] if leaf.text)
    return Baseline(
        header=_header_of(records),
        counts=_counts_of(records, template.list_fields),
        markup=tuple(dict.fromkeys(_markup_of(leaf, match) for leaf, match in texts)),
        beside=tuple(dict.fromkeys(_label_of(match.nodes[0]) for match in _beside(records))),
        lookalikes=bool(_lookalikes(records, template.list_fields)),
        boilerplate=_boilerplate_of(around),
        notice=says_no_results(page),
        frame_texts=len(around),
        links=_link_start(page, records.cells(link), around) if link else "",
        lines=max(_lines_in(page, match.span) for match in records.matches),
        captions=template.baseline.captions,
    )


def check_layout(template: TemplateParts, records: MatchedRecords) -> Iterator[str]:
    """Raises if the values may have moved between the columns, or records are being missed or run together."""
    page, baseline, count = records.page, template.baseline, len(records.matches)
    header = _header_of(records) if baseline.header else ()
    if _unsorted(header) != _unsorted(baseline.header):
        raise drift(page, f"the table's header was {list(baseline.header)} and is now {list(header)}")
    for path, expected in baseline.counts.items():
        sizes = [len(nodes) for nodes in records.select(path) if len(nodes) not in (0, expected)]
        cause = f"each record had {expected} of {path}, and {len(sizes)} of {count} now have {next(iter(sizes), 0)}"
        yield from fail_if_most(page, cause, len(sizes), count)
    passes = f"the record selector ({template.records and template.records.path}) passes over"
    if not baseline.lookalikes and (missed := _lookalikes(records, template.list_fields)):
        raise drift(page, f"{passes} {len(missed)} more that look like records, such as {sample(page, missed[0].span)}")
    if baseline.markup and (new := _new_neighbours(records, baseline.beside)):
        yield drift_warning(
            page, f"{passes} {len(new)} new blocks among the records, such as {sample(page, new[0].span)}"
        )


def _new_neighbours(records: MatchedRecords, known: Sequence[str]) -> list[Match]:
    """Records in another design, or else advertisements. One block before or after the list is its pager."""
    new = [(kind, match) for match in _beside(records) if (kind := _label_of(match.nodes[0])) not in known]
    counts = Counter(kind for kind, _ in new)
    inside = range(records.matches[0].span.start, records.matches[-1].span.stop)
    return [match for kind, match in new if counts[kind] >= ENOUGH or match.span.start in inside]


def _unsorted(header: Sequence[str]) -> list[Sequence[str]]:
    """The words of each heading. That of the column that sorts the table often says so, which does not count."""
    return [words(_SORTING.sub("", heading)) for heading in header]


def _lookalikes(records: MatchedRecords, fields: Sequence[Field]) -> list[Match]:
    """The records' siblings that the selector passes over, though they have every value that a record has."""
    required = [field for field in fields if field.filled == 1 and not field.above and field.path != "."]
    if records.run or not required:
        return []
    tags = {match.nodes[0].tag for match in records.matches}
    others = [match for match in _beside(records) if match.nodes[0].tag in tags]
    for field in required:
        cells = MatchedRecords(records.page, others).cells(field)
        others = [match for match, cell in zip(others, cells, strict=True) if cell]
    return others


def unknown_markup(baseline: Baseline, records: MatchedRecords, columns: Sequence[FieldValues]) -> str | None:
    """Says so if records show text that no column reads, in elements or lines that the learned page did not have."""
    if not baseline.markup:
        return None
    page, known, read = records.page, set(baseline.markup), _read_leaves(columns)
    found: list[Leaf] = []
    longer: list[Leaf] = []
    for match in records.matches:
        leaves = page.leaves[slice(*match.span)]
        unread = [leaf for leaf in leaves if leaf.index not in read and has_word(leaf.text)]
        found += islice((leaf for leaf in unread if _markup_of(leaf, match) not in known), 1)
        if 0 < baseline.lines < _lines_in(page, match.span):
            longer += unread[-1:]
    if 2 * len(longer) <= len(records.matches):  # then only a line of its own counts, which no other record has
        shown = Counter(leaf.text for match in records.matches for leaf in page.leaves[slice(*match.span)])
        longer = [leaf for leaf in longer if shown[leaf.text] <= len(longer) and _is_mark(page, leaf, read)]
    found = found or longer
    if not found:
        return None
    example = found[0].text[:QUOTED_TEXT]
    return f"{len(found)} of {len(records.matches)} records show text that no column reads, such as {example!r}"


def _is_mark(page: Page, leaf: Leaf, read: Collection[int]) -> bool:
    """Whether it starts a line, and is no caption of a value that a column reads."""
    is_caption = leaf.index + 1 in read and (page.leaves[leaf.index + 1].gap < Gap.LINE or leaf.text.endswith(":"))
    return leaf.gap >= Gap.LINE and not is_caption


def unread_captions(
    known: Collection[str] | None, records: MatchedRecords, columns: Sequence[FieldValues]
) -> list[set[str]]:
    """For each record, the captions that no column reads and that are not among the `known` digests."""
    if known is None:
        return []
    return [{one for one in own if digest(one) not in known} for own in captions_in(records, _read_leaves(columns))]


def new_field(seen: Sequence[Collection[str]]) -> str | None:
    """Says so if most records have a caption that none had. `seen` is what `unread_captions` gives."""
    counts = Counter(caption for own in seen for caption in own)
    new = sorted(caption for caption, count in counts.items() if 2 * count >= len(seen) and count > (len(seen) > 1))
    return f"the records have a new field that no column reads: {', '.join(map(repr, new[:5]))}" if new else None


def _read_leaves(columns: Sequence[FieldValues]) -> set[int]:
    cells = (cell for column in columns for cell in column.cells if cell and cell.source in TEXTS)
    return {index for cell in cells for index in cell.leaves}


def _header_of(records: MatchedRecords) -> tuple[str, ...]:
    """The headings above records that are rows of a table."""
    page, first = records.page, records.matches[0].nodes[0]
    table = next((node for node in first.ancestors() if node.tag == "table"), None)
    if first.tag not in ("tr", "tbody") or table is None:
        return ()
    rows = [row for part in table.children for row in (part, *part.children) if row.tag == "tr"]
    above = [row for row in rows if row.index < first.index and len(row.children) > 1 and row.start < row.stop]
    marked = [row for row in above if is_header_row(row)]
    for row in marked or reversed(above):
        texts = tuple(page.text_of(cell)[:_HEADING_CHARACTERS] for cell in row.children)
        if marked or (len(texts) == len(first.children) and not any(map(has_digit, texts))):
            return texts
    return ()


def _counts_of(records: MatchedRecords, fields: Sequence[Field]) -> dict[str, int]:
    """For paths that go by position, how many such elements a record has, if all have as many."""
    counts = {}
    for path in dict.fromkeys(path for field in fields if not field.above for path in _counted(field)):
        sizes = {len(nodes) for nodes in records.select(path)}
        if len(sizes) == 1 and sizes != {0}:
            counts[path] = sizes.pop()
    return counts


def _counted(field: Field) -> Iterator[str]:
    if field.pick not in (None, 1):
        yield field.path
    for branch in branches(field.path):
        done, rest = (".//", branch[3:]) if branch.startswith(".//") else ("", branch)
        while rest:
            test, predicates, rest = first_step(rest)
            if predicates and is_position(predicates[0]) and "::" not in test:
                yield done + test
            done, rest = f"{done}{step(test, predicates)}/", rest[1:]


def _label_of(node: Node) -> str:
    name = stable_class(node)
    return f"{node.tag}.{name}" if name else node.tag


def _markup_of(leaf: Leaf, match: Match) -> str:
    """What holds a text of a record: the nearest element with a class, as `span.price`, or its cell, as `td[3]`."""
    for node in leaf.node.ancestors():
        if node.depth <= match.nodes[0].depth:
            break
        if stable_class(node):
            return _label_of(node)
        if node.tag == "td" and node.parent is match.nodes[0]:
            return f"td[{match.nodes[0].children.index(node) + 1}]"
    return (leaf.node.parent or leaf.node).tag


def _beside(records: MatchedRecords) -> list[Match]:
    """The elements that show something, and are siblings of the records but no part of one."""
    own = {node for match in records.matches for node in match.nodes}
    parents = dict.fromkeys(match.nodes[0].parent for match in records.matches)
    siblings = (node for parent in parents if parent for node in parent.children if node not in own)
    siblings = (node for node in siblings if node.tag != "tr" or not is_total_row(records.page, node))
    return [
        Match((node,), Span(node.start, node.stop)) for node in siblings if node.children and node.start < node.stop
    ]


def _outside(records: MatchedRecords) -> list[Leaf]:
    """The texts before the first record and after the last."""
    leaves = records.page.leaves
    around = [*leaves[: records.matches[0].span.start], *leaves[records.matches[-1].span.stop :]]
    return [leaf for leaf in around if leaf.text]


def digest(text: str) -> str:
    """What a template keeps of a page's text, which may be a user's name. It is too short to tell whose."""
    return f"{crc32(text.encode(errors='replace')) & 0xFFFFF:05x}"


def _boilerplate_of(around: Sequence[Leaf]) -> tuple[str, ...]:
    """Digests of texts from the top and the bottom of the page, by which one with no records is known as the site's."""
    plain = [leaf.text for leaf in around if 2 < len(leaf.text) <= _FRAME_CHARACTERS and not has_digit(leaf.text)]
    plain = list(dict.fromkeys(plain))
    return tuple(map(digest, dict.fromkeys([*plain[:_FRAME_TEXTS], *plain[-_FRAME_TEXTS:]])))


def share_of_boilerplate(page: Page, digests: Sequence[str]) -> float:
    shown = set(map(digest, {text for leaf in page.leaves for text in (leaf.text, page.text_of(leaf.node))}))
    return sum(one in shown for one in digests) / len(digests) if digests else 1.0


def _lines_in(page: Page, span: Span) -> int:
    return sum(leaf.gap >= Gap.LINE for leaf in page.leaves[span.start + 1 : span.stop]) + 1


def _link_start(page: Page, links: Cells, around: Sequence[Leaf]) -> str:
    """How the paths of the detail links begin, up to their number or name, if no link of the frame begins so."""
    pieces = zip(*(re.findall(r"[^/?]*[/?]", _path(cell.value)) for cell in links if cell), strict=False)
    start = "".join(same[0] for same in takewhile(lambda piece: len(set(piece)) == 1, pieces))
    return start if len(start) > 1 and not has_link(page, around, start) else ""


def has_link(page: Page, leaves: Sequence[Leaf], start: str) -> bool:
    return any(_path(page.link_url(leaf.link) or "").startswith(start) for leaf in leaves if leaf.link)


def _path(url: str) -> str:
    return re.sub(r"\A\w+://[^/]*", "", without_secrets(url))
