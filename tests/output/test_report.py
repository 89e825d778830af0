import shutil

import lxml.html
import pytest
import samples

import segmenter
from segmenter.output.report import write_report

HOSTILE = '<p>&lt;script&gt;document.title="ran"&lt;/script&gt; &lt;img src=/seen&gt;</p><script>alert(1)</script>'


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    html = samples.listing(range(6), extra=HOSTILE).replace(
        "<h3>", "<p>Offer</p><h3>"
    )  # the literal solvers misplace it
    pages = {"/list": html, **samples.detail_pages(range(6))}
    comparison = segmenter.compare(samples.ORIGIN + "/list", saved=samples.save(folder / "site", pages), literal=True)
    write_report(comparison.results, folder / "report.html", comparison)
    return folder / "report.html", comparison


def test_the_report_has_every_part_and_none_of_the_pages_markup(report):
    path, comparison = report
    tree = lxml.html.parse(path)
    assert tree.xpath("//h2/text()") == [
        "The page, by record",
        "Extracts by detail page",
        "EM",
        *(f"The table by {name}" for name in ("csp", "hmm", "tree")),
    ]
    assert len(tree.xpath("//circle")) == len(comparison.results["hmm"].diagnostics.log_likelihoods)
    assert not tree.xpath("//script | //img | //link | //*[@src or @href]")
    assert '<script>document.title="ran"</script>' in tree.getroot().text_content()


def test_differences_are_marked_in_every_methods_column(report):
    path, comparison = report
    marked = lxml.html.parse(path).xpath("//span[contains(@class, 'differs')]/text()")
    assert marked
    assert sorted(marked) == sorted(item.text for item in comparison.differences for _ in comparison.results)


@pytest.mark.full
def test_in_chromium_it_loads_nothing_and_colours_the_records(report):
    from playwright.sync_api import sync_playwright

    requests = []
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report[0].as_uri())
        colour = "span => getComputedStyle(span).backgroundColor"
        colours = {page.locator(f".r{number}").first.evaluate(colour) for number in range(6)}
        cells = page.locator(".sides tr").nth(1).locator("td").all()
        lefts = [cell.bounding_box()["x"] for cell in cells]
        title = page.title()
        browser.close()
    assert (requests, title, len(colours)) == ([report[0].as_uri()], "Segmentation report", 6)
    assert len(set(lefts)) == 4
