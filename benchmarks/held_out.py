"""Run the corpus's own scorer so that each case is extracted with the model that has not seen its site.

    segmenter train CORPUS/sites CORPUS/pages CORPUS/empty -o model.json --keep-folds folds
    python benchmarks/held_out.py folds path/to/score.py CORPUS/pages --method auto --worst 10

All that follows the scorer's path goes to it. This adds links, fields and detail fields to the cross-validated figures
that `segmenter train` prints.
"""

from __future__ import annotations

import json
import sys
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

import segmenter


def main(folds: Path, scorer: Path, arguments: list[str]) -> int:
    models = json.loads((folds / "folds.json").read_text(encoding="utf-8"))
    sys.path.insert(0, str(scorer.parent))
    sys.argv = [str(scorer), *arguments]
    score = import_module(scorer.stem)
    score_case = score.score_case

    def held_out(case: Path, *rest: Any) -> Any:
        site = json.loads((case / "gold.json").read_text(encoding="utf-8"))["site"]
        settings = segmenter.Settings(model=folds / models[site])
        with patch.object(segmenter, "extract", partial(segmenter.extract, settings=settings)):
            return score_case(case, *rest)

    with patch.object(score, "score_case", held_out):
        return int(score.main())


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
