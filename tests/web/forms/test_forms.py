import shutil
from email import message_from_bytes
from urllib.parse import parse_qsl

import lxml.html
import pytest
from samples import listing

from segmenter import Page, extract
from segmenter.errors import InputError, UsageError
from segmenter.web.forms.filling import Forms

SITE = "https://library.example.org"


def send(html, **values):
    return Forms(Page(html, f"{SITE}/start?old=1")).search(values)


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


EVENT = "<input type=hidden name=__EVENTTARGET><input type=hidden name=__EVENTARGUMENT>"
STATE = f"{EVENT}<input type=hidden name=__VIEWSTATE value=v>"
SORT = """<a href="javascript:__doPostBack('grid','Sort$SearchRank')">Search rank</a>"""


def options(target, action="", submits="true"):
    call = f"'{target}', '', true, 'group', '{action}', false, {submits}"
    return f"WebForm_DoPostBackWithOptions(new WebForm_PostBackOptions({call}))"


# Controls, of which the one with the id "press" is pressed; the action; and what is sent beside q and the view state.
POSTBACKS = [
    (
        """<a id=press href="javascript:__doPostBack('b','Click')">Find</a>""",
        "/",
        {"T": "b", "__EVENTARGUMENT": "Click"},
    ),
    (
        """<input id=press type=submit name=b value=Hae><a href="javascript:__doPostBack('g$ctl02$l','')">View</a>""",
        "/",
        {"b": "Hae"},
    ),
    ("""<button id=press name=b onclick="__doPostBack('c$b','')">Finden</button>""", "/", {"T": "c$b", "b": ""}),
    ("""<input id=press type=submit name=b onclick="__doPostBack('b','');return false;">""", "/", {"T": "b"}),
    ("""<input id=press type=button name=b value=Weiter onclick="__doPostBack('b','')">""", "/", {"T": "b"}),
    (f"""{SORT}<a id=press href="javascript:__doPostBack('c$l','')"><img alt=Suchen>.</a>""", "/", {"T": "c$l"}),
    ("""<a id=press href="javascript:__doPostBack('c$lnkFind','')">→</a>""", "/", {"T": "c$lnkFind"}),
    (
        """<input type=submit name=in value="Log in"><a href="javascript:__doPostBack('more','')">Advanced search</a>
        <a id=press href="javascript:__doPostBack('l','')">Apply</a>""",
        "/",
        {"T": "l"},
    ),
    (f"""<input id=press type=submit name=b value=Go onclick="{options("b", "/to", "false")}">""", "/to", {"b": "Go"}),
    (f"""<a id=press href="javascript:{options("l", "/to?a=1")}">Search</a>""", "/to?a=1", {"T": "l"}),
    (
        f"""<input id=press type=button value=Go onclick="{options("b", "/to", "false")};__doPostBack('b','')">""",
        "/to",
        {"T": "b"},
    ),
]


@pytest.mark.parametrize(("controls", "action", "sent"), POSTBACKS)
def test_asp_net_controls_post_back_as_their_scripts_do(controls, action, sent):
    request = send(f"<form method=post action=/>{STATE}<input name=q>{controls}</form>", q="a")
    fields = dict(parse_qsl(request.body.decode().replace("__EVENTTARGET", "T"), keep_blank_values=True))
    assert (request.url, fields) == (
        SITE + action,
        {"T": "", "__EVENTARGUMENT": "", "__VIEWSTATE": "v", "q": "a", **sent},
    )


def test_a_field_that_posts_back_by_itself_and_a_panels_default_button():
    select = r"""<select name=s onchange="setTimeout('__doPostBack(\'s\',\'\')', 0)"><option>a<option>b</select>"""
    sent = dict(pairs(f"{STATE}<input type=submit name=in value='Log in'>{select}{SORT}", s="b"))
    assert (sent["__EVENTTARGET"], sent["s"], "in" in sent) == ("s", "b", False)
    panel = """<div onkeypress="return WebForm_FireDefaultButton(event, 'own')"><input name=q>
    <a id=own href="javascript:__doPostBack('own','')">Hae</a></div><input type=submit name=site value=Search>"""
    assert dict(pairs(STATE + panel, q="a"))["__EVENTTARGET"] == "own"


def test_a_login_by_a_link_button():
    links = "".join(f"""<a href="javascript:__doPostBack('{name}','')">{name}</a>""" for name in ("Forgot", "Login"))
    page = Page(f"<form method=post>{STATE}<input type=password name=p>{links}</form>", SITE)
    assert dict(parse_qsl(Forms(page).login({"p": "1"})[0].body.decode()))["__EVENTTARGET"] == "Login"


