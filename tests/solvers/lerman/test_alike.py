"""The paper's own problem: all values look the same, so only the detail pages can tell where a record ends."""

from collections import Counter
from dataclasses import replace

import pytest
from alike_sites import FACTS, TROUBLES, alike_site
from flat_sites import values_of
from listings import lists_of

from segmenter.page import Span
from segmenter.solvers import lerman
from segmenter.solvers.methods import ABLATIONS

both = pytest.mark.parametrize("method", ["csp", "hmm"])
CAPTIONED = [name for name in FACTS if name != "bare"]
JOINS = ("lines", "paragraphs", "pre", "bullets")
WARNED = 0.7


def f_of(site, found, records):
    wanted = [[*record.values()] for record in records]
    return 2 * sum(values_of(site.page, span) in wanted for span in found.spans) / (len(found.spans) + len(wanted))


def share_in_own_column(site, found, records):
    counts = Counter()
    for span, record in zip(found.spans, records, strict=True):
        leaves = [leaf.index for leaf in site.page.leaves[span.start : span.stop] if leaf.text != "•"]
        counts.update((role, found.columns.get(leaf)) for role, leaf in zip(record, leaves, strict=True))
    best = {role: (column, count) for (role, column), count in reversed(counts.most_common())}
    assert len({column for column, _ in best.values()}) == len(best)
    return sum(count for _, count in best.values()) / counts.total()


@both
@pytest.mark.parametrize(("turn", "trouble"), list(enumerate(TROUBLES)))
def test_captions_bound_the_records_and_give_their_columns(turn, trouble, method):
    site, records = alike_site(JOINS[turn % len(JOINS)], CAPTIONED[turn % len(CAPTIONED)], trouble, 0)
    found = site.solve(method)
    assert f_of(site, found, records) == 1
    assert share_in_own_column(site, found, records) >= (0.85 if trouble == "failed" else 0.97)


@both
def test_each_solver_beats_its_published_form_and_needs_the_evidence(method):
    site, records = alike_site("lines", "terms", "failed", 1)
    default, literal, blind = site.solve(method), site.solve(method, True), site.solve(f"{method}-no-evidence")
    assert f_of(site, default, records) == 1
    assert f_of(site, literal, records) < 0.95
    assert f_of(site, blind, records) < 0.7


@both
def test_without_captions_a_failed_pages_record_is_bounded_by_its_neighbours_pages(method):
    site, records = alike_site("lines", "bare", "failed", 0)
    assert site.gather().whole.columns is None
    found = [values_of(site.page, span) for span in site.solve(method).spans]
    assert all([*record.values()] in found for record in records[2::5])


@pytest.mark.parametrize("method", ["auto", "csp", "hmm"])
def test_cuts_that_no_page_can_settle_get_a_warning(method):
    site, _ = alike_site("lines", "terms", "none", 0)
    for number in range(303, 309):
        del site._pages[f"/deed/{number}"]
    assert lists_of(site.page, method, site)[0].confidence < WARNED


def test_solvers_that_disagree_lower_the_confidence_of_auto(monkeypatch):
    site, _ = alike_site("lines", "terms", "none", 0)
    assert lists_of(site.page, "auto", site)[0].confidence > WARNED
    segment = lerman.segment

    def with_one_cut_moved(problem, method, *rest):
        found = segment(problem, method, *rest)
        one, other, *others = found.spans
        moved = (Span(one.start, one.stop + 1), Span(other.start + 1, other.stop), *others)
        return replace(found, spans=moved) if method == "csp" else found

    monkeypatch.setattr(lerman, "segment", with_one_cut_moved)
    assert lists_of(site.page, "auto", site)[0].confidence < WARNED


def test_auto_reads_every_page_of_a_long_list_that_needs_them():
    site, records = alike_site("lines", "rows", "none", 0, count=45)
    assert f_of(site, lists_of(site.page, "auto", site)[0], records) == 1


@pytest.mark.parametrize("method", ABLATIONS)
def test_each_ablation_runs_by_name(method):
    site, _ = alike_site("lines", "terms", "none", 0, count=6)
    found = site.solve(method)
    assert (found.method, bool(found.spans), found.warnings) == (method, True, ())
