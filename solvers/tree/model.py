"""The trained classifiers, and the JSON file that holds them. docs/tree.md describes the format."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from segmenter.errors import InputError
from segmenter.files import read_json
from segmenter.models.classifiers import Boosted, Logistic, Network
from segmenter.settings import StrPath
from segmenter.solvers.tree.batch import Array
from segmenter.solvers.tree.features import OF_RANKING, feature_names, group_of
from segmenter.solvers.tree.pairs import PAIR_FEATURES

FORMAT = "list-segmenter tree model"
VERSION = 1
SHIPPED = Path(__file__).with_name("model.json")

_MAX_MAGNITUDE = 1e12  # larger numbers are damage, and could overflow a score
_WAY_OUT = "make it again with 'segmenter train'"


@dataclass(frozen=True)
class Model:
    pairs: Boosted  # whether two trees belong to one pattern (3.2)
    clusters: Network  # how much a cluster looks like the page's list (4.5)
    presence: Logistic  # whether the page has a list at all
    confidence: Logistic  # whether the best cluster is that list

    @cached_property
    def groups(self) -> frozenset[str]:
        """Of the cluster features that it uses."""
        return frozenset(map(group_of, (*self.clusters.features, *self.presence.features, *self.confidence.features)))

    def to_json(self) -> str:
        parts = {part.name: _plain(getattr(self, part.name)) for part in fields(self)}
        lines = [
            f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}"
            for key, value in {"format": FORMAT, "version": VERSION, **parts}.items()
        ]
        return "{\n" + ",\n".join(lines) + "\n}\n"


def _plain(part: Any) -> dict[str, Any]:
    values = ((field.name, getattr(part, field.name)) for field in fields(part))
    return {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in values}


def load_model(path: StrPath | None = None) -> Model:
    """The model in this file, or the shipped one."""
    if path is None:
        return _cached(SHIPPED, 0, 0)
    file = Path(path)
    try:
        status = file.stat()
    except (OSError, ValueError):
        return _read(file)  # which says what is wrong
    return _cached(file.resolve(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=8)
def _cached(path: Path, modified: int, size: int) -> Model:
    return _read(path)


def _read(path: Path) -> Model:
    data = read_json(path, "model file")
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(f"{path} is not a model for the tree method: make one with 'segmenter train'")
    if data.get("version") != VERSION:
        raise InputError(
            f"the model file {path} has version {data.get('version')!r:.20}, and this release reads version {VERSION}: "
            f"upgrade list-segmenter, or {_WAY_OUT}"
        )
    try:
        known = feature_names()
        return Model(
            _boosted(_Part(data, "pairs", set(PAIR_FEATURES))),
            _network(_Part(data, "clusters", set(known))),
            _logistic(_Part(data, "presence", {*known, *OF_RANKING})),
            _logistic(_Part(data, "confidence", {*known, *OF_RANKING})),
        )
    except _Damage as damage:
        raise InputError(f"the model file {path} cannot be used, as {damage}: {_WAY_OUT}") from None


class _Damage(Exception):
    pass


class _Part:
    """One classifier in the file, checked as it is read."""

    def __init__(self, data: Mapping[str, Any], name: str, known: set[str]) -> None:
        self.name = name
        self.data: Any = data.get(name)
        features = self.data.get("features") if isinstance(self.data, dict) else None
        if not isinstance(features, list) or not features:
            raise _Damage(f"its part {name!r} is missing or names no features")
        for feature in features:
            if not isinstance(feature, str) or feature not in known:
                raise _Damage(f"it uses the feature {feature!r:.60}, which this release does not have")
        self.features = tuple(features)

    def numbers(self, key: str, *shape: int | None) -> Array:
        """An array of this shape; None stands for any length."""
        try:
            array = np.array(self.data.get(key))
        except ValueError:  # rows of different lengths
            array = np.array(None)
        fits = array.ndim == len(shape) and all(
            want in (None, got) for want, got in zip(shape, array.shape, strict=False)
        )
        if not fits or array.dtype.kind not in "if" or not array.size or not (np.abs(array) < _MAX_MAGNITUDE).all():
            raise self.damaged(key)
        return array

    def damaged(self, key: str) -> _Damage:
        return _Damage(f"{self.name}.{key} is missing, has the wrong size or holds a wrong value")


def _boosted(part: _Part) -> Boosted:
    columns = part.numbers("columns", None, None)
    trees, splits = columns.shape
    if columns.dtype.kind != "i" or columns.min() < 0 or columns.max() >= len(part.features) or splits & (splits + 1):
        raise part.damaged("columns")
    thresholds, values = part.numbers("thresholds", trees, splits), part.numbers("values", trees, splits + 1)
    return Boosted(part.features, columns, thresholds, values, float(part.numbers("bias")))


def _network(part: _Part) -> Network:
    width = len(part.features)
    hidden = part.numbers("hidden", width, None)
    scales = part.numbers("scales", width)
    if scales.min() < 1 / _MAX_MAGNITUDE:
        raise part.damaged("scales")
    return Network(
        part.features,
        part.numbers("means", width),
        scales,
        hidden,
        part.numbers("hidden_bias", hidden.shape[1]),
        part.numbers("output", hidden.shape[1]),
        part.numbers("direct", width),
        float(part.numbers("bias")),
    )


def _logistic(part: _Part) -> Logistic:
    return Logistic(part.features, part.numbers("weights", len(part.features)), float(part.numbers("bias")))