def test_a_search_button_with_a_script_of_its_own():
    link = """<a href="javascript:document.forms[0].op.value='find';document.forms[0].submit()">Search</a>"""
    assert pairs(f"<input type=hidden name=op><input name=q>{link}", q="a") == [("op", "find"), ("q", "a")]
    with pytest.raises(InputError, match="sent by a script"):
        pairs(f"{STATE}<input name=q><input type=button value=Search onclick='run()'>", q="a")


def test_a_postback_that_changes_nothing_gets_a_warning(serve):
    server = serve({"/": f"<form method=post>{STATE}<input name=q value=all>{listing(range(6))}</form>"})
    assert [warning.code for warning in extract(server.url, form={"q": "a"}).warnings] == ["search-ignored"]
    assert extract(server.url, form={"q": "all"}).warnings == []


# Each is a control named x, and the values that it sends.
INITIAL = {
    "<input type=range name=x min=1 max=10>": ["6"],
    "<input type=range name=x min=0 max=1 step=0.25 value=0.6>": ["0.5"],
    "<input type=range name=x min=0 max=10 step=4 value=99>": ["8"],
    "<input type=range name=x min=5 max=2 value=many>": ["5"],
    "<input type=range name=x step=any value=2.50>": ["2.5"],
    "<input type=number name=x value='1,5'><input type=number name=x value=-1.50>": ["", "-1.50"],
    "<input type=color name=x><input type=color name=x value=#AABBCC>": ["#000000", "#aabbcc"],
    "<input type=date name=x value=2023-02-29><input type=date name=x value=2024-02-29>": ["", "2024-02-29"],
    "<input type=month name=x value=2024-13><input type=week name=x value=2020-W53>": ["", "2020-W53"],
    "<input type=time name=x value=9:30><input type=time name=x value=09:30>": ["", "09:30"],
    "<input type=datetime-local name=x value='2024-05-01 09:30:00'>": ["2024-05-01T09:30"],
    "<input name=x value=' a&#10;b '><input type=url name=x value=' a '>": [" ab ", "a"],
    "<input type=email multiple name=x value='a@b , c@d'>": ["a@b,c@d"],
    "<input type=hidden name=x value='a&#10;b'>": ["a\r\nb"],
    "<select name=x><option> &nbsp;Any\u2003\n kind </select>": ["\xa0Any\u2003 kind"],
    "<select name=x size=01><option>a</select><select name=x size=12><option>b</select>": ["a"],
    "<noscript><input name=x></noscript><template><input name=x></template>": [],
    "<fieldset disabled><legend><input name=x value=1></legend><legend><input name=x></legend></fieldset>": ["1"],
    "<div dir=rtl><input name=y dirname=x></div>": ["rtl"],
    "<textarea name=x>\n\n a &amp; b</textarea>": ["\r\n a & b"],
}


@pytest.mark.parametrize(("control", "sent"), INITIAL.items())
def test_a_control_that_is_left_alone_sends_what_a_browser_holds_in_it(control, sent):
    assert [value for name, value in pairs(f"<input name=q>{control}", q="a") if name == "x"] == sent


# What ASP.NET's two functions are documented to do.
WEB_FORMS = """<script>
function __doPostBack(target, argument) {
  const form = document.forms[0];
  [form.__EVENTTARGET.value, form.__EVENTARGUMENT.value] = [target, argument];
  form.submit();
}
function WebForm_PostBackOptions(...given) { this.given = given }
function WebForm_DoPostBackWithOptions({given: [target, argument, , , action, , submits]}) {
  if (action) document.forms[0].action = action;
  if (submits) __doPostBack(target, argument);
}</script>"""


@pytest.mark.full
def test_chromium_sends_the_same_bytes(serve):
    from playwright.sync_api import sync_playwright

    forms = [f"<form method=post novalidate><input name=q>{one}<input id=press type=submit name=go>" for one in INITIAL]
    forms += [f"<form method=post>{STATE}<input name=q>{one}</form>{WEB_FORMS}" for one, _, _ in POSTBACKS]
    forms += [
        "<form method=post enctype=text/plain><input name=q><button id=press name=b>Find</button></form>",
        "<form method=post accept-charset=koi8-r><input name=q><input type=hidden name=_charset_><button id=press>",
        "<table><form method=post><tr><td><input name=q><td><input name=z value=*><button id=press></form></table>",
    ]
    server = serve({"/to": "<p>Sent"})
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for form in forms:
            html = f"<!doctype html><meta charset=utf-8>{form}"
            server.routes["/"] = lambda asked, html=html: "<p>Sent" if asked.body else html
            tab.goto(server.url)
            tab.fill("[name=q]", "соль & é")
            tab.press("#press", "Enter")
            tab.wait_for_selector("text=Sent")
            theirs = [asked for asked in server.log if asked.method == "POST"][-1]
            ours = Forms(Page(html, f"{server.url}/")).search({"q": "соль & é"})
            assert (ours.url, ours.body) == (server.url + theirs.target, theirs.body), form
