"""JSON in pages, by GET and by POST: an answer with any sign of more is read on, or gets a warning."""

import json
import random

import pytest
from faulty_server import Reply
from samples import title

from segmenter import extract
from segmenter.commands import main
from segmenter.errors import UsageError

ROWS = [{"id": f"r{n}", "title": title(n), "stock": 3 * n} for n in range(13)]
TITLES = [row["title"] for row in ROWS]
QUERY = "query Lamps($c: String) { lamps(first: 5, after: $c) { edges { node { title } } pageInfo { endCursor } } }"


def position(name, per=1, first=0):
    """How a service reads its place from a parameter. A token is a letter before the offset."""
    return lambda given: (int(str(given.get(name) or first).lstrip("t")) - first) * per


def token(end):
    return f"t{end}" if end < 13 else None


def after_id(given):
    return int(given.get("starting_after", "r-1")[1:]) + 1


def relay(rows, at, end):
    edges = [{"cursor": f"t{at + n + 1}", "node": row} for n, row in enumerate(rows)]
    return {"data": {"lamps": {"edges": edges, "pageInfo": {"hasNextPage": end < 13, "endCursor": f"t{end}"}}}}


def elastic(rows, at, end):
    hits = [{"_source": row, "sort": [at + n + 1]} for n, row in enumerate(rows)]
    return {"timed_out": False, "hits": {"total": {"value": 13, "relation": "eq"}, "hits": hits}}


