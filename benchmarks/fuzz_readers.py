"""Fuzz a reader of stored files with atheris: any bytes must give a value or a `SegmenterError`.

    pip install atheris
    python benchmarks/fuzz_readers.py jobs -max_total_time=60

Each reader starts from a valid file. Half the inputs change its bytes, and half change one value of its JSON, which
gets past the JSON parser. What loads is also used, since a file that loads and then crashes is the same fault.
Make each finding a test.
"""

import gzip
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
    from segmenter.web.forms.filling import Forms
    from segmenter.web.http.credentials import read_cookies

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
DATA = {
    "meta": {"total": 9, "page": 1, "pages": 3, "offset": 0, "next": "c3", "more": True},
    "links": [{"rel": "next", "href": "?page=2"}],
    "results": [{"id": n, "by": {"name": f"Author {n}"}, "tags": ["a"], "url": f"/{n}"} for n in range(3)],
}
ROWS = "<ul>" + "".join(f"<li><a href=/{n}>Author {n}</a> <i>{n} books</i></li>" for n in range(3)) + "</ul>"
EMBEDDED = [
    b"<div id=app></div><script>state = %s</script>",
    b"<script type=application/json id=__NUXT_DATA__>%s</script>",
    ROWS.encode() + b"<script type=application/ld+json>%s</script>",
]
MHTML = (
    'Content-Type: multipart/related; boundary="B"; start=a\n\n--B\nContent-Type: text/html; charset=utf-8\n'
    f'Content-Transfer-Encoding: quoted-printable\nContent-Location: {URL}\n\n<iframe src=3D"cid:b"></iframe>\n'
    f"--B\nContent-Type: text/html\nContent-ID: <b>\n\n{ROWS}\n--B--\n"
)
FORM = """<form method=post><input name=q><input type=hidden name=__VIEWSTATE><input type=week name=w value=2020-W10>
<input type=range name=r min=1 max=9e2 step=0.5 value=3><select name=s size=1><option>a</select>
<a href="javascript:__doPostBack('find','')">Search</a></form>"""
HAR_REQUEST = {"method": "GET", "url": URL, "postData": {"params": [{"name": "q", "value": "salt"}]}}
HAR_RESPONSE = {
    "status": 200,
    "redirectURL": "",
    "headers": [{"name": "Link", "value": "<?page=2>; rel=next"}],
    "content": {"mimeType": "text/html", "text": json.dumps(DATA), "encoding": ""},
}
HAR = {"log": {"entries": [{"request": HAR_REQUEST, "response": HAR_RESPONSE}]}}
ANSWER = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + gzip.compress(ROWS.encode(), mtime=0)
WARC = b"WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: %s\r\nContent-Length: %d\r\n\r\n%s\r\n\r\n" % (
    URL.encode(),
    len(ANSWER),
    ANSWER,
)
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
        return path, COOKIES.encode(), lambda: list(read_cookies(path))
    if name in ("json", "mhtml"):
        return path, (json.dumps(DATA) if name == "json" else MHTML).encode(), lambda: segmenter.extract(path)
    if name == "embedded":  # the data alone is changed, and put in each place where a page may have it
        return path, json.dumps(DATA).encode(), lambda: [extract_embedded(form, path.read_bytes()) for form in EMBEDDED]
    if name == "form":
        return path, FORM.encode(), lambda: Forms(segmenter.Page(path.read_bytes(), URL)).search({"q": "salt"})
    if name in ("har", "warc"):
        valid = json.dumps(HAR).encode() if name == "har" else WARC
        return path, valid, lambda: segmenter.extract(URL, pages=2, saved=path)
    if name == "cases":
        return path, (CASE / "gold.json").read_bytes(), lambda: load_cases([folder])
    sys.exit("name a reader: saved, template, model, jobs, cookies, json, embedded, mhtml, form, har, warc or cases")


def extract_embedded(form, data):
    with suppress(segmenter.SegmenterError):
        segmenter.extract(segmenter.Page(form % data))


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
