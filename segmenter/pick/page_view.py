"""A site's page for the browser: written anew from our tree, with nothing that acts, and with each leaf marked.

Two guards keep it inert, and either would do alone: what is written here, and the security policy.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from importlib.resources import files
from urllib.parse import quote, urlsplit

from selectolax.lexbor import LexborHTMLParser

from segmenter.page import Gap, Leaf, Node, Page
from segmenter.page.nodes import TEXT, LeafKind
from segmenter.page.urls import is_web
from segmenter.page.visibility import is_hidden
from segmenter.pick.assets import NO_PICTURE, Assets
from segmenter.report.page_text import leaf_text, lines_of

_LEFT_OUT = frozenset(
    "animate animatemotion animatetransform applet area audio base embed fencedframe foreignobject frame frameset head "
    "iframe link math meta noembed noframes noscript portal script set source style template title track video".split()
)
_RENAMED = {"listing": "pre", "plaintext": "pre", "xmp": "pre", "marquee": "div", "object": "span", "image": "g"}
_VOID = frozenset("br col hr img input wbr".split())
_CONTROLS = frozenset("a button input select summary textarea".split())
_KEPT = frozenset(
    "align alt bgcolor border cellpadding cellspacing checked class color cols colspan dir face height hidden id lang "
    "nowrap open placeholder role rows rowspan selected size span start title type valign value width "
    "clip-rule cx cy d fill fill-rule points r rx ry stroke stroke-linecap stroke-linejoin stroke-width transform "
    "viewbox x x1 x2 y y1 y2".split()
)
_IS_NAME = re.compile(r"[a-z][a-z0-9-]*", re.IGNORECASE).fullmatch
_IS_STATE = re.compile(r"(?:aria|data)-(?!seg-)[a-z0-9_-]+").fullmatch  # style rules select by these
_PLACEHOLDER = f"data:image/svg+xml,{quote(NO_PICTURE)}"


def policy(assets: Assets) -> str:
    origin = assets.server.origin
    return (
        f"default-src 'none'; style-src 'unsafe-inline' {origin}; img-src data: {origin}; font-src data: {origin}; "
        "form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
    )


def as_text(page: Page) -> str:
    """The page's lines as the report shows them, for when the site's styles hide a value."""
    lines = ("".join(_text_leaf(page, leaf) for leaf in line) for line in lines_of(page))
    body = "".join(f'<div dir="auto">{line}</div>' for line in lines)
    return f'<!DOCTYPE html><html data-seg-text><meta charset="utf-8">{_own_style()}<body>{body}'


def as_site(page: Page, assets: Assets) -> str:
    """The page with the site's own styles and pictures."""
    sheets, unfetched = _sheets(page, assets)
    marks = {"data-seg-unfetched": " ".join(unfetched), **({"data-seg-styled": ""} if sheets else {})}
    root = _tag("html", {**_attributes(page, page.root, assets), **marks})
    return f'<!DOCTYPE html>{root}<meta charset="utf-8">{sheets}{_own_style()}{"".join(_body(page, assets))}'


def _own_style() -> str:
    static = files("segmenter.pick") / "static"
    return f"<style>{''.join((static / name).read_text('utf-8') for name in ('colours.css', 'page.css'))}</style>"


def _text_leaf(page: Page, leaf: Leaf) -> str:
    marks = {"data-seg-leaf": str(leaf.index), **_addresses(page, leaf.node, leaf.link), "data-seg-value": leaf.text}
    gap = "" if leaf.gap is Gap.NONE else " &emsp;" if leaf.gap > Gap.SPACE else " "
    return f"{gap}{_tag('seg-text', marks)}{escape(leaf_text(leaf))}</seg-text>"


def _addresses(page: Page, node: Node, link: Node | None) -> dict[str, str]:
    picture = page.image_url(node) if node.tag == "img" else None
    return {name: url for name, url in (("data-seg-link", page.link_url(link)), ("data-seg-picture", picture)) if url}


