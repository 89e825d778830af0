"""`learn`, and `extract` with its template."""

import json

import lxml.html
import parsel
import pytest
import samples
import template_sites as sites
from samples import ORIGIN, framed

import segmenter
from segmenter.commands import main
from segmenter.errors import UsageError
from segmenter.pipeline.reading import tabulating
from segmenter.solvers import methods


def table(result):
    return [record.to_dict() for record in result]


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


@pytest.mark.parametrize("name", samples.CASES)
def test_a_template_gives_the_table_that_it_was_learned_from(name, tmp_path):
    arguments = {"source": samples.url_of(name), "saved": samples.CASES[name].saved, "details": True}
    segmenter.learn(**arguments).save(tmp_path / "site.json")
    applied = segmenter.extract(**arguments, template=tmp_path / "site.json")
    assert table(applied) == table(segmenter.extract(**arguments))
    assert applied.method == "template"


@pytest.mark.parametrize("method", ["csp", "tree"])
def test_flat_text_is_learned_whichever_method_found_it(method):
    arguments = {"source": samples.url_of("white-pages"), "saved": samples.CASES["white-pages"].saved}
    template = segmenter.learn(**arguments, method=method)
    assert table(segmenter.extract(**arguments, template=template)) == table(
        segmenter.extract(**arguments, method=method)
    )


@pytest.mark.parametrize("layout", sites.LAYOUTS)
def test_other_pages_are_read_without_inference(layout, monkeypatch):
    template = sites.learned(layout)
    monkeypatch.delattr(methods, "_Chooser")
    monkeypatch.delattr(tabulating.Tabulator, "list_rows")
    assert sites.rows(sites.html(layout, range(8, 20)), template) == sites.expected(range(8, 20))
    assert sites.rows(sites.html(layout, [20]), template) == sites.expected([20])


def test_a_missing_line_of_flat_text_shifts_nothing():
    markup = sites.html("flat", range(8, 14))
    town = sites.values(9)["town"]
    wanted = sites.expected(range(8, 14))
    wanted[1].remove(town)
    template = sites.learned("flat")
    assert sites.rows(markup.replace(f"Town: {town}<br>", ""), template) == wanted


def test_a_heading_above_the_records_stays_their_column():
    def shelves(groups):
        return framed(
            "".join(f"<h2>{name}</h2><ul>{''.join(map(samples.card, numbers))}</ul>" for name, numbers in groups)
        )

    template = segmenter.learn(
        sites.page(shelves([("Desk", range(4)), ("Floor", range(4, 8)), ("Wall", range(8, 11))]))
    )
    result = segmenter.extract(sites.page(shelves([("Garden", [20]), ("Hall", [21, 22])])), template=template)
    assert [record.fields["group"] for record in result] == ["Garden", "Hall", "Hall"]


def test_learning_within_a_part_reads_the_whole_page():
    markup = sites.html("table", range(12), after=sites.body("cards", range(30, 34)))
    template = segmenter.learn(sites.page(markup), within="#results")
    assert sites.rows(markup, template) == sites.expected(range(30, 34))


def test_learning_within_a_part_whose_records_start_with_a_divided_text():
    record = f"<li>{{maker}} | {{town}}<br>{sites.LINK}<br>{{price}}</li>"
    markup = f"<ul id=hits>{''.join(record.format(**sites.values(number)) for number in range(8))}</ul>"
    template = segmenter.learn(sites.page(markup), within="#hits")
    assert template.records.path == "//ul[@id='hits']/li"
    assert [row >= {sites.values(n)["price"]} for n, row in enumerate(sites.rows(markup, template))] == [True] * 8


def test_a_column_that_no_selector_gives_is_named(monkeypatch):
    rows = tabulating.Tabulator.list_rows

    def shouting(self, *arguments, **options):
        found = rows(self, *arguments, **options)
        for row in found:
            cell = row.cells["maker"]
            row.cells["maker"] = type(cell)(cell.value.upper(), cell.leaves)
        return found

    monkeypatch.setattr(tabulating.Tabulator, "list_rows", shouting)
    template = segmenter.learn(sites.page(sites.html("cards", range(8))))
    assert "maker" not in [column.name for column in template.columns]
    assert "no selector gives the column 'maker', so the template leaves it out" in template.warnings


