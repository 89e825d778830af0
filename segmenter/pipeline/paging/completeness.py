"""Whether a run has read everything. It ends without a warning only when it has reason to think so."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from segmenter.cues.paging.extent import cap_notice, has_counted_grid, total_rows
from segmenter.errors import ResultWarning, SegmenterError
from segmenter.page.urls import canonical
from segmenter.pipeline.paging.seen_records import Novelty, SeenRecords
from segmenter.pipeline.reading.result_page import ResultPage

_NARROW = "split the search with `narrow`"
_SHIFTED = "if the list shifted, others may be missing"
_RENDER = '`Settings(render=True)` and `pages="all"`'


class End(Enum):
    LAST_PAGE = auto()  # nothing leads on
    ASKED = auto()  # the pages asked for were read, and there are more
    UNWORKED = auto()  # a control leads on, and the run cannot work it
    UNFOLLOWED = auto()  # JSON has a sign of more, and no call has brought it
    UNSURE = auto()  # the pager leads on, but to nothing new
    FAILED = auto()


class Ending(NamedTuple):
    kind: End
    reason: str
    error: SegmenterError | None = None


def _total_on(page: ResultPage) -> int | None:
    return (page.paging and page.paging.total) or total_rows(page.document, page.spans_in_document)


class RowCount:
    """What has been read, beside what the site says there is."""

    def __init__(self, first: ResultPage, seen: SeenRecords) -> None:
        self.first = self.last = first
        self.seen = seen
        self.keys = {first.request.key, canonical(first.document.url)}  # of the requests for the pages
        self._sizes = [len(first.spans)] * 2  # of the first page of the present chain, and of the latest
        self._is_even = True  # every page before the latest was of one size
        self._repeats = 0  # records that were dropped, as an earlier page had them
        self._doubtful = 0  # records that were kept, though an earlier page may have had them
        self._may_have_shifted = False
        self.count = len(first.spans)
        self.pages = 1
        self.skipped: list[str] = []  # the pages or the records that lie between two pages that were read
        self.gaps = 0  # scrolls after which no row was left of those before

    def add(self, novelty: Novelty, size: int, *, starts_chain: bool = False) -> None:
        """A page that adds `size` rows to the list."""
        self.pages += 1
        self.count += len(novelty.new)
        self._repeats += size - len(novelty.new)
        self._doubtful += novelty.doubtful
        self._may_have_shifted = self._may_have_shifted or novelty.may_have_shifted
        if starts_chain:
            self._sizes, self._is_even = [size, size], True
        else:
            self._is_even = self._is_even and self._sizes[0] == self._sizes[1]
            self._sizes[1] = size

    @cached_property
    def total(self) -> int | None:
        return _total_on(self.first)

    @property
    def has_total(self) -> bool:
        """Whether the run has just as many rows as the site says there are."""
        return self.count == self.total

    @property
    def is_done(self) -> bool:
        """Whether it has the total, or the latest page was short of the size of all before. Then "next" is idle."""
        return self.has_total or (self._is_even and self._sizes[1] < self._sizes[0] and self.count >= (self.total or 0))

    def exceeds(self, cap: int) -> bool:
        """Whether the first page says that the search has more results than a site gives that stops at `cap`."""
        return (self.total or 0) > cap or self._cap_notice(cap) is not None

    def warnings(self, ending: Ending) -> Iterator[ResultWarning]:
        is_main_list = not self.first.query.list_number
        total = (self.total or _total_on(self.last)) if is_main_list else None  # some state it from page 2 on
        is_short = (total or 0) > self.count
        short = f"the page states {total:,} results, but the table has {self.count:,}" if is_short else ""
        if ending.kind is End.FAILED:
            yield ResultWarning("page-failed", f"{ending.reason}, so the table is incomplete: {ending.error}")
        elif ending.kind is End.ASKED:
            text = f'{short or "the list goes on"}: more result pages exist, and `pages="all"` reads them'
            yield ResultWarning("more-pages", text)
        elif ending.kind is End.UNWORKED:
            render = "" if self.first.document.rendered else f"try {_RENDER}, or "
            text = f"{short or 'the list goes on'}: {ending.reason}; {render}name its control with `next`"
            yield ResultWarning("unworked-control", text)
        elif ending.kind is End.UNFOLLOWED:
            text = f"{short or 'the list may go on'}: {ending.reason}, and no way to the next page was found"
            yield ResultWarning("unworked-control", f"{text}; put its paging parameter in the address or in `post`")
        elif short:
            is_grid = not self.first.document.rendered and has_counted_grid(self.first.document)
            scroll = f"scroll its grid with {_RENDER}, or " if is_grid else ""
            yield ResultWarning("capped", f"{short}: {ending.reason}; if the site caps its searches, {scroll}{_NARROW}")
        elif is_main_list and (notice := self._cap_notice(self.count)):
            yield ResultWarning("capped", f'the site caps this search ("{notice}"): {_NARROW}')
        elif ending.kind is End.UNSURE:
            yield ResultWarning("unsure-end", f"the list may go on: {ending.reason}; check its last page in a browser")
        if self.skipped and not self.has_total:
            more = f" and {len(self.skipped) - 1:,} more stretch(es)" if self.skipped[1:] else ""
            text = f"the pager skipped {self.skipped[0]}{more}, so rows are missing: name its control with `next`"
            yield ResultWarning("pages-skipped", text)
        if self._repeats:
            yield ResultWarning("repeats", f"{self._repeats:,} record(s) came twice and were kept once: {_SHIFTED}")
        # Repeats must not make up a stated total. But where one page has equal rows, those on two are no sign of any.
        if (self._doubtful and not self.seen.has_equal_rows) or (self._may_have_shifted and not self.has_total):
            text = f"{self._doubtful:,} row(s) look like rows of an earlier page, and were kept"
            if total:
                text += f", so {self.count - self._doubtful:,} of the {total:,} stated results are distinct"
            yield ResultWarning("repeats", f"{text}: {_SHIFTED}")
        if self.gaps and not self.has_total:
            yield ResultWarning("unsure-end", "the grid jumped while it was scrolled, so rows may be missing")

    def _cap_notice(self, count: int) -> str | None:
        """Some sites say so only where the list stops."""
        pages = (self.first,) if self.last is self.first else (self.first, self.last)
        notices = (cap_notice(page.document, spans, count) for page in pages if (spans := page.spans_in_document))
        return next(filter(None, notices), None)
