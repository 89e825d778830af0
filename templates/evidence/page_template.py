"""The page template and its slots (Lerman et al. 2004, 3.2)."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import pairwise

from segmenter.page import Leaf, Page, Span
from segmenter.page.tokens import tokenize

Mark = tuple[str, str, str, str]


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
