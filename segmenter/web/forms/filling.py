"""Filling in a page's search form or its login: which form it is, and which button sends it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from segmenter.cues.controls import form_words as words
from segmenter.cues.controls.controls import (
    button_names,
    button_text,
    change_event,
    control_type,
    default_button_id,
    field_labels,
    postback_event,
    script_of,
)
from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.status.obstacles import why_no_list
from segmenter.errors import InputError, UsageError
from segmenter.page import Node, Page
from segmenter.web.forms import scripted
from segmenter.web.forms.fields import Field, listed, same_label
from segmenter.web.forms.submission import BUTTONS, Filled, Form, forms_of, is_disabled, submitted_by_script
from segmenter.web.http.messages import Request, Typing

_ROWS = 3  # so many controls of one name stand in the rows of a list
_RENDER = "try `Settings(render=True)`"
_COOKIES = "log in in a browser, and use `Settings.cookies`"


class Forms:
    """Those of one page. A field goes by its name, its id or its label, and `others` are more fields of its form."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self._where = page.url or "the page"
        self._labels = field_labels(page)
        self._forms = [form for form in forms_of(page) if form.controls]

    def search(self, values: Mapping[str, str | Sequence[str]], others: Sequence[str] = ()) -> Request:
        """What a browser sends once these fields are filled in. Naming a submit button presses that one."""
        names = list(dict.fromkeys([*values, *others]))
        texts = {name: _texts(name, given) for name, given in values.items()}
        if self._is_typed(names):
            return self._typing(texts, names)
        form = self._choose(names)
        filled: dict[Node, Sequence[str]] = {}
        for name, given in texts.items():
            filled.update(self._field_in(form, name).filled(given))
        request, button = _send(form, filled)
        if request is None and self.page.rendered:
            return self._typing(texts, names)
        if request is None:
            raise InputError(f"the form on {self._where} is sent by a script: {_RENDER}")
        if _changes_data(form, request, button):
            raise UsageError(f"the form with {', '.join(values)} looks like an action, not a search, so it is not sent")
        is_changed = form.pairs(None, filled) != form.pairs(None, {})
        return replace(request, is_search=True, form_text=self.page.text() if is_changed else None)

    def field(self, name: str, others: Sequence[str]) -> Field:
        if self._is_typed([name, *others]):
            return scripted.field_named(self.page, name)
        return self._field_in(self._choose([name, *others]), name)

    def fields_among(self, names: Sequence[str], others: Sequence[str], *, needed: bool) -> list[str]:
        """Those of the names that are fields, in the form that has most of them."""
        of_forms = ([name for name in names if self._named(form, name)] for form in self._having(others))
        fields = max(of_forms, key=len, default=[])
        if not fields and self.page.rendered:
            fields = [name for name in names if scripted.find_field(self.page, name)]
        if needed and not fields:
            self.field(names[0] if names else "", others)  # it says which fields there are
        return fields

    def text_field(self, others: Sequence[str]) -> str | None:
        """The name of a field for free text."""
        if self._is_typed(others):
            return scripted.text_field(self.page, others)
        free = (node for node in self._choose(others).controls if control_type(node) in ("text", "search"))
        return next(filter(None, (node.attrs.get("name") for node in free)), None)

    def login(self, values: Mapping[str, str]) -> tuple[Request, set[str]]:
        """What the login form sends, and the names of its password fields. No message quotes a value."""
        if not (logins := [form for form in self._forms if form.passwords]):
            raise InputError(f"it has no form with a password field: {_COOKIES}")
        if not (fitting := [form for form in self._having(list(values)) if form.passwords]):
            offers = " ".join(f"[{listed(_field_names(form))}]" for form in logins)
            raise UsageError(f"`Settings.login_form` names a field that {self._where} lacks: its login has {offers}")
        form = min(fitting, key=lambda form: len(_field_names(form)))  # a form to register has more
        filled: dict[Node, Sequence[str]] = {}
        for name, value in values.items():
            field = self._field_in(form, name)
            is_secret = field.controls[0] in form.passwords
            filled.update({field.controls[0]: [value]} if is_secret else field.filled([value]))
        if not (typed := [node for node in form.passwords if node in filled]):
            lacking = form.passwords[0].attrs.get("name")
            raise UsageError(f"`Settings.login_form` lacks the password: give the field {lacking!r}")
        links = [node for node in _postback_controls(form) if words.LOGGING_IN.search(button_names(self.page, node))]
        buttons = sorted([*form.buttons, *links], key=lambda node: node.index)
        button = max(buttons, key=lambda node: (node in filled, node.index > typed[0].index), default=None)
        request = form.request(button, filled)
        if request is None or request.method == "GET":  # that would put the password in an address
            raise InputError(f"its form is not sent by POST: {_COOKIES}")
        return request, {node.attrs["name"] for node in typed}

    def _is_typed(self, names: Sequence[str]) -> bool:
        """Whether the search is left to the browser, as no form that is plainly sent has all these fields."""
        return self.page.rendered and all("data-sent-by-script" in form.node.attrs for form in self._having(names))

    def _typing(self, texts: Mapping[str, tuple[str, ...]], names: Sequence[str]) -> Request:
        """All that the page shows of the search is checked here, before the browser types anything."""
        fields = {name: scripted.field_named(self.page, name) for name in names}
        scripted.search_button(self.page, [field.controls[0] for field in fields.values()])
        for name, given in texts.items():
            may_get_choices = fields[name].controls[0].tag == "select" and len(fields) > 1
            if not fields[name].has_hidden_choices and not may_get_choices:
                fields[name].filled(given)
        return replace(Request(self.page.url).then(Typing(tuple(texts.items()))), is_search=True)

    def _choose(self, names: Sequence[str]) -> Form:
        """The form with these fields that looks most like a search."""

        def fitness(form: Form) -> tuple[bool, int, bool]:
            """A sort or pager form often repeats the search's fields as hidden ones."""
            button = _choose_button(form, {})
            request = form.request(button)
            is_harmless = request is not None and not _changes_data(form, request, button)
            typed = sum(control_type(self._named(form, name)[0]) != "hidden" for name in names)
            described = " ".join([*form.node.attrs.values(), button_names(self.page, button) if button else ""])
            return is_harmless, typed, bool(words.SEARCHING.search(described))

        if fitting := self._having(names):
            return max(fitting, key=fitness)
        has_fields = bool(scripted.fields_of(self.page))
        if not self._forms:
            by_script = f"its fields are worked by a script: {_RENDER}" if has_fields else None
            cause = why_no_list(self.page) or by_script or "give the page that has the search form, or leave out `form`"
            raise InputError(f"{self._where} has no form: {cause}")
        unknown = [name for name in names if not self._having([name])]
        cause = f"has the field {unknown[0]!r}" if unknown else f"has all of {', '.join(names)}"
        offers = dict.fromkeys(f"[{offer}]" for form in self._forms if (offer := listed(_field_names(form))))
        unnamed = f"only fields that a script reads: {_RENDER}" if has_fields else "no field"
        raise UsageError(f"no form on {self._where} {cause}: its forms have {listed(offers, ' ') or unnamed}")

    def _having(self, names: Sequence[str]) -> list[Form]:
        return [form for form in self._forms if all(self._named(form, name) for name in names)]

    def _field_in(self, form: Form, name: str) -> Field:
        return Field(self.page, name, self._named(form, name), self._labels)

    def _named(self, form: Form, name: str) -> list[Node]:
        named = (node for node in form.controls if node.attrs.get("name"))
        controls = [node for node in named if control_type(node) not in ("button", "reset") or postback_event(node)]
        if not any(node.attrs["name"] == name for node in controls):
            known = (one for one in controls if name == one.attrs.get("id") or same_label(name, self._labels.get(one)))
            name = next((node.attrs["name"] for node in known), "")
        found = [node for node in controls if node.attrs["name"] == name]
        # Frameworks put a hidden field of the same name before a checkbox, to send when it is off.
        return [node for node in found if control_type(node) != "hidden"] or found


