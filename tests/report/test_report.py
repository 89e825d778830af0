import csv
import json
import re
import shutil

import lxml.html
import pytest
import samples
from click.testing import CliRunner

import segmenter
from segmenter import sample_sites
from segmenter.commands.extract import command
from segmenter.evaluation.cases import load_cases
from segmenter.evaluation.scores import Verdicts
from segmenter.report.document import write_report

HOSTILE = '<p>&lt;script&gt;document.title="ran"&lt;/script&gt; &lt;img src=/seen&gt;</p><script>alert(1)</script>'
COUNT = 30


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    # The literal solvers misplace the word that opens each record, and find no record whose page failed.
    html = samples.listing(range(COUNT), extra=HOSTILE).replace("<h3>", "<p>Offer</p><h3>")
    site = samples.save(folder / "site", {"/list": html, **samples.detail_pages({*range(COUNT)} - {1})})
    comparison = segmenter.compare(samples.ORIGIN + "/list", ["tree", "hmm", "hmm-literal"], saved=site)
    write_report(comparison.results, folder / "report.html", comparison)
    return folder / "report.html", comparison


def extract(folder, *arguments):
    words = [*map(str, arguments), "-q", "--report", folder / "report.html", "-o", folder / "table.csv"]
    CliRunner().invoke(command, words, catch_exceptions=False)
    return lxml.html.parse(folder / "report.html")


def cells(table):
    """With shortened values in full."""
    return [[next(iter(cell.xpath(".//span/@title")), cell.text_content()) for cell in row] for row in table.iter("tr")]


def table_after(tree, heading):
    return cells(tree.xpath(f"//h2[.='{heading}']/following::table")[0])


def test_the_table_comes_first_and_none_of_the_pages_markup_is_there(report):
    tree = lxml.html.parse(report[0])
    assert tree.xpath("//h2/text()")[:3] == ["The table", "The page, by record", "The methods"]
    assert not tree.xpath("//script | //img | //link | //*[@src]")
    assert set(tree.xpath("//@href")) <= {f"#{name}" for name in tree.xpath("//@id")}
    assert '<script>document.title="ran"</script>' in tree.getroot().text_content()


@pytest.mark.parametrize("name", ["library", "camping-shop"])
def test_the_table_is_the_output_files_first_page(name, tmp_path):
    tree = extract(tmp_path, *samples.arguments_for(name), "--details", "--pages", "all")
    with (tmp_path / "table.csv").open(encoding="utf-8-sig", newline="") as file:
        written = list(csv.reader(file))
    assert [row[1:] for row in table_after(tree, "The table")] == written[
        : len(samples.CASES[name].lists[0].records) + 1
    ]
    assert max(len(cell.text_content()) for cell in tree.xpath("//table[@class='records']//td")) <= 60


@pytest.mark.parametrize(
    "arguments",
    [
        [*samples.arguments_for("library"), "--columns", "name=title,detail_url"],
        ["https://library.example.org/", *samples.arguments_for("library")[1:], "--each", "q=salt"],
    ],
    ids=["columns", "each"],
)
def test_the_table_follows_the_flags_that_shape_the_output(arguments, tmp_path):
    shown = [row[1:] for row in table_after(extract(tmp_path, *arguments), "The table")]
    with (tmp_path / "table.csv").open(encoding="utf-8-sig", newline="") as file:
        assert shown == list(csv.reader(file))[:7]


def test_the_other_lists_name_the_flag_that_takes_them(tmp_path):
    arguments = [*samples.arguments_for("library"), "--method", "tree"]
    _, first, (flag, count, _, text, _), *_ = table_after(extract(tmp_path, *arguments), "The lists that were found")
    assert first[-1] == "the table above"
    chosen = extract(tmp_path, *arguments, *flag.split())
    assert len(table_after(chosen, "The table")) == int(count) + 1
    assert (
        " ".join(
            chosen.xpath("//*[@id='record-1-0']/following::span[substring-after(@class, 'high') = '0-0 low1']/text()")
        ).split()
        == text.split()
    )


@pytest.mark.parametrize("content", ["<p>Nothing here", json.dumps([{"name": f"<b>{n}", "size": n} for n in range(5)])])
def test_a_page_with_no_list_and_json_get_a_report(content, tmp_path):
    (tmp_path / "page").write_text(content)
    tree = extract(tmp_path, tmp_path / "page")
    assert ("Nothing here" if "Nothing" in content else "<b>3") in tree.getroot().text_content()


