"""A site template: the selectors for one site, and what its pages looked like when they were learned."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from segmenter.settings import StrPath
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
    frame: tuple[str, ...] = ()
    frame_texts: Count = 0
    links: str = ""
    notice: bool = False


@dataclass(frozen=True)
class SiteTemplate:
    """Give it, or the file that `save` writes, to `extract` as `template`."""

    records: RecordRule
    columns: tuple[Field, ...]
    detail_link: Field | None = None
    detail_fields: tuple[Field, ...] = ()
    pager: str | None = None
    baseline: Baseline = field(default_factory=Baseline, repr=False)
    learned_from: str = ""
    warnings: tuple[str, ...] = field(default=(), compare=False)  # from learning; the file does not keep them
    unfold: bool = False  # whether the tabs and folded panels of detail pages are read

    def save(self, path: StrPath) -> None:
        """Write the template as JSON."""
        from segmenter.templates.site.storage import save

        save(self, Path(path))

    def xpaths(self) -> dict[str, Any]:
        """The selectors as XPath for lxml and parsel."""
        from segmenter.templates.site.export import xpaths

        return xpaths(self)
