"""What the markup says of where records start and end, given their links: the soft evidence of both solvers.

Two small networks read each extract beside the links on either side of it. They know nothing of detail pages, nor of
what the extracts next to it turn out to be: weighing all that is the solvers' job.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from statistics import median, mode
from typing import NamedTuple

import numpy as np

from segmenter.cues.controls.links import leads_up, says_paid
from segmenter.cues.controls.urls import host_of, same_site, url_shape
from segmenter.cues.markup import regions
from segmenter.cues.markup.breaks import Break, Divider
from segmenter.cues.markup.classes import class_of
from segmenter.cues.markup.paths import Paths
from segmenter.cues.markup.table_rows import is_header_row
from segmenter.cues.values.kinds import has_digit
from segmenter.models.classifiers import Array, Network, Stored, matrix
from segmenter.models.files import load_part, require_known
from segmenter.page import Leaf, Node, Page, Span
from segmenter.page.urls import without_anchor
from segmenter.page.visibility import BLOCKS
from segmenter.settings import StrPath
from segmenter.templates.evidence.extracts import Runs, text_runs

UNDECIDED = 0.1  # a factor on the log odds of a cut among equal breaks, where they rest on habit alone
_NO_RECORD = -8.0  # the log odds of what has no detail link, and says that it is paid for or leads to the parent folder
_USUAL = 0.3  # of the records
_HINTS = {
    "heading": regions.HEADING,
    "header_cell": regions.HEADER_CELL,
    "frame": regions.BOILERPLATE,
    "extra": regions.PAGER | regions.ADVERT | regions.RELATED | regions.FORM,
}
_OF_SLOT = ("piece_usual_size", "linked_fill")  # these are the same for every run


class BoundaryModel(Stored, frozen=True):
    """The part `boundaries` of a model."""

    cut: Network  # whether a record starts or ends just before an extract
    inside: Network  # whether the extract belongs to a record

    def __post_init__(self) -> None:
        require_known(self.cut.features + self.inside.features, feature_names().__contains__)


@cache
def feature_names() -> tuple[str, ...]:
    """As read off the smallest list there is."""
    page = Page("<p>one<p>two")
    return tuple(BoundaryFeatures(page, text_runs(page, Span(0, 2)), (0, 1)).features())


def load_boundary_model(path: StrPath | None = None) -> BoundaryModel:
    return load_part("boundaries", BoundaryModel, path)


class Markup(NamedTuple):
    """Arrays with an entry for each extract of the main slot."""

    fields: Array  # numbers that are equal for extracts of one tag path and class
    breaks: Array  # ... and for those after breaks of one kind
    cut: Array  # the log odds that a record starts or ends before it
    inside: Array  # the log odds that it belongs to a record
    is_open: bool = False  # the break between records also comes inside them


def read_markup(page: Page, runs: Runs, anchors: Sequence[int], model: BoundaryModel) -> Markup:
    """`anchors` are the runs that hold the records' links; there must be two or more."""
    boundaries = BoundaryFeatures(page, runs, anchors)
    features = boundaries.features()
    rows = {names: matrix(features, names) for names in {model.cut.features, model.inside.features}}
    cut, inside = (network.score(rows[network.features]) for network in (model.cut, model.inside))
    is_no_record = features["piece_paid"] & ~features["piece_linked"]
    inside[is_no_record] = np.minimum(inside[is_no_record], _NO_RECORD)
    undecided = boundaries.undecided()
    cut[undecided] *= UNDECIDED
    return Markup(boundaries.fields, boundaries.breaks, cut, inside, bool(undecided.any()))


