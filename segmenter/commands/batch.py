"""`segmenter batch`."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click

from segmenter.commands import options
from segmenter.commands.console import Status, progress, say
from segmenter.errors import UsageError
from segmenter.output import FORMATS

if TYPE_CHECKING:
    from segmenter.batch.summary import Entry

_COUNT = click.IntRange(min=1)


@click.command()
@click.argument("jobs", type=options.PATH)
@click.option("-o", "--output", type=options.PATH, required=True, metavar="DIR", help="Where the files go.")
@click.option("--format", type=click.Choice(FORMATS), default="csv", help="For jobs that name no format.")
@click.option("--workers", type=_COUNT, metavar="N", help="Processes to start; the default is one for each core.")
@click.option("--threads", type=_COUNT, metavar="N", help="Jobs at once in each worker; the default is 1.")
@click.option("--scheduler", metavar="ADDRESS", help="Use this Dask scheduler's workers and start none.")
@options.strict
@click.option("-q", "--quiet", is_flag=True, help="Print no progress and no summary.")
def command(
    jobs: Path,
    output: Path,
    format: str,
    workers: int | None,
    threads: int | None,
    scheduler: str | None,
    strict: bool,
    quiet: bool,
) -> Status:
    """Run many extractions, each to a file of its own.

    Each line of JOBS is a JSON object with a name and the arguments of extract. A rerun skips the finished jobs.

    \b
    Example: segmenter batch jobs.jsonl -o tables --workers 4
    """
    from segmenter.batch.running import Batch

    if scheduler is not None and (workers or threads):
        raise UsageError("--scheduler brings its own workers: leave out --workers and --threads")
    batch = Batch(jobs, output, format)
    for entry in batch.entries:
        if entry.status == "invalid":
            say("error", f"{jobs}, line {entry.line}: {entry.error}")
    skipped = sum(entry.status in ("done", "empty") for entry in batch.entries)
    ended = count(1)
    with progress(quiet) as show:

        def report(entry: Entry) -> None:
            _print_messages(entry)
            if show:
                show("jobs", next(ended), len(batch.todo))

        batch.run(scheduler, workers or os.cpu_count() or 1, threads or 1, report)
    if not quiet:
        say("", f"{_tally(batch.entries, skipped)}; see {batch.summary}")
    status = _status(batch.entries)
    warned = any(entry.warnings for entry in batch.entries if entry.status == "done")
    return Status.WARNED if strict and warned and status == Status.DONE else status


def _print_messages(entry: Entry) -> None:
    if entry.status == "failed":
        say("error", f"{entry.name} (line {entry.line}): {entry.error}")
    for note in entry.notes:
        say("note", f"{entry.name}: {note}")
    for warning in entry.warnings:
        say("no list" if entry.status == "empty" else "warning", f"{entry.name}: {warning}")


def _tally(entries: Sequence[Entry], skipped: int) -> str:
    statuses = ", ".join(f"{number:,} {status}" for status, number in Counter(e.status for e in entries).most_common())
    before = f" ({skipped:,} skipped, as finished before)" if skipped else ""
    return f"jobs: {statuses}{before}; records: {sum(entry.records for entry in entries):,}"


def _status(entries: Sequence[Entry]) -> Status:
    statuses = {entry.status for entry in entries}
    if statuses <= {"done", "empty"}:
        return Status.DONE if "done" in statuses else Status.NO_LIST
    return Status.FAILED if statuses <= {"failed", "invalid"} else Status.PARTIAL
