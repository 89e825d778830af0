"""pygeoapi over the GeoJSON file that is given. It prints its port, then each request."""

import json
import os
import sys
from importlib import import_module
from pathlib import Path
from wsgiref.simple_server import WSGIRequestHandler, make_server


class Logged(WSGIRequestHandler):
    def log_message(self, *_):
        print(self.command, self.path, flush=True)


data = Path(sys.argv[1])
server = make_server("127.0.0.1", 0, None, handler_class=Logged)
url = f"http://127.0.0.1:{server.server_port}"
about = {"title": "Contracts", "description": "Invented contracts", "keywords": ["contracts"]}
provider = {"type": "feature", "name": "GeoJSON", "data": str(data), "id_field": "id"}
collection = {"type": "collection", **about, "extents": {"spatial": {"bbox": [0, 50, 9, 60]}}, "providers": [provider]}
config = {
    "server": {"url": url, "encoding": "utf-8", "language": "en-US", "limits": {"default_items": 10, "max_items": 25}},
    "logging": {"level": "ERROR"},
    "metadata": {"identification": about},
    "resources": {"contracts": collection},
}
data.with_name("config.yml").write_text(json.dumps(config))
data.with_name("openapi.yml").write_text("{}")
os.environ.update(
    PYGEOAPI_CONFIG=str(data.with_name("config.yml")), PYGEOAPI_OPENAPI=str(data.with_name("openapi.yml"))
)
server.set_app(import_module("pygeoapi.flask_app").APP)
print(server.server_port, flush=True)
server.serve_forever()
