"""Pages that a browser saved: MHTML files, and the mark that says where a page came from."""

from __future__ import annotations

import re
from html import escape

from segmenter.errors import InputError
from segmenter.page.decoding import decode
from segmenter.page.urls import is_web, resolve

_HEAD = 4_000  # characters in which the headers or the mark stand
_MHTML = re.compile(rb"(?:[\w-]+:.*\n|[ \t].*\n)*?Content-Type:\s*multipart/related", re.IGNORECASE)
# Chromium and Internet Explorer write the first, and the SingleFile extension the second.
_MARK = re.compile(r"<!--\s*(?:saved from url=\(\d+\)|Page saved with SingleFile\s+url: )(\S+?)\s*(?:-->|\s)")
_FRAME = re.compile(r'(<iframe\b[^<>]*?\s)src="cid:([^"]*)"', re.IGNORECASE)
SAVED_BESIDE = re.compile(r"(?:\./)?[^/:?]+_files/")  # where the browser has put the page's images and frames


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
    frames = {str(part["Content-ID"]).strip("<>"): texts[part][0] for part in parts if part is not main}
    html = _FRAME.sub(lambda frame: f'{frame[1]}srcdoc="{escape(frames.pop(frame[2], ""))}"', texts[main][0])
    location = main["Content-Location"] or archive["Snapshot-Content-Location"] or ""
    return html, texts[main][1], _web_address("".join(str(location).split()))


def _as_sent(data: bytes) -> bytes:
    """Without what an editor may have added, as RFC 2045 has a reader drop the spaces at the end of a line."""
    return b"\n".join(line.rstrip() for line in data.removeprefix(b"\xef\xbb\xbf").lstrip().splitlines())


def saved_from(html: str) -> str | None:
    mark = _MARK.search(html, 0, _HEAD)
    return mark and _web_address(mark[1])


def _web_address(written: str) -> str | None:
    return resolve(written, "") if is_web(written) else None
