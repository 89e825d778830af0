"""A table is complete, or the run says so."""

import gzip
import json
import random
import re
import zlib

import pytest
from faulty_server import Reply, in_turn, redirect
from samples import card, detail_pages, framed, listing, title

from segmenter import SegmenterError, Settings, extract, learn
from segmenter.batch.jobs import read_jobs
from segmenter.batch.work import perform
from segmenter.commands import main
from segmenter.errors import FetchError


def whole(html):
    return f"<html><head></head><body>{html.removeprefix('<!DOCTYPE html>')}</body></html>"


def page_of(number, last=4, size=5, total=None, **options):
    numbers = range(size * (number - 1), min(size * number, total or 999))
    return whole(listing(numbers, f"/list?page={number + 1}" if number < last else None, **options))


def site(last=4, **options):
    pages = {f"/list?page={number}": page_of(number, last, **options) for number in range(2, last + 1)}
    front = whole(framed(f'<h1>Welcome</h1><ul class="results">{"".join(map(card, range(90, 94)))}</ul>'))
    routes = {"/": front, "/start": front, "/consent": WALL, "/login": LOGIN}
    return {**routes, **pages, "/list": lambda asked: Reply("", 404) if asked.fields else page_of(1, last, **options)}


def numbers(result):
    return [int(re.search(r"item/(\d+)", record.detail_url)[1]) for record in result]


def codes(result):
    return [warning.code for warning in result.warnings]


PURPOSES = "".join(
    f"<div class=use><h3>{title(n)}</h3><p>Used by {n} partners for adverts.</p></div>" for n in range(6)
)
WALL = whole(framed(f"<h1>Before you continue</h1><p>We use cookies to:</p>{PURPOSES}<button>Accept all</button>"))
LOGIN = whole(framed("<h1>Sign in</h1><form method=post><input name=user><input type=password name=pw></form>"))
BUSY = whole(framed("<h1>Too many requests</h1><p>Please try again later.</p>"))
SMALL_PRINT = f"<div id=foot><p>{'We are a registered charity. If the shop is shut, try again later. ' * 12}</div>"
GZIP = {"Content-Encoding": "gzip"}
# Each takes the page that it stands in for.
FAILURES = {
    "rate limit": lambda page: BUSY,
    "unknown words": lambda page: whole(framed("<h1>Lamps</h1><p>Tafadhali subiri kidogo.</p>")),
    "bare error": lambda page: "<br><b>Warning</b>: mysqli_connect(): (HY000/2002)",
    "error as JSON": lambda page: Reply('{"error": "slow"}', headers={"Content-Type": "application/json"}),
    "message as JSON": lambda page: Reply('{"status": "subiri"}', headers={"Content-Type": "application/json"}),
    "notice as a record": lambda page: whole(listing([])).replace("</ul>", '<li class="item">Subiri kidogo.</li></ul>'),
    "empty body": lambda page: "",
    "blank page": lambda page: "<html><body></body></html>",
    "empty list": lambda page: whole(listing([])),
    "another layout": lambda page: whole(
        framed(f"<table>{''.join(f'<tr><td>{title(n)}<td>{n} kg' for n in range(9))}</table>")
    ),
    "front page": lambda page: site()["/"],
    "sent to the front page": lambda page: redirect("/"),
    "sent to a start page": lambda page: redirect("/start"),
    "first page": lambda page: page_of(1, 9),
    "sent to the first page": lambda page: redirect("/list"),
    "consent wall": lambda page: redirect("/consent"),
    "login": lambda page: redirect("/login"),
    "status 503": lambda page: Reply("", 503),
    "status 404": lambda page: Reply("", 404),
    "cut, with its length": lambda page: Reply(page[:-300], headers={"Content-Length": len(page)}),
    "cut, with no length": lambda page: Reply(iter([page[: page.rindex("<li")].encode()])),
    "cut gzip": lambda page: Reply(gzip.compress(page.encode())[:-60], headers=GZIP),
    "cut deflate": lambda page: Reply(zlib.compress(page.encode())[:-60], headers={"Content-Encoding": "deflate"}),
    "cut, then compressed": lambda page: Reply(gzip.compress(page[:-300].encode()), headers=GZIP),
}


