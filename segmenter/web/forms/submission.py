"""A page's forms, and the request that a browser makes of one (HTML Standard, "Form submission")."""

from __future__ import annotations

import hashlib
import html
import re
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from urllib.parse import quote_plus

from w3lib.encoding import resolve_encoding

from segmenter.cues.controls.controls import (
    change_event,
    control_type,
    options_of,
    postback_action,
    postback_event,
    script_of,
)
from segmenter.lazy import regex
from segmenter.page import Page
from segmenter.page.nodes import TEXT, Node
from segmenter.web.http.messages import Request

Pair = tuple[str, str]
Filled = Mapping[Node, Sequence[str]]

BUTTONS = ("submit", "image")
_CANCELS = regex(r"\breturn\s+false\b[;\s]*$")
_COLONS = '.split("$").join(":")'  # the __doPostBack of ASP.NET 1.1
_INERT = ("noscript", "template")  # to a browser that runs scripts, what these hold is no control
_CONTROLS = ("button", "input", "select", "textarea")
_LABELS = {"big5hkscs": "Big5", "cp932": "Shift_JIS", "cp949": "EUC-KR", "iso2022_jp": "ISO-2022-JP"}
_SOURCE_TAG = regex(
    r"<!--.*?(?:-->|\Z)|<(script|style|template)\b.*?(?:</\1|\Z)|<(/?form|button|input|select|textarea)(?![\w-])([^<>]*)",
    re.DOTALL | re.IGNORECASE,
)
_SOURCE_NAME = regex(r"""\sname\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*))""", re.IGNORECASE)
_FORM_STATEMENT = regex(
    r"""document\.(?:(?:forms\[|getElementById\()["']?(?P<key>[\w-]+)["']?[\])]|(?:forms\.)?(?P<name>\w+))"""
    r"""\.(?:submit\(\)|(?P<field>\w+)\.value\s*=\s*(?=["'\d])["']?(?P<value>[\w.-]*)["']?)"""
)
_SPACE = " \t\n\f\r"
_NUMBER = regex(r"-?(?:\d{1,99}(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d{1,2})?", re.ASCII)
_DAY = r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)"
_TIME = r"(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,3})?)?"
_MOMENTS = {
    "date": _DAY,
    "datetime-local": f"{_DAY}[T ]{_TIME}",
    "month": r"(?P<year>\d{4})-(?P<month>\d\d)",
    "time": _TIME,
    "week": r"(?P<year>\d{4})-W(?P<week>\d\d)",
}


