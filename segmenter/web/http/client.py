"""Fetching with manners: the guards on every hop, robots.txt, the rate and retries."""

from __future__ import annotations

import logging
import threading
from collections.abc import Mapping
from http.client import responses
from itertools import count
from string import punctuation
from urllib.parse import quote

from protego import Protego

from segmenter.cues.controls.state_changes import changes_state
from segmenter.errors import FetchError
from segmenter.settings import Settings
from segmenter.web.http import pacing
from segmenter.web.http.addresses import Routes
from segmenter.web.http.messages import BLANK, MOST_REDIRECTS, Request, Response, StatusError, kept_headers
from segmenter.web.http.scope import Origin, Scope, origin_of
from segmenter.web.http.transport import PRODUCT, RawResponse, TransientError, Transport

_log = logging.getLogger(__name__)

_ROBOTS_REDIRECTS = 5  # RFC 9309, 2.3.1.2
_ROBOTS_BYTES = 512_000  # RFC 9309, 2.5
_BUSY = (429, 503)
_TRANSIENT = (408, 500, 502, 504, *_BUSY)
_NO_ROBOTS = "add `Settings(robots=False)`"
_ADVICE = {
    401: "use `Settings.login`, or give a login's cookies to `Settings.cookies` or a key to `Settings.headers`",
    403: "the site refuses this program, or wants a login: use `Settings.login` or `Settings.cookies`",
    407: "give the proxy's user and password in `Settings.proxy`",
    429: "try later, with a longer `Settings.delay`",
}


class Client:
    """Safe to call from many threads. The caller has checked each request's URL against the scope."""

    def __init__(self, start_url: str, scope: Scope, settings: Settings) -> None:
        self._scope = scope
        self._settings = settings
        self._rate = pacing.RATE.get()
        self._closed = threading.Event()
        self._transport = Transport(start_url, settings, self._closed)
        self._routes = Routes(scope)
        self._paces: dict[str, pacing.Pace] = {}
        self._robots: dict[Origin, Protego | FetchError] = {}
        self._robots_lock = threading.Lock()
        self.credentials = self._transport.credentials

    def fetch(self, first: Request) -> Response:
        """The page at the end of the redirects."""
        headers = ({"Accept": first.accept} if first.accept else {}) | dict(first.headers)
        request, sender, in_session = first, first.referer, bool(self.credentials.cookies())
        for _ in range(MOST_REDIRECTS + 1):
            if request.is_login:
                _require_no_downgrade(sender, request.url)
            answer = self.hop(request, headers)
            in_session = in_session or "Set-Cookie" in answer.headers
            if answer.location is None:
                return _response(request.url, answer, in_session=in_session, is_for_script=bool(first.headers))
            if refusal := self._scope.refusal(answer.location):
                raise FetchError(f"{request.url} redirects to {answer.location}, which {refusal}")
            request, sender = request.redirected(answer.status, answer.location), request.url
        raise FetchError(f"{first.url} redirects more than {MOST_REDIRECTS} times: open it in a browser to see why")

    def hop(self, request: Request, headers: Mapping[str, str]) -> RawResponse:
        """One request, if robots.txt allows it. No redirect is followed."""
        if self._settings.robots:
            self._require_robots(request.url)
        return self._send(request, headers)

    def pace(self, url: str) -> pacing.Pace:
        """That of the URL's host."""
        origin = _origin(url)
        loopback, delay = self._routes.to(origin).loopback, self._settings.delay
        if delay is None:
            delay = 0 if loopback else pacing.POLITE_DELAY
        host = origin.place if loopback else origin.host  # on this machine, each port is a server of its own
        return self._paces.setdefault(host, pacing.Pace(host, delay, self._rate, self._closed))

    def close(self) -> None:
        self._closed.set()
        self._transport.close()

    def _send(self, request: Request, headers: Mapping[str, str], *, cut: int | None = None) -> RawResponse:
        """One hop, tried again while its failure may pass."""
        origin = _origin(request.url)
        route, pace = self._routes.to(origin), self.pace(request.url)
        headers = {**_provenance(request, origin), **headers}
        for tries in count(1):
            is_last, back_off = tries > self._settings.retries or request.is_login, pacing.back_off(tries)
            pace.wait_turn()
            try:
                answer = self._transport.send(request, route, headers, cut=cut)
            except TransientError as error:
                _log.info("%s %s failed: %s", request.method, request.url, error)
                if is_last:
                    pace.failed()
                    raise
                pace.sleep(back_off)
                continue
            _log.info("%s %s: %d, %d bytes", request.method, request.url, answer.status, len(answer.body))
            if answer.status in _BUSY:
                pace.rest(max(pacing.retry_after(answer.headers.get("Retry-After")) or 0, back_off))
                if is_last:
                    pace.failed()
            elif answer.status not in _TRANSIENT:
                pace.succeeded()
            elif not is_last:
                pace.sleep(back_off)
            if is_last or answer.status not in _TRANSIENT:
                break
        return answer

    def _require_robots(self, url: str) -> None:
        origin = _origin(url)
        self._routes.to(origin)  # a private address is refused as such, and not for want of its robots.txt
        with self._robots_lock:
            if origin not in self._robots:
                self._robots[origin] = self._read_robots(origin, url)
        if isinstance(rules := self._robots[origin], FetchError):
            raise FetchError(*rules.args)
        if not rules.can_fetch(url, PRODUCT):
            raise FetchError(f"robots.txt forbids {url}: if the site's owner allows it, {_NO_ROBOTS}")

    def _read_robots(self, origin: Origin, wanted: str) -> Protego | FetchError:
        """RFC 9309, 2.3.1: a 4xx means that there are no rules; a 5xx or no answer means stay out.

        A redirect is followed to any host but a private one, and the rules there hold for the first.
        """
        url = f"{origin.url}/robots.txt"
        try:
            for _ in range(_ROBOTS_REDIRECTS + 1):
                answer = self._send(Request(url), {"Accept": "text/plain,*/*"}, cut=_ROBOTS_BYTES)
                if answer.location is None or changes_state(answer.location):
                    break
                url = answer.location
        except FetchError as error:
            return FetchError(f"{wanted} was not requested, as robots.txt did not arrive: {error}")
        if answer.status >= 500:
            return FetchError(f"{url} answers {answer.status}, which means stay out: try later, or {_NO_ROBOTS}")
        rules = Protego.parse(answer.body.decode("utf-8-sig", "replace") if answer.status < 300 else "")
        delay = rules.crawl_delay(PRODUCT) or 0
        if delay > pacing.LONGEST_WAIT:
            return FetchError(f"{url} asks for {delay:,.0f} s between pages: to go faster, {_NO_ROBOTS}")
        self.pace(wanted).slow_to(delay)
        return rules


