"""Running text on detail pages: the paragraphs, lists and subheadings that an author wrote as one text."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from segmenter.cues.markup import widgets
from segmenter.cues.values.kinds import value_kind
from segmenter.page import TEXT, Node
from segmenter.page.visibility import BLOCKS
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import LIST, WORDS, text_of
from segmenter.templates.fields.split.values import Value

_TEXT_TAGS = frozenset("p ul ol li blockquote pre h2 h3 h4 h5 h6".split())
_ENOUGH_PAGES = 3  # to tell a caption of the site's from the words of one author


def join_running_text(records: Sequence[list[Value]]) -> None:
    """Make one value of each text whose number of parts varies from page to page. The site's captions end it."""
    captions = Counter(caption for values in records for caption in {value.caption for value in values})
    usual = {caption for caption, count in captions.items() if caption and (count > 1 or len(records) < _ENOUGH_PAGES)}
    runs = [list(_runs(values, usual)) for values in records]
    sizes: defaultdict[tuple[int, str], set[int]] = defaultdict(set)
    for run in (run for own in runs for run in own):
        sizes[_key(run[0])].add(len(run))
    for values, own in zip(records, runs, strict=True):
        joined = set()
        for first, *others in own:
            is_varied = len(sizes[_key(first)]) > 1 or len(records) < _ENOUGH_PAGES
            if others and is_varied and _reads_as_text(first, others):
                first.pieces = [
                    *first.pieces,
                    *(piece for one in others for piece in (*one.label, *one.before, *one.pieces)),
                ]
                first.text, first.after, first.fixed = text_of(first.pieces), others[-1].after, False
                first.kind = value_kind(first.text)
                joined.update(others)
        values[:] = [value for value in values if value not in joined]


def _key(value: Value) -> tuple[int, str]:
    """The place of the element that holds its text, and its caption."""
    place = value.core.place
    while place.depth and (place.tag in _TEXT_TAGS or place.tag not in BLOCKS):
        place = place.parent
    return place.path, value.caption


def _box(node: Node) -> Node:
    """The element around a text's paragraphs."""
    while node.parent is not None and (node.tag == TEXT or node.tag in _TEXT_TAGS or node.tag not in BLOCKS):
        node = node.parent
    return node


def _runs(values: Sequence[Value], usual: set[str]) -> Iterator[list[Value]]:
    run: list[Value] = []
    for value in values:
        is_text = value.core.type in (WORDS, LIST, widgets.PANEL) and not value.header and not _is_title(value)
        if run and not (is_text and value.caption not in usual and _goes_on(run, value)):
            yield run
            run = []
        if is_text and not (value.caption in usual and _is_fact(value)):
            run.append(value)
    if run:
        yield run


def _is_title(value: Value) -> bool:
    return value.record.title is not None and value.record.title.contains(value.core.node)


def _is_fact(value: Value) -> bool:
    """Whether its caption is on its own line, so that it ends with that line."""
    return (
        not value.label
        or value.core.gap <= 1
        or (value.label[0].place.styles & places.HEADING == 0
        and value.kind != "prose"
        and not value.core.place.styles & places.ITEM)
    )


def _goes_on(run: Sequence[Value], value: Value) -> bool:
    if _box(value.core.node) is not _box(run[-1].core.node) or (
        value.fixed and value.core.place.styles & places.HEADING
    ):
        return False
    first = run[0].core.place
    return value.core.place.inherited <= first.inherited or not value.outer.own & places.CLASSED


def _reads_as_text(first: Value, others: Sequence[Value]) -> bool:
    """Whether it has a sentence, or is all the items of a list."""
    parts = (first, *others)
    return (
        first.kind == "prose"
        or (bool(first.caption) and any(part.kind == "prose" for part in parts))
        or all(part.core.place.styles & places.ITEM and not (part.caption and part is not first) for part in parts)
    )
