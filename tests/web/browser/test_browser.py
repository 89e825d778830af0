"""`--render`, in the Chromium on PATH."""

import asyncio
import json

import pytest
from faulty_server import Reply, in_turn, redirect
from samples import card, detail_pages, framed, listing, title

from segmenter import Limits, Settings, extract
from segmenter.errors import FetchError, MissingExtraError, UsageError
from segmenter.web.browser import chromium as browser
from segmenter.web.site import Site

RENDER = Settings(render=True)
SHELL = framed("<div id=root></div><script src=/app.js></script>")
APP = """
document.cookie = 'scripted=yes';
const page = Number(new URLSearchParams(location.search).get('page') || 1);
const token = document.cookie.match(/token=(\\w+)/)[1];
setTimeout(async () => {
  const cards = await (await fetch('/api', {method: 'POST', body: `page=${page}&token=${token}`})).json();
  const pager = page < 3 ? `<a href="/?page=${page + 1}">Next</a>` : '';
  document.getElementById('root').innerHTML = `<h1>Lamps é</h1><ul>${cards.join('')}</ul>${pager}`;
}, 100);
"""


def api(asked):
    if asked.fields["token"] != "t1" or "scripted=yes" not in asked.headers["Cookie"]:
        return Reply("", 403)
    last = 4 * int(asked.fields["page"])
    return json.dumps([card(number) for number in range(last - 4, last)])


def render(server, **options):
    with Site(server.url, Settings(render=True, **options)) as site:
        return site.page(server.url), site.warnings


@pytest.mark.full
def test_a_list_that_scripts_build_over_three_pages_is_read_and_saved(serve, tmp_path):
    shell = Reply(SHELL, headers={"Set-Cookie": "token=t1"})
    script = Reply(APP, headers={"Content-Type": "text/javascript; charset=utf-8"})
    server = serve({"/": shell, "/app.js": script, "/api": api, **detail_pages(range(12))})
    assert "render=True" in extract(server.url, save=tmp_path).warnings[0]
    result = extract(server.url, pages="all", details=True, save=tmp_path, settings=RENDER)
    assert [next(iter(record.fields.values())) for record in result] == [title(number) for number in range(12)]
    assert [record.detail_fields["stock"] for record in result] == [f"{3 * number} left" for number in range(12)]
    assert (result.warnings, server.targets.count("/app.js")) == ([], 1)
    assert extract(server.url, pages="all", details=True, saved=tmp_path).records == result.records


@pytest.mark.full
def test_the_browser_goes_nowhere_that_the_client_would_not(serve):
    other = serve({"/": "<p>Another site"})
    page = f"""<link rel=prefetch href="{other.url}/prefetch"><link rel=preconnect href="{other.url}">
    <script src="{other.url}/script"></script><img src="{other.url}/image"><img src="/pixel">
    <iframe src="{other.url}/frame"></iframe><form id=f method=post action=/write><input name=a></form><p id=out></p>
    <script>
    new WebSocket('{other.url.replace("http", "ws")}/socket'); window.open('{other.url}/popup');
    new Worker(URL.createObjectURL(new Blob(["fetch('{other.url}/worker')"])));
    navigator.sendBeacon('{other.url}/beacon');
    const tries = ['{other.url}/fetch', '/away', '/logout', '/private'].map(url => fetch(url));
    Promise.allSettled([...tries, fetch('/item/1', {{method: 'DELETE'}}), fetch('/allowed')]).then(all => {{
      out.textContent = all.map(one => one.status).join(' '); f.submit();
    }});
    </script>"""
    rules = "User-agent: *\nDisallow: /private"
    server = serve({"/": page, "/away": redirect(other.url), "/robots.txt": rules, "/allowed": "yes"})
    rendered, warnings = render(server, headers={"X-Key": "k"})
    assert rendered.text() == "rejected " * 5 + "fulfilled"
    assert (other.log, sorted(server.targets)) == ([], ["/", "/allowed", "/away"])
    assert server.last("/allowed").headers["X-Key"] == "k"
    assert f'allow_hosts=["{other.url.removeprefix("http://")}"]' in " ".join(warnings)


@pytest.mark.full
def test_an_allowed_host_serves_scripts_and_gets_no_credentials(serve):
    other = serve({"/lib.js": "document.write('<p>From the library')"})
    server = serve({"/": f"<body><script src={other.url}/lib.js></script>"})
    rendered, _ = render(server, allow_hosts=[other.url], headers={"X-Key": "secret", "Cookie": "login=secret"})
    assert rendered.text() == "From the library"
    assert "secret" not in str(other.last("/lib.js").headers)


