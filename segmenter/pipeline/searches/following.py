"""From a page of categories, level by level, to the pages that have their lists."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from segmenter.cues.controls.urls import url_shape
from segmenter.cues.markup import regions
from segmenter.cues.markup.paths import ElementPath, paths_of
from segmenter.cues.paging.words import is_paged, same_list
from segmenter.cues.status.notices import says_no_results
from segmenter.cues.status.verdict import Kind
from segmenter.errors import FetchError, LoginError, ResultWarning, SegmenterError, UsageError
from segmenter.output.table import unused
from segmenter.page import Node, Page, Segmentation, Span
from segmenter.page.urls import canonical, link_target
from segmenter.pipeline.paging.pagination import Pagination
from segmenter.pipeline.paging.seen_records import Fingerprinter
from segmenter.pipeline.query import AUTO, Query
from segmenter.pipeline.reading.layout import Layout, expecting, judged
from segmenter.pipeline.reading.locating import Locator, fetch_alone
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.solvers.choose import stands_aside
from segmenter.templates.links.groups import harmless_links
from segmenter.templates.links.records import record_links
from segmenter.web.http.messages import Request
from segmenter.web.paging import follow, request_to
from segmenter.web.site import Site

_CANDIDATES = 5  # sets of links that are tried on one page
_PROBES = 8  # links of each; categories may be empty
_SPELLED_OUT = 3  # warnings of one kind
_NAMING_KEYS = ("name", "title", "label")  # of a category in JSON
_ELSEWHERE = regions.NAVIGATION | regions.MARGIN | regions.PAGER | regions.ADVERT


class Category(NamedTuple):
    names: Mapping[str, str]  # by column, from the top level down
    request: Request


class Categories:
    """Walks down from a source's page. Each category comes once, under the first link that leads to it."""

    def __init__(self, site: Site, query: Query) -> None:
        self._site = site
        self._selectors = query.follow_levels
        self._are_records = query.as_details
        # The run's other arguments are about its lists.
        self._query = Query(Page("<html>"), "tree", query.pages, settings=query.settings)
        self._locator = Locator(site, self._query)
        self._layouts: dict[int, Layout] = {}  # by level
        self._seen: set[str] = set()  # the keys of the requests that were made or are to come
        self._linked: set[str] = set()  # the addresses that the first page of each level links to
        self._arrived: dict[str, Page] = {}  # until their turn comes
        self._failed: dict[str, SegmenterError] = {}
        self.count = 0  # of the lists, as far as is known
        levels = range(1, len(self._selectors) + 1)
        self.columns = [unused(f"category_{n}" if n > 1 else "category", query.searched) for n in levels]

    def below(self, request: Request, page: Page | None, resume: Callable[[], None]) -> Iterator[Category]:
        """The lists below a source's page. `resume` goes back to the scope of that source."""
        self._seen.add(request.key)
        top = Category({}, request)
        fetched = fetch_alone(self._site, request, page)
        children = self._children(top, fetched, 0)
        if children is None and not self.count and not says_no_results(fetched):
            if (selector := self._selectors[0]) == AUTO:
                raise UsageError(f"no links to lists were found on {request.url}: give `follow` a selector for them")
            raise UsageError(f"no link on {request.url} matches `follow` ({selector}): check the selector")
        if children is None:  # one of several searches has no hit
            self._arrived[request.key] = fetched
            yield top
            return
        self.count += len(children)
        for child in children:
            yield from self._walk(child, 1, resume)

    def answer(self, request: Request) -> Page | None:
        """The page of a category, if it has been fetched already. Raises the error of one that has failed."""
        if request.key in self._failed:
            raise self._failed[request.key]
        return self._arrived.pop(request.key, None)

    def failed(self, error: SegmenterError) -> Request:
        """A stand-in for the categories that this error has cost. Its answer is the error."""
        request = Request(error.url or "", context=f"failure {len(self._failed)}")
        self._failed[request.key] = error
        return request

    def _walk(self, category: Category, level: int, resume: Callable[[], None]) -> Iterator[Category]:
        request, children = category.request, None
        if level < len(self._selectors) and not self._site.is_halted:
            resume()
            try:
                page = fetch_alone(self._site, request, self.answer(request))
                if (children := self._children(category, page, level)) is None:
                    self._arrived[request.key] = page  # it has no categories, so it may have the list itself
            except LoginError:
                raise
            except SegmenterError as error:
                self._failed[request.key] = error
        if children is None:
            yield category
            return
        self.count += len(children) - 1
        for child in children:
            yield from self._walk(child, level + 1, resume)

    def _children(self, parent: Category, fetched: Page, level: int) -> list[Category] | None:
        """The new categories on a page and on those after it. None if it has none of its own."""
        self._seen.add(Request(fetched.url).key)
        layout = self._layouts.get(level) or self._layout_for(parent.request, fetched, level)
        if layout is None:
            return None
        expected = replace(expecting(parent.request, self._query), is_pointed_at=True)
        first = judged(self._locator.find(parent.request, fetched, layout), expected)
        children = list(self._new_on(first, layout, parent, level))
        if not children:
            return [] if self._has_own_links(first, layout) else None
        if level not in self._layouts:
            self._layouts[level] = layout
            self._linked.update(map(canonical, filter(None, map(fetched.link_url, fetched.find("a")))))
        # A pager is some other list's if the links are hidden, as in a menu that drops down, or stand beside that list.
        if first.verdict.kind is Kind.RECORDS and not stands_aside(first.region, first.segmentation):
            children += self._on_later_pages(first, layout, parent, level)
        return children

    def _on_later_pages(self, first: ResultPage, layout: Layout, parent: Category, level: int) -> list[Category]:
        page, children, url = layout.learn(first), list[Category](), first.fetched.url
        names = {name for name, _ in self._links(first, layout)}
        pagination = Pagination(layout, first, Fingerprinter(), [])
        while (later := pagination.after(page)) is not None:
            own = {name for name, _ in self._links(later, layout)}
            if 2 * len(own & names) > len(own):  # they are the facets of the list that the pager belongs to
                return children
            self._seen.add(later.request.key)
            page = layout.learn(later)
            children += self._new_on(page, layout, parent, level)
        if error := pagination.ending.error:
            lost = FetchError(f"a page of categories failed: {error}", url=error.url)
            children.append(Category(parent.names, self.failed(lost)))
        for warning in pagination.warnings():
            if warning.code in ("more-pages", "unworked-control", "unsure-end"):
                self._warn(warning.code, f"the categories at {url}: {warning}")
        return children

    def _has_own_links(self, page: ResultPage, layout: Layout) -> bool:
        """Whether a page's categories have all come before, and are no menu of the site."""
        urls = (request.url for _, request in self._links(page, layout) if request)
        return any(canonical(url) not in self._linked for url in urls)

    def _new_on(self, page: ResultPage, layout: Layout, parent: Category, level: int) -> Iterator[Category]:
        names: dict[str, str] = {}
        requests: dict[str, Request] = {}
        for name, request in self._links(page, layout):
            if request is None:
                self._warn("not-followed", f"the link {name!r} was not followed: it is an action, or needs a script")
            elif request.key not in self._seen:
                requests.setdefault(request.key, request)
                names[request.key] = names.get(request.key) or name
        self._seen.update(requests)
        limits = self._query.settings.limits
        if len(self._seen) > limits.searches + 1:
            raise limits.refusal("searches", f"`follow` leads to at least {len(self._seen) - 1:,} pages")
        for key, request in requests.items():
            yield Category({**parent.names, self.columns[level]: names[key]}, request)

    def _links(self, page: ResultPage, layout: Layout) -> list[tuple[str, Request | None]]:
        region = page.region
        if isinstance(layout, _CategoryLayout):
            return [(_name_of(region, link), follow(region, link)) for link in layout.links(region)]
        rows = page.array.rows if page.array and page.spans else []
        names = (next(filter(None, [*map(row.get, _NAMING_KEYS), *row.values()]), "") for row in rows)
        urls = page.segmentation.detail_urls
        return [(name, request_to(page.document, url)) for name, url in zip(names, urls, strict=True) if url]

    def _layout_for(self, request: Request, fetched: Page, level: int) -> Layout | None:
        if self._selectors[level] != AUTO:
            return _CategoryLayout(self._query, partial(_selected_links, self._selectors[level]))
        if says_no_results(fetched) and level:
            return None
        layout, page = self._locator.locate(request, fetched)
        if page.array is not None:
            return layout
        candidates = list(islice(_link_candidates(page, self._linked), _CANDIDATES))
        is_last = level + 1 == len(self._selectors)
        is_sure = is_last and self._are_records  # its links lead to no list
        confirmed = (
            links
            for links in candidates
            if is_sure or self._lead_to_lists(page.region, links, is_last, is_likeliest=links is candidates[0])
        )
        best = next(confirmed, candidates[0] if candidates and page.spans and not level else None)
        return _CategoryLayout(self._query, _LinksLike(page.region, best)) if best else None

    def _lead_to_lists(self, page: Page, links: Sequence[Node], is_last: bool, *, is_likeliest: bool) -> bool:
        """The likeliest links need one list among them. Others need two with one layout, as a menu's have not."""
        requests = (request for link in links if (request := follow(page, link)) and request.key not in self._seen)
        probes = [request for request in islice(requests, _PROBES) if self._site.may_follow(request.url)]
        texts, layouts = {leaf.text for leaf in page.leaves}, set[ElementPath]()
        for layout in filter(None, (self._list_on(request, texts, is_last) for request in probes)):
            if is_likeliest or layout in layouts:
                return True
            layouts.add(layout)
        return False

    def _list_on(self, request: Request, known: set[str], is_last: bool) -> ElementPath | None:
        """Where its page has a list with texts that are not `known`. The page is kept for its turn."""
        try:
            target = self._arrived[request.key] = fetch_alone(self._site, request, self._arrived.get(request.key))
            found = self._locator.locate(request, target).page
        except LoginError:
            raise
        except SegmenterError:
            return None
        for spans in [found.spans] if is_last else [found.spans, *(other.spans for other in found.lists)]:
            leaves = [leaf for span in spans for leaf in found.region.leaves[slice(*span)]]
            if 2 * sum(leaf.text not in known for leaf in leaves) > len(leaves):
                return ElementPath.of(leaves[0].node).bare
        return None

    def _warn(self, code: str, text: str) -> None:
        if sum(warning.code == code for warning in self._site.warnings) < _SPELLED_OUT:
            self._site.warnings.append(ResultWarning(code, text))


