"""The project as users install it."""

import os
import shutil
import site
import subprocess
import sys
import zipfile
from pathlib import Path

import coverage
import picking
import pytest

ROOT = Path(__file__).parents[2]
SHIPPED = ("segmenter", "templates", "solvers", "sample_sites")


def run(*words, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(list(map(str, words)), cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the sources, so that building leaves nothing in the checkout."""
    copy = tmp_path_factory.mktemp("source")
    for name in SHIPPED:
        shutil.copytree(ROOT / name, copy / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", "cli.py"):
        shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    """Built from the sdist, which checks that too."""
    out = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", out, source, cwd=out)
    return next(out.glob("*.whl"))


def test_the_wheel_holds_every_file_under_one_name(wheel):
    held = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    paths = [Path(folder, file) for name in SHIPPED for folder, _, files in os.walk(ROOT / name) for file in files]
    names = [path.relative_to(ROOT).as_posix() for path in paths if "__pycache__" not in path.parts]
    assert held == {name if name.startswith("segmenter/") else f"segmenter/{name}" for name in names}


def test_the_demo_runs_in_a_clone_without_symbolic_links(source, tmp_path):
    """Git on Windows writes each link as a file that holds its target."""
    clone = shutil.copytree(source, tmp_path / "clone", symlinks=True)
    for name in SHIPPED[1:]:
        (clone / "segmenter" / name).unlink()
        (clone / "segmenter" / name).write_text(f"../{name}")
    # With -S the libraries are there, but no installed copy of the project can stand in.
    code = f"import sys, runpy; sys.path += {site.getsitepackages()!r}; runpy.run_path('cli.py', run_name='__main__')"
    assert len(run(sys.executable, "-S", "-c", code, "demo", cwd=clone).splitlines()) == 13


def test_coverage_measures_all_three_source_folders(source, tmp_path):
    """Two of them are imported through links."""
    data = tmp_path / "coverage"
    run(sys.executable, "-m", "coverage", "run", f"--data-file={data}", "cli.py", "demo", cwd=source)
    measured = coverage.CoverageData(next(tmp_path.glob("coverage*")))
    measured.read()
    ran = [Path(file).relative_to(source.resolve()) for file in measured.measured_files() if measured.lines(file)]
    assert {path.parts[0] for path in ran} == {"segmenter", "templates", "solvers"}


@pytest.mark.full
def test_the_demo_and_pick_run_from_a_wheel_and_from_a_git_url(source, wheel, tmp_path):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    for words in (("init",), ("add", *SHIPPED, "pyproject.toml", "README.md", "LICENSE"), ("commit", "-m", "Copy")):
        run("git", *identity, *words, cwd=source)
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    programs = tmp_path / "env" / "bin"
    for origin in (wheel, f"git+{source.as_uri()}"):
        run(programs / "pip", "install", "--quiet", origin, cwd=tmp_path)
        for method in ("auto", "csp", "hmm", "tree --literal"):
            table = run(programs / "segmenter", "demo", "--method", *method.split(), cwd=tmp_path)
            assert (len(table.splitlines()), "The Salt Road,Imke Varrow,2011" in table) == (13, True)
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        (tmp_path / "list.html").write_text(picking.listing(range(8)), encoding="utf-8")
        with picking.started("list.html", folder=tmp_path, program=[programs / "segmenter"], env=environment) as pick:
            table = picking.client().post(pick.url + "table").json()
            paths = ("", "static/main.js", "static/pick.css", f"page/{table['page']}")
            assert [picking.client().get(pick.url + path).status_code for path in paths] == [200] * 4
            assert len(table["rows"]) == 8
        run(programs / "pip", "uninstall", "--quiet", "--yes", "list-segmenter", cwd=tmp_path)