@pytest.mark.full
def test_a_script_may_move_on_within_the_site_even_inside_an_event_loop(serve):
    server = serve({"/": "<script>location = '/a'</script>", "/a": redirect("/b/"), "/b/": "<p>Arrived"})

    async def in_a_notebook():
        return render(server)[0]

    page = asyncio.run(in_a_notebook())
    assert (page.url, page.text()) == (f"{server.url}/b/", "Arrived")


@pytest.mark.full
def test_a_page_keeps_its_encoding(serve):
    page = '<meta charset=windows-1251><body><a href="/?q=соль">Соль</a><script src=/s.js></script>'.encode("cp1251")
    script = Reply("document.write(' и перец \\u2603')".encode("cp1251"), headers={"Content-Type": "text/javascript"})
    rendered, _ = render(serve({"/": page, "/s.js": script}))
    assert rendered.text() == "Соль и перец \u2603"
    assert rendered.link_url(rendered.find("a")[0]).endswith("?q=%F1%EE%EB%FC")


def test_a_file_is_not_rendered_and_says_so(tmp_path):
    (tmp_path / "list.html").write_text(SHELL)
    with pytest.raises(UsageError, match="give the page's URL"):
        extract(tmp_path / "list.html", settings=RENDER)


@pytest.mark.full
def test_a_script_that_never_ends_fails_its_page_alone(serve):
    server = serve({"/": "<p>Busy<script>while (true);</script>", "/calm": "<p>Calm"})
    with Site(server.url, Settings(render=True, timeout=4)) as site:
        with pytest.raises(FetchError, match="did not end in 4 s"):
            site.page(server.url)
        assert site.page(f"{server.url}/calm").text() == "Calm"


def test_what_is_missing_is_named(serve, monkeypatch):
    server = serve({"/": SHELL})
    monkeypatch.setattr(browser, "find_spec", lambda name: None)
    with pytest.raises(MissingExtraError, match=r"\[browser\]"):
        render(server)
    monkeypatch.setattr(browser, "find_spec", lambda name: object())
    monkeypatch.setenv("PATH", "")
    with pytest.raises(MissingExtraError, match="needs Chromium or Chrome"):
        render(server)
    with pytest.raises(UsageError, match="no program '/nowhere/chrome'"):
        render(server, browser="/nowhere/chrome")


def test_the_browser_is_found_where_windows_installs_it(tmp_path, monkeypatch):
    (program := tmp_path / "Google/Chrome/Application/chrome.exe").parent.mkdir(parents=True)
    program.touch(0o755)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("PROGRAMFILES(X86)", str(tmp_path))
    assert browser._program(None) == browser._program(program) == str(program)


TITLES = [title(number) for number in range(400)]
MORE = """const list = document.querySelector('.results'); let page = 1, busy = false;
async function more() {
  if (busy) return; busy = true;
  const answer = await fetch('/rows?offset=' + list.children.length);
  const html = answer.ok ? await answer.text() : null;
  busy = false;
  if (html) list.insertAdjacentHTML('beforeend', html);
  if (html === '') document.querySelector('#more')?.remove();
}"""
SCROLLED = "<script>onscroll = () => innerHeight + scrollY > document.body.offsetHeight - 50 && more()</script>"
PRESSED = "<button id=more onclick=more()>Load more</button>"


def growing(control, total, size=5):
    def rows(asked):
        start = int(asked.fields["offset"])
        return "".join(map(card, range(start, min(start + size, total))))

    first = "<style>* {overflow-anchor: none} li {height: 300px}</style>"
    first += f'<ul class="results">{"".join(map(card, range(size)))}</ul>'
    return {"/": framed(f"{first}<script>{MORE}</script>{control}<p style='height: 2500px'></p>"), "/rows": rows}


def titles(result):
    return [record.fields["title"] for record in result]


def codes(result):
    return [warning.code for warning in result.warnings]


