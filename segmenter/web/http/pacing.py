"""How soon a host may be asked again: the delay, its rests, and when to leave it alone."""

from __future__ import annotations

import threading
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from segmenter.errors import FetchError
from segmenter.web.http.rate import Rate

POLITE_DELAY = 0.5  # seconds between requests to a host on another machine, unless the user sets a delay
LONGEST_WAIT = 120.0  # a host that asks for more gets no further request, and the user is told
FIRST_BACK_OFF = 0.5  # doubles with each try
_SLOWEST = 10.0  # seconds between requests, however often the host says "too many"
_LEAST_SLOWING = 0.05
_RECOVERY = 0.95  # of the slowing is left after each success
_MOST_FAILURES = 10  # pages in a row that the host did not serve at any try


class Pace:
    """One host, for all the threads of a run."""

    def __init__(self, host: str, delay: float, rate: Rate, closed: threading.Event) -> None:
        self.delay = delay
        self.host = host
        self._rate = rate
        self._closed = closed
        self._lock = threading.Lock()
        self._slowing = 0.0
        self._rests_until = 0.0
        self._failures = 0
        self._given_up: str | None = None

    def wait_turn(self) -> None:
        while True:
            if self._given_up:
                raise FetchError(self._given_up)
            self.sleep(self._rate.reserve(self.host, max(self.delay, self._slowing)))
            # A turn that was booked before the host asked for a rest no longer counts.
            if (rest := self._rests_until - time.monotonic()) <= 0 and not self._given_up:
                return
            self.sleep(rest)

    def sleep(self, seconds: float) -> None:
        if self._closed.wait(max(seconds, 0)):
            raise FetchError("the run has ended")

    def rest(self, seconds: float) -> None:
        """The host said that it is busy: all requests pause, and then come more slowly."""
        if seconds > LONGEST_WAIT:
            self.give_up(f"{self.host} asks to be left alone for {seconds:,.0f} s")
            raise FetchError(self._given_up)
        with self._lock:
            now = time.monotonic()
            if now >= self._rests_until:  # requests that were under way together count as one complaint
                self._slowing = min(max(2 * self._slowing, 2 * self.delay, _LEAST_SLOWING), _SLOWEST)
            self._rests_until = max(self._rests_until, now + seconds)
        self._rate.hold(self.host, seconds)

    def succeeded(self) -> None:
        with self._lock:
            self._failures = 0
            self._slowing *= _RECOVERY

    def failed(self) -> None:
        with self._lock:
            self._failures += 1
            if self._failures >= _MOST_FAILURES:
                self.give_up(f"{self.host} failed {_MOST_FAILURES} pages in a row")

    def give_up(self, cause: str) -> None:
        self._given_up = f"{cause}, so it got no more requests: run again later, with `save` to keep what arrives"


def retry_after(header: str | None) -> float | None:
    """The seconds in a `Retry-After`, given as a number or a date. None for nonsense."""
    written = (header or "").strip()
    if written.replace(".", "", 1).isdecimal():
        return float(written[:20])
    try:
        date = parsedate_to_datetime(written)
        return max((date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds(), 0)
    except (ValueError, OverflowError):
        return None
