"""What holds for rows whatever was guessed. Each test draws its sites from a seed."""

import json
import random
import time

import pytest
from faulty_server import Reply, redirect
from listings import items
from samples import ORIGIN, framed, save

from segmenter import Settings, extract

SEEDS = range(12)
ONCE = Settings(retries=0)


def table(rows, header=("Name", "Number", "Amount")):
    cells = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table><tr>{''.join(f'<th>{name}</th>' for name in header)}</tr>{cells}</table>"


def cards(rows):
    parts = (f'<h3>{row[0]}</h3><p class="number">{row[1]}</p><p class="amount">{row[2]}</p>' for row in rows)
    return f'<div class="hits">{"".join(f"<div class=hit>{part}</div>" for part in parts)}</div>'


def paged(folder, bodies, note=""):
    paths = ["/list", *(f"/list?page={number}" for number in range(2, len(bodies) + 1))]
    pagers = [*(f'<p><a rel="next" href="{path}">Next</a></p>' for path in paths[1:]), ""]
    pages = {
        path: framed(f"<h1>Register</h1>{note}{body}{pager}")
        for path, body, pager in zip(paths, bodies, pagers, strict=True)
    }
    return extract(ORIGIN + "/list", pages="all", saved=save(folder, pages))


def in_pages(rows, size):
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def codes(result):
    return [warning.code for warning in result.warnings]


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_that_differ_in_any_value_are_never_merged(tmp_path, seed):
    rng = random.Random(seed)
    size, firms = rng.randint(5, 8), items(9, seed)
    number, amount = rng.choice(
        [
            (lambda n: 7000 + n, lambda n: "£100.00"),
            (lambda n: "Rent", lambda n: f"£{100 + n}.00"),
            (lambda n: f"week {n // size + 1}", lambda n: "£9.00"),
            (lambda n: f"{2020 + n // size}", lambda n: f"{n % size + 2} rooms"),
        ]
    )
    rows = [(firms[n % size].link, number(n), amount(n)) for n in range(3 * size)]
    result = paged(tmp_path, list(map(rng.choice([table, cards]), in_pages(rows, size))))
    assert (len(result), result.warnings) == (len(rows), [])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_row_that_comes_again_with_another_rank_counter_or_age_comes_once(tmp_path, seed):
    rng = random.Random(seed)
    size, shift, stock = rng.randint(5, 8), rng.randint(1, 4), items(40, seed)
    header, dress = rng.choice(
        [
            ("Seen", lambda place: f"{place * 31} views"),
            ("Views", lambda place: f"{place * 31}"),
            ("Posted", lambda place: f"{place + 2} minutes ago"),
            ("Alter", lambda place: f"vor {place + 2} Stunden"),
        ]
    )
    shown = [stock[place - shift * (place >= size)] for place in range(3 * size)]
    rows = [(f"{place + 1}. {item.link}", item.price, dress(place)) for place, item in enumerate(shown)]
    result = paged(tmp_path, [table(page, ("Name", "Price", header)) for page in in_pages(rows, size)])
    assert [record.detail_url for record in result] == [ORIGIN + item.href for item in dict.fromkeys(shown)]
    assert codes(result) == ["repeats"]


def test_equal_payments_on_either_side_of_a_page_break_both_stay(tmp_path):
    rows = [(item.title, item.town, item.price) for item in items(11)]
    rows.insert(5, rows[5])
    assert len(paged(tmp_path, list(map(table, in_pages(rows, 6))), "<p>12 results</p>")) == 12


@pytest.mark.parametrize("seed", SEEDS)
def test_repeats_cannot_make_up_a_stated_count(tmp_path, seed):
    rng = random.Random(seed)
    rows = [(item.title, f"P-{item.number}", item.price) for item in items(24, seed)]
    pages = [rng.sample(rows, 8) for _ in range(3)]
    result = paged(tmp_path, list(map(rng.choice([table, cards]), pages)), "<p>24 results</p>")
    assert {"repeats", "capped"} & set(codes(result))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_block_with_the_records_fields_is_a_record_on_a_later_page_too(tmp_path, seed):
    rng = random.Random(seed)
    stock = items(24, seed)
    odd = {*rng.sample(range(8, 24), 3)}
    tag = rng.choice(["article", "section", 'div class="video"', "p-card"])

    def block(place, item):
        start = tag if place in odd else 'div class="hit"'
        inner = f'<h3>{item.link}</h3><p class="town">{item.town}</p><p class="price">{item.price}</p>'
        return f"<{start}>{inner}</{start.split()[0]}>"

    bodies = [f'<div id="hits">{"".join(page)}</div>' for page in in_pages([*map(block, range(24), stock)], 8)]
    assert [record.detail_url for record in paged(tmp_path, bodies)] == [ORIGIN + item.href for item in stock]


