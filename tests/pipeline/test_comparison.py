from importlib.util import find_spec
from itertools import product

import pytest
import samples

import segmenter
from segmenter.errors import UsageError
from segmenter.page import Span
from segmenter.page.agreement import common_numbers
from segmenter.pipeline.compare import _ENGINES
from segmenter.web.store.saved import SavedSite


def test_methods_that_agree_have_no_differences_and_share_one_download(monkeypatch):
    asked, get = [], SavedSite.get
    monkeypatch.setattr(SavedSite, "get", lambda site, request: asked.append(request.url) or get(site, request))
    comparison = segmenter.compare(samples.url_of("library"), saved=samples.CASES["library"].saved)
    assert {name: len(result) for name, result in comparison.results.items()} == {"csp": 6, "hmm": 6, "tree": 6}
    assert (set(comparison.agreement.values()), comparison.differences) == ({1.0}, [])
    assert len(asked) == len(set(asked)) >= 7


def test_the_extracts_on_which_methods_differ_are_listed(tmp_path):
    # A label that opens each record is on no detail page, so the literal method joins it to the record before.
    html = samples.listing(range(5)).replace('<li class="item">', '<li class="item"><p>Offer</p>')
    site = samples.save(tmp_path, {"/list": html, **samples.detail_pages(range(5))})
    comparison = segmenter.compare(samples.ORIGIN + "/list", ["csp", "tree"], saved=site, literal=True)
    offers = [item.records for item in comparison.differences if item.text == "Offer"]
    assert offers == [{"csp": number - 1 or None, "tree": number} for number in range(1, 6)]
    assert comparison.agreement == {("csp", "tree"): 0}


def test_default_and_published_variants_run_as_they_do_alone():
    url, saved = samples.url_of("job-board"), samples.CASES["job-board"].saved
    results = segmenter.compare(url, ["all"], saved=saved).results
    for method, literal in product(("csp", "hmm", "tree"), (False, True)):
        alone = segmenter.extract(url, method, saved=saved, literal=literal)
        assert results[method + "-literal" * literal].records == alone.records
    assert results["csp"].evidence.whole and not results["csp-literal"].evidence.whole


def test_records_keep_one_number_across_lists():
    page = segmenter.Page("<p>a<p>b<p>c<p>d<p>e<p>f")
    first, second = [Span(1, 2), None, Span(3, 5)], [Span(0, 1), Span(3, 4), Span(4, 5)]
    assert common_numbers(page, [first, second, [Span(0, 1), Span(1, 3), Span(5, 6)]]) == [
        [1, 2, 3],
        [4, 3, 5],
        [4, 1, 6],
    ]


def test_one_method_is_no_comparison():
    with pytest.raises(UsageError, match="two or more"):
        segmenter.compare(samples.url_of("library"), ["csp"])


def test_the_modules_that_are_imported_before_the_clock_starts_exist():
    assert [name for names in _ENGINES.values() for name in names if find_spec(name) is None] == []
