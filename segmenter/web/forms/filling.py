"""Filling in a search form."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from segmenter.cues.controls.controls import (
    button_names,
    button_text,
    change_event,
    control_type,
    default_button_id,
    field_labels,
    options_of,
    postback_event,
    script_of,
)
from segmenter.cues.controls.form_words import (
    LOGGING_IN,
    NOT_SENDING,
    SEARCHING,
    SENDING,
    WRITING,
    WRITING_ADDRESS,
    means_any,
    says_search,
    says_sending,
)
from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.status.obstacles import why_no_list
from segmenter.errors import InputError, UsageError
from segmenter.page import Node, Page
from segmenter.web.forms import scripted
from segmenter.web.forms.dates import pattern_of
from segmenter.web.forms.submission import BUTTONS, Form, forms_of, is_disabled, submitted_by_script, value_of
from segmenter.web.http.messages import Request, Typing

_YES = frozenset({"1", "checked", "on", "true", "yes"})
_NO = frozenset({"", "0", "false", "no", "off"})
_ROWS = 3  # so many controls of one name stand in the rows of a list
_MOST_LISTED = 30  # names or options in one line of error
_RENDER = "try `Settings(render=True)`"

_Filled = dict[Node, list[str]]


def search_request(page: Page, values: Mapping[str, str | Sequence[str]], others: Sequence[str] = ()) -> Request:
    """What a browser sends once these fields are filled in. A field goes by its name, its id or its label.

    Selects, checkboxes and radio buttons take a value or a label. Naming a submit button presses that one.
    The form has the fields in `others` too.
    """
    if _is_typed(page, [*values, *others]):
        return _typing_request(page, values, others)
    labels = field_labels(page)
    form = _choose_form(page, list(dict.fromkeys([*values, *others])), labels)
    filled: _Filled = {}
    for name, given in values.items():
        controls = _named(form, name, labels)
        filled.update(field_values(page, name, controls, _texts(name, given), labels))
    request, button = _send(form, filled)
    if request is None and page.rendered:
        return _typing_request(page, values, others)
    if request is None:
        raise InputError(f"the form on {_where(page)} is sent by a script: {_RENDER}")
    if _changes_data(form, request, button):
        raise UsageError(f"the form with {', '.join(values)} looks like an action, not a search, so it is not sent")
    is_changed = form.pairs(None, filled) != form.pairs(None, {})
    return replace(request, is_search=True, form_text=page.text() if is_changed else None)


def _is_typed(page: Page, names: Sequence[str]) -> bool:
    """Whether the search is left to the browser, as no form that is plainly sent has all these fields."""
    if not page.rendered:
        return False
    labels = field_labels(page)
    forms = (form for form in forms_of(page) if form.controls and "data-sent-by-script" not in form.node.attrs)
    return not any(all(_named(form, name, labels) for name in names) for form in forms)


def _typing_request(page: Page, values: Mapping[str, str | Sequence[str]], others: Sequence[str]) -> Request:
    """All that the page shows of the search is checked here, before the browser types anything."""
    texts = {name: _texts(name, given) for name, given in values.items()}
    fields = {name: scripted.field_named(page, name) for name in (*values, *others)}
    scripted.search_button(page, [controls[0] for controls in fields.values()])
    for name, given in texts.items():
        field = fields[name][0]
        may_get_choices = scripted.has_hidden_choices(field) or (field.tag == "select" and len(fields) > 1)
        if not may_get_choices:
            field_values(page, name, fields[name], given, scripted.labels_of(page))
    request = Request(page.url).then(Typing(tuple((name, tuple(given)) for name, given in texts.items())))
    return replace(request, is_search=True)


def _field(page: Page, name: str, others: Sequence[str]) -> tuple[list[Node], Mapping[Node, str]]:
    """The controls of this name, in the search that has the `others` too, and every control's label."""
    if _is_typed(page, [name, *others]):
        return scripted.field_named(page, name), scripted.labels_of(page)
    labels = field_labels(page)
    return _named(_choose_form(page, [name, *others], labels), name, labels), labels


def draws_choices(page: Page, name: str, others: Sequence[str]) -> bool:
    """Whether only the browser can tell the field's choices."""
    return _is_typed(page, [name, *others]) and scripted.has_hidden_choices(scripted.field_named(page, name)[0])


