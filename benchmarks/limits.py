"""Time and peak memory of the command on inputs past the limits, beside an ordinary page.

python benchmarks/limits.py
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from segmenter import sample_sites

# (text, how often), written in pieces: a child's peak memory counts what its parent held.
FILES = {
    "a 200 MB file": ("<p>" + "word " * 199 + "\n\n", 200_000),
    "200,000 nested tags": ("<div>", 200_000),
    "JSON of 20 MB in a page": ("<div id=app></div><script type=application/json>[" + '{"a": 1}, ' * 2_000_000, 1),
    "JSON a million deep": ("<div id=app></div><script>state = " + "[" * 1_000_000, 1),
    "1.5 million list items": ("<li>item</li>", 1_500_000),
}


class Endless(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(404 if self.path == "/robots.txt" else 200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        deadline = time.monotonic() + (0 if self.path == "/robots.txt" else 60)
        with suppress(OSError):
            while time.monotonic() < deadline:
                self.wfile.write(b"<p>more</p>" * 5_000)

    def log_message(self, *_: object) -> None:
        """Keep quiet."""


def measure(source: Path | str) -> tuple[float, float, str]:
    """Seconds, megabytes and the last line on stderr."""
    started = time.perf_counter()
    words = [sys.executable, "-m", "segmenter", "extract", str(source)]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        said = process.stderr.read().strip().splitlines()[-1]
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - started, usage.ru_maxrss / 1024, said


def main() -> None:
    results = {"an ordinary page": measure(sample_sites.FOLDER / "library" / "site" / "list-1.html")}
    with tempfile.TemporaryDirectory() as scratch, ThreadingHTTPServer(("127.0.0.1", 0), Endless) as server:
        for name, (text, count) in FILES.items():
            with Path(scratch, "page.html").open("w") as file:
                file.writelines(text for _ in range(count))
            results[name] = measure(Path(scratch, "page.html"))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        results["an endless response"] = measure(f"http://127.0.0.1:{server.server_port}/")
        server.shutdown()
    yardstick = results["an ordinary page"][0]
    for name, (seconds, megabytes, said) in results.items():
        print(f"{name:24} {seconds:5.1f} s ({seconds / yardstick:.1f}x) {megabytes:5.0f} MB  {said[-70:]}")


if __name__ == "__main__":
    main()
