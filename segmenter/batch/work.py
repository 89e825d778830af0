"""One job, as a worker runs it.

A worker writes nothing to the output folder: it hands the file back. So Dask may run a job twice, as it does when a
worker dies, and workers need not see that folder.
"""

from __future__ import annotations

import tempfile
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from segmenter.batch.jobs import Job
from segmenter.batch.summary import Entry
from segmenter.errors import FetchError, SegmenterError
from segmenter.extracting import stream_of
from segmenter.output import write_file
from segmenter.output.destinations import paths_beside
from segmenter.tracking.database import Update


class Product(NamedTuple):
    entry: Entry
    content: bytes | None = None  # of the job's file
    others: Mapping[str, bytes] = {}  # of the files beside it, by their tables' names
    update: tuple[Path, Update] | None = None  # for its tracked file, which only the coordinator changes


def perform(job: Job) -> Product:
    start = time.monotonic()
    try:
        product = _extract(job)
    except (SegmenterError, OSError) as error:
        product = failure(job, str(error))
    except Exception as error:  # whatever went wrong, it must stop no other job
        product = failure(job, f"a fault in list-segmenter ({type(error).__name__}: {error})")
    return product._replace(entry=replace(product.entry, seconds=round(time.monotonic() - start, 3)))


def failure(job: Job, cause: str) -> Product:
    return Product(Entry(job.line, job.name, "failed", error=cause, fingerprint=job.fingerprint))


def _extract(job: Job) -> Product:
    with tempfile.TemporaryDirectory(prefix="segmenter-") as folder, stream_of(job.query) as run:
        run.postpone_commit()
        path = Path(folder, job.file)
        count = write_file(run, path, job.format, raw=job.raw, types=job.types)
        has_file = bool(count) or run.is_tracked
        content = path.read_bytes() if has_file else None
        tables = {name: len(table) for name, table in (run.other_tables or {}).items()}
        others = {name: it.read_bytes() for name, it in paths_beside(path, tables, ()).items() if it.exists()}
    # A notice or a page that scripts fill has no list either, and a rerun must try it again.
    if not has_file and (run.failed or any(warning.code == "needs-render" for warning in run.warnings)):
        raise FetchError("; ".join(run.warnings))
    entry = Entry(
        job.line,
        job.name,
        "empty" if not has_file else "partial" if run.failed else "done",
        file=job.file if has_file else None,
        records=count,
        pages=run.pages_read,
        method=run.method,
        confidence=round(float(run.confidence), 3),
        warnings=[str(warning) for warning in run.warnings],
        failed_pages=run.failed,
        fingerprint=job.fingerprint,
        notes=run.notes if job.query.save or run.searches or run.is_tracked else [],
        tables=tables,
    )
    update = getattr(run, "update", None)
    return Product(entry, content, others, (Path(job.query.track), update) if job.query.track and update else None)
