"""How JSON services page their lists, as data. The first convention that fits an answer is followed.

Keys and parameters are matched in snake case, and a key below `meta` or the like has that before it: `meta_next_token`.
"""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple


class Step(Enum):
    """What is sent for the next page."""

    ADDRESS = auto()  # the key's value is its address
    TOKEN = auto()  # the key's value goes into the parameter
    EVERY_KEY = auto()  # the key's value is an object, all of whose members are parameters
    LAST_RECORD = auto()  # a value of the last record goes into the parameter
    OFFSET = auto()  # the parameter grows by the number of records that came
    PAGE = auto()  # the parameter grows by one


class Convention(NamedTuple):
    service: str
    key: str  # a pattern for the key, or `key=value`, that marks such an answer; empty if only the request does
    step: Step
    parameter: str = ""  # as it is spelled where the request lacks it; empty if the request must have it
    aliases: str = ""  # a pattern for its names in a request that has it
    source: str = ""  # the key that has the present offset or page, or the last record's key


_ONWARD = r"(?:.*_)?next(?:_(?:page|records|results))?"
_CURSORS = r"(?:\w+_)?(?:cursor|token|marker|continuation)|after|next|continue|scroll_id|start_key"
_IN_PAGING = r"(?:(?:meta|metadata|pagination|paging|page_info|pageable|meta_pagination)_)?"
OFFSETS = r"(?:\w+_)?(?:offset|skip)|(?:pagination_)?start|start_(?:at|index|row|record)|from|ofs"
PAGES = r"(?!.*per_page)(?:\w+_)?page(?:_?(?:no|num|number|nr|index|current))?|paged|pagina|seite|strona|current|p[gn]?"
SIZES = (
    r"(?:page_)?(?:limit|size)|(?:\w+_)?per_page|pagesize|rows|top|take|first|length|max_(?:results|records|items)"
    r"|result_record_count"
)

CONVENTIONS = (
    Convention("OData", r"odata_next_link", Step.ADDRESS),
    Convention("HAL, JSON:API, Hydra, OGC, feeds", rf"{_ONWARD}(?:_(?:url|uri|href|link|path))?", Step.ADDRESS),
    Convention("MediaWiki", r"continue_continue", Step.EVERY_KEY, source="continue"),
    Convention("Kubernetes", r"metadata_continue", Step.TOKEN, "continue"),
    Convention("Solr", r"next_cursor_mark", Step.TOKEN, "cursorMark"),
    Convention("Relay", r"(?:.*_)?end_cursor", Step.TOKEN, "after", _CURSORS),
    Convention("Relay", r"page_info_has_next_page", Step.LAST_RECORD, "after", _CURSORS, source="cursor"),
    Convention("Google", r"(?:.*_)?next_page_token", Step.TOKEN, "pageToken", _CURSORS),
    Convention("next token", r"(?:.*_)?next_token", Step.TOKEN, "nextToken", _CURSORS),
    Convention("next offset", rf"{_ONWARD}_(?:offset|start|skip)", Step.TOKEN, "offset", OFFSETS),
    Convention("next page", r"(?:.*_)?next_page(?:_(?:number|num|no))?", Step.TOKEN, "page", f"{PAGES}|{_CURSORS}"),
    Convention("after", rf"(?:.*_)?after|{_ONWARD}_after", Step.TOKEN, "after", _CURSORS),
    Convention(
        "cursor",
        rf"{_ONWARD}(?:_(?:cursor|marker|key))?|(?:.*_)?(?:continuation(?:_token)?|continue)|{_IN_PAGING}cursor",
        Step.TOKEN,
        "cursor",
        _CURSORS,
    ),
    Convention("Airtable", r"offset=(?!None$).*[a-z].*", Step.TOKEN, "offset"),
    Convention("Stripe", r"has_more", Step.LAST_RECORD, "", "starting_after", source="id"),
    Convention("Stripe", r"object=list", Step.LAST_RECORD, "starting_after", source="id"),
    Convention("Elasticsearch", r"timed_out", Step.LAST_RECORD, "", "search_after", source="sort"),
    Convention("Elasticsearch", r"timed_out", Step.OFFSET, "from"),
    Convention("ArcGIS", r"(?:properties_)?exceeded_transfer_limit", Step.OFFSET, "resultOffset"),
    Convention("Solr", r"num_found", Step.OFFSET, "start", OFFSETS, source="start"),
    Convention("CKAN", r"help=.*package_search.*", Step.OFFSET, "start"),
    Convention("OData", r"odata_(?:context|count|metadata)", Step.OFFSET, "$skip"),
    Convention(
        "Spring", r"(?:page_)?total_elements|number_of_elements", Step.PAGE, "page", PAGES, source="(?:page_)?number"
    ),
    Convention("an offset in the request", "", Step.OFFSET, "", OFFSETS),
    Convention("a page number in the request", "", Step.PAGE, "", PAGES),
)

# Where no convention fits, the key that states the answer's place names the parameter.
STATED_PAGE = rf"{_IN_PAGING}(?:current_)?page(?:_(?:number|num|no|index))?"
STATED_OFFSET = rf"{_IN_PAGING}(offset|skip|start|start_at|start_index|from)"
# With no such key either, the parameter for the page's size hints at its fellow.
OFFSET_BESIDE = {"limit": "offset", "$limit": "$offset", "$top": "$skip", "take": "skip", "rows": "start"}
OFFSET_BESIDE |= {"_limit": "_start", "length": "start", "resultRecordCount": "resultOffset"}