@dataclass
class Form:
    page: Page
    node: Node
    controls: list[Node] = field(default_factory=list)  # in document order, without the disabled ones

    def request(self, pressed: Node | None, filled: Filled | None = None) -> Request | None:
        """What is sent when a button or a postback link is pressed. None if the form's action is no address."""
        if pressed is None:
            return self._encode(self.pairs(None, filled or {}), None)
        event = postback_event(pressed)
        is_cancelled = event and _CANCELS.search(script_of(pressed))
        submitter = pressed if control_type(pressed) in BUTTONS and not is_cancelled else None
        pairs = self.pairs(submitter, filled or {})
        return self._encode(self._with_event(pairs, event), submitter, postback_action(pressed))

    def changed(self, control: Node, filled: Filled) -> Request | None:
        """What is sent when a field sends the form as soon as it is changed."""
        return self._encode(self._with_event(self.pairs(None, filled), change_event(control)), None)

    def _with_event(self, pairs: list[Pair], event: Pair | None) -> list[Pair]:
        if event is None:
            return pairs
        target = event[0].replace("$", ":") if _COLONS in self.page.html else event[0]
        given = {"__EVENTTARGET": target, "__EVENTARGUMENT": event[1]}
        absent = [(name, value) for name, value in given.items() if name not in dict(pairs)]
        return [*absent, *((name, given.get(name, value)) for name, value in pairs)]

    @property
    def buttons(self) -> list[Node]:
        return [node for node in self.controls if control_type(node) in BUTTONS]

    @property
    def passwords(self) -> list[Node]:
        return [node for node in self.controls if control_type(node) == "password"]

    @property
    def is_login(self) -> bool:
        """It takes a password. ASP.NET has one form for the whole page, so there that may be a box in a corner."""
        return bool(self.passwords) and not self.has_view_state

    @property
    def has_view_state(self) -> bool:
        return any(node.attrs.get("name") == "__VIEWSTATE" for node in self.controls)

    @property
    def encoding(self) -> str:
        labels = self.node.attrs.get("accept-charset", "").replace(",", " ").split()
        encoding = next(filter(None, map(resolve_encoding, labels)), self.page.encoding)
        return "utf-8" if encoding.startswith("utf") else encoding

    def pairs(self, submitter: Node | None, filled: Filled) -> list[Pair]:
        pairs: list[Pair] = []
        radios = (node for node in self.controls if control_type(node) == "radio")
        last_checked = {node.attrs.get("name"): node for node in radios if "checked" in node.attrs}
        for node in self.controls:
            name, kind = node.attrs.get("name", ""), control_type(node)
            if kind == "image" and node is submitter:
                pairs += [(f"{name}.{axis}" if name else axis, "0") for axis in "xy"]
            elif not name or kind in ("image", "button", "reset") or (kind == "submit" and node is not submitter):
                continue
            elif node in filled and kind != "submit":
                pairs += [(name, value) for value in filled[node]]
            elif kind == "hidden" and name.lower() == "_charset_":
                pairs.append((name, charset_label(self.encoding)))
            elif kind != "radio" or last_checked.get(name) is node:
                pairs += [(name, value) for value in _initial_values(self.page, node)]
            if name and node.attrs.get("dirname") and kind in ("text", "search", "textarea"):
                sides = (up.attrs.get("dir", "").lower() for up in (node, *node.ancestors()))
                pairs.append((node.attrs["dirname"], "rtl" if next(filter(None, sides), "") == "rtl" else "ltr"))
        return [(_crlf(name), _crlf(value)) for name, value in pairs]

    def _encode(self, pairs: Sequence[Pair], submitter: Node | None, action: str = "") -> Request | None:
        def setting(name: str) -> str:
            own = submitter.attrs.get(f"form{name}") if submitter else None
            return (self.node.attrs.get(name, "") if own is None else own).strip()

        action = action or setting("action")
        url = self.page.resolve(action) if action else self.page.url
        if url is None or setting("method").lower() == "dialog":
            return None
        url = url.partition("#")[0]
        encoded = [(self._bytes(name), self._bytes(value)) for name, value in pairs]
        query = "&".join(f"{quote_plus(name, '*')}={quote_plus(value, '*')}" for name, value in encoded)
        if setting("method").lower() != "post":
            return Request(f"{url.partition('?')[0]}?{query}".removesuffix("?"), referer=self.page.url)
        body, content_type = query.encode(), "application/x-www-form-urlencoded"
        if setting("enctype").lower() == "multipart/form-data":
            uploads = (node.attrs.get("name", "") for node in self.controls if control_type(node) == "file")
            body, content_type = _multipart(encoded, set(map(self._bytes, uploads)))
        elif setting("enctype").lower() == "text/plain":
            body, content_type = b"".join(b"%s=%s\r\n" % pair for pair in encoded), "text/plain"
        return Request(url, "POST", body, content_type, referer=self.page.url)

    def _bytes(self, text: str) -> bytes:
        return text.encode(self.encoding, "xmlcharrefreplace")


