"""A WARC or HAR file read as a saved site."""

from __future__ import annotations

import re
from base64 import b64decode
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from msgspec import Struct, field

from segmenter.errors import InputError, MissingExtraError, SegmenterError
from segmenter.files import checked, read_json
from segmenter.page.decoding import kind_of_file
from segmenter.page.urls import is_web, resolve
from segmenter.passwords import without_password
from segmenter.settings import Limits
from segmenter.web.http.codings import CHUNK, CodingError, CutShortError, decoded, joined
from segmenter.web.http.messages import MOST_REDIRECTS, Request, Response, StatusError, kept_headers

_LONGEST_FORM = 10_000_000
_PARTIAL = 206
_START = 1_000  # bytes that tell a file's kind
_PLAIN_TEXT = re.compile(rb"(?:\xef\xbb\xbf)?\s*[<{\[][^\x00-\x08\x0e-\x1a]*")


@dataclass(frozen=True)
class _Capture:
    request: Request
    status: int
    location: str
    has_body: bool
    read: Callable[[], Response | None]

    @property
    def is_page(self) -> bool:
        return self.status // 100 == 2 and self.status != _PARTIAL

    @property
    def rank(self) -> tuple[bool, bool, bool]:
        """Of several answers to one request, the latest of the highest rank counts."""
        return self.is_page and self.has_body, self.is_page, bool(self.location)


class Archive:
    """One pass notes where each response lies; bodies are read when they are asked for."""

    def __init__(self, path: Path, limits: Limits) -> None:
        self._path = path
        self._captures: dict[str, _Capture] = {}
        for capture in _captures_in(path, limits):
            earlier = self._captures.get(key := capture.request.without_route.key)
            if earlier is None or capture.rank >= earlier.rank:
                self._captures[key] = capture
        if not self._captures:
            raise InputError(f"{path} holds no web page: give a WARC or HAR file, or the folder that `save` made")

    def get(self, request: Request) -> Response | None:
        for _ in range(MOST_REDIRECTS):
            capture = self._captures.get(request.without_route.key)
            if capture is None:
                return None
            if capture.is_page:
                response = capture.read()
                return response and replace(response, url=request.url)
            if capture.status // 100 != 3 or not capture.location:
                cause = f"{request.url} answered {capture.status} in {self._path}"
                raise StatusError(f"{cause}: archive it again", status=capture.status)
            target = without_password(resolve(capture.location, request.url) or capture.location)
            request = request.redirected(capture.status, target)
        raise StatusError(f"{request.url} redirects without end in {self._path}: archive it again")


