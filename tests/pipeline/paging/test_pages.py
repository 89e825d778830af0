"""A list over several result pages."""

import pytest
from samples import ORIGIN, detail_pages, framed, listing, save

import segmenter
from segmenter import Limits, Settings

LIST = ORIGIN + "/list"


def site_of(folder, *pages, **options):
    """Result pages with these record numbers, each leading to the next."""
    paths = ["/list", *(f"/list?page={number}" for number in range(2, len(pages) + 1)), None]
    html = {
        paths[n]: listing(numbers, paths[n + 1], **options) for n, numbers in enumerate(pages) if numbers is not None
    }
    return save(folder, {**html, **detail_pages(range(20))})


def numbers(records):
    return [int(record.detail_url.rpartition("/")[2]) for record in records]


@pytest.mark.parametrize("method", ["auto", "tree", "csp", "hmm"])
def test_a_last_page_with_one_record(tmp_path, method):
    result = segmenter.extract(LIST, method, "all", saved=site_of(tmp_path, range(5), range(5, 10), [10]))
    assert (numbers(result), result.pages_read, result.stop_reason) == (list(range(11)), 3, "there is no next page")
    assert all(value for record in result for value in record.fields.values())


def test_pages_left_unread_are_mentioned(tmp_path):
    site = site_of(tmp_path, range(5), range(5, 10), range(10, 15), note="<p>15 results</p>")
    result = segmenter.extract(LIST, pages=2, saved=site)
    assert result.warnings == [
        'the page states 15 results, but the table has 10: more result pages exist, and `pages="all"` reads them'
    ]
    assert segmenter.extract(LIST, pages=3, saved=site).warnings == []


def test_a_count_short_of_the_pages_own_total_is_mentioned(tmp_path):
    result = segmenter.extract(LIST, saved=site_of(tmp_path, range(5), note="<p>283 results</p>"))
    (warning,) = result.warnings
    assert (warning.code, "states 283 results, but the table has 5" in warning, "`narrow`" in warning) == (
        "capped",
        True,
        True,
    )


def test_a_record_that_slips_over_a_page_boundary_is_kept_once(tmp_path):
    result = segmenter.extract(LIST, pages="all", saved=site_of(tmp_path, range(5), range(4, 9)))
    assert numbers(result) == list(range(9))
    assert "kept once" in result.warnings[0]


def test_the_first_page_in_place_of_a_later_one_is_a_failure(tmp_path):
    result = segmenter.extract(
        LIST, pages="all", saved=site_of(tmp_path, range(5), range(5, 10), range(5), range(10, 15))
    )
    assert (numbers(result), result.failed) == (list(range(10)), [LIST + "?page=3"])
    assert "an earlier page again" in result.warnings[0]


def test_a_failed_page_keeps_the_rows_before_it(tmp_path):
    result = segmenter.extract(LIST, pages="all", saved=site_of(tmp_path, range(5), None))
    assert (numbers(result), result.failed) == (list(range(5)), [LIST + "?page=2"])
    assert "incomplete" in result.warnings[0]


def test_the_limit_on_result_pages_is_no_silent_end(tmp_path):
    settings = Settings(limits=Limits(result_pages=1))
    result = segmenter.extract(LIST, pages="all", saved=site_of(tmp_path, range(5), range(5, 10)), settings=settings)
    assert (len(result), len(result.failed)) == (5, 1)
    assert "result_pages" in result.warnings[0]


def test_an_empty_last_page_ends_the_list(tmp_path):
    site = save(
        tmp_path, {"/list": listing(range(5), "/list?page=2"), "/list?page=2": framed("<p>No results found.</p>")}
    )
    result = segmenter.extract(LIST, pages="all", saved=site)
    assert (len(result), result.failed, result.stop_reason) == (5, [], "the next page has no records")


def test_a_column_that_appears_late_is_in_every_record(tmp_path):
    late = listing(range(5, 10)).replace("</p></li>", '</p><p class="badge">Sale</p></li>', 3)
    result = segmenter.extract(LIST, pages=2, saved=save(tmp_path, {"/list": listing(range(5), "/p2"), "/p2": late}))
    assert [record.fields["badge"] for record in result] == [""] * 5 + ["Sale"] * 3 + [""] * 2


def test_a_stream_reads_a_page_when_its_records_are_wanted(tmp_path):
    with segmenter.stream(LIST, pages="all", saved=site_of(tmp_path, range(5), range(5, 10))) as run:
        first = [next(run) for _ in range(5)]
        assert run.pages_read == 1
        assert (numbers([*first, *run]), run.pages_read) == (list(range(10)), 2)
