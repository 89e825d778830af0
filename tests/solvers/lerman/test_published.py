"""The method as published: only the detail pages decide."""

from collections import Counter

import pytest
from lerman_sites import HOST, MemorySite, detail_pages, people, table, texts_of

both = pytest.mark.parametrize("method", ["csp", "hmm"])

# Laid out like figures 1 and 2 of the paper: two namesakes who share a telephone, and a third with no street.
ENTRIES = [
    ["John Smith", "221 Washington Street", "New Holland, OH 43145", "(740) 335-5555"],
    ["John Smith", "221R Washington Avenue", "Washington Court House, OH 43160", "(740) 335-5555"],
    ["George W. Smith", "Findlay, OH 45840", "(419) 423-1212"],
]


def white_pages():
    lines = [[f'<a href="/entry/{n}">{name}</a>', *rest] for n, (name, *rest) in enumerate(ENTRIES)]
    pages = {f"/entry/{n}": f"<p>Listing</p><p>{'<br>'.join(entry)}</p>" for n, entry in enumerate(ENTRIES)}
    return MemorySite("<br>".join(line for entry in lines for line in entry), pages)


def test_the_worked_example_has_the_observations_of_figure_1():
    pages = [extract.pages for extract in white_pages().gather(literal=True).extracts]
    assert pages == [(0, 1), (0,), (0,), (0, 1), (0, 1), (1,), (1,), (0, 1), (2,), (2,), (2,)]


@both
def test_the_worked_example_comes_out_as_4_4_3(method):
    site = white_pages()
    found = site.solve(method, literal=True)
    assert found.diagnostics.records == (0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2)
    assert [span.stop - span.start for span in found.spans[:2]] == [4, 4]
    assert [site.page.text(*span) for span in found.spans[:2]] == [" ".join(entry) for entry in ENTRIES[:2]]
    assert found.detail_urls == tuple(f"{HOST}/entry/{n}" for n in range(3))


def test_the_worked_example_needs_no_relaxing():
    assert not white_pages().solve("csp", literal=True).diagnostics.relaxed


@both
def test_the_default_reads_the_worked_example_too(method):
    assert white_pages().texts(method) == [" ".join(entry) for entry in ENTRIES]


@both
def test_identical_detail_pages_destroy_the_result(method):
    rows = people(8)
    pages = detail_pages(rows)
    assert MemorySite(table(rows), pages).texts(method, literal=True) == texts_of(rows)
    found = MemorySite(table(rows), dict.fromkeys(pages, pages["/person/0"])).solve(method, literal=True)
    assert not found.spans
    assert "no text of the list is on some detail pages and not on others" in found.warnings[0]


@both
def test_the_evidence_decides_and_not_the_markup(method):
    rows = people(8)
    shifted = [{**row, "phone": before["phone"]} for before, row in zip([{"phone": ""}, *rows], rows, strict=False)]
    found = MemorySite(table(rows), detail_pages(shifted)).solve(method, literal=True)
    site = MemorySite(table(rows), {})
    assert site.page.text(*found.spans[3]).startswith(f"{rows[2]['phone']} {rows[3]['name']}")
    assert found.confidence < 0.5


@both
def test_text_without_evidence_joins_the_record_before_it(method):
    rows = people(6)
    pages = detail_pages(rows, "<h1>{name}</h1><p>{street}</p>")
    del pages["/person/3"]
    expected = texts_of(rows)
    expected[2:4] = [" ".join(expected[2:4])]
    site = MemorySite(table(rows), pages)
    assert site.texts(method, literal=True) == expected
    assert site.solve(method, literal=True).warnings[0].startswith("1 of 6 detail pages failed or gave no evidence")


def test_one_misleading_page_relaxes_the_csp():
    rows = people(8)
    pages = detail_pages(rows)
    pages["/person/1"] = pages["/person/1"].replace(rows[1]["street"], "")
    pages["/person/6"] = pages["/person/6"].replace("</h1>", f"</h1><p>{rows[1]['street']}</p>")
    site = MemorySite(table(rows), pages)
    solution = site.solve("csp", literal=True).diagnostics
    assert solution.relaxed
    assert Counter(solution.records)[None] == 1
    assert site.texts("csp", literal=True) == site.texts("hmm", literal=True) == texts_of(rows)
