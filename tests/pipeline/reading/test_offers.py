"""The note that names the JSON behind a rendered page's rows."""

import json
import shlex

from samples import ORIGIN, listing, save, title

from segmenter import Settings, extract
from segmenter.web.http.messages import DataCall, Request, Response

LAMPS = [{"name": title(number), "stock": number} for number in range(5)]
MAKERS = [{"name": f"Maker {number}", "town": f"Town {number}", "founded": 1900 + number} for number in range(30)]


def notes(folder, *calls):
    calls = tuple(DataCall(request, json.dumps(answer).encode()) for request, answer in calls)
    page = Response(ORIGIN, "text/html", listing(range(5)).encode(), rendered=True, calls=calls).page(Settings())
    return extract(page, saved=folder).notes


def test_the_command_names_the_array_that_has_the_rows_and_holds_no_secret(tmp_path):
    body = {"q": "it's", "csrfToken": "s3cret", "auth": {"apiKey": "s3cret"}, "echo": ["s3cret0123456789"], "size": 5}
    headers = (("Authorization", "Bearer s3cret0123456789"), ("Accept", "application/json"))
    request = Request(f"{ORIGIN}/api?key=s3cret-s3cret&v=2", "POST", json.dumps(body).encode(), headers=headers)
    (note,) = notes(
        save(tmp_path, {}), (request, {"results": MAKERS, "lamps": LAMPS}), (Request(f"{ORIGIN}/makers"), MAKERS)
    )
    posted = """{"q":"it's","auth":{},"echo":["SECRET"],"size":5}"""
    words = ["extract", f"{ORIGIN}/api?v=2", "--post", posted, "--pages", "all", "--list", "2"]
    assert shlex.split(note.partition(": segmenter ")[2]) == words
    assert "Authorization, key, csrfToken, apiKey is left out" in note
    assert "s3cret" not in note


def test_other_data_gets_no_note(tmp_path):
    assert notes(save(tmp_path, {}), (Request(f"{ORIGIN}/makers"), MAKERS)) == []
