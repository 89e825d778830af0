"""What a page says of the rows that it does not show: its place among them, a cap, a grid's size, a list that grows."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from segmenter.cues.controls.controls import control_type
from segmenter.cues.markup.table_rows import is_row
from segmenter.cues.paging.words import page_number
from segmenter.cues.status.notices import read_notices, stated_total
from segmenter.cues.status.obstacles import is_subject
from segmenter.lazy import regex
from segmenter.page import Gap, Leaf, Node, Page, Span
from segmenter.page.data.embedded import scripts_in
from segmenter.page.page import join_leaves

_BEFORE, _AFTER = 40, 15  # leaves round the list, where its notices stand
BESIDE = 15  # leaves between the records and their pager
_LONGEST_LINE = 300
TOTAL_HEADERS = ("x-total-count", "x-total", "x-wp-total", "total-count", "content-range")
_HITS = r"(?:results?|match(?:es)?|records?|hits|rows|items|entries)"
_CUT_OFF = regex(
    rf"too many (?:\w+ )?{_HITS}|(?:matche[sd]|returned|found|produced) too many|{_HITS} (?:\w+ ){{0,2}}(?:truncated"
    rf"|capped)|(?:max(?:imum)?\.? (?:number of )?{_HITS}|{_HITS} limit) (?:\w+ ){{0,3}}(?:reached|exceeded)"
    rf"|not all (?:\w+ )?{_HITS} (?:are|can|could|shown|displayed)"
    rf"|(?:sign|log) ?(?:in|up) to (?:see|view) (?:more|all|the rest of the) (?:\w+ )?{_HITS}"
    r"|zu viele (?:treffer|ergebnisse)|trop de r[ée]sultats"
    r"|demasiados resultados|troppi risultati|te veel resultaten|muitos resultados|zbyt wiele wynik"
    r"|слишком много (?:результат|совпад)|多すぎ|结果过多"
)
# These count only beside the very number of rows that the run has.
_BEFORE_COUNT = (
    r"(?:first|top|only|limited to|limit of|maximum(?: of)?|max\.?|at most|up to|capped at|more than|over|latest"
    r"|most recent|ersten?|nur|maximal|mehr als|begrenzt auf|seulement|seule?s les|limit[ée]e?s? [àa]|plus de"
    r"|primer[oa]s|solo|más de|prim[ie]|primeir[oa]s|apenas|eerste|maximaal|meer dan|första|første|pierwsz\w+|prvních"
    r"|первые|только|более|ilk|最初の|上位|前)"
)
_AFTER_COUNT = r"(?:\+|premi[eè]re?s|primer[oa]s|件まで|件のみ)"
_OF_SHOWING = regex(
    rf"show|display|viewing|list|return|limit|found|refine|narrow|{_HITS}|zeig|treffer|ergebnis|affich|r[ée]sult|muestr|mostr"
    r"|risultat|exib|getoond|weergegeven|visa|vis|wyświetl|wynik|zobraz|показ|результат|göster|表示|显示"
)
_OF_SEVERAL = regex(r"per page|a page|each page|pro seite|par page|por p[aá]gina|best|popular|days?\b|years?\b")
_BARE_TOTAL = regex(r"(?:total:? )?(?!(?:19|20)\d\d )(\d[\d,]{0,9})(?: ([^\W\d]+s))?(?: in all| (?:in )?total)?\.?")
_COUNTED_HEADING = regex(r"[^\d()]{2,60}(?:s|en) ?\((?!(?:1[5-9]|20)\d\d\))(\d{1,6}|\d{1,3}(?:,\d{3})+)\)")
_THE_REST = regex(r"\W*(?:(?:view|see|show) all (\d[\d,]{0,9})(?: [^\W\d]+)?|and \d[\d,]* more)\W*", re.IGNORECASE)
_JUST_UNDER = 2  # leaves
_PAGE_COUNT = regex(r"data-(?:(?:total|max(?:-?num)?|num)[-_]?pages?|last[-_]?page|page[-_]?count)")
_SENTINEL = regex(r"sentinel|infinite|endless|load-?_?more|scroll-?_?(?:trigger|loader|anchor|status)|lazy-?list", re.I)
_LONGEST_LOADER = 5_000  # characters; a longer script is a library, which can do all these things
_ON_SCROLL = regex(r"IntersectionObserver|[\"']scroll[\"']|onscroll|\.scroll\(")
_FETCHES = regex(r"\bfetch\(|XMLHttpRequest|\$\.(?:get|ajax|post)|axios")
_COUNTS_PAGES = regex(r"\b(?:page|offset|cursor|start|skip|from|after)\w*\s*(?:[=:]|\+\+|\+=)", re.IGNORECASE)
_LOADING_MORE = regex(r"loading more|scroll (?:down )?(?:for|to (?:load|see)) more", re.IGNORECASE)
_THE_END = regex(
    r"\bno (?:more|further)\b|\bend of\b|\bthat.?s (?:all|everything|it)\b|reached the end"
    r"|\ball (?:\w+ ){0,2}(?:loaded|shown)|nothing (?:more|else|left)|keine weiteren|plus (?:de|d.autres) |no hay más"
    r"|não há mais|nessun altro|geen \w+ meer|brak (?:więcej|kolejnych)|больше нет|没有更多|これ以上",
    re.IGNORECASE,
)
_OF = r"(?:of|von|sur|de|di|van|z|av|из|/)"
_PAGE_OF = regex(rf"\b(?:page|seite|p[aá]gina|strona|sida|страница) (\d{{1,6}}) ?{_OF} ?(\d{{1,6}})\b", re.I)
_PAGE_BOX = regex(r"\bpage:? (?:of|/) ?(\d{1,6})\b", re.IGNORECASE)
_BARE_PLACE = regex(rf"(\d{{1,6}})? ?{_OF} ?(\d{{1,6}})")
_RANGE = regex(rf"\d ?[-–] ?\d+ {_OF} \d")


def total_rows(page: Page, spans: Sequence[Span]) -> int | None:
    """How many records there are in all, by the page's words, its grid or its response."""
    stated = (value for name, value in page.headers.items() if name in TOTAL_HEADERS and "bytes" not in value)
    header = next(filter(str.isdecimal, (value.rpartition("/")[2] for value in stated)), "")
    # A grid in pages may count the rows of one page alone.
    return max(_grid_rows(page, spans), stated_total(page) or 0) or (int(header[:12]) if header else None)


