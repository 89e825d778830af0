"""Each feature's CPU time as a ratio to a plain run that writes CSV, through the command and through Python.

python benchmarks/features.py [FEATURE ...]

The inputs are generated catalogues. Each figure is the least of a few runs. Python's leave out the imports.
"""

import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from memory import URL, write_site

import segmenter
from segmenter.output.destinations import FORMATS

SIZES = (20, 500)
COMMAND_RUNS, PYTHON_RUNS = 1, 3
JOBS = 10  # of the batch
_ROW = re.compile(r'<a href="(/plant/\d+)">([^<]+)</a></h3><p>([^<]+)<p>([^<]+)')


class Feature(NamedTuple):
    words: list[object]
    call: Callable[[], object] | None


def features(folder: Path, size: int) -> Iterator[tuple[str, Callable[[], Feature]]]:
    """Each gives its command and its call anew, with files that do not exist yet."""
    site, numbers = folder / "site", count()
    write_site(site, size)
    rows = _ROW.findall((site / f"{size}.html").read_text(encoding="utf-8"))
    data, jobs, template, seen = (folder / name for name in ("list.json", "jobs.jsonl", "template.json", "seen.db"))
    data.write_text(json.dumps([dict(zip(("url", "title", "grower", "price"), row, strict=True)) for row in rows]))
    jobs.write_text("\n".join(json.dumps({"name": f"job{n}", "source": URL, "saved": str(site)}) for n in range(JOBS)))
    segmenter.learn(URL, saved=site).save(template)
    segmenter.extract(URL, saved=site, track=seen)
    source = [URL, "--saved", site]

    def new(suffix: str) -> Path:
        return folder / f"{next(numbers)}.{suffix}"

    def table(*words: object, to: str = "csv", types: bool = False, **arguments: Any) -> Feature:
        def call() -> None:
            segmenter.extract(URL, saved=site, **arguments).save(new(to), to, types=types)

        return Feature(["extract", *source, *words, "--format", to, "-o", new(to)], call)

    yield "plain", table
    yield from ((name, partial(table, to=name)) for name in FORMATS if name != "csv")
    yield "--types", partial(table, "--types", to="jsonl", types=True)
    yield "--example", partial(table, "--example", f"grower={rows[1][2]}", examples={"grower": rows[1][2]})
    yield "--tables", partial(table, "--tables", to="sqlite", tables=True)
    yield "--details", partial(table, "--details", details=True)
    yield "--template", partial(table, "--template", template, template=template)
    yield "--track, first run", lambda: table("--track", new("db"), track=new("db"))
    yield "--track, no change", partial(table, "--track", seen, track=seen)
    from_json = ["extract", data, "-o"]
    yield "JSON source", lambda: Feature([*from_json, new("csv")], lambda: segmenter.extract(data).save(new("csv")))
    learn, compare = partial(segmenter.learn, URL, saved=site), partial(segmenter.compare, URL, saved=site)
    yield "learn", lambda: Feature(["learn", *source, "-o", new("json")], lambda: learn().save(new("json")))
    yield "compare", lambda: Feature(["compare", *source], compare)
    yield f"batch of {JOBS}", lambda: Feature(["batch", jobs, "-o", new("out"), "--workers", 1], None)


def command_seconds(feature: Feature) -> float:
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([sys.executable, "-m", "segmenter", *map(str, feature.words)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{feature.words}: {done.stderr}")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start


def python_seconds(feature: Feature) -> float:
    start = time.process_time()
    if feature.call is None:
        return 0
    feature.call()
    return time.process_time() - start


def main() -> None:
    heads = [f"{way}, {size}" for way in ("Command", "Python") for size in SIZES]
    print(f"| Feature | {' | '.join(heads)} |\n|---|{'--:|' * len(heads)}")
    ways = (command_seconds, COMMAND_RUNS), (python_seconds, PYTHON_RUNS)
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        sized = [dict(features(Path(folder), size)) for folder, size in zip((small, large), SIZES, strict=True)]
        plain: list[float] = []
        for name in ["plain", *(sys.argv[1:] or list(sized[0])[1:])]:
            more = 0 if plain else 2
            times = [min(way(one[name]()) for _ in range(runs + more)) for way, runs in ways for one in sized]
            if plain:
                cells = [f"{own / base:.1f}" if own else "" for own, base in zip(times, plain, strict=True)]
            else:
                plain, cells = times, [f"{1000 * own:.0f} ms" for own in times]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
