"""`track`: only what has changed, and a file that no failure spoils."""

import csv
import json
import re
import shutil
import sqlite3
from contextlib import closing, nullcontext
from dataclasses import replace

import pytest
from faulty_server import Reply
from listings import items
from samples import framed

from segmenter import Settings, extract, stream
from segmenter.batch import running
from segmenter.batch.running import Batch
from segmenter.batch.work import perform
from segmenter.commands import main
from segmenter.errors import DriftError, FetchError, InputError, UsageError
from segmenter.tracking.database import Database


def as_table(stock, first=1):
    rows = (f"<tr><td>{one.link}</td><td>{one.town}</td><td>{one.price}</td></tr>" for one in stock)
    return f"<table><tr><th>Title</th><th>Town</th><th>Price</th></tr>{''.join(rows)}</table>"


def as_cards(stock, first=1):
    inner = '<span class="a">{0.price}</span><h2>{0.link}</h2><p>Made in <em>{0.town}</em></p>'
    inner += '<p class="code">K{0.number}</p>'
    return f'<div class="grid">{"".join(f"<section>{inner.format(one)}</section>" for one in stock)}</div>'


def unlinked(stock, first=1):
    return as_table(stock).replace("<a href", "<span title").replace("</a>", "</span>")


def facts(one):
    return f"<h1>{one.title}</h1><dl><dt>About</dt><dd>{one.blurb}</dd><dt>Shelf</dt><dd>S-{one.number}</dd></dl>"


class Shop:
    def __init__(self, serve, path):
        self.stock, self.shown, self.detail, self.path = items(20), as_table, facts, path
        self.spoiled = {}
        self.server = serve({"/": self.page})
        self.server.routes = self
        self.url = self.server.url + "/list"

    def get(self, path, default=None):
        item = next((one for one in self.stock if one.href == path), None)
        return self.spoiled.get(path) or (
            framed(self.detail(item)) if item else self.page if path == "/list" else default
        )

    def page(self, asked):
        number, town = int(asked.fields.get("page", 1)), asked.fields.get("town")
        hits = [one for one in self.stock if town in (None, one.town)]
        search = f"town={town}&" if town else ""
        pager = f'<p><a rel="next" href="/list?{search}page={number + 1}">Next</a></p>' * (8 * number < len(hits))
        body = self.shown(hits[8 * number - 8 : 8 * number], 8 * number - 7) if hits else "<p>No results found.</p>"
        return framed(f"<h1>Stock</h1>{body}{pager}")

    def edit(self, place, **values):
        self.stock[place] = replace(self.stock[place], **values)

    def night(self, url=None, **options):
        asked = len(self.server.targets)
        self.result = extract(url or self.url, track=self.path, settings=Settings(retries=0), **options)
        self.details = [target for target in self.server.targets[asked:] if target.startswith("/item")]
        return [(row["change"], row["title"], row["before"]) for row in (one.to_dict() for one in self.result)]

    @property
    def codes(self):
        return [warning.code for warning in self.result.warnings]

    def ask(self, query, *values):
        with closing(sqlite3.connect(self.path)) as database:
            return database.execute(query, values).fetchall()


@pytest.fixture
def shop(serve, tmp_path):
    return Shop(serve, tmp_path / "stock.sqlite")


def test_the_changes_are_those_made(shop):
    stock = list(shop.stock)
    assert shop.night(details=True) == [("new", one.title, "") for one in stock]
    assert list(shop.result[0].to_dict()) == [
        "change",
        "title",
        "town",
        "price",
        "about",
        "shelf",
        "detail_url",
        "page_url",
        "before",
    ]
    shop.stock.reverse()
    assert (shop.night(details=True), len(shop.details), shop.codes) == ([], 3, [])
    shop.edit(9, price="£1.00", blurb="Now cheap.")
    shop.stock[15:16] = items(1, seed=2)
    assert shop.night(details=True) == [
        ("changed", stock[10].title, f"price: {stock[10].price}; about: {stock[10].blurb}"),
        ("new", shop.stock[15].title, ""),
        ("removed", stock[4].title, ""),
    ]
    assert (len(shop.details), shop.result[2].detail_fields["shelf"]) == (3 + 2, "S-4")
    shop.edit(12, blurb="Unseen from the list.")
    assert shop.night(details=True) == []
    assert shop.night(details=True, refetch=True) == [("changed", stock[7].title, f"about: {stock[7].blurb}")]
    assert shop.ask("SELECT count(*), count(DISTINCT shelf) FROM current") == [(20, 20)]
    history = shop.ask("SELECT price, until IS NULL FROM versions WHERE title = ? ORDER BY 2", stock[10].title)
    assert history == [(stock[10].price, 0), ("£1.00", 1)]


