"""The part of a detail page that is about its record: no menus, forms or related items."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from segmenter.cues.urls import url_shape
from segmenter.page import TEXT, Leaf, Node, Page, Span
from segmenter.page.tokens import words
from segmenter.templates.columns.parts import HEADINGS

_FURNITURE_TAGS = frozenset({"nav", "button", "dialog"})
_FURNITURE_ROLES = frozenset("navigation banner contentinfo search dialog menu menubar tablist toolbar".split())
_FURNITURE_NAME = re.compile(
    r"(?<![a-z])(?:nav|navbar|navigation|menu|breadcrumbs?|crumbs?|pager|pagination|related|similar|recommend\w*|upsells?"
    r"|recent|popular|share|sharing|social|cookies?|newsletter|modal|comments|respond|advert\w*|ads?|toc|prev|next"
    r"|previous|skip|toolbar)(?![a-z])"
)
_STATE_CLASS = re.compile(r"(?:has|with|no|is|tag|category)[-_]")
_MAX_BOX_SHARE = 0.6  # of a page's text; a box with more is the content, whatever it is called
_TEASER_LEAVES = 12
_MIN_TITLE_CHARACTERS = 12  # a shorter title may well be an ordinary word elsewhere


class Frame(NamedTuple):
    """What the list page shows of the site and of its other records."""

    pairs: frozenset[tuple[str, str]]  # neighbouring texts around the list
    titles: frozenset[str]


def frame_of(page: Page, spans: Sequence[Span], titles: Iterable[str]) -> Frame:
    around = (page.leaves[: spans[0].start], page.leaves[spans[-1].stop :])
    pairs = frozenset(pair for leaves in around for pair in pairwise(leaf.text for leaf in leaves if leaf.text))
    return Frame(pairs, frozenset(title for title in titles if len(title) >= _MIN_TITLE_CHARACTERS))


def content_of(page: Page, frame: Frame, title: str) -> list[Leaf]:
    """The leaves left when the site's frame, its furniture and other records' teasers are taken away."""
    texts = [leaf for leaf in page.leaves if leaf.text]
    kept = bytearray(b"\1") * len(page.leaves)
    for one, other in pairwise(texts):
        if (one.text, other.text) in frame.pairs:
            kept[one.index] = kept[other.index] = 0
    sizes = [0]
    for leaf in page.leaves:
        sizes.append(sizes[-1] + len(leaf.text) * kept[leaf.index])
    heart = _heart(page, texts, kept, title)
    others = [leaf.node for leaf in texts if leaf.text in frame.titles and leaf.text != title]
    for node in (*_furniture(page), *_teasers(page, others)):
        small = sizes[node.stop] - sizes[node.start] <= _MAX_BOX_SHARE * sizes[-1] or node.tag == "nav"
        if not node.start <= heart < node.stop and (small or (heart >= 0 and _is_mostly_links(page, node))):
            kept[node.start : node.stop] = bytes(node.stop - node.start)
    return [leaf for leaf in page.leaves if kept[leaf.index] and (leaf.text or leaf.node.tag == "img")]


def _heart(page: Page, texts: Sequence[Leaf], kept: bytearray, title: str) -> int:
    """The leaf of the page's own heading, or -1."""
    wanted = words(title)[:3]
    headings = [node for node in page.find("h1", "h2", "h3") if node.stop > node.start and kept[node.stop - 1]]
    named = (node for node in headings if wanted and words(page.text_of(node))[: len(wanted)] == wanted)
    heading = next(named, None) or next((node for node in headings if node.tag == "h1"), None)
    return heading.stop - 1 if heading else -1


def _is_mostly_links(page: Page, node: Node) -> bool:
    return 3 * sum(leaf.link is not None for leaf in page.leaves[node.start : node.stop]) > node.stop - node.start


def _furniture(page: Page) -> Iterator[Node]:
    for node in page.nodes:
        if node.stop == node.start or node.tag == TEXT or node.depth < 2:
            continue
        attrs = node.attrs
        if node.tag in _FURNITURE_TAGS or attrs.get("role") in _FURNITURE_ROLES:
            yield node
        elif (
            node.tag == "a" and attrs.get("href", "").startswith("#") and node.parent and len(node.parent.children) == 1
        ):
            if node.parent.tag not in HEADINGS:  # a tab, or a jump within the page
                yield node
        elif node.tag in ("header", "footer") or attrs.get("id") in ("header", "footer"):
            if not any(above.tag in ("article", "main", "section") for above in node.ancestors()):
                yield node
        elif "class" in attrs or "id" in attrs:
            names = f"{attrs.get('class', '')} {attrs.get('id', '')}".lower()
            if _FURNITURE_NAME.search(names) and any(
                _FURNITURE_NAME.search(name) and not _STATE_CLASS.match(name) for name in names.split()
            ):
                yield node


def _teasers(page: Page, titles: Sequence[Node]) -> Iterator[Node]:
    """The boxes around these titles of other records, and around links to other pages of this page's kind."""
    own, form = page.url.partition("#")[0], url_shape(page.url)
    links = [
        (node, url)
        for node in dict.fromkeys(leaf.link for leaf in page.leaves if leaf.link)
        if (url := (page.link_url(node) or own).partition("#")[0]) != own and url_shape(url) == form
    ]
    for node in (*titles, *(node for node, _ in links)):
        if any(near.tag in HEADINGS for near in (*islice(node.ancestors(), 3), *node.children)):
            yield from takewhile(lambda box: box.stop - box.start <= _TEASER_LEAVES, node.ancestors())
    for (one, first), (other, second) in pairwise(links):
        if first != second and one.tag == other.tag and one.depth == other.depth:
            shared = one.common_ancestor(other)
            boxes = [
                next(box for box in (node, *node.ancestors()) if box.depth <= shared.depth + 1) for node in (one, other)
            ]
            if len({(box.tag, *box.classes[:1]) for box in boxes}) == 1 and shared.tag not in ("p", "td", "dd"):
                yield from (box for box in boxes if _is_teaser(page, box))


def _is_teaser(page: Page, box: Node) -> bool:
    """A box with no caption that a link leads or fills."""
    if box.tag in ("p", "td", "dd") or (box.tag == "a" and box.stop - box.start == 1):
        return False
    first = page.leaves[box.start]
    in_header = first.node.parent is not None and first.node.parent.tag == "th"
    if first.link is None and (in_header or first.text[-1:] in (":", "：")):
        return False
    return first.link is not None or _is_mostly_links(page, box)
