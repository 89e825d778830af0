"""Filling in a search form."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from segmenter.cues.controls import kind_of, options_of, postback_event
from segmenter.cues.form_words import NOT_SENDING, SEARCHING, SENDING, WRITING, WRITING_ADDRESS
from segmenter.cues.obstacles import why_no_list
from segmenter.cues.pager_markup import button_text
from segmenter.cues.state_changes import changes_state
from segmenter.errors import InputError, UsageError
from segmenter.page import Page
from segmenter.page.nodes import TEXT, Node
from segmenter.page.visibility import clean
from segmenter.web.messages import Request
from segmenter.web.submission import Form, forms_of, is_disabled, value_of

_YES = frozenset({"1", "checked", "on", "true", "yes"})
_NO = frozenset({"", "0", "false", "no", "off"})
_BUTTONS = ("submit", "image")
_MOST_LISTED = 30  # names or options in one line of error

_Filled = dict[Node, list[str]]


def search_request(page: Page, values: Mapping[str, str | Sequence[str]]) -> Request:
    """What a browser sends once these fields are filled in. A field goes by its name, its id or its label.

    Selects, checkboxes and radio buttons take a value or a label. Naming a submit button presses that one.
    """
    labels = _labels(page)
    form = _choose_form(page, list(values), labels)
    filled: _Filled = {}
    for name, given in values.items():
        controls = _named(form, name, labels)
        filled.update(_fill(page, name, controls, _texts(name, given), labels))
    button = _choose_button(form, filled)
    link = None if button is not None and SEARCHING.search(_names(page, button)) else _search_link(form)
    request = form.postback(link, filled) if link else form.request(button, filled)
    if request is None:
        raise InputError(
            f"the form on {_name(page)} is sent by a script: search in a browser and give the result's URL"
        )
    if _changes_data(form, request, link or button):
        raise UsageError(f"the form with {', '.join(values)} looks like an action, not a search, so it is not sent")
    return replace(request, is_search=True)


def _choose_form(page: Page, names: Sequence[str], labels: Mapping[Node, str]) -> Form:
    forms = [form for form in forms_of(page) if form.controls]
    if not forms:
        cause = why_no_list(page) or "give the page that has the search form, or leave out `form`"
        raise InputError(f"{_name(page)} has no form: {cause}")
    fitting = [form for form in forms if all(_named(form, name, labels) for name in names)]
    if not fitting:
        unknown = [name for name in names if not any(_named(form, name, labels) for form in forms)]
        cause = f"has the field {unknown[0]!r}" if unknown else f"has all of {', '.join(names)}"
        offers = dict.fromkeys(f"[{offer}]" for form in forms if (offer := _listed(_fields(form))))
        raise UsageError(f"no form on {_name(page)} {cause}: its forms have {_listed(offers, ' ') or 'no named field'}")

    def fitness(form: Form) -> tuple[bool, int, bool]:
        """A sort or pager form often repeats the search's fields as hidden ones."""
        button = _choose_button(form, {})
        request = form.request(button)
        typed = sum(kind_of(_named(form, name, labels)[0]) != "hidden" for name in names)
        described = " ".join([*form.node.attrs.values(), _names(page, button) if button else ""])
        return (
            request is not None and not _changes_data(form, request, button),
            typed,
            bool(SEARCHING.search(described)),
        )

    return max(fitting, key=fitness)


def _changes_data(form: Form, request: Request, button: Node | None) -> bool:
    """Judged by the form's own words. The user's search terms, which may well be "delete", play no part."""
    address = request.url if request.method == "POST" else request.url.partition("?")[0]
    hidden = (node.attrs for node in form.controls if kind_of(node) == "hidden")
    fixed = "&".join(f"{attrs.get('name', '')}={attrs.get('value', '')[:60]}" for attrs in hidden)
    overridden = re.search(r"(?:^|&)_method=(?:delete|put|patch)", fixed, re.IGNORECASE)
    label = button_text(form.page, button) if button else ""
    writes = form.is_login or WRITING.search(label) or WRITING_ADDRESS.search(address)
    if request.method == "POST" and writes and not _says_search(label):
        return True
    return bool(overridden) or changes_state(address) or changes_state(f"?{fixed}") or changes_state("", button, label)


def _says_search(label: str) -> bool:
    return bool(SEARCHING.search(label)) and label.strip().lower() != "go"


def _fields(form: Form) -> Iterable[str]:
    shown = (node for node in form.controls if kind_of(node) not in ("hidden", "button", "reset", *_BUTTONS))
    return dict.fromkeys(name for node in shown if (name := node.attrs.get("name")))


def _named(form: Form, name: str, labels: Mapping[Node, str]) -> list[Node]:
    controls = [node for node in form.controls if node.attrs.get("name") and kind_of(node) not in ("button", "reset")]
    if not any(node.attrs["name"] == name for node in controls):
        known = (node for node in controls if name == node.attrs.get("id") or _same(name, labels.get(node)))
        name = next((node.attrs["name"] for node in known), "")
    found = [node for node in controls if node.attrs["name"] == name]
    # Frameworks put a hidden field of the same name before a checkbox, to send when it is off.
    return [node for node in found if kind_of(node) != "hidden"] or found


def _texts(name: str, given: object) -> list[str]:
    items = list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(item, str | int | float) for item in items):
        raise UsageError(f"the form field {name!r} takes text or a list of texts, not {given!r}")
    return [str(item) for item in items]


