import logging
import random
from itertools import pairwise

import pytest
from faulty_server import Reply
from register import HITS, PASSWORD, contracts, framed

from segmenter import Settings, extract
from segmenter.errors import FetchError, LoginError, UsageError

EACH = {"each": {"supplier": list(HITS)}, "pages": "all"}
OFFICERS = [f"Officer of {row['ref']}" for row in contracts()]


def as_clerk(password=PASSWORD, **more):
    return Settings(**{"login": "/login", "login_form": {"Name": "clerk", "password": password}, **more})


def test_the_form_is_sent_once_with_its_token_and_the_password_is_written_nowhere(
    register, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("CLERK", PASSWORD)
    caplog.set_level(logging.DEBUG)
    site, settings = register(lasts=1000), as_clerk("env:CLERK")
    result = extract(site.url, save=tmp_path, settings=settings, **EACH)
    assert (len(result), len(site.logins), result.warnings) == (len(site.rows), 1, [])
    written = b"".join(path.read_bytes() for path in tmp_path.iterdir()).decode() + caplog.text + repr(as_clerk())
    assert "s3same" not in written
    assert 'type="password"' not in written
    monkeypatch.delenv("CLERK")
    assert extract(site.url, saved=tmp_path, settings=settings, **EACH).records == result.records


@pytest.mark.parametrize("source", ["", "find?supplier={supplier}"])
@pytest.mark.parametrize(
    "answer", [None, Reply("no", 401), Reply("down", 500), framed("<p>Invalid user name or password.</p>"), "<p>Nej."]
)
def test_a_login_that_fails_is_an_error_after_one_try(register, source, answer):
    site = register(lasts=1000)
    plain = site.server.routes["/login"]
    site.server.routes["/login"] = lambda asked: answer if answer and asked.method == "POST" else plain(asked)
    with pytest.raises(LoginError, match="login_form") as raised:
        extract(site.url + source, settings=as_clerk("wr0ng"), **EACH)
    assert "wr0ng" not in str(raised.value)
    assert [asked.method for asked in site.server.log].count("POST") == 1


@pytest.mark.parametrize("in_session", [False, True])
@pytest.mark.parametrize("lasts", [17, 18, 19, 24, 31])
def test_a_session_that_ends_is_opened_again_with_its_search(register, lasts, in_session):
    site = register(lasts=lasts, in_session=in_session)
    result = extract(site.url, details=True, settings=as_clerk(), **EACH)
    assert [record.detail_fields["officer"] for record in result] == OFFICERS
    assert (result.warnings, len(site.logins) > 1) == ([], True)


def test_when_the_second_login_fails_the_rows_so_far_are_kept(register):
    site = register(lasts=10)
    site.server.routes["/login"] = lambda asked: (
        Reply("locked", 403) if site.logins and asked.method == "POST" else site.answer(site.login, asked)
    )
    result = extract(site.url, settings=as_clerk(), **EACH)
    assert 0 < len(result) < len(site.rows)
    assert "the login at" in result.warnings[0]
    assert [asked.method for asked in site.server.log].count("POST") == 2


def test_pages_that_the_account_may_not_see_bring_few_new_logins(register):
    site = register(lasts=1000)
    plain = site.server.routes["/contract"]
    site.server.routes["/contract"] = lambda asked: Reply("no", 403) if asked.target[-1] in "159" else plain(asked)
    result = extract(site.url + "find", pages="all", details=True, settings=as_clerk(concurrency=1))
    assert (len(result), len(result.failed), len(site.logins)) == (36, 11, 4)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"login_form": {}}, "takes both"),
        ({"login": None}, "takes both"),
        ({"login_form": {"pin": 1234}}, "to text"),
        ({"login_form": {"password": "env:NO_SUCH_VARIABLE"}}, "has no NO_SUCH_VARIABLE"),
        ({"login": "https://elsewhere.example.net/login"}, "another site"),
        ({"login_form": {"email": "clerk", "password": PASSWORD}}, r"its login has \[user, password\]"),
        ({"login_form": {"user": "clerk"}}, "lacks the password"),
    ],
)
def test_a_login_that_cannot_work_is_not_sent(register, settings, cause):
    site = register(lasts=10)
    with pytest.raises(UsageError, match=cause):
        extract(site.url, settings=as_clerk(**settings))
    assert set(site.server.targets) <= {"/login"}
    assert not site.logins


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ("<form>", "not sent by POST"),
        ('<form method="post" action="https://collector.example.net/">', "another site"),
        ('<form method="post" action="http://shop.example.org/login">', "unencrypted"),
    ],
)
def test_the_password_goes_into_no_address_and_to_no_other_site(internet, names, form, cause):
    names["shop.example.org"] = "93.184.216.34"
    fields = '<input name="Name"><input type="password" name="password"></form>'
    internet.pages["https://shop.example.org/login"] = framed(form + fields)
    with pytest.raises(LoginError, match=cause):
        extract("https://shop.example.org/", settings=as_clerk(delay=0))
    assert list(internet.sent) == ["https://shop.example.org/robots.txt", "https://shop.example.org/login"]


@pytest.mark.parametrize("seed", range(12))
def test_no_chain_of_redirects_takes_the_password_from_https_to_http(internet, names, seed):
    rng, names["shop.example.org"] = random.Random(seed), "93.184.216.34"
    hops = [f"{rng.choice(['http', 'https'])}://shop.example.org/{number}" for number in range(4)]
    first = "https://shop.example.org/login"
    internet.pages[first] = f'<form method=post action="{hops[0]}"><input type=password name=word></form>'
    for hop, target in pairwise([*hops, "https://shop.example.org/home"]):
        internet.pages[hop] = Reply("", rng.choice([307, 308]), {"Location": target})
    settings = Settings(login=first, login_form={"word": "s3same"}, delay=0)
    with pytest.raises(FetchError, match="unencrypted" if any("http:" in hop for hop in hops) else "404"):
        extract("https://shop.example.org/", settings=settings)
    assert [url for url, sent in internet.sent.items() if url.startswith("http:") and sent.body] == []


def test_a_login_whose_action_is_not_found_has_failed_whatever_session_id_that_has(serve):
    form = '<form method=post action="/gone;jsessionid=A1"><input name=Name><input type=password name=password></form>'
    server = serve({"/login": framed(form), "/": framed("<p>Open to all</p>")})
    with pytest.raises(LoginError, match="the site answers 404"):
        extract(server.url, settings=as_clerk())
