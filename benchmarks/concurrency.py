"""Detail pages fetched together, against the same pages fetched in turn.

    python benchmarks/concurrency.py [--pages 200] [--latency 0.05] [--at-most 0.25]

The server runs on loopback, in a process of its own, and waits before each answer. No delay is set.
"""

from __future__ import annotations

import argparse
import multiprocessing
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing.connection import Connection

from segmenter import Page, Settings
from segmenter.web.site import Site


class Server(ThreadingHTTPServer):
    request_queue_size = 64


def serve(latency: float, port: Connection) -> None:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            time.sleep(latency)
            facts = "".join(f"<dt>Fact {number}</dt><dd>Value {number} of {self.path}</dd>" for number in range(30))
            body = f"<h1>Item {self.path}</h1><dl>{facts}</dl>".encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Keep quiet."""

    with Server(("127.0.0.1", 0), Handler) as server:
        port.send(server.server_port)
        server.serve_forever()


def seconds(url: str, count: int, settings: Settings) -> float:
    start = time.perf_counter()
    with Site(url, settings) as site:
        answers = site.fetch_many(f"{url}/item/{number}" for number in range(count))
        arrived = sum(isinstance(answer, Page) for _, answer in answers)
    if arrived != count:
        sys.exit(f"only {arrived} of {count} pages arrived")
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--latency", type=float, default=0.05, help="seconds")
    parser.add_argument("--at-most", type=float, default=float("inf"), help="else exit 1")
    args = parser.parse_args()
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=(args.latency, theirs), daemon=True)
    server.start()
    try:
        url = f"http://127.0.0.1:{ours.recv()}"
        seconds(url, 1, Settings())  # imports are not timed
        together, in_turn = (seconds(url, args.pages, settings) for settings in (Settings(), Settings(concurrency=1)))
    finally:
        server.terminate()
    print(f"{args.pages} pages: {together:.2f} s together, {in_turn:.2f} s in turn, ratio {together / in_turn:.2f}")
    return int(together / in_turn > args.at_most)


if __name__ == "__main__":
    sys.exit(main())
