"""Real applications and libraries for live tests. Each set is installed once, in the user's cache folder."""

import hashlib
import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

ADMIN_AND_TRAC = ["Trac==1.6", "setuptools<80", "Flask-Admin>=2,<3", "Flask-SQLAlchemy>=3.1,<4"]
DJANGO = ["django>=5,<7", "django-tables2>=2.7,<4", "django-filter>=24"]
ACTS = re.compile(r"logout|delete|remove|basket|cart|/edit|/new|/admin/ticket|/prefs|batchmodify")


def _cached(wanted, install):
    key = hashlib.sha256(repr([wanted, sys.version, sys.base_prefix]).encode()).hexdigest()[:12]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "list-segmenter-tests"
    if not (cache / key).exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            install(f"{scratch}/env")
            with suppress(OSError):  # another test process was quicker
                Path(scratch, "env").rename(cache / key)
    return cache / key


def python_with(requirements):
    def install(folder):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([f"{folder}/bin/python", "-m", "pip", "install", "-q", *requirements], check=True)

    return _cached(requirements, install) / "bin" / "python"


def node_modules_with(packages):
    def install(folder):
        flags = ["--no-audit", "--no-fund", "--no-package-lock", "--ignore-scripts", "--silent"]
        subprocess.run(["npm", "install", "--prefix", folder, *flags, *packages], check=True)

    return _cached(packages, install) / "node_modules"


@contextmanager
def serving(python, script, *arguments):
    """Runs a script of live/applications/. Gives its URL, and a function that gives the requests so far."""
    command = [python, Path(__file__).parent / "live" / "applications" / script, *arguments]
    log = Path(arguments[-1]).with_name("log.txt")
    with log.open("w") as stream, subprocess.Popen(command, stdout=stream) as process:
        try:
            deadline = time.monotonic() + 120
            while "\n" not in log.read_text():
                assert process.poll() is None and time.monotonic() < deadline, "the application did not start"
                time.sleep(0.1)
            yield f"http://127.0.0.1:{log.read_text().split()[0]}", lambda: log.read_text().splitlines()[1:]
        finally:
            process.kill()


@contextmanager
def running(python, script, rows, folder, database, tables):
    """Gives the URL and the log. Afterwards the data must be as it was, and no request may have been an action."""
    (folder / "rows.json").write_text(json.dumps(rows))

    def contents():
        with closing(sqlite3.connect(folder / "data" / database)) as connection:
            return [connection.execute(f"select * from {table}").fetchall() for table in tables]

    with serving(python, script, folder / "data", folder / "rows.json") as (url, requests):
        before = contents()
        assert len(before[0]) == len(rows)
        yield url, requests
        assert contents() == before
        assert requests()
        assert [line for line in requests() if ACTS.search(line)] == []
