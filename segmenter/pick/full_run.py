"""The whole run, in a thread of its own, so that the page can watch it and stop it."""

from __future__ import annotations

import tempfile
import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from segmenter.errors import UsageError, describe_fault
from segmenter.extracting import stream
from segmenter.output.flags import with_flags
from segmenter.output.writing import interrupted
from segmenter.pick.preview import remarks
from segmenter.pipeline.results import Record, Result
from segmenter.web.site import OPENER, Site


class FullRun:
    """It is the command's own run, with a site of its own. Stopping it is the command's Ctrl-C."""

    def __init__(self, arguments: Mapping[str, Any], command: str) -> None:
        self._command = command
        self._records: list[Record] = []
        self._steps: dict[str, tuple[int, int]] = {}
        self._site: Site | None = None
        self._is_stopping = self._is_stopped = False
        self._error: str | None = None
        self._result: Result | None = None
        self._run = stream(**{**arguments, "settings": replace(arguments["settings"], progress=self._progress)})
        threading.Thread(target=self._work, daemon=True).start()

    @property
    def is_running(self) -> bool:
        return self._result is None

    def stop(self) -> None:
        self._is_stopping = True

    def to_dict(self) -> dict[str, Any]:
        result = self._result
        known = {"records": len(self._records), "pages": self._run.pages_read, "command": self._command}
        if result is None:
            steps = [{"step": step, "done": done, "total": total} for step, (done, total) in list(self._steps.items())]
            return {**known, "state": "stopping" if self._is_stopping else "running", "steps": steps}
        if self._is_stopped:
            state = "stopped"
        elif self._error or result.failed:
            state = "incomplete" if result.records else "failed"
        else:
            state = "done"
        return {**known, **remarks(result), "state": state, "error": self._error, "reason": result.stop_reason}

    def table(self, format: str, *, raw: bool, types: bool) -> bytes:
        """The file that the command would write."""
        if not self._result:
            raise UsageError("the run has no table to download")
        with tempfile.TemporaryDirectory(prefix="segmenter-") as folder:
            self._result.save(path := Path(folder, "table"), format, raw=raw, types=types)
            return path.read_bytes()

    def _work(self) -> None:
        OPENER.set(self._open)
        try:
            with self._run as run:
                for record in run:
                    self._records.append(record)
                    self._halt_if_asked()
        except KeyboardInterrupt:
            self._is_stopped = True
            self._run.warn([interrupted(len(self._records))] if self._records else [])
        except Exception as error:  # the rows so far are still the user's
            self._error = with_flags(describe_fault(error))
        self._result = self._run.result_of(self._records)

    def _open(self, *arguments: Any, **keywords: Any) -> Site:
        self._site = Site(*arguments, **keywords)
        return self._site

    def _progress(self, step: str, done: int, total: int) -> None:
        self._steps[step] = done, total
        self._halt_if_asked(step)

    def _halt_if_asked(self, step: str = "") -> None:
        if self._is_stopping and self._site and not self._site.is_halted:
            if step == "detail pages":
                raise KeyboardInterrupt  # the run keeps the detail pages that have arrived
            self._site.halt()
