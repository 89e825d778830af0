"""What the JSON round an array says of the rest of the list."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, quote

from segmenter.cues.json.records import snake_case
from segmenter.cues.paging.words import counted_on

_HOLDS_PAGING = re.compile(
    r"meta\w*|pag\w+|links?|cursors?|info|view|hydra_view|response_metadata|next|total|_?count|urls|continue"
)
_NEXT = re.compile(
    r"(?:.*_)?(?:next|after|end_cursor|continuation|continue|scroll_id|last_evaluated_key)(?:_(?:page|records|results))?"
    r"(?:_(?:url|uri|href|link|path|token|cursor(?:_mark)?|marker|key|after|offset|start))?"
)
_TOTAL = re.compile(
    r"(?:.*_)?(?:total(?:_(?:count|results?|items|hits|records|elements|entries|rows|value|size|matches|features))?"
    r"|num_found|nb_hits|hit_count|number_matched|num_results"
    r"|number_of_items|records_filtered|results?_count|filtered_table_rows_count)|(?:meta_|info_|odata_)?count"
)
_PAGE = re.compile(r"(?:(?:meta|pagination|paging|page_info)_)?(?:current_)?page(?:_number)?")
_PAGES = re.compile(r"(?:.*_)?(?:total_pages|page_count|last_page|num_pages|nb_pages|pages)")
_OFFSET = re.compile(r"(?:(?:meta|pagination|paging)_)?(offset|skip|start|start_at|start_index|from)")
_MORE = re.compile(r"(?:.*_)?(?:has_?(?:more|next)(?:_\w+)?|more(?:_\w+)?|truncated|exceeded_transfer_limit)")
_LAST = re.compile(r"(?:.*_)?(?:is_last(?:_page)?|last(?:_page)?|done|is_complete)")
_MOST_LINKS = 20
_AS_PARAMETER = {"start_at": "startAt", "start_index": "startIndex"}
_CURSOR_PARAMETERS = ("cursor", "after", "pageToken", "page_token", "next_token", "nextToken", "continuation", "_next")


@dataclass(frozen=True)
class Paging:
    total: int | None
    address: str | None  # of the next page
    is_stated: bool  # the data gives that address; else it is worked out, and may lead nowhere
    goes_on: bool  # the data says that there is more


def paging_of(holders: Sequence[Mapping[str, Any]], url: str, count: int) -> Paging:
    """`holders` are the objects round an array of `count` records, the nearest first, in the answer from `url`."""
    facts = _facts(holders)
    total = _number(facts, _TOTAL)
    if "records_filtered" in facts:
        total = _number(facts, re.compile("records_filtered"))
    onward = {key: value for key, value in facts.items() if _NEXT.fullmatch(key)}
    given = {key: value for key, value in onward.items() if isinstance(value, str) and value}
    if isinstance(offset := facts.get("offset"), str) and offset and not offset.isdecimal():  # a cursor by that name
        given["offset"] = offset
    page, pages = _number(facts, _PAGE), _number(facts, _PAGES)
    counts_from_0 = "nb_pages" in facts or {"number", "total_elements"} <= facts.keys()  # Algolia and Spring
    page = _number(facts, re.compile("number")) if page is None and counts_from_0 else page
    flags = [value for key, value in facts.items() if _MORE.fullmatch(key) and isinstance(value, bool)]
    flags += [not value for key, value in facts.items() if _LAST.fullmatch(key) and isinstance(value, bool)]
    if flags and not any(flags):
        return Paging(total, None, True, False)
    if address := next((value for value in given.values() if re.match(r"https?://|\.?/|\?", value)), None):
        return Paging(total, address, True, True)
    if given:
        return Paging(total, _with_token(url, *next(iter(given.items())), page), False, True)
    if onward and not any(onward.values()):
        return Paging(total, None, True, False)
    if page is not None and pages is not None and page + counts_from_0 >= pages:
        return Paging(total, None, True, False)
    goes_on = any(flags) or any(onward.values()) or (page is not None and pages is not None)
    address = counted_on(url, count)
    if address is None and (goes_on or (total or 0) > count):
        offset = next((match[1] for key in facts if (match := _OFFSET.fullmatch(key))), None)
        if offset and page is None:
            address = _with(url, _AS_PARAMETER.get(offset, offset), str((_number(facts, _OFFSET) or 0) + count))
        elif page is not None or goes_on:
            address = _with(url, "page", str((1 if page is None else page) + 1))
    return Paging(total, address, False, goes_on)


def _facts(holders: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The plain values of the holders, and of their parts that are about paging."""
    facts: dict[str, Any] = {}
    pending = [("", holder) for holder in reversed(holders)]
    while pending:
        prefix, holder = pending.pop()
        for key, value in holder.items():
            name = f"{prefix}{snake_case(key)}"
            if not isinstance(value, dict | list):
                facts.setdefault(name, value)
            elif isinstance(value, list):
                facts.update({f"{name}_next": address for address in _next_among(value)})
            elif _HOLDS_PAGING.fullmatch(snake_case(key)) and name.count("_") < 4:
                pending.append((f"{name}_", value))
    return facts


def _next_among(links: Sequence[Any]) -> Iterator[str]:
    """From an array such as [{"rel": "next", "href": ...}]."""
    for link in links[:_MOST_LINKS]:
        is_next = isinstance(link, dict) and "next" in (link.get("rel"), link.get("relation"))
        if is_next and isinstance(address := link.get("href") or link.get("url"), str):
            yield address


def _number(facts: Mapping[str, Any], pattern: re.Pattern[str]) -> int | None:
    numbers = (value for key, value in facts.items() if pattern.fullmatch(key) and isinstance(value, str))
    return next((int(value) for value in numbers if value.isdecimal() and len(value) < 12), None)


def _with_token(url: str, key: str, token: str, page: int | None) -> str:
    """The data gives a cursor or a number, and not the parameter that takes it. Its key mostly tells."""
    present = dict(parse_qsl(url.partition("?")[2]))
    name = next((name for name in _CURSOR_PARAMETERS if name in present), None)
    if name is None and token.isdecimal() and (key.endswith("page") or page is not None):
        name = "page"
    elif name is None and key.endswith(("offset", "start")):
        name = key.rpartition("_")[2]
    elif name is None:
        name = "pageToken" if "page_token" in key else "after" if key.endswith(("after", "end_cursor")) else "cursor"
    return _with(url, name, token)


def _with(url: str, name: str, value: str) -> str:
    path, _, query = url.partition("#")[0].partition("?")
    others = [pair for pair in query.split("&") if pair and pair.partition("=")[0] != name]
    return f"{path}?{'&'.join([*others, f'{name}=' + quote(value, '', errors='replace')])}"
