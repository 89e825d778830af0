"""Where in its list a page says that it stands, and the bare buttons that stand round those words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from segmenter.cues.controls.controls import control_type, hidden_labels
from segmenter.cues.paging import words as pager_words
from segmenter.cues.paging.markup import PAGER_LEVELS, is_named_previous
from segmenter.cues.status.notices import read_notices
from segmenter.lazy import regex
from segmenter.page import Node, Page, Span

_BESIDE = 15  # leaves between the records and their pager
_OF = r"(?:of|von|sur|de|di|van|z|av|из|/)"
_PAGE_OF = regex(rf"\b(?:page|seite|p[aá]gina|strona|sida|страница) (\d{{1,6}}) ?{_OF} ?(\d{{1,6}})\b", re.I)
_PAGE_BOX = regex(r"\bpage:? (?:of|/) ?(\d{1,6})\b", re.IGNORECASE)
_BARE_PLACE = regex(rf"(\d{{1,6}})? ?{_OF} ?(\d{{1,6}})")
_RANGE = regex(rf"\d ?[-–] ?\d+ {_OF} \d")


class Position(NamedTuple):
    page: int | None = None
    first: int | None = None  # the numbers of its first record and its last
    last: int | None = None

    def gap_after(self, before: Position) -> str | None:
        """What lies between the two, if this is not the page that follows that one."""
        if before.last is not None and self.first is not None:
            return f"records {before.last + 1:,} to {self.first - 1:,}" if self.first > before.last + 1 else None
        if before.page is not None and self.page is not None and self.page > before.page + 1:
            return (
                f"page {self.page - 1}"
                if self.page == before.page + 2
                else f"pages {before.page + 1} to {self.page - 1}"
            )
        return None


def _text_beside(page: Page, spans: Sequence[Span]) -> str:
    start, stop = (spans[0].start, spans[-1].stop) if spans else (0, 0)
    return f"{page.text(max(start - _BESIDE, 0), start)} | {page.text(stop, stop + _BESIDE)}"


def stated_position(page: Page, spans: Sequence[Span]) -> Position:
    """By "Page 2 of 7" and "11-20 of 64" near the records."""
    own, notices = _PAGE_OF.search(_text_beside(page, spans)), read_notices(page)
    number = int(own[1]) if own else None
    if notices.last is None or notices.shown is None or notices.shown < len(spans):
        return Position(number)
    return Position(number, notices.last - notices.shown + 1, notices.last)


def states_later_pages(page: Page, spans: Sequence[Span]) -> bool:
    """Whether the page says "Page 2 of 7" near its records. Its own number may be in a field."""
    near = _text_beside(page, spans)
    if any(int(own) < int(last) for own, last in _PAGE_OF.findall(near)):
        return True
    if not (box := _PAGE_BOX.search(near)):
        return False
    start, stop = (spans[0].start, spans[-1].stop) if spans else (0, 0)
    fields = (node for node in page.find("input") if start - _BESIDE <= node.start <= stop + _BESIDE)
    typed = (node.attrs.get("value", "") for node in fields if control_type(node) in ("text", "number"))
    return any(value.isdecimal() and int(value[:9]) < int(box[1]) for value in typed)


def is_paired(page: Page, node: Node, controls: Iterable[Node]) -> bool:
    """Whether a control for the page before stands with this one."""
    holder = list(islice(node.ancestors(), 2))[-1]
    return any(one.index < node.index and holder.contains(one) and is_named_previous(page, one) for one in controls)


def bare_next(page: Page, controls: Sequence[Node]) -> Node | None:
    """Of two or four buttons with no word that stand with "1 / 3" or "1-10 of 30", the one that leads on."""
    bare = [node for node in controls if not any(map(pager_words.words, hidden_labels(page, node)))]
    for holder in dict.fromkeys(up for node in bare for up in islice(node.ancestors(), PAGER_LEVELS - 1)):
        buttons = [node for node in bare if holder.contains(node)]
        buttons = [node for node in buttons if not any(other is not node and other.contains(node) for other in buttons)]
        if len(buttons) in (2, 4) and holder.stop - holder.start <= _BESIDE:
            text = page.text_of(holder)
            if _BARE_PLACE.fullmatch(text) or _PAGE_OF.search(text) or _RANGE.search(text):
                return buttons[len(buttons) // 2]
    return None
