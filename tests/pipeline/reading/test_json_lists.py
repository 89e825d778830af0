"""Lists in JSON: as the source, and inside a page."""

import csv
import json
from html import escape

import pytest
from faulty_server import Reply
from samples import ORIGIN, WORDS, card, detail_pages, framed, title

from segmenter import Limits, Page, Settings, extract
from segmenter.errors import LimitError

MENU = [{"label": word, "href": f"/{word}"} for word in WORDS]


def lamp(number):
    maker = {"name": f"{WORDS[(number * 5 + 1) % 16].title()} Works"}
    return {"title": title(number), "maker": maker, "unitPrice": f"${10 + number}.50", "url": f"/item/{number}"}


def lamps(start, stop):
    return [lamp(number) for number in range(start, stop)]


def assert_lamps(result, count):
    flat = [
        {"title": one["title"], "maker_name": one["maker"]["name"], "unit_price": one["unitPrice"]}
        for one in lamps(0, count)
    ]
    assert ([record.fields for record in result], result.method, result.warnings) == (flat, "json", [])
    assert [record.detail_url.rpartition("/item/")[2] for record in result] == [str(n) for n in range(count)]


def shell(script):
    return framed(f"<div id=app></div>{script}<script src=/app.js></script>")


def nuxt(value, values):
    values.append(None)
    position = len(values) - 1
    if isinstance(value, dict):
        value = {key: nuxt(member, values) for key, member in value.items()}
    elif isinstance(value, list):
        value = [nuxt(member, values) for member in value]
    values[position] = value
    return position if position else values


STATE = {
    "menu": MENU,
    "filters": {"makers": [{"id": n, "name": w, "count": n} for n, w in enumerate(WORDS)]},
    "search": {"hits": lamps(0, 6)},
}
TEXT = json.dumps(STATE)
APOLLO = {f"Lamp:{n}": {"__typename": "Lamp", **lamp(n)} for n in range(6)}
APOLLO["ROOT_QUERY"] = {'find({"q":1})': {"edges": [{"node": {"__ref": key}} for key in APOLLO]}}
ITEMS = [{"@type": "ListItem", "item": one} for one in lamps(0, 6)]
CRUMBS = {"@type": "BreadcrumbList", "itemListElement": [{"name": w, "item": f"/{w}", "position": 1} for w in WORDS]}
GRAPH = {"@graph": [CRUMBS, {"@type": "ItemList", "itemListElement": ITEMS}]}
SHELVES = {"shelves": [{"lamps": lamps(0, 3)}, {"lamps": lamps(3, 6)}]}
LITERAL = json.dumps(lamps(0, 6)).replace('"title":', "old: undefined, title:").replace('"', "'")
SCRIPTS = {
    "next": f'<script id=__NEXT_DATA__ type="application/json">{json.dumps({"props": {"pageProps": STATE}})}</script>',
    "assigned": f"<script>var a = {{}}; window.__STATE__ = {TEXT}; start();</script>",
    "parsed": f"<script>window.s = JSON.parse({json.dumps(TEXT)})</script>",
    "javascript": f"<script>new App({{data() {{ return {{busy: !1, go() {{}}, items: {LITERAL} }} }} }})</script>",
    "attribute": f'<div data-page="{escape(TEXT)}"></div>',
    "item list": f'<script type="application/ld+json">{json.dumps(GRAPH)}</script>',
    "flight": "".join(
        f"<script>self.__next_f.push([1,{json.dumps(part)}])</script>" for part in (f"5:{TEXT[:99]}", f"{TEXT[99:]}\n")
    ),
    "nuxt": f'<script id="__NUXT_DATA__" type="application/json">{json.dumps(nuxt(STATE, []))}</script>',
    "apollo": f"<script>window.__APOLLO_STATE__={json.dumps(APOLLO)}</script>",
    "keyed": f"<script>state = {json.dumps({'products': {title(n): lamp(n) for n in range(6)}})}</script>",
    "grouped": f"<script>state = {json.dumps(SHELVES)}</script>",
}


@pytest.mark.parametrize("kind", SCRIPTS)
def test_the_records_in_a_pages_data(kind):
    assert_lamps(extract(Page(shell(SCRIPTS[kind]), ORIGIN)), 6)


