"""Whole runs against a loopback site: search, paging, failures, saving and resuming."""

import csv
import itertools
import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from faulty_server import Reply, redirect
from samples import ORIGIN, card, detail_pages, framed, listing, save, title

from segmenter import Settings, extract

CLI = [sys.executable, str(Path(__file__).parents[2] / "cli.py"), "extract"]
TITLES = [title(number) for number in range(16)]
LOGIN = framed("<h1>Sign in</h1><form method=post><input name=user><input type=password name=pw></form>")


class Library:
    """A search that lives in a session. With no session it lists other lamps, as if nothing were wrong."""

    def __init__(self, pager):
        self.pager = pager
        self.sessions = itertools.count(1)
        self.searched = set()
        self.routes = {"/": self.form, "/results": self.results, **detail_pages(range(16))}

    def form(self, asked):
        session = f"s{next(self.sessions)}"
        form = f"""<form method=post action=/results><input type=hidden name=token value="t/{session}">
        <input name=q><button>Search</button></form>"""
        return Reply(framed(form), headers={} if self.pager == "token" else {"Set-Cookie": f"session={session}"})

    def results(self, asked):
        fields = asked.fields
        if self.pager == "token":  # no cookie: only the latest token is valid, in a link or a form
            session = fields.get("token", "")[2:]
            if "q" not in fields and session not in self.searched:
                return Reply("Expired", 403)
        else:
            session = asked.headers.get("Cookie", "").removeprefix("session=")
        if "q" in fields:
            if fields["token"] != f"t/{session}":
                return Reply("Wrong token", 403)
            self.searched.add(session)
        if session not in self.searched:
            return listing(range(50, 54))
        number = int(fields.get("page", 0))
        if "__VIEWSTATE" in fields:
            owner, _, shown = fields["__VIEWSTATE"].partition(":")
            if owner != session:
                return Reply("Wrong view state", 500)
            number = int(shown) + 1
        return listing(range(4 * number, 4 * number + 4)) + (self.next(session, number) if number < 3 else "")

    def next(self, session, number):
        return {
            "link": f'<a href="/results?page={number + 1}">Next</a>',
            "token": f'<a href="/results?page={number + 1}&token=t%2F{session}">Next</a>',
            "postback": f"""<form method=post action=/results><input type=hidden name=__VIEWSTATE
            value="{session}:{number}"><a href="javascript:__doPostBack('grid','Page$Next')">Next</a></form>""",
        }[self.pager]


def titles(result):
    return [next(iter(record.fields.values())) for record in result]


def search(server, **options):
    return extract(server.url, form={"q": "lamp"}, **{"pages": "all", "details": True, **options})


@pytest.mark.parametrize("pager", ["link", "token", "postback"])
def test_a_search_is_saved_replayed_offline_and_not_fetched_again(serve, tmp_path, pager):
    server = serve(Library(pager).routes)
    result = search(server, save=tmp_path)
    assert (titles(result), result.warnings, result.stop_reason) == (TITLES, [], "there is no next page")
    assert [record.detail_fields["stock"] for record in result] == [f"{3 * number} left" for number in range(16)]
    assert len(server.targets) == 1 + 4 + 16
    server.log.clear()
    assert search(server, save=tmp_path).records == search(server, saved=tmp_path).records == result.records
    assert server.log == []


@pytest.mark.parametrize(("pager", "result_pages"), [("link", 1 + 1), ("token", 1 + 1 + 1), ("postback", 3 + 1)])
def test_a_resumed_run_renews_its_session_and_keeps_its_pages(serve, tmp_path, pager, result_pages):
    library = Library(pager)
    server = serve(library.routes)
    assert titles(search(server, pages=3, save=tmp_path)) == TITLES[:12]
    library.searched.clear()
    server.log.clear()
    assert titles(search(server, save=tmp_path)) == TITLES
    assert sorted(t for t in server.targets if "item" in t) == [f"/item/{number}" for number in range(12, 16)]
    assert sum(target.startswith("/results") for target in server.targets) == result_pages
    assert titles(search(server, saved=tmp_path)) == TITLES


@pytest.mark.parametrize("pager", ["link", "token", "postback"])
def test_a_run_can_be_resumed_again_and_again(serve, tmp_path, pager):
    library = Library(pager)
    server = serve(library.routes)
    for pages in (1, 2, 3, 4):
        library.searched.clear()
        assert titles(search(server, pages=pages, details=False, save=tmp_path)) == TITLES[: 4 * pages]


