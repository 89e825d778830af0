"""Notes on what else a page offers: the JSON that its script fetched, its own export, and its other lists."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from segmenter.cues.controls.links import export_link
from segmenter.cues.json.lists import DataList, lists_in
from segmenter.cues.json.records import snake_case
from segmenter.errors import SegmenterError
from segmenter.lazy import regex
from segmenter.page.data.json_text import dumps, loads, read_document
from segmenter.passwords import TOKEN, TOKEN_NAME, without_parameters, without_secrets
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.settings import Limits
from segmenter.solvers.tables.decision import LIKELY, data_lists, load_model
from segmenter.web.http.messages import DataCall, Request, calls_behind

_COMPARED = 10  # records of the page
_SEARCHED = 2_000  # members of an array, which a script may have sorted
_OTHER_LISTS = 5
_SECRET_NAME = regex(r"authorization|passw|secret|csrf|xsrf|nonce|jwt|session|api_?key|(?:access|auth)_token")
_PARAMETER = regex(r"[?&;]([^?&;=#/]+)=([^?&;#]*)")
_NAMED = 3  # lists
_QUOTED = 40  # characters


def offers(page: ResultPage, secrets: Sequence[str]) -> Iterator[str]:
    """`secrets` are the values of the run's cookies and headers, which no note may hold."""
    if page.array is not None or not page.spans:
        return
    texts = [page.region.text(*span) for span in page.spans[:_COMPARED]]
    calls = reversed(calls_behind(page.fetched))
    if note := next(filter(None, (_note(call, texts, secrets, page.fetched.limits) for call in calls)), None):
        yield note
    if export := export_link(page.document, page.spans_in_document):
        yield f"the page offers its list as {export[0]}: {_Secrets(secrets).out_of_url(export[1])}"
    if not page.query.tables and not page.query.list_number:
        yield from _other_lists(page)


def _note(call: DataCall, texts: Sequence[str], secrets: Sequence[str], limits: Limits) -> str | None:
    with suppress(SegmenterError, ValueError):  # no JSON after all, or a body that `post` cannot send
        arrays = lists_in([read_document(call.answer.decode("utf-8-sig"), limits, "")])[:_OTHER_LISTS]
        for number, array in enumerate(arrays, 1):
            if _has_the_records(array, texts):
                return _command(call.request, number, secrets, limits)
    return None


def _has_the_records(array: DataList, texts: Sequence[str]) -> bool:
    """Whether some key has, for nearly every record, a value of its own that the record shows."""
    rows = [array.flat(member) for member in array.members[:_SEARCHED]]
    for key in array.varied:
        values = {row[key] for row in rows if len(row.get(key, "")) > 2}
        shown = {max((value for value in values if value in text), key=len, default="") for text in texts} - {""}
        if len(shown) >= 0.8 * len(texts):
            return True
    return False


def _command(request: Request, list_number: int, known: Sequence[str], limits: Limits) -> str:
    headers = {name: value for name, value in request.headers if _is_secret(name, value)}
    secrets = _Secrets([*known, *headers.values()])
    words = ["segmenter", "extract", secrets.out_of_url(request.url)]
    if request.method == "POST":
        words += ["--post", dumps(secrets.out_of_data(loads(request.body.decode(), limits, "")))]
    words += ["--pages", "all", *(["--list", str(list_number)] if list_number > 1 else [])]
    left_out = [*headers, *secrets.left_out]
    lacks = f" (it may need a key of yours, as the page's {', '.join(left_out)} is left out)" if left_out else ""
    return f"the rows came from JSON, which this reads with no browser{lacks}: {shlex.join(words)}"


def _is_secret(name: str, value: str) -> bool:
    plain = snake_case(name)
    is_place = "page" in plain or "next" in plain
    return bool(_SECRET_NAME.search(plain) or (TOKEN_NAME(plain) and len(value) >= 8 and not is_place))


class _Secrets:
    """Takes out what is a secret by its name, or by being one of the run's."""

    def __init__(self, known: Sequence[str]) -> None:
        self._tokens = {token for secret in known for token in TOKEN.findall(secret)}
        self.left_out: dict[str, None] = {}

    def out_of_url(self, url: str) -> str:
        for name, value in _PARAMETER.findall(url):
            if self._takes(name, value):
                url = without_parameters(url, re.escape(f"{name}={value}"))
        for token in self._tokens:
            url = url.replace(token, "SECRET")
        return without_secrets(url)

    def out_of_data(self, data: Any) -> Any:
        if isinstance(data, list):
            return [self.out_of_data(member) for member in data]
        if not isinstance(data, dict):
            return "SECRET" if type(data) is str and any(token in data for token in self._tokens) else data
        return {key: self.out_of_data(value) for key, value in data.items() if not self._takes(key, value)}

    def _takes(self, name: str, value: Any) -> bool:
        if type(value) is str and (_is_secret(name, value) or any(token in value for token in self._tokens)):
            self.left_out[name] = None
            return True
        return False


def _other_lists(page: ResultPage) -> Iterator[str]:
    """A note on the page's other lists of data. It looks only at the candidates that were ranked."""
    query, region = page.query, page.region
    worthy = [found.spans for found in page.parted]
    if page.ranked is not None and page.ranked.outline.page is region:
        lists = data_lists(page.ranked, load_model(query.settings.model), chain(page.spans, *worthy))
        worthy += [found.spans for found in lists if found.confidence >= LIKELY]
    if worthy:
        named = "; ".join(
            f'{len(spans):,} like "{region.text(*spans[0])[:_QUOTED].strip()}"' for spans in worthy[:_NAMED]
        )
        yield f"the page has {len(worthy)} other list(s) of records ({named}): `tables=True` makes a table of each"
