"""What a page says about its own results: how many there are, or that there are none."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterator
from itertools import islice
from typing import NamedTuple

from segmenter.cues.values.kinds import has_digit
from segmenter.lazy import regex, remembered
from segmenter.page import Gap, Leaf, Node, Page
from segmenter.page.page import join_leaves
from segmenter.page.tokens import words

_MAX_LINE = 240  # characters; a longer run of text is prose that happens to have the words
_MAX_LINE_LEAVES = 24
_MAX_REPEATS = 12  # lines in one place of the markup; more are the fields of records
_MAX_READINGS = 2  # with more different counts than this, they belong to facets or to the records

_NUMBER = r"(?<![\d.,:/$€£#-])(\d{1,3}(?:[.,' ]\d{3}){1,3}|\d{1,9})(?![.,:/]?\d)"
_ABOUT = r"(?:(?:about|approximately|approx\.|over|around|the|a total of|total|etwa|ca\.|insgesamt|environ|circa) )?"
_OF = r"(?:out of|of|von|de|sur|di|su|van|av|af|z|ze|из|з|din|από|/)"
_HITS = (
    r"(?:results?|hits?|match(?:es)?|ergebnis(?:se)?|suchergebnisse?|treffer|r[ée]sultats?|resultados?|risultat[oi]"
    r"|resulta(?:at|ten|ter)|treff|träffar|wynik(?:i|ów)?|výsledk[ůy]|результат\w*|találat|sonuç|tulosta)"
)
_THINGS = (
    r"(?:items?|products?|records?|entries|listings?|jobs?|documents?|articles?|books?|titles?|properties|homes"
    r"|produkte?|artikel|einträge|angebote|produits?|annonces?|productos?|produtos?|registros?|prodotti|producten"
    r"|товар\w*|запис\w*)"
)
_FOUND = r"(?:found|returned|matched|gefunden|trouvée?s?|encontrad[oa]s?|trovat[oie]|gevonden|найден[оаы]?|znaleziono)"
_END = r"(?![\w-])(?! ?(?:per|pro|par|por|a|/) ?(?:page|seite|p[aá]gina))"

_RANGE = regex(
    rf"(?<![\d.,:/-])(\d{{1,7}}) ?(?:[-–—~]|to|through|bis|à|a|al|tot|t/m|до|по) ?(\d{{1,7}})"
    rf"(?: [^\W\d]+){{0,2}} ?\(?{_OF} {_ABOUT}{_NUMBER}"
)
_COUNTS = tuple(
    regex(pattern)
    for pattern in (
        rf"{_NUMBER} (?:(?:search|total|matching) )?{_HITS}{_END}",
        rf"{_NUMBER} (?:[^\W\d]+ ){{1,3}}(?:{_FOUND}|match(?:es|ing)? your|(?<=s )match){_END}",
        rf"\({_NUMBER} (?:in )?total\)",
        rf"\b{_FOUND}:? {_ABOUT}{_NUMBER}(?: [^\W\d]|$)",
        rf"\b(?:{_HITS}|total {_THINGS})(?: {_FOUND})? ?[:(] ?{_NUMBER}(?! ?(?:[-–—]|to) ?\d)",
        rf"(?:共有?|全|找到约?|找到約?|約|총) ?{_NUMBER} ?(?:[条條件个個筆项項篇]|건|개)",
        rf"{_NUMBER} ?(?:件中|件の|件見つ|[条條个個](?:结果|結果|记录|記錄))",
    )
)
_BARE_COUNT = regex(rf"(?:showing (?:all )?|there are )?{_NUMBER} {_THINGS}\.?")
_SINGLE = regex(r"\b(?:the single|one|only one) (?:result|match)\b")
_NONE = regex(
    r"\b(?:(?:no|zero) (?:(?:search|matching|exact) )?(?:results?|match(?:es)?|hits)\b"
    rf"|no (?:[^\W\d]+ ){{1,3}}(?:{_FOUND}|match(?:es|ing)? your)\b|nothing (?:was )?(?:found|matche[ds])"
    r"|(?:search|query) (?:\w+ )?(?:matched|returned|found|yielded|produced|gave|has) (?:no|nothing)\b"
    r"|d(?:id not|idn['’]t|oes not|oesn['’]t) (?:match|return|find|yield|produce) any"
    r"|(?:could not|couldn['’]t|can['’]t|cannot|unable to) find any"
    rf"|(?:keine?|aucun|sin|ningún|nenhum|sem|nessun|geen|ingen|inga|brak|žádné|нет|nincs) {_HITS}\b"
    rf"|(?:keine|aucune?|nenhuma?|nessuna?|geen) (?:[^\W\d]+ ){{1,3}}{_FOUND}|nichts gefunden"
    r"|no se (?:ha(?:n)? )?encontr|não foram encontrad|nie znaleziono|sonuç bulunamadı)|ничего не найдено"
    r"|没有找到|沒有找到|未找到|找不到|見つかりません|該当する.{0,12}ありません|결과가 없습니다|لا توجد نتائج"
)
# Wider than that, so it holds only for a text that stands where the records would.
_NONE_HERE = regex(
    r"\W*(?:(?:sorry|currently|unfortunately),? )?(?:there (?:are|is|were) (?:currently )?no [^\W\d]+"
    r"|nothing (?:here|to)|no (?:[^\W\d]+ ){1,3}(?:to (?:show|display)|available|yet|listed|in this)"
    r"|this [^\W\d]+ (?:currently )?(?:has|contains) no [^\W\d]+|0 [^\W\d]+\W*$)"
)
_RESULTS_FOR = regex(
    r"(?:(?:showing|displaying|these are|here are) (?:[\w,]+ ){0,2}(?:results?|matches) for"
    r"|ergebnisse für|résultats pour|resultados (?:de|para)):? (\S.{0,80})"
)
_INSTEAD = regex(  # after the words that the results are for
    r"(?:(?!\b(?:try|see|search|browse|use)\b)[^.?!])*\binstead\b"
    r"|.*(?:search instead for|stattdessen (?:suchen )?nach|essayez avec l.orthographe|buscar en (?:su lugar|cambio))"
)
_ABOVE = 30  # leaves before the records, where a notice of another search stands
# A cheap test that spares most lines the patterns above.
_MAY_COUNT = regex(rf" \(?{_OF} |\d\)?\(?{_OF} |{_HITS}|{_THINGS}|{_FOUND}|total|[条條件个個筆项項篇건개]")
_OF_SEARCH = regex(rf"{_HITS}|search|such|recherche|búsqueda|поиск|запрос|搜索|検索")
_ELSEWHERE = regex(r"cart|basket|warenkorb|panier|wishlist|compare|autocomplete|suggest|dropdown|modal", re.I)
_MAX_CLIMB = 6


class Notices(NamedTuple):
    total: int | None = None  # on all result pages
    shown: int | None = None  # on this one, from "11-20 of 283"
    no_results: bool = False
    leaves: tuple[int, ...] = ()  # where each notice starts
    of_search: bool = False  # it speaks of results, and not of events or comments, say
    last: int | None = None  # the number of this page's last record


def stated_total(page: Page) -> int | None:
    """How many results the page says there are, on all result pages together."""
    return read_notices(page).total


def says_no_results(page: Page) -> bool:
    return read_notices(page).no_results


def says_none_here(text: str) -> bool:
    """Whether it reads like "There are no permits in this ward"."""
    return bool(_NONE.search(text.lower()) or _NONE_HERE.match(text.lower()))


def other_search(page: Page, start: int, searched: Collection[str]) -> str | None:
    """The notice above the records, which begin at the leaf `start`, that they are the hits of other words."""
    text = page.text(max(start - _ABOVE, 0), start).lower()
    shown = _RESULTS_FOR.search(text)
    if shown is None:
        return None
    if _INSTEAD.match(shown[1]):
        term = re.split(r"[.?!]\s|\b(?:search instead|instead|stattdessen|essayez|buscar en)\b", shown[1])[0]
        return None if words(term) in [words(value.lower()) for value in searched] else shown[0]
    # The "no results" may be another section's.
    is_own = any(f" {' '.join(words(value.lower()))} " in f" {' '.join(words(shown[1]))} " for value in searched)
    return shown[0] if _NONE.search(text[: shown.start()]) and not is_own else None


@remembered
def read_notices(page: Page) -> Notices:
    ranges: list[Notices] = []
    counts: list[tuple[int, int]] = []  # each with its leaf
    bare: list[tuple[int, int]] = []
    lines = list(_lines(page))
    for leaf, line in lines:
        if has_digit(line) and _MAY_COUNT.search(line):
            if (match := _RANGE.search(line)) and _is_range(line, match):
                first, last = max(int(match[1]), 1), int(match[2])
                ranges.append(Notices(_number(match[3]), last - first + 1, False, (leaf.index,), True, last))
            elif match := next(filter(None, (pattern.search(line) for pattern in _COUNTS)), None):
                if _is_about_the_list(leaf):
                    counts.append((_number(match[1]), leaf.index))
            elif (match := _BARE_COUNT.fullmatch(line)) and _number(match[1]) > 1 and _is_about_the_list(leaf):
                bare.append((_number(match[1]), leaf.index))
        if "result" in line and _SINGLE.search(line) and not _NONE.search(line):
            counts.append((1, leaf.index))
    if ranges:
        return ranges[0]._replace(leaves=tuple(notice.leaves[0] for notice in ranges))
    counts = counts or bare
    totals = {total for total, _ in counts}
    if totals and len(totals) <= _MAX_READINGS and len(counts) <= 2 * _MAX_READINGS:
        return Notices(max(totals), None, max(totals) == 0, tuple(index for _, index in counts), True)
    denials = {leaf.index: line for leaf, line in lines if _NONE.search(line) and _is_about_the_list(leaf)}
    if 0 < len(denials) <= _MAX_READINGS:
        return Notices(None, None, True, tuple(denials), bool(_OF_SEARCH.search(denials[min(denials)])))
    return Notices()


def _lines(page: Page) -> Iterator[tuple[Leaf, str]]:
    """Each short line of text that is not all links or one of many, in lower case, with its first leaf."""
    leaves = page.leaves
    new_line = Gap.LINE
    starts = [leaf.index for leaf in leaves if leaf.gap >= new_line]
    places = [_place(leaves[start].node) for start in starts]
    repeats = Counter(places)
    for start, stop, place in zip(starts, [*starts[1:], len(leaves)], places, strict=False):
        if repeats[place] > _MAX_REPEATS:
            continue
        line = leaves[start : min(stop, start + _MAX_LINE_LEAVES)]
        if len(line) == 1:
            text = "" if line[0].link else line[0].text
        else:
            text = join_leaves(line) if any(leaf.text and leaf.link is None for leaf in line) else ""
        if 0 < len(text) <= _MAX_LINE:
            yield line[0], text.lower()


def _place(node: Node) -> Hashable:
    parent = node.parent or node
    above = parent.parent or parent
    return node.depth, parent.tag, parent.attrs.get("class"), above.tag, above.attrs.get("class")


def _is_range(line: str, match: re.Match[str]) -> bool:
    of_pages = re.search(r"\b(?:pages?|seiten?|p[aá]ginas?):? $", line[: match.start()])
    return int(match[1]) <= int(match[2]) <= _number(match[3]) and not of_pages


def _is_about_the_list(leaf: Leaf) -> bool:
    """Whether it stands outside baskets and suggestion boxes, which count their contents in the same words."""
    around = (node.attrs for node in islice(leaf.node.ancestors(), _MAX_CLIMB) if node.depth > 1)
    return not any(_ELSEWHERE.search(f"{attrs.get('class', '')} {attrs.get('id', '')}") for attrs in around)


def _number(written: str) -> int:
    return int(re.sub(r"\D", "", written))