def test_two_searches_with_the_same_page_addresses_share_a_folder(serve, tmp_path):
    session = {}

    def results(asked):
        session.update(asked.fields)
        first = int(session["q"]) + 4 * (asked.method == "GET")
        return listing(range(first, first + 4), "/results?page=2" if asked.method == "POST" else None)

    form = Reply("<form method=post action=/results><input name=q></form>", headers={"Set-Cookie": "session=1"})
    server = serve({"/": form, "/results": results, **detail_pages(range(16))})
    for how in ("save", "saved", "save"):
        for first in (0, 8):
            result = extract(server.url, form={"q": str(first)}, pages="all", **{how: tmp_path})
            assert titles(result) == TITLES[first : first + 8]
    assert server.targets.count("/results?page=2") == 2


def plain_site(**changes):
    pages = {f"/?page={n}": listing(range(4 * n - 4, 4 * n), f"/?page={n + 1}" if n < 4 else None) for n in (2, 3, 4)}
    return {"/": listing(range(4), "/?page=2"), **pages, **detail_pages(range(16)), **changes}


def test_with_no_session_a_second_run_fetches_only_what_is_missing(serve, tmp_path):
    server = serve(plain_site(**{"/item/1": LOGIN, "/?page=4": Reply("", 404)}))
    assert len(extract(server.url, pages="all", details=True, save=tmp_path).failed) == 2
    index = json.loads((tmp_path / "pages.json").read_text())
    (tmp_path / index[f"{server.url}/item/2"]["file"]).unlink()
    server.routes.update(plain_site())
    server.log.clear()
    result = extract(server.url, pages="all", details=True, save=tmp_path)
    assert (titles(result), result.failed) == (TITLES, [])
    assert sorted(server.targets) == ["/?page=4", "/item/1", *(f"/item/{n}" for n in (12, 13, 14, 15, 2))]


@pytest.mark.parametrize("method", ["auto", "csp"])
def test_no_page_is_requested_twice(serve, method):
    server = serve(plain_site())
    assert titles(extract(server.url, method=method, pages="all", details=True)) == TITLES
    assert sorted(server.targets) == sorted(server.routes)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply("", 404), "404"),
        (Reply("%PDF-1.7", headers={"Content-Type": "application/pdf"}), "a PDF"),
        (framed("<h1>Sorry, page not found</h1><p>Try the search.</p>"), "an error page"),
        (redirect("/index.html"), "front page"),
        (LOGIN, "login page"),
        (redirect("/account/login?next=/item/2"), "login page"),
        ("<title>Just a moment...</title><p>Checking your browser</p>", "bot check"),
    ],
)
def test_a_bad_detail_page_costs_a_warning_and_not_its_record(serve, reply, cause):
    others = {"/index.html": framed("<h1>Welcome</h1>"), "/account/login": LOGIN.replace("Sign in", "Members")}
    server = serve({"/": listing(range(5)), **detail_pages(range(5)), "/item/2": reply, **others})
    result = extract(server.url, details=True)
    assert titles(result) == TITLES[:5]
    assert [bool(record.detail_fields.get("stock")) for record in result] == [True, True, False, True, True]
    assert result.failed == [f"{server.url}/item/2"]
    assert cause in " ".join(result.warnings)


@pytest.mark.parametrize("heading", ["Page not found when saving a draft", "Login", "Just a Moment in Time"])
def test_a_record_that_is_named_like_an_error_is_no_error(serve, heading):
    page = framed(f"<h1>{heading}</h1><p>{'A long account of the matter. ' * 30}</p>")
    server = serve({"/": listing(range(5)).replace(title(2), heading), **detail_pages(range(5)), "/item/2": page})
    assert extract(server.url, details=True).failed == []


def test_a_login_box_beside_the_list_is_no_login_page(serve):
    box = "<aside><h1>Log in</h1><form method=post><input name=user><input type=password name=pw></form></aside>"
    assert len(extract(serve({"/": listing(range(40)).replace("<nav>", f"{box}<nav>")}).url).records) == 40


