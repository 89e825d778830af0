"""A labelled page with its records written out again in another layout.

Labelled pages are mostly cards and tables with a link in every record. Users also bring lines of text, definition
lists, tables with stripes or with no links, and lists that headings and advertisements interrupt.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape

from segmenter.cues.markup.breaks import has_content
from segmenter.evaluation.cases import LabelledRecord
from segmenter.page import Page, Span
from segmenter.training.augment.cuts import in_place_of
from segmenter.training.pages import TrainingPage

Values = Sequence[str]  # one record's, as markup

_MAX_VALUES, _MAX_CHARACTERS = 5, 140
_COUNTS = (2, 3, 4, 6, 8, 10, 15, 25)
_FRAME = (
    '<nav><a href="/">Home</a> | <a href="/help">Help</a></nav><div><h1>Browse</h1>{}</div><footer>Open daily</footer>'
)
_CONSTANTS = ("New", "No notes", "Today")
_OWN_LINKS = ('<a href="{}">More</a>', '<a href="{}">Details</a>', '<a href="{}" title="View"><i></i></a>')
_OTHER_LINKS = (
    '<a href="/user/{0}">member{0}</a>',
    '<a href="/edit/{}" title="Edit"><i></i></a>',
    '<a href="/map/{}">Map</a>',
    '<a href="/pictures/{0}.jpg"><img src="/small/{0}.jpg"></a>',
)
_SEPARATORS = (" | ", " ~ ", " • ", " · ", " - ", ", ", " ")
_CAPTIONS = "Name Place Date Kind Status Reference Amount Owner Notes Size Source Group".split()
_GROUPS = ("A", "Recent", "Northern district", "2019", "Other entries", "Monday 4 May")
_INTRODUCTIONS = (
    "Results",
    "Found in the register",
    "Sorted by name",
    "Choose an entry to see more of it.",
    "Updated every night",
)
_ENDINGS = ("Page 1 of 1", '<a href="#top">Back to the top</a>', '<a href="/search">New search</a>', "End of the list")
_ADVERTS = ('<a href="https://ads.example.net/1">Save on maps</a>', "Sponsored", "Offer ends on 1 May")


@dataclass(frozen=True)
class Layout:
    record: Callable[[Values, int], str]  # from its values and its number
    between: str = ""
    holder: str = "div"
    aside: str = "<h3>{}</h3>"  # a heading among the records
    header: str = ""


def _lines(rng: random.Random) -> Layout:
    between = rng.choice(("<br>", "<br>", "<br><br>", "<hr>", "<p></p>"))
    return Layout(lambda values, _: "<br>".join(values), between, aside=rng.choice(("<h3>{}</h3>", "<p><b>{}</b></p>")))


def _mixed(rng: random.Random) -> Layout:
    """As on hand-written pages: each value is set off in a way of its own, and may be a paragraph."""
    joins = [rng.choice((" ", " - ", " - ", "<br>", "<br>", "<p>")) for _ in range(_MAX_VALUES + 2)]
    tags = [rng.choice(("", "", "b", "i", "font", "small")) for _ in joins]
    between = rng.choice(("<p>", "<hr>") if "<p>" in joins[:3] else ("<br>", "<br><br>", "<br><br>", "<p>", "<hr>"))

    def record(values: Values, _: int) -> str:
        marked = (f"<{tag}>{value}</{tag}>" if tag else value for tag, value in zip(tags, values, strict=False))
        return "".join(join + value for join, value in zip(["", *joins], marked, strict=False))

    return Layout(record, between, aside=rng.choice(("<h3>{}</h3>", "<p><b>{}</b></p>")))


def _blocks(rng: random.Random) -> Layout:
    tag = rng.choice(("p", "div"))
    first = rng.choice((tag, tag, "h4", f"{tag} class=lead"))
    is_named = rng.random() < 0.4
    openings = [f"{tag} class={name}" if is_named else tag for name in _CAPTIONS]

    def record(values: Values, _: int) -> str:
        blocks = (f"<{opening}>{value}</{tag}>" for opening, value in zip(openings, values[1:], strict=False))
        return f"<{first}>{values[0]}</{first.split()[0]}>{''.join(blocks)}"

    return Layout(record, rng.choice(("", "", "<hr>")), aside="<h2>{}</h2>")


def _one_line(rng: random.Random) -> Layout:
    separator = rng.choice(_SEPARATORS)
    between = rng.choice(("<br>", "<br>", separator)) if separator in _SEPARATORS[:4] else "<br>"
    return Layout(lambda values, _: separator.join(values), between)


def _preformatted(rng: random.Random) -> Layout:
    separator, between = rng.choice((("    ", "\n"), ("    ", "\n"), ("\n", "\n"), ("\n  ", "\n\n")))
    header = "    ".join(_CAPTIONS[:4]) + "<hr>" if separator.isspace() and rng.random() < 0.3 else ""
    return Layout(lambda values, _: separator.join(values), between, "pre", header=header)


def _definitions(rng: random.Random) -> Layout:
    separator = rng.choice(("</dd><dd>", "<br>", ", "))

    def record(values: Values, _: int) -> str:
        return f"<dt>{values[0]}</dt>" + (f"<dd>{separator.join(values[1:])}</dd>" if values[1:] else "")

    return Layout(record, holder="dl")


def _items(rng: random.Random) -> Layout:
    holder, tag = rng.choice((("ul", "li"), ("ol", "li"), ("div", "p"), ("div", "div")))
    separator = rng.choice((*_SEPARATORS, "<br>", "<br>", "<br>"))
    return Layout(lambda values, _: f"<{tag}>{separator.join(values)}</{tag}>", holder=holder)


def _cards(rng: random.Random) -> Layout:
    stripes = rng.choice((("", ""), ("", ""), (" odd", " even"), (" left", " right")))

    def record(values: Values, number: int) -> str:
        parts = "".join(f"<div class={name}>{value}</div>" for name, value in zip(_CAPTIONS, values, strict=False))
        return f'<div class="entry{stripes[number % 2]}">{parts}</div>'

    return Layout(record)


def _table(rng: random.Random, rows: int = 1) -> Layout:
    stripes = rng.choice(
        (("", ""), (" class=odd", " class=even"), (" class=light", " class=dark"), ("", " class=shade"))
    )
    cell = rng.choice(("<th>{}", "<th>{}", "<td><b>{}</b>", "<td>{}", ""))

    def record(values: Values, number: int) -> str:
        cells, opening = [f"<td>{value}</td>" for value in values], f"<tr{stripes[number % 2]}>"
        if rows > 1:
            return f"{opening}{''.join(cells[:2])}</tr>{opening}{''.join(cells[2:]) or '<td></td>'}</tr>"
        return f"{opening}{''.join(cells)}</tr>"

    header = cell and "<tr>" + "".join(cell.format(name) for name in rng.sample(_CAPTIONS, 4)) + "</tr>"
    return Layout(record, holder="table", aside="<tr><td colspan=4><b>{}</b></td></tr>", header=header)


def _thread(rng: random.Random) -> Layout:
    """Replies inside the entry that they answer, or entries whose tag is never closed."""
    tag, opening, closing = rng.choice((("li", "<ul>", "</ul>"), ("div", "<div>", "</div>"), ("div", "", "")))
    name = rng.choice(("", " class=entry")) if tag == "li" else " class=entry"
    depth = 0

    def record(values: Values, number: int) -> str:
        nonlocal depth
        level = rng.randint(0, depth + 1) if opening and number else depth + bool(number)
        before = opening if level > depth else f"</{tag}>{closing}" * (depth - level) + f"</{tag}>" * bool(number)
        depth = level
        return f"{before}<{tag}{name}><b>{values[0]}</b> {''.join(f'<p>{value}</p>' for value in values[1:])}"

    return Layout(record, holder="ul" if tag == "li" else "section", aside="")


# A layout is listed as often as it should be drawn.
_LAYOUTS: list[Callable[[random.Random], Layout]] = [_lines, _blocks, _mixed] * 3
_LAYOUTS += [_one_line, _preformatted, _definitions, _items, _cards, _table, _table, partial(_table, rows=2)]
_FRAMED_LAYOUTS = [*_LAYOUTS, _thread, _thread, _cards, _table]


def rewritten(
    source: TrainingPage, spans: Sequence[Span], rng: random.Random, *, linked: bool = True, framed: bool = True
) -> TrainingPage:
    """`spans` are the page's records. With `framed` the rest of the page stays, which takes far longer."""
    layout = rng.choice(_FRAMED_LAYOUTS if framed else _LAYOUTS)(rng)
    habits = _Habits.drawn(rng, linked)
    is_flat = layout.holder == "pre" or layout.between in _SEPARATORS
    parts, records = [], []
    for number, span in enumerate(spans[: rng.choice(_COUNTS)]):
        url = source.records[number].detail_url or source.page.resolve(f"/entry/{number}")
        url = url if linked and rng.random() >= habits.unlinked else None
        values = habits.values(source.page, span, url, number, rng, keep_empty=layout.holder == "table")
        before = ""
        if layout.aside and not is_flat and habits.headed and (not number or rng.random() < habits.headed):
            before = layout.aside.format(rng.choice(_GROUPS))
        if number and layout.aside and not layout.between and rng.random() < habits.advertised:
            before = layout.record(_ADVERTS[: habits.width], number) + before
        if before and layout.holder in ("table", "ul", "dl") and habits.extra_at:  # each group in a holder of its own
            before = f"</{layout.holder}></section><section><h2>{rng.choice(_GROUPS)}</h2><{layout.holder}>"
        parts.append(before + (written := layout.record(values, number)))
        records.append(LabelledRecord(_shown(layout, written), detail_url=url))
    markup = _framed(layout, layout.between.join(parts), rng)
    page = in_place_of(source.page, spans, markup) if framed else Page(_FRAME.format(markup), source.page.url)
    return TrainingPage("rewritten", page, records)