def forms_of(page: Page) -> list[Form]:
    """Each form with the controls that it owns: by `form=`, by nesting, or else by their place in the source."""
    forms = {node: Form(page, node) for node in page.find("form")}
    by_id = {node.attrs["id"]: node for node in reversed(forms) if "id" in node.attrs}
    controls = page.find(*_CONTROLS) if forms else []
    by_source: dict[Node, Node] | None = None
    for node in controls:
        if "form" in node.attrs:
            owner = by_id.get(node.attrs["form"])
        elif (owner := next((up for up in node.ancestors() if up.tag == "form"), None)) is None:
            by_source = _owners_in_source(page, list(forms), controls) if by_source is None else by_source
            owner = by_source.get(node)
        if owner is not None and not is_disabled(node) and not any(up.tag in _INERT for up in node.ancestors()):
            forms[owner].controls.append(node)
    return list(forms.values())


def charset_label(codec: str) -> str:
    """What browsers call the encoding that they would use for a page in this Python codec."""
    if codec.startswith("utf"):
        return "UTF-8"
    label = codec.upper().replace("_", "-").replace("ISO8859", "ISO-8859")
    return _LABELS.get(codec) or re.sub(r"^CP(?=125|874)", "windows-", label)


def is_disabled(control: Node) -> bool:
    """Itself or by its group, whose first legend is exempt."""
    for group in control.ancestors():
        if group.tag in ("fieldset", "optgroup") and "disabled" in group.attrs:
            legend = next((child for child in group.children if child.tag == "legend"), None)
            if legend is None or not legend.contains(control):
                return True
    return "disabled" in control.attrs


def value_of(page: Page, choice: Node) -> str:
    """What an option, a checkbox or a radio button sends when it is chosen."""
    if choice.tag != "option" or "value" in choice.attrs:
        return choice.attrs.get("value", "on")
    text = "".join(node.text for node in page.nodes[choice.index : choice.end] if node.tag == TEXT)
    return re.sub(f"[{_SPACE}]+", " ", text).strip(" ")


def submitted_by_script(forms: Sequence[Form], node: Node, typed: Filled | None = None) -> Request | None:
    """What `document.f.page.value = 2; document.f.submit()` sends. None for a script that does anything more."""
    form, filled = None, dict(typed or {})
    for statement in filter(None, (part.strip() for part in script_of(node).split(";"))):
        if re.fullmatch(r"return (?:false|true)|void\(0\)", statement):
            continue
        if not (match := _FORM_STATEMENT.fullmatch(statement)):
            return None
        name = match["name"] or match["key"]
        named = (one for at, one in enumerate(forms) if name in (str(at), *map(one.node.attrs.get, ("name", "id"))))
        if (form := next(named, None)) is None:
            return None
        if match["field"]:
            filled.update({one: [match["value"]] for one in form.controls if one.attrs.get("name") == match["field"]})
    return None if form is None else form.request(None, filled)


def _initial_values(page: Page, node: Node) -> list[str]:
    kind = control_type(node)
    if kind in ("checkbox", "radio"):
        return [value_of(page, node)] if "checked" in node.attrs else []
    if kind == "textarea":
        return ["".join(child.text for child in node.children if child.tag == TEXT)]
    if kind != "select":
        return [node.attrs.get("value", "") if node.tag == "button" else _sanitized(kind, node.attrs)]
    options = options_of(page, node)
    chosen = [option for option in options if "selected" in option.attrs]
    if "multiple" not in node.attrs:
        drop_down = not re.match(r"\s*0*(?:[2-9]|1\d)", node.attrs.get("size", ""))
        chosen = chosen[-1:] or [option for option in options if drop_down and not is_disabled(option)][:1]
    return [value_of(page, option) for option in chosen if not is_disabled(option)]


def _sanitized(kind: str, attrs: Mapping[str, str]) -> str:
    """What an `input` holds before anyone types in it (HTML Standard, "value sanitization algorithm")."""
    value = attrs.get("value", "")
    if kind == "file":
        return ""
    if kind in ("hidden", "submit"):
        return attrs.get("value", "Submit" if kind == "submit" else "")
    if kind == "number":
        return value if _NUMBER.fullmatch(value) else ""
    if kind == "range":
        return _on_slider(attrs)
    if kind == "color":
        return value.lower() if re.fullmatch(r"#[0-9a-fA-F]{6}", value) else "#000000"
    if kind in _MOMENTS:
        return _moment(kind, value)
    value = value.replace("\r", "").replace("\n", "")
    if kind == "email" and "multiple" in attrs:
        return ",".join(part.strip(_SPACE) for part in value.split(","))
    return value.strip(_SPACE) if kind in ("email", "url") else value


