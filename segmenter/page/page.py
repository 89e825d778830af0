"""A parsed web page."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from segmenter.errors import InputError, UsageError
from segmenter.page.building import build_nodes, number_leaves
from segmenter.page.decoding import decode, require_html
from segmenter.page.nodes import TEXT, Event, Leaf, Node, replay
from segmenter.page.parsing import from_lxml, parse
from segmenter.page.urls import image_source, link_target, resolve
from segmenter.page.visibility import clean
from segmenter.settings import Limits

if TYPE_CHECKING:
    from segmenter.page.elements import Elements

_SCRIPTED = "#scripted"  # no element has this tag


class Page:
    """A page made from bytes, text or an lxml tree, with its visible leaves numbered in document order.

    `url` is where the page came from; links are resolved against it. `content_type` is the HTTP header, and
    `encoding` overrides whatever the header and the page declare.
    """

    url: str
    encoding: str
    html: str  # the decoded source; empty for a page made from a tree
    nodes: list[Node]
    leaves: list[Leaf]

    def __init__(
        self,
        content: Any,
        url: str = "",
        *,
        content_type: str = "",
        encoding: str | None = None,
        limits: Limits | None = None,
    ) -> None:
        limits = limits or Limits()
        name = url or "the page"
        html = ""
        if isinstance(content, bytes | str) and len(content) > limits.page_bytes:
            raise limits.refusal("page_bytes", f"{name} has {len(content):,} bytes")
        if isinstance(content, bytes):
            require_html(content, content_type, name)
            html, encoding = decode(content, content_type, encoding, url)
        elif isinstance(content, str):
            if not content.strip():
                raise InputError(f"{name} is empty: give a page of HTML")
            html = content.removeprefix("\ufeff")
        elif not hasattr(content, "xpath") or not hasattr(content, "iter"):
            raise UsageError(f"a Page is made from bytes, text or an lxml tree, not from {type(content).__name__}")
        events = parse(html, limits, name) if isinstance(content, bytes | str) else from_lxml(content)
        self.__setstate__((events, url, encoding or "utf-8", html, frozenset(), limits))

    def __getstate__(self) -> tuple[Any, ...]:
        # Flat, because pickle would recurse once for each level of the tree.
        return list(replay(self.root)), self.url, self.encoding, self.html, self._only, self._limits

    def __setstate__(self, state: tuple[Iterable[Event], str, str, str, frozenset[int], Limits]) -> None:
        events, self.url, self.encoding, self.html, self._only, self._limits = state
        self.nodes = build_nodes(events, self._limits, self.url or "the page")
        self.leaves = number_leaves(self.nodes, self._only)
        self._resolved: dict[str, str | None] = {}

    def __repr__(self) -> str:
        return f"<Page {self.url or 'with no URL'}: {len(self.leaves)} leaves>"

    @property
    def root(self) -> Node:
        return self.nodes[0]

    def text(self, start: int = 0, stop: int | None = None) -> str:
        """The visible text of a span of leaves."""
        leaves = self.leaves[start:stop]
        return leaves[0].text if len(leaves) == 1 else join_leaves(leaves)

    def text_of(self, node: Node) -> str:
        return self.text(node.start, node.stop)

    def source_text(self, node: Node) -> str:
        """All text below a node, shown or not: that of an `option`, a `title` or a label for screen readers."""
        return clean(" ".join(part.text for part in self.nodes[node.index : node.end] if part.tag == TEXT))

    def find(self, *tags: str) -> list[Node]:
        """The elements with one of these tags, shown or not."""
        found = [node for tag in set(tags) for node in self._by_tag.get(tag, ())]
        return found if len(tags) == 1 else sorted(found, key=attrgetter("index"))

    @property
    def scripted(self) -> list[Node]:
        """The elements of any tag that act on a click, shown or not."""
        return self._by_tag.get(_SCRIPTED, [])

    @cached_property
    def _by_tag(self) -> dict[str, list[Node]]:
        found: defaultdict[str, list[Node]] = defaultdict(list)
        for node in self.nodes:
            if node.tag != TEXT:
                found[node.tag].append(node)
                if "onclick" in node.attrs or "data-href" in node.attrs:
                    found[_SCRIPTED].append(node)
        return found

    @cached_property
    def base(self) -> str:
        href = next((node.attrs["href"] for node in self.find("base") if "href" in node.attrs), None)
        return (href and resolve(href, self.url, self.encoding)) or self.url

    def resolve(self, href: str) -> str | None:
        if href not in self._resolved:
            self._resolved[href] = resolve(href, self.base, self.encoding)
        return self._resolved[href]

    def link_url(self, node: Node | None) -> str | None:
        """Where a link leads; give it `leaf.link`."""
        return self.resolve(target) if node is not None and (target := link_target(node)) else None

    def image_url(self, node: Node) -> str | None:
        return self.resolve(source) if (source := image_source(node)) else None

    @cached_property
    def elements(self) -> Elements:
        """The page as an lxml tree, for XPath and CSS selectors."""
        from segmenter.page.elements import Elements

        return Elements(self.nodes)

    def within(self, nodes: Iterable[Node]) -> Page:
        """A copy that shows only what lies below these nodes, even if the page hides them."""
        page = Page.__new__(Page)
        only = frozenset(node.index for node in nodes)
        page.__setstate__((replay(self.root), self.url, self.encoding, self.html, only, self._limits))
        return page


def join_leaves(leaves: Iterable[Leaf]) -> str:
    """The text of these leaves: inline pieces joined, and a space at every gap."""
    pieces: list[str] = []
    gap = False
    following = -1
    for leaf in leaves:
        gap = gap or leaf.gap > 0 or leaf.index != following
        following = leaf.index + 1
        if leaf.text:
            pieces.append(f" {leaf.text}" if gap and pieces else leaf.text)
            gap = False
    return "".join(pieces)
