"""`--render`, in the Chromium on PATH."""

import asyncio
import json

import pytest
from faulty_server import Reply, redirect
from samples import card, detail_pages, framed, title

from segmenter import Settings, extract
from segmenter.errors import FetchError, MissingExtraError, UsageError
from segmenter.web import browser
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
    with pytest.raises(MissingExtraError, match="chromium is on PATH"):
        render(server)
