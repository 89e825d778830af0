"""What may change in a record while it stays the same record: its rank, a counter, a relative time."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice, pairwise

from segmenter.cues.markup.classes import words_of
from segmenter.cues.values.kinds import has_digit
from segmenter.lazy import regex
from segmenter.page import Leaf, Node, Page, Span

_UNIT = r"(?:\d+ ?[^\W\d]{1,9}\.?,? ?){1,3}|(?:an?|one|a few|einer?m?|une?|una?) [^\W\d]{3,9} ?"
_RELATIVE = regex(
    rf"\b(?:(?:about|over|almost|less than) )?(?:{_UNIT})(?:ago|geleden|sedan|siden|fa|temu|назад|önce|atrás)\b"
    rf"|\b(?:vor|il y a|hace|há|před|ends in|closes in|expires in) (?:{_UNIT})"
    r"|\b(?:ends|closes|expires) in \d[\d:]*|\d\d?:\d\d:\d\d (?:left|remaining)\b|\bjust now\b"
    r"|\d+ ?(?:秒|分钟?|分鐘|小[时時]|時間|日|天|분|시간|일) ?[前전]",
    re.IGNORECASE,
)
_NEAR_DAY = regex(r"(?:today|yesterday|heute|gestern|hier|hoy|ayer|aujourd.hui)(?:,? (?:at )?[\d:. apm]+)?", re.I)
_LONGEST_TIME = 40  # characters
_COUNTED = (
    r"views?|viewed|visits|reads|hits|clicks|comments?|repl(?:y|ies)|likes?|(?:up)?votes?|watchers|watching|followers"
    r"|downloads|plays|aufrufe|kommentare?|antworten|vues|commentaires?|visitas|vistas|comentarios?|visualizzazioni"
    r"|commenti|visualizações|weergaven|reacties|wyświetleń|просмотр\w*|комментар\w+|浏览|閲覧|조회"
)
_NUMBER = r"\d[\d.,]* ?[km]?"
_COUNTER = regex(rf"(?<![\w$£€]){_NUMBER} ?(?:{_COUNTED})\b|\b(?:{_COUNTED}): ?{_NUMBER}", re.IGNORECASE)
names_a_counter = re.compile(rf"(?:{_COUNTED})\W*", re.IGNORECASE).fullmatch
_is_number = re.compile(_NUMBER, re.IGNORECASE).fullmatch
_RANK = regex(r"(#|No\. ?)?(\d{1,6})([.):]|\b(?![-/,]))(?!\d)\s*")


def without_relative_times(text: str) -> str:
    return _RELATIVE.sub("", text)


def is_relative_time(text: str) -> bool:
    return len(text) < _LONGEST_TIME and bool(_RELATIVE.fullmatch(text) or _NEAR_DAY.fullmatch(text))


def lasting(text: str) -> str:
    """The text without its counters and relative times."""
    return _COUNTER.sub("", _RELATIVE.sub("", text)) if has_digit(text) else _RELATIVE.sub("", text)


def lasting_text(page: Page, span: Span) -> str:
    """A record's text without its counters and relative times."""
    leaves = page.leaves[span.start : span.stop]
    return lasting(" ".join(leaf.text for leaf in leaves if leaf.text and not _is_bare_counter(page, leaf)))


def are_ranked(texts: Sequence[str]) -> bool:
    """Whether each starts with its place in the list. Invoice numbers count up too, but not from 1 or as "7."."""
    ranks = [match for text in texts if (match := _RANK.match(text))]
    if len(ranks) < max(len(texts), 2) or any(int(one[2]) + 1 != int(other[2]) for one, other in pairwise(ranks)):
        return False
    return ranks[0][2] == "1" or ranks[0][3] in (".", ")")


def without_rank(text: str) -> str:
    return text[match.end() :] if (match := _RANK.match(text)) else text


def _is_bare_counter(page: Page, leaf: Leaf) -> bool:
    """Whether it is a number that its class, its title or its column's header calls a counter."""
    if not leaf.text[:1].isdigit() or not _is_number(leaf.text):
        return False
    for node in islice(leaf.node.ancestors(), 2):
        if node.stop - node.start > 2:
            break
        names = " ".join(node.attrs.get(name, "") for name in ("class", "title", "aria-label"))
        if any(map(names_a_counter, [*words_of(names), _header_of(page, node)])):
            return True
    return False


def _header_of(page: Page, cell: Node) -> str:
    table = next((up for up in cell.ancestors() if up.tag == "table"), None) if cell.tag == "td" else None
    if table is None or cell.parent is None:
        return ""
    header = next(node for node in page.nodes[table.index : cell.index] if node.tag == "tr").children
    return page.text_of(header[cell.parent.children.index(cell)]) if len(header) == len(cell.parent.children) else ""
