"""What the records' texts say about one another: which are the template's, which captions, which query words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice

from segmenter.cues.captions import COLONS, as_caption, split_caption
from segmenter.cues.values import DIVIDERS, has_word, kind_of
from segmenter.page import Gap, Node
from segmenter.page.tokens import words
from segmenter.templates.columns.parts import HEADINGS, Part, Record

EMPHASIS = frozenset("b strong em i u mark font span".split())
_CAPTION_TAGS = frozenset("dt th td label b strong".split())
_HIGHLIGHT_CLASS = re.compile(r"highl|hilit|^hl|hit$|match|keyword$|searchword|search_?term|query", re.IGNORECASE)
_TEMPLATE_SHARE = 0.4  # of records that must show a text for it to be the template's
_USUAL_SHARE = 0.7
_MAX_HIGHLIGHT_CHARACTERS = 30
_TITLE_LEAVES = 12  # a link around more is a whole card
_SAMPLE = 200  # records that are searched for query words


class Wording:
    def __init__(self, records: Sequence[Record]) -> None:
        self.whole_pages = whole_pages = records[0].whole_page
        self.counts = Counter(chain.from_iterable([{leaf.text for leaf in record.texts} for record in records]))
        self.alone = len(records) == 1
        self._often = max(2, _TEMPLATE_SHARE * len(records))
        self._mostly = max(2, (_TEMPLATE_SHARE if whole_pages else _USUAL_SHARE) * len(records))
        self._captions: Counter[str] = Counter()
        for text, count in self.counts.items():
            if ":" in text or "：" in text:
                self._captions[split_caption(text)[0] or as_caption(text)] += count
        self._query = {} if whole_pages else self._query_words(records[:_SAMPLE])

    def is_template(self, text: str) -> bool:
        return self.counts[text] >= self._often

    def recurs(self, text: str) -> bool:
        """Whether a text may be a caption: another record shows it too, or there is no other record."""
        return self.alone or self.counts[text] > 1

    def varies(self, part: Part) -> bool:
        text = part.short_text
        return has_word(text) and not self.is_template(text) and not self.caption(part)

    def caption(self, part: Part) -> str:
        """What a part says if it is a caption, such as "Price:"."""
        if not 0 < len(part.texts) <= 2:
            return ""
        text = part.text
        if text[-1] not in COLONS or not (caption := as_caption(text)):
            # The colon may have been forgotten, or stand just outside.
            return text if part.tag in ("b", "strong") and self.counts[f"{text}:"] > 1 else ""
        known = part.tag in _CAPTION_TAGS or self.recurs(part.first_text)
        return caption if known and not self.is_highlight(part) else ""

    def lead(self, part: Part) -> tuple[str, bool] | None:
        """The caption that starts a part, as in "Price: $4", if it recurs; and whether most records have it."""
        first = part.first_text
        if (":" not in first and "：" not in first) or is_titled(part):
            return None
        caption = as_caption(first)
        count = self.counts[first] if caption and len(part.texts) > 1 else 0
        caption = caption or split_caption(first)[0]
        count = count or self._captions[caption]
        return (caption, count >= self._mostly) if caption and (count > 1 or self.alone) else None

    def is_highlight(self, part: Part) -> bool:
        if part.tag not in EMPHASIS or len(part.texts) != 1 or len(part.text) > _MAX_HIGHLIGHT_CHARACTERS:
            return False
        if part.tag == "mark" or any(map(_HIGHLIGHT_CLASS.search, part.classes)):
            return True
        query = self._query.get(part.tag)
        return query is not None and not query.isdisjoint(words(part.text)[:1] or ["..."])

    def _query_words(self, records: Sequence[Record]) -> dict[str, set[str]]:
        """By tag, the emphasised words that recur in the midst of text that does not."""
        found: Counter[tuple[str, str]] = Counter()
        for record in records:
            for before, leaf, after in zip(record.texts, record.texts[1:], record.texts[2:], strict=False):
                node = leaf.node.parent
                if node is None or node.tag not in EMPHASIS or node.stop - node.start > 1:
                    continue
                if max(leaf.gap, after.gap) > Gap.SPACE or leaf.text[-1] in COLONS or after.text[0] in COLONS:
                    continue
                top = _outermost(node)
                loose = [one.text for one in (before, after) if one.node.parent is top.parent]
                if before.text[-1] in DIVIDERS or after.text[0] in DIVIDERS:
                    continue
                fresh = [text for text in loose if self.counts[text] == 1 and not kind_of(text) and has_word(text)]
                if fresh and not any(self.is_template(text) and len(text) > 3 for text in loose):
                    for word in words(leaf.text) if len(leaf.text) <= _MAX_HIGHLIGHT_CHARACTERS else ():
                        found[top.tag, word] += len(fresh)
        query: dict[str, set[str]] = {}
        for (tag, word), count in found.items():
            if count >= max(3, len(records) / 4) and not word.isdigit():
                query.setdefault(tag, {"..."}).add(word)
        return query


def is_titled(part: Part) -> bool:
    """Whether a part starts with a link of one line or a heading. There a colon is the title's, as in "Re: Dune"."""
    leaf = part.text_leaves(1)[0]
    if leaf.link is not None and leaf.link.stop - leaf.link.start <= _TITLE_LEAVES:
        shown = [one for one in part.record.page.leaves[leaf.link.start : leaf.link.stop] if one.text]
        if all(one.gap <= Gap.SPACE for one in shown[1:]):
            return True
    return leaf.text[-1] not in COLONS and any(node.tag in HEADINGS for node in islice(leaf.node.ancestors(), 2))


def _outermost(node: Node) -> Node:
    while node.parent is not None and node.parent.tag in EMPHASIS and node.parent.stop - node.parent.start == 1:
        node = node.parent
    return node
