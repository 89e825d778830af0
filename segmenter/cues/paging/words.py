"""What pagers are called, in labels and addresses."""

from __future__ import annotations

import re
from functools import lru_cache

from segmenter.lazy import regex
from segmenter.page.urls import canonical

_NEXT = (
    r"next|older|weiter|vor|vorwärts|n(?:ä|ae)chste[rs]?|ältere|suivante?s?|suiv|siguientes?|próxim[ao]s?|proxim[ao]"
    r"|seguinte|següent|successiv[aoie]|succ|avanti|prossim[ao]|volgende|nästa|neste|næste|næsta|seuraava|następn[aey]"
    r"|dalej|další|ďalšia|ďalej|následující|következő|următoarea|următor(?:ul)?|înainte|sljedeća|sledeća|naslednja"
    r"|nākamā|nākošā|kitas|järgmine|sonraki|ileri|berikutnya|selanjutnya|seterusnya|tiếp(?: theo)?|sau|επόμεν[ηοα]"
    r"|след(?:ующ(?:ая|ий|ие))?|далее|дальше|впер[её]д|наступна|далі|следваща|הבא|التالي[ةه]?|بعدی|بعد|अगला|ถัดไป|ต่อไป"
)
_NEXT_UNSPACED = (
    r"次(?:へ(?:進む)?|の?ページへ?|の\d+件(?:へ|を表示)?)?|[下后後]一?[页頁]|다음(?: ?페이지)?|หน้า(?:ถัดไป|ต่อไป)"
)
_PREVIOUS = (
    r"prev(?:ious)?|newer|zurück|vorherige|précédente?s?|anterior(?:es)?|precedente|indietro|vorige|föregående|forrige"
    r"|poprzedni[ae]?|předchozí|önceki|пред(?:ыдущая)?|назад|попередня|前(?:へ|のページへ?)?|[上前]一?[页頁]|이전"
    r"|السابق|قبلی"
)
_LOAD_MORE = (
    r"(?:load|show|view|see|get|fetch|display) (?:\d+ )?(?:more|next|older|additional)(?: [^\W\d]+){0,2}|more results"
    r"|(?:mehr|weitere)(?: \w+)? (?:laden|anzeigen|zeigen)|(?:voir|afficher|charger) (?:plus|la suite"
    r"|davantage)(?: d\w* \w+)?|plus de résultats|(?:ver|cargar|mostrar|carregar) (?:más|mais)(?: \w+)?|(?:carica"
    r"|mostra|vedi) (?:altr[oie]|di più)(?: \w+)?|(?:laad|toon) meer(?: \w+)?|meer (?:laden|tonen|resultaten)|(?:visa"
    r"|ladda|vis|last|indlæs) (?:fler|flere|mer)(?: \w+)?|(?:pokaż|załaduj|wczytaj|zobacz) więcej|(?:načíst"
    r"|zobrazit) (?:další|více)|näytä lisää|daha fazla(?: göster| yükle)?|(?:показать|загрузить) (?:ещ[её]|больше)"
    r"|показати ще|もっと(?:見る|みる|読み込む)|さらに(?:表示|読み込む)|(?:加载|查看|显示|載入)更多|더 ?보기|(?:عرض"
    r"|تحميل) المزيد|muat lebih banyak|xem thêm"
)
_FILLER = (
    r"go|to|the|show|view|see|of|set|on|\d+|pages?|results?|items?|records?|entries|posts?|articles?|products?|matches"
    r"|hits|rows|listings?|jobs|zur|seite|einträge|beiträge|treffer|la|résultats|p[áaà]gina|resultados|entradas|sida"
    r"|side|sivu|strona|strana|stránka|oldal|sayfa|halaman|trang|σελίδα|страница|сторінка|الصفحة|صفحه|עמוד"
)
_BEFORE, _AFTER = rf"(?:(?:{_FILLER}) ){{0,4}}?", rf"(?: (?:{_FILLER})){{0,4}}"
_SAYS_NEXT = regex(f"{_BEFORE}(?:{_NEXT}){_AFTER}|{_NEXT_UNSPACED}|nextpage")
_SAYS_PREVIOUS = regex(f"{_BEFORE}(?:{_PREVIOUS}){_AFTER}")
_SAYS_MORE = regex(f"{_BEFORE}(?:(?P<load>{_LOAD_MORE})|more|mehr|weitere){_AFTER}")
_SAYS_LAST = regex(r"(?<![a-z])(?:last|end|final|letzte|derni[eè]re?|[úu]ltim[ao]|последняя)(?![a-z])")
THE_REST = regex(r"(?:(?:show|view|see|load|display) all|(?:\d+ )?more(?= ))(?: \d+)?(?: (?:results|items|(\w+)))?")
JUMP = regex(
    r"(?<![\d.,])(?:[2-9]|[1-9]\d+) ?(?:more )?(?:pages|seiten|p[aá]ginas|pagine|страниц|[页頁]|ページ)|\bjump"
)
_WORD = regex(r"[^\s\x00-/:-@\[-`{-\xbf\u2000-\u2bff\u3000-\u301f＜＞]+")

