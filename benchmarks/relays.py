"""A trivial MCP server, and relays that only copy. Run one with `python relays.py ROLE`."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOOL = {"name": "write_file", "inputSchema": {"type": "object", "properties": {"path": {}, "content": {}}}}
OTHERS = [{"name": name, "inputSchema": {"type": "object"}} for name in ("shell", "pay")]
JSON = {"Content-Type": "application/json"}
ROLE = [sys.executable, "-P", os.path.abspath(__file__)]


def request(number, tool, arguments):
    params = {"name": tool, "arguments": arguments}
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}).encode() + b"\n"


def answer(raw):
    """The result is as large as what the call writes."""
    asked = json.loads(raw)
    if asked["method"] == "tools/call":
        result = {"content": [{"type": "text", "text": asked["params"]["arguments"].get("content", "ran")}]}
    else:
        result = {"tools": [TOOL, *OTHERS]}
    return json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}).encode() + b"\n"


def copy_lines(source, sink, change=bytes):
    with open(source, "rb", 1 << 16) as lines, open(sink, "wb") as out:
        for line in lines:
            out.write(change(line))
            out.flush()


def checked():
    """The least that a relay must do to ask the gate."""
    from gatepost import Gate

    gate = Gate()

    def check(raw):
        params = json.loads(raw)["params"]
        assert gate.check(params["name"], params["arguments"]).allowed
        return raw

    return check


def stdio_relay(checks=""):
    (its_input, ours_out), (ours_in, its_output) = os.pipe(), os.pipe()
    subprocess.Popen([*ROLE, "stdio_server"], stdin=its_input, stdout=its_output)
    threading.Thread(target=copy_lines, args=(ours_in, 1), daemon=True).start()
    copy_lines(0, ours_out, checked() if checks else bytes)


def serve_http(respond):
    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, 1 << 16

        def do_POST(self):
            body = respond(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response_only(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}/mcp", file=sys.stderr, flush=True)
    server.serve_forever()


def http_relay(url, checks=""):
    import urllib3

    pool, see = urllib3.PoolManager(), checked() if checks else bytes
    serve_http(lambda raw: pool.request("POST", url, body=see(raw), headers=JSON).data)


if __name__ == "__main__":
    roles = {
        "stdio_server": lambda: copy_lines(0, 1, answer),
        "stdio_relay": stdio_relay,
        "http_server": lambda: serve_http(answer),
        "http_relay": http_relay,
    }
    roles[sys.argv[1]](*sys.argv[2:])
