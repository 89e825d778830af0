"""Several sources as one table, and pages that are each one record."""

import json

import pytest
from faulty_server import Reply, redirect
from samples import detail_pages, framed, listing, title

from segmenter import Settings, extract, learn
from segmenter.batch.jobs import read_jobs
from segmenter.batch.work import perform
from segmenter.commands import main
from segmenter.errors import InputError, UsageError

LISTS = {"/a": listing([0]), "/b": listing(range(1, 7), "/b2"), "/b2": listing([7, 8]), "/c": listing([9, 10])}


def titles(result):
    return [record.to_dict()["title"] for record in result]


def test_addresses_give_one_table_and_one_that_fails_stops_no_other(serve, tmp_path):
    server = serve({**LISTS, **detail_pages(range(11))})
    urls = [server.url + path for path in ("/a", "/gone", "/b", "/c", "/a")]
    result = extract(urls, pages="all", details=True, save=tmp_path)
    assert titles(result) == [title(number) for number in range(11)]
    assert result.columns[:4] == ["title", "maker", "price", "stock"]
    assert [record.page_url.removeprefix(server.url) for record in result][::5] == ["/a", "/b", "/c"]
    assert (result.failed, [one.status for one in result.searches]) == (urls[1:2], ["done", "failed", "done", "done"])
    server.routes["/gone"], asked = listing([11]), len(server.targets)
    assert len(extract(urls, pages="all", save=tmp_path)) == 12
    assert server.targets[asked:] == ["/gone"]


def test_each_address_has_its_own_scope_and_only_the_first_gets_the_credentials(serve):
    first, second = serve({**LISTS, **detail_pages(range(11))}), serve(detail_pages(range(11)))
    second.routes["/c"] = LISTS["/c"].replace("/item/10", f"{first.url}/item/10")
    settings = Settings(headers={"X-Key": "k"})
    result = extract([first.url + "/b", second.url + "/c"], details=True, settings=settings)
    assert [bool(record.detail_fields["stock"]) for record in result] == [True] * 7 + [False]
    assert {asked.headers["X-Key"] for asked in first.log} == {"k"}
    assert {asked.headers["X-Key"] for asked in second.log} == {None}


def test_a_public_source_after_a_private_one_reaches_no_private_address(internet, names):
    names |= {"intranet.example.org": "10.0.0.7", "shop.example.org": "93.184.216.34"}
    internet.pages["https://intranet.example.org/"] = LISTS["/b"]
    internet.pages["https://shop.example.org/"] = redirect("https://intranet.example.org/secret")
    result = extract(["https://intranet.example.org/", "https://shop.example.org/"], settings=Settings(delay=0))
    assert ("private address" in result.warnings[-1], len(result)) == (True, 6)
    assert "https://intranet.example.org/secret" not in internet.sent