class _CategoryLayout(Layout):
    """The layout of pages that list categories: its records are links, each of which leads to a list."""

    def __init__(self, query: Query, links: Callable[[Page], list[Node]]) -> None:
        super().__init__(query)
        self.links = links

    def find(self, page: ResultPage) -> ResultPage:
        shown: list[Node] = []
        for link in self.links(page.region):
            if link.start < link.stop and (not shown or shown[-1].stop <= link.start):
                shown.append(link)
        spans = tuple(Span(link.start, link.stop) for link in shown)
        return page.with_records(Segmentation(spans, "tree", 1.0, tuple(map(page.region.link_url, shown))))


def _selected_links(selector: str, page: Page) -> list[Node]:
    """The links that a user's selector matches, holds or lies in."""
    links: dict[Node, None] = {}
    for match in page.elements.select(selector):
        held = [node for node in page.nodes[match.index : match.end] if node.tag in ("a", "area", "option")]
        around = [node for node in (match, *match.ancestors()) if link_target(node)]
        links.update(dict.fromkeys(held or around[:1]))
    return sorted(links, key=lambda link: link.index)


class _LinksLike:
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


def _link_candidates(page: ResultPage, known: Collection[str]) -> Iterator[list[Node]]:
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


def _name_of(page: Page, link: Node) -> str:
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
