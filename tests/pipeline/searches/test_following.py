"""Categories that lead to lists."""

from collections import Counter

import pytest
from faulty_server import Reply
from listings import MENU, card, items

from segmenter import Limits, Settings, extract
from segmenter.errors import LimitError, UsageError

WARDS = {"Abbey": 7, "Brook": 1, "Castle": 0, "Dean": 4, "Eastgate": 5, "Ferry": 2}
LISTED = {ward: items(count, seed) for seed, (ward, count) in enumerate(WARDS.items(), 1)}
DISTRICTS = {"North": ["Abbey"], "South": ["Brook", "Castle", "Dean"], "West": ["Eastgate", "Ferry"]}
QUICK = Settings(retries=0)


def framed(title, content):
    return (
        f"<html><body><header><nav><ul>{MENU}</ul></nav></header><main><h1>{title}</h1>{content}</main>"
        "<footer><p>Harbour council, Quay Road</p><a href='/privacy'>Privacy</a></footer></body></html>"
    )


def paged(path, title, entries, size, around="<div class='list'>{}</div>"):
    routes = {}
    for number, start in enumerate(range(0, len(entries), size), 1):
        more = f"<p><a href='{path}?page={number + 1}'>Next</a></p>" if start + size < len(entries) else ""
        content = around.format("".join(entries[start : start + size])) + more
        routes[path if number == 1 else f"{path}?page={number}"] = framed(title, content)
    return routes or {path: framed(title, "<p>There are no permits in this ward.</p>")}


def index(path, links, size=9):
    entries = [f"<li><a href='{href}'>{name}</a></li>" for name, href in links.items()]
    return paged(path, "Areas", entries, size, "<ul class='areas'>{}</ul>")


def site():
    routes = {"/": framed("Home", "")}
    for ward, listed in LISTED.items():
        routes |= paged(f"/ward/{ward}", ward, [card(item) for item in listed], 4)
    for district, wards in DISTRICTS.items():
        routes |= index(f"/district/{district}", {ward: f"/ward/{ward}" for ward in wards}, 2)
    routes |= index("/districts", {name: f"/district/{name}" for name in DISTRICTS})
    return routes | index("/wards", {ward: f"/ward/{ward}" for ward in WARDS}, 4)


def rows(result):
    return [(*(record.fields[name] for name in result.search_columns), record.fields["title"]) for record in result]


EVERY = [(ward, item.title) for ward, listed in LISTED.items() for item in listed]
NESTED = [(name, ward, item.title) for name, wards in DISTRICTS.items() for ward in wards for item in LISTED[ward]]


@pytest.mark.parametrize("follow", ["auto", ".areas a", "ul.areas", "//main//li/a"])
def test_each_category_gives_its_rows_and_no_page_is_read_twice(serve, follow):
    server = serve(site())
    result = extract(f"{server.url}/wards", follow=follow, pages="all")
    assert rows(result) == EVERY
    assert result.columns[0] == "category"
    assert (result.warnings, result.notes) == ([], ["empty (1 of 6 categories): category=Castle"])
    assert max(Counter(server.targets).values()) == 1


@pytest.mark.parametrize("follow", ["auto", ".areas a"])
def test_two_levels_of_which_the_first_has_one_link(serve, follow):
    server = serve(site())
    result = extract(f"{server.url}/districts", follow=[follow, follow], pages="all")
    assert result.columns[:2] == ["category", "category_2"]
    assert rows(result) == NESTED
    assert max(Counter(server.targets).values()) == 1


@pytest.mark.parametrize("follow", ["auto", ".areas a"])
def test_a_category_with_no_level_below_gives_its_own_list_and_a_loop_ends(serve, follow):
    routes = site() | index("/districts", {"South": "/district/South", "Eastgate": "/ward/Eastgate"})
    routes |= index("/district/South", {"Dean": "/ward/Dean", "All": "/districts", "Abbey": "/ward/Abbey"})
    result = extract(f"{serve(routes).url}/districts", follow=[follow] * 2, pages="all")
    below = [("South", ward, item.title) for ward in ("Dean", "Abbey") for item in LISTED[ward]]
    assert rows(result) == [*below, *(("Eastgate", "", item.title) for item in LISTED["Eastgate"])]


def test_auto_takes_the_links_that_lead_to_lists_and_not_the_main_list(serve):
    links = "".join(f"<li><a href='/ward/{ward}'>{ward}</a></li>" for ward in WARDS)
    newest = items(6, 50)
    routes = site() | {item.href: framed(item.title, f"<p>{item.blurb}</p>") for item in newest}
    routes["/start"] = framed("Permits", f"<aside><ul>{links}</ul></aside><div>{''.join(map(card, newest))}</div>")
    assert rows(extract(f"{serve(routes).url}/start", follow="auto", pages="all")) == EVERY