def test_ranks_and_relative_times_are_no_change(shop):
    def ranked(stock, first):
        rows = (
            f"<tr><td>{n}.<td>{one.link}<td>{one.price}<td>{n + hours} hours ago" for n, one in enumerate(stock, first)
        )
        return f"<table><tr><th>No<th>Title<th>Price<th>Posted{''.join(rows)}</table>"

    shop.shown, hours = ranked, 2
    shop.night()
    shop.stock, hours = [*items(1, seed=2), *shop.stock], 7
    assert shop.night() == [("new", shop.stock[0].title, "")]


def test_rows_with_no_link_are_known_by_their_key_or_else_by_what_they_say(shop, tmp_path):
    shop.shown, before = unlinked, shop.stock[3]
    shop.night()
    shutil.copy(shop.path, tmp_path / "copy.sqlite")
    shop.edit(3, price="£1.00")
    assert shop.night() == [("new", before.title, ""), ("removed", before.title, "")]
    shop.path = tmp_path / "copy.sqlite"
    assert shop.night(key="title") == [("changed", before.title, f"price: {before.price}")]


def test_a_link_that_means_a_place_does_not_make_a_shift_a_change(shop):
    def placed(stock, first):
        rows = (
            f'<tr><td><a href="/view?row={n}">{one.title}</a><td>{one.town}<td>{one.price}'
            for n, one in enumerate(stock, first)
        )
        return f"<table><tr><th>Title<th>Town<th>Price{''.join(rows)}</table>"

    shop.shown = placed
    shop.night()
    shop.stock.insert(0, items(1, seed=2)[0])
    assert shop.night() == [("new", shop.stock[0].title, "")]


@pytest.mark.parametrize(
    "reply", [Reply("", 500), framed("<h1>Too many requests</h1>"), framed("<p>Subiri kidogo.</p>")]
)
def test_only_a_complete_run_removes_rows(shop, reply):
    shop.night()
    gone, shop.spoiled["/list?page=2"] = shop.stock.pop(0), reply
    assert (shop.night(), shop.codes) == ([], ["page-failed"])
    shop.spoiled = {"/list": reply}
    stored = shop.path.read_bytes()
    with pytest.raises((FetchError, DriftError)):
        shop.night()
    assert shop.path.read_bytes() == stored
    shop.spoiled = {}
    assert shop.night() == [("removed", gone.title, "")]
    shop.stock = []
    assert [kind for kind, _, _ in shop.night()] == ["removed"] * 19


def test_a_detail_page_that_fails_is_no_change_and_is_fetched_the_next_night(shop):
    shop.night(details=True)
    before = shop.stock[9]
    shop.edit(9, price="£1.00", blurb="Now cheap.")
    shop.spoiled[before.href] = Reply("", 500)
    assert shop.night(details=True) == [("changed", before.title, f"price: {before.price}")]
    shop.spoiled = {}
    assert shop.night(details=True) == [("changed", before.title, f"about: {before.blurb}")]


def test_each_search_has_its_own_rows_and_one_that_was_not_run_keeps_them(shop):
    towns = sorted({one.town for one in shop.stock})
    url, first = shop.url + "?town={town}", next(one for one in shop.stock if one.town == towns[0])
    assert len(shop.night(url, each={"town": towns})) == 20
    assert shop.night(url, each={"town": towns[:-1]}) == []
    shop.stock.remove(first)
    shop.shown = as_cards
    assert shop.night(url, each={"town": towns}) == [("removed", first.title, "")]
    assert shop.result[0].fields["listed_town"] == towns[0]


