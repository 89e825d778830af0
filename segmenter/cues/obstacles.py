"""Pages that stand in for the one that was asked for: script shells, bot checks, logins and error pages."""

from __future__ import annotations

import re
from itertools import accumulate
from urllib.parse import parse_qsl, unquote, urlsplit

from segmenter.errors import ResultWarning
from segmenter.page import Page
from segmenter.page.nodes import Node
from segmenter.page.urls import canonical

_LITTLE_TEXT = 600  # characters outside links; a notice or a login box has fewer, and most content has more
_NO_TEXT = 200  # a frame with a name, a footer and "Loading"
_BARE_LEAVES = 8  # a page with so few has no menu, and room for one thing only
_FRAME_LEAVES = 120  # a site's menus and footer
_LONGEST_REFRESH = 10  # seconds; a slower refresh is a timeout or a slide show, not a redirect

_IN_A_BROWSER = "in a browser, and give that browser's cookies to `Settings.cookies`"
_TITLE_PARTS = re.compile(r"\s[-|–—·:»/]+\s|[|:]\s")
_NOT_FOUND = re.compile(
    r"(?:(?:oops|sorry|error|http|fehler|erreur|ошибка|404|410)\W*)*"
    r"(?:404|(?:(?:the|this|that|requested) )*(?:(?:page|file|item|product|record|article|document|listing) )?"
    r"(?:(?:was |is )?not found|(?:could not|cannot|can.t|couldn.t) be found|does(?: not|n.t) exist"
    r"|(?:is )?no longer (?:available|exists))|no such (?:page|item|record)|(?:seite )?nicht gefunden"
    r"|page (?:introuvable|non trouvée)|página (?:no|não) encontrada|pagina (?:non trovata|niet gevonden)"
    r"|nie znaleziono strony|страница не найдена|ページが見つかりません(?:でした)?|页面不存在|页面未找到|找不到网页"
    r"|(?:your )?session (?:has )?(?:expired|timed out))(?:\W*(?:404|error))*\W*",
    re.IGNORECASE,
)
_LOGIN = re.compile(
    r"(?:please |user |member |customer )?(?:log ?[io]n|sign[ -]?in|authentication)(?: required| to .{1,40})?\W*"
    r"|anmeld(?:en|ung)|connexion|se connecter|iniciar sesión|entrar|accedi|inloggen|logowanie"
    r"|вход|ログイン|登录|로그인",
    re.IGNORECASE,
)
_LOGIN_PATH = re.compile(r"\b(?:log[-_]?[io]n|sign[-_]?in|sso|authenticate|authorize)\b", re.IGNORECASE)
_BOT_CHECK = re.compile(
    r"^(?:just a moment|attention required)\W*$|checking (?:your browser|if the site connection)"
    r"|are you a (?:human|robot)"
    r"|(?:verify|verifying|confirm|prove) (?:that )?you(?: are|.re) (?:a )?(?:human|not a (?:ro)?bot)|robot check"
    r"|making sure you.re not a bot|unusual traffic|pardon our interruption|(?:complete|solve) the (?:captcha|security)"
    r"|enable javascript and cookies to continue|ddos protection|incapsula incident",
    re.IGNORECASE,
)
_CHALLENGE_MARKUP = re.compile(r"captcha-delivery|px-captcha|_Incapsula_Resource|cf-chl|challenge-form")
_MOUNT_POINTS = frozenset("__next __nuxt app app-root application q-app react-root root".split())
_WAITING = re.compile(r"\bloading\b|please wait|(?:enable|requires?|needs?|turn on) javascript|\{\{[^{}]+\}\}", re.I)
_RESULTS = re.compile(r"search|result|query|\bfind|\blist|browse|suche|ergebnis|recherche|busca|zoek|検索|搜索", re.I)
_QUERY_NAME = re.compile(r"[qsk]|kw|wd|.*(?:query|search|keyword|term).*", re.IGNORECASE)
_ONE_THING = re.compile(r"product|article|book|profile|video\.|music\.")
_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)


def why_no_list(page: Page) -> ResultWarning | None:
    """What the page is, if it is plainly not the one that holds the list, and what to do about it."""
    if reason := obstacle(page):
        return reason
    if _is_script_shell(page):
        return ResultWarning("needs-render", "the page is built by scripts: run them with `Settings(render=True)`")
    if page.find("frameset") and (frames := [page.resolve(node.attrs.get("src", "")) for node in page.find("frame")]):
        text = f"the page only holds frames: give the URL of the one with the list ({', '.join(filter(None, frames))})"
        return ResultWarning("no-list", text)
    return None


def obstacle(page: Page, asked_for: str = "") -> ResultWarning | None:
    """Why a page that came with the status 200 is a failure all the same. `asked_for` is the URL before redirects."""
    headings = _headings(page)
    little = _has_less_text(page, _LITTLE_TEXT)
    moved = bool(asked_for) and asked_for != page.url and _path(asked_for) != _path(page.url)
    if little and _is_bot_check(page, headings):
        return ResultWarning("bot-check", f"the site answered with a bot check: pass it {_IN_A_BROWSER}")
    if _is_login(page, headings, moved=moved):
        return ResultWarning("login-page", f"the site answered with a login page: log in {_IN_A_BROWSER}")
    notice = next((heading for heading in headings if _NOT_FOUND.fullmatch(heading)), None)
    if notice and (little or moved or headings.count(notice) > 1):
        text = f'the site answered with an error page ("{notice}"): check the address in a browser'
        return ResultWarning("error-page", text)
    return None


