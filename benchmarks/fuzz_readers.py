"""Fuzz a reader of stored files with atheris: any bytes must give a value or a `SegmenterError`.

    pip install atheris
    python benchmarks/fuzz_readers.py jobs -max_total_time=60

Each reader starts from a valid file. Half the inputs change its bytes, and half change one value of its JSON, which
gets past the JSON parser. What loads is also used, since a file that loads and then crashes is the same fault.
Make each finding a test.
"""

import json
import random
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["segmenter"]):
    import segmenter
    from segmenter import sample_sites
    from segmenter.batch.jobs import read_jobs
    from segmenter.evaluation.cases import load_cases
    from segmenter.models import files as model
    from segmenter.templates.site import load
    from segmenter.web.credentials import read_cookies

URL = "https://library.example.org/search?q=salt"
CASE = sample_sites.FOLDER / "library"
ODD_VALUES = [
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    1e999,
    "",
    " ",
    "..",
    "/",
    "\0",
    "\ud800",
    "//*",
    "1",
    "x" * 300,
    [],
    {},
    [[]],
]
JOB = {
    "name": "a",
    "source": URL,
    "form": {"q": ["salt"]},
    "pages": 2,
    "settings": {"delay": 1, "limits": {"depth": 9}},
}
DATA = {"total": 3, "next": None, "results": [{"id": n, "by": {"name": f"A{n}"}, "url": f"/{n}"} for n in range(3)]}
COOKIES = "# Netscape HTTP Cookie File\n#HttpOnly_.example.org\tTRUE\t/\tTRUE\t1999999999\tsid\tabc\n"


def target(name, folder):
    """The file to overwrite, its valid content, and what to do with it."""
    site = shutil.copytree(CASE / "site", folder / "site")
    path = {"saved": site / "pages.json", "cases": folder / "gold.json"}.get(name, folder / name)
    if name == "saved":
        return path, path.read_bytes(), lambda: segmenter.extract(URL, "tree", details=True, saved=site)
    if name == "template":
        segmenter.learn(URL, details=True, saved=site).save(path)
        return (
            path,
            path.read_bytes(),
            lambda: (load(path).xpaths(), segmenter.extract(URL, details=True, saved=site, template=path)),
        )
    if name == "model":
        shipped = model.shipped("records").read_bytes()
        return path, shipped, lambda: segmenter.extract(URL, saved=site, settings=segmenter.Settings(model=path))
    if name == "jobs":
        return path, json.dumps(JOB).encode(), lambda: read_jobs(path)
    if name == "cookies":
        return path, COOKIES.encode(), lambda: read_cookies(path)
    if name in ("json", "embedded"):
        page = json.dumps(DATA) if name == "json" else f"<div id=app></div><script>state = {json.dumps(DATA)}</script>"
        return path, page.encode(), lambda: segmenter.extract(path)
    if name == "cases":
        return path, (CASE / "gold.json").read_bytes(), lambda: load_cases([folder])
    sys.exit("name a reader: saved, template, model, jobs, cookies, json, embedded or cases")


def mutate(data, max_size, seed):
    chance = random.Random(seed)
    if chance.random() < 0.5:
        with suppress(ValueError, RecursionError, IndexError, TypeError):
            root = holder = json.loads(data)
            while True:
                key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
                if not (isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.85):
                    break
                holder = holder[key]
            holder[key] = chance.choice(ODD_VALUES)
            if chance.random() < 0.2:
                del holder[key]
            return json.dumps(root).encode()[:max_size]
    return atheris.Mutate(data, max_size)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        path, valid, use = target(sys.argv[1] if sys.argv[1:] else "", Path(scratch))
        seeds = Path(scratch, "seeds")
        seeds.mkdir()
        (seeds / "valid").write_bytes(valid)

        def one_input(data):
            path.write_bytes(data)
            with suppress(segmenter.SegmenterError):
                use()

        flags = [f"-max_len={2 * len(valid) + 1000}", "-timeout=20", *sys.argv[2:]]
        atheris.Setup([sys.argv[0], *flags, str(seeds)], one_input, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