def _sheets(page: Page, assets: Assets) -> tuple[str, list[str]]:
    """The style elements and links in their order, and the hosts of the sheets that are out of scope."""
    written, unfetched = [], []
    tree = LexborHTMLParser((page.html if page.data is None else "").encode("utf-8", "replace"))
    for element in tree.css("style:not(noscript *), link[href]:not(noscript *)"):
        attributes = element.attributes
        media = {"media": attributes.get("media") or "all"}
        if element.tag == "style":
            css = assets.rewritten(element.text(), page.base).replace("</", "<\\/")
            written.append(f"{_tag('style', media)}{css}</style>")
        elif (attributes.get("rel") or "").lower().split() == ["stylesheet"] or attributes.get("as") == "style":
            url = page.resolve(attributes["href"] or "") or ""
            if address := assets.address(url, "style"):
                written.append(_tag("link", {"rel": "stylesheet", "href": address, **media}))
            elif is_web(url) and not assets.are_offline:
                unfetched.append(urlsplit(url).netloc)
    return "".join(written), list(dict.fromkeys(unfetched))


def _body(page: Page, assets: Assets) -> Iterator[str]:
    """With no recursion, as a page may be 2,000 elements deep."""
    nodes, index = page.nodes, 1
    opened: list[tuple[Node, str]] = []
    while index < len(nodes):
        node = nodes[index]
        while opened and opened[-1][0].end <= index:
            closed, tag = opened.pop()
            yield f"{closed.space_last}</{tag}>"
        yield node.space_before
        index += 1
        if node.tag == TEXT:
            yield from _marked(node.text, page.leaves[node.start : node.stop])
        elif node.tag.lower() in _LEFT_OUT and node.start == node.stop:
            index = node.end
        else:
            tag = _RENAMED.get(node.tag, node.tag)
            tag = tag if _IS_NAME(tag) and tag.lower() not in _LEFT_OUT else "span"
            yield _tag(tag, _attributes(page, node, assets))
            if tag not in _VOID:
                opened.append((node, tag))


def _attributes(page: Page, node: Node, assets: Assets) -> dict[str, str]:
    tag = node.tag
    kept = {name: value for name, value in node.attrs.items() if name.lower() in _KEPT or _IS_STATE(name)}
    if "style" in node.attrs:
        kept["style"] = assets.rewritten(node.attrs["style"], page.base)
    if node.attrs and is_hidden(node.attrs):  # the page looks as it was read, even with no style sheet
        kept["data-seg-shown" if node.start < node.stop else "data-seg-hidden"] = ""
    if tag in _CONTROLS:
        kept["tabindex"] = "-1"
    if tag in ("input", "select", "textarea"):
        kept |= {"inert": "", "autocomplete": "off"}
    elif tag == "button":
        kept["type"] = "button"
    elif tag == "details":
        kept["open"] = ""
    elif tag == "a" and "href" in node.attrs:
        kept["href"] = "#"
    elif tag == "img":
        written = node.attrs.get("src", "")
        address = assets.address(page.image_url(node), "picture")
        kept |= {"src": address or (written if written.startswith("data:image/") else _PLACEHOLDER)}
        kept |= {"loading": "lazy", "draggable": "false"}
    if node.start < node.stop:
        leaf = page.leaves[node.start]
        kept |= _addresses(page, node, node if leaf.link is node else None)
        if leaf.node is node and leaf.kind is not LeafKind.TEXT:
            kept["data-seg-leaf"] = str(leaf.index)
    return kept


def _tag(name: str, attributes: Mapping[str, str]) -> str:
    written = "".join(f' {key}="{escape(value)}"' for key, value in attributes.items())
    return f"<{name}{written}>"


def _marked(text: str, leaves: Sequence[Leaf]) -> Iterator[str]:
    """The source's text with each of its leaves in an element. White space stays, as it shows in `pre`."""
    done = 0
    for leaf in leaves:
        found = re.compile(r"\s+".join(map(re.escape, leaf.text.split()))).search(text, done) if leaves[1:] else None
        if found:
            start, stop = found.span()
        elif leaves[1:]:  # it has lost an invisible character
            yield f' <seg-text data-seg-leaf="{leaf.index}">{escape(leaf.text)}</seg-text>'
            continue
        else:
            start, stop = len(text) - len(text.lstrip()), len(text.rstrip())
        gap = re.sub(r"\w", "", text[done:start])
        yield f'{escape(gap)}<seg-text data-seg-leaf="{leaf.index}">{escape(text[start:stop])}</seg-text>'
        done = stop
    yield escape(re.sub(r"\w", "", text[done:]) if leaves else text)