def single_hit(page: Page, asked_for: str, body: bytes, *, is_search: bool) -> ResultWarning | None:
    """Says so if a search was redirected to its only hit, whose "related" list is not the result.

    Many searches redirect to their results too. Those pages say that they are results, or the query is in their URL.
    """
    pairs = parse_qsl(urlsplit(asked_for).query) + parse_qsl(body.decode("latin-1"))
    is_search = is_search or any(_QUERY_NAME.fullmatch(name) for name, _ in pairs)
    # The last step stays the same if only a language or a session was added to the path.
    if not is_search or _path(asked_for).rpartition("/")[2] == _path(page.url).rpartition("/")[2]:
        return None
    arrived = urlsplit(page.url)
    main = next((page.text_of(node) for node in page.find("h1")), "")
    kept = set(pairs) & set(parse_qsl(arrived.query))
    if _RESULTS.search(f"{main} {unquote(arrived.path)}") or kept or _is_front(page.url):
        return None
    kinds = (node.attrs.get("content", "") for node in page.find("meta") if node.attrs.get("property") == "og:type")
    if not (re.search(r"\d|/.+/.", f"{arrived.path}?{arrived.query}") or any(map(_ONE_THING.match, kinds))):
        return None
    return ResultWarning(
        "single-hit",
        f"the search has a single hit, and the site went straight to its page: to read a list on {page.url} all the "
        "same, give that URL",
    )


def leads_home(page: Page, asked_for: str) -> bool:
    """Whether a link to a record was redirected to the front page, as many sites do in place of a 404."""
    return _is_front(page.url) and not _is_front(asked_for)


def refresh_target(page: Page) -> str | None:
    """Where a `meta` refresh sends the browser at once. One inside `noscript` is meant for other visitors."""
    for node in _head(page):
        if node.tag == "meta" and node.attrs.get("http-equiv", "").lower() == "refresh":
            match = _REFRESH.match(node.attrs.get("content", ""))
            if not match or int(match[1]) > _LONGEST_REFRESH or any(up.tag == "noscript" for up in node.ancestors()):
                continue
            url = page.resolve(match[2])
            if url and canonical(url) != canonical(page.url):
                return url
    return None


def _head(page: Page) -> list[Node]:
    """The nodes before the first visible one, or all of a page that shows next to nothing."""
    return page.nodes if _has_less_text(page, _NO_TEXT) else page.nodes[: page.leaves[0].node.index]


def _headings(page: Page) -> list[str]:
    """The parts of the title, and the first main heading."""
    title = next((node for node in _head(page) if node.tag == "title"), None)
    parts = _TITLE_PARTS.split(page.source_text(title)[:300]) if title else []
    main = next((node for node in page.find("h1") if node.stop > node.start), None)
    if main is None and _has_less_text(page, _NO_TEXT):
        parts += [leaf.text[:300] for leaf in page.leaves if leaf.text and leaf.link is None][:1]
    return [*parts, page.text_of(main)[:300]] if main else parts


def _has_less_text(page: Page, characters: int) -> bool:
    return all(total < characters for total in accumulate(len(leaf.text) for leaf in page.leaves if leaf.link is None))


def _is_bot_check(page: Page, headings: list[str]) -> bool:
    if not _has_less_text(page, _NO_TEXT):
        return any(_BOT_CHECK.match(heading) for heading in headings)
    if any(map(_BOT_CHECK.search, [*headings, *(leaf.text for leaf in page.leaves if leaf.link is None)])):
        return True
    return len(page.leaves) < _BARE_LEAVES and bool(_CHALLENGE_MARKUP.search(page.html))


def _is_login(page: Page, headings: list[str], *, moved: bool) -> bool:
    """Many pages have a login box in a corner, even under a heading, so a heading counts only with little else."""
    sent_to_login = moved and bool(_LOGIN_PATH.search(_path(page.url)))
    titles = sum(bool(_LOGIN.fullmatch(heading)) for heading in headings)
    titled = titles > 1 or (titles and len(page.leaves) < _FRAME_LEAVES and _has_less_text(page, _LITTLE_TEXT))
    if not (sent_to_login or titled or len(page.leaves) < _BARE_LEAVES):
        return False
    has_password = any(node.attrs.get("type", "").lower() == "password" for node in page.find("input"))
    return has_password or bool(sent_to_login and titled)  # some ask for the name first


def _is_script_shell(page: Page) -> bool:
    if not any("json" not in node.attrs.get("type", "") for node in page.find("script")):
        return False
    if not _has_less_text(page, _LITTLE_TEXT):
        return False
    empty = [node for node in page.nodes if node.stop - node.start <= 1]
    if any(node.attrs.get("id", node.tag) in _MOUNT_POINTS for node in empty):
        return True
    if _WAITING.search(" ".join([page.text(), *map(page.source_text, page.find("noscript"))])):
        return True
    to_be_filled = any(not node.children and "id" in node.attrs for node in page.find("div", "main", "tbody", "ul"))
    return _has_less_text(page, _NO_TEXT) and (to_be_filled or len(page.text()) < 20)


def _path(url: str) -> str:
    try:
        return urlsplit(url).path.rstrip("/")
    except ValueError:
        return url


def _is_front(url: str) -> bool:
    return "?" not in url and bool(re.fullmatch(r"(?:/(?:index|default|home)(?:\.\w+)?)?", _path(url), re.IGNORECASE))
