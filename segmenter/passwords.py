"""Keeping the `user:password@` of a URL out of all that a run shows or stores."""

from __future__ import annotations

import re

_USER_INFO = re.compile(r"(?<=://)[^/?#\s]*@")
# As typed, a password may hold a space, a slash or a "#", and the scheme may be missing or mistyped.
_AS_TYPED = re.compile(r"^(\s*(?:[\w+.-]+:/+|https?[:;]?/+|))[^/\\:\s]+:(?![\\/]|\d+[/?#]).*@", re.DOTALL)


def without_password(text: str) -> str:
    """The text with `user:password@` taken out of its URLs."""
    return _USER_INFO.sub("", text) if "@" in text else text


def quotable(typed: str) -> str:
    """What was given as one address and is none, without whatever may be a password in it."""
    return without_password(_AS_TYPED.sub(r"\1", typed))
