"""Each record's own detail link, judged from the list page alone.

Links that stand at the same place in their records compete as a group. The group that looks most like the records'
titles wins, and a record with no link there may offer one of the same form from elsewhere.
"""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

from segmenter.cues.state_changes import changes_state
from segmenter.cues.urls import host_of, same_site, url_shape
from segmenter.page import Node, Page, Span

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_TITLE_CLASS = re.compile(r"title|headline|heading|subject|(?<!user)name|permalink|bookmark", re.IGNORECASE)
_OPENS = re.compile(r"\b(?:details?|view|more|show|read|open)\b", re.IGNORECASE)
_ABOUT_OTHERS = re.compile(
    r"(?<![a-z])(?:authors?|users?|profile|tags?|categor(?:y|ies)|comments?|cached?|similar|share|login|edit)(?![a-z])",
    re.IGNORECASE,
)
_PICTURE = re.compile(r"\.(?:jpe?g|png|gif|webp|svg)$", re.IGNORECASE)
_LEVELS = 3  # of ancestors that tell one place from another
_LONG_TITLE = 40  # characters; longer text is no likelier to be a title
_MIN_DISTINCT = 0.3  # below this share of distinct addresses, links lead to categories and not to records
_MIN_COVERAGE = 0.15  # rarer links are mentions in the text

_SAMPLE = 12

_Place = tuple[object, ...]


@dataclass(slots=True)
class _Link:
    node: Node
    url: str
    text: str
    place: _Place
    first: bool  # its address is the record's first
    on_site: bool
    repeated: bool = False  # the record has another link to the same address


def record_links(page: Page, spans: Sequence[Span]) -> list[Node | None]:
    """For each record, the link to its own page, or None. It is never a state-changing link."""
    site = host_of(page.url).removeprefix("www.")
    records = [_links(page, span, site) for span in spans]
    places: defaultdict[_Place, list[_Link]] = defaultdict(list)
    for links in records:
        for link in links:
            places[link.place].append(link)
    owners = Counter(url for links in records for url in {link.url for link in links})
    varied = {place: links for place, links in places.items() if _varies(links)}
    merits = {place: _merit(links, len(spans), owners) if len(varied) > 1 else 1 for place, links in varied.items()}
    ranked = sorted(merits, key=merits.__getitem__, reverse=True)
    best = next((place for place in ranked if not _mostly_act(places[place])), None)
    if best is None or not _covers(places[best], len(spans)):
        return [None] * len(spans)
    forms = {url_shape(link.url) for link in places[best]}
    rivals = {link.place for links in records if any(link.place == best for link in links) for link in links}

    def stands_in(link: _Link) -> bool:
        """A link elsewhere will do if it is this record's alone, and not of a kind that the others have as well."""
        return owners[link.url] == 1 and (link.place not in rivals or url_shape(link.url) in forms)

    def choose(links: Sequence[_Link]) -> Node | None:
        order = sorted(links, key=lambda link: (link.place != best, -merits.get(link.place, 0)))
        fitting = (link for link in order if link.place == best or stands_in(link))
        return next((link.node for link in fitting if not changes_state(link.url, link.node, link.text)), None)

    return [choose(links) for links in records]


def _mostly_act(links: Sequence[_Link]) -> bool:
    sample = links[:3]
    return 2 * sum(changes_state(link.url, link.node, link.text) for link in sample) > len(sample)


def _covers(links: Sequence[_Link], records: int) -> bool:
    return len(links) >= _MIN_COVERAGE * records or any(_is_title(link.node) for link in links)


def _links(page: Page, span: Span, site: str) -> list[_Link]:
    """The links of one record that lead to another page."""
    links: list[_Link] = []
    paths: dict[_Place, int] = {}
    for node in dict.fromkeys(leaf.link for leaf in page.leaves[span.start : span.stop] if leaf.link):
        url = (page.link_url(node) or "").partition("#")[0]
        if not url or url == page.url or url.startswith(("mailto:", "tel:")):
            continue
        text = page.text(max(node.start, span.start), min(node.stop, span.stop))
        on_site = same_site(host_of(url), site)
        if on_site or not _shares(url, site, node):
            path = (bool(text), *_path(node, span))
            paths[path] = paths.get(path, 0) + 1
            links.append(_Link(node, url, text, (*path, paths[path]), not links or links[0].url == url, on_site))
    if len({link.url for link in links}) < len(links):
        counts = Counter([link.url for link in links])
        for link in links:
            link.repeated = counts[link.url] > 1
    return links


def _shares(url: str, site: str, node: Node) -> bool:
    """A button that hands an address of this site to another site."""
    return len(site) > 6 and site in url.partition("?")[2] and not _is_title(node)


def _path(node: Node, span: Span) -> list[object]:
    """The tags above a link within its record, and the position of its table cell."""
    path: list[object] = [node.tag]
    for above in islice(node.ancestors(), _LEVELS):
        if above.start < span.start or above.stop > span.stop:
            break
        path.append(above.tag)
        if above.tag in ("td", "th") and above.parent:
            path.append(above.parent.children.index(above))
    return path


def _varies(links: Sequence[_Link]) -> bool:
    distinct = len({link.url for link in links})
    own = distinct >= _MIN_DISTINCT * len(links) or _is_title(links[0].node) or all(link.repeated for link in links)
    return len(links) == 1 or (distinct > 1 and own)


def _merit(links: Sequence[_Link], records: int, owners: Counter[str]) -> float:
    """How much the links at one place look like their records' own."""
    sample = links[:: math.ceil(len(links) / _SAMPLE)]
    worded = len({link.text for link in sample}) / len(sample)
    marks = [
        3 / owners[link.url]
        + 1.5 * _is_title(link.node)
        + 2 * worded * min(len(link.text), _LONG_TITLE) / _LONG_TITLE
        + 0.7 * (link.repeated + link.first)
        + 1.2 * link.on_site
        + 1.0 * (_says_open(link) - _is_about_others(link))
        - 2.0 * bool(_PICTURE.search(link.url[-5:]))
        for link in sample
    ]
    return 4 * len(links) / records + fmean(marks)


def _is_title(node: Node) -> bool:
    near = (node, *islice(node.ancestors(), 2), *node.children[:3])
    return any(one.tag in _HEADINGS or _TITLE_CLASS.search(one.attrs.get("class", "")) for one in near)


def _says_open(link: _Link) -> bool:
    """A short label, or an icon's tooltip, such as "View record"."""
    label = link.text or link.node.attrs.get("title") or link.node.attrs.get("aria-label") or ""
    return len(label.split()) <= 2 and bool(_OPENS.search(label))


def _is_about_others(link: _Link) -> bool:
    attrs = link.node.attrs
    return bool(_ABOUT_OTHERS.search(f"{link.url.split('/', 3)[-1][:40]} {attrs.get('class')} {attrs.get('rel')}"))
