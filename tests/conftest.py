import io
import os
import socket
from http.client import HTTPMessage
from types import SimpleNamespace

import pytest
import urllib3
from faulty_server import Reply, Server
from register import Register
from requests.adapters import HTTPAdapter

from segmenter.web.http import pacing
from segmenter.web.http.pacing import RATE, HostRate


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """The only names that resolve, so that a broken guard still reaches no other machine. Tests add to it."""
    table = {"127.0.0.1": "127.0.0.1", "localhost": "127.0.0.1"}

    def look_up(host, port, *args, **kwargs):
        if host not in table:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        address = table[host]() if callable(table[host]) else table[host]
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port or 0))]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return table


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_BACK_OFF", 0.01)
    token = RATE.set(HostRate())
    yield
    RATE.reset(token)


@pytest.fixture
def no_proxies(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def serve(no_proxies):
    servers = []

    def start(routes):
        servers.append(Server(routes))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def register(serve):
    def start(*rows, **how):
        site = Register(*rows, **how)
        site.server = serve(site.routes)
        site.url = site.server.url + "/"
        return site

    return start


@pytest.fixture
def internet(monkeypatch, no_proxies):
    """Other hosts, with no socket: `pages` maps a URL to a page or a reply, and `sent` has each request."""
    world = SimpleNamespace(pages={}, sent={})

    def send(adapter, request, **options):
        world.sent[request.url] = request
        reply = world.pages.get(request.url, Reply("missing", 404))
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        message = HTTPMessage()
        for name, value in reply.headers.items():
            message[name] = value
        original = SimpleNamespace(msg=message, isclosed=lambda: True, close=lambda: None)
        body = io.BytesIO(reply.body.encode())
        raw = urllib3.HTTPResponse(body, reply.headers, reply.status, preload_content=False, original_response=original)
        return adapter.build_response(request, raw)

    monkeypatch.setattr(HTTPAdapter, "send", send)
    return world
