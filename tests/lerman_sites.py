"""Invented sites in memory, for the tests of the methods that read detail pages."""

import random

from segmenter.errors import FetchError
from segmenter.page import Page, Span
from segmenter.page.tokens import TokenType
from segmenter.pipeline.reading.details import DetailPages
from segmenter.settings import Settings
from segmenter.solvers import lerman
from segmenter.solvers.problem import Problem
from segmenter.templates.evidence.extracts import Extract

HOST = "https://people.example.org"
FIRST = "Ada Bram Cleo Dov Edda Finn Greta Hugo Ines Joris Kaia Lev Mina Noor Otto Pia Quin Rhea Sven Tova".split()
LAST = "Alder Birch Cole Dunn Eames Frost Gale Hart Ives Jory Kemp Lowe Marsh Nash Orr Pike Quill Reed Shaw".split()
TOWNS = "Ashmere Dunlow Elmstow Kelby".split()


def framed(body):
    menu = "".join(f'<li><a href="/{name.lower()}">{name}</a></li>' for name in ("Home", "Help", "About", "Terms"))
    return f"<html><body><nav><ul>{menu}</ul></nav><div>{body}</div><footer>Open every day</footer></body></html>"


def people(count, seed=0):
    rng = random.Random(seed)
    return [
        {
            "url": f"/person/{seed * 10_000 + number}",
            "name": f"{FIRST[(number + 7 * seed) % len(FIRST)]} {LAST[(number + seed) % len(LAST)]}",
            "street": f"{number + 11 + 100 * seed} {rng.choice(LAST)} Road",
            "town": rng.choice(TOWNS),
            "phone": f"555-{1000 + 7 * number + seed}",
        }
        for number in range(count)
    ]


def detail_pages(rows, template="<h1>{name}</h1><p>{street}</p><p>{town}</p><p>Call {phone}</p>"):
    return {row["url"]: framed(template.format(**row)) for row in rows}


def table(rows):
    row = '<tr><td><a href="{url}">{name}</a></td><td>{street}</td><td>{town}</td><td>{phone}</td></tr>'
    return f"<table>{''.join(row.format(**values) for values in rows)}</table>"


def texts_of(rows):
    return ["{name} {street} {town} {phone}".format(**row) for row in rows]


class MemorySite:
    """A list page and the pages behind it, by path. It follows any link on its host, and notes each request."""

    def __init__(self, body, pages, sibling=None):
        self.page = Page(framed(body), f"{HOST}/search")
        self.sibling = sibling and Page(framed(sibling), f"{HOST}/search?page=2")
        self.requests = []
        self._pages = pages

    def may_follow(self, url):
        return url.startswith(HOST)

    def fetch_many(self, urls, check=None, at_hand=None):
        for url in urls:
            self.requests.append(path := url.removeprefix(HOST))
            yield url, Page(self._pages[path], url) if path in self._pages else FetchError(f"{url}: 404")

    def problem(self, literal=False, links=None, **settings):
        details = DetailPages(self, Settings())
        return Problem(self.page, details, Settings(**settings), literal, links, sibling=lambda: self.sibling)

    def gather(self, literal=False):
        return lerman.evidence_for(self.problem(literal))

    def solve(self, method="csp", literal=False, **settings):
        return lerman.segment(self.problem(literal, **settings), method)

    def texts(self, method="csp", literal=False):
        return [self.page.text(*span) for span in self.solve(method, literal).spans]


def extracts_of(observations, weights=None, types=None):
    """Extracts from the pages that show each. Those given as one dict, of positions by page, have one wording."""
    wordings = {}
    return [
        Extract(
            Span(i, i + 1),
            str(i),
            tuple(sorted(pages)),
            weights[i] if weights else 1,
            types[i] if types else TokenType.HTML,
            wordings.setdefault(id(pages), len(wordings)) if isinstance(pages, dict) else -1,
            pages if isinstance(pages, dict) else {},
        )
        for i, pages in enumerate(observations)
    ]
