"""`segmenter train`."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from segmenter.commands import options
from segmenter.commands.console import Status, progress
from segmenter.errors import InputError, UsageError
from segmenter.output.destinations import require_apart
from segmenter.settings import LINKAGES


@click.command()
@options.cases
@click.option("-o", "--output", required=True, type=options.PATH, metavar="MODEL", help="The model file to write.")
@click.option("--only", metavar="PARTS", help="Train only: records, links, boundaries, fields, examples, tables.")
@click.option("--literal", is_flag=True, help="Train MURIEL alone, for --method tree --literal.")
@click.option("--folds", default=5, metavar="N", help="How many folds to cross-validate with.")
@click.option("--seed", default=0, metavar="N", help="Another number gives other folds.")
@click.option("--features", "groups", metavar="GROUPS", help="Groups of cluster features, with commas.")
@click.option("--pair-features", metavar="NAMES", help="Pair features, with commas.")
@click.option("--linkage", type=click.Choice(LINKAGES), default="complete", help="How to join clusters.")
@click.option("--keep-folds", type=options.PATH, metavar="DIR", help="Write each fold's model here.")
@click.option("-q", "--quiet", is_flag=True, help="Print no progress.")
def command(cases: tuple[Path, ...], output: Path, keep_folds: Path | None, quiet: bool, **choices: Any) -> Status:
    """Fit a model to labelled cases, and cross-validate it.

    CASES are folders that hold cases, each with a gold.json and a saved site. Cases of one site stay in one fold.
    Use the result with --model.

    \b
    Example: segmenter train sample_sites -o model.json
    """
    from segmenter.evaluation.cases import files_of, load_cases
    from segmenter.output.terminal import print_grid
    from segmenter.training import muriel, parts, scores
    from segmenter.training.folds import Folds
    from segmenter.training.records import Recipe

    lists = {name: _names(choices[name]) for name in ("groups", "pair_features") if choices[name] is not None}
    if choices["literal"] and (lists or choices["only"]):
        raise UsageError("--literal trains MURIEL on the thesis's features: leave out --only and the feature flags")
    recipe = Recipe(**lists, linkage=choices["linkage"])
    if output.is_dir() or not output.resolve().parent.is_dir():  # say so now, and not after minutes of training
        raise InputError(f"cannot write {output}: name a file in a folder that exists")
    folders = {folder: load_cases([folder]) for folder in cases}
    loaded = [case for own in folders.values() for case in own]
    if len({case.saved.resolve() for case in loaded}) < len(loaded):
        raise UsageError("one folder of cases lies inside another: name each case once")
    require_apart({"-o": output}, files_of(loaded))
    folds = Folds.split(loaded, choices["folds"], choices["seed"])
    with progress(quiet) as show, tempfile.TemporaryDirectory() as scratch:
        if choices["literal"]:
            trained, measures = muriel.train(loaded, folds, recipe.linkage, show)
        else:
            trained = parts.train(loaded, folds, recipe, _names(choices["only"]) if choices["only"] else (), show)
        parts.save(trained[-1], output)
        models = parts.save_folds(trained, folds, keep_folds or Path(scratch))
        if choices["literal"]:
            tables = {"Cross-validated by site, on the pages whose records are single elements:": measures}
        else:
            figures, bands = scores.cross_validated(folders, models, recipe.linkage, show)
            tables = {"Cross-validated, with folds grouped by site:": figures, "": bands}
    for caption, rows in tables.items():
        if rows:
            click.echo(caption)
            print_grid(list(rows[0]), ([*map(_cell, row.values())] for row in rows), sys.stdout)
    return Status.DONE


def _names(written: str) -> list[str]:
    return list(dict.fromkeys(part.strip() for part in written.split(",")))


def _cell(value: object) -> str:
    return f"{value:.3f}" if isinstance(value, float) else "" if value is None else str(value)