def _grid_rows(page: Page, spans: Sequence[Span]) -> int:
    """The records that the grid states, less the rows of headings, which `aria-rowcount` counts too."""
    if (grid := _grid_stating("aria-rowcount", page, spans)) is None:
        return 0
    rows = filter(is_row, page.nodes[grid.index : grid.end])
    others = {row.attrs.get("aria-rowindex") or row for row in rows if not spans[0].start <= row.start < spans[-1].stop}
    return int(grid.attrs["aria-rowcount"][:12]) - len(others)


def _grid_stating(count: str, page: Page, spans: Sequence[Span]) -> Node | None:
    above = page.leaves[spans[0].start].node.ancestors() if spans else ()
    return next((node for node in above if node.attrs.get(count, "").isdecimal()), None)


def missing_columns(page: Page, spans: Sequence[Span]) -> tuple[int, int] | None:
    """How many columns the records' grid shows and how many it says that it has, if it shows only some."""
    if (grid := _grid_stating("aria-colcount", page, spans)) is None:
        return None
    cells = (
        node for node in page.nodes[grid.index : grid.end] if node.attrs.get("role") not in ("columnheader", "row")
    )
    shown = {cell.attrs["aria-colindex"] for cell in cells if "aria-colindex" in cell.attrs}
    stated = int(grid.attrs["aria-colcount"][:9])
    return (len(shown), stated) if 0 < len(shown) < stated else None


def has_counted_grid(page: Page) -> bool:
    """Whether a grid states its number of rows, as one does that shows only those in view."""
    return "aria-rowcount" in page.html


def row_indexes(page: Page, spans: Sequence[Span]) -> list[str]:
    """Each record's `aria-rowindex`, or ""."""
    if "aria-rowindex" not in page.html:
        return [""] * len(spans)
    above = (page.leaves[span.start].node.ancestors() for span in spans)
    return [next((up.attrs["aria-rowindex"] for up in ups if "aria-rowindex" in up.attrs), "") for ups in above]


def cap_notice(page: Page, spans: Sequence[Span], count: int) -> str | None:
    """The line near the list that says that the site gives no more than the `count` rows that were read."""
    number = rf"(?<![\d.,]){f'{count:,}'.replace(',', '[., ]?')}(?![.,]?\d)"
    start, stop = spans[0].start, spans[-1].stop
    above = _lines(page.leaves[max(start - _BEFORE, 0) : start])
    for line in (*above, *_lines(page.leaves[stop : stop + _AFTER])):
        text = line.lower()
        if _CUT_OFF.search(text):
            return line
        if str(count)[-3:] in text and _OF_SHOWING.search(text) and not _OF_SEVERAL.search(text):
            part = re.search(rf"(?<![-–\d] )(?<![-–])(?<!to )(?<!page ){number} (?:\w+ )?(?:out )?of (\d[\d,]*)", text)
            if part and int(part[1].replace(",", "")) <= count:
                continue
            if part or re.search(rf"{_BEFORE_COUNT} ?{number}|{number} ?{_AFTER_COUNT}", text):
                return line
    for leaf in page.leaves[stop : stop + _JUST_UNDER]:
        if (rest := _THE_REST.fullmatch(leaf.text)) and (not rest[1] or int(rest[1].replace(",", "")) > count):
            return leaf.text
    return next(
        (line for line in above if _counts_more(page, line.lower(), count)), _counted_heading(page, start, count)
    )


def _counted_heading(page: Page, start: int, count: int) -> str | None:
    """The heading right above the list, if it counts more rows, as "Permits (87)" does. A facet's has its own list."""
    near = (node for node in page.find("h1", "h2", "h3", "h4", "caption") if start - BESIDE <= node.stop <= start)
    heading = max(near, key=lambda node: node.stop, default=None)
    match = heading and _COUNTED_HEADING.fullmatch(page.text_of(heading))
    return match[0] if match and int(match[1].replace(",", "")) > count else None


