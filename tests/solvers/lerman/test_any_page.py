"""Whatever the markup, the solvers give records in order or a reason."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st
from lerman_sites import MemorySite

WORDS = ["Kelby", "Ashmere 12", "Dunlow", "Sponsored", "-", "555-1000", "Kelby | Dunlow"]
TAGS = "div p li ul tr td table dt dd h2 b span".split()
MARKUP = [
    *(f"<{slash}{tag}>" for tag in TAGS for slash in ("", "/")),
    *("<br>", "<br><br>", "<hr>", "<img src=a.png>", "<div onclick=\"location='/item/2'\">"),
]
LINKS = st.builds('<a href="/item/{}">{}</a>'.format, st.integers(0, 5), st.sampled_from(["", *WORDS]))
PARTS = st.lists(st.one_of(LINKS, st.sampled_from(WORDS), st.sampled_from(MARKUP)), max_size=14).map(" ".join)
PAGES = st.dictionaries(st.integers(0, 5).map("/item/{}".format), PARTS.map("<p>{}".format), min_size=3)


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(PARTS, st.lists(PARTS, min_size=2, max_size=6), PAGES, st.sampled_from(["csp", "hmm"]), st.booleans())
def test_records_are_ordered_and_apart_or_a_warning_says_why_there_are_none(frame, records, pages, method, literal):
    body = "".join(f'{frame}<a href="/item/{n}">Item number {n}</a>{rest}' for n, rest in enumerate(records))
    site = MemorySite(body, {path: f"{html} item number {path[-1]}" for path, html in pages.items()})
    found = site.solve(method, literal)
    assert found.spans or found.warnings
    assert all(0 <= start < stop <= len(site.page.leaves) for start, stop in found.spans)
    assert all(before.stop <= after.start for before, after in pairwise(found.spans))
    assert len(found.detail_urls) == len(found.spans)
    assert 0 <= found.confidence <= 1
