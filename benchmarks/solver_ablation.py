"""What each part of `csp` and `hmm` is worth: the mean record F with that part taken away.

    python benchmarks/solver_ablation.py CORPUS/layouts CORPUS/flat CORPUS/sites [--folds DIR]

With `--folds`, from `segmenter train --keep-folds`, each case is read with the model that has not seen its site.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import segmenter
from segmenter.evaluation.cases import load_cases
from segmenter.evaluation.matching import match_records
from segmenter.evaluation.scores import f_score
from segmenter.solvers.assignment import as_records, links_alone
from segmenter.solvers.csp import solve_csp
from segmenter.solvers.hmm import solve_hmm

SECONDS = 60


def without_evidence(slot):
    return replace(slot, extracts=tuple(replace(extract, pages=(), positions={}) for extract in slot.extracts))


def without_markup(slot):
    blank = 0 * slot.markup.fields
    return replace(slot, markup=replace(slot.markup, fields=blank, breaks=blank, cut=1.0 * blank, inside=1.0 * blank))


RUNS = {
    "Links alone": links_alone,
    "`csp`": lambda slot: solve_csp(slot, SECONDS)[0],
    "`csp`, no evidence": lambda slot: solve_csp(without_evidence(slot), SECONDS)[0],
    "`csp`, no markup": lambda slot: solve_csp(without_markup(slot), 5)[0],
    "`hmm`": lambda slot: solve_hmm(slot, SECONDS)[0],
    "`hmm`, no evidence": lambda slot: solve_hmm(without_evidence(slot), SECONDS)[0],
    "`hmm`, no markup": lambda slot: solve_hmm(without_markup(slot), SECONDS)[0],
    "`hmm`, no EM": lambda slot: solve_hmm(slot, SECONDS, iterations=0)[0],
}


def answers(case, labelled, model):
    """The texts of the records, by run."""
    result = segmenter.extract(labelled.url, "csp", saved=case.saved, settings=segmenter.Settings(model=model))
    page, evidence = result.chosen.page, result.evidence
    if evidence.whole is None:
        return dict.fromkeys(RUNS, ())
    found = {name: as_records(page, evidence.urls, evidence.whole, run(evidence.whole)) for name, run in RUNS.items()}
    return {name: [page.text(*record.span) for record in records] for name, records in found.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--folds", type=Path)
    options = parser.parse_args()
    models = json.loads((options.folds / "folds.json").read_text(encoding="utf-8")) if options.folds else {}
    scores, differing = defaultdict(lambda: defaultdict(list)), defaultdict(list)
    for folder in options.folders:
        for case in load_cases([folder]):
            model = options.folds / models[case.site] if case.site in models else None
            pages = [(labelled.records, answers(case, labelled, model)) for labelled in case.lists]
            differing[folder] += [found["`csp`"] != found["`hmm`"] for _, found in pages]
            for name in RUNS:
                own = (
                    f_score(len(match_records(gold, found[name])), len(found[name]), len(gold)) for gold, found in pages
                )
                scores[name][folder].append(fmean(own))
    print(f"| Run | {' | '.join(folder.name for folder in options.folders)} |\n|---|{'--:|' * len(options.folders)}")
    for name, by_folder in scores.items():
        print(f"| {name} | {' | '.join(f'{fmean(values):.3f}' for values in by_folder.values())} |")
    print(
        f"| Pages on which the two differ | {' | '.join(f'{sum(own)} of {len(own)}' for own in differing.values())} |"
    )


if __name__ == "__main__":
    main()
