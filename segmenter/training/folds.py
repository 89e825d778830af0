"""Folds grouped by site, so that no model is scored on a site that it has seen."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import TypeVar

from segmenter.errors import InputError, UsageError
from segmenter.evaluation.cases import Case

Progress = Callable[[str, int, int], None]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Folds:
    count: int
    of_site: Mapping[str, int]

    @classmethod
    def split(cls, cases: Sequence[Case], count: int = 5, seed: int = 0) -> Folds:
        if count < 2:
            raise UsageError(f"training needs two folds or more, not {count}")
        sites = sorted(
            {case.site for case in cases}, key=lambda site: hashlib.sha256(f"{seed}{site}".encode()).digest()
        )
        if len(sites) < count:
            raise InputError(
                f"{count} folds need as many sites, and the cases come from {len(sites)}: add some, or lower --folds"
            )
        return cls(count, {site: number % count for number, site in enumerate(sites)})

    def training_sets(self, examples: Sequence[Item], site: Callable[[Item], str]) -> list[list[Item]]:
        """For each fold the examples outside it, and last all of them."""
        return [[one for one in examples if self.of_site[site(one)] != fold] for fold in range(self.count + 1)]

    def gather(self, cases: Iterable[Case], examples_of: Callable[[Case], Iterable[Item]]) -> list[list[Item]]:
        """The training sets of the examples that these cases give."""
        found = [(case.site, example) for case in cases for example in examples_of(case)]
        return [[example for _, example in own] for own in self.training_sets(found, itemgetter(0))]


def counted(step: str, items: Sequence[Item], progress: Progress | None) -> Iterator[Item]:
    for done, item in enumerate(items, 1):
        yield item
        if progress:
            progress(step, done, len(items))
