"""How the command scales on JSON in pages, and on many searches in one browser.

    python benchmarks/applications.py [json] [searches]

Each run is a process of its own, against a loopback server. JSON is timed by that process's CPU time. The searches are
timed by the clock, as most of their time is spent waiting for the page. They need Chromium.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from faulty_server import Server
from samples import WORDS, card, framed, title

PAGE_SIZE = 500
SEARCH = """<p><input id=words placeholder=Words> <button id=find>Search</button></p><ul id=hits></ul><script>
document.getElementById('find').onclick = async () =>
  (hits.innerHTML = (await (await fetch('/api?q=' + words.value)).text()) || 'No results')</script>"""


def run(rows: int, *arguments: str) -> tuple[float, float, float]:
    """The seconds on the clock, the CPU's seconds, and the peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        table, start = Path(folder, "out.csv"), time.monotonic()
        with subprocess.Popen([sys.executable, "-m", "segmenter", "extract", *arguments, "-q", "-o", table]) as child:
            _, status, usage = os.wait4(child.pid, 0)
        assert (status, len(table.read_bytes().splitlines())) == (0, rows + 1)
    return time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def json_in_pages() -> None:
    def answer(asked) -> str:
        body = json.loads(asked.body)
        numbers = range(body["offset"], min(body["offset"] + PAGE_SIZE, body["records"]))
        rows = [{"title": title(n), "maker": {"name": WORDS[n % 16]}, "stock": n, "url": f"/item/{n}"} for n in numbers]
        return json.dumps({"total": body["records"], "rows": rows})

    server, sizes = Server({"/": answer}), (10_000, 100_000)
    bodies = (json.dumps({"records": size, "offset": 0}) for size in sizes)
    figures = [
        run(size, server.url, "--post", body, "--pages", "all") for size, body in zip(sizes, bodies, strict=True)
    ]
    for size, (_, seconds, megabytes) in zip(sizes, figures, strict=True):
        print(f"{size:,} records: {seconds:.1f} s, ratio {seconds / figures[0][1]:.1f}, {megabytes:.0f} MB")


def searches() -> None:
    def answer(asked) -> str:
        number = int(asked.fields["q"])
        return "".join(map(card, range(8 * number, 8 * number + 8))) if number <= 20 else ""

    server = Server({"/": framed(SEARCH), "/api": answer})
    one, many = (
        run(8 * count, server.url, "--render", *flags)[0]
        for count, flags in ((1, ["--form", "Words=1"]), (20, ["--each", "Words=1..20"]))
    )
    print(f"1 search: {one:.1f} s; 20 searches: {many:.1f} s, ratio {many / one:.1f}")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("json", "searches"):
        {"json": json_in_pages, "searches": searches}[name]()
