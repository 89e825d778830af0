"""How strongly the markup divides a leaf from the one before it."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum

from msgspec import Struct

from segmenter.page import Gap, Leaf, Node, Page, Span
from segmenter.page.separators import is_separator

_SPACERS = frozenset({"br", "p", "tr"})  # with nothing in them, these are a line break
_LONGEST_SEPARATOR = 3


class Divider(IntEnum):
    """What a reader sees at a break, the weakest first."""

    NONE = 0
    SPACE = 1
    SEPARATOR = 2  # or a column gap
    LINE = 3
    BLOCK = 4
    BLANK_LINE = 5
    RULE = 6


_OF_GAP = {
    Gap.NONE: Divider.NONE,
    Gap.SPACE: Divider.SPACE,
    Gap.COLUMN: Divider.SEPARATOR,
    Gap.LINE: Divider.LINE,
    Gap.BLANK_LINE: Divider.BLANK_LINE,
    Gap.BLOCK: Divider.BLOCK,
}


class Break(Struct, frozen=True, gc=False):
    leaf: int  # the one after it
    opens: Node  # the highest node that starts there
    divider: Divider

    @property
    def strength(self) -> tuple[bool, int, int]:
        """A new line beats any break within a line, and then the shallower break wins."""
        return self.divider >= Divider.LINE, -self.opens.depth, self.divider


def break_before(page: Page, index: int) -> Break:
    if not 0 < index < len(page.leaves):
        return Break(index, page.root, Divider.BLOCK)
    previous, leaf = page.leaves[index - 1], page.leaves[index]
    opens = leaf.node
    while (parent := opens.parent) is not None and parent.start == index:
        opens = parent
    divider = _OF_GAP[leaf.gap]
    if divider < Divider.SEPARATOR:
        if previous.text and not has_content(previous):
            divider = Divider.SEPARATOR
    elif divider == Divider.BLOCK and opens.index > previous.node.end:
        for node in page.nodes[previous.node.end : opens.index]:
            if node.tag == "hr" or (node.tag in _SPACERS and node.parent is opens.parent):
                divider = max(divider, Divider.RULE if node.tag == "hr" else Divider.BLANK_LINE)
    return Break(index, opens, divider)


def has_content(leaf: Leaf) -> bool:
    """Whether it is text, and no mere separator."""
    return len(leaf.text) > _LONGEST_SEPARATOR or (bool(leaf.text) and not is_separator(leaf.text))


def strongest_break(page: Page, after: int, before: int) -> Break:
    """The strongest break between two leaves; of equal breaks, the first."""
    if before <= after + 1:
        return break_before(page, before)
    breaks = [break_before(page, index) for index in range(after + 1, before + 1)]
    strongest = max(breaks, key=lambda one: one.strength)
    return Break(strongest.leaf, strongest.opens, max([one.divider for one in breaks]))


def breaks_round(page: Page, runs: Sequence[Span], within: Span) -> list[Break]:
    """The breaks before each run of text and after the last. They give each its images, icons and separators."""
    lasts = [within.start - 1, *(run.stop - 1 for run in runs)]
    firsts = [*(run.start for run in runs), within.stop]
    return [strongest_break(page, after, before) for after, before in zip(lasts, firsts, strict=True)]


def without_separators(page: Page, span: Span) -> Span:
    """The record less the separators at its edges, which divide it from its neighbours and belong to neither."""
    start, stop = span
    leaves = page.leaves

    def divides(index: int) -> bool:
        leaf = leaves[index]
        return bool(leaf.text) and not has_content(leaf) and index > 0 and leaf.gap <= Gap.SPACE and not leaf.link

    while stop - start > 1 and divides(stop - 1) and stop < len(leaves) and leaves[stop].gap <= Gap.SPACE:
        stop -= 1
    while stop - start > 1 and divides(start):
        start += 1
    return Span(start, stop)
