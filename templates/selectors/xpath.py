"""The selectors of a site template: XPath 1.0, with parsel's `has-class('name')` to keep them readable."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from lxml import etree

from segmenter.errors import InputError
from segmenter.page import TEXT, Node, Page

SOLID_TEXT = "text()[normalize-space()]"  # white space between elements is a node in lxml, and none in a Page

STRING = r"""'[^']*'|"[^"]*\""""
_HAS_CLASS = re.compile(rf"""has-class\(\s*(?:'([^'"]+)'|"([^'"]+)")\s*\)|{STRING}""")
_PUNCTUATION = re.compile(rf"{STRING}|[][()|/]")


def quote(text: str) -> str | None:
    """The text as an XPath string, if it can be one: XPath has no escapes."""
    if "'" not in text:
        return f"'{text}'"
    return f'"{text}"' if '"' not in text else None


def normal_space(text: str) -> str:
    """What normalize-space() gives: it does not take a no-break space for space."""
    return re.sub(r"[ \t\r\n]+", " ", text).strip(" ")


def standard(path: str) -> str:
    """The selector in plain XPath 1.0."""

    def expand(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        return f"contains(concat(' ', normalize-space(@class), ' '), ' {name} ')" if name else match[0]

    return _HAS_CLASS.sub(expand, path)


def outer_marks(path: str, mark: str) -> list[int]:
    """Where `mark` stands outside all strings, brackets and parentheses."""
    places, depth = [], 0
    for match in _PUNCTUATION.finditer(path):
        depth -= match[0] in ("]", ")")
        if match[0] == mark and not depth:
            places.append(match.start())
        depth += match[0] in ("[", "(")
    return places


@lru_cache(maxsize=1024)
def branches(path: str) -> tuple[str, ...]:
    """The parts of a union. They are evaluated apart, because libxml2 takes quadratic time to merge them."""
    cuts = [-1, *outer_marks(path, "|"), len(path)]
    return tuple(path[cuts[i] + 1 : cuts[i + 1]].strip() for i in range(len(cuts) - 1))


@lru_cache(maxsize=1024)
def _compiled(path: str) -> etree.XPath:
    return etree.XPath(standard(path), regexp=False)


def evaluate(path: str, element: Any) -> Any:
    try:
        return _compiled(path)(element)
    except (etree.XPathError, ValueError) as error:
        raise InputError(f"{path!r} is not valid XPath ({error})") from error


def select(page: Page, path: str, context: Node | None = None) -> list[Node]:
    """The elements and pieces of text that the selector matches, in page order."""
    if context is not None and context.tag == TEXT:  # a record that is a piece of text has nothing inside
        return [context] if path.strip() == "." else []
    elements = page.elements
    element = elements.root if context is None else elements.element(context)
    nodes: list[Node] = []
    for branch in branches(path):
        nodes += [node for item in evaluate(branch, element) if (node := elements.node(item)) is not None]
    return sorted(set(nodes), key=lambda node: node.index) if len(nodes) > 1 else nodes


def require_selector(path: str) -> None:
    """Refuse what is not XPath, or gives no nodes. An attribute would look like a selector that matches nothing."""
    for branch in branches(path):
        if not isinstance(evaluate(branch, etree.Element("html")), list):
            raise InputError(f"{branch!r} gives a value, and must select elements or text")
        last = branch[max(outer_marks(branch, "/"), default=-1) + 1 :].lstrip()
        if last.startswith(("@", "attribute::")):
            raise InputError(f'{branch!r} selects an attribute; select its element, and give "take": "{last}"')


def first_step(branch: str) -> tuple[str, list[str], str]:
    """The node test and the predicates of a relative path's first step, and the rest from its slash on."""
    branch = "node()" if branch == "." else re.sub(r"^\./(?!/)", "", branch)
    end = next(iter(outer_marks(branch, "/")), len(branch))
    step = branch[:end]
    opens, closes = outer_marks(step, "["), outer_marks(step, "]")
    predicates = [step[start + 1 : stop].strip() for start, stop in zip(opens, closes, strict=False)]
    return step[: opens[0] if opens else end].strip(), predicates, branch[end:]


def step(test: str, predicates: Iterable[str]) -> str:
    return test + "".join(f"[{predicate}]" for predicate in predicates)
