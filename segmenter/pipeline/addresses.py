"""Addresses as a table may show them. Tables are passed on, so they hold no key and no session id."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote, unquote

from segmenter.lazy import regex
from segmenter.page.urls import is_web
from segmenter.passwords import TOKEN, TOKEN_NAME, without_parameters, without_secrets

_PARAMETER = regex(r"[?&;]([^?&;=#/]+)=([^?&;#/]+)")
_NAMES_A_SESSION = re.compile(r"sess|sid$|^s$|auth|token|ticket", re.IGNORECASE).search


class PublicAddresses:
    """Takes out what is a secret by its name, and the tokens that the run has found to be one.

    A record's own id may look like a token, and stand in a cookie too. But it is not in the links of other records.
    """

    def __init__(self) -> None:
        self._tokens: set[str] = set()

    def learn(self, page_url: str, urls: Iterable[str | None], secrets: Sequence[str]) -> None:
        """From one result page's address and detail links, and the values of the run's cookies and headers."""
        links = list(dict.fromkeys(filter(None, urls)))
        if links == [page_url]:  # it is one record's own page, whose address has that record's id
            return
        pairs = _PARAMETER.findall(page_url)
        self._tokens.update(value for name, value in pairs if TOKEN_NAME(name) and TOKEN.fullmatch(value))
        named = [value for link in links[1:2] for name, value in _PARAMETER.findall(link) if _NAMES_A_SESSION(name)]
        sent = [quote(token, safe="%") for secret in secrets for token in TOKEN.findall(unquote(secret))]
        for token in filter(TOKEN.fullmatch, [*named, *sent]):
            if sum(token in link for link in [*links, page_url]) > max(len(links) // 2, 1):
                self._tokens.add(token)

    def public(self, value: str) -> str:
        """An address without its secrets, or any other value as it is."""
        if not is_web(value) or " " in value:
            return value
        return self.in_text(value)

    def in_text(self, text: str) -> str:
        """A message, with the secrets taken out of the addresses that it quotes."""
        text = without_secrets(text)
        for token in (re.escape(token) for token in self._tokens if token in text):
            text = without_parameters(text, rf"[^?&;=#/\s]+=[^?&;#/\s]*{token}[\w%=+.~-]*")
            text = re.sub(rf"(?<!/)/[^/?#\s]*{token}[^/?#\s]*", "", text)
        return text
