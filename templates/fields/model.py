"""The fitted decisions about fields. `segmenter train` writes them, and docs/columns.md describes them."""

from __future__ import annotations

from segmenter.models.classifiers import Boosted, Network, Stored
from segmenter.models.files import load_part, require_known
from segmenter.models.softmax import Softmax
from segmenter.settings import StrPath
from segmenter.templates.fields.align import alignment, relevance
from segmenter.templates.fields.split import neighbours


class FieldModel(Stored, frozen=True):
    """Each classifier but the last gives log odds. Each names its features, and is handed those alone."""

    captions: Boosted  # that the text before a boundary is the caption of what follows
    joins: Boosted  # that the pieces at a boundary are one value
    same_field: Network  # that two values of different records belong in one column
    relevance: Boosted  # that a column of the detail pages tells of the record, and is no boilerplate
    names: Softmax  # over the vocabulary

    def __post_init__(self) -> None:
        expected = {
            "captions": neighbours.FEATURES,
            "joins": (*neighbours.FEATURES, *neighbours.CAPTION_FEATURES),
            "same_field": alignment.FEATURES,
            "relevance": relevance.FEATURES,
        }
        for name, features in expected.items():
            require_known(getattr(self, name).features, features.__contains__)


def load_model(path: StrPath | None = None) -> FieldModel:
    return load_part("fields", FieldModel, path)
