"""A batch from its jobs file to its folder: what is left to do, and where each product goes."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from segmenter.batch.cluster import connected, run_jobs
from segmenter.batch.jobs import SUMMARY, BadLine, Job, read_jobs
from segmenter.batch.summary import Entry, append_to_summary, read_summary, write_summary
from segmenter.batch.work import Product
from segmenter.errors import InputError, ResultWarning, UsageError
from segmenter.output.destinations import kept_warnings, overwritten, paths_beside, renamed_warnings, replace_table
from segmenter.output.sqlite import read_sqlite, require_database
from segmenter.output.writing import write_table
from segmenter.tracking.database import Database


class Batch:
    """`entries` has one for each line of the jobs file; those of the jobs in `todo` are pending until they ran."""

    def __init__(self, jobs_file: Path, folder: Path, format: str = "csv") -> None:
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"cannot write to {folder}: it is a file; name a folder")
        self._folder = folder
        self.summary = folder / SUMMARY
        jobs = read_jobs(jobs_file, format)
        targets = [self.summary, *(folder / job.file for job in jobs if isinstance(job, Job))]
        if any(target.exists() and target.samefile(jobs_file) for target in targets):
            raise UsageError(f"the batch would write over its jobs file {jobs_file}: choose another folder")
        earlier = {entry.name: entry for entry in read_summary(self.summary) if entry.status != "invalid"}
        self._inputs = {file: f"{what} of line {job.line}" for job in jobs for what, file in job.inputs}
        self._protected = [("", file) for file in (jobs_file, *targets, *self._inputs)]  # from a page's table names
        self._entries = {job.line: self._first_entry(job, earlier.get(job.name)) for job in jobs}
        self.todo = [job for job in jobs if isinstance(job, Job) and self._entries[job.line].status == "pending"]

    @property
    def entries(self) -> Sequence[Entry]:
        return list(self._entries.values())

    def run(self, scheduler: str | None, workers: int, threads: int, report: Callable[[Entry], None]) -> None:
        """Run what is left. However it ends, the summary is true."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {self._folder}: {error.strerror}") from error
        write_summary(self.summary, self.entries)
        if not self.todo:
            return
        try:
            with connected(scheduler, min(workers, len(self.todo)), threads) as client:
                for product in run_jobs(client, self.todo):
                    entry = self._store(product)
                    self._entries[entry.line] = entry
                    append_to_summary(self.summary, entry)
                    report(entry)
        finally:
            write_summary(self.summary, self.entries)

    def _first_entry(self, job: Job | BadLine, earlier: Entry | None) -> Entry:
        if isinstance(job, BadLine):
            return Entry(job.line, job.name, "invalid", error=job.error)
        if earlier is not None and earlier.fingerprint == job.fingerprint and job.query.track is None:
            files = (self._folder / name for name in (job.file, *earlier.other_files))
            written = earlier.status == "done" and all(file.is_file() for file in files)
            if written or earlier.status == "empty":
                return replace(earlier, line=job.line)
        try:
            self._require_room(job, earlier)
        except InputError as error:
            return Entry(job.line, job.name, "invalid", error=str(error))
        return Entry(job.line, job.name, "pending", fingerprint=job.fingerprint)

    def _require_room(self, job: Job, earlier: Entry | None) -> None:
        """Refuse a job whose file would take the place of something of the user's."""
        path = self._folder / job.file
        if job.query.track is not None and Path(job.query.track).resolve() == path.resolve():
            raise InputError("the job would write over its tracked file: choose another name or another folder")
        if not path.exists():
            return
        is_own = earlier is not None and earlier.file == job.file  # another job may read what this one wrote
        inputs = job.inputs if is_own else ((what, file) for file, what in self._inputs.items())
        if lost := overwritten(path, inputs):
            raise InputError(f"the job would write over {lost}: choose another name or another folder")
        if job.format == "sqlite":
            require_database(path, job.query.chosen_columns)

    def _store(self, product: Product) -> Entry:
        entry, content, others, update = product
        if entry.file is None or content is None:
            return entry
        path, is_complete = self._folder / entry.file, entry.status == "done"
        paths = paths_beside(path, others, self._protected)
        warnings = renamed_warnings(paths_beside(path, others, ()), paths)
        try:
            for name, other in others.items():
                warnings += _deliver(other, paths[name], complete=is_complete)
            warnings += _deliver(content, path, complete=is_complete)
            if update is not None:
                with closing(Database(update[0])) as database:
                    database.commit(update[1])
        except (InputError, OSError) as error:
            return replace(entry, status="failed", file=None, records=0, error=str(error))
        files = [other.name for other in paths.values()]
        return replace(entry, warnings=[*entry.warnings, *map(str, warnings)], other_files=files)


def _deliver(content: bytes, path: Path, *, complete: bool) -> list[ResultWarning]:
    """Put a worker's file in its place, as `extract` would have written it there."""
    if path.suffix != ".sqlite" or not path.exists():
        return kept_warnings(path, replace_table(path, lambda scratch: scratch.write_bytes(content), complete=complete))
    with tempfile.TemporaryDirectory(prefix="segmenter-") as folder:
        (received := Path(folder, path.name)).write_bytes(content)
        with read_sqlite(received) as table:
            return write_table(table, path, "sqlite", complete=complete)
