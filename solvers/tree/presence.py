"""Features of the page as a whole: whether it is the kind that has a list (left open in Shen 2005, 6.2)."""

from __future__ import annotations

import re

import numpy as np

from segmenter.cues.page_kinds import says_not_found, says_one_thing
from segmenter.solvers.tree.batch import ClusterBatch, Features
from segmenter.solvers.tree.context import query_words

_SLUG = re.compile(r"(?:[^\W\d]+[-_]){3}|\d{5}(?:\.\w+|/)?$")
_SERIAL = re.compile(r"id=\d{4,}(?:&|$)", re.IGNORECASE)
_OF_A_LIST = re.compile(r"page|start|offset|sort|order|search|query|\bq=", re.IGNORECASE)


def page_kind(batch: ClusterBatch) -> Features:
    """The same for all clusters of a page, so these only weigh them against the answer "no list"."""
    page = batch.outline.page
    address, _, query = page.url.partition("?")
    path = address.partition("//")[2].partition("/")[2]
    values = {
        "address_of_one_thing": bool(_SLUG.search(path) or (_SERIAL.search(query) and not _OF_A_LIST.search(query))),
        "is_search": bool(query_words(page)),
        "says_one_thing": says_one_thing(page),
        "says_not_found": says_not_found(page),
        "says_none": batch.notices.no_results,
        "states_total": bool(batch.notices.total),
        "size": np.log(len(batch.leaves)),
    }
    return {name: np.full(len(batch.clusters), float(value)) for name, value in values.items()}
