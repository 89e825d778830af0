"""Detail links, the template and main slot, and what counts as evidence."""

import pickle
from itertools import pairwise

import pytest
from lerman_sites import HOST, MemorySite, detail_pages, framed, people, table, texts_of

from segmenter.pipeline.reading.details import DetailPages
from segmenter.settings import Settings
from segmenter.solvers.probing import search_links
from segmenter.templates.evidence.observing import UNIQUE
from segmenter.templates.links.groups import named_links
from segmenter.templates.links.ranking import Candidate

ROWS = people(8)
URLS = tuple(HOST + row["url"] for row in ROWS)
MENU = {f"/{name}": framed(f"<h1>{name}</h1>") for name in ("home", "help", "about", "terms")}


def with_cell(cell, rows=ROWS):
    row = f'<tr><td>{cell}</td><td><a href="{{url}}">{{name}}</a></td><td>{{street}}</td></tr>'
    return f"<table>{''.join(row.format(**values) for values in rows)}</table>"


def pages_of(site, text, literal=False):
    return next((extract.pages for extract in site.gather(literal).extracts if extract.text == text), None)


def test_a_clear_list_costs_no_request_but_for_its_detail_pages():
    site = MemorySite(table(ROWS), detail_pages(ROWS) | MENU)
    assert site.gather().urls == URLS
    assert sorted(site.requests) == sorted(row["url"] for row in ROWS)
    assert site.solve().confidence > 0.9


@pytest.mark.parametrize(
    "cell",
    [
        '<a href="{url}/delete">{name}</a>',
        '<a href="/x?id={phone}">Add to basket</a>',
        '<a href="/x?id={phone}"><img src="bin.png"></a> <a href="/x?id={phone}">Delete</a>',
        '<a href="/x/{phone}" data-method="post">{name} of {street}</a>',
    ],
)
@pytest.mark.parametrize("pages", [detail_pages(ROWS), {}], ids=["pages come", "pages fail"])
def test_a_link_that_acts_is_never_requested(cell, pages):
    site = MemorySite(with_cell(cell), pages)
    assert site.gather().urls == URLS
    assert not [path for path in site.requests if path.startswith("/x") or "delete" in path]


def test_where_most_links_of_a_column_act_the_rest_are_not_requested_either():
    rows = [{**row, "label": "Delete" if number > 2 else f"Drop {row['name']}"} for number, row in enumerate(ROWS)]
    site = MemorySite(with_cell('<a href="/x/{phone}">{label}</a>', rows), {})
    site.gather()
    assert site.requests
    assert not [path for path in site.requests if path.startswith("/x")]


def test_a_basket_button_that_leads_to_the_detail_page_does_not_hide_it():
    assert MemorySite(with_cell('<a href="{url}">Add to basket</a>'), detail_pages(ROWS)).gather().urls == URLS


def after_probing(site):
    """The links that win, if the list page alone favours those of the first cell."""
    candidates = [
        Candidate(named_links(site.page, f"td:nth-child({n}) a"), probability)
        for n, probability in ((1, 0.8), (2, 0.2))
    ]
    return tuple(
        link.url for link in search_links(site.page, candidates, DetailPages(site, Settings()))[0].candidate.links
    )


def test_links_that_lead_to_more_lists_lose_to_the_detail_links():
    cell = '<a href="/street/{phone}">Everyone who lives near {street}</a>'
    streets = {f"/street/{row['phone']}": framed(with_cell(cell, [row])) for row in ROWS}
    assert after_probing(MemorySite(with_cell(cell), detail_pages(ROWS) | streets)) == URLS


def test_links_whose_pages_do_not_repeat_the_record_lose_to_the_detail_links():
    maps = {f"/map/{row['phone']}": "<p>Loading the map</p>" for row in ROWS}
    site = MemorySite(with_cell('<a href="/map/{phone}">Show on a large map</a>'), detail_pages(ROWS) | maps)
    assert after_probing(site) == URLS


@pytest.mark.parametrize("body", ["", "<p>One line</p>", "<table>" + "<tr><td>Kelby<td>12" * 9])
@pytest.mark.parametrize("method", ["csp", "hmm"])
def test_a_menu_is_no_list(body, method):
    found = MemorySite(body, MENU).solve(method)
    assert not found.spans
    assert "no list with links to detail pages" in found.warnings[0]


def test_detail_pages_on_another_site_are_not_requested():
    rows = [{**row, "url": f"https://elsewhere.example.net{row['url']}"} for row in ROWS]
    site = MemorySite(table(rows), MENU)
    assert site.texts() == texts_of(rows)
    assert "allow_hosts" in site.solve().warnings[0]
    assert all(path.startswith("/") for path in site.requests)