def _texts(name: str, given: object) -> tuple[str, ...]:
    items = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(item, str | int | float) for item in items):
        raise UsageError(f"the form field {name!r} takes text or a list of texts, not {given!r}")
    return tuple(map(str, items))


def _field_names(form: Form) -> list[str]:
    shown = (node for node in form.controls if control_type(node) not in scripted.NO_FIELDS)
    return list(dict.fromkeys(name for node in shown if (name := node.attrs.get("name"))))


def _changes_data(form: Form, request: Request, button: Node | None) -> bool:
    """Judged by the form's own words. The user's search terms, which may well be "delete", play no part."""
    address = request.url if request.method == "POST" else request.url.partition("?")[0]
    hidden = (node.attrs for node in form.controls if control_type(node) == "hidden")
    fixed = "&".join(f"{attrs.get('name', '')}={attrs.get('value', '')[:60]}" for attrs in hidden)
    overridden = re.search(r"(?:^|&)_method=(?:delete|put|patch)", fixed, re.IGNORECASE)
    label = button_text(form.page, button) if button else ""
    writes = form.is_login or words.WRITING.search(label) or words.WRITING_ADDRESS.search(address)
    if request.method == "POST" and writes and not words.says_search(label):
        return True
    return bool(overridden) or changes_state(address) or changes_state(f"?{fixed}") or changes_state("", button, label)


