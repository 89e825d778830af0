"""A parsed web page."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from operator import attrgetter
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from segmenter.errors import InputError, UsageError
from segmenter.page.building import build_nodes, number_leaves
from segmenter.page.data.feeds import is_feed, read_feed, unpacked
from segmenter.page.data.json_text import is_json, read_document
from segmenter.page.decoding import decode, require_html
from segmenter.page.nodes import TEXT, Event, Leaf, Node, replay
from segmenter.page.parsing import parse, parse_lxml
from segmenter.page.snapshots import SAVED_BESIDE, is_mhtml, read_mhtml, saved_from
from segmenter.page.urls import image_source, is_web, link_target, resolve
from segmenter.page.visibility import clean
from segmenter.passwords import without_password
from segmenter.settings import Limits

if TYPE_CHECKING:
    from segmenter.page.elements import Elements

_START = 200  # characters that tell JSON from HTML
_FACTS = ("url", "given_url", "encoding", "html", "limits", "data", "headers", "rendered")


class Page:
    """A page made from bytes, text or an lxml tree, with its visible leaves numbered in document order.

    `url` is where the page came from; links are resolved against it. `content_type` is the HTTP header, and
    `encoding` overrides whatever the header and the page declare.
    """

    url: str
    given_url: str = ""  # where a run starts: `url` with its password, or the file of a page that a browser saved
    encoding: str
    html: str  # the decoded source; empty for a page made from a tree
    limits: Limits
    nodes: list[Node]
    leaves: list[Leaf]
    data: Any = None  # for a source that is JSON or a feed, which has no leaves
    headers: Mapping[str, str] = MappingProxyType({})  # the few of its response that say something of the list
    rendered: bool = False  # it is a browser's document after its scripts ran

    def __init__(
        self,
        content: Any,
        url: str = "",
        *,
        content_type: str = "",
        encoding: str | None = None,
        limits: Limits | None = None,
    ) -> None:
        self.given_url, url = url, without_password(url)
        self.limits, self.html, origin = limits or Limits(), "", None
        name = url or "the page"
        if isinstance(content, bytes):
            content = unpacked(content, self.limits)
        if isinstance(content, bytes | str) and len(content) > self.limits.page_bytes:
            raise self.limits.refusal("page_bytes", f"{name} has {len(content):,} bytes")
        if isinstance(content, bytes) and is_mhtml(content):
            self.html, encoding, origin = read_mhtml(content, encoding, name)
        elif isinstance(content, bytes):
            require_html(content, content_type, name)
            if "charset" not in content_type.lower() and is_json(content[:_START].decode("latin-1"), content_type):
                content_type = "application/json; charset=utf-8"  # whatever the markup in its values declares
            self.html, encoding = decode(content, content_type, encoding, url)
        elif isinstance(content, str):
            if not content.strip():
                raise InputError(f"{name} is empty: give a page of HTML")
            self.html = content.removeprefix("\ufeff")
        elif not hasattr(content, "xpath") or not hasattr(content, "iter"):
            raise UsageError(f"a Page is made from bytes, text or an lxml tree, not from {type(content).__name__}")
        self.url = url if is_web(url) else without_password(origin or saved_from(self.html) or url)
        self.encoding = encoding or "utf-8"
        if is_json(self.html[:_START], content_type):
            self.data = read_document(self.html, self.limits, name)
        elif is_feed(self.html):
            self.data = read_feed(self.html, self.limits, name)
        markup = self.html if self.data is None else ""
        if isinstance(content, bytes | str):
            self._hold(parse(markup, self.limits, self._name))
        else:
            self._hold(parse_lxml(content, self.limits, self._name))

    @property
    def _name(self) -> str:
        return self.url or "the page"

    def _hold(self, nodes: list[Node], only: frozenset[int] = frozenset()) -> None:
        self._only = only
        self.nodes = nodes
        self.leaves = number_leaves(nodes, only)
        self._resolved: dict[str, str | None] = {}

    def _facts(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name in _FACTS}

    def __getstate__(self) -> tuple[Any, ...]:
        # Flat, because pickle would recurse once for each level of the tree.
        return self._facts(), list(replay(self.root)), self._only

    def __setstate__(self, state: tuple[dict[str, Any], Iterable[Event], frozenset[int]]) -> None:
        facts, events, only = state
        vars(self).update(facts)
        self._hold(build_nodes(events, self.limits, self._name), only)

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
        if len(tags) == 1:
            return list(self._by_tag.get(tags[0], ()))
        return sorted([node for tag in set(tags) for node in self._by_tag.get(tag, ())], key=attrgetter("index"))

    @cached_property
    def _by_tag(self) -> dict[str, list[Node]]:
        found: defaultdict[str, list[Node]] = defaultdict(list)
        for node in self.nodes:
            found[node.tag].append(node)
        return found

    @cached_property
    def base(self) -> str:
        href = next((node.attrs["href"] for node in self.find("base") if "href" in node.attrs), None)
        return without_password((href and resolve(href, self.url, self.encoding)) or self.url)

    def resolve(self, href: str) -> str | None:
        if href not in self._resolved:
            is_beside = self.given_url.startswith("file:") and SAVED_BESIDE.match(href)
            url = resolve(href, self.given_url if is_beside else self.base, self.encoding)
            self._resolved[href] = url and without_password(url)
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

    @property
    def selected(self) -> list[Node]:
        """The nodes that `within` made this page of."""
        return [self.nodes[index] for index in sorted(self._only)]

    def within(self, nodes: Iterable[Node]) -> Page:
        """A copy that shows only what lies below these nodes, even if the page hides them."""
        return self.rebuilt(replay(self.root), frozenset(node.index for node in nodes))

    def rebuilt(self, events: Iterable[Event], only: frozenset[int] = frozenset(), **facts: Any) -> Page:
        """A page from the same response, with another tree."""
        page = Page.__new__(Page)
        page.__setstate__(({**self._facts(), **facts}, events, only))
        return page

    def rewritten(self, html: str) -> Page:
        """A page from the same response, with another source."""
        page = Page.__new__(Page)
        vars(page).update(self._facts(), html=html, data=None)
        page._hold(parse(html, self.limits, self._name))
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