@pytest.mark.parametrize(
    "script",
    [
        f"<script>window.site = {json.dumps({'menu': MENU, 'pages': MENU})}</script>",
        "<script>(function(a,b){return {items: [%s]}}('x', 'y'))</script>"
        % ("{title: a, maker: b, price: 3}, {title: b, maker: a, price: 4}," * 3),
    ],
    ids=["menus", "variables"],
)
def test_what_is_no_data_of_records_is_left_alone(script):
    result = extract(Page(shell(script), ORIGIN))
    assert (result.records, result.warnings[0].code) == ([], "needs-render")


@pytest.mark.parametrize(
    ("shown", "method", "count"), [(range(6), "tree", 6), (range(4), "json", 6), ([1, 3, 4, 5], "tree", 4)]
)
def test_the_data_is_used_when_the_page_shows_only_its_start(shown, method, count):
    data = [{**lamp(number), "url": None, "id": number} for number in range(6)]
    page = Page(framed(f"<ul>{''.join(map(card, shown))}</ul><script>lamps = {json.dumps(data)}</script>"), ORIGIN)
    result, first = extract(page, pages="all"), extract(page)
    assert (result.method, len(result), result[-1].detail_url) == (method, count, f"{ORIGIN}/item/5")
    assert (len(first), "more-pages" in [warning.code for warning in first.warnings]) == (len(shown), method == "json")


def test_values_stay_as_they_are_written(tmp_path):
    text = """[{"id": 12345678901234567890, "Price": 19.90, "price": 1e3, "ok": true, "none": null, "page_url": "x",
    "tags": ["a", "b"], "by": [{"name": "Ann"}, {"name": "Bo"}], "note": "=1+1 <meta charset=koi8-r> é \\ud800"},
    {"id": "00417", "late": {"a": {"b": false}}}]"""
    (tmp_path / "rows.json").write_text(text, encoding="utf-8")
    result = extract(tmp_path / "rows.json")
    assert result[0].fields == {
        "id": "12345678901234567890",
        "price": "19.90",
        "price_2": "1e3",
        "ok": "true",
        "page_url_2": "x",
        "tags": "a; b",
        "by_name": "Ann; Bo",
        "note": "=1+1 <meta charset=koi8-r> é ?",
        "late_a_b": "",
    }
    result.save(tmp_path / "rows.csv")
    rows = list(csv.DictReader((tmp_path / "rows.csv").read_text(encoding="utf-8").splitlines()))
    assert (rows[0]["note"][:5], rows[1]["id"], rows[1]["late_a_b"]) == ("'=1+1", "00417", "false")


@pytest.mark.parametrize(
    "data",
    [
        json.dumps(lamps(0, 4)).encode("utf-8-sig"),
        json.dumps({"data": lamps(0, 4)}, indent=2).encode("utf-16"),
        "\r\n".join(map(json.dumps, lamps(0, 4))).encode(),
        b")]}',\n" + json.dumps(lamps(0, 4)).encode(),
    ],
    ids=["byte order mark", "utf-16", "lines", "guarded"],
)
def test_a_source_as_it_is_really_saved(data):
    assert_lamps(extract(Page(data, ORIGIN)), 4)


def test_columns_keep_the_order_of_the_keys_though_the_first_record_has_gaps():
    assert extract(Page('[{"a": null, "b": "x", "c": ""}, {"a": 1, "b": "y", "c": null}]')).columns == ["a", "b"]


def test_rows_of_values_take_the_names_beside_them():
    data = {"columns": ["Lamp", "Price"], "rows": [[title(number), number] for number in range(3)]}
    assert extract(Page(json.dumps(data)))[2].fields == {"lamp": title(2), "price": "2"}


def test_another_array_is_taken_by_its_number():
    result = extract(Page(TEXT, ORIGIN))
    assert (len(result.lists[0].records), len(extract(Page(TEXT, ORIGIN), list_number=2))) == (6, 16)


