"""The time and the peak memory of `extract --each`, as the number of searches grows.

    python benchmarks/many_searches.py [SEARCHES ...]

A loopback register has names with no hit, one hit and several in turn. Each size runs in a process of its own, and the
seconds are that process's CPU time. The time of a search leaves out the start of the command.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from faulty_server import Server
from register import Register, contracts

HITS = (0, 1, 8, 1, 3)


def measure(count: int, folder: Path) -> tuple[float, float]:
    hits = {f"Firm {number}": HITS[number % len(HITS)] for number in range(count)}
    site = Register(contracts(hits))
    server = Server(site.routes)
    (folder / "names.txt").write_text("\n".join(hits))
    flags = ["--each", f"supplier=@{folder / 'names.txt'}", "--types", "-q", "-o", folder / "out.jsonl"]
    with subprocess.Popen([sys.executable, "-m", "segmenter", "extract", server.url, *flags]) as child:
        _, status, usage = os.wait4(child.pid, 0)
    server.stop()
    assert (status, len((folder / "out.jsonl").read_bytes().splitlines())) == (0, len(site.rows))
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(sizes: list[int]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        start, _ = measure(len(HITS), Path(folder))
        figures = [measure(size, Path(folder)) for size in sizes]
    print("searches  seconds  ratio  ms a search  peak MB")
    for size, (seconds, megabytes) in zip(sizes, figures, strict=True):
        each = 1000 * (seconds - start) / (size - len(HITS))
        print(f"{size:8,} {seconds:8.1f} {seconds / figures[0][0]:6.1f} {each:12.1f} {megabytes:8.0f}")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [100, 1000, 4000])