def test_without_a_second_list_page_the_template_is_the_frame_of_the_detail_pages():
    site = MemorySite(table(ROWS), detail_pages(ROWS))
    evidence = site.gather(literal=True)
    template = [site.page.leaves[index].text for index in sorted(evidence.template)]
    assert template == ["Home", "Help", "About", "Terms", "Open every day"]
    assert site.page.text(*evidence.slot) == " ".join(texts_of(ROWS))


def test_a_second_list_page_adds_what_only_lists_show_and_captions_do_not_split_the_slot():
    def listing(rows):
        return f"<h1>Results</h1>{table(rows).replace('</a>', '</a><b>Lives at:</b>')}<p>Refine your search</p>"

    site = MemorySite(listing(ROWS), detail_pages(ROWS), sibling=listing(people(8, seed=1)))
    slot = site.page.text(*site.gather(literal=True).slot)
    assert slot.startswith(ROWS[0]["name"])
    assert slot.endswith(ROWS[-1]["phone"])
    assert slot.count("Lives at:") == len(ROWS)


def test_a_second_page_with_the_same_records_is_no_template():
    site = MemorySite(table(ROWS), detail_pages(ROWS), sibling=table(ROWS))
    assert site.texts(literal=True) == texts_of(ROWS)


def test_a_long_introduction_is_the_main_slot_only_as_published():
    body = f"<p>{'A long preface. ' * 200}</p><footer>Open every day</footer>{table(ROWS)}"
    site = MemorySite(body, detail_pages(ROWS))
    assert site.page.text(*site.gather(literal=True).slot).startswith("A long preface")
    assert site.texts() == texts_of(ROWS)


@pytest.mark.parametrize(
    ("listed", "shown", "text"),
    [
        ("Keeper of the Northern Ligh…", "Keeper of the Northern Lighthouse", None),
        ("HARBOUR MASTER", "Harbour master", None),
        ("Okafor, Chidi", "Chidi Okafor", None),
        ("Mc Kinnon", "McKinnon", None),
        ("Trade: cooper", "<b>Craft</b> cooper", None),
        ("Sea <mark>salt</mark> maker", "Sea salt maker", "Sea salt maker"),
        ("山田 太郎", "山田太郎", None),
    ],
)
def test_the_default_forgives_what_the_published_method_does_not(listed, shown, text):
    pages = detail_pages(ROWS)
    pages["/person/3"] = pages["/person/3"].replace("</h1>", f"</h1><p>{shown}</p>")
    site = MemorySite(table(ROWS).replace(ROWS[3]["phone"], listed), pages)
    assert pages_of(site, text or listed) == (3,)
    if listed.isascii():
        assert pages_of(site, text or listed, literal=True) is None


@pytest.mark.parametrize("literal", [False, True])
def test_only_whole_tokens_match_and_text_on_no_page_or_on_all_is_dropped(literal):
    body = (
        table(ROWS).replace(ROWS[1]["phone"], "Cal").replace(ROWS[2]["phone"], "Call").replace(ROWS[3]["phone"], "55")
    )
    site = MemorySite(body, detail_pages(ROWS))
    assert [pages_of(site, text, literal) for text in ("Cal", "Call", "55")] == [None] * 3
    assert pages_of(site, ROWS[4]["phone"], literal) == (4,)


def test_as_published_a_separator_ends_an_extract():
    body = table(ROWS).replace(ROWS[3]["phone"], f"Tel: {ROWS[3]['phone']} ~ evenings")
    site = MemorySite(body, detail_pages(ROWS))
    assert pages_of(site, ROWS[3]["phone"], literal=True) == (3,)
    assert site.texts(literal=True)[3].endswith("~ evenings")


def test_a_link_to_the_next_record_is_no_evidence():
    rows = [{**row, "next": after["url"], "at": after["street"]} for row, after in pairwise(ROWS)]
    pages = detail_pages(rows, '<h1>{name}</h1><p>{street}</p><p>Next: <a href="{next}">{at}</a></p>')
    site = MemorySite(table(ROWS), pages)
    assert pages_of(site, ROWS[3]["street"], literal=True) == (2, 3)
    assert pages_of(site, ROWS[3]["street"]) == (3,)


def test_a_value_in_the_menu_of_every_detail_page_still_marks_its_own_pages():
    pages = detail_pages(ROWS, "<aside>Ashmere Dunlow Elmstow Kelby</aside><h1>{name}</h1><p>{town}</p>")
    site = MemorySite(table(ROWS), pages)
    town = ROWS[0]["town"]
    assert pages_of(site, town, literal=True) is None
    assert pages_of(site, town) == tuple(number for number, row in enumerate(ROWS) if row["town"] == town)


def test_rare_text_weighs_more():
    extracts = MemorySite(table(ROWS), detail_pages(ROWS)).gather().extracts
    name, street, town = extracts[:3]
    assert name.weight > street.weight == UNIQUE > town.weight


def test_evidence_is_plain_data():
    evidence = MemorySite(table(ROWS), detail_pages(ROWS)).gather()
    assert pickle.loads(pickle.dumps(evidence)) == evidence
