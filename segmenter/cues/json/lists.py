"""Which array in a piece of JSON holds the records, and what their keys and values mean."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from segmenter.cues.json import shapes
from segmenter.cues.json.records import WRAPPERS, Flat, JsonRecord, KeyNames, KeyPath, record_of, snake_case
from segmenter.lazy import regex

_EACH = "*"  # in a path, every member of an array
_SAMPLE = 30  # records that an array is judged by
_RICH = 3  # fields that vary; an array with so many holds records, and the arrays in them are values
_MOST_FIELDS = 8  # more make an array no likelier
CLEAR = 0.98  # the confidence in the best array, ...
_UNNAMED = 0.85  # ... in one that neither its key nor any paging marks as results ...
_DOUBTFUL = 0.6  # ... and in one that has a rival
_RIVAL = 0.5  # of the best array's score

_RESULTS = regex(
    r"(?:^|_)(?:results?|items|hits|records|rows|docs|entries|products|listings?|edges|nodes|data|list|members?|element"
    r"|articles|posts|jobs|offers|ads|documents|features|value|content|objects)$"
)
_FURNITURE = regex(
    r"(?:^|_)(?:menus?|nav\w*|footer|header|bread_?crumbs?|facets?|filters?|aggregations?|refinements?|sort\w*|tabs"
    r"|links|languages|locales|currencies|i18n|translations?|messages|routes|config\w*|settings|experiments|scripts"
    r"|styles|meta|related|recommend\w*|similar|popular|trending|suggest\w*|banners?|promo\w*|cart|columns|pagination"
    r"|errors?|options|social\w*|cookies?|consent|vendors|analytics|tracking|data_layer|images|breakpoints|graph"
    r"|children|faqs?)(?:_|$)"
)
_OF_A_CHOICE = frozenset(
    "active code count href icon id key label link name order path position selected slug target text title type url "
    "value".split()
)
_PAGING = regex(r"total|count|next|page|offset|cursor|more|found")
_OWN_LINK = regex(
    r"(?:(?:detail|details|product|item|html|web|canonical|absolute|page|seo|public|view)_)?"
    r"(?:url|uri|href|link|path|permalink)|links_self(?:_href)?|self|id|canonical"
)
_ANY_LINK = regex(r".*_(?:url|uri|href|link|path)")
_PICTURE = regex(r"image|img|photo|picture|thumb|logo|icon|avatar|cover|poster")
_ADDRESS = regex(r"(?:https?://|/|\./|\?)\S*")
_WORD = regex(r"[^\W\d_]{2}")


@dataclass
class DataList:
    """The members of one array, or of the arrays that stand in one place in the members of another."""

    path: KeyPath
    holders: Sequence[Mapping[str, Any]]  # the objects round it, the nearest first: they have its paging
    entities: Mapping[str, Any] = field(repr=False)  # what a `__ref` stands for
    members: shapes.Members = field(default_factory=list, repr=False)
    is_object: bool = False  # they are made from an object, which is less sure to be a list than an array is
    score: float = 0.0
    names: KeyNames = field(default_factory=KeyNames, repr=False)  # a later page's array takes the first's

    @cached_property
    def records(self) -> list[JsonRecord]:
        return [*self._first_records, *(record_of(member, self.entities) for member in self.members[_SAMPLE:])]

    @cached_property
    def _first_records(self) -> list[JsonRecord]:
        return [record_of(member, self.entities) for member in self.members[:_SAMPLE]]

    @cached_property
    def sample(self) -> list[Flat]:
        return self.names.rows(self._first_records)

    @cached_property
    def rows(self) -> list[Flat]:
        return [*self.sample, *self.names.rows(self.records[_SAMPLE:])]

    @cached_property
    def keys(self) -> set[str]:
        return {key for row in self.sample for key in row if row[key]}

    @cached_property
    def varied(self) -> list[str]:
        """The keys that most records have, with values that differ."""
        counts = Counter(key for row in self.sample for key in row if row[key])
        own = (key for key in counts if key.partition("_")[0] != shapes.GROUP or _EACH not in self.path)
        common = (key for key in own if 2 * counts[key] >= len(self.sample))
        return [key for key in common if len(self.sample) == 1 or len({row.get(key) for row in self.sample}) > 1]

    @property
    def is_named(self) -> bool:
        """It is the whole document, or its key says that it holds results."""
        return not self.path or bool(_RESULTS.search(snake_case(self.path[-1]).replace("list_element", "element")))

    @property
    def is_furniture(self) -> bool:
        """A menu, a filter or the like: by its place, or by having nothing but a label and a target."""
        keys = (snake_case(key) for key in self.path if key != "@graph")
        if self.path[-1:] == ("@graph",) or any(map(_FURNITURE.search, keys)):
            return True
        return not self.is_named and self.keys <= _OF_A_CHOICE

    @property
    def has_paging(self) -> bool:
        return any(_PAGING.search(key.lower()) for holder in self.holders[:1] for key in holder)

    @property
    def is_substantial(self) -> bool:
        """Enough to be taken for results among the other data in a page."""
        if self.is_object and not (self.path and self.is_named):
            return False
        if len(self.members) < 3:
            return self.is_named and (self.has_paging or len(self.varied) >= _RICH)
        return len(self.varied) >= 2 or self.is_named

    def flat(self, member: Any) -> Flat:
        return self.names.rows([record_of(member, self.entities)])[0]


def lists_in(documents: Iterable[Any], *, keep_empty: bool = False) -> list[DataList]:
    """Every array of records, the likeliest to be the page's results first. An empty one counts if it has that name."""
    found: list[DataList] = []
    for document in documents:
        arrays = arrays_in(document)
        for path, array in arrays.items():
            array.score = _score(array, arrays.get(_outer(path)) if _EACH in path else None)
        found += [array for array in arrays.values() if array.score or keep_empty]
    return sorted(found, key=lambda array: -array.score)


