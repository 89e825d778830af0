"""What one tab has asked for, and what came of it."""

from __future__ import annotations

import re
import time
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from segmenter.cues.paging.extent import says_the_end
from segmenter.cues.status.obstacles import is_notice_in_place_of_data
from segmenter.errors import SegmenterError
from segmenter.web.http.messages import DataCall, Response
from segmenter.web.http.transport import RawResponse

_FIRST_TAG = re.compile(rb"<[\w-]+")
_SHORT_ANSWER = 2_000
_KEPT_CALLS = 20


@dataclass
class OpenRequest:
    """A request for data that the client is still making."""

    asked: Any
    route: str
    answer: Future[RawResponse]
    since: float
    is_awaited: bool  # false once it is taken for a long poll


def route_of(url: str) -> str:
    """What the addresses of one kind of data have in common."""
    return re.sub(r"\d+", "", url.partition("?")[0])


class Visit:
    """One load of a page, with the steps that are taken on it. Its clock stands still while the client fetches."""

    def __init__(self, response: Response, frame: str) -> None:
        self.response = response
        self.frame = frame
        self.encoding = "utf-8"
        self.requests = self.earlier_requests = 0
        self.waited = 0.0
        self.open: list[OpenRequest] = []
        self.polled: set[str] = set()  # in this load or step, the routes that answered late with nothing new
        self.calls: deque[DataCall] = deque(maxlen=_KEPT_CALLS)  # of this load or step
        self.is_step = self.is_press = False
        self.failure: str | None = None  # in this step, of a route that has given data before
        self.doubt: str | None = None  # of any other, which may have nothing to do with the rows
        self._rowless: str | None = None  # JSON with no array, from a route that has given one
        self._shapes: dict[str, tuple[bytes, bool]] = {}  # by route: how its data starts, and whether it has an array

    @property
    def answered(self) -> int:
        return self.requests - len(self.open)

    @property
    def awaited(self) -> list[OpenRequest]:
        return [one for one in self.open if one.is_awaited]

    def clock(self) -> float:
        return time.monotonic() - self.waited

    def begin_step(self, *, is_press: bool) -> None:
        self.earlier_requests, self.is_step, self.is_press = self.requests, True, is_press
        self.failure = self.doubt = self._rowless = None
        self.calls.clear()
        self.polled.clear()

    def failure_of_step(self, *, has_moved: bool) -> str | None:
        return self.failure or (None if has_moved else self.doubt or self._rowless)

    def note_data(self, url: str, answer: RawResponse | SegmenterError) -> None:
        """A script's request for data has ended. A 404 may just be the page after the last."""
        route = route_of(url)
        if isinstance(answer, SegmenterError):
            fault = str(answer)
        elif answer.status >= 300:
            fault = f"{url} answers {answer.status}" if answer.status >= 400 and answer.status != 404 else ""
        else:
            fault = self._wrong_shape(url, route, answer.body.strip())
        if fault and route in self._shapes:
            self.failure = fault
        elif fault:
            self.doubt = fault

    def _wrong_shape(self, url: str, route: str, body: bytes) -> str:
        """A route's answers start alike: with a row's tag, or as JSON with an array."""
        start = _FIRST_TAG.match(body)
        shape = (start[0], True) if start else (body[:1], b"[" in body)
        usual, text = self._shapes.get(route, shape), body[:_SHORT_ANSWER].decode(errors="replace")
        is_other = len(body) in range(1, _SHORT_ANSWER) and usual[1] and shape != usual and not says_the_end(text)
        if is_other and not usual[0].startswith(b"<"):  # one route may serve many kinds of JSON
            self._rowless = f"{url} answers with no rows"
        if (is_other and usual[0].startswith(b"<")) or (len(body) < _SHORT_ANSWER and is_notice_in_place_of_data(text)):
            return f"{url} answers with a notice in place of its data"
        self._shapes[route] = usual
        return ""
