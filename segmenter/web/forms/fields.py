"""One field of a form: the values that it takes, its choices, and how it spells a date."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from segmenter.cues.controls.controls import button_text, control_type, options_of
from segmenter.cues.controls.form_words import means_any
from segmenter.errors import UsageError
from segmenter.lazy import regex
from segmenter.page import Node, Page
from segmenter.web.forms.submission import BUTTONS, Filled, is_disabled, value_of

_YES = frozenset({"1", "checked", "on", "true", "yes"})
_NO = frozenset({"", "0", "false", "no", "off"})
_MOST_LISTED = 30  # names or options in one line of error
_ISO = "%Y-%m-%d"
_DATES_OF_TYPE = {"date": _ISO, "datetime-local": f"{_ISO}T00:00"}
_DATE_CODES = {"yyyy|jjjj|aaaa": "%Y", "yy": "%y", "mm": "%m", "dd|tt|jj|gg": "%d"}
_DATE_PART = "|".join(_DATE_CODES)
_SPELT_DATE = regex(rf"\b(?:(?:{_DATE_PART})[-/. ]?){{2}}(?:{_DATE_PART})\b", re.IGNORECASE)
_SAMPLE_DATE = regex(r"(?<!\d)(\d{1,4})([-/.])(\d\d?)\2(\d{1,4})(?!\d)")
_DATE_HINTS = ("data-date-format", "data-format", "placeholder", "title", "value", "min", "max")


class Field(NamedTuple):
    """The controls that the user means by one name. Checkboxes and radio buttons come as their group."""

    page: Page
    name: str
    controls: Sequence[Node]
    labels: Mapping[Node, str]  # of the page's controls
    has_hidden_choices: bool = False  # a script draws them when it is opened

    def filled(self, texts: Sequence[str]) -> Filled:
        """What each control sends. A choice goes by its value or its label, and a button is pressed."""
        name, controls, kind = self.name, self.controls, control_type(self.controls[0])
        if kind in ("password", "file"):
            advice = "log in with `Settings.login` instead"
            raise UsageError(f"{name!r} is a {kind} field, and only search forms are sent: {advice}")
        are_several = kind not in ("radio", *BUTTONS) and len(controls) > 1
        if len(texts) > 1 and not (kind == "checkbox" or "multiple" in controls[0].attrs or are_several):
            raise UsageError(f"the form field {name!r} takes one value, and {len(texts)} were given")
        if kind in (*BUTTONS, "button"):
            captions = {node: button_text(self.page, node) for node in controls}
            return {self._pick(text, captions) if text else controls[0]: [] for text in texts}
        if kind in ("checkbox", "radio"):
            chosen = self._ticked(texts)
            return {node: [value_of(self.page, node)] if node in chosen else [] for node in controls}
        if len(controls) == 1:
            return {controls[0]: self._entered(controls[0], texts)}
        if len(texts) > len(controls):
            raise UsageError(f"the form has {len(controls)} fields named {name!r}, and {len(texts)} values were given")
        return {node: self._entered(node, [text]) for node, text in zip(controls, texts, strict=False)}

    def choices(self) -> dict[str, str]:
        """The value of each option, radio button or checkbox, by its label. The empty "any" is left out."""
        boxes = (node for node in self.controls if control_type(node) in ("radio", "checkbox"))
        captions = self._options(self.controls[0]) | {node: self.labels.get(node, "") for node in boxes}
        choices: dict[str, str] = {}
        for place, (node, label) in enumerate(captions.items()):
            value = value_of(self.page, node)
            if value.strip() and value not in choices.values() and not (place == 0 and means_any(value, label)):
                choices[f"{label} ({value})" if label in choices else label or value] = value
        return choices

    def date_pattern(self) -> str:
        """The `strftime` pattern that its type, placeholder, label or value shows. ISO if nothing does."""
        control = self.controls[0]
        hints = [*(control.attrs.get(attribute, "") for attribute in _DATE_HINTS), self.labels.get(control, "")]
        if pattern := _DATES_OF_TYPE.get(control_type(control)) or next(filter(None, map(_spelt_date, hints)), None):
            return pattern
        if not (sample := next(filter(None, map(_SAMPLE_DATE.search, hints)), None)):
            return _ISO
        first, mark, second, third = sample.groups()
        year = "%Y" if len(third) == 4 else "%y"
        if len(first) == 4:
            return mark.join(("%Y", "%m", "%d"))
        if int(second) > 12:
            return mark.join(("%m", "%d", year))
        if int(first) > 12 or mark == ".":
            return mark.join(("%d", "%m", year))
        cause = f"{self.name} shows a date as {sample[0]}, which may start with its day or its month"
        raise UsageError(f'{cause}: give `date_format="DD/MM/YYYY"` or the like')

    def _entered(self, control: Node, texts: Sequence[str]) -> Sequence[str]:
        if control.tag != "select":
            return texts
        captions = self._options(control)
        chosen = {self._pick(text, captions) for text in texts}
        return [value_of(self.page, node) for node in captions if node in chosen]

    def _options(self, select: Node) -> dict[Node, str]:
        options = (node for node in options_of(self.page, select) if not is_disabled(node))
        return {node: node.attrs.get("label") or self.page.source_text(node) for node in options}

    def _ticked(self, texts: Sequence[str]) -> Sequence[Node]:
        captions = {node: self.labels.get(node, "") for node in self.controls}
        if len(texts) == 1 and control_type(self.controls[0]) == "checkbox" and not self._find(texts[0], captions):
            if texts[0].lower() in _NO:
                return []
            if texts[0].lower() in _YES and len(captions) == 1:
                return self.controls
        return [self._pick(text, captions) for text in texts]

    def _find(self, text: str, captions: Mapping[Node, str]) -> Node | None:
        exact = (node for node in captions if value_of(self.page, node) == text)
        loose = (node for node in captions if same_label(text, captions[node], value_of(self.page, node)))
        return next(exact, None) or next(loose, None)

    def _pick(self, text: str, captions: Mapping[Node, str]) -> Node:
        if found := self._find(text, captions):
            return found
        raise no_such_choice(self.name, text, (captions[node] or value_of(self.page, node) for node in captions))


def no_such_choice(name: str, text: str, offers: Iterable[str]) -> UsageError:
    return UsageError(f"the form field {name!r} has no choice {text!r}: choose among {listed(map(repr, offers))}")


def same_label(given: str, *shown: str | None) -> bool:
    """Whether the user's text is one of these labels, but for its case, its spaces and a final colon or star."""
    wanted, *labels = (" ".join(label.casefold().split()).rstrip(":*.… ") for label in (given, *filter(None, shown)))
    return wanted in labels


def listed(items: Iterable[str], separator: str = ", ") -> str:
    """As many as fit in a line of error."""
    found = list(items)
    rest = f" and {len(found) - _MOST_LISTED} more" if len(found) > _MOST_LISTED else ""
    return separator.join(found[:_MOST_LISTED]) + rest


def date_pattern(written: object) -> str:
    """The `strftime` pattern for the user's format, which is one itself or is spelt like DD/MM/YYYY."""
    pattern = written if isinstance(written, str) and "%" in written else _spelt_date(str(written))
    if not pattern or not all(re.search(code, pattern) for code in ("%[Yy]", "%-?[mbB]", "%-?[de]")):
        raise UsageError(f"`date_format` needs a day, a month and a year, as DD/MM/YYYY has: not {written!r}")
    return pattern


def _spelt_date(text: str) -> str:
    """The pattern that the text spells as DD/MM/YYYY does, or nothing."""
    pattern = match[0].lower() if (match := _SPELT_DATE.search(text)) else ""
    for spellings, code in _DATE_CODES.items():
        pattern = re.sub(spellings, code, pattern)
    return pattern
