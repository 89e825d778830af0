"""Where requests may go, and what they carry. Other hosts and private addresses are mocks."""

import socketserver
import threading

import pytest
import requests
from faulty_server import Reply, redirect
from samples import detail_pages, listing

from segmenter import Settings, extract
from segmenter.errors import FetchError, InputError, UsageError
from segmenter.web.http.credentials import read_cookies
from segmenter.web.site import Site

START = "https://www.example.org/list"
PAGE = "<p>A page with a few words</p>"
PUBLIC = "93.184.216.34"  # only ever the answer of a mocked look-up


def fetch(url=START, **options):
    with Site(url, Settings(**{"delay": 0, **options})) as site:
        return site.page(url)


def test_links_that_act_are_never_requested(serve):
    actions = '<a href="/cart/add/1">Add to basket</a> <a href="/vote?id=1">Vote</a> <a href="/x?id=1">Delete</a>'
    page = listing(range(6), extra=actions, note='<a href="/logout">Log out</a>')
    server = serve({"/": page, **detail_pages(range(6))})
    assert len(extract(server.url, method="csp", details=True).records) == 6
    assert {f"/item/{number}" for number in range(6)} <= set(server.targets)
    assert not [target for target in server.targets if target.startswith(("/cart", "/vote", "/x", "/logout"))]


@pytest.mark.parametrize("reply", [redirect("/logout"), '<meta http-equiv="refresh" content="0; url=/logout">'])
def test_a_redirect_to_an_action_is_not_followed(serve, reply):
    server = serve({"/": reply})
    with pytest.raises(FetchError, match="looks like an action"):
        fetch(server.url)
    assert server.targets == ["/"]


def test_the_start_url_is_the_users_own_choice(serve):
    assert fetch(serve({"/vote": PAGE}).url + "/vote").text() == "A page with a few words"


@pytest.mark.parametrize(
    ("start", "url", "allowed"),
    [
        (START, "http://www.example.org/a", True),
        (START, "https://example.org/a", True),
        (START, "https://items.example.org/a", True),
        (START, "https://example.org.evil.example/a", False),
        (START, "https://notexample.org/a", False),
        (START, "https://www.example.org@evil.example/a", False),
        (START, "https://evil.example\\@www.example.org/a", False),
        (START, "https://www.example.org:8443/a", False),
        (START, "ftp://www.example.org/a", False),
        (START, "file:///etc/hostname", False),
        ("https://shop.example.co.uk/", "https://www.example.co.uk/", True),
        ("https://example.co.uk/", "https://other.co.uk/", False),
        ("https://one.github.io/", "https://two.github.io/", False),
        ("http://10.1.0.1/", "http://10.2.0.1/", False),
        ("http://127.0.0.1:8000/", "http://127.0.0.1:8001/", False),
        ("", START, False),
    ],
)
def test_what_is_on_the_site(start, url, allowed):
    assert Site(start, Settings()).may_follow(url) is allowed


def test_a_redirect_to_another_site_needs_the_users_word(internet):
    internet.pages = {START: redirect("https://cdn.example.net/list"), "https://cdn.example.net/list": PAGE}
    with pytest.raises(FetchError, match=r"another site: allow it with .*allow_hosts=..cdn\.example\.net"):
        fetch()
    assert not [url for url in internet.sent if "example.net" in url]
    assert fetch(allow_hosts=["example.net"]).url == "https://cdn.example.net/list"


def test_a_host_to_allow_must_be_one_host():
    with pytest.raises(UsageError, match="not a host"):
        Site(START, Settings(allow_hosts=["a.example, b.example"]))


def test_a_redirect_to_another_scheme_is_refused(internet):
    internet.pages = {START: redirect("file:///etc/hostname")}
    with pytest.raises(FetchError, match="not an http or https address"):
        fetch(allow_hosts=["*"])


