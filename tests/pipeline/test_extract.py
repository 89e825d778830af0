import pickle

import lxml.html
import pytest
import samples
from samples import ORIGIN, detail_pages, listing, save, title

import segmenter
from segmenter import Limits, Page, SegmenterError, Settings
from segmenter.errors import LimitError, UsageError

LIST = ORIGIN + "/list"


def titles(result):
    return [record.text.rsplit(" ", 3)[0] for record in result]


@pytest.mark.parametrize("method", ["auto", "csp", "hmm", "tree"])
@pytest.mark.parametrize("name", samples.CASES)
def test_every_method_reads_every_sample_site(name, method):
    case = samples.CASES[name]
    result = segmenter.extract(case.lists[0].url, method, pages="all", saved=case.saved)
    labelled = [record for page in case.lists for record in page.records]
    squeezed = [(record.text.replace(" ", ""), record.detail_url) for record in result]
    assert squeezed == [(record.text.replace(" ", ""), record.detail_url) for record in labelled]
    assert result.method == method or method == "auto"


@pytest.mark.parametrize("name", samples.CASES)
def test_each_labelled_column_of_a_sample_site_is_a_column(name):
    case = samples.CASES[name]
    result = segmenter.extract(case.lists[0].url, pages="all", details=True, saved=case.saved)
    labelled = [{**record.fields, **record.detail_fields} for page in case.lists for record in page.records]
    columns = [[record.to_dict()[column] for record in result] for column in result.columns]
    for column in labelled[0]:
        assert [row[column] for row in labelled] in columns, column


def test_every_kind_of_source_gives_the_same_records(tmp_path):
    html = listing(range(5))
    path = tmp_path / "list page.html"
    path.write_text(html)
    sources = [path, str(path), path.as_uri(), Page(html), Page(html.encode(), LIST), Page(lxml.html.fromstring(html))]
    sources.append(path.as_uri().replace("file://", "file://localhost"))
    for source in sources:
        assert titles(segmenter.extract(source, "tree")) == [title(number) for number in range(5)]


def test_links_of_a_page_with_no_address_are_not_passed_off_as_absolute():
    result = segmenter.extract(Page(listing(range(5))))
    assert {record.detail_url for record in result} == {None}
    assert any("Page(html, url)" in warning for warning in result.warnings)


def test_a_result_acts_as_a_list_and_pickles():
    result = segmenter.extract(Page(listing(range(5)), LIST), "tree")
    assert (len(result), result[-1].detail_url, result[0].page_url) == (5, ORIGIN + "/item/4", LIST)
    assert list(result[0].fields) == result.columns
    assert pickle.loads(pickle.dumps(result)).records == result.records == result.lists[0].records


TWO_LISTS = listing(range(8)).replace(
    "</main>",
    '</main><div id="news"><h2>News</h2>'
    + "".join(f'<p><a href="/news/{n}">Shop notice {n}</a> <time>2031-03-0{n}</time></p>' for n in range(1, 5))
    + "</div>",
)


@pytest.mark.parametrize("within", ["#news", "//div[@id='news']", "#news p"])
def test_within_corrects_the_guess(within):
    result = segmenter.extract(Page(TWO_LISTS, LIST), "tree", within=within)
    assert [record.text for record in result] == [f"Shop notice {n} 2031-03-0{n}" for n in range(1, 5)]


def test_a_list_number_corrects_the_guess():
    page = Page(TWO_LISTS, LIST)
    lists = segmenter.extract(page, "tree").lists
    number = next(
        number for number, found in enumerate(lists, 1) if found.records[0].text == "Shop notice 1 2031-03-01"
    )
    assert number > 1
    assert segmenter.extract(page, "tree", list_number=number).records == lists[number - 1].records


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"method": "magic"}, "unknown method"),
        ({"pages": 0}, "`pages` must be"),
        ({"pages": "many"}, "`pages` must be"),
        ({"literal": True}, "csp, hmm or tree"),
        ({"within": "ul >"}, "not a valid CSS selector"),
        ({"within": "#nothing"}, "nothing on the page matches"),
        ({"list_number": 99}, "there is no list 99"),
        ({"form": "q=salt"}, "`form` maps"),
        ({"template": "site.json", "method": "csp"}, "leave out `method`"),
    ],
)
def test_a_wrong_argument_is_named(arguments, cause):
    with pytest.raises(UsageError, match=cause):
        segmenter.extract(Page(listing(range(4))), **arguments)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("<p>Hi</p>", "segmenter.Page"),
        (b"<p>", "segmenter.Page"),
        ("ftp://x.example/", "not supported"),
        ("http://[", "valid"),
    ],
)
def test_a_wrong_source_is_named(source, cause):
    with pytest.raises(UsageError, match=cause):
        segmenter.extract(source)


@pytest.mark.parametrize("setting", [{"delay": -1}, {"concurrency": 0}, {"timeout": float("nan")}, {"hmm_engine": "x"}])
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(UsageError, match=next(iter(setting))):
        Settings(**setting)


def test_a_large_file_is_refused_unread(tmp_path):
    with (tmp_path / "big.html").open("wb") as file:
        file.truncate(200_000_000)
    with pytest.raises(LimitError, match="page_bytes"):
        segmenter.extract(tmp_path / "big.html")


@pytest.mark.parametrize("arguments", [{"details": True}, {"method": "csp"}, {"method": "hmm"}])
def test_a_failed_detail_page_costs_a_warning_and_not_its_record(tmp_path, arguments):
    site = save(tmp_path, {"/list": listing(range(6)), **detail_pages([0, 1, 2, 4, 5])})
    result = segmenter.extract(LIST, saved=site, **arguments)
    assert (len(result), result.failed) == (6, [ORIGIN + "/item/3"])
    assert any("/item/3" in warning for warning in result.warnings)


def test_too_many_detail_pages_are_refused(tmp_path):
    site = save(tmp_path, {"/list": listing(range(12)), **detail_pages(range(12))})
    with pytest.raises(SegmenterError, match="detail_pages"):
        segmenter.extract(LIST, saved=site, details=True, settings=Settings(limits=Limits(detail_pages=8)))


def test_a_side_list_that_every_page_shows_does_not_blame_the_session():
    result = segmenter.extract(
        samples.url_of("library"), saved=samples.CASES["library"].saved, list_number=2, pages="all"
    )
    assert any("the pager may be another list's" in warning for warning in result.warnings)


def test_a_details_link_beats_an_owner_that_records_share():
    rows = "".join(
        f"<tr><td><a href=/firm/{n % 6}>Works {n % 6}</a><td>Lot {n}<td>£{n}5<td><a href=/lot/{n}>Details</a>"
        for n in range(8)
    )
    page = Page(f"<table><tr><th>Owner<th>Lot<th>Fee<th>{rows}</table>", "https://shop.example.org/")
    assert [record.detail_url for record in segmenter.extract(page)] == [
        f"https://shop.example.org/lot/{n}" for n in range(8)
    ]
