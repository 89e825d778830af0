"""Keeping the passwords, keys and session ids of URLs out of all that a run shows."""

from __future__ import annotations

import re

_USER_INFO = re.compile(r"(?<=://)[^/?#\s]*@")
# As typed, a password may hold a space, a slash or a "#", and the scheme may be missing or mistyped.
_AS_TYPED = re.compile(r"^(\s*(?:[\w+.-]+:/+|https?[:;]?/+|))[^/\\:\s]+:(?![\\/]|\d+[/?#]).*@", re.DOTALL)
TOKEN = re.compile(r"(?=[\w%.~-]*\d)(?=[\w%.~-]*[a-zA-Z])[\w%.~-]{12,}", re.ASCII)
_TOKEN_NAMES = r"(?:\w+[-_.])?(?:key|token|auth|appid|secret|sig|signature|credentials?)"
TOKEN_NAME = re.compile(_TOKEN_NAMES, re.IGNORECASE).fullmatch  # a secret, or else a record's own id
_SECRET = (
    r"(?:(?:x[-_])?api[-_]?(?:key|token|secret)|(?:access|auth|bearer|private|user|subscription|app|wskey)[-_]?(?:token|key)"
    r"|client[-_]?secret|passw(?:or)?d|(?:%24%24|\$\$)app_token|phpsessid|jsessionid|aspsessionid\w*|oscsid|zenid|cfid"
    r"|cftoken|wskey)=[^&#\s;?/]*[^&#\s;?/:,]|(?:sess(?:ion)?[-_]?(?:id)?|sid|s)=(?=\w*[a-z])(?=\w*\d)[a-z\d]{24,}"
)
_SESSION_STEP = re.compile(r"/\((?:[SAF]\([\w-]{20,}\))+\)")  # ASP.NET's, where it has no cookie
_may_have_secret = re.compile(r"=|/\(").search


def without_password(text: str) -> str:
    """The text with `user:password@` taken out of its URLs."""
    return _USER_INFO.sub("", text) if "@" in text else text


def quotable(typed: str) -> str:
    """What was given as one address and is none, without whatever may be a password in it."""
    return without_password(_AS_TYPED.sub(r"\1", typed))


def without_secrets(text: str) -> str:
    """The text with passwords, keys and session ids taken out of its URLs. Never request such a URL."""
    text = without_password(text)
    if "://" not in text or not _may_have_secret(text):
        return text
    return without_parameters(_SESSION_STEP.sub("", text), _SECRET)


def without_parameters(text: str, pattern: str) -> str:
    """The text without the `name=value` pairs of its URLs that match."""
    inner = rf"(?i);(?:{pattern})(?![^?&;#/\s])|&(?:{pattern})(?![^&#\s:,])|(?<=\?)(?:(?:{pattern})&)+"
    return re.sub(rf"(?i)\?(?:{pattern})(?![^#\s:,])", "", re.sub(inner, "", text))
