"""Serve a WSGI application on a free loopback port. Prints the port, then a line for each request."""

from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server


class Server(ThreadingMixIn, WSGIServer):
    request_queue_size = 64


class Handler(WSGIRequestHandler):
    def get_environ(self):
        print(f"{self.command} {self.path}\n", end="", flush=True)
        return super().get_environ()

    def log_message(self, format, *args):
        """Requests are printed before they are served, so that the log never lags."""


def host(application):
    server = make_server("127.0.0.1", 0, application, Server, Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
