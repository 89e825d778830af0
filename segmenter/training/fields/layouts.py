"""Labelled values laid out anew. Few labelled pages are flat or bare of classes, and many pages of users are."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from html import escape

from segmenter.page import Page

Cells = Mapping[str, str]

_MAX_CHARACTERS = 60
_MISSING = 0.1  # of the values
_RECORDS = (1, 2, 3, 4, 6, 8, 12, 12)
# What stands around a record, and between its values.
_LINES = (
    *(("<div>{}</div>", between) for between in ("<br>", "<br>", " | ", " ~ ", " • ", " · ")),
    *(("<pre>{}</pre>", between) for between in ("\n", "    ")),
    *((f"<div><{tag}>{{}}</{tag}></div>", f"</{tag}><{tag}>") for tag in ("p", "div")),
)
_INLINE = ("b", "i", "span", "span", "em", "small")
_CAPTIONED = (
    ("<div>{}</div>", "<div><span>{}</span> <span>{}</span></div>"),
    ("<div>{}</div>", "<div class=fact><div class=a>{}</div><div class=b>{}</div></div>"),
    ("<div>{}</div>", "<h4>{}</h4><p>{}</p>"),
    ("<ul>{}</ul>", "<li><b>{}</b> {}</li>"),
    ("<dl>{}</dl>", "<dt>{}<dd>{}"),
    ("<p>{}</p>", "{}: {}<br>"),
    ("<p>{}</p>", "<b>{}:</b> {}<br>"),
    ("<table>{}</table>", "<tr><td>{}<td>{}"),
)


def variants(seed: str, labelled: Sequence[Cells]) -> Iterator[tuple[Page, list[Cells]]]:
    """Pages whose body's children are records, with their cells."""
    rng = random.Random(seed)
    for layout in (_lines, _inline, _captioned):
        rows: list[Cells] = [
            {name: text for name, text in row.items() if 0 < len(text) < _MAX_CHARACTERS and rng.random() > _MISSING}
            for row in labelled[: rng.choice(_RECORDS)]
        ]
        if (rows := [row for row in rows if row]) and max(map(len, rows)) > 2:
            yield Page("".join(layout(rows, rng)), "https://example.org/"), rows


def _lines(rows: Sequence[Cells], rng: random.Random) -> Iterator[str]:
    (around, between), linked = rng.choice(_LINES), rng.choice([*rows[0], ""])
    for number, row in enumerate(rows):
        marked = (
            f"<a href=/{number}>{escape(text)}</a>" if name == linked and rng.random() > 2 * _MISSING else escape(text)
            for name, text in row.items()
        )
        yield around.format(between.join(marked))


def _inline(rows: Sequence[Cells], rng: random.Random) -> Iterator[str]:
    names = dict.fromkeys(name for row in rows for name in row)
    tags, ends = ({name: rng.choice(own) for name in names} for own in (_INLINE, (" ", " ", " ", "<br>", " | ")))
    for row in rows:
        parts = (f"{ends[name]}<{tags[name]}>{escape(text)}</{tags[name]}>" for name, text in row.items())
        yield f"<div>{''.join(parts)}</div>"


def _captioned(rows: Sequence[Cells], rng: random.Random) -> Iterator[str]:
    around, fact = rng.choice(_CAPTIONED)
    for row in rows:
        facts = (
            fact.format(name.replace("_", " ").capitalize(), escape(text))
            for name, text in row.items()
            if name != "title"
        )
        yield f"<div><h3>{escape(row.get('title', ''))}</h3>{around.format(''.join(facts))}</div>"
