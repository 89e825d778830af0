"""Fit the weights that rank groups of detail links, and print them with their cross-validated accuracy.

    python benchmarks/link_weights.py CASES...

The weights stand in templates/link_ranking.py. A group's quality is the F of its URLs against the labelled detail
URLs. Pages with no list teach the score of "none of these"; lists labelled without links are left out.
"""

import argparse
import zlib
from collections import Counter
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from segmenter.evaluation.cases import load_cases
from segmenter.settings import Settings
from segmenter.templates.link_groups import harmless_links
from segmenter.templates.link_ranking import measure_groups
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


def examples(folders):
    names, found = [], []
    for case in load_cases(folders):
        for labelled in case.lists:
            wanted = Counter(unquote(r.detail_url.partition("#")[0]) for r in labelled.records if r.detail_url)
            with Site(labelled.url, Settings(), saved=case.saved) as site:
                page = site.page(labelled.url)
            groups = measure_groups(page, harmless_links(page))
            if not groups or (labelled.records and len(wanted) < 2):
                continue
            names = list(next(iter(groups.values())))
            rows = [[*features.values(), 0] for features in groups.values()] + [[0] * len(names) + [1]]
            urls = [Counter(unquote(link.target) for link in group) for group in groups]
            quality = [2 * (got & wanted).total() / (got.total() + wanted.total()) for got in urls]
            quality.append(max(quality) < USELESS)
            fold = zlib.crc32(case.site.encode()) % FOLDS
            found.append(Example(fold, np.array(rows, float), np.array(quality, float), bool(wanted)))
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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="+")
    names, pages = examples(parser.parse_args().cases)
    scores = []
    for fold in range(FOLDS):
        weights = fit([page for page in pages if page.fold != fold])
        held_out = [page for page in pages if page.fold == fold and page.has_list]
        scores += [page.quality[(page.features @ weights)[:-1].argmax()] for page in held_out]
    good = sum(score >= 0.9 for score in scores)
    print(f"cross-validated by site: mean F of the first group {np.mean(scores):.3f}; 0.9 on {good} of {len(scores)}")
    *weights, no_list = fit(pages).round(1).tolist()
    print(f"WEIGHTS = {dict(zip(names, weights, strict=True))}\nNO_LIST = {no_list}")


if __name__ == "__main__":
    main()
