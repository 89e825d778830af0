"""Invented records in markup that is common on the web, and too rare in the labelled cases to be learnt from them.

A page whose columns come out wrong adds a line here. In a line, `«name|...»` is a labelled value, `[*...*]` comes one
to four times, and `[?...?]` in most records. `$A`, `$B` and `$C` are captions and `$K` is a value, the same in all
records. The other names after `$` are those of `_Filler`.
"""

from __future__ import annotations

import random
import re
from collections.abc import Iterator, Sequence
from html import escape, unescape

from segmenter.page import Page

_CAPTIONED = (
    "<dl><dt>$A<dd>«$A|$value»[?<dt>$B<dd>«$B|$value»?]<dt>$C<dd>«$C|$value»</dl>",
    "<dl><dt>$A<dd>«$A|$value»</dl>",
    "<table><tr><th>$A<td>«$A|$value»[?<tr><th>$B<td>«$B|$value»?]</table>",
    "<table><tr><td>$A<td>«$A|$value»[?<tr><td>$B<td>«$B|$value»?]</table>",
    "<table><tr><th>$A<td>«$A|$value»<th>$B<td>«$B|$value»</table>",
    "<p>$A: «$A|$value»</p>[?<p>$B: «$B|$value»</p>?]",
    "<div><p>$A: «$A|$value»</p><p>«description|$sentence $sentence»</p></div>",
    "<p><b>$A:</b> «$A|$value»[?<br><b>$B:</b> «$B|$value»?]<br><strong>$C</strong>: «$C|$value»</p>",
    "<p><b>$A:</b> [?«$A|$number-$number»?]<br>«note|$word@example.org»</p>",
    "<ul><li><strong>$A:</strong> «$A|$number-$day»[?<li><em>$B</em>: «$B|$value»?]</ul>",
    "<ul><li><label>$A</label><span>«$A|$value»</span>[?<li><label>$B</label><span>«$B|$value»</span>?]</ul>",
    "<div><div><span>$A</span><span>«$A|$value»</span></div>"
    "[?<div><span>$B</span><span>«$B|$value»</span></div>?]</div>",
    "<div><div class=field-label>$A</div><div class=$word>«$A|$value»</div></div>",
    "<div>«size|$number $word» $A: «$A|$date» | $B: «$B|$value»</div>",
    "<div><span>$A</span><span>«$A|$word»</span></div>[?<div><span>$B</span><span>«$B|$word»</span></div>?]",
    "<div><span class=$word-label>$A $B</span> <span>«$A $B|$value»</span></div>",
    "<div><div class=label>$A</div><div><div>«$A|$value»</div></div></div>",
    "<p>This is listed in <a href=$url>«listed in|$name»</a></p>",
    "<p>$A: «$A|$day<sup>1</sup>/<sub>2</sub> $K» </p>",
    "<p>$A: «$A|<b>$day.5</b> out of 5»</p>",
    "<p>$A in <i>«$A in|$name»</i></p>",
    "<p>by <$inline>«author|$name»</$inline></p>",
    "<div>«id|<a href=$url>#$number</a>» $verb <time>«$verb|$date»</time> by «author|<a href=$url>$name</a>»</div>",
    "<div>«id|<a href=$url>#$number</a>» $verb <span>«$verb|$date»</span> by «author|<a href=/me>$K</a>»</div>",
    "<p>$verb <time>«$verb|$date $time»</time> by <a href=/me>«author|$K»</a> [?<a href=$url>«tag|$name»</a>?]</p>",
    "<div>«author|$name» / <i>«year|$year»</i><br>Our price <b>«our price|$price»</b></div>",
    "<div><a href=/club>Club price</a> «club price|$price»</div>",
)
_SECTIONS = (
    "<$heading>$A</$heading>«$A|[*<p>$sentence $sentence</p>*]»"
    "<$heading>$B</$heading>«$B|<ul>[*<li>$number $words*]</ul>»",
    "<div><$heading>$A</$heading>«$A|<p>$sentence</p>[?<ul>[*<li>$sentence*]</ul>?][*<p>$sentence</p>*]»</div>",
    "<$heading>$A</$heading><p>«$A|$name»</p>[?<$heading>$B</$heading><p>«$B|$sentence»</p>?]",
    "<div>«description|[*<p>$sentence <a href=$url>$words</a> $words.</p>*]»</div>",
    "<div>«description|[*<p>$sentence $sentence</p>*]»</div>",
    "<pre>«description|[*$sentence\n$words.\n\n*]»</pre>",
    "<$heading>$A</$heading><ul><li>«size|$number.$day cm, $day $K»<li>«kind|$day $B»<li>«speed|$day $C»</ul>",
    "<$heading>$A</$heading><dl><dt>$B<dd>«$B|$value»<dt>$C<dd>«$C|$value»</dl>",
)
_PLAIN = (
    "<p>«price|<span>$$</span><span>$number</span><span>.</span><span>50</span>» <i>«colour|$word»</i></p>",
    "<p>«price|<span>$price</span> – <span>$price</span>» <i>«colour|$word»</i></p>",
    "<p>[?<span class=was>«old_price|$price»</span> ?]<span class=now>«price|$price»</span></p>",
    "<p><span>«old_price|$price»</span>[? <span class=now>«price|$price»</span>?]</p>",
    "<p>«date|<span class=day>$day</span> <span class=month>$month</span> <span class=year>$year</span>»</p>",
    "<p>«time|<span>$time</span> - <span>$time</span>»</p>",
    "<div><b>«author|$name»</b> <i>«age|$day»</i></div>",
    "<div><span class=$word>«town|$name»</span><span class=year>«year|$year»</span></div>",
    "<div><span class=place>«town|$name»</span><span class=seller>«seller|$name»</span></div>",
    "<div><span>«year|$year»</span> <span>«country|$K»</span></div>",
    "<div><b>«kind|$K»</b> «date|$date»</div>",
    "<p class=stock>«status|In stock»</p><p>«note|$value»</p>",
    "<p class=summary>«summary|$words [?<$stress>$K</$stress> ?]$words[?, <$stress>$K</$stress>s $words?].»</p>",
    "<p>«summary|[?<$stress>$K</$stress> ?]$words $words, $words.»</p>",
    "<div class=desc>«description|[?$name: ?]$words, $words $words»</div>",
    "<p>«summary|$sentence $sentence» <a href=$url>Read more</a></p>",
    "<p class=tags>«tags|<a href=/tag/$word>$word</a>[?[*, <a href=/tag/$word>$word</a>*]?]»</p>",
    "<div>«tags|[*<a class=label href=/tag/$word>$name</a> *]»</div>",
    "<ul>[?<li>«rooms|$day rooms»?]<li>«baths|$day baths»</ul>",
    "<p>«file|<a href=$url>$name</a>» «date|$date» [<a href=/get/$number.pdf>«format|PDF»</a>]</p>",
    "<p><a href=$url>«subject|Re: $words»</a> <time>«date|$date»</time></p>",
    "<a href=$url>«subject|$A: $words»</a> <time>«date|$date»</time>",
    "<h4>«subject|[?$A: ?]$name $words»</h4>",
    "<div><div>«replies|$day»</div><div>«views|$number»</div></div>",
    "<pre>«town|$name»     «date|$date»    «size|$number»</pre>",
    "<p><a href=$url>Website</a></p><div>«note|$value»</div>",
    "<div><a href=$url>«product|$name $words»<br>«price|$price[? - $price?]»</a></div>",
    "<h4><span>«product|$name $words»</span>[?<span class=sub>«subtitle|$name $words»</span>?]</h4>",
    "<p>«price|<span>$price</span> <span>a month</span>»</p>",
    "<p>«town|<i>$name</i>» | «change|-$day» |</p>",
)
_TITLES = (
    *["<h3><a href=$url>«title|$name $word»</a></h3>"] * 3,
    "<a href=$url>«title|Re: $name $word»</a> <time>«date|$date»</time>",
    "<h3>«title|$K»</h3><p>«note|$value»</p>",
)
# The cells of a table with a header row.
_CELLS = (
    "«place|$day $name Road<br>[?$name<br>?]$name»",
    "«open|[*<p>$name $day-$day*]»",
    "«score|<span>$day</span>/<span>$day</span>»",
    "«date|$date»<br>«author|<a href=$url>$name</a>»",
    "«replies|$day Replies»<br>«views|$number Views»",
    "«date|$day $month<br>$year»",
    "«amount|<span>$price</span>»",
    "«rooms|[*$number<br>*]»",
    "«value|$value»",
)
_CAPTIONS = (
    "Wood Finish Maker Code Height Ward Officer Status Care Parts Engine Notes Supplier Weight Reference Priority "
    "Region Colour Contact Opened Language Format Series Fuel Shelf Overview Directions Background".split()
)
_RECORDS = (1, 1, 2, 2, 3, 3, 4, 6, 10)
_VALUE = re.compile(r"«([^|]*)\|([^»]*)»")


