"""Features of the page as a whole: whether it is the kind that has a list (left open in Shen 2005, 6.2)."""

from __future__ import annotations

import re

import numpy as np

from segmenter.solvers.tree.batch import ClusterBatch, Features

_SLUG = re.compile(r"(?:[^\W\d]+[-_]){3}|\d{5}(?:\.\w+|/)?$")
_SERIAL = re.compile(r"id=\d{4,}(?:&|$)", re.IGNORECASE)
_OF_A_LIST = re.compile(r"page|start|offset|sort|order|search|query|\bq=", re.IGNORECASE)


def page_kind(batch: ClusterBatch) -> Features:
    """The same for all clusters of a page, so these only weigh them against the answer "no list"."""
    address, _, query = batch.outline.page.url.partition("?")
    path = address.partition("//")[2].partition("/")[2]
    values = {
        "address_of_one_thing": bool(_SLUG.search(path) or (_SERIAL.search(query) and not _OF_A_LIST.search(query))),
        "size": np.log(len(batch.leaves)),
    }
    return {name: np.full(len(batch.clusters), float(value)) for name, value in values.items()}