@pytest.mark.parametrize("failure", FAILURES)
def test_whichever_page_fails_however_the_run_has_every_row_or_a_warning(serve, failure):
    chance = random.Random(failure)
    server = serve({})
    for place in ("first", "middle", "last"):
        last, size = chance.randint(3, 5), chance.randint(4, 7)
        total = last * size - chance.choice([0, 0, 2])
        number = {"first": 1, "middle": chance.randint(2, last - 1), "last": last}[place]
        if number == 1 and failure in ("another layout", "front page", "sent to a start page", "first page"):
            continue  # as the first page, these are lists like any other
        options = {"size": size, "total": total, "note": chance.choice(["", f"<p>{total} results</p>"])}
        good, target = page_of(number, last, **options), "/list" if number == 1 else f"/list?page={number}"
        bad = FAILURES[failure](good)
        server.routes = site(last, **options)
        server.routes[target] = (
            in_turn(bad, good) if chance.random() < 0.3 else lambda asked, good=good: FAILURES[failure](good)
        )
        try:
            result = extract(f"{server.url}/list", pages="all")
        except SegmenterError:
            assert number == 1
            continue
        assert numbers(result) == list(range(total)) or result.warnings, (place, last, size, total)
        if number > 1:
            assert numbers(result) == list(range(len(result)))


@pytest.mark.parametrize("failure", ["rate limit", "unknown words", "sent to the front page", "cut gzip", "first page"])
def test_a_wrong_page_is_asked_for_again_and_is_not_saved(serve, tmp_path, failure):
    bad = FAILURES[failure](page_of(3))
    server = serve({**site(), "/list?page=3": bad})
    result = extract(f"{server.url}/list", pages="all", save=tmp_path)
    assert (numbers(result), result.failed) == (list(range(10)), [f"{server.url}/list?page=3"])
    assert (codes(result), server.targets.count("/list?page=3")) == (["page-failed"], 3)
    assert len(list(tmp_path.glob("*.html"))) == len(json.loads((tmp_path / "pages.json").read_text())) == 2
    server.routes["/list?page=3"] = in_turn(bad, page_of(3))
    result = extract(f"{server.url}/list", pages="all", save=tmp_path)
    assert (numbers(result), result.warnings) == (list(range(20)), [])
    assert re.fullmatch(r"2 page\(s\) came from .* saved (on|between) 2\d{3}-\d\d-\d\d .* UTC", *result.notes)


@pytest.mark.parametrize("target", ["/list", "/list?page=3"])
def test_a_notice_that_an_earlier_run_saved_is_fetched_again(serve, tmp_path, target):
    server = serve(site())
    assert extract(f"{server.url}/list", pages="all", save=tmp_path).notes == []
    file = json.loads((tmp_path / "pages.json").read_text())[server.url + target]["file"]
    (tmp_path / file).write_text(FAILURES["unknown words"](""))
    result = extract(f"{server.url}/list", pages="all", save=tmp_path, settings=Settings(retries=0))
    assert (numbers(result), result.warnings) == (list(range(20)), [])


@pytest.mark.parametrize(
    ("first", "code"),
    [
        (BUSY, "error-page"),
        (BUSY.replace("</main>", f"</main>{SMALL_PRINT}"), "error-page"),
        (redirect("/consent"), "consent-wall"),
        (WALL, "consent-wall"),
        (LOGIN, "login-page"),
    ],
)
def test_a_notice_in_place_of_the_first_page_is_a_failure(serve, tmp_path, first, code):
    server = serve(site())
    url = f"{server.url}/list"
    template = learn(url)
    server.routes["/list"] = first
    result = extract(url, save=tmp_path / "site")
    assert (result.records, codes(result), result.failed) == ([], [code], [url])
    assert list((tmp_path / "site").glob("*.html")) == []
    with pytest.raises(FetchError):
        extract(url, template=template)
    with pytest.raises(SystemExit, match="1"):
        main(["extract", url])
    (tmp_path / "jobs.jsonl").write_text(json.dumps({"name": "lamps", "source": url}))
    assert perform(*read_jobs(tmp_path / "jobs.jsonl")).entry.status == "failed"


def test_small_print_is_no_notice(serve):
    assert codes(extract(serve({"/": framed("<h1>Lamps</h1><p>We sell lamps.</p>") + SMALL_PRINT}).url)) == ["no-list"]