def detail(item):
    return framed(
        f"<h1>{item.title}</h1><dl><dt>Licence</dt><dd>L-{item.number}</dd><dt>Town</dt><dd>{item.town}</dd></dl>"
    )


def licences(result):
    return [record.detail_fields.get("licence") for record in result]


@pytest.mark.parametrize("seed", range(4))
def test_links_that_end_at_one_address_give_each_row_its_own_page(serve, tmp_path, seed):
    rng, stock, session = random.Random(seed), items(9, seed), {}
    onward = [redirect("/show"), Reply("", headers={"Refresh": "0; url=/show"})][seed % 2]

    def choose(asked):
        session["item"] = stock[int(asked.fields["n"])]
        time.sleep(rng.uniform(0.005, 0.02))
        return onward

    def show(asked):  # it repeats nothing of the list, so only the order of the requests keeps it right
        return framed(f"<dl><dt>Licence</dt><dd>L-{session['item'].number}</dd><dt>Desk</dt><dd>4</dd></dl>")

    rows = [(f'<a href="/open?n={n}">{item.title}</a>', item.town, item.price) for n, item in enumerate(stock)]
    server = serve({"/": Reply(framed(table(rows)), headers={"Set-Cookie": "id=1"}), "/open": choose, "/show": show})
    result = extract(server.url, details=True, save=tmp_path)
    assert (licences(result), result.warnings) == ([f"L-{item.number}" for item in stock], [])
    assert extract(server.url, details=True, saved=tmp_path).records == result.records


@pytest.mark.parametrize("seed", SEEDS)
def test_a_page_that_shows_another_rows_values_fills_no_cell(tmp_path, seed):
    rng, stock = random.Random(seed), items(8, seed)
    wrong, other = rng.sample(stock, 2)
    pages = {item.href: detail(other if item is wrong else item) for item in stock}
    pages[wrong.href] += f"<aside>See also {wrong.link}</aside>" * (seed % 2)
    pages["/list"] = framed(rng.choice([table, cards])([(item.link, item.town, item.price) for item in stock]))
    result = extract(ORIGIN + "/list", details=True, saved=save(tmp_path, pages))
    assert licences(result) == ["" if item is wrong else f"L-{item.number}" for item in stock]
    assert result.failed == [ORIGIN + wrong.href]


def test_a_link_that_means_a_row_of_this_page_is_fetched_for_each_page(serve, tmp_path):
    stock, session = items(12), {}

    def page(asked):
        session["shown"] = shown = in_pages(stock, 4)[(number := int(asked.fields.get("page", 1))) - 1]
        rows = [(f'<a href="/view?row={n}">{item.title}</a>', item.town, item.price) for n, item in enumerate(shown)]
        pager = f'<a rel="next" href="/list?page={number + 1}">Next</a>' * (number < 3)
        return Reply(framed(table(rows) + pager), headers={"Set-Cookie": "id=1"})

    server = serve({"/list": page, "/view": lambda asked: detail(session["shown"][int(asked.fields["row"])])})
    for store in ("save", "saved"):
        result = extract(server.url + "/list", pages="all", details=True, **{store: tmp_path})
        assert (licences(result), result.warnings) == ([f"L-{item.number}" for item in stock], [])


REFUSALS = [
    "<p>Your allowance of lookups is used up.</p>",
    "<pre>ORA-01555: snapshot too old</pre>",
    "<p>Syötä vähintään kolme merkkiä.</p>",
    f"<p>Query rejected by the gateway.</p>{table([])}",
]
NO_HITS = ["<p>Ei osumia haulle {q}.</p>", "", "<div><h2>Pole</h2><p>Hakuna kitu kwa <b>{q}</b></p></div>", table([])]


def searched(serve, no_hit, answers, **options):
    stock = items(18)
    hits = {
        name: [(one.link, one.town, one.price) for one in own]
        for name, own in zip("abc", in_pages(stock, 6), strict=True)
    }

    def find(asked):
        q = asked.fields["q"]
        answer = answers.get(q, table(hits[q]) if q in hits else no_hit)
        return (
            answer if isinstance(answer, Reply) else framed(f"<h1>Search</h1>{answer.format(q=q, a=table(hits['a']))}")
        )

    result = extract(serve({"/find": find}).url + "/find?q={q}", settings=ONCE, **options)
    return result, {search.values["q"]: search.status for search in result.searches}


@pytest.mark.parametrize("seed", SEEDS)
def test_only_evidence_makes_a_search_no_hit(serve, seed):
    rng = random.Random(seed)
    names = rng.sample(["a", "b", "c", "nobody", "refused"], 5)
    _, statuses = searched(serve, NO_HITS[seed % 4], {"refused": rng.choice(REFUSALS)}, each={"q": names})
    assert statuses == {"a": "done", "b": "done", "c": "done", "nobody": "empty", "refused": "failed"}


