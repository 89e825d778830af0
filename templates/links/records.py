"""Each record's own detail link, judged from the list page alone.

Links that stand at the same place in their records compete as a group. The link model chooses one, and a record with
no link there may offer one of the same shape from elsewhere.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import inf

from msgspec import Struct

from segmenter.cues.controls.links import is_sponsored, is_title, says_open
from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.controls.urls import host_of, same_site, url_shape
from segmenter.page import Node, Page, Span
from segmenter.page.urls import without_anchor
from segmenter.settings import StrPath
from segmenter.templates.links.ranking import LinkFeatures, load_link_model, sample_of

_LEVELS = 3  # of ancestors that tell one place from another
_MIN_DISTINCT = 0.3  # below this share of distinct addresses, links lead to categories and not to records
_MIN_COVERAGE = 0.15  # rarer links are mentions in the text
_ADVERTISER = 5.0  # log odds against such a group
_SHORTEST_HOST = 7  # characters; a shorter one may stand in a query by chance

Place = tuple[object, ...]


class RecordLink(Struct, frozen=True, gc=False):
    node: Node
    url: str
    place: Place
    record: Span


class Places:
    """The links of some records, grouped by their place in the record."""

    def __init__(self, page: Page, spans: Sequence[Span]) -> None:
        self._page = page
        self._host = host_of(page.url).removeprefix("www.")
        self._records = {span: self._links(span) for span in spans}
        self._owners = Counter([url for links in self._records.values() for url in {link.url for link in links}])
        places: defaultdict[Place, list[RecordLink]] = defaultdict(list)
        for links in self._records.values():
            for link in links:
                places[link.place].append(link)
        self.groups = {place: links for place, links in places.items() if self._varies(links)}

    def features(self) -> list[dict[str, float]]:
        """Of each group."""
        features = LinkFeatures(self._page)
        rows = []
        for links in self.groups.values():
            sample = sample_of(links)
            own = sum([1 / self._owners[link.url] for link in sample]) / len(sample)
            row = features.of([(link.node, link.record) for link in sample], own)
            rows.append({**row, "records_known": 1, "covers": len(links) / len(self._records)})
        return rows

    def may_be_own(self, place: Place) -> bool:
        links = self.groups[place]
        if 2 * sum(map(self._changes_state, links[:3])) > len(links[:3]):
            return False
        return len(links) >= _MIN_COVERAGE * len(self._records) or any(is_title(link.node) for link in links)

    def are_distinct(self, place: Place) -> bool:
        return len({link.url for link in self.groups[place]}) == len(self.groups[place])

    def opens_each(self, place: Place) -> bool:
        """Whether each record has a link of its own there, with a label such as "Details"."""
        links = self.groups[place]
        is_said = all(says_open(link.node, self._page.text_of(link.node)) for link in sample_of(links))
        return is_said and len(links) == len(self._records) and self.are_distinct(place)

    def is_advertisers(self, place: Place) -> bool:
        """Whether the links there are no titles, and all lead to one other site. Few labelled pages have such links."""
        hosts = {host_of(link.url) for link in sample_of(self.groups[place])}
        is_away = len(hosts) == 1 and bool(self._host) and not same_site(hosts.pop(), self._host)
        return is_away and not is_title(self.groups[place][0].node)

    def own_links(self, best: Place, scores: dict[Place, float]) -> dict[Span, Node]:
        """Each record's link at the best place, or else the best of those that are its alone and can stand in."""
        own = {link.record: link.node for link in self.groups[best] if not self._changes_state(link)}
        if len(own) < len(self._records):
            shapes = {url_shape(link.url) for link in sample_of(self.groups[best])}
            having = {link.record for link in self.groups[best]}
            rivals = {link.place for record in having for link in self._records[record]}
            is_on_site = same_site(host_of(self.groups[best][0].url), self._host)
            others = [link for record, links in self._records.items() if record not in own for link in links]
            for link in sorted(others, key=lambda link: -scores.get(link.place, -inf)):
                if link.record in own or self._owners[link.url] > 1:
                    continue
                # It has their shape, or else is of no kind that the others have as well, and no advertisement.
                is_away = is_on_site and not same_site(host_of(link.url), self._host) and not is_title(link.node)
                fits = url_shape(link.url) in shapes or (link.place not in rivals and not is_away)
                if fits and not self._changes_state(link):
                    own[link.record] = link.node
        return own

    def _changes_state(self, link: RecordLink) -> bool:
        text = self._page.text(max(link.node.start, link.record.start), min(link.node.stop, link.record.stop))
        return changes_state(link.url, link.node, text)

    def _links(self, span: Span) -> list[RecordLink]:
        """The links of one record that lead to another page."""
        page = self._page
        links = []
        turns: dict[Place, int] = {}
        labelled: dict[Node, bool] = {}
        for leaf in page.leaves[span.start : span.stop]:
            if leaf.link is not None and not labelled.get(leaf.link):
                labelled[leaf.link] = bool(leaf.text)
        for node, has_text in labelled.items():
            url = without_anchor(page.link_url(node) or "")
            if url and url != page.url and not url.startswith(("mailto:", "tel:")) and not self._is_aside(node, url):
                path = (has_text, *_path(node, span))
                turns[path] = turns.get(path, 0) + 1
                links.append(RecordLink(node, url, (*path, turns[path]), span))
        return links

    def _is_aside(self, node: Node, url: str) -> bool:
        """A paid link beside the title, or a button that hands an address of this site to another site."""
        shares = len(self._host) >= _SHORTEST_HOST and self._host in url.partition("?")[2]
        return (is_sponsored(node) or (shares and not same_site(host_of(url), self._host))) and not is_title(node)

    def _varies(self, links: Sequence[RecordLink]) -> bool:
        distinct = len({link.url for link in links})
        if distinct >= _MIN_DISTINCT * len(links) and distinct > 1:
            return True
        if len(links) == 1 or distinct == 1:
            return len(links) == 1
        # Records may share pages, if the link is their title or says so twice, or leads to a part of the page.
        doubled = sum(len({other.url for other in own}) < len(own) for own in self._records.values())
        twice = 2 * doubled > len(self._records)
        parts = len({self._page.link_url(link.node) for link in links}) >= _MIN_DISTINCT * len(links)
        return parts or is_title(links[0].node) or (twice and all(map(self._is_repeated, sample_of(links))))

    def _is_repeated(self, link: RecordLink) -> bool:
        return sum(other.url == link.url for other in self._records[link.record]) > 1


