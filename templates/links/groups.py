"""Groups of links that could lead to a list's detail pages. Lerman et al. 2004 take those links as given."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from operator import attrgetter

from msgspec import Struct

from segmenter.cues.controls.links import is_sponsored, leads_to_a_page, leads_up
from segmenter.cues.controls.state_changes import changes_state, opens_an_editor
from segmenter.cues.controls.urls import url_shape
from segmenter.cues.markup.classes import class_of
from segmenter.cues.markup.paths import Paths, own_subtrees
from segmenter.page import Node, Page
from segmenter.page.urls import without_anchor
from segmenter.page.visibility import BLOCKS

_MOST_ADDED = 0.7
_TITLE = 4  # letters; a shorter label ("x", "del") is no sign that a link is harmless


class Link(Struct, frozen=True, eq=False, gc=False):
    node: Node
    url: str
    target: str  # the URL less its fragment: equal for links to one page
    shape: Hashable  # see `url_shape`
    markup: int  # equal for links that are marked up alike
    kind: int  # ... and for those that have one shape as well
    place: int  # equal for links below the same path of blocks
    turn: tuple[int, int]  # its column, if it is in a table, and its turn among the links of its block


Group = tuple[Link, ...]


def harmless_links(page: Page) -> list[Link]:
    """The links to other pages, less advertisements, a lone "Edit" or "New", and those that may change state.

    Where most links of one markup do, the others do too. So does any other link to the same URL, unless it has a
    title: a shop's basket button may lead to the product's own page.
    """
    links = list(_links(page))
    labels = {link: page.text_of(link.node) for link in links}
    editors = [link for link in links if opens_an_editor(link.url, link.node, labels[link])]
    shapes = Counter(link.shape for link in editors)  # a whole column of them may be all that a list has
    lone = {link for link in editors if shapes[link.shape] == 1}
    links = [link for link in links if link not in lone]
    changing = {link for link in links if changes_state(link.url, link.node, labels[link])}
    if not changing:
        return links
    for alike in _divide(links, attrgetter("kind", "turn")):
        if 2 * len(changing.intersection(alike)) > len(alike):
            changing.update(alike)
    suspects = {link.target for link in changing}
    suspects -= {
        link.target
        for link in links
        if link.target in suspects and link not in changing and len(labels[link]) >= _TITLE
    }
    return [link for link in links if link not in changing and link.target not in suspects]


def _links(page: Page) -> Iterator[Link]:
    paths, blocks = Paths(), Paths(blocks_only=True)
    places: dict[int, int] = {}  # by path
    here = without_anchor(page.url)
    columns = {cell: number for row in page.find("tr") for number, cell in enumerate(row.children)}
    labelled = {leaf.link for leaf in page.leaves if leaf.text}
    turns: dict[Node, int] = {}
    numbers: dict[Hashable, int] = {}
    for node in sorted({leaf.link for leaf in page.leaves if leaf.link}, key=attrgetter("index")):
        url = page.link_url(node)
        if not url or (target := without_anchor(url)) == here or not leads_to_a_page(target) or is_sponsored(node):
            continue
        if leads_up(page.leaves[node.start].text):
            continue
        block = node.parent
        while block is not None and block.tag not in BLOCKS:
            block = block.parent
        block, shape = block or node, url_shape(target)
        path = paths.of(node)
        if path not in places:
            places[path] = blocks.of(node)
        looks = path, class_of(node), class_of(node.parent or node), node in labelled
        markup = numbers.setdefault(looks, len(numbers))
        kind = numbers.setdefault((markup, shape), len(numbers))
        turns[block] = turns.get(block, -1) + 1
        turn = columns.get(block, columns.get(block.parent or block, -1)), turns[block]
        yield Link(node, url, target, shape, markup, kind, places[path], turn)


def named_links(page: Page, selector: str) -> Group:
    """The links that a user's selector matches or holds, one for each record."""
    nodes = page.elements.select(selector)
    starts = [node.index for node in nodes]
    named = (
        link
        for link in harmless_links(page)
        if (at := bisect_right(starts, link.node.index)) and nodes[at - 1].contains(link.node)
    )
    return _one_for_each_record(named)


def group_of(page: Page, nodes: Iterable[Node | None]) -> Group:
    """Those of these links that are harmless."""
    wanted = set(nodes)
    return tuple(link for link in harmless_links(page) if link.node in wanted)


