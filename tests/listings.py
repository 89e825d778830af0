"""Invented list pages: one frame, and records in whatever markup a test asks for."""

import random
from dataclasses import dataclass

from segmenter.errors import FetchError
from segmenter.page import Page
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.result_page import ResultPage, View
from segmenter.solvers.methods import find_lists
from segmenter.web.http.messages import Request

ORIGIN = "https://harbour.example.org"
URL = f"{ORIGIN}/browse"
_WORDS = (
    "amber birch cobalt dune ember fern gorse heron inlet juniper kelp larch moss nettle osprey plover quartz reed "
    "sedge teal umber vetch willow yarrow anchor beacon cairn drift estuary furrow gable harrow"
).split()
_TOWNS = "Ashwick Brindle Corley Dunmere Elmsgate Farrow Glenholt".split()
MENU = "".join(f'<li><a href="/{word.lower()}">{word}</a></li>' for word in "Home Browse News Help Contact".split())
SUBJECTS = "".join(f'<li><a href="/subject/{word}">{word.title()}</a> ({len(word) * 7})</li>' for word in _WORDS[:14])


@dataclass(frozen=True)
class Item:
    number: int
    title: str
    town: str
    price: str
    blurb: str

    @property
    def href(self):
        return f"/item/{4100 + 37 * self.number}"

    @property
    def link(self):
        return f'<a href="{self.href}">{self.title}</a>'


def items(count, seed=0):
    chance = random.Random(seed)
    return [
        Item(
            seed * 1000 + number,
            " ".join(chance.sample(_WORDS, chance.randint(2, 4))).title(),
            chance.choice(_TOWNS),
            f"£{chance.randint(4, 90)}.{chance.randint(10, 99)}",
            " ".join(chance.sample(_WORDS, chance.randint(6, 14))).capitalize() + ".",
        )
        for number in range(count)
    ]


def card(item, classes="item"):
    return (
        f'<div class="{classes}"><h3>{item.link}</h3><span class="town">{item.town}</span> '
        f'<span class="price">{item.price}</span></div>'
    )


def row(item):
    return f"<tr><td>{item.link}</td><td>{item.town}</td><td>{item.price}</td></tr>"


def framed(content, aside=""):
    side = f"<aside><h2>Subjects</h2><ul>{aside}</ul></aside>" if aside else ""
    return (
        f'<html><body><header><a href="/">Harbour Stores</a></header><nav><ul>{MENU}</ul></nav>'
        f'<div id="content">{content}</div>{side}'
        '<footer><p><a href="/about">About us</a> | <a href="/terms">Terms</a></p><p>Open daily</p></footer>'
    )


def page_of(content, aside="", url=URL):
    return Page(framed(content, aside), url)


def shown(markup):
    """The text that a piece of markup shows, as a record's text would have it."""
    return Page(f"<table>{markup}</table>" if markup.startswith(("<tr", "<td")) else f"<div>{markup}</div>").text()


class FakeSite:
    """Has these bodies, by path, in the common frame."""

    def __init__(self, bodies=()):
        self.bodies = {ORIGIN + path: body for path, body in dict(bodies).items()}
        self.requested = []

    def may_follow(self, url):
        return url.startswith(ORIGIN)

    def fetch_many(self, urls, check=None, at_hand=None):
        for url in urls:
            self.requested.append(url)
            yield url, Page(framed(self.bodies[url]), url) if url in self.bodies else FetchError(f"{url}: 404")


def problem_of(page, site=None, **arguments):
    return ResultPage.of(Request(page.url), page, site or FakeSite(), Query(page, **arguments), View()).problem()


def lists_of(page, method="tree", site=None, **arguments):
    return find_lists(problem_of(page, site, **arguments), method)


def texts_of(page, method="auto", **arguments):
    """Of the records of the best list."""
    problem = problem_of(page, **arguments)
    return [problem.page.text(*span) for span in find_lists(problem, method)[0].spans]
