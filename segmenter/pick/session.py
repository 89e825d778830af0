"""One source under the user's hand: its table for any choices, the full run, and what can be saved."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from inspect import signature
from pathlib import Path
from typing import Any

from segmenter.cues.markup.widgets import unfolded
from segmenter.errors import InputError, UsageError
from segmenter.evaluation.drafting import Draft, ExistsError, require_free
from segmenter.output.destinations import require_apart
from segmenter.output.flags import with_flags
from segmenter.page import Page
from segmenter.pick.choices import Choices
from segmenter.pick.full_run import FullRun
from segmenter.pick.preview import Preview
from segmenter.pipeline.learn import learn
from segmenter.pipeline.query import Query, input_files
from segmenter.web.recording import Recorder, RecordingSite

_IN_TEMPLATE = {"--method": 1, "--literal": 0, "--within": 1, "--links": 1}  # with the number of their values


class Session:
    """`arguments` are those of `extract`, and `words` the command's source and the flags that the page leaves alone.

    Every table is a run of `extract`. They share one site, so a click makes no request for a page that has come.
    """

    def __init__(self, arguments: Mapping[str, Any], words: Sequence[str], inputs: Sequence[tuple[str, Path]] = ()):
        self.choices = Choices.of(arguments)
        self.step = ""  # what the present table is waiting for
        self.run: FullRun | None = None
        self._arguments = {**arguments, "settings": replace(arguments["settings"], progress=self._progress)}
        self._words = words
        self._inputs = [*inputs, *input_files(arguments)]
        self._recorder = Recorder()
        self._lock = threading.RLock()  # a site is for one thread at a time
        self._latest: tuple[Choices, Preview] | None = None
        self._pages: dict[str, Page] = {}

    @property
    def site(self) -> RecordingSite:
        return self._recorder.site

    @property
    def command(self) -> str:
        return self.choices.command(self._words)

    def table(self, choices: Choices) -> dict[str, Any]:
        """The table of the first page. The choices hold from now on, unless it fails."""
        choices.require_writable()
        with self._lock:
            preview = self._preview(choices)
            fitted = choices.fitted_to(preview.result.header) if preview.rows else choices
            fitted.require_writable()
            Query(**self._arguments | fitted.arguments())  # it refuses a name that is taken
            table = preview.to_dict(fitted)
            if lacking := [old for _, old in choices.columns or () if old not in preview.result.header]:
                table["warnings"] += [f"there is no column {name!r}" for name in lacking if choices.dropped is None]
            self.choices = fitted
            return {**table, "command": self.command}

    def forget(self) -> None:
        """Fetch every page again."""
        with self._lock:
            self._recorder.close()
            self._recorder, self._latest = Recorder(), None

    def page(self, key: str) -> Page:
        if key not in self._pages:
            raise InputError("this page is no longer in the table: reload")
        return self._pages[key]

    def detail_page(self, row: int) -> Page:
        with self._lock:
            rows = self._latest[1].rows if self._latest else ()
            if row >= len(rows) or (link := rows[row].link) is None:
                raise InputError("this record has no link to a page of its own: pick one for the column detail_url")
            self._require_no_saving_run()
            with self.site as site:
                site.replay()
                page = next(site.fetch_many([link]))[1]
        if not isinstance(page, Page):
            raise page
        return unfolded(page)

    def start(self) -> None:
        """Begin the full run: of all pages, unless the command line gave a number."""
        with self._lock:
            if self.run and self.run.is_running:
                raise UsageError("a run is going on: stop it first")
            if self.choices.pages == 1 and not self._arguments.get("as_details"):
                self.table(replace(self.choices, pages="all"))
            self.run = FullRun(self._arguments | self.choices.arguments(), self.command)

    def save_template(self, path: Path, *, overwrite: bool) -> dict[str, list[str]]:
        """Returns its warnings, and a note of how to use it."""
        require_apart({"the template": path}, self._inputs)
        if path.exists() and not overwrite:
            raise ExistsError(f"{path} exists already")
        arguments = self._arguments | self.choices.arguments()
        taken = signature(learn).parameters
        if untaken := [name for name in ("template", "each", "narrow", "follow", "post") if arguments.get(name)]:
            raise UsageError(f"a template is learned from one list page: start pick without `{untaken[0]}`")
        with self._lock, self._recorder.in_use():
            self._require_no_saving_run()
            template = learn(**{name: value for name, value in arguments.items() if name in taken})
        template.save(path)
        command = self.choices.by_template().command([*_without(self._words, _IN_TEMPLATE), "--template", str(path)])
        gaps = list(map(with_flags, template.warnings))
        return {"warnings": gaps, "notes": [f"this gives the table: {command}"]}

    def save_case(self, folder: Path, *, overwrite: bool) -> dict[str, list[str]]:
        """The labels are the table that the user has seen, so they are those of the first page alone."""
        require_free(folder, overwrite=overwrite)
        with self._lock:
            self._require_no_saving_run()
            draft = Draft(self._arguments | self.choices.arguments(), self._recorder)
            draft.read(first_page_only=True)
            if not draft.count:
                raise UsageError("there is no record to label")
            draft.write(folder, overwrite=overwrite)
        return {"notes": ["the labels are a draft until you delete the key 'draft' in its gold.json"]}

    def close(self) -> None:
        if self.run:
            self.run.stop()
        self._recorder.close()

    def _preview(self, choices: Choices) -> Preview:
        """Renaming, moving and dropping columns need no new run."""
        wanted = replace(choices, columns=None, dropped=None)
        if self._latest is None or self._latest[0] != wanted:
            self._require_no_saving_run()
            try:
                self._latest = wanted, Preview.read(self._arguments | wanted.arguments(), self._recorder)
            finally:
                self.step = ""
            self._pages |= self._latest[1].pages
        return self._latest[1]

    def _require_no_saving_run(self) -> None:
        if self._arguments.get("save") and self.run and self.run.is_running:
            raise UsageError("the run is using the folder of `save`: let it end, or stop it")

    def _progress(self, step: str, done: int, total: int) -> None:
        self.step = f"{step}: {done:,} of {total:,}" if total else f"{step}: {done:,}"


def _without(words: Sequence[str], flags: Mapping[str, int]) -> Iterator[str]:
    skipped = 0
    for word in words:
        if skipped:
            skipped -= 1
        elif word in flags:
            skipped = flags[word]
        else:
            yield word
