"""An invented register of permits, with lists beside its results, inside them and on their own pages."""

import random

from listings import MENU, SUBJECTS, items

AUTHORS = "Ada Quill,Bo Marsh,Cy Reed,Di Fenn,Ed Lowe".split(",")
NOTICES = [(item.title, f"2024-0{n + 1}-1{n}") for n, item in enumerate(items(4, 70))]


def payments_of(item, count):
    rng = random.Random(item.number)
    return [
        (f"2023-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}", rng.choice(AUTHORS), f"£{rng.randint(5, 900)}.50")
        for _ in range(count)
    ]


def table(rows, header=("Date", "Payee", "Amount"), foot=""):
    head = "".join(f"<th>{name}</th>" for name in header)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody>{foot}</table>" if rows else "<p>None yet.</p>"


def blocks(rows):
    one = '<div class="entry"><span class="date">{}</span> <b class="payee">{}</b><div class="amount">{}</div></div>'
    return f'<div class="entries">{"".join(one.format(*row) for row in rows)}</div>'


def bullets(rows):
    entries = "".join("<li><time>{}</time> <span>{}</span> <em>{}</em></li>".format(*row) for row in rows)
    return f"<ul>{entries}</ul>" if rows else "<ul><li>None yet.</li></ul>"


def notices(rows=NOTICES):
    entries = "".join(f'<li><a href="/notice/{date}">{title}</a> <time>{date}</time></li>' for title, date in rows)
    return f"<section><h2>Public notices</h2><ul>{entries}</ul></section>"


def framed(title, content, aside=""):
    return (
        f'<html lang="en-GB"><body><header><nav><ul>{MENU}</ul></nav></header><main><h1>{title}</h1>{content}</main>'
        f"<aside><h2>Subjects</h2><ul>{SUBJECTS}</ul>{aside}</aside><footer>Harbour council</footer></body></html>"
    )


def card(item, inside=""):
    return (
        f'<div class="permit"><h3>{item.link}</h3><span class="town">{item.town}</span> '
        f'<span class="price">{item.price}</span>{inside}</div>'
    )


def site(counts, size=5, *, in_record=None, on_page=None, aside=""):
    """The routes, and the payments that a child table should have. `counts` has a number of them for each permit."""
    permits = items(len(counts), 3)
    paid = [payments_of(item, count) for item, count in zip(permits, counts, strict=True)]
    routes = {}
    for item, rows in zip(permits, paid, strict=True):
        facts = f"<dl><dt>Officer</dt><dd>Officer {item.number}</dd><dt>Works</dt><dd>{item.blurb}</dd></dl>"
        routes[item.href] = framed(item.title, facts + (on_page(item, rows) if on_page else ""), aside)
    cards = [card(item, in_record(rows) if in_record else "") for item, rows in zip(permits, paid, strict=True)]
    for number, start in enumerate(range(0, len(cards), size), 1):
        more = f'<p><a href="/permits?page={number + 1}">Next</a></p>' if start + size < len(cards) else ""
        listed = f'<div class="results">{"".join(cards[start : start + size])}</div>{more}'
        routes["/permits" if number == 1 else f"/permits?page={number}"] = framed("Permits", listed, aside)
    return routes, [(str(number), *row) for number, rows in enumerate(paid, 1) for row in rows]
