"""The requests that a page's pager makes. cues/paging/pager.py tells which of its controls leads on."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from urllib.parse import urlencode

from segmenter.cues.controls.controls import (
    address_attribute,
    button_text,
    control_type,
    htmx,
    postback_event,
    script_of,
)
from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.paging.markup import looks_disabled
from segmenter.cues.paging.pager import Pager
from segmenter.cues.paging.words import same_list
from segmenter.errors import UsageError
from segmenter.lazy import regex
from segmenter.page import Node, Page, Span
from segmenter.page.urls import link_target, route_in
from segmenter.web.forms.submission import BUTTONS, Form, forms_of, submitted_by_script, value_of
from segmenter.web.http.messages import Request

BY_SCRIPT = (("X-Requested-With", "XMLHttpRequest"),)
# onchange="location = '/list?page=' + this.value"
_AROUND_VALUE = regex(
    r"""location[\w.]*\s*[=(]\s*(["'])([^"']*)\1\s*\+\s*this\.[\w.\[\]]*value(?:\s*\+\s*(["'])([^"']*)\3)?\s*[;)]*\s*$"""
)
_LINK = regex(r"<([^<>]*)>([^<]*)")
_REL_NEXT = regex(r""";\s*rel\s*=\s*(?:"[^"]*)?(?<![\w-])next(?![\w-])""", re.IGNORECASE)
_REL_OF_PAGES = regex(r""";\s*rel\s*=\s*(?:"(?:[^"]*\s)?)?(?:next|prev|previous|first|last)\b""", re.IGNORECASE)


def pager_of(page: Page, spans: Sequence[Span] = ()) -> Pager[Request]:
    """`spans` are the records, whose links are no pager."""
    return Pager(page, spans, _Clicks(page).request)


def follow(page: Page, node: Node) -> Request | None:
    """What a click on this control sends. None if it is disabled, changes state, or needs a script."""
    return _Clicks(page).request(node)


def other_page(page: Page) -> Request | None:
    """Any second page of the list: the next one, or else the one before."""
    pager = pager_of(page)
    found = pager.next_page()
    return found.request if found else next(filter(None, map(pager.click, pager.backward())), None)


def linked_by_header(page: Page) -> Request | None:
    """The page that the response's `Link` header calls the next (RFC 8288)."""
    targets = (target for target, rest in _LINK.findall(page.headers.get("link", "")) if _REL_NEXT.search(rest))
    return next((request_to(page, target) for target in targets), None)


def is_paged_by_header(page: Page) -> bool:
    """Whether the `Link` header names other pages of the list, so that it would name the next."""
    return bool(_REL_OF_PAGES.search(page.headers.get("link", "")))


def request_to(page: Page, address: str, headers: tuple[tuple[str, str], ...] = ()) -> Request | None:
    url = page.resolve(address)
    if url is None or url.startswith(("mailto:", "tel:")):
        return None
    return Request(url.partition("#")[0], referer=page.url, headers=headers)


class _Clicks:
    def __init__(self, page: Page) -> None:
        self._page = page

    def request(self, node: Node) -> Request | None:
        request = None if looks_disabled(node) else self._unguarded(node)
        if request is None:
            return None
        address = "" if same_list(request.url, self._page.url) else request.url
        label = button_text(self._page, node) if node.tag in ("a", "button", "input") else ""
        return None if changes_state(address, node, label) else request

    def _unguarded(self, node: Node) -> Request | None:
        if node.tag == "option":
            return self._chosen(node)
        target = node.attrs.get("href") if node.tag == "link" else link_target(node)
        if target and route_in(target) and self._page.rendered:  # loading it would lose what was typed
            return None
        if postback_event(node) and control_type(node) not in BUTTONS:
            holders = (form for form in self._forms if form.node.contains(node) or form.has_view_state)
            return next((form.request(node) for form in holders), None)
        if not target and "submit(" in script_of(node):
            return submitted_by_script(self._forms, node)
        if (not target or target == node.attrs.get("data-href")) and (attribute := address_attribute(node)):
            return self._fetched(node, attribute)
        if target:
            return request_to(self._page, target)
        if control_type(node) in BUTTONS:
            owners = (form for form in self._forms if node in form.controls and not form.is_login)
            return next((form.request(node) for form in owners), None)
        return None

    def _fetched(self, node: Node, attribute: str) -> Request | None:
        """What the page's script would send. Servers tell such requests by a header, and answer with rows alone."""
        address = node.attrs[attribute].strip() or self._page.url
        if not attribute.endswith("hx-get"):
            frame = (("Turbo-Frame", node.attrs.get("id", "")),)
            return request_to(self._page, address, frame if node.tag == "turbo-frame" else BY_SCRIPT)
        with suppress(ValueError, TypeError, UsageError):  # values that only a script can work out
            pairs = list(dict(json.loads(htmx(node, "vals") or "{}")).items())
            if included := htmx(node, "include"):
                holders = self._page.elements.select(included)
                controls = self._page.find("input", "select", "textarea")
                inside = [control for control in controls if any(holder.contains(control) for holder in holders)]
                if not inside:
                    return None
                pairs += Form(self._page, node, inside).pairs(None, {})
            path, _, written = address.partition("?")
            kept = [pair for pair in written.split("&") if pair and pair.partition("=")[0] not in dict(pairs)]
            address = f"{path}?{'&'.join([*kept, urlencode(pairs, doseq=True)])}" if pairs else address
            return request_to(self._page, address, (("HX-Request", "true"),))
        return None

    def _chosen(self, option: Node) -> Request | None:
        """What choosing an option of a select sends."""
        select = next((up for up in option.ancestors() if up.tag == "select"), None)
        value, script = value_of(self._page, option), select.attrs.get("onchange", "") if select else ""
        if around := _AROUND_VALUE.search(script):
            return request_to(self._page, f"{around[2]}{value}{around[4] or ''}")
        if re.search(r"[/?]|\.\w*[a-z]", value):
            return request_to(self._page, value)
        form = next((form for form in self._forms if select in form.controls and not form.is_login), None)
        if form is None or select is None or not select.attrs.get("name"):
            return None
        return form.changed(select, {select: [value]})

    @cached_property
    def _forms(self) -> list[Form]:
        return forms_of(self._page)
