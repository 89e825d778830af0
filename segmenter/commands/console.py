"""What goes to stderr, and the exit status."""

from __future__ import annotations

import logging
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import TYPE_CHECKING, TextIO

from segmenter.output.flags import with_flags
from segmenter.passwords import without_secrets

if TYPE_CHECKING:
    from segmenter.pipeline.results import Outcome

_LOGGED_EVERY = 20  # without a terminal, progress is a line for every so many pages


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    NO_LIST = 3
    PARTIAL = 4
    WARNED = 5
    INTERRUPTED = 130


def say(kind: str, *messages: str) -> None:
    """One line on stderr for each message. They quote pages, so escape codes are taken out."""
    for message in messages:
        line = " ".join(re.sub("[\x00-\x1f\x7f-\x9f]", " ", with_flags(without_secrets(message))).split())
        try:
            print(f"{kind}: {line}" if kind else line, file=sys.stderr, flush=True)
        except OSError:  # nobody reads it any more, and the table matters more
            silence(sys.stderr)


def silence(stream: TextIO) -> None:
    """Send all that is and will be written to the stream nowhere."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _LogLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say("log", record.getMessage())


@contextmanager
def log_shown() -> Iterator[None]:
    """Print what the library logs."""
    logger, handler = logging.getLogger("segmenter"), _LogLines()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def conclude(outcome: Outcome, count: int, *, quiet: bool = False, strict: bool = False) -> Status:
    """Print a run's warnings and its summary, and give its status."""
    if not quiet:
        say("note", *outcome.notes)
    if not count and not outcome.is_tracked:
        say("error" if outcome.failed else "no list", "; ".join(outcome.warnings))
        return Status.FAILED if outcome.failed else Status.NO_LIST
    say("warning", *outcome.warnings)
    if not quiet:
        say("", *_summary(outcome, count))
    return Status.PARTIAL if outcome.failed else Status.WARNED if strict and outcome.warnings else Status.DONE


def _summary(outcome: Outcome, count: int) -> Iterator[str]:
    """A line for each table."""
    model = f" ({outcome.constraints})" if outcome.constraints else ""
    pages = f" from {outcome.pages_read} pages" if outcome.pages_read > 1 else ""
    stopped = f"; stopped because {outcome.stop_reason}" if pages or outcome.failed else ""
    if searches := len(outcome.searches):
        one = {"searches": "search", "sources": "source", "categories": "category"}[outcome.searches_are]
        pages, stopped = f" from {searches:,} {one if searches == 1 else outcome.searches_are}", ""
    yield f"{_records(count)}{pages} by {outcome.method}{model}, confidence {outcome.confidence:.2f}{stopped}"
    for name, table in (outcome.other_tables or {}).items():
        place = f"inside {table.parent}" if table.parent else "beside them"
        yield f"{_records(len(table))} in the table {name}, {place}"


def _records(count: int) -> str:
    return "1 record" if count == 1 else f"{count:,} records"


@contextmanager
def progress(quiet: bool = False) -> Iterator[Callable[[str, int, int], None] | None]:
    """A callback for `Settings.progress`: bars on a terminal, and a line now and then in a log."""
    if quiet or not sys.stderr.isatty():
        yield None if quiet else _log_progress
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID

    columns = ("{task.description}", BarColumn(), MofNCompleteColumn())
    bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    tasks: dict[str, TaskID] = {}

    def show(step: str, done: int, total: int) -> None:
        if step not in tasks:
            tasks[step] = bars.add_task(step, total=None)
        bars.update(tasks[step], completed=done, total=total or None)
        if done == total:  # take a finished bar away, or it would be drawn over the table
            bars.remove_task(tasks.pop(step))
        (bars.start if tasks else bars.stop)()

    try:
        yield show
    finally:
        bars.stop()


def _log_progress(step: str, done: int, total: int) -> None:
    if done and done % _LOGGED_EVERY == 0:
        say(step, f"{done} of {total}" if total else str(done))
