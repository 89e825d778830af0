"""Features of the page as a whole: whether it is the kind that has a list (left open in Shen 2005, 6.2)."""

from __future__ import annotations

import re

import numpy as np

from segmenter.cues.status import page_kinds
from segmenter.cues.status.notices import Notices
from segmenter.cues.status.searches import query_words
from segmenter.page import Page
from segmenter.solvers.clusters import ClusterBatch, Features

_SLUG = re.compile(r"(?:[^\W\d]+[-_]){3}|\d{5}(?:\.\w+|/)?$")
_SERIAL = re.compile(r"id=\d{4,}(?:&|$)", re.IGNORECASE)
_OF_A_LIST = re.compile(r"page|start|offset|sort|order|search|query|\bq=", re.IGNORECASE)
_HEADLINE = 20  # characters


def page_kind(batch: ClusterBatch) -> Features:
    """These only weigh a page's clusters against the answer "no list"."""
    page = batch.outline.page
    address, _, query = page.url.partition("?")
    path = address.partition("//")[2].partition("/")[2]
    is_search, headings = bool(query_words(page)), [page.text_of(node) for node in page.find("h1")]
    values = {
        "address_of_one_thing": bool(_SLUG.search(path) or (_SERIAL.search(query) and not _OF_A_LIST.search(query))),
        "named_for_heading": page_kinds.is_named_for_its_heading(page),
        "headline": np.log1p(max(map(len, headings), default=0) // _HEADLINE),
        "is_search": is_search,
        "says_one_thing": page_kinds.says_one_thing(page),
        "article_tags": page_kinds.has_article_tags(page),
        "says_not_found": page_kinds.says_not_found(page),
        "says_service": page_kinds.says_service_page(page),
        "says_none": batch.notices.no_results,
        "states_total": bool(batch.notices.total),
        "size": np.log(len(batch.leaves)),
    }
    features = {name: np.full(len(batch.clusters), float(value)) for name, value in values.items()}
    return features | {"stray": (batch.sizes == 1) & (not batch.is_answer)}


def answers_a_search(page: Page, notices: Notices) -> bool:
    """Whether anything says that the page answers a question. If not, a block with no like is seldom a list of one."""
    asks = bool(query_words(page)) or _OF_A_LIST.search(page.url.partition("//")[2].partition("/")[2]) is not None
    return asks or bool(notices.total) or page_kinds.is_directory(page)