def test_with_a_template_a_notice_in_unknown_words_is_a_failure_too(serve):
    server = serve(site())
    template = learn(f"{server.url}/list")
    server.routes["/list"] = whole(framed("<h1>Maombi mengi mno</h1><p>Subiri kidogo.</p>"))
    with pytest.raises(FetchError, match="no place for records"):
        extract(f"{server.url}/list", template=template)


@pytest.mark.parametrize("notice", ["<tr><td colspan=3>Subiri kidogo.", "<tr><td><b>Hitilafu</b> 1040"])
def test_a_notice_in_a_row_of_the_table_is_no_record(serve, notice):
    def table(rows):
        return framed(f"<h1>Lamps</h1><table><tr><th>Lamp<th>Maker<th>Price{rows}</table>")

    rows = "".join(f"<tr><td><a href=/item/{n}>{title(n)}</a><td>{title(n + 9)[:5]}<td>${n}.50" for n in range(6))
    server = serve({"/": table(rows) + '<a href="/?page=2">Next</a>', "/?page=2": table(notice)})
    result = extract(server.url, pages="all")
    assert (len(result), codes(result)) == (6, ["page-failed"])


@pytest.mark.parametrize("where", ["<nav>", "<footer>", "</main>"])
def test_a_cookie_banner_is_no_wall(serve, where):
    banner = "<div><h1>We value your privacy</h1><p>We use cookies.</p><button>Accept all</button></div>"
    pages = {"/": listing(range(4), "/2"), "/2": listing(range(4, 8))}
    result = extract(
        serve({path: html.replace(where, banner + where) for path, html in pages.items()}).url, pages="all"
    )
    assert (len(result), result.warnings) == (8, [])


NONE = whole(framed("<h1>Lamps</h1><p>No results found.</p>"))


@pytest.mark.parametrize("after", [NONE, Reply("", 404), page_of(3, 9, total=13), redirect("/list"), ""])
def test_a_next_link_on_a_short_last_page_is_no_failure(serve, after):
    result = extract(serve({**site(4, total=13), "/list?page=4": after}).url + "/list", pages="all")
    assert (numbers(result), result.warnings) == (list(range(13)), [])


@pytest.mark.parametrize(
    ("changes", "count", "warned"),
    [
        ({"/list?page=4": NONE}, 15, ["unsure-end"]),
        ({"/list?page=3": NONE}, 10, ["page-failed"]),
        ({"/list?page=4": NONE, "/list?page=3": in_turn(page_of(3), NONE)}, 15, ["page-failed"]),
    ],
    ids=["it may be the end", "the page after it has records", "the session is lost"],
)
def test_no_results_after_a_full_page_gets_a_warning(serve, changes, count, warned):
    result = extract(serve({**site(), **changes}).url + "/list", pages="all")
    assert (len(result), codes(result)) == (count, warned)


@pytest.mark.parametrize("shift", [2, 5, 7])
@pytest.mark.parametrize(
    "dress",
    [
        lambda html, place: html.replace("<h3>", f"<span class=rank>{place}.</span><h3>"),
        lambda html, place: html.replace("</li>", f"<p class=views>{place * 37} views</p></li>"),
        lambda html, place: re.sub(r"(/item/\d+)", rf"\1?pos={place}", html),
        lambda html, place: html.replace("</li>", f"<p>{place} min ago, ends in 1:02:{place:02}</p></li>"),
    ],
    ids=["rank", "counter", "place in the link", "running time"],
)
def test_a_list_that_shifts_gives_each_record_once_and_goes_on(serve, shift, dress):
    def page(asked):
        number = int(asked.fields.get("page", 1))
        cards = "".join(dress(card(n - shift * (number > 2)), n + 1) for n in range(5 * number - 5, 5 * number))
        following = f'<a href="/list?page={number + 1}">Next</a>' * (number < 6)
        return framed(f'<h1>Lamps</h1><ul class="results">{cards}</ul>{following}')

    result = extract(serve({"/list": page}).url + "/list", pages="all")
    assert (numbers(result), codes(result)) == (list(range(30 - shift)), ["repeats"])


@pytest.mark.parametrize("when", ["{} March 2031", "{} de agosto", "2031-03-0{}", "1{}:30"])
def test_a_weekly_class_with_one_link_is_a_record_for_each_date(serve, when):
    def page(asked):
        week = int(asked.fields.get("page", 1))
        cards = "".join(card(n).replace("</li>", f"<p>{when.format(week)}</p></li>") for n in range(5))
        following = f'<a href="/list?page={week + 1}">Next</a>' * (week < 3)
        return framed(f'<h1>Classes</h1><ul class="results">{cards}</ul>{following}')

    result = extract(serve({"/list": page}).url + "/list", pages="all")
    assert (numbers(result), codes(result)) == ([*range(5)] * 3, [])


