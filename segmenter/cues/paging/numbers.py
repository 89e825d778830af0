"""Page numbers in a pager: which is the current one, and which links stand beside it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from segmenter.cues.controls.controls import postback_event
from segmenter.cues.paging import markup
from segmenter.cues.paging.words import ELLIPSES, SIZE_OR_ORDER, is_paged, page_number
from segmenter.lazy import regex
from segmenter.page import Node, Page
from segmenter.page.urls import canonical, link_target

_NEAR = 3  # leaves between neighbours in a pager, which may have separators
_NUMBER = regex(
    r"(?:page ?|seite |[^\W\d]+ (?=\d+ ?(?:[-–]|to ) ?\d))?[\[(<|, ]*(\d{1,6})(?: ?(?:[-–]|to) ?(\d{1,6}))?[\])>|,. ]*",
    re.IGNORECASE,
)
_NUMBER_AT_END = regex(r"(?:^|[\s:\[(|])(\d{1,6})(?: ?[-–] ?(\d{1,6}))?[\])|,.\s]*$")
_PAGE_WORD = regex(r"page|seite|p[aá]gina|strona|страниц|\b(?:p|pg)\b", re.IGNORECASE)


class _Number(NamedTuple):
    """A page's number in a pager, or the range of records on that page. An ellipsis has neither."""

    first: int | None
    last: int | None
    node: Node
    position: int  # among the leaves
    link: Node | None


class PageNumbers:
    """The numbers among a page's controls, which are given with their labels."""

    def __init__(self, page: Page, controls: Mapping[Node, Sequence[str]]) -> None:
        self._page = page
        self._controls = controls

    def are_near(self, node: Node) -> bool:
        """Whether numbers that count up by one stand beside the node."""
        return not self._number_runs.isdisjoint(range(node.start - _NEAR, node.start + _NEAR + 1))

    def current(self) -> int | None:
        """The page's own number, if just one in a run of numbers is marked so."""
        in_runs = (one for one in self._numbers if one.position in self._number_runs and one.first == one.last)
        marked = {one.first for one in in_runs if self._is_current(one) and not markup.is_in_calendar(one.node)}
        return marked.pop() if len(marked) == 1 else None

    def beside_current(self, step: int) -> Iterator[Node]:
        """The links that stand beside the current page's number and bear the next (or the previous) one."""
        for before, after in pairwise(self._numbers):
            here, there = (before, after) if step > 0 else (after, before)
            if there.link is None or not 0 <= after.position - before.position <= _NEAR:
                continue
            # ASP.NET shows ten numbers at a time, and "..." for the one after them.
            elided = step > 0 and there.first is None and here.last is not None and self._leads_to(there, here.last + 1)
            follows = before.last is not None and after.first == before.last + 1
            if (elided or follows) and self._is_current(here) and not markup.is_in_calendar(there.link):
                yield there.link

    @cached_property
    def _numbers(self) -> list[_Number]:
        numbers = []
        linked: set[int] = set()
        for node, labels in self._controls.items():
            match = _NUMBER.fullmatch(labels[0])
            if match or labels[0] in ELLIPSES:
                numbers.append(_number(match, node, node.start, link=node))
                linked.update(range(node.start, node.stop))
        for position in sorted({number.position + offset for number in numbers for offset in (-2, -1, 1, 2)} - linked):
            leaf = self._page.leaves[position] if 0 <= position < len(self._page.leaves) else None
            if leaf and leaf.link is None and (match := _NUMBER_AT_END.search(leaf.text[-40:])):
                numbers.append(_number(match, leaf.node, position, link=None))
        return sorted(numbers, key=lambda number: number.node.index)

    def _is_current(self, number: _Number) -> bool:
        link = number.link
        if link is None or markup.looks_disabled(link) or markup.is_marked_current(link):
            return True
        if link.tag != "a" or markup.runs_script(link):
            return False
        if (url := self._page.link_url(link)) is None:  # if its neighbours lead nowhere too, a script works them all
            near = (other.link for other in self._numbers if 0 < abs(other.position - number.position) <= _NEAR)
            return any(other is not None and link_target(other) for other in near)
        return canonical(url) == canonical(self._page.url)

    def _leads_to(self, number: _Number, wanted: int) -> bool:
        event = postback_event(number.node)
        if event is not None:
            return not event[1] or event[1].endswith(f"${wanted}")
        return page_number(link_target(number.node) or "") == wanted

    @cached_property
    def _number_runs(self) -> set[int]:
        """Where numbers stand that count up by one."""
        pairs = ((one, two) for one, two in pairwise(self._numbers) if two.position - one.position <= _NEAR)
        runs = (pair for pair in pairs if pair[0].last is not None and pair[1].first == pair[0].last + 1)
        return {number.position for run in runs for number in run}


def _number(match: re.Match[str] | None, node: Node, position: int, *, link: Node | None) -> _Number:
    first, last = (int(match[1]), int(match[2] or match[1])) if match else (None, None)
    return _Number(first, last, node, position, link)


def is_select_of_pages(page: Page, select: Node, options: Sequence[Node]) -> bool:
    """Whether its options count up from 1 and something calls them pages: a count of guests or rows is no pager."""
    labels = [_NUMBER.fullmatch(re.sub(r" (?:of|von|/) \d+$", "", page.source_text(option))) for option in options[:3]]
    numbers = [_number(label, select, 0, link=None) for label in labels if label]
    if len(numbers) < 2 or numbers[0].first != 1 or any(a.last != (b.first or 0) - 1 for a, b in pairwise(numbers)):
        return False
    if SIZE_OR_ORDER.search(select.attrs.get("name", "")):
        return False
    words = [markup.names_of(select), select.attrs.get("aria-label", ""), select.attrs.get("onchange", "")]
    words += [page.source_text(options[1]), page.text(max(select.start - 1, 0), select.start)[-12:]]
    is_named = _PAGE_WORD.search(" ".join(words)) or markup.is_in_pager(select)
    return bool(is_named or numbers[0].last != 1 or is_paged(options[1].attrs.get("value", "")))
