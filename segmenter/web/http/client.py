"""Fetching with manners: the guards on every hop, robots.txt, the rate and retries."""

from __future__ import annotations

import logging
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import quote

from protego import Protego

from segmenter.cues.controls.state_changes import changes_state
from segmenter.errors import FetchError
from segmenter.page.urls import resolve
from segmenter.passwords import without_password
from segmenter.settings import Settings
from segmenter.web.http import pacing
from segmenter.web.http.addresses import Address, addresses_of, is_public
from segmenter.web.http.messages import BLANK, MOST_REDIRECTS, Request, Response, StatusError, kept_headers
from segmenter.web.http.rate import RATE
from segmenter.web.http.scope import Origin, Scope, origin_of
from segmenter.web.http.transport import LOCATION, PRODUCT, RawResponse, Route, TransientError, Transport

_log = logging.getLogger(__name__)

_ROBOTS_REDIRECTS = 5  # RFC 9309, 2.3.1.2
_ROBOTS_BYTES = 512_000  # RFC 9309, 2.5
_REDIRECTS = (301, 302, 303, 307, 308)
_BUSY = (429, 503)
_TRANSIENT = (408, 500, 502, 504, *_BUSY)
_ASCII = "".join(map(chr, range(33, 127)))
_ADVICE = {
    401: "use `Settings.login`, or give a login's cookies to `Settings.cookies` or a key to `Settings.headers`",
    403: "the site refuses this program, or wants a login: use `Settings.login` or `Settings.cookies`",
    404: "check the address",
    407: "give the proxy's user and password in `Settings.proxy`",
    429: "try later, with a longer `Settings.delay`",
}


@dataclass
class _Host:
    """What a run knows of one origin. It is filled in once, by the first thread that goes there."""

    lock: threading.RLock = field(default_factory=threading.RLock)
    route: Route | None = None
    private: Address | None = None
    rules: Protego | FetchError | None = None


