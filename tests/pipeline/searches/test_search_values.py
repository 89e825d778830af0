import codecs
import random

import pytest

from segmenter import Limits, Record, Result, SegmenterError
from segmenter.pipeline.searches.values import read_values

NAMES = ("Café Noël", "Müller, Söhne", "O'Neill & Sons", "00417")
LINES = "\n".join(NAMES)
TABLE = 'id,name\n1,Café Noël\n2,"Müller, Söhne"\n3,O\'Neill & Sons\n4,00417\n'
GERMAN = "id;name;\r\n1;Café Noël;\r\n;;\r\n\r\n2;Müller, Söhne;\r\n3; O'Neill & Sons\xa0;\r\n4;00417;\r\n5\r\n"


def values(given):
    return read_values("each", {"name": given}, Limits())["name"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("a, b,,a", "a b"),
        ("X..Z,8..10", "X Y Z 8 9 10"),
        ("08..10", "08 09 10"),
        ('"a,b","1..3",St.John', "a,b 1..3 St.John"),
        (range(2015, 2017), "2015 2016"),
        (["a,b", "@c", "*"], "a,b @c *"),
    ],
)
def test_lists_and_ranges(given, expected):
    assert values(given) == tuple(expected.split())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("names.txt", LINES.encode()),
        ("names.txt", codecs.BOM_UTF8 + f"\r\n {LINES} \n\n".replace("\n", "\r\n").encode()),
        ("names.txt", LINES.replace("Müller, Söhne", '"Müller, Söhne"').replace("\n", "\r").encode("utf-16")),
        ("names.txt", LINES.replace("é ", "e\u0301\xa0").encode()),
        ("a:b.csv:name", TABLE.encode()),
        ("names.csv", TABLE.encode()),
        ("names.csv", GERMAN.encode("cp1252")),
        ("names.txt", LINES.encode("cp1252")),
        ("names.csv:Name", codecs.BOM_UTF8 + GERMAN.encode()),
        ("names.csv:name", f"sep=;\nOur suppliers;;\n{GERMAN}".encode()),
        ("names.txt:name", GERMAN.replace(";", "\t").encode("utf-16")),
        ("names.csv:name", f"Name\n{LINES}".encode()),
        ("names.csv:name", TABLE.replace("00417", '="00417"').encode()),
    ],
)
def test_a_file_as_it_is_really_saved(tmp_path, name, content):
    (tmp_path / (name.rpartition(":")[0] or name)).write_bytes(content)
    assert values(f"@{tmp_path / name}") == NAMES


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("names.csv:name", None, r"names.csv: No such file"),
        ("names.csv:supplier", GERMAN.encode(), "no column 'supplier': its first row has id, name"),
        ("names.csv", b"id,supplier\n1,Ash", "name a column"),
        ("names.csv:name", codecs.BOM_UTF8 + TABLE.encode("cp1252"), "save it as UTF-8"),
        ("names.csv:name", b"PK\x03\x04name", "an office document"),
        ("names.csv:name", TABLE.encode("utf-16-le"), "save it as UTF-8"),
        ("names.csv:name", TABLE.replace('"', "").encode(), "line 3 .* more cells"),
        ("names.csv:name", TABLE.replace('e"', "e").encode(), "line 3 .* quotes"),
        ("names.csv:name", b"id,name\n1,\n", "no values"),
        ("names.txt", b"\n \n", "no values"),
        ("names.txt", b"1\tAsh", "several columns"),
        ("names.xlsx:name", b"PK", "workbook"),
    ],
)
def test_a_file_that_cannot_be_used_gets_its_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name.partition(":")[0]).write_bytes(content)
    with pytest.raises(SegmenterError, match=cause):
        values(f"@{tmp_path / name}")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("2024..2015", "is empty"), ("Z..A", "is empty"), ("A..9", "no range"), ("a..Z", "no range"),
        ("5..", "no range"), ("", "no values"), ([], "no values"), ('"a,b', "quote"),
        ("1..999999999999", "too many values"), (5, "are a list"), ([None], "must be text"),
        ([float("nan")], "must be text"),
    ],
)  # fmt: skip
def test_bad_values(given, cause):
    with pytest.raises(SegmenterError, match=cause):
        values(given)


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_a_column_that_we_wrote_is_read_as_the_site_showed_it(tmp_path, suffix):
    rng = random.Random(5)
    starts = ("", "'", "''", "+", "-", "@", "=", "'+", "'=", "＋")
    shown = tuple(f"{rng.choice(starts)}{number}{rng.choice(('', ' 496', 'x', '%'))}" for number in range(300))
    records = [Record("", {"+/-": value}, None, {}, "") for value in shown]
    Result(columns=["+/-"], records=records).save(tmp_path / f"out.{suffix}")
    assert values(f"@{tmp_path}/out.{suffix}:+/-") == shown
