"""What each group of the tree method's features is worth, cross-validated by site.

    python benchmarks/tree_ablation.py CORPUS/sites CORPUS/pages CORPUS/empty

Each row trains the classifiers again, and takes each page's best cluster from the fold that has not seen its site.

f1, perfect   on the labelled list pages
cut down      the mean F on those pages cut to a few records, or to their titles
no list       how well the list score tells pages with a list from pages without: the area under the ROC curve
time          the CPU time to find and measure a page's clusters, as a multiple of the shipped recipe's
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median

from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from segmenter.evaluation.cases import Case, load_cases
from segmenter.models.classifiers import Boosted
from segmenter.page import Page
from segmenter.settings import LINKAGES
from segmenter.solvers.muriel.features import THESIS_GROUPS
from segmenter.solvers.muriel.pairs import PAIR_FEATURES
from segmenter.solvers.outline import Outline
from segmenter.solvers.tree.ranking import GROUPS, LIST_SCORE, Effort, detect, measure
from segmenter.training.folds import Folds
from segmenter.training.pages import LABELLED, labelled_pages
from segmenter.training.records import (
    ClusterExample,
    Recipe,
    fit_clusters,
    fit_pair_models,
    gather_clusters,
    ranked_page,
)

SHIPPED = Recipe()
THESIS_PAIR_FEATURES = tuple(PAIR_FEATURES)[:9]


def recipes() -> Iterator[tuple[str, Recipe]]:
    """Those that find the same clusters follow each other."""
    yield "shipped", SHIPPED
    for group in SHIPPED.groups:
        yield f"without {group}", replace(SHIPPED, groups=[other for other in SHIPPED.groups if other != group])
    yield "with places", replace(SHIPPED, groups=[*SHIPPED.groups, "places"])
    yield "with the thesis's 30 as well", replace(SHIPPED, groups=[*SHIPPED.groups, *THESIS_GROUPS])
    yield "the thesis's 30 alone", replace(SHIPPED, groups=list(THESIS_GROUPS))
    yield "the thesis's nine pair features", replace(SHIPPED, pair_features=THESIS_PAIR_FEATURES)
    for linkage in LINKAGES:
        if linkage != SHIPPED.linkage:
            yield f"{linkage} linkage", replace(SHIPPED, linkage=linkage)


def held_out(examples: Sequence[ClusterExample], folds: Folds, recipe: Recipe) -> list[float]:
    """The figures of one row, but for its time."""
    sets = folds.training_sets(examples, lambda one: one.case.site)[:-1]
    rankers = [fit_clusters(own, recipe.cluster_features) for own in sets]
    outcomes = [ranked_page(one, rankers[folds.of_site[one.case.site]]) for one in examples if not one.quick]
    by_case: dict[str, list[float]] = {}
    for one in outcomes:
        if one.example.kind == LABELLED and one.example.has_list:
            by_case.setdefault(one.example.case.name, []).append(one.f)
    listed = [one.values[LIST_SCORE] for one in outcomes if one.example.has_list]
    listless = [one.values[LIST_SCORE] for one in outcomes if not one.example.has_list]
    return [
        fmean(map(fmean, by_case.values())),
        fmean(fmean(f == 1 for f in case) for case in by_case.values()),
        fmean(one.f for one in outcomes if one.example.has_list and one.example.kind != LABELLED),
        roc_auc_score([True] * len(listed) + [False] * len(listless), listed + listless),
    ]


def seconds(page: Page, pairs: Boosted, recipe: Recipe) -> float:
    """The better of two runs, as the first fills caches."""
    times = []
    for _ in range(2):
        start = time.process_time()
        if batch := detect(Outline(page), pairs, Effort(linkage=recipe.linkage)):
            measure(batch, recipe.groups)
        times.append(time.process_time() - start)
    return min(times)


def rows(cases: Sequence[Case]) -> Iterator[str]:
    folds = Folds.split(cases)
    pages = [next(labelled_pages(case)).page for case in cases]
    shipped_pairs = fit_pair_models(cases, folds, SHIPPED)
    gathered = None
    for name, recipe in recipes():
        if gathered != (recipe.pair_features, recipe.linkage):
            groups = list(GROUPS) if gathered is None else recipe.groups
            gathered = recipe.pair_features, recipe.linkage
            pairs = fit_pair_models(cases, folds, recipe)
            examples = gather_clusters(cases, folds, pairs, replace(recipe, groups=groups))
        figures = " | ".join(f"{value:.3f}" for value in held_out(examples, folds, recipe))
        cost = median(seconds(page, pairs[-1], recipe) / seconds(page, shipped_pairs[-1], SHIPPED) for page in pages)
        yield f"| {name} | {figures} | {cost:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    cases = load_cases(parser.parse_args().folders)
    print("| Recipe | f1 | perfect | cut down | no list | time |\n|---|--:|--:|--:|--:|--:|")
    with threadpool_limits(1):
        for row in rows(cases):
            print(row, flush=True)


if __name__ == "__main__":
    main()
