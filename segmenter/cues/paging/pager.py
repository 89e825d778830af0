"""Which control of a page leads to the next result page.

Each sign that a link is the pager's "next" has a weight, and the signs of links that send the same request add up.
A strong sign is enough alone. A weak one, such as an arrow, needs a second: other widgets have arrows too.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import filterfalse, islice, pairwise
from operator import attrgetter
from typing import Generic, NamedTuple, Protocol, TypeVar
from urllib.parse import parse_qsl

from segmenter.cues.controls import controls
from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.controls.urls import host_of
from segmenter.cues.paging import markup, words
from segmenter.cues.paging.extent import BESIDE, Position, stated_position, states_later_pages
from segmenter.cues.paging.numbers import PageNumbers, is_select_of_pages
from segmenter.cues.status.obstacles import is_subject
from segmenter.cues.values.kinds import has_digit, has_letter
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
_CLICKED = frozenset({"onclick", "data-href", "data-url", "hx-get"})  # with one of these, any element is a control


class Target(Protocol):
    """What a click sends."""

    @property
    def url(self) -> str: ...

    @property
    def method(self) -> str: ...

    @property
    def key(self) -> str: ...


Sent = TypeVar("Sent", bound=Target)


class NextPage(NamedTuple, Generic[Sent]):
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
        self._starts = {span.start for span in spans}
        self._inner = {leaf for span in spans for leaf in range(span.start + 1, span.stop)}  # the records' other leaves
        self._own_number = words.page_number(page.url)
        self.click = cache(click)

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
        return steps[best][0]._replace(is_numbered="number" in signs[best])

    def scripted_control(self) -> Node | None:
        """The control for more results, if only the page's script can work it. It never changes state."""
        page = self._page
        numbers = {node for node, sign in self._signs if sign == "number"}

        def rank(signed: tuple[Node, str]) -> tuple[bool, bool, int, int]:
            """Numbers come last, as it is least certain which of them is the current one. "Next 10" may be a jump."""
            node, sign = signed
            is_counted = has_digit(" ".join(self._controls.get(node, ())))
            return node not in numbers, not is_counted, _WEIGHTS[sign], -self._distance(node)

        found = [
            (node, sign)
            for node, sign in [*self._signs, *self._bare_texts()]
            if self._takes_script(node, sign) and not changes_state("", node, controls.button_text(page, node))
        ]
        if found:
            return max(found, key=rank)[0]
        bare = markup.bare_next(page, list(filter(self._is_bare_button, self._controls))) if self._spans else None
        return bare if bare is not None and not markup.looks_disabled(bare) else None

    def _is_bare_button(self, node: Node) -> bool:
        """Whether it stands near the records, runs a script, and has no word that says what it does."""
        if self._distance(node) > BESIDE or not markup.runs_script(node):
            return False
        if any(map(words.words_of_label, controls.hidden_labels(self._page, node))):
            return False
        return markup.is_shown(node) and not markup.is_in_other_widget(node) and not changes_state("", node)

    def has_later_pages(self) -> bool:
        """Whether the page says "Page 2 of 7" near its records, or has a select that goes on."""
        return states_later_pages(self._page, self._spans) or any(sign == "option" for _, sign in self._signs)

    def is_first_of_several(self) -> bool:
        """Whether a pager under the records marks page 1 and shows another, though it may have no link."""
        stop = self._spans[-1].stop if self._spans else len(self._page.leaves)
        numbers = [leaf for leaf in self._page.leaves[stop : stop + BESIDE] if leaf.text.isdecimal()]
        pages = [leaf for leaf in numbers if markup.is_in_pager(leaf.node) and markup.is_shown(leaf.node)]
        pairs = ((one.node.parent, two.text) for one, two in pairwise(pages) if one.text == "1")
        return any(first and markup.is_marked_current(first) and following == "2" for first, following in pairs)

    def has_lone_next(self) -> bool:
        """Whether a "next" that leads nowhere is all of a pager. A list of one page would show more of it, or none."""
        idle = [node for node, sign in self._signs if sign == "label" and self._follows_records(node)]
        if len(idle) != 1 or self.leads_back() or self._numbers.are_near(node := idle[0]):
            return False
        is_offered = markup.is_shown(node) and not markup.looks_disabled(node) and not markup.is_in_other_widget(node)
        is_numbered = has_digit(self._page.text(self._spans[-1].stop, node.stop))
        return is_offered and not is_numbered and node.attrs.get("href", "").strip().startswith(("#", "javascript:"))

    def position(self) -> Position:
        """Where the page stands, by its words or by the number that its pager marks."""
        stated = stated_position(self._page, self._spans)
        return stated if stated.page is not None else stated._replace(page=self._numbers.current())

    def _takes_script(self, node: Node, sign: str) -> bool:
        if node.tag in ("link", "option") or markup.looks_disabled(node):
            return False
        # In the browser, the script that fetches an address is there to do it.
        is_fetched = controls.address_attribute(node) and node.attrs.get("href", "#") == "#"
        if (self.click(node) and not is_fetched) or markup.is_in_other_widget(node) or not markup.is_shown(node):
            return False
        if sign == "load more" or (sign == "more" and markup.runs_script(node)):
            return self._follows_records(node)
        # A last page keeps its "next" as a link to nowhere. Only a browser can tell that from one with a script.
        if not (markup.runs_script(node) or self._page.rendered or sign == "number"):
            return False
        page, distance = self._page, self._distance(node)
        if sign in ("label", "rel") and distance <= BESIDE and controls.button_text(page, node):
            return True
        if sign in ("label", "name", "arrow") and distance <= _UNDER and markup.is_paired(page, node, self._controls):
            return True
        return sign in ("label", "rel", "number", "arrow", "name", "double arrow") and self._is_among_pages(node)

    def _follows_records(self, node: Node) -> bool:
        return not self._spans or 0 <= node.start - self._spans[-1].stop <= _UNDER

    def _bare_texts(self) -> Iterator[tuple[Node, str]]:
        """The plain elements under the list that say "load more". Any element can have a listener."""
        stop = self._spans[-1].stop if self._spans else len(self._page.leaves)
        for leaf in self._page.leaves[stop : stop + _UNDER]:
            is_said = words.says_load_more(leaf.text[: controls.LONGEST_LABEL])
            if is_said and leaf.node.parent and not any(up in self._controls for up in leaf.node.ancestors()):
                yield leaf.node.parent, "load more"

    @cached_property
    def _signs(self) -> list[tuple[Node, str]]:
        """Each control with each sign that it leads on, less the signs that dozens of links bear, as a list's rows do.

        Where the records are in a dialog, only its controls count: the page behind it has a "next" of its own.
        """
        above = self._page.leaves[self._spans[0].start].node.ancestors() if self._spans else ()
        dialog = next((up for up in above if up.tag == "dialog" or up.attrs.get("role") == "dialog"), self._page.root)
        found = [(node, sign) for node, sign in self._all_signs() if dialog.contains(node)]
        counts = Counter(sign for _, sign in found)
        return [(node, sign) for node, sign in found if counts[sign] <= _MOST_ALIKE]

    def _all_signs(self) -> Iterator[tuple[Node, str]]:
        following = (1 if self._own_number is None else self._own_number) + 1
        has_following = re.compile(rf"{following}(?!\w)").search
        for node, labels in self._controls.items():
            signs = [sign] if (sign := self._sign_in_labels(node, labels)) else []
            if node.tag != "link" and labels[0].count(" ") < _NAMED_WORDS and markup.is_named_next(self._page, node):
                signs.append("name")
            if has_following(node.attrs.get("href", "")) and self._is_next_address(node, labels[0], following):
                signs.append("next address")
            if signs not in ([], ["label"]) and any(map(words.says_another_step, labels)):
                kept = ("label", "next address") if self._own_number is None else ("label",)  # page 1 has none before
                signs = [sign for sign in signs if sign in kept]
            if "rel" in node.attrs and "next" in node.attrs["rel"].lower().split():
                signs.insert(0, "rel")
            if signs and not self._is_jump(node, labels):
                yield from ((node, sign) for sign in signs)
        yield from ((node, "number") for node in self._numbers.beside_current(+1))
        yield from ((node, "option") for node in self._next_options())
        yield from ((node, "fetches next") for node in self._fetching_next())

    def _sign_in_labels(self, node: Node, labels: Sequence[str]) -> str | None:
        steps = list(map(words.step_onward, labels))
        if "next" in steps:
            return "label"
        if "load more" in steps:
            return "load more"
        if labels[0] in words.SINGLE_ARROWS:
            return "arrow"
        if labels[0] in words.DOUBLE_ARROWS and node.index not in self._after_arrows:
            return "double arrow"
        return "more" if "more" in steps or ("the rest" in steps and self._offers_the_rest(node, labels)) else None

    @cached_property
    def _after_arrows(self) -> set[int]:
        """The indexes of the nodes just after each single arrow."""
        arrows = (node.index for node, labels in self._controls.items() if labels[0] in words.SINGLE_ARROWS)
        return {index + offset for index in arrows for offset in range(1, _LABEL_NODES + 1)}

    def _is_jump(self, node: Node, labels: Sequence[str]) -> bool:
        """Whether it is a control such as "Next 5 pages", or stands inside one."""
        around = (*labels, *self._controls.get(node.parent or node, ()), node.attrs.get("title", ""))
        return any(words.JUMP.search(label.lower()) for label in around if len(label) > 3)

    def _offers_the_rest(self, node: Node, labels: Sequence[str]) -> bool:
        """Whether it is a script's "Show all", or "More doctors" on a page about doctors."""
        matches = filter(None, (words.THE_REST.fullmatch(words.words_of_label(label)) for label in labels))
        is_said = any(not match[1] or is_subject(self._page, match[1]) for match in matches)
        return is_said and markup.runs_script(node) and self.click(node) is None  # a link would lead to another list

    def _next_options(self) -> Iterator[Node]:
        """In a select of page numbers or ranges, the option after the chosen one."""
        for select in filterfalse(self._in_record, self._page.find("select")):
            options = controls.options_of(self._page, select)
            if is_select_of_pages(self._page, select, options):
                selected = [option for option in options if "selected" in option.attrs]
                chosen = selected or list(filter(self._is_own_option, options)) or options[:1]
                yield from options[options.index(chosen[-1]) + 1 :][:1]

    def _is_own_option(self, option: Node) -> bool:
        url = self._page.resolve(option.attrs.get("value", "#")) or ""
        return canonical(url) == canonical(self._page.url) or self._page.source_text(option) == str(self._own_number)

    def _fetching_next(self) -> list[Node]:
        """The element whose address a script fetches when it comes into view, or whose attribute is called "next"."""
        page = self._page
        if not self._spans and not markup.may_fetch(page.html):  # with no records, every node would be looked at
            return []
        found = list(filter(markup.fetches_next, self._near_last_record() if self._spans else page.nodes))
        if not found or not markup.may_fetch(page.html):
            return []
        if sum(map(self._in_record, filter(markup.fetches_next, page.nodes))) > 1:  # each row fetches its own thing
            return [node for node in found if not self._in_record(node)]
        return found

    def _near_last_record(self) -> list[Node]:
        """The nodes that hold or touch the last record, and those in it and just under it."""
        nodes, last, start_of = self._page.nodes, self._spans[-1], attrgetter("start")
        first, stop = (bisect_left(nodes, leaf, key=start_of) for leaf in (last.start, last.stop + _UNDER + 1))
        before = [nodes[first - 1], *nodes[first - 1].ancestors()] if first else []
        return [node for node in reversed(before) if node.stop >= last.start] + nodes[first:stop]

    def leads_back(self) -> bool:
        is_said = any(words.says_previous(label) for labels in self._controls.values() for label in labels)
        return is_said or next(self.backward(), None) is not None

    def backward(self) -> Iterator[Node]:
        yield from islice(self._numbers.beside_current(-1), _MOST_ALIKE)
        labelled = (
            node
            for node, labels in self._controls.items()
            if "prev" in node.attrs.get("rel", "").lower().split() or any(map(words.says_previous, labels))
        )
        for node in islice(labelled, _MOST_ALIKE):
            if (request := self.click(node)) and any(self._supporting_signs(node, request)):
                yield node

    @cached_property
    def _controls(self) -> dict[Node, list[str]]:
        """What can be clicked outside the records, with its text and, if that is no word, its other labels."""
        page = self._page
        found = {node: [""] for node in page.find("link") if node.attrs.get("rel", "").lower() in ("next", "prev")}
        for node in self._clickable():
            shown = (page.text_of(node) or controls.button_text(page, node)).strip("[] ")
            if len(shown) <= controls.LONGEST_LABEL:
                found[node] = [shown] if has_letter(shown) else [shown, *controls.hidden_labels(page, node)]
        return found

    def _clickable(self) -> Iterator[Node]:
        inner, is_rendered = self._inner, self._page.rendered
        for node in self._page.nodes:
            if node.start in inner:
                continue
            is_control = node.tag in _CONTROL_TAGS or (node.attrs and not _CLICKED.isdisjoint(node.attrs))
            # The browser gives this role to whatever shows a pointer.
            if is_control or (is_rendered and node.attrs.get("role") == "button"):
                is_field = node.tag == "input" and controls.control_type(node) not in ("submit", "image", "button")
                if node.end - node.index <= _LABEL_NODES and not is_field and not self._in_record(node):
                    yield node

    def _in_record(self, node: Node) -> bool:
        # A button shows no leaf, so one just before a record has the record's first leaf as its place.
        return node.start in self._inner or (node.start in self._starts and node.stop > node.start)

    def _distance(self, node: Node) -> int:
        """Leaves between the node and the records. Of two lists' pagers, the nearer is this list's."""
        if not self._spans:
            return 0
        return min(abs(node.start - self._spans[-1].stop), abs(self._spans[0].start - node.start) + 1)

    @cached_property
    def _numbers(self) -> PageNumbers:
        return PageNumbers(self._page, self._controls)

    def _is_next_address(self, node: Node, label: str, following: int) -> bool:
        """Whether the address is this page's, with the `following` page number."""
        if words.page_number(node.attrs["href"].partition("#")[0]) != following:
            return False
        if label.isdecimal() and int(label) != following:  # counted from 0, so the page after the first is number 1
            return self._own_number is not None
        return words.same_list(self._page.resolve(node.attrs["href"]) or "", self._page.url)

    def _supporting_signs(self, node: Node, request: Target) -> Iterator[str]:
        if controls.address_attribute(node) and self._follows_records(node) and self._spans:
            yield "under the list"
        if markup.fetches_in_view(node) and "end" in controls.htmx(node, "swap"):
            yield "adds rows"
        if self._is_among_pages(node):
            yield "in a pager"
        control = " ".join(controls.postback_event(node) or [node.attrs.get("name", "")]).lower()
        is_address = request.method == "GET" and not control
        if self._is_paged(request, node) if is_address else re.search("page|next", control):
            yield "paged address"

    def _is_paged(self, request: Target, node: Node) -> bool:
        """Whether its address holds a place in a list. Under the records, a cursor may have any name."""
        is_under = bool(self._spans) and self._follows_records(node)
        return words.is_paged(request.url) or (is_under and len(self._changed_parameters(request)) == 1)

    def _changed_parameters(self, request: Target) -> set[str]:
        """Those in which its address differs from the page's, if it has the same path."""
        here, there = canonical(self._page.url), request.key
        is_same_path = here.partition("?")[0] == there.partition("?")[0]
        return {name for name, _ in _query(here) ^ _query(there)} if is_same_path else set()

    def _is_among_pages(self, node: Node) -> bool:
        return self._numbers.are_near(node) or markup.is_in_pager(node)

    def _is_other_step(self, request: Target, node: Node, sign: str) -> bool:
        """Whether it leads to this page again, to another size or order of it, back, or through some other widget."""
        if request.method != "GET":
            event = controls.postback_event(node)
            return bool(event and event[1].startswith(("Sort$", "Select$", "Edit$", "Delete$")))
        here, there = canonical(self._page.url), request.key
        if here == there or sign in ("rel", "label"):
            return here == there
        # "More" mostly leads from a teaser to another list, or unfolds a text.
        is_fetched = sign == "load more" and controls.address_attribute(node) is not None
        if sign in ("more", "load more") and not self._is_paged(request, node) and not is_fetched:
            return True
        changed = self._changed_parameters(request)
        if changed and all(words.SIZE_OR_ORDER.search(name) or words.DATE_PART.search(name) for name in changed):
            return True
        number, own = words.page_number(there), self._own_number
        is_back = number is not None and own is not None and number <= own
        is_elsewhere = is_web(here) and host_of(here).removeprefix("www.") != host_of(there).removeprefix("www.")
        return (sign != "number" and (is_back or is_elsewhere)) or markup.is_in_other_widget(node)


def _query(url: str) -> set[tuple[str, str]]:
    return set(parse_qsl(url.partition("?")[2], keep_blank_values=True))
