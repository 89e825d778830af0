"""Raised and lowered text: cents, powers, fractions and footnote marks."""

from __future__ import annotations

import re
import unicodedata

from segmenter.cues.values.kinds import CURRENCY, is_address, kind_of
from segmenter.lazy import regex, remembered
from segmenter.page import Gap, Leaf, Node, Page

_CENTS_CLASS = re.compile(r"cent(?!er|re)|fraction|decimal|penny|pence|sup", re.IGNORECASE).search
_MARK = regex(r"[\[(]?(\d{1,3}|[a-z]|[*†‡§]+)[\])]?|\[([\w ]{1,16})\]")
_NOTE = regex(r"[\[(]?(\d{1,3}|[*†‡§]+|[a-z](?=[\]).]))[\]).:]? ?([^\W\d_].*)")
_POWER = regex(r"[-−–+]?\d+(?:[.,]\d+)?|[a-z]")
_LENGTH = regex(r"(?<![^\W\d])(?:[kcdm]?m|ft|in|yd|mi|[кс]?м)$", re.IGNORECASE)
_LONGEST = 10  # characters


def raised_text(page: Page, leaf: Leaf) -> str | None:
    """How a short text after another reads: "" for a footnote mark, ".50" for cents, "^13" for a power.

    None if it reads as it is written.
    """
    text, parent = leaf.text, leaf.node.parent
    if parent is None or not 0 < len(text) <= _LONGEST or not leaf.index or leaf.gap > Gap.SPACE:
        return None
    before = page.leaves[leaf.index - 1].text
    around = (parent, parent.parent or parent, (parent.parent or parent).parent or parent)
    raised = next((node for node in around if node.tag == "sup"), None)
    after_number = before[-1:].isdigit()
    if after_number and (raised or _CENTS_CLASS(parent.attrs.get("class", ""))) and (cents := _cents(page, leaf)):
        return cents
    if raised is None or not before:
        return f"_{text}" if parent.tag == "sub" and after_number and text.isdecimal() and not leaf.gap else None
    following = page.leaves[raised.stop : raised.stop + 1]
    if text.isdecimal() and following and following[0].text[:1] in ("/", "⁄") and not following[0].gap:
        return f" {text}" if after_number else None
    if text in ("2", "3") and _LENGTH.search(before):
        return None
    if _is_footnote_mark(page, raised):
        return ""
    is_power = leaf.index == raised.start and _POWER.fullmatch(text) and before[-1].isalnum()
    return f"^{text}" if is_power and (after_number or not (leaf.gap or text.isalpha())) else None


def _cents(page: Page, leaf: Leaf) -> str | None:
    before, parent = page.leaves[leaf.index - 1].text, leaf.node.parent or leaf.node
    if len(leaf.text) != 2 or not leaf.text.isdecimal() or re.search(r"[.,]\d\d$", before) or parent.tag == "a":
        return None
    signs = [near.index for near in page.leaves[max(leaf.index - 2, 0) : leaf.index + 2] if CURRENCY.search(near.text)]
    if not signs:
        return None
    return ("." if signs[0] < leaf.index and "." not in before else ",") + leaf.text


def _is_footnote_mark(page: Page, raised: Node) -> bool:
    """Whether it links to a note, or a note on the page starts with it."""
    marks = [_MARK.fullmatch(part.strip()) for part in re.split(r",|(?<=\])(?=\[)", page.text_of(raised))]
    if not all(marks):
        return False
    inside = [*page.nodes[raised.index : raised.end], raised.parent or raised]
    if any("#" in node.attrs.get("href", "") for node in inside):
        return True
    return all(mark and (mark[1] or mark[2]) in _marks_of_notes(page) for mark in marks)


@remembered
def _marks_of_notes(page: Page) -> set[str]:
    """The marks that open a line of words below the last raised text of the page."""
    leaves = page.leaves
    shown = [node for node in page.find("sup") if node.start < node.stop]
    last = max((node.stop for node in shown if not leaves[node.start].gap), default=0)
    marks = set()
    for leaf in leaves[last:]:
        is_raised = leaf.node.parent is not None and leaf.node.parent.tag == "sup"
        if leaf.text and (leaf.gap > Gap.SPACE or is_raised):
            after = leaves[leaf.index + 1 : leaf.index + 2]
            line = f"{leaf.text} {after[0].text}" if after and after[0].gap <= Gap.SPACE else leaf.text
            line = unicodedata.normalize("NFKC", line[:80])
            note = _NOTE.fullmatch(line)
            if note and (is_raised or not (note[2][0].islower() or kind_of(line) or is_address([line]))):
                marks.add(note[1])
    for notes in page.find("ol"):
        if notes.start >= last and re.search("note|ref", f"{notes.attrs.get('class')} {notes.attrs.get('id')}"):
            marks.update(str(number + 1) for number in range(len(notes.children)))
    return marks
