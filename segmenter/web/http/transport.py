"""One request and its answer, within a deadline and a size cap. No redirect is followed here."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from string import punctuation
from typing import Any
from urllib.parse import quote

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.models import REDIRECT_STATI
from requests.structures import CaseInsensitiveDict
from requests.utils import get_environ_proxies, select_proxy

from segmenter.errors import FetchError, UsageError, cause_of
from segmenter.lazy import regex
from segmenter.page.urls import resolve
from segmenter.passwords import without_password
from segmenter.settings import Settings
from segmenter.version import VERSION
from segmenter.web.http.addresses import PrivatePeerError, PublicAdapter, Route
from segmenter.web.http.codings import CHUNK, CodingError, CutShortError, decoded, joined
from segmenter.web.http.credentials import Credentials
from segmenter.web.http.messages import Request

PRODUCT = "list-segmenter"
_LOCATION = "Withheld-Location"  # the header that keeps a redirect's target from requests
_DEFAULTS = {"User-Agent": f"{PRODUCT}/{VERSION}", "Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
_SESSION_SETTINGS = ("auth", "cert", "headers", "hooks", "params", "verify")
_STRAY_PERCENT = regex(r"%(?![0-9a-fA-F]{2})")
_UNCOMPRESSED = 'try `Settings(headers={"Accept-Encoding": "identity"})`'
_POLL = 0.1  # seconds between looks at whether the run has ended
_NOTICE_BYTES = 1_000_000
_SKIPPED_BODY = 16_384  # bytes of an error page or a redirect that are read, so that the connection can be used again


class TransientError(FetchError):
    """A failure that another try may not meet."""


@dataclass(frozen=True, repr=False)  # its headers may hold secrets
class RawResponse:
    status: int
    headers: Mapping[str, str]
    body: bytes  # cut short unless the status is a success
    location: str | None = None  # where it redirects to


class Transport:
    """Safe to call from many threads, which share connections and cookies."""

    def __init__(self, start_url: str, settings: Settings, closed: threading.Event) -> None:
        self.credentials = Credentials(start_url, settings)
        self._settings = settings
        self._closed = closed
        self._proxy = _checked_proxy(settings.proxy)
        size = int(settings.concurrency) + 2
        self._adapters = {True: PublicAdapter(pool_maxsize=size), False: HTTPAdapter(pool_maxsize=size)}
        if settings.session is not None and not isinstance(settings.session, requests.Session):
            raise UsageError(f"session takes a requests.Session, not a {type(settings.session).__name__}")

    def send(self, request: Request, route: Route, headers: Mapping[str, str], cut: int | None) -> RawResponse:
        """With `cut`, a longer body is cut there instead of being refused.

        A socket's timeout counts from the last byte, so a server that drips never trips it. The exchange therefore
        runs in a thread of its own, which is left behind at the deadline.
        """
        opened: list[requests.Response] = []
        abandoned = threading.Event()

        def exchange() -> RawResponse:
            try:
                with self._open(request, route, headers) as response:
                    opened.append(response)
                    self.credentials.take(response)
                    body = self._body(response, request.url, cut, abandoned)
            except Exception as error:
                raise self._explained(error, request.url) from None
            return RawResponse(response.status_code, response.headers, body, _location(response, request.url))

        deadline, outcome = time.monotonic() + self._settings.timeout, in_background(exchange)
        try:
            while not wait([outcome], _POLL).done:
                if self._closed.is_set() or time.monotonic() > deadline:
                    raise self._too_slow(request.url)
        except BaseException:
            abandoned.set()
            with suppress(Exception):  # it may be unopened, finished by now, or a user's adapter with no socket
                opened[0].raw.shutdown()
            raise
        return outcome.result()

    def close(self) -> None:
        for adapter in self._adapters.values():
            adapter.close()

    def _open(self, request: Request, route: Route, extra: Mapping[str, str]) -> requests.Response:
        session = self._session(route)
        # requests would answer one bad escape by escaping all the others again.
        url = _STRAY_PERCENT.sub("%25", request.url)
        unchosen = (name for name in _DEFAULTS if session.headers.get(name) == requests.utils.default_headers()[name])
        headers: CaseInsensitiveDict[str] = CaseInsensitiveDict({name: _DEFAULTS[name] for name in unchosen})
        headers.update(extra)
        if request.content_type:
            headers["Content-Type"] = request.content_type
        if route.home:
            headers.update(self.credentials.headers)
        if "Cookie" not in session.headers and (cookies := self.credentials.cookie_header(url, home=route.home)):
            headers["Cookie"] = cookies
        proxy = self._proxy_for(url, route)
        return session.request(
            request.method,
            url,
            data=request.body or None,
            headers=headers,
            auth=session.auth or _no_auth,
            proxies=dict.fromkeys(("http", "https", "all"), proxy),  # type: ignore[arg-type,unused-ignore]
            hooks={"response": [*session.hooks["response"], _withhold_location]},
            verify=session.verify,
            timeout=self._settings.timeout,
            allow_redirects=False,
            stream=True,
        )

    def _session(self, route: Route) -> requests.Session:
        """A new session with the user's settings. A subclass has behaviour of its own, so that is used itself."""
        theirs = self._settings.session
        if theirs is not None and route.home and type(theirs) is not requests.Session:
            return theirs
        session = requests.Session()
        if theirs is not None:
            for name in _SESSION_SETTINGS if route.home else ("verify",):
                setattr(session, name, getattr(theirs, name))
        # An adapter as requests makes it is replaced by ours; one that the user chose or tuned stays.
        for prefix, adapter in list((theirs or session).adapters.items()):
            session.mount(prefix, self._adapters[route.private is None] if _is_stock(adapter) else adapter)
        return session

    def _proxy_for(self, url: str, route: Route) -> str | None:
        theirs = self._settings.session
        proxy = self._proxy or (select_proxy(url, theirs.proxies) if theirs else None)
        if not proxy and not route.loopback and (theirs is None or theirs.trust_env):
            proxy = select_proxy(url, get_environ_proxies(url))
        return _checked_proxy(proxy)

    def _body(self, response: requests.Response, url: str, cut: int | None, abandoned: threading.Event) -> bytes:
        limits, declared = self._settings.limits, response.headers.get("Content-Length", "")
        chunks = takewhile(lambda _: not abandoned.is_set(), _decoded(response))
        if 200 <= response.status_code < 300:
            if cut is None and declared.isdecimal() and int(declared[:20]) > limits.page_bytes:
                raise limits.refusal("page_bytes", f"{url} has {int(declared[:20]):,} bytes")
            return joined(chunks, limits, url, cut)
        with suppress(Exception):  # the status says all, whatever becomes of the body
            if response.status_code == 404:  # it may be a search's page for no hit
                return joined(chunks, limits, url, _NOTICE_BYTES)
            return next(response.iter_content(_SKIPPED_BODY), b"")
        return b""

    def _too_slow(self, url: str) -> TransientError:
        seconds = self._settings.timeout
        return TransientError(f"{url} did not arrive in {seconds:g} s: try later, or raise `Settings.timeout`")

    def _explained(self, error: Exception, url: str) -> Exception:
        faults = requests.exceptions
        if isinstance(error, PrivatePeerError):
            return FetchError(f"{url} leads to the private address {error}, where a public site may not send us")
        if isinstance(error, faults.Timeout) or "timed out" in _root_cause(error):
            return self._too_slow(url)
        if isinstance(error, faults.SSLError):
            return FetchError(f"no secure connection to {url} ({_root_cause(error)}): check the site's certificate")
        if isinstance(error, faults.ConnectionError if "SOCKS" in str(error) else faults.ProxyError):
            return TransientError(f"the proxy gave no way to {url} ({_root_cause(error)}): check `Settings.proxy`")
        if isinstance(error, faults.ChunkedEncodingError | CutShortError):
            return TransientError(f"{url} was cut short by the server: try later")
        if isinstance(error, CodingError):
            return FetchError(f"{url} came {error}: {_UNCOMPRESSED}")
        if isinstance(error, faults.ConnectionError):
            return TransientError(f"cannot reach {url} ({_root_cause(error)}): check the address and the network")
        if isinstance(error, faults.InvalidHeader):  # its message would quote the value
            advice = "check `Settings.headers` and `Settings.cookies`"
            return FetchError(f"a header to or from {url} is not valid: {advice}")
        if isinstance(error, OSError | urllib3.exceptions.HTTPError | UnicodeError):
            return FetchError(f"cannot request {url} ({_root_cause(error)}): check the address")
        return error


