"""The F of `tables=True` on cases that label every list, each read by a model that has not seen its site.

    segmenter train CASES MORE_CASES --only tables --keep-folds FOLDS -o model.json
    python benchmarks/every_list.py CASES FOLDS

Labels may have text that the page hides from sight, so it also scores each record by all the text in its markup.
"""

import json
import statistics
import sys
from pathlib import Path

from segmenter import Settings, extract
from segmenter.evaluation.cases import Case, load_cases
from segmenter.evaluation.matching import match_records
from segmenter.evaluation.scores import f_score
from segmenter.solvers.tables.items import items_at


def scores(case: Case, model: Path) -> tuple[float, float]:
    labelled = case.lists[0]
    result = extract(labelled.url, saved=case.saved, tables=True, settings=Settings(model=model))
    found = [one.chosen for one in result.tables.values() if one.parent is None and one.chosen]
    shown = [one.page.text(*span) for one in found for span in one.segmentation.spans]
    items = [(one.page, item) for one in found for item in items_at(one.page, one.segmentation.spans)]
    written = [" ".join(map(page.source_text, item)) for page, item in items]
    by_sight, by_markup = (match_records(labelled.records, texts) for texts in (shown, written))
    either = min(len(by_sight | by_markup), len({*by_sight.values(), *by_markup.values()}))
    return f_score(len(by_sight), len(shown), len(labelled.records)), f_score(either, len(shown), len(labelled.records))


def main(cases: Path, folds: Path) -> None:
    models = json.loads((folds / "folds.json").read_text(encoding="utf-8"))
    each = [scores(case, folds / models[case.site]) for case in load_cases([cases])]
    by_sight, either = (statistics.fmean(column) for column in zip(*each, strict=True))
    print(f"{len(each)} cases: F {by_sight:.3f}, and {either:.3f} if a record's hidden text may count")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