def test_rows_that_share_a_link_are_not_one_record(serve):
    pages = [re.sub(r"/item/\d+", lambda link: f"/item/{int(link[0][6:]) % 5}", page_of(n, 2)) for n in (1, 2)]
    result = extract(serve({"/list": pages[0], "/list?page=2": pages[1]}).url + "/list", pages="all")
    assert [record.fields["title"] for record in result] == [title(number) for number in range(10)]


@pytest.mark.parametrize(
    ("note", "is_capped"),
    [
        ("Only the first 20 are shown.", True),
        ("Your search matched too many lamps.", True),
        ("Results are limited to 20.", True),
        ("Showing 20 of 312", True),
        ("20+ results", True),
        ("Maximum number of results reached.", True),
        ("Total: 312", True),
        ("312 lamps", True),
        ("312 stores", False),
        ("1999 lamps", False),
        ("Es werden nur die ersten 20 Treffer angezeigt.", True),
        ("Seuls les 20 premiers résultats sont affichés.", True),
        ("Searches show only the first 500.", False),
        ("Showing 20 of 20", False),
        ("Free delivery over 20 pounds", False),
        ("Our top 20 best lamps", False),
    ],
)
def test_a_capped_search_says_so(serve, note, is_capped):
    result = extract(serve(site(note=f"<p>{note}</p>")).url + "/list", pages="all")
    assert (len(result), codes(result)) == (20, ["capped"] * is_capped)
    assert all("`narrow`" in warning for warning in result.warnings)


@pytest.mark.parametrize(("rows", "warned"), [(7, []), (138, ["capped"])])
def test_a_grid_states_its_size(serve, rows, warned):
    body = "".join(f"<tr><td><a href=/item/{n}>{title(n)}</a><td>${n}.50" for n in range(6))
    table = f"<table role=grid aria-rowcount={rows}><tr><th>Lamp<th>Price{body}</table>"
    assert codes(extract(serve({"/": framed(table)}).url)) == warned


@pytest.mark.parametrize(
    "stand_in",
    [
        BUSY,
        FAILURES["unknown words"](""),
        whole(framed("<h1>Karibu</h1><p>From the heath to the amber coast, thank you.</p>")),
        redirect("/list"),
        whole(detail_pages([0])["/item/0"])[:-90],
    ],
    ids=["notice", "unknown words", "a word in common", "the list", "cut"],
)
@pytest.mark.parametrize("number", [0, 3])
def test_a_page_in_place_of_a_detail_page_fills_no_cell(serve, tmp_path, stand_in, number):
    details = {path: whole(page) for path, page in detail_pages(range(5)).items()}
    target = f"/item/{number}"
    server = serve({**site(1), **details, target: stand_in})
    result = extract(f"{server.url}/list", details=True, save=tmp_path)
    assert (result.failed, codes(result)) == ([server.url + target], ["detail-failed"])
    assert [any(record.detail_fields.values()) for record in result] == [n != number for n in range(5)]
    assert {name for record in result for name in record.detail_fields} <= {"stock", "detail_price", "detail_title"}
    server.routes[target] = in_turn(stand_in, details[target])
    result = extract(f"{server.url}/list", details=True, save=tmp_path)
    assert ([record.detail_fields["stock"] for record in result], result.warnings) == (
        [f"{3 * n} left" for n in range(5)],
        [],
    )


def test_one_page_in_place_of_all_detail_pages_is_not_asked_for_again_and_again(serve):
    notice = FAILURES["unknown words"]("")
    server = serve({"/": listing(range(12)), **dict.fromkeys(detail_pages(range(12)), notice)})
    result = extract(server.url, details=True)
    assert (len(result.failed), result[0].detail_fields) == (12, {})
    assert len(server.targets) == 1 + 12 + 3 * 2


def test_detail_pages_need_not_repeat_their_records(serve):
    pages = {f"/item/{n}": framed(f"<dl><dt>Stock</dt><dd>{3 * n} left</dd></dl>") for n in range(5)}
    result = extract(serve({"/": listing(range(5)), **pages}).url, details=True)
    assert ([record.detail_fields["stock"] for record in result], result.failed) == (
        [f"{3 * n} left" for n in range(5)],
        [],
    )


