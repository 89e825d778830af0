"""What the user has chosen on the page, as arguments of `extract` and as the words of the equal command."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from segmenter.errors import UsageError
from segmenter.output.table import URL_COLUMNS
from segmenter.pipeline.query import Query

ARGUMENTS = ("examples", "columns", "list_number", "details", "pages")  # those that the page changes


@dataclass(frozen=True)
class Picked:
    """An example. `row` only tells the page which one a second click on that row replaces."""

    name: str
    value: str
    row: int | None = None


@dataclass(frozen=True)
class Choices:
    examples: tuple[Picked, ...] = ()
    columns: tuple[tuple[str, str], ...] | None = None  # each new name with its old one, if any column was changed
    dropped: tuple[str, ...] | None = None  # None stands for all that `columns` leaves out
    list_number: int | None = None
    details: bool = False
    pages: int | str = 1

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """Those of the command line. A fault in any of the arguments is raised here."""
        query = Query(**arguments)
        examples = [Picked(name, value) for name, own in (arguments.get("examples") or {}).items() for value in own]
        columns = tuple(query.chosen_columns.items()) if query.chosen_columns else None
        return cls(tuple(examples), columns, None, query.list_number, query.details, query.pages)

    def arguments(self) -> dict[str, Any]:
        examples: dict[str, list[str]] = {}
        for example in self.examples:
            examples.setdefault(example.name, []).append(example.value)
        return {
            "examples": examples or None,
            "columns": self._columns_flag(),
            "list_number": self.list_number,
            "details": self.details,
            "pages": self.pages,
        }

    def command(self, given: Sequence[str]) -> str:
        """`given` has the source and the flags that the page does not change."""
        words = ["segmenter", "extract", *given]
        words += ["--pages", str(self.pages)] if self.pages != 1 else []
        words += ["--details"] if self.details else []
        words += ["--list", str(self.list_number)] if self.list_number else []
        for example in self.examples:
            words += ["--example", f"{example.name}={example.value}"]
        words += ["--columns", columns] if (columns := self._columns_flag()) else []
        return " ".join(map(_quoted, words))

    def by_template(self) -> Choices:
        """What is left to choose with a template that has these choices. Its rows end with the two addresses."""
        columns = tuple((new, old if old in URL_COLUMNS else new) for new, old in self.columns or ())
        is_plain = not columns or columns[-2:] == tuple((name, name) for name in URL_COLUMNS)
        return Choices(columns=None if is_plain else columns, details=self.details, pages=self.pages)

    def fitted_to(self, header: Sequence[str]) -> Choices:
        """For a table with these columns. Those that have gone are forgotten, and new ones are shown."""
        if self.columns is None:
            return replace(self, dropped=())
        kept = [(new, old) for new, old in self.columns if old in header]
        shown, taken = {old for _, old in kept}, {new for new, _ in kept}
        dropped = [name for name in header if name not in shown and (self.dropped is None or name in self.dropped)]
        added = [(_free(name, taken), name) for name in header if name not in shown and name not in dropped]
        taught = {example.name for example in self.examples} - set(URL_COLUMNS)
        end = next((place for place, (_, old) in enumerate(kept) if old in URL_COLUMNS), len(kept))
        first, last = [pair for pair in added if pair[1] in taught], [pair for pair in added if pair[1] not in taught]
        columns = (*first, *kept[:end], *last, *kept[end:])
        if not columns or columns == tuple((name, name) for name in header):
            return replace(self, columns=None, dropped=())
        return replace(self, columns=columns, dropped=tuple(dropped))

    def require_writable(self) -> None:
        """Every name must come through the command line as it is."""
        names = [example.name for example in self.examples] + [name for pair in self.columns or () for name in pair]
        for name in names:
            if re.search(r"[,=\x00-\x1f]", name) or name != name.strip():
                raise UsageError(f"a column's name can have no comma and no equals sign: change {name!r}")

    def _columns_flag(self) -> str | None:
        return ",".join(new if new == old else f"{new}={old}" for new, old in self.columns or ()) or None


def _free(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_2"
    return name


def _quoted(word: str) -> str:
    """On Windows for PowerShell, whose single quotes keep a page's text from being run."""
    if os.name == "nt" and not re.fullmatch(r"[\w./:\\-]+", word):
        return "'" + re.sub("(['‘’‚‛])", r"\1\1", word) + "'"
    return word if os.name == "nt" else shlex.quote(word)
