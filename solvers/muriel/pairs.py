"""The features of a pair of trees (3.1, 3.2.2). Each is a similarity from 0 to 1."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise

import numpy as np

from segmenter.lazy import regex
from segmenter.models.classifiers import Array
from segmenter.page import Node
from segmenter.solvers.clusters import ratio
from segmenter.solvers.outline import Outline
from segmenter.solvers.shapes import Shapes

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
    rows = [np.column_stack([PAIR_FEATURES[name](chunk) for name in names]) for chunk in chunks]
    return np.vstack([np.empty((0, len(names))), *rows])


class _Pairs:
    """Pairs as two arrays of positions in `nodes`, so that what belongs to a node is computed once."""

    def __init__(self, outline: Outline, pairs: Sequence[tuple[Node, Node]]) -> None:
        self.outline = outline
        self.pairs = pairs
        indexes, inverse = np.unique([node.index for pair in pairs for node in pair], return_inverse=True)
        self.indexes = indexes
        self.nodes = [self.outline.page.nodes[index] for index in indexes.tolist()]
        self.left, self.right = inverse[::2], inverse[1::2]
        self.ends = np.array([node.end for node in self.nodes])
        self.shapes = np.array([self.outline.shapes.of(node) for node in self.nodes])

    def cosine(self, kind: Fragments) -> Array:
        distinct, numbers = np.unique(self.shapes, return_inverse=True)
        vectors = decompose(self.outline.shapes, distinct.tolist(), kind)[0][numbers]
        norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        return ratio(
            np.einsum("ij,ij->i", vectors[self.left], vectors[self.right]), norms[self.left] * norms[self.right]
        )

    def size_ratio(self, sizes: Array) -> Array:
        """Equations 3.9 and 3.10."""
        return ratio(2 * np.minimum(sizes[self.left], sizes[self.right]), sizes[self.left] + sizes[self.right])

    def sequences(self, values: Sequence[Sequence[Hashable]]) -> Array:
        """The share of two sequences that matches in their best alignment (equation 3.11)."""
        from rapidfuzz.distance import Indel

        numbers: dict[Sequence[Hashable], int] = {}
        ids = np.array([numbers.setdefault(value, len(numbers)) for value in values])
        distinct = list(numbers)
        keys, inverse = np.unique(ids[self.left] * len(distinct) + ids[self.right], return_inverse=True)
        compared = (divmod(key, len(distinct)) for key in keys.tolist())
        return np.array([Indel.normalized_similarity(distinct[one], distinct[other]) for one, other in compared])[
            inverse
        ]


def _tree_alignment(pairs: _Pairs) -> Array:
    shapes = pairs.outline.shapes
    return np.array([shapes.alignment(shapes.of(one), shapes.of(other)) for one, other in pairs.pairs])


def _tree_hash(pairs: _Pairs) -> Array:
    hashes = np.array(pairs.outline.shapes.hashes())[pairs.shapes]
    return np.asarray(hashes[pairs.left] == hashes[pairs.right])


def _tree_size(pairs: _Pairs) -> Array:
    return pairs.size_ratio(np.array(pairs.outline.shapes.sizes)[pairs.shapes])


def _content_size(pairs: _Pairs) -> Array:
    content = pairs.outline.content
    return pairs.size_ratio(np.array([content[node.stop] - content[node.start] for node in pairs.nodes]))


def _tree_context(pairs: _Pairs) -> Array:
    paths = pairs.outline.paths
    samples = {paths[node.index]: node for node in pairs.nodes}
    spelled = {path: tag_path(node) for path, node in samples.items()}
    return pairs.sequences([spelled[paths[node.index]] for node in pairs.nodes])


def _tree_overlap(pairs: _Pairs) -> Array:
    """1 unless one tree holds the other."""
    indexes, ends = pairs.indexes, pairs.ends
    return np.asarray((ends[pairs.left] <= indexes[pairs.right]) | (ends[pairs.right] <= indexes[pairs.left]))


def _character_classes(pairs: _Pairs) -> Array:
    page = pairs.outline.page
    texts = (page.text(node.start, min(node.stop, node.start + _MAX_CHARACTERS)) for node in pairs.nodes)
    return pairs.sequences([character_classes(text) for text in texts])


def _class_attributes(pairs: _Pairs) -> Array:
    return pairs.sequences([pairs.outline.styles[node.index] for node in pairs.nodes])


def _parent_classes(pairs: _Pairs) -> Array:
    return pairs.sequences([pairs.outline.styles[(node.parent or node).index] for node in pairs.nodes])


PAIR_FEATURES: dict[str, Callable[[_Pairs], Array]] = {
    "tree_alignment": _tree_alignment,
    "bag_of_tags": lambda pairs: pairs.cosine(tags),
    "parent_child_pairs": lambda pairs: pairs.cosine(parent_child_pairs),
    "parent_child_triplets": lambda pairs: pairs.cosine(parent_child_triplets),
    "tree_hash": _tree_hash,
    "tree_size": _tree_size,
    "content_size": _content_size,
    "tree_context": _tree_context,
    "tree_overlap": _tree_overlap,
    # The thesis has the nine above. It proposes the next one, and pages of its day had few classes.
    "character_classes": _character_classes,
    "class_attributes": _class_attributes,
    "parent_classes": _parent_classes,
}
