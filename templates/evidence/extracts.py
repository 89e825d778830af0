"""The page template and its slots, the main slot's extracts, and the search for them on detail pages.

These are sections 3.2 and 3.3 of Lerman et al. 2004.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import compress, count, pairwise
from typing import Any, NamedTuple

from msgspec import Struct, field

from segmenter.cues.markup.breaks import Break, breaks_round, has_content
from segmenter.lazy import regex
from segmenter.page import TEXT, Gap, Leaf, Page, Span
from segmenter.page.tokens import TokenType, tokenize, words

Mark = tuple[str, str, str, str]
Phrase = tuple[str, ...]

_SEPARATOR = regex(r"[~|·•：]|: | [-–—/] ")
_EMPHASIS = frozenset("b em font i mark span strong u".split())
_ELLIPSES = ("…", "...", "[…]", "[...]")
_LONG = 8  # words; so many identify a text, and a list's excerpt may differ from the original after them
_NAME = 4  # words; a text this short may be a name, written family name first on one page only
_SLACK = 1  # records on either side of a window, because a link of the chain may itself be wrong
_INDEXED = 8  # tokens of a phrase that the index holds; the rest is compared
_REMEMBERED = 20_000  # blocks of text; those of the frame come first, and come again on every page


def mark(leaf: Leaf) -> Mark:
    """What two leaves must share to count as one piece of a template: their text and the markup close around it.

    The whole path would be too strict, since list and detail pages wrap one frame in different containers.
    """
    holder = leaf.node.parent or leaf.node
    outer = holder.parent or holder
    return leaf.text, holder.tag, holder.attrs.get("class", ""), outer.tag


def find_template(page: Page, others: Sequence[Page], linked: Span) -> frozenset[int]:
    """The leaves whose text all the other pages show too.

    `linked` runs from the first detail link to the last. Text that occurs in there ("Price:", "Read more") belongs
    to the records wherever else it stands, and must not split their slot.
    """
    if not others:
        return frozenset()
    own = {leaf.index: mark(leaf) for leaf in page.leaves if leaf.text}
    shared = set(own.values()).difference(map(own.get, range(*linked)))
    for other in others:
        texts = {text for text, *_ in shared}
        shared.intersection_update([mark(leaf) for leaf in other.leaves if leaf.text in texts])
    return frozenset(index for index in own if own[index] in shared)


def slots(page: Page, template: Collection[int]) -> list[Span]:
    """The stretches between the template's leaves."""
    edges = [-1, *sorted(template), len(page.leaves)]
    return [Span(before + 1, after) for before, after in pairwise(edges) if after > before + 1]


def main_slot(page: Page, template: Collection[int]) -> Span:
    """The slot with the most text tokens."""
    return max(slots(page, template), key=lambda slot: len(tokenize(page.text(*slot))), default=Span(0, 0))


def slot_around(page: Page, template: Collection[int], leaf: int) -> Span:
    """The slot that holds this leaf. A long introduction can outweigh a short list, so the default asks for this."""
    return next(slot for slot in slots(page, template) if slot.start <= leaf < slot.stop)


class Extract(Struct, frozen=True, gc=False):
    """A text run E_i of the main slot, and the detail pages D_i that show it."""

    span: Span
    text: str
    pages: tuple[int, ...]  # ascending indexes into `Evidence.urls`
    weight: int = 1
    types: TokenType = TokenType.HTML
    # Extracts with one `wording` stand at the same positions of a detail page; `positions` counts those, by page.
    wording: int = -1
    positions: Mapping[int, int] = field(default_factory=dict)


class Runs(NamedTuple):
    """The text runs of a slot."""

    spans: list[Span]
    texts: list[str]
    breaks: list[Break]  # before each, and after the last

    def holding(self, leaves: Sequence[int]) -> list[int]:
        """The numbers of the runs that these leaves belong to."""
        edges = [one.leaf for one in self.breaks]
        return [bisect_right(edges, leaf) - 1 for leaf in leaves]

    def extent(self, run: int) -> Span:
        """The run with the images, icons and separators that go with it."""
        return Span(self.breaks[run].leaf, self.breaks[run + 1].leaf)


def text_runs(page: Page, slot: Span, links: Collection[int] = ()) -> Runs:
    """A run reads on through a highlighted word. The first leaves of `links` start one, even if they are images."""
    starts = set(links)
    spans: list[Span] = []
    for leaf in page.leaves[slot.start : slot.stop]:
        start = leaf.index
        if start not in starts:
            if not has_content(leaf):
                continue
            if spans and spans[-1].stop == start and _continues(page.leaves[start - 1], leaf):
                start = spans.pop().start
        spans.append(Span(start, leaf.index + 1))
    return Runs(spans, [page.text(*span) for span in spans], breaks_round(page, spans, slot))


def literal_runs(page: Page, slot: Span) -> list[tuple[Span, str]]:
    """The paper ends a run at every tag and separator."""
    leaves = page.leaves[slot.start : slot.stop]
    parts = ((leaf.index, part.strip()) for leaf in leaves if has_content(leaf) for part in _SEPARATOR.split(leaf.text))
    return [(Span(index, index + 1), part) for index, part in parts if part]


def _continues(before: Leaf, leaf: Leaf) -> bool:
    """Whether one of two neighbours is emphasised within the other's sentence."""
    if leaf.gap > Gap.SPACE or not before.text or leaf.link is not before.link:
        return False
    inner, outer = sorted((before.node, leaf.node), key=lambda node: -node.depth)
    holder = inner.parent
    if holder is None or holder.tag not in _EMPHASIS or holder.parent is not outer.parent or outer.tag != TEXT:
        return False
    return (before.text[-1].isalnum() or before.text[-1] in "-'’") and (leaf.text[0].isalnum() or leaf.text[0] in "-'’")


