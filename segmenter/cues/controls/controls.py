"""What a control is, what it is called, and what its markup says that a click on it does."""

from __future__ import annotations

import re
from urllib.parse import unquote

from segmenter.lazy import regex
from segmenter.page import TEXT, Node, Page
from segmenter.page.visibility import clean

_POSTBACK = regex(
    r"""__doPostBack\(\s*\\?["']([^"'\\]*)\\?["']\s*,\s*\\?["']([^"'\\]*)"""
    r"""|WebForm_PostBackOptions\(\s*["']([^"']*)["']\s*,\s*["']([^"']*)"""
)
# WebForm_PostBackOptions(target, argument, validation, validationGroup, actionUrl, trackFocus, clientSubmit)
_POSTBACK_OPTIONS = regex(
    r"""WebForm_PostBackOptions\((?:\s*(?:"[^"]*"|'[^']*'|\w+)\s*,){4}\s*["']([^"']*)["']\s*,\s*\w+\s*,\s*(\w+)"""
)
_DEFAULT_BUTTON = regex(r"""WebForm_FireDefaultButton\(\s*event\s*,\s*["']([^"']+)""")
_ADDRESS = regex(r"(?:https?://|\.{0,2}/|\?|[\w./-]+\?|[\w/-]+\.(?:html?|php|aspx?|jsp)$)[^\s{}<>]*")
_NOT_A_PAGE = regex(r"\.(?:avif|css|gif|jpe?g|js|png|svg|webp)(?:\?|$)", re.IGNORECASE)
_OTHER_USE = regex(r"prev|track|analytic|ping|beacon|push|redirect|login|base|original|current|first|last")
_FETCHED = regex(r"next|more|url|uri|href|link|src|path|endpoint|ajax|get|load|action|source|request|page")
_WRITING = [f"{start}hx-{name}" for start in ("", "data-") for name in ("put", "patch", "delete", "confirm")]
SAYS_ONWARD = regex(r"next|more")
LONGEST_LABEL = 40


def control_type(control: Node) -> str:
    """An `input`'s or a `button`'s type, or the tag of another control."""
    written = control.attrs.get("type", "").strip().lower()
    if control.tag == "button":
        return written if written in ("button", "reset") else "submit"
    return (written or "text") if control.tag == "input" else control.tag


def options_of(page: Page, select: Node) -> list[Node]:
    return [node for node in page.nodes[select.index : select.end] if node.tag == "option"]


def password_fields(page: Page) -> list[Node]:
    return [node for node in page.find("input") if control_type(node) == "password"]


def button_text(page: Page, button: Node) -> str:
    shown = page.source_text(button) if button.tag != "input" else button.attrs.get("value", "")
    return shown or button.attrs.get("alt", "")


def hidden_labels(page: Page, node: Node) -> list[str]:
    inside = page.nodes[node.index : node.end]
    labels = [part.attrs.get(name, "") for part in inside for name in ("aria-label", "title", "alt")]
    return [label for label in (button_text(page, node), *labels) if 0 < len(label) <= LONGEST_LABEL]


def button_names(page: Page, button: Node) -> str:
    """All the words that tell what a button does: its labels, its name and its icons' classes."""
    # Only the last part of a name: ASP.NET prefixes it with those of all the panels around it.
    own = button.attrs.get("name") or (postback_event(button) or [""])[0] or button.attrs.get("id", "")
    icons = (node.attrs.get("class", "") for node in page.nodes[button.index + 1 : button.end] if not node.children)
    return " ".join([*hidden_labels(page, button), re.split(r"[$:_]", own)[-1], *icons])


def field_labels(page: Page) -> dict[Node, str]:
    """What each control is called on the page."""
    written = {node.attrs["for"]: _own_text(page, node) for node in page.find("label") if "for" in node.attrs}
    labels = {}
    for node in page.find("input", "select", "textarea"):
        around = next((up for up in node.ancestors() if up.tag == "label"), None)
        after = page.nodes[node.end] if node.end < len(page.nodes) else node
        beside = after.text if control_type(node) in ("checkbox", "radio") and after.parent is node.parent else ""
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


def script_of(node: Node) -> str:
    """What a click on the element runs."""
    href = node.attrs.get("href", "").strip()
    return f"{node.attrs.get('onclick', '')};{unquote(href[11:]) if href[:11].lower() == 'javascript:' else ''}"


def postback_event(node: Node) -> tuple[str, str] | None:
    """The target and the argument that an ASP.NET link or button puts in the form before it sends it."""
    script = script_of(node)
    options = _POSTBACK_OPTIONS.search(script)
    # Such a call only validates and sets the action. The button, or another call, then sends the form.
    return _event_in(script.replace(options[0], "") if options and options[2] == "false" else script)


def change_event(control: Node) -> tuple[str, str] | None:
    """The same for a field with AutoPostBack, which sends the form when it is changed."""
    return _event_in(f"{control.attrs.get('onchange', '')};{control.attrs.get('onclick', '')}")


def _event_in(script: str) -> tuple[str, str] | None:
    match = _POSTBACK.search(script)
    return match and (match[1] or match[3] or "", match[2] or match[4] or "")


def postback_action(node: Node) -> str:
    """An ASP.NET control's PostBackUrl, which takes the place of the form's action."""
    options = _POSTBACK_OPTIONS.search(script_of(node))
    return options[1] if options else ""


def default_button_id(field: Node) -> str | None:
    """The button that ASP.NET's script presses for Enter in this field."""
    matches = (_DEFAULT_BUTTON.search(up.attrs.get("onkeypress", "")) for up in field.ancestors())
    return next((match[1] for match in matches if match), None)


def htmx(node: Node, name: str) -> str:
    return node.attrs.get(f"hx-{name}") or node.attrs.get(f"data-hx-{name}", "")


def address_attribute(node: Node) -> str | None:
    """The attribute that holds the address which the page's script fetches for this element."""
    if name := next((name for name in ("hx-get", "data-hx-get") if name in node.attrs), None):
        return name
    if node.tag in ("turbo-frame", "include-fragment") and node.attrs.get("src"):
        return "src"
    names = [
        name
        for name, value in node.attrs.items()
        if name.startswith("data-") and _FETCHED.search(name) and not _OTHER_USE.search(name)
        if _ADDRESS.fullmatch(value.strip()) and not _NOT_A_PAGE.search(value)
    ]
    return max(names, key=lambda name: bool(SAYS_ONWARD.search(name)), default=None)


def writes_by_script(node: Node) -> bool:
    return any(map(node.attrs.get, _WRITING))