def test_a_folder_is_read_in_the_order_of_its_names(tmp_path):
    for name, numbers in {"page 10.html": [9], "page 2.HTML": range(4, 9), "page 1.htm": range(4)}.items():
        (tmp_path / name).write_text(listing(numbers))
    (tmp_path / "notes.txt").write_text("call back")
    assert titles(extract(tmp_path)) == [title(number) for number in range(10)]
    (tmp_path / "pages.json").write_text("{}")
    with pytest.raises(InputError, match="`saved="):
        extract(tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "encoding", "column"),
    [
        ("list.txt", "{0}/b\n\n# later\n {0}/c \n", "utf-8", ""),
        ("list.txt", "{0}/b\r\n{0}/c", "utf-16", ""),
        ("list.csv", "Address\r\n{0}/b\r\n{0}/c\r\n", "utf-8-sig", ""),
        ("list.csv", "Shops;\r\n;\r\nname;link\r\nNoël;{0}/b\r\nAsh;{0}/c\r\n", "cp1252", ""),
        ("list.csv", "{0}/b,Noël\n{0}/c,Ash\n", "utf-8", ""),
        ("list.csv", "home,link\n{0}/,{0}/b\n{0}/,{0}/c\n", "utf-8", ":link"),
    ],
)
def test_a_file_of_addresses_as_people_save_it(serve, tmp_path, name, text, encoding, column):
    (tmp_path / name).write_bytes(text.format(serve(LISTS).url).encode(encoding))
    assert len(extract(f"@{tmp_path / name}{column}")) == 8


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("list.txt", "\n", "has no address"),
        ("list.txt", "https://a.example/\nb.example/list\n", "'b.example/list' .* is no address"),
        ("list.csv", "home,link\nhttps://a.example/,https://a.example/b\n", "several columns.*home, link"),
    ],
)
def test_a_bad_file_of_addresses_is_refused_before_any_request(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises((InputError, UsageError), match=cause):
        extract(f"@{tmp_path / name}")


def test_unique_keeps_a_record_under_the_first_source_and_else_a_note_counts_it(serve):
    server = serve({"/a": listing(range(6)), "/b": listing(range(4, 9))})
    urls = [server.url + "/a", server.url + "/b"]
    assert titles(extract(urls, unique=True)) == [title(number) for number in range(9)]
    result = extract(urls)
    assert (len(result), result.notes) == (
        11,
        ["2 record(s) that several sources have came again: `unique=True` keeps the first"],
    )


@pytest.mark.parametrize("by_template", [False, True])
def test_each_page_is_a_row(serve, by_template):
    busy = Reply(framed("<h1>Too many requests</h1>"))
    server = serve({"/": listing(range(5)), **detail_pages(range(30)), "/item/7": busy})
    template = learn(server.url, details=True) if by_template else None
    urls = [f"{server.url}/item/{number}" for number in range(30)]
    result = extract(urls, as_details=True, template=template, settings=Settings(retries=0))
    rows = [record.to_dict() for record in result]
    assert [(row["stock"], row["detail_url"]) for row in rows] == [
        (f"{3 * n} left", urls[n]) for n in range(30) if n != 7
    ]
    assert result.failed == urls[7:8]
    assert by_template or titles(result)[:2] == [title(0), title(1)]


def test_the_values_of_each_name_the_pages(serve):
    result = extract(serve(detail_pages(range(4))).url + "/item/{id}", each={"id": "0..3"}, as_details=True)
    assert [(record.fields["id"], record.detail_fields["stock"]) for record in result] == [
        (str(n), f"{3 * n} left") for n in range(4)
    ]


@pytest.mark.parametrize("details", [False, True])
def test_a_search_that_goes_straight_to_its_hit_fills_the_lists_columns(serve, details):
    def find(asked):
        return {"a": listing(range(6)), "b": redirect("/item/9"), "c": listing([6, 7])}.get(
            asked.fields["q"], framed("")
        )

    server = serve({"/find": find, **detail_pages(range(10))})
    result = extract(server.url + "/find?q={q}", each={"q": "a,b,c"}, details=details)
    hit = result[6].to_dict()
    assert [hit[name] for name in ("q", "title", "price", "stock")] == ["b", title(9), "$19.50", "27 left"]
    assert [(warning.code, warning.endswith("maker")) for warning in result.warnings] == [("single-hit", True)]


@pytest.mark.parametrize("arguments", [{"details": True}, {"pages": "all"}, {"within": "ul"}, {"method": "csp"}])
def test_as_details_refuses_what_is_about_lists(arguments):
    with pytest.raises(UsageError, match="as_details"):
        extract("https://shop.example.org/item/1", as_details=True, **arguments)


def test_the_command_and_a_job_take_several_sources(serve, tmp_path, capsys):
    urls = [serve(LISTS).url + path for path in ("/c",)] + [serve(LISTS).url + "/a"]
    (tmp_path / "list.txt").write_text("\n".join(urls))
    with pytest.raises(SystemExit, match="0"):
        main(["extract", *urls])
    assert "3 records from 2 sources" in capsys.readouterr().err
    for flags in (["--url", urls[0], *urls], [f"@{tmp_path / 'list.txt'}", "-o", str(tmp_path / "list.txt")]):
        with pytest.raises(SystemExit, match="2"):
            main(["extract", *flags])
    lines = [{"name": "a", "source": urls}, {"name": "b", "source": f"@{tmp_path / 'list.txt'}"}]
    (tmp_path / "jobs.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert [perform(job).entry.records for job in read_jobs(tmp_path / "jobs.jsonl")] == [3, 3]


@pytest.mark.parametrize("first", ["https://shop.example.org/a", "https://ann:one@shop.example.org/a"])
def test_a_password_that_would_not_be_sent_is_refused_and_not_shown(first):
    with pytest.raises(UsageError, match=r"^https://shop.example.org/b has a password of its own"):
        extract([first, "https://ann:two@shop.example.org/b"], saved="no-such-folder")


def test_a_look_up_with_no_hit_gives_no_row(serve):
    routes = detail_pages(range(4)) | {"/item/2": framed("<p>No results found.</p>")}
    result = extract(serve(routes).url + "/item/{id}", each={"id": "0..3"}, as_details=True)
    assert [record.fields["id"] for record in result] == ["0", "1", "3"]
    assert ([search.status for search in result.searches][2], result.warnings) == ("empty", [])


def test_records_own_pages_may_be_json(serve):
    lamps = [{"title": title(n), "maker": {"name": f"Works {n}"}, "page_url": f"p{n}"} for n in range(3)]
    kind = {"Content-Type": "application/json"}
    server = serve({f"/lamp/{n}": Reply(json.dumps({"lamp": one}), headers=kind) for n, one in enumerate(lamps)})
    result = extract(server.url + "/lamp/{id}", each={"id": "0..2"}, as_details=True)
    assert [list(record.to_dict().values())[:4] for record in result] == [
        [str(n), title(n), f"Works {n}", f"p{n}"] for n in range(3)
    ]