def test_examples_need_not_be_repeated_and_may_be(shop):
    examples = {"cost": shop.stock[0].price}
    shop.night(examples=examples)
    gone, before = shop.stock.pop(0), shop.stock[2]
    assert shop.night(examples=examples) == [("removed", gone.title, "")]
    shop.edit(2, price="£1.00")
    assert shop.night() == [("changed", before.title, f"cost: {before.price}")]


def test_only_the_chosen_columns_count(shop):
    shop.night(columns="title,place=town")
    before = shop.stock[1]
    shop.edit(0, price="£1.00")
    shop.edit(1, town="Oxby")
    assert shop.night(columns="title,place=town") == [("changed", before.title, f"place: {before.town}")]
    assert shop.result.header == ["change", "title", "place", "before"]


def test_a_redesign_alone_is_no_change(shop):
    shop.night(details=True)
    shop.shown = as_cards
    shop.detail = lambda one: (
        f'<h2>{one.title}</h2><p class="s">Shelf: S-{one.number}</p><div class="t">{one.blurb}</div>'
    )
    assert (shop.night(details=True), shop.codes) == ([], ["template-repaired"])
    assert "no longer found" not in shop.result.warnings[0]
    before = shop.stock[17]
    shop.edit(17, town="Oxby", blurb="Moved.")
    changed = [("changed", before.title, f"town: {before.town}; about: {before.blurb}")]
    assert (shop.night(details=True), shop.codes) == (changed, [])


def test_a_redesign_is_repaired_from_a_later_page_when_the_first_has_only_new_rows(shop):
    shop.night()
    shop.shown, shop.stock = as_cards, [*items(8, seed=2), *shop.stock]
    assert shop.night() == [("new", one.title, "") for one in shop.stock[:8]]


def test_columns_that_change_places_in_silence_store_no_wrong_value(shop):
    def plain(order):
        return lambda stock, first: "".join(
            f"<div><h3>{one.link}</h3><p>{order(one)[0]}</p><p>{order(one)[1]}</p></div>" for one in stock
        )

    shop.shown = plain(lambda one: (one.town, one.blurb.split()[0]))
    shop.night()
    shop.shown = plain(lambda one: (one.blurb.split()[0], one.town))
    assert (shop.night(), shop.codes) == ([], ["template-repaired"])


def test_a_column_that_changes_in_every_row_is_a_change_in_every_row(shop):
    shop.night()
    shop.stock = [replace(one, price=one.price.replace("£", "£1")) for one in shop.stock]
    assert ([kind for kind, _, _ in shop.night()], shop.codes) == (["changed"] * 20, [])


def test_a_column_that_is_gone_is_named_and_is_no_change(shop):
    shop.night()
    shop.shown = lambda stock, first: as_cards([replace(one, town="Britain") for one in stock])
    assert shop.night() == []
    assert "no longer found, and kept as stored: town" in shop.result.warnings[0]
    assert shop.ask("SELECT town FROM current") == [(one.town,) for one in shop.stock]


def test_a_page_that_no_stored_row_confirms_stores_nothing(shop):
    shop.night()
    stored, shop.shown, shop.stock = shop.path.read_bytes(), as_cards, items(12, seed=3)
    with pytest.raises(DriftError, match="too few stored rows"):
        shop.night()
    assert shop.path.read_bytes() == stored


def test_records_own_pages_are_tracked_and_repaired(shop):
    urls = [shop.server.url + one.href for one in shop.stock[:6]]
    assert len(shop.night(urls, as_details=True)) == 6
    before = shop.stock[2]
    shop.edit(2, blurb="Now cheap.")
    shop.detail = lambda one: (
        f'<h2>{one.title}</h2><p class="s">Shelf: S-{one.number}</p><div class="t">{one.blurb}</div>'
    )
    assert shop.night(urls, as_details=True) == [("changed", before.title, f"about: {before.blurb}")]


