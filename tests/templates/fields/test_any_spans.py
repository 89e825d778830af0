"""Whatever the page and however wrong its spans, there is a table, and its texts are the page's."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st
from tabulating import Shelf, rows_of, table

from segmenter.page import Page, Span
from segmenter.pipeline.reading.tabulating import Tabulator

PIECES = [
    *"<div> </div> <p> <li> <ul> </ul> <b> </b> <h3> </h3> <br> <table> </table> <tr> <td> <th> <dt> <dd> </a>".split(),
    *["<td colspan=2>", "<td rowspan=2>", "<span class=price>", "</span>", "<a href=/item/1>", "<a href=/item/2>"],
    *["<a href=#>", "<img src=a.jpg>", "<img src=b.jpg alt=B>", "<button>", "</button>", "<mark>", "</mark>"],
    *["Price:", "Size: 4", "$", "12", ".50", " - ", ",", ":", "(", ")", "by", "oak ", "Tin lantern…", "long text " * 9],
]
markup = st.lists(st.sampled_from(PIECES), min_size=4, max_size=60).map(lambda pieces: "x" + "".join(pieces))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(markup, min_size=2, max_size=2), st.sets(st.integers(0, 30), min_size=2))
def test_any_spans_give_rows_of_the_pages_text(pages, cuts):
    tabulator = Tabulator()
    shelf = Shelf({"/item/1": pages[0], "/item/2": pages[1]})
    for html in pages:
        page = Page(html)
        spans = tuple(Span(*pair) for pair in pairwise(sorted({min(cut, len(page.leaves)) for cut in cuts})))
        rows = rows_of(html, spans, tabulator=tabulator, shelf=shelf)
        assert len(rows) == len(spans)
        names = [*tabulator.columns, *tabulator.detail_columns, "detail_url", "page_url"]
        assert len(set(names)) == len(names)
        for row in rows:
            assert set(row.cells) <= set(tabulator.columns)
            for name, cell in row.cells.items():
                assert cell.value
                if cell.source == "text" and name != "other":
                    assert cell.value.replace(" ", "") in page.text(cell.leaves[0], cell.leaves[-1] + 1).replace(
                        " ", ""
                    )


def test_deep_records():
    html = "".join(f"<section>{'<div>' * 1900}<h3>Peg {n}</h3><p>${n}</p>{'</div>' * 1900}</section>" for n in (1, 2))
    assert table(html, "section") == {"title": ["Peg 1", "Peg 2"], "price": ["$1", "$2"]}


def test_a_very_wide_table_loses_no_column():
    def row(tag, prefix, width):
        return f"<tr class={tag}>" + "".join(f"<{tag}>{prefix}{n}" for n in range(width))

    found = table(f"<table>{row('th', 'c', 400)}{row('td', 'a', 400)}{row('td', 'b', 399)}</table>", "tr.td")
    assert len(found) == 400
    assert (found["c398"], found["c399"]) == (["a398", "b398"], ["a399", ""])
