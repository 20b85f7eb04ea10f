"""An OpenAI-compatible server on loopback whose replies a test writes."""

import contextlib
import json
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain, count, repeat


@dataclass
class Reply:
    text: str = ""
    status: int = 200
    finish: str = "stop"
    code: str | None = None
    headers: dict = field(default_factory=dict)
    raw: bytes | None = None
    tool: tuple[str, dict] | None = None
    # All that is sent, the head too, in pieces.
    stream: Iterable[bytes] | None = None


HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nConnection: close\r\n\r\n"


def endless():
    return Reply(stream=chain([HEAD], repeat(b"word " * 20_000)))


def trickling(start=HEAD):
    """A byte comes before any wait for the next could time out."""
    return Reply(stream=chain([start], (time.sleep(0.05) or b" " for _ in count())))


def usual(model, prompt):
    if model.startswith("agent"):
        return f"An answer to: {prompt}"
    return "It is wrong.\nVerdict: fail" if model == "harsh" else "It is right.\nVerdict: pass"


def tool_call(name, **arguments):
    listed = json.dumps({"tool_calls": [{"name": name, "args": arguments}]})
    return f"<next_thought>\nNext.\n</next_thought>\n<tool_calls>\n{listed}\n</tool_calls>"


class LoopbackServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class ScriptedServer(LoopbackServer):
    def __init__(self):
        super().__init__(Handler)
        self.script = usual

    def prompts(self, model):
        return [request["messages"][-1]["content"] for request in self.requests if request["model"] == model]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({**request, "path": self.path, "key": self.headers["Authorization"]})
        reply = self.server.script(request["model"], request.get("prompt") or request["messages"][-1]["content"])
        reply = Reply(reply) if isinstance(reply, str) else reply
        if reply.stream:
            with contextlib.suppress(ConnectionError):
                for piece in reply.stream:
                    self.wfile.write(piece)
            return
        choice = {"index": 0, "message": {"role": "assistant", "content": reply.text}, "finish_reason": reply.finish}
        if reply.tool:
            function = {"name": reply.tool[0], "arguments": json.dumps(reply.tool[1])}
            choice["message"]["tool_calls"] = [{"id": "call_1", "type": "function", "function": function}]
        usage = {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}
        body = {"id": "1", "model": request["model"], "choices": [choice], "usage": usage}
        if reply.status != 200:
            body = {"error": {"message": reply.text, "code": reply.code}}
        data = reply.raw or json.dumps(body).encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(data),
                **reply.headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result
