"""Peak memory of the command on generated catalogues with their detail pages, by method and size.

python benchmarks/memory.py
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from segmenter.settings import METHODS

SIZES = (20, 200, 1000, 2000)
URL = "https://shop.example.org/all"
WORDS = "alder beech clover dock elder fennel gorse hazel ivy kale lime maple nettle oak poppy rowan".split()
MENU = "".join(f'<a href="/{word}">{word.title()}</a> ' for word in WORDS)


def write_site(folder: Path, size: int) -> None:
    chance = random.Random(size)
    rows, pages = [], {}
    for number in range(size):
        title = f"{' '.join(chance.sample(WORDS, 3)).title()} {number}"
        facts = {"Grower": chance.choice(WORDS).title(), "Price": f"£{chance.randint(100, 9999) / 100:.2f}"}
        rows.append(f'<li><h3><a href="/plant/{number}">{title}</a></h3><p>{facts["Grower"]}<p>{facts["Price"]}')
        terms = "".join(f"<dt>{name}<dd>{value}" for name, value in facts.items())
        story = "".join(f"<p>{' '.join(chance.choices(WORDS, k=40))}." for _ in range(5))
        pages[f"https://shop.example.org/plant/{number}"] = f"<h1>{title}</h1><dl>{terms}</dl><div>{story}</div>"
    pages[URL] = f"<h1>All plants</h1><ul>{''.join(rows)}</ul>"
    folder.mkdir()
    index = {}
    for number, (url, body) in enumerate(pages.items()):
        (folder / f"{number}.html").write_text(f"<nav>{MENU}</nav><main>{body}</main>", encoding="utf-8")
        index[url] = {"file": f"{number}.html", "content_type": "text/html; charset=utf-8"}
    (folder / "pages.json").write_text(json.dumps(index), encoding="utf-8")


def megabytes(site: Path, method: str, size: int) -> float:
    table = site.with_suffix(".jsonl")
    words = ["extract", URL, "--saved", str(site), "--method", method, "--details", "--quiet", "-o", str(table)]
    with subprocess.Popen([sys.executable, "-m", "segmenter", *words]) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status or len(table.read_text(encoding="utf-8").splitlines()) != size:
        sys.exit(f"{method} did not give {size} records")
    return usage.ru_maxrss / 1024


def main() -> None:
    print(f"| Method | {' | '.join(f'{size:,} records' for size in SIZES)} |\n|---|{'--:|' * len(SIZES)}")
    with tempfile.TemporaryDirectory() as scratch:
        for size in SIZES:
            write_site(Path(scratch, str(size)), size)
        for method in METHODS:
            peaks = (megabytes(Path(scratch, str(size)), method, size) for size in SIZES)
            print(f"| `{method}` | {' | '.join(f'{peak:.0f} MB' for peak in peaks)} |", flush=True)


if __name__ == "__main__":
    main()
