"""Whether a page is a record's detail page, or something that the site sent in its place."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from segmenter.cues.paging.words import same_list
from segmenter.cues.status.obstacles import is_cut_short, trouble, why_no_list
from segmenter.page import Page, Span
from segmenter.page.urls import canonical

ENOUGH_EXAMPLES = 3
_LEAST_CHARACTERS = 4  # a shorter text is on any page by chance
_ECHOED_WORDS = 0.5
_WORDS = re.compile(r"\w{3,}").findall


class DetailCheck:
    """A detail page repeats something of its record, or at least has the captions of the pages that do."""

    def __init__(self, page: Page, spans: Sequence[Span]) -> None:
        self._page = page
        records = [{leaf.text for leaf in page.leaves[span.start : span.stop]} for span in spans]
        counts = Counter(text for texts in records for text in texts)
        outside = (*page.leaves[: spans[0].start], *page.leaves[spans[-1].stop :])
        self._frame = {leaf.text for leaf in outside}
        self._own: dict[str, set[str]] = {}
        for span, texts in zip(spans, records, strict=True):
            rare = {text for text in texts - self._frame if 2 * counts[text] <= max(len(spans), 2)}
            own = {text for text in rare if counts[text] == 1} or rare  # a town or a subject may be on any page
            for link in {leaf.link for leaf in page.leaves[span.start : span.stop]}:
                if url := page.link_url(link):
                    self._own.setdefault(canonical(url), set()).update(filter(None, own))
        self._captions: Counter[str] = Counter()
        self._others: dict[int, set[str]] = {}  # the addresses of the pages that repeat nothing, by their content
        self._example: Page | None = None
        self.examples = 0

    def is_its_own(self, url: str, detail: Page) -> bool:
        """Whether the page plainly belongs to the record. If not, ask `fault` once more pages have been seen."""
        if self._is_the_list(url, detail) or self._is_cut(detail):
            return False
        own = self._own.get(canonical(url))
        if not own or _echoes(own, detail):
            if own and self.examples < ENOUGH_EXAMPLES:
                self.examples += 1
                self._example = detail
                self._captions.update(self._content(detail))
            return True
        self._others.setdefault(hash(frozenset(self._content(detail))), set()).add(canonical(url))
        return False

    def fault(self, url: str, detail: Page) -> str | None:
        if self._is_the_list(url, detail):
            return "the site answered with the list, so the page is gone"
        if self._is_cut(detail):
            return "the page stops in the middle: try later"
        content = self._content(detail)
        usual = {text for text, count in self._captions.items() if count >= min(self.examples, 2)}
        is_alike = not usual.isdisjoint(content)
        is_one_for_all = len(self._others.get(hash(frozenset(content)), ())) > 1 and not self.examples
        if trouble(detail) or is_one_for_all or (self.examples and not is_alike):
            return why_no_list(detail) or "the page shares nothing with its record or with the other detail pages"
        return None

    def _is_the_list(self, url: str, detail: Page) -> bool:
        return detail.url != url and same_list(detail.url, self._page.url) and not same_list(url, self._page.url)

    def _is_cut(self, detail: Page) -> bool:
        """Some sites never close their detail pages, so it takes a whole one to compare with, or a broken end."""
        if self._example is None and detail.html.rstrip().endswith(">"):
            return False
        return is_cut_short(detail, self._example or self._page) and is_cut_short(detail)

    def _content(self, detail: Page) -> set[str]:
        if isinstance(detail.data, dict):
            return set(detail.data)
        return {leaf.text for leaf in detail.leaves if leaf.text} - self._frame


def _echoes(own: set[str], detail: Page) -> bool:
    if any(leaf.text in own and len(leaf.text) >= _LEAST_CHARACTERS for leaf in detail.leaves):
        return True
    titles = " ".join(map(detail.source_text, detail.find("title")))
    shown = (detail.html if detail.data is not None else f"{titles} {detail.text()}").casefold()
    words = set(_WORDS(shown))
    for text in map(str.casefold, own):
        parts = _WORDS(text)
        is_one_word = text.isascii() and text.isalpha()  # which any prose may have
        if len(text) >= _LEAST_CHARACTERS and text in (titles.casefold() if is_one_word else shown):
            return True
        if len(parts) > 1 and sum(part in words for part in parts) > _ECHOED_WORDS * len(parts):
            return True
    return False
