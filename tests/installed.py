"""Real applications and libraries for live tests. Each set is installed once, in the user's cache folder."""

import hashlib
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path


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
