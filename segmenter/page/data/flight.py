"""The payload of Next.js: React's Flight format, with its values as the page's script would get them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from segmenter.lazy import regex
from segmenter.page.data.json_text import Number

# A text or a typed array states its length in bytes, and has no line break after it. Any other row is a line.
_ROW = re.compile(rb"([\da-f]*):(?:([TAOoUSsLlGgMmV])([\da-f]{1,8}),)?")
_REFERENCE = regex(r"\$[@QW]?([\da-f]+)((?::[^:]*)*)")
_CONSTANTS = {"$undefined": None, "$NaN": Number("NaN"), "$-0": Number("-0")}
_CONSTANTS |= {"$Infinity": Number("Infinity"), "$-Infinity": Number("-Infinity")}
_PARTS_OF_ELEMENT = {"type": "1", "key": "2", "props": "3"}
_LONGEST_CHAIN = 20  # of references that lead to references


def flight_data(text: str, loads: Callable[[str], Any]) -> list[Any]:
    """The data of each row that no other row has taken in. Rows may share their parts."""
    payload = _Payload(dict(_rows(text.encode(errors="replace"), loads)))
    payload.resolve()
    return [row for name, row in payload.rows.items() if name not in payload.used and isinstance(row, dict | list)]


class _Text(str):
    """A long text, in whose start a dollar sign means nothing."""


def _rows(data: bytes, loads: Callable[[str], Any]) -> Iterator[tuple[str, Any]]:
    position = 0
    while position < len(data):
        row = _ROW.match(data, position)
        if row and row[2]:
            position = row.end() + int(row[3], 16)
            if row[2] == b"T":
                yield row[1].decode(), _Text(data[row.end() : position].decode(errors="replace"))
            continue
        end = data.find(b"\n", position)
        position = len(data) if end < 0 else end + 1
        if row and not data[row.end() : row.end() + 1].isupper():  # a capital marks a module, a hint or an error
            with suppress(ValueError):
                yield row[1].decode(), loads(data[row.end() : position].decode(errors="replace"))


class _Payload:
    def __init__(self, rows: dict[str, Any]) -> None:
        self.rows = rows
        self.used: set[str] = set()

    def resolve(self) -> None:
        """Replace the marked strings. All are read before any is replaced, so that none is read twice."""
        changes = []
        pending = [row for row in self.rows.values() if isinstance(row, dict | list)]
        while pending:
            holder = pending.pop()
            for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
                if isinstance(value, dict | list):
                    pending.append(value)
                elif isinstance(value, str) and value.startswith("$"):
                    changes.append((holder, key, self._value(value, _LONGEST_CHAIN)))
        for holder, key, value in changes:
            holder[key] = value

    def _value(self, written: Any, room: int) -> Any:
        if type(written) is not str or not written.startswith("$"):
            return written
        if written in _CONSTANTS:
            return _CONSTANTS[written]
        if written[1:2] in ("$", "D", "n"):
            return {"$": written[1:], "D": written[2:], "n": Number(written[2:])}[written[1]]
        reference = _REFERENCE.fullmatch(written)
        if reference is None or reference[1] not in self.rows:
            return written
        return self._at(reference[1], reference[2].split(":")[1:], room - 1) if room else None

    def _at(self, name: str, path: list[str], room: int) -> Any:
        if not path:
            self.used.add(name)
        value = self.rows[name]
        for key in path:
            if isinstance(value, list):
                value, key = {str(index): part for index, part in enumerate(value)}, _PARTS_OF_ELEMENT.get(key, key)
            value = value.get(key) if isinstance(value, dict) else None
        return self._value(value, room)
