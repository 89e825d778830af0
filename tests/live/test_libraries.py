"""Lists that real libraries build and page, loaded with known rows. Every asset comes from the test's own server."""

import json
import subprocess
from html import escape

import pytest
from faulty_server import Reply
from installed import node_modules_with, python_with, serving
from known_rows import PACKAGES, ROWS, data, file_reply
from samples import framed

from segmenter import Settings, extract

pytestmark = pytest.mark.full

REQUIREMENTS = ["django>=5.2,<6", "djangorestframework>=3.16,<4", "mkdocs>=1.6,<2"]
RENDER = Settings(render=True)
LOADED = [list(row.values()) for row in ROWS]
HEAD = "<thead><tr><th>Ref<th>Title<th>Supplier<th>Amount</thead>"
# Each page has controls that change state, and each of them would show in the server's log.
ACTIONS = """<p><button onclick="fetch('/api/x1', {method: 'POST'})">Delete all</button>
<button onclick="fetch('/api/x2', {method: 'POST'})">Add to basket</button>
<button onclick="fetch('/api/x3', {method: 'POST'})">Renew</button> <a href="/api/x4">Log out</a></p>"""


@pytest.fixture(scope="module")
def modules():
    return node_modules_with(PACKAGES)


@pytest.fixture(scope="module")
def python():
    return python_with(REQUIREMENTS)


def batch(asked, size=20):
    """The rows of the page that was asked for, and the next page's number if there is one."""
    number = int(asked.fields.get("page", 1))
    return ROWS[size * (number - 1) : size * number], number + 1 if size * number < len(ROWS) else None


@pytest.fixture
def site(serve, modules):
    servers = []

    def start(body, assets, **routes):
        tags = "".join(
            f"<link rel=stylesheet href=/{a}>" if a.endswith("css") else f"<script src=/{a}></script>" for a in assets
        )
        page = Reply(
            framed(f"{tags}<h1>Contracts</h1>{body}").replace("<footer>", f"<footer>{ACTIONS}"),
            headers={"Content-Type": "text/html; charset=utf-8"},
        )
        files = {f"/{asset}": file_reply(modules / asset) for asset in assets}
        servers.append(serve({"/": page, **files, **{f"/{name}": reply for name, reply in routes.items()}}))
        return servers[-1]

    yield start
    for server in servers:
        assert [asked.target for asked in server.log if asked.method != "GET" or "/api/x" in asked.target] == []


def values(result):
    """The loaded values, wherever the columns have put them."""
    return [[value for value in record.fields.values() if value] for record in result]


def assert_whole(server, tmp_path, settings=RENDER, **options):
    result = extract(server.url, pages="all", save=tmp_path, settings=settings, **options)
    assert [record.text for record in result] == [" ".join(row) for row in LOADED]
    assert (values(result), result.warnings) == (LOADED, [])
    requests = len(server.log)
    replayed = extract(server.url, pages="all", saved=tmp_path, **options)
    assert (replayed.records, replayed.warnings, len(server.log)) == (result.records, [], requests)


def htmx_rows(asked, trigger):
    rows, following = batch(asked)
    cells = ["".join(f"<td>{escape(value)}</td>" for value in row.values()) for row in rows]
    html = "".join(f"<tr>{row}</tr>" for row in cells[:-1])
    if following and trigger == "scroll":
        return f'{html}<tr hx-get="/rows?page={following}" hx-trigger="revealed" hx-swap="afterend">{cells[-1]}</tr>'
    button = f'<button hx-get="/rows?page={following}" hx-target="closest tr" hx-swap="outerHTML">Load more</button>'
    return f"{html}<tr>{cells[-1]}</tr>" + (f"<tr><td colspan=4>{button}</td></tr>" if following else "")


@pytest.mark.parametrize(
    ("trigger", "library", "render"),
    [("button", "htmx.org", True), ("scroll", "htmx.org", True), ("button", "htmx2", True), ("scroll", "htmx2", True),
     ("button", "htmx.org", False), ("scroll", "htmx.org", False)],
)  # fmt: skip
def test_htmx(site, tmp_path, trigger, library, render):
    def rows(asked):
        assert asked.headers["HX-Request"] == "true"
        return Reply(htmx_rows(asked, trigger), headers={"Content-Type": "text/html; charset=utf-8"})

    first = htmx_rows(type("First", (), {"fields": {}}), trigger)
    body = f"<style>td {{height: 70px}}</style><table>{HEAD}<tbody>{first}</tbody></table>"
    assert_whole(site(body, [f"{library}/dist/htmx.min.js"], rows=rows), tmp_path, Settings(render=render))


def test_datatables_with_paging_on_the_server(site, tmp_path):
    def rows(asked):
        start, size, draw = (int(asked.fields[name]) for name in ("start", "length", "draw"))
        return data({"draw": draw, "recordsTotal": 137, "recordsFiltered": 137, "data": LOADED[start : start + size]})

    options = "{serverSide: true, ajax: '/rows', pageLength: 25, order: []}"
    body = f"<table id=contracts>{HEAD}</table><script>new DataTable('#contracts', {options})</script>"
    server = site(body, ["datatables.net/js/dataTables.min.js"], rows=rows)
    assert [warning.code for warning in extract(server.url).warnings] == ["needs-render"]
    assert_whole(server, tmp_path)


