"""The list's columns as its detail pages show them: a value's caption there says which column it is in.

A page that lacks a caption also says that its record lacks that column, and a page that has one says so even where it
spells the value otherwise. That bounds records whose values all look the same.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations, groupby, pairwise
from typing import NamedTuple

import numpy as np

from segmenter.cues.markup.breaks import has_content
from segmenter.cues.markup.captions import COLONS, could_be_caption, split_caption
from segmenter.cues.markup.classes import class_of
from segmenter.models.classifiers import Array
from segmenter.page import Page
from segmenter.templates.evidence.extracts import Finder

# The log odds of an extract in a record's column, against its being in no record.
_SAME = 4.0  # the record's page has its text there
_SPARE = 1.0  # the page has a value there that the list does not show near the record, so it may be spelt otherwise
_TAKEN = -1.5  # the page has another extract's text there
ABSENT = -5.0  # the page has no such caption

_MAX_COLUMNS = 12
_LISTED = 0.5  # the share of a caption's values that the list must show
_SINGLE = 1.25  # extracts for each page; with more, a caption is that of several columns
_COVERED = 0.5  # the share of the records' extracts that the captions must account for
_OUT_OF_ORDER = 0.1  # of the pairs of values
_COMMON = 0.3  # the share of records that must have a field which their pages do not show, for it to be a column


class Caption(NamedTuple):
    """Where a value stands on a detail page. With no words before it, its element's class may still name it."""

    words: str
    tag: str
    style: str


Facts = Mapping[Caption, Collection[int]]  # of one page: the wordings of the list that stand under each caption


class _Match(NamedTuple):
    extract: int
    link: int
    caption: Caption


def read_facts(detail: Page, finder: Finder) -> Facts:
    facts: defaultdict[Caption, set[int]] = defaultdict(set)
    before = ""
    for leaf in filter(has_content, detail.leaves):
        words, value = split_caption(leaf.text)
        holder, wordings = leaf.node.parent or leaf.node, finder.in_text(value)
        holder = (holder.parent or holder) if holder is leaf.link else holder
        facts[Caption(words or before, holder.tag, class_of(holder))].update(wordings)
        is_caption = not words and not wordings and could_be_caption(value)
        before = value.rstrip(COLONS).rstrip() if is_caption else ""
    return {caption: tuple(wordings) for caption, wordings in facts.items()}


def column_odds(wordings: Sequence[int], anchors: Sequence[int], facts: Sequence[Facts | None]) -> Array | None:
    """The log odds by side, extract and column, or None if the captions do not account for the list.

    The sides are the record of the next link and that of the link before. `facts` has an entry for each link, which is
    None where its page was not read.
    """
    reach = 2 * int(np.diff(anchors).max())
    edges = [max(anchors[0] - reach, 0) - 1, *anchors, min(anchors[-1] + reach, len(wordings))]
    near = [range(start + 1, stop) for start, stop in zip(edges, edges[2:], strict=False)]
    readings = (facts, [own and _by_element(own) for own in facts])
    matches, facts = max(((_matches(wordings, near, own), own) for own in readings), key=_simplicity)
    expected = np.median(np.diff(anchors)) * sum(own is not None for own in facts)
    if len({match.caption for match in matches}) < 2 or len(matches) < _COVERED * expected:
        return None
    captions = _in_list_order(matches)
    if captions is None or len(columns := _with_unshown(captions, matches, facts)) > _MAX_COLUMNS:
        return None

    taken = {(match.link, match.caption) for match in matches}
    by_link = np.zeros((len(facts) + 1, len(columns)))  # the last row is for extracts with no link on that side
    for link, own in enumerate(facts):
        for column, caption in enumerate(columns):
            if own is not None and caption is not None:
                by_link[link, column] = _TAKEN if (link, caption) in taken else _SPARE if caption in own else ABSENT
    following = np.searchsorted(anchors, range(len(wordings)))
    odds = np.array([by_link[following], by_link[following - 1]])
    for extract, link, caption in matches:
        odds[int(extract > anchors[link]), extract, columns.index(caption)] = _SAME
    return odds


def _simplicity(reading: tuple[Sequence[_Match], object]) -> int:
    """Many matches under few captions."""
    return len(reading[0]) - 2 * len({match.caption for match in reading[0]})


def _by_element(facts: Facts) -> Facts:
    """The facts of a page that has no captions, but a class for each field."""
    merged: defaultdict[Caption, set[int]] = defaultdict(set)
    for caption, wordings in facts.items():
        merged[caption._replace(words="")].update(wordings)
    return merged