def test_json_is_tracked(serve, tmp_path):
    rows = [{"title": one.title, "price": one.price, "url": one.href} for one in items(6)]
    server = serve(
        {"/": lambda asked: Reply(json.dumps({"results": rows}), headers={"Content-Type": "application/json"})}
    )
    assert len(extract(server.url, track=tmp_path / "t.db")) == 6
    before, rows[2]["price"] = rows[2]["price"], "£1.00"
    assert [record.fields["before"] for record in extract(server.url, track=tmp_path / "t.db")] == [f"price: {before}"]
    rows = [{"name": row["title"], "offer": {"cost": row["price"]}, "url": row["url"]} for row in rows]
    assert len(extract(server.url, track=tmp_path / "t.db")) == 0


def test_a_stream_commits_only_when_it_is_used_up(shop):
    with stream(shop.url, track=shop.path) as run:
        next(run)
        with pytest.raises(InputError, match="in use"):
            shop.night()
    assert not shop.path.exists()
    assert len(list(stream(shop.url, track=shop.path))) == 20
    assert shop.night() == []


def command(shop, *flags):
    with pytest.raises(SystemExit) as ended:
        main(["extract", shop.url, "--track", str(shop.path), *map(str, flags)])
    return ended.value.code


@pytest.mark.parametrize(
    "step",
    ["segmenter.tracking.changes.Matching._pair", "segmenter.output.text.write", "segmenter.tracking.database._values"],
)
def test_a_run_that_is_killed_at_any_step_loses_no_change(shop, tmp_path, monkeypatch, step):
    def die(*arguments):
        raise SystemExit(9)

    command(shop, "-o", tmp_path / "changes.csv")
    gone = shop.stock.pop(3)
    shop.edit(0, price="£1.00")
    with monkeypatch.context() as patch:
        patch.setattr(step, die)
        assert command(shop, "-o", tmp_path / "changes.csv") == 9
    assert command(shop, "-o", tmp_path / "changes.csv") == 0
    rows = csv.DictReader((tmp_path / "changes.csv").read_text().splitlines())
    assert [(row["change"], row["title"]) for row in rows] == [
        ("changed", shop.stock[0].title),
        ("removed", gone.title),
    ]


def test_with_no_change_the_output_is_a_header(shop, tmp_path, capsys):
    assert command(shop, "-o", tmp_path / "changes.csv") == command(shop, "-o", tmp_path / "changes.csv") == 0
    header = "change,title,town,price,detail_url,page_url,before"
    assert (tmp_path / "changes.csv").read_text().splitlines() == [header]
    assert (command(shop), capsys.readouterr().out.splitlines()) == (0, [header])
    assert command(shop, "-o", shop.path) == 2


