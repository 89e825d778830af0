"""From a source to its site and its first result page."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from segmenter.cues.status.obstacles import why_no_list
from segmenter.errors import InputError, SegmenterError, UsageError, cause_of
from segmenter.page import Page
from segmenter.page.decoding import require_html
from segmenter.page.feeds import unpacked
from segmenter.page.urls import is_web, resolve
from segmenter.passwords import quotable
from segmenter.pipeline.query import Form, Query, Source
from segmenter.settings import Settings
from segmenter.web.http.messages import Request
from segmenter.web.site import Site

_PIECE = 1 << 20


@contextmanager
def opened(query: Query) -> Iterator[tuple[Site, Page]]:
    """The site, and the page that the source gives once its form is sent."""
    with site_of(query.source, query) as (site, start):
        page = start if isinstance(start, Page) else site.page(start)
        yield site, page if query.form is None else site.page(filled_in(site, page, query.form))


@contextmanager
def site_of(source: Source, query: Query) -> Iterator[tuple[Site, Page | str]]:
    """The site, and the source as a page or as a URL that is yet to be fetched."""
    start = _start(source, query.settings)
    url = start.given_url if isinstance(start, Page) else start
    with Site(url, query.settings, saved=query.saved, save=query.save) as site:
        yield site, start


def filled_in(site: Site, page: Page, values: Form, others: Sequence[str] = ()) -> Request:
    """The request that the page's form makes of these values. The form has the fields in `others` too."""
    from segmenter.web.forms.filling import search_request

    try:
        return search_request(page, values, others)
    except SegmenterError:
        if why_no_list(page):  # a notice in place of the form must not stay in a saved site
            site.discard(site.request_for(page))
        raise


def read_page(stream: BinaryIO, name: str, url: str, settings: Settings) -> Page:
    """The page in a file or a pipe, which is read no further than the limit."""
    limits = settings.limits
    received = bytearray()
    while piece := stream.read(_PIECE):  # one read of the limit's size would claim that much memory
        received += piece
        if len(received) > limits.page_bytes:
            raise limits.refusal("page_bytes", f"{name} has too many bytes")
    data = unpacked(bytes(received), limits)
    require_html(data, "", name)
    return Page(data, url, encoding=settings.encoding, limits=limits)


def read_file(path: Path, settings: Settings, url: str | None = None) -> Page:
    try:
        with path.open("rb") as stream:
            return read_page(stream, str(path), url or path.absolute().as_uri(), settings)
    except IsADirectoryError as error:
        raise InputError(f"{path} is a folder: for a saved site, give the list's URL and `saved={path}`") from error
    except (OSError, ValueError) as error:
        if "<" in str(path):
            raise UsageError("the source looks like HTML: pass segmenter.Page(html, url)") from error
        cause = cause_of(error)
        raise InputError(
            f"cannot read {quotable(str(path))}: {cause}; give an HTML file, or a URL with its https://"
        ) from None


def _start(source: Source, settings: Settings) -> Page | str:
    if isinstance(source, Page):
        return source
    name = os.fspath(source)
    if is_web(name.strip()):
        if url := resolve(name, ""):
            return url
        raise UsageError(f"{quotable(name)!r} is not a valid URL: check its host and port")
    if name.lower().startswith("file://"):
        from urllib.request import url2pathname

        name = url2pathname(re.sub(r"(?i)^file://(?:localhost(?=/))?", "", name))
    elif scheme := re.match(r"([a-zA-Z][\w+.-]+)://", name):
        raise UsageError(f"{scheme[1]}:// is not supported: give an http or https URL, or an HTML file")
    return read_file(Path(name), settings)
