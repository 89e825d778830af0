"""A column that only a later page shows the need of has the earlier rows' values too."""

import csv
import json
from dataclasses import asdict

import pytest
import samples
from samples import ORIGIN, framed, title

import segmenter
from segmenter.output import write_file

TOWNS = ["Leeds", "Oxby", "Marram"]


def save_pages(folder, record, others=None):
    """Three result pages of six records."""
    pages = {}
    for page in range(3):
        records = "".join(map(record, range(6 * page, 6 * page + 6)))
        pager = f'<a rel="next" href="/list{page + 1}">Next</a>' if page < 2 else ""
        pages[f"/list{page}"] = framed(
            f"<h1>Venues</h1><h2 class=count>Page {page + 1}</h2><div>{records}</div>{pager}"
        )
    samples.save(folder / "site", pages | (others or {}))


def block(number, extra=""):
    link = f'<a href="/item/{number}">{title(number)}</a>'
    return f"<div class=hit><h3>{link}</h3><p class=price>${number}9</p>{extra}</div>"


@pytest.fixture(params=["result", "file", "taught"])
def run(request, tmp_path):
    """Gives the rows of all pages, by each way that they take."""

    def rows(**options):
        options = {"saved": tmp_path / "site", "pages": "all", **options}
        if request.param == "file":
            write_file(segmenter.stream(f"{ORIGIN}/list0", **options), tmp_path / "rows.csv")
            return list(csv.DictReader((tmp_path / "rows.csv").read_text("utf-8-sig").splitlines()))
        examples = {"venue": title(0)} if request.param == "taught" else None
        return [record.to_dict() for record in segmenter.extract(f"{ORIGIN}/list0", examples=examples, **options)]

    return rows


@pytest.mark.parametrize("markup", ["<dl><dt>Price<dd>{}</dl>", "<p class=price>{}</p>"])
def test_a_detail_field_that_repeats_the_list_at_first(markup, run, tmp_path):
    prices = [f"${n}9" if n < 12 else f"${n}4" for n in range(18)]
    prices[2] = ""
    details = {
        f"/item/{n}": framed(f"<h1>{title(n)}</h1><p>Code: K{n}</p>{markup.format(price) if price else ''}")
        for n, price in enumerate(prices)
    }
    save_pages(tmp_path, block, details)
    assert [row["detail_price"] for row in run(details=True)] == prices


def test_a_column_of_the_list_that_repeats_another_at_first(run, tmp_path):
    seconds = [f"Ida {title(n)[:5]}{n}" if n < 6 else f"Tom {title(n)[:5]}{n}" for n in range(18)]
    save_pages(
        tmp_path, lambda n: block(n, f"<p class=author>Ida {title(n)[:5]}{n}<div class=seller>{seconds[n]}</div>")
    )
    assert [row["seller"] for row in run()] == seconds


@pytest.mark.parametrize(("tag", "size"), [("h2", 8), ("h2", 14), ("h2", 6), ("p", 8)])
def test_the_group_of_a_first_page_with_one_heading(tag, size, run, tmp_path):
    save_pages(tmp_path, lambda n: (f"<{tag}>{TOWNS[n // size]}</{tag}>" if n % size == 0 else "") + block(n))
    assert [row["group"] for row in run()] == [TOWNS[n // size] for n in range(18)]


def test_a_heading_that_counts_the_pages_is_no_group(run, tmp_path):
    save_pages(tmp_path, block)
    assert "group" not in run()[0]


def test_what_a_record_withholds_is_none_of_its_fields(tmp_path):
    save_pages(tmp_path, block)
    record = segmenter.extract(f"{ORIGIN}/list0", saved=tmp_path / "site")[0]
    assert record.withheld
    assert list(asdict(record)) == ["text", "fields", "detail_url", "detail_fields", "page_url"]


def test_a_key_of_json_details_that_repeats_the_list_in_some_records(tmp_path):
    records = [{"title": title(n), "price": f"${n}9", "url": f"/item/{n}"} for n in range(6)]
    prices = [f"${n}9" if n < 4 else f"${n}4" for n in range(6)]
    pages = {one["url"]: json.dumps({**one, "price": price}) for one, price in zip(records, prices, strict=True)}
    samples.save(tmp_path, {"/api": json.dumps(records), **pages})
    result = segmenter.extract(f"{ORIGIN}/api", saved=tmp_path, details=True)
    assert [record.detail_fields for record in result] == [{"detail_price": price} for price in prices]
