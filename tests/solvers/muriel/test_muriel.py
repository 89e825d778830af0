"""`--method tree --literal`: each stage against a naive version, and what it finds."""

import json
import random
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import samples
from listings import SUBJECTS, card, items, page_of, shown

import segmenter
from segmenter import Limits, Page, Settings
from segmenter.errors import InputError, LimitError
from segmenter.models.files import as_json, shipped
from segmenter.solvers.muriel import distances
from segmenter.solvers.muriel.distances import AllPairs, prefilter
from segmenter.solvers.muriel.features import cluster_features
from segmenter.solvers.muriel.model import PAIR_FEATURES, ADTree, MurielModel, Rule, Svm, load_muriel
from segmenter.solvers.muriel.pairs import compare
from segmenter.solvers.muriel.patterns import cluster, postprocess
from segmenter.solvers.outline import Outline

SHIPPED = load_muriel()
ALIKE = ADTree(0, (Rule(0, "tree_alignment", 0.8, -1, 1),))
NEVER = ADTree(-1, ())


def found(page, **settings):
    return [record.text for record in segmenter.extract(page, "tree", literal=True, settings=Settings(**settings))]


def model_file(folder, pairs=SHIPPED.pairs, clusters=SHIPPED.clusters):
    path = folder / "model.json"
    path.write_text(as_json({"muriel": MurielModel(pairs, clusters)}))
    return path


def ids(clusters):
    return sorted(filter(None, ("".join(node.attrs.get("id", "") for node in trees) for trees in clusters)))


def random_page(seed):
    rng = random.Random(seed)

    def tree(depth):
        tag = rng.choice(["div", "span", "section"])
        inner = "".join(tree(depth - 1) for _ in range(rng.randint(1, 3))) if depth else "text"
        return f"<{tag}>{inner}</{tag}>"

    return Page("".join(tree(rng.randint(1, 3)) for _ in range(8)))


def varied_cards(count=9):
    """No two have the same shape, so only clustering can put them together."""
    return [card(item).replace("</div>", "<i>new</i>" * item.number + "</div>") for item in items(count)]


def test_the_prefilter_keeps_images_and_drops_controls():
    outline = Outline(Page("<p id=a>x</p><p id=b><img src=i></p><p></p><p hidden>z</p><select id=c><option>y</select>"))
    assert [node.tag for node in prefilter(outline)] == ["p", "p", "img"]


def test_an_adtree_sums_every_path_that_it_reaches():
    # The top of figure A-7.
    tree = ADTree(
        -0.38,
        (
            Rule(0, "tree_alignment", 0.471, -2.497, 2.276),
            Rule(0, "tree_context", 0.951, -3.32, 0.575),
            Rule(1, "parent_child_pairs", 0.787, -1.009, 2.561),
        ),
    )
    rows = np.array([[0.9, 1, 0], [0.9, 0.9, 1], [0.3, 1, 0.9], [0.3, 1, 0.7], [0.471, 0.951, 0]])
    assert tree.links(rows).tolist() == [True, False, True, False, True]


@pytest.mark.parametrize("classifier", [SHIPPED.pairs, ALIKE], ids=["shipped", "alignment"])
@pytest.mark.parametrize("seed", range(4))
def test_the_distance_matrix_equals_classifying_every_pair(classifier, seed, monkeypatch):
    monkeypatch.setattr(distances, "_ROWS", 7)
    outline = Outline(random_page(seed))
    matrix = AllPairs(outline, classifier)
    pairs = list(combinations(matrix.kinds, 2))
    said = classifier.links(compare(outline, [(one[0], other[0]) for one, other in pairs], PAIR_FEATURES))
    apart = [not any(a.contains(b) or b.contains(a) for a in one for b in other) for one, other in pairs]
    assert 0 < said.sum() < len(said)
    assert matrix.linked[np.triu_indices(len(matrix.kinds), 1)].tolist() == (said & apart).tolist()
    assert (matrix.linked == matrix.linked.T).all()


def test_past_its_budget_alignment_is_estimated_from_the_tags(monkeypatch):
    page = Page("<p><b><i>x</i></b></p><p><i><b>x</b></i></p>")
    exact = AllPairs(Outline(page), ALIKE)
    monkeypatch.setattr(distances, "_MAX_ALIGNMENTS", -1)
    estimated = AllPairs(Outline(page), ALIKE)
    one, other = (exact.kind_of[node] for node in page.find("p"))
    assert not exact.linked[one, other]
    assert estimated.linked[one, other]


