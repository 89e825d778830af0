"""Whether a page is the list that was asked for, and what else it is. No other module decides that.

Sites fail with the status 200, so a page is judged by its structure. Words mostly serve to name the cause.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from segmenter.cues.paging.extent import says_the_end, too_many_notice
from segmenter.cues.paging.words import is_paged, same_list
from segmenter.cues.status import obstacles
from segmenter.cues.status.boilerplate import Boilerplate, own_texts, own_words
from segmenter.cues.status.notices import other_search, read_notices, says_no_results, says_none_here, stated_total
from segmenter.cues.status.obstacles import BUILT_BY_SCRIPTS, CONSENT_WALL, is_cut_short, leads_home, soft_error
from segmenter.cues.status.page_kinds import single_hit
from segmenter.errors import DriftError, FetchError, ResultWarning, SegmenterError
from segmenter.page import Page, Span

ALWAYS = 1_000  # retries; `Settings.retries` sets the bound
_SAME_WORDS = 0.75
_QUOTED = 100  # characters


class Kind(Enum):
    RECORDS = auto()
    NO_RESULTS = auto()
    NO_LIST = auto()  # a page like any other, which has none
    SINGLE_HIT = auto()  # the page of a search's only record
    TOO_MANY = auto()  # the site refuses a search as too broad
    NEEDS_BROWSER = auto()
    UNSURE = auto()  # its neighbours or its peers must settle it
    BLOCKED = auto()
    SOFT_ERROR = auto()
    GONE = auto()  # "not found", or the front page
    TRUNCATED = auto()
    OTHER_LAYOUT = auto()
    UNEXPLAINED = auto()  # a page of the site's own with no records, and no sign that there are none


_FAILURES = {Kind.BLOCKED, Kind.SOFT_ERROR, Kind.GONE, Kind.TRUNCATED, Kind.OTHER_LAYOUT, Kind.UNEXPLAINED}
_KIND_OF_CODE = {"error-page": Kind.SOFT_ERROR, "needs-render": Kind.NEEDS_BROWSER, "single-hit": Kind.SINGLE_HIT}


class Verdict(NamedTuple):
    kind: Kind
    reason: str = ""  # a `ResultWarning` where it has a code of its own
    retries: int = 0  # how often it is worth asking again

    @classmethod
    def of(cls, cause: ResultWarning, retries: int = 0) -> Verdict:
        return cls(_KIND_OF_CODE.get(cause.code, Kind.BLOCKED), cause, retries)

    @property
    def is_failure(self) -> bool:
        """Whether the site failed to give the page, so that nothing of it may be kept."""
        return self.kind in _FAILURES

    def error(self, url: str) -> SegmenterError:
        message = self.reason if url in self.reason else f"{url}: {self.reason}"
        return (DriftError if self.kind is Kind.OTHER_LAYOUT else FetchError)(message, url=url)


PASSED = Verdict(Kind.RECORDS)


class Role(Enum):
    ALONE = auto()  # a run's only first page, which may have no list
    SAMPLE = auto()  # one of many first pages, before their layout is known
    ONE_OF_MANY = auto()  # it has records, or shows that there are none
    LATER = auto()  # a pager leads to it


class Answer(NamedTuple):
    """A page with the records on it, and the values that were searched for."""

    page: Page
    spans: Sequence[Span]
    searched: Collection[str]


@dataclass(frozen=True)
class Expected:
    """What was asked for, and what the run knows of the site."""

    url: str
    body: bytes = b""
    is_search: bool = False
    role: Role = Role.ALONE
    is_pointed_at: bool = False  # the user says where its list is
    searched: Collection[str] = ()
    boilerplate: Boilerplate | None = None
    no_hit: Answer | None = None  # to a search for nonsense, on a site that has given hits since
    is_replayed: bool = False  # from a saved site that has no such search, and so kept only the pages that passed


class Found(NamedTuple):
    """What a layout made of a page. `seen` is its own opinion: an empty array or table, or why it does not fit."""

    region: Page
    spans: Sequence[Span]
    seen: Verdict = Verdict(Kind.NO_LIST)
    is_credible: bool = True
    stands_aside: bool = False  # in a menu or a side bar


def screen(page: Page, expected: Expected) -> Verdict | None:
    """What speaks against a page before its list is looked for. A login page has its menus, a hit its related items."""
    model = expected.boilerplate.page if expected.boilerplate else None
    retries = ALWAYS if model else 0
    if expected.is_pointed_at and model is None:
        return None
    is_sent_home = leads_home(page, expected.url) and model is not None and not leads_home(model, expected.url)
    if is_sent_home and expected.role is Role.LATER:
        return Verdict(Kind.GONE, f"{expected.url} leads to the front page: the session may have been lost", ALWAYS)
    wall = CONSENT_WALL if obstacles.sent_to_consent(page, expected.url) else None
    if (cause := obstacles.obstacle(page, expected.url) or wall) and not says_no_results(page):
        verdict = Verdict.of(cause, retries)
        return verdict._replace(kind=Kind.GONE) if cause.code == "error-page" and not soft_error(page) else verdict
    if model and is_cut_short(page, model):
        return Verdict(Kind.TRUNCATED, f"{expected.url} stops in the middle: try later", ALWAYS)
    if expected.role is Role.LATER or page.data is not None:
        return None
    if model and model.url.partition("?")[0] == page.url.partition("?")[0]:
        return None
    hit = single_hit(page, expected.url, expected.body, is_search=expected.is_search)
    is_list = hit and (stated_total(page) or says_no_results(page) or _has_numbered_pages(page))
    return Verdict.of(hit) if hit and not is_list else None


def _has_numbered_pages(page: Page) -> bool:
    """Whether it is a result list that goes on. A detail page's "next" leads to another record, not to a number."""
    targets = (page.link_url(leaf.link) for leaf in page.leaves if leaf.link)
    return any(url and is_paged(url) and same_list(url, page.url) for url in targets)