def test_a_site_that_refuses_every_search_has_not_said_no_hit(serve):
    result, statuses = searched(serve, REFUSALS[0], {}, each={"q": "x,y"})
    assert (set(statuses.values()), len(result.failed)) == ({"failed"}, 2)


@pytest.mark.parametrize(
    "answer",
    ["{a}<div><h2>Files</h2><p>No results found.</p></div>", "<div><h2>Files</h2><p>No results found.</p></div>{a}"],
)
def test_records_beat_the_words_of_another_section(serve, answer):
    result, statuses = searched(serve, "<p>No results found.</p>", {"d": answer}, each={"q": "b,c,d,e"})
    assert (len(result), statuses["d"], statuses["e"]) == (18, "done", "empty")


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("<h1>Search</h1><p>No results found.</p>", "empty"),
        ("<h1>Page not found</h1><p>Nothing was found.</p>", "failed"),
    ],
)
def test_a_404_is_no_hit_only_if_it_says_so(serve, body, status):
    assert searched(serve, Reply(framed(body), 404), {}, each={"q": "a,b,x"})[1]["x"] == status


@pytest.mark.parametrize("seed", SEEDS)
def test_no_key_or_session_id_reaches_the_table_and_all_are_sent(serve, seed):
    rng, stock = random.Random(seed), items(6, seed)
    key, session = (f"{letter}7{rng.getrandbits(100):x}" for letter in "ka")
    name = rng.choice(["api_key", "apiKey", "token", "key", "access_token"])
    dress = ["{};jsessionid={}?tab=1", "{}?tab=1&visit={}", "{}?PHPSESSID={}&tab=1", "/(S({1})){0}?tab=1"][seed % 4]
    links = [dress.format(item.href, session) for item in stock]
    rows = [
        (f'<a href="{link}">{item.title}</a>', item.town, item.price) for link, item in zip(links, stock, strict=True)
    ]
    listed = Reply(framed(table(rows)), headers={"Set-Cookie": f"state={session}"})
    server = serve({"/list": listed, **{link: detail(item) for link, item in zip(links[1:], stock[1:], strict=True)}})
    result = extract(f"{server.url}/list?kind=2&{name}={key}", details=True)
    assert licences(result)[1:] == [f"L-{item.number}" for item in stock[1:]]
    assert [record.detail_url for record in result] == [f"{server.url}{item.href}?tab=1" for item in stock]
    assert {record.page_url for record in result} == {f"{server.url}/list?kind=2"}
    assert result.failed == [result[0].detail_url]
    assert not any(secret in text for secret in (key, session) for text in [*result.warnings, *result.notes])


def test_a_records_own_id_stays_though_it_looks_like_a_key(serve):
    ids = [f"a7{random.Random(n).getrandbits(100):x}" for n in range(6)]
    rows = [
        (f'<a href="/view?key={one}">{item.title}</a>', item.town, item.price)
        for one, item in zip(ids, items(6), strict=True)
    ]
    server = serve({"/": Reply(framed(table(rows)), headers={"Set-Cookie": f"last={ids[2]}"})})
    assert [record.detail_url.rpartition("=")[2] for record in extract(server.url)] == ids


def test_a_name_that_opens_each_hit_stays_in_the_cells_of_every_search(serve):
    firsts = "Ada Bram Cleo Dov Esme Finn Gus Hana Ivo Jude".split()
    towns = "Oxby Ely Marram Corley Withy Kiln Quay Fen Holt Ness".split()

    def hits(name):
        rows = (
            f'<li><b>{name}:</b> <a href="/p/{name}{n}">{firsts[(n + len(name)) % 10]}</a> '
            f"<span>{towns[(3 * n + len(name)) % 10]}</span> <i>555-01{n}{len(name)}</i></li>"
            for n in range(5)
        )
        return f"<h1>People</h1><ul>{''.join(rows)}</ul>"

    names = ["Smith", "Okonkwo"]
    site = serve({"/s": lambda asked: hits(asked.fields["q"]) if asked.fields["q"] in names else "<p>No results.</p>"})
    result = extract(site.url + "/s?q={q}", "tree", each={"q": names})
    assert [record.fields["title"].split(":")[0] for record in result] == ["Smith"] * 5 + ["Okonkwo"] * 5


def test_detail_pages_in_json_that_repeat_nothing_of_their_rows_are_kept_if_they_differ(serve):
    headers = {"Content-Type": "application/json"}
    pages = {f"/item/{n}": Reply(json.dumps({"id": n, "note": f"N{n}"}), headers=headers) for n in range(6)}
    server = serve(pages)
    rows = [{"name": one.title, "url": f"{server.url}/item/{n}"} for n, one in enumerate(items(6))]
    server.routes["/"] = Reply(json.dumps(rows), headers=headers)
    result = extract(server.url, details=True)
    assert ([record.detail_fields.get("note") for record in result], result.failed) == ([f"N{n}" for n in range(6)], [])
