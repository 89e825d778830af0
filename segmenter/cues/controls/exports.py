"""The link by which a page offers its list as a file."""

from __future__ import annotations

import re
from collections.abc import Sequence

from segmenter.cues.controls.controls import hidden_labels
from segmenter.cues.controls.state_changes import changes_state
from segmenter.lazy import regex
from segmenter.page import Page, Span

_FORMAT = regex(r"(?<![a-z])(csv|json)(?![a-z])", re.IGNORECASE)
_FORMAT_IN_ADDRESS = regex(r"(?:[./=_](csv|json))(?:$|[?&#/])", re.IGNORECASE)
_OFFERS = regex(r"export|download|télécharg|herunterlad|descarg|scarica|экспорт|скачать", re.IGNORECASE)
_MAY_OFFER = regex(f"csv|json|{_OFFERS.pattern}")  # in lower case; it spares most links the slower patterns
_BARE_FORMAT = regex(r"\W*(?:(?:as|view as|this data as) )?(?:csv|json)(?: file)?\W*", re.IGNORECASE)
_OF_SOMETHING_ELSE = regex(r"oembed|wp-json|manifest|openapi|swagger|schema|template|sample", re.IGNORECASE)


def export_link(page: Page, spans: Sequence[Span]) -> tuple[str, str] | None:
    """The format and the address. CSV is preferred, and a link in a record is that record's own."""
    if not spans:
        return None
    found = []
    for node in page.find("a", "link"):
        if spans[0].start <= node.start < spans[-1].stop and node.tag == "a":
            continue
        href, media_type = node.attrs.get("href", ""), node.attrs.get("type", "")
        if not _MAY_OFFER.search(f"{href} {media_type}".lower()):
            continue
        named = _FORMAT_IN_ADDRESS.search(href) or _FORMAT.search(media_type)
        labels = hidden_labels(page, node) if named or _OFFERS.search(href) else []
        named = named or _FORMAT.search(" ".join(labels))
        is_offer = any(_OFFERS.search(label) or _BARE_FORMAT.fullmatch(label) for label in labels)
        if named and (is_offer or node.attrs.get("rel") == "alternate") and not _OF_SOMETHING_ELSE.search(href):
            url = None if href.startswith("#") else page.resolve(href)
            if url and not changes_state(url):
                found.append((named[1].upper(), url))
    return min(found, key=lambda offer: offer[0], default=None)
