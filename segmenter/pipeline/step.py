"""One result page as a run has read it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from segmenter.cues.status.obstacles import why_no_list
from segmenter.errors import ResultWarning
from segmenter.page import Segmentation
from segmenter.pipeline.readers import Reader
from segmenter.pipeline.reading.tabulating import Row
from segmenter.pipeline.result_page import ResultPage
from segmenter.settings import SOLVERS
from segmenter.web.site import Site


@dataclass(frozen=True)
class Step:
    """`rows` has the text and the cells of the records that no earlier page had."""

    current: ResultPage
    segmentation: Segmentation
    rows: list[tuple[str, Row]]
    refusal: ResultWarning | None = None  # why the page is not the list, whatever repeats on it

    @cached_property
    def why_empty(self) -> ResultWarning | None:
        """What the page is, if it has no records and is plainly not a page of results."""
        if self.segmentation.spans or self.segmentation.method == "json":
            return None
        return self.refusal or why_no_list(self.current.whole)

    @classmethod
    def read(cls, current: ResultPage, reader: Reader, site: Site) -> Step:
        """An interrupt among the detail pages halts the site, and the page is read with those that have arrived."""
        try:
            return cls.of(current, *reader.read(current))
        except KeyboardInterrupt:
            if site.is_halted or not current.query.details or current.query.method in SOLVERS:  # they need them all
                raise
            site.halt()
        return cls.of(current, *reader.read(current))

    @classmethod
    def of(cls, current: ResultPage, segmentation: Segmentation, rows: list[Row]) -> Step:
        texts = (current.page.text(*span) for span in segmentation.spans)
        return cls(current, segmentation, list(zip(texts, rows, strict=True)))
