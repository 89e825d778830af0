"""The flags that several commands share, and the arguments that they stand for."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from segmenter.commands.console import progress
from segmenter.errors import UsageError
from segmenter.settings import HMM_ENGINES, LINKAGES, METHODS, VARIANTS, Limits, Settings, require_choice

if TYPE_CHECKING:
    from segmenter.evaluation.cases import Case, LabelledList

Command = TypeVar("Command", bound=Callable[..., Any])
Flags = dict[str, Any]  # by the names of their parameters
PATH = click.Path(path_type=Path)
_LIMITS = [limit.name for limit in fields(Limits)]


def _group(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


method = click.option(
    "--method", type=click.Choice(METHODS), default="auto", show_default=True, help="How to find the records."
)
methods = click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help=f"{', '.join(VARIANTS)} or all; one of the ablations, as in csp-no-markup, or ablations. Repeat it, or use "
    "commas.",
)
literal = click.option("--literal", is_flag=True, help="With csp, hmm or tree: the method as published.")
details = click.option("--details", is_flag=True, help="Add the fields of each record's detail page.")
list_number = click.option("--list", "list_number", type=int, metavar="N", help="Take the Nth best list on the page.")
report = click.option(
    "--report", type=PATH, metavar="FILE.html", help="Write a page that shows how the records were found."
)
strict = click.option("--strict", is_flag=True, help="Write the rows, but exit with 5 if there is a warning.")
post = click.option(
    "--post", metavar="JSON|@FILE", help="Send this body to the source. --each fills in {NAME} in its texts."
)

tuning = _group(
    click.option("--hmm-engine", type=click.Choice(HMM_ENGINES), help="The library that runs the HMM."),
    click.option("--model", type=PATH, metavar="FILE", help="Classifiers from 'segmenter train'."),
    click.option("--linkage", type=click.Choice(LINKAGES), help="How the tree method joins clusters."),
    click.option("--limit", "limits", multiple=True, metavar="NAME=N", help=f"Change a limit: {', '.join(_LIMITS)}."),
    click.option("-q", "--quiet", is_flag=True, help="Print no progress and no summary."),
)

# All that says how to reach a source's list. `arguments_of` turns these into the library's arguments.
reaching = _group(
    click.option(
        "--form", multiple=True, metavar="NAME=VALUE", help="Fill in the page's search form and send it first."
    ),
    click.option("--within", metavar="SELECTOR", help="Look for the list only inside this CSS selector or XPath."),
    click.option("--links", metavar="SELECTOR", help="The links that lead to the detail pages, as CSS or XPath."),
    click.option("--url", metavar="URL", help="Where a file or standard input came from, to resolve its links."),
    click.option("--encoding", metavar="NAME", help="Read pages in this encoding, whatever they declare."),
    click.option("--saved", type=PATH, metavar="PATH", help="Read pages from this saved site, WARC or HAR file."),
    click.option(
        "--save", type=PATH, metavar="DIR", help="Keep every page here; a rerun fetches only what is missing."
    ),
    click.option("--render", is_flag=True, help="Run each page's scripts in Chromium first."),
    click.option("--browser", type=PATH, metavar="PROGRAM", help="The Chromium or Chrome for --render."),
    click.option(
        "--delay",
        type=float,
        metavar="SECONDS",
        help="The least time between requests to one host.  [default: 0.5, and 0 on loopback]",
    ),
    click.option(
        "--concurrency", type=int, metavar="N", help=f"The most requests in flight.  [default: {Settings.concurrency}]"
    ),
    click.option(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help=f"The deadline for each download.  [default: {Settings.timeout:g}]",
    ),
    click.option(
        "--retries", type=int, metavar="N", help=f"How often to repeat a failed request.  [default: {Settings.retries}]"
    ),
    click.option("--header", "headers", multiple=True, metavar="'NAME: VALUE'", help="Send this to the start host."),
    click.option("--cookies", type=PATH, metavar="FILE", help="A cookies.txt, as browsers export it."),
    click.option("--login", metavar="URL", help="Log in first, by the form on this page."),
    click.option(
        "--login-form", multiple=True, metavar="NAME=VALUE", help="A field of that form; env:NAME reads a variable."
    ),
    click.option("--proxy", metavar="URL", help="Send requests through this proxy."),
    click.option("--allow-host", "allow_hosts", multiple=True, metavar="HOST", help="Follow links to this host too."),
    click.option("--ignore-robots", is_flag=True, help="Fetch what robots.txt forbids; for sites that allow you to."),
    tuning,
)
tables = click.option(
    "--tables", is_flag=True, help="Also give the lists beside the main one, and those inside records."
)
as_details = click.option("--as-details", is_flag=True, help="Each source is one record's own page, and gives one row.")
examples = click.option(
    "--example",
    "examples",
    multiple=True,
    metavar="NAME=VALUE",
    help="Teach a column by a value that some record shows. End a long text with ... after its first words.",
)
columns = click.option(
    "--columns", metavar="a,b,new=old", help="Keep just these columns, in this order, under these names."
)
sources = _group(click.argument("source", nargs=-1, required=True), reaching)
cases = click.argument("cases", nargs=-1, required=True, type=PATH)


@contextmanager
def arguments_of(flags: Flags) -> Iterator[dict[str, Any]]:
    """The library's keyword arguments that a command's flags stand for, with progress shown meanwhile."""
    from segmenter.pipeline.query import Query

    values = _parsed(flags)
    arguments = {item.name: values[item.name] for item in fields(Query) if item.name in values}
    with settings_of(flags) as settings:
        yield {**arguments, "source": _source(flags["source"], flags["url"], settings), "settings": settings}


@contextmanager
def settings_of(flags: Flags) -> Iterator[Settings]:
    """The settings that a command's flags stand for, with progress shown meanwhile."""
    values = _parsed(flags)
    given = {item.name: values[item.name] for item in fields(Settings) if values.get(item.name) is not None}
    with progress(flags["quiet"]) as show:
        yield Settings(**given, robots=not flags.get("ignore_robots"), progress=show)