def too_many_notice(page: Page) -> str | None:
    """The line in which a page with no records says that the search has too many."""
    return next((line for line in _lines(page.leaves) if _CUT_OFF.search(line.lower())), None)


def _counts_more(page: Page, line: str, count: int) -> bool:
    """Whether the line states more than `count` rows, as "Total: 312" does, or "312 doctors" on a page about them."""
    match = _BARE_TOTAL.fullmatch(line)
    if match is None or int(match[1].replace(",", "")) <= count:
        return False
    return is_subject(page, match[2]) if match[2] else "total" in line


def _lines(leaves: Sequence[Leaf]) -> list[str]:
    starts = [at for at, leaf in enumerate(leaves) if leaf.gap >= Gap.LINE or not at]
    runs = (leaves[first:last] for first, last in zip(starts, [*starts[1:], len(leaves)], strict=False))
    lines = [join_leaves(run) for run in runs if any(leaf.text and leaf.link is None for leaf in run)]
    return [line for line in lines if len(line) <= _LONGEST_LINE]


def grows_on_scrolling(page: Page, spans: Sequence[Span]) -> bool:
    """Whether a script adds rows when the reader nears the end: by the marker that it watches, or by its code."""
    stop = spans[-1].stop
    last = page.leaves[stop - 1].node
    until = page.leaves[stop + 1].node.index if stop + 1 < len(page.leaves) else len(page.nodes)
    if any(map(_is_sentinel, page.nodes[last.index : until])) or _LOADING_MORE.search(page.text(stop, stop + 2)):
        return True
    if any(node.attrs.get("aria-rowcount") == "-1" for node in last.ancestors()):
        return True
    near = (*last.ancestors(), *page.nodes[last.index : until])
    counts = (value for node in near for name, value in node.attrs.items() if _PAGE_COUNT.fullmatch(name))
    if any(count.isdecimal() and int(count[:9]) > (page_number(page.url) or 1) for count in counts):
        return True
    scripts = (code for _, code in scripts_in(page.html) if len(code) <= _LONGEST_LOADER)
    return any(_FETCHES.search(code) and _ON_SCROLL.search(code) and _COUNTS_PAGES.search(code) for code in scripts)


def _is_sentinel(node: Node) -> bool:
    names = f"{node.attrs.get('class', '')} {node.attrs.get('id', '')}"
    return node.start == node.stop and not node.children and bool(_SENTINEL.search(names))


def says_the_end(text: str) -> bool:
    """Whether it reads like "No more results"."""
    return bool(_THE_END.search(text))


class Position(NamedTuple):
    page: int | None = None
    first: int | None = None  # the numbers of its first record and its last
    last: int | None = None

    def gap_after(self, before: Position) -> str | None:
        """What lies between the two, if this is not the page that follows that one."""
        if before.last is not None and self.first is not None:
            return f"records {before.last + 1:,} to {self.first - 1:,}" if self.first > before.last + 1 else None
        if before.page is None or self.page is None or self.page <= before.page + 1:
            return None
        first, last = before.page + 1, self.page - 1
        return f"page {first}" if first == last else f"pages {first} to {last}"


def says_position(text: str) -> bool:
    """Whether it reads like "1 / 3", "Page 1 of 3" or "1-10 of 30"."""
    return bool(_BARE_PLACE.fullmatch(text) or _PAGE_OF.search(text) or _RANGE.search(text))


def _text_beside(page: Page, spans: Sequence[Span]) -> str:
    start, stop = (spans[0].start, spans[-1].stop) if spans else (0, 0)
    return f"{page.text(max(start - BESIDE, 0), start)} | {page.text(stop, stop + BESIDE)}"


def stated_position(page: Page, spans: Sequence[Span]) -> Position:
    """Where the page stands, by "Page 2 of 7" and "11-20 of 64" near the records."""
    own, notices = _PAGE_OF.search(_text_beside(page, spans)), read_notices(page)
    number = int(own[1]) if own else None
    if notices.last is None or notices.shown is None or notices.shown < len(spans):
        return Position(number)
    return Position(number, notices.last - notices.shown + 1, notices.last)


def states_later_pages(page: Page, spans: Sequence[Span]) -> bool:
    """Whether the page says "Page 2 of 7" near its records. Its own number may be in a field."""
    near = _text_beside(page, spans)
    if any(int(own) < int(last) for own, last in _PAGE_OF.findall(near)):
        return True
    if not (box := _PAGE_BOX.search(near)):
        return False
    start, stop = (spans[0].start, spans[-1].stop) if spans else (0, 0)
    fields = (node for node in page.find("input") if start - BESIDE <= node.start <= stop + BESIDE)
    typed = (node.attrs.get("value", "") for node in fields if control_type(node) in ("text", "number"))
    return any(value.isdecimal() and int(value[:9]) < int(box[1]) for value in typed)
