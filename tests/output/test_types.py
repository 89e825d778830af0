import io
import json
import sqlite3
from contextlib import closing
from datetime import date, datetime

import openpyxl
import pandas
import pyarrow.parquet
import pytest

from segmenter import Page, extract
from segmenter.output import write_stream
from segmenter.output.table import Table
from segmenter.output.typed import typed


def read(texts, language="", name="a", **others):
    rows = [list(row) for row in zip(texts, *others.values(), strict=True)]
    table, warnings, _ = typed(Table([name, *others], len(rows), lambda: rows), language, ())
    return [row[0] for row in table], [warning.code for warning in warnings]


@pytest.mark.parametrize(
    ("language", "texts", "values"),
    [
        ("", ["12", "-3", "−4", "+5", "0", "", "—"], [12, -3, -4, 5, 0, None, None]),
        ("", ["1,234", "5.5"], [1234.0, 5.5]),
        ("", ["1,234", "5,5"], [1.234, 5.5]),
        ("", ["1.234", "1.234.567"], [1234, 1234567]),
        ("en", ["1,234", "12"], [1234, 12]),
        ("en-GB", ["1.234"], [1.234]),
        ("de", ["1.234", "12"], [1234, 12]),
        ("de_DE", ["1,234"], [1.234]),
        ("en", ["12,50"], [12.5]),
        ("es-MX", ["1,234"], [1234]),
        ("fr", ["1\u202f234,5", "12 000", "0,125"], [1234.5, 12000.0, 0.125]),
        ("de-CH", ["CHF 1’234.50", "CHF 12.–"], [1234.5, 12.0]),
        ("en-IN", ["₹12,34,567"], [1234567]),
        ("en", ["$1,200", "-$5", "$-6.25", "7 USD"], [1200.0, -5.0, -6.25, 7.0]),
        ("de", ["1.234,50\xa0€", "12,- €"], [1234.5, 12.0]),
        ("", ["2021-03-04", "2021/3/5", "2021年3月6日"], [date(2021, 3, day) for day in (4, 5, 6)]),
        ("en-US", ["03/04/2021"], [date(2021, 3, 4)]),
        ("en-GB", ["03/04/2021"], [date(2021, 4, 3)]),
        ("de", ["03.04.2021"], [date(2021, 4, 3)]),
        ("en-US", ["03/04/2021", "13/04/2021"], [date(2021, 4, 3), date(2021, 4, 13)]),
        ("en", ["03/03/2021"], [date(2021, 3, 3)]),
        ("en", ["Sept. 5, 2021", "Sun, 5th Sep 2021", "05-SEP-2021"], [date(2021, 9, 5)] * 3),
        ("de", ["5. März 2021", "Fr., 5. März 2021"], [date(2021, 3, 5)] * 2),
        ("es", ["5 de marzo de 2021"], [date(2021, 3, 5)]),
        ("ru", ["5 марта 2021 г."], [date(2021, 3, 5)]),
        ("en", ["March 5, 2021, 12:30 a.m.", "2021-03-05"], [datetime(2021, 3, 5, 0, 30), datetime(2021, 3, 5)]),
        ("en", ["May 5, 2021, noon", "May 5, 2021, 9 a.m."], [datetime(2021, 5, 5, 12), datetime(2021, 5, 5, 9)]),
        ("en", ["May 5, 2021, midnight", "May 5, 2021, 4pm"], [datetime(2021, 5, 5), datetime(2021, 5, 5, 16)]),
        ("en", ["$.99", "$1.20", "Rs.99", "Rs. 12"], [0.99, 1.2, 99.0, 12.0]),
        ("de", ["- 30,00 €", "–4,50 €", "+ 2,00 €"], [-30.0, -4.5, 2.0]),
        ("hu", ["12 990 Ft", "12 Ft"], [12990, 12]),
        ("en", ["RM 12.50"], [12.5]),
        ("ar", ["1,299.50 ر.س.", "١٢٫٥٠ د.إ"], [1299.5, 12.5]),
        ("en", ["$3.459", "$3.5"], [3.459, 3.5]),
        ("en", ["4.10", "4.25", "7"], [4.1, 4.25, 7.0]),
        ("", ["2021-03-05T14:30:05"], [datetime(2021, 3, 5, 14, 30, 5)]),
    ],
)
def test_values_that_are_read_one_way(language, texts, values):
    found, warnings = read(texts, language)
    assert (found, list(map(type, found)), warnings) == (values, list(map(type, values)), [])


@pytest.mark.parametrize(
    "texts",
    [
        ["00417", "418"], ["4111111111111111"], ["9780306406157", "12"], ["5551234567"], ["+44 20 7946 0958"],
        ["+4420794"], ["612 345 678", "699 000 111"], ["555-0134"], ["555.123.4567"], ["12", "on request"],
        ["1.5", "1,5"], ["1,2,3"], ["12 kg"], ["FIC 930"], ["3E5"], ["NaN"], ["12%"],
        ["1.234567890123456"], ["12", "2021-03-04"],
        ["2021-02-30"], ["13/04/2021", "04/13/2021"], ["03/04/21"], ["March 2021"], ["yesterday"], ["$5 - $9"],
        ["2021-03-05T14:30:05+02:00"], ["", "-"], ["²"], ["101 102", "103"], ["12 Ft"], ["12.50 Ft"], ["10 KGS"],
        ["RM-101"], ["RM 101"], ["4.1", "4.10"], ["4.20", "4.9"], ["13/03/2565"], ["1401/01/02"], ["< 0.03"],
        ["2021-03-05", "2021-03-05 00:00"], ["from $10"], ["May 5, 2021, 9"],
    ],
)  # fmt: skip
def test_values_that_stay_text(texts):
    assert read(texts, "en-US") == (texts, [])