class _Filler:
    """Each public method gives a text for the name after a `$`."""

    def __init__(self, words: Sequence[str], rng: random.Random) -> None:
        self._words, self._rng = words, rng
        captions = dict(zip("ABC", rng.sample(_CAPTIONS, 3), strict=True))
        tags = {"heading": ("h2", "h3", "h4"), "inline": ("i", "b", "span"), "stress": ("b", "mark", "em", "strong")}
        choices = {
            **tags,
            "verb": ("opened", "posted", "Updated", "added"),
            "value": ("name", "word", "date", "number"),
        }
        self._fixed = {**captions, "K": self.name(), **{name: rng.choice(own) for name, own in choices.items()}}

    def fill(self, idiom: str) -> str:
        rng = self._rng
        idiom = re.sub(r"\[\*(.*?)\*\]", lambda part: part[1] * rng.randint(1, 4), idiom, flags=re.DOTALL)
        idiom = re.sub(r"\[\?(.*?)\?\]", lambda part: part[1] if rng.random() < 0.7 else "", idiom, flags=re.DOTALL)
        idiom = idiom.replace("$value", f"${self._fixed['value']}").replace("class=$word", f"class={self._words[0]}")
        return re.sub(r"\$([A-Z]|[a-z]+|\$)", lambda part: self._text(part[1]), idiom)

    def _text(self, name: str) -> str:
        return self._fixed.get(name) or ("$" if name == "$" else getattr(self, name)())

    def word(self) -> str:
        return escape(self._rng.choice(self._words))

    def words(self) -> str:
        return " ".join(self.word() for _ in range(self._rng.randint(2, 5)))

    def name(self) -> str:
        return " ".join(self.word() for _ in range(self._rng.randint(1, 2))).title()

    def sentence(self) -> str:
        return f"{self.words()} {self.words()} {self.words()}.".capitalize()

    def number(self) -> str:
        return str(self._rng.randint(10, 999))

    def price(self) -> str:
        return f"${self.number()}{self._rng.choice(('.00', '.95', ''))}"

    def day(self) -> str:
        return str(self._rng.randint(1, 28))

    def month(self) -> str:
        return self._rng.choice(("Jan", "March", "May", "Sep"))

    def year(self) -> str:
        return str(self._rng.randint(1990, 2030))

    def date(self) -> str:
        return f"{self.day()} {self.month()} {self.year()}"

    def time(self) -> str:
        return f"{self._rng.randint(7, 22)}:{self._rng.choice(('00', '30'))}"

    def url(self) -> str:
        return f"/{self.word()}/{self.number()}"


