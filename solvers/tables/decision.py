"""Which candidate clusters are lists of data, by the part `tables` of a model. Menus, pagers and facets are not.

The ranker asks which one cluster is the page's list. This asks of each alone, from the same features.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from segmenter.cues.markup import regions
from segmenter.cues.markup.classes import class_of
from segmenter.cues.markup.table_rows import is_header_row
from segmenter.cues.status.notices import read_notices
from segmenter.models.classifiers import Array, Network, Stored, matrix, sigmoid
from segmenter.models.files import load_part, require_known
from segmenter.page import Node, Page, Segmentation, Span
from segmenter.settings import StrPath
from segmenter.solvers.choose import METHOD
from segmenter.solvers.clusters import ClusterBatch
from segmenter.solvers.outline import Cluster, Outline, as_members, spans_of
from segmenter.solvers.tree.candidates import NEAR, candidates
from segmenter.solvers.tree.ranking import feature_names, group_of, measure
from segmenter.templates.fields.read.detail_pages import PROPERTIES

DATA = 0.65  # the probability from which a cluster is a table
LIKELY = 0.85  # ... from which it is worth a note, or overrules the ranker on the main list
_DECLARED = 0.9
MENUS = regions.NAVIGATION | regions.FILTER | regions.PAGER
_LABEL = 2  # texts, as a facet's name and count are
_OWN_TEXTS = 2  # that a parent has beside its items; a group of records has only its heading
_SIBLING_SETS = 60  # the heaviest are candidates
_PAR = 0.45  # of the least probability. A reading of a list is worth its text times what it has above that


class TableModel(Stored, frozen=True):
    lists: Network  # whether a cluster is a list of data

    def __post_init__(self) -> None:
        require_known(self.lists.features, set(feature_names()).__contains__)


def load_model(path: StrPath | None = None) -> TableModel:
    return load_part("tables", TableModel, path)


def every_candidate(outline: Outline, ranked: ClusterBatch | None = None) -> ClusterBatch | None:
    """The ranker's candidates, with the small lists that its budget leaves out: any table, and sets of siblings."""
    siblings: defaultdict[tuple[Node | None, str, str], list[Node]] = defaultdict(list)
    for _, block in outline.blocks:
        for node in block:
            if node.tag != "tr" or not is_header_row(node):
                siblings[node.parent, node.tag, ""].append(node)
                if kind := class_of(node):
                    siblings[node.parent, node.tag, kind].append(node)
    texts = outline.texts
    with_fields = (own for own in siblings.values() if 1 < len(own) < texts[own[-1].stop] - texts[own[0].start])
    families = [table.rows for table in outline.tables if table.header and table.rows]
    families += sorted(with_fields, key=outline.weight_of, reverse=True)[:_SIBLING_SETS]
    known = ranked.clusters if ranked else [one for one in candidates(outline, (), (), NEAR) if len(one) > 1]
    distinct: dict[tuple[tuple[int, int], ...], Cluster] = {}
    for cluster in [*known, *map(as_members, families)]:
        key = tuple([(texts[first.start], texts[last.stop]) for first, last in cluster])
        if all(start < stop for start, stop in key):
            distinct.setdefault(key, cluster)
    notices = ranked.notices if ranked else read_notices(outline.page)
    return ClusterBatch(outline, list(distinct.values()), notices, {}) if distinct else None


def rows_of(batch: ClusterBatch, features: Sequence[str]) -> Array:
    """A row of features for each cluster. What the ranker has measured is not measured again."""
    return matrix(measure(batch, {group_of(name) for name in features if name not in batch.measured}), features)


def data_lists(
    batch: ClusterBatch, model: TableModel, taken: Iterable[Span] = (), least: float = DATA
) -> list[Segmentation]:
    """The lists of data that share no leaf with another or with `taken`, in page order."""
    is_taken = np.zeros(len(batch.leaves), bool)
    for start, stop in taken:
        is_taken[start:stop] = True
    is_free = batch.total(batch.within(is_taken)) == 0
    if not is_free.any():
        return []
    probabilities = _probabilities(batch, model)
    likely = (is_free & (probabilities >= least)).nonzero()[0]
    found = []
    worth = (probabilities[likely] - _PAR * least) * batch.text[likely]
    for number in likely[np.argsort(-worth, kind="stable")].tolist():
        spans = spans_of(batch.clusters[number])
        if not any(is_taken[start:stop].any() for start, stop in spans):
            found.append(Segmentation(spans, METHOD, float(probabilities[number])))
            for start, stop in spans:
                is_taken[start:stop] = True
    return sorted(found, key=lambda one: one.spans[0])


def is_menu(batch: ClusterBatch, model: TableModel, spans: Sequence[Span]) -> bool:
    """Whether these stand or read as menus and facets do, and no candidate with the first is likely to be data."""
    has_it = batch.total((batch.starts < spans[0].stop) & (batch.stops > spans[0].start)) > 0
    texts = batch.outline.texts
    is_aside = all(batch.leaf_hints[start] & regions.BOILERPLATE for start, _ in spans)
    are_labels = all(texts[stop] - texts[start] <= _LABEL and batch.linked[start:stop].any() for start, stop in spans)
    return (is_aside or are_labels) and not (_probabilities(batch, model)[has_it] >= LIKELY).any()


def are_parents(page: Page, outer: Sequence[Span], inner: Sequence[Span]) -> bool:
    """Whether each of `inner` lies in one of `outer`, most of which have fields of their own beside those."""
    taken = {leaf for span in inner for leaf in range(*span)}
    if len(inner) <= len(outer) or not taken < {leaf for span in outer for leaf in range(*span)}:
        return False
    own = [{leaf.text for leaf in page.leaves[start:stop] if leaf.index not in taken} - {""} for start, stop in outer]
    counts = Counter(text for texts in own for text in texts)
    return 2 * sum(sum(counts[text] == 1 for text in texts) >= _OWN_TEXTS for texts in own) > len(outer) > 1


def _probabilities(batch: ClusterBatch, model: TableModel) -> Array:
    """A header over every cell says that a table's rows are records, as it does for a page's main list."""
    fitted = sigmoid(model.lists.score(rows_of(batch, model.lists.features)))
    outline = batch.outline
    declared = {
        tuple(table.rows)
        for table in outline.plain_tables
        if not outline.hints[table.table.index] & MENUS and not PROPERTIES.fullmatch(" ".join(table.header))
    }
    is_declared = [bool(declared) and tuple([first for first, _ in one]) in declared for one in batch.clusters]
    return np.asarray(np.maximum(fitted, _DECLARED * np.array(is_declared)))
