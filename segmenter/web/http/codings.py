"""A body's `Content-Encoding`, undone in pieces. A stream that stops early is never taken for a whole one."""

from __future__ import annotations

import sys
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from w3lib.encoding import resolve_encoding

from segmenter.settings import Limits

CHUNK = 65_536
_ANY_HEADER = zlib.MAX_WBITS + 32  # gzip's or zlib's
_TAIL = 64


class CodingError(Exception):
    """The coding is unknown, or the stream is damaged. The message ends a sentence that starts with "came"."""


class CutShortError(Exception):
    """The stream stops before its end."""


def decoded(chunks: Iterable[bytes], header: str) -> Iterable[bytes]:
    for coding in reversed(header.lower().replace(" ", "").split(",")):
        if coding in ("gzip", "x-gzip", "deflate"):
            chunks = _inflated(chunks, coding)
        elif coding == "br":
            chunks = _from_brotli(chunks)
        elif coding == "zstd":
            chunks = _from_zstd(chunks)
        elif coding not in ("", "identity", "none") and resolve_encoding(coding) is None:  # some put a charset there
            raise CodingError(f"in the unknown coding {coding!r}")
    return chunks


def joined(chunks: Iterable[bytes], limits: Limits, url: str, cut: int | None = None) -> bytes:
    """The body, unless it is over the limit. With `cut`, a longer body is cut there instead of being refused."""
    body = bytearray()
    for chunk in chunks:
        body += chunk
        if cut is not None and len(body) >= cut:
            break
        if cut is None and len(body) > limits.page_bytes:
            raise limits.refusal("page_bytes", f"{url} has more than {limits.page_bytes:,} bytes")
    return bytes(body[:cut])


def _inflated(chunks: Iterable[bytes], coding: str) -> Iterator[bytes]:
    inflater, tail = None, b""
    for chunk in chunks:
        while chunk:
            if inflater is None or (inflater.eof and chunk.startswith(b"\x1f\x8b")):
                has_header = coding != "deflate" or chunk[0] & 0x0F == zlib.DEFLATED
                inflater = zlib.decompressobj(_ANY_HEADER if has_header else -zlib.MAX_WBITS)
            elif inflater.eof:  # browsers ignore what follows the end
                return
            try:
                piece = inflater.decompress(chunk, CHUNK)
            except zlib.error as error:
                raise CodingError(f"with damaged compression ({coding})") from error
            yield piece
            tail = (tail + piece)[-_TAIL:]
            chunk = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    if inflater is not None and not inflater.eof:
        yield (piece := inflater.flush())
        if b"</html>" not in (tail + piece).lower():  # some servers leave out just the checksum
            raise CutShortError


def _from_brotli(chunks: Iterable[bytes]) -> Iterator[bytes]:
    import brotli

    stream: Any = None
    try:
        for chunk in filter(None, chunks):
            stream = stream or brotli.Decompressor()
            yield stream.process(chunk, output_buffer_limit=CHUNK)
            while (piece := stream.process(b"", output_buffer_limit=CHUNK)) or not stream.can_accept_more_data():
                yield piece
    except brotli.error as error:
        raise CodingError("with damaged compression (br)") from error
    if stream and not stream.is_finished():
        raise CutShortError


def _from_zstd(chunks: Iterable[bytes]) -> Iterator[bytes]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    frame = None
    try:
        for chunk in chunks:
            while chunk or (frame and not frame.eof and not frame.needs_input):
                frame = zstd.ZstdDecompressor() if frame is None or frame.eof else frame
                yield frame.decompress(chunk, CHUNK)
                chunk = frame.unused_data if frame.eof else b""
    except zstd.ZstdError as error:
        raise CodingError("with damaged compression (zstd)") from error
    if frame and not frame.eof:
        raise CutShortError
