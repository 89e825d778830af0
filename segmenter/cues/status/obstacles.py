"""Pages that stand in for the one that was asked for: script shells, bot checks, logins and error pages."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, tee
from urllib.parse import urlsplit

from segmenter.cues.controls.controls import button_text, control_type, password_fields
from segmenter.cues.controls.form_words import LOGGING_OUT, WRONG_LOGIN
from segmenter.cues.markup import regions
from segmenter.cues.markup.scripts import running_scripts
from segmenter.cues.status import obstacle_words as words
from segmenter.cues.status.notices import read_notices, says_no_results
from segmenter.errors import ResultWarning
from segmenter.lazy import regex, remembered
from segmenter.page import Leaf, Node, Page, Span
from segmenter.page.urls import canonical

_LITTLE_TEXT = 600  # characters outside links; a notice or a login box has fewer, and most content has more
_NO_TEXT = 200  # a site's name, a footer and "Loading"
_BARE_LEAVES = 8  # a page with so few has no menu, and room for one thing only
_BOILERPLATE_LEAVES = 120  # a site's menus and footer
_NOTICE_TEXTS = 3  # a heading, the notice and a word of advice
_QUOTED = 100  # characters of a notice
_DOCUMENT_START = 5_000
_LONGEST_REFRESH = 10  # seconds; a slower refresh is a timeout or a slide show, not a redirect

_IN_A_BROWSER = "in a browser, and give that browser's cookies to `Settings.cookies`"
_TITLE_PARTS = regex(r"\s[-|–—·:»/]+\s|[|:]\s")
_CHALLENGE_MARKUP = regex(r"captcha-delivery|px-captcha|_Incapsula_Resource|cf-chl|challenge-form")
_MOUNT_POINTS = frozenset("__next __nuxt app app-root application q-app react-root root".split())
_HITS = regex(r"r[eéi]sult|\bhits\b|treffer|ergebnis|результат|结果|結果", re.IGNORECASE)
_REFRESH = regex(r"""\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.I | re.DOTALL)
_FOR_RESULTS = regex(r"result|listing|products|items|records|grid|hits|feed", re.IGNORECASE)
_NOSCRIPT_TEXT = regex(r"<noscript\b(.{0,300})", re.IGNORECASE | re.DOTALL)
_PAGE_END = regex(r"</(?:html|body)", re.IGNORECASE)
_LIST_TAG = regex(r"<(/?(?:div|head|main|table|ul))[\s>]", re.IGNORECASE)
_DOCUMENT = regex(r"<(?:!doctype|html|head|body)[\s>]", re.IGNORECASE)
_TEMPLATE_MARK = regex(r"\{\{[^{}]+\}\}")
_AFTER_PURPOSES = 6  # leaves between a wall's list of purposes and its buttons

CONSENT_WALL = ResultWarning("consent-wall", f"the site answered with a consent wall: make your choice {_IN_A_BROWSER}")
BUILT_BY_SCRIPTS = ResultWarning("needs-render", "the page is built by scripts: run them with `Settings(render=True)`")


def why_no_list(page: Page) -> ResultWarning | None:
    """What the page is, if it is plainly not the one that holds the list, and what to do about it."""
    if reason := obstacle(page):
        return reason
    if _is_consent_wall(page):
        return CONSENT_WALL
    if not page.rendered and is_script_shell(page):
        return BUILT_BY_SCRIPTS
    return soft_error(page)


def soft_error(page: Page) -> ResultWarning | None:
    """The notice of a rate limit, maintenance or a fault, on a page that shows little else."""
    if page.data is not None:
        quoted = page.html.strip()[:_QUOTED] if is_error_data(page.data) or _is_soft_error(page.html) else None
    elif has_little_text(page) and not says_no_results(page):
        texts = [*(_notice_texts(page, _LITTLE_TEXT) or ()), *headings_of(page)]
        quoted = next((text[:_QUOTED] for text in texts if words.TROUBLE.search(text)), None)
    else:
        return None
    return ResultWarning("error-page", f'the site answered with a notice ("{quoted}"): try later') if quoted else None