def test_renaming_and_dropping_columns(tmp_path):
    file = tmp_path / "site.json"
    sites.learned("cards").save(file)
    lines = file.read_text().replace('"name": "maker"', '"name": "Made by"').splitlines()
    file.write_text("\n".join(line for line in lines if '"name": "town"' not in line))
    result = segmenter.extract(sites.page(sites.html("cards", range(8, 12))), template=file)
    assert result[0].fields == {"title": "Inlet cedar lamp 108", "Made by": "Juniper Works", "price": "$18.50"}
    assert result.warnings == []


PAGERS = {
    "rel": lambda n: f'<a rel="next" href="/search?page={n + 1}">More</a>' * (n < 3),
    "label": lambda n: (
        f'<a href="/search?page={n - 1}">Previous</a> ' * (n > 1) + f'<a href="/search?page={n + 1}">Next</a>' * (n < 3)
    ),
    "numbers": lambda n: " ".join(
        f"<b>{k}</b>" if k == n else f'<a href="/search?page={k}">{k}</a>' for k in (1, 2, 3)
    ),
}


def paged_site(folder, pager):
    numbers = {1: range(8), 2: range(8, 16), 3: [16]}
    pages = {f"/search?page={n}": sites.html("cards", numbers[n], f'<p class="pager">{pager(n)}</p>') for n in numbers}
    return {"source": f"{ORIGIN}/search?page=1", "saved": samples.save(folder, pages)}


@pytest.mark.parametrize("kind", PAGERS)
def test_the_pager_holds_on_every_page(kind, tmp_path):
    site = paged_site(tmp_path, PAGERS[kind])
    template = segmenter.learn(**site)
    result = segmenter.extract(**site, template=template, pages="all")
    assert template.pager
    assert [record.fields["title"] for record in result] == [samples.title(number) for number in range(17)]
    assert result.warnings == []


def test_a_changed_pager_is_reported_and_loses_no_page(tmp_path):
    template = segmenter.learn(**paged_site(tmp_path / "old", PAGERS["rel"]))
    result = segmenter.extract(**paged_site(tmp_path / "new", PAGERS["label"]), template=template, pages="all")
    assert len(result) == 17
    assert f"the pager ({template.pager}) no longer matches" in result.warnings[0]


def lxml_texts(markup, paths):
    root = lxml.html.fromstring(markup)
    for number, record in enumerate(root.xpath(paths["records"]), 1):
        context = root if "$n" in paths["detail_link"] else record
        each = [*paths["columns"].values(), paths["detail_link"]]
        nodes = [node for path in each for node in context.xpath(path, n=number, namespaces=paths["namespaces"])]
        yield {node if isinstance(node, str) else node.text_content() for node in nodes}


def parsel_texts(markup, paths):
    root = parsel.Selector(markup)
    for number, record in enumerate(root.xpath(paths["records"]), 1):
        context = root if "$n" in paths["detail_link"] else record
        nodes = [
            node
            for path in [*paths["columns"].values(), paths["detail_link"]]
            for node in context.xpath(path, n=number)
        ]
        yield {node.get() if isinstance(node.root, str) else node.xpath("string()").get() for node in nodes}


@pytest.mark.parametrize("texts", [lxml_texts, parsel_texts])
@pytest.mark.parametrize("layout", sites.LAYOUTS)
@pytest.mark.parametrize("tbody", ["", "<tbody>"])
def test_the_printed_xpath_works_with_and_without_a_tbody(texts, layout, tbody):
    markup = sites.html(layout, range(8, 13)).replace("<tr", f"{tbody}<tr", 1)
    rows = texts(markup, sites.learned(layout).xpaths())
    found = [{text.split(": ")[-1].strip() for text in row} for row in rows]
    assert found == [set(sites.values(number).values()) for number in range(8, 13)]


def test_the_printed_xpath_of_a_run_takes_nothing_from_the_next_record():
    markup = sites.html("siblings", range(8, 11)).replace("<dd>$18.50</dd>", "")
    first = next(lxml_texts(markup, sites.learned("siblings").xpaths()))
    assert first == set(sites.values(8).values()) - {"$18.50"}


def test_details_need_a_template_that_has_them():
    with pytest.raises(UsageError, match="learn it with `details=True`"):
        segmenter.extract(sites.page(sites.html("cards", range(4))), template=sites.learned("cards"), details=True)


def test_the_template_keeps_no_password_or_query():
    page = segmenter.Page(sites.html("cards", range(8)), "https://me:sesame@shop.example.org/search?key=sesame")
    assert segmenter.learn(page).learned_from == "https://shop.example.org/search"


