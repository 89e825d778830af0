"""A batch from its jobs file to its folder: what is left to do, and where each product goes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from segmenter.batch.cluster import connected, run_jobs
from segmenter.batch.jobs import SUMMARY, BadLine, Job, read_jobs
from segmenter.batch.summary import Entry, append_to_summary, read_summary, write_summary
from segmenter.batch.work import Product
from segmenter.errors import InputError, UsageError
from segmenter.files import replacing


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
        if earlier is not None and earlier.fingerprint == job.fingerprint:
            written = earlier.status == "done" and (self._folder / job.file).is_file()
            if written or earlier.status == "empty":
                return replace(earlier, line=job.line)
        return Entry(job.line, job.name, "pending", fingerprint=job.fingerprint)

    def _store(self, product: Product) -> Entry:
        entry, content = product
        if entry.file is not None and content is not None:
            try:
                with replacing(self._folder / entry.file) as scratch:
                    scratch.write_bytes(content)
            except InputError as error:
                return replace(entry, status="failed", file=None, records=0, error=str(error))
        return entry
