"""Links that do something when they are requested: log out, delete, add to a basket, vote, unsubscribe.

A name counts only if it is a command and nothing else. `delete-item` is one; `how-to-delete-a-file` is a title.
"""

from __future__ import annotations

import re
from functools import lru_cache
from urllib.parse import unquote

from segmenter.cues.controls.controls import writes_by_script
from segmenter.lazy import regex
from segmenter.page import TEXT, Node
from segmenter.page.urls import route_in

_BASKET = r"(?:shopping ?)?(?:cart|basket|bag|trolley|wish ?list|watch ?list|favou?rites?|compare|comparison)"
_COMMAND = (
    r"(?:log|sign) ?(?:out|off)|delete|del|remove|destroy|erase|purge|(?:up|down|un) ?vote|vote(?: ?(?:up|down))?"
    r"|un(?:subscribe|follow|watch|like|star|publish)|subscribe|opt ?out|deactivate|buy ?now|mark (?:as )?(?:un)?read"
    rf"|(?:add|remove|empty|clear|update|save|move)(?: ?(?:item|product))?(?: ?(?:to|from|2))?(?: my)? ?{_BASKET}"
    rf"|{_BASKET} ?(?:add|remove|update|empty|clear)"
    r"|abmelden|ausloggen|l(?:ö|oe)schen|entfernen|in den warenkorb|(?:se )?d[ée]connect?(?:er|ion)|d[ée]connexion"
    r"|supprimer|ajouter au panier|cerrar sesi[óo]n|eliminar|borrar|(?:a[ñn]adir|agregar) al carrito|excluir|remover"
    r"|adicionar ao carrinho|elimina|aggiungi al carrello|uitloggen|afmelden|verwijderen|in winkelwagen|wyloguj|usuń"
    r"|(?:dodaj )?do koszyka|logga ut|sepete ekle|выйти|удалить|(?:добавить )?в корзину|ログアウト|削除|カートに入れる"
    r"|退出登录|注销|登出|删除|刪除|加入购物车|로그아웃|삭제"
)
# These also name pages (`/watch?v=`, `/like/12`), so they count only where the address and the label agree.
_DOUBTFUL = (
    r"like|dislike|follow|watch|star|flag|hide|favou?rite|fave|bookmark|cancel|approve|reject|accept|decline|archive"
    r"|trash|ban|block|lock|close|reset|disable|enable|activate|publish|toggle|rate|buy|order|reserve|renew|add|save"
)
_FILLER = (
    r"do|ajax|confirm|quick|this|me|my|all|now|selected|id|items?|entry|row|record|post|comment|user|account|product"
    r"|message|file|ticket|topic|thread|session|link|button|btn|icon|action"
)


def _phrase(verbs: str) -> re.Pattern[str]:
    return regex(rf"(?:(?:{_FILLER}) ?){{0,2}}(?:{verbs})(?: ?(?:{_FILLER})){{0,2}}")


_IS_COMMAND = _phrase(_COMMAND)
_IS_DOUBTFUL = _phrase(_DOUBTFUL)
_EDITOR_ADDRESS = regex(r"/(?:edit|new|create)(?![\w-])", re.IGNORECASE)
_IS_EDITING = _phrase("edit|(?:create )?new|create")
_HAS_COMMAND = regex(rf"\b(?:{_COMMAND})\b")
_NAMES_ITS_ITEM = regex(rf"(?:add|remove|move) .+ (?:to|from) (?:my |your |the )?{_BASKET}")
_BASKET_STEP = regex(rf"/{_BASKET}(?:/index)?/(?:add|remove|update|change|clear|empty)\b", re.I)
# What follows one of these in a path is the name of a thing, even if the name is "Delete".
_NAMESPACES = frozenset(
    "api crate crates define dictionary doc docs function functions man manual package packages project reference "
    "search tag tags title wiki word words".split()
)
_VERB_PARAMETERS = frozenset("a act action cmd command do event func fuseaction method mode op operation task".split())
_ROUTE_PARAMETERS = frozenset("controller main_page page r route view".split())
_SCRIPT_NAME = regex(r"\.(?:php\d?|aspx?|ashx|jsp|do|action|cgi|pl|cfm|py)$", re.IGNORECASE)
_PATH_AND_QUERY = regex(r"(?:[a-z]+://[^/?#]*)?([^?#]*)\??([^#]*)")
_EXTENSION = regex(r"\.\w{2,6}$")
_WORD = regex(r"[A-Z]?[a-z]+(?![^\W\d_A-Z])|[A-Z]+(?![^\W\d_A-Z]|[a-z])|[^\W\d_]+")
_LONGEST_NAME = 60  # no command is longer, and the patterns need not read an essay
_LABEL_NODES = 12  # a button holds an icon and a word; a link with more in it is a card


