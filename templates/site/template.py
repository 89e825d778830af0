"""A site template: the selectors for one site, and what its pages looked like when they were learned."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta, Struct

from segmenter.templates.selectors.fields import Field
from segmenter.templates.selectors.records import RecordRule

Count = Annotated[int, Meta(ge=0)]


class Baseline(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What the learned page had, for the drift checks to compare with. The file calls it `looks`."""

    header: tuple[str, ...] = ()
    counts: dict[str, Count] = {}
    markup: tuple[str, ...] = ()
    beside: tuple[str, ...] = ()
    lookalikes: bool = False
    frame: tuple[str, ...] = ()  # as versions 1 and 2 stored it; loading turns it into `boilerplate`
    boilerplate: tuple[str, ...] = ()
    frame_texts: Count = 0
    links: str = ""
    notice: bool = False
    lines: Count = 0
    captions: tuple[str, ...] | None = None
    detail_captions: tuple[str, ...] | None = None


@dataclass(frozen=True)
class TemplateParts:
    """What a site template holds. docs/site-templates.md describes each part."""

    records: RecordRule | None  # a template for pages that are each one record's own has none
    columns: tuple[Field, ...]
    detail_link: Field | None = None
    detail_fields: tuple[Field, ...] = ()
    pager: str | None = None
    baseline: Baseline = field(default_factory=Baseline, repr=False)
    learned_from: str = ""
    warnings: tuple[str, ...] = field(default=(), compare=False)  # from learning; the file does not keep them
    unfold: bool = False  # whether the tabs and folded panels of detail pages are read
    reveal: str | None = None  # a selector for what is read although the page hides it
    first: tuple[str, ...] = ()  # the names of the columns that come first
    json: bool = False  # whether the records are the members of an array, to which `records.path` is a JSON Pointer
