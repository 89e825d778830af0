"""Applications that real libraries build, loaded with known rows: searches with no form, wide grids, and GeoJSON."""

import json
import os
import shlex
import subprocess
from html import escape
from pathlib import Path

import pytest
from faulty_server import Reply
from installed import node_modules_with, python_with, serving
from known_rows import PACKAGES, ROWS, data, file_reply
from samples import WORDS, framed

from segmenter import Settings, extract
from segmenter.commands import main

pytestmark = pytest.mark.full

RENDER = Settings(render=True)
APPLICATIONS = Path(__file__).parent / "applications"
BUILT = ["antd@6", "@mui/x-data-grid@9", "@mui/material", "@emotion/react@11", "@emotion/styled@11", "react@19"]
BUILT += ["react-dom@19", "esbuild@0.28", "pagefind@1"]
EXTRAS = "ward officer method status unit fund".split()
WIDE = [
    {**row, **{name: f"{WORDS[(n * (at + 3) + at) % 16].title()}-{name[0]}{n}" for at, name in enumerate(EXTRAS)}}
    for n, row in enumerate(ROWS[:58])
]


@pytest.fixture(scope="module")
def modules():
    return node_modules_with(BUILT)


def html(body):
    return Reply(framed(f"<h1>Contracts</h1>{body}"), headers={"Content-Type": "text/html; charset=utf-8"})


def bundled(modules, name):
    """The routes of a React application."""
    command = [modules / ".bin" / "esbuild", APPLICATIONS / name, "--bundle", "--minify", "--jsx=automatic"]
    built = subprocess.run(command, env={**os.environ, "NODE_PATH": str(modules)}, capture_output=True, check=True)
    script = Reply(built.stdout, headers={"Content-Type": "text/javascript; charset=utf-8"})
    return {"/": html("<div id=root></div><script src=/app.js></script>"), "/app.js": script}


def fields(result):
    return [record.fields for record in result]


@pytest.fixture(scope="module")
def antd_routes(modules):
    return bundled(modules, "register.jsx")


@pytest.fixture
def antd(serve, antd_routes):
    def search(asked):
        given = json.loads(asked.body)
        rows = [
            row
            for row in ROWS
            if given.get("supplier", "") in row["supplier"] and given.get("kind", "") in row["title"]
        ]
        return data({"total": len(rows), "rows": rows[10 * given["page"] - 10 :][:10]})

    def contract(asked):
        row = next(row for row in ROWS if row["ref"] == asked.fields["ref"])
        return data({**row, "officer": f"Officer {WORDS[int(row['ref']) % 16].title()}"})

    server = serve({**antd_routes, "/api/search": search, "/api/contract": contract})
    yield server
    assert [target for target in server.targets if target.startswith("/api/x")] == []


def test_antd_gives_all_of_its_fourteen_pages_and_the_command_that_needs_no_browser(antd, capsys):
    result = extract(antd.url, pages="all", settings=RENDER)
    assert (fields(result), result.pages_read, result.warnings) == (ROWS, 14, [])
    (note,) = result.notes
    assert "k3y" not in note
    with pytest.raises(SystemExit, match="0"):
        main([*shlex.split(note.partition(": segmenter ")[2]), "--format", "json"])
    assert [{name: row[name] for name in ROWS[0]} for row in json.loads(capsys.readouterr().out)] == ROWS


def test_antd_is_searched_for_each_value_with_its_routes_as_detail_pages_and_replayed(antd, tmp_path):
    names = ["O’Neil Group", 'Nobody "&" Co', "Eze Works"]
    options = {"each": {"Supplier": names}, "form": {"Kind": "Survey"}, "pages": "all", "details": True}
    result = extract(antd.url, save=tmp_path, settings=RENDER, **options)
    rows = [row for name in names for row in ROWS if row["supplier"] == name and "survey" in row["title"]]
    assert [list(record.fields.values()) for record in result] == [[row["supplier"], *row.values()] for row in rows]
    assert [record.detail_url for record in result] == [f"{antd.url}/#/contract/{row['ref']}" for row in rows]
    assert [record.detail_fields["officer"] for record in result] == [
        f"Officer {WORDS[int(row['ref']) % 16].title()}" for row in rows
    ]
    assert ([search.status for search in result.searches], result.warnings) == (["done", "empty", "done"], [])
    antd.log.clear()
    assert (extract(antd.url, saved=tmp_path, **options).records, antd.log) == (result.records, [])


def test_antd_is_searched_for_every_choice_that_its_script_draws(antd):
    result = extract(antd.url, form={"Supplier": "Eze Works"}, each={"Kind": "*"}, settings=RENDER)
    assert [search.values["Kind"] for search in result.searches] == ["Roofing", "Survey", "Drainage"]
    assert sorted(row["ref"] for row in fields(result)) == [
        row["ref"] for row in ROWS if row["supplier"] == "Eze Works"
    ]


