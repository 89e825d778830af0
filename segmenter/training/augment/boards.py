"""Invented pages with several lists, menus, facets and captioned facts. Few real pages have every list labelled."""

from __future__ import annotations

import random
from collections.abc import Callable
from datetime import date, timedelta

from segmenter.page import Node, Page

MARK = "x-record"  # an attribute that no feature reads

_WORDS = """amber birch harbour council meeting works closure annual report north gate survey market river lane school
grant plan water bridge hall street notice garden supply winter road office review service permit
field station""".split()
_CLASSES = "", "", "", "box", "panel", "section", "block", "content", "card", "list"
_ITEMS = (
    "<li{mark}>{0} {1} {2}</li>",
    "<li{mark}><span class='a'>{0}</span> <span class='b'>{1}</span> <span class='c'>{2}</span></li>",
    "<li{mark}><strong>{0}</strong> <span>{1}</span><p>{text}</p></li>",
    "<li{mark} class='{name}'>{0} <time>{date}</time></li>",
    "<li{mark}><time>{date}</time> {0}<br>{text}</li>",
    "<div{mark} class='{name}'><h3>{0}</h3><p>{text}</p><span class='meta'>{1}</span></div>",
    "<div{mark} class='{name}'><b>{0}</b> <span class='x'>{1}</span><div>{2}</div></div>",
    "<article{mark}><h4>{0}</h4><p>{1}, {date}</p></article>",
    "<div{mark} class='{name}'><span class='who'>{0}</span> <span class='when'>{date}</span><p>{text}</p></div>",
)


def board(rng: random.Random) -> tuple[Page, list[Node]]:
    """A page, and the records of all its lists of data."""
    maker = _Maker(rng)
    main = [maker.data(rng.randint(2, 25))] if rng.random() < 0.7 else [maker.facts(), maker.prose()]
    main = [maker.parents(rng.randint(3, 12))] if rng.random() < 0.2 else main
    main += [maker.data(rng.randint(1, 7)) for _ in range(rng.randint(0, 2))]
    main += [make() for make in (maker.pager, maker.facts, maker.prose, maker.menu) if rng.random() < 0.3]
    aside = [make() for make in (maker.facets, maker.menu, maker.facets) if rng.random() < 0.4]
    aside += [maker.data(rng.randint(2, 6))] if rng.random() < 0.5 else []
    if rng.random() < 0.15:  # a page with nothing but menus and facets
        main, aside = [f"<p>{maker.words(3, 12)}.</p>"], [maker.facets(), *[maker.menu()][: rng.randint(0, 1)]]
    rng.shuffle(aside)
    is_semantic = rng.random() < 0.6
    tags = ("nav", "main", "aside", "footer") if is_semantic else ("div",) * 4
    named = rng.choice(["", " class='sidebar'", " id='side'"])
    columns = [f"<{tags[1]}><h1>{maker.words(1, 4)}</h1>{''.join(main)}</{tags[1]}>"]
    columns.insert(rng.randint(0, 1), f"<{tags[2]}{named}>{''.join(aside)}</{tags[2]}>")
    foot = "".join(maker.menu() for _ in range(rng.randint(0, 3)))
    html = f"<{tags[0]}>{maker.links()}</{tags[0]}>{''.join(columns)}<{tags[3]}>{foot}{maker.words(3, 8)}</{tags[3]}>"
    page = Page(f"<html><body>{html}</body></html>", f"https://board.example.org/{rng.choice(['', 'list', 'item/41'])}")
    return page, [node for node in page.nodes if MARK in node.attrs]