@pytest.mark.full
@pytest.mark.parametrize(
    ("control", "selector"), [(SCROLLED, None), (PRESSED, None), ("<i id=more onclick=more()>Endelea</i>", "#more")]
)
def test_a_list_that_grows_is_read_to_its_end_and_resumed(serve, tmp_path, control, selector):
    server = serve({**growing(control, 20), **detail_pages(range(20))})
    options = {"save": tmp_path, "next": selector, "details": True, "settings": RENDER}
    result = extract(server.url, pages=2, **options)
    assert (titles(result), codes(result)) == (TITLES[:10], ["more-pages"])
    result = extract(server.url, pages="all", **options)
    assert (titles(result), result.warnings) == (TITLES[:20], [])
    assert [record.detail_fields["stock"] for record in result] == [f"{3 * number} left" for number in range(20)]
    assert sum(target.startswith("/item") for target in server.targets) == 20


@pytest.mark.full
@pytest.mark.parametrize(
    "clock",
    ["setInterval(look, 900)", "setInterval('look()', 400)", "(function poll() { look(); setTimeout(poll, 400) })()"],
)
def test_a_list_that_looks_at_its_scroll_position_by_the_clock_is_read_to_its_end(serve, clock):
    look = "() => Math.abs(list.lastElementChild.getBoundingClientRect().top) < 200 && more()"
    result = extract(serve(growing(f"<script>look = {look}; {clock}</script>", 20)).url, pages="all", settings=RENDER)
    assert (titles(result), result.warnings) == (TITLES[:20], [])


@pytest.mark.full
@pytest.mark.parametrize("control", [SCROLLED, PRESSED])
@pytest.mark.parametrize("failure", [Reply("", 429), "<p>Tafadhali subiri.</p>"], ids=["status", "notice"])
def test_a_step_that_fails_is_no_end(serve, control, failure):
    server = serve({**growing(control, 20), "/rows?offset=10": failure})
    result = extract(server.url, pages="all", settings=Settings(render=True, retries=0))
    assert (titles(result), codes(result)[-1]) == (TITLES[:10], "page-failed")
    assert "render" not in " ".join(result.warnings)


@pytest.mark.full
def test_after_a_failed_step_the_browser_walks_there_again(serve):
    routes = growing(PRESSED, 15)
    routes["/rows?offset=10"] = in_turn("<p>Too many requests</p>", "".join(map(card, range(10, 15))))
    result = extract(serve(routes).url, pages="all", settings=RENDER)
    assert (titles(result), result.warnings) == (TITLES[:15], [])


@pytest.mark.full
def test_a_control_that_does_nothing_gets_a_warning_that_does_not_advise_the_browser(serve):
    result = extract(serve(growing("<button>Load more</button>", 20)).url, pages="all", settings=RENDER)
    assert (len(result), codes(result), "render" in result.warnings[0]) == (5, ["unworked-control"], False)


@pytest.mark.full
def test_a_list_that_never_ends_stops_at_the_limit_and_the_page_stays_small(serve, tmp_path):
    routes = growing(PRESSED, 10**9, size=40)
    routes["/"] = routes["/"].replace(
        "children.length", "children.length + '&held=' + list.querySelectorAll('a').length"
    )
    server = serve(routes)
    settings = Settings(render=True, limits=Limits(result_pages=15))
    result = extract(server.url, pages="all", save=tmp_path, settings=settings)
    assert (titles(result), codes(result)) == ([title(number) for number in range(600)], ["page-failed"])
    assert max(int(asked.fields.get("held", 0)) for asked in server.log) < 300
    assert max(path.stat().st_size for path in tmp_path.glob("*.html")) < 15_000


@pytest.mark.full
def test_a_pager_that_sends_a_form_by_script_is_pressed(serve):
    def page(asked):
        number = int(asked.fields.get("at", 0))
        control = f"<a href='javascript:go({number}+1)'>Next</a>" * (number < 2)
        script = "<form id=f method=post><input type=hidden name=at></form>"
        script += "<script>go = n => { f.at.value = n; f.submit() }</script>"
        return listing(range(5 * number, 5 * number + 5)).replace("</main>", f"{control}{script}</main>")

    result = extract(serve({"/": page}).url, pages="all", settings=RENDER)
    assert (titles(result), result.warnings) == (TITLES[:15], [])