def _response(url: str, answer: RawResponse, *, in_session: bool, is_for_script: bool) -> Response:
    """Raises `StatusError` unless the answer is a success. To a script's request for more rows, nothing is one."""
    status, body = answer.status, BLANK if is_for_script and not answer.body.strip() else answer.body
    kind = answer.headers.get("Content-Type", "")
    response = Response(url, kind, body, in_session=in_session, headers=kept_headers(answer.headers))
    if 200 <= status < 300:
        return response
    name = f"{status} {responses.get(status, '')}".strip()
    advice = _ADVICE.get(status, "try later" if status >= 500 else "check the address")
    error = StatusError(f"{url} answers {name}: {advice}", url=url, status=status)
    error.response = response if status == 404 else None
    raise error


def _origin(url: str) -> Origin:
    origin = origin_of(url)
    if origin is None:
        raise FetchError(f"{url} is not an http or https address: check it")
    return origin


def _require_no_downgrade(sender: str, url: str) -> None:
    """Refuse to take a password from https to http, whether a form or a redirect says so."""
    source, target = origin_of(sender), _origin(url)
    if source is not None and source.scheme == "https" and target.scheme != "https":
        raise FetchError(f"the site would have the password sent unencrypted, to {target.url}")


def _provenance(request: Request, origin: Origin) -> dict[str, str]:
    """The `Referer` and `Origin` that a browser sends, without which many sites reject a form's token."""
    source = origin_of(request.referer)
    if source is None:
        return {}
    referer = quote(request.referer.partition("#")[0], punctuation) if source == origin else f"{source.url}/"
    return {"Referer": referer, **({"Origin": source.url} if request.method == "POST" else {})}
