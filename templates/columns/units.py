"""The children of like parts, regrouped so that each is one thing: a sentence, a list, a value with its caption."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

from segmenter.cues.captions import COLONS, could_be_caption, split_caption
from segmenter.cues.values import has_word
from segmenter.page import Gap
from segmenter.templates.columns.parts import HEADINGS, Part
from segmenter.templates.columns.repeats import are_posts
from segmenter.templates.columns.sentences import join_sentences
from segmenter.templates.columns.wording import Wording

_NEVER_OPENED = frozenset("tr td del s strike".split())
_LABEL_CLASS = re.compile(r"(?:field|attr\w*|spec\w*|prop\w*|info|meta|data|detail\w*)[-_]+label$", re.IGNORECASE)
_SUBHEADINGS = HEADINGS - {"h1"}
_CONJUNCTIONS = frozenset("and und et y en och og и".split())
_LONG_RUN = 12  # more like siblings than this are a list inside the record, and too many to align


def units_of(parts: Sequence[Part], wording: Wording) -> list[list[Part]]:
    """For each of these like parts, the units that it consists of."""
    rows = _unwrap([part.children() for part in parts])
    if all(len(row) <= 1 for row in rows) or any(unit.column >= 0 for row in rows for unit in row[:1]):
        return rows
    if any(unit.gap < Gap.BLOCK for row in rows for unit in row[1:]):
        rows = join_sentences(rows, wording)
    rows = [_open_pairs(row, wording) for row in rows]
    captions = [[_caption(row, at, wording) for at in range(len(row))] for row in rows]
    inline = _inline_captions(rows, captions)
    rows = [_bind_captions(row, said, inline) if any(said) else row for row, said in zip(rows, captions, strict=True)]
    if wording.whole_pages:
        rows = [_fill_lines(row) for row in rows]
    rows = [[unit for unit in row if not _is_separator(unit)] or row for row in rows]
    for row in rows:
        _mark_leads(row, wording)
    return [_join_long_runs(row, wording) for row in rows]


def _is_separator(unit: Part) -> bool:
    return unit.is_text and not unit.caption and (unit.first_text in _CONJUNCTIONS or not has_word(unit.text))


def _unwrap(rows: list[list[Part]]) -> list[list[Part]]:
    """Open a wrapper that only some records have around what the others show bare, such as a link."""
    keys = [{unit.key for unit in row} for row in rows]
    if keys.count(keys[0]) == len(keys):
        return rows
    holders = Counter(key for row in keys for key in row)
    optional = {key for key, count in holders.items() if count < len(rows)}
    if len(optional) < 2:
        return rows
    beside: defaultdict[object, set[object]] = defaultdict(set)
    for present in {frozenset(row & optional) for row in keys if len(row) <= 4 * _LONG_RUN}:
        for key in present:
            beside[key] |= present

    def opened(unit: Part) -> list[Part]:
        if unit.key not in optional or unit.size < 2 or unit.members or unit.tag in _NEVER_OPENED:
            return [unit]
        inner = unit.children()
        bare = (one for one in inner if one.key in optional and one.key not in beside[unit.key] and not one.is_text)
        return inner if 2 * sum(one.size for one in bare) > unit.size else [unit]

    return [[one for unit in row for one in opened(unit)] for row in rows]


def _open_pairs(row: list[Part], wording: Wording) -> list[Part]:
    """Where like siblings each hold a caption and a value, as in a table of properties, take the captioned values."""
    if len(row) < 2 or len([unit for unit in row if len(unit.texts) > 1]) < 2:
        return row
    pairs = {at: pair for at, unit in enumerate(row) if (pair := _pair(unit))}
    captions = [caption.text for caption, _ in pairs.values()]
    tags = {(row[at].tag, caption.tag) for at, (caption, _) in pairs.items()}
    known = sum(map(wording.recurs if wording.whole_pages or wording.alone else wording.is_template, captions))
    if len(set(captions)) < max(2, 0.8 * len(pairs)) or len(tags) > 1 or 2 * len(pairs) < len(row):
        return row
    if 2 * known <= len(pairs) or (wording.alone and row[min(pairs)].tag != "tr" and len(pairs) < 3):
        return row
    for caption, value in pairs.values():
        value.caption = caption.text.rstrip(f"{COLONS} ")
    return [pairs[at][1] if at in pairs else unit for at, unit in enumerate(row)]


def _pair(unit: Part) -> tuple[Part, Part] | None:
    """The caption and the value of a part that has just these. A figure may stand above its label."""
    if unit.members or not unit.texts or not 2 <= len(unit.node.children) <= 3:
        return None
    inner = [one for one in unit.children() if one.tag == "td" or one.texts]
    if len(inner) != 2:
        return None
    caption, value = inner[::-1] if _is_label(inner[1]) and not _is_label(inner[0]) else inner
    if len(caption.texts) != 1 or caption.is_text or not could_be_caption(caption.text):
        return None
    link = caption.text_leaves()[0].link
    return None if link and link.depth >= unit.node.depth else (caption, value)


def _is_label(part: Part) -> bool:
    return any(name.lower().endswith("label") for name in part.classes)


def _caption(row: Sequence[Part], at: int, wording: Wording) -> str:
    unit = row[at]
    if len(row) == 1 or unit.caption or not 0 < len(unit.texts) <= 2:
        return ""
    return wording.caption(unit) or _term(row, at, wording)


def _inline_captions(rows: Sequence[Sequence[Part]], captions: Sequence[Sequence[str]]) -> set[str]:
    """The captions whose value usually stands on the same line. If that line ends, the value is missing."""
    if not any(map(any, captions)):
        return set()
    balance: Counter[str] = Counter()
    for row, said in zip(rows, captions, strict=True):
        for at, caption in enumerate(said):
            if caption:
                balance[caption] += -1 if _ends_line(row, at) else 1
            elif row[at].is_text:
                balance[split_caption(row[at].first_text)[0]] += 1
    return set(+balance)


def _bind_captions(row: Sequence[Part], captions: Sequence[str], inline: set[str]) -> list[Part]:
    """Take captions out, and give each to the unit after it."""
    units: list[Part] = []
    caption = ""
    for at, (unit, said) in enumerate(zip(row, captions, strict=True)):
        if said:
            caption = "" if said in inline and _ends_line(row, at) else said
        elif not (caption and unit.is_text and not has_word(unit.first_text) and len(unit.texts) == 1):
            if caption and (unit.texts or unit.tag in ("td", "dd") or _ends_line(row, at)):
                unit.caption, caption = unit.caption or caption, ""
            units.append(unit)
    return units


def _ends_line(row: Sequence[Part], at: int) -> bool:
    return at + 1 == len(row) or row[at + 1].gap > Gap.SPACE


def _term(row: Sequence[Part], at: int, wording: Wording) -> str:
    """The text of a `dt` or `th` that names the value beside it, and of a caption whose colon starts the value."""
    if at + 1 == len(row) or len(row[at].texts) != 1:
        return ""
    unit, value = row[at], row[at + 1]
    if len(row) == 2 and value.texts and any(map(_LABEL_CLASS.search, unit.classes)):
        return unit.text if could_be_caption(unit.text) else ""
    # In a list, a `dt` or `th` that no other record has is the record's title.
    known = wording.recurs(unit.text) or (wording.whole_pages and unit.tag in ("dt", "th"))
    if not known or not could_be_caption(unit.text):
        return ""
    if value.is_text and value.first_text[0] in COLONS and value.gap <= Gap.SPACE:
        return unit.text
    if wording.alone and wording.whole_pages and unit.tag in _SUBHEADINGS:
        # With no other page to show that it is constant, a subheading is taken to name what follows.
        return unit.text if value.tag not in HEADINGS and unit.record.title[:10] not in unit.text else ""
    named = (unit.tag, value.tag) == ("dt", "dd") or (
        (unit.tag, value.tag) == ("th", "td") and (at == 0 or row[at - 1].tag == "td")
    )
    return unit.text if named and not unit.text_leaves()[0].link else ""


def _fill_lines(row: list[Part]) -> list[Part]:
    """On a detail page, a caption's value is all the rest of its line."""
    runs: list[list[Part]] = []
    for unit in row:
        open_line = runs and runs[-1][0].caption and runs[-1][0].gap <= Gap.SPACE and unit.gap <= Gap.SPACE
        if open_line and not unit.caption and unit.size and not any(colon in unit.first_text for colon in COLONS):
            runs[-1].append(unit)
        else:
            runs.append([unit])
    return [run[0] if len(run) == 1 else Part.run(run, whole=True) for run in runs]


def _mark_leads(row: Sequence[Part], wording: Wording) -> None:
    """Words and a colon that start a text are a caption if most records have them, or its siblings have others."""
    leads = [(unit, *found) for unit in row if not unit.caption and (found := wording.lead(unit))]
    if not leads:
        return
    captions = Counter(key for key, _ in {(unit.key, caption) for unit, caption, _ in leads})
    captioned = len(leads) > 1 or any(unit.caption for unit in row)
    for unit, caption, usual in leads:
        if usual or captions[unit.key] > 1 or (wording.whole_pages and (wording.alone or captioned)):
            unit.lead = caption


def _join_long_runs(row: list[Part], wording: Wording) -> list[Part]:
    if len(row) <= _LONG_RUN:
        return row
    units: list[Part] = []
    for _, group in groupby(row, key=lambda unit: (unit.key, unit.caption, unit.lead)):
        run = list(group)
        if len(run) <= _LONG_RUN or run[0].tag in ("td", "th"):
            units += run
        elif wording.whole_pages and are_posts(run):
            units += [run[0], Part.run(run[1:], whole=True)]
        else:
            units.append(Part.run(run, whole=True))
    return units
