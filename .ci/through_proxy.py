"""Sends one request through 'jevctx proxy' to a server that echoes it, and checks that it arrives pruned.

Usage: through_proxy.py REQUEST.json COMMAND...
"""

import json
import subprocess
import sys
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer


class Echo(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def main(request_file: str, jevctx: list[str]) -> None:
    with open(request_file, encoding="utf-8") as file:
        request = json.load(file)
    request["model"] = "claude-sonnet-4-5"
    upstream = HTTPServer(("127.0.0.1", 0), Echo)
    threading.Thread(target=upstream.serve_forever, daemon=True).start()
    command = [*jevctx, "proxy", "--upstream", f"http://127.0.0.1:{upstream.server_port}"]
    proxy = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    try:
        assert proxy.stdout is not None
        url = proxy.stdout.readline().strip() + "/v1/messages"
        arrived = urllib.request.urlopen(url, json.dumps(request).encode(), timeout=60).read()
    finally:
        proxy.kill()
    if b"[jevctx" not in arrived or len(json.loads(arrived)["messages"]) != len(request["messages"]):
        sys.exit(f"the request did not arrive pruned: {arrived[:300]!r}")


main(sys.argv[1], sys.argv[2:])
