"""Bytes to text, in the order of trust that browsers use."""

from __future__ import annotations

import codecs
import re

from w3lib.encoding import read_bom, resolve_encoding

from segmenter.errors import InputError, UsageError

_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([\w.:-]+)""", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_DECLARATION = re.compile(
    r"""<meta\s[^<>]{0,500}?charset\s*=\s*["']?\s*([\w.:-]+)|<\?xml\s[^<>]{0,100}?encoding\s*=\s*["']([\w.:-]+)""",
    re.IGNORECASE,
)
_DECLARATION_BYTES = 65_536  # browsers honour a declaration that comes after long scripts in the head
_DETECTOR_BYTES = 100_000
# Labels that browsers know and Python does not, or reads more narrowly.
_BROWSER_LABELS = {
    "iso-8859-8-i": "iso8859-8", "ks_c_5601-1987": "cp949", "unicode": "utf-16-le", "utf-16": "utf-16-le",
    "windows-31j": "cp932", "windows-874": "cp874", "x-euc-jp": "euc_jp", "x-gbk": "gb18030",
    "x-mac-cyrillic": "mac-cyrillic", "x-sjis": "cp932", "x-user-defined": "cp1252",
}  # fmt: skip
_WEB_CODEC = re.compile(r"utf-(8|16|32)(-[bl]e)?$|cp\d+$|iso8859|iso2022|euc|gb|big5|koi8|mac-|shift_jis|tis")
# The detector chooses among the encodings that undeclared pages really have, the commonest first.
_UNDECLARED = (
    "cp1252", "cp1251", "gb18030", "cp932", "euc_jp", "cp949", "big5", "cp1250", "iso8859_2", "koi8_r", "cp1253",
    "cp1254", "cp1255", "cp1256", "cp1257", "cp874",
)  # fmt: skip
_SIGNATURES = {
    b"%PDF-": "a PDF", b"PK\x03\x04": "a zip archive or an office document", b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image", b"GIF87a": "an image", b"GIF89a": "an image", b"\x1f\x8b": "a gzip file",
    b"\xd0\xcf\x11\xe0": "an office document", b"WARC/1.": "a WARC archive (give it to `saved`)",
}  # fmt: skip
_OTHER_MEDIA = re.compile(r"\s*((?:image|audio|video|font)/[\w.+-]+|application/(?:pdf|zip|json|msword|vnd\.[\w.+-]+))")


def require_html(data: bytes, content_type: str, name: str) -> None:
    """Refuse what is plainly not a web page, by its first bytes or its media type."""
    if not data.strip():
        raise InputError(f"{name} is empty: give a page of HTML")
    kind = next((kind for signature, kind in _SIGNATURES.items() if data.startswith(signature)), None)
    if kind is None and (media := _OTHER_MEDIA.match(content_type.lower())) and "html" not in media[1]:
        kind = media[1]
    if kind:
        raise InputError(f"{name} is {kind}, not HTML: give the web page that shows the list")


def decode(data: bytes, content_type: str = "", override: str | None = None) -> tuple[str, str]:
    """The text and the name of its encoding. A bad byte becomes U+FFFD and changes nothing else."""
    encoding = _choose(data, content_type, override)
    return data.decode(encoding, "replace").removeprefix("\ufeff"), encoding


def codec_for(label: str) -> str | None:
    """The Python codec that a browser means by this label."""
    label = label.strip().lower()
    try:
        name = codecs.lookup(_BROWSER_LABELS.get(label) or resolve_encoding(label) or label).name
    except (LookupError, ValueError):
        return None
    return name if _WEB_CODEC.match(name) else None


def _choose(data: bytes, content_type: str, override: str | None) -> str:
    if override is not None:
        if encoding := codec_for(override):
            return encoding
        raise UsageError(f"unknown encoding {override!r}: give a name such as utf-8, windows-1252 or shift_jis")
    if encoding := read_bom(data)[0]:
        return encoding
    if (label := _CHARSET.search(content_type)) and (encoding := codec_for(label[1])):
        return encoding
    return _bare_utf16(data) or _declared(data) or _guess(data)


def _bare_utf16(data: bytes) -> str | None:
    """Markup is ASCII, so UTF-16 with no byte order mark shows in its first tag."""
    if re.match(rb"(?:\s\0)*<\0[!-z]\0", data):
        return "utf-16-le"
    return "utf-16-be" if re.match(rb"(?:\0\s)*\0<\0[!-z]", data) else None


def _declared(data: bytes) -> str | None:
    head = _COMMENT.sub("", data[:_DECLARATION_BYTES].decode("latin-1"))
    for match in _DECLARATION.finditer(head):
        if encoding := codec_for(match[1] or match[2]):
            # A declaration that could be read as ASCII is not in UTF-16.
            return "utf-8" if encoding.startswith("utf") else encoding
    return None


def _guess(data: bytes) -> str:
    if data.isascii():
        return "utf-8"
    text = data.decode("utf-8", "replace")
    bad = text.count("\ufffd") - data.count("\ufffd".encode())
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    if good >= 2 * bad:  # legacy text forms valid UTF-8 sequences far less often than this
        return "utf-8"
    # Markup would drown the few words that tell the encodings apart.
    sample = b" ".join(run for run in re.split(rb"[<>\n]", data) if not run.isascii())[:_DETECTOR_BYTES]
    if _reads_as_western(sample):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=list(_UNDECLARED), preemptive_behaviour=False).best()
    return codecs.lookup(best.encoding).name if best else "cp1252"


def _reads_as_western(sample: bytes) -> bool:
    """Accents stand alone among ASCII letters, and no symbol falls inside a word. Detectors often miss this."""
    high = re.findall(rb"[\x80-\xff]+", sample)
    inside_word = rb"[A-Za-z][\x81\x8d\x8f\x90\x9d\x9f\xa1\xa3\xa5\xaf\xb1\xb3\xb9\xbc\xbe\xbf][a-z]"
    return sum(len(run) > 2 for run in high) * 20 <= len(high) and not re.search(inside_word, sample)
