"""Repeated values, such as tags, authors and paragraphs, which make one column."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import groupby
from typing import TypeVar

from segmenter.cues.captions import COLONS
from segmenter.cues.values import has_word, kind_of, unit_of
from segmenter.page import TEXT
from segmenter.templates.columns.parts import Part, Record

_Value = TypeVar("_Value", bound=Hashable)

_SAMPLE = 24
_MOST = 0.8
_MAX_CONSTANT_CHARACTERS = 60
_MAX_NAMELESS = 6  # more like values in a row, with no captions, are a list
_FREE_TAGS = frozenset({TEXT, *"p ul ol blockquote pre span font a b i em strong code".split()})
_TYPED = frozenset({"date", "time", "price", "url", "email", "phone"})
_WORDED = frozenset({"words", "prose"})
_ITEM_TAGS = frozenset({"a", "li", "p", "dd", "img", "tr"})  # one of these beside another is likely more of the same


def join_repeats(slots: list[list[Part]], *, headed: bool, whole_pages: bool) -> list[list[Part]]:
    """Make one slot of each run of slots that hold more of the same."""
    joined: list[list[Part]] = []
    at = 0
    while at < len(slots):
        end = at + 1
        while end < len(slots) and _continues(slots[at], slots[end], headed):
            end += 1
        run = slots[at:end]
        if len(run) == 1 or not (headed or _is_open_ended(run) or _is_listed(run)):
            joined.append(slots[at])
            at += 1
            continue
        joined += _first_and_rest(run) if whole_pages and are_posts(run[0]) else [_as_one(run)]
        at = end
    return _join_passages(joined) if whole_pages else joined


def _join_passages(slots: list[list[Part]]) -> list[list[Part]]:
    """On detail pages, free text runs on until the next caption, in however many paragraphs and lines."""
    pages = max(map(len, slots), default=0)
    runs: list[list[list[Part]]] = []
    for slot in slots:
        bare = not any(part.caption or part.lead for part in slot)
        head = runs[-1][0] if runs else None
        if head and bare and _is_free_text(head) and _is_free_text(slot) and _runs_on(head, slot, pages):
            runs[-1].append(slot)
        else:
            runs.append([slot])
    joined: list[list[Part]] = []
    for (key, _), group in groupby(runs, key=lambda run: (run[0][0].key, run[0][0].caption or run[0][0].lead)):
        alike = list(group)
        if len(alike) > _MAX_NAMELESS and key[0] != "td" and all(len(run[0][0].texts) <= 3 for run in alike):
            alike = [[slot for run in alike for slot in run]]
        joined += [_as_one(run) if len(run) > 1 else run[0] for run in alike]
    return joined


def _is_free_text(slot: Sequence[Part]) -> bool:
    first = slot[0]
    if first.classes or first.tag not in _FREE_TAGS:
        return False
    inner = (leaf.text for part in slot[:3] for leaf in part.text_leaves(12)[1:])
    return not any(text[-1] in COLONS and len(text) < 30 for text in inner)


def _runs_on(head: Sequence[Part], slot: Sequence[Part], pages: int) -> bool:
    if is_constant(slot) and len(slot) > _MOST * pages:
        return False
    if _look(head) == "prose" and not head[0].lead:
        return len(slot) < pages or _look(slot) == "prose"
    return bool(head[0].caption) and len(slot) < len(head) and _look(slot) not in _TYPED


def is_constant(slot: Sequence[Part]) -> bool:
    """Whether nearly all records say the same few words here, but for a plural's ending."""
    texts = [part.short_text for part in slot[: 4 * _SAMPLE] if part.texts]
    if len(texts) < 2 or len(texts[0]) > _MAX_CONSTANT_CHARACTERS:
        return False
    stems = Counter(text[:5].casefold().rstrip("s") if text.isalpha() else text for text in texts)
    stem, count = stems.most_common(1)[0]
    return count > _MOST * len(texts) and has_word(stem) and len(set(texts)) <= 2 + len(texts) - count


def usual(values: Iterable[_Value]) -> _Value:
    listed = list(values)
    return listed[0] if 2 * listed.count(listed[0]) > len(listed) else Counter(listed).most_common(1)[0][0]


def _members(run: Sequence[Sequence[Part]]) -> list[list[Part]]:
    members: dict[Record, list[Part]] = {}
    for part in (part for slot in run for part in slot):
        members.setdefault(part.record, []).append(part)
    return [sorted(parts, key=lambda part: part.start) for parts in members.values()]


