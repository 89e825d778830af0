"""An invented register of contracts behind a search form, in the ways in which real ones behave."""

import secrets
from html import escape
from http.cookies import SimpleCookie
from urllib.parse import unquote, urlencode

from faulty_server import Reply, redirect
from samples import WORDS

DEPARTMENTS = {"1": "Roads", "2": "Parks", "3": "Schools", "4": "Water"}
YEARS = [str(year) for year in range(2019, 2025)]
HITS = {
    "Nobody & Co": 0, "Café Noël": 1, "O'Neill & Sons": 1, "Absent Ltd": 0, "Müller, Söhne": 2, "Reed Works": 23,
    "=Sum(A1)": 1, "00417": 4, "A/B 50% #1?": 3, "Lone Pine": 1,
}  # fmt: skip
PASSWORD = "s3same & öpen"
NONSENSE = ("qzxjvkwq", "907911379")  # what a run searches for to see the page for no hit
NO_HIT = "<p>No results.</p>"


def contracts(hits=HITS):
    suppliers = [name for name, count in hits.items() for _ in range(count)]
    return [
        {
            "ref": f"{number + 400:05}",
            "title": f"{WORDS[number % 16].title()} {WORDS[number // 16 % 16]} {WORDS[number * 7 // 3 % 16]} works",
            "supplier": supplier,
            "dept": "1" if number % 2 else "2" if number % 3 else str(3 + number % 4 // 2),
            "year": YEARS[number * 5 // 7 % 6],
            "amount": f"£{1000 + 317 * number:,}.50",
        }
        for number, supplier in enumerate(suppliers)
    ]


def framed(body, aside=""):
    nav = '<nav><a href="/">Search</a> <a href="/help">Help</a> <a href="/about">About</a></nav>'
    return (
        f'<!DOCTYPE html><html lang="en"><title>Register</title>{nav}<main><h1>Public contracts</h1>{body}</main>'
        f"{aside}<footer>Published by the county</footer></html>"
    )


def table(rows, link):
    cells = (
        f'<tr class="{"odd" if at % 2 else "even"}"><td>{row["ref"]}</td><td><a href="{link(row)}">{row["title"]}</a>'
        f"</td><td>{escape(row['supplier'])}</td><td>{row['amount']}</td></tr>"
        for at, row in enumerate(rows)
    )
    return f"<table><tr><th>Ref</th><th>Title</th><th>Supplier</th><th>Amount</th></tr>{''.join(cells)}</table>"


def cards(rows, link):
    items = (
        f'<div class="hit"><h3><a href="{link(row)}">{row["title"]}</a></h3><p class="ref">{row["ref"]}</p>'
        f'<p class="supplier">{escape(row["supplier"])}</p><p class="amount">{row["amount"]}</p></div>'
        for row in rows
    )
    return f'<div class="hits">{"".join(items)}</div>'


class Register:
    """`in_session`: the form is posted with a token that holds once, and the search lives in the session.

    `lasts`: the site wants a login, whose session ends after so many requests.
    """

    def __init__(self, rows=None, *, shown=table, size=10, cap=None, says="{total} results", in_session=False, **more):
        self.rows = contracts() if rows is None else rows
        self.shown, self.size, self.cap, self.says, self.in_session = shown, size, cap, says, in_session
        self.no_hit, self.aside, self.lasts = more.get("no_hit", NO_HIT), more.get("aside", ""), more.get("lasts")
        self.sessions, self.searches, self.logins, self.spoiled = {}, [], [], {}
        self.nonsense = []

    @property
    def routes(self):
        pages = {"/": self.form, "/find": self.find, "/results": self.results, "/contract": self.detail}
        pages |= {"/login": self.login, "/logout": None}
        return {path: lambda asked, page=page: self.answer(page, asked) for path, page in pages.items()}

    def answer(self, page, asked):
        cookie = SimpleCookie(asked.headers.get("Cookie", ""))
        name = cookie["id"].value if "id" in cookie else secrets.token_hex(4)
        session = self.sessions.setdefault(name, {})
        if self.lasts and page != self.login:
            session["left"] = session.get("left", 0) - 1
        reply = redirect("/login") if session.get("left", 0) < 0 and page != self.login else page(asked, session)
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        if self.in_session or self.lasts:
            reply.headers["Set-Cookie"] = f"id={name}"
        return reply

    def token(self, session):
        session["token"] = secrets.token_hex(8)
        return f'<input type="hidden" name="token" value="{session["token"]}">'

    def login(self, asked, session):
        if asked.method == "POST":
            self.logins.append(fields := asked.fields)
            if fields["token"] != session.pop("token", None):
                return Reply("forged", 403)
            if (fields["user"], fields["password"]) == ("clerk", PASSWORD):
                session.clear()
                session["left"] = self.lasts
                return redirect("/profile")  # which is a 404, as in a new Django project
        fields = '<label>Name <input name="user"></label> <input type="password" name="password">'
        return framed(f'<form method="post">{self.token(session)}{fields}<button>Log in</button></form>')

    def form(self, asked, session):
        departments = "".join(f'<option value="{value}">{label}' for value, label in DEPARTMENTS.items())
        years = "".join(f'<label><input type="radio" name="year" value="{year}"> {year}</label>' for year in YEARS)
        start = (
            f'<form action="/find" method="post">{self.token(session)}' if self.in_session else '<form action="/find">'
        )
        return framed(
            f'{start}<input name="supplier"><select name="dept"><option value="">Any{departments}</select>{years}'
            "<button>Search</button></form>"
        )

    def find(self, asked, session):
        search = {name: asked.fields[name] for name in ("supplier", "dept", "year") if asked.fields.get(name)}
        if "page" not in asked.fields:
            (self.nonsense if search.get("supplier") in NONSENSE else self.searches).append(search)
        if search.get("supplier") in self.spoiled:
            return self.spoiled[search["supplier"]]
        if not self.in_session:
            return self.page(search, int(asked.fields.get("page", 1)), f"/find?{urlencode(search)}&")
        if asked.fields["token"] != session.pop("token", None):
            return Reply("forged", 403)
        session["search"] = search
        return redirect("/results")

    def results(self, asked, session):
        return self.page(session.get("search", {}), int(asked.fields.get("page", 1)), "/results?")

    def found(self, search):
        return [row for row in self.rows if search.items() <= row.items()]

    def page(self, search, number, address):
        found = self.found(search)
        given = found[: self.cap]
        if not given:
            return framed(self.no_hit, self.aside)
        says = self.says.format(total=len(found)) if "total" in self.says or len(given) < len(found) else ""
        more = number * self.size < len(given)
        pager = f'<p><a rel="next" href="{address}page={number + 1}">Next</a></p>' * more

        def link(row):
            return f"/contract?hit={found.index(row)}" if self.in_session else f"/contract?ref={row['ref']}"

        shown = self.shown(given[(number - 1) * self.size : number * self.size], link)
        return framed(f"<p>{says}</p>{shown}{pager}", self.aside)

    def detail(self, asked, session):
        if "hit" in asked.fields:
            row = self.found(session.get("search", {}))[int(asked.fields["hit"])]
        else:
            row = self.found({"ref": unquote(asked.fields["ref"])})[0]
        facts = f"<dl><dt>Officer</dt><dd>Officer of {row['ref']}</dd><dt>Year</dt><dd>{row['year']}</dd></dl>"
        return framed(f"<h2>{row['title']}</h2>{facts}")
