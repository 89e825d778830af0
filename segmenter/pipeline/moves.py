"""The ways on from a result page, in the order in which they are tried."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from segmenter.cues.controls.controls import address_attribute, button_text
from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.json.paging import Paging, paging_of
from segmenter.cues.paging.extent import grows_on_scrolling
from segmenter.cues.paging.letters import letters_after
from segmenter.cues.paging.markup import is_shown, looks_disabled
from segmenter.cues.paging.words import counted_on
from segmenter.page import TEXT, Node, Page
from segmenter.pipeline.fragments import record_nodes
from segmenter.pipeline.json_reader import JsonReader, data_goes_on
from segmenter.pipeline.query import Query
from segmenter.pipeline.readers import Reader
from segmenter.pipeline.step import Step
from segmenter.web.http.messages import Action, Request, element_of
from segmenter.web.paging import BY_SCRIPT, follow, linked_by_header, request_to

KEPT_ROWS = 3  # of the rows that were read, the browser shows these again, so that the next ones are seen to join on


class Way(Enum):
    LINK = auto()  # the site names the page
    NUMBER = auto()  # and shows its number, or says that there is more: it must have records
    GUESS = auto()  # its address is counted on from the last one's, and may lead nowhere
    LETTER = auto()  # the next letter of an index, which may have no records
    PRESS = auto()
    SCROLL = auto()


@dataclass(frozen=True)
class Move:
    request: Request
    way: Way

    @property
    def in_browser(self) -> bool:
        return self.way in (Way.PRESS, Way.SCROLL)


class Moves:
    """Gives one move after another from the same page, until one has `worked`."""

    def __init__(self, first: Step, reader: Reader, query: Query, letters: list[Request] | None) -> None:
        self._first = first
        self._reader = reader
        self._query = query
        self._letters = letters
        self._tried: set[Way] = set()
        self._worked = 0
        self._script_counts_pages = (
            False  # the page's script counts the pages, and its answers do not say where the next one is
        )
        self.has_scrolled = False  # scrolling has brought rows
        self.has_matched = False  # the user's selector for "next" has matched on some page

    def next(self, step: Step, request: Request) -> Move | None:
        """`request` gave the step."""
        move = next((move for move in self._all(step, request) if move.way not in self._tried), None)
        if move is not None:
            self._tried.add(move.way)
            return move
        if self._letters is None:
            self._letters = self._index()
        return Move(self._letters.pop(0), Way.LETTER) if self._letters else None

    def has_tried(self, way: Way) -> bool:
        return way in self._tried

    def worked(self, move: Move) -> None:
        self.has_scrolled = self.has_scrolled or move.way is Way.SCROLL
        self._worked += 1
        self._tried.clear()

    def _all(self, step: Step, request: Request) -> Iterator[Move]:
        in_browser = step.current.whole.rendered and not isinstance(self._reader, JsonReader)
        # A grid shows a part of each of its pages, so that is scrolled through first.
        if in_browser and (not self._worked or self.has_scrolled):
            yield Move(self._in_browser(step, request, None), Way.SCROLL)
        named = self.named(step)
        if named is not None and not (in_browser and named.request.headers):
            yield named
        elif in_browser:  # there the page's own script fetches what it has an address for
            if (control := self._control(step)) is not None:
                yield Move(self._in_browser(step, request, control), Way.PRESS)
            yield Move(self._in_browser(step, request, None), Way.SCROLL)
        elif guess := self._guess(step, request):
            yield guess

    def named(self, step: Step) -> Move | None:
        """The move to the page that the site calls the next."""
        page, spans = step.current.whole, step.segmentation.spans
        if self._query.next:
            request = next(filter(None, (follow(page, node) for node in self._selected(page))), None)
            return Move(request, Way.LINK) if request else None
        request = self._reader.next_request(step.current, step.segmentation) or linked_by_header(page)
        if request is None and (paging := _paging_of_fragment(step)) and paging.address and paging.goes_on:
            request = request_to(page, paging.address, BY_SCRIPT)
        if request is None:
            return None
        following = step.current.pager(spans).next_page()
        return Move(request, Way.NUMBER if following and following.is_numbered else Way.LINK)

    def goes_on(self, step: Step) -> bool:
        """Whether the page has a way to more results that no move has followed."""
        current, spans = step.current, step.segmentation.spans
        if isinstance(self._reader, JsonReader):
            return self._reader.paging.goes_on
        if self._control(step) is not None or current.pager(spans).has_later_pages():
            return True
        places = current.on_whole(spans) if step is self._first and not current.whole.rendered else ()
        return bool(places) and (grows_on_scrolling(current.whole, places) or data_goes_on(current.whole, places))

    def _control(self, step: Step) -> Node | None:
        """The control for more results that takes a script."""
        if not self._query.next:
            return step.current.pager(step.segmentation.spans).scripted_control()
        return next(iter(self._selected(step.current.whole)), None)

    def _selected(self, page: Page) -> list[Node]:
        """What the user's selector matches, or the one link or button in it, if that may be used."""
        found = []
        for node in page.elements.select(self._query.next or ""):
            self.has_matched = True
            inner = [part for part in page.nodes[node.index : node.end] if part.tag in ("a", "button", "input")]
            node = inner[0] if len(inner) == 1 and not address_attribute(node) else node
            if is_shown(node) and not looks_disabled(node) and not changes_state("", node, button_text(page, node)):
                found.append(node)
        return found

    def _guess(self, step: Step, request: Request) -> Move | None:
        page, count = step.current.whole, len(step.segmentation.spans)
        if isinstance(self._reader, JsonReader):
            paging = self._reader.paging
            guess = request_to(page, paging.address) if paging.address and "link" not in page.headers else None
            return Move(guess, Way.NUMBER if paging.goes_on else Way.GUESS) if guess else None
        # If the first rows that a button's script fetched came with no new button, the script counts the pages.
        is_bare = step.current.is_fragment and request.headers == BY_SCRIPT
        self._script_counts_pages = is_bare and (self._script_counts_pages or self._worked == 1)
        url = counted_on(request.url, count) if self._script_counts_pages else None
        if url is None or ((stated := _paging_of_fragment(step)) and stated.is_stated):
            return None
        return Move(replace(request, url=url), Way.GUESS)

    def _index(self) -> list[Request]:
        page, spans = self._first.current.whole, self._first.current.on_whole(self._first.segmentation.spans)
        if self._query.form is not None or self._query.next or not spans:
            return []
        return list(filter(None, (follow(page, link) for link in letters_after(page, spans))))

    def _in_browser(self, step: Step, after: Request, control: Node | None) -> Request:
        page, spans = step.current.page, step.segmentation.spans
        holder, tops = record_nodes(page, spans)
        elements = [top for top in tops if top.tag != TEXT] or [holder]
        kept = elements[-KEPT_ROWS:][0]
        is_whole = len(set(elements)) == len(spans)  # or a record would be cut in two
        read = (element_of(page, elements[0]), element_of(page, kept)) if is_whole else None
        return after.then(
            Action(element_of(step.current.whole, control) if control else None, element_of(page, elements[-1]), read)
        )


def _paging_of_fragment(step: Step) -> Paging | None:
    """What the JSON says in which a fragment came."""
    data = step.current.answer.data if step.current.is_fragment else None
    return paging_of([data], step.current.answer.url, len(step.segmentation.spans)) if isinstance(data, dict) else None
