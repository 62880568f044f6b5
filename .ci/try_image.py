"""Run inside an image: start the server, analyse an example, ask for a figure, and stop."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from importlib.resources import files
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import urlopen

target = sys.argv[1]
assert os.getuid() != 0, "The image runs as root."
# A builder may share the machine's network, so the server stays on loopback, at a free port.
with socket.create_server(("127.0.0.1", 0)) as probe:
    port = probe.getsockname()[1]
server = subprocess.Popen(["unseen", "serve", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"])


def ask(path, **fields):
    try:
        reply = urlopen(f"http://127.0.0.1:{port}{path}", urlencode(fields).encode() or None, timeout=300)
    except HTTPError as refusal:
        reply = refusal
    return reply.status, reply.read()


try:
    for _ in range(300):
        with suppress(OSError):
            if server.poll() is not None or ask("/healthz")[0] == 200:
                break
        time.sleep(1)
    example = files("unseen").joinpath("static/examples/naegleria_aerobic.tsv").read_text()
    result = json.loads(ask("/api/v1/analyses?wait=300", text=example)[1])
    assert result["samples"][0]["k"] == 473, result
    assert [ask(path)[0] for path in (f"/analyses/{result['id']}", "/manual/api.md")] == [200, 200]
    status, image = ask(result["figures"]["forecast"]["png"])
    assert image.startswith(b"\x89PNG") if target == "images" else status == 501, (status, image[:500])
finally:
    server.terminate()
assert server.wait(30) == 0
print(f"{target}: as user {os.getuid()}, analysed the example, and answered {status} for a PNG.")
