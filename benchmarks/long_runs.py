"""How the command's CPU time and peak memory grow with many sources and many tracked rows, and what tracking adds.

    python benchmarks/long_runs.py [sources] [tracking]

Each run is a process of its own, on a saved site. A tracked night has one row in a hundred changed.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from samples import ORIGIN, detail_pages, listing, save

PAGE = 500  # rows


def measure(*arguments):
    with subprocess.Popen([sys.executable, "-m", "segmenter", "extract", "-q", *map(str, arguments)]) as child:
        _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def report(label, small, large):
    times = f"{small[0]:6.1f} s {large[0]:6.1f} s  ratio {large[0] / small[0]:5.1f}"
    print(f"{label:28} {times}  {small[1]:4.0f} MB {large[1]:4.0f} MB")


def sources(folder):
    lists = {f"/list/{n}": listing(range(8 * n, 8 * n + 8)) for n in range(1000)}
    for label, pages, flags in (("lists", lists, []), ("as details", detail_pages(range(1000)), ["--as-details"])):
        site, figures = save(folder / label, pages), []
        for count in (100, 1000):
            (folder / "list.txt").write_text("\n".join(ORIGIN + path for path in list(pages)[:count]))
            figures.append(measure(f"@{folder / 'list.txt'}", "--saved", site, "-o", folder / "out.csv", *flags))
        report(f"100, 1,000 {label}", *figures)


def tracking(folder):
    figures = {"untracked": [], "first night": [], "later night": []}
    for count in (10_000, 100_000):
        last = count // PAGE - 1
        pages = {
            f"/list?page={n}": listing(range(PAGE * n, PAGE * n + PAGE), f"/list?page={n + 1}" * (n < last))
            for n in range(last + 1)
        }
        flags = [f"{ORIGIN}/list?page=0", "--saved", save(folder / "site", pages), "-o", folder / "out.csv"]
        figures["untracked"].append(measure(*flags, "--pages", "all"))
        figures["first night"].append(measure(*flags, "--track", folder / f"{count}.sqlite"))
        save(folder / "site", {path: html.replace("00.50", "00.75") for path, html in pages.items()})
        figures["later night"].append(measure(*flags, "--track", folder / f"{count}.sqlite"))
    for label, own in figures.items():
        report(f"10,000, 100,000: {label}", *own)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["sources", "tracking"]:
        with tempfile.TemporaryDirectory() as scratch:
            {"sources": sources, "tracking": tracking}[name](Path(scratch))
