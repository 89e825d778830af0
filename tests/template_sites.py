"""One invented catalogue in several layouts, for the tests of site templates."""

from functools import cache

from samples import ORIGIN, WORDS, framed, title

import segmenter


def values(number):
    return {
        "url": f"/item/{number}",
        "title": title(number),
        "maker": f"{WORDS[(number * 5 + 1) % 16].title()} Works",
        "town": f"{WORDS[(number * 3 + 2) % 16].title()}ton",
        "price": f"${10 + number}.50",
    }


LINK = '<a href="{url}">{title}</a>'
HEADER = "<tr><th>Lamp</th><th>Maker</th><th>Town</th><th>Price</th></tr>"
# What stands around the records, and one record.
LAYOUTS = {
    "cards": (
        '<div id="results">{}</div>',
        f'<div class="card"><h3>{LINK}</h3><p class="maker">{{maker}}</p><p class="town">{{town}}</p>'
        '<p class="price">{price}</p></div>',
    ),
    "table": (
        f"<table>{HEADER}{{}}</table>",
        f"<tr><td>{LINK}</td><td>{{maker}}</td><td>{{town}}</td><td>{{price}}</td></tr>",
    ),
    "plain": ("<ol>{}</ol>", f"<li><h3>{LINK}</h3><div>{{maker}}</div><div>{{town}}</div><div>{{price}}</div></li>"),
    "siblings": ("<dl>{}</dl>", f"<dt>{LINK}</dt><dd>{{maker}}</dd><dd>{{town}}</dd><dd>{{price}}</dd>"),
    "two rows": (
        '<table class="hits">{}<tr><td colspan="2">Prices include tax</td></tr></table>',
        f'<tr class="top"><td>{LINK}</td><td>{{price}}</td></tr><tr><td>{{maker}}</td><td>{{town}}</td></tr>',
    ),
    "flat": (
        '<div id="results">{}<p>Prices include tax</p></div>',
        f"{LINK}<br>Maker: {{maker}}<br>Town: {{town}}<br>Price: {{price}}<br><br>",
    ),
    "text first": ('<div id="results">{}</div>', f"{{maker}}<br>{LINK}<br>{{town}}<br>{{price}}<hr>"),
}


def body(layout, numbers):
    around, record = LAYOUTS[layout]
    return "<h1>Lamps</h1>" + around.format("\n".join(record.format(**values(number)) for number in numbers))


def html(layout, numbers, after=""):
    return framed(body(layout, numbers) + after)


def page(markup):
    return segmenter.Page(markup, f"{ORIGIN}/search")


@cache
def learned(layout):
    return segmenter.learn(page(html(layout, range(8))))


def rows(markup, template):
    """Each record's values, in no order: their columns' names are not these tests' concern."""
    result = segmenter.extract(page(markup), template=template)
    return [{*record.fields.values(), record.detail_url} - {""} for record in result]


def expected(numbers):
    return [{ORIGIN + value if name == "url" else value for name, value in values(n).items()} for n in numbers]