def judge(page: Page, found: Found, expected: Expected) -> Verdict:
    """The verdict on a page that has passed `screen`."""
    boilerplate = expected.boilerplate
    if found.spans and not (boilerplate and boilerplate.has_list(found.region, found.spans)):
        return _with_records(page, found, expected)
    verdict = _without_records(page, found, expected)
    if expected.role is Role.SAMPLE and verdict.kind in (Kind.NO_LIST, Kind.OTHER_LAYOUT, Kind.UNEXPLAINED):
        return Verdict(Kind.UNSURE)
    return verdict


def judge_alone(page: Page, url: str) -> Verdict:
    """The verdict on a page that need have no list, such as one record's own."""
    if leads_home(page, url):
        return Verdict(Kind.GONE, "the site answered with its front page, so the page is gone")
    cause = obstacles.obstacle(page, url) if not says_no_results(page) else None
    if cause := cause or soft_error(page):
        return Verdict.of(cause, ALWAYS if soft_error(page) else 0)
    return PASSED


def is_no_hit(page: Page) -> bool:
    """Whether a page that should be one record's own only says that there is none. A section of one may be empty."""
    notices = read_notices(page)
    if not notices.no_results or page.find("dd", "th"):
        return False
    return obstacles.has_next_to_no_text(page) or (notices.of_search and obstacles.has_little_text(page))


def _with_records(page: Page, found: Found, expected: Expected) -> Verdict:
    is_one_value = expected.searched and expected.role in (Role.SAMPLE, Role.ONE_OF_MANY)
    if is_one_value and (notice := other_search(found.region, found.spans[0].start, expected.searched)):
        text = f'the site searched for other words ("{notice}"), so its rows were left out'
        return Verdict(Kind.NO_RESULTS, ResultWarning("search-ignored", text))
    if expected.boilerplate is not None:
        is_decoy = expected.role is Role.ONE_OF_MANY and _are_suggestions(found, expected.boilerplate, expected)
        return Verdict(Kind.NO_RESULTS) if is_decoy else PASSED
    if not expected.is_pointed_at:
        is_wall = obstacles.sent_to_consent(page, expected.url) or obstacles.lists_purposes(found.region, found.spans)
        if is_wall and found.region is page:
            return Verdict.of(CONSENT_WALL)
        if not found.is_credible and (cause := soft_error(page)):
            return Verdict.of(cause, ALWAYS)
        is_unfilled = found.stands_aside and not page.rendered and obstacles.awaits_results(page)
        if is_unfilled and obstacles.is_script_shell(page):
            return Verdict.of(BUILT_BY_SCRIPTS)
    return PASSED._replace(retries=ALWAYS) if is_cut_short(page) else PASSED