class Client:
    """Safe to call from many threads."""

    def __init__(self, start_url: str, scope: Scope, settings: Settings) -> None:
        self._scope = scope
        self._settings = settings
        self._rate = RATE.get()
        self._closed = threading.Event()
        self._transport = Transport(start_url, settings, self._closed)
        self._hosts: dict[Origin, _Host] = {}
        self._paces: dict[str, pacing.Pace] = {}
        self._robots_lock = threading.Lock()
        self.credentials = self._transport.credentials

    def fetch(self, request: Request) -> Response:
        """The page at the end of the redirects. The caller has checked the first URL against the scope."""
        accepted = {"Accept": request.accept} if request.accept else {}
        url, answer, in_session = self._follow(request, accepted | dict(request.headers))
        # To a script's request for more rows, nothing is an answer.
        body = BLANK if request.headers and not answer.body.strip() else answer.body
        kind = answer.headers.get("Content-Type", "")
        response = Response(url, kind, body, in_session=in_session, headers=kept_headers(answer.headers))
        if 200 <= answer.status < 300:
            return response
        error = StatusError(_failure(url, answer.status), url=url, status=answer.status)
        error.response = response if answer.status == HTTPStatus.NOT_FOUND else None
        raise error

    def hop(self, request: Request, headers: Mapping[str, str]) -> tuple[RawResponse, str | None]:
        """One request, and where its answer redirects to. The caller has checked the URL against the scope."""
        self._require_robots(request.url)
        answer = self._send(request, headers)
        return answer, _location(request.url, answer)

    def delay_for(self, url: str) -> float:
        """The seconds that a request may have to wait for its turn."""
        return self._pace(_origin(url)).delay

    def back_off(self, url: str, tries: int) -> None:
        """Wait before a page is asked for again that came with a good status and was wrong."""
        self._pace(_origin(url)).sleep(_back_off(tries - 1))

    def _follow(self, request: Request, headers: Mapping[str, str]) -> tuple[str, RawResponse, bool]:
        """The last URL, its answer whatever the status, and whether cookies came or went."""
        first, in_session = request.url, bool(self.credentials.cookies())
        sender = request.referer
        for _ in range(MOST_REDIRECTS + 1):
            if request.is_login:
                _require_no_downgrade(sender, request.url)
            sender = request.url
            answer, target = self.hop(request, headers)
            in_session = in_session or "Set-Cookie" in answer.headers
            if target is None:
                return request.url, answer, in_session
            if refusal := self._scope.refusal(target):
                raise FetchError(f"{request.url} redirects to {target}, which {refusal}")
            request = request.redirected(answer.status, target)
        raise FetchError(f"{first} redirects more than {MOST_REDIRECTS} times: open it in a browser to see why")

    def close(self) -> None:
        self._closed.set()
        self._transport.close()

    def _send(self, request: Request, headers: Mapping[str, str], *, cut: int | None = None) -> RawResponse:
        """One hop, tried again while its failure may pass."""
        origin = _origin(request.url)
        route, pace = self._route(origin), self._pace(origin)
        headers = {**_provenance(request, origin), **headers}
        tries = 0
        while True:
            back_off = _back_off(tries)
            last = (tries := tries + 1) > self._settings.retries or request.is_login
            pace.wait_turn()
            try:
                answer = self._transport.send(request, route, headers, cut=cut)
            except TransientError as error:
                _log.info("%s %s failed: %s", request.method, request.url, error)
                if last:
                    pace.failed()
                    raise
                pace.sleep(back_off)
                continue
            _log.info("%s %s: %d, %d bytes", request.method, request.url, answer.status, len(answer.body))
            if answer.status in _BUSY:
                pace.rest(max(pacing.retry_after(answer.headers.get("Retry-After")) or 0, back_off))
                if last:
                    pace.failed()
            elif answer.status not in _TRANSIENT:
                pace.succeeded()
            elif not last:
                pace.sleep(back_off)
            if last or answer.status not in _TRANSIENT:
                return answer

    def _route(self, origin: Origin) -> Route:
        host = self._hosts.setdefault(origin, _Host())
        with host.lock:
            if host.route is None:
                addresses = addresses_of(origin.host)
                host.private = next((address for address in addresses if not is_public(address)), None)
                loopback = bool(addresses) and all(address.is_loopback for address in addresses)
                host.route = Route(self._scope.is_home(origin), public=host.private is None, loopback=loopback)
        if host.private is not None and not self._may_be_private(origin):  # anew for each source of the run
            why = f'and is another site: allow it with `Settings(allow_hosts=["{origin.place}"])`'
            why = "where a public site may not send us" if self._starts_in_public else why
            raise FetchError(f"{origin.place} is at the private address {host.private}, {why}")
        return host.route

    def _may_be_private(self, origin: Origin) -> bool:
        """Only where the user started on a private address or a file, and then only on a host that the user meant."""
        return origin == self._scope.start or (self._scope.names(origin) and not self._starts_in_public)

    @property
    def _starts_in_public(self) -> bool:
        return self._scope.start is not None and self._route(self._scope.start).public

    def _pace(self, origin: Origin) -> pacing.Pace:
        loopback, delay = self._route(origin).loopback, self._settings.delay
        if delay is None:
            delay = 0 if loopback else pacing.POLITE_DELAY
        host = origin.place if loopback else origin.host  # on this machine, each port is a server of its own
        return self._paces.setdefault(host, pacing.Pace(host, delay, self._rate, self._closed))

    def _require_robots(self, url: str) -> None:
        if not self._settings.robots:
            return
        origin = _origin(url)
        self._route(origin)
        host = self._hosts[origin]
        with self._robots_lock:
            if host.rules is None:
                host.rules = self._read_robots(origin, url)
        if isinstance(host.rules, FetchError):
            raise FetchError(*host.rules.args)
        if not host.rules.can_fetch(url, PRODUCT):
            raise FetchError(f"robots.txt forbids {url}: if the site's owner allows it, add `Settings(robots=False)`")

    def _read_robots(self, origin: Origin, wanted: str) -> Protego | FetchError:
        """RFC 9309, 2.3.1: a 4xx means that there are no rules; a 5xx or no answer means stay out.

        A redirect is followed to any host but a private one, and the rules there hold for the first.
        """
        url = f"{origin.url}/robots.txt"
        try:
            for _ in range(_ROBOTS_REDIRECTS + 1):
                answer = self._send(Request(url), {"Accept": "text/plain,*/*"}, cut=_ROBOTS_BYTES)
                target = _location(url, answer)
                if target is None or changes_state(target):
                    break
                url = target
        except FetchError as error:
            return FetchError(f"{wanted} was not requested, as robots.txt did not arrive: {error}")
        if answer.status >= 500:
            return FetchError(
                f"{url} answers {answer.status}, which means stay out: try later, or add `Settings(robots=False)`"
            )
        rules = Protego.parse(answer.body.decode("utf-8-sig", "replace") if answer.status < 300 else "")
        delay = rules.crawl_delay(PRODUCT) or 0
        if delay > pacing.LONGEST_WAIT:
            return FetchError(
                f"{url} asks for {delay:,.0f} s between pages: to go faster, add `Settings(robots=False)`"
            )
        pace = self._pace(origin)
        if delay > pace.delay:
            pace.delay = delay
            self._rate.hold(pace.host, delay)
        return rules


def _back_off(failures: int) -> float:
    return min(pacing.FIRST_BACK_OFF * 2.0 ** min(failures, 20), pacing.LONGEST_WAIT)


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


def _location(url: str, answer: RawResponse) -> str | None:
    """Where a redirect leads. Its bytes are passed on as they came, whatever encoding they are in."""
    written = answer.headers.get(LOCATION)
    if answer.status not in _REDIRECTS or not written:
        return None
    written = quote(written.strip(), _ASCII, "latin-1", "replace")
    target = without_password(resolve(written, url) or written)
    # RFC 9110, 10.2.2: a route in the fragment outlives a redirect.
    return target if "#" in target or "#" not in url else f"{target}#{url.partition('#')[2]}"


def _provenance(request: Request, origin: Origin) -> dict[str, str]:
    """The `Referer` and `Origin` that a browser sends, without which many sites reject a form's token."""
    source = origin_of(request.referer)
    if source is None:
        return {}
    referer = quote(request.referer.partition("#")[0], _ASCII) if source == origin else f"{source.url}/"
    return {"Referer": referer, **({"Origin": source.url} if request.method == "POST" else {})}


def _failure(url: str, status: int) -> str:
    phrase = next((f" {known.phrase}" for known in HTTPStatus if known == status), "")
    return f"{url} answers {status}{phrase}: {_ADVICE.get(status, 'try later' if status >= 500 else _ADVICE[404])}"
