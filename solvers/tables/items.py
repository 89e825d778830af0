"""What the lists of one table have in common, to find them on every page: a header, or their items' markup."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from segmenter.cues.markup import regions
from segmenter.cues.markup.captions import COLONS
from segmenter.cues.markup.classes import class_of
from segmenter.cues.markup.paths import ElementPath, paths_of
from segmenter.cues.markup.table_rows import is_header_row, is_total_row, reads_as_header, shown_cells, tables_of
from segmenter.lazy import regex
from segmenter.page import TEXT, Gap, Node, Page, Span

Item = Sequence[Node]  # siblings
Header = tuple[str, ...]

_NEAR = 8  # leaves between a heading and its list
_BESIDE_HEADING = 3  # leaves in a box with it; a box with more is another section
_LONGEST_HEADING = 80  # characters
_WORDS = regex(r"[^\W\d_]+")


class ItemRule(NamedTuple):
    path: ElementPath  # of an item's first element
    fields: frozenset[str]  # the places of the texts that most such elements have
    length: int  # the most siblings in one item

    @classmethod
    def of(cls, page: Page, items: Sequence[Item]) -> ItemRule | None:
        firsts = [item[0] for item in items if item[0].tag != TEXT]
        if not firsts:
            return None
        path = max(paths_of(firsts), key=lambda path: sum(map(path.matches, firsts)))
        # What lies further up may differ from one parent to the next, and is needed only if nothing nearer is named.
        path = ElementPath(path.tags[:2], path.classes[:2]) if any(path.classes[:2]) else path.bare
        counts = Counter(field for node in firsts for field in fields_of(page, node))
        usual = frozenset(field for field, count in counts.items() if 2 * count >= len(firsts))
        return cls(path, usual, max(map(len, items))) if usual else None

    def lists(self, page: Page) -> Iterator[FoundList]:
        """One for each element that has any items."""
        holders: defaultdict[Node, list[Node]] = defaultdict(list)
        for node in self.path.find(page):
            if node.start < node.stop and node.parent and not (node.tag == "tr" and is_total_row(page, node)):
                holders[node.parent].append(node)
        for holder, nodes in holders.items():
            shared = {node: len(self.fields & fields_of(page, node)) for node in nodes}
            alike = [node for node in nodes if 2 * shared[node] > len(self.fields)]
            if self.length > 1 and alike:
                yield FoundList(self, _runs(holder, alike, self.length))
            elif any(node.stop - node.start > 1 for node in alike):
                head = nodes[:1] if nodes[0] not in alike and _names_columns(page, nodes[0], alike[0]) else []
                yield FoundList(self, [[node] for node in nodes[len(head) :] if shared[node]], head)


class FoundList(NamedTuple):
    kind: Header | ItemRule
    items: Sequence[Item]
    head: Sequence[Node] = ()  # the rows of its header
    table: Node | None = None
    heading: str = ""

    @property
    def spans(self) -> list[Span]:
        return [Span(item[0].start, item[-1].stop) for item in self.items]

    @property
    def extent(self) -> Span:
        return Span(self.head[0].start if self.head else self.items[0][0].start, self.items[-1][-1].stop)

    @property
    def nodes(self) -> list[Node]:
        """Its caption, its header and its items."""
        captions = [child for child in self.holder.children[:1] if child.tag == "caption"]
        return [*captions, *self.head, *(node for item in self.items for node in item)]

    @property
    def holder(self) -> Node:
        return self.table or self.items[0][0].parent or self.items[0][0]


def headed_lists(page: Page) -> list[FoundList]:
    """The tables whose header names their columns. A row with one cell across the others is a notice or a heading."""
    every = page.find("tr") or [node for node in page.nodes if node.attrs and node.attrs.get("role") == "row"]
    shown = [row for row in every if row.start < row.stop]
    found = []
    for table, header, rows, *_ in tables_of(page, shown) if any(map(is_header_row, shown)) else ():
        items = [[row] for row in rows if len(row.children) > 1]
        above = (row for row in page.nodes[table.index : rows[0].index] if row.tag == rows[0].tag) if items else ()
        head = [row for row in above if len(shown_cells(row)) > 1 and is_header_row(row)] if header else []
        head = head[-1:] if len(header) > 1 else head
        if head and not any(page.text_of(cell).endswith(tuple(COLONS)) for cell in items[0][0].children[:1]):
            names = tuple(page.text_of(cell) for row in head for cell in row.children)
            found.append(FoundList(names, items, head, table))
    return found


def empty_tables(page: Page, headers: Container[Header | ItemRule]) -> Iterator[Node]:
    """The tables with a header and no record. Without a `thead`, only a known header tells one from a row of values."""
    for table in page.find("table"):
        rows = [row for part in table.children for row in part.children if len(shown_cells(row)) > 1]
        if len(rows) == 1 and (rows[0].parent or table).tag in ("thead", "tbody") and is_header_row(rows[0]):
            is_known = tuple(map(page.text_of, rows[0].children)) in headers
            if (is_known or (rows[0].parent or table).tag == "thead") and table.stop - rows[0].stop <= 1:
                yield table


def with_heading(page: Page, found: FoundList, floor: int) -> FoundList:
    """The list with its caption, its label, or the heading just above it and after the leaf `floor`."""
    holder, start = found.holder, found.extent.start
    captions = (page.text_of(child) for child in holder.children[:1] if child.tag == "caption")
    if own := next(captions, "") or holder.attrs.get("aria-label", ""):
        return found._replace(heading=own)
    hints = regions.of_nodes(page)
    before = [leaf for leaf in page.leaves[max(floor, start - _NEAR) : start] if _WORDS.search(leaf.text)]
    for leaf in reversed(before):
        if hints[leaf.node.index] & regions.HEADING:
            heading = next(node for node in leaf.node.ancestors() if regions.of_element(node) & regions.HEADING)
            box = next(up for up in (heading, *heading.ancestors()) if (up.parent or up).contains(holder))
            is_its_own = box.stop - box.start <= heading.stop - heading.start + _BESIDE_HEADING
            return found._replace(heading=page.text_of(heading) if is_its_own and page.find("h1") != [heading] else "")
    for leaf in before[-1:]:
        tags = {node.tag for node in islice(leaf.node.ancestors(), 2)}
        is_set_off = hints[leaf.node.index] & regions.STRONG or tags & {"legend", "summary", "dt", "th", "caption"}
        is_named = any(word in class_of(leaf.node.parent or leaf.node) for word in ("head", "title", "caption"))
        if (is_set_off or is_named or leaf.text[-1] in COLONS) and leaf.gap >= Gap.LINE:
            return found._replace(heading=leaf.text[:_LONGEST_HEADING])
    return found


def items_at(page: Page, spans: Sequence[Span]) -> list[Item]:
    """For each span, the highest siblings that lie within it."""
    items: list[Item] = []
    for start, stop in spans:
        top = page.leaves[start].node.common_ancestor(page.leaves[stop - 1].node)
        while top.parent is not None and top.parent.depth > 1 and (top.parent.start, top.parent.stop) == (start, stop):
            top = top.parent
        parts = [node for node in top.children if start < node.stop and node.start < stop]
        items.append([top] if (top.start, top.stop) == (start, stop) or not parts else parts)
    return items


def _runs(holder: Node, starts: Sequence[Node], length: int) -> list[Item]:
    runs: list[list[Node]] = []
    opening = set(starts)
    for node in holder.children:
        if node in opening:
            runs.append([node])
        elif runs and len(runs[-1]) < length:
            runs[-1].append(node)
    return list(runs)


def _names_columns(page: Page, row: Node, first: Node) -> bool:
    return row.tag == "tr" and len(row.children) == len(first.children) and reads_as_header(page, row, first)


def fields_of(page: Page, item: Node) -> set[str]:
    """The places of an element's texts: the tags and classes down to each, and in a row the cell's number."""
    fields = set()
    for leaf in page.leaves[item.start : item.stop]:
        if leaf.text:
            steps = list(islice(leaf.node.ancestors(), max(leaf.node.depth - item.depth - 1, 0)))
            cell = steps[-1] if steps and item.tag == "tr" else None
            place = str(item.children.index(cell)) if cell else ""
            fields.add(place + "/".join(f"{up.tag}.{class_of(up)}" for up in reversed(steps)))
    return fields
