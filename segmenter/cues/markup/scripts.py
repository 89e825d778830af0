"""What a page's scripts have to do with its text."""

from __future__ import annotations

from collections.abc import Hashable

from segmenter.page import Node, Page


def running_scripts(page: Page) -> list[Node]:
    """The `script` elements that hold code, and not data."""
    return [node for node in page.find("script") if "json" not in node.attrs.get("type", "")]


def script_profile(page: Page) -> Hashable | None:
    """Equal for pages whose scripts do the same: the files that they load, and the empty places that they could fill.

    None for a page that runs no script.
    """
    scripts = running_scripts(page)
    if not scripts and "onload" not in page.html:
        return None
    empty = (node for node in page.nodes if "id" in node.attrs and not node.children and node.tag != "input")
    places = frozenset("".join(filter(str.isalpha, node.attrs["id"])) for node in empty)
    return tuple(node.attrs.get("src", "").partition("?")[0] for node in scripts), places


def adds_text(plain: Page, rendered: Page) -> bool:
    """Whether the scripts have made a text or a link. A page that stays blank teaches nothing about its like."""
    source = "".join(plain.source_text(plain.root).split())
    links = {plain.link_url(node) for node in plain.find("a")}
    if not plain.leaves or any(rendered.link_url(node) not in links for node in rendered.find("a")):
        return True
    return any("".join(leaf.text.split()) not in source for leaf in rendered.leaves)
