"""The children of like parts, regrouped so that each is one thing: a sentence, a list, a value with its caption."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

from segmenter.page import Gap
from segmenter.templates.columns.kinds import COLONS, could_be_caption, has_word
from segmenter.templates.columns.parts import Part
from segmenter.templates.columns.sentences import join_sentences
from segmenter.templates.columns.wording import Wording

_NEVER_OPENED = frozenset("tr td del s strike".split())
_LABEL_CLASS = re.compile(r"(?:field|attr\w*|spec\w*|prop\w*|info|meta|data|detail\w*)[-_]+label$", re.IGNORECASE)
_CONJUNCTIONS = frozenset("and und et y en och og и".split())
_LONG_RUN = 12  # more like siblings than this are a list inside the record, and too many to align


def units_of(parts: Sequence[Part], wording: Wording) -> list[list[Part]]:
    """For each of these like parts, the units that it consists of."""
    rows = _unwrap([part.children() for part in parts])
    if all(len(row) <= 1 for row in rows) or any(unit.column >= 0 for row in rows for unit in row[:1]):
        return rows
    if any(unit.gap <= Gap.LINE for row in rows for unit in row[1:]):
        rows = join_sentences(rows, wording)
    rows = [_bind_captions(_open_pairs(row, wording), wording) for row in rows]
    if wording.whole_pages:
        rows = [_fill_lines(row) for row in rows]
    rows = [[unit for unit in row if not _is_separator(unit)] or row for row in rows]
    for row in rows:
        _mark_leads(row, wording)
    return [_join_long_runs(row) for row in rows]


def _is_separator(unit: Part) -> bool:
    return unit.is_text and not unit.caption and (unit.first_text in _CONJUNCTIONS or not has_word(unit.text))


def _unwrap(rows: list[list[Part]]) -> list[list[Part]]:
    """Open a wrapper that only some records have around what the others show bare, such as a link."""
    keys = [{unit.key for unit in row} for row in rows]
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
    if sum(len(unit.texts) > 1 for unit in row) < 2:
        return row
    pairs = {at: pair for at, unit in enumerate(row) if (pair := _pair(unit))}
    captions = [caption.text for caption, _ in pairs.values()]
    tags = {(row[at].tag, caption.tag) for at, (caption, _) in pairs.items()}
    known = sum(wording.alone or wording.is_template(text) for text in captions)
    if len(set(captions)) < max(2, 0.8 * len(pairs)) or len(tags) > 1 or 2 * len(pairs) < len(row):
        return row
    if 2 * known <= len(pairs) or (wording.alone and row[min(pairs)].tag != "tr" and len(pairs) < 3):
        return row
    for caption, value in pairs.values():
        value.caption = caption.text.rstrip(f"{COLONS} ")
    return [pairs[at][1] if at in pairs else unit for at, unit in enumerate(row)]


def _pair(unit: Part) -> tuple[Part, Part] | None:
    if unit.members or not unit.texts or not could_be_caption(unit.first_text):
        return None
    inner = [one for one in unit.children() if one.tag == "td" or one.texts]
    if len(inner) != 2 or len(inner[0].texts) != 1 or inner[0].is_text or inner[0].text_leaves()[0].link:
        return None
    return inner[0], inner[1]


def _bind_captions(row: list[Part], wording: Wording) -> list[Part]:
    """Take captions out, and give each to the unit after it."""
    units: list[Part] = []
    caption = ""
    for at, unit in enumerate(row):
        if len(row) > 1 and not unit.caption and (said := wording.caption(unit) or _term(row, at, wording)):
            caption = said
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
    if not could_be_caption(unit.text) or not wording.recurs(unit.text):
        return ""
    if value.is_text and value.first_text[0] in COLONS and value.gap <= Gap.SPACE:
        return unit.text
    if len(row) == 2 and value.texts and any(map(_LABEL_CLASS.search, unit.classes)):
        return unit.text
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
    captions = Counter(key for key, _ in {(unit.key, caption) for unit, caption, _ in leads})
    captioned = len(leads) > 1 or any(unit.caption for unit in row)
    for unit, caption, usual in leads:
        if usual or captions[unit.key] > 1 or (wording.whole_pages and (wording.alone or captioned)):
            unit.lead = caption


def _join_long_runs(row: list[Part]) -> list[Part]:
    if len(row) <= _LONG_RUN:
        return row
    units: list[Part] = []
    for _, group in groupby(row, key=lambda unit: (unit.key, unit.caption, unit.lead)):
        run = list(group)
        units += [Part.run(run, whole=True)] if len(run) > _LONG_RUN and run[0].tag not in ("td", "th") else run
    return units