@pytest.mark.parametrize(
    "host", ["10.0.0.5", "127.0.0.1", "169.254.7.7", "100.64.0.1", "[::1]", "[::ffff:10.0.0.5]", "inside.example.org"]
)
def test_a_public_site_leads_to_no_private_address_at_any_hop(internet, names, host):
    names.update({"www.example.org": PUBLIC, "inside.example.org": "192.168.0.9"})
    internet.pages = {START: redirect("/second"), "https://www.example.org/second": redirect(f"http://{host}/")}
    with pytest.raises(FetchError, match="private address"):
        fetch(allow_hosts=["*"])
    assert all(url.startswith("https://www.example.org/") for url in internet.sent)


def test_an_intranet_site_may_use_its_other_hosts_but_no_stranger(internet, names):
    names.update({"www.example.org": "10.0.0.4", "files.example.org": "10.0.0.5"})
    internet.pages = {START: redirect("https://files.example.org/"), "https://files.example.org/": PAGE}
    assert fetch().url == "https://files.example.org/"
    internet.pages[START] = redirect("http://10.0.0.6/")
    with pytest.raises(FetchError, match="private address"):
        fetch(allow_hosts=["*"])


def test_a_name_that_turns_private_after_the_check_gets_no_request(serve, names):
    server = serve({"/": PAGE})
    answers = [PUBLIC]
    names["www.example.org"] = lambda: answers.pop() if answers else "127.0.0.1"
    with pytest.raises(FetchError, match=r"private address 127\.0\.0\.1"):
        fetch(f"http://www.example.org:{server.server_port}/")
    assert server.log == []


@pytest.fixture
def cookies(tmp_path):
    path = tmp_path / "cookies.txt"
    path.write_text(
        "# Netscape HTTP Cookie File\n\n"
        "#HttpOnly_.example.org\tTRUE\t/\tTRUE\t0\tlogin\tsecret-cookie\r\n"
        "www.example.org\tFALSE\t/\tFALSE\t1000\texpired\tyes\n"
        "www.example.org\tFALSE\t/\tFALSE\t99999999999.5\tempty\n"
        ".example.net\tTRUE\t/\tFALSE\t0\tother\tsecret-of-another-site\n"
    )
    return path


@pytest.mark.parametrize(
    "elsewhere", ["https://cdn.example.net/", "https://cdn.example.org/", "http://www.example.org/"]
)
def test_headers_and_cookies_go_to_the_start_origin_alone(internet, cookies, elsewhere):
    internet.pages = {START: redirect(elsewhere), elsewhere: PAGE}
    session = requests.Session()
    session.auth = ("secret-user", "x")
    session.headers["X-Session"] = "secret-header"
    session.cookies.set("anywhere", "secret-with-no-domain")
    fetch(headers={"X-Key": "secret-key"}, cookies=cookies, session=session, allow_hosts=["*"])
    home, away = internet.sent[START].headers, internet.sent[elsewhere].headers
    assert (home["X-Key"], home["X-Session"], home["Authorization"][:5]) == ("secret-key", "secret-header", "Basic")
    assert sorted(home["Cookie"].split("; ")) == ["anywhere=secret-with-no-domain", "empty=", "login=secret-cookie"]
    assert "secret" not in str(away)
    assert "Authorization" not in away


def test_credentials_follow_an_upgrade_to_https(internet):
    internet.pages = {"http://www.example.org/list": redirect(START), START: PAGE}
    fetch("http://www.example.org/list", headers={"X-Key": "k"})
    assert internet.sent[START].headers["X-Key"] == "k"


def test_a_cookie_that_the_site_sets_reaches_its_other_hosts(internet):
    other = "https://items.example.org/"
    internet.pages = {START: redirect(other, **{"Set-Cookie": "visit=1; Domain=example.org"}), other: PAGE}
    fetch()
    assert internet.sent[other].headers["Cookie"] == "visit=1"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_the_users_cookies_join_those_that_the_site_sets(serve, tmp_path, host):
    server = serve({"/": redirect("/list", **{"Set-Cookie": "visit=1"}), "/list": PAGE})
    (tmp_path / "c.txt").write_text(f"{host}\tFALSE\t/\tFALSE\t0\tfile\t3\n")
    fetch(f"http://{host}:{server.server_port}/", headers={"cookie": "login=2"}, cookies=tmp_path / "c.txt")
    assert sorted(server.last("/list").headers["Cookie"].split("; ")) == ["file=3", "login=2", "visit=1"]