SINGLE_ARROWS = frozenset({">", "›", "→", "⟩", "〉", "❯", "▶", "►", "▸", "＞", "->", "-->", "⇒", "➔", "➜", "⟶"})
DOUBLE_ARROWS = frozenset({"»", ">>", "››", "≫", "》", "＞＞"})  # the last page, if a single arrow stands beside it
ELLIPSES = frozenset({"...", "…"})

_COUNTER = r"(?:[a-z_@]*page|pagina|paged|page_?(?:no|num|number|nr|index)|pagen_\d|seite|strona|pg|pn|p)"
_PAGE_NUMBER = regex(rf"[?&;/_-](?!per_?page){_COUNTER}[=/_-]?(\d{{1,6}})(?!\w)", re.IGNORECASE)
_POSITION = regex(r"[?&;/](?:%40|_)?(?:\w*start\w*|offset|ofs|from|skip|first|cursor|after|next)[=/]", re.IGNORECASE)
_OFFSET = regex(r"[?&;/](?:%24|[$_])?(?:start\w{0,5}|offset|ofs|from|skip)[=/](\d{1,9})(?![\w-])", re.IGNORECASE)
SIZE_OR_ORDER = regex(r"size|limit|per_?page|count|rows|^num$|^max|^show$|sort|order|^dir|^desc$|^asc$", re.I)
DATE_PART = regex(r"month|year|week|day|date", re.IGNORECASE)


def words_of_label(label: str) -> str:
    """The label in lower case, without its arrows and brackets."""
    return " ".join(_WORD.findall(label.lower()))


@lru_cache(maxsize=4096)
def step_onward(label: str) -> str:
    """What a label's words offer: "next", "load more", "more", "the rest", or "" for nothing of the kind."""
    words = words_of_label(label)
    if _SAYS_NEXT.fullmatch(words):
        return "next"
    if _SAYS_MORE.fullmatch(words):
        return "load more" if says_load_more(label) else "more"
    return "the rest" if THE_REST.fullmatch(words) else ""


def reads_next(label: str) -> bool:
    """Whether a label is the word "next", or an arrow that points on."""
    return label in SINGLE_ARROWS or label in DOUBLE_ARROWS or step_onward(label) == "next"


def says_load_more(label: str) -> bool:
    more = _SAYS_MORE.fullmatch(words_of_label(label))
    return bool(more and more["load"])


def says_previous(label: str) -> bool:
    return _SAYS_PREVIOUS.fullmatch(words_of_label(label)) is not None


def says_another_step(label: str) -> bool:
    """Whether it leads back, or to the last page."""
    return says_previous(label) or _SAYS_LAST.search(words_of_label(label)) is not None


def is_paged(url: str) -> bool:
    """Whether the address holds a page number or a position in a list."""
    return bool(_PAGE_NUMBER.search(url) or _POSITION.search(url))


def page_number(url: str) -> int | None:
    numbers = _PAGE_NUMBER.findall(url)
    return int(numbers[-1]) if numbers else None


def counted_on(url: str, step: int) -> str | None:
    """The address of the page after this one, if it has a page number, or an offset that grows by `step`."""
    for pattern, growth in ((_PAGE_NUMBER, 1), (_OFFSET, step)):
        if matches := list(pattern.finditer(url)):
            match = matches[-1]
            return f"{url[: match.start(1)]}{int(match[1]) + growth}{url[match.end(1) :]}"
    return None


def same_list(one: str, other: str) -> bool:
    """Whether two addresses differ in their page number alone."""
    parts = (re.split(r"[/?&]|index\.\w+", _PAGE_NUMBER.sub("&", canonical(url))) for url in (one, other))
    first, second = (sorted(filter(None, found)) for found in parts)
    return first == second
