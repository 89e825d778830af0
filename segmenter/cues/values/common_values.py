"""What values say of their field: stock phrases, proper nouns, and the names that they rule out."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import islice

from segmenter.cues.values.kinds import has_digit, has_letter, kind_of
from segmenter.cues.values.names import meaning_of
from segmenter.lazy import regex

# Values that many sites share, and that say by themselves which field they belong to.
_PHRASES = {
    "status": r"(?:in|out of|low|back in) stock.*|(?:not |un)?available(?: now| online.*| in stores?)?|sold(?: out)?|"
    r"pre-? ?order.*|coming soon|ships in .*|open|closed|pending|cancell?ed|resolved|reserved|under offer|for sale|"
    r"for rent|auf lager|(?:sofort |nicht )?(?:lieferbar|verfügbar)|ausverkauft|en stock|disponible|épuisé|agotado|"
    r"(?:em |fora de )estoque|disponibile|esaurito|op voorraad|uitverkocht|(?:нет )?в наличии|под заказ",
    "badge": r"(?:new|sale|hot|top|featured|sponsored|trending|exclusive|limited|clearance)(?: (?:product|arrival|"
    r"seller|deal|rated|pick|edition))?|on sale|best ?sellers?|neu|nouveau|nuevo|novo|nuovo|nieuw|promo|oferta|"
    r"angebot|новинка|хит|акция",
    "type": r"(?:full|part)[- ]?time|contract|freelance|internship|permanent|temporary|vollzeit|teilzeit|cdi|cdd",
    "level": r"beginner|intermediate|advanced|expert|all levels|junior|senior|(?:entry|mid|senior)[- ]level",
    "language": r"english|german|french|spanish|italian|dutch|portuguese|russian|polish|chinese|japanese|deutsch|"
    r"français|español|nederlands",
    "format": r"paperback|hardcover|hardback|e-?book|audiobook|taschenbuch|gebunden|broché",
}
_STOCK_VALUE = regex("|".join(rf"\W*(?P<{name}>{phrases})\W*" for name, phrases in _PHRASES.items()), re.IGNORECASE)
_PHRASE_CHARACTERS = 25  # "Sold out" or "Tomorrow evening" may stand in the place of a number
# Words that show a text to be the name of a person, a place or a company.
_PROPER_NOUNS = {
    "person": """aaron adam adrian ahmed alan albert alex alexander alice amanda amy ana andre andrea andreas andrew
    andy angela ann anna anne anthony antonio barbara ben benjamin bernard bill bob brad brian bruce carl carlos carol
    caroline catherine charles chris christian christine christopher claire craig dan daniel dave david deborah dennis
    diana diane don donald doug douglas dr ed edward elena elizabeth emily emma eric erik eva francis frank fred gary
    george greg hannah hans harry heather helen henry ian ivan jack jacob james jan jane janet jason jean jeff jeffrey
    jennifer jeremy jessica jim joe johan john jon jonathan jorge jose josé joseph josh joshua juan julia julie justin
    karen karl kate katherine katie keith kelly ken kenneth kevin kim larry laura lauren lee linda lisa louis lucy
    luis luke marc marco margaret maria marie mario mark martin mary matt matthew max megan melissa michael michel
    michelle mike mohammed mr mrs ms nancy nathan neil nicholas nick nicole oliver pat patricia patrick paul pedro
    peter phil philip pierre prof rachel ray rebecca richard rick rob robert robin roger ron ruth ryan sam samuel
    sandra sara sarah scott sean sharon simon sophie stefan stephanie stephen steve steven susan ted thomas tim
    timothy todd tom tony victor walter wang william""",
    "place": """africa america argentina asia australia austria belgium brasil brazil canada chile china colombia
    denmark deutschland egypt england españa europe finland france germany greece india indonesia ireland israel
    italia italy japan kenya korea mexico nederland netherlands nigeria norway pakistan peru philippines poland
    portugal russia scotland singapore spain sweden switzerland turkey uk ukraine usa wales zealand kingdom states
    alabama alaska arizona california carolina colorado florida illinois indiana jersey maryland massachusetts
    michigan minnesota missouri ohio ontario oregon pennsylvania texas virginia washington wisconsin amsterdam angeles
    athens atlanta austin bangalore barcelona beijing berlin birmingham boston brussels budapest chicago copenhagen
    dallas delhi denver dubai dublin edinburgh francisco frankfurt hamburg helsinki houston istanbul köln lisboa
    lisbon london lyon madrid manchester melbourne miami milan milano moscow mumbai munich münchen oslo paris paulo
    philadelphia porto prague roma rome rotterdam seattle seoul shanghai stockholm sydney tokyo toronto utrecht
    vancouver vienna warsaw wien york zürich москва north south east west san santa saint são fort port mount lake
    beach bay island valley springs heights hills county city town village district downtown remote online virtual
    hybrid worldwide park hall center centre room floor building campus library museum theatre theater gallery arena
    stadium hotel church""",
    "street": """street st road rd avenue ave boulevard blvd lane ln drive way square plaza court suite highway straße
    strasse str weg platz rue calle avenida av rua via viale straat laan ul ул""",
    "company": """inc ltd llc llp plc corp corporation co company gmbh ag kg bv nv sa srl spa oy ab pvt limited group
    holdings partners associates solutions systems services technologies technology software labs consulting agency
    bank press publishing books studios studio university college institute foundation association society council
    ministry department immobilien ооо""",
    "source": "news times post journal daily tribune herald gazette magazine reuters wire bbc cnn review weekly",
}
NOUNS = {word: sort for sort, words in _PROPER_NOUNS.items() for word in words.split()}


@lru_cache(maxsize=4096)
def stock_value(text: str) -> str:
    """The name of the field that this is a usual value of, or ""."""
    found = _STOCK_VALUE.fullmatch(text)
    return (found.lastgroup or "") if found else ""


def _is_named_thing(text: str) -> bool:
    kind = kind_of(text)
    return bool(has_letter(text)) and not (has_digit(text) and kind) and kind != "url"


def _is_figure(text: str) -> bool:
    return kind_of(text) != "url" and (has_digit(text) is not None or len(text) < _PHRASE_CHARACTERS)


def _is_moment(text: str) -> bool:
    return _is_figure(text) and kind_of(text) not in ("price", "percent", "email", "phone")


def _is_grade(text: str) -> bool:
    is_count = kind_of(text) == "number" and text[0] == "("
    return _is_figure(text) and not is_count and not any(len(run) > 3 and run.isdecimal() for run in text.split())


_TESTS: dict[str, Callable[[str], bool]] = {
    **dict.fromkeys(("author", "company", "location", "category", "description", "status"), _is_named_thing),
    **dict.fromkeys(("price", "old_price", "salary", "discount", "phone", "size", "area", "duration"), _is_figure),
    **dict.fromkeys(("date", "time", "year"), _is_moment),
    "title": lambda text: bool(has_letter(text)) and kind_of(text) != "time",
    "rating": _is_grade,
    "url": lambda text: "." in text or "/" in text,
}


def agrees(name: str, texts: Sequence[str]) -> bool:
    """Whether half of the values fit the name. Addresses rule out `date`, and numbers `author`."""
    test = _TESTS.get(meaning_of(name.rpartition("_")[2]))
    if test is None or (test is _is_named_thing and name != meaning_of(name) and kind_of(texts[0]) == "number"):
        return True  # `downloads` and `members` may be counted
    half = (len(texts) + 1) // 2
    return len(list(islice(filter(test, texts), half))) == half
