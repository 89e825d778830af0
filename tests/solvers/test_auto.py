"""How `auto` uses detail pages. The ranking is given, so that each test starts from a known doubt."""

from dataclasses import replace

import pytest
from listings import SUBJECTS, FakeSite, card, items, lists_of, page_of, shown

from segmenter.cues.status.notices import Notices
from segmenter.page import Segmentation, Span
from segmenter.solvers import lerman, methods
from segmenter.solvers.choose import combine_with_hmm
from segmenter.solvers.tree.ranking import Proposal, Ranking

STOCK, OFFERS, EVENTS = items(10), items(12, seed=1), items(8, seed=2)
OFFER_BOX = f'<div class="offers">{"".join(card(item, "offer") for item in OFFERS)}</div>'
PAGE = page_of("".join(map(card, STOCK)) + OFFER_BOX + "".join(card(item, "event") for item in EVENTS), SUBJECTS)


def details_of(things, extra=""):
    return {item.href: f"<h1>{item.title}</h1><p>{item.town}</p><p>{item.price}</p>{extra}" for item in things}


def spans_of(name):
    return tuple(Span(node.start, node.stop) for node in PAGE.nodes if node.classes == [name])


def segment_auto(page, site):
    return lists_of(page, "auto", site)


def no_opinion():
    return Segmentation((), "hmm")


@pytest.fixture
def choose(monkeypatch):
    def run(bodies, probabilities, presence=0.99, solver=no_opinion):
        proposals = tuple(Proposal(spans_of(name), probability) for name, probability in probabilities.items())
        monkeypatch.setattr(methods, "rank", lambda *_: Ranking(proposals, presence, Notices()))
        site = FakeSite(bodies)
        monkeypatch.setattr(lerman, "consult", lambda *_, **__: solver())
        return segment_auto(PAGE, site), site.requested

    return run


def test_nothing_is_fetched_when_the_tree_is_sure():
    site = FakeSite(details_of(STOCK))
    lists = segment_auto(page_of("".join(map(card, STOCK))), site)
    assert (len(lists[0].spans), lists[0].method, site.requested) == (10, "tree", [])


def test_two_records_are_found_beside_menus_that_the_fast_path_prefers():
    shelves = "".join(
        f'<li><a href="/shelf/{item.number}">{item.title}</a> ({item.number})</li>' for item in items(90, 3)
    )
    page = page_of(f"<h1>Search</h1><p>2 results</p>{''.join(map(card, STOCK[:2]))}", shelves)
    lists = segment_auto(page, FakeSite({}))
    assert [page.text(*span) for span in lists[0].spans] == [shown(card(item)) for item in STOCK[:2]]


def test_five_pages_at_most_overturn_a_box_that_every_page_has(choose):
    bodies = details_of(STOCK + OFFERS, OFFER_BOX)
    lists, requested = choose(bodies, {"offer": 0.6, "item": 0.25, "event": 0.1})
    assert lists[0].spans == spans_of("item")
    assert lists[0].confidence >= 0.9
    assert len(requested) == 5


def test_pages_that_repeat_nothing_of_their_records_count_against_a_list(choose):
    bodies = details_of(STOCK) | {item.href: "<h1>Sign up for our newsletter</h1>" for item in OFFERS}
    assert choose(bodies, {"offer": 0.6, "item": 0.35})[0][0].spans == spans_of("item")


def test_pages_that_fail_change_nothing(choose):
    lists, requested = choose({}, {"offer": 0.55, "item": 0.4})
    assert requested
    assert (lists[0].spans, lists[0].confidence) == (spans_of("offer"), pytest.approx(0.55 * 0.99))


def test_related_items_are_no_list_when_their_pages_have_such_a_box_too(choose):
    box = f'<div class="offers">{"".join(card(item, "offer") for item in items(12, seed=9))}</div>'
    lists, _ = choose(details_of(OFFERS, box), {"offer": 0.95}, presence=0.8)
    assert not lists[0].spans
    assert lists[1].spans == spans_of("offer")


def test_detail_pages_rescue_a_list_that_the_tree_would_withhold(choose):
    assert choose({}, {"item": 0.9}, presence=0.3)[0][0].spans == ()
    assert choose(details_of(STOCK), {"item": 0.9}, presence=0.3)[0][0].spans == spans_of("item")


@pytest.mark.parametrize(("confidence", "method"), [(0.95, "hmm"), (0.05, "tree")])
def test_the_solver_takes_over_where_the_links_are_good_and_the_markup_is_not(choose, confidence, method):
    solved = Segmentation(spans_of("item")[:-1], "hmm", confidence)
    lists, _ = choose(details_of(STOCK), {"item": 0.1}, solver=lambda: solved)
    assert lists[0].method == method
    assert spans_of("item") in [found.spans for found in lists]


def test_a_solver_that_had_no_detail_pages_does_not_overrule_the_ranker():
    ranked = Segmentation(spans_of("item"), "tree", 0.8)
    solved = Segmentation(spans_of("offer"), "hmm", 0.97)
    blind = replace(solved, warnings=("none of the detail pages could be read",))
    chosen = [combine_with_hmm(PAGE, [ranked], one, 1.0, True)[0].method for one in (solved, blind)]
    assert chosen == ["hmm", "tree"]
