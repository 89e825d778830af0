"""Pattern detection against the worked values of Shen 2005, and against naive versions."""

import random
from collections import Counter
from functools import cache
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segmenter.cues.status.notices import Notices
from segmenter.page import Page
from segmenter.solvers.clusters import ClusterBatch
from segmenter.solvers.muriel import features as variation
from segmenter.solvers.muriel import pairs
from segmenter.solvers.muriel.distances import FewPairs
from segmenter.solvers.muriel.patterns import CRITERIA, agglomerate, find_patterns, normalised, without_overlaps
from segmenter.solvers.outline import Outline

FIGURE_3_2 = "<table><tr><td><img src=a><font>one</font><a href=b><font>two</font></a></td></tr></table>"


def outline_of(html):
    return Outline(Page(html))


def named(outline, *ids):
    by_id = {node.attrs.get("id"): node for node in outline.page.nodes}
    return [by_id[name] for name in ids]


def ids(clusters):
    return sorted("".join(node.attrs["id"] for node in cluster) for cluster in clusters)


def similarity(name, one, other):
    outline = outline_of(f"<div id=a>{one}</div><div id=b>{other}</div>")
    return pairs.compare(outline, [tuple(named(outline, "a", "b"))], [name])[0, 0]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (pairs.tags, {"td": 1, "img": 1, "font": 2, "a": 1, "#text": 2}),
        (
            pairs.parent_child_pairs,
            {("td", "img"): 1, ("td", "font"): 1, ("td", "a"): 1, ("a", "font"): 1, ("font", "#text"): 2},
        ),
        (
            pairs.parent_child_triplets,
            {
                ("td", "$", "img"): 1, ("td", "img", "font"): 1, ("td", "font", "a"): 1, ("td", "a", "$"): 1,
                ("a", "$", "font"): 1, ("a", "font", "$"): 1, ("font", "$", "#text"): 2, ("font", "#text", "$"): 2,
            },
        ),
    ],
)  # fmt: skip
def test_decompositions_of_figure_3_2(kind, expected):
    outline = outline_of(FIGURE_3_2)
    shape = outline.shapes.of(outline.page.find("td")[0])
    vectors, fragments = pairs.decompose(outline.shapes, [shape], kind)
    assert outline.shapes.sizes[shape] == 7
    assert dict(zip(fragments, vectors[0], strict=True)) == expected


@pytest.mark.parametrize(
    ("sequence", "ninths"),
    [
        ("ABCDEFGHI", 9), ("AAAAAAAAA", 1), ("CAABACABA", 5), ("ABCABCABC", 3),
        ("ABCCBABAC", 7), ("ABCABCABC", 3), ("AAABBBCCC", 7), ("ABCABCABC", 3),
    ],
    ids=[f"S{number}" for number in range(1, 9)],
)  # fmt: skip
def test_periodicity_of_the_sequences_in_4_3(sequence, ninths):
    assert variation.periodicity(sequence) == pytest.approx(ninths / 9)


def test_compression_is_capped_and_falls_with_repeats():
    assert variation.compression("ABC") == 1
    assert variation.compression("ABC" * 40) < 0.25


def test_character_classes_of_3_1_3():
    assert pairs.character_classes("32-G494") == "9-a9"


@pytest.mark.parametrize(
    ("name", "one", "other", "expected"),
    [
        ("tree_alignment", "<b>x</b><i>y</i>", "<b>x</b>", 6 / 8),
        ("bag_of_tags", "<b>x</b>", "<i>y</i>", 2 / 3),
        ("parent_child_pairs", "<b>x</b><i>y</i>", "<b>x</b>", 2 / 8**0.5),
        ("parent_child_triplets", "<b>x</b><i>y</i>", "<i>y</i><b>x</b>", 4 / 7),
        ("tree_hash", "<p><b>x</b></p><a>y</a>", "<p>x</p><i><a>y</a></i>", 1),
        ("tree_hash", "<p><a>y</a></p>", "<p>x</p><a>y</a>", 0),
        ("tree_size", "<b>x</b><i>y</i>", "<b>x</b>", 6 / 8),
        ("content_size", "abcd<img src=a width=20 height=10>", "ab", 4 / 8),
        ("character_classes", "Room 12", "Great Hall 7", 1),
    ],
)
def test_pair_features(name, one, other, expected):
    assert similarity(name, one, other) == pytest.approx(expected)