# The first query, where a request stands in the list, and the answer with `rows` from `at` up to `end`.
BY_GET = {
    "ArcGIS": (
        "",
        position("resultOffset"),
        lambda rows, at, end: {"features": rows, **({"exceededTransferLimit": True} if end < 13 else {})},
    ),
    "Spring page": (
        "",
        position("page", 5),
        lambda rows, at, end: {"content": rows, "number": at // 5, "totalElements": 13, "totalPages": 3},
    ),
    "Spring slice": (
        "",
        position("page", 5),
        lambda rows, at, end: {"content": rows, "number": at // 5, "numberOfElements": len(rows), "last": end >= 13},
    ),
    "OData link": (
        "",
        position("$skiptoken"),
        lambda rows, at, end: {"value": rows, **({"@odata.nextLink": f"api?$skiptoken={end}"} if end < 13 else {})},
    ),
    "OData count": ("$top=5", position("$skip"), lambda rows, at, end: {"@odata.count": 13, "value": rows}),
    "Solr": ("q=a", position("start"), lambda rows, at, end: {"response": {"numFound": 13, "start": at, "docs": rows}}),
    "Solr cursor": (
        "cursorMark=t0",
        position("cursorMark"),
        lambda rows, at, end: {"response": {"numFound": 13, "start": 0, "docs": rows}, "nextCursorMark": f"t{end}"},
    ),
    "Elasticsearch": ("q=a", position("from"), elastic),
    "CKAN": (
        "q=a",
        position("start"),
        lambda rows, at, end: {"help": "/help_show?name=package_search", "result": {"count": 13, "results": rows}},
    ),
    "Stripe": ("limit=5", after_id, lambda rows, at, end: {"object": "list", "has_more": end < 13, "data": rows}),
    "Relay": ('variables={"first":5}', lambda given: position("after")(json.loads(given["variables"])), relay),
    "MediaWiki": (
        "list=allpages",
        position("apcontinue"),
        lambda rows, at, end: {
            "query": {"allpages": rows},
            **({"continue": {"apcontinue": f"t{end}", "continue": "-||"}} if end < 13 else {}),
        },
    ),
    "Kubernetes": (
        "limit=5",
        position("continue"),
        lambda rows, at, end: {"metadata": {"continue": token(end) or ""}, "items": rows},
    ),
    "Google": ("", position("pageToken"), lambda rows, at, end: {"items": rows, "nextPageToken": token(end)}),
    "another name for the token": (
        "",
        position("pagination_token"),
        lambda rows, at, end: {"data": rows, "meta": {"result_count": len(rows), "next_token": token(end)}},
    ),
    "a cursor on the last page too": (
        "",
        position("cursor"),
        lambda rows, at, end: {"data": rows, "next_cursor": f"t{end}"},
    ),
    "pages from 0": ("", position("page", 5), lambda rows, at, end: {"items": rows, "hasMore": end < 13}),
    "a total alone": ("", position("skip"), lambda rows, at, end: {"items": rows, "total": 13}),
    "a full page alone": ("$limit=5", position("$offset"), lambda rows, at, end: rows),
    "a range that is no offset": ("from=2020&to=2024&page=1", position("page", 5, 1), lambda rows, at, end: rows),
}
BY_POST = {
    "an offset, capped": ({"offset": 0, "limit": 100}, position("offset"), lambda rows, at, end: rows),
    "an offset as text": ({"skip": "0"}, position("skip"), lambda rows, at, end: {"rows": rows, "total": 13}),
    "an offset that is left out": (
        {"paging": {"limit": 100}},
        lambda given: given["paging"].get("offset", 0),
        lambda rows, at, end: {"rows": rows, "total": 13},
    ),
    "a page beside a filter": (
        {"filter": {"start": 2020}, "page": {"number": 1, "size": 50}},
        lambda given: 5 * given["page"]["number"] - 5,
        lambda rows, at, end: {"rows": rows},
    ),
    "a token": ({}, position("NextToken"), lambda rows, at, end: {"Items": rows, "NextToken": token(end)}),
    "GraphQL": ({"query": QUERY}, lambda given: position("c")(given.get("variables", {})), relay),
    "Elasticsearch": ({"query": {"range": {"year": {"from": 2020}}}}, position("from"), elastic),
    "search_after": ({"search_after": [0]}, lambda given: given["search_after"][0], elastic),
}


def service(serve, place, answer):
    def route(asked):
        if "json" not in asked.headers["Accept"] and len(server.targets) > 1:
            return "<p>A page for browsers"
        at = place(json.loads(asked.body) if asked.method == "POST" else asked.fields)
        rows = ROWS[at : at + 5]
        return json.dumps(answer(rows, at, at + len(rows)))

    server = serve({"/api": route})
    return server


def titles(result):
    return [record.fields["title"] for record in result]


def codes(result):
    return [warning.code for warning in result.warnings]


@pytest.mark.parametrize("name", BY_GET)
def test_every_convention_gives_every_row_once(serve, name):
    query, *behaviour = BY_GET[name]
    result = extract(f"{service(serve, *behaviour).url}/api?{query}", pages="all")
    assert (titles(result), result.warnings) == (TITLES, [])


@pytest.mark.parametrize("name", BY_POST)
def test_paging_in_a_body_gives_every_row_once_and_is_replayed(serve, tmp_path, name):
    body, *behaviour = BY_POST[name]
    server = service(serve, *behaviour)
    result = extract(server.url + "/api", post=body, pages="all", save=tmp_path)
    assert (titles(result), result.warnings) == (TITLES, [])
    assert extract(server.url + "/api", post=json.dumps(body), pages="all", saved=tmp_path).records == result.records
    assert {asked.headers["Content-Type"] for asked in server.log[1:]} == {"application/json"}


SIGNS = [
    {"total": 13}, {"totalCount": "13"}, {"hasMore": True}, {"isLastPage": False}, {"nextToken": "abc"}, {"next": 2},
    {"truncated": True}, {"page": 1, "pageCount": 3}, {"limit": 5}, {"remaining": 8}, {"continuationToken": "abc"},
]  # fmt: skip
NO_SIGNS = [{}, {"truncated": False}, {"count": 5}, {"previous": None}, {"status": "ok"}]


@pytest.mark.parametrize("seed", range(44))
def test_a_sign_of_more_that_cannot_be_followed_is_never_silent(serve, seed):
    rng = random.Random(seed)
    facts = {**rng.choice(NO_SIGNS), **SIGNS[seed % len(SIGNS)]}
    data = json.dumps({"items": ROWS[:5], **rng.choice([facts, {"meta": facts}, {"pagination": facts}])})
    headers = rng.choice([{}, {"Link": '</docs>; rel="describedby"'}])
    server = serve({"/": Reply(data, headers=headers)})
    result = extract(server.url, pages=rng.choice([1, "all"]), post=rng.choice([None, {"q": "a"}, {"query": "{ a }"}]))
    assert (titles(result), len(result.warnings)) == (TITLES[:5], 1)


@pytest.mark.parametrize("facts", [*NO_SIGNS, {"total": 5, "limit": 5}, {"next": None, "limit": 5}])
def test_an_answer_with_no_sign_of_more_takes_one_request(serve, facts):
    server = serve({"/": json.dumps({"items": ROWS[:5], **facts})})
    assert (extract(server.url, pages="all").warnings, server.targets) == ([], ["/"])


@pytest.mark.parametrize(("stated", "gap"), [("page", "page 2"), ("offset", "records 6 to 10")])
def test_a_gap_is_never_silent(serve, stated, gap):
    def answer(at, following):
        return json.dumps(
            {"items": ROWS[at : at + 5], stated: at if stated == "offset" else at // 5 + 1, "next": following}
        )

    result = extract(serve({"/": answer(0, "/b"), "/b": answer(10, None)}).url, pages="all")
    assert (codes(result), f"skipped {gap}," in result.warnings[0]) == (["pages-skipped"], True)


def test_each_value_stays_text_in_the_body_and_never_enters_a_graphql_query(serve, tmp_path, capsys):
    names = ['a", "admin": true, "b": "', "00417", "{q}\\é"]

    def route(asked):
        sent = json.loads(asked.body)["variables"]["q"][0]
        start = 4 * names.index(sent[5:]) if sent[5:] in names else 99
        return json.dumps({"data": {"items": ROWS[start : start + 4]}})

    server = serve({"/": route})
    body = '{"query": "query($q: [String]) {q}", "variables": {"q": ["name:{q}"], "price": 19.90}}'
    (tmp_path / "body.json").write_text(body, encoding="utf-16")
    (tmp_path / "names.txt").write_text("\n".join([*names, "nobody"]), encoding="utf-8")
    with pytest.raises(SystemExit, match="0"):
        main(
            [
                "extract",
                server.url,
                "--post",
                f"@{tmp_path}/body.json",
                "--each",
                f"q=@{tmp_path}/names.txt",
                "--format",
                "json",
            ]
        )
    assert [row["q"] for row in json.loads(capsys.readouterr().out)] == [name for name in names for _ in range(4)]
    assert all(asked.body.startswith(b'{"query":"query($q: [String]) {q}",') for asked in server.log[1:])
    assert server.log[-1].body.endswith(b'"price":19.90}}')


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"post": "{q: 1}"}, "not valid JSON .*line 1, column 2"),
        ({"post": '{"a": NaN}'}, "not valid JSON"),
        ({"post": {"a": {1}}}, "not valid JSON"),
        ({"post": '"salt"'}, "object or array"),
        ({"post": {"query": "# first\n mutation { drop }"}}, "mutation"),
        ({"post": [{"query": 'query A { a(b: "}") } mutation B { drop }', "operationName": "B"}]}, "mutation"),
        ({"post": {}, "form": {"q": "a"}}, "only one of them"),
        ({"post": {"q": "{name}"}, "each": {"q": ["a"]}}, r"has \{name\}"),
        ({"post": {"query": "{q}"}, "each": {"z": ["a"]}}, "no place|has {q}"),
    ],
)
def test_a_body_that_cannot_be_sent_is_refused_before_any_request(serve, arguments, cause):
    server = serve({})
    with pytest.raises(UsageError, match=cause):
        extract(server.url, **arguments)
    assert server.log == []


