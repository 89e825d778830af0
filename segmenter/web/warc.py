"""A WARC archive read as a saved site."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from segmenter.errors import InputError, MissingExtraError, SegmenterError
from segmenter.page.urls import resolve
from segmenter.settings import Limits
from segmenter.web.messages import Request, Response, StatusError, kept_headers

_MOST_REDIRECTS = 10
_LONGEST_FORM = 10_000_000


@dataclass(frozen=True)
class _Capture:
    url: str
    offset: int
    status: int
    location: str
    digest: str
    is_revisit: bool  # its body is that of an earlier record with the same digest


class Warc:
    """One pass notes where each response lies; bodies are read when they are asked for."""

    def __init__(self, path: Path, limits: Limits) -> None:
        try:
            from warcio.archiveiterator import ArchiveIterator
        except ImportError as error:
            raise MissingExtraError.of("reading a WARC file", "warc") from error
        self._iterate = ArchiveIterator
        self._path = path
        self._limits = limits
        self._captures: dict[str, _Capture] = {}
        self._originals: dict[str, _Capture] = {}
        try:
            self._index()
        except Exception as error:  # warcio raises many kinds, and plain Exception, on a damaged file
            raise self._damaged(error) from error
        if not self._captures:
            raise InputError(f"{path} holds no web page: give a WARC file, or the folder that `save` made")

    def get(self, request: Request) -> Response | None:
        for _ in range(_MOST_REDIRECTS):
            capture = self._captures.get(request.key)
            if capture is None:
                return None
            if capture.status // 100 == 2:
                return self._read(capture, request.url)
            if capture.status // 100 != 3 or not (target := resolve(capture.location, capture.url)):
                cause = f"{request.url} answered {capture.status} in {self._path}"
                raise StatusError(f"{cause}: archive it again", status=capture.status)
            request = Request(target)
        raise StatusError(f"{request.url} redirects without end in {self._path}: archive it again")

    def _index(self) -> None:
        captures: dict[str, _Capture] = {}
        posts: dict[str, Request] = {}  # by the id of either record of the exchange, as either may name the other
        links: dict[str, str] = {}
        with self._path.open("rb") as stream:
            records = self._iterate(stream)
            for record in records:
                header, http = record.rec_headers.get_header, record.http_headers
                url, own, other = (
                    header(f"WARC-{name}") or "" for name in ("Target-URI", "Record-ID", "Concurrent-To")
                )
                url = url.strip("<>")
                if record.rec_type == "request" and http is not None and http.protocol == "POST":
                    posts[own] = posts[other or own] = Request(url, "POST", record.content_stream().read(_LONGEST_FORM))
                elif record.rec_type in ("response", "resource", "revisit") and url.startswith("http"):
                    status = http.get_statuscode() if http else "200"
                    location = quote(http.get_header("Location", "") if http else "", "%/:?#[]@!$&'()*+,;=")
                    digest, is_revisit = header("WARC-Payload-Digest") or "", record.rec_type == "revisit"
                    code = int(status) if status.isdecimal() else 0
                    captures[own] = _Capture(url, records.get_record_offset(), code, location, digest, is_revisit)
                    links[own] = other
        for own, capture in captures.items():
            key = (posts.get(own) or posts.get(links[own]) or Request(capture.url)).key
            earlier = self._captures.get(key)
            if earlier is None or capture.status // 100 == 2 or earlier.status // 100 != 2:  # the latest success
                self._captures[key] = capture
            if not capture.is_revisit:
                self._originals[capture.digest] = capture

    def _read(self, capture: _Capture, url: str) -> Response | None:
        original = self._originals.get(capture.digest or "none") if capture.is_revisit else capture
        if original is None:
            return None
        try:
            with self._path.open("rb") as stream:
                stream.seek(original.offset)
                record: Any = next(self._iterate(stream))
                body = record.content_stream().read(self._limits.page_bytes + 1)
                if len(body) > self._limits.page_bytes:
                    raise self._limits.refusal("page_bytes", f"{url} has more than {self._limits.page_bytes:,} bytes")
                record.raw_stream.read()
                if getattr(record.raw_stream, "limit", 0) or record.rec_headers.get_header("WARC-Truncated"):
                    raise InputError(f"{url} is cut short in {self._path}: archive it again")
        except SegmenterError:
            raise
        except Exception as error:
            raise self._damaged(error) from error
        headers = record.http_headers or record.rec_headers
        return Response(url, headers.get_header("Content-Type", ""), body, headers=kept_headers(dict(headers.headers)))

    def _damaged(self, error: Exception) -> InputError:
        cause = " ".join(str(error).split())[:80] or type(error).__name__
        return InputError(
            f"cannot read {self._path} as WARC ({cause!r}): give a whole archive, or a saved site's folder"
        )