def says_no_hit(page: Page) -> bool:
    """Whether an answer with the status 404 speaks of a search with no hit, and not of a page that is not there."""
    if page.data is not None:
        lists = page.data.values() if isinstance(page.data, dict) else [page.data]
        return [] in lists
    notices = read_notices(page)
    if not notices.no_results or any(_HITS.search(page.text(leaf, leaf + 3)) for leaf in notices.leaves):
        return notices.no_results
    return not any(map(words.MENTIONS_NOT_FOUND.search, [*headings_of(page), page.text()]))


def is_notice_in_place_of_data(text: str) -> bool:
    """Whether the answer to a script's request is an error."""
    return _is_soft_error(text) or bool(re.match(r"""\s*\{\s*"error"\s*:\s*["{t1-9]""", text))


def is_error_data(data: object) -> bool:
    return isinstance(data, dict) and bool(data.get("error") or data.get("errors") or data.keys() == {"detail"})


def _is_soft_error(text: str) -> bool:
    return len(text) < _LITTLE_TEXT and bool(words.TROUBLE.search(text))


def _is_consent_wall(page: Page) -> bool:
    return any(map(words.COOKIES.search, headings_of(page))) and bool(_agreeing(page)) and not says_no_results(page)


def lists_purposes(page: Page, spans: Sequence[Span]) -> bool:
    """Whether the records are only the purposes or partners of a page that asks for consent.

    A banner on a real list says the same, but it has its own text between the records and its buttons.
    """
    start, stop = spans[0].start, spans[-1].stop
    if not words.COOKIES.search(page.text(max(start - _AFTER_PURPOSES, 0), start)):
        return False
    below = (button.start for button in _agreeing(page) if 0 <= button.start - stop <= _AFTER_PURPOSES)
    return any(not words.COOKIES.search(page.text(stop, leaf)) for leaf in below)


def sent_to_consent(page: Page, asked_for: str) -> bool:
    """Whether the request was redirected to a page that asks for consent."""
    is_there = words.CONSENT_ADDRESS.search(page.url.partition("?")[0]) and not words.CONSENT_ADDRESS.search(asked_for)
    return bool(asked_for and is_there and _agreeing(page))


def _agreeing(page: Page) -> list[Node]:
    controls = (node for node in page.find("a", "button", "input") if node.end - node.index < _BARE_LEAVES)
    return [node for node in controls if words.AGREES.match(button_text(page, node))]


def is_cut_short(page: Page, whole: Page | None = None) -> bool:
    """Whether the source stops in the middle. `whole` is another page of the site, which shows how its pages end."""
    if not page.html or page.data is not None or page.rendered or _has_its_end(page):
        return False
    if whole is not None:
        return _has_its_end(whole) and not whole.rendered and not is_fragment(page)
    if page.html.rfind("<") > page.html.rfind(">"):
        return True
    # A page that closes its head and its rows would close its list too.
    counts = Counter(tag.lower() for tag in _LIST_TAG.findall(page.html))
    return counts["/head"] > 0 and any(counts[tag] > counts[f"/{tag}"] for tag in ("div", "main", "table", "ul"))


def _has_its_end(page: Page) -> bool:
    return "</html" in page.html[-_DOCUMENT_START:] or bool(_PAGE_END.search(page.html))


@remembered
def has_little_text(page: Page) -> bool:
    return _notice_texts(page, _LITTLE_TEXT) is not None


@remembered
def has_next_to_no_text(page: Page) -> bool:
    return _notice_texts(page, _NO_TEXT) is not None


def is_fragment(page: Page) -> bool:
    """Whether the source is a piece for a script to put into a page."""
    return page.data is not None or not _DOCUMENT.search(page.html, 0, _DOCUMENT_START)


def obstacle(page: Page, asked_for: str = "") -> ResultWarning | None:
    """Why a page that came with the status 200 is a failure all the same. `asked_for` is the URL before redirects."""
    headings = headings_of(page)
    moved = bool(asked_for) and asked_for != page.url and path_of(asked_for) != path_of(page.url)
    if _is_bot_check(page, headings):
        return ResultWarning("bot-check", f"the site answered with a bot check: pass it {_IN_A_BROWSER}")
    if _is_login(page, headings, moved=moved):
        text = f"the site answered with a login page: use `Settings.login`, or log in {_IN_A_BROWSER}"
        return ResultWarning("login-page", text)
    notice = next((heading for heading in headings if words.NOT_FOUND.fullmatch(heading)), None)
    if notice and (moved or headings.count(notice) > 1 or has_little_text(page)):
        text = f'the site answered with an error page ("{notice}"): check the address in a browser'
        return ResultWarning("error-page", text)
    return None


