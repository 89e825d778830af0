"""How well examples work, on labelled cases. Only each case's first list page is read.

    python benchmarks/examples.py careless CORPUS/sites CORPUS/pages     examples as people give them
    python benchmarks/examples.py autoscraper CORPUS/sites CORPUS/pages  beside autoscraper
    python benchmarks/examples.py template CORPUS/sites CORPUS/pages     whether `learn` gives the run's rows
    python benchmarks/examples.py speed CORPUS/sites CORPUS/pages        CPU time, against a run with no examples

autoscraper finds nothing with a later Beautiful Soup than 4.12: pip install autoscraper 'beautifulsoup4<4.13'.

A table is ready if its records are exactly the labelled ones, and 95% of the labelled links, list cells and detail
cells are right under their own names. `--folds DIR` takes each site's model from `segmenter train --keep-folds DIR`.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import statistics
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import segmenter
from segmenter.evaluation.cases import Case, LabelledRecord, load_cases
from segmenter.evaluation.cells import readings
from segmenter.evaluation.matching import letters, match_records
from segmenter.page.urls import canonical
from segmenter.web.site import Site

Examples = dict[str, str]

LARGEST = 100_000  # characters of a page that autoscraper is given; it is very slow on large ones
SLIPS: list[Callable[[str], str]] = [
    str.lower,
    str.upper,
    lambda text: f" {text.replace(' ', '  ')} ",
    lambda text: text.translate(str.maketrans("'\"’“”–—", '’”\'""--')),
    lambda text: re.sub("[$£€¥₹]", "", text),
    lambda text: re.sub(r"[,.;:!?]+(?= |$)", "", text),
    lambda text: " ".join(text.split()[:5]) + "…" if len(text.split()) > 8 else text,
]


class Task:
    """One case's first list, and how to ask for it."""

    def __init__(self, case: Case, model: Path | None) -> None:
        self.case, self.url, self.records = case, case.lists[0].url, case.lists[0].records
        self.rng = random.Random(case.name)
        listed = {name for record in self.records for name in record.fields}
        self.parts = [
            [dict(record.fields) for record in self.records],
            [
                {"detail_" * (name in listed) + name: it for name, it in one.detail_fields.items()}
                for one in self.records
            ],
        ]
        self.arguments = {
            "saved": case.saved,
            "details": any(self.parts[1]),
            "settings": segmenter.Settings(model=model),
        }
        self.rows = [
            {
                name: value
                for name, value in {**cells, **details, "detail_url": record.detail_url or ""}.items()
                if letters(value)
            }
            for record, cells, details in zip(self.records, *self.parts, strict=True)
        ]

    def examples(self, record: int) -> Examples:
        """A record's values, and for the columns that it lacks those of the next records that have them."""
        return {name: value for row in reversed(self.rows[record:] + self.rows[:record]) for name, value in row.items()}

    def careful(self) -> Examples:
        fullest = max(range(len(self.rows[:10])), key=lambda number: len(self.rows[number]))
        return {name: started(name, value) for name, value in self.examples(fullest).items()}

    def careless(self) -> Examples:
        """From any row, with two slips in each value."""
        examples = self.examples(self.rng.randrange(len(self.rows)))
        for name in examples.keys() - {"detail_url"}:
            rng = random.Random(self.case.name + name)
            first, second = rng.sample(SLIPS, 2)
            examples[name] = first(second(started(name, examples[name])))
        return examples

    def extract(self, examples: Mapping[str, str] | None, **others: Any) -> list[segmenter.Record]:
        try:
            return segmenter.extract(self.url, examples=examples, **{**self.arguments, **others}).records
        except segmenter.SegmenterError:
            return []

    def aligned(self, records: Sequence[segmenter.Record]) -> list[dict[str, Any]]:
        matched = match_records(self.records, [record.text for record in records])
        return [records[matched[at]].to_dict() if at in matched else {} for at in range(len(self.records))]

    def is_ready(self, records: Sequence[segmenter.Record]) -> bool:
        rows = self.aligned(records)
        shares = [share_right(labels, rows) for labels in self.parts]
        return len(records) == len(rows) and all(rows) and min(*shares, share_of_links(self.records, rows)) >= 0.95


def started(name: str, value: str) -> str:
    return value if len(value) <= 80 or name == "detail_url" else f"{value[:60].rpartition(' ')[0] or value[:60]}..."


def share_right(labels: Sequence[Mapping[str, str]], rows: Sequence[Mapping[str, Any]]) -> float:
    """The labelled cells that are found, less the values that stand where there should be none."""
    right = total = 0
    for name in {name for own in labels for name in own}:
        pairs = [
            (readings(own.get(name, "")), letters(row.get(name) or ""))
            for own, row in zip(labels, rows, strict=True)
            if own
        ]
        right += max(sum(value in wanted if wanted else -bool(value) for wanted, value in pairs), 0)
        total += sum(bool(wanted) for wanted, _ in pairs)
    return right / total if total else 1.0


def share_of_links(records: Sequence[LabelledRecord], rows: Sequence[Mapping[str, Any]]) -> float:
    pairs = [
        (one.detail_url, row.get("detail_url") or "") for one, row in zip(records, rows, strict=True) if one.detail_url
    ]
    return statistics.fmean([canonical(one) == canonical(other) for one, other in pairs] or [1])


