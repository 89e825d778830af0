"""Cut real lists into result pages of several sizes, and see whether the run gives the rows of the uncut page.

    python benchmarks/cut_lists.py CORPUS/sites CORPUS/pages [--only NAME ...]

A list of ten records or more is cut into halves, into thirds, and so that its last record stands alone. All else on the
page stays. It is tried if the uncut page gives as many rows as it has labels. Rows that are the labelled ones
count as exact too, where those of the uncut page are not. A warning is new if that page has none of
its kind.
"""

import argparse
import json
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

from lxml import etree

import segmenter
from segmenter.evaluation.cases import load_cases
from segmenter.page.nodes import replay
from segmenter.web.site import Site

LEAST = 10
NEXT = "#next-cut"


def markup(page, spans, start, stop, following):
    """The page with only the records from `start` to `stop`, and a link to the next such page."""
    gone = [(spans[0].start, spans[start].start), (spans[stop - 1].stop, spans[-1].stop)]

    def stays(node):
        is_inner = node.start < node.stop
        return not any(
            low <= node.start and node.stop <= high and (is_inner or low < node.start < high) for low, high in gone
        )

    root = page.rebuilt(replay(page.root, lambda node: list(filter(stays, node.children)))).elements.root
    for meta in root.xpath("//meta[@charset or @http-equiv]"):
        meta.attrib.clear()
    if following:
        holder = etree.SubElement(next(iter(root.xpath("//body")), root), "p")
        etree.SubElement(holder, "a", id=NEXT[1:], rel="next", href=following).text = "Next"
    return etree.tostring(root, method="html", encoding="utf-8")


def run(url, page, spans, bounds):
    urls = [url, *(f"{url}{'&' if '?' in url else '?'}cut={n}" for n in range(2, len(bounds))), None]
    with tempfile.TemporaryDirectory() as folder:
        index = {}
        for number, (start, stop) in enumerate(pairwise(bounds)):
            Path(folder, f"{number}.html").write_bytes(markup(page, spans, start, stop, urls[number + 1]))
            index[urls[number]] = {"file": f"{number}.html", "content_type": "text/html; charset=utf-8"}
        Path(folder, "pages.json").write_text(json.dumps(index))
        return segmenter.extract(url, saved=folder, pages="all", next=NEXT)


def squeezed(text):
    return "".join(text.split())


def trials(case):
    labelled = case.lists[0]
    url, count = labelled.url.partition("#")[0], len(labelled.records)
    if count < LEAST:
        return
    with Site(url, segmenter.Settings(), saved=case.saved) as site:
        first = segmenter.extract(site.page(url), "tree").chosen
    if len(spans := first.segmentation.spans) != count:
        return
    uncut = run(url, first.page, spans, [0, count])
    if len(uncut) != count:
        return
    for size in (-(-count // 2), -(-count // 3), count - 1):
        result = run(url, first.page, spans, [*range(0, count, size), count])
        codes = {one.code for one in result.warnings} - {one.code for one in uncut.warnings}
        pairs = zip(result, labelled.records, strict=False)
        is_right = len(result) == count and all(squeezed(one.text) in map(squeezed, it.texts) for one, it in pairs)
        yield (
            size,
            [one.text for one in (result if is_right else uncut)],
            result,
            [one for one in result.warnings if one.code in codes],
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    arguments = parser.parse_args()
    tally = Counter()
    for case in load_cases(arguments.folders):
        for size, wanted, result, warnings in trials(case) if case.name in (arguments.only or [case.name]) else ():
            texts = [record.text for record in result]
            outcome = f"{'exact' if texts == wanted else 'wrong'}, {'warned' if warnings else 'silent'}"
            tally[outcome] += 1
            if outcome != "exact, silent":
                lost, extra = ([*(Counter(one) - Counter(other))] for one, other in ((wanted, texts), (texts, wanted)))
                print(
                    f"{case.name}, {size} of {len(wanted)} a page: {outcome}; {len(texts)} rows", *warnings, sep="\n  "
                )
                for label, own in (("lost", lost), ("extra", extra)):
                    print(
                        *(
                            f"  {label} {wanted.index(it) if it in wanted else ''}: {it[:60]} ... {it[-60:]}\n"
                            for it in own[:2]
                        ),
                        end="",
                    )
    print(f"{tally.total()} trials:", *(f"{name} {n} ({n / tally.total():.1%});" for name, n in sorted(tally.items())))


if __name__ == "__main__":
    main()