def test_the_command(tmp_path, capsys):
    file = tmp_path / "site.json"
    assert run("learn", *samples.arguments_for("library"), "-o", file) == 0
    assert run("learn", *samples.arguments_for("library")) == 0
    assert capsys.readouterr().out == file.read_text(encoding="utf-8")
    assert run("learn", file, "--xpath") == 0
    assert list(json.loads(capsys.readouterr().out)["columns"]) == [
        c["name"] for c in json.loads(file.read_bytes())["columns"]
    ]


def test_a_page_with_no_list_teaches_nothing(tmp_path, capsys):
    (tmp_path / "empty.html").write_text(framed("<p>No results were found.</p>"))
    assert run("learn", tmp_path / "empty.html", "-o", tmp_path / "site.json") == 3
    assert "no list to learn from" in capsys.readouterr().err
    assert not (tmp_path / "site.json").exists()


def test_the_template_keeps_no_text_of_whoever_is_signed_in_and_no_session(tmp_path):
    who = "<p><b>Signed in:</b> <span>Oda Quill</span> <span>oda@example.org</span></p>"
    markup = who + sites.html("cards", range(8)).replace("/item/", "/(S(k2m4p6r8t0v2x4z6b8d0f2h4))/item/")
    page = segmenter.Page(markup, f"{ORIGIN}/(S(k2m4p6r8t0v2x4z6b8d0f2h4))/search")
    segmenter.learn(page).save(tmp_path / "site.json")
    assert not [secret for secret in ("Oda", "oda@", "k2m4") if secret in (tmp_path / "site.json").read_text()]


@pytest.mark.parametrize(
    "record",
    [
        "<li>{link}<p><span>{same}</span> <span>{maker}</span></p></li>",
        "<li>{link}<p>{same}<br>{maker}</p></li>",
        "<li>{link}<div><b>{same}</b> {maker}</div></li>",
    ],
)
def test_no_selector_rests_on_the_value_that_was_searched_for(record):
    def search(town):
        values = map(sites.values, range(8))
        hits = "".join(record.format(link=sites.LINK.format(**one), same=town, **one) for one in values)
        return segmenter.Page(framed(f"<ul>{hits}</ul>"), f"{ORIGIN}/search?q={town}")

    result = segmenter.extract(search("Ely"), template=segmenter.learn(search("Leeds")))
    assert [sites.values(n)["maker"] in " ".join(row.fields.values()) for n, row in enumerate(result)] == [True] * 8
    assert result.warnings == []


def test_no_selector_rests_on_a_neighbours_value():
    def listing(clerk):
        cells = (f"<td>{samples.title(n)}</td><td>{clerk}</td><td>{['', 'Ines', 'Tam'][n % 3]}</td>" for n in range(9))
        rows = "".join(f"<tr>{own}</tr>" for own in cells)
        return sites.page(framed(f"<table><tr><th>Lamp</th><th>Clerk</th><th>Officer</th></tr>{rows}</table>"))

    assert segmenter.extract(listing("Bo"), template=segmenter.learn(listing("Al")))[2].fields["officer"] == "Tam"


def test_a_list_that_the_page_hides_is_learned(tmp_path):
    def hidden(numbers):
        return sites.html("cards", numbers).replace('id="results"', 'id="results" hidden')

    segmenter.learn(sites.page(hidden(range(8))), within="#results").save(tmp_path / "site.json")
    assert sites.rows(hidden(range(8, 12)), tmp_path / "site.json") == sites.expected(range(8, 12))


def test_pages_that_are_each_one_records_own_are_learned(tmp_path):
    site = {"saved": samples.save(tmp_path / "site", samples.detail_pages(range(8))), "as_details": True}
    urls = [f"{ORIGIN}/item/{number}" for number in range(8)]
    segmenter.learn(urls[:5], **site, examples={"left": "3 left"}).save(tmp_path / "site.json")
    result = segmenter.extract(urls[5:], **site, template=tmp_path / "site.json")
    assert [record.detail_fields["left"] for record in result] == ["15 left", "18 left", "21 left"]


def test_columns_are_kept_ordered_and_renamed():
    page = sites.page(sites.html("cards", range(8)))
    result = segmenter.extract(page, template=segmenter.learn(page, columns="cost=price,title"))
    assert (result.columns, result[0].fields["cost"], result.warnings) == (["cost", "title"], "$10.50", [])
