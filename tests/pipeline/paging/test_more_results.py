"""The ways to more results that need no browser."""

import json

import pytest
from faulty_server import Reply
from samples import card, framed, listing, title

from segmenter import Limits, Settings, extract, learn

TITLES = [title(number) for number in range(15)]


def titles(result):
    return [record.fields["title"] for record in result]


def codes(result):
    return [warning.code for warning in result.warnings]


def cards(number):
    return "".join(map(card, range(5 * number - 5, min(5 * number, 15))))


def paged(pager):
    """A route for three pages. `pager` takes the page's number."""

    def answer(asked):
        number = int(asked.fields.get("page") or int(asked.fields.get("offset", 0)) // 5 + 1)
        return framed(f'<h1>Lamps</h1><ul class="results">{cards(number)}</ul>{pager(number)}')

    return answer


def until_last(markup):
    return lambda number: markup.replace("NEXT", str(number + 1)) * (number < 3)


def select(attributes, value, label=str):
    def pager(number):
        options = (f'<option value="{value(n)}" {"selected" * (n == number)}>{label(n)}' for n in (1, 2, 3))
        return f"<form><select {attributes}>{''.join(options)}</select></form>"

    return pager


def span_of(number):
    return f"{5 * number - 4}–{5 * number}"


PAGERS = {
    "data-url": until_last('<button type=button data-url="/?page=NEXT">Load more</button>'),
    "data-href": until_last('<a href="#" data-href="?page=NEXT">Mehr laden</a>'),
    "data-next": until_last('<div class="end" data-next-page-url="/?page=NEXT"></div>'),
    "hx-vals": until_last("""<button hx-get="" hx-vals='{"page": NEXT}'>Show more lamps</button>"""),
    "hx-include": until_last(
        '<input type=hidden name=page value=NEXT><button hx-get="/" hx-include="[name=page]">Next</button>'
    ),
    "select of addresses": select("onchange='location=this.value'", "/?page={}".format),
    "select in a form": select("name=page onchange='this.form.submit()'", str),
    "select with a script": select("""onchange="location.href='/?page=' + this.value" """, str, "Page {} of 3".format),
    "select of ranges": select("name=offset", lambda n: 5 * n - 5, span_of),
    "ranges": lambda number: " | ".join(
        f"<b>Lamps {span_of(n)}</b>" if n == number else f'<a href="/?offset={5 * n - 5}">Lamps {span_of(n)}</a>'
        for n in (1, 2, 3)
    ),
}


@pytest.mark.parametrize("pager", PAGERS)
def test_a_control_with_an_address(serve, pager):
    server = serve({"/": paged(PAGERS[pager])})
    result = extract(server.url, pages="all")
    assert (titles(result), result.warnings, len(server.targets)) == (TITLES, [], 3)
    assert codes(extract(server.url)) == ["more-pages"]


def test_a_link_header_is_followed_and_replayed(serve, tmp_path):
    def answer(asked):
        number = int(asked.fields.get("page", 1))
        links = '</?page=1>; rel="first"' + f', </?page={number + 1}>; title="a, b"; rel="next"' * (number < 3)
        return Reply(paged(lambda _: "")(asked), headers={"Link": links})

    url = serve({"/": answer}).url
    assert (
        titles(extract(url, pages="all", save=tmp_path)) == titles(extract(url, pages="all", saved=tmp_path)) == TITLES
    )


BUTTON = '<button data-url="/more?page=NEXT">Load more</button>'
FRAGMENTS = {
    "with its own button": lambda n: cards(n) + until_last(BUTTON)(n),
    "in its own list": lambda n: f'<ul class="results">{cards(n)}</ul>{until_last(BUTTON)(n)}',
    "bare, and counted by the script": cards,
    "bare, then 404": lambda n: cards(n) or Reply("", 404),
    "bare, then a notice": lambda n: cards(n) or "<p>No more lamps.</p>",
    "in JSON with an address": lambda n: json.dumps(
        {"html": cards(n), "next": f"/more?page={n + 1}" if n < 3 else None}
    ),
    "in JSON with a flag": lambda n: json.dumps({"data": {"content": cards(n)}, "hasMore": n < 3}),
    "in JSON alone": lambda n: json.dumps({"success": True, "html": cards(n)}),
    "in a turbo stream": lambda n: (
        f"<turbo-stream action=append><template>{cards(n)}{until_last(BUTTON)(n)}</template></turbo-stream>"
    ),
}


@pytest.mark.parametrize("kind", FRAGMENTS)
def test_rows_that_come_as_a_fragment(serve, tmp_path, kind):
    def more(asked):
        assert asked.headers["X-Requested-With"] == "XMLHttpRequest"
        return FRAGMENTS[kind](int(asked.fields["page"]))

    url = serve({"/": paged(until_last(BUTTON)), "/more": more}).url
    for options in ({"save": tmp_path}, {"saved": tmp_path}, {"template": learn(url)}):
        result = extract(url, pages="all", **options)
        assert (titles(result), result.columns, result.warnings) == (TITLES, ["title", "maker", "price"], [])


@pytest.mark.parametrize(
    "answer", ["<p>Subiri kidogo.</p>", '{"error": "slow"}', '{"items": [{"id": 1, "name": "Lamp"}]}']
)
def test_a_fragment_with_no_rows_is_a_failure(serve, answer):
    result = extract(serve({"/": paged(until_last(BUTTON)), "/more": answer}).url, pages="all")
    assert (titles(result), codes(result)) == (TITLES[:5], ["page-failed"])


def test_a_page_that_grows_in_place_repeats_nothing(serve):
    def answer(asked):
        number = int(asked.fields.get("page", 1))
        return listing(range(5 * number), f"/?page={number + 1}" if number < 3 else None)

    result = extract(serve({"/": answer}).url, pages="all")
    assert (titles(result), result.warnings) == (TITLES, [])


@pytest.mark.parametrize(
    "control",
    [
        "<button id=more>Load more</button>",
        "<div class=btn>Voir plus de lampes</div>",
        '<button hx-post="/more">Show more</button>',
        '<p><a href="#">1</a> <a href="#">2</a> <a href="#">3</a></p>'.replace("<a", "<a class=active", 1),
        "<p>Page 1 of 7</p>",
        '<div id="sentinel"></div>',
        "<script>onscroll = () => fetch('/more?page=' + ++page).then(add)</script>",
    ],
)
def test_a_control_that_takes_a_script_gets_a_warning(serve, control):
    server = serve({"/": paged(lambda _: control)})
    (warning,) = extract(server.url, pages="all").warnings
    assert (warning.code, "render=True" in warning, server.targets) == ("unworked-control", True, ["/"])


@pytest.mark.parametrize(
    "control",
    [
        "<button disabled>Load more</button>",
        "<button style='display: none'>Load more</button>",
        "<p>5 results</p><button>Load more</button>",
        "<form><select name=guests><option>1<option>2<option>3</select></form>",
        "<form><select name=per_page><option>1<option>2<option>3</select></form>",
        '<button data-url="/cart/add?page=2">Add to cart</button>',
        "<p>Page 7 of 7</p>",
    ],
)
def test_other_controls_are_left_alone(serve, control):
    server = serve({"/": paged(lambda _: control)})
    assert (extract(server.url, pages="all").warnings, server.targets) == ([], ["/"])


@pytest.mark.parametrize("selector", [".on", "li.step", "//a[.='Endelea']"])
def test_the_user_may_name_the_control(serve, selector):
    control = '<a href="/help" rel=next>Next</a><ul><li class=step><a class=on href="/?offset=NEXT">Endelea</a></ul>'
    url = serve({"/": paged(lambda number: control.replace("NEXT", str(5 * number)) * (number < 3))}).url
    result = extract(url, pages="all", next=selector)
    assert (titles(result), result.warnings) == (TITLES, [])


@pytest.mark.parametrize("selector", [".absent", "#scripted", "#out"])
def test_a_named_control_that_cannot_be_used_gets_a_warning(serve, selector):
    server = serve({"/": paged(lambda _: '<span id=scripted>Endelea</span> <a id=out href="/logout">Toka</a>')})
    assert (codes(extract(server.url, pages="all", next=selector)), server.targets) == (["unworked-control"], ["/"])


SURNAMES = {"A": "Abel Acton Adler Ames Arden Ash Avery", "B": "Baird Bell Birch Boyd", "C": "", "E": "Eze"}


def register(letter, page=1, current="<b>{}</b>"):
    names = SURNAMES[letter].split()
    index = " ".join(
        current.format(one) if one == letter else f'<a href="/{one}">{one}</a>' if one in SURNAMES else one
        for one in "ABCDE"
    )
    rows = "".join(
        f"<tr><td><a href=/who/{name}>{name}</a><td>Room {len(name)}{name[-1]}"
        for name in names[4 * page - 4 : 4 * page]
    )
    table = f"<table><tr><th>Name<th>Room{rows}</table>" if rows else "<p>Hakuna mtu.</p>"
    return framed(
        f"<h1>Staff: {letter}</h1><p>{index}</p>{table}"
        + f'<a href="/{letter}?page=2">Next</a>' * (len(names) > 4 * page)
    )


@pytest.mark.parametrize("current", ["<b>{}</b>", '<a href="/{0}">{0}</a>', '<a class=active href="/{0}">{0}</a>'])
@pytest.mark.parametrize(("start", "letters"), [("/A", "ABE"), ("/", "ABE"), ("/index", "ABE"), ("/B", "B")])
def test_an_a_to_z_index_is_read_from_its_start(serve, current, start, letters):
    routes = {f"/{letter}": register(letter, 1, current) for letter in SURNAMES}
    index = framed("<h1>Staff</h1><ul>" + "".join(f'<li><a href="/{one}">{one}</a>' for one in SURNAMES) + "</ul>")
    server = serve({**routes, "/": routes["/A"], "/index": index, "/A?page=2": register("A", 2, current)})
    result = extract(server.url + start, pages="all")
    assert ([record.fields["name"] for record in result], result.warnings) == (
        " ".join(map(SURNAMES.get, letters)).split(),
        [],
    )


def test_a_search_beside_an_index_does_not_go_on_through_it(serve):
    server = serve({"/find": register("A", 2, '<a href="/{0}">{0}</a>')})
    assert (len(extract(f"{server.url}/find?q=ar", pages="all")), "/B" in server.targets) == (3, False)


def test_a_list_that_never_ends_stops_at_the_limit(serve):
    def more(asked):
        return "".join(card(5 * int(asked.fields["page"]) - 5 + n) for n in range(5))

    url = serve({"/": paged(until_last(BUTTON)), "/more": more}).url
    result = extract(url, pages="all", settings=Settings(limits=Limits(result_pages=6)))
    assert (titles(result), codes(result)) == ([title(n) for n in range(30)], ["page-failed"])


@pytest.mark.parametrize(
    ("control", "goes_on"),
    [
        ("<button>Show all 47</button>", True),
        ("<button>More lamps</button>", True),
        ("<button>More filters</button>", False),
        ("<a href=/lamps>View all</a>", False),
        ("<p>Page <input value=1> of 5</p>", True),
        ("<p>Page <input value=5> of 5</p>", False),
        ("<div data-max-pages=5></div>", True),
        ("<div data-max-pages=1></div>", False),
    ],
)
def test_other_signs_that_a_script_has_more(serve, control, goes_on):
    result = extract(serve({"/": listing(range(6)).replace("</main>", f"{control}</main>")}).url, pages="all")
    assert (len(result), [warning.code for warning in result.warnings]) == (6, ["unworked-control"] * goes_on)
