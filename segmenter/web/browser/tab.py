"""One page in the browser: waiting until it is at rest, pressing and scrolling, and taking its snapshot."""

from __future__ import annotations

import json
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from segmenter.errors import FetchError
from segmenter.passwords import without_password
from segmenter.settings import Settings
from segmenter.web.browser.network import Network, as_rendered
from segmenter.web.browser.visit import Visit
from segmenter.web.http.messages import Action, Response, WrongPageError
from segmenter.web.http.scope import origin_of

# Seconds with no request, no timer and no change, after which a page is at rest:
_QUIET = 0.5
_DRAWN = 0.08  # if only its drawing is waited for
_BRIEFLY_QUIET = 0.15  # if what was waited for has come, or nothing at all has stirred
_QUIET_WITH_WORKER = 2.0  # if it has a worker, whose work does not show
# Seconds after which a page that looks whole is taken as it stands:
_LONGEST_TICKER = 10.0  # if it goes on changing
_LONGEST_OPEN_REQUEST = 5.0
_POLL_MILLISECONDS = 20
_MOST_SCROLLS = 30  # in one step, past what follows the list
_MOST_SWEEPS = 200  # screens by which a grid is scrolled sideways


class _Moment(NamedTuple):
    """One look at a page. All times are in seconds."""

    elapsed: float  # since the first look
    quiet: float  # since the last request, timer or change
    is_restyling: bool
    has_workers: bool
    due: float | None  # until its next clock or long timer strikes


class Tab:
    """Every question to it has a timeout, as a script in an endless loop never answers."""

    def __init__(
        self, context: Any, network: Network, response: Response, settings: Settings, closed: threading.Event
    ) -> None:
        self.page = context.new_page()
        self.page.set_default_timeout(settings.timeout * 1000)
        target = context.new_cdp_session(self.page).send("Target.getTargetInfo")  # the session ends with the page
        self.visit = Visit(response, target["targetInfo"]["targetId"])
        self.settings = settings
        self._network = network
        self._closed = closed

    def load(self, *, is_form: bool = False) -> Response:
        """A form that has been seen before is ready once it has its fields, and needs no snapshot."""
        self.page.goto(self.visit.response.url, wait_until="commit")
        self.settle(is_over=lambda: is_form and self.ask("hasFields"), may_await_input=True)
        return self.visit.response if is_form else self.result()

    def act(self, action: Action) -> Response:
        visit, is_press = self.visit, action.control is not None
        visit.begin_step(is_press=is_press)
        before = self.ask("state")["changes"]
        went = self.ask("begin", action)
        if is_press and not went:
            raise WrongPageError(f"the pager of {visit.response.url} changed before it could be pressed")
        if not went and self._is_unstirred(before):  # a page that cannot scroll answers a scroll at once, if at all
            self._let_see_scroll()
            self.let_draw()
            if self._is_unstirred(before):
                return self.result()
        for _ in range(_MOST_SCROLLS):
            self._let_see_scroll()
            self.settle(is_over=lambda: (not is_press and self._is_unstirred(before)) or self.ask("hasMoved"))
            if is_press or visit.failure or self.ask("hasMoved") or not self.ask("scroll", False):
                break
        if failure := visit.failure_of_step(has_moved=self.ask("hasMoved")):
            raise WrongPageError(f"the rows that {visit.response.url} asked for did not come: {failure}")
        return self.result()

    def _let_see_scroll(self) -> None:
        """Wait until the page has had its turn to notice the last scroll. Till then, its quiet says nothing."""
        for now in self._watch():
            if self.ask("hasSeenScroll") or now.elapsed >= _LONGEST_OPEN_REQUEST:
                return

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
        for now in self._watch():
            left = self.settings.timeout - now.elapsed
            is_late = left <= 0 or now.elapsed >= _LONGEST_TICKER
            if now.has_workers:
                is_still = now.quiet >= _QUIET_WITH_WORKER
            else:
                is_still = now.quiet >= _QUIET or (now.quiet >= _BRIEFLY_QUIET and is_over())
            if not is_still and not is_late:
                continue
            is_at_work = not is_still or now.is_restyling or bool(self.visit.awaited)
            has_work_due = now.due is not None and now.due < left
            looks = self.ask("looks") if is_at_work or has_work_due or now.has_workers else "full"
            if looks == "empty" and may_await_input and not self.visit.awaited and self.ask("hasFields"):
                looks = "full"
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
        for now in self._watch(longest_timer=_QUIET):
            is_still = now.quiet >= _QUIET or (now.quiet >= _DRAWN and is_drawn())
            if (is_still and not self.visit.awaited) or now.elapsed >= _LONGEST_OPEN_REQUEST:
                return

    def _watch(self, longest_timer: float = math.inf) -> Iterator[_Moment]:
        """Look at the page at once, and then again and again. A timer counts as activity unless it is longer."""
        began = changed = restyled = self.visit.clock()
        activity = restyles = None
        while not self._closed.is_set():
            self._network.deliver(self.visit)
            state, now = self.ask("state"), self.visit.clock()
            has_timer = state["timer"] is not None and state["timer"] <= longest_timer
            if has_timer or activity != (state["changes"], self.visit.answered):
                activity, changed = (state["changes"], self.visit.answered), now
            if restyles != state["restyles"]:
                restyles, restyled = state["restyles"], now
            is_restyling = restyled > changed and now - restyled < _QUIET
            yield _Moment(now - began, now - changed, is_restyling, bool(state["workers"]), state["due"])
            self.page.wait_for_timeout(_POLL_MILLISECONDS)
        raise FetchError("the run has ended")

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