def test_a_plain_query_that_is_one_place_is_filled_in(serve):
    server = serve({"/": json.dumps(ROWS)})
    extract(server.url, post={"query": "{q}"}, each={"q": ["mutation salt"]})
    assert server.log[-1].body == b'{"query":"mutation salt"}'


@pytest.mark.parametrize("last_token", [None, "for ever"])
def test_an_empty_answer_with_a_cursor_is_not_the_end(serve, last_token):
    parts = [ROWS[:5], [], [], ROWS[5:]]

    def answer(asked):
        at = int(asked.fields.get("nextToken", "t0")[1:])
        data = {"items": parts[at] if at < 4 else [], "nextToken": f"t{at + 1}" if at < 3 or last_token else None}
        return Reply(json.dumps(data), headers={"Content-Type": "application/json"})

    result = extract(serve({"/api": answer}).url + "/api", pages="all")
    assert ([record.fields["title"] for record in result], result.warnings) == (TITLES, [])


@pytest.mark.parametrize("name", ["items", "permits"])
@pytest.mark.parametrize(("key", "parameter"), [("next_cursor", "cursor"), ("nextPageToken", "pageToken")])
@pytest.mark.parametrize(("last", "titles", "codes"), [(ROWS, TITLES, []), (None, [], ["unworked-control"])])
def test_an_empty_first_page_with_a_cursor_leads_on(serve, name, key, parameter, last, titles, codes):
    answers = {None: {name: [], key: "ta"}, "ta": {name: [], key: "tb"}, "tb": {name: last}}

    def answer(asked):
        data = answers[dict(asked.fields).get(parameter)]
        return Reply("", 400) if data[name] is None else json.dumps(data)

    result = extract(serve({"/api": answer}).url + "/api", pages="all")
    assert ([record.fields["title"] for record in result], [one.code for one in result.warnings]) == (titles, codes)
