"""Tables from invented pages whose records are given, so that only the columns are under test."""

from segmenter.errors import InputError
from segmenter.page import Page, Segmentation, Span
from segmenter.pipeline.reading.details import DetailPages
from segmenter.pipeline.reading.tabulating import Tabulator, with_links
from segmenter.settings import Settings

SITE = "https://shop.example.org"
NAMES = ["Cedar stool", "Tin lantern", "Reed basket", "Slate coaster", "Felt slippers", "Horn spoon"]


class Shelf:
    """Detail pages by path. Notes what is asked for."""

    def __init__(self, pages=None):
        self.html = pages or {}
        self.asked = []

    def may_follow(self, url):
        return url.startswith(SITE)

    def fetch_many(self, urls, check=None, at_hand=None):
        for url in urls:
            self.asked.append(url)
            html = self.html.get(url.removeprefix(SITE))
            yield url, Page(html, url) if html else InputError(f"{url} is missing")


def spans_of(page, selector, siblings=1):
    """A span for each match, or for each run of so many matches."""
    nodes = page.elements.select(selector)
    return tuple(Span(nodes[at].start, nodes[at + siblings - 1].stop) for at in range(0, len(nodes), siblings))


def rows_of(html, selector="li", *, siblings=1, tabulator=None, shelf=None):
    page = Page(html, f"{SITE}/list")
    spans = spans_of(page, selector, siblings) if isinstance(selector, str) else selector
    tabulator, found = tabulator or Tabulator(), Segmentation(spans, "tree")
    if shelf is None or not spans:
        return tabulator.rows(page, found)
    details = DetailPages(shelf, Settings())
    rows = tabulator.list_rows(page, with_links(page, found, None), details, with_details=True)
    tabulator.add_details(page, spans, rows, details)
    return rows


def by_column(rows):
    """Each column's values, with "" for a gap."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row[name].value if name in row else "" for row in rows] for name in names}


def table(html, selector="li", **options):
    return by_column([row.cells for row in rows_of(html, selector, **options)])


def items(*bodies):
    """A list whose records each have a linked title and then this markup."""
    cards = (f'<li><h3><a href="/item/{n}">{NAMES[n]}</a></h3>{body}</li>' for n, body in enumerate(bodies))
    return f"<ul>{''.join(cards)}</ul>"


def columns(*bodies):
    """The table of `items`, less its titles."""
    found = table(items(*bodies), "body > ul > li")
    assert found.pop("title") == NAMES[: len(bodies)]
    return found
