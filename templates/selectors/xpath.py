"""The selectors of a site template: XPath 1.0, with parsel's `has-class('name')` to keep them readable."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from operator import attrgetter
from typing import Any

from lxml import etree

from segmenter.errors import InputError
from segmenter.page import TEXT, Node, Page

SOLID_TEXT = "text()[normalize-space()]"  # white space between elements is a node in lxml, and none in a Page

STRING = r"""'[^']*'|"[^"]*\""""
_HAS_CLASS = re.compile(rf"""has-class\(\s*(?:'([^'"]+)'|"([^'"]+)")\s*\)|{STRING}""")
_CLASS_TEST = re.compile(rf"""\[has-class\('([^'"]+)'\)]|{STRING}""")
# A step after `//` whose only predicate is a test, and so no position.
_TEST = r"has-class\('[^']*'\)|(?:@[\w-]+|normalize-space\(\))='[^']*'|(?:starts-with|contains)\([^'[\]]*'[^']*'\)"
_ANYWHERE = re.compile(rf"//([\w*()-]+\[(?:{_TEST})](?!\[))|{STRING}")
_LEAVES_ITS_CONTEXT = re.compile(r"^(?!\.//|[\w*-]+(?:\(\))?(?:[\[/]|$))|\.\.|\||ancestor|parent::|(?<!sibl)ing::")
_SEARCH = re.compile(rf"\.//[\w-]+\[(?:{_TEST})](?=/|$)")
_BELOW_THE_ROOT = re.compile(r"//(?!html|node)[a-z]")
_NOT_XML = re.compile("[\\x00-\\x08\\x0b\\x0c\\x0e-\\x1f\\ud800-\\udfff\\ufffe\\uffff]").search
_AT_ONCE = 64  # contexts; libxml2 takes quadratic time to merge their matches
_PUNCTUATION = re.compile(rf"{STRING}|[][()|/]")


def quote(text: str) -> str | None:
    """The text as an XPath string, if it can be one: XPath has no escapes, and XML has no control characters."""
    if _NOT_XML(text):
        return None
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


@lru_cache(maxsize=2048)
def _compiled(path: str) -> etree.XPath:
    """libxml2 is several times faster on the descendant axis than on `//`, and with a rough test of a class first."""

    def descend(match: re.Match[str]) -> str:
        return match[0] if match[1] is None else f"/descendant::{match[1]}"

    def narrow(match: re.Match[str]) -> str:
        return match[0] if match[1] is None else f"[contains(@class, '{match[1]}')]{match[0]}"

    return etree.XPath(standard(_CLASS_TEST.sub(narrow, _ANYWHERE.sub(descend, path))), regexp=False)


def evaluate(path: str, element: Any, **variables: Any) -> Any:
    try:
        return _compiled(path)(element, **variables)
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


def select_in_each(page: Page, contexts: Sequence[Node]) -> Callable[[str], list[list[Node]]]:
    """A function that gives `select` for each context.

    A path that stays below them is evaluated for many at once. Many paths share a first step that searches the whole
    context, so what that finds is kept.
    """
    starts = [node.index for node in contexts]
    are_apart = all(one.end <= other.index for one, other in pairwise(contexts))
    is_plain = are_apart and all(node.tag != TEXT for node in contexts)
    elements = [page.elements.element(node) for node in contexts] if is_plain else []

    @cache
    def first_steps(path: str) -> list[Any]:
        return _from_each(elements, path) if path else elements

    def in_each(path: str) -> list[list[Node]]:
        if path == ".":
            return [[node] for node in contexts]
        relative = f".{path}" if starts == [0] and _BELOW_THE_ROOT.match(path) else path
        if not is_plain or _LEAVES_ITS_CONTEXT.search(relative):
            return [select(page, path, node) for node in contexts]
        head = found[0] if (found := _SEARCH.match(relative)) else ""
        items = _from_each(first_steps(head), f".{relative[len(head) :]}" if head else relative)
        each: list[list[Node]] = [[] for _ in contexts]
        for node in sorted(filter(None, set(map(page.elements.node, items))), key=attrgetter("index")):
            each[bisect_right(starts, node.index) - 1].append(node)
        return each

    return in_each


def _from_each(elements: Sequence[Any], path: str) -> list[Any]:
    batches = (elements[at : at + _AT_ONCE] for at in range(0, len(elements), _AT_ONCE))
    return [item for batch in batches for item in evaluate(f"$records/{path}", batch[0], records=batch)]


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
