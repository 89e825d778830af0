"""The table as the output file has it, and the page's other lists."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from html import escape

from segmenter.pipeline.results import Record
from segmenter.report.markup import badge, grid, mark, note, row, short, value
from segmenter.report.runs import Run

_CELL_CHARACTERS, _SAMPLE_CHARACTERS = 60, 110
_OTHER_LISTS = 10


def main_tables(runs: Sequence[Run]) -> Iterator[str]:
    """A tab for each different table. The one that is most nearly right is open."""
    alike: dict[object, list[Run]] = {}
    for run in runs:
        if run.result.records:
            rows = tuple(tuple(record.to_dict().items()) for record in run.result)
            alike.setdefault((run.found.spans, rows), []).append(run)
    if not alike:
        return
    best = max(alike.values(), key=lambda own: own[0].score.f if own[0].score else 0)
    yield '<div class="tables"><h2>The table</h2>'
    for own in alike.values():
        first = own[0]
        names = escape(", ".join(run.name for run in own)) + (f" {mark(first.score.f == 1)}" if first.score else "")
        yield f'<input type="radio" name="table" id="table-{first.position}"{" checked" if own is best else ""}>'
        yield f'<label for="table-{first.position}"{" hidden" if len(runs) == 1 else ""}>{names}</label>'
        header = row(["#", *map(escape, first.result[0].to_dict())], "th")
        yield f'<div class="scroll"><table class="records">{header}{"".join(_rows(first))}</table></div>'
    yield note("Choose a row to see its text on the page. Point at a shortened value for all of it.") + "</div>"


def example_flags(records: Sequence[Record]) -> Iterator[str]:
    """The flag that teaches each column as it is, for the user to change."""
    rows = [record.to_dict() for record in records]
    if not rows:
        return
    firsts = {name: text for own in reversed(rows) for name, text in own.items() if text and name != "page_url"}
    yield "<h2>To correct a column</h2>"
    yield note("Give its flag to segmenter extract, with the name that you want and a value as it should be.")
    yield grid(
        ["flag"], ([f"<code>{escape(_option(name, firsts[name]))}</code>"] for name in rows[0] if name in firsts)
    )


def _option(name: str, text: str) -> str:
    is_long = len(text) > _CELL_CHARACTERS and " " in text
    start = text[:_CELL_CHARACTERS].rpartition(" ")[0] or text[:_CELL_CHARACTERS]
    return f"--example {shlex.quote(f'{name}={start}...' if is_long else f'{name}={text}')}"


def _rows(run: Run) -> Iterator[str]:
    places = enumerate(run.found.spans)  # the records are those of the spans, less any repeats
    for record in run.result:
        place = next(place for place, span in places if run.page.text(*span) == record.text)
        number = run.numbers[place]
        link = f'<a href="#{run.anchor(number)}"'
        verdict = mark(place in run.score.right) if run.score else ""
        cells = (value(text or "", _CELL_CHARACTERS) for text in record.to_dict().values())
        own = "".join(f'<td>{link} tabindex="-1" dir="auto">{cell}</a></td>' for cell in cells)
        yield f'<tr class="{run.key(number)}"><td>{link}>{badge(number)}{verdict}</a></td>{own}</tr>'


def other_tables(run: Run) -> Iterator[str]:
    """The first rows of each table that `tables` adds."""
    for name, table in list(run.result.tables.items())[1:]:
        place = f"Inside the table {table.parent}" if table.parent else "Beside the main list"
        rows = ([value(text or "", _CELL_CHARACTERS) for text in record.to_dict().values()] for record in table)
        yield f"<h2>The table {escape(name)}</h2>" + note(f"{place}. These are its first {len(table)} row(s).")
        yield grid(map(escape, table.header), rows)


def other_lists(run: Run, *, alone: bool) -> Iterator[str]:
    """In a comparison, a list's flags name its method too."""
    lists = run.result.lists[:_OTHER_LISTS]
    if all(found.segmentation.spans == run.found.spans for found in lists):
        return
    method = "" if alone else f"--method {run.name.replace('-literal', ' --literal')} "
    rows = (
        [
            f"<code>{escape(method)}--list {number}</code>",
            str(len(spans)),
            f"{found.confidence:.2f}",
            short(found.page.text(*spans[0]), _SAMPLE_CHARACTERS),
            "the table above" if spans == run.found.spans else "",
        ]
        for number, found in enumerate(lists, 1)
        if (spans := found.segmentation.spans)
    )
    yield f"<h2>The lists that {'were found' if alone else f'{escape(run.name)} found'}</h2>"
    yield note("Give a list's flag to segmenter extract to make it the table.")
    yield grid(["flag", "records", "confidence", "first record", ""], rows)
