"""Features of the page as a whole: whether it is the kind that has a list (left open in Shen 2005, 6.2)."""

from __future__ import annotations

import re

import numpy as np

from segmenter.page import Node
from segmenter.solvers.tree import hints
from segmenter.solvers.tree.batch import Batch, Features
from segmenter.solvers.tree.context import pager_leaves, query_words

_ONE_THING = re.compile(r"\b(?:single|postid|detail|product-view|product_view|page-product|node-type)", re.IGNORECASE)
_MANY_THINGS = re.compile(r"archive|categor|search|result|list|blog\b|collection|tag\b", re.IGNORECASE)
_SLUG = re.compile(r"(?:[^\W\d]+[-_]){3}|\d{5}(?:\.\w+|/)?$")


def page_kind(batch: Batch) -> Features:
    """The same for all clusters of a page, so these only weigh them against the answer "no list"."""
    page = batch.outline.page
    found: dict[str, list[Node]] = {"body": [], "input": [], "link": [], "meta": [], "textarea": []}
    for node in page.find(*found):
        found[node.tag].append(node)
    body = " ".join(f"{node.attrs.get('class', '')} {node.attrs.get('id', '')}" for node in found["body"])
    declared = [node.attrs.get("content", "") for node in found["meta"] if node.attrs.get("property") == "og:type"]
    path = page.url.partition("?")[0].partition("//")[2].partition("/")[2]
    title = batch.lengths[batch.leaf_hints & hints.TITLE > 0].sum()
    values = {
        "states_total": bool(batch.notices.total),
        "has_pager": pager_leaves(batch).sum() > 1,
        "has_next": any(node.attrs.get("rel") == "next" for node in found["link"]),
        "has_query": bool(query_words(page)),
        "has_password": any(node.attrs.get("type") == "password" for node in found["input"]),
        "has_textarea": bool(found["textarea"]),
        "declares_one_thing": any(kind.lower().startswith(("article", "product")) for kind in declared),
        "named_one_thing": bool(_ONE_THING.search(body)),
        "named_many_things": bool(_MANY_THINGS.search(body)),
        "address_of_one_thing": bool(_SLUG.search(path)),
        "title_length": np.log1p(min(title, 100)),
        "size": np.log(len(batch.leaves)),
    }
    return {name: np.full(len(batch.clusters), float(value)) for name, value in values.items()}
