from email import message_from_bytes
from urllib.parse import parse_qsl

import lxml.html
import pytest

from segmenter import Page
from segmenter.errors import InputError, UsageError
from segmenter.web.forms import search_request

SITE = "https://library.example.org"


def send(html, **values):
    return search_request(Page(html, f"{SITE}/start?old=1"), values)


def pairs(controls, **values):
    return parse_qsl(send(f"<form method=post>{controls}</form>", **values).body.decode(), keep_blank_values=True)


def test_the_form_that_has_the_named_fields_is_chosen():
    html = """<form action=/news><input name=email></form>
    <form action=/sort><input type=hidden name=q><select name=by><option>year</select></form>
    <form action=/quick><input name=q></form> <form action=/full><input name=q><input name=author></form>"""
    assert send(html, q="salt").url == f"{SITE}/quick?q=salt"
    assert send(html, q="salt", author="Ng").url == f"{SITE}/full?q=salt&author=Ng"


def test_an_unknown_name_lists_the_names():
    html = "<form><input name=q><input type=hidden name=token><input name=year></form><form><input name=email></form>"
    with pytest.raises(UsageError, match=r"has the field 'query': its forms have \[q, year\] \[email\]"):
        send(html, query="salt")
    with pytest.raises(UsageError, match="has all of q, email"):
        send(html, q="salt", email="x")


def test_a_page_with_no_form_says_so():
    with pytest.raises(InputError, match="has no form: give the page that has"):
        send("<p>Nothing to fill in</p>", q="salt")
    with pytest.raises(InputError, match="render=True"):
        send("<div id=root></div><script src=app.js></script>", q="salt")


def test_what_a_browser_sends_in_the_order_it_sends_it():
    controls = """<input type=hidden name=token value="a b&amp;c"><input name=q value=old><input name=q2>
    <input name=off value=1 disabled><fieldset disabled><input name=inside value=1></fieldset><input value=nameless>
    <input type=checkbox name=bare checked><input type=checkbox name=unticked value=1>
    <input type=radio name=r value=1 checked><input type=radio name=r value=2 checked>
    <select name=first><option disabled>x<option> One  two <option>y</select>
    <select name=many multiple><option selected>a<option>b<option selected value=3>c</select>
    <select name=list size=4><option>a</select><textarea name=note>one\ntwo</textarea>
    <input type=hidden name=token value=again><input type=hidden name=_charset_>
    <input type=reset name=reset><button type=button name=help>?</button>
    <input type=submit name=go value=Search><input type=submit name=go value=Other>"""
    assert pairs(controls, q="salt") == [
        ("token", "a b&c"), ("q", "salt"), ("q2", ""), ("bare", "on"), ("r", "2"), ("first", "One two"), ("many", "a"),
        ("many", "3"), ("note", "one\r\ntwo"), ("token", "again"), ("_charset_", "UTF-8"), ("go", "Search"),
    ]  # fmt: skip


CHOICES = """<label for=k>Key words:</label><input name=ctl00$q id=k>
<select name=lang multiple><option value=en selected>English<option value=de>German<option value=fr>French</select>
<input type=hidden name=loan value=0><input type=checkbox name=loan value=1 checked>
<label><input type=checkbox name=kind value=b checked> Books</label><input type=checkbox name=kind value=m> Maps
<input type=radio name=by value=t checked id=t><label for=t>Title</label><input type=radio name=by value=y> Year"""


@pytest.mark.parametrize(
    ("given", "name", "sent"),
    [
        ({"key words": "salt"}, "ctl00$q", ["salt"]),
        ({"k": 1984}, "ctl00$q", ["1984"]),
        ({"lang": "german"}, "lang", ["de"]),
        ({"lang": ["French", "de"]}, "lang", ["de", "fr"]),
        ({"loan": "off"}, "loan", ["0"]),
        ({"loan": False}, "loan", ["0"]),
        ({"loan": "yes"}, "loan", ["0", "1"]),
        ({"kind": "Maps"}, "kind", ["m"]),
        ({"kind": ["Books", "m"]}, "kind", ["b", "m"]),
        ({"kind": []}, "kind", []),
        ({"by": "Year"}, "by", ["y"]),
    ],
)
def test_fields_and_choices_go_by_label_or_value(given, name, sent):
    assert [value for key, value in pairs(CHOICES, **given) if key == name] == sent


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"lang": "Latin"}, "no choice 'Latin': choose among 'English', 'German', 'French'"),
        ({"by": ["Title", "Year"]}, "takes one value"),
        ({"k": None}, "takes text"),
    ],
)
def test_a_wrong_choice_is_refused(given, message):
    with pytest.raises(UsageError, match=message):
        pairs(CHOICES, **given)


def test_the_search_button_is_pressed_rather_than_the_first():
    controls = """<input type=submit name=in value="Log in"><input name=q><input type=submit name=rm value="-">
    <input type=submit name=clear value="Clear search"><button name=do value=find>Update</button>"""
    assert pairs(controls, q="salt") == [("q", "salt"), ("do", "find")]
    assert pairs(controls, q="salt", rm="-") == [("q", "salt"), ("rm", "-")]


