"""Each record's head: the subtree around its best evidence that reaches to the shallowest break on both sides."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import takewhile
from statistics import median

from segmenter.cues.classes import class_of
from segmenter.cues.paths import Paths, own_subtrees
from segmenter.cues.urls import host_of
from segmenter.page import Node, Page

_QUORUM = 0.25  # of the records must have their head at one level, for the others to be held to it
_ALIKE = 0.65  # the likeness that makes a record of a subtree between two records ...
_ALIKE_OUTSIDE = 0.85  # ... and of one before the first or after the last, where headers and pagers stand
_RICH = 3  # traits; with fewer, any line of text looks like a record
_UNMISTAKABLE = 5  # traits; the rows of one record never share so many
_REGULAR = 0.7  # of the records; if so many have the same number of look-alikes after them, those are their parts
_PAID = re.compile(
    r"(?-i:Ad)|advertisement|sponsored|promoted|anzeige|gesponsert|sponsorisé|patrocinado|реклама|スポンサー|广告|광고",
    re.IGNORECASE,
).fullmatch
_SAMPLE = 200  # records that a profile is drawn from


def find_heads(page: Page, anchors: Sequence[int]) -> list[Node]:
    """The heads of the records with these leaves, moved to the level that most of them agree on.

    A record alone under a heading reaches too high, and one with links to two detail pages not high enough.
    """
    nodes = [page.leaves[anchor].node for anchor in anchors]
    tops = own_subtrees(nodes)
    paths = Paths()
    votes = Counter(map(paths.of, tops))
    levels = {paths.of(top): top for top in tops if votes[paths.of(top)] >= _QUORUM * len(tops)}
    if not levels:
        return tops

    def at_level(node: Node, path: int) -> Node | None:
        while node.parent is not None and node.depth > levels[path].depth:
            node = node.parent
        return node if paths.of(node) == path else None

    def backing(path: int) -> tuple[int, int]:
        return len({at_level(node, path) for node in nodes} - {None}), votes[path]

    level = max(levels, key=backing)
    heads = [at_level(node, level) for node in nodes]
    sharing = Counter(heads)
    threads = {
        head for head, node in zip(heads, nodes, strict=True) if head and sharing[head] > 1 and _is_reply(node, head)
    }
    return list(
        dict.fromkeys(top if not head or head in threads else head for head, top in zip(heads, tops, strict=True))
    )


def _is_reply(node: Node, head: Node) -> bool:
    """In a threaded list, an item holds other items, and must not swallow them."""
    between = takewhile(lambda above: above is not head, node.ancestors())
    return head.tag in ("li", "article") and any(above.tag == head.tag for above in between)


class Profile:
    """What the records' markup has in common."""

    def __init__(self, page: Page, records: Sequence[Sequence[Node]]) -> None:
        self._page = page
        sample = records[:: 1 + len(records) // _SAMPLE]
        counts = Counter(trait for record in sample for trait in self._traits(record))
        self._known = set(counts)
        self._usual = {trait for trait, count in counts.items() if 2 * count > len(sample)}
        self._size = median(record[-1].stop - record[0].start for record in sample)
        self.is_rich = len(self._usual) >= _RICH
        self.is_unmistakable = len(self._usual) >= _UNMISTAKABLE

    def _traits(self, record: Sequence[Node]) -> set[Hashable]:
        """Where the record has text or pictures. Links are left out, since a record may lack just that."""
        traits: set[Hashable] = set()
        for piece in record:
            cells = piece.children if piece.tag == "tr" else [piece]
            for column, cell in enumerate(cells):
                for leaf in self._page.leaves[cell.start : cell.stop]:
                    holder = leaf.node.parent or leaf.node
                    if holder is leaf.link and holder.parent is not None:
                        holder = holder.parent
                    traits.add((column, holder.tag, class_of(holder), leaf.kind))
        return traits

    def likeness(self, record: Sequence[Node]) -> float:
        """From 0 to 1: how much of the usual the record has, and how little that no other record has."""
        if record[-1].stop - record[0].start > 4 * self._size + 4:
            return 0.0
        traits = self._traits(record)
        usual = len(traits & self._usual) / len(self._usual) if self._usual else 0.0
        return min(usual, len(traits & self._known) / len(traits))


def with_look_alikes(page: Page, heads: Sequence[Node]) -> list[Node]:
    """The heads, and those of the records with no evidence: subtrees at the same level that look the same."""
    if len(heads) < 2:
        return list(heads)
    paths = Paths()
    path = Counter(map(paths.of, heads)).most_common(1)[0][0]
    typical = [head for head in heads if paths.of(head) == path]
    profile = Profile(page, [[head] for head in typical])
    starts = [head.start for head in heads]
    inside: list[Node] = []
    outside: list[Node] = []
    gaps: Counter[int] = Counter()
    for node in _free_nodes(page, heads, typical[0]):
        gap = bisect_right(starts, node.start)
        if paths.of(node) != path or _is_advertisement(page, node):
            continue
        likeness = profile.likeness([node])
        if 0 < gap < len(heads):
            if likeness >= _ALIKE:
                inside.append(node)
                gaps[gap] += 1
        elif likeness >= _ALIKE_OUTSIDE and _extends_list(page, node, heads, profile):
            outside.append(node)
    if _are_parts(gaps, len(heads) - 1, profile):
        return list(heads)
    return sorted([*heads, *inside, *outside], key=lambda node: node.index)


def _free_nodes(page: Page, heads: Sequence[Node], like: Node) -> list[Node]:
    """The shown elements with this one's tag and depth, in the list's container, that overlap no head."""
    container = heads[0].common_ancestor(heads[-1])
    stops = [head.stop for head in heads]
    free = []
    for node in page.nodes[container.index : container.end]:
        if node.depth == like.depth and node.tag == like.tag and node.stop > node.start:
            following = bisect_right(stops, node.start)
            if following == len(heads) or heads[following].start >= node.stop:
                free.append(node)
    return free


def _are_parts(gaps: Counter[int], count: int, profile: Profile) -> bool:
    """Look-alikes that come with every record are its other rows or lines, and no records of their own."""
    if 2 * len(gaps) <= count:
        return False
    if profile.is_unmistakable:
        return False
    return not profile.is_rich or max(Counter(gaps.values()).values()) >= _REGULAR * count


def _extends_list(page: Page, node: Node, heads: Sequence[Node], profile: Profile) -> bool:
    """Whether a look-alike before the first head or after the last is a record."""
    if node.parent not in (heads[0].parent, heads[-1].parent):
        return False
    has_link = any(leaf.link for leaf in page.leaves[node.start : node.stop])
    return has_link or (profile.is_rich and not _is_header(page, node))


def without_advertisements(page: Page, heads: Sequence[Node]) -> list[Node]:
    """The heads, less those that are marked as paid and lead off the site. A cell may say "Sponsored" in earnest."""

    def leaves_site(head: Node) -> bool:
        urls = (page.link_url(leaf.link) for leaf in page.leaves[head.start : head.stop])
        return all(host_of(url) != host_of(page.base) for url in urls if url)

    return [head for head in heads if not (_is_advertisement(page, head) and leaves_site(head))] or list(heads)


def _is_advertisement(page: Page, node: Node) -> bool:
    """Paid entries copy the records' markup, but say what they are."""
    leaves = page.leaves[node.start : node.stop]
    return any(_PAID(leaf.text) or (leaf.link and "sponsored" in leaf.link.attrs.get("rel", "")) for leaf in leaves)


def _is_header(page: Page, node: Node) -> bool:
    """Whether this could be a row of captions in ordinary cells: the first of its kind, with no number in it."""
    siblings = node.parent.children if node.parent else [node]
    is_first = next(other for other in siblings if other.tag == node.tag and other.stop > other.start) is node
    return is_first and not any(character.isdigit() for character in page.text_of(node))