def _are_suggestions(found: Found, boilerplate: Boilerplate, expected: Expected) -> bool:
    """Whether the site shows such records, under such words, when it has no hit. Otherwise records beat any words."""
    page, no_hit = found.region, expected.no_hit
    if no_hit is not None and not no_hit.spans:
        return False
    if no_hit and [no_hit.page.text(*span) for span in no_hit.spans] == [page.text(*span) for span in found.spans]:
        return bool(own_words(page, found.spans, boilerplate, expected.searched))
    notices = read_notices(page)
    if not notices.no_results or says_no_results(boilerplate.page) or notices.leaves[0] >= found.spans[0].start:
        return False
    between = (node for node in page.find("h2", "h3", "h4") if notices.leaves[0] < node.start < found.spans[0].start)
    return not any(page.text_of(heading) in boilerplate.texts for heading in between)  # the hits' own section


def _without_records(page: Page, found: Found, expected: Expected) -> Verdict:
    role, boilerplate, url = expected.role, expected.boilerplate, expected.url
    if (expected.is_search or role is Role.ONE_OF_MANY) and (notice := too_many_notice(page)):
        text = f'the site refuses this search ("{notice}"): split it with `narrow`'
        return Verdict(Kind.TOO_MANY, ResultWarning("capped", text))
    if _is_like_no_hit(found.region, expected) and not soft_error(page):
        return Verdict(Kind.NO_RESULTS)
    is_said = found.seen.kind is Kind.NO_RESULTS or says_no_results(page)
    cause = soft_error(page) if page.data is not None else obstacles.why_no_list(page)
    if cause and (not is_said or (cause is BUILT_BY_SCRIPTS and boilerplate is None)):
        return Verdict.of(cause, ALWAYS if role is Role.LATER or soft_error(page) else 0)
    if found.seen.is_failure:
        return found.seen._replace(retries=ALWAYS if boilerplate else 0)
    if is_said:
        return Verdict(Kind.NO_RESULTS, found.seen.reason)
    if role in (Role.ALONE, Role.SAMPLE):
        return found.seen._replace(retries=ALWAYS if is_cut_short(page) else 0)
    if role is Role.ONE_OF_MANY and (total := stated_total(page)):
        return Verdict(Kind.OTHER_LAYOUT, f"{url} states {total:,} result(s), but none could be read", ALWAYS)
    return _by_own_words(page, expected)


def _by_own_words(page: Page, expected: Expected) -> Verdict:
    """The verdict on a page that should have records, and is none of the known kinds that have not."""
    boilerplate, url = expected.boilerplate, expected.url
    texts = [text[:_QUOTED] for text in own_texts(page, (), boilerplate)]
    if expected.role is Role.LATER:
        if any(map(says_the_end, texts)):
            return Verdict(Kind.NO_RESULTS)
        if boilerplate and page.data is None and boilerplate.is_all_of(page):
            return Verdict(Kind.UNSURE)
        return Verdict(Kind.UNEXPLAINED, f"{url} shows no records, though the pager leads there", ALWAYS)
    if page.data is not None or (boilerplate and not boilerplate.is_on(page)):
        return Verdict(Kind.SOFT_ERROR, f"{url} has no records, and is unlike the other pages: try later", ALWAYS)
    if expected.is_replayed or any(map(says_none_here, texts)):
        return Verdict(Kind.NO_RESULTS)
    if boilerplate and boilerplate.has_empty_holder(page) and not own_words(page, (), boilerplate, expected.searched):
        return Verdict(Kind.NO_RESULTS)
    says = f', only "{max(texts, key=len)}"' if texts and boilerplate else ""
    return Verdict(Kind.UNEXPLAINED, f"{url} shows no records and no sign that there are none{says}: check it", 1)


def _is_like_no_hit(page: Page, expected: Expected) -> bool:
    """Whether the page says what the site said to a search for nonsense."""
    no_hit, boilerplate = expected.no_hit, expected.boilerplate
    if no_hit is None or page.data is not None or (boilerplate and not boilerplate.is_on(page)):
        return False
    known = own_words(no_hit.page, no_hit.spans, boilerplate, no_hit.searched)
    words = own_words(page, (), boilerplate, expected.searched)
    if boilerplate is None:
        return words == known
    shared = len(words & known)
    return shared >= _SAME_WORDS * len(known) and len(words) - shared <= shared // 2 + min(shared, 1)