def invented(seed: str, texts: Sequence[str]) -> Iterator[tuple[Page, list[dict[str, str]], bool]]:
    """Pages whose records have the class `record`, with their cells and whether they stand for detail pages.

    Their words are those of these texts.
    """
    rng = random.Random(seed)
    words = sorted({word for text in texts for word in text[:200].lower().split() if word.isalpha() and len(word) < 12})
    if len(words) < 10:
        return
    for pool, is_detail in (
        ((*_CAPTIONED, *_PLAIN), False),
        (_PLAIN, False),
        ((*_CAPTIONED, *_SECTIONS * 2), True),
        (_CELLS, False),
    ):
        parts = [(_Filler(words, rng), idiom) for idiom in rng.sample(pool, rng.randint(1, 2))]
        title = "<h1>«title|$name $word»</h1>" if is_detail else rng.choice(_TITLES)
        tag, between = ("tr", "<td>") if pool is _CELLS else ("div", "")
        records = [
            between + between.join(filler.fill(idiom) for filler, idiom in ((parts[0][0], title), *parts))
            for _ in range(rng.choice(_RECORDS))
        ]
        markup = "".join(f"<{tag} class=record>{_VALUE.sub(lambda value: value[2], one)}</{tag}>" for one in records)
        if pool is _CELLS:
            markup = f"<table><tr>{''.join(f'<th>{name}' for name in rng.sample(_CAPTIONS, len(parts) + 1))}{markup}"
        yield Page(markup, "https://example.org/"), [_cells(record) for record in records], is_detail


def _cells(record: str) -> dict[str, str]:
    cells: dict[str, str] = {}
    for name, markup in _VALUE.findall(record):
        name = name.lower().replace(" ", "_")
        cells[f"{name}_2" if name in cells else name] = " ".join(unescape(re.sub(r"<[^>]*>", " ", markup)).split())
    return cells
