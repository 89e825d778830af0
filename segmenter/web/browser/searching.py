"""Running a search as a person would: typing, choosing, and pressing its button or Enter."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

from segmenter.cues.controls.controls import control_type
from segmenter.page import Node, Page
from segmenter.web.browser.network import as_rendered
from segmenter.web.browser.tab import Tab
from segmenter.web.forms import scripted
from segmenter.web.forms.fields import no_such_choice, same_label
from segmenter.web.http.messages import Response, Typing, WrongPageError, element_of

_MOST_SCROLLS = 200  # through a list of choices
_TYPED_BY_KEY = ("text", "search", "email", "tel", "url")  # the others have a format, or take a line break


def type_search(tab: Tab, typing: Typing) -> Response:
    """The page after the search. If `typing` asks for a field's choices, a page with a `select` of those."""
    visit = tab.visit
    visit.begin_step(is_press=True)
    for name, texts in typing.values:
        _fill(tab, name, texts)
        tab.let_draw()  # the next field's choices may depend on this one
    if typing.choices_of is not None:
        options = "".join(f"<option>{escape(label)}</option>" for label in _all_choices(tab, typing.choices_of))
        html = f"<!doctype html><p>{escape(typing.choices_of)}</p><select>{options}</select>"
        return as_rendered(tab.snapshot(), html, "utf-8")
    page = _page(tab)
    fields = [scripted.field_named(page, name).controls[0] for name, _ in typing.values]
    answered, was_updating = visit.answered, tab.ask("looks") == "updating"
    if (button := scripted.search_button(page, fields)) is not None:
        _click(_handle(tab, page, button))
    elif typed := [node for node in fields if scripted.takes_text(node)]:
        _handle(tab, page, typed[-1]).press("Enter")
    tab.settle(is_over=lambda: visit.answered > answered and tab.ask("looks") == "full", is_search=not was_updating)
    if failure := visit.failure or visit.doubt:  # the page may still show the rows from before
        raise WrongPageError(f"the search on {visit.response.url} failed: {failure}")
    return tab.result()


def _page(tab: Tab) -> Page:
    return tab.snapshot().page(tab.settings)


def _handle(tab: Tab, page: Page, node: Node, function: str = "find") -> Any:
    handle = tab.element(function, element_of(page, node))
    if handle is None:
        raise WrongPageError(f"the search on {page.url} changed before it could be filled in")
    return handle


def _click(handle: Any) -> None:
    """By events and not by the mouse, which would press whatever lies over the element."""
    for event in ("pointerdown", "mousedown", "pointerup", "mouseup", "click"):
        handle.dispatch_event(event, {"pointerType": "mouse", "isPrimary": True, "detail": 1})


def _fill(tab: Tab, name: str, texts: Sequence[str]) -> None:
    page = _page(tab)
    field = scripted.field_named(page, name)
    for node in field.controls:
        tab.ask("nameField", [element_of(page, node), name])
    if field.has_hidden_choices:
        for text in texts:
            _choose(tab, name, text)
        return
    filled = field.filled(texts)
    handles = {node: _handle(tab, page, node) for node in filled}
    for node, values in filled.items():
        kind = control_type(node)
        if kind == "select":
            handles[node].select_option(value=values, force=True)
        elif kind in ("checkbox", "radio"):
            if bool(values) != ("checked" in node.attrs) and (values or kind == "checkbox"):
                _click(handles[node])
        else:
            _type(tab, handles[node], kind, values[0] if values else "")


def _type(tab: Tab, handle: Any, kind: str, text: str) -> None:
    """The last character comes as a key, for the scripts that listen to keys alone."""
    by_key = kind in _TYPED_BY_KEY and text[-1:].isprintable() and bool(text)
    handle.fill(text[:-1] if by_key else text, force=True)
    if by_key:
        handle.press("End")
        tab.page.keyboard.type(text[-1])
    handle.dispatch_event("change")


def _choose(tab: Tab, name: str, text: str) -> None:
    """Open a field whose choices a script draws, and press the one with this label."""
    field, handle = _open(tab, name)
    if scripted.takes_text(field):
        _type(tab, handle, "text", text)
        tab.let_draw(lambda: bool(tab.ask("optionLabels")))
    offered: dict[str, None] = {}
    for labels in _screens_of_choices(tab):
        offered |= dict.fromkeys(labels)
        if matches := [number for number, label in enumerate(labels) if same_label(text, label)]:
            _click(tab.element("optionAt", matches[0]))
            return
    # A field that only suggests keeps any text. One that wants a choice drops it when it is left.
    if scripted.takes_text(field):
        handle.evaluate("field => field.blur()")
        tab.let_draw()
        if handle.input_value() == text:
            return
        offered = _all_choices(tab, name)
    raise no_such_choice(name, text, offered)


def _open(tab: Tab, name: str) -> tuple[Node, Any]:
    page = _page(tab)
    field = scripted.field_named(page, name).controls[0]
    handle = _handle(tab, page, field, "beginField")
    if field.attrs.get("aria-expanded") != "true":
        handle.focus()
        _click(handle)
        tab.let_draw(lambda: bool(tab.ask("optionLabels")))
    return field, handle


def _screens_of_choices(tab: Tab) -> Iterator[list[str]]:
    if tab.ask("scrollOptions", True):
        tab.let_draw()
    for _ in range(_MOST_SCROLLS):
        yield tab.ask("optionLabels")
        if not tab.ask("scrollOptions", False):
            return
        tab.let_draw()


def _all_choices(tab: Tab, name: str) -> dict[str, None]:
    _open(tab, name)
    return dict.fromkeys(label for labels in _screens_of_choices(tab) for label in labels)
