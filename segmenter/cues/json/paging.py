"""What the JSON round an array says of the rest of the list, and the call that would bring it.

Whether the list goes on is judged apart from how to get there. So an answer with any sign of more either leads to a
next call or says `goes_on` with none, for which a run warns.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from segmenter.cues.json import conventions
from segmenter.cues.json.conventions import CONVENTIONS, Convention, Step
from segmenter.cues.json.parameters import Call, Parameter
from segmenter.cues.json.records import snake_case
from segmenter.cues.paging.extent import Position
from segmenter.cues.paging.words import counted_on
from segmenter.lazy import regex
from segmenter.page.data.json_text import Number

_HOLDS_PAGING = regex(
    r"meta\w*|pag\w+|links?|cursors?|info|view|hydra_view|response_metadata|next|total|_?count|urls|continue|properties"
)
_TOTAL = (
    r"(?:.*_)?(?:total_(?:count|results?|items|hits|records|elements|entries|rows|value|size|matches|features|docs)"
    r"|num_found|nb?_?hits|total_display_records|hit_count|number_matched|num_results|number_of_items|filtered_table_rows_count|totalhits)"
    r"|(?:(?:meta\w*|pag\w+|info|hits|records|results?|items)_)?total|odata_count"
)
_COUNT = r"(?:.*_)?results?_count|(?:meta_|info_)?count|found"  # a total, or the number of this answer's records
_PAGE_COUNT = r"(?:.*_)?(?:total_pages|page_count|last_page|max_page|num_pages|nb_pages|pages)"
_PAGE_SIZE = r"(?:(?:meta|pag)\w*_)?(?:limit|(?:\w+_)?per_page|page_size|max_results)"
_HAS_MORE = r"(?:.*_)?(?:has_?(?:more|next)(?:_\w+)?|more(?:_\w+)?)"
_IS_CUT = r"(?:.*_)?(?:truncated|exceeded_transfer_limit|incomplete_results)"  # false says nothing of further pages
_IS_LAST = r"(?:.*_)?(?:is_last(?:_page)?|last(?:_page)?|done|is_complete)"
_REMAINING = r"(?:.*_)?remaining(?:_(?:items?|records|results)(?:_count)?)?"
_ADDRESS = regex(r"https?://|\.{0,2}/|[\w./()'-]*\?\S*=|[\w/-]+\.(?:json|xml)$")
_NAMES_ADDRESS = regex(r"_(?:url|uri|href|link|path)$")
_ANY_PLACE = f"{conventions.PAGES}|{conventions.OFFSETS}"
_MOST_LINKS = 20


class Paging(NamedTuple):
    total: int | None = None
    calls: Sequence[Call] = ()  # for the next page; of several guesses, the likeliest is first
    is_stated: bool = True  # the data gives that address; else it is worked out, and may lead nowhere
    goes_on: bool = False  # the data says that there is more
    is_certain: bool = False  # by a flag or a count, and not just by a cursor, which a last page may have too
    is_full: bool = False  # it does not say, but has all the records that were asked for
    position: Position = Position()  # as the answer states it


def paging_of(
    holders: Sequence[Mapping[str, Any]], url: str, count: int, *, body: bytes = b"", last: Any = None
) -> Paging:
    """`holders` are the objects round an array of `count` records, the nearest first. `last` is its last member."""
    return _Answer(holders, Call(url, body), count, last).paging()


class _Answer:
    def __init__(self, holders: Sequence[Mapping[str, Any]], call: Call, count: int, last: Any) -> None:
        self._holders, self._call, self._count = holders, call, count
        self._last = last if isinstance(last, dict) else {}
        self._facts, self._written = _facts(holders)
        self._is_spring = bool(self._keys(r"(?:page_)?total_elements|number_of_elements"))
        self._page = self._number(r"(?:page_)?number" if self._is_spring else conventions.STATED_PAGE)
        self._offset = self._number(conventions.STATED_OFFSET)

    def paging(self) -> Paging:
        total, says_more = self._total(), self._says_more()
        position = Position(self._page)
        if self._offset is not None:
            position = Position(self._page, self._offset + 1, self._offset + self._count)
        onward = [self._is_new(self._facts[key]) for key in self._onward()]
        if says_more is False or (says_more is None and onward and not any(onward)):
            return Paging(total, position=position)
        calls, step = self._by_convention()
        goes_on = bool(says_more) or any(onward)
        if goes_on and total is not None and total <= self._count and not self._call.find(r"cursor_mark"):
            total = None
        is_full = not goes_on and total is None and self._is_full()
        if not calls and (goes_on or is_full or (total or 0) > self._count) and step is not Step.TOKEN:
            calls = list(self._guesses())
        return Paging(total, calls, step is Step.ADDRESS, goes_on, bool(says_more), is_full, position)

    def _total(self) -> int | None:
        if self._facts.get("total_relation") == "gte":  # Elasticsearch has stopped counting
            return None
        totals = (self._number(pattern) for pattern in ("records_filtered", _TOTAL))
        count = self._number(_COUNT)
        counts_this_page = count == self._count and (self._is_full() or self._onward())
        if count is not None and (count < self._count or counts_this_page):
            count = None
        return next((total for total in totals if total is not None), count)

    def _says_more(self) -> bool | None:
        """None if the answer does not say. One sign of more beats any number of signs of the end."""
        signs = [*self._flags(_HAS_MORE), *(not flag for flag in self._flags(_IS_LAST))]
        signs += [True for flag in self._flags(_IS_CUT) if flag]
        if self._number(_REMAINING) or self._facts.get("total_relation") == "gte":
            signs.append(True)
        pages = self._number(_PAGE_COUNT)
        if not signs and self._page is not None and pages is not None and not self._onward():
            counts_from_zero = self._is_spring or "nb_pages" in self._facts
            signs.append(self._page < (pages - 1 if counts_from_zero else pages))
        elif not signs and (pages or 0) > 1 and not self._onward() and not self._call.find(_ANY_PLACE):
            signs.append(True)  # it is the first
        return any(signs) if signs else None

    def _onward(self) -> list[str]:
        """The keys that are there to name the next page."""
        steps = (Step.ADDRESS, Step.TOKEN, Step.EVERY_KEY)
        return [key for one in CONVENTIONS if one.step in steps for key in self._keys(one.key)]

    def _is_new(self, token: Any) -> bool:
        """Solr ends by giving back the cursor that it was sent, and others by a cursor of 0 or -1."""
        sent = self._call.find(r"cursor(?:_mark)?")
        return bool(token) and token not in ("0", "-1") and (sent is None or sent.value != token)

    def _is_full(self) -> bool:
        asked = self._call.find(conventions.SIZES)
        return self._count > 0 and self._count in (self._number(_PAGE_SIZE), asked and _as_number(asked.value))

    def _by_convention(self) -> tuple[list[Call], Step | None]:
        for convention in CONVENTIONS:
            for key in self._keys(convention.key) if convention.key else [""]:
                calls = self._follow(convention, key)
                if calls is not None:
                    return calls, convention.step
        if not self._call.body and (address := counted_on(self._call.url.partition("?")[0], self._count)):
            return [Call(address + "".join(self._call.url.partition("?")[1:]))], Step.PAGE
        return [], None

    def _follow(self, convention: Convention, key: str) -> list[Call] | None:
        """None if the convention does not fit, and no call if it fits and cannot be followed."""
        step, value, call = convention.step, self._facts.get(key), self._call
        if step is Step.ADDRESS:
            is_address = isinstance(value, str) and value and (_ADDRESS.match(value) or _NAMES_ADDRESS.search(key))
            return [Call(str(value), call.body)] if is_address else None
        if step is Step.EVERY_KEY:
            given = next(holder[convention.source] for holder in self._holders if convention.source in holder)
            for name, token in given.items():
                call = call.with_value(call.find(re.escape(snake_case(name))) or call.new(name), token) or call
            return [call]
        present = call.find(snake_case(convention.parameter)) or call.find(convention.aliases)
        if step in (Step.OFFSET, Step.PAGE):
            return self._counted(convention, present)
        if step is Step.LAST_RECORD:
            value = self._last.get(convention.source)
        if not isinstance(value, str | list) or not value or not (present or convention.parameter):
            return None
        places = [present] if present else map(call.new, self._spellings(convention, key, value))
        return [following for place in places if (following := call.with_value(place, value))]

    def _spellings(self, convention: Convention, key: str, token: Any) -> list[str]:
        """The names that the parameter for a token may have, since the request does not show it."""
        if convention.service == "cursor" and isinstance(token, Number):
            return ["page" if self._page is not None or token == "2" else "offset", "cursor"]
        own = self._written[key]
        bare = re.sub(r"(?i)^next_?", "", own)
        names = [convention.parameter, bare[:1].lower() + bare[1:], own]
        if convention.step is Step.TOKEN and "token" in key:
            names = [*names[1:], names[0], "pagination_token"] if "page" in key else [own, *names, "pagination_token"]
        return list(dict.fromkeys(filter(None, names)))[: 1 if convention.step is Step.LAST_RECORD else None]

    def _counted(self, convention: Convention, present: Parameter | None) -> list[Call] | None:
        stated = self._number(convention.source) if convention.source else None
        if present is not None and present.value not in (None, ""):
            if (stated := _as_number(present.value)) is None:
                return None
        elif present is None and not convention.parameter:
            return None
        if convention.step is Step.OFFSET:
            numbers = [(stated or 0) + self._count]
        else:
            stated = self._page if stated is None else stated
            numbers = [1, 2] if stated is None else [stated + 1]
        place = present or self._call.new(convention.parameter)
        return [call for number in numbers if (call := self._call.with_value(place, number))]

    def _guesses(self) -> Iterator[Call]:
        """For a list that goes on in a way that no convention tells."""
        size = self._call.find(conventions.SIZES)
        fellow = size and conventions.OFFSET_BESIDE.get(str(size.path[-1] if size.path else size.field))
        if self._page is None:
            own = [self._written[key] for key in self._keys(conventions.STATED_OFFSET)[:1]]
            settings = [(name, (self._offset or 0) + self._count) for name in own]
        else:
            own = [self._written[key] for key in self._keys(conventions.STATED_PAGE)]
            settings = [(name, self._page + 1) for name in dict.fromkeys(["page", *own])]
        # Page 1 comes before page 2, so that no page is skipped where they are counted from 0.
        pages = [("page", 1), ("page", 2)]
        offsets = [(name, self._count) for name in ([fellow] if fellow else ["offset", "skip", "start"])]
        for name, value in settings or ([*offsets, *pages] if fellow else [*pages, *offsets]):
            place = self._call.new(name)
            if place and size and size.path:  # it stands beside the size
                place = place._replace(field=size.field, path=(*size.path[:-1], name))
            if call := self._call.with_value(place, value):
                yield call

    def _keys(self, pattern: str) -> list[str]:
        """A pattern with `=` is for a key and its value."""
        matches = re.compile(pattern).fullmatch
        return [key for key, value in self._facts.items() if matches(f"{key}={value}" if "=" in pattern else key)]

    def _flags(self, pattern: str) -> list[bool]:
        return [self._facts[key] for key in self._keys(pattern) if isinstance(self._facts[key], bool)]

    def _number(self, pattern: str) -> int | None:
        numbers = (_as_number(self._facts[key]) for key in self._keys(pattern))
        return next((number for number in numbers if number is not None), None)


def _as_number(value: Any) -> int | None:
    return int(value) if isinstance(value, str) and value.isdecimal() and len(value) < 12 else None


def _facts(holders: Sequence[Mapping[str, Any]]) -> tuple[dict[str, Any], dict[str, str]]:
    """The plain values of the holders and of their parts that are about paging, and how each key is written."""
    facts: dict[str, Any] = {}
    written: dict[str, str] = {}
    pending = [("", holder) for holder in reversed(holders)]
    while pending:
        prefix, holder = pending.pop()
        for key, value in holder.items():
            name = f"{prefix}{snake_case(key)}"
            if isinstance(value, list):
                if (value := _next_among(value)) is None:
                    continue
                name = f"{name}_next_href"
            if not isinstance(value, dict):
                facts.setdefault(name, value)
                written.setdefault(name, key)
            elif _HOLDS_PAGING.fullmatch(snake_case(key)) and name.count("_") < 4:
                pending.append((f"{name}_", value))
    return facts, written


def _next_among(links: Sequence[Any]) -> str | None:
    """From an array such as [{"rel": "next", "href": ...}]."""
    for link in links[:_MOST_LINKS]:
        is_next = isinstance(link, dict) and "next" in (link.get("rel"), link.get("relation"))
        if is_next and isinstance(address := link.get("href") or link.get("url"), str):
            return address
    return None
