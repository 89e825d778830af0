"""What a tracked run refuses before its first request."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path

from segmenter.errors import InputError, UsageError, cause_of
from segmenter.page import Page
from segmenter.page.urls import canonical, is_web
from segmenter.passwords import without_secrets
from segmenter.pipeline.addresses import PublicAddresses
from segmenter.pipeline.query import Query
from segmenter.tracking.database import About
from segmenter.web.store.saved import INDEX, JOURNAL

_CLAIM = ".tracking"  # in a `save` folder: which night of which file its pages are of


def search_of(query: Query) -> dict[str, object]:
    """The arguments that say which list it is. The values of `each` may change from night to night."""
    given = {"form": query.form, "post": query.post}
    return {
        **{name: digest(value) for name, value in given.items() if value is not None},  # they may hold a secret
        "each": sorted(query.each or ()),
        "details": query.details,
        "as_details": query.as_details,
        "list_number": query.list_number,
        "follow": len(query.follow_levels),
    }


def sources_of(query: Query) -> list[str]:
    return [_public(source.url if isinstance(source, Page) else os.fspath(source)) for source in query.sources]


def require_same_search(query: Query, about: About, path: Path) -> None:
    """Sources may come and go, but one must stay. A file may have another name each night."""
    if not about.runs:
        return
    own = sources_of(query)
    are_files = not any(map(is_web, [*own, *about.sources]))
    if not are_files and set(own).isdisjoint(about.sources):
        raise UsageError(f"{path} tracks another search, that of {about.sources[0]}: give this one a file of its own")
    search = search_of(query)
    if other := next((name for name in {**search, **about.search} if search.get(name) != about.search.get(name)), None):
        raise UsageError(f"{path} tracks another search, which differs in `{other}`: give this one a file of its own")


def claim_save_folder(query: Query, about: About, path: Path) -> None:
    """Saved pages never expire, so a folder serves only to resume the night that it was begun for."""
    if query.save is None:
        return
    folder, night = Path(query.save), digest([str(path.resolve()), about.complete_runs])
    try:
        is_ours = (folder / _CLAIM).is_file() and (folder / _CLAIM).read_bytes() == night.encode()
        has_pages = (folder / JOURNAL).exists() or ((folder / INDEX).exists() and (folder / INDEX).stat().st_size > 8)
        if has_pages and not is_ours:
            raise UsageError(f"{folder} has the pages of a finished run, which never expire: give `save` a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _CLAIM).write_text(night, encoding="ascii")
    except OSError as error:
        raise InputError(f"cannot save to {folder} ({cause_of(error)}): give a folder that can be written") from error


def _public(source: str) -> str:
    if not is_web(source):
        return Path(source).name
    addresses = PublicAddresses()
    addresses.learn(source, (), ())
    return canonical(without_secrets(addresses.public(source)))


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:32]