def test_differences_are_marked_in_every_methods_column(report):
    path, comparison = report
    marked = lxml.html.parse(path).xpath("//span[contains(@class, 'differs')]/text()")
    assert marked
    assert sorted(marked) == sorted(item.text for item in comparison.differences for _ in comparison.results)


def test_a_record_has_one_number_though_a_method_missed_another(report):
    tree = lxml.html.parse(report[0])
    tables = [cells(table) for table in tree.xpath("//table[@class='records']")]
    url = f"{samples.ORIGIN}/item/4"
    assert len({len(table) for table in tables}) > 1
    assert {row[0] for table in tables for row in table if url in row} == {"5"}
    assert set(tree.xpath(f"//th/span[@title='{url}']/b/text()")) == {"5"}
    matrix = table_after(tree, "Extracts by detail page, for hmm-literal")
    assert {row[1] for row in matrix if row[0] == samples.title(4)} == {"5"}


def test_the_hmm_shows_its_columns_posteriors_and_parameters(report):
    tree, results = lxml.html.parse(report[0]), report[1].results
    header, *rows = table_after(tree, "Extracts by detail page, for hmm")
    assert header[:4] == ["extract", "hmm", "column", "posterior"]
    columns = {row[0]: row[2] for row in rows}
    assert (columns["Lamps"], columns["Offer"], columns[samples.title(7)]) == ("outside", "1", "2")
    assert min(float(row[3]) for row in rows if row[0] == "Offer") > 0.9
    for name in ("hmm", "hmm-literal"):
        header, *rows = table_after(tree, f"What {name} learned")
        learned = results[name].diagnostics.parameters["advance"]
        assert [float(row[header.index("next is 2")]) for row in rows] == pytest.approx(learned[:, 1], abs=0.006)
    assert "like “Offer”" in tree.getroot().text_content()


@pytest.mark.full
def test_in_chromium_it_loads_nothing_and_a_row_leads_to_its_text(report):
    from playwright.sync_api import sync_playwright

    requests = []
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report[0].as_uri())
        table = page.locator(".records:visible")
        table.get_by_text(samples.title(20)).click()
        is_lit = "one => getComputedStyle(one).boxShadow.startsWith('rgb(255, 221, 87)')"
        chosen = f"all => all.filter({is_lit}).map(one => one.innerText)"
        lit = page.locator(".leaf").evaluate_all(chosen)
        top, text = (
            page.locator(".tables").bounding_box(),
            page.locator(".sides").get_by_text(samples.title(20)).first.bounding_box(),
        )
        page.locator("label", has_text="hmm-literal").click()
        rows, title, height = table.locator("tr").count(), page.title(), page.viewport_size["height"]
        browser.close()
    assert (requests, title, rows) == ([report[0].as_uri()], "Segmentation report", COUNT)
    assert (lit[:2], len(lit)) == (["Offer", samples.title(20)], 5)
    assert top["y"] == 0 < top["height"] < text["y"] < height


def test_a_disputed_boundary_has_its_reasons(tmp_path):
    """On this page the markup alone cuts wrongly, and the detail pages put the solvers right."""
    (case,) = load_cases([sample_sites.FOLDER / "flat" / "allotments"])
    comparison = segmenter.compare(case.lists[0].url, ["csp", "hmm", "markup"], saved=case.saved)
    write_report(comparison.results, tmp_path / "report.html", comparison, Verdicts(comparison, case.lists[0].records))
    header, *rows = table_after(lxml.html.parse(tmp_path / "report.html"), "Why the methods differ")
    rows = [dict(zip(header, row, strict=True)) for row in rows]
    assert all(len({row[name] for name in comparison.results}) > 1 for row in rows)
    assert any(float(row["pages: link before"]) * float(row["pages: next link"]) < 0 for row in rows)
    for row in rows:
        if row["markup"] == "starts":
            assert float(row["markup: in a record"]) >= 0
        assert row["hmm: posterior"].startswith(row["hmm"])
        assert not row["csp: extra cost"].startswith(row["csp"])
    costs = [float(cost) for row in rows for cost in re.findall(r"[+-][\d.]+", row["csp: extra cost"])]
    posteriors = [float(re.search(r"[\d.]+", row["hmm: posterior"])[0]) for row in rows]
    assert 0 <= min(costs) < 1 + min(costs) < max(costs)
    assert sum(posteriors) / len(rows) > 0.5