class _Maker:
    def __init__(self, rng: random.Random, values: random.Random | None = None) -> None:
        """`rng` chooses the markup, and `values` what stands in it."""
        self._rng = rng
        self._values = values or rng

    def words(self, least: int, most: int) -> str:
        return " ".join(self._values.sample(_WORDS, self._values.randint(least, most))).capitalize()

    def data(self, count: int) -> str:
        rng, folder = self._rng, self._rng.choice(_WORDS)
        is_linked = rng.random() < 0.6

        def title() -> str:
            text = self.words(2, 5)
            return f"<a href='/{folder}/{self._values.randint(1, 9999)}'>{text}</a>" if is_linked else text

        kinds: list[Callable[[], str]] = [self._date, self._amount, self._number, lambda: self.words(1, 2)]
        fields = [title, *rng.sample(kinds, rng.randint(2, 4))]
        if rng.random() < 0.45 or (count == 1 and self._values is rng):
            fields = rng.sample(fields, rng.randint(2, len(fields)))
            head = "<tr>" + "".join(f"<th>{self.words(1, 1)}</th>" for _ in fields) + "</tr>"
            cells = ("".join(f"<td>{field()}</td>" for field in fields) for _ in range(count))
            rows = "".join(f"<tr {MARK}>{own}</tr>" for own in cells)
            return self._section(f"<table>{rng.choice([head, f'<thead>{head}</thead>'])}<tbody>{rows}</tbody></table>")
        item, name = rng.choice(_ITEMS[not is_linked :]), rng.choice(_WORDS)
        items = "".join(
            item.format(
                *(field() for field in fields), mark=f" {MARK}", name=name, date=self._date(), text=self.words(5, 16)
            )
            for _ in range(count)
        )
        return self._section(
            f"<ul>{items}</ul>" if item.startswith("<li") else rng.choice([f"<div>{items}</div>", items])
        )

    def parents(self, count: int) -> str:
        """Records with a list of any length in each. Its items are no records of the page."""
        rng, seed, name = self._rng, self._rng.random(), self._rng.choice(_WORDS)
        records = []
        for number in range(count):
            size = rng.choice([0, 1, 2, 3, 6])
            inner = _Maker(random.Random(seed), rng).data(size).replace(MARK, "") if size else ""
            fields = f"<span class='a'>{self.words(1, 2)}</span> <span class='b'>{self._amount()}</span>"
            title = f"<h3><a href='/{name}/{number}'>{self.words(2, 5)}</a></h3>"
            records.append(f"<div {MARK} class='{name}'>{title}{fields}{inner}</div>")
        return self._section("".join(records))

    def links(self) -> str:
        names = (self.words(1, 3) for _ in range(self._rng.randint(3, 12)))
        return "<ul>" + "".join(f"<li><a href='/{it.replace(' ', '-')}'>{it}</a></li>" for it in names) + "</ul>"

    def menu(self) -> str:
        return self._section(self.links())

    def facets(self) -> str:
        entry = self._rng.choice(
            [
                "<li><a href='?{0}={1}'>{1}</a> ({2})</li>",
                "<li><a href='/list?{0}={1}'>{1} <span class='count'>{2}</span></a></li>",
                "<li><a href='/{0}/{1}'>{1}</a> <span>{2}</span></li>",
                "<li><label><input type='checkbox' name='{0}'> <span>{1}</span> <small>({2})</small></label></li>",
            ]
        )
        name, count = self._rng.choice(_WORDS), self._rng.randint(2, 18)
        entries = "".join(entry.format(name, self.words(1, 2), self._number()) for _ in range(count))
        return self._section(f"<ul>{entries}</ul>")

    def pager(self) -> str:
        labels = [*map(str, range(1, self._rng.randint(3, 10))), "Next"]
        return "<ul>" + "".join(f"<li><a href='?page={label}'>{label}</a></li>" for label in labels) + "</ul>"

    def facts(self) -> str:
        around, fact = self._rng.choice(
            [
                ("dl", "<dt>{}</dt><dd>{}</dd>"),
                ("table", "<tr><th>{}</th><td>{}</td></tr>"),
                ("table", "<tr><td>{}:</td><td>{}</td></tr>"),
                ("ul", "<li><b>{}:</b> {}</li>"),
                ("div", "<div class='field'><span class='label'>{}</span> <span class='value'>{}</span></div>"),
            ]
        )
        values = [self._date(), self._amount(), self._number(), self.words(1, 3), self.words(2, 9), self.words(1, 1)]
        chosen = self._rng.sample(values, self._rng.randint(3, 6))
        return f"<{around}>{''.join(fact.format(self.words(1, 2), value) for value in chosen)}</{around}>"

    def prose(self) -> str:
        return self._section("".join(f"<p>{self.words(12, 30)}.</p>" for _ in range(self._rng.randint(1, 4))))

    def _section(self, content: str) -> str:
        heading = f"<h2>{self.words(1, 2)}</h2>" if self._rng.random() < 0.85 else ""
        tag = self._rng.choice(["div", "section"])
        wrapped = f"<{tag} class='{self._rng.choice(_CLASSES)}'>{heading}{content}</{tag}>"
        return self._rng.choice([wrapped, wrapped, wrapped, heading + content])

    def _date(self) -> str:
        return str(date(2015, 1, 1) + timedelta(self._values.randint(0, 4000)))

    def _amount(self) -> str:
        return f"£{self._values.randint(500, 900_000) / 100:,.2f}"

    def _number(self) -> str:
        return str(self._values.randint(1, 400))