def choices_of(page: Page, name: str, others: Sequence[str]) -> dict[str, str]:
    """The value of each choice of a select, radio buttons or checkboxes, by its label. The empty "any" is left out."""
    controls, labels = _field(page, name, others)
    captions = _option_labels(page, controls[0])
    captions |= {node: labels.get(node, "") for node in controls if control_type(node) in ("radio", "checkbox")}
    choices: dict[str, str] = {}
    for place, (node, label) in enumerate(captions.items()):
        value = value_of(page, node)
        if value.strip() and value not in choices.values() and not (place == 0 and means_any(value, label)):
            choices[f"{label} ({value})" if label in choices else label or value] = value
    return choices


def fields_among(page: Page, names: Sequence[str], others: Sequence[str], *, needed: bool) -> list[str]:
    """Those of the names that are fields, in the form that has most of them and all the `others`."""
    labels = field_labels(page)
    forms = (form for form in forms_of(page) if all(_named(form, name, labels) for name in others))
    fields = max(([name for name in names if _named(form, name, labels)] for form in forms), key=len, default=[])
    if not fields and page.rendered:
        fields = [name for name in names if scripted.find_field(page, name)]
    if needed and not fields:
        _field(page, names[0] if names else "", others)  # it says which fields there are
    return fields


def text_field(page: Page, others: Sequence[str]) -> str | None:
    """The name of a field for free text, in the form that has the `others`."""
    if _is_typed(page, others):
        return scripted.text_field(page, others)
    form = _choose_form(page, others, field_labels(page))
    free = (node for node in form.controls if control_type(node) in ("text", "search") and not is_disabled(node))
    return next(filter(None, (node.attrs.get("name") for node in free)), None)


def date_pattern_of(page: Page, name: str, others: Sequence[str]) -> str:
    controls, labels = _field(page, name, others)
    return pattern_of(name, controls[0], labels.get(controls[0], ""))


def login_request(page: Page, values: Mapping[str, str]) -> tuple[Request, set[str]]:
    """What the page's login form sends, and the names of its password fields. No message quotes a value."""
    labels = field_labels(page)
    forms = [form for form in forms_of(page) if any(control_type(node) == "password" for node in form.controls)]
    if not forms:
        raise InputError("it has no form with a password field: log in in a browser, and use `Settings.cookies`")
    fitting = [form for form in forms if all(_named(form, name, labels) for name in values)]
    if not fitting:
        offers = " ".join(f"[{_listed(_fields(form))}]" for form in forms)
        raise UsageError(f"`Settings.login_form` names a field that {_where(page)} lacks: its login has {offers}")
    form = min(fitting, key=lambda form: len(list(_fields(form))))  # a form to register has more
    filled: _Filled = {}
    for name, value in values.items():
        controls = _named(form, name, labels)
        is_secret = control_type(controls[0]) == "password"
        filled.update({controls[0]: [value]} if is_secret else field_values(page, name, controls, [value], labels))
    passwords = [node for node in form.controls if control_type(node) == "password"]
    if not (typed := [node for node in passwords if node in filled]):
        raise UsageError(f"`Settings.login_form` lacks the password: give the field {passwords[0].attrs.get('name')!r}")
    buttons = [node for node in form.controls if control_type(node) in BUTTONS]
    buttons += [node for node in _postback_controls(form) if LOGGING_IN.search(button_names(page, node))]
    buttons.sort(key=lambda node: node.index)
    button = max(buttons, key=lambda node: (node in filled, node.index > typed[0].index), default=None)
    request = form.request(button, filled)
    if request is None or request.method == "GET":  # that would put the password in an address
        raise InputError("its form is not sent by POST: log in in a browser, and use `Settings.cookies`")
    return request, {node.attrs["name"] for node in typed}


