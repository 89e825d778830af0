import pytest

from segmenter import Page
from segmenter.evaluation.cases import LabelledRecord
from segmenter.evaluation.matching import locate, match_records
from segmenter.evaluation.scores import Counts, PageScore, grade
from segmenter.page import Span

PAGE = Page("<p>Menu<p>Ada Quill<p>Lindle<p>Bram Stoke<p>Wexcombe<p>Cora Vane<p>Tarn End<p>Dov Marsh<p>Kelby")
LABELS = [
    LabelledRecord(text)
    for text in ("Ada Quill Lindle", "Bram Stoke Wexcombe", "Cora Vane Tarn End", "Dov Marsh Kelby")
]


def score_page(page, spans, labelled):
    score = PageScore(page, labelled, [page.text(*span) for span in spans], spans)
    return score.counts, score.f


def test_the_papers_four_counts_and_the_thesis_f():
    counts, f = score_page(PAGE, [Span(0, 1), Span(1, 3), Span(3, 7)], LABELS)
    assert counts == Counts(correct=1, incorrect=2, unsegmented=1, non_records=1)
    assert (counts.precision, counts.recall, f) == (1 / 4, 1 / 2, pytest.approx(2 / 7))


def test_on_a_page_with_no_list_only_silence_is_right():
    assert score_page(PAGE, [], [])[1] == 1
    assert score_page(PAGE, [Span(0, 1)], []) == (Counts(non_records=1), 0)


def test_grades():
    assert [grade(f) for f in (1, 0.8, 0.5, 0.49, 0)] == [
        "perfect",
        "mostly perfect",
        "mostly correct",
        "mostly incorrect",
        "all incorrect",
    ]


def test_matching_is_one_to_one_and_forgives_a_tenth():
    found = ["ADA  QUILL Lindlo", "Ada Quill Lindle", "Bram Stoke"]
    assert match_records(LABELS, found) == {0: 1}
    assert match_records(LABELS, found[:1]) == {0: 0}


def test_a_record_is_located_in_its_list_and_not_in_a_menu():
    page = Page("<p>Ada<p>A long introduction<p>Ada<p>Bram")
    assert locate(page, [LabelledRecord(text) for text in ("Ada", "Nobody", "Bram")]) == [Span(2, 3), None, Span(3, 4)]
