"""How well site templates work, on labelled cases that have two list pages.

    python benchmarks/site_templates.py CORPUS/sites [--details] [--worst]

Each template is learned from a case's first list page. Times are CPU times of whole `extract` calls on the second
page, the best of three, with the template read from its file.
"""

from __future__ import annotations

import argparse
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import lxml.html

import segmenter
from segmenter.evaluation.cases import Case, LabelledList, load_cases
from segmenter.evaluation.matching import letters, match_records
from segmenter.templates.site import SiteTemplate
from segmenter.web.site import Site


def f1(labelled: LabelledList, records: list[segmenter.Record]) -> float:
    matched = match_records(labelled.records, [record.text for record in records])
    return 2 * len(matched) / (len(labelled.records) + len(records))


def cpu_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def equal_cells(one: segmenter.Result, other: segmenter.Result) -> Iterator[tuple[str, bool]]:
    """For each cell that either table fills, its part of the table and whether they agree."""
    for number in range(max(len(one), len(other))):
        these, those = (result[number].to_dict() if number < len(result) else {} for result in (one, other))
        for name in {*these, *those} - {"page_url"}:
            if these.get(name) or those.get(name):
                yield "detail" if name in one[0].detail_fields else "list", these.get(name) == those.get(name)


def found_by_xpath(template: SiteTemplate, page: segmenter.Page, result: segmenter.Result) -> Iterator[bool]:
    """For each text cell, whether the printed XPath gives it on the tree of lxml's own parser."""
    paths = template.xpaths()
    root = lxml.html.document_fromstring(page.html.encode(), lxml.html.HTMLParser(encoding="utf-8"))
    starts = root.xpath(paths["records"])
    for field in template.columns:
        for number, record in enumerate(result):
            if field.take == "text" and (value := record.fields[field.name]):
                nodes: list[Any] = []
                if len(starts) == len(result):
                    context = root if template.records.run else starts[number]
                    nodes = context.xpath(paths["columns"][field.name], namespaces=paths["namespaces"], n=number + 1)
                text = "".join(node if isinstance(node, str) else node.text_content() for node in nodes)
                yield letters(value) in letters(text)


def first_page(case: Case) -> segmenter.Page:
    with Site(case.lists[0].url, segmenter.Settings(), saved=case.saved) as site:
        return site.page(case.lists[0].url)


def is_refused(template: SiteTemplate, page: segmenter.Page) -> bool:
    try:
        segmenter.extract(page, template=template)
    except segmenter.SegmenterError:
        return True
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--details", action="store_true", help="learn the detail fields too")
    parser.add_argument("--worst", action="store_true", help="name the cases that fall short")
    options = parser.parse_args()
    note = print if options.worst else lambda *_: None

    cases = load_cases(options.folders)
    pages = {case.name: first_page(case) for case in cases}
    inferred, applied, speedups, refusals, exported = [], [], [], [], []
    cells: Counter[tuple[str, bool]] = Counter()
    for case in (case for case in cases if len(case.lists) > 1):
        first, second = case.lists[:2]
        extract = partial(segmenter.extract, saved=case.saved)
        inferred.append(f1(second, extract(second.url).records))
        applied.append(0.0)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "site.json")
            try:
                template = segmenter.learn(first.url, saved=case.saved, details=options.details)
                template.save(file)
                details = bool(template.detail_fields)
                again = extract(first.url, template=file, details=details)
                cells.update(equal_cells(extract(first.url, details=options.details), again))
                exported += found_by_xpath(template, pages[case.name], again)
                refusals += [is_refused(template, pages[other.name]) for other in cases if other.site != case.site]
                applied[-1] = f1(second, extract(second.url, template=file).records)
            except segmenter.SegmenterError as error:
                note(f"{case.name}: {error}")
                continue
            by_template = cpu_seconds(partial(extract, second.url, template=file))
        speedups.append(cpu_seconds(partial(extract, second.url)) / by_template)
        if applied[-1] < inferred[-1]:
            note(f"{case.name}: f1 {applied[-1]:.2f} by the template, {inferred[-1]:.2f} by auto")

    print(f"{len(applied)} cases with two list pages")
    print(f"f1 on the second page: template {statistics.fmean(applied):.3f}, auto {statistics.fmean(inferred):.3f}")
    print(f"refused on other sites' pages: {sum(refusals)} of {len(refusals)} ({statistics.fmean(refusals):.1%})")
    print(f"speed against auto: median {statistics.median(speedups):.1f} times, least {min(speedups):.1f}")
    for part in sorted({part for part, _ in cells}, reverse=True):
        same, count = cells[part, True], cells[part, True] + cells[part, False]
        print(f"{part} cells equal to those of the run that it was learned from: {same / count:.1%} of {count:,}")
    print(f"text cells that the printed XPath finds in lxml: {statistics.fmean(exported):.1%} of {len(exported):,}")


if __name__ == "__main__":
    main()
