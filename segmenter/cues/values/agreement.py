"""Whether a column's values can be what a name says that they are."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from segmenter.cues.values.kinds import has_digit, kind_of, letter_runs
from segmenter.cues.values.names import meaning_of

_PHRASE_CHARACTERS = 25  # "Sold out" or "Tomorrow evening" may stand in the place of a number


def _is_named_thing(text: str) -> bool:
    kind = kind_of(text)
    return bool(letter_runs(text)) and not (has_digit(text) and kind) and kind != "url"


def _is_figure(text: str) -> bool:
    return kind_of(text) != "url" and (has_digit(text) is not None or len(text) < _PHRASE_CHARACTERS)


def _is_moment(text: str) -> bool:
    return _is_figure(text) and kind_of(text) not in ("price", "percent", "email", "phone")


def _is_grade(text: str) -> bool:
    is_count = kind_of(text) == "number" and text[0] == "("
    return _is_figure(text) and not is_count and not any(len(run) > 3 and run.isdecimal() for run in text.split())


_TESTS: dict[str, Callable[[str], bool]] = {
    **dict.fromkeys(("author", "company", "location", "category", "description", "status"), _is_named_thing),
    **dict.fromkeys(("price", "old_price", "salary", "discount", "phone", "size", "area", "duration"), _is_figure),
    **dict.fromkeys(("date", "time", "year"), _is_moment),
    "title": lambda text: bool(letter_runs(text)) and kind_of(text) != "time",
    "rating": _is_grade,
    "url": lambda text: "." in text or "/" in text,
}


def agrees(name: str, texts: Sequence[str]) -> bool:
    """False if most of the values rule the name out, as addresses do `date`, and numbers `author`."""
    test = _TESTS.get(meaning_of(name.rpartition("_")[2]))
    if test is None or (test is _is_named_thing and name != meaning_of(name) and kind_of(texts[0]) == "number"):
        return True  # `downloads` and `members` may be counted
    return 2 * sum(map(test, texts)) >= len(texts)