def _fill(page: Page, name: str, controls: Sequence[Node], texts: list[str], labels: Mapping[Node, str]) -> _Filled:
    first, kind = controls[0], kind_of(controls[0])
    if kind in ("password", "file"):
        raise UsageError(
            f"{name!r} is a {kind} field, and only search forms are sent: log in with `Settings.cookies` instead"
        )
    many = kind == "checkbox" or "multiple" in first.attrs or (kind not in ("radio", *_BUTTONS) and len(controls) > 1)
    if len(texts) > 1 and not many:
        raise UsageError(f"the form field {name!r} takes one value, and {len(texts)} were given")
    if kind in _BUTTONS:
        captions = {node: button_text(page, node) for node in controls}
        return {_pick(page, name, text, captions) if text else first: [] for text in texts}
    if kind in ("checkbox", "radio"):
        chosen = _ticked(page, name, texts, {node: labels.get(node, "") for node in controls})
        return {node: [value_of(page, node)] if node in chosen else [] for node in controls}
    if len(controls) == 1:
        return {first: _entered(page, name, first, texts)}
    if len(texts) > len(controls):
        raise UsageError(f"the form has {len(controls)} fields named {name!r}, and {len(texts)} values were given")
    return {node: _entered(page, name, node, [text]) for node, text in zip(controls, texts, strict=False)}


def _entered(page: Page, name: str, control: Node, texts: list[str]) -> list[str]:
    if control.tag != "select":
        return texts
    options = [node for node in options_of(page, control) if not is_disabled(node)]
    captions = {node: node.attrs.get("label") or page.source_text(node) for node in options}
    chosen = {_pick(page, name, text, captions) for text in texts}
    return [value_of(page, node) for node in options if node in chosen]


def _ticked(page: Page, name: str, texts: Sequence[str], captions: Mapping[Node, str]) -> list[Node]:
    boxes = list(captions)
    if len(texts) == 1 and kind_of(boxes[0]) == "checkbox" and _find(page, texts[0], captions) is None:
        if texts[0].lower() in _NO:
            return []
        if texts[0].lower() in _YES and len(boxes) == 1:
            return boxes
    return [_pick(page, name, text, captions) for text in texts]


def _find(page: Page, text: str, captions: Mapping[Node, str]) -> Node | None:
    exact = (node for node in captions if value_of(page, node) == text)
    loose = (node for node, caption in captions.items() if _same(text, caption) or _same(text, value_of(page, node)))
    return next(exact, None) or next(loose, None)


def _pick(page: Page, name: str, text: str, captions: Mapping[Node, str]) -> Node:
    if found := _find(page, text, captions):
        return found
    offers = _listed(repr(caption or value_of(page, node)) for node, caption in captions.items())
    raise UsageError(f"the form field {name!r} has no choice {text!r}: choose among {offers}")


def _choose_button(form: Form, filled: _Filled) -> Node | None:
    """The button that a person would press. The first one, which Enter presses, may clear the form or log in."""
    buttons = [node for node in form.controls if kind_of(node) in _BUTTONS]
    start = min((node.index for node in filled), default=0)

    def fitness(node: Node) -> tuple[bool, ...]:
        names = _names(form.page, node)
        harmless = not changes_state("", node, button_text(form.page, node)) and not NOT_SENDING.search(names)
        searching, after = bool(SEARCHING.search(names)), node.index > start
        sending = bool(SENDING.search(button_text(form.page, node)))
        return node in filled, harmless, after and searching, after and sending, searching, after

    return max(buttons, key=fitness, default=None)


def _search_link(form: Form) -> Node | None:
    """ASP.NET's link buttons send the form by script."""
    scripted = (node for node in form.page.nodes[form.node.index : form.node.end] if postback_event(node))
    return next((node for node in scripted if SEARCHING.match(button_text(form.page, node))), None)


def _names(page: Page, button: Node) -> str:
    # Only the last part of a name: ASP.NET prefixes it with those of all the panels around it.
    own = re.split(r"[$:_]", button.attrs.get("name") or button.attrs.get("id", ""))[-1]
    return " ".join([button_text(page, button), button.attrs.get("aria-label", ""), button.attrs.get("title", ""), own])


def _labels(page: Page) -> dict[Node, str]:
    """What each control is called on the page."""
    written = {node.attrs["for"]: _own_text(page, node) for node in page.find("label") if "for" in node.attrs}
    labels = {}
    for node in page.find("input", "select", "textarea"):
        around = next((up for up in node.ancestors() if up.tag == "label"), None)
        after = page.nodes[node.end] if node.end < len(page.nodes) else node
        beside = after.text if kind_of(node) in ("checkbox", "radio") and after.parent is node.parent else ""
        labels[node] = (
            written.get(node.attrs.get("id", ""))
            or (around and _own_text(page, around))
            or node.attrs.get("aria-label")
            or node.attrs.get("placeholder")
            or clean(beside)
        )
    return labels


def _own_text(page: Page, label: Node) -> str:
    texts = (node for node in page.nodes[label.index : label.end] if node.tag == TEXT and node.parent is not None)
    return clean(" ".join(node.text for node in texts if node.parent and node.parent.tag not in ("option", "textarea")))


def _same(given: str, shown: str | None) -> bool:
    return bool(shown) and clean(given).casefold().rstrip(":* ") == clean(shown or "").casefold().rstrip(":* ")


def _listed(items: Iterable[str], separator: str = ", ") -> str:
    found = list(items)
    rest = f" and {len(found) - _MOST_LISTED} more" if len(found) > _MOST_LISTED else ""
    return separator.join(found[:_MOST_LISTED]) + rest


def _name(page: Page) -> str:
    return page.url or "the page"
