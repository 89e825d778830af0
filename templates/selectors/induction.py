"""A short selector that matches some nodes and not others.

It starts from the names that the wanted nodes share. While others match too, it adds the shared predicate that removes
the most of them for its cost. If no one path will do, the wanted nodes are split and the paths joined in a union.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from segmenter.cues.markup.captions import COLONS
from segmenter.page import TEXT, Node
from segmenter.templates.selectors.predicates import Cost, PagePredicates, Predicates, labels, names, node_test
from segmenter.templates.selectors.xpath import SOLID_TEXT, step

_LEVELS = 14  # ancestors that a path may mention
_MAX_BRANCHES = 4  # a longer union lists this page's nodes and describes nothing
_MAX_CONDITIONS = 4  # and so does a longer row of predicates
_JUDGED_RIVALS = 400  # enough to tell which predicate removes the most
_NEAR = 2  # levels
_NEGATION_COST = 6
_LEVEL_COST = 1  # of two equal predicates, the nearer
_LISTED_TAGS = ("li", "tr", "dt")  # their parent says what they are, and their classes often only their state
_CONTAINERS = ("div", "section", "main")
_TOP = ""  # the predicate of a node that lies directly in its record
_ABOUT_TEXT = ("normalize-space(", "starts-with(normalize-space(")
_CAPTION_MARK = re.compile(rf"[{COLONS}]\s*['\"]")


@dataclass(frozen=True)
class SearchSpace:
    """Where a selector looks: in whole pages, or in records, which are given by their uppermost nodes."""

    nodes: Sequence[Node]
    page_predicates: Callable[[Node], PagePredicates]
    tops: Mapping[Node, int] = field(default_factory=dict)  # each with its place among its like in the record
    from_top: bool = False  # the path must name every step down from the record
    captions: bool = False  # the words around the nodes' ancestors are captions, not the words of one query
    named: bool = True  # the path gives the nodes' names even where this page does not need them

    @cached_property
    def by_test(self) -> Mapping[str, Sequence[Node]]:
        groups: defaultdict[str, list[Node]] = defaultdict(list)
        for node in self.nodes:
            groups[node.tag if node.tag != TEXT else SOLID_TEXT].append(node)
        return dict(groups)


class Condition(NamedTuple):
    level: int  # 0 is the node itself, 1 its parent
    predicate: str
    holds: bool = True


class Induced(NamedTuple):
    path: str
    errors: int  # wanted nodes that it misses, and others that it matches


def induce(wanted: Sequence[Node], scope: SearchSpace) -> Induced:
    """The selector for `wanted`, against the other nodes of the scope."""
    learner = _Learner(scope, wanted)
    splits: list[Callable[[Node], Hashable]] = [
        lambda node: None,
        learner.tags,
        learner.labels,
        learner.neighbour,
        learner.positions,
    ]
    best = Induced("", len(wanted))
    tried = set()
    for split in splits:
        groups: defaultdict[Hashable, list[Node]] = defaultdict(list)
        for node in wanted:
            groups[split(node)].append(node)
        largest = sorted(groups.values(), key=len, reverse=True)[:_MAX_BRANCHES]
        if (key := tuple(map(tuple, largest))) in tried:
            continue
        tried.add(key)
        found = [(learner.path(group), len(group)) for group in largest]
        useful = [(path, size) for path, size in found if path.errors < size]
        errors = len(wanted) + sum(path.errors - size for path, size in useful)
        if errors < best.errors:
            best = Induced(" | ".join(dict.fromkeys(path.path for path, _ in useful)), errors)
        if not best.errors:
            break
    return best


class _Learner:
    def __init__(self, scope: SearchSpace, wanted: Sequence[Node]) -> None:
        self._scope = scope
        self._wanted = set(wanted)
        self._chains: dict[Node, list[Node]] = {}
        self._predicates: dict[Node, Predicates] = {}

    def tags(self, node: Node) -> Hashable:
        return tuple(part.tag for part in self._chain(node))

    def labels(self, node: Node) -> Hashable:
        return tuple((part.tag, *labels(part)[:1]) for part in self._chain(node)[:3])

    def neighbour(self, node: Node) -> Hashable:
        before = (
            predicate for predicate in self._describe(node) if predicate.startswith("preceding-sibling::*[1]/self::")
        )
        return self.tags(node), next(before, None)

    def positions(self, node: Node) -> Hashable:
        return tuple((part.tag, self._position(part)) for part in self._chain(node))

    def path(self, group: Sequence[Node]) -> Induced:
        """One path that matches the whole group, and as little else as can be."""
        tests = self._shared_tests(group)
        named = self._names(group, tests) if self._scope.named else []
        if self._scope.from_top and Condition(len(tests) - 1, _TOP) not in named:
            return Induced("", len(group))
        like = self._scope.by_test.get(tests[0], self._scope.nodes)
        rivals = self._matching((node for node in like if node not in self._wanted), tests, named)
        others = rivals
        added: list[Condition] = []
        while others and len(added) < _MAX_CONDITIONS and (best := self._best(group, _spread(others), tests)):
            added.append(best)
            others = self._matching(others, tests, [best])
        for condition in added[:-1]:  # a later one may do its work too
            rest = [other for other in added if other != condition]
            if len(self._matching(rivals, tests, rest)) == len(others):
                added = rest
        return Induced(self._write(tests, named + added), len(others))

    def _matching(self, nodes: Iterable[Node], tests: Sequence[str], conditions: Sequence[Condition]) -> list[Node]:
        tests = tests[: _height(conditions)]
        return [
            node
            for node in nodes
            if self._fits(node, tests) and all(self._meets(node, condition) for condition in conditions)
        ]

    def _chain(self, node: Node) -> list[Node]:
        if node not in self._chains:
            chain = [node]
            while len(chain) < _LEVELS and chain[-1] not in self._scope.tops and chain[-1].parent:
                chain.append(chain[-1].parent)
            self._chains[node] = chain
        return self._chains[node]

    def _position(self, node: Node) -> int:
        return self._scope.tops.get(node) or self._scope.page_predicates(node).position(node)

    def _describe(self, node: Node) -> Predicates:
        if node not in self._predicates:
            predicates = {f"self::{node_test(node)}": Cost.NAME, **self._scope.page_predicates(node).of(node)}
            if node.tag == "tbody" and self._scope.page_predicates(node).is_alone(node):  # the parser may have added it
                predicates = {"self::tbody": Cost.NAME, **names(node)}
            else:
                predicates[str(self._position(node))] = self._cost_of_position(node)
            if node in self._scope.tops:
                predicates[_TOP] = Cost.NAME
            self._predicates[node] = predicates
        return self._predicates[node]

    def _cost_of_position(self, node: Node) -> Cost:
        """A table's cells are known by their place. A record's other parts keep theirs better than a page's do."""
        if not self._scope.tops:
            return Cost.POSITION
        return Cost.CAPTION if node.tag in ("td", "th") else Cost.PLACE

    def _shared_tests(self, group: Sequence[Node]) -> list[str]:
        tests = []
        for nodes in zip(*map(self._chain, group), strict=False):
            kinds = set(map(node_test, nodes))
            tests.append(kinds.pop() if len(kinds) == 1 else "node()" if SOLID_TEXT in kinds else "*")
        return tests

    def _names(self, group: Sequence[Node], tests: Sequence[str]) -> list[Condition]:
        """What the path says even if nothing else on this page would match: other pages hold other things."""
        conditions = []
        for level, test in enumerate(tests):
            nodes = list(dict.fromkeys(self._chain(node)[level] for node in group))
            name = self._name(nodes)
            in_records = bool(self._scope.tops)
            if name and (level or in_records or test not in _LISTED_TAGS):
                conditions.append(Condition(level, name))
            elif test == "tr" and not level and all(_has_two_cells(node) for node in nodes):
                conditions.append(Condition(level, "td[2]"))  # a notice or a pager fills its row alone
            if in_records and all(node in self._scope.tops for node in nodes):
                return [*conditions, Condition(level, _TOP)]
            if (name and not self._scope.from_top and (level or in_records)) or test == "body":
                return [*conditions, Condition(level, f"self::{test}")] if test not in ("*", "node()") else conditions
        return conditions

    def _name(self, nodes: Sequence[Node]) -> str | None:
        """A record goes by its first class, which all variants share. A field goes by the one that sets it apart."""
        shared = [name for name, cost in _shared(map(names, nodes)).items() if cost is Cost.NAME]
        if len(shared) > 1 and self._scope.captions:
            bearers = Counter(name for node in self._scope.by_test.get(node_test(nodes[0]), ()) for name in names(node))
            return min(shared, key=bearers.__getitem__)
        return next(iter(shared), None)

    def _fits(self, node: Node, tests: Sequence[str]) -> bool:
        if tests[0] not in (node.tag, "node()", SOLID_TEXT if node.tag == TEXT else "*"):
            return False
        chain = self._chain(node)
        return len(chain) >= len(tests) and all(
            test in ("*", part.tag) for test, part in zip(tests[1:], chain[1:], strict=False)
        )

    def _meets(self, node: Node, condition: Condition) -> bool:
        part = self._chain(node)[condition.level]
        if condition.predicate.startswith("self::"):
            return True  # `_fits` has seen to it
        cheap = condition.predicate.startswith(("@", "has-class"))
        return (condition.predicate in (names(part) if cheap else self._describe(part))) == condition.holds

    def _best(self, group: Sequence[Node], others: Sequence[Node], tests: Sequence[str]) -> Condition | None:
        best, best_worth = None, 0.0
        alive = others
        for level, test in enumerate(tests):
            if level and not alive:  # the tags so far tell them apart, and no predicate further off can do more
                break
            own = [self._describe(part) for part in dict.fromkeys(self._chain(node)[level] for node in group)]
            alive = [node for node in alive if self._fits(node, tests[: level + 1])]
            counts: Counter[str] = Counter()
            costs: Predicates = {}
            for part, count in Counter(self._chain(node)[level] for node in alive).items():
                costs.update(self._describe(part))
                counts.update(dict.fromkeys(self._describe(part), count))
            options: list[tuple[Condition, int, int]] = [
                (Condition(level, predicate), counts[predicate], cost)
                for predicate, cost in _shared(own).items()
                if _is_sound(predicate, test, len(own))
            ]
            seen = set().union(*own)
            options += [
                (Condition(level, predicate, False), len(alive) - counts[predicate], cost + _NEGATION_COST)
                for predicate, cost in costs.items()
                if predicate not in seen and _can_deny(predicate, counts[predicate])
            ]
            for condition, left, price in options:
                if not self._bears_on_the_node(condition):
                    continue
                if (worth := (len(others) - left) / (price + _LEVEL_COST * level) ** 2) > best_worth:
                    best, best_worth = condition, worth
        return best

    def _bears_on_the_node(self, condition: Condition) -> bool:
        """What else an ancestor holds is an accident, unless the ancestor is near or it is the field's caption."""
        level, predicate, _ = condition
        if predicate.startswith(_ABOUT_TEXT):
            return not level or self._scope.captions
        return level <= _NEAR or not predicate.startswith(".//")

    def _write(self, tests: Sequence[str], conditions: Sequence[Condition]) -> str:
        height = _height(conditions)
        if tests[height - 1] == "tbody" and height < len(tests):
            height += 1  # the export finds the rows from their table, which has no tbody in some parsers
        steps = []
        for level, test in enumerate(tests[:height]):
            predicates = [
                predicate if holds else f"not({predicate})"
                for at, predicate, holds in conditions
                if at == level and predicate != _TOP and not predicate.startswith("self::")
            ]
            predicates.sort(key=lambda predicate: not predicate.isdigit())  # a position counts among all its like
            # Sites swap one plain container for another, and keep its name.
            outermost = (
                level == height - 1 and level and predicates and not predicates[0].isdigit() and not self._scope.tops
            )
            steps.append(step("*" if outermost and test in _CONTAINERS else test, predicates))
        anchored = Condition(height - 1, _TOP) in conditions
        return ("" if anchored else ".//" if self._scope.tops else "//") + "/".join(reversed(steps))


def _spread(nodes: Sequence[Node]) -> Sequence[Node]:
    return nodes[:: len(nodes) // _JUDGED_RIVALS + 1]


def _height(conditions: Sequence[Condition]) -> int:
    return max((condition.level for condition in conditions), default=0) + 1


def _shared(each: Iterable[Predicates]) -> Predicates:
    first, *rest = each
    shared = set(first).intersection(*rest)
    return {predicate: cost for predicate, cost in first.items() if predicate in shared}


def _has_two_cells(row: Node) -> bool:
    return sum(cell.tag == "td" for cell in row.children) > 1


def _is_sound(predicate: str, test: str, examples: int) -> bool:
    if predicate.isdigit():
        return test not in ("*", "node()")
    # Text that one node has beside it may be a value; a caption shows by its colon, or by recurring.
    return not predicate.startswith(_ABOUT_TEXT) or examples > 1 or bool(_CAPTION_MARK.search(predicate))


def _can_deny(predicate: str, examples: int) -> bool:
    if predicate == _TOP or predicate.isdigit() or predicate.startswith("self::"):
        return False
    return not predicate.startswith(_ABOUT_TEXT) or (examples > 1 and bool(_CAPTION_MARK.search(predicate)))
