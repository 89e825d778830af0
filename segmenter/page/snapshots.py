"""Pages that a browser saved: MHTML files, and the mark that says where a page came from."""

from __future__ import annotations

import re
from html import escape, unescape
from typing import TYPE_CHECKING
from urllib.parse import unquote

from segmenter.errors import InputError
from segmenter.lazy import regex
from segmenter.page.decoding import decode
from segmenter.page.urls import is_web, resolve

if TYPE_CHECKING:
    from email.message import Message

_HEAD = 4_000  # characters in which the headers or the mark stand
_MHTML = re.compile(rb"(?:[\w-]+:.*\n|[ \t].*\n)*?Content-Type:\s*multipart/related", re.IGNORECASE)
# Chromium and Internet Explorer write the first, and the SingleFile extension the second.
_MARK = regex(r"<!--\s*(?:saved from url=\(\d+\)|Page saved with SingleFile\s+url: )(\S+?)\s*(?:-->|\s)")
_IN_TAG = r"""(?:[^<>"']|"[^"]*"|'[^']*')"""
_VALUE = r"""\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)"""
_FRAME = regex(rf"<i?frame(?=\s){_IN_TAG}*?\ssrc{_VALUE}{_IN_TAG}*>(?:[^<]*</iframe>)?", re.IGNORECASE)
_FRAMESET = regex(r"<(/?)frameset\b[^<>]*>", re.IGNORECASE)
_LINK = regex(rf"(<(?:a|img)(?=\s){_IN_TAG}*?\s(?:href|src)){_VALUE}", re.IGNORECASE)
_DEEPEST_FRAME = 10
SAVED_BESIDE = regex(r"(?:\./)?[^/:?]+_files/")  # where the browser has put the page's images and frames


def is_mhtml(data: bytes) -> bool:
    return b"multipart/" in data[:_HEAD].lower() and bool(_MHTML.match(_as_sent(data[:_HEAD])))


def read_mhtml(data: bytes, encoding: str | None, name: str) -> tuple[str, str, str | None]:
    """The page's text with its frames inside it, its encoding, and its address."""
    from email import errors, message_from_bytes

    archive = message_from_bytes(_as_sent(data))
    parts = [part for part in archive.walk() if "html" in part.get_content_subtype()]
    is_cut = any(isinstance(defect, errors.CloseBoundaryNotFoundDefect) for defect in archive.defects)
    if is_cut or not parts:
        raise InputError(f"{name} is an MHTML file {'that is cut short' if is_cut else 'with no page'}: save it again")
    texts = {}
    for part in parts:
        body = part.get_payload(decode=True)
        texts[part] = decode(body if isinstance(body, bytes) else b"", str(part["Content-Type"]), encoding)
    main = next((part for part in parts if part["Content-ID"] == archive.get_param("start", "")), parts[0])
    url = _web_address(_location(main) or "".join(str(archive["Snapshot-Content-Location"] or "").split()))
    frames = _Frames()
    for part in parts:
        if part is not main:
            frames.add(str(part["Content-ID"]), resolve(_location(part), url or "") or "", texts[part][0])
    return frames.inlined(texts[main][0], url or ""), texts[main][1], url


def _location(part: Message) -> str:
    return "".join(str(part["Content-Location"] or "").split())


class _Frames:
    """The parts that a frame may name, by Content-ID or by Content-Location (RFC 2557, 8.2 and 8.3)."""

    def __init__(self) -> None:
        self._parts: dict[str, tuple[str, str]] = {}
        self._used: set[tuple[str, str]] = set()  # each is shown once, so that no file grows without bound

    def add(self, content_id: str, url: str, html: str) -> None:
        self._parts[f"cid:{content_id.strip().strip('<>')}"] = self._parts[url.partition("#")[0]] = (html, url)

    def inlined(self, html: str, url: str, depth: int = 0) -> str:
        """The document with its frames' documents in `srcdoc`, and with theirs in place."""

        def inline(frame: re.Match[str]) -> str:
            source = _attribute(frame[1])
            name = f"cid:{unquote(source[4:])}" if source[:4].lower() == "cid:" else resolve(source, url) or source
            part = self._parts.get(name.partition("#")[0])
            if not source or part is None or part in self._used or depth >= _DEEPEST_FRAME:
                return frame[0]
            self._used.add(part)
            base = part[1] if is_web(part[1]) else url
            inner = _with_whole_links(self.inlined(part[0], base, depth + 1), base)
            return f"<div>{inner}</div>" if depth else f'<iframe srcdoc="{escape(inner)}"></iframe>'

        framed = _FRAME.sub(inline, html)
        return html if framed == html else _FRAMESET.sub(r"<\1div>", framed)


def _with_whole_links(html: str, url: str) -> str:
    """A frame's links start at its own address, and not at that of the page in which it will stand."""

    def whole(link: re.Match[str]) -> str:
        written = _attribute(link[2])
        target = None if written.startswith("#") else resolve(written, url)
        return f'{link[1]}="{escape(target)}"' if target else link[0]

    return _LINK.sub(whole, html)


def _attribute(written: str) -> str:
    return unescape(written[1:-1] if written[0] in "\"'" else written).strip()


def _as_sent(data: bytes) -> bytes:
    """Without what an editor may have added, as RFC 2045 has a reader drop the spaces at the end of a line."""
    return b"\n".join(line.rstrip() for line in data.removeprefix(b"\xef\xbb\xbf").lstrip().splitlines())


def saved_from(html: str) -> str | None:
    mark = _MARK.search(html, 0, _HEAD)
    return mark and _web_address(mark[1])


def _web_address(written: str) -> str | None:
    return resolve(written, "") if is_web(written) else None