ENVELOPES = {
    "next": lambda rows, n: {"count": 13, "next": f"/api?page={n + 1}" if n < 3 else None, "results": rows},
    "links": lambda rows, n: {"data": rows, "_links": {"next": {"href": f"?page={n + 1}"}} if n < 3 else {}},
    "odata": lambda rows, n: {"value": rows, **({"@odata.nextLink": f"/api?page={n + 1}"} if n < 3 else {})},
    "pages": lambda rows, n: {"items": rows, "meta": {"current_page": n, "last_page": 3}},
    "flag": lambda rows, n: {"items": rows, "has_more": n < 3},
    "cursor": lambda rows, n: {"items": rows, "next_cursor": f"c={n + 1}" if n < 3 else ""},
    "offset": lambda rows, n: {"total": 13, "offset": 5 * n - 5, "limit": 5, "docs": rows},
    "always a next": lambda rows, n: {"next": f"/api?page={n + 1}", "results": rows},
    "header": lambda rows, n: Reply(
        json.dumps(rows), headers={"Link": f'</api?page={n + 1}>; rel="next"'} if n < 3 else {}
    ),
    "embedded": lambda rows, n: shell(f"<script>s = {json.dumps({'page': n, 'totalPages': 3, 'hits': rows})}</script>"),
}


def api(envelope, broken=None):
    def answer(asked):
        given = asked.fields
        number = int(given.get("page") or given.get("cursor", "")[2:] or int(given.get("offset", 0)) // 5 + 1)
        body = envelope(lamps(5 * number - 5, min(5 * number, 13)), number)
        return broken if broken and number == 2 else body if isinstance(body, Reply | str) else json.dumps(body)

    return {"/api": answer, **detail_pages(range(13))}


@pytest.mark.parametrize("kind", ENVELOPES)
def test_its_paging_is_followed_and_replayed(serve, tmp_path, kind):
    url = serve(api(ENVELOPES[kind])).url + "/api"
    assert_lamps(extract(url, pages="all", save=tmp_path), 13)
    assert_lamps(extract(url, pages="all", saved=tmp_path), 13)
    assert [warning.code for warning in extract(url).warnings] == ["more-pages"]


def test_a_bare_array_is_counted_on_if_its_address_has_a_page_number(serve):
    url = serve(api(lambda rows, n: rows)).url
    assert_lamps(extract(f"{url}/api?page=1", pages="all"), 13)
    assert_lamps(extract(f"{url}/api", pages="all"), 5)


@pytest.mark.parametrize("kind", ["next", "flag", "always a next", "header"])
@pytest.mark.parametrize(
    "broken",
    ['{"detail": "Request was throttled."}', '{"results": [{"ti', "<p>Subiri", '{"results": [], "items": []}', "[]"],
)
def test_a_page_that_is_not_the_next_is_a_failure(serve, kind, broken):
    result = extract(serve(api(ENVELOPES[kind], broken)).url + "/api", pages="all")
    assert (len(result), [warning.code for warning in result.warnings]) == (5, ["page-failed"])


def test_its_detail_pages_are_read(serve):
    result = extract(serve(api(ENVELOPES["next"])).url + "/api", pages="all", details=True)
    assert [record.detail_fields["stock"] for record in result] == [f"{3 * number} left" for number in range(13)]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('{"count": 0, "results": []}', "no-results"),
        ("[]", "no-results"),
        ('{"name": "x"}', "no-list"),
        ('{"error": "No key"}', "error-page"),
    ],
)
def test_data_with_no_records(text, code):
    result = extract(Page(text, ORIGIN))
    assert (result.records, [warning.code for warning in result.warnings], bool(result.failed)) == (
        [],
        [code],
        code == "error-page",
    )


def test_another_method_says_that_it_did_not_run():
    assert [warning.code for warning in extract(Page(TEXT, ORIGIN), "tree").warnings] == ["other-method"]


@pytest.mark.parametrize("form", ['<script type="application/json">{}</script>', "<script>state = {}</script>"])
@pytest.mark.parametrize(
    ("text", "limit"),
    [("[" * 101 + "]" * 101, "json_depth"), ("[" * 4000 + "]" * 4000, "json_depth"), (TEXT * 9, "json_bytes")],
)
def test_data_past_a_limit_is_refused_unless_the_page_shows_a_list(form, text, limit):
    script = form.replace("{}", f"[{text.replace('}{', '},{')}]")
    settings = Settings(limits=Limits(json_bytes=10_000))
    with pytest.raises(LimitError, match=limit):
        extract(Page(shell(script), ORIGIN, limits=settings.limits))
    assert (
        len(extract(Page(framed(f"<ul>{''.join(map(card, range(5)))}</ul>{script}"), ORIGIN, limits=settings.limits)))
        == 5
    )


