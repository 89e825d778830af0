"""A tracked run: the records that differ from the stored ones."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import fields, replace
from datetime import UTC, datetime
from pathlib import Path

from msgspec import structs

from segmenter.errors import FetchError, InputError, UsageError
from segmenter.output.table import URL_COLUMNS
from segmenter.pipeline.query import Query
from segmenter.pipeline.results import ChosenRecord, Outcome, Record, Result
from segmenter.pipeline.streams import Stream
from segmenter.templates.selectors.examples import letters
from segmenter.templates.site import SiteTemplate, load
from segmenter.templates.site.storage import as_json, from_json
from segmenter.tracking.changes import Matching, differences, link_of
from segmenter.tracking.database import About, Database, TrackedRow, Update
from segmenter.tracking.guards import claim_save_folder, digest, require_same_search, search_of, sources_of
from segmenter.tracking.layouts import TemplateKeeper

CHANGE, BEFORE = "change", "before"
# These cast no doubt on whether every row was read. After any other warning, no row is removed.
_HARMLESS = frozenset(
    "detail-failed example-ambiguous example-missed low-confidence no-address no-detail-fields no-detail-links "
    "no-results other-method save-failed single-hit template-gap template-repaired weak-evidence".split()
)


class TrackedStream(Stream):
    """Its rows come once the whole list is read. The file is updated when they are used up."""

    def __init__(self, query: Query) -> None:
        self._database: Database | None = None
        self._commits = True
        self._first_page: Result | None = None
        self.update: Update | None = None
        super().__init__(query)
        self.chosen_header = None

    def postpone_commit(self) -> None:
        self._commits = False

    def commit(self) -> None:
        if self._database is not None and self.update is not None:
            self._database.commit(self.update)
        self.close()

    def close(self) -> None:
        super().close()
        if self._database is not None:
            self._database.close()
            self._database = None

    def collect(self) -> Result:
        return Result.of(self, list(self))

    def first_page(self) -> Result:
        return self._first_page or Result.of(self, [])

    def _read(self) -> Generator[Record, None, None]:
        assert self._query.track is not None
        database = self._database = Database(Path(self._query.track))
        try:
            night = _Night(self._query, database)
            with closing(Stream(night.query, night)) as run:
                try:
                    night.read(run)
                finally:
                    vars(self).update((item.name, getattr(run, item.name)) for item in fields(Outcome))
                self._first_page = run.first_page()
            records, self.update = night.changes(self)
            yield from records
            if self._commits and self.update is not None:
                database.commit(self.update)
        except BaseException:
            self.update = None
            database.close()
            raise
        if self._commits:
            database.close()


class _Night:
    """One run against the stored rows. It is the pipeline's `Tracker`."""

    def __init__(self, query: Query, database: Database) -> None:
        self._asked = query
        self._about = about = database.about
        require_same_search(query, about, database.path)
        claim_save_folder(query, about, database.path)
        given = query.template
        if given is not None and not isinstance(given, SiteTemplate):
            given = load(given)
        self._taught_by = _taught_by(query, given) or about.taught_by
        if self._taught_by == about.taught_by:  # the stored template has learned all that they teach
            given, query = None, replace(query, examples=None)
        stored = from_json(about.template, f"the template in {database.path}") if about.template else None
        pages = "all" if query.pages == 1 and not query.as_details else query.pages
        query = replace(query, pages=pages, columns=None, track=None, key=None, refetch=False)
        self.query = replace(
            query, method="auto", literal=False, within=None, list_number=None, links=None, template=None, examples=None
        )
        self._retaught = set(query.read_examples)
        self._stored = database.current_rows()
        self._keeper = keeper = TemplateKeeper(query, self.query, given or stored, about, self._stored)
        self.locate, self.adopt, self.adopt_pages = keeper.locate, keeper.adopt, keeper.adopt_pages
        self._comparer = keeper.comparer
        self._by_content: defaultdict[tuple[str, ...], list[TrackedRow]] | None = None
        self._rows: list[TrackedRow] = []
        self._texts: dict[TrackedRow, str] = {}
        self._detail_columns: set[str] = set()
        self._run: Outcome = Outcome()

    def needs_details(self, record: Record) -> bool:
        """Whether the row is new, or the list says something else of it than on the night its page was read."""
        if self._asked.refetch or not self._stored:
            return True
        if self._by_content is None:
            self._by_content = defaultdict(list)
            for old in self._stored:
                self._by_content[self._comparer.content(old)].append(old)
        row, listed = self._row_of(record), self._comparer.listed
        alike = (old for old in self._by_content.get(self._comparer.content(row), ()) if link_of(old) == link_of(row))
        return not any(
            old.has_details and not any(differences(old.cells, row.cells, listed, self._comparer)) for old in alike
        )

    def read(self, run: Stream) -> None:
        self._run, self._keeper.public = run, run.addresses.public
        keys: set[tuple[str, ...]] = set()
        for record in run:
            if not self._rows:
                self._require_columns(run.columns)
            self._rows.append(row := self._row_of(record))
            self._texts[row] = record.text
            self._detail_columns.update(record.detail_fields)
            if (key := self._key) and self._detail_columns.isdisjoint(key):
                _require_own_key(row, key, keys)
        run.warn(self._keeper.warnings)

    def changes(self, outcome: Outcome) -> tuple[list[Record], Update | None]:
        """The records to give and what to store. `outcome` gets their header."""
        is_complete = all(warning.code in _HARMLESS for warning in outcome.warnings)
        if not self._rows and not (is_complete and self._about.runs):
            if outcome.failed or self._about.runs:
                raise FetchError(f"nothing was stored: {'; '.join(outcome.warnings)}")
            return [], None
        columns = list(dict.fromkeys([*self._about.columns, *(outcome.columns if self._rows else ())]))
        chosen = self._asked.chosen_columns or {name: name for name in (*columns, *URL_COLUMNS)}
        chosen = {f"listed_{new}" if new in (CHANGE, BEFORE) else new: old for new, old in chosen.items()}
        header = (CHANGE, *chosen, BEFORE)
        outcome.chosen_header, outcome.columns = list(header), [name for name in header if name not in URL_COLUMNS]
        outcome.search_columns = [new for new, old in chosen.items() if old in outcome.search_columns]
        outcome.is_tracked = True
        update = Update(self._next_about(columns, is_complete=is_complete))
        changes = list(self._compared(update, chosen, is_complete=is_complete))
        kinds = [kind for kind, _, _ in changes]
        counts = ", ".join(f"{kinds.count(kind):,} {kind}" for kind in ("new", "changed", "removed"))
        outcome.notes.append(f"{counts}, of {len(self._rows):,} rows read")
        return [self._record(header, chosen, *change) for change in changes], update

    def _compared(
        self, update: Update, chosen: Mapping[str, str], *, is_complete: bool
    ) -> Iterator[tuple[str, TrackedRow, str]]:
        matching = self._matched()
        new_names = {old: new for new, old in chosen.items()}
        names = [name for name in new_names if name not in self._retaught]
        appeared = dict.fromkeys(self._appeared(), "")
        for row in self._rows:
            if (old := matching.pairs.get(row)) is None:
                update.new.append(row)
                yield "new", row, ""
                continue
            cells = appeared | old.cells
            changed = list(differences(cells, row.cells, names, self._comparer)) if row.cells != cells else []
            changed = [name for name in changed if not self._is_reread(name, cells[name], row)]
            before = [f"{new_names[name]}: {cells[name]}" for name in changed]
            is_relinked = self._key and matching.link(row) != matching.link(old)
            if is_relinked and "detail_url" in names and not self._keeper.is_redesigned:
                before.append(f"{new_names['detail_url']}: {old.detail_url or ''}")
            row.id, row.cells = old.id, old.cells | row.cells
            row.has_details = row.has_details or (old.has_details and not changed)
            if structs.astuple(row) != structs.astuple(old):
                update.rewritten.append(row)
            if before:
                update.changed.append(row.id)
                yield "changed", row, "; ".join(before)
        searches = {self._search_of(search.values) for search in self._run.searches} or {"{}"}
        gone = [old for old in matching.gone if old.search in searches]
        if gone and not is_complete:
            self._run.notes.append(f"{len(gone):,} stored row(s) were not seen, and stay, as the run is not complete")
        for old in gone if is_complete else ():
            update.removed.append(old.id)
            yield "removed", old, ""

    def _appeared(self) -> list[str]:
        """The new columns that are no new design's: the old one holds, and a few rows have gained a mark or a note."""
        names = set(self._run.columns) - {*self._about.columns, *self._detail_columns} if self._keeper.holds else ()
        return [name for name in names if 2 * sum(bool(row.cells.get(name)) for row in self._rows) <= len(self._rows)]

    def _is_reread(self, name: str, old: str, row: TrackedRow) -> bool:
        """Whether a repaired template misses the stored value, while the record still shows it."""
        key = letters(old)
        return name in self._keeper.doubted and key in letters(self._texts[row]) and key not in letters(row.cells[name])

    def _matched(self) -> Matching:
        matching, key = Matching(self._rows, self._stored), self._key
        if not key:
            matching.by_link_and_content(self._comparer, is_redesigned=self._keeper.is_redesigned)
            return matching
        if not self._detail_columns.isdisjoint(key):  # a row whose page was not read has its key from the stored one
            unread = Matching([row for row in self._rows if not row.has_details], self._stored)
            unread.by_link_and_content(self._comparer, is_redesigned=False)
            for row, old in unread.pairs.items():
                row.cells |= {name: old.cells.get(name, "") for name in key if name in self._detail_columns}
            keys: set[tuple[str, ...]] = set()
            for row in self._rows:
                _require_own_key(row, key, keys)
        matching.by_key(key)
        return matching

    def _row_of(self, record: Record) -> TrackedRow:
        """What is not known of the record is left out, so that it keeps its stored value."""
        has_details = any(record.detail_fields.values())
        cells = record.fields | record.detail_fields if has_details else dict(record.fields)
        if record.detail_url == record.page_url and not self._asked.as_details:  # a search's only hit
            cells = {name: value for name, value in cells.items() if value}
        search = self._search_of({name: record.fields[name] for name in self._run.search_columns})
        if "detail_url" in self._key:
            cells["detail_url"] = record.detail_url or ""
        return TrackedRow(search, cells, record.detail_url, record.page_url, has_details)

    def _search_of(self, values: Mapping[str, str]) -> str:
        names = self._run.search_columns
        own = {name: values.get(name, values.get(name.removeprefix("search_"), "")) for name in names}
        return json.dumps(own, ensure_ascii=False, sort_keys=True) if own else "{}"

    def _record(
        self, header: tuple[str, ...], chosen: Mapping[str, str], kind: str, row: TrackedRow, before: str
    ) -> Record:
        cells = {**row.cells, "detail_url": row.detail_url or "", "page_url": row.page_url}
        parts: tuple[dict[str, str], dict[str, str]] = {CHANGE: kind}, {}
        for new, old in chosen.items():
            if new not in URL_COLUMNS:
                parts[old in self._detail_columns][new] = cells.get(old, "")
        text = self._texts.get(row) or " ".join(filter(None, row.cells.values()))
        return ChosenRecord(text, parts[0] | {BEFORE: before}, row.detail_url, parts[1], row.page_url, header)

    @property
    def _key(self) -> Sequence[str]:
        chosen = self._asked.chosen_columns or {}
        return [chosen.get(name, name) for name in self._asked.key or ()]

    def _require_columns(self, columns: Sequence[str]) -> None:
        known = [*dict.fromkeys([*columns, *self._about.columns]), *URL_COLUMNS]
        for argument, names in (("columns", (self._asked.chosen_columns or {}).values()), ("key", self._key)):
            if unknown := [name for name in names if name not in known or (argument, name) == ("key", "page_url")]:
                raise UsageError(f"`{argument}` names no column {unknown[0]!r}: choose among {', '.join(known)}")
        if lost := [name for name in self._key if name not in (*columns, *URL_COLUMNS)]:
            raise InputError(f"the column {lost[0]!r} of `key` is no longer on the site, so nothing was stored")

    def _next_about(self, columns: Sequence[str], *, is_complete: bool) -> About:
        about, template = self._about, self._keeper.template
        return About(
            search_of(self._asked),
            sources_of(self._asked),
            as_json(template) if template else "",
            self._taught_by,
            list(columns),
            sorted(self._comparer.ranked),
            about.runs + 1,
            about.complete_runs + (is_complete and not self._run.failed),
            datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S"),
        )


def _require_own_key(row: TrackedRow, key: Sequence[str], seen: set[tuple[str, ...]]) -> None:
    values = tuple(row.cells.get(name, "") for name in key)
    if (row.search, *values) in seen:
        shown = ", ".join(f"{name}={value!r}" for name, value in zip(key, values, strict=True))
        raise UsageError(f"`key` does not tell the rows apart, as two have {shown}: add a column to it")
    seen.add((row.search, *values))


def _taught_by(query: Query, template: SiteTemplate | None) -> str:
    examples = {name: [example.text for example in own] for name, own in query.read_examples.items()}
    return digest([examples, template and as_json(template)]) if examples or template else ""