def record_links(page: Page, spans: Sequence[Span], model: StrPath | None = None) -> list[Node | None]:
    """For each record, the link to its own page, or None. It is never a state-changing link."""
    places = Places(page, spans)
    scores = dict.fromkeys(places.groups, 0.0)
    if len(scores) > 1:
        fitted = zip(scores, load_link_model(model).scores(places.features()).tolist(), strict=True)
        scores = {place: score - _ADVERTISER * places.is_advertisers(place) for place, score in fitted}
    ranked = filter(places.may_be_own, sorted(scores, key=scores.__getitem__, reverse=True))
    best = next(ranked, None)
    if best is not None and not places.are_distinct(best):  # they may lead to the records' owners
        best = next(filter(places.opens_each, ranked), best)
    own = {} if best is None else places.own_links(best, scores)
    return [own.get(span) for span in spans]


def _path(node: Node, span: Span) -> list[object]:
    """The tags above a link within its record, and the position of its table cell."""
    path: list[object] = [node.tag]
    above = node.parent
    for _ in range(_LEVELS):
        if above is None or above.start < span.start or above.stop > span.stop:
            break
        path.append(above.tag)
        if above.tag in ("td", "th") and above.parent:
            path.append(above.parent.children.index(above))
        above = above.parent
    return path
