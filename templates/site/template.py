"""A site template: the selectors for one site, and what its pages looked like when they were learned."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated, Literal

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


class Items(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How the records of one of the other tables are known: by their table's header, or by their markup."""

    header: tuple[str, ...] = ()
    path: tuple[str, ...] = ()  # down to a record's first element: each tag, with its classes after spaces
    texts: tuple[str, ...] = ()  # the places in that element of the texts that most have
    siblings: Annotated[int, Meta(ge=1)] = 1  # the most that make one record


class TableTemplate(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A table beside the main one, or inside the records or the detail pages of its `parent`."""

    name: str
    place: Literal["page", "record", "detail"]
    items: tuple[Items, ...]
    columns: tuple[Field, ...]
    parent: str | None = None
    heading: str = ""
    detail_link: Field | None = None
    replaces: tuple[str, ...] = ()  # the parent's columns that have nothing else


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
    tables: tuple[TableTemplate, ...] | None = None  # if it was learned with `tables`; parents come first

    @property
    def list_fields(self) -> list[Field]:
        """The columns, and the detail link."""
        return [field for field in (*self.columns, self.detail_link) if field]
