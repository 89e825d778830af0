"""The tree that a browser shows, where the parser's is another: shadow roots, streamed parts, a head's `noscript`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from segmenter.lazy import regex
from segmenter.page.nodes import Event, Node, replay

_SHADOW_ROOT = "marquee"  # stands in for a root's `template`: it too closes all within, and the parser keeps that
_BOUNDARY = "data-boundary"
_TEMPLATE_TAG = regex(r"<(/?)template\b([^<>]*)>", re.IGNORECASE)
_DECLARES_ROOT = regex(r"\sshadow(?:root|rootmode|mode)\s*=", re.IGNORECASE)
# React sends a slow part at the end of the page, hidden, with a call that moves it to its place.
_MOVE = regex(r'\$R([CRS])\("([\w:-]+)", ?"([\w:-]+)"')
_BOUNDARY_COMMENT = regex(r"<!--(/?)\$[?!~]?-->")
_HEAD_END = regex(r"</head\b|<body\b", re.IGNORECASE)
_NOSCRIPT = regex(r"(<noscript\b[^<>]*>)(?:(?!<noscript\b).)*?(</noscript)", re.IGNORECASE | re.DOTALL)


def prepared(html: str) -> tuple[str, bool]:
    """The source, made fit for a parser that runs no scripts, and whether its tree must then be `composed`."""
    if (head := _HEAD_END.search(html)) and "noscript" in (start := html[: head.start()]).lower():
        html = _NOSCRIPT.sub(r"\1\2", start) + html[head.start() :]  # or a tracking pixel there would end the head
    if "<template" not in html:
        return html, False
    has_roots, is_streamed = bool(_DECLARES_ROOT.search(html)), bool(_MOVE.search(html))
    if has_roots:
        html = _with_open_roots(html)
    if is_streamed:
        html = _BOUNDARY_COMMENT.sub(lambda mark: f'<template {_BOUNDARY}="{mark[1] or "open"}"></template>', html)
    return html, has_roots or is_streamed


def _with_open_roots(html: str) -> str:
    are_roots: list[bool] = []

    def rename(tag: re.Match[str]) -> str:
        if tag[1]:
            return f"</{_SHADOW_ROOT}>" if are_roots and are_roots.pop() else tag[0]
        are_roots.append(bool(_DECLARES_ROOT.search(tag[2])))
        return f"<{_SHADOW_ROOT} shadowroot>" if are_roots[-1] else tag[0]

    return _TEMPLATE_TAG.sub(rename, html)


def composed(nodes: Sequence[Node], html: str) -> Iterator[Event]:
    """The tree with each shadow root in place of its host's children, and each streamed part in its place."""
    by_id = {node.attrs["id"]: node for node in nodes if "id" in node.attrs}
    calls = ((ids[::-1] if call == "S" else ids) for call, *ids in _MOVE.findall(html))
    moves = {by_id[place]: by_id[part] for place, part in calls if place in by_id and part in by_id}
    moved = set(moves.values())
    used: set[Node] = set()  # a node is shown once, whatever the page says

    def children_of(node: Node) -> list[Node]:
        shown: list[Node] = []
        root = _root_of(node)
        pending = [_without_placeholders((root or node).children, moves)]
        while pending:
            child = next(pending[-1], None)
            if child is None:
                pending.pop()
            elif child not in used and child not in moved:
                used.add(child)
                inner = moves[child].children if child in moves else _slotted(child) if child.tag == "slot" else None
                if inner is None:
                    shown.append(child)
                else:
                    pending.append(_without_placeholders(inner, moves))
        return shown

    return replay(nodes[0], children_of)


def _root_of(host: Node) -> Node | None:
    return next((child for child in host.children if child.tag == _SHADOW_ROOT and "shadowroot" in child.attrs), None)


def _slotted(slot: Node) -> list[Node]:
    """The host's children that name this slot, or else the slot's own."""
    root = next((up for up in slot.ancestors() if up.tag == _SHADOW_ROOT and "shadowroot" in up.attrs), None)
    light = root.parent.children if root is not None and root.parent is not None else []
    name = slot.attrs.get("name", "")
    return [node for node in light if node is not root and node.attrs.get("slot", "") == name] or slot.children


def _without_placeholders(children: Iterable[Node], moves: dict[Node, Node]) -> Iterator[Node]:
    """A place that is filled opens a boundary, and what stands in the rest of that only says "loading"."""
    skipped_depth, just_opened = 0, False
    for child in children:
        mark = child.attrs.get(_BOUNDARY)
        if skipped_depth:
            skipped_depth += (mark == "open") - (mark == "/")
        elif mark is None:
            skipped_depth = int(just_opened and child in moves and "P:" not in child.attrs["id"])
            yield child
        just_opened = mark == "open"
