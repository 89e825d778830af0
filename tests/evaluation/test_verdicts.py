"""`segmenter compare` on a labelled case."""

import json

import lxml.html
import pytest
import samples
from click.testing import CliRunner

from segmenter import Page, sample_sites
from segmenter.commands.compare import command
from segmenter.errors import UsageError


def compare(*arguments):
    return CliRunner().invoke(command, [*map(str, arguments), "-q"], catch_exceptions=False).stdout


@pytest.fixture
def case(tmp_path):
    """A word opens each record, so that cutting at the links is wrong."""
    html = samples.listing(range(5)).replace("<h3>", "<p>Special offer</p><h3>")
    samples.save(tmp_path / "site", {"/list": html, **samples.detail_pages(range(5))})
    records = [{"text": "Special offer " + Page(samples.card(number)).text()} for number in range(5)]
    (tmp_path / "gold.json").write_text(json.dumps({"lists": [{"url": samples.ORIGIN + "/list", "records": records}]}))
    return tmp_path


def test_the_labels_say_who_is_right(case):
    printed = " ".join(compare(case, "--method", "links,tree").split())
    assert "Right on the 5 labelled record(s): tree." in printed
    assert "Special offer none 1 1 tree Special offer 1 2 2 tree" in printed
    data = json.loads(compare(case / "gold.json", "--method", "links,tree", "--format", "json"))
    assert {name: (own["right"], own["extracts"]) for name, own in data["methods"].items()} == {
        "links": (False, pytest.approx(15 / 20, abs=0.05)),
        "tree": (True, 1),
    }
    assert [(own["labelled"], own["right"]) for own in data["differences"][:2]] == [(1, ["tree"]), (2, ["tree"])]


def test_the_report_frames_the_wrong_method_alone_and_opens_on_the_right_table(case):
    compare(case, "--method", "links,tree", "--report", case / "report.html")
    tree = lxml.html.parse(case / "report.html")
    framed = [
        tree.xpath(f"//table[@class='sides']//td[{n}]//span[contains(@class, 'differs')]/text()") for n in (1, 2, 3)
    ]
    assert [own.count("Special offer") for own in framed] == [0, 5, 0]
    assert tree.xpath("//input[@checked]/following-sibling::label")[0].text_content() == "tree ✓"
    marks = [table.xpath(".//b[@title]/@title") for table in tree.xpath("//table[@class='records']")]
    assert ("wrong" in marks[0], marks[1]) == (True, ["right"] * 5)


def test_url_picks_a_list_page_of_the_case():
    folder, second = sample_sites.FOLDER / "library", samples.CASES["library"].lists[1].url
    assert "Right on the 6 labelled record(s): auto, tree." in compare(folder, "--method", "auto,tree", "--url", second)
    for words, cause in (
        ([folder, "--url", samples.ORIGIN], "list pages"),
        ([folder, "--saved", folder], "its own saved pages"),
        ([sample_sites.FOLDER], "segmenter evaluate"),
    ):
        with pytest.raises(UsageError, match=cause):
            compare(*words)
