"""The shapes of JSON's lists, and the cells of their records."""

import json
import random

import pytest
from samples import ORIGIN, WORDS, framed, title

from segmenter import Page, extract
from segmenter.cues.json.lists import lists_in

ROWS = [{"title": title(n), "maker": f"{WORDS[n * 5 % 16].title()} Works", "stock": 3 * n} for n in range(9)]
TEXTS = [{name: str(value) for name, value in row.items()} for row in ROWS]
COLUMNS = {name: [row[name] for row in ROWS] for name in ROWS[0]}


def fields(data):
    return [record.fields for record in extract(Page(data if isinstance(data, str) else json.dumps(data), ORIGIN))]


@pytest.mark.parametrize(
    "data",
    [
        COLUMNS,
        {"shop": "Lamps", "count": 9, "table": {**COLUMNS, "unit": "box"}},
        {name: dict(enumerate(column)) for name, column in COLUMNS.items()},
        {"columns": list(COLUMNS), "index": [0, 1, 2], "data": [list(row.values()) for row in ROWS]},
        [list(COLUMNS), *(list(row.values()) for row in TEXTS)],
        [{"page": 1, "pages": 1, "total": 9}, ROWS],
        {"answer": [ROWS, {"count": 9}]},
        {row["title"]: row for row in ROWS},
    ],
    ids=["columns", "inner columns", "indexed", "split", "header row", "envelope", "envelope last", "keyed by title"],
)
def test_every_shape_gives_the_same_rows(data):
    assert fields(data) == TEXTS


@pytest.mark.parametrize("member", [lambda row: {"maker": row["maker"]}, lambda row: [row["maker"], 1], lambda row: 7])
@pytest.mark.parametrize("key", [lambda n: WORDS[n].title() + " lamp", lambda n: str(n + 70)])
def test_a_key_that_names_its_record_is_kept(member, key):
    found = fields({"updated": "today", "stock": {key(n): member(row) for n, row in enumerate(ROWS)}})
    assert [row["key"] for row in found] == [key(n) for n in range(9)]


@pytest.mark.parametrize(
    "data",
    [
        {"name": "Brass lamp", "maker": "Kiln Lane", "sizes": [1, 2], "colours": ["red", "green"]},
        {"seller": {"name": "Ann", "town": "Ely"}, "buyer": {"name": "Bo", "town": "Oxby"}},
        {word: number for number, word in enumerate(WORDS)},
    ],
)
def test_a_single_record_is_no_list(data):
    assert fields(data) == []


@pytest.mark.parametrize("seed", range(10))
def test_a_key_has_one_column_whichever_keys_stand_beside_it(seed):
    rng, keys = random.Random(seed), ["id", "ID", "Change", "Change %", "unitPrice", "unit_price", "unit price"]

    def some(n, mark):
        return {key: f"{mark}{key}/{n}" for key in rng.sample(keys, rng.randint(2, 7))}

    records = [{**some(n, "own "), "properties": some(n, "inner ")} for n in range(50)]
    found = fields(records)
    kinds = [{row[name].partition("/")[0] for row in found if row[name]} for name in found[0]]
    assert sorted(map(list, kinds)) == sorted([f"{mark} {key}"] for mark in ("own", "inner") for key in keys)


def test_inner_lists_stay_aligned_and_are_there_as_records():
    authors = [{"name": "Ann; Jr", "roles": ["a", "b"]}, {"name": None}, {"name": "Bo", "mail": "bo@example.org"}]
    page = Page(json.dumps([{"title": title(n), "year": n, "town": WORDS[n], "by": authors} for n in range(3)]))
    array = lists_in([page.data])[0]
    assert [array.rows[0][f"by_{key}"] for key in ("name", "roles", "mail")] == [
        '"Ann; Jr"; ; Bo',
        "a, b; ;",
        "; ; bo@example.org",
    ]
    assert [inner.cells["name",] for inner in array.records[0].inner["by",]] == ["Ann; Jr", "", "Bo"]


def test_a_long_array_costs_no_field_and_an_outline_stays_whole():
    outline = [[[n / 8, 50] for n in range(6000)]]
    found = fields([{"ids": list(range(6000)), "outline": outline, **row} for row in ROWS[:2]])
    assert (json.loads(found[1]["outline"]), found[1]["ids"][-4:], found[1]["title"]) == (outline, "5999", title(1))


