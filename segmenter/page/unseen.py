"""Markup that a page carries and does not show: in `noscript`, in comments, in `srcdoc`, and in frames."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from html import unescape

from segmenter.lazy import regex
from segmenter.page.page import Page
from segmenter.page.urls import is_web
from segmenter.page.visibility import is_hidden

Revealer = Callable[[Page], Page]

_LEAST_TAGS = 8  # fewer are a notice or a tracking pixel
_NOSCRIPT_TAG = regex(r"</?noscript\b[^<>]*>", re.IGNORECASE)
_CODE_OR_COMMENT = regex(r"<(script|style)\b.*?(?:</\1|\Z)|<!--(.*?)(?:-->|\Z)", re.DOTALL | re.IGNORECASE)
_SRCDOC = regex(r"""<iframe\b[^<>]*?\ssrcdoc\s*=\s*("[^"]*"|'[^']*')[^<>]*>""", re.IGNORECASE)
_JSON_START = 500  # characters of a status line and headers may stand before it
_JSON_LINE = regex(r"""\{\s*"|\[\s*\]""")
_AS_JSON = regex(r"[?&](?:format|f)=json\b")
_LEAST_PIXELS = 50  # a smaller frame is a button or a tracker


def revealers(page: Page) -> Iterator[Revealer]:
    """The ways to show more of this page, and of the site's further pages, that could bring a list to light."""
    if any(node.end - node.index >= _LEAST_TAGS for node in page.find("noscript")):
        yield _with_noscript
    if "<!--" in page.html and any(_is_markup(match[2]) for match in _CODE_OR_COMMENT.finditer(page.html)):
        yield _with_comments
    if any(_is_markup(node.attrs.get("srcdoc")) for node in page.find("iframe")):
        yield _with_srcdoc


def frame_urls(page: Page) -> list[str]:
    """The addresses of the frames that a reader would see."""
    urls = []
    for node in page.find("frame", "iframe"):
        sizes = (node.attrs.get(side, "").removesuffix("px") for side in ("width", "height"))
        is_tiny = any(size.isdecimal() and int(size[:9]) < _LEAST_PIXELS for size in sizes)
        if is_tiny or is_hidden(node.attrs) or any(up.tag == "noscript" for up in node.ancestors()):
            continue
        written = node.attrs.get("data-src") or node.attrs.get("src", "")
        if written.strip() and (url := page.resolve(written)) and (is_web(url) or url.startswith("file:")):
            urls.append(url)
    return list(dict.fromkeys(urls))


def json_twin(page: Page) -> str | None:
    """The address of the data, on a page that is an API's view of it for browsers."""
    if not any(_JSON_LINE.search(page.source_text(node)[:_JSON_START]) for node in page.find("pre")):
        return None
    path = page.url.partition("?")[0]
    urls = (page.link_url(node) or "" for node in page.find("a") if _AS_JSON.search(node.attrs.get("href", "")))
    return next((url for url in urls if url.partition("?")[0] == path), None)


def _is_markup(text: str | None) -> bool:
    return text is not None and text.count("<") >= _LEAST_TAGS and not text.startswith("[if")


def _with_noscript(page: Page) -> Page:
    return page.rewritten(_NOSCRIPT_TAG.sub("", page.html))


def _with_comments(page: Page) -> Page:
    return page.rewritten(_CODE_OR_COMMENT.sub(lambda part: part[2] if _is_markup(part[2]) else part[0], page.html))


def _with_srcdoc(page: Page) -> Page:
    return page.rewritten(_SRCDOC.sub(lambda frame: f"<div>{unescape(frame[1][1:-1])}</div><iframe>", page.html))
