"""Servers that are slow, busy, broken or misleading."""

import gzip
import itertools
import threading
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from faulty_server import Reply, in_turn, redirect

from segmenter import Limits, Settings
from segmenter.errors import FetchError, LimitError
from segmenter.web.http import pacing
from segmenter.web.http.messages import Request
from segmenter.web.http.pacing import RATE, HostRate
from segmenter.web.site import Site

PAGE = "<p>A page with a few words</p>"


def fetch(server, path="/", **options):
    with Site(server.url, Settings(**options)) as site:
        return site.page(server.url + path)


def fetch_all(server, paths, **options):
    with Site(server.url, Settings(**options)) as site:
        return [answer for _, answer in site.fetch_many(server.url + path for path in paths)]


def dripping(start):
    yield start
    for _ in range(500):
        time.sleep(0.02)
        yield b"x"


class Bookings(HostRate):
    """A rate that notes what it is asked, and makes nobody wait."""

    def __init__(self):
        self.turns, self.holds = [], []

    def reserve(self, host, interval):
        self.turns.append((host, interval))
        return 0

    def hold(self, host, seconds):
        self.holds.append((host, seconds))


@pytest.fixture
def bookings():
    RATE.set(Bookings())
    return RATE.get()


@pytest.mark.parametrize(("start", "status"), [(b"<p>", 200), (b"HTTP/1.1 200 OK\r\nX-Slow: ", None)])
def test_a_dripping_body_or_header_ends_at_the_deadline(serve, start, status):
    with pytest.raises(FetchError, match=r"did not arrive in 0.3 s: .*Settings.timeout"):
        fetch(serve({"/": Reply(dripping(start), status)}), timeout=0.3, retries=0, robots=False)


@pytest.mark.parametrize(
    "reply",
    [
        Reply(itertools.repeat(b"<p>more" * 1000)),
        Reply(gzip.compress(b" " * 20_000_000), headers={"Content-Encoding": "gzip"}),
        Reply("<p>", headers={"Content-Length": 10**12}),
    ],
    ids=["endless", "compressed", "declared"],
)
def test_the_decoded_size_is_capped(serve, reply):
    server = serve({"/": reply})
    with pytest.raises(LimitError, match=r"Limits\(page_bytes"):
        fetch(server, limits=Limits(page_bytes=100_000))
    assert server.targets == ["/"]


def test_the_endless_body_of_a_redirect_is_not_read(serve):
    endless = Reply(itertools.repeat(b"x" * 1000), 302, {"Location": "/list"})
    assert fetch(serve({"/": endless, "/list": PAGE})).url.endswith("/list")


def test_a_busy_answer_rests_the_whole_host_and_slows_it(serve, bookings):
    routes = {f"/{number}": PAGE for number in range(6)}
    server = serve({**routes, "/0": in_turn(Reply("", 429, {"Retry-After": "0.3"}), PAGE)})
    with Site(server.url, Settings(concurrency=2, robots=False)) as site:
        server.routes["/1"] = lambda asked: time.sleep(0.15) or PAGE
        pages = [page.text() for _, page in site.fetch_many(server.url + path for path in routes)]
    refused = next(asked.time for asked in server.log if asked.target == "/0")
    assert pages == ["A page with a few words"] * 6
    assert min(asked.time for asked in server.log[2:]) >= refused + 0.3
    assert [seconds for _, seconds in bookings.holds] == [0.3]
    assert bookings.turns[0][1] == 0 < bookings.turns[-1][1]


def test_retry_after_as_seconds_a_date_or_nonsense():
    assert pacing.retry_after(" 7 ") == 7
    assert 80 < pacing.retry_after(format_datetime(datetime.now(UTC) + timedelta(seconds=100), usegmt=True)) <= 100
    assert pacing.retry_after("Wed, 21 Oct 2015 07:28:00 GMT") == 0
    assert [pacing.retry_after(text) for text in ("soon", "-5", "", "nan", None)] == [None] * 5


@pytest.mark.parametrize("status", [429, 500, 502, 503, 504])
def test_a_passing_failure_is_tried_again(serve, status):
    failure = Reply("", status, {"Retry-After": "whenever"})
    server = serve({"/": in_turn(failure, failure, PAGE)})
    assert fetch(server).text() == "A page with a few words"
    assert len(server.targets) == 3


def test_the_waits_between_tries_double_and_the_tries_end(serve, bookings):
    server = serve({"/": Reply("", 503)})
    with pytest.raises(FetchError, match="answers 503 Service Unavailable: try later"):
        fetch(server, retries=3)
    assert [seconds for _, seconds in bookings.holds] == [0.01, 0.02, 0.04, 0.08]
    assert len(server.targets) == 4


def test_a_404_is_not_tried_again(serve):
    server = serve({})
    with pytest.raises(FetchError, match="answers 404 Not Found: check the address"):
        fetch(server)
    assert server.targets == ["/"]


