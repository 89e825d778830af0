"""The sample sites, and small sites made on the spot."""

import json

from segmenter import sample_sites
from segmenter.evaluation.cases import load_cases

CASES = {case.name: case for case in load_cases(sample_sites.FOLDER / name for name in sample_sites.NAMES)}
FOLDERS = [case.saved.parent for case in CASES.values()]  # without `flat/`, on which methods fail
ORIGIN = "https://shop.example.org"
WORDS = "amber birch cedar delta ember fjord grove heath inlet juniper knoll larch meadow north orchard pine".split()


def url_of(name):
    return CASES[name].lists[0].url


def arguments_for(name):
    """The command line's way to name a sample site."""
    return [url_of(name), "--saved", str(CASES[name].saved)]


def framed(body):
    nav = '<nav><a href="/">Home</a> <a href="/help">Help</a> <a href="/about">About</a></nav>'
    return f"<!DOCTYPE html><title>Shop</title>{nav}<main>{body}</main><footer>Open daily</footer>"


def title(number):
    return f"{WORDS[number % 16].title()} {WORDS[number * 7 // 3 % 16]} lamp {100 + number}"


def card(number, extra=""):
    return (
        f'<li class="item"><h3><a href="/item/{number}">{title(number)}</a></h3>'
        f'<p class="maker">{WORDS[(number * 5 + 1) % 16].title()} Works</p>'
        f'<p class="price">${10 + number}.50</p>{extra}</li>'
    )


def listing(numbers, following=None, note="", extra=""):
    pager = f'<p class="pager"><a rel="next" href="{following}">Next</a></p>' if following else ""
    cards = "".join(card(number, extra) for number in numbers)
    return framed(f'<h1>Lamps</h1>{note}<ul class="results">{cards}</ul>{pager}')


def detail_pages(numbers):
    return {
        f"/item/{number}": framed(
            f"<h1>{title(number)}</h1><dl><dt>Price</dt><dd>${10 + number}.50</dd>"
            f"<dt>Stock</dt><dd>{number * 3} left</dd></dl>"
        )
        for number in numbers
    }


def save(folder, pages):
    """Write {path: html} as a saved site of ORIGIN."""
    folder.mkdir(exist_ok=True)
    index = {}
    for number, (path, html) in enumerate(pages.items()):
        (folder / f"{number}.html").write_text(html, encoding="utf-8")
        index[ORIGIN + path] = {"file": f"{number}.html", "content_type": "text/html; charset=utf-8"}
    (folder / "pages.json").write_text(json.dumps(index))
    return folder
