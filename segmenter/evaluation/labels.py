"""Labels against their pages: whether each is there at all, and which of the page's links they name."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from html import unescape
from unicodedata import normalize

from segmenter.errors import InputError, SegmenterError
from segmenter.evaluation.cases import Case, LabelledList, LabelledRecord
from segmenter.evaluation.matching import letters, locate, unshown
from segmenter.page import Node, Page
from segmenter.page.urls import canonical, is_web
from segmenter.pipeline.query import Query
from segmenter.pipeline.searches.first_pages import first_page_of
from segmenter.settings import Settings
from segmenter.web.site import Site

_NAMED = 5  # labels in one refusal
_QUOTED = 60  # characters
_WORD = re.compile(r"[^\W\d_]+|\d+")


def require_on_pages(cases: Sequence[Case], settings: Settings) -> None:
    """Refuse labels that their pages do not have: no method could find them, and each would be blamed."""
    faults = [
        f"{case.labels_file}, {fault}"
        for case in cases
        for labelled in case.lists
        for fault in _faults(case, labelled, settings)
    ]
    if faults:
        more = f"; and {len(faults) - _NAMED:,} more" if len(faults) > _NAMED else ""
        raise InputError(f"{'; '.join(faults[:_NAMED])}{more}: correct each such label, or take it out")


def _faults(case: Case, labelled: LabelledList, settings: Settings) -> Iterator[str]:
    """A page that cannot be read has none: it scores zero, with its own warning."""
    try:
        with Site(labelled.url, settings, saved=case.saved) as site:
            page = site.page(labelled.url)
            absent = _absent(page, labelled.records)
            for number, record in enumerate(labelled.records, 1):
                yield from (f"record {number}: {fault}" for fault in _detail_faults(site, record))
        if absent:  # the list may be in a frame, or in JSON
            with first_page_of(Query(labelled.url, saved=case.saved, settings=settings)) as (_, first):
                elsewhere = _absent(first.region, labelled.records)
            absent = [label for label in absent if label in elsewhere]
    except SegmenterError:
        return
    yield from (f"record {number}: {label} is not on {labelled.url}" for number, label in absent)


def _absent(page: Page, records: Sequence[LabelledRecord]) -> list[tuple[int, str]]:
    """Each label that the page lacks, with its record's number. Hidden text and attributes count as there."""
    source = _source_letters(page)
    doubtful = set(unshown(page, records))
    absent = []
    for place, record in enumerate(records):
        if place in doubtful and not any(_has_words(source, text) for text in record.texts):
            absent.append((place + 1, f"the text {_quoted(record.text)}"))
        cells = record.fields.items()
        absent += [(place + 1, f"{name} {_quoted(value)}") for name, value in cells if not _has_words(source, value)]
    return absent


def _detail_faults(site: Site, record: LabelledRecord) -> list[str]:
    if not record.detail_url or not record.detail_fields:
        return []
    try:
        source = _source_letters(site.page(record.detail_url))
    except SegmenterError:
        return []
    lacking = ((name, value) for name, value in record.detail_fields.items() if not _has_words(source, value))
    return [f"{name} {_quoted(value)} is not on {record.detail_url}" for name, value in lacking]


def _source_letters(page: Page) -> str:
    texts = (text for node in page.nodes for text in (node.text, *node.attrs.values()))
    return letters(f"{page.text()}{''.join(texts)}{unescape(page.html) if page.data is None else page.data}")


def _has_words(source: str, text: str) -> bool:
    """A value may be put together from several places, and an address is resolved."""
    return is_web(text) or all(letters(word) in source for word in _WORD.findall(normalize("NFKC", text)))


def _quoted(text: str) -> str:
    return repr(text if len(text) <= _QUOTED else f"{text[:_QUOTED]}...")


def labelled_links(page: Page, records: Sequence[LabelledRecord]) -> list[Node]:
    """For each record with a `detail_url`, the link that leads there: its own, or else the page's first."""
    links: dict[str, list[Node]] = {}
    for link in dict.fromkeys(leaf.link for leaf in page.leaves):
        if link is not None and (url := page.link_url(link)):
            links.setdefault(canonical(url), []).append(link)
    found = []
    for record, span in zip(records, locate(page, records), strict=True):
        every = links.get(canonical(record.detail_url), []) if record.detail_url else []
        own = [link for link in every if span and link.start < span.stop and span.start < link.stop]
        found += (own or every)[:1]
    return list(dict.fromkeys(found))


def selector_of(page: Page, nodes: Sequence[Node]) -> str:
    """An XPath that matches just these elements."""
    tree = page.elements.root.getroottree()
    return " | ".join(tree.getpath(page.elements.element(node)) for node in nodes)
