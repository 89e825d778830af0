"""Repeated values, such as tags, authors and paragraphs, which make one column."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from segmenter.templates.columns.kinds import has_word, look_of, split_caption, unit_of
from segmenter.templates.columns.parts import Part, Record

_SAMPLE = 40
_MOST = 0.8
_MAX_CONSTANT_CHARACTERS = 60
_TYPED = frozenset({"date", "time", "price", "url", "email", "phone"})
_CONJUNCTIONS = frozenset("and und et y e en och og i и".split())


def join_repeats(slots: list[list[Part]], headed: bool) -> list[list[Part]]:
    """Make one slot of a run of like slots that records fill to different lengths, or that share a table header."""
    joined: list[list[Part]] = []
    at = 0
    while at < len(slots):
        run, end = [slots[at]], at + 1
        for following in range(at + 1, len(slots)):
            if is_separator(slots[following]):
                continue
            if not _continues(run[0], slots[following], headed):
                break
            run.append(slots[following])
            end = following + 1
        if len(run) > 1 and (headed or len({len(slot) for slot in run}) > 1 or _is_listed(slots[at:end])):
            members: dict[Record, list[Part]] = {}
            for part in (part for slot in run for part in slot):
                members.setdefault(part.record, []).append(part)
            joined.append([Part.run(parts, whole=True) for parts in members.values()])
            at = end
        else:
            joined.append(slots[at])
            at += 1
    return joined


def is_separator(slot: Sequence[Part]) -> bool:
    return all(part.is_text and (not has_word(part.text) or part.text in _CONJUNCTIONS) for part in slot)


def is_constant(slot: Sequence[Part]) -> bool:
    """Whether nearly all records say the same few words here, but for a plural's ending."""
    texts = Counter(part.short_text.casefold().rstrip("s") for part in slot[: 4 * _SAMPLE] if part.texts)
    if texts.total() < 2:
        return False
    text, count = texts.most_common(1)[0]
    return count > _MOST * texts.total() and has_word(text) and len(text) <= _MAX_CONSTANT_CHARACTERS


def _is_listed(slots: Sequence[Sequence[Part]]) -> bool:
    """Links with commas between them, or running text in several paragraphs."""
    if slots[0][0].tag == "p":
        return all(_usual_look(slot) == "prose" for slot in slots)
    return slots[0][0].tag == "a" and slots[1][0].short_text == ","


def _continues(first: Sequence[Part], slot: Sequence[Part], headed: bool) -> bool:
    if first[0].tag in ("td", "th") or _usual_key(first) != _usual_key(slot) or any(part.caption for part in slot):
        return False
    looks = _usual_look(first), _usual_look(slot)
    if looks == ("price", "price") or _is_self_captioned(first) or _is_self_captioned(slot):
        return False
    if headed and all(len(part.texts) == 1 for part in (*first, *slot)):
        return looks[0] == looks[1] or _TYPED.isdisjoint(looks)
    if len(slot) == len(first):
        if is_constant(first) or is_constant(slot):
            return False
        if looks[0] != looks[1]:
            return False
    elif looks[0] == "prose" and looks[1] in ("prose", "words") and 2 * len(slot) < len(first):
        return True
    return _resemblance(_habits(first), _habits(slot)) >= 0.5


def _is_self_captioned(slot: Sequence[Part]) -> bool:
    captions = Counter(split_caption(part.short_text)[0] for part in slot[:_SAMPLE])
    caption, count = captions.most_common(1)[0]
    return bool(caption) and count > max(1, _MOST * captions.total())


def _usual_key(slot: Sequence[Part]) -> object:
    return Counter(part.key for part in slot[:_SAMPLE]).most_common(1)[0][0]


def _usual_look(slot: Sequence[Part]) -> str:
    return Counter(part.look for part in slot[:_SAMPLE]).most_common(1)[0][0]


def _habits(slot: Sequence[Part]) -> Counter[object]:
    """How a slot's values look, what is around their first text, and what their numbers count."""
    habits: Counter[object] = Counter()
    opening = _shared_opening(slot)
    for part in slot[:_SAMPLE]:
        leaf = next(iter(part.text_leaves(1)), None)
        inner = leaf.node.parent if leaf and not part.is_text else None
        dress = (inner.tag, inner.attrs.get("class")) if inner else None
        look = look_of(part.first_text) if part.tag == "a" else part.look
        habits[look, dress, opening, unit_of(part.short_text)[:4]] += 1
    return habits


def _shared_opening(slot: Sequence[Part]) -> str:
    """The text that the slot's parts start with and go on from, if they agree on one."""
    openings = Counter(part.first_text if len(part.texts) > 1 else "" for part in slot[:_SAMPLE])
    opening, count = openings.most_common(1)[0]
    return opening if count > max(1, _MOST * openings.total()) else ""


def _resemblance(one: Counter[object], other: Counter[object]) -> float:
    return sum(min(count / one.total(), other[habit] / other.total()) for habit, count in one.items())