@pytest.mark.full
@pytest.mark.parametrize(("script", "renderings"), [("", 1), ("document.querySelector('dd').append(' each')", 6)])
def test_detail_pages_are_rendered_only_if_their_scripts_add_text(serve, script, renderings):
    details = {
        path: f"{page}<script>fetch('/seen'); {script}</script>" for path, page in detail_pages(range(6)).items()
    }
    server = serve({"/": listing(range(6)), "/seen": "", **details})
    result = extract(server.url, details=True, settings=RENDER)
    assert [record.detail_fields["stock"] for record in result] == [f"{3 * number} left" for number in range(6)]
    assert server.targets.count("/seen") == renderings


@pytest.mark.full
def test_rows_that_a_script_only_hides_and_shows_come_once(serve):
    rows = "".join(f"<tr><td>{title(number)}<td>{TITLES[number + 50]}<td>{number} kg" for number in range(18))
    script = """let at = 0; const turn = b.onclick = () => {
      [...t.tBodies[0].rows].forEach((row, n) => row.hidden = n < at || n >= at + 6); b.disabled = (at += 6) >= 18
    }; turn()"""
    table = f"<table id=t><thead><tr><th>Title<th>Like<th>Weight<tbody>{rows}</table><button id=b>Next</button>"
    result = extract(serve({"/": framed(f"{table}<script>{script}</script>")}).url, pages="all", settings=RENDER)
    assert (titles(result), result.warnings) == (TITLES[:18], [])


SHOWN = {
    "a closed shadow root with slots": (
        "<p id=a>two<b slot=x>one</b></p><script>a.attachShadow({mode: 'closed'}).innerHTML ="
        " '<slot name=x></slot> and <slot></slot>'</script>",
        "one and two",
    ),
    "a style sheet": (
        "<style>.x {display: none} i {display: block}</style><p><b class=x>no</b><i>a</i><i>b</i>",
        "a b",
    ),
    "a worker": ("<p id=a></p><script>new Worker('/worker.js').onmessage = e => a.append(e.data)</script>", "data"),
    "a preload": (
        "<link rel=preload as=fetch crossorigin href=/data><p id=a></p><script>show('/data')</script>",
        "data",
    ),
    "a redirected request": ("<p id=a></p><script>show('/moved')</script>", "data"),
    "a redirected module": ("<p id=a></p><script type=module src=/latest.js></script>", "v2"),
    "a route in the fragment": ("<p id=a></p><script>a.append(location.hash)</script>", "#/books"),
    "a late timer": ("<p id=a></p><script>setTimeout(() => a.append('late'), 1500)</script>", "late"),
}


@pytest.mark.full
def test_the_browser_shows_what_chromium_shows(serve):
    def script(code):
        return Reply(code, headers={"Content-Type": "text/javascript"})

    show = "<script>show = url => fetch(url).then(r => r.text()).then(text => a.append(text))</script>"
    routes = {f"/{number}/": show + html for number, (html, _) in enumerate(SHOWN.values())}
    routes |= {path.rstrip("/"): redirect(path) for path in routes}
    routes |= {"/data": "data", "/moved": redirect("/data"), "/latest.js": redirect("/v2/main.js")}
    routes["/worker.js"] = script("fetch('/data').then(r => r.text()).then(postMessage)")
    routes["/v2/main.js"] = script("import name from './name.js'; a.append(name)")
    routes["/v2/name.js"] = script("export default 'v2'")
    server = serve(routes)
    with Site(server.url, RENDER) as site:
        shown = {name: site.page(f"{server.url}/{number}#/books").text() for number, name in enumerate(SHOWN)}
    assert (shown, site.warnings) == ({name: text for name, (_, text) in SHOWN.items()}, [])


@pytest.mark.full
@pytest.mark.parametrize(("row", "cell"), [("app-row", "td"), ("app-row", "app-cell"), ("tr", "app-cell")])
def test_rows_of_custom_elements_stay_rows(serve, row, cell):
    values = [[title(number), f"{number} kg"] for number in range(6)]
    page = f"""<style>app-row {{display: table-row}} app-cell {{display: table-cell}}</style>
    <table><thead><tr><th>Title<th>Weight<tbody id=body></table><script>for (const values of {json.dumps(values)}) {{
      const row = body.appendChild(document.createElement('{row}'));
      for (const value of values) row.appendChild(document.createElement('{cell}')).append(value);
      row.firstChild.innerHTML = `<a href="/item/${{body.children.length}}">${{values[0]}}</a>`;
    }}</script>"""
    result = extract(serve({"/": framed(page)}).url, settings=RENDER)
    assert ([list(record.fields.values()) for record in result], result.columns) == (values, ["title", "weight"])
