"""Fit the weights that rank groups of detail links, and print them with their cross-validated accuracy.

    python benchmarks/link_weights.py CASES... [--score CASES]

The weights stand in templates/link_ranking.py. A group's quality is the F of its URLs against the labelled detail
URLs. Pages with no list teach the score of "none of these"; lists labelled without links are left out.
`--score` runs both solvers on some of the cases, each with weights that were fitted without its site.
"""

import argparse
import zlib
from collections import Counter, defaultdict
from itertools import product
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

import segmenter
from segmenter.evaluation.cases import load_cases
from segmenter.evaluation.matching import match_records
from segmenter.settings import Settings
from segmenter.templates import link_ranking
from segmenter.templates.links.groups import harmless_links
from segmenter.web.site import Site

FOLDS = 5
SHRINK = 0.15  # the penalty on squared weights
SHARPNESS = 25  # a group 0.1 worse than the best counts a twelfth as much
USELESS = 0.4  # if no group is better, "none of these" is the right answer


class Example(NamedTuple):
    fold: int
    features: np.ndarray  # a row for each group, and a last row and column for "none of these"
    quality: np.ndarray
    has_list: bool


def fold_of(case):
    return zlib.crc32(case.site.encode()) % FOLDS


def examples(folders):
    names, found = [], []
    for case in load_cases(folders):
        for labelled in case.lists:
            wanted = Counter(unquote(r.detail_url.partition("#")[0]) for r in labelled.records if r.detail_url)
            with Site(labelled.url, Settings(), saved=case.saved) as site:
                page = site.page(labelled.url)
            groups = link_ranking.measure_groups(page, harmless_links(page))
            if not groups or (labelled.records and len(wanted) < 2):
                continue
            names = list(next(iter(groups.values())))
            rows = [[*features.values(), 0] for features in groups.values()] + [[0] * len(names) + [1]]
            urls = [Counter(unquote(link.target) for link in group) for group in groups]
            quality = [2 * (got & wanted).total() / (got.total() + wanted.total()) for got in urls]
            quality.append(max(quality) < USELESS)
            found.append(Example(fold_of(case), np.array(rows, float), np.array(quality, float), bool(wanted)))
    return names, found


def fit(pages):
    def loss(weights):
        shrunk = np.append(weights[:-1], 0)
        value, slope = SHRINK * shrunk @ shrunk, 2 * SHRINK * shrunk
        for page in pages:
            scores = page.features @ weights
            good = scores + SHARPNESS * (page.quality - page.quality.max())
            value += logsumexp(scores) - logsumexp(good)
            slope += page.features.T @ (softmax(scores) - softmax(good))
        return value, slope

    return minimize(loss, np.zeros(pages[0].features.shape[1]), jac=True, method="L-BFGS-B").x


def record_f(case, method, literal):
    scores = []
    for labelled in case.lists:
        result = segmenter.extract(labelled.url, saved=case.saved, method=method, literal=literal)
        found = [record.text for record in result]
        total = len(found) + len(labelled.records)
        scores.append(2 * len(match_records(labelled.records, found)) / total if total else 1)
    return np.mean(scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="+")
    parser.add_argument("--score", nargs="+", default=[], metavar="CASES")
    options = parser.parse_args()
    names, pages = examples(options.cases)
    scored = load_cases(options.score)
    scores, by_run = [], defaultdict(list)
    for fold in range(FOLDS):
        weights = fit([page for page in pages if page.fold != fold])
        held_out = [page for page in pages if page.fold == fold and page.has_list]
        scores += [page.quality[(page.features @ weights)[:-1].argmax()] for page in held_out]
        link_ranking.WEIGHTS, link_ranking.NO_LIST = dict(zip(names, weights[:-1], strict=True)), weights[-1]
        for run in product(("csp", "hmm"), (False, True)):
            by_run[run] += [record_f(case, *run) for case in scored if fold_of(case) == fold]
    for (method, literal), values in by_run.items() if scored else ():
        print(f"cross-validated by site: {method}{', literal' * literal}: record F {np.mean(values):.3f}")
    good = sum(score >= 0.9 for score in scores)
    print(
        f"cross-validated by site: mean F of the first group {np.mean(scores):.3f}; >= 0.9 on {good} of {len(scores)}"
    )
    *weights, no_list = fit(pages).round(1).tolist()
    print(f"WEIGHTS = {dict(zip(names, weights, strict=True))}\nNO_LIST = {no_list}")


if __name__ == "__main__":
    main()
