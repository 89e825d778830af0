"""How soon the table of `segmenter pick` follows a click, as a ratio to a plain extraction of the same page.

    python benchmarks/pick_clicks.py CORPUS/sites CORPUS/pages [--every N]
    python benchmarks/pick_clicks.py --records 2000

On labelled cases, a click is one labelled value, and both times are the server's CPU time. `--records` makes a list of
that length, and times the whole page in Chromium by the clock.
"""

import argparse
import json
import shutil
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median, quantiles

import segmenter
from segmenter.evaluation.cases import load_cases
from segmenter.pick.app import App, Output
from segmenter.pick.choices import Picked
from segmenter.pick.session import Session

TARGET = 3
SCROLL = """async () => {
  const grid = document.getElementById("grid"), start = performance.now();
  for (let step = 1; step <= 20; step++) {
    grid.scrollTop = (grid.scrollHeight * step) / 20;
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  }
  return (performance.now() - start) / 20000;
}"""


def seconds(work, clock=time.process_time):
    started = clock()
    work()
    return clock() - started


def click_on(case):
    """The seconds of a plain extraction and of a click. None if no labelled value is taken as an example."""
    url, records = case.lists[0].url, case.lists[0].records
    values = [value for record in records[:1] for value in record.fields.values() if value]
    arguments = {"source": url, "saved": case.saved, "settings": segmenter.Settings()}
    with closing(Session(arguments, [url])) as session:
        try:
            session.table(plain := session.choices)
            choices = [replace(plain, examples=(Picked("picked", value),)) for value in values[:3]]
            clicks = [seconds(lambda own=own: json.dumps(session.table(own))) for own in choices]
        except segmenter.SegmenterError:
            return None
    return (min(seconds(lambda: segmenter.extract(**arguments)) for _ in range(2)), median(clicks)) if clicks else None


def on_cases(cases):
    click_on(cases[0])  # the imports and the models
    timed = {case.name: own for case in cases if (own := click_on(case))}
    ratios = {name: click / plain for name, (plain, click) in timed.items()}
    clicks, slowest = [click for _, click in timed.values()], max(ratios, key=ratios.get)
    print(f"{len(timed)} of {len(cases)} cases have a labelled value that was taken")
    print(f"ratio: median {median(ratios.values()):.2f}, 90th percentile {quantiles(ratios.values(), n=10)[-1]:.2f}")
    print(
        f"at most {TARGET}: {sum(ratio <= TARGET for ratio in ratios.values())}; worst {ratios[slowest]:.2f}, {slowest}"
    )
    print(f"seconds: median {median(clicks):.3f}, longest {max(clicks):.3f}")


def long_list(count, folder):
    from playwright.sync_api import sync_playwright

    words = "amber birch cedar delta ember fjord grove heath inlet juniper knoll".title().split()
    cards = (
        f'<li><h3><a href="/item/{n}">{words[n % 11]} lamp {n}</a></h3><p class="maker">{words[n * 7 % 11]} Works</p>'
        f'<p class="price">${10 + n % 89}.50</p><p>Sent from {words[n % 7]} in {n % 9 + 2} days</p></li>'
        for n in range(count)
    )
    (path := folder / "list.html").write_text(f"<h1>Lamps</h1><ul>{''.join(cards)}</ul>", encoding="utf-8")
    plain = min(seconds(lambda: segmenter.extract(path), time.perf_counter) for _ in range(2))
    session = Session({"source": path, "settings": segmenter.Settings()}, [str(path)])
    with closing(App(session, Output())) as app, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(120_000)
        site = page.frame_locator("#frame")

        def load():
            page.goto(app.server.url)
            site.locator("[data-seg-colour]").first.wait_for()

        def click():
            page.keyboard.press("Enter")
            page.locator("#hint", has_text=f"in {count:,} of {count:,} rows").wait_for()

        timed = {"open": seconds(load, time.perf_counter)}
        site.locator(".price seg-text").first.click()
        timed |= {"click": seconds(click, time.perf_counter), "one jump of the scroll bar": page.evaluate(SCROLL)}
    print(f"{count:,} records: a plain extraction takes {plain:.2f} s")
    for name, own in timed.items():
        print(f"{name}: {own:.2f} s, {own / plain:.2f} times that")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--every", type=int, default=1, help="Take only every Nth case.")
    parser.add_argument("--records", type=int)
    options = parser.parse_args()
    if options.folders:
        on_cases(load_cases(options.folders)[:: options.every])
    if options.records:
        with tempfile.TemporaryDirectory() as scratch:
            long_list(options.records, Path(scratch))