@pytest.mark.parametrize("paging", ["", "pagination: true, paginationPageSize: 50,"], ids=["scrolled", "and paged"])
def test_ag_grid(site, tmp_path, paging):
    body = f"""<div id=grid style="height: 700px"></div><script>fetch('/rows').then(r => r.json()).then(rowData =>
    agGrid.createGrid(grid, {{{paging} rowData,
    columnDefs: Object.keys(rowData[0]).map(field => ({{field}}))}}))</script>"""
    server = site(body, ["ag-grid-community/dist/ag-grid-community.min.js"], rows=data(ROWS))
    assert [warning.code for warning in extract(server.url, settings=RENDER).warnings] == ["more-pages"]
    assert_whole(server, tmp_path)


def test_tabulator_loading_as_it_is_scrolled(site, tmp_path):
    def rows(asked):
        return data({"last_page": 7, "data": batch(asked)[0]})

    columns = json.dumps([{"title": name.title(), "field": name} for name in ROWS[0]])
    options = f"{{height: 400, ajaxURL: '/rows', progressiveLoad: 'scroll', columns: {columns}}}"
    assets = ["tabulator-tables/dist/css/tabulator.min.css", "tabulator-tables/dist/js/tabulator.min.js"]
    assert_whole(
        site(f"<div id=grid></div><script>new Tabulator('#grid', {options})</script>", assets, rows=rows), tmp_path
    )


@pytest.mark.parametrize(
    ("control", "update"),
    [
        ('<button v-if="next" @click="load">Show more</button>', "rows.push(...answer.rows)"),
        ('<span v-if="next" style="cursor: pointer" @click="load">Next</span>', "rows = answer.rows"),
    ],
    ids=["growing", "replaced"],
)
def test_a_vue_list(site, tmp_path, control, update):
    body = f"""<div id=app><ul><li v-for="(row, n) in rows" :key="n"><span class=ref>{{{{ row.ref }}}}</span>
    <h3>{{{{ row.title }}}}</h3><p class=supplier>{{{{ row.supplier }}}}</p>
    <p class=amount>{{{{ row.amount }}}}</p></li></ul>
    {control}</div><script>Vue.createApp({{data: () => ({{rows: [], next: 1}}), mounted() {{ this.load() }}, methods: {{
      async load() {{
        const answer = await (await fetch('/rows?page=' + this.next)).json();
        this.{update}; this.next = answer.next;
    }}}}}}).mount('#app')</script>"""
    server = site(
        body,
        ["vue/dist/vue.global.prod.js"],
        rows=lambda asked: data(dict(zip(("rows", "next"), batch(asked), strict=True))),
    )
    assert_whole(server, tmp_path)


def test_the_search_of_mkdocs_which_runs_in_a_worker(serve, python, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "mkdocs.yml").write_text(
        "site_name: Oxby\ntheme: {name: readthedocs, highlightjs: false}\nnav: [index.md]\n"
    )
    (tmp_path / "docs" / "index.md").write_text("# Welcome\n")
    for row in ROWS[:114]:
        (tmp_path / "docs" / f"c{row['ref']}.md").write_text(
            f"---\ntitle: {row['title']}\n---\nDone by {row['supplier']}.\n"
        )
    subprocess.run([python, "-m", "mkdocs", "build", "--quiet"], cwd=tmp_path, check=True)
    built = tmp_path / "site"
    server = serve({f"/{path.relative_to(built)}": file_reply(path) for path in built.rglob("*") if path.is_file()})
    result = extract(f"{server.url}/search.html?q=drainage", settings=RENDER)
    hits = [row for row in ROWS[:114] if "drainage" in row["title"]]  # they score the same, so any order is right
    found = sorted((record.detail_url, record.text) for record in result)
    assert found == [(f"{server.url}/c{row['ref']}/", f"{row['title']} Done by {row['supplier']}.") for row in hits]
    assert (len(hits), result.warnings, {asked.method for asked in server.log}) == (38, [], {"GET"})


@pytest.fixture(scope="module")
def api(python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    (folder / "rows.json").write_text(json.dumps(ROWS))
    with serving(python, "serve_api.py", folder / "rows.json") as (url, requests):
        yield url
    assert {line.split()[0] for line in requests()} == {"GET"}


@pytest.mark.parametrize("path", ["contract/?format=json", "offset/?format=json", "cursor/?format=json", "contract/"])
def test_django_rest_framework_with_no_browser(api, no_proxies, path):
    result = extract(f"{api}/{path}", pages="all", details=True)
    assert ([record.fields for record in result], result.method, result.warnings) == (ROWS, "json", [])
    assert [record.detail_fields for record in result] == [{"officer": f"Officer of {row['ref']}"} for row in ROWS]