def confidences(arrays: Sequence[DataList]) -> list[float]:
    """For arrays in the order of `lists_in`. One that has the first one's values is the same list, and no rival."""
    best = arrays[0]
    values = {row.get(key) for row in best.sample for key in best.varied}
    rivals = [
        other
        for other in arrays[1:]
        if other.score >= _RIVAL * best.score
        if not any(all(row.get(key) in values for row in other.sample[:3]) for key in other.varied)
    ]
    probability = _DOUBTFUL if rivals or best.is_furniture else CLEAR if best.is_named or best.has_paging else _UNNAMED
    return [probability, *(probability * (other.score / best.score if best.score else 1) / 2 for other in arrays[1:])]


def _outer(path: KeyPath) -> KeyPath:
    return path[: len(path) - 1 - path[::-1].index(_EACH)]


def _score(array: DataList, outer: DataList | None) -> float:
    if not array.members:
        is_result = array.is_named and not array.is_furniture and outer is None
        return (20.0 if array.has_paging else 10.0) if is_result else 0.0
    score = math.log2(1 + len(array.members)) * min(len(array.varied), _MOST_FIELDS)
    score *= (3 if array.is_named else 1) * (2 if array.has_paging else 1) * (0.05 if array.is_furniture else 1)
    if not any(_WORD.search(row.get(key, "")) for row in array.sample[:3] for key in array.varied):
        score *= 0.3
    if array.is_object:
        score *= 0.5
    if outer is not None and outer.members:
        own = max(_count_values(member, is_deep=not array.is_named) for member in outer.members[:_SAMPLE])
        if own >= _RICH and (outer.is_named or not array.is_named):
            score *= 0.02
        elif array.is_named or len(array.varied) > own:  # the outer array only groups the records
            outer.score *= 0.2
    return score


def _count_values(member: dict[str, Any], *, is_deep: bool) -> int:
    """How many values it has outside arrays: itself and in its wrappers or, if `is_deep`, in any object of its own."""
    inner = (value for key, value in member.items() if isinstance(value, dict) and (is_deep or key in WRAPPERS))
    return sum(not isinstance(value, list | dict) for holder in (member, *inner) for value in holder.values())


def arrays_in(document: Any) -> dict[KeyPath, DataList]:
    """Every array of records, with no score."""
    found: dict[KeyPath, DataList] = {}
    entities: dict[str, Any] = {}
    seen: set[int] = set()
    if not isinstance(document, dict | list):
        return found
    pending: list[tuple[Any, KeyPath, tuple[Mapping[str, Any], ...]]] = [(document, (), ())]
    while pending:
        value, path, holders = pending.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        value = shapes.ungrouped(value)
        if isinstance(value, dict) and value.get("@type") == "BreadcrumbList":
            continue
        if isinstance(value, list) and (parts := shapes.enveloped(value)):
            pending.append((parts[1], path, (parts[0], *holders[:2])))
            continue
        if isinstance(value, list) or shapes.has_ids_for_keys(value):
            if isinstance(value, list):
                members, inner = shapes.array_members(value, holders[0] if holders else {}), value
            else:
                members, inner = shapes.object_members(value), list(value.values())
            if members is not None:
                array = found.setdefault(path, DataList(path, holders, entities))
                is_grouped = path[-2:-1] == (_EACH,) and path[-1] != _EACH
                array.members += shapes.with_group(members, holders[0]) if is_grouped else members
            pending += [(one, (*path, _EACH), holders) for one in reversed(inner) if isinstance(one, dict | list)]
            continue
        if "ROOT_QUERY" in value:  # Apollo keeps each object once, under a key
            entities.update(value)
            value = {"ROOT_QUERY": value["ROOT_QUERY"]}
        around = (value, *holders[:2])
        if _EACH not in path and (members := shapes.object_members(value)):
            beside = {key: one for key, one in value.items() if not isinstance(one, dict | list)}
            found[path] = DataList(path, (beside, *holders[:2]) if beside else holders, entities, members, True)
        # A GraphQL field's key has its arguments after its name.
        pending += [
            (member, (*path, key.partition("(")[0]), around)
            for key, member in reversed(value.items())
            if isinstance(member, dict | list)
        ]
    return found


def link_key(rows: Sequence[Flat]) -> str | None:
    """The key of the address that is each record's own."""
    for pattern in (_OWN_LINK, _ANY_LINK):
        keys = dict.fromkeys(key for row in rows for key in row if pattern.fullmatch(key) and not _PICTURE.search(key))
        for key in sorted(keys, key=lambda key: not key.startswith(("html", "web"))):
            values = [row[key] for row in rows if row.get(key)]
            if 2 * len(set(values)) > len(rows) and all(map(_ADDRESS.fullmatch, values)):
                return key
    return None


def is_address(key: str, value: str) -> bool:
    return bool(_ADDRESS.fullmatch(value) and (_PICTURE.search(key) or _ANY_LINK.fullmatch(f"_{key}")))