def group_links(links: list[Link]) -> list[Group]:
    """Links that share a place in the tree or a shape of URL, whole and divided in each way that could part two roles.

    A group has one link for each record, in page order. Records that share a page repeat its URL.
    """
    found = [*_divide(links, attrgetter("place")), *_divide(links, attrgetter("shape"))]
    for group in dict.fromkeys(found):
        found += [*_divide(group, attrgetter("shape")), *_divide(group, attrgetter("markup"))]
    for group in dict.fromkeys(found):
        found += _divide(group, attrgetter("turn"))
    groups = list(dict.fromkeys(map(_one_for_each_record, dict.fromkeys(found))))
    roles = Paths(classes=True)
    groups += [_one_for_each_record(part) for group in groups for part in _by_container(group, roles)]
    return [group for group in dict.fromkeys(groups) if len({link.target for link in group}) > 1]


def with_replies(group: Group, links: Sequence[Link]) -> Group:
    """The group, and the links of a threaded list's replies: list items inside its own, with links of its kind."""
    items = {link.node.parent for link in group if link.node.parent and link.node.parent.tag == "li"}
    if len(items) < len(group):
        return group
    shapes = {link.shape for link in group}
    members = set(group)
    widened = []
    item: Node | None = None
    for link in links:
        parent = link.node.parent
        if link in members:
            item = parent
        elif not (item and parent and parent.tag == "li" and link.turn[1] == 0 and item.contains(parent)):
            continue
        if link.shape in shapes:
            widened.append(link)
    return _one_for_each_record(widened)


def with_look_alikes(group: Group, links: Sequence[Link]) -> Group:
    """The group, and the links among its own or close to them that are marked up alike and lead to other pages.

    A solver can leave a stray link outside far more surely than it can find a record that has none.
    """
    markups, targets = {link.markup for link in group}, {link.target for link in group}
    shapes = {link.shape for link in group}
    columns = {link.turn[0] for link in group}
    alike = [
        link
        for link in links
        if link.markup in markups and link.target not in targets and link.turn[0] in columns
        if link.shape in shapes or 2 * len(shapes) > len(group)
    ]
    if not alike or len(alike) > _MOST_ADDED * len(group):  # so many are another field of the records
        return group
    starts = [link.node.start for link in group]
    reach = 2 * max(after - before for before, after in pairwise(starts))
    near = (link for link in alike if starts[0] - reach <= link.node.start <= starts[-1] + reach)
    return _one_for_each_record(sorted([*group, *near], key=lambda link: link.node.index))


def _by_container(group: Group, roles: Paths) -> list[Group]:
    """A main list and a box of teasers can have the same markup inside, but seldom the same containers."""
    subtrees = own_subtrees([link.node for link in group])
    containers = {link: subtree.parent for link, subtree in zip(group, subtrees, strict=True)}
    if len(set(containers.values())) == 1:
        return []
    return [*_divide(group, lambda link: roles.of(containers[link])), *_divide(group, containers.__getitem__)]


def _divide(links: Iterable[Link], key: Callable[[Link], Hashable]) -> list[Group]:
    parts = defaultdict(list)
    for link in links:
        parts[key(link)].append(link)
    return [tuple(part) for part in parts.values() if len(part) > 1]


def _one_for_each_record(links: Iterable[Link]) -> Group:
    """Neighbouring links to one page, such as a picture and a title, belong to one record."""
    links = tuple(links)
    if len({link.target for link in links}) == len(links):
        return links
    runs = [list(run) for _, run in groupby(links, key=attrgetter("target"))]
    # Links of one markup are several records' that share a page, unless most records have their own link twice.
    doubled = [run for run in runs if len(run) > 1 and len({(link.markup, link.url) for link in run}) < len(run)]
    twice = 2 * len(doubled) > len(runs)
    kept: list[Link] = []
    for first, *rest in runs:
        kept.append(first)
        kept += [link for link in rest if link.markup == first.markup and _is_another(first, link, twice)]
    return tuple(kept)


def _is_another(first: Link, second: Link, twice: bool) -> bool:
    if first.url == second.url:
        return not twice
    return first.target not in (first.url, second.url)  # two parts of a page, as in an index; not it and its comments