def test_the_grid_of_mui_is_read_beyond_the_window(serve, modules, tmp_path):
    server = serve({**bundled(modules, "grid.jsx"), "/rows": data(WIDE)})
    result = extract(server.url, pages="all", save=tmp_path, settings=RENDER)
    assert (fields(result), result.warnings) == (WIDE, [])
    assert extract(server.url, pages="all", saved=tmp_path).records == result.records


@pytest.mark.parametrize("library", ["tabulator", "ag-grid"])
def test_a_wide_grid_with_a_pinned_column(serve, library):
    columns = [{"title": name, "headerName": name, "field": name, "width": 420} for name in WIDE[0]]
    columns[0] |= {"frozen": True, "pinned": "left"}
    assets, script = {
        "tabulator": (
            ["tabulator-tables/dist/css/tabulator.min.css", "tabulator-tables/dist/js/tabulator.min.js"],
            "new Tabulator(grid, {data, columns, renderHorizontal: 'virtual', pagination: true, paginationSize: 20})",
        ),
        "ag-grid": (
            ["ag-grid-community/dist/ag-grid-community.min.js"],
            "agGrid.createGrid(grid, {rowData: data, columnDefs: columns})",
        ),
    }[library]
    tags = "".join(
        f"<link rel=stylesheet href=/{a}>" if a.endswith("css") else f"<script src=/{a}></script>" for a in assets
    )
    script = f"<script>const data = {json.dumps(WIDE)}, columns = {json.dumps(columns)}; {script}</script>"
    routes = {f"/{asset}": file_reply(node_modules_with(PACKAGES) / asset) for asset in assets}
    server = serve({"/": html(f'{tags}<div id=grid style="height: 900px"></div>{script}'), **routes})
    result = extract(server.url, pages="all", settings=RENDER)
    assert (fields(result), result.warnings) == (WIDE, [])


def test_pagefind_is_searched_as_one_types(serve, modules, tmp_path):
    for row in ROWS[:36]:
        body = f"<h1>{row['title']}</h1><p>Done by {escape(row['supplier'])}.</p>"
        (tmp_path / f"c{row['ref']}.html").write_text(f"<html lang=en><meta charset=utf-8><body>{body}", "utf-8")
    subprocess.run([modules / ".bin" / "pagefind", "--site", tmp_path], check=True, capture_output=True)
    routes = {f"/{path.relative_to(tmp_path)}": file_reply(path) for path in tmp_path.rglob("*") if path.is_file()}
    search = "<script src=/pagefind/pagefind-ui.js></script><script>new PagefindUI({element: '#s'})</script>"
    server = serve(
        {**routes, "/": html(f"<link rel=stylesheet href=/pagefind/pagefind-ui.css><div id=s></div>{search}")}
    )
    result = extract(server.url, each={"Search": ["drainage", "xylophone", "Varga"]}, pages="all", settings=RENDER)
    hits = [
        [word, row["title"], f"{row['title']}. Done by {row['supplier']}.", f"{server.url}/c{row['ref']}.html"]
        for word in ("drainage", "Varga")
        for row in ROWS[:36]
        if word in row["title"] + row["supplier"]
    ]
    assert sorted([*record.fields.values(), record.detail_url] for record in result) == sorted(hits)
    assert ([search.status for search in result.searches], result.warnings) == (["done", "empty", "done"], [])


def test_the_json_of_pygeoapi_with_a_page_size_that_it_caps(no_proxies, tmp_path):
    features = [
        {"type": "Feature", "id": n, "geometry": {"type": "Point", "coordinates": [n / 16, 50]}, "properties": row}
        for n, row in enumerate(ROWS, 1)
    ]
    (tmp_path / "rows.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    with serving(python_with(["pygeoapi>=0.21,<1"]), "serve_features.py", tmp_path / "rows.geojson") as (url, _):
        items = f"{url}/collections/contracts/items?f=json&limit=100"
        result = extract(items, pages="all")
        searched = extract(items + "&supplier={name}", each={"name": ["Nobody", "Eze Works"]}, pages="all")
    place = [
        {"type": "Feature", "id": str(n), "geometry_type": "Point", "geometry_coordinates": f"{n / 16}; 50"}
        for n in range(1, 138)
    ]
    assert (fields(result), result.warnings) == ([own | row for own, row in zip(place, ROWS, strict=True)], [])
    assert [row["ref"] for row in fields(searched)] == [row["ref"] for row in ROWS if row["supplier"] == "Eze Works"]
    assert ([search.status for search in searched.searches], searched.warnings) == (["empty", "done"], [])