def withdrawal(page: Page) -> str | None:
    """The notice, such as "Record not available", with which a page opens that has no record's fields."""
    if page.data is not None or page.find("dd", "th") or not has_little_text(page):
        return None
    content = (leaf.text for leaf in _outside_the_boilerplate(page) if leaf.text and leaf.link is None)
    texts = list(islice(content, _NOTICE_TEXTS + 1))
    opening = [*headings_of(page), *(texts[:2] if len(texts) <= _NOTICE_TEXTS else texts[:1])]
    return next(filter(words.WITHDRAWN.fullmatch, opening), None)


def leads_home(page: Page, asked_for: str) -> bool:
    """Whether a link to a record was redirected to the front page, as many sites do in place of a 404."""
    return page.url != asked_for and is_front(page.url) and not is_front(asked_for)


def refresh_target(page: Page) -> str | None:
    """Where a refresh sends the browser at once. One inside `noscript` is meant for other visitors."""
    metas = (node for node in page.find("meta") if node.attrs.get("http-equiv", "").lower() == "refresh")
    shown = (node for node in metas if _is_in_head(page, node) and all(up.tag != "noscript" for up in node.ancestors()))
    for content in (page.headers.get("refresh", ""), *(node.attrs.get("content", "") for node in shown)):
        match = _REFRESH.match(content)
        if match and int(match[1]) <= _LONGEST_REFRESH:
            url = page.resolve(match[2] or match[3] or match[4] or "")
            if url and canonical(url) != canonical(page.url):
                return url
    return None


def _is_in_head(page: Page, node: Node) -> bool:
    """Whether it comes before the first visible node, or anywhere on a page that shows next to nothing."""
    return not page.leaves or node.index < page.leaves[0].node.index or has_next_to_no_text(page)


@remembered
def headings_of(page: Page) -> list[str]:
    """The parts of the title, and the first main heading."""
    title = next((node for node in page.find("title")[:1] if _is_in_head(page, node)), None)
    parts = _TITLE_PARTS.split(page.source_text(title)[:300]) if title else []
    main = next((node for node in page.find("h1") if node.stop > node.start), None)
    if main is None and has_next_to_no_text(page):
        parts += [leaf.text[:300] for leaf in page.leaves if leaf.text and leaf.link is None][:1]
    return [*parts, page.text_of(main)[:300]] if main else parts


def is_subject(page: Page, noun: str) -> bool:
    """Whether the page's title or heading has this word, as that of a register of doctors has "doctors"."""
    return any(noun.casefold() in re.findall(r"\w+", heading.casefold()) for heading in headings_of(page))


def _notice_texts(page: Page, limit: int) -> list[str] | None:
    """The texts outside links, if they have fewer than `limit` characters. Short boilerplate counts too."""
    read, counted = tee(islice(_outside_the_boilerplate(page), _BOILERPLATE_LEAVES))
    if (content := _texts_under(read, limit)) is None:
        return None
    if (whole := _texts_under(page.leaves, _LITTLE_TEXT)) is not None:
        return whole if sum(map(len, whole)) < limit else None
    return content if len(list(counted)) < _BOILERPLATE_LEAVES else None


def _texts_under(leaves: Iterable[Leaf], limit: int) -> list[str] | None:
    texts = []
    for leaf in leaves:
        if leaf.link is None and leaf.text:
            texts.append(leaf.text)
            if (limit := limit - len(leaf.text)) <= 0:
                return None
    return texts


