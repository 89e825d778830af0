"""Column names: the page's header or caption, then what the markup says, and then a word of the vocabulary."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from statistics import fmean

from segmenter.cues.values.common_values import agrees, stock_value
from segmenter.cues.values.kinds import PRICE, has_digit, is_address, unit_of
from segmenter.cues.values.names import MEANING, PREPOSITIONS, meaning_of, slug
from segmenter.lazy import regex
from segmenter.models.classifiers import Softmax
from segmenter.templates.fields.columns import Column, usual
from segmenter.templates.fields.name.name_features import Features, describe, tooltip
from segmenter.templates.fields.read.pieces import WORDS

NAMELESS = "text"
UNWANTED = "none"  # the classifier's class for columns that nobody labelled

_POSSIBLE = 0.02  # nearly every list has a title, so the likeliest column needs no more
_PER_MERIT = 3  # log odds
_LIKELY, _LIKELY_NUMBER = 0.2, 0.35  # a less likely name is worse than none, and a bare number may count anything
SURE = 0.5  # from here, the classifier overrules a vague class
_MARKED, _TITLE, _CAPTIONED, _HEADED = 1.0, 3.0, 4.0, 5.0  # merits; the classifier's are below 1
_TIE, _TITLE_TIE = 0.1, 0.5  # of merit, and of log odds
_ADDRESS_CHARACTERS, _STOCK_CHARACTERS = 90, 45
_SHORT_DESCRIPTION = 25  # characters, on average
_RARE, _CERTAIN = 0.2, 0.8  # a guess from the odd record's value is seldom right
_VAGUE = ("name", "subtitle", "number", "type", "badge", "tag", "id")
_COUNTS = ("rating", "reviews", "comments", "views", "id", "position", "rooms", "area", "size", "duration")
_NEED_DIGITS = frozenset({*_COUNTS, "price", "old_price", "discount", "phone", "time", "year", "address"})
# The names that a kind of value allows.
_OF_KIND = {
    "price": ("price", "discount", "salary"),
    "time": ("time", "duration"),
    "percent": ("discount", "rating"),
    "number": (*_COUNTS, "price", "salary", "phone", "date"),
    "phone": ("phone", "id"),
}
_SECOND = {
    "description": ("details",),
    "category": ("type", "tags"),
    "location": ("address",),
    "address": ("location",),
}
_GRADE = regex(r"[0-5](?:[.,]\d\d?)|5")
_FORMS = {
    "price": rf"(?:[^\W\d]{{2,8}} )?(?:{PRICE.pattern})\W{{0,3}}[^\d]{{0,14}}",
    "duration": r"(?i:\d+ ?(?:h|hrs?|hours?) ?\d+ ?m(?:ins?|inutes)?)",
    "rating": r"\D{0,8}[0-5](?:[.,]\d\d?)? ?(?:/|out of|von|sur|de) ?5(?!\d)\D{0,10}",
    "url": r"/(?![a-z]+$)[\w./%?=&~-]+|https?://\S+(?: \S+){0,2}|\([a-z\d.-]+\.[a-z]{2,6}\)",
}
_FORM = regex("|".join(f"(?P<{name}>{pattern})" for name, pattern in _FORMS.items()))
_LEAD = regex(r"[^\W\d_]{3,}(?: [^\W\d_]+){0,2}(?=:? [^\w\s]?\d)|[A-Z][a-z]+(?:ed(?: [a-z]+)?|ing)(?= [A-Z])")

Option = tuple[float, str]  # how much a column deserves a name, and the name
Probabilities = dict[str, float]


def propose(columns: Sequence[Column], records: int, model: Softmax, *, detail: bool) -> dict[Column, list[Option]]:
    """For each column that has no name yet, the names that would do, best first."""
    options: dict[Column, list[Option]] = {}
    for column in (column for column in columns if not column.name):
        name = _given_name(column)
        options[column] = [(_HEADED if column.header else _CAPTIONED, name)] if name else []
    if unnamed := [column for column in options if not options[column]]:
        described = dict(zip(unnamed, describe(columns, unnamed, records, detail=detail), strict=True))
        rows = model.probabilities(list(described.values())).tolist()
        probabilities = {
            column: dict(zip(model.classes, row, strict=True)) for column, row in zip(unnamed, rows, strict=True)
        }
        title = _page_title(unnamed) if detail else _title(columns, probabilities, described)
        for column in unnamed:
            if column is title:
                best = column.marked if column.marked in ("name", "subject") else "title"
                options[column] = [(_TITLE, best), (_TITLE, "name")]  # a caption may have taken the first
            else:
                guesses = _guesses(column, probabilities[column], described[column], len(column.values) / records)
                options[column] = [guess for guess in guesses if agrees(guess[1], column.texts)]
    for header in dict.fromkeys(column.header for column in unnamed if not column.alone):
        _give_header(slug(header), [column for column in unnamed if column.header == header], options)
    return options


def _given_name(column: Column) -> str:
    """What the page calls a column, if no other has a claim to that."""
    caption = column.caption.lower()
    if column.header and column.alone:
        return slug(column.header) or slug(caption)
    if caption and column.marked and stock_value(caption) == "badge":
        return ""
    return (MEANING.get(caption, "") if caption in PREPOSITIONS else slug(caption)) or column.borrowed


def _page_title(columns: Sequence[Column]) -> Column | None:
    return next((column for column in columns if column.type == WORDS and column.sample[0].is_title), None)


def _title(
    columns: Sequence[Column], probabilities: dict[Column, Probabilities], described: dict[Column, Features]
) -> Column | None:
    wordy = [column for column in probabilities if column.kind in ("", "year", "month") and column.type == WORDS]
    wordy = [column for column in wordy if agrees("title", column.texts)]
    wordy = [column for column in wordy if _form_of(column) not in ("url", "price")] or wordy
    odds = {
        one: math.log(probabilities[one].get("title", 0) + 1e-9) + _PER_MERIT * described[one]["list:merit"]
        for one in wordy
    }
    best = max(wordy, key=odds.__getitem__, default=None)
    if best and best.marked:  # of two that the markup calls alike, the first
        best = next(one for one in wordy if one.marked == best.marked and odds[one] > odds[best] - _TITLE_TIE)
    is_named = any(meaning_of(one.name or _given_name(one)) == "title" for one in columns if one not in probabilities)
    return best if best and probabilities[best].get("title", 0) > (SURE if is_named else _POSSIBLE) else None


def _guesses(column: Column, probabilities: Probabilities, features: Features, share: float) -> Iterator[Option]:
    wanted = 1 - probabilities.get(UNWANTED, 0)
    weight = math.sqrt(wanted * share)
    if column.kind == "date" and _is_introduced(column.texts[0]):
        weight *= 1 - _TIE
    ranked = _ranked(column, probabilities, wanted, features)
    best, likeliest = ranked[0]
    if "price" in (likeliest, column.kind) and "price:alone" not in features:
        yield from _among_prices(column, probabilities, features, weight)
    if marked := _marked_name(column, best, likeliest):
        yield _MARKED + weight * (0.3 + probabilities.get(meaning_of(marked), 0.3)), marked
    if best < 1 and column.distinct > 1:
        unit = "" if column.kind else usual(map(unit_of, column.texts))
        lead = _lead(column) if best < 0.9 and not column.kind else ""
        for said in filter(None, (unit if len(unit) > 2 else "", tooltip(column), lead)):
            if name := slug(said):
                yield weight, name
    if column.kind in ("number", "phone") and (word := column.sample[0].core.icon_word):
        yield _MARKED if column.kind == "phone" else weight * _CERTAIN, word
    needed = _CERTAIN if share < _RARE else _LIKELY_NUMBER if column.kind in ("number", "percent") else _LIKELY
    for probability, name in ranked:
        if probability >= needed and (name != "description" or fmean(map(len, column.texts)) >= _SHORT_DESCRIPTION):
            yield from ((weight * probability, one) for one in (name, *_SECOND.get(name, ())))
    if column.kind:
        yield 0, column.kind


def _is_introduced(date: str) -> bool:
    """A date such as "Posted Nov 16" gives way to one that stands alone."""
    word = date.partition(" ")[0].lower()
    return word in PREPOSITIONS or MEANING.get(word) == "date"


def _among_prices(column: Column, probabilities: Probabilities, features: Features, weight: float) -> Iterator[Option]:
    meaning = meaning_of(column.marked)
    if "is:struck" in features and meaning != "old_price":
        yield _MARKED + 1, "old_price"
    is_likely = "price:rarer" in features or probabilities.get("old_price", 0) > _LIKELY / 2
    if "price:above" in features and meaning in ("", "price") and is_likely and "price:sole" not in features:
        yield _MARKED + 1, "old_price"
    if "price:sole" in features and not column.marked and probabilities.get("price", 0) > SURE:
        yield _MARKED + 1, "price"  # and not a rarer one that is marked so
    if "has:per" in features and "priced_list" in features and column.marked in ("", "price"):
        yield weight / 2, "unit_price"


def _marked_name(column: Column, best: float, likeliest: str) -> str:
    """What the markup calls a column, unless that is vague and the values say otherwise."""
    marked = column.marked
    if marked in ("title", "name"):  # another column is the title
        marked = "" if column.kind else "subtitle" if marked == "title" else marked
    meaning = meaning_of(marked)
    is_overruled = marked in _VAGUE and best > SURE and meaning != likeliest
    return "" if is_overruled or (meaning == "description" and column.kind) else marked


def _by_form(column: Column, features: Features) -> str:
    """The name that the form of the values leaves no doubt of."""
    longest = max(map(len, column.texts))
    if column.kind == "percent" and "priced_list" in features:
        return "discount"
    if column.kind == "number" and all(_GRADE.fullmatch(text) for text in column.texts):
        is_fine = any(text[-1] not in "05" for text in column.texts if len(text) > 1)  # and so no number of rooms
        return "rating" if is_fine and "topic:homes" not in features else ""
    is_rated = "priced_list" in features or meaning_of(column.marked) == "rating"
    if column.kind == "number" and is_rated and all(text[0] + text[-1] == "()" for text in column.texts):
        return "reviews"
    if column.kind:
        return "" if column.kind in _OF_KIND else column.kind
    if longest < _STOCK_CHARACTERS and (name := usual(map(stock_value, column.texts))):
        return name
    if longest < _ADDRESS_CHARACTERS and is_address(column.texts):
        return "address"
    name = _form_of(column)
    if name == "price" and MEANING.get(lead := column.texts[0].partition(" ")[0].lower()) in ("old_price", "discount"):
        return MEANING[lead]
    return "salary" if name == "price" and "topic:jobs" in features else name


def _form_of(column: Column) -> str:
    """The one of `_FORMS` that over two thirds of the values have, or ""."""
    forms = [found.lastgroup or "" for found in map(_FORM.fullmatch, column.texts) if found]
    return usual(forms) if forms and 3 * forms.count(usual(forms)) > 2 * len(column.texts) else ""


def _ranked(column: Column, probabilities: Probabilities, wanted: float, features: Features) -> list[Option]:
    """The likeliest names among those that the values allow."""
    if name := _by_form(column, features):
        return [(1, name)]
    if column.kind:
        fitting = {name: probabilities.get(name, 0) for name in _OF_KIND[column.kind]}
    else:
        has_digits = 2 * sum(bool(has_digit(text[:60])) for text in column.texts) >= len(column.texts)
        barred = {UNWANTED, "title", *(() if has_digits else _NEED_DIGITS)}
        if min(map(len, column.texts)) > _ADDRESS_CHARACTERS:
            barred.add("date")
        fitting = {name: probability for name, probability in probabilities.items() if name not in barred}
    total = math.sqrt(wanted) if column.kind in ("", "number", "percent") else sum(fitting.values())
    best = sorted(zip(fitting.values(), fitting, strict=True), reverse=True)[:2]
    return [(probability / max(total, 1e-9), name) for probability, name in best]


def _lead(column: Column) -> str:
    """The words that all values begin with, as in "Directed by Ida Marsh"."""
    found = _LEAD.match(column.texts[0])
    if not found or len(column.texts) < 3 or found[0].lower() in PREPOSITIONS:
        return ""
    return found[0] if all(len(text) < 100 and text.startswith(found[0]) for text in column.texts) else ""


def _give_header(name: str, columns: Sequence[Column], options: dict[Column, list[Option]]) -> None:
    """Of the values in one cell, the header names the one that it describes, or else the first that most rows have."""
    most = max(len(column.values) for column in columns)
    meanings = {meaning_of(part) for part in (name, *name.split("_"))} - {""}

    def merit(column: Column) -> tuple[bool, ...]:
        guess = meaning_of(options[column][0][1]) if options[column] else ""
        return 2 * len(column.values) > most, column.type == WORDS, guess == "title", guess in meanings

    if name:
        options[max(columns, key=merit)] = [(_HEADED, name)]


def choose(options: dict[Column, list[Option]], taken: Collection[str]) -> dict[Column, str]:
    """Give each name to the column that deserves it most. The columns left out have no name to themselves."""
    claims = []
    leaders: dict[tuple[str, str], float] = {}
    for number, (column, own) in enumerate(options.items()):
        merit = math.inf
        for rank, (deserved, name) in enumerate(own):
            merit = min(merit, deserved)
            if not rank and column.marked:
                grounds = name, column.marked  # of columns that the markup calls alike, the first wins
                leader = leaders.get(grounds, -math.inf)
                merit = min(merit, leader) if merit < leader + _TIE else merit
                leaders[grounds] = max(leader, merit)
            claims.append((-merit, rank, number, name, column))
    chosen: dict[Column, str] = {}
    used = set(taken)
    for *_, name, column in sorted(claims, key=lambda claim: claim[:3]):
        if column not in chosen and name not in used:
            chosen[column] = name
            used.add(name)
    return chosen


def is_nameless(name: str) -> bool:
    """Whether a name says nothing, or only that its column is the second of a kind."""
    return name.removeprefix("detail_") == NAMELESS or name.rpartition("_")[2].isdigit()


def numbered(name: str, taken: Collection[str]) -> str:
    return name if name not in taken else next(one for n in count(2) if (one := f"{name}_{n}") not in taken)
