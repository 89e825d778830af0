"""How the two solvers fare as the detail pages disagree more and more with the list.

    python benchmarks/spoiled_details.py [--plot docs/images/spoiled-details.svg]

Each site is a generated directory with nothing but `<br>` between its lines. Where each record opens with its link, as
in the paper's white pages, the links alone give the answer. So in a second layout the link stands in the middle, and
the lines at both ends are optional. A spoiled value is either reworded, so that it no longer matches, or replaced by
the value of a record close by, so that it misleads. Plotting needs the extra `plots`.
"""

import argparse
import json
import random
import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path
from statistics import fmean

import numpy as np

import segmenter
from segmenter.evaluation.cases import LabelledRecord
from segmenter.evaluation.matching import match_records
from segmenter.evaluation.scores import f_score
from segmenter.evaluation.statistics import difference

SHARES = (0, 5, 10, 20, 30, 40)  # per cent of the detail values
RECORDS = 30
URL = "https://directory.example.org/search"
RUNS = ("csp", "hmm", "csp-literal", "hmm-literal", "links")
LINK_FIRST, LINK_INSIDE = LAYOUTS = ("The link opens the record", "The link is inside the record")
STYLES = {"csp": ("#0072b2", "o"), "hmm": ("#d55e00", "x"), "links": ("#777777", "")}
FIRST = "Ada Bram Cleo Dov Edda Finn Greta Hugo".split()
LAST = "Alder Birch Cole Dunn Eames Frost".split()
TOWNS = "Ashmere Dunlow Elmstow Kelby Marram".split()


def directory(rng, layout):
    """Entries as in the paper's white pages: names and towns repeat, neighbours share telephones, streets lack."""
    entries, phone = [], None
    for _ in range(RECORDS):
        phone = phone if phone and rng.random() < 0.15 else f"555-{rng.randint(1000, 9999)}"
        entry = {
            "name": f"{rng.choice(FIRST)} {rng.choice(LAST)}",
            "street": f"{rng.randint(1, 400)} {rng.choice(LAST)} Road",
            "town": rng.choice(TOWNS),
            "phone": phone,
        }
        if rng.random() < 0.15:
            del entry["street"]
        if layout == LINK_INSIDE:
            entry = {"town": entry.pop("town"), **entry}
            entry = {
                field: value for field, value in entry.items() if field in ("name", "street") or rng.random() > 0.3
            }
        entries.append(entry)
    return entries


def spoil(entries, number, field, rng):
    value = entries[number][field]
    near = [entry.get(field, value) for entry in entries[max(0, number - 2) : number + 3]]
    others = [other for other in near if other != value]
    return rng.choice(others) if others and rng.random() < 0.5 else value[::-1]


def write_site(folder, entries, share, rng):
    lines, pages = [], {}
    for number, entry in enumerate(entries):
        lines += {**entry, "name": f'<a href="/entry/{number}">{entry["name"]}</a>'}.values()
        shown = (spoil(entries, number, field, rng) if rng.random() < share else entry[field] for field in entry)
        pages[f"https://directory.example.org/entry/{number}"] = "".join(f"<p>{value}</p>" for value in shown)
    pages[URL] = "<br>".join(lines)
    for number, body in enumerate(pages.values()):
        (folder / f"{number}.html").write_text(f"<h1>Directory</h1><div>{body}</div><p>Open daily</p>")
    index = {url: {"file": f"{number}.html", "content_type": "text/html"} for number, url in enumerate(pages)}
    (folder / "pages.json").write_text(json.dumps(index))


def measure(sites):
    """Each site's record F, by layout, run and share."""
    scores = defaultdict(list)
    for layout, share, seed in product(LAYOUTS, SHARES, range(sites)):
        rng = random.Random(seed)
        entries = directory(rng, layout)
        labelled = [LabelledRecord(" ".join(entry.values())) for entry in entries]
        with tempfile.TemporaryDirectory() as folder:
            write_site(Path(folder), entries, share / 100, rng)
            for name, result in segmenter.compare(URL, RUNS, saved=folder).results.items():
                right = len(match_records(labelled, [record.text for record in result]))
                scores[layout, name, share].append(f_score(right, len(result), RECORDS))
    return scores


def plot(scores, path):
    import matplotlib

    matplotlib.use("svg")
    from matplotlib import pyplot

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "segmenter", "font.size": 9})
    figure, panels = pyplot.subplots(1, len(LAYOUTS), figsize=(7.5, 3), layout="constrained", sharey=True)
    for layout, axes in zip(LAYOUTS, panels, strict=True):
        for name in RUNS:
            colour, marker = STYLES[name.removesuffix("-literal")]
            line = "--" if name.endswith("-literal") else ":" if name == "links" else "-"
            means = [fmean(scores[layout, name, share]) for share in SHARES]
            axes.plot(SHARES, means, color=colour, marker=marker, linestyle=line, label=name)
        axes.set(title=layout, xlabel="Detail values spoiled (%)", ylim=(0, 1.05), xticks=SHARES)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Record F")
    panels[0].legend(frameon=False, loc="lower left")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def lead(one, other):
    """The paired difference of two runs, with its 95% interval."""
    found = difference(*(np.column_stack([own, np.ones(len(own))]) for own in (one, other)))
    return f"{found.value:+z.2f}" + ("" if found.low is None else f" [{found.low:z.2f}, {found.high:z.2f}]")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sites", type=int, default=20, help="for each layout and share")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg")
    options = parser.parse_args()
    scores = measure(options.sites)
    print(f"Mean record F over {options.sites} sites of {RECORDS} records")
    for layout in LAYOUTS:
        print(f"\n{layout}\n\n| Spoiled | {' | '.join(RUNS)} | hmm less csp | The same, literal |")
        print("|--:" * (len(RUNS) + 3) + "|")
        for share in SHARES:
            own = {name: scores[layout, name, share] for name in RUNS}
            leads = (lead(own[f"hmm{kind}"], own[f"csp{kind}"]) for kind in ("", "-literal"))
            print(f"| {share}% | {' | '.join([*(f'{fmean(own[name]):.3f}' for name in RUNS), *leads])} |")
    if options.plot:
        plot(scores, options.plot)


if __name__ == "__main__":
    main()
