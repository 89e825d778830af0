"""The rows that the live tests load into real libraries, and the replies that serve them."""

import json
import mimetypes

from faulty_server import Reply
from samples import WORDS

PACKAGES = [
    "htmx.org@4",
    "htmx2@npm:htmx.org@2",
    "datatables.net@3",
    "tabulator-tables@6",
    "ag-grid-community@36",
    "vue@3",
]
SUPPLIERS = ["Côté", "Brandt", "O’Neil", "Varga", "Eze"]
ROWS = [
    {
        "ref": f"{7 * n:05}",
        "title": f"{WORDS[n % 16].title()} {WORDS[n * 7 // 3 % 16]} {('roofing', 'survey', 'drainage')[n % 3]}",
        "supplier": f"{SUPPLIERS[n % 5]} {('& Sons', 'Group', 'Works')[n * n % 7 % 3]}",
        "amount": f"{n * 7919 % 9000 + 1000}.{n * 13 % 90 + 10}",
    }
    for n in range(1, 138)
]


def file_reply(path):
    return Reply(path.read_bytes(), headers={"Content-Type": mimetypes.guess_type(path)[0] or "text/plain"})


def data(value):
    return Reply(json.dumps(value), headers={"Content-Type": "application/json"})