def test_references_that_multiply_come_to_an_end():
    state = {f"n{n}": {"name": "x", "parts": [{"__ref": f"n{(n + 1) % 9}"}] * 9} for n in range(9)}
    state["ROOT_QUERY"] = {"items": [{**row, "part": {"__ref": "n0"}} for row in ROWS]}
    assert [row["title"] for row in fields(state)] == COLUMNS["title"]


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("<p>Salt &amp; <em>pepper</em></p>\n<p>Two</p>", "Salt & pepper Two"),
        ("One<br>two &#8211; caf&eacute;", "One two – café"),
        ("It&#x2019;s", "It’s"),
        ('<img src="/a.png">', "/a.png"),
        *((text, text) for text in ["a < b > c", "AT&T; &copy=2", "Ann <ann@example.org>", "List<T> is <b>x</b>"]),
    ],
)
def test_a_value_that_is_html_gives_its_text_and_other_text_stays(value, shown):
    assert fields([{**row, "note": value} for row in ROWS])[0]["note"] == shown


def test_a_link_in_a_value_leads_to_the_detail_page():
    data = {"data": [[f'<a href="/item/{n}?a=1&amp;b">{title(n)}</a>', n] for n in range(4)]}
    record = extract(Page(json.dumps(data), ORIGIN))[1]
    assert (record.fields, record.detail_url) == ({"column_1": title(1), "column_2": "1"}, f"{ORIGIN}/item/1?a=1&b")


def test_a_payload_of_next_js_has_the_values_that_its_script_gets():
    story = "$5 buys é\n1:[]" * 99
    marked = {"price": "$$5", "at": "$D2024-03-01", "id": "$n99", "none": "$undefined", "story": "$b", "by": "$c:0:by"}
    products = json.dumps(["$", "$L1", None, {"products": [{**row, **marked} for row in ROWS]}])
    text = f'1:I[12,[],""]\n:HL["/a.css"]\nb:T{len(story.encode()):x},{story}a:{products}\nc:[{{"by":"$$$"}}]\n'
    pushes = "".join(f"<script>self.__next_f.push([1,{json.dumps(part)}])</script>" for part in (text[:70], text[70:]))
    plain = {"price": "$5", "at": "2024-03-01", "id": "99", "story": story, "by": "$$"}
    assert fields(framed(pushes)) == [row | plain for row in TEXTS]


@pytest.mark.parametrize(
    ("literal", "text"),
    [
        (r"'Tam\x27s \"\u{1F600}\" \-\101'", 'Tam\'s "😀" -A'),
        ("'two \\\nlines \\uD83D\\uDE00 \\\\x27'", "two lines 😀 \\x27"),
        ("`$5 'or' \"less\"`", "$5 'or' \"less\""),
    ],
)
def test_every_escape_of_a_javascript_string(literal, text):
    items = ",".join(f"{{title: '{title(n)}', stock: {n}, note: {literal}}}" for n in range(4))
    assert fields(framed(f"<script>items = [{items}]</script>"))[3] == {"title": title(3), "stock": "3", "note": text}


@pytest.mark.parametrize(
    "grouped", [dict, lambda groups: {"shelves": [{"name": name, "items": rows} for name, rows in groups.items()]}]
)
def test_records_in_groups_keep_the_name_of_theirs(grouped):
    found = fields(grouped({"Top shelf": ROWS[:4], "Cellar": ROWS[4:]}))
    assert found == [{"group": "Top shelf" if at < 4 else "Cellar", **row} for at, row in enumerate(TEXTS)]


def test_a_count_of_pages_alone_says_that_the_list_goes_on():
    result = extract(Page(json.dumps({"items": ROWS, "totalPages": 4}), ORIGIN))
    assert [warning.code for warning in result.warnings] == ["more-pages"]


def test_records_in_groups_keep_the_other_values_of_theirs():
    groups = [{"shelf": 7, "name": "Top", "items": ROWS[:4]}, {"shelf": 9, "name": "Low", "items": ROWS[4:]}]
    found = fields({"shelves": groups})
    assert found[0] == {"group_shelf": "7", "group": "Top", **TEXTS[0]}
    assert [row["group_shelf"] for row in found] == ["7"] * 4 + ["9"] * 5


@pytest.mark.parametrize("count", [1, 3])
def test_a_record_whose_values_are_nested_is_no_group_of_its_inner_array(count):
    def firm(n):
        return {"id": n, "name": title(n), "address": {"street": f"{n} Quay", "town": WORDS[n]}, "lamps": ROWS}

    found = fields({"results": list(map(firm, range(count)))})
    assert [row["address_street"] for row in found] == [f"{n} Quay" for n in range(count)]


@pytest.mark.parametrize(("key", "name"), [("__typename", "typename"), ("@type", "type")])
def test_the_type_of_a_record_gets_a_column_only_where_it_differs(key, name):
    kinds = ["Lamp", "Shade", "Lamp"] * 3
    found = fields({"results": [{key: kind, **row} for kind, row in zip(kinds, ROWS, strict=True)]})
    assert [row[name] for row in found] == kinds
    assert fields({"results": [{key: "Lamp", **row} for row in ROWS]}) == TEXTS
