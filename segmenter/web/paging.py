"""Finding the next result page.

Each sign that a link is the pager's "next" has a weight, and the signs of links that send the same request add up.
A strong sign is enough alone. A weak one, such as an arrow, needs a second: other widgets have arrows too.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from operator import attrgetter
from urllib.parse import parse_qsl

from segmenter.cues import pager_words as names
from segmenter.cues.pager_markup import (
    LONGEST_LABEL,
    button_text,
    hidden_labels,
    is_disabled,
    is_in_calendar,
    is_named_next,
    names_of,
    runs_script,
    surroundings,
    wrappers,
)
from segmenter.cues.state_changes import changes_state
from segmenter.page import Page, Span
from segmenter.page.nodes import Node
from segmenter.page.urls import canonical, link_target
from segmenter.web.messages import Request
from segmenter.web.scope import origin_of
from segmenter.web.submission import Form, forms_of, kind_of, postback_event, script_of, submitted_by_script

_WEIGHTS = {
    "rel": 4, "label": 4, "number": 4,  # strong
    "arrow": 3, "name": 3, "counts on": 3, "double arrow": 2, "more": 2,  # weak
    "paged address": 2, "in a pager": 2,  # these only second another sign
}  # fmt: skip
_ENOUGH = 4
_MOST_ALIKE = 24
_NEAR = 3  # leaves between neighbours in a pager, which may have separators
_LABEL_NODES = 16  # a pager's link holds a word and an icon
_NAMED_WORDS = 3  # two and an arrow; a longer label speaks for itself, whatever its class
_CONTROL_TAGS = frozenset({"a", "button", "input"})
_has_letter = re.compile(r"[^\W\d_]").search
_NUMBER = re.compile(r"(?:page ?|seite )?[\[(<|, ]*(\d{1,6})(?: ?[-–] ?(\d{1,6}))?[\])>|,. ]*", re.IGNORECASE)
_NUMBER_AT_END = re.compile(r"(?:^|[\s:\[(|])(\d{1,6})(?: ?[-–] ?(\d{1,6}))?[\])|,.\s]*$")


@dataclass(frozen=True)
class NextPage:
    request: Request
    node: Node  # the link, the button, or the `link` element in the head


def next_page(page: Page, spans: Sequence[Span] = ()) -> NextPage | None:
    """The step to the next result page. `spans` are the records, whose links are no pager."""
    return Pager(page, spans).next_page()


def follow(page: Page, node: Node) -> Request | None:
    """What a click on this link or button sends. None if it is disabled, changes state, or needs a script."""
    return Pager(page, ()).click(node)


def other_page(page: Page) -> Request | None:
    """Any second page of the list: the next one, or else the one before."""
    pager = Pager(page, ())
    found = pager.next_page()
    return found.request if found else next(filter(None, map(pager.click, pager.backward())), None)


class Pager:
    """The controls of a page, outside the records in `spans`, that may lead to other result pages."""

    def __init__(self, page: Page, spans: Sequence[Span]) -> None:
        self._page = page
        self._spans = spans
        self._starts = [span.start for span in spans]

    def next_page(self) -> NextPage | None:
        steps: defaultdict[str, list[NextPage]] = defaultdict(list)
        signs: defaultdict[str, set[str]] = defaultdict(set)
        for node, sign in self._signs:
            request = self.click(node)
            if request is not None and not self._is_other_step(request, node, sign):
                steps[request.key].append(NextPage(request, node))
                signs[request.key].update([sign, *self._seconding(node, request)])
        weights = {key: sum(_WEIGHTS[sign] for sign in found) for key, found in signs.items()}
        enough = [key for key, weight in weights.items() if weight >= _ENOUGH]
        if not enough:
            return None
        best = max(enough, key=lambda key: (weights[key], -min(self._distance(step.node) for step in steps[key])))
        return steps[best][0]

    def has_scripted_next(self) -> bool:
        """Whether the page offers a next page that only its own script can fetch."""
        signed = (node for node, sign in self._signs if sign in ("label", "number") and runs_script(node))
        return any(self._is_in_pager(node) and not is_disabled(node) and self.click(node) is None for node in signed)

    @cached_property
    def _signs(self) -> list[tuple[Node, str]]:
        """A sign that dozens of links bear belongs to the rows of some list, not to a pager."""
        found = list(self._all_signs())
        counts = Counter(sign for _, sign in found)
        return [(node, sign) for node, sign in found if counts[sign] <= _MOST_ALIKE]

    def _all_signs(self) -> Iterator[tuple[Node, str]]:
        page = self._page
        arrows = (node.index for node, labels in self._controls.items() if labels[0] in names.SINGLE_ARROWS)
        following = str(self._next_number)
        after_arrow = {index + offset for index in arrows for offset in range(1, _LABEL_NODES + 1)}
        for node, labels in self._controls.items():
            if "rel" in node.attrs and "next" in node.attrs["rel"].lower().split():
                yield node, "rel"
            said = [names.words(label) for label in labels if label]
            signs = []
            if any(map(names.says_next, said)):
                yield node, "label"
            elif labels[0] in names.SINGLE_ARROWS:
                signs.append("arrow")
            elif labels[0] in names.DOUBLE_ARROWS and node.index not in after_arrow:
                signs.append("double arrow")
            elif any(map(names.says_more, said)):
                signs.append("more")
            if node.tag != "link" and labels[0].count(" ") < _NAMED_WORDS and is_named_next(page, node):
                signs.append("name")
            if following in node.attrs.get("href", "") and self._counts_on(node, labels[0]):
                signs.append("counts on")
            if signs and not any(map(_says_another_step, said)):
                yield from ((node, sign) for sign in signs)
        for node in self._numbered(+1):
            yield node, "number"

    def backward(self) -> Iterator[Node]:
        yield from islice(self._numbered(-1), _MOST_ALIKE)
        labelled = (
            node
            for node, labels in self._controls.items()
            if "prev" in node.attrs.get("rel", "").lower().split()
            or any(names.says_previous(names.words(label)) for label in labels)
        )
        for node in islice(labelled, _MOST_ALIKE):
            if (request := self.click(node)) and any(self._seconding(node, request)):
                yield node

    def _is_in_pager(self, node: Node) -> bool:
        """A slide show's "next" is mostly an icon, with the word only as its title."""
        if names.OTHER_WIDGET_NAME.search(surroundings(node)):
            return False
        return bool(self._page.text_of(node)) or self._is_among_pages(node)

    def click(self, node: Node) -> Request | None:
        page = self._page
        if is_disabled(node):
            return None
        target = node.attrs.get("href") if node.tag == "link" else link_target(node)
        if postback_event(node) and kind_of(node) not in ("submit", "image"):
            holders = (form for form in self._forms if form.node.contains(node) or form.has_view_state)
            request = next((form.postback(node) for form in holders), None)
        elif not target and "submit(" in script_of(node):
            request = submitted_by_script(self._forms, node)
        elif target:
            url = page.resolve(target)
            request = Request(url.partition("#")[0], referer=page.url) if url else None
        elif kind_of(node) in ("submit", "image"):
            request = next(
                (form.request(node) for form in self._forms if node in form.controls and not form.is_login), None
            )
        else:
            return None
        if request is None or request.url.startswith(("mailto:", "tel:")):
            return None
        address = "" if names.same_list(request.url, page.url) else request.url
        return None if changes_state(address, node, button_text(page, node)) else request

    @cached_property
    def _forms(self) -> list[Form]:
        return forms_of(self._page)

    @cached_property
    def _controls(self) -> dict[Node, list[str]]:
        """What can be clicked outside the records, with its text and, if that is no word, its other labels."""
        page = self._page
        found = {node: [""] for node in page.find("link") if node.attrs.get("rel", "").lower() in ("next", "prev")}
        for node in self._clickable:
            shown = (page.text_of(node) or button_text(page, node)).strip("[] ")
            if len(shown) <= LONGEST_LABEL:
                found[node] = [shown] if _has_letter(shown) else [shown, *hidden_labels(page, node)]
        return found

    @cached_property
    def _clickable(self) -> list[Node]:
        nodes = sorted({*self._page.find(*_CONTROL_TAGS), *self._page.scripted}, key=attrgetter("index"))
        small = (node for node in nodes if node.end - node.index <= _LABEL_NODES and not self._in_record(node))
        return [node for node in small if node.tag != "input" or kind_of(node) in ("submit", "image", "button")]

    def _in_record(self, node: Node) -> bool:
        at = bisect_right(self._starts, node.start) - 1
        if at < 0 or node.start >= self._spans[at].stop:
            return False
        # A button shows no leaf, so one just before a record has the record's first leaf as its place.
        return node.stop > node.start or node.start > self._spans[at].start

    def _distance(self, node: Node) -> int:
        """Leaves between the node and the records. Of two lists' pagers, the nearer is this list's."""
        if not self._spans:
            return 0
        return min(abs(node.start - self._spans[-1].stop), abs(self._spans[0].start - node.start) + 1)

    def _numbered(self, step: int) -> Iterator[Node]:
        """The links that stand beside the current page's number and bear the next (or the previous) one."""
        for before, after in pairwise(self._numbers):
            here, there = (before, after) if step > 0 else (after, before)
            if there.link is None or not 0 <= after.position - before.position <= _NEAR:
                continue
            # ASP.NET shows ten numbers at a time, and "..." for the one after them.
            elided = step > 0 and there.first is None and here.last is not None and self._leads_to(there, here.last + 1)
            follows = before.last is not None and after.first == before.last + 1
            if (elided or follows) and self._is_current(here) and not is_in_calendar(there.link):
                yield there.link

    @cached_property
    def _numbers(self) -> list[_Number]:
        numbers = []
        linked: set[int] = set()
        for node, labels in self._controls.items():
            match = _NUMBER.fullmatch(labels[0])
            if match or labels[0] in names.ELLIPSES:
                numbers.append(_Number.of(match, node, node.start, link=node))
                linked.update(range(node.start, node.stop))
        for position in sorted({number.position + offset for number in numbers for offset in (-2, -1, 1, 2)} - linked):
            leaf = self._page.leaves[position] if 0 <= position < len(self._page.leaves) else None
            if leaf and leaf.link is None and (match := _NUMBER_AT_END.search(leaf.text[-40:])):
                numbers.append(_Number.of(match, leaf.node, position, link=None))
        return sorted(numbers, key=lambda number: number.node.index)

    def _is_current(self, number: _Number) -> bool:
        link = number.link
        if link is None or is_disabled(link):
            return True
        for node in (link, *link.children, *wrappers(link)):
            if node.attrs.get("aria-current", "false") != "false" or names.CURRENT_NAME.search(names_of(node)):
                return True
        if link.tag != "a" or runs_script(link):
            return False
        url = self._page.link_url(link)
        return url is None or canonical(url) == canonical(self._page.url)

    def _leads_to(self, number: _Number, wanted: int) -> bool:
        event = postback_event(number.node)
        if event is not None:
            return not event[1] or event[1].endswith(f"${wanted}")
        return names.page_number(link_target(number.node) or "") == wanted

    @property
    def _next_number(self) -> int:
        return (1 if self._own_number is None else self._own_number) + 1

    def _counts_on(self, node: Node, label: str) -> bool:
        """The address is this page's with its page number one higher."""
        number = self._next_number
        if names.page_number(node.attrs["href"].partition("#")[0]) != number:
            return False
        if label.isdecimal() and int(label) != number:  # counted from 0, so the page after the first is number 1
            return self._own_number is not None
        url = self._page.resolve(node.attrs["href"]) or ""
        return names.same_list(url, self._page.url)

    @cached_property
    def _own_number(self) -> int | None:
        return names.page_number(self._page.url)

    def _seconding(self, node: Node, request: Request) -> Iterator[str]:
        if self._is_among_pages(node):
            yield "in a pager"
        control = " ".join(postback_event(node) or [node.attrs.get("name", "")]).lower()
        if names.is_paged(request.url) if request.method == "GET" and not control else re.search("page|next", control):
            yield "paged address"

    def _is_among_pages(self, node: Node) -> bool:
        named = names.PAGER_NAME.search(surroundings(node))
        return bool(named) or not self._counting.isdisjoint(range(node.start - _NEAR, node.start + _NEAR + 1))

    @cached_property
    def _counting(self) -> set[int]:
        """Where numbers stand that count up by one."""
        pairs = ((one, two) for one, two in pairwise(self._numbers) if two.position - one.position <= _NEAR)
        runs = (pair for pair in pairs if pair[0].last is not None and pair[1].first == pair[0].last + 1)
        return {number.position for run in runs for number in run}

    def _is_other_step(self, request: Request, node: Node, sign: str) -> bool:
        """It leads to this page again, to another size or order of it, back, or through some other widget."""
        if request.method != "GET":
            event = postback_event(node)
            return bool(event and event[1].startswith(("Sort$", "Select$", "Edit$", "Delete$")))
        here, there = canonical(self._page.url), request.key
        if here == there:
            return True
        changed = {name for name, _ in _query(here) ^ _query(there)}
        same_path = here.partition("?")[0] == there.partition("?")[0]
        if sign in ("rel", "label"):
            return False
        if sign == "more" and not names.is_paged(there):  # "More" mostly leads from a teaser to another list
            return True
        if same_path and changed and all(names.SIZE_OR_ORDER.search(n) or names.DATE_PART.search(n) for n in changed):
            return True
        number, own = names.page_number(there), self._own_number
        if sign != "number" and number is not None and own is not None and number <= own:
            return True
        elsewhere = origin_of(here) is not None and sign != "number" and _host(here) != _host(there)
        return elsewhere or bool(names.OTHER_WIDGET_NAME.search(surroundings(node)))


@dataclass(frozen=True)
class _Number:
    """A page's number in a pager, or the range of records on that page. An ellipsis has neither."""

    first: int | None
    last: int | None
    node: Node
    position: int  # among the leaves
    link: Node | None

    @classmethod
    def of(cls, match: re.Match[str] | None, node: Node, position: int, *, link: Node | None) -> _Number:
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (None, None)
        return cls(first, last, node, position, link)


def _says_another_step(words: str) -> bool:
    return bool(names.says_previous(words) or names.says_last(words))


def _query(url: str) -> set[tuple[str, str]]:
    return set(parse_qsl(url.partition("?")[2], keep_blank_values=True))


def _host(url: str) -> str:
    origin = origin_of(url)
    return origin.host.removeprefix("www.") if origin else ""
