"""Run in the applications' own environment: FOLDER ROWS.json. Prints its port, then each request."""

import json
import sys
from pathlib import Path

from hosting import host
from trac.env import Environment
from trac.perm import PermissionSystem
from trac.ticket.model import Ticket
from trac.web.main import dispatch_request

folder, rows = sys.argv[1], json.loads(Path(sys.argv[2]).read_text())
options = [
    ("project", "name", "Workshop"),
    ("trac", "database", "sqlite:db/trac.db"),
    ("query", "items_per_page", "10"),
]
trac = Environment(folder, create=True, options=options)
PermissionSystem(trac).grant_permission("anonymous", "TRAC_ADMIN")  # so that a careless request could do harm
for row in rows:
    ticket = Ticket(trac)
    ticket.populate({**row, "status": "new"})
    ticket.insert()


def application(environ, start_response):
    return dispatch_request({**environ, "trac.env_path": folder, "REMOTE_USER": "tester"}, start_response)


host(application)
