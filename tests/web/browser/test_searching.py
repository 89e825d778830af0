"""Searches that a script works."""

import json

import pytest
from faulty_server import Reply
from samples import ORIGIN, card, framed

from segmenter import Page, Settings, extract
from segmenter.errors import SegmenterError, UsageError
from segmenter.web.forms import scripted
from segmenter.web.forms.filling import Forms

RENDER = Settings(render=True, retries=0)


def rendered(body):
    page = Page(framed(body), ORIGIN)
    page.rendered = True
    return page


@pytest.mark.parametrize(
    "field",
    [
        "<label for=a>Supplier:</label><input id=a>",
        "<input placeholder='Supplier…'>",
        "<input id=Supplier>",
        "<b id=l>Supplier *</b><p>Any part of it</p><div role=combobox aria-labelledby=l></div>",
        "<p><span>Supplier</span><span><input></span></p>",
    ],
)
def test_a_field_is_found_as_a_person_would(field):
    assert Forms(rendered(f"<input placeholder=Town>{field}")).search({"supplier": "a"}).method == "STEP"


def test_radio_buttons_go_by_the_text_before_them():
    page = rendered(
        "<b>State</b><label><input type=radio name=r>Open</label><label><input type=radio name=r>Shut</label>"
    )
    assert scripted.field_named(page, "state").controls == page.find("input")


def test_a_field_that_the_page_lacks_gets_the_labels_that_it_has():
    body = "<label>Town <input></label><input placeholder=Firm><input type=hidden name=t>"
    with pytest.raises(UsageError, match=r"no field 'year': it has 'Town', 'Firm'$"):
        Forms(rendered(body)).search({"year": "1"})
    with pytest.raises(SegmenterError, match="render=True"):
        Forms(Page(framed(body), ORIGIN)).search({"Town": "Ely"})


@pytest.mark.parametrize(
    ("buttons", "label"),
    [
        ("<button>Clear</button><button>Save search</button><button>Advanced search</button><a>Find</a>", "Find"),
        ("<button>Delete</button><span role=button>Apply</span>", "Apply"),
        ("<button aria-label=Search></button>", ""),
        ("<button>Reset</button></div><table><tr><td><button>Search</button></table><div><button>Show</button>", None),
    ],
)
def test_nothing_but_the_search_is_pressed(buttons, label):
    page = rendered(f"<div><input id=q>{buttons}</div>")
    button = scripted.search_button(page, page.find("input"))
    assert (button and page.source_text(button)) == label


@pytest.mark.parametrize("body", ["<p><input id=q><button>Post comment</button>", "<p><input id=q type=password>"])
def test_what_is_no_search_is_not_typed_in(body):
    with pytest.raises(UsageError, match=r"not a search|only searches"):
        Forms(rendered(body)).search({"q": "a"})


APP = """<p><input id=q placeholder=Words> <select id=s aria-label=Kind><option>Any<option value=d>Desk</select>
<label><input type=checkbox id=c> In stock</label></p><ul id=hits></ul><script>
q.onkeyup = (event) => event.key == 'Enter' &&
  fetch('/api', {method: 'POST', body: JSON.stringify([q.value, s.value, c.checked])})
  .then((answer) => answer.json()).then((cards) => (hits.innerHTML = cards.join('') || 'No results'))</script>"""


@pytest.mark.full
def test_values_are_typed_as_they_are_and_enter_is_pressed_and_a_failed_search_is_no_answer(serve):
    words = ["'); <b>é😀 \\n", "broken"]

    def api(asked):
        word = json.loads(asked.body)[0]
        return Reply("", 500) if word == "broken" else json.dumps(list(map(card, range(6 * (word in words)))))

    server = serve({"/": Reply(framed(APP), headers={"Content-Type": "text/html; charset=utf-8"}), "/api": api})
    result = extract(server.url, each={"Words": words}, form={"Kind": "desk", "In stock": "on"}, settings=RENDER)
    assert [(search.status, search.records) for search in result.searches] == [("done", 6), ("failed", 0)]
    assert [words[0], "d", True] in [json.loads(asked.body) for asked in server.log if asked.body]
