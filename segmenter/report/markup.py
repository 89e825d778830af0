"""The report's small pieces of HTML. Cells are markup; `note` and `short` take text."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape
from urllib.parse import unquote

from segmenter.page.urls import is_web

_URL_CHARACTERS = 36
_COLOURS = 6


def row(cells: Iterable[str], tag: str = "td") -> str:
    return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"


def grid(header: Iterable[str], rows: Iterable[Iterable[str]], classes: str = "") -> str:
    return f'<div class="scroll"><table class="{classes}">{row(header, "th")}{"".join(map(row, rows))}</table></div>'


def note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>'


def short(text: str, most: int) -> str:
    """The text, cut to so many characters, with all of it as its tooltip. A long URL loses its host and more."""
    if len(text) <= most:
        return escape(text)
    if is_web(text):
        host, slash, path = unquote(text).partition("//")[2].partition("/")
        end = (slash + path if path else host)[1 - most :]
        cut = "…" + end[max(end.find("/", 0, most // 2), 0) :]
    else:
        cut = text[: most - 1] + "…"
    return f'<span title="{escape(text)}">{escape(cut)}</span>'


def value(text: str, most: int) -> str:
    """A cell of the table. URLs get less room than words."""
    return short(text, _URL_CHARACTERS if is_web(text) else most)


def colour(number: int) -> str:
    """The class that colours a record."""
    return f"r{number % _COLOURS}"


def badge(number: int | None) -> str:
    return "" if number is None else f'<b class="number {colour(number)}">{number}</b>'


def mark(is_right: bool) -> str:
    return '<b class="right" title="right">✓</b>' if is_right else '<b class="wrong" title="wrong">✗</b>'
