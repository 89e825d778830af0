"""What a site's result pages show beside their records, learned from one of them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from segmenter.cues.markup import regions
from segmenter.cues.markup.classes import class_of
from segmenter.cues.values.kinds import letter_runs
from segmenter.page import Leaf, Node, Page, Span

_SHARED_WORDS = 0.25  # a page with less of the boilerplate is not one of the site's own
_APART = regions.BOILERPLATE | regions.APART | regions.ADVERT | regions.RELATED


class Boilerplate:
    """`spans` are the records on `region`, which is the page `fetched` or a view of it."""

    def __init__(self, fetched: Page, region: Page, spans: Sequence[Span]) -> None:
        self.page = fetched
        self._region = region
        self._spans = spans

    @cached_property
    def texts(self) -> set[str]:
        texts = {leaf.text for leaf in leaves_outside(self._region, self._spans)}
        if self.page is not self._region:
            texts |= {leaf.text for leaf in self.page.leaves} - {leaf.text for leaf in self._region.leaves}
        return texts

    @cached_property
    def words(self) -> set[str]:
        return _words(self.texts)

    def has_list(self, region: Page, spans: Sequence[Span]) -> bool:
        """Whether it has this very list, as it has a menu. A side bar may show a record too, but in other markup."""
        placed = _placed(leaves_inside(region, spans))
        return bool(placed) and placed <= self._placed

    def has_block(self, region: Page, span: Span) -> bool:
        """Whether it has these very texts one after another, in the same place in the markup."""
        leaves = [leaf for leaf in region.leaves[span.start : span.stop] if leaf.text]
        for start in self._starts.get(leaves[0].text, ()) if leaves else ():
            own = self._outside[start : start + len(leaves)]
            if [leaf.text for leaf in own] == [leaf.text for leaf in leaves] and _path(own[0]) == _path(leaves[0]):
                return True
        return False

    def is_on(self, page: Page) -> bool:
        """Whether the page has enough of it to be one of the site's own."""
        words = _words(leaf.text for leaf in page.leaves)
        return len(words & self.words) >= _SHARED_WORDS * min(len(words), len(self.words))

    def is_all_of(self, page: Page) -> bool:
        """Whether the page is a result page without its records, and has no words of its own."""
        said = _words(leaf.text for leaf in page.leaves if leaf.link is None)
        shown = _words(leaf.text for leaf in page.leaves)
        return said <= self.words and 2 * len(shown & self.words) >= len(self.words)

    def has_empty_holder(self, page: Page) -> bool:
        """Whether the page has the element that would hold the records, with at most its header in it."""
        holder = record_nodes(self._region, self._spans)[0]
        holder = holder.parent if holder.tag == "tbody" and holder.parent else holder
        header = self._region.text(holder.start, self._spans[0].start)
        if holder.tag in ("html", "body", "main") or not (header or any(_identity(holder)[1:])):
            return False
        alike = (page.text_of(node) for node in page.find(holder.tag) if _identity(node) == _identity(holder))
        return any(text.startswith(header) and _words([text]) <= self.words for text in alike)

    @cached_property
    def _outside(self) -> list[Leaf]:
        return [leaf for leaf in leaves_outside(self._region, self._spans) if leaf.text]

    @cached_property
    def _starts(self) -> dict[str, list[int]]:
        starts: dict[str, list[int]] = {}
        for place, leaf in enumerate(self._outside):
            starts.setdefault(leaf.text, []).append(place)
        return starts

    @cached_property
    def _placed(self) -> set[tuple[str, int, str]]:
        region, spans = self._region, self._spans
        return _placed(leaves_outside(region, spans)) - _placed(leaves_inside(region, spans))


def own_texts(page: Page, spans: Sequence[Span], boilerplate: Boilerplate | None) -> list[str]:
    """The texts that only this page has, outside its links, records, menus and side bars."""
    hints = regions.of_nodes(page)
    known = boilerplate.texts if boilerplate else set()
    leaves = (leaf for leaf in leaves_outside(page, spans) if leaf.link is None and leaf.text not in known)
    return [leaf.text for leaf in leaves if leaf.text and not hints[leaf.node.index] & _APART]


def own_words(page: Page, spans: Sequence[Span], boilerplate: Boilerplate | None, searched: Iterable[str]) -> set[str]:
    """The words of those texts, less the values searched for, which a page may repeat."""
    text = "\n".join(own_texts(page, spans, boilerplate)).casefold()
    for value in filter(None, searched):
        text = re.sub(rf"(?<![a-z]){re.escape(value.casefold())}(?![a-z])", " ", text)
    return _words([text]) - (boilerplate.words if boilerplate else set())


def record_nodes(page: Page, spans: Sequence[Span]) -> tuple[Node, list[Node]]:
    """The element that holds the records, and for each record the child of it in which the record starts."""
    firsts = [page.leaves[span.start].node for span in spans]
    holder = firsts[0].common_ancestor(page.leaves[spans[-1].stop - 1].node)
    if len(spans) == 1 and holder.parent is not None:
        holder = holder.parent
    tops = [next((up for up in (node, *node.ancestors()) if up.parent is holder), node) for node in firsts]
    return holder, tops


def leaves_inside(page: Page, spans: Sequence[Span]) -> Iterator[Leaf]:
    return (leaf for start, stop in spans for leaf in page.leaves[start:stop])


def leaves_outside(page: Page, spans: Sequence[Span]) -> Iterator[Leaf]:
    gaps = zip([0, *(span.stop for span in spans)], [*(span.start for span in spans), len(page.leaves)], strict=True)
    return (leaf for start, stop in gaps for leaf in page.leaves[start:stop])


def _identity(node: Node) -> tuple[str, str, str]:
    return node.tag, node.attrs.get("class", ""), node.attrs.get("id", "")


def _path(leaf: Leaf) -> list[tuple[str, str]]:
    return [(node.tag, class_of(node)) for node in leaf.node.ancestors()]


def _placed(leaves: Iterable[Leaf]) -> set[tuple[str, int, str]]:
    return {(leaf.text, leaf.node.depth, (leaf.node.parent or leaf.node).tag) for leaf in leaves if leaf.text}


def _words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in letter_runs(text.casefold())}
