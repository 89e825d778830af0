"""What a page's own `style` elements hide or strike out on a wide screen."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from segmenter.lazy import regex
from segmenter.page.nodes import Node

_EFFECTS = {"display": "none", "visibility": "hidden", "text-decoration": "line-through"}
_DECLARATION = regex(r"(?<![\w-])(display|visibility|text-decoration)(?:-line)?\s*:([^;!]*)(!?)")
_COMMENT = regex(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_BRACE = regex(r"([{}])")
_OTHER_MEDIA = regex(r"print|speech|max-|\bnot\b|<|portrait|prefers-|hover|pointer|scripting|forced")
_PSEUDO_ELEMENT = regex(r"(?<!\\):(?::|before|after|-)")
_NAME = r"(?:[\w-]|\\3\d ?|\\.)+"
_PART = regex(rf"""([.#]?)({_NAME})|\[([\w-]+)(?:=["']?([^\]"']*)["']?)?\]|\*|(\s*>\s*|\s+)|(.)""")
_UNKNOWN_PART = regex(r"(?<!\\):[\w-]+(?:\([^()]*\))?|\[[\w-]+[~|^$*]=[^\]]*\]|^.*[+~]\s*")
_ESCAPE = regex(r"\\3(\d) ?|\\(.)")
_PHRASE_CHARACTERS, _PHRASE_NODES = 80, 8
_MAX_STEPS = 8  # of one selector, and of blocks within blocks
_MAX_COMPARISONS = 300_000  # of a rule with an element; past that, the sheets count for nothing

_Test = tuple[str, str | None]  # "." and a class, "" and a tag, or an attribute and its value if it needs one


class _Rule(NamedTuple):
    priority: tuple[bool, int, int, int, int]  # `!important`, the specificity, and the place in the sheets
    steps: list[list[_Test]]  # from the element outwards; an empty step stands for ">"
    property: str
    has_effect: bool


def applies_on_screen(media: str) -> bool:
    """Whether a media query holds on a wide screen."""
    return not all(_OTHER_MEDIA.search(query) for query in media.lower().split(","))


def apply_styles(nodes: Sequence[Node], sheets: Iterable[str]) -> None:
    """Give the phrases that the sheets hide the attribute `hidden`, and those that they strike out such a `style`."""
    if not (declared := _declared_in("\n".join(sheets))):
        return
    elements = _by_test(nodes)
    rules: defaultdict[_Test, list[_Rule]] = defaultdict(list)
    for rule in _rules(declared, elements):
        if indexed := [test for test in rule.steps[0] if test[0] in ("", ".", "id")]:
            rules[min(indexed, key=lambda test: len(elements.get(test, ())))].append(rule)
    if sum(len(own) * len(elements.get(test, ())) for test, own in rules.items()) > _MAX_COMPARISONS:
        return
    winners: dict[tuple[Node, str], _Rule] = {}
    for has_effect in (True, False):  # the other rules matter only where they undo one of the first
        for test, own in rules.items():
            for rule in (rule for rule in own if rule.has_effect == has_effect):
                for node in elements.get(test, ()):
                    winner = winners.get((node, rule.property))
                    if (rule.priority > winner.priority if winner else has_effect) and _matches(node, rule.steps):
                        winners[node, rule.property] = rule
    for (node, name), rule in winners.items():
        inline = node.attrs.get("style", "")
        if name != "text-decoration" and not _is_phrase(nodes[node.index : node.end]):
            continue
        if rule.has_effect and (rule.priority[0] or name not in inline):
            is_struck = name == "text-decoration"
            node.attrs = {**node.attrs, **({"style": f"{inline};{name}:line-through"} if is_struck else {"hidden": ""})}


@lru_cache(maxsize=2)
def _declared_in(css: str) -> Sequence[tuple[str, str, str, bool]]:
    """The declarations, or none if none has an effect. A site's pages mostly have the same sheets."""
    if not any(value in css for value in _EFFECTS.values()):
        return ()
    declared = tuple(_declarations(_COMMENT.sub("", css)))
    return declared if any(_EFFECTS[name] in value for _, name, value, _ in declared) else ()


def _is_phrase(subtree: Sequence[Node]) -> bool:
    """Whether it is a few words. A panel, a card or a button that a sheet hides waits for a script to show it."""
    if len(subtree) > _PHRASE_NODES or any(node.tag in ("a", "button") for node in subtree):
        return False
    return sum(len(node.text.strip()) for node in subtree) <= _PHRASE_CHARACTERS


def _declarations(css: str) -> Iterator[tuple[str, str, str, bool]]:
    """The selectors, the property, its value and whether it is important, for the properties of `_EFFECTS`."""
    opened: list[bool | None] = []  # for each open block, whether it applies, or None if that is not known
    parts = _BRACE.split(css)
    selectors = ""
    for text, brace in zip(parts[::2], parts[1::2], strict=False):
        if brace == "{":
            prelude = text.rpartition(";")[2].strip()
            opened.append(_applies(prelude) if not selectors and len(opened) < _MAX_STEPS else False)
            selectors = "" if prelude.startswith("@") else prelude
        elif opened:
            if selectors and len(opened) <= _MAX_STEPS and False not in opened:
                for name, value, important in _DECLARATION.findall(text):
                    if None not in opened or _EFFECTS[name] not in value:
                        yield selectors, name, value, bool(important)
            opened.pop()
            selectors = ""


def _applies(prelude: str) -> bool | None:
    if prelude.startswith(("@supports", "@container")):
        return None
    if prelude.startswith("@media"):
        return applies_on_screen(prelude)
    return prelude.startswith("@layer") or not prelude.startswith("@")


def _by_test(nodes: Sequence[Node]) -> dict[_Test, list[Node]]:
    """The elements by their tag, their classes and their id."""
    elements: defaultdict[_Test, list[Node]] = defaultdict(list)
    for node in nodes:
        elements["", node.tag].append(node)
        if attrs := node.attrs:
            for name in attrs.get("class", "").split():
                elements[".", name].append(node)
            if "id" in attrs:
                elements["id", attrs["id"]].append(node)
    return elements


def _rules(declared: Sequence[tuple[str, str, str, bool]], elements: Mapping[_Test, list[Node]]) -> Iterator[_Rule]:
    """Those that may match. One with `:hover` or the like hides nothing, and shows all that it might."""
    for number, (selectors, name, value, is_important) in enumerate(declared):
        has_effect = _EFFECTS[name] in value
        for selector in map(str.strip, selectors.split(",")):
            last = selector.rpartition(".")[2]
            is_absent = "." in selector and last.replace("-", "_").isidentifier() and (".", last) not in elements
            if is_absent or _PSEUDO_ELEMENT.search(selector):
                continue
            known = _UNKNOWN_PART.sub("", selector)
            if (known == selector or not has_effect) and (steps := _steps(known)):
                kinds = [kind for step in steps for kind, _ in step]
                ids, tags = kinds.count("id"), kinds.count("")
                classes = len(kinds) - ids - tags + (known != selector)
                yield _Rule((is_important, ids, classes, tags, number), steps, name, has_effect)


def _steps(selector: str) -> list[list[_Test]]:
    steps: list[list[_Test]] = [[]]
    for part in _PART.finditer(selector):
        sign, name, attribute, value, combinator, unknown = part.groups()
        if unknown or part[0] == "*":
            return []
        if combinator:
            steps += [[], []] if ">" in combinator else [[]]
        elif attribute:
            steps[-1].append((attribute, value))
        else:
            name = _ESCAPE.sub(lambda escape: escape[1] or escape[2], name)
            steps[-1].append(("id", name) if sign == "#" else (sign, name if sign else name.lower()))
    return steps[::-1] if steps[0] and steps[-1] and len(steps) <= _MAX_STEPS else []


def _matches(node: Node, steps: Sequence[Sequence[_Test]]) -> bool:
    """Whether the element fits the first step, and its nearest fitting ancestors the others."""
    above: Node | None = node
    is_next = True  # the step must fit this very element
    for step in steps:
        if not step:
            is_next = True
            continue
        while above is not None and not is_next and not _passes(above, step):
            above = above.parent
        if above is None or not _passes(above, step):
            return False
        above, is_next = above.parent, False
    return True


def _passes(node: Node, tests: Sequence[_Test]) -> bool:
    for kind, value in tests:
        if kind == ".":
            fits = value in node.classes
        else:
            fits = kind in node.attrs and value in (None, node.attrs[kind]) if kind else node.tag == value
        if not fits:
            return False
    return True
