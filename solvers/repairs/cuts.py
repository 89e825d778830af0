"""The siblings between two heads: which end the first record, which begin the second, and which belong to neither."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import pairwise, takewhile

from segmenter.cues.classes import class_of
from segmenter.cues.paths import HEADINGS
from segmenter.page import Gap, Node, Page, Span
from segmenter.page.visibility import BLOCKS
from segmenter.solvers.repairs.heads import Profile
from segmenter.templates.evidence import UNIQUE

_USUAL = 0.5  # of the records; a kind of piece that fewer have needs evidence to count as part of one
_OCCASIONAL = 0.15  # ... or this many, where records are made of several pieces anyway
_ALIKE = 0.6  # the likeness that makes a record of loose text between two others
_SPACERS = frozenset(("br", "p", "tr"))  # with nothing in them, these are a line break


class Break(IntEnum):
    """What divides a piece from the sibling before it."""

    NONE = 0
    LINE = 1
    BLANK_LINE = 2
    RULE = 3


@dataclass(frozen=True)
class Piece:
    """A shown child of the element that holds the heads."""

    node: Node
    gap: Break
    kind: Hashable


Record = list[Piece]


@dataclass
class Draft:
    """A head, with the pieces between it and the heads on either side."""

    head: Piece
    before: list[Piece]
    after: list[Piece] = field(default_factory=list)
    previous: Draft | None = None  # if its head is a sibling
    is_last: bool = True


class Claims:
    """The solver's verdict: for each extract, its leaf, its record's anchor leaf, and its weight."""

    def __init__(self, claims: Sequence[tuple[int, int, int]]) -> None:
        self._claims = claims
        self._leaves = [leaf for leaf, _, _ in claims]

    def of(self, piece: Piece, head: Piece) -> float:
        """How much of the piece the solver gave to the head's record, from 0 to 1."""
        claims = self._claims[bisect_left(self._leaves, piece.node.start) : bisect_left(self._leaves, piece.node.stop)]
        weight = sum(weight for _, anchor, weight in claims if head.node.start <= anchor < head.node.stop)
        return min(1.0, weight / UNIQUE)


def cut(page: Page, heads: Sequence[Node], claims: Claims) -> list[Span]:
    """The span of each head's record, and of any record that stands between two with no head."""
    drafts = _drafts(page, heads)
    shares = _shares([draft.before for draft in drafts if draft.previous])
    leads = _leads(drafts, shares, claims)
    for draft, lead in zip(drafts, leads, strict=True):
        if draft.previous:
            draft.previous.after = draft.before[: len(draft.before) - len(lead)]
    tails = _Tails(drafts, leads, claims)
    records = [[*lead, draft.head, *tails.of(draft)] for draft, lead in zip(drafts, leads, strict=True)]
    if 2 * sum(len(record) > 1 for record in records) > len(records):
        profile = Profile(page, [[piece.node for piece in record] for record in records])
        above = [piece for piece in drafts[0].before if piece.node.start < records[0][0].node.start]
        below = [piece for piece in drafts[-1].after if piece.node.start >= records[-1][-1].node.stop]
        earlier, later = _copies(records, above, below, profile)
        records = [*earlier, *_split_at_openings(records, heads, profile), *later]
    return [Span(record[0].node.start, record[-1].node.stop) for record in records]


def _drafts(page: Page, heads: Sequence[Node]) -> list[Draft]:
    starts = [head.start for head in heads]
    drafts = {}
    for parent in dict.fromkeys(head.parent for head in heads):
        last: Draft | None = None
        run: list[Piece] = []
        for piece in _pieces(page, parent.children if parent else heads):
            number = bisect_left(starts, piece.node.start)
            if number == len(heads) or starts[number] >= piece.node.stop:
                run.append(piece)
            elif heads[number] is piece.node:
                if last:
                    last.is_last = False
                last = drafts[number] = Draft(piece, run, previous=last)
                run = last.after
            else:  # it holds other records
                last, run = None, []
    return [drafts[number] for number in range(len(heads))]