def _as_one(run: Sequence[Sequence[Part]]) -> list[Part]:
    return [Part.run(parts, whole=True) for parts in _members(run)]


def _first_and_rest(run: Sequence[Sequence[Part]]) -> list[list[Part]]:
    members = _members(run)
    return [[parts[0] for parts in members], [Part.run(parts[1:], whole=True) for parts in members if parts[1:]]]


def are_posts(slot: Sequence[Part]) -> bool:
    """Dated messages. The first of a thread is the record's own, and has its own fields."""
    texts = [leaf.text for leaf in slot[0].text_leaves(8)]
    dated = any(kind_of(text) == "date" or kind_of(text[-25:]) == "date" for text in texts)
    return len(texts) > 1 and dated and any(len(part.text) > 200 for part in slot[:_SAMPLE])


def _is_open_ended(run: Sequence[Sequence[Part]]) -> bool:
    """Records have different numbers of them. One optional plain line after another is rather a field of its own."""
    first = run[0][0]
    if len({len(slot) for slot in run}) == 1:
        return False
    return len(run) > 2 or bool(first.classes) or first.tag in _ITEM_TAGS or _look(run[0]) == "prose"


def _is_listed(run: Sequence[Sequence[Part]]) -> bool:
    """Paragraphs of running text, links with commas between them, or many links in a row."""
    first = run[0][0]
    if first.tag == "p":
        return all(_look(slot) == "prose" for slot in run)
    if not first.texts or not all(leaf.link for leaf in first.text_leaves(3)) or _look(run[0]) not in _WORDED:
        return False
    following = first.record.texts[first.texts.stop : first.texts.stop + 1]
    return len(first.texts) == 1 and (len(run) > 3 or any(leaf.text == "," for leaf in following))


def _continues(first: Sequence[Part], slot: Sequence[Part], headed: bool) -> bool:
    if first[0].tag in ("td", "th") or first[0].tag != slot[0].tag:
        return False
    first, fewer, slot = first[:_SAMPLE], len(slot) < len(first), slot[:_SAMPLE]
    if any(part.caption or part.lead for part in slot) or any(part.lead for part in first):
        return False
    if usual(part.classes for part in first) != usual(part.classes for part in slot):
        return False
    looks = _look(first), _look(slot)
    if looks == ("price", "price"):
        return False
    if headed and all(len(part.texts) == 1 for part in (*first, *slot)):
        if unit_of(first[0].text)[:4] != unit_of(slot[0].text)[:4] and looks[0] == looks[1]:
            return False
        return looks[0] == looks[1] or first[0].tag != TEXT or _TYPED.isdisjoint(looks)
    if not fewer and first[0].tag != "a" and (is_constant(first) or is_constant(slot)):
        return False
    if fewer and looks[0] == "prose" and looks[1] in _WORDED and first[0].tag in ("p", TEXT):
        return True
    return _resemblance(_habits(first), _habits(slot)) >= 0.5


def _look(slot: Sequence[Part]) -> str:
    return usual(part.look for part in slot[:_SAMPLE])


def _habits(slot: Sequence[Part]) -> Counter[object]:
    """How a slot's values look, what is around their first text, and what their numbers count."""
    habits: Counter[object] = Counter()
    openings = Counter(part.first_text.rstrip("0123456789") if len(part.texts) > 1 else "" for part in slot)
    opening, count = openings.most_common(1)[0]
    opening = opening if count > max(1, _MOST * len(slot)) and not slot[0].classes else ""
    for part in slot:
        leaf = next(iter(part.text_leaves(1)), None)
        inner = leaf.node.parent if leaf and not part.is_text else None
        dress = (inner.tag, inner.attrs.get("class")) if inner else None
        free = (leaf is not None and leaf.link is not None and leaf.link.depth >= part.node.depth) or (
            len(part.texts) > 1 and not (part.whole and part.is_text)
        )
        look = "words" if free or (part.look == "prose" and part.tag in _ITEM_TAGS - {"p"}) else part.look
        habits[look, dress, opening, unit_of(part.short_text)[:4]] += 1
    return habits


def _resemblance(one: Counter[object], other: Counter[object]) -> float:
    return sum(min(count / one.total(), other[habit] / other.total()) for habit, count in one.items())