def in_background(work: Callable[[], RawResponse]) -> Future[RawResponse]:
    """Run it in a thread that may be left behind. Python would wait at its exit for the threads of a pool."""
    outcome: Future[RawResponse] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="segmenter-request", daemon=True).start()
    return outcome


def _no_auth(request: requests.PreparedRequest) -> requests.PreparedRequest:
    """With none at all, requests would send the passwords in .netrc."""
    return request


def _withhold_location(response: requests.Response, **_: Any) -> None:
    """Even when told not to follow a redirect, requests would read its whole body and decode its Location."""
    if response.is_redirect:
        response.headers[_LOCATION] = response.headers.pop("Location")


def _location(response: requests.Response, url: str) -> str | None:
    """Where a redirect leads. Its bytes are passed on as they came, whatever encoding they are in."""
    written = response.headers.pop(_LOCATION, "")
    if response.status_code not in REDIRECT_STATI or not written:
        return None
    written = quote(written.strip(), punctuation, "latin-1", "replace")
    target = without_password(resolve(written, url) or written)
    # RFC 9110, 10.2.2: a route in the fragment outlives a redirect.
    return target if "#" in target or "#" not in url else f"{target}#{url.partition('#')[2]}"


def _decoded(response: requests.Response) -> Iterator[bytes]:
    """The body in pieces. urllib3 takes a compressed stream that stops early for a whole one, so it decodes nothing."""
    is_read = response.raw.tell()  # by a hook of the user's
    coding = "" if is_read else response.raw.headers.pop("Content-Encoding", "")
    yield from decoded(response.iter_content(CHUNK), coding)


def _root_cause(error: BaseException) -> str:
    cause: Any = error
    for _ in range(10):
        wrapped = [getattr(cause, "reason", None), *cause.args, cause.__cause__]
        cause = next((inner for inner in wrapped if isinstance(inner, BaseException)), cause)
    return without_password(" ".join(cause_of(cause).split()))[:200]


def _is_stock(adapter: object) -> bool:
    return type(adapter) is HTTPAdapter and not adapter.max_retries.total


def _checked_proxy(proxy: str | None) -> str | None:
    if not proxy:
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    with suppress(ValueError):
        parts = urllib3.util.parse_url(proxy)
        if parts.host and parts.scheme in ("http", "https", "socks4", "socks4a", "socks5", "socks5h"):
            return proxy
    raise UsageError("the proxy is not a URL: write it as http://host:port or socks5h://host:port")
