"""A site template's selectors as XPath for lxml and parsel, on a tree from any parser."""

from __future__ import annotations

import re
from typing import Any

from lxml import etree

from segmenter.errors import UsageError
from segmenter.page import Page
from segmenter.templates.selectors.fields import PROPERTIES, SOURCE, TEXTS, Field, is_position
from segmenter.templates.selectors.records import RecordRule
from segmenter.templates.selectors.xpath import STRING, branches, evaluate, first_step, standard, step
from segmenter.templates.site.template import TemplateParts

NAMESPACES = {"set": "http://exslt.org/sets"}

# An HTML5 parser puts rows in a tbody, and lxml's leaves them in the table. XPath 1.0 has no union of steps, so this
# goes down to a first row, and back up to whichever holds it.
_ROW_HOLDER = "*[not(self::thead or self::tfoot or self::caption)]/descendant-or-self::tr[1]/.."
_BARE_TBODY = re.compile(rf"(?<![\w:-])tbody(?=/)|{STRING}")
_ATTRIBUTES = {"link": "@href", "target": "@href", "file-name": "@href", "image": "@src", "background": "@style"}
_SOLID = "[self::* or normalize-space()]"


def xpaths(template: TemplateParts) -> dict[str, Any]:
    """docs/site-templates.md shows how to use each."""
    rule, link = template.records, template.detail_link
    if template.json:
        raise UsageError("the template is for JSON, which has no XPath: its paths are the data's keys")
    fields = [field for field in template.detail_fields if field.take not in PROPERTIES]
    return {
        "records": rule and _portable(rule.path),
        "columns": {field.name: _of_field(field, rule) for field in template.columns},
        "detail_link": link and _of_field(link, rule),
        "detail_fields": {field.name: _of_field(field, None) for field in fields},
        "cuts": {field.name: field.cut for field in (*template.columns, *fields) if field.cut},
        "pager": template.pager and _portable(template.pager),
        "namespaces": NAMESPACES,
    }


def _of_field(field: Field, rule: RecordRule | None) -> str:
    rules = (own for own in field.alternatives if own.take not in PROPERTIES)
    return " | ".join(_in_record(own, rule) if rule else _value(own, own.path) for own in rules)


def works_in_lxml(rule: RecordRule, page: Page) -> bool:
    """Whether the printed selector finds as many records there: lxml's parser mends faulty markup in its own way."""
    root = (
        etree.fromstring(page.html.encode(errors="replace"), etree.HTMLParser(encoding="utf-8")) if page.html else None
    )
    return root is None or len(evaluate(_portable(rule.path), root)) == len(rule.matches(page))


def _portable(path: str) -> str:
    return standard(_BARE_TBODY.sub(lambda match: _ROW_HOLDER if match[0] == "tbody" else match[0], path))


def _in_record(field: Field, rule: RecordRule) -> str:
    # A run may begin with text, which neither library takes as the context of a query. So runs go by number.
    first = f"({rule.path})[$n]" if rule.run else "."
    if field.above:
        before = f"set:leading({field.path} | {first}, {first})"
        return _value(field, f"({before} | set:intersection({field.path}, {first}/descendant-or-self::*))[last()]")
    if not rule.run:
        return _value(field, field.path)
    siblings = f"{first}/following-sibling::node()"
    ends = " | ".join(filter(None, [rule.path, rule.until]))
    nodes = f"({first} | set:leading({siblings}, set:intersection({siblings}, {ends})))"
    if rule.length:
        nodes += f"{_SOLID}[position() <= {rule.length}]"
    return _value(field, " | ".join(_in_run(branch, nodes) for branch in branches(field.path)))


def _in_run(branch: str, nodes: str) -> str:
    test, predicates, rest = first_step(branch)
    if test == ".":  # `.//a` reaches the run's own nodes too
        test, predicates, rest = first_step(rest.lstrip("/"))
        return f"{nodes}/descendant-or-self::{step(test, [p for p in predicates if not is_position(p)])}{rest}"
    return step(f"{nodes}[self::{test}]", predicates) + rest


def _value(field: Field, path: str) -> str:
    if field.pick:
        path = f"({path})[{field.pick if field.pick > 0 else f'last() - {-field.pick - 1}'}]"
    if field.take not in (*TEXTS, SOURCE):
        attribute = _ATTRIBUTES.get(field.take, field.take)
        path = f"{path}/{attribute}" if len(branches(path)) == 1 else f"({path})/{attribute}"
    return _portable(path)