@pytest.mark.parametrize(
    "line",
    ["HOST:PORT\tFALSE\t/\tFALSE\t0\tid\tVALUE", "#HttpOnly_HOST\tfalse\t\tfalse\t-1\tid\tVALUE\r"],
    ids=["wget", "an extension"],
)
def test_a_cookie_goes_back_as_it_came(serve, tmp_path, line):
    value = r'"{\"q\":\"100%25\"}"'
    server = serve({"/": redirect("/list", **{"Set-Cookie": f"set={value}"}), "/list": PAGE})
    line = line.replace("HOST", "127.0.0.1").replace("PORT", str(server.server_port)).replace("VALUE", value)
    (tmp_path / "c.txt").write_text(line, encoding="utf-16")
    fetch(server.url, cookies=tmp_path / "c.txt")
    assert sorted(server.last("/list").headers["Cookie"].split("; ")) == [f"id={value}", f"set={value}"]


def test_a_stray_percent_sign_spoils_no_other_escape(serve):
    server = serve({"/item": PAGE})
    fetch(f"{server.url}/item?name=100% Cotton é")
    assert server.log[-1].fields == {"name": "100% Cotton é"}


def test_netrc_is_not_read(serve, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password secret\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server = serve({"/": PAGE})
    requests.get(server.url, timeout=5)
    assert "Authorization" in server.log.pop().headers
    fetch(server.url)
    fetch(server.url, session=requests.Session())
    assert not any("Authorization" in asked.headers for asked in server.log)


def test_no_secret_reaches_a_saved_site_or_a_result(serve, tmp_path):
    first = Reply(listing(range(4)), headers={"Set-Cookie": "visit=secret-session"})
    server = serve({"/": first, **detail_pages(range(3))})
    settings = Settings(headers={"X-Key": "secret-key", "Cookie": "login=secret-cookie"})
    url = server.url.replace("//", "//me:secret-password@")
    result = extract(url, details=True, save=tmp_path / "site", settings=settings)
    assert server.last("/item/0").headers["Authorization"] == "Basic bWU6c2VjcmV0LXBhc3N3b3Jk"
    assert len(result.records) == 4
    assert "secret" not in repr([result.records, result.warnings, settings, [r.page_url for r in result]])
    assert not any(b"secret" in path.read_bytes() for path in (tmp_path / "site").iterdir())


@pytest.mark.parametrize("headers", [{"X-Key": "secret\r\nX-Other: 1"}, {"X Key secret": "1"}, {"X-Key": 7}])
def test_a_bad_header_is_refused_without_being_quoted(headers):
    with pytest.raises(UsageError) as caught:
        fetch(headers=headers)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("text", ['[{"name": "secret"}]', "a\tTRUE\t/\tFALSE\tsoon\tname\tsecret", "login=secret"])
def test_a_bad_cookies_file_is_refused_by_its_line_number(tmp_path, text):
    (tmp_path / "c.txt").write_text(f"# cookies\n{text}")
    with pytest.raises(InputError, match="line 2 of") as caught:
        fetch(cookies=tmp_path / "c.txt")
    assert "secret" not in str(caught.value).replace(str(tmp_path), "")


def test_the_users_session_keeps_its_behaviour_and_gets_the_new_cookies(serve):
    class Signing(requests.Session):
        def request(self, method, url, headers, **options):
            return super().request(method, url, headers={**headers, "X-Signature": self.signature}, **options)

    session = Signing()
    session.signature = "signed"
    before = dict(session.headers)
    server = serve({"/": Reply(PAGE, headers={"Set-Cookie": "visit=1"})})
    fetch(server.url, session=session)
    assert server.last("/").headers["X-Signature"] == "signed"
    assert (session.cookies["visit"], dict(session.headers)) == ("1", before)


def test_requests_go_through_the_proxy(serve):
    proxy = serve({"http://www.example.org/list": PAGE})
    page = fetch("http://www.example.org/list", proxy=proxy.url.replace("//", "//me:pw@"))
    assert page.text() == "A page with a few words"
    assert proxy.targets == ["http://www.example.org/robots.txt", "http://www.example.org/list"]
    assert proxy.log[-1].headers["Proxy-Authorization"] == "Basic bWU6cHc="


def test_the_environments_proxy_is_used_but_not_for_loopback(serve, monkeypatch):
    proxy, server = serve({"http://www.example.org/": PAGE}), serve({"/": PAGE})
    monkeypatch.setenv("http_proxy", proxy.url)
    fetch(server.url)
    assert proxy.log == []
    assert fetch("http://www.example.org/").url == "http://www.example.org/"


def test_a_bad_proxy_is_named_without_its_password(serve):
    with pytest.raises(UsageError, match="http://host:port"):
        fetch(proxy="gopher://me:secret@proxy.example.org")
    with pytest.raises(FetchError, match=r"Settings\.proxy") as caught:
        fetch(proxy="http://me:secret@proxy.example.org:3128", retries=0)
    assert "secret" not in str(caught.value)


class Socks5(socketserver.StreamRequestHandler):
    """Notes the login and the destination, and answers in the site's place."""

    def handle(self):
        def counted():
            return self.rfile.read(self.rfile.read(1)[0])

        self.rfile.read(1), counted()
        self.wfile.write(b"\5\2")
        _, user, password = self.rfile.read(1), counted(), counted()
        self.wfile.write(b"\1\0" if password == b"right" else b"\1\1")
        if self.rfile.read(4):
            self.server.seen.add((user, counted(), self.rfile.read(2)))
            self.wfile.write(b"\5\0\0\1\0\0\0\0\0\0")
            list(iter(self.rfile.readline, b"\r\n"))
            self.wfile.write(f"HTTP/1.0 200 OK\r\n\r\n{PAGE}".encode())


def test_a_socks_proxy_gets_the_hosts_name_and_its_refusal_is_named(no_proxies, monkeypatch):
    with socketserver.TCPServer(("127.0.0.1", 0), Socks5) as proxy:
        proxy.seen, place = set(), f"127.0.0.1:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        assert fetch("http://www.example.org/", proxy=f"socks5h://me:right@{place}").leaves
        with pytest.raises(FetchError, match=r"the proxy gave no way .*authentication failed"):
            fetch("http://www.example.org/", proxy=f"socks5h://me:wrong@{place}", retries=0)
        proxy.shutdown()
    assert proxy.seen == {(b"me", b"www.example.org", b"\0P")}
    monkeypatch.setenv("all_proxy", f"socks://{place}")
    with pytest.raises(UsageError, match="socks5h://"):
        fetch()


def test_robots_on_another_host_are_obeyed_and_get_no_credentials(internet, names):
    names.update({"www.example.org": PUBLIC, "static.example.net": PUBLIC, "inside.example.net": "10.0.0.7"})
    rules = "https://static.example.net/robots.txt"
    internet.pages = {"https://www.example.org/robots.txt": redirect(rules), rules: "User-agent: *\nDisallow: /private"}
    internet.pages[START] = PAGE
    assert fetch(headers={"X-Key": "1"}).leaves
    assert "X-Key" not in internet.sent[rules].headers
    with pytest.raises(FetchError, match=r"robots\.txt forbids"):
        fetch("https://www.example.org/private")
    internet.pages[rules] = redirect("https://inside.example.net/robots.txt")
    with pytest.raises(FetchError, match=r"robots\.txt did not arrive: .* private address"):
        fetch()
    assert not [url for url in internet.sent if "inside" in url or "private" in url]


@pytest.mark.parametrize("end", ["\r", "\t\n"])
def test_a_cookies_file_may_end_its_lines_in_any_way(tmp_path, end):
    lines = ["# Cookies", *(f"example.org\tFALSE\t/\tFALSE\t0\t{name}\t1" for name in "ab"), ""]
    (tmp_path / "cookies.txt").write_bytes(end.join(lines).encode())
    assert [(one.name, one.value) for one in read_cookies(tmp_path / "cookies.txt")] == [("a", "1"), ("b", "1")]