@dataclass(frozen=True)
class _Habits:
    """What the records of one list have in common. The last four are probabilities for each record."""

    width: int
    link: str  # the markup of a link that is a value of its own, if it is
    link_at: int
    extra: str  # a value that all records have: a constant, or a link that is not the record's own
    extra_at: int
    unlinked: float
    missing: float
    headed: float
    advertised: float

    @classmethod
    def drawn(cls, rng: random.Random, linked: bool) -> _Habits:
        link = rng.choice(_OWN_LINKS) if rng.random() < 0.2 else ""
        link_at = rng.choice((0, -1, -1, 2) if link else (0, 0, 0, 1, 1, 2, -1))
        extra = rng.choice(("", "", *_CONSTANTS, *(_OTHER_LINKS if linked else ())))
        rates = (rng.choice(options) for options in ((0, 0, 0.15, 0.3), (0, 0.3), (0, 0, 0, 0.25), (0, 0, 0, 0.1)))
        width = rng.randint(2, _MAX_VALUES)
        return cls(width, link, link_at, _maybe(extra, 0.7, rng), rng.choice((0, 1, 9)), *rates)

    def values(
        self, page: Page, span: Span, url: str | None, number: int, rng: random.Random, *, keep_empty: bool
    ) -> list[str]:
        texts = [leaf.text[:_MAX_CHARACTERS] for leaf in page.leaves[span.start : span.stop] if has_content(leaf)]
        values = [escape(text) for text in texts[: self.width]] or [f"Entry {number}"]
        at = min(self.link_at, len(values) - 1) % len(values)
        if url and self.link:
            at += self.link_at < 0
            values.insert(at, self.link.format(escape(url)))
        elif url:
            values[at] = f'<a href="{escape(url)}">{values[at]}</a>'
        if len(values) > 2 and rng.random() < self.missing and (lost := rng.randrange(len(values))) != at:
            values[lost : lost + 1] = [""] if keep_empty else []
        if self.extra:
            values.insert(self.extra_at, self.extra.format(number + 101))
        return values


def _framed(layout: Layout, body: str, rng: random.Random) -> str:
    """The list in its holder, often with a line above it and one below, which may share that holder."""
    above, below = (_maybe(rng.choice(texts), 0.5, rng) for texts in (_INTRODUCTIONS, _ENDINGS))
    if layout.holder == "div" and rng.random() < 0.5:
        if "<br>" in layout.between or layout.between == "<hr>":
            return f"<div>{above and above + layout.between}{body}{below and layout.between + below}</div>"
        return f"<div>{above and f'<p>{above}</p>'}{body}{below and f'<p>{below}</p>'}</div>"
    return f"<p>{above}</p><section><{layout.holder}>{layout.header}{body}</{layout.holder}></section><p>{below}</p>"


def _maybe(text: str, probability: float, rng: random.Random) -> str:
    return text if rng.random() < probability else ""


def _shown(layout: Layout, record: str) -> str:
    return Page(f"<{layout.holder}>{record}</{layout.holder}>").text()
