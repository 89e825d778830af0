"""Imports point down the architecture's picture, and engines load only where they are used."""

import ast
import subprocess
import sys
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
import samples

ROOT = Path(__file__).parents[2]
LEVELS = [
    {"errors", "passwords", "settings", "files", "lazy", "spool", "version", "sample_sites"},
    {"page", "models"},
    {"cues"},
    {"templates"},
    {"solvers", "web", "output"},
    {"pipeline"},
    {"tracking"},
    {"extracting"},
    {"evaluation"},
    {"report"},
    {"batch", "training", "pick"},
    {"commands"},
]
LEVEL = {name: level for level, names in enumerate(LEVELS) for name in names}
NETWORK = {"socket", "ssl", "http", "requests", "urllib3", "playwright", "werkzeug"}
ENGINES = {"ortools", "hmmlearn", "sklearn", "scipy", "pandas", "torch", "pomegranate", "dask", "playwright"}


MODULES = {
    ".".join(
        [
            "segmenter",
            *(part for part in path.relative_to(ROOT).with_suffix("").parts if part not in ("segmenter", "__init__")),
        ]
    ): path
    for folder in ("segmenter", "templates", "solvers")
    for path in (ROOT / folder).rglob("*.py")
}


def imports():
    """(module, its layer, what it imports) for every import, those made for types too."""
    for name, path in MODULES.items():
        if name in ("segmenter", "segmenter.__main__"):
            continue
        layer = name.split(".")[1]
        tree = ast.parse(path.read_text(encoding="utf-8"))
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from ((name, layer, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                yield from ((name, layer, f"{node.module}.{alias.name}") for alias in node.names)


def test_imports_point_down():
    ours = [(file, layer, module.split(".")[1]) for file, layer, module in imports() if module.startswith("segmenter.")]
    assert len(ours) > 100
    # A name that is no layer is one of the public names, which the pipeline defines.
    wrong = [
        (file, layer, target)
        for file, layer, target in ours
        if target != layer and LEVEL[layer] > 0 and LEVEL.get(target, LEVEL["extracting"]) >= LEVEL[layer]
    ]
    assert wrong + [entry for entry in ours if LEVEL[entry[1]] == 0 and LEVEL.get(entry[2], 1) > 0] == []


def test_no_folder_has_more_than_twenty_modules():
    sizes = Counter(path.parent for path in MODULES.values() if path.stem != "__init__")
    assert {str(folder.relative_to(ROOT)): size for folder, size in sizes.items() if size > 20} == {}


def test_no_circle_of_imports():
    """`from package import module` needs the module, and any other name needs the package's `__init__`."""
    needs = defaultdict(set)
    for importer, _, imported in imports():
        if target := next((name for name in (imported, imported.rpartition(".")[0]) if name in MODULES), None):
            needs[importer].add(target)
    assert len(needs) > 100
    TopologicalSorter(needs).prepare()  # its error names the circle


def test_only_the_web_layer_opens_sockets():
    users = {layer for _, layer, module in imports() if module.split(".")[0] in NETWORK}
    assert users == {"web", "settings"}  # the settings name the type of a user's session


def loaded_by(*arguments):
    code = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules));from segmenter.commands import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True)
    return set(done.stdout.splitlines()[-1].split())


def test_help_loads_no_engine():
    assert loaded_by("--help") & (ENGINES | {"numpy", "requests", "selectolax", "lxml"}) == set()


def test_a_plain_run_loads_only_what_it_needs(tmp_path):
    page = tmp_path / "page.html"
    rows = (f'<li><a href="https://example.org/{n}">Lamp number {n}</a> <b>{n}.50 EUR</b></li>' for n in range(12))
    page.write_text(f"<ul>{''.join(rows)}</ul>")
    loaded = loaded_by("extract", str(page))
    assert "segmenter.solvers.tree.ranking" in loaded
    libraries = {"babel", "chompjs", "lxml", "pyarrow", "rapidfuzz", "requests", "rich", "sqlite3"}
    ours = {"evaluation", "pick", "report.document", "solvers.lerman", "templates.selectors", "tracking", "training"}
    assert loaded & (ENGINES | libraries | {f"segmenter.{name}" for name in ours}) == set()


@pytest.mark.parametrize(
    ("method", "engines"), [("auto", set()), ("tree", set()), ("csp", {"ortools", "pandas"}), ("hmm", {"hmmlearn"})]
)
def test_a_method_loads_only_its_own_engine(method, engines):
    loaded = loaded_by("extract", *samples.arguments_for("library"), "--method", method)
    assert "selectolax" in loaded
    assert loaded & ENGINES <= engines
