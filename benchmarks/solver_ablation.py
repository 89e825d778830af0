"""What each part of `csp` and `hmm` is worth: the mean record F with that part taken away.

    python benchmarks/solver_ablation.py CORPUS/alike CORPUS/layouts CORPUS/flat CORPUS/sites [--folds DIR]

With `--folds`, from `segmenter train --keep-folds`, each case is read with the model that has not seen its site.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import segmenter
from segmenter.evaluation.cases import load_cases
from segmenter.evaluation.matching import match_records
from segmenter.evaluation.scores import f_score

RUNS = (
    *("links", "markup"),
    *("csp", "csp-no-evidence", "csp-no-markup", "csp-literal"),
    *("hmm", "hmm-no-evidence", "hmm-no-markup", "hmm-no-em", "hmm-literal"),
)
LIMITS = segmenter.Limits(solver_seconds=2)  # with no markup, the CSP of a long list is seldom solved to the end


def scores_of(case, model):
    """The F of each run on the case's first page, and whether the two solvers differ there."""
    labelled = case.lists[0]
    settings = segmenter.Settings(model=model, limits=LIMITS)
    results = segmenter.compare(labelled.url, RUNS, saved=case.saved, settings=settings).results
    texts = {name: [record.text for record in result] for name, result in results.items()}
    gold = labelled.records
    scores = {name: f_score(len(match_records(gold, own)), len(own), len(gold)) for name, own in texts.items()}
    return scores, texts["csp"] != texts["hmm"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--folds", type=Path)
    options = parser.parse_args()
    models = json.loads((options.folds / "folds.json").read_text(encoding="utf-8")) if options.folds else {}
    rows = defaultdict(list)
    for folder in options.folders:
        cases = load_cases([folder])
        found = [scores_of(case, options.folds / models[case.site] if case.site in models else None) for case in cases]
        for name in RUNS:
            rows[f"`{name}`"].append(f"{fmean(scores[name] for scores, _ in found):.3f}")
        rows["Pages on which `csp` and `hmm` differ"].append(f"{sum(differs for _, differs in found)} of {len(found)}")
    print(f"| Run | {' | '.join(folder.name for folder in options.folders)} |\n|---|{'--:|' * len(options.folders)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
