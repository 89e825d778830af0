"""Which of a first page's lists the run's examples point at."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from segmenter.page import Segmentation
from segmenter.page.segmentation import SURE
from segmenter.pipeline.reading.examples import records_of
from segmenter.pipeline.reading.inferred import BY_EXAMPLES, InferredLayout
from segmenter.pipeline.reading.json_lists import JsonLayout, data_lists
from segmenter.pipeline.reading.layout import Layout
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.templates.selectors.bounds import pointed_at
from segmenter.templates.selectors.sample import Sample

_ARRAYS = 30  # that are searched for the examples


def pointed(layout: Layout, page: ResultPage) -> tuple[Layout, ResultPage]:
    """The guessed list, unless the examples speak for other records."""
    query, guess = page.query, page.segmentation
    if page.array is not None:
        shown = replace(page, examples_shown=examples_shown(page))
        others = in_data(page) if not shown.examples_shown or not query.details else ()
        is_whole = shown.examples_shown == sum(map(len, query.read_examples.values()))
        return max([(layout, shown), *(() if is_whole else others)], key=lambda one: one[1].examples_shown)
    lists = [guess, *(other for other in page.lists if other.spans != guess.spans)]
    spans, number, count = pointed_at(
        page.region, [one.spans for one in lists], query.read_examples, has_details=query.details
    )
    if number == 0:
        return layout, replace(page, examples_shown=count)
    found = Segmentation(tuple(spans), BY_EXAMPLES, SURE)
    return InferredLayout(query), replace(page.with_records(found), examples_shown=count, lists=page.lists or [found])


def in_data(page: ResultPage) -> Iterator[tuple[Layout, ResultPage]]:
    """The page read as each array of its JSON."""
    for array in data_lists(page.document)[:_ARRAYS]:
        layout = JsonLayout(page.query, [array])
        found = layout.first(page)
        yield layout, replace(found, examples_shown=examples_shown(found))


def examples_shown(page: ResultPage) -> int:
    """How many of the examples the page's records have."""
    sample = Sample([records_of(page)])
    every = (example for own in page.query.read_examples.values() for example in own)
    return sum(bool(sample.occurrences(replace(example, record=None))) for example in every if example.text)