def test_a_host_that_asks_for_a_long_rest_gets_no_more_requests(serve):
    server = serve({"/0": Reply("", 429, {"Retry-After": "3600"}), "/1": PAGE})
    answers = fetch_all(server, ["/0", "/1"], concurrency=1)
    assert all("left alone for 3,600 s" in str(answer) for answer in answers)
    assert server.targets == ["/0"]


def test_a_host_that_keeps_failing_is_left_alone(serve):
    server = serve({"/": Reply(b"", None)})
    answers = fetch_all(server, [f"/?{number}" for number in range(30)], concurrency=1, retries=0)
    assert "failed 10 pages in a row" in str(answers[-1])
    assert len(server.targets) == 10


def test_a_dead_host_gets_one_clear_line(serve):
    server = serve({})
    server.stop()
    with pytest.raises(FetchError, match=r"cannot reach .* \(Connection refused\): check the address"):
        fetch(server)


def test_a_site_with_no_tls_is_not_tried_again(serve):
    url = serve({}).url.replace("http:", "https:")
    with pytest.raises(FetchError, match="no secure connection"), Site(url, Settings(timeout=5)) as site:
        site.page(url)


ROBOTS = "User-agent: *\nDisallow: /private\nAllow: /private/open\nDisallow: /*.cgi$\nDisallow: /*?print=\n"


@pytest.mark.parametrize(
    ("path", "allowed"),
    [("/private/a", False), ("/private/open", True), ("/a/b.cgi", False), ("/a/b.cgi2", True), ("/a?print=1", False)],
)
def test_robots_rules_have_wildcards_and_the_longest_match_wins(serve, path, allowed):
    server = serve({"/robots.txt": "\ufeff" + ROBOTS, path: PAGE})
    [answer] = fetch_all(server, [path])
    assert ("robots=False" not in str(answer)) is allowed
    assert server.targets == [path] * allowed


def test_robots_hold_after_a_redirect_and_may_be_redirected_themselves(serve):
    server = serve({"/robots.txt": redirect("/rules"), "/rules": ROBOTS, "/": redirect("/private")})
    with pytest.raises(FetchError, match=r"robots\.txt forbids .*/private"):
        fetch(server)


def test_the_user_agent_is_honest_and_its_own_rules_come_first(serve):
    server = serve(
        {"/robots.txt": "User-agent: list-segmenter\nDisallow: /b\n\nUser-agent: *\nDisallow: /", "/a": PAGE}
    )
    fetch_all(server, ["/a", "/b"])
    assert server.targets == ["/a"]
    assert [asked.headers["User-Agent"].split("/")[0] for asked in server.log] == ["list-segmenter"] * 2


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_4xx_for_robots_means_no_rules(serve, status):
    assert fetch(serve({"/robots.txt": Reply("User-agent: *\nDisallow: /", status), "/": PAGE})).leaves


@pytest.mark.parametrize("reply", [Reply("", 500), Reply(b"", None)], ids=["5xx", "no answer"])
def test_a_5xx_or_no_answer_for_robots_means_stay_out_unless_overridden(serve, reply):
    server = serve({"/robots.txt": reply, "/": PAGE})
    with pytest.raises(FetchError, match=r"robots\.txt"):
        fetch(server)
    assert server.targets == []
    server.log.clear()
    fetch(server, robots=False)
    assert [asked.target for asked in server.log] == ["/"]


def test_an_endless_robots_file_is_read_only_so_far(serve):
    endless = itertools.chain([b"User-agent: *\nDisallow: /\n"], itertools.repeat(b"#" * 5000 + b"\n"))
    with pytest.raises(FetchError, match="forbids"):
        fetch(serve({"/robots.txt": Reply(endless)}))


def test_crawl_delay_is_honoured_over_a_shorter_delay(serve, bookings):
    server = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 7", "/": PAGE})
    fetch(server, delay=1)
    assert [interval for _, interval in bookings.turns] == [1, 7]
    server.routes["/robots.txt"] = "User-agent: *\nCrawl-delay: 86400"
    with pytest.raises(FetchError, match="86,400 s between pages"):
        fetch(server)


def test_the_default_delay_is_polite_for_other_machines_and_none_for_loopback(serve, bookings):
    proxy = serve({"http://www.example.org/": PAGE, "/": PAGE})
    fetch(proxy)
    with Site("http://www.example.org/", Settings(proxy=proxy.url)) as site:
        site.page("http://www.example.org/")
    assert set(bookings.turns) == {(proxy.url.removeprefix("http://"), 0), ("www.example.org", 0.5)}


def test_all_threads_share_one_rate(serve):
    server = serve({"/": PAGE})
    began = time.monotonic()
    fetch_all(server, [f"/?{number}" for number in range(8)], delay=0.04)
    times = sorted(asked.time for asked in server.log)
    assert len(times) == 9
    assert all(at >= began + 0.04 * turn for turn, at in enumerate(times))


