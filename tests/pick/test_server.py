"""What `pick` answers, and to whom. test_in_chromium.py does whole jobs through the page."""

import json
import threading
import time
from dataclasses import asdict

import lxml.html
import picking
import pytest
from faulty_server import Reply, redirect

import segmenter
from segmenter import Settings
from segmenter.evaluation.cases import load_cases
from segmenter.pick.app import App, Output
from segmenter.pick.choices import Choices
from segmenter.pick.preview import doubts
from segmenter.pick.session import Session

FIRM = {"name": "firm", "value": "Alder & Sons"}


class Picker:
    def __init__(self, source, words=(), **arguments):
        arguments = {"source": str(source), "settings": Settings(), **arguments}
        self.app = App(Session(arguments, [str(source), *words]), Output())
        self.url, self.http = self.app.server.url, picking.client()

    def get(self, path, **headers):
        return self.http.get(self.url + path, headers=headers, allow_redirects=False)

    def post(self, path, body=None):
        return self.http.post(self.url + path, json=body)

    def table(self, **choices):
        answer = self.post("table", {**asdict(Choices()), **choices} if choices else None)
        assert answer.ok, answer.text
        return answer.json()

    def page(self):
        return lxml.html.fromstring(self.get(f"page/{self.table()['page']}").text)

    def finished(self):
        while (run := self.get("status").json()["run"])["state"] in ("running", "stopping"):
            time.sleep(0.02)
        return run


