"""One page in the browser: waiting until it is at rest, pressing and scrolling, and taking its snapshot."""

from __future__ import annotations

import json
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from segmenter.errors import FetchError
from segmenter.passwords import without_password
from segmenter.settings import Settings
from segmenter.web.browser.network import Network, as_rendered
from segmenter.web.browser.visit import Visit
from segmenter.web.http.messages import Action, Response, WrongPageError
from segmenter.web.http.scope import origin_of

# Seconds with no request, no timer and no change, after which a page is at rest:
_QUIET = 0.5
_DRAWN = 0.06  # if only its drawing is waited for
_BRIEFLY_QUIET = 0.15  # if what was waited for has come, or nothing at all has stirred
_QUIET_WITH_WORKER = 2.0  # if it has a worker, whose work does not show
# Seconds after which a page that looks whole is taken as it stands:
_LONGEST_TICKER = 10.0  # if it goes on changing
_LONGEST_OPEN_REQUEST = 5.0
_POLL_MILLISECONDS = 30
_MOST_SCROLLS = 30  # in one step, past what follows the list
_MOST_SWEEPS = 200  # screens by which a grid is scrolled sideways


class _Watch:
    """Since when a page has been quiet."""

    def __init__(self, visit: Visit, longest_timer: float = math.inf) -> None:
        self._visit = visit
        self._longest_timer = longest_timer
        self._activity = self._restyles = None
        self._began = self._changed = self._restyled = visit.clock()
        self.elapsed = self.quiet = 0.0
        self.is_restyling = False

    def note(self, state: Any) -> Any:
        now = self._visit.clock()
        activity: Any = state["changes"], self._visit.answered
        if activity != self._activity or (state["timer"] is not None and state["timer"] <= self._longest_timer):
            self._activity, self._changed = activity, now
        if state["restyles"] != self._restyles:
            self._restyles, self._restyled = state["restyles"], now
        self.elapsed, self.quiet = now - self._began, now - self._changed
        self.is_restyling = self._restyled > self._changed and now - self._restyled < _QUIET
        return state


