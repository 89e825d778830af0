"""Scoring links, cells and names."""

import pytest

from segmenter import Page, Record
from segmenter.evaluation.cases import LabelledRecord
from segmenter.evaluation.cells import is_well_named, score_cells

SITE = "https://shop.example.org"
LABELS = [
    LabelledRecord(
        "Cedar stool $4 Oxby", (), f"{SITE}/1", {"title": "Cedar stool", "town": "Town: Oxby"}, {"wood": "ash"}
    ),
    LabelledRecord("Tin lantern $9", (), f"{SITE}/2", {"title": "Tin lantern"}, {"wood": "elm"}),
    LabelledRecord("Reed basket $7 Ely", (), f"{SITE}/3", {"title": "Reed basket", "town": "Ely"}),
]


def record(number, link=None, details=None, **fields):
    return Record(
        text=LABELS[number].text,
        fields=fields,
        detail_url=f"{SITE}/{link or number + 1}",
        detail_fields=details or {},
        page_url=SITE,
    )


def test_a_right_table_scores_in_full():
    found = [
        record(0, details={"wood": "Ash."}, name="Cedar stool", location="Oxby"),
        record(1, "2#top", details={"wood": "elm"}, name="Tin lantern", location=""),
        record(2, name="Reed basket", location="Ely"),
    ]
    assert score_cells(found, LABELS, None) == {
        "links": (3, 3),
        "fields": (5, 5),
        "detail_fields": (2, 2),
        "names": (3, 3),
    }


def test_a_wrong_link_a_shifted_value_and_a_nameless_column_each_count():
    found = [
        record(0, link=7, text_2="Cedar stool", town="Oxby"),
        record(1, text_2="Tin lantern", town="$9"),
        record(2, text_2="Reed basket", town="Ely"),
    ]
    assert score_cells(found, LABELS, None) == {
        "links": (2, 3),
        "fields": (4, 5),
        "detail_fields": (0, 2),
        "names": (0, 1),
    }


def test_a_record_that_was_not_found_has_nothing_right():
    scores = score_cells([record(2, title="Reed basket", town="Ely")], LABELS, None)
    assert (scores["links"], scores["fields"]) == ((1, 3), (2, 5))


def test_the_pages_own_header_is_a_right_name():
    found = [record(n, ware=LABELS[n].fields["title"]) for n in range(3)]
    assert score_cells(found, LABELS, Page("<table><tr><th>Ware</table>"))["names"] == (1, 1)
    assert score_cells(found, LABELS, Page("<p>Results"))["names"] == (0, 1)


@pytest.mark.parametrize(
    ("name", "label", "is_right"),
    [
        ("detail_description", "Summary", True),
        ("start_date", "date", True),
        ("text", "text", True),
        ("date_2", "date", False),
        ("old_price", "cost", False),
        ("other", "other notes", False),
        ("author", "venue", False),
    ],
)
def test_names(name, label, is_right):
    assert is_well_named(name, label) is is_right
