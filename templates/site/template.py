"""A site template: the selectors for one site, and what its pages looked like when they were learned."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from segmenter.settings import StrPath
from segmenter.templates.site.fields import Field
from segmenter.templates.site.records import RecordRule


@dataclass(frozen=True)
class Looks:
    """What shows a change of the site that the selectors would pass over. See docs/site-templates.md."""

    header: tuple[str, ...] = ()
    counts: Mapping[str, int] = field(default_factory=dict)
    markup: tuple[str, ...] = ()
    beside: tuple[str, ...] = ()
    lookalikes: bool = False
    frame: tuple[str, ...] = ()
    frame_texts: int = 0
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
    looks: Looks = field(default_factory=Looks, repr=False)
    learned_from: str = ""
    warnings: tuple[str, ...] = field(default=(), compare=False)  # from learning; the file does not keep them

    def save(self, path: StrPath) -> None:
        """Write the template as JSON."""
        from segmenter.templates.site.storage import save

        save(self, Path(path))

    def xpaths(self) -> dict[str, Any]:
        """The selectors as XPath for lxml and parsel."""
        from segmenter.templates.site.export import xpaths

        return xpaths(self)