def test_a_single_hit_does_not_give_its_related_items(serve):
    related = framed(f"<h1>{title(0)}</h1><h2>You may also like</h2><ul>{''.join(map(card, range(5, 11)))}</ul>")
    server = serve({"/": "<form action=/find><input name=q></form>", "/find": redirect("/item/0"), "/item/0": related})
    for result in (extract(server.url, form={"q": "amber"}), extract(f"{server.url}/find?q=amber")):
        assert result.records == []
        assert "single hit" in result.warnings[0]
        assert f"{server.url}/item/0" in result.warnings[0]


@pytest.mark.parametrize("target", ["/results/81", "/lamps/all/3?q=amber", "/lamps", "/en/find"])
def test_a_search_that_redirects_to_its_results_is_no_single_hit(serve, target):
    server = serve({"/find": redirect(target), target: listing(range(5))})
    assert titles(extract(f"{server.url}/find?q=amber")) == TITLES[:5]


@pytest.mark.parametrize(("kind", "rows"), [("product.group", 5), ("product", 0), ("article", 0)])
def test_a_search_that_leads_to_a_shops_category_is_no_single_hit(serve, kind, rows):
    page = listing(range(5)).replace("<title>", f'<meta property="og:type" content="{kind}"><title>')
    server = serve({"/find": redirect("/lamps"), "/lamps": page})
    assert titles(extract(f"{server.url}/find?q=lamps")) == TITLES[:rows]


@pytest.mark.parametrize(
    ("page", "advice"),
    [
        ("<title>Shop</title><div id=root></div><script src=/app.js></script>", "render=True"),
        (framed("<p>Loading results…</p><ul id=results></ul><script>load()</script>"), "render=True"),
        ("<title>Attention Required!</title><p>Please verify you are a human.</p>", "bot check"),
        (LOGIN, "Settings.cookies"),
        ("<frameset><frame src=/menu><frame src=/list></frameset>", "/list"),
    ],
)
def test_a_page_that_stands_in_for_the_list_says_what_it_is(serve, page, advice):
    result = extract(serve({"/": page}).url)
    assert result.records == []
    assert advice in result.warnings[0]


def test_a_login_page_in_place_of_a_result_page_is_a_failure(serve):
    result = extract(serve(plain_site(**{"/?page=3": LOGIN})).url, pages="all")
    assert (titles(result), result.stop_reason) == (TITLES[:8], "result page 3 failed")
    assert "login page" in result.warnings[0]


@pytest.mark.parametrize(
    ("third", "reason"),
    [
        (listing(range(8, 12), "/?page=2"), "the pager leads back to a page already read"),
        (listing(range(8, 12)) + "<a href='javascript:go(4)'>Next</a>", "only a script can fetch the next page"),
        (listing(range(8, 12), "/again/0"), "the next page repeats the records of an earlier one"),
    ],
)
def test_why_paging_ended(serve, third, reason):
    again = {f"/again/{n}": listing(range(8, 12), f"/again/{n + 1}") for n in range(9)}
    site = plain_site(**{"/?page=3": third, **again})
    result = extract(serve(site).url, pages="all")
    assert (titles(result), result.stop_reason) == (TITLES[:12], reason)
    assert result.warnings


@pytest.mark.parametrize(
    ("first", "kept"),
    [([0, 1, 2, 3], [0, 1, 2, 3, 4, 5, 6, 7]), ([0, 1, 1, 2, 3], [0, 1, 1, 2, 3, 3, 4, 5, 6, 7])],
    ids=["is dropped", "stays where one page has twins too"],
)
def test_a_record_repeated_across_pages(serve, first, kept):
    server = serve({"/": listing(first, "/2"), "/2": listing([3, 4, 5, 6], "/3"), "/3": listing([7])})
    result = extract(server.url, pages="all")
    assert (titles(result), [one.code for one in result.warnings]) == ([TITLES[n] for n in kept], ["repeats"])


def test_a_list_that_is_named_like_an_action_can_be_paged(serve):
    server = serve({"/vote": listing(range(4), "/vote?page=2"), "/vote?page=2": listing(range(4, 8))})
    assert titles(extract(f"{server.url}/vote", pages="all")) == TITLES[:8]


def test_a_next_page_on_another_site_is_a_failure_and_not_the_end(serve):
    result = extract(serve({"/": listing(range(4), "https://other.example.net/2")}).url, pages="all")
    assert 'allow_hosts=["other.example.net"]' in result.warnings[0]


