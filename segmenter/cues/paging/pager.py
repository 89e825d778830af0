"""Which control of a page leads to the next result page.

Each sign that a link is the pager's "next" has a weight, and the signs of links that send the same request add up.
A strong sign is enough alone. A weak one, such as an arrow, needs a second: other widgets have arrows too.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from operator import attrgetter
from typing import Generic, Protocol, TypeVar
from urllib.parse import parse_qsl

from segmenter.cues.controls.controls import (
    LONGEST_LABEL,
    address_attribute,
    button_text,
    control_type,
    hidden_labels,
    htmx,
    options_of,
    postback_event,
)
from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.controls.urls import host_of
from segmenter.cues.paging import words as pager_words
from segmenter.cues.paging.extent import BESIDE, Position, stated_position, states_later_pages
from segmenter.cues.paging.markup import (
    IN_VIEW,
    bare_next,
    fetches_next,
    is_named_next,
    is_paired,
    is_shown,
    looks_disabled,
    may_fetch,
    runs_script,
    surroundings,
)
from segmenter.cues.paging.numbers import PageNumbers, is_select_of_pages
from segmenter.cues.status.obstacles import is_subject
from segmenter.cues.values.kinds import has_digit
from segmenter.lazy import regex
from segmenter.page import Node, Page, Span
from segmenter.page.urls import canonical, is_web

_WEIGHTS = {
    "rel": 4, "label": 4, "number": 4, "option": 4,  # strong
    "arrow": 3, "name": 3, "next address": 3, "load more": 3, "double arrow": 2, "more": 2, "fetches next": 2,  # weak
    "paged address": 2, "in a pager": 2, "adds rows": 2, "under the list": 1,  # these only support another sign
}  # fmt: skip
_ENOUGH = 4
_MOST_ALIKE = 24
_UNDER = 6  # leaves between the last record and a control for more of them
_LABEL_NODES = 16  # a pager's link holds a word and an icon
_NAMED_WORDS = 3  # two and an arrow; a longer label speaks for itself, whatever its class
_CONTROL_TAGS = frozenset({"a", "button", "input"})
_has_letter = re.compile(r"[^\W\d_]").search
_THE_REST = regex(r"(?:(?:show|view|see|load|display) all|(?:\d+ )?more(?= ))(?: \d+)?(?: (?:results|items|(\w+)))?")


class Target(Protocol):
    """What a click sends."""

    @property
    def url(self) -> str: ...

    @property
    def method(self) -> str: ...

    @property
    def key(self) -> str: ...


Sent = TypeVar("Sent", bound=Target)


@dataclass(frozen=True)
class NextPage(Generic[Sent]):
    request: Sent
    node: Node  # the link, the button, the option, or the `link` element in the head
    is_numbered: bool = False  # the pager shows its number, so the site holds that the page exists


class Pager(Generic[Sent]):
    """The controls of a page, outside the records in `spans`, that may lead to other result pages.

    `click` gives what a control sends, or None if that takes a script.
    """

    def __init__(self, page: Page, spans: Sequence[Span], click: Callable[[Node], Sent | None]) -> None:
        self._page = page
        self._spans = spans
        self._starts = [span.start for span in spans]
        self.click = click

    def next_page(self) -> NextPage[Sent] | None:
        return self._next_page

    @cached_property
    def _next_page(self) -> NextPage[Sent] | None:
        steps: defaultdict[str, list[NextPage[Sent]]] = defaultdict(list)
        signs: defaultdict[str, set[str]] = defaultdict(set)
        for node, sign in self._signs:
            request = self.click(node)
            if request is not None and not self._is_other_step(request, node, sign):
                steps[request.key].append(NextPage(request, node))
                signs[request.key].update([sign, *self._supporting_signs(node, request)])
        weights = {key: sum(_WEIGHTS[sign] for sign in found) for key, found in signs.items()}
        enough = [key for key, weight in weights.items() if weight >= _ENOUGH]
        if not enough:
            return None
        best = max(enough, key=lambda key: (weights[key], -min(self._distance(step.node) for step in steps[key])))
        return replace(steps[best][0], is_numbered="number" in signs[best])

    def scripted_control(self) -> Node | None:
        """The control for more results, if only the page's script can work it. It never changes state."""
        found = [
            (not has_digit(" ".join(self._controls.get(node, ()))), _WEIGHTS[sign], -self._distance(node), node)
            for node, sign in [*self._signs, *self._bare_texts()]
            if node.tag not in ("link", "option") and not looks_disabled(node) and self._takes_script(node, sign)
            if not changes_state("", node, button_text(self._page, node))
        ]
        # Numbers come last, as it is least certain which of them is the current one. "Next 10" may be a jump.
        numbers = {node for node, sign in self._signs if sign == "number"}
        if found:
            return max(found, key=lambda entry: (entry[3] not in numbers, *entry[:3]))[3]
        near = [node for node in self._controls if self._spans and self._distance(node) <= BESIDE]
        bare = bare_next(self._page, [node for node in near if self._is_plain_button(node)])
        return bare if bare is not None and not looks_disabled(bare) else None

    def _is_plain_button(self, node: Node) -> bool:
        is_elsewhere = pager_words.OTHER_WIDGET_NAME.search(surroundings(node)) or changes_state("", node)
        return runs_script(node) and is_shown(node) and not is_elsewhere

    def has_later_pages(self) -> bool:
        """Whether the page says "Page 2 of 7" near its records, or has a select that goes on."""
        return states_later_pages(self._page, self._spans) or any(sign == "option" for _, sign in self._signs)

    def position(self) -> Position:
        """Where the page stands, by its words or by the number that its pager marks."""
        stated = stated_position(self._page, self._spans)
        return stated if stated.page is not None else stated._replace(page=self._numbers.current())

    def _takes_script(self, node: Node, sign: str) -> bool:
        if pager_words.OTHER_WIDGET_NAME.search(surroundings(node)) or not is_shown(node):
            return False
        # In the browser, the script that fetches an address is there to do it.
        if self.click(node) is not None and not (address_attribute(node) and node.attrs.get("href", "#") == "#"):
            return False
        if sign == "load more" or (sign == "more" and runs_script(node)):
            return self._follows_records(node)
        # A last page keeps its "next" as a link to nowhere. Only a browser can tell that from one with a script.
        if not (runs_script(node) or self._page.rendered or sign == "number"):
            return False
        if sign in ("label", "rel") and (button_text(self._page, node) and self._distance(node) <= BESIDE):
            return True
        if (
            sign in ("label", "name", "arrow")
            and self._distance(node) <= _UNDER
            and is_paired(self._page, node, self._controls)
        ):
            return True
        return sign in ("label", "rel", "number", "arrow", "name", "double arrow") and self._is_among_pages(node)

    def _follows_records(self, node: Node) -> bool:
        return not self._spans or 0 <= node.start - self._spans[-1].stop <= _UNDER

    def _bare_texts(self) -> Iterator[tuple[Node, str]]:
        """Any element can have a listener, so the words "load more" under the list are a control."""
        stop = self._spans[-1].stop if self._spans else len(self._page.leaves)
        for leaf in self._page.leaves[stop : stop + _UNDER]:
            holder = leaf.node.parent
            is_bare = holder is not None and not any(up in self._controls for up in leaf.node.ancestors())
            if (
                holder is not None
                and is_bare
                and pager_words.says_load_more(pager_words.words(leaf.text[:LONGEST_LABEL]))
            ):
                yield holder, "load more"

    @cached_property
    def _signs(self) -> list[tuple[Node, str]]:
        """A sign that dozens of links bear belongs to the rows of some list, not to a pager.

        The page behind a dialog with search results has a "next" of its own.
        """
        above = self._page.leaves[self._spans[0].start].node.ancestors() if self._spans else ()
        dialog = next((up for up in above if up.tag == "dialog" or up.attrs.get("role") == "dialog"), self._page.root)
        found = [(node, sign) for node, sign in self._all_signs() if dialog.contains(node)]
        counts = Counter(sign for _, sign in found)
        return [(node, sign) for node, sign in found if counts[sign] <= _MOST_ALIKE]

    def _all_signs(self) -> Iterator[tuple[Node, str]]:
        page = self._page
        arrows = (node.index for node, labels in self._controls.items() if labels[0] in pager_words.SINGLE_ARROWS)
        following = str(self._next_number)
        after_arrow = {index + offset for index in arrows for offset in range(1, _LABEL_NODES + 1)}
        for node, labels in self._controls.items():
            strong = ["rel"] if "rel" in node.attrs and "next" in node.attrs["rel"].lower().split() else []
            said = [words for words in map(pager_words.words, labels) if _may_lead_on(words)]
            signs = []
            says_more = bool(said) and any(map(pager_words.says_more, said))  # as "load more" does too
            if said and any(map(pager_words.says_next, said)):
                strong.append("label")
            elif says_more and any(map(pager_words.says_load_more, said)):
                signs.append("load more")
            elif labels[0] in pager_words.SINGLE_ARROWS:
                signs.append("arrow")
            elif labels[0] in pager_words.DOUBLE_ARROWS and node.index not in after_arrow:
                signs.append("double arrow")
            elif says_more or (said and any(self._offers_the_rest(node, one) for one in said)):
                signs.append("more")
            if node.tag != "link" and labels[0].count(" ") < _NAMED_WORDS and is_named_next(page, node):
                signs.append("name")
            if following in node.attrs.get("href", "") and self._is_next_address(node, labels[0]):
                signs.append("next address")
            if signs and any(map(pager_words.says_another_step, labels)):
                signs = []
            if (strong or signs) and not self._is_jump(node, labels):
                yield from ((node, sign) for sign in (*strong, *signs))
        for node in self._numbers.beside_current(+1):
            yield node, "number"
        yield from ((node, "option") for node in self._next_options())
        yield from ((node, "fetches next") for node in self._fetching_next())

    def _is_jump(self, node: Node, labels: Sequence[str]) -> bool:
        """As "Next 5 pages" is, and what stands inside such a control."""
        around = (*labels, *self._controls.get(node.parent or node, ()), node.attrs.get("title", ""))
        return any(pager_words.says_jump(label.lower()) for label in around if len(label) > 3)

    def _offers_the_rest(self, node: Node, words: str) -> bool:
        """A script's "Show all", or "More doctors" on a page about doctors."""
        match = _THE_REST.fullmatch(words)
        is_said = match is not None and (not match[1] or is_subject(self._page, match[1]))
        return is_said and runs_script(node) and self.click(node) is None  # a link would lead to another list

    def _next_options(self) -> Iterator[Node]:
        """In a select of page numbers or ranges, the option after the chosen one."""
        for select in self._page.find("select"):
            options = options_of(self._page, select)
            if self._in_record(select) or not is_select_of_pages(self._page, select, options):
                continue
            here = canonical(self._page.url)
            chosen = [at for at, option in enumerate(options) if "selected" in option.attrs] or [
                at
                for at, option in enumerate(options)
                if canonical(self._page.resolve(option.attrs.get("value", "#")) or "") == here
                or self._page.source_text(option) == str(self._own_number)
            ]
            yield from options[(chosen or [0])[-1] + 1 :][:1]

    def _fetching_next(self) -> list[Node]:
        """The element whose address a script fetches when it comes into view, or whose attribute is called "next"."""
        if not self._spans and not may_fetch(self._page.html):  # with no records, every node would be looked at
            return []
        last = self._spans[-1] if self._spans else Span(0, len(self._page.leaves))
        nodes = self._page.nodes
        found = [node for node in nodes if node.stop >= last.start and node.start <= last.stop + _UNDER and node.attrs]
        if (found := list(filter(fetches_next, found))) and not may_fetch(self._page.html):
            return []
        if found and sum(map(self._in_record, filter(fetches_next, nodes))) > 1:  # each row fetches its own thing
            return [node for node in found if not self._in_record(node)]
        return found

    def leads_back(self) -> bool:
        said = (pager_words.words(label) for labels in self._controls.values() for label in labels)
        return any(map(pager_words.says_previous, said)) or next(self.backward(), None) is not None

    def backward(self) -> Iterator[Node]:
        yield from islice(self._numbers.beside_current(-1), _MOST_ALIKE)
        labelled = (
            node
            for node, labels in self._controls.items()
            if "prev" in node.attrs.get("rel", "").lower().split()
            or any(pager_words.says_previous(pager_words.words(label)) for label in labels)
        )
        for node in islice(labelled, _MOST_ALIKE):
            if (request := self.click(node)) and any(self._supporting_signs(node, request)):
                yield node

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
        page = self._page
        # The browser gives this role to whatever shows a pointer.
        by_role = (node for node in page.nodes if node.attrs.get("role") == "button") if page.rendered else ()
        nodes = sorted({*page.find(*_CONTROL_TAGS), *page.scripted, *by_role}, key=attrgetter("index"))
        small = (node for node in nodes if node.end - node.index <= _LABEL_NODES and not self._in_record(node))
        return [node for node in small if node.tag != "input" or control_type(node) in ("submit", "image", "button")]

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

    @cached_property
    def _numbers(self) -> PageNumbers:
        return PageNumbers(self._page, self._controls)

    @property
    def _next_number(self) -> int:
        return (1 if self._own_number is None else self._own_number) + 1

    def _is_next_address(self, node: Node, label: str) -> bool:
        """The address is this page's with its page number one higher."""
        number = self._next_number
        if pager_words.page_number(node.attrs["href"].partition("#")[0]) != number:
            return False
        if label.isdecimal() and int(label) != number:  # counted from 0, so the page after the first is number 1
            return self._own_number is not None
        url = self._page.resolve(node.attrs["href"]) or ""
        return pager_words.same_list(url, self._page.url)

    @cached_property
    def _own_number(self) -> int | None:
        return pager_words.page_number(self._page.url)

    def _supporting_signs(self, node: Node, request: Target) -> Iterator[str]:
        if address_attribute(node) and self._follows_records(node) and self._spans:
            yield "under the list"
        if IN_VIEW.search(htmx(node, "trigger")) and "end" in htmx(node, "swap"):
            yield "adds rows"
        if self._is_among_pages(node):
            yield "in a pager"
        control = " ".join(postback_event(node) or [node.attrs.get("name", "")]).lower()
        if (
            pager_words.is_paged(request.url)
            if request.method == "GET" and not control
            else re.search("page|next", control)
        ):
            yield "paged address"

    def _is_among_pages(self, node: Node) -> bool:
        named = pager_words.PAGER_NAME.search(surroundings(node))
        return bool(named) or self._numbers.are_near(node)

    def _is_other_step(self, request: Target, node: Node, sign: str) -> bool:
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
        # "More" mostly leads from a teaser to another list, or unfolds a text.
        is_fetched = sign == "load more" and address_attribute(node) is not None
        if sign in ("more", "load more") and not pager_words.is_paged(there) and not is_fetched:
            return True
        if (
            same_path
            and changed
            and all(pager_words.SIZE_OR_ORDER.search(n) or pager_words.DATE_PART.search(n) for n in changed)
        ):
            return True
        number, own = pager_words.page_number(there), self._own_number
        if sign != "number" and number is not None and own is not None and number <= own:
            return True
        hosts = {host_of(url).removeprefix("www.") for url in (here, there)}
        elsewhere = is_web(here) and sign != "number" and len(hosts) > 1
        return elsewhere or bool(pager_words.OTHER_WIDGET_NAME.search(surroundings(node)))


@lru_cache(maxsize=4096)
def _may_lead_on(words: str) -> bool:
    """Most labels do not, and a site's menus come again on each of its pages."""
    return bool(pager_words.says_more(words) or pager_words.says_next(words) or _THE_REST.fullmatch(words))


def _query(url: str) -> set[tuple[str, str]]:
    return set(parse_qsl(url.partition("?")[2], keep_blank_values=True))
