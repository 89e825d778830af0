"""How often the pager leads from a case's first list page to its second.

python benchmarks/pager.py CORPUS/sites CORPUS/pages

Not every second list page is the first one's next: some are another query. So each miss is printed, to be read.
"""

from __future__ import annotations

import sys
from pathlib import Path

import segmenter
from segmenter.evaluation.cases import load_cases
from segmenter.page.urls import canonical
from segmenter.web.paging import next_page


def main(folders: list[Path]) -> None:
    cases = [case for case in load_cases(folders) if len(case.lists) > 1]
    found = 0
    for case in cases:
        first, second = case.lists[:2]
        chosen = segmenter.extract(first.url, "tree", saved=case.saved).chosen
        following = next_page(chosen.page, chosen.segmentation.spans) if chosen else None
        url = following.request.url if following else ""
        if canonical(url) == canonical(second.url):
            found += 1
        else:
            print(f"{case.name}\n  first  {first.url}\n  second {second.url}\n  pager  {url or 'none'}")
    print(f"the pager leads to the second list page in {found} of the {len(cases)} cases that have one")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main([*map(Path, sys.argv[1:])])