def _choose_form(page: Page, names: Sequence[str], labels: Mapping[Node, str]) -> Form:
    forms = [form for form in forms_of(page) if form.controls]
    if not forms:
        by_script = f"its fields are worked by a script: {_RENDER}" if scripted.fields_of(page) else None
        cause = why_no_list(page) or by_script or "give the page that has the search form, or leave out `form`"
        raise InputError(f"{_where(page)} has no form: {cause}")
    fitting = [form for form in forms if all(_named(form, name, labels) for name in names)]
    if not fitting:
        unknown = [name for name in names if not any(_named(form, name, labels) for form in forms)]
        cause = f"has the field {unknown[0]!r}" if unknown else f"has all of {', '.join(names)}"
        offers = dict.fromkeys(f"[{offer}]" for form in forms if (offer := _listed(_fields(form))))
        unnamed = f"only fields that a script reads: {_RENDER}" if scripted.fields_of(page) else "no field"
        raise UsageError(f"no form on {_where(page)} {cause}: its forms have {_listed(offers, ' ') or unnamed}")

    def fitness(form: Form) -> tuple[bool, int, bool]:
        """A sort or pager form often repeats the search's fields as hidden ones."""
        button = _choose_button(form, {})
        request = form.request(button)
        typed = sum(control_type(_named(form, name, labels)[0]) != "hidden" for name in names)
        described = " ".join([*form.node.attrs.values(), button_names(page, button) if button else ""])
        return (
            request is not None and not _changes_data(form, request, button),
            typed,
            bool(SEARCHING.search(described)),
        )

    return max(fitting, key=fitness)


def _changes_data(form: Form, request: Request, button: Node | None) -> bool:
    """Judged by the form's own words. The user's search terms, which may well be "delete", play no part."""
    address = request.url if request.method == "POST" else request.url.partition("?")[0]
    hidden = (node.attrs for node in form.controls if control_type(node) == "hidden")
    fixed = "&".join(f"{attrs.get('name', '')}={attrs.get('value', '')[:60]}" for attrs in hidden)
    overridden = re.search(r"(?:^|&)_method=(?:delete|put|patch)", fixed, re.IGNORECASE)
    label = button_text(form.page, button) if button else ""
    writes = form.is_login or WRITING.search(label) or WRITING_ADDRESS.search(address)
    if request.method == "POST" and writes and not says_search(label):
        return True
    return bool(overridden) or changes_state(address) or changes_state(f"?{fixed}") or changes_state("", button, label)


def _fields(form: Form) -> Iterable[str]:
    shown = (node for node in form.controls if control_type(node) not in ("hidden", "button", "reset", *BUTTONS))
    return dict.fromkeys(name for node in shown if (name := node.attrs.get("name")))


def _named(form: Form, name: str, labels: Mapping[Node, str]) -> list[Node]:
    named = (node for node in form.controls if node.attrs.get("name"))
    controls = [node for node in named if control_type(node) not in ("button", "reset") or postback_event(node)]
    if not any(node.attrs["name"] == name for node in controls):
        known = (node for node in controls if name == node.attrs.get("id") or same_label(name, labels.get(node)))
        name = next((node.attrs["name"] for node in known), "")
    found = [node for node in controls if node.attrs["name"] == name]
    # Frameworks put a hidden field of the same name before a checkbox, to send when it is off.
    return [node for node in found if control_type(node) != "hidden"] or found


def _texts(name: str, given: object) -> list[str]:
    items = list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(item, str | int | float) for item in items):
        raise UsageError(f"the form field {name!r} takes text or a list of texts, not {given!r}")
    return [str(item) for item in items]


def field_values(
    page: Page, name: str, controls: Sequence[Node], texts: list[str], labels: Mapping[Node, str]
) -> _Filled:
    first, kind = controls[0], control_type(controls[0])
    if kind in ("password", "file"):
        raise UsageError(
            f"{name!r} is a {kind} field, and only search forms are sent: log in with `Settings.login` instead"
        )
    many = kind == "checkbox" or "multiple" in first.attrs or (kind not in ("radio", *BUTTONS) and len(controls) > 1)
    if len(texts) > 1 and not many:
        raise UsageError(f"the form field {name!r} takes one value, and {len(texts)} were given")
    if kind in (*BUTTONS, "button"):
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
    captions = _option_labels(page, control)
    chosen = {_pick(page, name, text, captions) for text in texts}
    return [value_of(page, node) for node in captions if node in chosen]