def test_context_overlap_and_class_features():
    outline = outline_of('<div id=a class="hit odd"><p id=b class="hit ad">x</p></div><div id=c class=hit>y</div>')
    a, b, c = named(outline, "a", "b", "c")
    rows = pairs.compare(outline, [(a, b), (a, c)], ["tree_context", "tree_overlap", "class_attributes"])
    assert rows.ravel().tolist() == pytest.approx([6 / 7, 0, 2 / 3, 1, 1, 1])


_trees = st.recursive(
    st.just("x"),
    lambda below: st.tuples(st.sampled_from(["div", "span", "section"]), st.lists(below, min_size=1, max_size=3)).map(
        lambda tree: f"<{tree[0]}>{''.join(tree[1])}</{tree[0]}>"
    ),
    max_leaves=10,
)


@cache
def naive_matches(left, right):
    """Equations 3.2 to 3.4 as they stand, over forests of nodes."""
    if not left or not right:
        return 0
    one, other = left[-1], right[-1]
    trees = 2 * (one.tag == other.tag) + naive_matches(tuple(one.children), tuple(other.children))
    return max(
        naive_matches(left[:-1], right[:-1]) + trees, naive_matches(left[:-1], right), naive_matches(left, right[:-1])
    )


@given(_trees, _trees)
@settings(max_examples=80, deadline=None, derandomize=True)
def test_tree_alignment_equals_the_naive_version(one, other):
    outline = outline_of(f"<div id=a>{one}</div><div id=b>{other}</div>")
    a, b = named(outline, "a", "b")
    expected = naive_matches((a,), (b,)) / (a.end - a.index + b.end - b.index)
    assert pairs.compare(outline, [(a, b)], ["tree_alignment"])[0, 0] == pytest.approx(expected)


def test_alignment_needs_no_recursion():
    assert similarity("tree_alignment", f"{'<span>' * 1500}x{'</span>' * 1500}", "<span>x</span>") < 0.01


def test_the_prefilter_of_3_5_1():
    outline = outline_of("<title>t</title><p id=a>x<b id=b>y</b></p><p></p><p hidden>z</p><script>s</script><input>")
    assert outline.trees == named(outline, "a", "b")


@pytest.mark.parametrize(
    ("linkage", "weights", "expected"),
    [
        ("complete", [1, 1, 1, 1], [[0, 1], [2, 3]]),
        ("single", [1, 1, 1, 1], [[0, 1, 2, 3]]),
        ("average", [1, 1, 1, 1], [[0, 1], [2, 3]]),
        ("average", [1, 3, 3, 1], [[0, 1, 2, 3]]),
        ("k-link", [1, 2, 2, 1], [[0, 1], [2, 3]]),
        ("k-link", [9, 2, 3, 9], [[0, 1, 2, 3]]),
    ],
)
def test_the_linkages_on_a_chain(linkage, weights, expected):
    linked = [[abs(one - other) <= 1 for other in range(4)] for one in range(4)]
    assert agglomerate(linked, weights, linkage) == expected


def naive_clusters(linked, weights, linkage):
    """3.5.3 as it stands: every pair of clusters is looked at before each merge."""
    clusters = [[item] for item in range(len(weights))]
    while True:
        merges = []
        for one, other in combinations(clusters, 2):
            count = sum(weights[a] * weights[b] for a in one for b in other if linked[a][b])
            total = sum(weights[a] * weights[b] for a in one for b in other)
            if count and CRITERIA[linkage](count, total):
                merges.append((-count / total, one, other))
        if not merges:
            return clusters
        _, one, other = min(merges)
        clusters.remove(other)
        one += other


