"""Redesign real lists overnight, and see whether `track` repairs its template with every column right.

    python benchmarks/redesigns.py CORPUS/sites CORPUS/pages [--only NAME ...] [--every N]

On the second night the classes are renamed, the tags changed and wrapped, the fields reordered, and a fifth of the
records replaced. The right rows are those that the same night gives with no redesign. A list is tried if it has ten
records or more, each an element, and the first night's template reads it.
"""

import argparse
import hashlib
import json
import re
import shutil
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from lxml import etree

import segmenter
from segmenter.evaluation.cases import load_cases
from segmenter.page.nodes import replay
from segmenter.web.site import Site

LEAST = 10
TAGS = {"div": "section", "ul": "div", "ol": "div", "li": "article", "p": "div", "h2": "h3", "h3": "h4", "span": "bdi"}
BLOCKS = {*TAGS, *TAGS.values(), "td", "th", "h4", "h5", "dl", "table", "header", "footer", "figure"} - {"span", "bdi"}
MARK = "data-record"


def tree(page, records, gone):
    """The shown part of the page, less these records."""

    def stays(node):
        return node not in gone and (node.start < node.stop or node.tag in ("td", "th", "br", "head", "title", "base"))

    for node in records:
        node.attrs = {**node.attrs, MARK: ""}
    root = page.rebuilt(replay(page.root, lambda node: list(filter(stays, node.children)))).elements.root
    for node in root.iter():
        node.attrib.pop("style", None)
    return root


def redesign(root):
    records = root.xpath(f"//*[@{MARK}]")
    headers = records[0].xpath(f"ancestor::table[1]/*/tr[not(@{MARK})]") if records[0].tag == "tr" else []
    for record in [*records, *headers]:
        while len(record) == 1 and not (record.text or "").strip() and record.tag != "tr":
            record = record[0]
        if all(child.tag in BLOCKS and not (child.tail or "").strip() for child in record) and len(record) > 1:
            record.insert(0, record[-1])
    for node in list(root.iter()):
        if node.get(MARK) is not None and node.tag in TAGS and node.tag != "span":
            wrapper = etree.Element("div")
            wrapper.text, node.text = node.text, None
            wrapper.extend(node)
            node.append(wrapper)
        node.tag = TAGS.get(node.tag, node.tag)
        for name in ("class", "id"):
            if name in node.attrib:
                node.set(
                    name, " ".join("x" + hashlib.md5(it.encode()).hexdigest()[:5] for it in node.get(name).split())
                )
    return root


def night(url, root, folder, name):
    etree.strip_attributes(root, MARK)
    (folder / "0.html").write_bytes(etree.tostring(root, method="html", encoding="utf-8"))
    (folder / "pages.json").write_text(
        json.dumps({url: {"file": "0.html", "content_type": "text/html; charset=utf-8"}})
    )
    result = segmenter.extract(url, saved=folder, track=folder / name, next="#no-pager")
    with closing(sqlite3.connect(folder / name)) as database:
        return result, [json.loads(cells) for (cells,) in database.execute("SELECT cells FROM rows ORDER BY id")]


def trial(case, folder):
    url = case.lists[0].url
    with Site(url, segmenter.Settings(), saved=case.saved) as site:
        first = segmenter.extract(site.page(url), "tree").chosen
    page, spans = first.page, first.segmentation.spans
    records = [page.leaves[start].node.common_ancestor(page.leaves[stop - 1].node) for start, stop in spans]
    if len(spans) < LEAST or any(
        (node.start, node.stop) != span or not node.children for node, span in zip(records, spans, strict=True)
    ):
        return None
    try:
        before, _ = night(url, tree(page, records, set(records[1::5])), folder, "plain.db")
        shutil.copy(folder / "plain.db", folder / "new.db")
        plain, wanted = night(url, tree(page, records, set(records[3::5])), folder, "plain.db")
    except (segmenter.SegmenterError, sqlite3.Error):
        return None
    if len(before) != len(records) - len(records[1::5]) or any(
        one.code.startswith("template-r") for one in plain.warnings
    ):
        return None
    try:
        result, rows = night(url, redesign(tree(page, records, set(records[3::5]))), folder, "new.db")
    except segmenter.SegmenterError as error:
        return "failed", str(error)
    said = "; ".join(one for one in result.warnings if one.code.startswith("template"))
    if len(rows) != len(wanted):
        return "wrong", f"{len(rows)} rows for {len(wanted)}; {said}"
    wrong = {
        name: (old[name], new.get(name, ""))
        for old, new in zip(wanted, rows, strict=True)
        for name in old
        if old[name] != new.get(name, "")
    }
    named = re.findall(r"(?:stored|check): ([^;]*)|'([^']*)'", said)
    named = {name for pair in named for name in ", ".join(pair).split(", ")}
    unnamed = {name: pair for name, pair in wrong.items() if name not in named}
    return ("wrong", f"{unnamed}") if unnamed else ("named", said) if wrong else ("right", said)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="try only every Nth case")
    arguments = parser.parse_args()
    tally, doubted = Counter(), 0
    for case in load_cases(arguments.folders)[:: arguments.every]:
        with tempfile.TemporaryDirectory() as folder:
            outcome = trial(case, Path(folder)) if case.name in (arguments.only or [case.name]) else None
        if outcome:
            tally[outcome[0]] += 1
            doubted += outcome[0] == "right" and "so check" in outcome[1]
            if outcome[0] != "right":
                print(f"{case.name}: {outcome[0]}: {outcome[1][:300]}", flush=True)
    print(f"{tally.total()} lists:", *(f"{name} {n} ({n / tally.total():.1%});" for name, n in tally.most_common()))
    print(f"{doubted} of the right ones name a column to check")


if __name__ == "__main__":
    main()