@pytest.mark.parametrize("name", ["phone", "Telefonnummer", "zip_code", "version"])
def test_a_column_that_is_named_for_a_code_stays_text(name):
    assert read(["12345", "1.10"], "en", name)[0] == ["12345", "1.10"]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("", "1,234"), ("es", "1.234"), ("no such", "1.234"), ("en", "03/04/2021"), ("", "03.04.2021"),
        ("en-US", "03.04.2021"), ("und", "03/04/2021"), ("en", "Rp 15.000"), ("de", "$1,200"), ("en", "$3.459"),
    ],
)  # fmt: skip
def test_an_ambiguous_column_stays_text_with_a_warning(language, text):
    assert read([text], language) == ([text], ["ambiguous-type"])


@pytest.mark.parametrize(
    ("language", "name", "texts"),
    [("de", "wert", ["51.507", "48.137"]), ("de", "breitengrad", ["51.507", "48"]), ("en", "lat", ["51,507", "48"])],
)
def test_the_language_alone_makes_no_thousands_of_what_may_be_degrees(language, name, texts):
    rows = [[text] for text in texts]
    result = typed(Table([name], len(rows), lambda: rows), language, ())
    assert (list(result.table), [warning.code for warning in result.warnings]) == (rows, ["ambiguous-type"])


def test_the_language_is_not_believed_where_another_column_goes_against_it():
    assert read(["1.234"], "en", price=["12,50 €"]) == (["1.234"], ["ambiguous-type"])


def test_a_note_names_the_columns_that_look_typed_and_stay_text():
    rows = [["$4", "Oak", "7"], ["$5", "Ash", "8"], ["on request", "Elm", "9"]]
    (note,) = typed(Table(["price", "wood", "stock"], 3, lambda: rows), "en", ()).notes
    assert note.endswith(": price ('on request')")


def test_the_numbers_of_json_have_one_spelling():
    rows = [["4.125", "2e-05", "12345678901234567890"], ["3", "51.142857142857146", "1"]]
    table = typed(Table(["a", "b", "c"], 2, lambda: rows), "de", (), numbers=("a", "b", "c")).table
    assert list(table) == [[4.125, 2e-05, "12345678901234567890"], [3.0, 51.142857142857146, "1"]]


ROWS = [
    ["00417", "Kies", "1.234,50 €", "1.200", "03.04.2021"],
    ["00418", "Sand", "99 CHF", "", "01.02.1850"],
    ["00419", "Teer", "", "7", ""],
]
HEADER = ["nummer", "ware", "preis", "preis_currency", "menge", "datum"]
TYPED = [
    ["00417", "Kies", 1234.5, "€", 1200, date(2021, 4, 3)],
    ["00418", "Sand", 99.0, "CHF", None, date(1850, 2, 1)],
    ["00419", "Teer", None, "", 7, None],
]
WITH_ISO_DATES = [[*row[:-1], row[-1] and row[-1].isoformat()] for row in TYPED]


@pytest.fixture
def result():
    rows = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in ROWS)
    head = "<tr><th>Nummer</th><th>Ware</th><th>Preis</th><th>Menge</th><th>Datum</th></tr>"
    page = Page(f'<html lang="de"><table>{head}{rows}</table>')
    return extract(page, "tree", columns="nummer,ware,preis,menge,datum")


def test_xlsx(result, tmp_path):
    result.save(tmp_path / "out.xlsx", types=True)
    assert list(map(list, openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)) == [
        HEADER,
        ["00417", "Kies", 1234.5, "€", 1200, datetime(2021, 4, 3)],
        ["00418", "Sand", 99, "CHF", None, "1850-02-01"],
        ["00419", "Teer", None, None, 7, None],
    ]


def test_parquet_sqlite_and_json(result, tmp_path):
    for name in ("out.parquet", "out.db", "out.json"):
        result.save(tmp_path / name, types=True)
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist() == [
        dict(zip(HEADER, row, strict=True)) for row in TYPED
    ]
    with closing(sqlite3.connect(tmp_path / "out.db")) as database:
        assert list(map(list, database.execute("SELECT * FROM records"))) == WITH_ISO_DATES
    write_stream(result, lines := io.StringIO(), "jsonl", types=True)
    for rows in (json.loads((tmp_path / "out.json").read_bytes()), map(json.loads, lines.getvalue().splitlines())):
        assert [list(row.values()) for row in rows] == WITH_ISO_DATES


def test_pandas(result):
    frame = result.to_pandas(types=True)
    assert list(map(str, frame.dtypes)) == ["string", "string", "Float64", "string", "Int64", "datetime64[s]"]
    assert (frame.preis.sum(), frame.menge.sum(), frame.datum[0]) == (1333.5, 1207, pandas.Timestamp(2021, 4, 3))
    assert result.to_pandas().to_numpy().tolist() == ROWS


def test_csv_stays_text_and_says_so(result, tmp_path):
    result.save(tmp_path / "out.csv", types=True)
    assert '"1.234,50 €",1.200,03.04.2021' in (tmp_path / "out.csv").read_text(encoding="utf-8")
    assert "csv has no types" in result.notes[0]


def test_numbers_in_json_are_not_read_by_the_language_of_its_page():
    items = [
        {"title": f"Lampe {name}", "weight": weight, "shelf": name}
        for name, weight in zip("ABC", (1.125, 2.375, 3), strict=True)
    ]
    data = f'<script type="application/json">{json.dumps({"results": items})}</script><script src="app.js"></script>'
    result = extract(Page(f'<html lang="de"><div id="app"></div>{data}'))
    assert list(result.to_pandas(types=True).weight) == [1.125, 2.375, 3]
