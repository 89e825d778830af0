"""The parts of a site's records that it takes several records to see."""

from __future__ import annotations

from collections.abc import Sequence

from segmenter.templates.fields.read.captions import read_caption_rows, split_at_captions
from segmenter.templates.fields.read.option_rows import Choices, fold_options
from segmenter.templates.fields.read.pieces import RecordPieces


class RecurringParts:
    """It keeps what each batch has shown, so that a last page with one record is read as the others were."""

    def __init__(self) -> None:
        self._caption_rows: set[str] = set()
        self._inner_captions: set[tuple[str, str]] = set()
        self._choices: Choices = {}

    def read(self, records: Sequence[RecordPieces]) -> None:
        """Rearrange the records' pieces by their rows of captions, the captions in their texts, and their options."""
        read_caption_rows(records, self._caption_rows)
        split_at_captions(records, self._inner_captions)
        fold_options(records, self._choices)
