"""An example of a column's value, and how a text is compared with it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from urllib.parse import unquote

from segmenter.errors import UsageError
from segmenter.page.urls import canonical
from segmenter.page.visibility import clean
from segmenter.passwords import without_secrets
from segmenter.templates.fields import Cell

# The vowel signs and tone marks of South and East Asian scripts spell words, though `\w` lacks them.
_SIGNS = "\u0900-\u0963\u0981-\u0df3\u0e31-\u0e3a\u0e47-\u0e4e\u0eb1-\u0ecd\u102b-\u103e\u17b4-\u17d3\u3099\u309a"
_NOT_LETTERS = re.compile(rf"[^\w\0{_SIGNS}]+|_")
_OPEN_END = re.compile(r"\s*(?:\.\.\.|…)\Z")
_ADDRESS = re.compile(r"(?:https?://|file:|mailto:|tel:|www\.|\.{0,2}/|\?)\S*|[\w-]+(?:\.[\w-]+)*[/?]\S+|\S+\.\w{3,4}")
_SCHEME = re.compile(r"\A\w+:(?://)?")
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\ud7af\uf900-\ufaff\uff66-\uff9f]").match
_LONGEST = 20_000  # characters
_NEAREST, _NEAREST_CHARACTERS, _NEAR = 3, 70, 45


def letters(text: str) -> str:
    """The letters and digits of a text, with no case and no accents."""
    return _NOT_LETTERS.sub("", (text if text.isascii() else unicodedata.normalize("NFKD", text)).casefold())


_key = lru_cache(maxsize=4096)(letters)


@dataclass(frozen=True)
class Example:
    """A value of a column, as a person typed it.

    With `record`, it is the value of that record of the sample, where an empty text says that it has none. With
    `leaves` too, it stands just there, as after a click. One that `is_known` is a guessed `cell`, or the lack of one,
    and must come out letter for letter.
    """

    text: str
    record: int | None = None
    leaves: tuple[int, ...] = ()
    cell: Cell | None = None
    is_known: bool = False
    is_link: bool = False  # it is a link's address, whatever texts look like it
    is_on_own_page: bool = False  # of its record, even if the list has it too

    @cached_property
    def is_start(self) -> bool:
        """Whether the value may go on past the text."""
        return not self.is_known and bool(self.key) and _OPEN_END.search(self.text) is not None

    @cached_property
    def key(self) -> str:
        return letters(self.text)

    @cached_property
    def spelling(self) -> str:
        return " ".join((_OPEN_END.sub("", self.text) if self.is_start else self.text).split())

    @cached_property
    def is_address(self) -> bool:
        return self.is_link or _ADDRESS.fullmatch(self.spelling) is not None

    def fits(self, value: str) -> bool:
        """Whether a value has its letters and digits. An address may lack its start."""
        if self.is_known:
            return value == self.text
        if not self.key:
            return value == self.spelling
        if self.is_address and "/" in value and " " not in value and self._is_end_of(value):
            return True
        if self.is_start:
            return _key(value[: 4 * len(self.text) + 40]).startswith(self.key)
        return len(value) <= 4 * len(self.text) + 40 and _key(value) == self.key

    def find_signs(self, text: str, start: int = 0) -> re.Match[str] | None:
        """Where a text has an example with no letter or digit, such as `$$`, and no more of its signs beside it."""
        signs = re.escape(self.spelling)
        return re.compile(f"(?<![{signs}]){signs}(?![{signs}])").search(text, start) if signs else None

    def is_exactly(self, value: str) -> bool:
        return value.startswith(self.spelling) if self.is_start else value == self.spelling

    @cached_property
    def _plain_word(self) -> str:
        """A piece of its path that every spelling of the address has."""
        path = re.sub(r"%\w\w", "/", re.split("[?#;]", self.spelling)[0])
        return str(next(reversed(re.findall("[a-z0-9]+", path.casefold())), ""))

    def _is_end_of(self, url: str) -> bool:
        if self._plain_word not in url.casefold() or not _SCHEME.match(url):
            return False
        own, typed = map(without_secrets, (url, self.spelling))  # a table's addresses have none
        if _SCHEME.match(typed) and canonical(own) == canonical(typed):
            return "#" not in self.spelling or url == self.spelling
        whole, end = (unquote(_SCHEME.sub("", one)).casefold().rstrip("/") for one in (url, self.spelling))
        end = end.lstrip(".")
        if self.is_start:
            return whole.removeprefix("www.").startswith(end.removeprefix("www."))
        return bool(end) and whole.endswith(end) and (end[0] in "/?" or whole[: -len(end)][-1:] in "/.")


Examples = Mapping[str, Sequence[Example]]  # by column


def read_examples(given: object) -> dict[str, tuple[Example, ...]]:
    """The examples as a caller gives them, checked."""
    if not isinstance(given, Mapping):
        raise UsageError('`examples` maps column names to values that the page shows, as in {"fee": "£402.17"}')
    examples: dict[str, tuple[Example, ...]] = {}
    for name, values in given.items():
        if not isinstance(name, str) or not name.strip():
            raise UsageError(f"an example needs the name of its column, and {name!r} is none")
        if name.strip() == "page_url":
            raise UsageError("the column 'page_url' is the result page's address: give the example another name")
        own = [_as_example(name, value) for value in (values if isinstance(values, list | tuple) else [values])]
        if not own:
            raise UsageError(f"{name!r} has no example: give a value that the page shows")
        examples[name.strip()] = tuple(dict.fromkeys([*examples.get(name.strip(), ()), *own]))
    return examples


def _as_example(name: str, value: object) -> Example:
    if isinstance(value, Example):
        return value
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise UsageError(f"an example of {name!r} must be text, as the page shows it, not {type(value).__name__}")
    text = clean(str(value))
    if not text:
        raise UsageError(f"the example of {name!r} is empty: give a value that some record shows")
    if len(text) > _LONGEST:
        raise UsageError(f"the example of {name!r} has over {_LONGEST:,} characters: give its start, and then '...'")
    return Example(text)


def letter_places(text: str) -> list[int]:
    """For each of `letters(text)`, where the text has it."""
    if text.isascii():
        return [at for at, character in enumerate(text) if character.isalnum()]
    return [at for at, character in enumerate(text) for _ in _key(character)]


def is_edge(text: str, count: int) -> bool:
    """Whether a word or a number ends after this many of the text's letters and digits."""
    places = letter_places(text)
    if not 0 < count < len(places):
        return True
    before, after = text[places[count - 1]], text[places[count]]
    if between := text[places[count - 1] + 1 : places[count]]:
        return not (before.isdigit() and after.isdigit() and between in ".,")
    is_new_word = before.isdigit() != after.isdigit() or (before.islower() and after.isupper())
    return is_new_word or bool(_UNSPACED(before) or _UNSPACED(after))


def nearest(example: Example, texts: Sequence[str]) -> list[str]:
    """The texts most like an example that none of them has."""
    from rapidfuzz import fuzz, process

    length = len(example.spelling)
    cut = [text[:length] if example.is_start else text for text in texts]
    scorer = fuzz.ratio if example.is_address or example.is_start else fuzz.WRatio
    found = process.extract(example.spelling, cut, scorer=scorer, processor=str.casefold, limit=200, score_cutoff=_NEAR)
    found.sort(key=lambda one: -one[1] - fuzz.ratio(example.spelling, one[0], processor=str.casefold))
    room = max(_NEAREST_CHARACTERS, 2 * length)
    shown = (texts[at] if len(texts[at]) <= room else texts[at][:room] + "..." for _, _, at in found)
    return list(dict.fromkeys(shown))[:_NEAREST]
