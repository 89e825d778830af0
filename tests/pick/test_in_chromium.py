"""Whole jobs on the page of `segmenter pick`, by mouse and by keyboard."""

import picking
import pytest
from faulty_server import Reply

pytestmark = pytest.mark.full

KNOWN = list(map(picking.contract, range(24)))


@pytest.fixture(scope="module")
def browser():
    with picking.chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    with browser.new_context(
        viewport={"width": 1280, "height": 800}, permissions=["clipboard-read", "clipboard-write"]
    ) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.set_default_timeout(60_000)
        page.site, page.expect = page.frame_locator("#frame"), expect
        yield page
    assert faults == []


def cell(page, row, name):
    names = page.locator("#head button").all_inner_texts()
    return page.locator(f"#cell-{row}-{names.index(name)}")


def header(page, name):
    return page.locator("#head").get_by_role("button", name=name, exact=True)


def drag_over(page, text):
    box = page.site.get_by_text(text).first.evaluate(
        """(leaf, text) => { const range = new Range(), at = leaf.textContent.indexOf(text);
        range.setStart(leaf.firstChild, at); range.setEnd(leaf.firstChild, at + text.length);
        const own = range.getBoundingClientRect(), outer = frameElement.getBoundingClientRect();
        const by = outer.width / innerWidth;
        return [outer.left + own.left * by, outer.left + own.right * by, outer.top + (own.top + 8) * by] }""",
        text,
    )
    page.mouse.move(box[0] + 1, box[2])
    page.mouse.down()
    page.mouse.move(box[1] - 1, box[2], steps=3)
    page.mouse.up()


def add_column(page, name):
    page.locator("#value-name").fill(name)
    page.get_by_role("button", name="Add column").click()
    page.expect(page.locator("#hint")).to_contain_text(f"{name} has a value")


def downloaded(page, press):
    page.expect(page.locator("#run-title")).to_have_text("Finished")
    with page.expect_download() as download:
        press()
    return picking.rows_of(download.value.path().read_text(encoding="utf-8"))


def test_a_job_by_mouse(page, serve, tmp_path):
    site = serve(picking.routes())
    with picking.started(site.url + "/list", folder=tmp_path) as process:
        page.goto(process.url)
        page.expect(page.site.locator("header")).to_have_css("background-color", "rgb(23, 68, 79)")
        page.site.get_by_text(KNOWN[2]["title"]).hover()
        page.expect(page.locator(".pointed")).to_have_text(KNOWN[2]["title"])
        cell(page, 3, "title").hover()
        page.expect(page.site.locator("[data-seg-mark=cell]")).to_have_text(KNOWN[3]["title"])

        drag_over(page, KNOWN[1]["firm"])
        add_column(page, "firm")
        page.site.get_by_text(KNOWN[0]["fee"]).click()
        add_column(page, "cost")
        page.get_by_role("button", name="Detail page").click()
        page.site.get_by_text(KNOWN[0]["officer"]).click()
        add_column(page, "officer")

        header(page, "cost").click()
        page.locator("#column-name").fill("fee")
        page.get_by_role("button", name="Rename").click()
        header(page, "fee").wait_for()
        header(page, "title").click()
        page.get_by_role("button", name="Drop", exact=True).click()
        page.expect(header(page, "title")).to_have_count(0)
        page.get_by_role("button", name="Undo").click()
        header(page, "title").click()
        page.locator("#column-name").fill("work")
        page.get_by_role("button", name="Rename").click()
        header(page, "term").click()
        page.get_by_role("button", name="Drop", exact=True).click()
        page.expect(header(page, "term")).to_have_count(0)
        header(page, "fee").click()
        page.get_by_role("button", name="Move left").click()
        page.expect(page.locator("#head button").first).to_have_text("fee")

        page.get_by_role("button", name="Run all pages").click()
        rows = downloaded(page, page.get_by_role("button", name="Download").click)
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Copy command").click()
        page.expect(page.locator("#copy")).to_have_text("Copied")
        command = page.evaluate("navigator.clipboard.readText()")
        (tmp_path / "site.json").write_text("mine")
        page.get_by_role("button", name="Save…").click()
        page.locator("#save-path").fill("site.json")
        page.get_by_role("button", name="Save", exact=True).click()
        page.get_by_role("button", name="Replace it").click()
        page.expect(page.locator("#saved")).to_contain_text("Saved")
    assert [{"title": row["work"], **{name: row[name] for name in ("firm", "fee", "officer")}} for row in rows] == KNOWN
    by_template = f"segmenter extract {site.url}/list --template site.json --details --pages all"
    for line in (command, by_template):
        again = picking.rows_of(picking.output_of(line, tmp_path).stdout)
        assert [list(row.items()) for row in again] == [list(row.items()) for row in rows]