@pytest.mark.parametrize(("linkage", "expected"), [("complete", ["ab", "c"]), ("single", ["abc"])])
def test_complete_link_needs_every_pair(linkage, expected):
    outline = Outline(
        Page("".join(f"<p id={x}>{'<b>x</b>' * n}</p>far apart" for x, n in zip("abc", (4, 6, 8), strict=True)))
    )
    assert ids(cluster(AllPairs(outline, ALIKE), linkage)) == expected


@pytest.mark.parametrize(("between", "expected"), [("", ["abc"]), ("|", ["abc"]), ("far apart", ["ab"])])
def test_clusters_merge_again_if_one_pair_is_linked_and_they_are_contiguous(between, expected):
    paragraphs = (f"<p id={x}>{'<b>words</b>' * n}</p>" for x, n in zip("abc", (4, 6, 8), strict=True))
    outline = Outline(Page(between.join(paragraphs)))
    matrix = AllPairs(outline, ALIKE)
    assert ids(postprocess(outline, matrix, cluster(matrix, "complete"))) == expected


def test_trees_that_hold_one_text_are_no_pattern():
    outline = Outline(Page("<ul>" + "<li><a href=/x>Menu</a></li>" * 4))
    matrix = AllPairs(outline, SHIPPED.pairs)
    assert (max(map(len, clusters := cluster(matrix, "complete"))), postprocess(outline, matrix, clusters)) == (4, [])


def test_records_of_many_shapes_are_found():
    cards = varied_cards(5)
    assert found(page_of("".join(cards))) == [*map(shown, cards)]


def test_the_pair_classifier_decides(tmp_path):
    cards = varied_cards(5)
    assert shown(cards[0]) not in found(page_of("".join(cards)), model=model_file(tmp_path, pairs=NEVER))


def test_the_svm_filters_and_ranks(tmp_path):
    page = page_of("".join(map(card, items(6))), SUBJECTS)

    def sizes(weight, bias):
        svm = Svm(("statistics.cluster_size",), np.array([weight]), bias, 1, 0)
        settings = Settings(model=model_file(tmp_path, clusters=svm))
        return [len(own.records) for own in segmenter.extract(page, "tree", literal=True, settings=settings).lists]

    assert (sizes(1, -3), sizes(-1, 20.5), sizes(1, -10), sizes(1, -100.25)) == ([14, 6], [6, 14], [14], [])


def test_it_has_no_other_candidates():
    case = samples.CASES["evening-classes"]  # each record is several siblings
    url, texts = case.lists[0].url, {record.text for record in case.lists[0].records}
    default, literal = (segmenter.extract(url, "tree", saved=case.saved, literal=flag) for flag in (False, True))
    assert len(default) == len(texts)
    assert not {record.text for record in default} & {record.text for own in literal.lists for record in own.records}


def test_links_name_the_detail_pages_and_later_pages_are_read():
    html = "".join(samples.card(number, f"<a class=maker href=/maker/{number}>Maker</a>") for number in range(5))
    result = segmenter.extract(Page(samples.framed(html), samples.ORIGIN), "tree", literal=True, links="a.maker")
    assert [record.detail_url for record in result] == [f"{samples.ORIGIN}/maker/{number}" for number in range(5)]
    saved = samples.CASES["library"].saved
    assert len(segmenter.extract(samples.url_of("library"), "tree", "all", saved=saved, literal=True)) == 12


def test_a_page_with_no_pattern_has_no_list():
    result = segmenter.extract(Page("<p>One line"), "tree", literal=True)
    assert (len(result), [warning.code for warning in result.warnings]) == (0, ["no-list"])


def test_too_many_kinds_of_tree_are_refused():
    with pytest.raises(LimitError, match="tree_kinds"):
        found(random_page(0), limits=Limits(tree_kinds=10))


def test_the_shipped_model_has_the_features_of_the_thesis():
    assert SHIPPED.clusters.features == cluster_features()
    assert (len(SHIPPED.clusters.features), len(SHIPPED.pairs.rules)) == (30, 10)


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [("parent", 5, "not a tree"), ("feature", "colour", "colour"), ("below", np.nan, "finite")],
)
def test_a_damaged_model_is_refused(key, value, cause, tmp_path):
    data = json.loads(shipped("muriel").read_text())
    data["muriel"]["pairs"]["rules"][0][key] = value
    (tmp_path / "model.json").write_text(json.dumps(data))
    with pytest.raises(InputError, match=cause):
        found(random_page(0), model=tmp_path / "model.json")


@pytest.mark.parametrize("literal", [False, True])
def test_a_model_of_the_first_release_with_the_features_of_the_thesis_still_works(literal):
    settings = Settings(model=Path(__file__).with_name("release-1-thesis-model.json"))
    case = samples.CASES["library"]
    assert len(segmenter.extract(case.lists[0].url, "tree", saved=case.saved, literal=literal, settings=settings)) == 6
