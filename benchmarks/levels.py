"""What `--tables` costs, and the time and the peak memory of a run as its categories or its child rows grow.

    python benchmarks/levels.py [PERMITS]

Each run is a process of its own against a loopback register, and the seconds are that process's CPU time.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from faulty_server import Server
from listings import items
from permits import card, framed, notices, site, table


def measure(routes: dict[str, str], flags: list[str], file: str, rows: int) -> tuple[float, float]:
    server = Server(routes)
    with tempfile.TemporaryDirectory() as folder:
        words = [f"{server.url}/permits", "--pages", "all", *flags, "-q", "-o", f"{folder}/out.jsonl"]
        with subprocess.Popen([sys.executable, "-m", "segmenter", "extract", *words]) as child:
            _, status, usage = os.wait4(child.pid, 0)
        assert (status, len(Path(folder, file).read_bytes().splitlines())) == (0, rows)
    server.stop()
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def with_payments(permits: int, *flags: str) -> tuple[float, float]:
    counts = [(1, 0, 4, 12, 3)[number % 5] for number in range(permits)]
    routes, paid = site(counts, 20, on_page=lambda _, rows: f"<h2>Payments</h2>{table(rows)}", aside=notices())
    wanted = ("out.payments.jsonl", len(paid)) if flags else ("out.jsonl", permits)
    return measure(routes, ["--details", *flags], *wanted)


def with_categories(count: int) -> tuple[float, float]:
    routes = {f"/ward/{n}": framed(f"Ward {n}", "".join(map(card, items(8, n)))) for n in range(count)}
    links = "".join(f'<li><a href="/ward/{n}">Ward {n}</a></li>' for n in range(count))
    return measure(
        routes | {"/permits": framed("Wards", f"<ul>{links}</ul>")}, ["--follow", "auto"], "out.jsonl", 8 * count
    )


def main(size: int) -> None:
    runs = {
        f"{size:,} permits": with_payments(size),
        f"{size:,} permits, --tables": with_payments(size, "--tables"),
        f"{10 * size:,} permits": with_payments(10 * size),
        f"{10 * size:,} permits, --tables": with_payments(10 * size, "--tables"),
        f"{size // 2:,} categories": with_categories(size // 2),
        f"{5 * size:,} categories": with_categories(5 * size),
    }
    print(f"{'run':26} seconds  peak MB")
    for name, (seconds, megabytes) in runs.items():
        print(f"{name:26} {seconds:7.1f} {megabytes:8.0f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
