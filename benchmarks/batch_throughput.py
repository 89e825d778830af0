"""The throughput of `segmenter batch` with one worker and with two, and what that implies for a million pages.

    python benchmarks/batch_throughput.py CORPUS/sites [--rounds 4]

Each labelled case gives `--rounds` jobs that read its first list page and its detail pages from its saved site. So
this measures computing alone: no network, and no polite delay. Run it on an idle machine with two cores or more.
"""

from __future__ import annotations

import argparse
import json
import os
import tempfile
import time
from pathlib import Path

import segmenter
from segmenter.batch.running import Batch
from segmenter.evaluation.cases import Case, load_cases

MILLION = 1_000_000


def pages_of(case: Case) -> int:
    """The pages that one job reads."""
    result = segmenter.extract(case.lists[0].url, saved=case.saved, details=True)
    return 1 + len({record.detail_url for record in result if record.detail_url} - set(result.failed))


def timed(jobs: Path, folder: Path, workers: int) -> tuple[float, float]:
    """The seconds until the first job has ended, which are mostly Dask's start, and from then until the last has."""
    ends: list[float] = []
    start = time.monotonic()
    batch = Batch(jobs, folder)
    batch.run(None, workers, 1, lambda _: ends.append(time.monotonic()))
    if failed := [entry for entry in batch.entries if entry.status in ("failed", "invalid")]:
        raise SystemExit(f"{failed[0].name} failed: {failed[0].error}")
    return ends[0] - start, ends[-1] - ends[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=4, help="jobs for each case")
    options = parser.parse_args()

    cases = load_cases(options.folders)
    pages = options.rounds * sum(map(pages_of, cases))
    lines = [
        {"name": f"{number}-{turn}", "source": case.lists[0].url, "saved": str(case.saved), "details": True}
        for turn in range(options.rounds)
        for number, case in enumerate(cases)
    ]
    print(f"{len(lines)} jobs, {pages:,} pages, {os.cpu_count()} cores")
    rates = {}
    with tempfile.TemporaryDirectory() as scratch:
        jobs = Path(scratch, "jobs.jsonl")
        jobs.write_text("".join(json.dumps(line) + "\n" for line in lines))
        for workers in (1, 2):
            starting, working = timed(jobs, Path(scratch, str(workers)), workers)
            rates[workers] = pages / working
            print(f"{workers} worker(s): {rates[workers]:.0f} pages/s, after {starting:.1f} s to start")
    print(f"two workers against one: {rates[2] / rates[1]:.2f} times")
    hours = {workers: MILLION / rate / 3600 for workers, rate in rates.items()}
    print(f"estimate for a million pages, computing alone: {hours[1]:.1f} h on one worker, {hours[2]:.1f} h on two")
    print(f"estimate of the hosts that keep one worker busy at one request a second each: {rates[1]:.0f}")


if __name__ == "__main__":
    main()