def _pieces(page: Page, siblings: Sequence[Node]) -> Iterator[Piece]:
    lines = 0
    ruled = False
    for node in siblings:
        if node.stop == node.start:
            lines += node.tag in _SPACERS
            ruled = ruled or any(inner.tag == "hr" for inner in page.nodes[node.index : node.end])
            continue
        gap = page.leaves[node.start].gap
        lines = max(lines + (gap == Gap.BLOCK), gap >= Gap.LINE)
        strength = Break.RULE if ruled else Break(min(lines, Break.BLANK_LINE))
        cells = tuple(cell.tag for cell in node.children) if node.tag == "tr" else ()
        yield Piece(node, strength, (node.tag, class_of(node), cells))
        lines, ruled = 0, False


def _shares(runs: Sequence[Sequence[Piece]]) -> dict[Hashable, float]:
    """For each kind of piece, the share of the runs that have one."""
    counts = Counter(kind for run in runs for kind in {piece.kind for piece in run})
    return defaultdict(float, {kind: count / len(runs) for kind, count in counts.items()})


def _openings(draft: Draft, shares: dict[Hashable, float]) -> dict[Hashable, int]:
    """The kinds of cut that could open this record before its head, each with its index in `draft.before`."""
    openings: dict[Hashable, int] = {}
    turns: Counter[Hashable] = Counter()
    following = draft.head
    for index, piece in reversed(list(enumerate(draft.before))):
        # A block that few records have before them is a group's heading or an advertisement.
        if shares[piece.kind] < _USUAL and piece.node.tag in BLOCKS and following.gap > Break.NONE:
            break
        turns[piece.kind] += 1
        openings[piece.kind, turns[piece.kind]] = index
        if piece.gap > draft.head.gap:
            openings.setdefault(piece.gap, index)
        following = piece
    return openings


def _leads(drafts: Sequence[Draft], shares: dict[Hashable, float], claims: Claims) -> list[list[Piece]]:
    """The pieces of each record before its head, by the kind of cut that the records agree on most."""
    openings = [_openings(draft, shares) for draft in drafts]
    votes: dict[Hashable, float] = defaultdict(float)
    for draft, options in zip(drafts, openings, strict=True):
        if draft.previous:
            gains = _gains(draft, draft.previous, claims)
            for opening, index in options.items():
                votes[opening] += gains[index]
    # What opens records stands before the first, and not after the last.
    for draft, options in zip(drafts, openings, strict=True):
        if draft.previous is None or draft.is_last:
            after = Counter(piece.kind for piece in draft.after)
            for opening in votes:
                if isinstance(opening, tuple) and shares[opening[0]] >= _USUAL:
                    votes[opening] -= draft.previous is None and opening not in options
                    votes[opening] += draft.is_last and after[opening[0]] < opening[1]
    leads = []
    for draft, options in zip(drafts, openings, strict=True):
        best = max(options, key=lambda opening: votes[opening], default=None)
        leads.append(draft.before[options[best] :] if best is not None and votes[best] > 0 else [])
    return leads


def _gains(draft: Draft, previous: Draft, claims: Claims) -> list[float]:
    """For each piece before the head, how much better a cut before it is than one before the head."""
    gains = []
    evidence = 0.0
    for piece in reversed(draft.before):
        evidence += claims.of(piece, draft.head) - claims.of(piece, previous.head)
        gains.append(evidence + _prominence(piece) - _prominence(draft.head))
    return gains[::-1]


def _prominence(piece: Piece) -> float:
    """Records seldom start in the middle of a line, and often at a heading or after a blank line."""
    return (piece.gap > Break.NONE) + piece.gap / 2 + (piece.node.tag in HEADINGS or piece.node.tag == "dt")