def _option_labels(page: Page, select: Node) -> dict[Node, str]:
    options = (node for node in options_of(page, select) if not is_disabled(node))
    return {node: node.attrs.get("label") or page.source_text(node) for node in options}


def _ticked(page: Page, name: str, texts: Sequence[str], captions: Mapping[Node, str]) -> list[Node]:
    boxes = list(captions)
    if len(texts) == 1 and control_type(boxes[0]) == "checkbox" and _find(page, texts[0], captions) is None:
        if texts[0].lower() in _NO:
            return []
        if texts[0].lower() in _YES and len(boxes) == 1:
            return boxes
    return [_pick(page, name, text, captions) for text in texts]


def _find(page: Page, text: str, captions: Mapping[Node, str]) -> Node | None:
    exact = (node for node in captions if value_of(page, node) == text)
    loose = (
        node
        for node, caption in captions.items()
        if same_label(text, caption) or same_label(text, value_of(page, node))
    )
    return next(exact, None) or next(loose, None)


def _pick(page: Page, name: str, text: str, captions: Mapping[Node, str]) -> Node:
    if found := _find(page, text, captions):
        return found
    raise no_such_choice(name, text, (caption or value_of(page, node) for node, caption in captions.items()))


def no_such_choice(name: str, text: str, offers: Iterable[str]) -> UsageError:
    return UsageError(f"the form field {name!r} has no choice {text!r}: choose among {_listed(map(repr, offers))}")


def _choose_button(form: Form, filled: _Filled) -> Node | None:
    """The button or postback link that a person would press. The first button may clear the form or log in."""
    page = form.page
    start = min((node.index for node in filled), default=0)
    default = next(filter(None, map(default_button_id, filled)), "")
    buttons = [node for node in form.controls if control_type(node) in BUTTONS]
    by_script = [node for node in _postback_controls(form) if _may_search(page, node, default)]

    def is_harmless(node: Node) -> bool:
        return not changes_state("", node, button_text(page, node)) and not NOT_SENDING.search(button_names(page, node))

    nearest = next((node.index for node in buttons if node.index > start and is_harmless(node)), len(page.nodes))

    def fitness(node: Node) -> tuple[bool, ...]:
        names, text = button_names(page, node), button_text(page, node)
        harmless = is_harmless(node)
        searching, after = bool(SEARCHING.search(names)), node.index > start
        is_default, is_button = node.attrs.get("id") == default, node.tag in ("button", "input")
        # A link that only has the word in it may be "Advanced search".
        plain = searching and (is_button or not text or bool(SEARCHING.match(text)))
        sending = bool(SENDING.search(text)) and (is_button or node.index < nearest)  # not a row's "View"
        return node in filled, harmless, is_default, after and plain, after and sending, plain, after, is_button

    return max([*buttons, *by_script], key=fitness, default=None)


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


def _may_search(page: Page, node: Node, default: str) -> bool:
    return control_type(node) == "button" or node.attrs.get("id") == default or says_sending(button_names(page, node))


def _send(form: Form, filled: _Filled) -> tuple[Request | None, Node | None]:
    """The request, and what is pressed for it. No request if only a script can tell what is sent."""
    page, button = form.page, _choose_button(form, filled)
    if button is not None and (button in filled or says_sending(button_names(page, button))):
        return form.request(button, filled), button
    if changed := [node for node in filled if change_event(node)]:
        return form.changed(changed[-1], filled), None
    inside = page.nodes[form.node.index : form.node.end]
    by_script = [node for node in inside if script_of(node) != ";" and SEARCHING.search(button_names(page, node))]
    for node in by_script:
        if request := submitted_by_script(forms_of(page), node, filled):
            return request, node
    if form.has_view_state and button is None and by_script:  # with no event, the server would run no search
        return None, None
    return form.request(button, filled), button


def same_label(given: str, shown: str | None) -> bool:
    return bool(shown) and scripted.folded(given) == scripted.folded(shown or "")


def _listed(items: Iterable[str], separator: str = ", ") -> str:
    found = list(items)
    rest = f" and {len(found) - _MOST_LISTED} more" if len(found) > _MOST_LISTED else ""
    return separator.join(found[:_MOST_LISTED]) + rest


def _where(page: Page) -> str:
    return page.url or "the page"