def _moment(kind: str, value: str) -> str:
    if not (match := re.fullmatch(_MOMENTS[kind], value, re.ASCII)):
        return ""
    parts = {"year": 1, "month": 1, "day": 1, "week": 1} | {key: int(part) for key, part in match.groupdict().items()}
    try:
        date(parts["year"], parts["month"], parts["day"])
        date.fromisocalendar(parts["year"], parts["week"], 1)
    except ValueError:
        return ""
    return re.sub(r"(T\d\d:\d\d):00$", r"\1", value.replace(" ", "T"))


def _on_slider(attrs: Mapping[str, str]) -> str:
    """The nearest step within the bounds, and by default the middle."""

    def number(name: str, default: Decimal) -> Decimal:
        return Decimal(attrs[name]) if _NUMBER.fullmatch(attrs.get(name, "")) else default

    low = number("min", Decimal(0))
    high = max(number("max", Decimal(100)), low)
    value = min(max(number("value", (low + high) / 2), low), high)
    if attrs.get("step", "").lower() != "any":
        base, step = number("min", number("value", low)), max(number("step", Decimal(1)), Decimal(0)) or Decimal(1)
        value = base + ((value - base) / step).to_integral_value(ROUND_HALF_UP) * step
        value += step * ((value < low) - (value > high))
    return f"{value.normalize():f}"


def _owners_in_source(page: Page, forms: Sequence[Node], controls: Sequence[Node]) -> dict[Node, Node]:
    """A form in a table is empty in the tree, yet a browser gives it every control up to its end tag."""
    owners: defaultdict[Pair, deque[int | None]] = defaultdict(deque)
    count, is_open = 0, False
    for _, written, rest in _SOURCE_TAG.findall(page.html):
        tag = written.lower()
        if tag.endswith("form"):
            count += tag == "form" and not is_open  # the parser ignores a form inside another
            is_open = tag == "form"
        elif tag:
            name = _SOURCE_NAME.search(rest)
            owners[tag, html.unescape("".join(name.groups("")) if name else "")].append(count - 1 if is_open else None)
    found = {}
    for node in controls:
        waiting = owners[node.tag, node.attrs.get("name", "")]
        if count == len(forms) and waiting:
            number = waiting.popleft()
            owner = None if number is None else forms[number]
        else:  # no source to go by: the empty form before the control
            owner = next((form for form in reversed(forms) if form.index < node.index), None)
            owner = None if owner is None or owner.children else owner
        if owner is not None:
            found[node] = owner
    return found


def _multipart(pairs: Sequence[tuple[bytes, bytes]], uploads: set[bytes]) -> tuple[bytes, str]:
    # The boundary follows from the content, so that the same search is the same request in a saved site.
    boundary = f"----FormBoundary{hashlib.sha256(repr(pairs).encode()).hexdigest()[:16]}"
    body = b""
    for name, value in pairs:
        upload = b'; filename=""\r\nContent-Type: application/octet-stream' if name in uploads else b""
        quoted = name.replace(b'"', b"%22").replace(b"\r\n", b"%0D%0A")
        body += b'--%s\r\nContent-Disposition: form-data; name="%s"%s\r\n' % (boundary.encode(), quoted, upload)
        body += b"\r\n%s\r\n" % value
    return body + f"--{boundary}--\r\n".encode(), f"multipart/form-data; boundary={boundary}"


def _crlf(text: str) -> str:
    return re.sub(r"\r\n|\r|\n", "\r\n", text)