def careless(tasks: Sequence[Task], note: Callable[..., None]) -> None:
    ready = []
    for task in tasks:
        ready.append([task.is_ready(task.extract(examples)) for examples in (task.careful(), task.careless())])
        if ready[-1] == [True, False]:
            note(task.case.name)
    careful, slipped = map(statistics.fmean, zip(*ready, strict=True))
    print(f"{len(tasks)} cases: ready {careful:.3f} with careful examples, {slipped:.3f} with careless ones")


def by_autoscraper(task: Task, html: str, examples: Examples) -> Iterator[tuple[int, int]]:
    """For each column, its right cells and its labelled ones.

    autoscraper gives a list of values for each rule and no rows. So a value counts wherever it stands, and each column
    gets the best of its rules, or all of them together.
    """
    from autoscraper import AutoScraper

    scraper = AutoScraper()
    with warnings.catch_warnings(action="ignore"):
        scraper.build(url=task.url, html=html, wanted_dict={name: [value] for name, value in examples.items()})
        by_rule = scraper.get_result_similar(url=task.url, html=html, grouped=True)
    for name in examples:
        labels = [readings(row.get(name, "")) for row in task.parts[0] if letters(row.get(name, ""))]
        lists = [by_rule.get(rule["stack_id"], []) for rule in scraper.stack_list if rule["alias"] == name]
        scores = [0]
        for values in [*lists, [value for own in lists for value in own]]:
            found, right = Counter(filter(None, map(letters, values))), 0
            size = found.total()
            for wanted in labels:
                if hit := next((text for text in wanted if found[text]), None):
                    found[hit], right = found[hit] - 1, right + 1
            scores.append(right - max(size - len(labels), 0))
        yield max(scores), len(labels)


def autoscraper(tasks: Sequence[Task], note: Callable[..., None]) -> None:
    shares = []
    for task in (task for task in tasks if any(task.parts[0])):
        with Site(task.url, segmenter.Settings(), saved=task.case.saved) as site:
            html = site.page(task.url).html
        if len(html) > LARGEST:
            continue
        listed = {name for row in task.parts[0] for name in row}
        every = task.examples(task.rng.randrange(len(task.rows)))
        examples = {name: value for name, value in every.items() if name in listed}
        right, total = map(sum, zip(*by_autoscraper(task, html, examples), strict=True))
        ours = share_right(task.parts[0], task.aligned(task.extract(examples, details=False)))
        shares.append((1 - ours, 1 - right / total))
    ours, theirs = map(statistics.fmean, zip(*shares, strict=True))
    print(f"{len(shares)} lists, exact values of a random row: {ours:.1%} of cells wrong, {theirs:.1%} by autoscraper")


def template(tasks: Sequence[Task], note: Callable[..., None]) -> None:
    counts: Counter[str] = Counter()
    for task in tasks:
        examples = task.careful()
        run = [record.to_dict() for record in task.extract(examples)]
        try:
            learned = segmenter.learn(task.url, examples=examples, **task.arguments)
        except segmenter.SegmenterError as error:
            counts["refused"] += 1
            note(task.case.name, error)
            continue
        again = [record.to_dict() for record in task.extract(None, template=learned)]
        taught = [[[row.get(name) for name in examples] for row in rows] for rows in (run, again)]
        is_warned = any(warning.code == "template-gap" for warning in learned.warnings)
        outcome = "every column" if run == again else "the taught columns" if taught[0] == taught[1] else "differs"
        counts[outcome if run == again or is_warned else f"{outcome}, with no warning"] += 1
        if run != again:
            note(task.case.name, outcome, [warning for warning in learned.warnings if warning.code == "template-gap"])
    print(f"{len(tasks)} cases; the template gives the run's rows in: {dict(counts.most_common())}")


def speed(tasks: Sequence[Task], note: Callable[..., None]) -> None:
    times = []
    for task in tasks:
        works = [partial(task.extract, None), partial(task.extract, task.careful())]
        rounds = [[cpu_seconds(work) for work in works] for _ in range(2)]
        times.append((*map(min, zip(*rounds, strict=True)), task.case.name))
    ratios = sorted((taught / plain, name) for plain, taught, name in times)
    note(ratios[-12:])
    total = sum(taught for _, taught, _ in times) / sum(plain for plain, _, _ in times)
    median, high = ratios[len(ratios) // 2][0], ratios[9 * len(ratios) // 10][0]
    print(
        f"{len(times)} cases, time with examples: median {median:.2f}, 90th percentile {high:.2f}, in all {total:.2f}"
    )


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    trials = {trial.__name__: trial for trial in (careless, autoscraper, template, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--folds", type=Path, metavar="DIR")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth case")
    parser.add_argument("--worst", action="store_true", help="name the cases that fall short")
    options = parser.parse_args()
    folds = json.loads((options.folds / "folds.json").read_text(encoding="utf-8")) if options.folds else {}
    cases = load_cases(options.folders)[:: options.every]
    tasks = [Task(case, options.folds / folds[case.site] if case.site in folds else None) for case in cases]
    trials[options.trial]([task for task in tasks if any(task.rows)], print if options.worst else lambda *_: None)


if __name__ == "__main__":
    main()
