"""A search that a script works: its fields, which need no form and no name, and its button."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from segmenter.cues.controls.controls import button_names, button_text, control_type, field_labels
from segmenter.cues.controls.form_words import NOT_SENDING, SEARCHING, SENDING, WRITING, means_any
from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.paging.markup import is_shown
from segmenter.errors import UsageError
from segmenter.lazy import regex
from segmenter.page import Node, Page
from segmenter.page.urls import link_target
from segmenter.web.forms.fields import Field, listed, same_label

NO_FIELDS = ("hidden", "button", "reset", "submit", "image")
_OPENS_MORE = regex(r"advanced|erweitert|avanc|more|options|help|tips|\bnew\b|(?:show|hide) filters", re.IGNORECASE)


def fields_of(page: Page) -> list[Node]:
    """What a person can type in or choose from. A styled checkbox hides its own box, so that counts as shown."""
    drawn = (node for node in page.nodes if node.attrs.get("role") in ("combobox", "searchbox", "textbox"))
    nodes = sorted({*page.find("input", "select", "textarea"), *drawn}, key=lambda node: node.index)
    return [
        node
        for node in nodes
        if control_type(node) not in NO_FIELDS and node.attrs.get("aria-hidden") != "true"
        if is_shown(node.parent or node if control_type(node) in ("checkbox", "radio", "select") else node)
    ]


def _names(page: Page) -> dict[Node, list[str]]:
    """All that each field goes by, the label that a person sees first."""
    by_id = {node.attrs["id"]: node for node in page.nodes if "id" in node.attrs}
    pointing = {node.attrs["for"]: page.source_text(node) for node in page.find("label") if "for" in node.attrs}
    labels, names = field_labels(page), {}
    for node in fields_of(page):
        named = (by_id.get(name) for name in node.attrs.get("aria-labelledby", "").split())
        written = [
            *(page.source_text(label) for label in named if label is not None and label is not node),
            pointing.get(node.attrs.get("id", "")),
            labels.get(node),
            *(node.attrs.get(name) for name in ("aria-label", "placeholder", "title")),
        ]
        shown = written if any(written) else [_caption(page, node)]
        names[node] = list(filter(None, [*shown, node.attrs.get("name"), node.attrs.get("id")]))
        if control_type(node) in ("checkbox", "radio"):
            names[node] += _group_names(page, node)
    return names


def _caption(page: Page, field: Node) -> str:
    """The short text just before a field that has no label, or that stands in it in place of a placeholder."""
    for holder in field.ancestors():
        if holder.stop > holder.start:
            own = page.leaves[max(field.start - 1, holder.start) : max(field.start, holder.start + 1)]
            return own[0].text if own and len(own[0].text) <= 40 and own[0].link is None else ""
    return ""


def _group_names(page: Page, box: Node) -> Iterator[str]:
    """What a set of checkboxes or radio buttons goes by: its legend, its label, or the text before it."""
    group = next((up for up in box.ancestors() if up.tag == "fieldset" or "group" in up.attrs.get("role", "")), None)
    if group is not None:
        yield from (page.source_text(child) for child in group.children if child.tag == "legend")
        yield from filter(None, [group.attrs.get("aria-label"), group.attrs.get("id")])
    name, inputs = box.attrs.get("name"), page.find("input")
    fellows = [node for node in inputs if (node.attrs.get("name") == name if name else group and group.contains(node))]
    if len(fellows) > 1:
        first = next((up for up in fellows[0].ancestors() if up.tag == "label"), fellows[0])
        yield page.text(max(first.start - 1, 0), first.start)


def find_field(page: Page, name: str) -> Field | None:
    """The field with this name or id, or else with this label or placeholder. One in a menu comes last."""
    names = _names(page)
    found = [node for node in names if name in map(node.attrs.get, ("data-field-name", "name", "id"))]
    if not (found := found or [node for node in names if same_label(name, *names[node])]):
        return None
    found.sort(key=lambda node: any(up.tag in ("nav", "footer") for up in node.ancestors()))
    kind = control_type(found[0])
    controls = [node for node in found if control_type(node) == kind] if kind in ("checkbox", "radio") else found[:1]
    return Field(page, name, controls, _labels(names), _has_hidden_choices(found[0]))


def field_named(page: Page, name: str) -> Field:
    """Like `find_field`, but one that is not there, or is no search's, is an error."""
    if (field := find_field(page, name)) is None:
        offers = dict.fromkeys(map(repr, filter(None, _labels(_names(page)).values())))
        raise UsageError(f"{page.url} has no field {name!r}: it has {listed(offers) or 'none with a label'}")
    if (kind := control_type(field.controls[0])) in ("password", "file"):
        raise UsageError(f"{name!r} is a {kind} field, and only searches are filled in")
    return field