def changes_state(url: str, node: Node | None = None, text: str = "") -> bool:
    """Whether requesting this link may change something. `node` is the link, and `text` what it shows."""
    if _address_changes_state(url):
        return True
    labels = [text]
    if node is not None:
        if _markup_changes_state(node):
            return True
        labels += [node.attrs.get("title", ""), node.attrs.get("aria-label", "")]
        if not text and node.end - node.index <= _LABEL_NODES:
            labels += _hidden_labels(node)
    names = list(map(_words, filter(None, labels)))
    for name in names:
        if _NAMES_ITS_ITEM.fullmatch(name) or (_IS_COMMAND.fullmatch(name) and not _is_named_after(url, name)):
            return True
    if node is not None and not names:  # a bare icon, as at `/item/7/follow`
        return bool((match := re.search(r"/\d+/(\w+)/?(?:\?|$)", url)) and _IS_DOUBTFUL.fullmatch(match[1]))
    return any(map(_IS_DOUBTFUL.fullmatch, names)) and any(
        _IS_DOUBTFUL.fullmatch(_words(name)) for name in _verbs_in(url)
    )


def opens_an_editor(url: str, node: Node, text: str) -> bool:
    """Whether its label and its address agree that it leads to a form for writing, which may lock the record."""
    if not _EDITOR_ADDRESS.search(url):
        return False
    labels = (text, node.attrs.get("title", ""), node.attrs.get("aria-label", ""))
    return any(map(_IS_EDITING.fullmatch, map(_words, labels)))


@lru_cache(maxsize=8192)
def _address_changes_state(url: str) -> bool:
    if _BASKET_STEP.search(f"/{url.partition('?')[0]}") or "_wpnonce=" in url or any(map(_is_command, _verbs_in(url))):
        return True
    # A script's name and the value of `action=` are never titles, so any command in them counts.
    steps, pairs = _parts(url)
    code = [step for step in steps if "." in step and "-" not in step and _SCRIPT_NAME.search(step)]
    for key, value in pairs:
        if key.lower() in _ROUTE_PARAMETERS and _BASKET_STEP.search(f"/{value}"):
            return True
        if key.lower() in _VERB_PARAMETERS and " " not in value:
            code.append(value)
    return bool(code) and any(_HAS_COMMAND.search(_words(name)) for name in code)


@lru_cache(maxsize=16)
def _parts(url: str) -> tuple[list[str], list[tuple[str, str]]]:
    """The steps of the path and the pairs of the query."""
    path, query = match.groups() if (match := _PATH_AND_QUERY.match(url)) else ("", "")
    if "#" in url and (route := route_in(url)):
        inner_path, _, inner_query = route.lstrip("#!").partition("?")
        path, query = f"{path}/{inner_path}", f"{query}&{inner_query}"
    steps = [step.partition(";")[0] for step in path.split("/") if step]
    pairs = [pair.partition("=")[::2] for pair in query.replace(";", "&").replace("+", " ").split("&") if pair]
    if "%" in url:
        return [*map(unquote, steps)], [(unquote(key), unquote(value)) for key, value in pairs]
    return steps, pairs


def _verbs_in(url: str) -> list[str]:
    """The parts of an address where a command could stand."""
    steps, pairs = _parts(url)
    names = [
        (_EXTENSION.sub("", step) if "." in step else step).rpartition(":")[2]
        for before, step in zip(["", *steps], steps, strict=False)
        if ":" in step or not _is_title(before, step)
    ]
    for key, value in pairs:
        if "://" in value:  # the name describes that other address
            continue
        if value not in ("0", "false"):
            names.append(key)
        if key.lower() in _VERB_PARAMETERS or key.lower() in _ROUTE_PARAMETERS or ":" in value:
            names.append(re.split("[/:.]", value)[-1])
    return names


def _is_title(before: str, step: str) -> bool:
    return before.lower() in _NAMESPACES and not (before == "api" and "." not in step)


def _is_named_after(url: str, name: str) -> bool:
    """The label is the title of the page it leads to, as with a dictionary's entry for "delete"."""
    steps = _parts(url)[0]
    return len(steps) > 1 and _is_title(*steps[-2:]) and _words(_EXTENSION.sub("", steps[-1])) == name


def _markup_changes_state(node: Node) -> bool:
    attrs = node.attrs
    method = attrs.get("data-method") or attrs.get("data-turbo-method") or "get"
    if method.lower() != "get" or "data-confirm" in attrs or "data-turbo-confirm" in attrs or writes_by_script(node):
        return True
    return "confirm(" in attrs.get("onclick", "") or any(map(_is_command, node.classes))


@lru_cache(maxsize=4096)
def _is_command(name: str) -> bool:
    return bool(_IS_COMMAND.fullmatch(_words(name)))


def _hidden_labels(link: Node) -> list[str]:
    """What an icon says: its alternative text, its text for screen readers, or the name of its glyph."""
    labels, pending = [], [link]
    while pending:
        node = pending.pop()
        pending += node.children
        labels += [node.text if node.tag == TEXT else node.attrs.get("alt", ""), node.attrs.get("title", "")]
        if re.search(r"\b(?:fa|bi|icon|glyphicon)-(?:trash|remove|delete|sign-out|cart-plus)", " ".join(node.classes)):
            labels.append("delete")
    return labels


@lru_cache(maxsize=4096)
def _words(name: str) -> str:
    """`addToCart`, `add_to_cart` and `Add to cart!` alike give `add to cart`."""
    return " ".join(_WORD.findall(name)).lower() if len(name) <= _LONGEST_NAME else ""
