"""Paid entries, which copy the records' markup but say what they are."""

from __future__ import annotations

import re

from segmenter.cues.controls.links import is_sponsored
from segmenter.page import Leaf

_PAID = re.compile(
    r"(?-i:Ad)|advertisement|sponsored|promoted|anzeige|gesponsert|sponsorisé|patrocinado|реклама|スポンサー|广告|광고",
    re.IGNORECASE,
).fullmatch
_LONGEST = len("advertisement")


def says_paid(leaf: Leaf) -> bool:
    return (len(leaf.text) <= _LONGEST and _PAID(leaf.text) is not None) or bool(leaf.link and is_sponsored(leaf.link))