@pytest.mark.parametrize("linkage", CRITERIA)
def test_clustering_equals_the_naive_version(linkage):
    rng = random.Random(0)
    for _ in range(150):
        items, density = range(rng.randint(1, 11)), rng.random()
        edges = {frozenset(pair) for pair in combinations(items, 2) if rng.random() < density}
        linked = [[one == other or {one, other} in edges for other in items] for one in items]
        weights = [rng.randint(1, 3) for _ in items]
        assert agglomerate(linked, weights, linkage) == naive_clusters(linked, weights, linkage)


@pytest.mark.parametrize(("linkage", "expected"), [("complete", ["ab", "cd"]), ("single", ["abcd"])])
def test_the_linkage_decides_the_patterns(linkage, expected):
    # Text between the paragraphs keeps re-merging from doing the clustering's work.
    outline = outline_of("".join(f"<p id={x}>{x}{'<b>more</b>' * (n + 1)}</p>far apart" for n, x in enumerate("abcd")))

    def neighbours(trees):
        return [abs(len(one.children) - len(other.children)) <= 1 for one, other in trees]

    assert (
        ids(
            pattern
            for pattern in find_patterns(outline, FewPairs(outline, neighbours), linkage)
            if pattern[0].tag == "p"
        )
        == expected
    )


def test_piped_trees_become_their_most_specific_roots_and_their_clusters_merge():
    outline = outline_of("".join(f"<div id={x.upper()}><p id={x}><b>t</b>u</p></div>" for x in "abc"))
    assert ids(normalised([named(outline, "A", "B"), named(outline, "b", "c")])) == ["abc"]


def greedy(cluster):
    """3.7.4 as it stands."""
    kept, moved = list(cluster), []
    while conflicts := Counter(a for a in kept for b in kept if a is not b and (a.contains(b) or b.contains(a))):
        moved.append(max(conflicts, key=lambda node: (conflicts[node], -node.depth)))
        kept.remove(moved[-1])
    return [kept, *(greedy(sorted(moved, key=lambda node: node.index)) if moved else [])]


@given(_trees, st.integers())
@settings(max_examples=80, deadline=None, derandomize=True)
def test_overlaps_are_resolved_as_by_the_greedy_algorithm(tree, seed):
    first, *others = outline_of(f"<div>{tree}</div>").trees
    rng = random.Random(seed)
    cluster = [first, *(node for node in others if rng.random() < 0.7)]
    assert without_overlaps(cluster) == greedy(cluster)


def test_the_pair_classifier_decides_the_patterns():
    outline = outline_of("".join(f"<p id={x}>{x}{'<b>y</b>' * (1 + n % 2)}</p>far apart" for n, x in enumerate("abcd")))

    def paragraphs(answer):
        patterns = find_patterns(outline, FewPairs(outline, lambda trees: [answer] * len(trees)), "complete")
        return ids(pattern for pattern in patterns if pattern[0].tag == "p")

    assert (paragraphs(True), paragraphs(False)) == (["abcd"], ["ac", "bd"])


def test_the_thirty_cluster_features():
    record = "<p id={}><b>{}</b><i>{}</i></p>".format
    outline = outline_of(
        f"{record('a', 'x' * 6, 'y' * 4)}{record('b', 'x' * 6, 'y' * 4)}{'z' * 10}{record('c', 'x' * 6, 'y' * 4)}"
    )
    clusters = [[(node, node) for node in nodes] for nodes in (named(outline, *"abc"), outline.page.find("i"))]
    labels = {first.index: number for number, cluster in enumerate(clusters) for first, _ in cluster}
    features = ClusterBatch(outline, clusters, Notices(), labels).measure(variation.THESIS_GROUPS)
    assert len(features) == 30
    expected = {
        "contiguity.filled_cover_ratio": [30 / 40, 12 / 34],
        "contiguity.indicator": [1 / 2, 0],
        "contiguity.gap_deviation": [5, 5],
        "statistics.content_coverage": [30 / 40, 12 / 40],
        "statistics.tree_size": [5, 2],
        "statistics.tree_size_inverse_rank": [1, 1 / 2],
        "statistics.cluster_size_rank": [1, 1],
        "periodicity.internal": [1, 0],
        "periodicity.external": [2 / 4, 1],
        "dissimilarity.internal": [1 / 2, 0],
    }
    for name, values in expected.items():
        assert features[name].tolist() == pytest.approx(values), name