def test_auto_looks_past_empty_categories_and_takes_no_menu_for_its_one_list(serve):
    empty = {f"/ward/{n}": framed(f"Ward {n}", "<p>This ward has no permits.</p>") for n in range(4)}
    routes = (
        site() | empty | index("/wards", {f"Ward {n}": path for n, path in enumerate(empty)} | {"Dean": "/ward/Dean"})
    )
    result = extract(f"{serve(routes | {'/browse': routes['/ward/Abbey']}).url}/wards", follow="auto")
    assert ({row[0] for row in rows(result)}, result.failed) == ({"Dean"}, [])


def test_a_pager_that_shows_the_same_categories_again_is_another_lists(serve):
    routes = site() | index("/wards", {"Brook": "/ward/Brook", "Dean": "/ward/Dean"})
    routes["/wards?page=2"] = routes["/wards"].replace("Brook'", "Brook?from=2'").replace("Dean'", "Dean?from=2'")
    routes["/wards"] = routes["/wards"].replace("</main>", "<a href='/wards?page=2'>Next</a></main>")
    result = extract(f"{serve(routes).url}/wards", follow=".areas a", pages="all")
    assert (rows(result), result.warnings) == ([row for row in EVERY if row[0] in ("Brook", "Dean")], [])


def test_failed_categories_are_named_and_a_second_run_fetches_only_those(serve, tmp_path):
    whole = site()
    lost = ["/district/West", "/district/South?page=2", "/ward/Brook"]
    server = serve(whole | {path: Reply("down", 500) for path in lost})
    arguments = {"follow": [".areas a"] * 2, "pages": "all", "save": tmp_path / "site", "settings": QUICK}
    result = extract(f"{server.url}/districts", **arguments)
    assert rows(result) == [row for row in NESTED if row[1] == "Abbey"]
    assert "failed (3 of 5 categories): category=South category_2=Brook; category=South; category=West" in result.notes
    assert sorted(result.failed) == sorted(server.url + path for path in lost)
    server.routes, before = whole, len(server.targets)
    assert rows(extract(f"{server.url}/districts", **arguments)) == NESTED
    assert sorted(server.targets[before:]) == sorted(
        [*lost, "/ward/Dean", "/ward/Eastgate", "/ward/Eastgate?page=2", "/ward/Ferry"]
    )


def test_actions_and_other_sites_are_never_requested(internet):
    links = {"Abbey": "/ward/Abbey", "Log out": "/logout", "Dean": "/ward/Dean", "Far": "https://other.example.net/far"}
    routes = site() | index("/wards", links)
    internet.pages = {f"https://harbour.example.org{path}": page for path, page in routes.items()}
    result = extract("https://harbour.example.org/wards", follow=".areas a", settings=Settings(delay=0))
    assert {row[0] for row in rows(result)} == {"Abbey", "Dean"}
    assert not [url for url in internet.sent if "logout" in url or "other" in url]
    assert {"not-followed", "search-failed"} <= {warning.code for warning in result.warnings}


def test_one_page_of_categories_warns_of_the_rest(serve):
    result = extract(f"{serve(site()).url}/wards", follow="auto")
    assert {row[0] for row in rows(result)} == {"Abbey", "Brook", "Dean"}
    assert any(warning.code == "more-pages" and "the categories at" in warning for warning in result.warnings)


def test_categories_in_json_are_named_by_their_names(serve):
    listed = ", ".join(f'{{"id": {n}, "name": "{ward}", "url": "/ward/{ward}"}}' for n, ward in enumerate(WARDS))
    routes = site() | {"/wards.json": Reply(f"[{listed}]", headers={"Content-Type": "application/json"})}
    assert rows(extract(f"{serve(routes).url}/wards.json", follow="auto", pages="all")) == EVERY


def test_what_cannot_be_followed_is_refused(serve):
    url = f"{serve(site()).url}/wards"
    with pytest.raises(UsageError, match=r"no link on .* matches `follow`"):
        extract(url, follow=".none a")
    with pytest.raises(UsageError, match="not a valid CSS"):
        extract(url, follow=["auto", "a["])
    with pytest.raises(LimitError, match="searches=N"):
        extract(url, follow="auto", settings=Settings(limits=Limits(searches=3)))