def _labels(names: Mapping[Node, list[str]]) -> dict[Node, str]:
    return {node: own[0] if own else "" for node, own in names.items()}


def _has_hidden_choices(field: Node) -> bool:
    return field.tag != "select" and (field.attrs.get("role") == "combobox" or "readonly" in field.attrs)


def takes_text(field: Node) -> bool:
    is_box = field.tag == "input" and control_type(field) not in ("checkbox", "radio") and "readonly" not in field.attrs
    return is_box or field.attrs.get("role") in ("searchbox", "textbox")


def text_field(page: Page, others: Sequence[str]) -> str | None:
    """The label of a field for free text that has the same button as the `others`."""
    fields = [field_named(page, name).controls[0] for name in others]
    button = search_button(page, fields)
    for node, label in _labels(_names(page)).items() if button else ():
        is_free = control_type(node) in ("text", "search") and not _has_hidden_choices(node) and node not in fields
        with suppress(UsageError):
            if label and is_free and search_button(page, [node]) is button:
                return label
    return None


def drawn_choices(page: Page) -> dict[str, str]:
    """From the page that the browser makes of an opened field: each choice, which is its own value."""
    labels = [page.source_text(option) for option in page.find("option")]
    return {label: label for place, label in enumerate(labels) if place or not means_any("0", label)}


def search_button(page: Page, fields: Sequence[Node]) -> Node | None:
    """The nearest button that says that it searches. None if Enter is to be pressed.

    Raises `UsageError` if the fields belong to something that writes, such as a comment.
    """
    if not fields:
        return next((node for node in _buttons(page, page.root, fields) if _says(page, node, SEARCHING)), None)
    is_nearest = True
    for holder in fields[-1].ancestors():
        if not all(map(holder.contains, fields)):
            continue
        buttons = sorted(_buttons(page, holder, fields), key=lambda node: node.index < fields[-1].index)
        is_own = is_nearest or holder.tag == "form"
        found = [node for node in buttons if _says(page, node, SEARCHING)]
        found += [node for node in buttons if is_own and (_says(page, node, SENDING) or _submits(page, node))]
        if found:
            return found[0]
        if is_own and any(_writes(page, node) for node in buttons if holder.tag == "form" or not _is_search(fields)):
            raise UsageError(f"the fields on {page.url} look like an action, not a search, so they are not filled in")
        is_nearest = is_nearest and not any(map(page.text_of, buttons))
        if holder.tag in ("form", "main", "dialog"):
            break
    return None


def _is_search(fields: Sequence[Node]) -> bool:
    return any(SEARCHING.search(" ".join(node.attrs.values())) for node in fields)


def _buttons(page: Page, holder: Node, fields: Sequence[Node]) -> Iterator[Node]:
    """Without links, the toggles of menus, and what stands in a table or a menu that the fields are not in."""
    for node in page.nodes[holder.index : holder.end]:
        is_button = node.tag in ("button", "a") or node.attrs.get("role") == "button"
        if not is_button and not (node.tag == "input" and control_type(node) in ("submit", "button", "image")):
            continue
        apart = (up for up in node.ancestors() if up.tag in ("table", "nav", "li") or up.attrs.get("role") == "grid")
        is_toggle = "aria-expanded" in node.attrs or "aria-haspopup" in node.attrs or node.tag == "label"
        has_field = any(part.tag in ("input", "select") for part in page.nodes[node.index + 1 : node.end])
        is_usable = is_shown(node) and not is_toggle and not has_field and not link_target(node)
        if is_usable and all(any(map(up.contains, fields)) for up in apart):
            yield node


def _writes(page: Page, button: Node) -> bool:
    label = button_text(page, button)
    return changes_state("", button, label) or bool(WRITING.search(label))


def _says(page: Page, button: Node, words: re.Pattern[str]) -> bool:
    names = button_names(page, button)
    is_other = NOT_SENDING.search(names) or _OPENS_MORE.search(button_text(page, button)) or _writes(page, button)
    return bool(words.search(names)) and not is_other


def _submits(page: Page, button: Node) -> bool:
    """It is what Enter would press."""
    is_submit = control_type(button) in ("submit", "image") and any(up.tag == "form" for up in button.ancestors())
    return is_submit and _says(page, button, re.compile(""))
