"""Generated lists of flat text, in which the detail pages must tell where a record ends."""

import random

from lerman_sites import FIRST, LAST, TOWNS, MemorySite, framed

JOINS = {
    "lines": ("<div>{}</div>", "{}", "<br>"),
    "paragraphs": ("<div>{}</div>", "<p>{}</p>", ""),
    "items": ("<ul>{}</ul>", "<li>{}</li>", ""),
    "rows": ("<table>{}</table>", "<tr><td>{}</td></tr>", ""),
    "cells": ("<table><tr>{}</tr></table>", "<td>{}</td>", ""),
    "pre": ("<pre>{}</pre>", "{}", "\n"),
    "bullets": ("<p>{}</p>", "{}", " • "),
    "slashes": ("<p>{}</p>", "{}", " / "),
}
FAULTS = (
    "none",
    "optional",
    "first optional",
    "last optional",
    "failed",
    "misspelt",
    "apart",
    "unlinked",
    "headings",
    "more",
)
TRADES = "Cooper Glazier Farrier Thatcher Saddler Miller".split()


def flat_site(join, fault, seed, count=12):
    """The site, and the values of each record."""
    chance = random.Random(f"{join}{fault}{seed}")
    names = chance.sample([f"{first} {last}" for first in FIRST for last in LAST], min(count, 300))
    kinds = ["name", *chance.sample(["street", "town", "phone", "trade", "fee"], chance.randint(2, 4))]
    linked = chance.choice(kinds)
    optional = {"first optional": kinds[0], "last optional": kinds[-1], "none": None}.get(
        fault, chance.choice(kinds[1:])
    )
    holder, value, between = JOINS[join]
    parts, records, pages, links = [], [], {}, []
    for number in range(count):
        row = {
            "name": names[number % len(names)],
            "street": f"{number * 7 + 11} {chance.choice(LAST)} Road",
            "town": chance.choice(TOWNS),
            "phone": f"555-{1000 + 37 * number}",
            "trade": chance.choice(TRADES),
            "fee": f"£{20 + 3 * number}.{chance.randint(10, 99)}",
        }
        row = {kind: row[kind] for kind in kinds if kind == linked or kind != optional or chance.random() > 0.3}
        url = f"/entry/{700 + number}"
        has_link = fault != "apart" and (fault != "unlinked" or number % 5 != 2)
        shown = [
            f'<a href="{url}">{text}</a>' if kind == linked and has_link and fault != "more" else text
            for kind, text in row.items()
        ]
        shown += [f'<a href="{url}">More</a>'] * (fault == "more")
        is_headed = fault == "headings" and number % 4 == 0 and join in ("lines", "paragraphs")
        parts.append(f"<h3>Ward {'ABCD'[number // 4 % 4]}</h3>" * is_headed + between.join(map(value.format, shown)))
        records.append([*row.values(), *["More"] * (fault == "more")])
        links.append(f'<a href="{url}">[{number + 1}]</a>')
        facts = {
            kind: text[::-1] if fault == "misspelt" and chance.random() < 0.2 else text for kind, text in row.items()
        }
        if fault != "failed" or number % 4 != 1:
            pages[url] = framed("".join(f"<h4>{kind.title()}</h4><p>{text}</p>" for kind, text in facts.items()))
    body, row_of_links = holder.format(between.join(parts)), f"<p>{' '.join(links)}</p>" * (fault == "apart")
    return MemorySite("<h1>Register</h1>" + (body + row_of_links if seed % 2 else row_of_links + body), pages), records


def values_of(page, span):
    return [leaf.text for leaf in page.leaves[span.start : span.stop] if leaf.text not in ("•", "/")]