class Tab:
    """Every question to it has a timeout, as a script in an endless loop never answers."""

    def __init__(
        self, context: Any, network: Network, response: Response, settings: Settings, closed: threading.Event
    ) -> None:
        self.page = context.new_page()
        self.page.set_default_timeout(settings.timeout * 1000)
        session = context.new_cdp_session(self.page)
        self.visit = Visit(response, session.send("Target.getTargetInfo")["targetInfo"]["targetId"])
        session.detach()
        self.settings = settings
        self._network = network
        self._closed = closed

    def load(self, *, is_form: bool = False) -> Response:
        """A form that has been seen before is ready once it has its fields, and needs no snapshot."""
        self.page.goto(self.visit.response.url, wait_until="commit")
        if is_form:
            self.settle(is_over=lambda: self.ask("hasFields"), may_await_input=True)
            return self.visit.response
        self.settle(may_await_input=True)
        return self.result()

    def act(self, action: Action) -> Response:
        visit = self.visit
        visit.begin_step(is_press=action.control is not None)
        before = self.ask("state")["changes"]
        went = self.ask("begin", action)
        if action.control is not None and not went:
            raise WrongPageError(f"the pager of {visit.response.url} changed before it could be pressed")
        if not went and self._is_unstirred(before):  # a page that cannot scroll answers a scroll at once, if at all
            self.let_draw()
            if self._is_unstirred(before):
                return self.result()
        for _ in range(_MOST_SCROLLS):
            self._settle_step(before, is_scroll=action.control is None)
            if action.control is not None or visit.failure or self.ask("hasMoved") or not self.ask("scroll", False):
                break
        if failure := visit.failure_of_step(has_moved=self.ask("hasMoved")):
            raise WrongPageError(f"the rows that {visit.response.url} asked for did not come: {failure}")
        return self.result()

    def _settle_step(self, before: float, *, is_scroll: bool) -> None:
        self.settle(is_over=lambda: (is_scroll and self._is_unstirred(before)) or bool(self.ask("hasMoved")))

    def _is_unstirred(self, before: float) -> bool:
        """Whether the step has brought no request, no timer and no change."""
        state = self.ask("state")
        is_idle = state["timer"] is None and not state["workers"]
        return is_idle and state["changes"] == before and self.visit.requests == self.visit.earlier_requests

    def settle(
        self, *, is_over: Callable[[], bool] = lambda: False, may_await_input: bool = False, is_search: bool = False
    ) -> None:
        """Wait until the page is at rest, or fail at the timeout. The clock stands still while the client fetches.

        Once `is_over`, a shorter quiet will do. An empty page that `may_await_input` is whole if it has a field. After
        a search, rows beside a sign of loading are those from before.
        """
        watch = _Watch(self.visit)
        while True:
            state = watch.note(self._next_state())
            left = self.settings.timeout - watch.elapsed
            if state["workers"]:
                is_still = watch.quiet >= _QUIET_WITH_WORKER
            else:
                is_still = watch.quiet >= _QUIET or (watch.quiet >= _BRIEFLY_QUIET and is_over())
            if not is_still and left > 0 and watch.elapsed < _LONGEST_TICKER:
                continue
            is_at_work = not is_still or watch.is_restyling or bool(self.visit.awaited)
            has_work_due = state["due"] is not None and state["due"] < left
            looks = self.ask("looks") if is_at_work or has_work_due or state["workers"] else "full"
            if looks == "empty" and may_await_input and not self.visit.awaited and self.ask("hasFields"):
                looks = "full"
            is_late = left <= 0 or watch.elapsed >= _LONGEST_TICKER
            if looks == "updating" and not is_search and (is_late or not is_at_work):
                looks = "full"
            if looks == "full" and self._gives_up_on_requests(is_over, is_late):
                return
            if looks == "empty" and not is_at_work and not has_work_due:
                return
            if left <= 0:
                cause = f"{self.visit.response.url} was still at work after {self.settings.timeout:g} s"
                raise FetchError(f"{cause}: raise `Settings.timeout`")

    def _gives_up_on_requests(self, is_over: Callable[[], bool], is_late: bool) -> bool:
        """For a page that looks whole. After a press or a search, its rows may still be those from before."""
        awaited = self.visit.awaited
        if awaited and self.visit.is_step and not is_over():
            return False
        if not is_late and any(time.monotonic() - one.since < _LONGEST_OPEN_REQUEST for one in awaited):
            return False
        self._network.stop_awaiting(self.visit)
        return True

    def let_draw(self, is_drawn: Callable[[], bool] = lambda: True) -> None:
        """Wait for what follows at once from a key, a press or a scroll to the side."""
        watch = _Watch(self.visit, longest_timer=_QUIET)
        while watch.elapsed < _LONGEST_OPEN_REQUEST:
            watch.note(self._next_state())
            if not self.visit.awaited and (watch.quiet >= _QUIET or (watch.quiet >= _DRAWN and is_drawn())):
                return

    def _next_state(self) -> Any:
        if self._closed.is_set():
            raise FetchError("the run has ended")
        self.page.wait_for_timeout(_POLL_MILLISECONDS)
        self._network.deliver(self.visit)
        return self.ask("state")

    def result(self) -> Response:
        """The page as it stands, with its grids read whole."""
        for _ in range(_MOST_SWEEPS):
            if not self.ask("sweep"):
                break
            self.let_draw()
        return replace(self.snapshot(), calls=tuple(self.visit.calls))

    def snapshot(self) -> Response:
        response, limits = self.visit.response, self.settings.limits
        html = self.ask("snapshot", most=int(limits.page_bytes))
        if html is None:
            raise limits.refusal("page_bytes", f"the scripts of {response.url} make it too large")
        url = without_password(self.page.url) if origin_of(self.page.url) else response.url
        return as_rendered(replace(response, url=url), html, self.visit.encoding)

    def ask(self, function: str, argument: Any = None, most: int = 0) -> Any:
        """Call a function of scripts/. An answer of more than `most` characters gives None."""
        from playwright.sync_api import Error
        from playwright.sync_api import TimeoutError as Timeout

        call = f"window.__segmenter?.ask({json.dumps(function)}, {json.dumps(argument)}, {most})"
        while True:
            requests = self.visit.requests
            try:
                handle = self.page.wait_for_function(f"() => {call}")
            except Timeout:
                if requests == self.visit.requests:
                    cause = f"the scripts of {self.visit.response.url} did not end in {self.settings.timeout:g} s"
                    raise FetchError(f"{cause}: raise `Settings.timeout`, or try without the browser") from None
                continue
            with suppress(Error):  # the page has moved on since it answered
                answer = json.loads(handle.json_value())
                handle.dispose()
                return answer
            if function == "begin":
                return True

    def element(self, function: str, argument: Any) -> Any:
        """Playwright's handle on the element that a function of scripts/ gives, or None."""
        found = self.page.wait_for_function(f"() => [window.__segmenter.{function}({json.dumps(argument)})]")
        return found.get_property("0").as_element()
