"""The browser's memory and the time of a step, on a list that never ends.

    python benchmarks/endless_list.py [STEPS]

A loopback page adds 100 rows with each press. The run stops at the limit on result pages. It needs Chromium and psutil.
"""

import sys
import time
from pathlib import Path
from statistics import median

import psutil

import segmenter

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from faulty_server import Server
from samples import card, framed

ROWS = 100
SCRIPT = """let page = 0; more.onclick = async () =>
  list.insertAdjacentHTML('beforeend', await (await fetch('/rows?page=' + ++page)).text())"""


def rows(page: int) -> str:
    return "".join(map(card, range(ROWS * page, ROWS * page + ROWS)))


def browser_megabytes() -> float:
    return sum(child.memory_full_info().pss for child in psutil.Process().children(recursive=True)) / 1e6


def main(steps: int) -> None:
    page = framed(f"<ul id=list>{rows(0)}</ul><button id=more>Load more</button><script>{SCRIPT}</script>")
    server = Server({"/": page, "/rows": lambda asked: rows(int(asked.fields["page"]))})
    samples: list[tuple[float, float]] = []
    settings = segmenter.Settings(
        render=True,
        limits=segmenter.Limits(result_pages=steps),
        progress=lambda *_: samples.append((time.monotonic(), browser_megabytes())),
    )
    with segmenter.stream(server.url, pages="all", settings=settings) as run:
        count = sum(1 for _ in run)
    print(f"{count:,} rows; {run.warnings[0]}")
    for quarter in range(4):
        part = samples[quarter * steps // 4 : (quarter + 1) * steps // 4]
        seconds = (part[-1][0] - part[0][0]) / (len(part) - 1)
        print(f"quarter {quarter + 1}: {median(size for _, size in part):.0f} MB, {seconds:.2f} s a step")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