class BoundaryFeatures:
    """The runs of a slot, in gaps: gap j runs from just after link j - 1 up to link j, and the last has no link."""

    def __init__(self, page: Page, runs: Runs, anchors: Sequence[int]) -> None:
        self._page = page
        self._runs = runs
        self._leaves = [page.leaves[span.start] for span in runs.spans]
        self._breaks = runs.breaks[:-1]
        self._anchors = np.array(anchors)
        self._index = np.arange(len(runs.spans))
        self._gap = self._anchors.searchsorted(self._index)
        self._inner = (self._gap > 0) & (self._gap < len(anchors))
        self._gap_starts = np.array([0, *(anchor + 1 for anchor in anchors if anchor + 1 < len(runs.spans))])
        self._linked = _is_among(self._index, self._anchors)
        self._gaps = self._anchors[1:] - self._anchors[:-1]
        self._size = float(median(self._gaps.tolist()))
        self._digits = np.array([has_digit(text) is not None for text in runs.texts])
        self._urls = [without_anchor(page.link_url(leaf.link) or "") if leaf.link else "" for leaf in self._leaves]
        self.fields = numbered(map(_field, self._leaves, self._linked.tolist()))
        self.breaks = numbered(
            [(one.opens.depth, one.divider, one.opens.tag, class_of(one.opens)) for one in self._breaks]
        )
        self._depth = np.array([one.opens.depth for one in self._breaks])
        self._divider = np.fromiter([one.divider for one in self._breaks], int)
        self._strength = (self._divider >= Divider.LINE) * 1e5 - 10 * self._depth + self._divider
        self._strongest = self._strength == self._in_gap(np.maximum, self._strength)
        self._turn = self._strongest.cumsum()  # among the strongest breaks of its gap
        self._turn -= self._in_gap(np.minimum, self._turn - self._strongest)
        # The break that most gaps have as their strongest is the one between records, if any is.
        voters = self._index[self._strongest & self._inner & (self._turn == 1)]
        self._usual = int(voters[self._strength[voters].argsort(kind="stable")[(len(voters) - 1) // 2]])

    def features(self) -> dict[str, Array]:
        head, tail = self._ends()
        own = {**self._of_text(head, tail), **self._of_piece()}
        names = [name for name in own if name not in _OF_SLOT]
        shifted = np.zeros((len(names), len(self._index)))
        shifted[:, 1:] = [own[name][:-1] for name in names]
        previous = {f"previous.{name}": values for name, values in zip(names, shifted, strict=True)}
        return {**self._of_break(), **self._of_place(head, tail), **own, **previous}

    def undecided(self) -> Array:
        """The runs after a kind of break that records may start at, but that most records hold several of."""
        is_block = np.array([one.opens.tag in BLOCKS for one in self._breaks])
        kinds, is_as_strong = (self.breaks + 1) * is_block, self._strength == self._strength[self._usual]
        counts = np.bincount(kinds, self._inner & is_as_strong)
        return np.asarray(is_as_strong & (counts[kinds] > 1.5 * len(self._anchors)))

    def _in_gap(self, reduction: np.ufunc, values: Array) -> Array:
        return np.asarray(reduction.reduceat(values, self._gap_starts)[self._gap])

    def _frequency(self, kinds: Array) -> tuple[Array, Array]:
        """For each run, the share of the gaps between links that have its kind, and how many such a gap has."""
        width = int(kinds.max()) + 1
        counts = np.bincount(kinds, self._inner)
        gaps = np.bincount(_distinct((self._gap * width + kinds)[self._inner]) % width, minlength=width)
        return gaps[kinds] / len(self._gaps), np.log1p(counts / np.maximum(gaps, 1))[kinds]

    def _ends(self) -> tuple[range, range]:
        """The runs before the first link and after the last that look like those beside the other links."""
        kinds = 2 * self.fields + self._digits
        anchors, gaps, stronger = self._anchors, self._gaps, self._strength > self._strength[self._usual]
        longest = np.interp(0.9 * (len(gaps) - 1), np.arange(len(gaps)), np.sort(gaps))  # the upper decile

        def is_usual(run: int, others: Array, way: int) -> bool:
            distance = abs(run - anchors[0 if way < 0 else -1])
            alike = np.count_nonzero(kinds[others + way * np.minimum(distance, gaps)] == kinds[run])
            return bool(distance < longest and alike / len(gaps) >= _USUAL)

        start, stop = int(anchors[0]), int(anchors[-1]) + 1
        while start and not stronger[start] and is_usual(start - 1, anchors[1:], -1):
            start -= 1
        while stop < len(kinds) and not stronger[stop] and is_usual(stop, anchors[:-1], 1):
            stop += 1
        return range(start, anchors[0]), range(anchors[-1] + 1, stop)

    def _of_break(self) -> dict[str, Array]:
        share, count = self._frequency(self.breaks)
        ties = self._in_gap(np.add, self._strongest.astype(int))
        first, last = self._anchors[0], self._anchors[-1]
        shallowest = np.full(len(self._index), self._depth[self._usual])
        shallowest[:first] = np.minimum.accumulate(self._depth[first:0:-1])[::-1]
        shallowest[last + 1 :] = np.minimum.accumulate(self._depth[last + 1 :])
        return {
            "new_line": self._divider >= Divider.LINE,
            "divider": self._divider,
            "divider_in_gap": np.maximum(self._divider - self._in_gap(np.maximum, self._divider), -2) * self._inner,
            "divider_on_page": np.sign(self._divider - self._divider[self._usual]),
            "depth_in_gap": np.minimum(self._depth - self._in_gap(np.minimum, self._depth), 2) * self._inner,
            "depth_on_page": np.clip(self._depth - self._depth[self._usual], -2, 2),
            "strongest": self._strongest * self._inner,
            "ties": np.log(np.minimum(ties, 8)) * self._inner,
            "first_tie": self._strongest * self._inner * (self._turn == 1),
            "last_tie": self._strongest * self._inner * (self._turn == ties),
            "break_share": share,
            "break_count": count,
            "usual_break": self.breaks == self.breaks[self._usual],
            "shallowest_to_link": np.clip(shallowest - self._depth[self._usual], -2, 0),
        }

    def _of_place(self, head: range, tail: range) -> dict[str, Array]:
        far = 8 * self._size
        to_link = np.append(self._anchors, np.inf)[self._gap] - self._index
        from_link = self._index - np.append(-np.inf, self._anchors)[self._gap]
        return {
            "link": self._linked,
            "after_link": from_link == 1,
            "before_first": self._index < self._anchors[0],
            "after_last": self._index > self._anchors[-1],
            "to_link": np.log1p(np.minimum(to_link, far) / self._size),
            "from_link": np.log1p(np.minimum(from_link, far) / self._size),
            "gap_size": np.log(np.minimum(to_link + from_link, far) / self._size) * self._inner,
            "few_links": np.full(len(to_link), 1 / len(self._anchors)),
            # Records tend to have as many runs before their link as the first has, and as many after it as the last.
            "like_head": to_link == len(head),
            "like_tail": from_link == len(tail) + 1,
            "like_both": (to_link == len(head)) & (from_link == len(tail) + 1),
            "in_reach": (self._index >= head.start) & (self._index < tail.stop),
            "ends_overlap": np.full(len(to_link), np.clip(np.log((len(head) + len(tail) + 1) / self._size), -1, 1)),
        }

    def _of_text(self, head: range, tail: range) -> dict[str, Array]:
        fields, urls = self.fields, self._urls
        share, count = self._frequency(fields)
        targets = numbered(["", *urls])[1:]  # 0 for no link
        shapes = {url_shape(urls[anchor]) for anchor in self._anchors[:: 1 + len(self._anchors) // 10]}
        of_url = {url: bool(url) and url_shape(url) in shapes for url in set(urls)}
        of_nodes = regions.of_nodes(self._page)
        hints = np.array([of_nodes[leaf.node.index] for leaf in self._leaves])
        in_head, in_tail = (_is_among(fields, slice(end.start, end.stop)) for end in (head, tail))
        marks = {name: hints & hint > 0 for name, hint in _HINTS.items()}
        for name in ("header_cell", "frame", "extra"):  # these say nothing where the links have them too
            marks[name] = marks[name] - marks[name][self._anchors].sum() / len(self._anchors)
        return {
            "field_share": share,
            "field_count": count,
            "in_head": in_head,
            "in_tail": in_tail,
            "like_link": _is_among(fields, self._anchors),
            "link_shape": np.array([of_url[url] for url in urls]),
            "own_link": (targets > 0) & (targets == np.append(-1, targets[self._anchors])[self._gap]),
            "next_link": (targets > 0) & (targets == np.append(targets[self._anchors], -1)[self._gap]),
            "constant": self._frequency(numbered(self._runs.texts))[0],
            "length": np.log1p(np.minimum([*map(len, self._runs.texts)], 200)),
            "leads": 1.0 * in_head - in_tail,
            **marks,
        }

    def _of_piece(self) -> dict[str, Array]:
        """A piece is a stretch between two breaks that are as strong as those between records: often, a record."""
        opens = self._strength // 10 >= self._strength[self._usual] // 10
        opens &= self._divider >= min(self._divider[self._usual], Divider.LINE)
        opens[0] = True
        piece, starts = opens.cumsum() - 1, np.flatnonzero(opens)
        nodes = [self._top(self._breaks[start], start) for start in starts.tolist()]
        linked = np.logical_or.reduceat(self._linked, starts)
        sizes = np.bincount(piece)
        kinds = numbered((node.tag, class_of(node), len(node.children) if node.tag == "tr" else 0) for node in nodes)
        parents, levels = numbered(node.parent for node in nodes), numbered(map(Paths().of, nodes))
        digits = np.logical_or.reduceat(self._digits, starts)
        width = int(self.fields.max()) + 1
        owners, fields = np.divmod(_distinct(piece * width + self.fields), width)
        support = np.bincount(fields, linked[owners], width) / linked.sum()
        is_usual = support > 0.5
        paid = [says_paid(leaf) or leads_up(leaf.text) for leaf in self._leaves]
        of_pieces = {
            "piece_linked": linked,
            "piece_like": np.bincount(kinds, linked)[kinds] / linked.sum(),
            "piece_sibling": _is_among(parents, linked),
            "piece_level": _is_among(levels, linked),
            "piece_share": self._frequency(kinds[piece])[0][starts],
            "piece_block": np.array([node.tag in BLOCKS for node in nodes]),
            "piece_size": np.clip(np.log(sizes / median(sizes[linked].tolist())), -2, 2),
            "piece_usual": np.bincount(owners, is_usual[fields]) / max(is_usual.sum(), 1),
            "piece_known": np.bincount(owners, support[fields] > 0) / np.bincount(owners),
            "piece_digits": digits - digits[linked].mean(),
            "piece_header": np.array([node.tag == "tr" and is_header_row(node) for node in nodes]),
            "piece_paid": np.logical_or.reduceat(paid, starts),
            "piece_away": np.logical_or.reduceat(self._leads_away(), starts),
            "piece_definition": np.array([(node.tag == "dd") - (node.tag == "dt") for node in nodes]),
            # Like what stands above the first record: a heading of a group, or a header row.
            "piece_above": kinds == kinds[max(int(linked.argmax()) - 1, 0)],
        }
        return {
            **{name: values[piece] for name, values in of_pieces.items()},
            "piece_usual_size": np.full(len(piece), np.log1p(min(is_usual.sum(), 5))),
            "linked_fill": np.full(len(piece), linked[piece][self._inner].mean()),
        }

    def _top(self, opening: Break, run: int) -> Node:
        """The node that opens a piece, at the records' level if it starts a container of theirs."""
        node = self._leaves[run].node
        depth = max(opening.opens.depth, self._depth[self._usual])
        while node.parent is not None and node.depth > depth:
            node = node.parent
        return node

    def _leads_away(self) -> list[bool]:
        """For each run, whether it links to another site than the records' links do."""
        hosts = {url: host_of(url) for url in set(self._urls)}
        usual = mode([hosts[self._urls[anchor]] for anchor in self._anchors.tolist()])
        away = {host for host in set(hosts.values()) - {"", usual} if not same_site(host, usual)}
        return [hosts[url] in away for url in self._urls]


def _field(leaf: Leaf, is_anchor: bool) -> Hashable:
    """Unclosed tags can nest each record deeper than the last, so only the two tags above a text count.

    A record's own link does not, so that a record without one has the same fields.
    """
    skipped = leaf.link if is_anchor else None
    holder = leaf.node.parent or leaf.node
    holder = (holder.parent or holder) if holder is skipped else holder
    above = holder.parent or holder
    above = (above.parent or above) if above is skipped else above
    return leaf.node.tag, holder.tag, class_of(holder), above.tag, class_of(above)


def _is_among(kinds: Array, places: Array | slice) -> Array:
    """For each of these numbers, whether it is also at one of those places. `np.isin` takes far longer."""
    is_there = np.zeros(kinds.max() + 1, bool)
    is_there[kinds[places]] = True
    return np.asarray(is_there[kinds])


def _distinct(numbers: Array) -> Array:
    """`np.unique`, which takes far longer on arrays this small."""
    numbers = np.sort(numbers)
    return np.concatenate((numbers[:1], numbers[1:][numbers[1:] != numbers[:-1]]))


def numbered(keys: Iterable[Hashable]) -> Array:
    """Numbers from 0 that are equal for equal keys."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], int)