def input_files(flags: Flags) -> list[tuple[str, Path]]:
    """What a command reads, and must not write over."""
    from segmenter.pipeline import query

    return [*query.input_files(_parsed(flags)), *flags.get("case_files", ())]


def take_case(folder: str, flags: Flags) -> tuple[Case, LabelledList]:
    """A labelled case and the list page of it that --url names. The flags are pointed at its saved site."""
    from segmenter.evaluation.cases import files_of, load_cases

    if any(flags[name] for name in ("saved", "save", "form")):
        raise UsageError("a labelled case has its own saved pages: leave out --saved, --save and --form")
    case, *others = load_cases([folder])
    if others:
        raise UsageError(
            f"{folder} holds {len(others) + 1} cases: name one, or score them all with 'segmenter evaluate'"
        )
    labelled = next((own for own in case.lists if flags["url"] in (None, own.url)), None)
    if labelled is None:
        raise UsageError(f"--url must be one of the case's list pages: {', '.join(own.url for own in case.lists)}")
    flags.update(saved=case.saved, url=None, case_files=[*files_of([case])])
    return case, labelled


def method_names(given: Sequence[str], default: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(name.strip() for names in given for name in names.split(","))) or list(default)


def _source(source: str | Sequence[str], url: str | None, settings: Settings) -> Any:
    from segmenter.page.urls import is_web
    from segmenter.pipeline.searches.sources import read_file, read_page

    if not isinstance(source, str):
        if len(source) == 1:
            return _source(source[0], url, settings)
        if url is not None or "-" in source:
            raise UsageError(f"{'--url' if url else '- for standard input'} takes one source, not {len(source)}")
        return list(source)
    if url is not None and (source.startswith("@") or Path(source).is_dir()):
        raise UsageError("--url takes one source, not a folder or a file of addresses")
    if url is not None and (is_web(source) or not is_web(url)):
        raise UsageError("--url takes the http or https address that a file or standard input came from")
    if source == "-":
        return read_page(sys.stdin.buffer, "standard input", url or "", settings)
    return read_file(Path(source), settings, url) if url else source


def _parsed(flags: Flags) -> Flags:
    """The flags, with those that have a syntax of their own as the library takes them."""
    return {name: _PARSERS[name](value) if name in _PARSERS else value for name, value in flags.items()}


def _pairs(written: Iterable[str], usage: str, separator: str = "=") -> dict[str, list[str]]:
    """The values that are given for each name."""
    values: dict[str, list[str]] = {}
    for text in written:
        name, found, value = text.partition(separator)
        if not found or not name.strip():
            raise UsageError(f"a name or its '{separator}' is missing: write {usage}")  # the value may be a secret
        values.setdefault(name.strip(), []).append(value)
    return values


def _single_pairs(written: Iterable[str], usage: str) -> dict[str, str] | None:
    """For a flag that takes each name once."""
    pairs = _pairs(written, usage)
    for name, values in pairs.items():
        if len(values) > 1:
            raise UsageError(f"{name!r} is given {len(values)} times: write {usage} once for each name")
    return {name: value for name, (value,) in pairs.items()} or None


def _each(written: Iterable[str]) -> dict[str, str] | None:
    return _single_pairs((f"@={text}" if text.startswith("@") else text for text in written), "--each NAME=VALUES")


def _examples(written: Iterable[str]) -> dict[str, list[str]] | None:
    """A shell that knows no single quotes, as on Windows, passes them on."""
    bare = (text[1:-1] if len(text) > 1 and text[0] == text[-1] == "'" else text for text in written)
    return _pairs(bare, "--example NAME=VALUE") or None


def _form(written: Iterable[str]) -> dict[str, str | list[str]] | None:
    pairs = _pairs(written, "--form NAME=VALUE")
    return {name: values if len(values) > 1 else values[0] for name, values in pairs.items()} or None


def _headers(written: Iterable[str]) -> dict[str, str]:
    return {name: values[-1].strip() for name, values in _pairs(written, "--header 'NAME: VALUE'", ":").items()}


def _limits(written: Iterable[str]) -> Limits:
    limits: dict[str, Any] = {}
    for name, (*_, value) in _pairs(written, "--limit NAME=N").items():
        key = name.replace("-", "_")
        require_choice("limit", key, _LIMITS)
        try:
            limits[key] = float(value) if key == "solver_seconds" else int(value.replace(",", ""))
        except ValueError as error:
            raise UsageError(f"the limit {key} takes a number, not {value!r}") from error
    return Limits(**limits)


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "each": _each,
    "examples": _examples,
    "form": _form,
    "headers": _headers,
    "limits": _limits,
    "login_form": partial(_single_pairs, usage="--login-form NAME=VALUE"),
    "narrow": partial(_single_pairs, usage="--narrow NAME=VALUES"),
    "pages": lambda pages: int(pages) if pages.isdecimal() else pages,
}