@pytest.fixture
def pick(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    opened = []
    yield lambda *source, **arguments: opened.append(Picker(*source, **arguments)) or opened[-1]
    for picker in opened:
        picker.app.close()


@pytest.fixture
def site(serve):
    return serve(picking.routes())


def rows(table):
    names = [column["name"] for column in table["columns"]]
    return [
        dict(zip(names, row, strict=True)) for row in zip(*(own["values"] for own in table["columns"]), strict=True)
    ]


def test_the_table_is_what_the_copied_command_prints_and_the_command_is_printed_at_the_end(site, tmp_path):
    awkward = {"name": "it's $HOME", "value": "£400.10"}
    with picking.started(site.url + "/list", "--delay", "0", "--example", "n=417", folder=tmp_path) as process:
        choices = picking.client().post(process.url + "table").json()["choices"]
        choices["examples"] += [FIRM, awkward]
        choices["columns"] = [["work", "title"], ["firm", "firm"], ["detail_url", "detail_url"]]
        table = picking.client().post(process.url + "table", json={**choices, "dropped": ["page_url"]}).json()
    printed = picking.output_of(table["command"], tmp_path)
    assert rows(table) == picking.rows_of(printed.stdout)
    assert [(row["firm"], row["it's $HOME"]) for row in rows(table)] == [
        (own["firm"], own["fee"]) for own in map(picking.contract, range(8))
    ]
    assert [f"warning: {text}" for text in table["warnings"]] == printed.stderr.splitlines()[-2:-1]
    assert (process.returncode, process.printed.strip(), "--delay" in table["command"]) == (0, table["command"], True)


def test_each_cell_has_its_place_on_the_page(site, pick):
    picker = pick(site.url + "/list")
    table = picker.table(examples=[FIRM], details=True)
    for path, is_detail in (
        (f"page/{table['page']}", False),
        (f"page/{table['page']}?text", False),
        ("detail/5", True),
    ):
        page = lxml.html.fromstring(picker.get(path).text)
        texts = {int(leaf.get("data-seg-leaf")): leaf.text_content() for leaf in page.xpath("//*[@data-seg-leaf]")}
        columns = [own for own in table["columns"] if own["isDetail"] == is_detail and not own["isAddress"]]
        assert len(columns) > 1
        assert all(own["values"][5] in " ".join(texts[leaf] for leaf in own["leaves"][5]) for own in columns)


def test_a_click_requests_nothing_again_not_even_a_page_that_failed(site, pick):
    site.routes["/contract/2"] = Reply("down", 500)
    picker = pick(site.url + "/list", details=True, pages="all")
    first, asked = picker.table(), list(site.targets)
    second = picker.table(examples=[FIRM], details=True, pages="all")
    picker.get("detail/1")
    assert (site.targets, "/list?page=3" in asked) == (asked, False)
    assert first["warnings"] == second["warnings"] != []


def test_an_example_that_is_not_there_is_refused_and_changes_nothing(site, pick):
    picker = pick(site.url + "/list")
    before = picker.table(examples=[FIRM])
    for name, value, cause in (("x", "Marram Council", "is not"), ("a,b", "417", "no comma"), (7, "417", "reload")):
        answer = picker.post("table", {"examples": [{"name": name, "value": value}]})
        assert (answer.status_code, cause in answer.json()["error"]) == (422, True)
    assert picker.table() == before


def test_many_searches_and_own_pages_are_shown_too(site, pick):
    each = pick(site.url + "/list?page={n}", each={"n": "2,3"}).table()
    assert [(row["n"], row["title"]) for row in rows(each)] == [
        ("2", picking.contract(n)["title"]) for n in range(8, 16)
    ]
    own = Session(
        {"source": [f"{site.url}/contract/{n}" for n in range(3)], "as_details": True, "settings": Settings()}, []
    )
    table = own.table(own.choices)
    own.close()
    assert [row["term"] for row in rows(table)] == ["3 months", "4 months", "5 months"]
    assert len({row["page"] for row in table["rows"]}) == 3


def test_new_columns_join_those_that_were_chosen():
    choices = Choices(columns=(("name", "title"), ("gone", "gone"), ("detail_url", "detail_url")), dropped=("fee",))
    fitted = choices.fitted_to(["title", "fee", "name", "detail_url"])
    assert fitted.arguments()["columns"] == "name=title,name_2=name,detail_url"


def test_cells_unlike_their_column_are_doubted():
    assert list(doubts(["£4.10", "£5", "", "Ask us", "£7.25", "£9", "£12"])) == [2, 3]
    assert list(doubts(["Roof", "Gates", "Ramp 2", "Grit", "Boilers " * 9])) == [4]
    assert doubts(["", "", "New", "", "New", "New", "", "New"]) == {}


def test_a_stopped_run_says_so_and_keeps_its_rows(site, pick):
    arrived, go_on, second = threading.Event(), threading.Event(), site.routes["/list?page=2"]
    site.routes["/list?page=2"] = lambda asked: (arrived.set(), go_on.wait(20), second)[-1]
    picker = pick(site.url + "/list")
    picker.post("run")
    assert arrived.wait(20)
    assert picker.post("stop").json()["run"]["state"] == "stopping"
    go_on.set()
    run = picker.finished()
    assert (run["state"], run["warnings"]) == ("stopped", ["interrupted: the 16 records read so far were written"])
    assert (len(picking.rows_of(picker.get("download/csv").text)), "/list?page=3" in site.targets) == (16, False)


def test_an_incomplete_run_has_the_commands_warnings(site, pick, tmp_path):
    site.routes["/list?page=3"] = Reply("gone", 403)
    picker = pick(site.url + "/list")
    picker.post("run")
    run = picker.finished()
    printed = picking.output_of(run["command"], tmp_path)
    assert (run["state"], printed.returncode) == ("incomplete", 4)
    assert [f"warning: {text}" for text in run["warnings"]] == printed.stderr.splitlines()[:-1] != []
    assert picker.get("download/csv").content.decode().splitlines() == printed.stdout.splitlines()


def test_a_run_can_save_its_pages_while_pick_is_open(site, pick, tmp_path):
    picker = pick(site.url + "/list", save=tmp_path / "kept")
    picker.post("run")
    assert (picker.finished()["records"], len(picker.table(examples=[FIRM])["rows"])) == (24, 8)


def test_a_page_that_failed_can_be_fetched_again(site, pick):
    picker, page = pick(site.url + "/list"), site.routes.pop("/list")
    assert "404" in picker.post("table").json()["error"]
    site.routes["/list"] = page
    assert len(picker.post("retry").json()["rows"]) == 8


def test_a_case_is_corrected_in_pick(site, pick, tmp_path):
    picker = pick(site.url + "/list")
    picker.table(examples=[FIRM], columns=[["firm", "firm"]], dropped=None)
    assert picker.post("save", {"kind": "case", "path": "cases/one"}).ok
    with picking.started("cases/one", folder=tmp_path) as process:
        http = picking.client()
        choices = http.post(process.url + "table").json()["choices"]
        http.post(
            process.url + "table", json={**choices, "examples": [*choices["examples"], {"name": "n", "value": "417"}]}
        )
        assert http.post(process.url + "save", json={"kind": "case", "path": "cases/one", "overwrite": True}).ok
    fields = load_cases([tmp_path])[0].lists[0].records[1].fields
    assert fields == {"firm": picking.contract(1)["firm"], "n": "418"}
    assert segmenter.evaluate(tmp_path, ["hmm"]).to_dict()["overall"][0]["f"] == 1


def test_a_template_comes_with_the_command_that_gives_the_same_table(site, pick, tmp_path):
    picker = pick(site.url + "/list", ["--within", "main"], within="main")
    columns = [["link", "detail_url"], ["months", "term"], ["holder", "firm"]]
    table = picker.table(examples=[FIRM], details=True, columns=columns, dropped=None)
    (note,) = picker.post("save", {"kind": "template", "path": "site.json"}).json()["notes"]
    printed = picking.output_of(note.partition(": ")[2], tmp_path)
    assert [list(row.items()) for row in picking.rows_of(printed.stdout)] == [list(row.items()) for row in rows(table)]


def test_it_listens_on_loopback_only(site, pick):
    app = pick(site.url + "/list").app
    assert app.server.address[0] == app.assets.server.address[0] == "127.0.0.1"


def test_nothing_is_answered_without_the_token_or_to_another_origin_or_host_name(site, pick):
    picker = pick(site.url + "/list")
    sheet = picker.page().xpath("//link/@href")[0]
    http, port = picker.http, picker.app.server.address[1]
    asked = len(site.log)
    for url, method in ((picker.url, "GET"), (picker.url + "run", "POST"), (sheet, "GET")):
        token = url.split("/")[3]
        for wrong in (url.replace(f"{token}/", ""), url.replace(token, token[:-1]), url.replace(token, "é")):
            assert http.request(method, wrong).status_code == 403
        for headers in (
            {"Origin": site.url},
            {"Origin": "null"},
            {"Host": f"rebound.example.org:{port}"},
            {"Sec-Fetch-Site": "cross-site"},
        ):
            answer = http.request(method, url, headers=headers)
            assert (answer.status_code, "Access-Control-Allow-Origin" in answer.headers) == (403, False)
    assert (len(site.log), picker.get("status").json()["run"]) == (asked, None)
    assert (picker.get("", Origin=picker.app.server.origin).ok, picker.get("static/%2e%2e/app.py").ok) == (True, False)


def test_the_address_that_a_browser_is_started_with_holds_once(site, pick):
    picker = pick(site.url + "/list")
    ticket = picker.app.server.ticket()
    assert [picker.http.get(ticket).status_code for _ in range(2)] == [200, 403]


def test_the_page_is_written_with_nothing_that_acts(site, pick):
    site.routes["/list"] = picking.listing(range(8), extra=picking.ACTIVE).replace("<header", picking.ACTIVE_HEAD)
    picker = pick(site.url + "/list")
    for path in (f"page/{picker.table()['page']}{query}" for query in ("", "?text")):
        answer = picker.get(path)
        page = lxml.html.fromstring(answer.text)
        assert not page.xpath("//script | //iframe | //object | //embed | //base | //meta[@http-equiv] | //animate")
        assert not page.xpath("//@*[starts-with(name(), 'on')] | //@action | //@formaction | //@srcdoc | //@ping")
        addresses = set(page.xpath("//@href | //@src"))
        assert all(own.startswith(("#", "data:image/", picker.app.assets.server.url)) for own in addresses)
        assert picking.LOOKS_LIKE_MARKUP in page.text_content()
        assert {"default-src 'none'", "form-action 'none'"} < set(answer.headers["Content-Security-Policy"].split("; "))


def test_styles_and_pictures_come_through_the_runs_client_and_only_from_its_scope(site, serve, pick):
    other = serve({})
    names = ["/lamp.png", "/moved.png", "/page.png", "/private/x.png", "/logout", f"{other.url}/x.png"]
    head = f'<link rel="stylesheet" href="{other.url}/far.css">' + "".join(f'<img src="{name}">' for name in names)
    site.routes |= {
        "/list": site.routes["/list"].replace("<header", head + "<header"),
        "/site.css": Reply(
            f"@import '{other.url}/a.css'; a {{ background: url(lamp.png) }}", 200, {"Content-Type": "text/css"}
        ),
        "/lamp.png": Reply(b"PNG", headers={"Content-Type": "image/png"}),
        "/moved.png": redirect(other.url + "/y.png"),
        "/page.png": "<script>alert(1)</script>",
        "/robots.txt": "User-agent: *\nDisallow: /private",
    }
    picker = pick(site.url + "/list", settings=Settings(headers={"X-Key": "ours"}))
    page = picker.page()
    css, *pictures = (picker.http.get(url) for url in page.xpath("//@href | //@src") if url.startswith("http"))
    assert [own.headers["Content-Type"] for own in pictures] == ["image/png", *["image/svg+xml"] * 3]
    assert (other.url in css.text, picker.http.get(css.text.split('"')[3]).content) == (False, b"PNG")
    assert (other.log, site.last("/lamp.png").headers["X-Key"]) == ([], "ours")
    assert not {"/logout", "/private/x.png"} & set(site.targets)
    assert page.get("data-seg-unfetched") == other.url.removeprefix("http://")


def test_a_saved_page_gets_the_files_beside_it_and_no_others(pick, tmp_path):
    (tmp_path / "in").mkdir()
    sheets = "".join(f'<link rel="stylesheet" href="{name}">' for name in ("own.css", "../outer.css", "notes.txt"))
    (tmp_path / "in" / "list.html").write_text(sheets + picking.listing(range(8)), encoding="utf-8")
    for name in ("in/own.css", "outer.css", "in/notes.txt"):
        (tmp_path / name).write_text(name)
    picker = pick(tmp_path / "in" / "list.html")
    assert [picker.http.get(url).text for url in picker.page().xpath("//link/@href")] == ["in/own.css"]


def test_no_file_is_overwritten_unasked_and_no_input_at_all(pick, tmp_path):
    (tmp_path / "list.html").write_text(picking.listing(range(8)), encoding="utf-8")
    (tmp_path / "mine.json").write_text("mine")
    picker = pick(tmp_path / "list.html")
    picker.table()

    def save(kind, path, overwrite=False):
        return picker.post("save", {"kind": kind, "path": path, "overwrite": overwrite}).status_code

    assert [save("case", "case"), save("case", "case"), save("case", ".", True)] == [200, 409, 422]
    assert [save("template", "mine.json"), save("template", "list.html", True), save("template", "")] == [409, 422, 422]
    assert (tmp_path / "mine.json").read_text() == "mine"
    assert save("template", "mine.json", True) == 200
    assert json.loads((tmp_path / "mine.json").read_text())["version"]