def test_an_image_button_sends_its_coordinates():
    assert pairs("<input name=q><input type=image name=go>", q="a") == [("q", "a"), ("go.x", "0"), ("go.y", "0")]


def test_the_form_attribute_and_the_buttons_own_action():
    html = """<input name=q form=f><form id=f action=/a><input name=other form=g>
    <button formaction="/b?keep=1#top" formmethod=POST>Search</button></form><form id=g></form>"""
    request = send(html, q="salt")
    assert (request.method, request.url, request.body) == ("POST", f"{SITE}/b?keep=1", b"q=salt")


def test_a_get_form_replaces_the_query_of_its_action():
    assert send('<form action="/find?x=1#top"><input name=q></form>', q="a b").url == f"{SITE}/find?q=a+b"
    assert send('<base href="/else/"><form><input name=q></form>', q="a").url == f"{SITE}/start?q=a"


def test_multipart_and_plain_text():
    html = '<form method=post enctype="{}"><input name=q><input type=file name=up></form>'
    request = send(html.format("multipart/form-data"), q="sält")
    parts = message_from_bytes(f"Content-Type: {request.content_type}\r\n\r\n".encode() + request.body).get_payload()
    found = [(part.get_param("name", header="content-disposition"), part.get_payload(decode=True)) for part in parts]
    assert found == [("q", "sält".encode()), ("up", b"")]
    assert request.key == send(html.format("multipart/form-data"), q="sält").key
    assert send(html.format("text/plain"), q="a b").body == b"q=a b\r\nup=\r\n"


@pytest.mark.parametrize(
    ("encoding", "attribute", "query"),
    [
        ("windows-1251", "", "%F1%EE%EB%FC"),
        ("windows-1251", 'accept-charset="nonsense utf-8"', "%D1%81%D0%BE%D0%BB%D1%8C"),
        ("utf-16", "", "%D1%81%D0%BE%D0%BB%D1%8C"),
        ("latin1", "", "%26%231089%3B%26%231086%3B%26%231083%3B%26%231100%3B"),
    ],
)
def test_values_are_in_accept_charset_or_else_the_pages_encoding(encoding, attribute, query):
    html = f'<meta charset="{encoding}"><form {attribute}><input name=q></form>'.encode(encoding)
    assert send(html, q="соль").url.endswith(f"?q={query}")


IN_TABLES = """<table><form action=/a><input type=hidden name=h value=1><input name=loose>
<tr><td><input name=q></tr></table>
<table><tr><td><select name=s><option>x</select></td></tr></form><!-- <form> -->
<tr><td><input name=stray></td></tr><form action=/b><tr><td><input name=z></td></tr></form></table>"""


def test_a_form_in_a_table_gets_its_controls_by_source_order():
    assert sorted(send(IN_TABLES, q="salt").url.partition("/a?")[2].split("&")) == ["h=1", "loose=", "q=salt", "s=x"]
    assert send(IN_TABLES, z="1").url == f"{SITE}/b?z=1"


def test_a_form_in_a_users_own_tree():
    tree = lxml.html.fromstring("<div><form action='/a'></form><p><input name='q'></p></div>")
    assert send(tree, q="salt").url == f"{SITE}/a?q=salt"


def test_a_link_button_posts_back():
    controls = """<input type=hidden name=__EVENTTARGET><input type=hidden name=__VIEWSTATE value=v><input name=q>
    <a href="javascript:__doPostBack('ctl$find','')">Search</a>"""
    assert dict(pairs(controls, q="a")) == {
        "__EVENTTARGET": "ctl$find", "__EVENTARGUMENT": "", "__VIEWSTATE": "v", "q": "a",
    }  # fmt: skip


@pytest.mark.parametrize(
    "html",
    [
        "<form method=post action=/item/delete><input name=q></form>",
        "<form method=post><input name=q><input type=hidden name=action value=unsubscribe></form>",
        "<form method=post><input name=q><input type=hidden name=_method value=DELETE></form>",
        "<form method=post><input name=q><button>Add to basket</button></form>",
        "<form method=post><input name=q><button>Post comment</button></form>",
        "<form method=post><input name=q><input type=password name=p><button>Go</button></form>",
        "<form method=post action=/newsletter><input name=q><button>OK</button></form>",
        "<form method=post><input type=password name=q></form>",
    ],
)
def test_no_form_but_a_search_is_sent(html):
    with pytest.raises(UsageError, match=r"not a search|only search forms"):
        send(html, q="1")


def test_a_search_for_a_word_that_acts_is_still_a_search():
    assert send("<form action=/find><input name=q></form>", q="delete").url == f"{SITE}/find?q=delete"


def test_a_form_that_only_a_script_sends():
    with pytest.raises(InputError, match="sent by a script"):
        send('<form action="javascript:find()"><input name=q></form>', q="a")
