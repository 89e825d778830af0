"""Features of the page as a whole: whether it is the kind that has a list (left open in Shen 2005, 6.2)."""

from __future__ import annotations

import re
from math import log, log1p
from urllib.parse import parse_qsl

import numpy as np

from segmenter.cues.markup import regions
from segmenter.cues.status import page_kinds
from segmenter.cues.status.notices import Notices
from segmenter.cues.status.page_kinds import query_words
from segmenter.lazy import regex
from segmenter.page import Page
from segmenter.page.tokens import words
from segmenter.solvers.clusters import ClusterBatch, Features

_SLUG = regex(r"(?:[^\W\d]+[-_]){3}|\d{5}(?:\.\w+|/)?$")
_SERIAL = regex(r"id=\d{4,}(?:&|$)", re.IGNORECASE)
_OF_A_LIST = regex(r"page|start|offset|sort|order|search|query|\bq=", re.IGNORECASE)
_QUANTITY = re.compile(r"quantity|^qty", re.IGNORECASE).search
_OF_RESULTS = re.compile(r"result|search|sorry|such|recherche|busca|búsq|поиск", re.IGNORECASE).search
_NEAR = 3  # leaves
_HEADLINE = 20  # characters


def page_kind(batch: ClusterBatch) -> Features:
    """These only weigh a page's clusters against the answer "no list"."""
    page = batch.outline.page
    address, _, query = page.url.partition("?")
    path = address.partition("//")[2].partition("/")[2]
    headings = [page.text_of(node) for node in page.find("h1")]
    quantities = [node for node in page.find("input") if _QUANTITY(node.attrs.get("name", ""))]
    values = {
        "address_of_one_thing": bool(_SLUG.search(path) or (_SERIAL.search(query) and not _OF_A_LIST.search(query))),
        "named_for_heading": page_kinds.is_named_for_its_heading(page),
        "headline": log1p(max(map(len, headings), default=0) // _HEADLINE),
        "is_search": bool(batch.outline.query),
        "says_one_thing": page_kinds.says_one_thing(page),
        "article_tags": page_kinds.has_article_tags(page),
        "says_not_found": page_kinds.says_not_found(page),
        "says_service": page_kinds.says_service_page(page),
        "says_none": batch.notices.no_results,
        "states_total": bool(batch.notices.total),
        "takes_comments": bool(page.find("textarea")),
        "sells_one_thing": 0 < len(quantities) <= 2,
        "has_next": "next" in [node.attrs.get("rel") for node in page.find("link") + page.find("a")],
        "is_home": not path and not query,
        "size": log(len(batch.leaves)),
    }
    columns = np.outer([*values.values()], np.ones(len(batch.clusters)))
    return dict(zip(values, columns, strict=True), stray=(batch.sizes == 1) & (not batch.is_answer))


def answers_a_search(page: Page, notices: Notices) -> bool:
    """Whether anything says that the page answers a question. Only then may one block be its list."""
    if notices.total or query_words(page) or _OF_A_LIST.search(page.url.partition("//")[2].partition("/")[2]):
        return True
    names = {name for name, _ in parse_qsl(page.url.partition("?")[2])}
    controls = page.find("input", "select") if names else []
    is_filled_in = any(node.attrs.get("name") in names and node.attrs.get("type") != "hidden" for node in controls)
    return is_filled_in or page_kinds.is_directory(page)


def denies_a_section(page: Page, notices: Notices) -> bool:
    """Whether "no results" stands under a heading of its own, as one section's answer and not as the page's."""
    if not notices.no_results:
        return False
    hints = regions.of_nodes(page)
    before = [leaf for leaf in page.leaves[max(notices.leaves[0] - _NEAR, 0) : notices.leaves[0]] if leaf.text]
    if not before or hints[before[-1].node.index] & (regions.HEADING | regions.TITLE) != regions.HEADING:
        return False
    return not _OF_RESULTS(before[-1].text) and set(query_words(page)).isdisjoint(words(before[-1].text))