def test_a_long_footer_does_not_make_a_shell_a_page():
    footer = f"<footer>{'All prices include tax, and are subject to change. ' * 20}</footer>"
    assert_lamps(extract(Page(shell(f"<script>state = {TEXT}</script>") + footer, ORIGIN)), 6)


def test_a_few_settings_on_a_short_page_are_no_list():
    teasers = json.dumps([{"name": word, "segments": f"for {word}"} for word in WORDS[:4]])
    html = framed(f"<h1>Password</h1><p>{'We will send you a link. ' * 12}</p><script>teasers = {teasers}</script>")
    html += "<noscript>This site requires JavaScript.</noscript>"
    assert len(extract(Page(html, ORIGIN))) == 0


@pytest.mark.parametrize(
    ("data", "count", "warned"),
    [
        ({"hits": lamps(0, 9)}, 9, []),
        ({"hits": lamps(0, 5), "total": 5}, 5, []),
        ({"hits": lamps(0, 5), "total": 9}, 5, ["unworked-control"]),
        ({"hits": lamps(0, 5), "hasNextPage": True}, 5, ["unworked-control"]),
    ],
)
def test_the_data_behind_the_shown_records_tells_of_more(data, count, warned):
    cards = "".join(card(number).replace('">', '">The ', 2).replace('item">The ', 'item">') for number in range(5))
    result = extract(Page(framed(f"<ul>{cards}</ul><script>state = {json.dumps(data)}</script>"), ORIGIN), pages="all")
    assert (len(result), [warning.code for warning in result.warnings]) == (count, warned)


@pytest.mark.parametrize(
    ("paging", "target"),
    [
        ({"links": [{"rel": "self", "href": "/"}, {"rel": "next", "href": "/?x=2"}]}, "/?x=2"),
        ({"link": [{"relation": "next", "url": "/?x=2"}]}, "/?x=2"),
        ({"done": False, "nextRecordsUrl": "/?x=2"}, "/?x=2"),
        ({"number": 0, "totalPages": 2, "totalElements": 9}, "/?page=1"),
        ({"startAt": 0, "isLast": False}, "/?startAt=5"),
        ({"offset": "itr8"}, "/?offset=itr8"),
        ({"next_offset": 5}, "/?offset=5"),
    ],
)
def test_other_ways_to_name_the_next_page(serve, paging, target):
    first, second = json.dumps({"items": lamps(0, 5), **paging}), json.dumps({"items": lamps(5, 9), "last": True})
    assert_lamps(extract(serve({"/": first, target: second}).url, pages="all"), 9)


@pytest.mark.parametrize(
    ("facts", "headers"),
    [
        ({"exceededTransferLimit": True}, {}),
        ({"truncated": True}, {}),
        ({"continue": {"continue": "-||"}}, {}),
        ({"numberMatched": 9}, {}),
        ({}, {"X-WP-Total": "9"}),
        ({}, {"Content-Range": "items 0-4/9"}),
    ],
)
def test_data_that_is_not_all_gets_a_warning(serve, facts, headers):
    result = extract(serve({"/": Reply(json.dumps({"items": lamps(0, 5), **facts}), headers=headers)}).url, pages="all")
    assert (len(result), len(result.warnings)) == (5, 1)


@pytest.mark.parametrize("form", ["// Exported\n{}", "/**/ jQuery1_2({});\n", "```json\n{}\n```\n"])
def test_what_stands_round_a_source_is_passed_over(form):
    assert_lamps(extract(Page(form.format(json.dumps(lamps(0, 4))).encode(), ORIGIN)), 4)


def test_json_lines_may_end_in_any_way():
    assert_lamps(extract(Page("\r".join(map(json.dumps, lamps(0, 4))), ORIGIN)), 4)
