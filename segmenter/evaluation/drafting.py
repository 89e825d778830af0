"""A labelled case from a run: its pages as a saved site, and its table as labels for a person to check."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from segmenter.errors import InputError, ResultWarning, UsageError
from segmenter.evaluation.cases import LABELS_FILE, VERSION, DraftedWith, load_cases
from segmenter.extracting import stream
from segmenter.files import read_json, replacing
from segmenter.page import Page
from segmenter.page.urls import is_web
from segmenter.passwords import without_secrets
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.results import Record
from segmenter.pipeline.streams import ReadPage, Stream
from segmenter.settings import Settings
from segmenter.version import VERSION as RELEASE
from segmenter.web.http.messages import Request, Response
from segmenter.web.recording import Recorder
from segmenter.web.store.saved import SavingSite

_NOWHERE = "https://saved.invalid/"  # the site of pages that have no address; RFC 2606 keeps the name free


class ExistsError(UsageError):
    """Give another name, or allow what is there to be replaced."""


class Draft:
    """The labels of a run's list pages, and every page that the methods will ask for."""

    def __init__(self, arguments: Mapping[str, Any], recorder: Recorder) -> None:
        """`arguments` are those of `extract`."""
        if arguments.get("as_details"):
            raise UsageError("a labelled case has list pages, and `as_details` reads none: give the list's address")
        self._arguments = arguments
        self._recorder = recorder
        self._lists: dict[str, list[dict[str, Any]]] = {}
        self._pages: dict[Request, Response] = {}
        self._local = ""  # the folder of a source that is a file
        self.count = 0  # of records

    def read(self, *, first_page_only: bool = False) -> Stream:
        """Make the run. What it gives back has the warnings."""
        with self._recorder.in_use(), stream(**self._arguments) as run:
            for read in run.by_page():
                if isinstance(read.page, ResultPage):
                    self._add(read.page, read, run.search_columns)
                    if first_page_only:
                        break
        return run

    def write(self, folder: Path, *, overwrite: bool) -> None:
        """Add the lists to the case, which may be new. Its other lists, and its other keys, stay."""
        require_free(folder, overwrite=overwrite)
        labels = read_json(folder / LABELS_FILE, "labels file") if (folder / LABELS_FILE).exists() else {}
        lists = {own["url"]: own for own in labels.get("lists", ())}
        lists |= {url: {"url": url, "records": records} for url, records in self._lists.items()}
        saved = self._arguments.get("saved")
        if saved is None or Path(saved).resolve() != (folder / "site").resolve():
            self._save_pages(folder / "site")
        host = urlsplit(next(iter(self._lists))).netloc
        labels = {
            "version": VERSION,
            "site": folder.resolve().name if host in _NOWHERE else host,
            **labels,
            "labels": f"Drafted by list-segmenter {RELEASE}. Once they are checked, say so here and take out 'draft'.",
            "draft": {name: self._arguments.get(name) or None for name in (one.name for one in fields(DraftedWith))},
        }
        labels = {key: value for key, value in labels.items() if key != "lists"} | {"lists": list(lists.values())}
        with replacing(folder / LABELS_FILE) as scratch:
            scratch.write_text(json.dumps(labels, indent=1, ensure_ascii=False) + "\n", "utf-8", "replace")

    def _add(self, page: ResultPage, read: ReadPage, searched: Iterable[str]) -> None:
        fetched = page.fetched
        if not is_web(fetched.url):
            self._local = self._local or fetched.url[: fetched.url.rfind("/") + 1]
        # The solvers read a second list page and the detail pages, whether this run did or not.
        if not self._lists:
            page.sibling()
        urls = (row.detail_url for row in page.rows)
        for _ in page.details.fetch(url for url in urls if url and page.details.may_fetch(url)):
            pass
        records = [{"text": page.region.text(*span)} for span in page.spans]
        for place, record in zip(page.new, read.records, strict=True):
            records[place] |= self._cells(record, set(searched))
        url = self._name(page)
        self._lists[url] = records
        self._pages[Request(url)] = self._response(fetched)
        self.count += len(records)

    def _cells(self, record: Record, searched: set[str]) -> dict[str, Any]:
        labels = {
            "detail_url": record.detail_url and self._address(record.detail_url),
            "fields": {name: self._address(it) for name, it in record.fields.items() if it and name not in searched},
            "detail_fields": {name: self._address(value) for name, value in record.detail_fields.items() if value},
        }
        return {key: value for key, value in labels.items() if value}

    def _name(self, page: ResultPage) -> str:
        """A case asks for its lists by address alone, so the answer to a form or a press gets one of its own."""
        url = without_secrets(self._address(page.request.url)).partition("#")[0] or _NOWHERE
        if page.request.method == "GET" and url not in self._lists:
            return url
        return f"{url}{'&' if '?' in url else '?'}labelled-list={len(self._lists) + 1}"

    def _address(self, url: str) -> str:
        """A file's path stays out of the case."""
        return _NOWHERE + url.removeprefix(self._local) if self._local and url.startswith(self._local) else url

    def _response(self, page: Page) -> Response:
        kind = "application/json" if page.html.lstrip()[:1] in "[{" and page.data is not None else "text/html"
        url, body = without_secrets(self._address(page.url)) or _NOWHERE, page.html.encode("utf-8", "replace")
        return Response(url, f"{kind}; charset=utf-8", body, rendered=page.rendered, headers=page.headers)

    def _save_pages(self, folder: Path) -> None:
        settings = self._arguments.get("settings") or Settings()
        pages: dict[Request, Response] = {}
        for request, response in self._recorder.site.answers():
            url = self._address(request.url)
            if request.method == "GET" and is_web(url) and without_secrets(url) == url:
                response = response if settings.encoding is None else self._response(response.page(settings))
                final = without_secrets(self._address(response.url))
                pages.setdefault(Request(url), replace(response, url=final, in_session=False))
        warnings: list[ResultWarning] = []
        with closing(SavingSite(folder, settings.limits, warnings)) as site:
            for request, response in (pages | self._pages).items():
                site.put(request, response)
        if warnings:
            raise InputError(f"no labels were written, as {warnings[0]}")


def require_free(folder: Path, *, overwrite: bool) -> None:
    """Before the work: the folder is new or empty, or it is a case whose labels may be replaced."""
    if (folder / LABELS_FILE).is_file():
        if not overwrite:
            raise ExistsError(f"{folder} is a labelled case already: name another folder, or add --overwrite")
        load_cases([folder])
    elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is neither a labelled case nor an empty folder: name a new folder")