@pytest.mark.parametrize(
    "reply",
    [
        Reply("", headers={"Refresh": "0; url=/list?q=O'Hara"}),
        """<meta http-equiv=refresh content="1;URL='/list?q=x'">""",
    ],
)
def test_a_refresh_is_followed_and_replayed(serve, tmp_path, reply):
    server = serve({"/": reply, "/list": listing(range(5))})
    assert len(extract(server.url, save=tmp_path)) == len(extract(server.url, saved=tmp_path)) == 5
    assert server.log[-1].fields["q"] in ("O'Hara", "x")


@pytest.mark.parametrize(
    ("under", "code"),
    [
        ("<p>Only the first 10 results can be displayed.</p>", "capped"),
        ("<p>Sign in to see more results</p>", "capped"),
        ("<a href=/all>View all 87 lamps</a>", "capped"),
        ("<p>… and 77 more</p>", "capped"),
        ("<a href=/all>View all 10 lamps</a>", None),
    ],
)
def test_a_cap_may_be_stated_only_where_the_list_stops(serve, under, code):
    routes = site(2) | {"/list?page=2": page_of(2, 2).replace("</li></ul>", f"</li></ul>{under}")}
    result = extract(f"{serve(routes).url}/list", pages="all")
    assert (numbers(result), codes(result)) == (list(range(10)), [code] if code else [])


@pytest.mark.parametrize(("second", "warned"), [("2", ["unworked-control"]), ("25", [])])
def test_page_numbers_with_no_link_show_that_the_list_goes_on(serve, second, warned):
    pager = f"<div class=pagination><span class=active>1</span><span>{second}</span></div>"
    server = serve({"/list": page_of(1, 1).replace("</li></ul>", f"</li></ul>{pager}")})
    assert codes(extract(f"{server.url}/list", pages="all")) == warned


def test_a_long_heading_is_no_record_and_no_remark_on_any_page(serve):
    def day(n):
        return f"Sitting of Monday {n // 7 + 3} May 2024"

    def page(asked):
        first = 10 * int(asked.fields.get("page", 0))
        rows = "".join(
            f"<tr><td colspan=2>{day(n)}</td></tr>" * (n % 7 == 0)
            + f"<tr><td><a href=/item/{n}>{title(n)}</a></td><td>£{n + 3}.50</td></tr>"
            for n in range(first, first + 10)
        )
        pager = "<a rel=next href=/list?page=1>Next</a>" * (not first)
        return framed(f"<table><tr><th>Name</th><th>Fee</th></tr>{rows}</table>{pager}")

    result = extract(serve({"/list": page}).url + "/list", pages="all")
    assert [list(record.fields.values()) for record in result] == [
        [title(n), f"£{n + 3}.50", day(n)] for n in range(20)
    ]


@pytest.mark.parametrize(
    ("above", "below", "expected"),
    [
        ("", '<div class="pager"><a href="#">Next</a></div>', ["unworked-control"]),
        ("", '<a href="javascript:void(0)">Next</a>', ["unworked-control"]),
        ("", '<a href="#" class="disabled">Next</a>', []),
        ("", '<a href="#">Previous</a> <b>1</b> <a href="#">Next</a>', []),
        ("<h2>Permits (87)</h2>", "", ["capped"]),
        ("<h2>Permits (10)</h2>", "", []),
        ("<h2>Permits (2019)</h2>", "", []),
        ("<h2>Permits (87)</h2><h3>Newest</h3>", "", []),
    ],
)
def test_a_lone_next_or_a_counted_heading_shows_that_rows_are_missing(serve, above, below, expected):
    page = whole(framed(f'{above}<ul class="results">{"".join(map(card, range(10)))}</ul>{below}'))
    result = extract(serve({"/list": page}).url + "/list", pages="all")
    assert (len(result), codes(result)) == (10, expected)


@pytest.mark.parametrize(("total", "expected"), [(500, ["capped"]), (10, [])])
def test_a_total_counts_though_only_later_pages_state_it(serve, total, expected):
    pages = site(2) | {"/list?page=2": page_of(2, 2, note=f"<p>Showing 6-10 of {total}</p>")}
    result = extract(serve(pages).url + "/list", pages="all")
    assert (len(result), codes(result)) == (10, expected)