def _matches(wordings: Sequence[int], near: Sequence[range], facts: Sequence[Facts | None]) -> list[_Match]:
    """The extracts near each link that its page shows under a caption of the list's."""
    matches = [
        _Match(extract, link, caption)
        for link, own in enumerate(facts)
        for caption, shown in (own or {}).items()
        for extract in (near[link] if shown else ())
        if wordings[extract] in shown
    ]
    captions = _listed_captions(matches, facts)
    return [match for match in matches if match.caption in captions]


def _listed_captions(matches: Sequence[_Match], facts: Sequence[Facts | None]) -> set[Caption]:
    """Those that each have one value, which the list shows. Of two with the same values, the commoner stays."""
    pages = Counter(caption for own in facts for caption in own or ())
    by_caption: defaultdict[Caption, list[_Match]] = defaultdict(list)
    for match in matches:
        by_caption[match.caption].append(match)
    captions: set[Caption] = set()
    explained: set[int] = set()
    for caption, own in sorted(by_caption.items(), key=lambda item: -len(item[1])):
        links, extracts = {match.link for match in own}, {match.extract for match in own}
        values = sum(len((facts[link] or {})[caption]) for link in links)
        is_listed = len(links) >= _LISTED * pages[caption] and (len(links) > 1 or caption.tag in _tags(captions))
        if is_listed and values <= _SINGLE * len(links) and 2 * len(extracts - explained) > len(extracts):
            captions.add(caption)
            explained |= extracts
    return captions


def _tags(captions: Collection[Caption]) -> set[str]:
    return {caption.tag for caption in captions if caption.words}


def _in_list_order(matches: Sequence[_Match]) -> list[Caption] | None:
    """The captions in the order that the list's records have their values in, if they keep to one."""
    captions = list(dict.fromkeys(match.caption for match in matches))
    rivals = Counter(match[1:] for match in matches)  # a value may match an extract of the next record too
    votes = np.zeros((len(captions), len(captions)))
    for _, own in groupby(matches, key=lambda match: match.link):
        for one, other in combinations(sorted(own), 2):
            if one.extract != other.extract and one.caption != other.caption:
                weight = (rivals[one[1:]] * rivals[other[1:]]) ** -3
                votes[captions.index(one.caption), captions.index(other.caption)] += weight
    ahead = votes > votes.T
    for middle in range(len(captions)):  # two rare fields may never meet in one record
        ahead |= np.outer(ahead[:, middle], ahead[middle]) & ~ahead.T
    order = np.argsort(ahead.sum(axis=0) - ahead.sum(axis=1), kind="stable")
    is_kept = np.tril(votes[np.ix_(order, order)]).sum() <= _OUT_OF_ORDER * votes.sum()
    return [captions[number] for number in order] if is_kept else None


def _unambiguous(matches: Sequence[_Match]) -> list[_Match]:
    """In page order, less those whose extract or whose value has another match."""
    extracts, values = Counter(match.extract for match in matches), Counter(match[1:] for match in matches)
    return sorted(match for match in matches if extracts[match.extract] == values[match[1:]] == 1)


def _with_unshown(
    captions: Sequence[Caption], matches: Sequence[_Match], facts: Sequence[Facts | None]
) -> list[Caption | None]:
    """The captions, with a None wherever many records have a field that their pages do not show."""
    gaps = list(_surplus(captions, _unambiguous(matches), facts))
    added: Counter[int] = Counter()
    while gaps and len(captions) + added.total() <= _MAX_COLUMNS:
        place, count = Counter(place for places, _ in gaps for place in places).most_common(1)[0]
        if count < max(2, _COMMON * sum(own is not None for own in facts)):
            break
        # Between two records, only the markup can tell which of them has it.
        added.update({0, len(captions)} if place in (0, len(captions)) else {place})
        gaps = [(places, left) for places, size in gaps if (left := size - (place in places))]
    columns: list[Caption | None] = []
    for place, caption in enumerate(captions):
        columns += [*[None] * added[place], caption]
    return columns + [None] * added[len(captions)]


def _surplus(
    captions: Sequence[Caption], matches: Sequence[_Match], facts: Sequence[Facts | None]
) -> Iterator[tuple[list[int], int]]:
    """Between neighbouring matches: before which captions more extracts may stand than the pages have, and how many."""
    for one, other in pairwise(matches):
        after, before = captions.index(one.caption) + 1, captions.index(other.caption)
        stretches = {
            0: [(one.link, after, before)],
            1: [(one.link, after, len(captions)), (other.link, 0, before)],
        }.get(other.link - one.link, [])
        shown = sum(
            caption in (facts[link] or ()) for link, start, stop in stretches for caption in captions[start:stop]
        )
        places = [place for _, start, stop in stretches for place in range(start, stop + 1)]
        if places and (size := other.extract - one.extract - 1 - shown) > 0:
            yield places, size
