"""Whether a page is a record's detail page, or something that the site sent in its place."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from segmenter.cues.paging.words import same_list
from segmenter.cues.status.boilerplate import Boilerplate
from segmenter.cues.status.obstacles import is_cut_short, soft_error, why_no_list
from segmenter.cues.status.verdict import ALWAYS, PASSED, Kind, Verdict
from segmenter.page import Page, Span
from segmenter.page.urls import canonical

_ENOUGH_EXAMPLES = 3
_LEAST_CHARACTERS = 4  # a shorter text is on any page by chance
_ECHOED_WORDS = 0.5
_WORDS = re.compile(r"\w{3,}").findall


class DetailCheck:
    """A detail page repeats something of its own record, or at least has the captions of the pages that do."""

    def __init__(self, page: Page, spans: Sequence[Span]) -> None:
        self._page = page
        records = [{leaf.text for leaf in page.leaves[span.start : span.stop]} for span in spans]
        counts = Counter(text for texts in records for text in texts)
        self._boilerplate = Boilerplate(page, page, [Span(spans[0].start, spans[-1].stop)]).texts
        self._own: dict[str, set[str]] = {}  # by link
        self._record_of: dict[str, int] = {}  # the texts that only one record has
        self._titles: set[str] = set()  # those of them that are links
        for number, (span, texts) in enumerate(zip(spans, records, strict=True)):
            rare = {text for text in texts - self._boilerplate if 2 * counts[text] <= max(len(spans), 2)}
            unique = {text for text in rare if counts[text] == 1}  # a town or a subject may be on any page
            self._record_of.update((text, number) for text in unique if len(text) >= _LEAST_CHARACTERS)
            self._titles.update(leaf.text for leaf in page.leaves[span.start : span.stop] if leaf.link)
            for link in {leaf.link for leaf in page.leaves[span.start : span.stop]}:
                if url := page.link_url(link):
                    self._own.setdefault(canonical(url), set()).update(filter(None, unique or rare))
        self._sizes = Counter(self._record_of.values())
        self._captions: Counter[str] = Counter()
        self._others: dict[int, set[str]] = {}  # the addresses of the pages that repeat nothing, by their content
        self._example: Page | None = None
        self._examples = 0

    @property
    def has_peers(self) -> bool:
        return self._examples >= _ENOUGH_EXAMPLES

    def judge(self, url: str, detail: Page) -> Verdict:
        """Unsure if the page repeats nothing of its record: ask `settle` once more pages have been seen."""
        if detail.url != url and same_list(detail.url, self._page.url) and not same_list(url, self._page.url):
            return Verdict(Kind.GONE, "the site answered with the list, so the page is gone", ALWAYS)
        if self._is_cut(detail):
            return Verdict(Kind.UNSURE)
        own = self._own.get(canonical(url))
        if own and (other := self._other_record(own, detail)):
            return Verdict(Kind.SOFT_ERROR, f'the site answered with the page of another record ("{other}")', ALWAYS)
        if own and not _echoes(own, detail):
            self._others.setdefault(self._digest(detail), set()).add(canonical(url))
            return Verdict(Kind.UNSURE)
        if own and not self.has_peers:
            self._examples += 1
            self._example = detail
            self._captions.update(self._content(detail))
        return PASSED

    def settle(self, url: str, detail: Page) -> Verdict:
        if self._is_cut(detail):
            return Verdict(Kind.TRUNCATED, "the page stops in the middle: try later", ALWAYS)
        content = self._content(detail)
        usual = {text for text, count in self._captions.items() if count >= min(self._examples, 2)}
        is_one_for_all = len(self._others.get(self._digest(detail), ())) > 1 and not self._examples
        if soft_error(detail) or is_one_for_all or (self._examples and usual.isdisjoint(content)):
            cause = why_no_list(detail) or "the page shares nothing with its record or with the other detail pages"
            return Verdict(Kind.SOFT_ERROR, cause, ALWAYS)
        return PASSED

    def _other_record(self, own: set[str], detail: Page) -> str | None:
        """A text of the one other record that the page is about. Links do not count: they lead to related records."""
        shown = {leaf.text for leaf in detail.leaves if leaf.link is None}
        if any(len(text) >= _LEAST_CHARACTERS for text in own & shown):
            return None
        hits = shown & self._record_of.keys()
        headings = {detail.text_of(node) for node in detail.find("h1")} & hits & self._titles
        records = Counter(self._record_of[text] for text in hits)
        number, count = records.most_common(1)[0] if records else (0, 0)
        is_most_of_one = count > 1 and 2 * count > max(self._sizes[number], len(hits))
        texts = headings or {text for text in hits if is_most_of_one and self._record_of[text] == number}
        return max(texts, key=len)[:80] if texts else None

    def _is_cut(self, detail: Page) -> bool:
        """Whether it ends in mid-tag, or lacks the end that a whole peer has. Some sites never close their pages."""
        if self._example is None and detail.html.rstrip().endswith(">"):
            return False
        return is_cut_short(detail, self._example or self._page) and is_cut_short(detail)

    def _digest(self, detail: Page) -> int:
        """The same for two pages that say the same. In JSON the keys alone do not tell."""
        return hash(frozenset(self._content(detail)) if detail.data is None else detail.html)

    def _content(self, detail: Page) -> set[str]:
        if isinstance(detail.data, dict):
            return set(detail.data)
        return {leaf.text for leaf in detail.leaves if leaf.text} - self._boilerplate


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
