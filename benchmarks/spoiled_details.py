"""How the two solvers fare as the detail pages disagree more and more with the list.

    python benchmarks/spoiled_details.py [--plot docs/images/spoiled-details.svg]

Each site is a generated directory with nothing but `<br>` between its lines, so that markup cannot stand in for
evidence. A spoiled value is either reworded, so that it no longer matches, or replaced by the value of a record
close by, so that it misleads. Plotting needs matplotlib.
"""

import argparse
import json
import random
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean, stdev

import segmenter
from segmenter.evaluation.cases import LabelledRecord
from segmenter.evaluation.matching import match_records

SHARES = (0, 5, 10, 20, 30, 40)  # per cent of the detail values
RECORDS = 30
URL = "https://directory.example.org/search"
RUNS = {"csp": ("csp", False), "hmm": ("hmm", False), "csp, literal": ("csp", True), "hmm, literal": ("hmm", True)}
FIRST = "Ada Bram Cleo Dov Edda Finn Greta Hugo".split()
LAST = "Alder Birch Cole Dunn Eames Frost".split()
TOWNS = "Ashmere Dunlow Elmstow Kelby Marram".split()


def directory(rng):
    """Entries as in the paper's white pages: names and towns repeat, neighbours share telephones, streets lack."""
    entries = []
    for _ in range(RECORDS):
        entry = {
            "name": f"{rng.choice(FIRST)} {rng.choice(LAST)}",
            "street": f"{rng.randint(1, 400)} {rng.choice(LAST)} Road",
            "town": rng.choice(TOWNS),
            "phone": entries[-1]["phone"] if entries and rng.random() < 0.15 else f"555-{rng.randint(1000, 9999)}",
        }
        if rng.random() < 0.15:
            del entry["street"]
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
        name, *rest = entry.values()
        lines += [f'<a href="/entry/{number}">{name}</a>', *rest]
        shown = (spoil(entries, number, field, rng) if rng.random() < share else entry[field] for field in entry)
        pages[f"https://directory.example.org/entry/{number}"] = "".join(f"<p>{value}</p>" for value in shown)
    pages[URL] = "<br>".join(lines)
    for number, body in enumerate(pages.values()):
        (folder / f"{number}.html").write_text(f"<h1>Directory</h1><div>{body}</div><p>Open daily</p>")
    index = {url: {"file": f"{number}.html", "content_type": "text/html"} for number, url in enumerate(pages)}
    (folder / "pages.json").write_text(json.dumps(index))


def measure(sites):
    """Each site's record F, by run and share."""
    scores = defaultdict(list)
    for share in SHARES:
        for seed in range(sites):
            rng = random.Random(seed)
            entries = directory(rng)
            labelled = [LabelledRecord(" ".join(entry.values())) for entry in entries]
            with tempfile.TemporaryDirectory() as folder:
                write_site(Path(folder), entries, share / 100, rng)
                for name, (method, literal) in RUNS.items():
                    found = [r.text for r in segmenter.extract(URL, saved=folder, method=method, literal=literal)]
                    scores[name, share].append(2 * len(match_records(labelled, found)) / (len(found) + RECORDS))
    return scores


def plot(scores, path):
    import matplotlib

    matplotlib.use("svg")
    from matplotlib import pyplot

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "segmenter", "font.size": 9})
    figure, axes = pyplot.subplots(figsize=(5.2, 3), layout="constrained")
    for name, (method, literal) in RUNS.items():
        colour, marker = ("#0072b2", "o") if method == "csp" else ("#d55e00", "x")
        means = [fmean(scores[name, share]) for share in SHARES]
        axes.plot(SHARES, means, color=colour, marker=marker, linestyle="--" if literal else "-", label=name)
    axes.set(xlabel="Detail values spoiled (%)", ylabel="Record F", ylim=(0, 1.05), xticks=SHARES)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower left")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sites", type=int, default=20, help="for each share; two or more")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg")
    options = parser.parse_args()
    scores = measure(options.sites)
    print(f"Mean record F and its standard error, over {options.sites} sites of {RECORDS} records\n")
    print(f"| Spoiled | {' | '.join(RUNS)} |\n|--:|{'--:|' * len(RUNS)}")
    for share in SHARES:
        columns = (scores[name, share] for name in RUNS)
        print(f"| {share}% | {' | '.join(f'{fmean(x):.3f} ± {stdev(x) / len(x) ** 0.5:.3f}' for x in columns)} |")
    if options.plot:
        plot(scores, options.plot)


if __name__ == "__main__":
    main()