class _Tails:
    """Which of the pieces after a head are its record's."""

    def __init__(self, drafts: Sequence[Draft], leads: Sequence[Sequence[Piece]], claims: Claims) -> None:
        self._claims = claims
        inner = [draft.after for draft in drafts if not draft.is_last]
        self._shares = _shares(inner)
        self._is_composite = any(share >= _USUAL for share in self._shares.values()) or all(leads)
        self._longest = max((sum(piece.gap > Break.NONE for piece in run) for run in inner), default=0)
        self._gaps = {piece.gap for run in inner for piece in run}
        self._above = {
            piece.kind
            for draft, lead in zip(drafts, leads, strict=True)
            if draft.previous is None
            for piece in draft.before[: len(draft.before) - len(lead)][-1:]
        }
        seen: Counter[Hashable] = Counter()
        owned: dict[Hashable, float] = defaultdict(float)
        for draft in drafts:
            for piece in draft.after:
                seen[piece.kind] += 1
                owned[piece.kind] += claims.of(piece, draft.head)
        self._owned = {kind for kind, count in seen.items() if owned[kind] >= _USUAL * count}

    def of(self, draft: Draft) -> list[Piece]:
        tail = draft.after
        if draft.is_last:
            tail = tail[: self._reach(draft)]
        keep = len(tail)
        for index, piece in reversed(list(enumerate(tail))):
            if piece.gap > Break.NONE:
                if self._belongs(piece):
                    break
                keep = index
        return tail[:keep]

    def _reach(self, draft: Draft) -> int:
        """No head closes the last record, so it goes as far as the others do, or as its evidence does."""
        lines = 0
        for index, piece in enumerate(draft.after):
            lines += piece.gap > Break.NONE
            is_familiar = piece.gap in self._gaps and self._shares[piece.kind] > 0 and lines <= self._longest
            if piece.gap > Break.NONE and not is_familiar and self._claims.of(piece, draft.head) < 1:
                return index
        return len(draft.after)

    def _belongs(self, piece: Piece) -> bool:
        share = self._shares[piece.kind]
        if share >= _USUAL or piece.node.tag == "dd":
            return True
        if piece.node.tag in HEADINGS or piece.kind in self._above:
            return False
        if piece.kind in self._owned or piece.node.tag not in BLOCKS:
            return True
        return self._is_composite and share >= _OCCASIONAL


def _copies(records: list[Record], above: Record, below: Record, profile: Profile) -> tuple[list[Record], list[Record]]:
    """Records with no evidence before the first and after the last: runs of pieces laid out just like most records."""

    def layout(record: Record) -> Hashable:
        lines = [(piece.gap, piece.kind if piece.node.tag in BLOCKS else None) for piece in record if piece.gap]
        return tuple(kind for _, kind in lines), tuple(gap for gap, _ in lines[1:])

    def is_copy(run: Record) -> bool:
        return layout(run) == usual and profile.likeness([piece.node for piece in run]) >= _ALIKE

    def runs(pieces: Record, size: int) -> Iterator[Record]:
        starts = [index for index, piece in enumerate(pieces) if piece.gap]
        return (pieces[start:stop] for start, stop in pairwise([*starts, len(pieces)][::size]))

    usual = Counter(map(layout, records)).most_common(1)[0][0]
    size = sum(piece.gap > 0 for piece in next(record for record in records if layout(record) == usual))
    opening = Counter(record[0].gap for record in records).most_common(1)[0][0]
    if size < 2:  # any line would pass
        return [], []
    lines_above = [index for index, piece in enumerate(above) if piece.gap]
    whole = above[lines_above[len(lines_above) % size] :] if len(lines_above) >= size else []
    earlier = list(takewhile(is_copy, reversed(list(runs(whole, size)))))[::-1]
    later = list(takewhile(lambda run: run[0].gap == opening and is_copy(run), runs(below, size)))
    return earlier if records[0][0].gap == opening else [], later


def _split_at_openings(records: list[Record], heads: Sequence[Node], profile: Profile) -> Iterator[Record]:
    """In loose text, a blank line or a rule that opens most records and stands inside few opens one more."""
    opening = Counter(record[0].gap for record in records).most_common(1)[0][0]
    divided = sum(any(piece.gap >= opening for piece in record[1:]) for record in records)
    if opening < Break.BLANK_LINE or not divided or divided > _USUAL * len(records):
        yield from records
        return
    shortest = min(map(len, records))
    is_head = set(heads)
    for record in records:
        starts = [index for index, piece in enumerate(record) if not index or piece.gap >= opening]
        for start, stop in zip(starts, [*starts[1:], len(record)], strict=True):
            nodes = [piece.node for piece in record[start:stop]]
            if not is_head.isdisjoint(nodes) or (len(nodes) >= shortest - 1 and profile.likeness(nodes) >= _ALIKE):
                yield record[start:stop]