def test_a_job_by_keyboard(page, serve, tmp_path):
    """The command line's example takes the title for the fee, and the user mends that."""
    site = serve(picking.routes())
    with picking.started(site.url + "/list", "--columns", "price=title,detail_url", folder=tmp_path) as process:
        page.goto(process.url)
        page.expect(page.site.locator("[data-seg-colour]").first).to_be_visible()
        keys = page.keyboard

        def tab_to(selector, key="Tab"):
            for _ in range(20):
                keys.press(key)
                if page.locator(selector).evaluate("one => one === document.activeElement"):
                    return
            pytest.fail(f"the keyboard does not reach {selector}")

        tab_to("#grid")
        keys.press("Enter")
        page.expect(page.site.locator("[data-seg-cursor]")).to_have_text(KNOWN[0]["title"])
        keys.press("ArrowLeft")
        keys.press("Enter")
        page.expect(cell(page, 5, "price")).to_have_text(KNOWN[5]["fee"])
        page.expect(page.locator("#grid")).to_be_focused()
        keys.press("Control+z")
        page.expect(cell(page, 5, "price")).to_have_text(KNOWN[5]["title"])
        keys.press("Control+Shift+z")
        page.expect(cell(page, 5, "price")).to_have_text(KNOWN[5]["fee"])

        tab_to("#frame", "Shift+Tab")
        for key in ("ArrowDown", "ArrowRight", "ArrowRight", "Enter"):
            keys.press(key)
        keys.type("firm")
        keys.press("Tab")
        keys.type(KNOWN[0]["firm"])
        keys.press("Enter")
        page.expect(page.locator("#hint")).to_contain_text("firm has a value in 8 of 8")
        tab_to("#run", "Shift+Tab")
        keys.press("Enter")
        page.expect(page.locator("#download")).to_be_focused()
        rows = downloaded(page, lambda: keys.press("Enter"))
    assert [(row["firm"], row["price"]) for row in rows] == [(own["firm"], own["fee"]) for own in KNOWN]


def test_a_doubtful_row_comes_first_and_two_clicks_mend_it_and_another_list_is_chosen(page, serve, tmp_path):
    fee = KNOWN[5]["fee"]
    offices = "".join(f"<tr><td>{ward} office<td>0163 96{n}0 11{n}" for n, ward in enumerate(picking.WARDS))
    html = picking.listing(range(8)).replace(f'<span class="fee">{fee}</span>', '<i class="waived">Free</i>')
    site = serve({"/list": html.replace("</main>", f"<table><tr><th>Office<th>Phone{offices}</table></main>")})
    with picking.started(site.url + "/list", "--example", f"fee={KNOWN[0]['fee']}", folder=tmp_path) as process:
        page.goto(process.url)
        page.expect(page.get_by_role("rowheader").first).to_have_text("6")
        cell(page, 5, "fee").click()
        page.site.get_by_text("Free").click()
        page.expect(cell(page, 5, "fee")).to_have_text("Free")
        page.expect(cell(page, 4, "fee")).to_have_text(KNOWN[4]["fee"])
        page.locator("#lists").select_option(
            page.locator("#lists option", has_text="North office").first.get_attribute("value")
        )
        page.expect(page.locator("#cell-3-0")).to_have_text("Mill office")


def test_nothing_of_the_site_acts_and_its_text_stays_text(page, serve, tmp_path):
    other = serve({})
    sheet = f"p {{ background: image-set('{other.url}/a.png' 1x) }} h1 {{ background: u\\72l({other.url}/b.png) }}"
    html = picking.listing(range(8), extra=picking.ACTIVE).replace("<header", picking.ACTIVE_HEAD)
    site = serve({"/list": html, "/site.css": Reply(sheet, headers={"Content-Type": "text/css"})})
    with picking.started(site.url + "/list", folder=tmp_path) as process:
        page.goto(process.url)
        for text in ("More", "Order", KNOWN[0]["title"]):
            page.site.get_by_text(text).first.click()
            page.keyboard.press("Escape")
        page.site.locator(".note seg-text").first.click()
        add_column(page, "<b>note</b>")
        page.expect(page.locator("#cell-0-0")).to_have_text(picking.LOOKS_LIKE_MARKUP)
        page.expect(page.site.locator("h1")).to_have_text("Contracts awarded")
        page.site.locator("body").evaluate(  # the policy holds by itself too
            """body => { body.append(Object.assign(document.createElement("script"), { text: "top.ran=1" }));
            body.setAttribute("onclick", "top.ran=1"); body.click() }"""
        )
        assert (page.evaluate("window.ran"), page.url, len(page.context.pages)) == (None, process.url, 1)
    assert ([target for target in site.targets if "ran" in target], other.log) == ([], [])


def test_an_error_and_a_page_with_no_list_are_said_plainly(page, serve, tmp_path):
    site = serve({})
    with picking.started(site.url + "/list", folder=tmp_path) as process:
        page.goto(process.url)
        page.expect(page.locator("#table-state")).to_contain_text("answers 404")
        site.routes["/list"] = picking.framed("<h1>Contracts</h1><p>The register is closed today.")
        page.get_by_role("button", name="Fetch the page again").click()
        page.expect(page.locator("#state-title")).to_have_text("No list was found")
        page.expect(page.site.get_by_text("closed today")).to_be_visible()
        page.expect(page.locator("#run")).to_be_disabled()