def _choose_button(form: Form, filled: Filled) -> Node | None:
    """The button or postback link that a person would press. The first button may clear the form or log in."""
    page = form.page
    start = min((node.index for node in filled), default=0)
    default = next(filter(None, map(default_button_id, filled)), "")

    def may_search(node: Node) -> bool:
        is_default = node.attrs.get("id") == default
        return control_type(node) == "button" or is_default or words.says_sending(button_names(page, node))

    def is_harmless(node: Node) -> bool:
        names, text = button_names(page, node), button_text(page, node)
        return not changes_state("", node, text) and not words.NOT_SENDING.search(names)

    nearest = next((node.index for node in form.buttons if node.index > start and is_harmless(node)), len(page.nodes))

    def fitness(node: Node) -> tuple[bool, ...]:
        names, text = button_names(page, node), button_text(page, node)
        harmless = is_harmless(node)
        searching, after = bool(words.SEARCHING.search(names)), node.index > start
        is_default, is_button = node.attrs.get("id") == default, node.tag in ("button", "input")
        # A link that only has the word in it may be "Advanced search".
        plain = searching and (is_button or not text or bool(words.SEARCHING.match(text)))
        sending = bool(words.SENDING.search(text)) and (is_button or node.index < nearest)  # not a row's "View"
        return node in filled, harmless, is_default, after and plain, after and sending, plain, after, is_button

    return max([*form.buttons, *filter(may_search, _postback_controls(form))], key=fitness, default=None)


def _postback_controls(form: Form) -> list[Node]:
    """The links and plain buttons that send the form by a postback, but not a grid's commands or those of its rows."""
    page = form.page
    nodes = page.nodes if form.has_view_state else page.nodes[form.node.index : form.node.end]
    events = {node: event for node in nodes if node.attrs and (event := postback_event(node))}
    kinds = {
        node: (re.sub(r"\d+", "", target), button_text(page, node))
        for node, (target, argument) in events.items()
        if "$" not in argument
    }
    counts = Counter(kinds.values())
    own = (node for node, kind in kinds.items() if counts[kind] < _ROWS and not is_disabled(node))
    return [node for node in own if control_type(node) not in (*BUTTONS, "checkbox", "radio")]


def _send(form: Form, filled: Filled) -> tuple[Request | None, Node | None]:
    """The request, and what is pressed for it. No request if only a script can tell what is sent."""
    page, button = form.page, _choose_button(form, filled)
    if button is not None and (button in filled or words.says_sending(button_names(page, button))):
        return form.request(button, filled), button
    if changed := [node for node in filled if change_event(node)]:
        return form.changed(changed[-1], filled), None
    with_script = (node for node in page.nodes[form.node.index : form.node.end] if script_of(node) != ";")
    by_script = [node for node in with_script if words.SEARCHING.search(button_names(page, node))]
    for node in by_script:
        if request := submitted_by_script(forms_of(page), node, filled):
            return request, node
    if form.has_view_state and button is None and by_script:  # with no event, the server would run no search
        return None, None
    return form.request(button, filled), button