def later_version(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")


def someone_elses(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE rows (athlete)")


@pytest.mark.parametrize(
    ("spoil", "options", "cause"),
    [
        (lambda path: path.write_text("name,town\n" * 50), {}, "not a database that"),
        (someone_elses, {}, "not one that"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), {}, "is damaged"),
        (later_version, {}, "version 2"),
        (id, {"url": "http://127.0.0.1:9/other"}, "another search"),
        (id, {"details": True}, "differs in `details`"),
        (id, {"key": "ref"}, "`key` names no column 'ref'"),
        (id, {"key": "town"}, "does not tell the rows apart"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_as_it_was(shop, spoil, options, cause):
    shop.night()
    spoil(shop.path)
    stored = shop.path.read_bytes()
    with pytest.raises((InputError, UsageError), match=cause):
        shop.night(**options)
    assert shop.path.read_bytes() == stored


def test_a_save_folder_resumes_a_night_and_serves_no_other(shop, tmp_path):
    shop.spoiled["/list?page=3"] = Reply("", 500)
    assert len(shop.night(save=tmp_path / "site")) == 16
    shop.spoiled = {}
    assert len(shop.night(save=tmp_path / "site")) == 4
    extract(shop.url, save=tmp_path / "other")
    for folder in ("site", "other"):
        with pytest.raises(UsageError, match="never expire"):
            shop.night(save=tmp_path / folder)


def test_the_file_holds_no_key(shop):
    shop.night(shop.url + "?api_key=k7Qx2Lm9Vt4Rb8Zs")
    assert b"k7Qx2Lm9" not in shop.path.read_bytes()


@pytest.mark.parametrize("options", [{"key": "title"}, {"refetch": True}, {"track": "t.db", "refetch": True}])
def test_options_that_would_do_nothing_are_refused(options):
    with pytest.raises(UsageError):
        extract("https://shop.example.org/", **options)


def test_in_a_batch_the_coordinator_commits_and_no_tracked_job_is_skipped(shop, tmp_path, monkeypatch):
    def twice(client, jobs):
        for job in jobs:
            perform(job)
            yield perform(job)

    monkeypatch.setattr(running, "connected", lambda *arguments: nullcontext())
    monkeypatch.setattr(running, "run_jobs", twice)
    (tmp_path / "jobs.jsonl").write_text(json.dumps({"name": "stock", "source": shop.url, "track": str(shop.path)}))
    counts = []
    for _ in range(2):
        batch = Batch(tmp_path / "jobs.jsonl", tmp_path / "out")
        batch.run(None, 1, 1, id)
        counts += [(entry.status, entry.records) for entry in batch.entries]
    assert counts == [("done", 20), ("done", 0)]
    with closing(Database(shop.path)) as database:
        assert (database.about.runs, len(database.current_rows())) == (2, 20)


def test_a_batch_runs_a_finished_job_again_when_its_local_source_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(running, "connected", lambda *arguments: nullcontext())
    monkeypatch.setattr(running, "run_jobs", lambda client, jobs: map(perform, jobs))
    page, counts = tmp_path / "stock.html", []
    (tmp_path / "jobs.jsonl").write_text(json.dumps({"name": "stock", "source": str(page)}))
    for count in (6, 6, 8):
        page.write_text(framed(as_table(items(count))), encoding="utf-8")
        batch = Batch(tmp_path / "jobs.jsonl", tmp_path / "out")
        waiting = len(batch.todo)
        batch.run(None, 1, 1, id)
        counts.append((waiting, batch.entries[0].records))
    assert counts == [(1, 6), (0, 6), (1, 8)]


def test_a_repair_learns_no_cut_from_an_edit_of_the_same_night_and_names_its_doubt(shop):
    shop.night()
    town = shop.stock[2].town
    shop.shown = lambda stock, first=1: as_cards(stock).replace(f"<em>{town}</em>", f"<em>{town} (north)</em>", 1)
    assert [(change, before) for change, _, before in shop.night()][:1] == [("changed", f"town: {town}")]
    assert "so check: town" in " ".join(shop.result.warnings)


def test_a_stored_row_that_a_new_design_shows_but_not_as_a_record_is_not_removed(shop):
    shop.stock, shop.shown = shop.stock[:8], unlinked
    shop.night()
    stored = shop.path.read_bytes()

    def two_in_one_card(stock, first=1):
        last = stock[-1]
        extra = f"<aside><i>{last.title}</i> <i>{last.town}</i> <i>{last.price}</i></aside>"
        return as_cards(stock[:-1]).replace("</section>", f"{extra}</section>", 1)

    shop.shown = two_in_one_card
    with pytest.raises(DriftError, match="1 left out"):
        shop.night()
    assert shop.path.read_bytes() == stored


@pytest.mark.parametrize("options", [{}, {"key": "title"}])
def test_an_id_of_the_visit_in_each_link_is_no_change(shop, options):
    def visit(name):
        return lambda stock, first: re.sub(r'(/item/(\d+))"', rf'\1?ref={name}&t={name}\2"', as_table(stock))

    shop.shown = visit("a81f")
    shop.night(**options)
    shop.shown, old = visit("77c0"), shop.stock[3]
    shop.edit(3, price="£1.00")
    assert shop.night(**options) == [("changed", old.title, f"price: {old.price}")]


def test_a_mark_that_no_row_had_before_is_a_change(shop):
    shop.shown = as_cards
    shop.night()
    sold = shop.stock[2]
    code = f"K{sold.number}</p>"
    shop.shown = lambda stock, first: as_cards(stock).replace(code, f'{code}<p class="status">Sold</p>')
    assert shop.night() == [("changed", sold.title, "status: ")]
    assert shop.night() == []
