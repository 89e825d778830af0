"""The layout of pages that list categories: its records are links, each of which leads to a list."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence

from segmenter.cues.controls.urls import url_shape
from segmenter.cues.markup import regions
from segmenter.cues.markup.paths import ElementPath, paths_of
from segmenter.cues.paging.words import is_paged, same_list
from segmenter.page import Node, Page, Segmentation, Span
from segmenter.page.urls import canonical, link_target
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.layout import Layout
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.templates.links.groups import harmless_links
from segmenter.templates.links.records import record_links

LinkFinder = Callable[[Page], list[Node]]

_ELSEWHERE = regions.NAVIGATION | regions.MARGIN | regions.PAGER | regions.ADVERT


class CategoryLayout(Layout):
    def __init__(self, query: Query, links: LinkFinder) -> None:
        super().__init__(query)
        self.links = links

    def find(self, page: ResultPage) -> ResultPage:
        shown: list[Node] = []
        for link in self.links(page.region):
            if link.start < link.stop and (not shown or shown[-1].stop <= link.start):
                shown.append(link)
        spans = tuple(Span(link.start, link.stop) for link in shown)
        return page.with_records(Segmentation(spans, "tree", 1.0, tuple(map(page.region.link_url, shown))))


def selected_links(selector: str, page: Page) -> list[Node]:
    """The links that a user's selector matches, holds or lies in."""
    links: dict[Node, None] = {}
    for match in page.elements.select(selector):
        held = [node for node in page.nodes[match.index : match.end] if node.tag in ("a", "area", "option")]
        around = [node for node in (match, *match.ancestors()) if link_target(node)]
        links.update(dict.fromkeys(held or around[:1]))
    return sorted(links, key=lambda link: link.index)


class LinksLike:
    """Finds the links that stand where some examples do, and lead to the same kind of address."""

    def __init__(self, page: Page, examples: Sequence[Node]) -> None:
        self._paths = paths_of(examples)
        self._routes = {_route(page, link) for link in examples}
        bare = [path.bare for path in self._paths]
        self._other_routes = {_route(page, link) for link in _on(page, bare)} - self._routes

    def __call__(self, page: Page) -> list[Node]:
        for paths in (self._paths, [path.bare for path in self._paths]):
            routes = {link: _route(page, link) for link in _on(page, paths)}
            if not self._routes.isdisjoint(routes.values()):
                return [link for link, route in routes.items() if route not in self._other_routes]
        return []


def link_candidates(page: ResultPage, known: Collection[str]) -> Iterator[list[Node]]:
    """Sets of links that may be the page's categories: those of its main list first, and its menus last.

    `known` are the addresses that the pages above it link to, which are more likely the site's menus.
    """
    region = page.region

    def are_new(links: Sequence[Node]) -> bool:
        return any(canonical(region.link_url(link) or "") not in known for link in links)

    main = list(filter(None, record_links(region, page.spans, page.query.settings.model))) if page.spans else []
    if are_new(main):
        yield main
    hints = regions.of_nodes(region)
    groups: defaultdict[Hashable, list[Node]] = defaultdict(list)
    for link in harmless_links(region):
        if not _is_pager(region, link.url) and link.node not in main:
            path = ElementPath.of(link.node)  # the items of a list belong together, wherever they lead
            kind = hints[link.node.index] if "li" in path.tags[1:2] else _route(region, link.node)
            groups[path, kind].append(link.node)
    others = [*groups.values(), *([main] if main and not are_new(main) else [])]
    yield from sorted(others, key=lambda own: (not are_new(own), bool(hints[own[0].index] & _ELSEWHERE), -len(own)))


def name_of(page: Page, link: Node) -> str:
    """A link's text, or what its picture or its tooltip says."""
    parts = page.nodes[link.index : link.end]
    labels = (part.attrs.get(name, "") for part in parts for name in ("alt", "aria-label", "title"))
    return page.text_of(link) or page.source_text(link) or " ".join(next(filter(None, labels), "").split())


def _on(page: Page, paths: Sequence[ElementPath]) -> list[Node]:
    found = {node for path in paths for node in path.find(page)}
    links = (node for node in found if (url := page.link_url(node)) and not _is_pager(page, url))
    return sorted(links, key=lambda link: link.index)


def _is_pager(page: Page, url: str) -> bool:
    return is_paged(url) and same_list(url, page.url)


def _route(page: Page, link: Node) -> Hashable:
    """The shape of its address, less a first folder that is the page's own: that may be the category above."""
    url = page.link_url(link) or ""
    folder = "/".join(url.split("/")[:4])
    is_below = f"{page.url.partition('?')[0]}/".startswith(f"{folder}/")
    return url_shape(url.replace(folder, f"{folder.rpartition('/')[0]}/_", 1) if is_below else url)
