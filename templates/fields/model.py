"""The fitted decisions about fields. `segmenter train` writes them, and docs/columns.md describes them."""

from __future__ import annotations

from typing import Any

from segmenter.models.classifiers import Boosted, Network, Softmax, Stored
from segmenter.models.files import load_part, require_known
from segmenter.settings import StrPath
from segmenter.templates.fields.align import alignment
from segmenter.templates.fields.split import neighbours


class FieldModel(Stored, frozen=True, omit_defaults=True):
    """Each classifier but `names` gives log odds. Each names its features, and is handed those alone."""

    captions: Boosted  # that the text before a boundary is the caption of what follows
    joins: Boosted  # that the pieces at a boundary are one value
    same_field: Network  # that two values of different records belong in one column
    names: Softmax  # over the vocabulary
    relevance: Any = None  # stored models may have this part, which is not used

    def __post_init__(self) -> None:
        require_known(self.captions.features, neighbours.FEATURES.__contains__)
        require_known(self.joins.features, neighbours.JOIN_FEATURES.__contains__)
        require_known(self.same_field.features, alignment.FEATURES.__contains__)


def load_model(path: StrPath | None = None) -> FieldModel:
    return load_part("fields", FieldModel, path)
