"""What the page asks of the session, over HTTP."""

from __future__ import annotations

import json
import logging
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, TypeVar
from urllib.parse import quote

import msgspec

from segmenter.errors import SegmenterError, UsageError, describe_fault
from segmenter.evaluation.drafting import ExistsError
from segmenter.output.destinations import FORMATS
from segmenter.output.flags import with_flags
from segmenter.pick import page_view
from segmenter.pick.assets import Assets
from segmenter.pick.choices import Choices
from segmenter.pick.full_run import FullRun
from segmenter.pick.session import Session
from segmenter.settings import require_choice
from segmenter.web.local_server import Call, LocalServer, Reply

_log = logging.getLogger(__name__)

Body = TypeVar("Body")

_HTML = "text/html; charset=utf-8"
_TYPES = {"html": _HTML, "css": "text/css; charset=utf-8", "js": "text/javascript; charset=utf-8"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; frame-src 'self'; "
    "form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)


@dataclass(frozen=True)
class Output:
    """What the command line has said of the files."""

    name: str = "table"  # of the download, less its extension
    format: str = "csv"
    raw: bool = False
    types: bool = False
    case: str = ""  # the labelled case that was opened


@dataclass(frozen=True)
class _Save:
    kind: Literal["template", "case"]
    path: str
    overwrite: bool = False


class App:
    def __init__(self, session: Session, output: Output) -> None:
        self._session = session
        self._output = output
        self._static = {file.name: file for file in (files("segmenter.pick") / "static").iterdir()}
        self._routes: dict[tuple[str, str], Callable[[Call, str], Reply]] = {
            ("GET", ""): lambda call, _: self._file(call, "index.html"),
            ("GET", "static"): self._file,
            ("GET", "page"): self._page,
            ("GET", "detail"): self._page,
            ("GET", "status"): self._status,
            ("GET", "download"): self._download,
            ("POST", "table"): self._table,
            ("POST", "retry"): self._retry,
            ("POST", "run"): self._start,
            ("POST", "stop"): self._stop,
            ("POST", "save"): self._save,
        }
        self.server = LocalServer(self._answer)
        self.assets = Assets(lambda: session.site, self.server.origin)

    def close(self) -> None:
        self.server.close()
        self.assets.server.close()
        self._session.close()

    def _answer(self, call: Call) -> Reply:
        name, _, rest = call.path.partition("/")
        if (route := self._routes.get((call.method, name))) is None:
            return Reply("Not found.", status=404)
        try:
            return route(call, rest)
        except Exception as error:
            is_ours = not isinstance(error, SegmenterError | OSError)
            _log.info("%s", traceback.format_exc() if is_ours else error)
            message = with_flags(describe_fault(error))
            if route == self._page:
                return self._framed(f'<!DOCTYPE html><html data-seg-error="{escape(message)}">')
            return _json({"error": message}, 409 if isinstance(error, ExistsError) else 500 if is_ours else 422)

    def _file(self, call: Call, name: str) -> Reply:
        if name not in self._static:
            return Reply("Not found.", status=404)
        kind = _TYPES[name.rpartition(".")[2]]
        return Reply(self._static[name].read_bytes(), kind, headers={"Content-Security-Policy": _POLICY})

    def _page(self, call: Call, key: str) -> Reply:
        is_detail = call.path.startswith("detail/") and key.isdecimal()
        page = self._session.detail_page(int(key)) if is_detail else self._session.page(key)
        return self._framed(page_view.as_text(page) if "text" in call.query else page_view.as_site(page, self.assets))

    def _framed(self, html: str) -> Reply:
        headers = {"Content-Security-Policy": page_view.policy(self.assets), "X-DNS-Prefetch-Control": "off"}
        return Reply(html, _HTML, headers=headers)

    def _table(self, call: Call, _: str) -> Reply:
        """With no body, by the choices that hold."""
        table = self._session.table(_read(call, Choices) if call.body else self._session.choices)
        return _json({**table, "formats": [name for name in FORMATS if name != "table"], "output": self._output})

    def _retry(self, call: Call, rest: str) -> Reply:
        self._session.forget()
        return self._table(call, rest)

    def _status(self, call: Call, _: str) -> Reply:
        run = self._session.run
        return _json({"step": self._session.step, "run": run and run.to_dict()})

    def _start(self, call: Call, rest: str) -> Reply:
        self._session.start()
        return self._status(call, rest)

    def _stop(self, call: Call, rest: str) -> Reply:
        self._run.stop()
        return self._status(call, rest)

    def _download(self, call: Call, format: str) -> Reply:
        require_choice("format", format, FORMATS)
        table = self._run.table(format, raw=self._output.raw, types=self._output.types)
        name = quote(f"{self._output.name}.{format}", safe="")
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
        return Reply(table, "application/octet-stream", headers=headers)

    def _save(self, call: Call, _: str) -> Reply:
        asked = _read(call, _Save)
        if asked.path.strip() in ("", "-") or "\0" in asked.path:
            raise UsageError("give it a name")
        path = Path(asked.path.strip()).expanduser()
        save = self._session.save_template if asked.kind == "template" else self._session.save_case
        return _json({**save(path, overwrite=asked.overwrite), "path": str(path.absolute())})

    @property
    def _run(self) -> FullRun:
        if self._session.run is None:
            raise UsageError("no run has been started")
        return self._session.run


def _read(call: Call, kind: type[Body]) -> Body:
    try:
        return msgspec.json.decode(call.body, type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise UsageError(f"the page sent what the server cannot use ({error}): reload it") from error


def _json(data: Any, status: int = 200) -> Reply:
    return Reply(json.dumps(data, separators=(",", ":"), default=vars), "application/json", status)
