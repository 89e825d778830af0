"""How soon a host may be asked again: its turns, its rests, and when to leave it alone."""

from __future__ import annotations

import threading
import time
from contextvars import ContextVar
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from segmenter.errors import FetchError

POLITE_DELAY = 0.5  # seconds between requests to a host on another machine, unless the user sets a delay
LONGEST_WAIT = 120.0  # a host that asks for more gets no further request, and the user is told
FIRST_BACK_OFF = 0.5  # doubles with each try
_SLOWEST = 10.0  # seconds between requests, however often the host says "too many"
_LEAST_SLOWING = 0.05
_RECOVERY = 0.95  # of the slowing is left after each success
_MOST_FAILURES = 10  # pages in a row that the host did not serve at any try


class HostRate:
    """The turns of each host, for the threads of one process."""

    def __init__(self) -> None:
        self._free_at: dict[str, float] = {}
        self._lock = threading.Lock()

    def reserve(self, host: str, interval: float) -> float:
        """Book the host's next turn, keep the `interval` after it free, and give the seconds until that turn."""
        with self._lock:
            now = time.monotonic()
            turn = max(now, self._free_at.get(host, now))
            self._free_at[host] = turn + interval
            return turn - now

    def hold(self, host: str, seconds: float) -> None:
        """Give nobody a turn in the next `seconds`: the host has asked for a rest."""
        with self._lock:
            self._free_at[host] = max(time.monotonic() + seconds, self._free_at.get(host, 0))


# All runs in a process share one rate, unless a batch sets its cluster's. A run reads it when it first fetches.
_IN_THIS_PROCESS = HostRate()
RATE: ContextVar[HostRate] = ContextVar("rate", default=_IN_THIS_PROCESS)


class Pace:
    """One host, for all the threads of a run."""

    def __init__(self, host: str, delay: float, rate: HostRate, closed: threading.Event) -> None:
        self.delay = delay
        self._host = host
        self._rate = rate
        self._closed = closed
        self._lock = threading.Lock()
        self._slowing = 0.0
        self._rests_until = 0.0
        self._failures = 0
        self._given_up: str | None = None

    def wait_turn(self) -> None:
        while not self._given_up:
            self.sleep(self._rate.reserve(self._host, max(self.delay, self._slowing)))
            # A turn that was booked before the host asked for a rest no longer counts.
            if (rest := self._rests_until - time.monotonic()) <= 0 and not self._given_up:
                return
            self.sleep(rest)
        raise FetchError(self._given_up)

    def sleep(self, seconds: float) -> None:
        if self._closed.wait(max(seconds, 0)):
            raise FetchError("the run has ended")

    def slow_to(self, delay: float) -> None:
        """Keep at least this delay, from the last request on."""
        if delay > self.delay:
            self.delay = delay
            self._rate.hold(self._host, delay)

    def rest(self, seconds: float) -> None:
        """The host said that it is busy: all requests pause, and then come more slowly."""
        if seconds > LONGEST_WAIT:
            self._give_up(f"{self._host} asks to be left alone for {seconds:,.0f} s")
            raise FetchError(self._given_up)
        with self._lock:
            now = time.monotonic()
            if now >= self._rests_until:  # requests that were under way together count as one complaint
                self._slowing = min(max(2 * self._slowing, 2 * self.delay, _LEAST_SLOWING), _SLOWEST)
            self._rests_until = max(self._rests_until, now + seconds)
        self._rate.hold(self._host, seconds)

    def succeeded(self) -> None:
        with self._lock:
            self._failures = 0
            self._slowing *= _RECOVERY

    def failed(self) -> None:
        with self._lock:
            self._failures += 1
            if self._failures >= _MOST_FAILURES:
                self._give_up(f"{self._host} failed {_MOST_FAILURES} pages in a row")

    def _give_up(self, cause: str) -> None:
        self._given_up = f"{cause}, so it got no more requests: run again later, with `save` to keep what arrives"


def back_off(tries: int) -> float:
    """The seconds to wait after so many tries."""
    return min(FIRST_BACK_OFF * 2.0 ** min(tries - 1, 20), LONGEST_WAIT)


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
