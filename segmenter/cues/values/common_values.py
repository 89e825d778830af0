"""Values that many sites share, and that say by themselves which field they belong to."""

from __future__ import annotations

import re
from functools import lru_cache

from segmenter.lazy import regex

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
_PATTERN = regex("|".join(rf"\W*(?P<{name}>{phrases})\W*" for name, phrases in _PHRASES.items()), re.IGNORECASE)


@lru_cache(maxsize=4096)
def stock_value(text: str) -> str:
    """The name of the field that this is a usual value of, or ""."""
    found = _PATTERN.fullmatch(text)
    return (found.lastgroup or "") if found else ""
