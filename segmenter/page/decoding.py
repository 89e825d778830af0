"""Bytes to text, as browsers decode them."""

from __future__ import annotations

import codecs
import re

from w3lib.encoding import html_to_unicode, resolve_encoding, to_unicode

from segmenter.errors import InputError, UsageError
from segmenter.lazy import regex

_SIGNATURES = {
    b"%PDF-": "a PDF", b"PK\x03\x04": "a zip archive or an office document", b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image", b"GIF87a": "an image", b"GIF89a": "an image", b"\x1f\x8b": "a gzip file",
    b"\xd0\xcf\x11\xe0": "an office document", b"WARC/1.": "a WARC archive (give it to `saved`)",
    b"\x28\xb5\x2f\xfd": "a zstd file", b"\x5d\x2a\x4d\x18": "a zstd file", b"bplist00": "a Safari web archive",
}  # fmt: skip
_OTHER_MEDIA = regex(r"\s*((?:image|audio|video|font)/[\w.+-]+|application/(?:pdf|zip|msword|vnd\.[\w.+-]+))")


class EmptyPageError(InputError):
    """There is nothing to read."""


def kind_of_file(start: bytes) -> str | None:
    """What its first bytes say that it is, if that is no page."""
    return next((kind for signature, kind in _SIGNATURES.items() if start.startswith(signature)), None)


def require_html(data: bytes, content_type: str, name: str) -> None:
    """Refuse what is plainly not a web page, by its first bytes or its media type."""
    if not data.strip():
        raise EmptyPageError(f"{name} is empty: give a page of HTML")
    kind = kind_of_file(data)
    if kind is None and (media := _OTHER_MEDIA.match(content_type.lower())) and not re.search("html|json", media[1]):
        kind = media[1]
    if kind:
        raise InputError(f"{name} is {kind}, not HTML: give the web page that shows the list")


def decode(data: bytes, content_type: str = "", override: str | None = None, url: str = "") -> tuple[str, str]:
    """The text and the name of its encoding. `override` is the user's word: a label of the web's, or Python's name."""
    if override is None:
        encoding, text = html_to_unicode(content_type, data, url=url)
        return text, encoding
    try:
        name = resolve_encoding(override) or codecs.lookup(override).name
        return to_unicode(data, name).removeprefix("\ufeff"), name
    except (LookupError, ValueError) as error:
        advice = "give a name such as utf-8, windows-1252 or shift_jis"
        raise UsageError(f"unknown encoding {override!r}: {advice}") from error
