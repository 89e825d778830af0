"""Logging in by a page's form, and again when the session ends. No page of a login is saved, and no value is quoted."""

from __future__ import annotations

import logging
import os
import re
import threading
from collections.abc import Mapping
from dataclasses import replace

from segmenter.cues.controls.controls import password_fields
from segmenter.cues.status.obstacles import asks_for_login, refuses_login
from segmenter.errors import FetchError, InputError, LoginError, UsageError
from segmenter.page import Page
from segmenter.page.urls import resolve
from segmenter.passwords import without_password, without_secrets
from segmenter.settings import Settings
from segmenter.web.forms.filling import Forms
from segmenter.web.http.client import Client
from segmenter.web.http.messages import Request, Response, StatusError
from segmenter.web.http.scope import Scope
from segmenter.web.store.resume import TokenRenewal

_log = logging.getLogger(__name__)

_FROM_ENVIRONMENT = "env:"
_UNAUTHORISED = (401, 403, 419, 440)  # the last two are Laravel's and IIS's for a session that has ended
_MOST_FUTILE_LOGINS = 3  # new logins after which the page was refused all the same, as one that the account may not see
_MOST_SENDINGS = 4  # of one request, while other threads' requests use up each new session
_HAS_PASSWORD = re.compile(rb"""type\s*=\s*["']?password""", re.IGNORECASE).search


class Login:
    """Fetches as the client does, in a session that it opens at the first request. Safe to call from many threads."""

    def __init__(self, client: Client, start_url: str, scope: Scope, settings: Settings) -> None:
        self._client = client
        self._scope = scope
        self._settings = settings
        self._url = without_password(resolve(settings.login or "", start_url) or settings.login or "")
        if refusal := scope.refusal(self._url):
            raise UsageError(f"the login page {self._url} {refusal}")
        self._values = _resolved(settings.login_form)
        self._password_fields: set[str] = set()
        self._lock = threading.Condition()
        self._in_flight = 0
        self._is_ending = False  # a request was refused, and the others must end before a new login
        self._session = 0  # how many there have been
        self._has_worked = False  # the present one has brought a page
        self._futile_logins = 0
        self._failure: LoginError | None = None
        self._opening: dict[Request, Response] = {}  # the form's page, and the search that is being read
        self._last: tuple[Request, Response] | None = None
        self._renewal: TokenRenewal | None = None

    def begin_search(self) -> None:
        with self._lock:
            self._opening = {step: page for step, page in self._opening.items() if not step.is_search}

    def step(self, request: Request) -> Response:
        """Like `fetch`, for the form, the search and its result pages, which a new session must see again."""
        with self._lock:
            if request.is_search and self._last is not None and self._last[1].url == request.referer:
                self._opening = dict([self._last])
        response = self.fetch(request)
        with self._lock:
            if request.is_search:
                self._opening[request] = response
            self._last = (request, response) if request.method == "GET" and not request.is_search else None
        return response

    def fetch(self, request: Request) -> Response:
        has_renewed = False
        for _ in range(_MOST_SENDINGS):
            session, answer = self._in_session(request)
            if isinstance(answer, Response):
                return answer
            with self._lock:
                # A request that is sent on to the login page may get it a new token, and spoil the one in hand.
                self._lock.wait_for(lambda: not self._in_flight)
                self._is_ending = False
                self._lock.notify_all()
                if session != self._session:
                    continue
                if has_renewed or not self._has_worked or self._futile_logins >= _MOST_FUTILE_LOGINS:
                    self._futile_logins += has_renewed
                    break
                _log.info("%s is refused, so the session may have ended", request.url)
                has_renewed = True
                self._log_in()
                self._repeat_opening()
        assert isinstance(answer, FetchError)
        raise answer

    def _in_session(self, request: Request) -> tuple[int, Response | FetchError]:
        with self._lock:
            self._lock.wait_for(lambda: not self._is_ending)
            if self._failure is not None or not self._session:
                self._log_in()
            renewed = self._renewal.renewed(request) if self._renewal is not None else request
            session, answer = self._session, None
            self._in_flight += 1
        try:
            answer = self._answer(renewed)
        finally:
            with self._lock:
                self._in_flight -= 1
                self._has_worked |= isinstance(answer, Response)
                self._is_ending |= isinstance(answer, FetchError)
                self._lock.notify_all()
        return session, answer

    def _answer(self, request: Request) -> Response | FetchError:
        """The response, or the failure that a new session may mend."""
        way_out = f"though the form at {self._url} was sent: check `Settings.login_form` and the account's rights"
        try:
            response = self._client.fetch(request)
        except StatusError as error:
            if error.status not in _UNAUTHORISED:
                raise
            return StatusError(f"{request.url} answers {error.status}, {way_out}", url=request.url, status=error.status)
        if self._asks_for_login(response):
            kind = FetchError if self._has_worked or self._session > 1 else LoginError
            return kind(f"{request.url} asks for a login, {way_out}", url=request.url)
        return response

    def _asks_for_login(self, response: Response) -> bool:
        if not _HAS_PASSWORD(response.body):  # spares most responses a parse
            return False
        return asks_for_login(response.page(self._settings), self._password_fields)

    def _log_in(self) -> None:
        """One try. Its failure stands for the rest of the run, since more tries may lock the account."""
        if self._failure is None:
            try:
                self._send_form(self._client.fetch(Request(self._url)).page(self._settings))
                self._session, self._has_worked = self._session + 1, False
                return
            except (FetchError, InputError) as error:
                status = getattr(error, "status", None)
                self._failure = LoginError(f"the login at {self._url} failed: {error}", url=self._url, status=status)
        raise LoginError(*self._failure.args, url=self._url, status=self._failure.status)

    def _send_form(self, page: Page) -> None:
        is_known = bool(self._password_fields)
        if is_known and not password_fields(page):
            return  # the session holds, and the site has sent us on
        request, self._password_fields = Forms(page).login(self._values)
        if refusal := self._scope.refusal(request.url):
            raise FetchError(f"its form is sent to {request.url}, which {refusal}")
        _log.info("logging in at %s", self._url)
        try:
            response = self._client.fetch(replace(request, is_login=True))
        except StatusError as error:
            if error.status != 404 or error.url == without_secrets(request.url):  # it may send us on to no page
                cause = f"the site answers {error.status}: check `Settings.login_form`"
                raise FetchError(cause, status=error.status) from None
            return
        if self._asks_for_login(response) or (response.body.strip() and refuses_login(response.page(self._settings))):
            raise FetchError("the site refused it: check the values of `Settings.login_form`")

    def _repeat_opening(self) -> None:
        """The new session knows nothing of the search, and has other tokens than the pages in hand."""
        self._renewal = TokenRenewal(dict(self._opening).__getitem__, self._client.fetch, self._settings)
        for step in self._opening:
            self._renewal.add(step, in_session=True)


def _resolved(given: Mapping[str, str]) -> dict[str, str]:
    values = {}
    for name, value in given.items():
        variable = value.removeprefix(_FROM_ENVIRONMENT)
        if variable != value and not os.environ.get(variable):
            cause = f"the login's field {name!r} is to come from the environment, which has no {variable}"
            raise UsageError(f"{cause}: set it")
        values[name] = value if variable == value else os.environ[variable]
    return values
