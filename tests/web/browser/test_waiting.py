"""A page that is still at work is waited for, and one that only keeps a line open is not."""

import json
import threading

import pytest
from faulty_server import Reply
from samples import card, framed, listing

from segmenter import Settings, extract
from segmenter.errors import FetchError
from segmenter.web.browser import tab
from segmenter.web.site import Site

pytestmark = pytest.mark.full

CARDS = "".join(map(card, range(5)))
SHOW = f"const show = () => (hits.innerHTML = {json.dumps(CARDS)});"


@pytest.fixture
def hanging():
    """A route that does not answer while the test runs."""
    ended = threading.Event()
    yield lambda asked: ended.wait(60) and ""
    ended.set()


def read(server, **settings):
    return extract(server.url, settings=Settings(render=True, retries=0, **settings))


@pytest.mark.parametrize(
    "work",
    [
        "setTimeout(show, 3200)",
        "let n = 0; const id = setInterval(() => ++n > 8 && (clearInterval(id), show()), 250)",
        "hits.innerHTML = 'Loading…'; fetch('/slow').then(show)",
    ],
)
def test_rows_that_come_late_are_read(serve, monkeypatch, work):
    monkeypatch.setattr(tab, "_LONGEST_TICKER", 1)
    monkeypatch.setattr(tab, "_LONGEST_OPEN_REQUEST", 1)
    routes = {"/": framed(f"<ul id=hits></ul><script>{SHOW}{work}</script>")}
    result = read(serve({**routes, "/slow": lambda asked: str(threading.Event().wait(2))}))
    assert (len(result), result.warnings) == (5, [])


def test_a_page_that_is_at_work_past_the_timeout_has_failed(serve):
    page = framed("<ul id=hits></ul><p id=p></p><script>setInterval(() => (p.innerHTML = 'Loading…'), 100)</script>")
    with pytest.raises(FetchError, match="still at work after 3 s"):
        read(serve({"/": page}), timeout=3)


@pytest.mark.parametrize("beside", ["<p class=spinner>Loading…</p>", "<p>Loading dock</p><p id=clock>"])
def test_a_list_is_whole_whatever_goes_on_beside_it(serve, monkeypatch, beside):
    monkeypatch.setattr(tab, "_LONGEST_TICKER", 1)
    script = "<script>setInterval(() => window.clock && (clock.innerHTML = Date.now()), 200)</script>"
    assert len(read(serve({"/": listing(range(5), note=beside) + script}), timeout=4)) == 5


def test_a_long_poll_and_an_event_stream_hold_nothing_up(serve, hanging, monkeypatch):
    monkeypatch.setattr(tab, "_LONGEST_OPEN_REQUEST", 1)
    script = "<script>new EventSource('/news'); fetch('/api/changes'); fetch('/poll')</script>"
    routes = dict.fromkeys(["/news", "/api/changes", "/poll"], hanging)
    server = serve({"/": listing(range(5)) + script, **routes})
    result = read(server, timeout=50)
    assert (len(result), result.warnings, server.targets.count("/api/changes")) == (5, [], 1)


def test_a_slow_search_with_no_hit_does_not_make_the_next_a_long_poll(serve):
    def api(asked):
        threading.Event().wait(1.5)
        return CARDS if asked.fields["q"] == "lamp" else ""

    script = "fetch('/api' + location.search).then((answer) => answer.text()).then((html) => (hits.innerHTML = html))"
    server = serve({"/": framed(f"<ul id=hits></ul><script>{script}</script>"), "/api": api})
    with Site(server.url, Settings(render=True)) as site:
        assert [len(site.page(f"{server.url}/?q={word}").find("li")) for word in ("none", "lamp")] == [0, 5]


def test_a_pages_own_names_and_cookies_work_as_in_a_browser(serve):
    names = "attributes childNodes localName closest parentElement getAttribute shadowRoot".split()
    form = f"<form>{''.join(f'<input type=hidden name={name}>' for name in names)}<p>Form</p></form><img name=body>"
    script = f"""{SHOW} class Element {{}}; function Text() {{}}; var Node = 1, Event = 1, getComputedStyle = 2;
    document.cookie = 'near=1'; document.cookie = 'old=; Path=/; Max-Age=0'; fetch('rows').then(show)"""
    page = Reply(framed(f"{form}<ul id=hits></ul><script>{script}</script>"), headers={"Set-Cookie": "old=1; Path=/"})
    server = serve({"/shop/list": page, "/shop/rows": ""})
    assert len(extract(server.url + "/shop/list", settings=Settings(render=True))) == 5
    assert server.last("/shop/rows").headers["Cookie"] == "near=1"