def _outside_the_boilerplate(page: Page) -> Iterator[Leaf]:
    """The leaves outside menus and margins. A wrapper may be named for its side bar, but it holds the heading too."""
    marks = page.find("h1", "main")
    index = 0
    while index < len(page.leaves):
        leaf, skipped_to = page.leaves[index], 0
        up = leaf.node.parent
        while up is not None and up.start == index:  # those that start earlier are known to be content
            is_apart = regions.of_element(up) & (regions.MARGIN | regions.NAVIGATION) if marks else up.tag == "footer"
            if is_apart and not any(up.contains(mark) or mark.contains(up) for mark in marks):
                skipped_to = up.stop
            up = up.parent
        if not skipped_to:
            yield leaf
        index = skipped_to or index + 1


def _is_bot_check(page: Page, headings: list[str]) -> bool:
    if (texts := _notice_texts(page, _NO_TEXT)) is None:
        return any(map(words.BOT_CHECK.match, headings)) and has_little_text(page)
    if any(map(words.BOT_CHECK.search, [*headings, *texts])):
        return True
    return len(page.leaves) < _BARE_LEAVES and bool(_CHALLENGE_MARKUP.search(page.html))


def _is_login(page: Page, headings: list[str], *, moved: bool) -> bool:
    """Whether it is a login page. Many pages have a login box in a corner, so its heading alone is too little."""
    sent_to_login = moved and bool(words.LOGIN_PATH.search(path_of(page.url)))
    titles = sum(bool(words.LOGIN_HEADING.fullmatch(heading)) for heading in headings)
    titled = titles > 1 or (titles and len(page.leaves) < _BOILERPLATE_LEAVES and has_little_text(page))
    if not (sent_to_login or titled or len(page.leaves) < _BARE_LEAVES):
        return False
    return bool(password_fields(page) or (sent_to_login and titled))  # some ask for the name first


def is_script_shell(page: Page) -> bool:
    """Whether the page's scripts have yet to fill it. Ask only of a page that shows no list."""
    if not running_scripts(page) or not has_little_text(page):
        return False
    mounted = (node.attrs.get("id", node.tag) for node in page.nodes if node.stop - node.start <= 1)
    if not _MOUNT_POINTS.isdisjoint(mounted) or _TEMPLATE_MARK.search(page.text()):
        return True
    if says_no_results(page):
        return False
    if words.WAITING.search(" ".join([page.text(), *_NOSCRIPT_TEXT.findall(page.html)])) or awaits_results(page):
        return True
    to_be_filled = any(not node.children and "id" in node.attrs for node in page.find("div", "main", "tbody", "ul"))
    return has_next_to_no_text(page) and (to_be_filled or len(page.text()) < 20) and not soft_error(page)


def awaits_results(page: Page) -> bool:
    """Whether its content has an empty place for results, or a table of headings alone that a script can find."""
    hints = regions.of_nodes(page)
    for node in page.find("div", "ol", "section", "table", "tbody", "ul"):
        name = node.attrs.get("id", "")
        if node.parent is None or hints[node.parent.index] & regions.BOILERPLATE:
            continue
        if not node.children and _FOR_RESULTS.search(name) and "map" not in name:
            return True
        if node.tag == "table" and all(part.tag != "td" for part in page.nodes[node.index : node.end]):
            return any("id" in part.attrs or "data-url" in part.attrs for part in (node, *node.children))
    return False


def path_of(url: str) -> str:
    try:
        return urlsplit(url).path.rstrip("/")
    except ValueError:
        return url


def is_front(url: str) -> bool:
    return "?" not in url and bool(re.fullmatch(r"(?:/(?:index|default|home)(?:\.\w+)?)?", path_of(url), re.IGNORECASE))


def asks_for_login(page: Page, names: set[str]) -> bool:
    """Whether it has a password field with one of these names, and no link to log out.

    Some sites keep the form in every page, but only a user who is logged in is offered that link.
    """
    if names.isdisjoint(node.attrs.get("name") for node in password_fields(page)):
        return False
    controls = (node for node in page.find("a", "button", "form", "input") if control_type(node) != "hidden")
    written = (" ".join([*node.attrs.values(), page.source_text(node)[:40]]) for node in controls)
    return not any(map(LOGGING_OUT.search, written))


def refuses_login(page: Page) -> bool:
    if page.data is not None:
        return is_error_data(page.data)
    return has_little_text(page) and bool(WRONG_LOGIN.search(page.text())) and not LOGGING_OUT.search(page.text())
