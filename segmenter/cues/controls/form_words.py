"""What the buttons and addresses of forms are called, when they search and when they write."""

import re

from segmenter.lazy import regex

SEARCHING = regex(
    r"search|find|query|filter|look ?up|\bgo\b|such|recherch|chercher|buscar|busca|pesquis|cerca|zoek|szukaj|s[öø]k"
    r"|hled|поиск|найти|искать|検索|搜索|查询|검색|بحث",
    re.IGNORECASE,
)
SENDING = regex(r"submit|apply|update|show|display|view|\bok\b", re.IGNORECASE)
NOT_SENDING = regex(r"reset|clear|cancel|\bsave|log ?in|sign ?(?:in|up)|export|download|lucky", re.IGNORECASE)
LOGGING_IN = regex(r"log ?[io]n|sign ?in|anmelden|connexion|entrar|accedi|inloggen", re.IGNORECASE)
WRITING = regex(
    r"\b(?:post|comment|reply|register|create|save|upload|pay|check ?out|order|log ?in|sign ?(?:in|up)|message)\b", re.I
)
WRITING_ADDRESS = regex(r"(?<![/.])/[^?]*(?:newsletter|sign-?up|subscri|forgot|password|\bcreate\b)", re.I)
_ANY_CHOICE = regex(
    r"[\s*_-]*(?:(?:any|all|alle|tous|toutes|todos|todas|tutti|(?:please )?(?:select|choose))(?![^\W_])[\s*_.-]*|$)",
    re.I,
)
LOGGING_OUT = regex(
    r"(?:log|sign)[ _-]?(?:out|off)|abmelden|ausloggen|d[ée]connexion|cerrar sesi[óo]n|uitloggen|wyloguj|выйти", re.I
)
WRONG_LOGIN = regex(
    r"(?:invalid|incorrect|wrong|bad|unknown) (?:\w+ ){0,3}(?:password|credentials|login|user)"
    r"|(?:password|credentials|login|authentication) (?:\w+ ){0,2}(?:invalid|incorrect|wrong|failed)",
    re.IGNORECASE,
)


def says_search(label: str) -> bool:
    """A bare "Go" may send any form."""
    return bool(SEARCHING.search(label)) and label.strip().lower() != "go"


def says_sending(names: str) -> bool:
    return bool(SEARCHING.search(names) or SENDING.search(names))


def means_any(value: str, label: str) -> bool:
    """Whether a choice is the one that leaves its field open, as "All counties" with the value 0."""
    return bool(_ANY_CHOICE.fullmatch(value) or (value.strip("0-1") == "" and _ANY_CHOICE.match(label)))
