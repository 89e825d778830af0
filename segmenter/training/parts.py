"""Training a whole model, part by part, and writing it with its folds."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from segmenter.errors import InputError
from segmenter.evaluation.cases import Case
from segmenter.files import replacing
from segmenter.models.files import as_json
from segmenter.settings import require_choice
from segmenter.training import boundaries, links, records, selectors, tables
from segmenter.training.fields import steps as fields
from segmenter.training.folds import Folds, Progress

# Gives a part for each fold, and last one from all cases; or nothing, if the cases have no labels for that part.
Trainer = Callable[[Sequence[Case], Folds, Progress | None], Sequence[Any]]
Parts = dict[str, Any]


def trainers(recipe: records.Recipe) -> dict[str, Trainer]:
    return {
        "records": partial(records.train, recipe=recipe),
        "fields": fields.train,
        "links": links.train,
        "boundaries": boundaries.train,
        "examples": selectors.train,
        "tables": tables.train,
    }


def train(
    cases: Sequence[Case], folds: Folds, recipe: records.Recipe, only: Sequence[str], progress: Progress | None = None
) -> list[Parts]:
    """A model for each fold, and last one from all cases. With `only`, they have just those parts."""
    known = trainers(recipe)
    for name in only:
        require_choice("part", name, list(known))
    with threadpool_limits(1):  # sums in another order would give another model
        fitted = {name: known[name](cases, folds, progress) for name in only or known}
    if not any(fitted.values()):
        raise InputError(f"the cases have no labels to train {' or '.join(fitted)} on: see docs/formats.md")
    return [{name: parts[fold] for name, parts in fitted.items() if parts} for fold in range(folds.count + 1)]


def save(model: Parts, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(as_json(model), encoding="utf-8")


def save_folds(models: Sequence[Parts], folds: Folds, folder: Path) -> dict[str, Path]:
    """Write the fold models, and `folds.json`, which names the model that has not seen each site."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from error
    for fold in range(folds.count):
        save(models[fold], folder / f"fold-{fold + 1}.json")
    names = {site: f"fold-{fold + 1}.json" for site, fold in sorted(folds.of_site.items())}
    with replacing(folder / "folds.json") as scratch:
        scratch.write_text(json.dumps(names, indent=1), encoding="utf-8")
    return {site: folder / name for site, name in names.items()}
