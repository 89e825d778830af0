"""A short selector that matches some nodes and not others.

It starts from the names that the wanted nodes share. While others match too, it adds the shared predicate that removes
the most of them for its cost. If no one path will do, the wanted nodes are split and the paths joined in a union.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from segmenter.cues.markup.captions import COLONS
from segmenter.page import TEXT, Node
from segmenter.templates.selectors.predicates import Cost, Describer, Predicates, ValueTest, labels, node_test
from segmenter.templates.selectors.xpath import SOLID_TEXT, step

_LEVELS = 14  # ancestors that a path may mention
_MAX_BRANCHES = 4  # a longer union lists this page's nodes and describes nothing
_MAX_CONDITIONS = 4  # and so does a longer row of predicates
_JUDGED_RIVALS = 100  # enough to tell which predicate removes the most
_NEAR = 2  # levels
_NEGATION_COST = 6
_LISTED_TAGS = ("li", "tr", "dt")  # their parent says what they are, and their classes often only their state
_CONTAINERS = ("div", "section", "main")
_TOP = ""  # the predicate of a node that lies directly in its record
_ABOUT_TEXT = ("normalize-space(", "starts-with(normalize-space(")
_CAPTION_MARK = re.compile(rf"[{COLONS}]\s*['\"]")


Tests = tuple[str, ...]  # the node tests of a path, from its last step up


class Condition(NamedTuple):
    level: int  # 0 is the node itself, 1 its parent
    predicate: str
    holds: bool = True


class SearchSpace:
    """The nodes that a selector could match: those of whole pages, or of records.

    Records are given by their uppermost nodes, the `tops`, each with its place among its like in the record. With
    `from_top`, a path must name every step down from there. With `captions`, the words around a node's ancestors are
    captions, and not the words of one query.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        is_value: ValueTest = lambda *_: False,
        tops: Mapping[Node, int] | None = None,
        *,
        from_top: bool = False,
        captions: bool = False,
    ) -> None:
        self._nodes = dict.fromkeys(nodes)
        self._describer = Describer(is_value)
        self._tops = tops or {}
        self._from_top = from_top
        self._captions = captions
        # One space serves every column of a table.
        self._chain = cache(self._chain_of)
        self._fitting = cache(self._all_fitting)
        self._named = cache(self._all_named)
        self._describe = cache(self._description)
        self._bearers = cache(self._count_bearers)

    def induce(self, wanted: Sequence[Node], *, named: bool = True, blanks: bool = False) -> str:
        """The selector that best tells these nodes from the others, or "" if none does.

        If `named`, it gives the nodes' names even where this page does not need them. With `blanks`, it avoids the
        nodes that show nothing too.
        """
        wanted = [node for node in dict.fromkeys(wanted) if node in self._nodes]
        own, blank_tags = set(wanted), {node.tag for node in wanted if node.start == node.stop}

        def is_rival(node: Node) -> bool:
            return node not in own and (blanks or node.start < node.stop or node.tag in blank_tags)

        path_to = cache(partial(self._path, is_rival=is_rival, named=named))
        best, most = "", 0  # the wanted nodes that it matches, less the others
        for kinds in zip(*map(self._kinds, wanted), strict=True):
            groups: defaultdict[Hashable, list[Node]] = defaultdict(list)
            for kind, node in zip(kinds, wanted, strict=True):
                groups[kind].append(node)
            largest = sorted(map(tuple, groups.values()), key=len, reverse=True)[:_MAX_BRANCHES]
            if sum(map(len, largest)) > most:
                useful = [(path, gain) for path, gain in map(path_to, largest) if gain > 0]
                if (total := sum(gain for _, gain in useful)) > most:
                    best, most = " | ".join(dict.fromkeys(path for path, _ in useful)), total
        return best

    def _kinds(self, node: Node) -> tuple[Hashable, ...]:
        """What the wanted nodes are split by, one after another: nothing, tags, names, a neighbour, and positions."""
        chain = self._chain(node)
        tags = tuple(part.tag for part in chain)
        named = tuple((part.tag, *labels(part)[:1]) for part in chain[:3])
        before = next((one for one in self._describer.of(node) if one.startswith("preceding-sibling::*[1]/")), None)
        return None, tags, named, (tags, before), (tags, *map(self._position, chain))

    def _path(self, group: Sequence[Node], is_rival: Callable[[Node], bool], named: bool) -> tuple[str, int]:
        """One path that matches the whole group and as little else as can be, and how many more of those than else."""
        levels = [list(dict.fromkeys(nodes)) for nodes in zip(*map(self._chain, group), strict=False)]
        tests = tuple(map(_shared_test, levels))
        given = self._names(levels, tests) if named else []
        if self._from_top and Condition(len(tests) - 1, _TOP) not in given:
            return "", 0
        others = rivals = list(filter(is_rival, self._named(tests[: _height(given)], tuple(given))))
        added: list[Condition] = []
        while others and len(added) < _MAX_CONDITIONS and (best := self._best(levels, _spread(others), tests)):
            added.append(best)
            others = self._matching(others, tests, [best])
        for condition in added[:-1] if len(others) < len(group) else ():  # a later one may do its work too
            rest = [other for other in added if other != condition]
            if len(self._matching(rivals, tests, rest)) == len(others):
                added = rest
        return self._write(tests, given + added), len(group) - len(others)

    def _all_fitting(self, tests: Tests) -> dict[Node, Node]:
        """The nodes that pass these tests, each with its ancestor that passes the last."""
        if len(tests) == 1:
            return {node: node for node in self._nodes if tests[0] in _tests_passed(node.tag)}
        above = ((node, top.parent) for node, top in self._fitting(tests[:-1]).items() if top not in self._tops)
        return {node: parent for node, parent in above if parent and tests[-1] in ("*", parent.tag)}

    def _all_named(self, tests: Tests, names: Sequence[Condition]) -> list[Node]:
        return self._matching(self._fitting(tests), tests, names)

    def _matching(self, nodes: Iterable[Node], tests: Tests, conditions: Sequence[Condition]) -> list[Node]:
        for level, predicate, holds in conditions:
            fitting, predicates_of = self._fitting(tests[: level + 1]), self._describe
            if predicate.startswith(("@", "has-class", ".//")):
                predicates_of = self._describer.below if predicate[0] == "." else self._describer.names
            nodes = [node for node in nodes if node in fitting]
            if not predicate.startswith("self::"):
                nodes = [node for node in nodes if (predicate in predicates_of(fitting[node])) == holds]
        return list(nodes)

    def _chain_of(self, node: Node) -> list[Node]:
        chain = [node]
        while len(chain) < _LEVELS and chain[-1] not in self._tops and chain[-1].parent:
            chain.append(chain[-1].parent)
        return chain

    def _position(self, node: Node) -> int:
        return self._tops.get(node) or self._describer.count(node, node.tag)[0] + 1

    def _description(self, node: Node) -> Predicates:
        predicates = {f"self::{node_test(node)}": Cost.NAME}
        if _may_be_added(node, self._describer):
            predicates |= self._describer.names(node)
        else:
            # A table's cells are known by their place. A record's other parts keep theirs better than a page's do.
            cost = Cost.POSITION if not self._tops else Cost.CAPTION if node.tag in ("td", "th") else Cost.PLACE
            predicates |= {**self._describer.of(node), str(self._position(node)): cost}
        return {**predicates, _TOP: Cost.NAME} if node in self._tops else predicates

    def _bearing(self, node: Node, level: int) -> Predicates:
        """What else an ancestor holds is an accident, unless the ancestor is near."""
        if level > _NEAR or not node.children or _may_be_added(node, self._describer):
            return self._describe(node)
        return self._describe(node) | self._describer.below(node)

    def _names(self, levels: Sequence[Sequence[Node]], tests: Tests) -> list[Condition]:
        """What the path says even if nothing else on this page would match: other pages hold other things."""
        conditions, in_records = [], bool(self._tops)
        for level, (nodes, test) in enumerate(zip(levels, tests, strict=True)):
            name = self._name(nodes)
            if name and (level or in_records or test not in _LISTED_TAGS):
                conditions.append(Condition(level, name))
            elif test == "tr" and not level and all(map(_has_two_cells, nodes)):
                conditions.append(Condition(level, "td[2]"))  # a notice or a pager fills its row alone
            if all(node in self._tops for node in nodes):
                return [*conditions, Condition(level, _TOP)]
            if (name and not self._from_top and (level or in_records)) or test == "body":
                return [*conditions, Condition(level, f"self::{test}")] if test not in ("*", "node()") else conditions
        return conditions

    def _name(self, nodes: Sequence[Node]) -> str | None:
        """A record goes by its first class, which all variants share. A field goes by the one that sets it apart."""
        shared = [name for name, cost in _shared(map(self._describer.names, nodes)).items() if cost is Cost.NAME]
        if len(shared) > 1 and self._captions:
            return min(shared, key=self._bearers(node_test(nodes[0])).__getitem__)
        return next(iter(shared), None)

    def _count_bearers(self, test: str) -> Counter[str]:
        shown = (node for node in self._fitting((test,)) if node.start < node.stop)
        return Counter(name for node in shown for name in self._describer.names(node))

    def _best(self, levels: Sequence[Sequence[Node]], others: Sequence[Node], tests: Tests) -> Condition | None:
        """The condition that removes the most others for its cost. Of two equal ones, it is the nearer."""
        best, best_worth = None, 0.0
        for level, nodes in enumerate(levels):
            if len(others) / (Cost.NAME + level) ** 2 <= best_worth:
                break
            fitting = self._fitting(tests[: level + 1])
            alive = Counter(fitting[node] for node in others if node in fitting)
            for condition, left, cost in self._options(level, tests[level], nodes, alive):
                may_say = not level or self._captions or not condition.predicate.startswith(_ABOUT_TEXT)
                if may_say and (worth := (len(others) - left) / (cost + level) ** 2) > best_worth:
                    best, best_worth = condition, worth
            if not alive:  # the tags so far tell them apart, and no predicate further off can do more
                break
        return best

    def _options(
        self, level: int, test: str, nodes: Sequence[Node], others: Counter[Node]
    ) -> Iterator[tuple[Condition, int, int]]:
        """The conditions that all these nodes meet, each with how many others do too, and with its cost."""
        own = [self._bearing(node, level) for node in nodes]
        counts: Counter[str] = Counter()
        costs: Predicates = {}
        for other, count in others.items():
            costs.update(predicates := self._bearing(other, level))
            counts.update(predicates.keys() if count == 1 else dict.fromkeys(predicates, count))
        for predicate, cost in _shared(own).items():
            if _is_sound(predicate, test, len(own)):
                yield Condition(level, predicate), counts[predicate], cost
        seen, total = set().union(*own), others.total()
        for predicate, cost in costs.items():
            if predicate not in seen and _can_deny(predicate, counts[predicate]):
                yield Condition(level, predicate, False), total - counts[predicate], cost + _NEGATION_COST

    def _write(self, tests: Tests, conditions: Sequence[Condition]) -> str:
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
            outermost = level == height - 1 and level and predicates and not predicates[0].isdigit() and not self._tops
            steps.append(step("*" if outermost and test in _CONTAINERS else test, predicates))
        anchored = Condition(height - 1, _TOP) in conditions
        return ("" if anchored else ".//" if self._tops else "//") + "/".join(reversed(steps))


def _spread(nodes: Sequence[Node]) -> Sequence[Node]:
    return nodes[:: len(nodes) // _JUDGED_RIVALS + 1]


def _height(conditions: Sequence[Condition]) -> int:
    return max((condition.level for condition in conditions), default=0) + 1


def _shared(each: Iterable[Predicates]) -> Predicates:
    first, *rest = each
    shared = set(first).intersection(*rest)
    return {predicate: cost for predicate, cost in first.items() if predicate in shared}


def _tests_passed(tag: str) -> Tests:
    return ("node()", SOLID_TEXT) if tag == TEXT else ("node()", "*", tag)


def _shared_test(nodes: Sequence[Node]) -> str:
    tests = set(map(node_test, nodes))
    return tests.pop() if len(tests) == 1 else "node()" if SOLID_TEXT in tests else "*"


def _may_be_added(node: Node, describer: Describer) -> bool:
    """Whether the parser may have added the element, so that no path may rest on its place or its parts."""
    return node.tag == "tbody" and describer.count(node, "tbody") == (0, 0)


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
