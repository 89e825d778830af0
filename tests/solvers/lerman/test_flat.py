"""Flat text, where the detail pages and the models must decide."""

import pytest
from flat_sites import FAULTS, JOINS, flat_site, values_of
from lerman_sites import HOST
from listings import lists_of

from segmenter.page.segmentation import CREDIBLE
from segmenter.solvers import lerman
from segmenter.solvers.assignment import as_records, links_alone

both = pytest.mark.parametrize("method", ["csp", "hmm"])


def records_of(site, found):
    return [values_of(site.page, span) for span in found.spans]


@both
@pytest.mark.parametrize("fault", [fault for fault in FAULTS if fault != "unlinked"])
def test_records_are_found_whatever_joins_their_values(fault, method):
    right = total = 0
    for seed, join in enumerate(JOINS):
        site, records = flat_site(join, fault, seed)
        found = records_of(site, site.solve(method))
        right += 2 * sum(record in records for record in found)
        total += len(found) + len(records)
    assert right >= 0.97 * total


@both
def test_the_links_alone_would_cut_wrongly(method):
    site, records = next(
        pair for seed in range(9) if not (pair := flat_site("lines", "none", seed))[0].page.leaves[5].link
    )
    evidence = site.gather()
    by_links = as_records(site.page, evidence.urls, evidence.whole, links_alone(evidence.whole))
    assert not any(values_of(site.page, record.span) in records for record in by_links)
    found = site.solve(method)
    assert records_of(site, found) == records
    assert found.confidence > CREDIBLE


@both
@pytest.mark.parametrize("seed", [0, 1])
def test_links_that_stand_apart_go_to_the_records_in_order(seed, method):
    site, records = flat_site("lines", "apart", seed)
    del site._pages["/entry/704"]
    found = site.solve(method)
    assert records_of(site, found) == records
    assert found.detail_urls == tuple(f"{HOST}/entry/{700 + number}" for number in range(12))


@both
def test_named_links_are_taken_without_ranking(method):
    site, records = flat_site("paragraphs", "more", 0)

    def solve(links):
        return lerman.segment(site.problem(links=links), method)

    assert records_of(site, solve("a[href*=entry]")) == records
    assert solve("nav li").detail_urls[0] == f"{HOST}/home"
    assert "matches fewer than two links" in solve("footer").warnings[0]


def test_the_hmm_gives_each_kind_of_value_one_column():
    site, records = flat_site("lines", "optional", 1, count=30)
    found = site.solve("hmm")
    lasts = {
        found.columns[span.stop - 1]
        for span, values in zip(found.spans, records, strict=True)
        if values[-1][0] == records[0][-1][0]
    }
    assert {found.columns[span.start] for span in found.spans} == {0}
    assert len(lasts) == 1
    assert len(set(found.columns.values())) == max(map(len, records))


@pytest.mark.parametrize("join", ["lines", "paragraphs", "bullets"])
@pytest.mark.parametrize("fault", ["apart", "first optional"])
def test_auto_asks_the_hmm_on_flat_text(join, fault):
    site, records = flat_site(join, fault, 1)
    found = lists_of(site.page, "auto", site)[0]
    assert (records_of(site, found), found.method) == (records, "hmm")
