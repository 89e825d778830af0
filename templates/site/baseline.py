"""What a page has beyond its selectors: its table's header, its records' markup, and its frame."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from zlib import crc32

from segmenter.cues.markup.table_rows import is_header_row
from segmenter.cues.values.kinds import has_digit
from segmenter.page import Gap, Leaf, Node, Page, Span
from segmenter.passwords import without_secrets
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.fields import Field, MatchedRecords, is_position
from segmenter.templates.selectors.predicates import stable_class
from segmenter.templates.selectors.records import Match
from segmenter.templates.selectors.xpath import branches, first_step, step

_HEADING_CHARACTERS = 60
_FRAME_TEXTS = 6  # from each end of the page
_FRAME_CHARACTERS = 60


def header_of(records: MatchedRecords) -> tuple[str, ...]:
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


def counts_of(records: MatchedRecords, fields: Sequence[Field]) -> dict[str, int]:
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


def label_of(node: Node) -> str:
    name = stable_class(node)
    return f"{node.tag}.{name}" if name else node.tag


def markup_of(leaf: Leaf, match: Match) -> str:
    """What holds a text of a record: the nearest element with a class, as `span.price`, or its cell, as `td[3]`."""
    for node in leaf.node.ancestors():
        if node.depth <= match.nodes[0].depth:
            break
        if stable_class(node):
            return label_of(node)
        if node.tag == "td" and node.parent is match.nodes[0]:
            return f"td[{match.nodes[0].children.index(node) + 1}]"
    return (leaf.node.parent or leaf.node).tag


def beside(records: MatchedRecords) -> list[Match]:
    """The elements that show something, and are siblings of the records but no part of one."""
    own = {node for match in records.matches for node in match.nodes}
    parents = dict.fromkeys(match.nodes[0].parent for match in records.matches)
    siblings = (node for parent in parents if parent for node in parent.children if node not in own)
    return [
        Match((node,), Span(node.start, node.stop)) for node in siblings if node.children and node.start < node.stop
    ]


def outside(records: MatchedRecords) -> list[Leaf]:
    """The texts before the first record and after the last."""
    leaves = records.page.leaves
    around = [*leaves[: records.matches[0].span.start], *leaves[records.matches[-1].span.stop :]]
    return [leaf for leaf in around if leaf.text]


def digest(text: str) -> str:
    """What a template keeps of a page's text, which may be a user's name. It is too short to tell whose."""
    return f"{crc32(text.encode(errors='replace')) & 0xFFFFF:05x}"


def boilerplate_of(around: Sequence[Leaf]) -> tuple[str, ...]:
    """Digests of texts from the top and the bottom of the page, by which one with no records is known as the site's."""
    plain = [leaf.text for leaf in around if 2 < len(leaf.text) <= _FRAME_CHARACTERS and not has_digit(leaf.text)]
    plain = list(dict.fromkeys(plain))
    return tuple(map(digest, dict.fromkeys([*plain[:_FRAME_TEXTS], *plain[-_FRAME_TEXTS:]])))


def share_of_boilerplate(page: Page, digests: Sequence[str]) -> float:
    shown = set(map(digest, {text for leaf in page.leaves for text in (leaf.text, page.text_of(leaf.node))}))
    return sum(one in shown for one in digests) / len(digests) if digests else 1.0


def lines_in(page: Page, span: Span) -> int:
    return sum(leaf.gap >= Gap.LINE for leaf in page.leaves[span.start + 1 : span.stop]) + 1


def link_start(page: Page, links: Sequence[Cell | None], around: Sequence[Leaf]) -> str:
    """How the paths of the detail links begin, up to their number or name, if no link of the frame begins so."""
    pieces = zip(*(re.findall(r"[^/?]*[/?]", _path(cell.value)) for cell in links if cell), strict=False)
    start = "".join(same[0] for same in takewhile(lambda piece: len(set(piece)) == 1, pieces))
    return start if len(start) > 1 and not has_link(page, around, start) else ""


def has_link(page: Page, leaves: Sequence[Leaf], start: str) -> bool:
    return any(_path(page.link_url(leaf.link) or "").startswith(start) for leaf in leaves if leaf.link)


def _path(url: str) -> str:
    return re.sub(r"\A\w+://[^/]*", "", without_secrets(url))
