"""The part `records` of a model: the classifiers that find a page's list."""

from __future__ import annotations

from segmenter.models.classifiers import Boosted, Logistic, Network, Stored
from segmenter.models.files import load_part, require_known
from segmenter.settings import StrPath
from segmenter.solvers.tree.features import OF_RANKING, feature_names, group_of
from segmenter.solvers.tree.pairs import PAIR_FEATURES


class Model(Stored, frozen=True):
    pairs: Boosted  # whether two trees belong to one pattern (3.2)
    clusters: Network  # how much a cluster looks like the page's list (4.5)
    presence: Logistic  # whether the page has a list at all
    confidence: Logistic  # whether the best cluster is that list

    def __post_init__(self) -> None:
        require_known(self.pairs.features, PAIR_FEATURES.__contains__)
        require_known(self.clusters.features, set(feature_names()).__contains__)
        for calibration in (self.presence, self.confidence):
            require_known(calibration.features, {*feature_names(), *OF_RANKING}.__contains__)

    @property
    def ranks_lone_records(self) -> bool:
        """One that cannot tell a cluster of one from others has never seen any."""
        return "structure.single" in self.clusters.features

    @property
    def groups(self) -> frozenset[str]:
        """Of the cluster features that it uses."""
        return frozenset(map(group_of, (*self.clusters.features, *self.presence.features, *self.confidence.features)))


def load_model(path: StrPath | None = None) -> Model:
    """The classifiers in this file, or the shipped ones."""
    return load_part("records", Model, path)