def test_pages_are_fetched_together_and_come_in_order_with_shared_cookies(serve):
    together = threading.Barrier(4, timeout=10)

    def item(asked):
        together.wait()
        time.sleep(0.02 * (3 - int(asked.fields["n"]) % 4))
        return f"<p>Item {asked.fields['n']} for {asked.headers['Cookie']}</p>"

    server = serve({"/": Reply(PAGE, headers={"Set-Cookie": "visit=1"}), "/item": item})
    with Site(server.url, Settings(concurrency=4)) as site:
        site.page(server.url)
        texts = [page.text() for _, page in site.fetch_many(f"{server.url}/item?n={n}" for n in range(8))]
    assert texts == [f"Item {n} for visit=1" for n in range(8)]


def test_the_look_ahead_is_bounded(serve):
    server = serve({"/": PAGE})
    with Site(server.url, Settings(concurrency=2)) as site:
        next(site.fetch_many(f"{server.url}/?{number}" for number in itertools.count()))
    assert 1 <= len(server.targets) <= 5


def test_nothing_is_downloaded_twice_until_it_is_forgotten(serve):
    server = serve({"/a": PAGE})
    urls = [server.url + path for path in ("/a", "/gone", "/a#top", "/gone")]
    with Site(server.url, Settings()) as site:
        for _ in range(2):
            assert [isinstance(answer, FetchError) for _, answer in site.fetch_many(urls)] == [False, True, False, True]
        assert sorted(server.targets) == ["/a", "/gone"]
        site.turn_page(Request(server.url))
        site.turn_page(Request(server.url))  # a record may stand on two result pages in a row
        list(site.fetch_many(urls))
    assert len(server.targets) == 4


def test_a_location_in_latin_1_or_utf_8_is_sent_back_byte_for_byte(serve):
    routes = {
        "/1": redirect("/caf\xe9 noir"),
        "/2": redirect("/caf\xc3\xa9"),
        "/caf%E9%20noir": PAGE,
        "/caf%C3%A9": PAGE,
    }
    pages = fetch_all(serve(routes), ["/1", "/2"])
    assert [page.url.rpartition("/")[2] for page in pages] == ["caf%E9%20noir", "caf%C3%A9"]


@pytest.mark.parametrize(("coding", "cause"), [("squash", "unknown coding 'squash'"), ("gzip", "damaged compression")])
def test_a_body_that_cannot_be_decoded_fails_clearly(serve, coding, cause):
    with pytest.raises(FetchError, match=cause):
        fetch(serve({"/": Reply(PAGE, headers={"Content-Encoding": coding})}))


def test_a_charset_in_place_of_a_coding_is_harmless(serve):
    assert fetch(serve({"/": Reply(PAGE, headers={"Content-Encoding": "UTF-8"})})).leaves


def test_a_short_body_is_tried_again_and_never_used(serve):
    short = Reply("<p>A page", headers={"Content-Length": 500})
    assert fetch(serve({"/": in_turn(short, PAGE)})).text() == "A page with a few words"
    with pytest.raises(FetchError, match="cut short"):
        fetch(serve({"/": short}))


def test_the_header_decides_the_encoding_unless_the_user_does(serve):
    server = serve({"/": Reply("<p>Соль</p>".encode("koi8_r"), headers={"Content-Type": "text/html; charset=koi8-r"})})
    assert fetch(server).text() == "Соль"
    assert fetch(server, encoding="windows-1251").text() == "уПМШ"


@pytest.mark.parametrize(("status", "method", "body"), [(302, "GET", b""), (303, "GET", b""), (307, "POST", b"q=1")])
def test_a_redirected_form_is_sent_on_as_browsers_do(serve, status, method, body):
    server = serve({"/": redirect("/list", status), "/list": PAGE})
    with Site(server.url, Settings()) as site:
        site.page(Request(server.url + "/", "POST", b"q=1", "text/plain", referer=server.url + "/form"))
    assert (server.last("/list").method, server.last("/list").body) == (method, body)
    assert (server.last("/").headers["Origin"], server.last("/").headers["Referer"]) == (
        server.url,
        server.url + "/form",
    )


def test_redirects_and_refreshes_without_end(serve):
    refresh = '<meta http-equiv="refresh" content="0;url=/{}">'
    server = serve({"/": redirect("/"), "/a": refresh.format("b"), "/b": refresh.format("a")})
    assert "redirects more than 10 times" in str(fetch_all(server, ["/"])[0])
    assert "refreshes again and again" in str(fetch_all(server, ["/a"])[0])


@pytest.mark.parametrize(
    ("head", "path"),
    [
        ("<meta http-equiv='Refresh' content=\"2; URL='/list'\">", "/list"),
        ("<meta http-equiv='refresh' content='900; url=/list'>", "/"),
        ("<meta http-equiv='refresh' content='5'>", "/"),
        ("<noscript><meta http-equiv='refresh' content='0; url=/list'></noscript>", "/"),
    ],
)
def test_a_meta_refresh_is_followed_if_it_is_a_redirect(serve, head, path):
    server = serve({"/": f"<head>{head}</head><p>Searching</p>", "/list": PAGE})
    assert fetch(server).url == server.url + path
