"""`segmenter train`."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from segmenter.commands import options
from segmenter.commands.console import Status, progress
from segmenter.errors import InputError, UsageError
from segmenter.settings import LINKAGES, Settings

if TYPE_CHECKING:
    from segmenter.evaluation.cases import Case
    from segmenter.training.folds import Folds, Progress


@click.command()
@click.argument("cases", nargs=-1, required=True, type=options.PATH)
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
    """Fit a model to labelled cases, and print cross-validated scores.

    CASES are folders that hold cases, each with a gold.json and a saved site. Cases of one site stay in one fold.
    Use the result with --model.

    \b
    Example: segmenter train sample_sites -o model.json
    """
    from segmenter.evaluation.cases import load_cases
    from segmenter.training import parts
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
    with progress(quiet) as show, tempfile.TemporaryDirectory() as scratch:
        folds = Folds.split(loaded, choices["folds"], choices["seed"])
        if choices["literal"]:
            _train_muriel(loaded, folds, recipe.linkage, output, keep_folds, show)
            return Status.DONE
        trained = parts.train(loaded, folds, recipe, _names(choices["only"]) if choices["only"] else (), show)
        parts.save(trained[-1], output)
        models = parts.save_folds(trained, folds, keep_folds or Path(scratch))
        _report(folders, models, Settings(linkage=recipe.linkage), show)
    return Status.DONE


def _train_muriel(
    cases: Sequence[Case], folds: Folds, linkage: str, output: Path, keep_folds: Path | None, show: Progress | None
) -> None:
    from segmenter.output.terminal import print_grid
    from segmenter.training import muriel, parts

    models, measures = muriel.train(cases, folds, linkage, show)
    trained = [{"muriel": model} for model in models]
    parts.save(trained[-1], output)
    if keep_folds:
        parts.save_folds(trained, folds, keep_folds)
    click.echo("Cross-validated by site, on the pages whose records are single elements:")
    print_grid(("stage", "measure", "here", "thesis"), ([*map(_cell, row)] for row in measures), sys.stdout)


def _names(written: str) -> list[str]:
    return list(dict.fromkeys(part.strip() for part in written.split(",")))


def _report(
    folders: Mapping[Path, Sequence[Case]],
    models: Mapping[str, Path],
    settings: Settings,
    show: Callable[[str, int, int], None] | None,
) -> None:
    from segmenter.output.terminal import print_grid
    from segmenter.training.scores import METHODS, PageScore, by_folder, calibration, figures, score_pages

    rows, bands = [], []
    for method in METHODS:
        scores: dict[Path, list[list[PageScore]]] = {folder: [] for folder in folders}
        for folder, cases in folders.items():
            for done, case in enumerate(cases, 1):
                scores[folder].append(score_pages(case, method, models[case.site], settings))
                if show:
                    show(f"{method} on {folder}", done, len(cases))
        for name, own in by_folder(scores):
            rows.append({"method": method, "folder": name, "cases": len(own), **figures(own)})
        bands += [(method, *band) for band in calibration([case for own in scores.values() for case in own])]
    click.echo("Cross-validated, with folds grouped by site:")
    print_grid(list(rows[0]), ([*map(_cell, row.values())] for row in rows), sys.stdout)
    click.echo()
    print_grid(("method", "confidence", "lists", "mean", "right"), ([*map(_cell, band)] for band in bands), sys.stdout)


def _cell(value: object) -> str:
    return f"{value:.3f}" if isinstance(value, float) else "" if value is None else str(value)