def readings(text: str) -> list[Phrase]:
    """The ways in which a detail page may write this text: whole, less its caption, reordered or spaced otherwise."""
    whole = tuple(words(text))
    if text.endswith(_ELLIPSES) and len(whole) > 1:
        whole = whole[:-1]  # it may be half a word
    found = [whole[:_LONG]]
    if len(whole) > 2 * _LONG:
        found += [whole[_LONG : 2 * _LONG], whole[-_LONG:]]
    if 1 < len(whole) <= _NAME:
        joined = "".join(whole)
        found.append((joined,))
        if joined.isalpha():
            found += [whole[turn:] + whole[:turn] for turn in range(1, len(whole))]
    caption, _, value = text.replace("：", ":").partition(":")
    if value and len(words(caption)) <= _NAME and not caption[-1:].isdigit():
        found.append(tuple(words(value)[:_LONG]))
    return [phrase for phrase in dict.fromkeys(found) if phrase]


class Finder:
    """Finds many texts on a page at once, as whole tokens, through a tree of their first tokens."""

    def __init__(self, texts: Sequence[str], *, literal: bool) -> None:
        self._split = tokenize if literal else words
        self._root: dict[Any, Any] = {}
        self._remembered: dict[str, tuple[int, ...]] = {}
        for number, text in enumerate(texts):
            for phrase in [tuple(tokenize(text))] if literal else readings(text):
                branch = self._root
                for token in phrase[:_INDEXED]:
                    branch = branch.setdefault(token, {})
                branch.setdefault(None, []).append((number, phrase[_INDEXED:]))

    def find(self, page: Page) -> Iterator[tuple[Sequence[Leaf], tuple[int, ...]]]:
        """Each block of the page that shows any of the texts, with their numbers."""
        leaves, block = page.leaves, Gap.BLOCK
        starts = [leaf.index for leaf in leaves if leaf.gap is block or not leaf.index]
        for start, stop in pairwise([*starts, len(leaves)]):
            if found := self.in_text(leaves[start].text if stop == start + 1 else page.text(start, stop)):
                yield leaves[start:stop], found

    def in_text(self, text: str) -> tuple[int, ...]:
        """The numbers of the texts that it shows, once for each time shown."""
        found = self._remembered.get(text)
        if found is None:
            found = self._search(self._split(text))
            if len(self._remembered) < _REMEMBERED:
                self._remembered[text] = found
        return found

    def _search(self, tokens: list[str]) -> tuple[int, ...]:
        root = self._root
        found = []
        for start in compress(count(), map(root.__contains__, tokens)):
            branch, stop = root[tokens[start]], start + 1
            while branch is not None:
                if None in branch:
                    for number, rest in branch[None]:
                        if not rest or tuple(tokens[stop : stop + len(rest)]) == rest:
                            found.append(number)
                branch = branch.get(tokens[stop]) if stop < len(tokens) else None
                stop += 1
        return tuple(found)


def ordered_chain(extracts: Sequence[Extract]) -> list[int]:
    """Indexes of the heaviest run of single-page extracts whose records never go back."""
    records: list[int] = []
    heaviest = [(0, -1)]  # the weight and last index of the best chain that ends before each of those, and of all
    previous = {}
    for index, extract in enumerate(extracts):
        if len(extract.pages) == 1:
            start, stop = bisect_left(records, extract.pages[0]), bisect_right(records, extract.pages[0])
            weight, previous[index] = heaviest[stop]
            longer = weight + extract.weight, index
            stop = bisect_right(heaviest, longer) - 1  # chains that end later and weigh less are of no more use
            records[start:stop], heaviest[start + 1 : stop + 1] = extract.pages, [longer]
    chain = [heaviest[-1][1]]
    while chain[-1] >= 0:
        chain.append(previous[chain[-1]])
    return chain[-2::-1]


def windows(extracts: Sequence[Extract], widest: int) -> list[tuple[int, ...]]:
    """For each extract, consecutive records out of those that any extract is observed on; both ends only rise.

    Records keep their order, so the heaviest ordered chain of single-page extracts bounds every other extract. Where
    that leaves more than `widest` records, the extracts in between are taken to be spread evenly over them.
    """
    records = sorted({page for pages in {id(e.pages): e.pages for e in extracts}.values() for page in pages})
    rank = {record: number for number, record in enumerate(records)}
    posts = [(index, rank[extracts[index].pages[0]]) for index in ordered_chain(extracts)]
    found = []
    for (start, low), (stop, high) in pairwise([(-1, 0), *posts, (len(extracts), len(records) - 1)]):
        if start >= 0:
            found.append(tuple(records[max(0, low - _SLACK) : low + _SLACK + 1]))
        spare = max(0, high - low + 2 * _SLACK + 1 - widest)
        for index in range(start + 1, stop):
            shift = spare * (index - start) // (stop - start)
            found.append(tuple(records[max(0, low - _SLACK + shift) : high + _SLACK + 1 - spare + shift]))
    return found


def observed_in(extract: Extract, window: Sequence[int]) -> list[int]:
    """The records of the window whose pages show the extract."""
    pages = extract.pages
    return list(pages[bisect_left(pages, window[0]) : bisect_left(pages, window[-1] + 1)])
