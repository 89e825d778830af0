"""Generated lists whose values all look the same, and are optional at both ends. Only the detail pages can cut them."""

import random

from flat_sites import JOINS
from lerman_sites import FIRST, LAST, MemorySite, framed

ROLES = ("Owner", "Tenant", "Agent", "Surveyor", "Witness", "Notary")
FACTS = {
    "terms": ("<dl>{}</dl>", "<dt>{}</dt><dd>{}</dd>"),
    "rows": ("<table>{}</table>", "<tr><th>{}</th><td>{}</td></tr>"),
    "bold": ("{}", "<p><b>{}:</b> {}</p>"),
    "lines": ("<p>{}</p>", "{}: {}<br>"),
    "classes": ("{}", '<p class="{}">{}</p>'),
    "bare": ("{}", "<p>{1}</p>"),
}
TROUBLES = ("none", "misspelt", "failed", "apart", "unshown", "shuffled", "titled", "stressed")


def alike_site(join, facts, trouble, seed, count=14):
    """The site, and each record's values by role."""
    rng = random.Random(f"{join}{facts}{trouble}{seed}")
    roles = ROLES[: rng.choice((4, 5, 5, 6))]
    linked, shown = roles[len(roles) // 2 - rng.randint(0, 1)], list(roles)
    if trouble == "unshown":
        shown.remove(roles[-2] if roles[-2] != linked else roles[1])
    if trouble == "shuffled":
        rng.shuffle(shown)
    holder, value, between = JOINS[join]
    if trouble == "stressed":  # the link is a heading, as if it opened its record
        holder, value, between = JOINS["paragraphs"]
    records, values, links, pages = [], [], [], {}
    for number in range(count):
        kept = (role for role in roles if role == linked or role not in shown or rng.random() < 0.65)
        records.append(record := {role: f"{rng.choice(FIRST[:14])} {rng.choice(LAST[:14])}" for role in kept})
        url = f"/deed/{300 + number}"
        links.append(f'<a href="{url}">{number + 1}</a>')
        for role, name in record.items():
            is_link = role == linked and trouble != "apart"
            markup = "<h3>{}</h3>" if is_link and trouble == "stressed" else value
            values.append(markup.format(f'<a href="{url}">{name}</a>' if is_link else name))
        spelt = {role: record[role] for role in shown if role in record}
        if trouble == "misspelt":
            spelt |= {role: name[:1] + name[2:] for role, name in spelt.items() if rng.random() < 0.15}
        title = record[linked] if trouble == "titled" else "Deed"
        if trouble != "failed" or number % 5 != 2:
            around, fact = FACTS[facts]
            pages[url] = framed(
                f"<h1>{title}</h1>" + around.format("".join(fact.format(*own) for own in spelt.items()))
            )
    row_of_links = f"<p>{' '.join(links)}</p>" if trouble == "apart" else ""
    return MemorySite(f"<h1>Deeds</h1>{holder.format(between.join(values))}{row_of_links}", pages), records
