"""Variants of a labelled page that keep its frame: what users bring, and labelled pages seldom are."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from html import escape

from segmenter.cues.controls.links import is_title
from segmenter.cues.markup import regions
from segmenter.cues.markup.breaks import has_content
from segmenter.evaluation.cases import LabelledRecord
from segmenter.page import Page, Span
from segmenter.page.elements import Elements
from segmenter.training.augment.cuts import in_place_of, shortened, without
from segmenter.training.augment.layouts import rewritten
from segmenter.training.pages import TrainingPage

_ROWS, _COLUMNS = (1, 1, 2, 3, 4, 4, 6, 12, 30), (2, 2, 3, 4, 6, 9, 20, 60)
_STRIPES = (("odd", "even"), ("light", "dark"), ("", "shade"), ("row-a", "row-b"))
_LONG = 150  # paragraphs
_SERVICE_PAGES = 0.5  # of the labelled pages get such a variant
_SERVICES = {
    "login": "Sign in",
    "account/password": "Forgot your password?",
    "contact": "Contact us",
    "signup": "Create an account",
    "about-us": "About us",
    "privacy": "Privacy policy",
    "page": "Your details",
}
_INPUTS = ("Name", "E-mail address", "Password", "Telephone", "Postcode", "Subject", "Your message", "Remember me")
_FORM_ROWS = (
    "<p><label>{}</label><input></p>",
    "<tr><td>{}:</td><td><input> required</td></tr>",
    '<div class="row"><label>{}</label> <span>*</span><input></div>',
    "<li>{}<br><input></li>",
)


def laid_out_otherwise(source: TrainingPage, spans: Sequence[Span]) -> Iterator[TrainingPage]:
    """`spans` are the page's records, which are two or more."""
    rng = random.Random(source.page.url)
    yield rewritten(source, spans, rng, linked=rng.random() < 0.8)
    yield rng.choice((rewritten, _plain_table))(source, spans, rng)
    if rng.random() < _SERVICE_PAGES:
        yield _service_page(source, spans, rng)
    if len(spans) > 4:
        vary = rng.choice((_striped, _with_long_record, _featured, _featured))
        if variant := vary(source, spans, rng):
            yield variant


def _plain_table(source: TrainingPage, spans: Sequence[Span], rng: random.Random) -> TrainingPage:
    words = [word for record in source.records[:20] for word in record.text.split()[:30]]
    kinds = [rng.choice((0, 1, 3)) if column else rng.choice((0, 1, 2, 3)) for column in range(rng.choice(_COLUMNS))]
    stripes, is_linked = rng.choice((("", ""), *_STRIPES)), rng.random() < 0.3
    header = "".join(f"<th>{escape(rng.choice(words))}</th>" for _ in kinds)
    rows, records = [], []
    for number in range(rng.choice(_ROWS)):
        texts = [" ".join(rng.choices(words, k=kind)) or f"{rng.random() * 900:.1f}" for kind in kinds]
        cells = [escape(text) for text in texts]
        cells[0] = f'<a href="/entry/{number}">{cells[0]}</a>' if is_linked else cells[0]
        rows.append(f'<tr class="{stripes[number % 2]}"><td>{"</td><td>".join(cells)}</td></tr>')
        records.append(LabelledRecord(" ".join(texts)))
    markup = f"<table><tr>{header}</tr>{''.join(rows)}</table>"
    return TrainingPage("table", in_place_of(source.page, spans, markup), records)


def _service_page(source: TrainingPage, spans: Sequence[Span], rng: random.Random) -> TrainingPage:
    """A form and a few sections of text take the place of all but the frame."""
    page, (path, heading) = source.page, rng.choice(list(_SERVICES.items()))
    row = rng.choice(_FORM_ROWS)
    form = "".join(map(row.format, rng.sample(_INPUTS, rng.randint(2, 6))))
    form = {"<tr": "<table>{}</table>", "<li": "<ul>{}</ul>"}.get(row[:3], "{}").format(form)
    texts = [escape(record.text) for record in rng.choices(source.records, k=rng.choice((0, 1, 2, 3)))]
    sections = "".join(f"<div><h2>{text[:20]}</h2><p>{text[20:] * rng.randint(1, 3)}</p></div>" for text in texts)
    hints = regions.of_nodes(page)
    gone = {leaf.index for leaf in page.leaves if not hints[leaf.node.index] & (regions.NAVIGATION | regions.MARGIN)}
    gone.update(range(spans[0].start, spans[-1].stop))
    shown = without(page, gone, f"<h1>{heading}</h1><form>{form}</form>{sections}", spans[0].start)
    return TrainingPage("service page", Page(shown.elements.root, page.resolve(f"/{path}") or ""), ())


def _striped(source: TrainingPage, spans: Sequence[Span], rng: random.Random) -> TrainingPage | None:
    count = rng.choice((4, 4, len(spans) - len(spans) % 2))
    elements, stripes = Elements(source.page.nodes), rng.choice(_STRIPES)
    for number, span in enumerate(spans):
        node = source.page.leaves[span.start].node.common_ancestor(source.page.leaves[span.stop - 1].node)
        if not node.children or (node.start, node.stop) != span:
            return None
        elements.element(node).set("class", f"{stripes[number % 2]} {node.attrs.get('class', '')}")
    striped = TrainingPage("striped", Page(elements.root, source.page.url), source.records)
    if len(striped.page.leaves) != len(source.page.leaves):
        return None
    return TrainingPage("striped", shortened(striped, spans, count).page, source.records[:count])


def _with_long_record(source: TrainingPage, spans: Sequence[Span], rng: random.Random) -> TrainingPage | None:
    page, number = source.page, rng.randrange(len(spans))
    holder = page.leaves[spans[number].stop - 1].node.parent
    if holder is None or holder.start < spans[number].start or holder.stop > spans[number].stop:
        return None
    texts = [record.text[:200] for record in rng.choices(source.records, k=rng.randint(10, _LONG))]
    elements = Elements(page.nodes)
    elements.element(holder).extend(Page(f"<p>{'<p>'.join(map(escape, texts))}").elements.root.findall("body/p"))
    records = list(source.records)
    records[number] = LabelledRecord(" ".join([page.text(*spans[number]), *texts]))
    return TrainingPage("long record", Page(elements.root, page.url), records)


def _featured(source: TrainingPage, spans: Sequence[Span], rng: random.Random) -> TrainingPage | None:
    """The first record stands out above the list, in markup of its own."""
    page = source.page
    leaves = [leaf for leaf in page.leaves[slice(*spans[0])] if has_content(leaf)]
    if not any(leaf.link and is_title(leaf.link) for leaf in leaves):
        return None
    parts = (
        f'<h2><a href="{escape(page.link_url(leaf.link) or "")}">{escape(leaf.text)}</a></h2>'
        if leaf.link and is_title(leaf.link)
        else f"<p>{escape(leaf.text)}</p>"
        for leaf in leaves
    )
    markup = f'<section class="{rng.choice(("lead", "hero", "top-story", "featured"))}">{"".join(parts)}</section>'
    return TrainingPage("featured", in_place_of(page, spans[:1], markup), source.records)
