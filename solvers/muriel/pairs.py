"""The features of a pair of trees (3.1, 3.2.2). Each is a similarity from 0 to 1."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from segmenter.lazy import regex
from segmenter.models.classifiers import Array
from segmenter.page import Node
from segmenter.solvers.clusters import ratio
from segmenter.solvers.muriel.shapes import Shapes
from segmenter.solvers.outline import Outline

_WIDTH = 256  # of a vector of fragments; on a page with more kinds of them, some share a component
_CHUNK = 4096  # pairs whose vectors are in memory together
_MAX_CHARACTERS = 200  # that are classed
_RUNS = regex(r"(\d+)|([^\W\d]+(?: [^\W\d]+)*)|\S")

Fragments = Callable[[str, Sequence[str]], Sequence[Hashable]]  # from a node's tag and its children's


def tags(tag: str, children: Sequence[str]) -> list[Hashable]:
    return [tag]


def parent_child_pairs(tag: str, children: Sequence[str]) -> list[Hashable]:
    return [(tag, child) for child in children]


def parent_child_triplets(tag: str, children: Sequence[str]) -> list[Hashable]:
    return [(tag, *pair) for pair in pairwise(["$", *children, "$"])] if children else []


def decompose(shapes: Shapes, trees: Sequence[int], kind: Fragments) -> tuple[Array, list[Hashable]]:
    """Trees as vectors that count their fragments (3.1.2), and the fragment that each component counts."""
    components: dict[Hashable, int] = {}
    own: dict[int, list[int]] = {}
    found: list[int] = []
    sizes = []
    for tree in trees:
        before = len(found)
        for shape in shapes.subtrees(tree):
            if shape not in own:
                fragments = kind(shapes.tags[shape], [shapes.tags[child] for child in shapes.children[shape]])
                own[shape] = [components.setdefault(fragment, len(components)) % _WIDTH for fragment in fragments]
            found += own[shape]
        sizes.append(len(found) - before)
    width = min(len(components), _WIDTH) or 1
    cells = np.repeat(np.arange(len(trees)) * width, sizes) + np.array(found, int)
    return np.bincount(cells, minlength=len(trees) * width).reshape(-1, width).astype(float), list(components)


def tag_path(tree: Node) -> tuple[str, ...]:
    """3.1.4, from the tree up."""
    return tree.tag, *(above.tag for above in tree.ancestors())


def character_classes(text: str) -> str:
    """One letter for each run of digits, of words or of one mark (3.1.3): "32-G494" gives "9-a9"."""
    return "".join("9" if run[1] else "a" if run[2] else run[0] for run in _RUNS.finditer(text[:_MAX_CHARACTERS]))


def compare(outline: Outline, pairs: Sequence[tuple[Node, Node]], names: Sequence[str]) -> Array:
    """One row for each pair of trees, and one column for each of the named features."""
    chunks = (_Pairs(outline, pairs[start : start + _CHUNK]) for start in range(0, len(pairs), _CHUNK))
    rows = [np.column_stack([getattr(chunk, name)() for name in names]) for chunk in chunks]
    return np.vstack([np.empty((0, len(names))), *rows])


class _Pairs:
    """Each public method is a feature. What belongs to a node is computed once, however many pairs it is in."""

    def __init__(self, outline: Outline, pairs: Sequence[tuple[Node, Node]]) -> None:
        self._outline = outline
        self._indexes, inverse = np.unique([node.index for pair in pairs for node in pair], return_inverse=True)
        self._nodes = [outline.page.nodes[index] for index in self._indexes.tolist()]
        self._places = inverse.reshape(-1, 2).tolist()  # of each pair, in `_nodes`
        self._left, self._right = inverse[::2], inverse[1::2]
        self._shapes = [outline.shapes.of(node) for node in self._nodes]

    def tree_alignment(self) -> Array:
        return self._similarities(self._shapes, self._outline.shapes.alignment)

    def bag_of_tags(self) -> Array:
        return self._cosines(tags)

    def parent_child_pairs(self) -> Array:
        return self._cosines(parent_child_pairs)

    def parent_child_triplets(self) -> Array:
        return self._cosines(parent_child_triplets)

    def tree_hash(self) -> Array:
        hashes = np.array(self._outline.shapes.hashes())[self._shapes]
        return np.asarray(hashes[self._left] == hashes[self._right])

    def tree_size(self) -> Array:
        return self._size_ratios([self._outline.shapes.sizes[shape] for shape in self._shapes])

    def content_size(self) -> Array:
        content = self._outline.content
        return self._size_ratios([content[node.stop] - content[node.start] for node in self._nodes])

    def tree_context(self) -> Array:
        return self._matches(list(map(tag_path, self._nodes)))

    def tree_overlap(self) -> Array:
        """1 unless one tree holds the other."""
        indexes, ends = self._indexes, np.array([node.end for node in self._nodes])
        return np.asarray((ends[self._left] <= indexes[self._right]) | (ends[self._right] <= indexes[self._left]))

    # The thesis has the nine above. It proposes the next one, and pages of its day had few classes.

    def character_classes(self) -> Array:
        page = self._outline.page
        texts = (page.text(node.start, min(node.stop, node.start + _MAX_CHARACTERS)) for node in self._nodes)
        return self._matches(list(map(character_classes, texts)))

    def class_attributes(self) -> Array:
        return self._matches([self._outline.styles[node.index] for node in self._nodes])

    def parent_classes(self) -> Array:
        return self._matches([self._outline.styles[(node.parent or node).index] for node in self._nodes])

    def _cosines(self, kind: Fragments) -> Array:
        distinct, numbers = np.unique(self._shapes, return_inverse=True)
        vectors = decompose(self._outline.shapes, distinct.tolist(), kind)[0]
        left, right, norms = numbers[self._left], numbers[self._right], np.linalg.norm(vectors, axis=1)
        return ratio(np.einsum("ij,ij->i", vectors[left], vectors[right]), norms[left] * norms[right])

    def _size_ratios(self, sizes: Sequence[int]) -> Array:
        """Equations 3.9 and 3.10."""
        left, right = np.take(sizes, self._left), np.take(sizes, self._right)
        return ratio(2 * np.minimum(left, right), left + right)

    def _matches(self, sequences: Sequence[Sequence[Hashable]]) -> Array:
        """The share of two sequences that matches in their best alignment (equation 3.11)."""
        from rapidfuzz.distance import Indel

        return self._similarities(sequences, Indel.normalized_similarity)

    def _similarities(self, values: Sequence[Any], similarity: Callable[[Any, Any], float]) -> Array:
        pairs = [(values[one], values[other]) for one, other in self._places]
        known = {pair: similarity(*pair) for pair in set(pairs)}
        return np.array([known[pair] for pair in pairs])


PAIR_FEATURES = tuple(name for name in vars(_Pairs) if not name.startswith("_"))
