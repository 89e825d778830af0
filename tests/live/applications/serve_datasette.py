"""Datasette over the database `permits.db` in a folder, with five rows to a page."""

import socket
import sys
from pathlib import Path

import uvicorn
from datasette.app import Datasette

application = Datasette([str(Path(sys.argv[1]) / "permits.db")], settings={"default_page_size": 5}).app()


async def logged(scope, receive, send):
    if scope["type"] == "http":
        print(f"{scope['path']}?{scope['query_string'].decode()}", flush=True)
    await application(scope, receive, send)


with socket.create_server(("127.0.0.1", 0)) as listener:
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(logged, log_level="critical")).run([listener])