def test_progress_is_reported(serve):
    seen = []
    extract(serve(plain_site()).url, pages=2, details=True, settings=Settings(progress=lambda *step: seen.append(step)))
    assert seen[-1] == ("result pages", 2, 2)
    assert sum(step == "detail pages" for step, _, _ in seen) == 8


def written(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return [row[0] for row in csv.reader(stream)][1:]


def test_the_command_writes_the_rest_and_exits_with_4(serve, tmp_path):
    server = serve({**Library("postback").routes, "/item/5": Reply("", 404)})
    flags = ["--form", "q=lamp", "--pages", "all", "--details", "--header", "X-Key: k", "-o", tmp_path / "out.csv"]
    run = subprocess.run([*CLI, server.url, *flags], capture_output=True, text=True, check=False)
    assert (run.returncode, written(tmp_path / "out.csv")) == (4, TITLES)
    assert "/item/5 answers 404" in run.stderr
    assert all(asked.headers["X-Key"] == "k" for asked in server.log)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_after_an_interrupt_or_a_kill_the_run_goes_on(serve, tmp_path, how):
    reached, released = threading.Event(), threading.Event()
    server = serve(plain_site(**{"/?page=3": lambda asked: reached.set() or released.wait(60) or ""}))
    out = tmp_path / "out.csv"
    out.write_text("Title\nEarlier\n")
    flags = ["--pages", "all", "--details", "--save", tmp_path / "site", "-o", out]

    def hear_interrupts():  # a shell's background job is born deaf to them
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen([*CLI, server.url, *flags], stderr=subprocess.PIPE, preexec_fn=hear_interrupts) as run:
        while not reached.wait(0.1):
            assert run.poll() is None
        run.send_signal(how)
        assert b"Traceback" not in run.communicate(timeout=20)[1]
    released.set()
    assert written(out) == (TITLES[:8] if how == signal.SIGINT else ["Earlier"])
    assert titles(extract(server.url, pages=2, details=True, saved=tmp_path / "site")) == TITLES[:8]
    server.routes.update(plain_site())
    server.log.clear()
    assert titles(extract(server.url, pages="all", details=True, save=tmp_path / "site")) == TITLES
    assert len(server.targets) == 2 + 8


@pytest.mark.parametrize(
    "notice",
    [
        "<h2>Record not available</h2><p>This entry has been withdrawn.</p>",
        "<h1>Register</h1><p>The requested item is currently unavailable.</p>",
    ],
)
def test_a_notice_in_the_place_of_a_records_own_page_gives_no_row(tmp_path, notice):
    pages = detail_pages(range(4)) | {"/item/2": framed(notice)}
    pages["/item/3"] = pages["/item/3"].replace("9 left", "Item not available")
    urls = [ORIGIN + path for path in pages]
    result = extract(urls, saved=save(tmp_path, pages), as_details=True)
    assert [record.detail_url for record in result] == [*urls[:2], urls[3]]
    assert [warning.code for warning in result.warnings] == ["search-failed"]


@pytest.mark.parametrize("values", [["lamb", "lamp", "oak"], ["lamp", "oak", "lamb"]])
@pytest.mark.parametrize(
    "notice",
    [
        "<p>Showing results for <b>lamps</b> instead.</p>",
        "<p>No results for lamb. Showing results for lamps.</p>",
        '<p>Showing results for <a href="/s?q=lamps">lamps</a></p><p>Search instead for <a href="/x">lamb</a></p>',
    ],
)
def test_results_for_other_words_are_no_hits(tmp_path, notice, values):
    own = "<p>Showing results for oak. Try searching for elm instead.</p>"
    pages = {
        "/s?q=lamp": listing(range(5)),
        "/s?q=oak": listing(range(5, 9), note=own),
        "/s?q=lamb": listing(range(20, 32), note=notice),
    }
    saved = save(tmp_path, pages)
    result = extract(ORIGIN + "/s?q={q}", saved=saved, each={"q": values})
    assert {search.values["q"]: search.records for search in result.searches} == {"lamp": 5, "oak": 4, "lamb": 0}
    assert [warning.code for warning in result.warnings] == ["search-ignored"]
    alone = extract(ORIGIN + "/s?q=lamb", saved=saved)
    expected = (0, ["no-results"]) if "No results" in notice else (12, ["search-ignored"])
    assert (len(alone), [warning.code for warning in alone.warnings]) == expected