def _captures_in(path: Path, limits: Limits) -> list[_Capture]:
    try:
        with path.open("rb") as stream:
            start = stream.read(_START)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{"):
        return list(_har_captures(path))
    if not start.startswith((b"WARC/", b"\x1f\x8b")) and (kind := kind_of_file(start)):
        raise InputError(f"{path} is {kind}: give a WARC file, plain or gzipped, a HAR file, or a saved site's folder")
    return _Warc(path, limits).captures()


def _combined(lines: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Headers by their names in lower case. Several `Link` lines are one list (RFC 8288, 3.5)."""
    headers: dict[str, str] = {}
    for written, value in lines:
        name = written.lower()
        earlier = [headers[name]] if name == "link" and name in headers else []
        headers[name] = ", ".join([*earlier, *value.splitlines()])
    return headers


class _Warc:
    def __init__(self, path: Path, limits: Limits) -> None:
        self._path = path
        self._limits = limits
        self._originals: dict[str, int] = {}  # by digest, where a body lies that a revisit may refer to

    def captures(self) -> list[_Capture]:
        answers: list[tuple[_Capture, str, str]] = []
        requests: dict[str, Request] = {}  # by the id of either record of the exchange, as either may name the other
        with self._records(0) as records:
            for record in records:
                header, http = record.rec_headers.get_header, record.http_headers
                url, own, other, digest = (
                    header(f"WARC-{name}") or ""
                    for name in ("Target-URI", "Record-ID", "Concurrent-To", "Payload-Digest")
                )
                url = url.strip("<>")
                request = Request(without_password(url))
                if record.rec_type == "request" and http is not None and http.protocol != "GET":
                    body = record.content_stream().read(_LONGEST_FORM)
                    requests[own] = requests[other or own] = Request(request.url, http.protocol.upper(), body)
                elif record.rec_type in ("response", "resource", "revisit") and is_web(url):
                    status = http.get_statuscode() if http else "200"
                    location = quote(http.get_header("Location", "") if http else "", "%/:?#[]@!$&'()*+,;=")
                    is_revisit, has_body = record.rec_type == "revisit", bool(record.raw_stream.read(1))
                    offset = None if is_revisit else records.get_record_offset()
                    if offset is not None and digest:
                        self._originals[digest] = offset
                    read = partial(self._read, url, offset, digest)
                    code = int(status) if status.isdecimal() else 0
                    answers.append((_Capture(request, code, location, has_body or is_revisit, read), own, other))
        return [
            replace(capture, request=requests.get(own) or requests.get(other) or capture.request)
            for capture, own, other in answers
        ]

    def _read(self, url: str, offset: int | None, digest: str) -> Response | None:
        if (offset := self._originals.get(digest) if offset is None else offset) is None:
            return None
        with self._records(offset) as records:
            record = next(records)
            headers = record.http_headers or record.rec_headers
            try:
                body = self._body(record, headers.get_header, url)
            except CutShortError:
                raise InputError(f"{url} is cut short in {self._path}: archive it again") from None
            except CodingError as error:
                raise InputError(f"{url} came {error} in {self._path}: archive it again") from error
        kept = kept_headers(_combined(headers.headers))
        return Response(url, headers.get_header("Content-Type", ""), body, headers=kept)

    def _body(self, record: Any, header: Callable[[str, str], str], url: str) -> bytes:
        from warcio.bufferedreaders import ChunkedDataReader

        is_chunked = header("Transfer-Encoding", "").lower() == "chunked"
        stream = ChunkedDataReader(record.raw_stream) if is_chunked else record.raw_stream
        sent = joined(iter(partial(stream.read, CHUNK), b""), self._limits, url)
        record.raw_stream.read()
        if getattr(record.raw_stream, "limit", 0) or record.rec_headers.get_header("WARC-Truncated"):
            raise CutShortError
        if _PLAIN_TEXT.fullmatch(sent[:_START]):  # recorders in a browser keep the header of a body that they decoded
            return sent
        return joined(decoded([sent], header("Content-Encoding", "")), self._limits, url)

    @contextmanager
    def _records(self, offset: int) -> Iterator[Any]:
        """The records from there on. Whatever goes wrong in reading them is an `InputError`."""
        try:
            from warcio.archiveiterator import ArchiveIterator
        except ImportError as error:
            raise MissingExtraError.of("reading a WARC file", "warc") from error
        try:
            with self._path.open("rb") as stream:
                stream.seek(offset)
                yield ArchiveIterator(stream)
        except SegmenterError:
            raise
        except Exception as error:  # warcio raises many kinds, and plain Exception, on a damaged file
            problem = " ".join(str(error).split())[:80] or type(error).__name__
            message = f"cannot read {self._path} as WARC ({problem!r}): give a whole archive, or a saved site's folder"
            if "non-chunked gzip" in str(error):
                message = f"{self._path} is gzipped as a whole, and not record by record: unpack it first"
            raise InputError(message) from error


class _Pair(Struct):
    name: str
    value: str = ""


class _Content(Struct, rename="camel"):
    mime_type: str | None = None
    text: str | None = None
    encoding: str | None = None
    params: list[_Pair] | None = None


class _HarRequest(Struct, rename="camel"):
    method: str
    url: str
    post_data: _Content | None = None


class _HarResponse(Struct, rename={"redirect": "redirectURL"}):
    status: int
    headers: tuple[_Pair, ...] = ()
    content: _Content = field(default_factory=_Content)
    redirect: str | None = None


class _HarEntry(Struct):
    request: _HarRequest
    response: _HarResponse


def _har_captures(path: Path) -> Iterator[_Capture]:
    """HAR 1.2, as a browser's developer tools export it."""
    if not isinstance(log := read_json(path, "HAR file").get("log"), dict):
        raise InputError(f"{path} is JSON, but no HAR file: for a saved site, give its folder")
    for entry in checked(log.get("entries"), list[_HarEntry], f"the HAR file {path}", "export it again"):
        asked, answer, posted = entry.request, entry.response, entry.request.post_data or _Content()
        if not is_web(asked.url):
            continue
        body = posted.text or urlencode([(one.name, one.value) for one in posted.params or ()], errors="replace")
        request = Request(without_password(asked.url), asked.method.upper(), body.encode(errors="replace"))
        headers = _combined((one.name, one.value) for one in answer.headers)
        status = 200 if answer.status == 304 and answer.content.text else answer.status  # from the cache
        read = partial(_har_response, request.url, answer.content, headers, path)
        yield _Capture(request, status, answer.redirect or headers.get("location", ""), bool(answer.content.text), read)


def _har_response(url: str, content: _Content, headers: dict[str, str], path: Path) -> Response:
    kind = headers.get("content-type") or content.mime_type or ""
    if content.text is None:
        raise InputError(f"{path} has no content for {url}: export it again, with its content")
    if content.encoding != "base64":  # the browser has decoded it, whatever it declares
        kind = f"{kind.partition(';')[0]}; charset=utf-8"
        return Response(url, kind, content.text.encode(errors="replace"), headers=kept_headers(headers))
    try:
        return Response(url, kind, b64decode(content.text), headers=kept_headers(headers))
    except ValueError as error:
        raise InputError(f"the content of {url} is damaged in {path}: export it again") from error
