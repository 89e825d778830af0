"""A table whose first columns are frozen in a table of their own."""

import lxml.html
import pytest
from samples import ORIGIN, framed, title

import segmenter

ROWS = [[title(n), ["Oxby", "Ely", "Marram"][n % 3], str(1990 + n), f"{n + 2} kg"] for n in range(8)]
NAMES = ["name", "town", "year", "weight"]
FROZEN, SCROLLING, ALL = slice(1), slice(1, None), slice(None)


def table(part, *, head=True, rows=ROWS):
    header = f"<thead><tr>{''.join(f'<th>{name}</th>' for name in NAMES[part])}</tr></thead>" * head
    body = "".join(f"<tr>{''.join(f'<td>{value}</td>' for value in row[part])}</tr>" for row in rows)
    return f"<table>{header}{body}</table>"


def read(body, parse=str):
    result = segmenter.extract(segmenter.Page(parse(framed(body)), ORIGIN))
    return result.columns, [list(record.fields.values()) for record in result]


@pytest.mark.parametrize("parse", [str, lxml.html.fromstring])
@pytest.mark.parametrize(
    "body",
    [
        f"<div class=frozen>{table(FROZEN)}</div><div>{table(SCROLLING)}</div>",
        f"<div><div class=head-locked>{table(FROZEN, rows=())}</div><div>{table(SCROLLING, rows=())}</div></div>"
        f"<div class=body-locked>{table(FROZEN, head=False)}</div><div>{table(SCROLLING, head=False)}</div>",
    ],
    ids=["two tables", "four tables"],
)
def test_the_halves_are_one_table(body, parse):
    assert read(body, parse) == (NAMES, ROWS)


def test_a_copy_of_the_first_columns_is_not_joined():
    assert read(f"<div class=fixed-left>{table(FROZEN)}</div><div>{table(ALL)}</div>") == (NAMES, ROWS)


def test_a_pinned_table_above_a_wider_one_is_no_half():
    notices = [[f"Notice {n}"] for n in range(len(ROWS))]
    page = segmenter.Page(framed(f"<div class=pinned>{table(FROZEN, rows=notices)}</div><div>{table(ALL)}</div>"))
    assert [len(row.children) for row in page.nodes if row.tag == "tr"] == [1] * (len(ROWS) + 1) + [len(NAMES)] * (
        len(ROWS) + 1
    )


def test_locked_rows_above_as_many_others_stay_rows():
    assert read(f"<div class=locked>{table(ALL, rows=ROWS[:4])}</div><div>{table(ALL, rows=ROWS[4:])}</div>")[1] == ROWS
