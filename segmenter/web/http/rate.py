"""One rate for each host.

All runs in a process share one `HostRate`. To share a rate more widely, as a batch does among its workers, put
another object with the same two methods in `RATE` before the run starts:

    token = RATE.set(shared)
    try:
        segmenter.extract(...)
    finally:
        RATE.reset(token)

A run reads `RATE` once, in the thread that opens its site, and then calls the object from several threads.
"""

from __future__ import annotations

import threading
import time
from contextvars import ContextVar
from typing import Protocol


class Rate(Protocol):
    def reserve(self, host: str, interval: float) -> float:
        """Book the host's next turn, keep the `interval` after it free, and give the seconds until that turn."""

    def hold(self, host: str, seconds: float) -> None:
        """Give nobody a turn in the next `seconds`: the host has asked for a rest."""


class HostRate:
    """A `Rate` for the threads of one process."""

    def __init__(self) -> None:
        self._free_at: dict[str, float] = {}
        self._lock = threading.Lock()

    def reserve(self, host: str, interval: float) -> float:
        with self._lock:
            now = time.monotonic()
            turn = max(now, self._free_at.get(host, now))
            self._free_at[host] = turn + interval
            return turn - now

    def hold(self, host: str, seconds: float) -> None:
        with self._lock:
            until = time.monotonic() + seconds
            self._free_at[host] = max(until, self._free_at.get(host, until))


_IN_THIS_PROCESS = HostRate()
RATE: ContextVar[Rate] = ContextVar("rate", default=_IN_THIS_PROCESS)
