"""A loopback server that replies in OpenAI's, Anthropic's, Gemini's and Ollama's wire formats."""

import json
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from scripted import LoopbackServer

TEXT = "It is right.\nVerdict: pass"


@dataclass
class Wire:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def chat(text=TEXT, finish="stop", tokens=(700, 30), server=None, **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
    usage = tokens and {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}
    return Wire({"model": "m", "system_fingerprint": server, "choices": [choice], "usage": usage})


def ollama(read=700, written=30, reason="stop", **message):
    """From /api/chat."""
    said = {"role": "assistant", "content": TEXT, "thinking": "Verdict: fail", **message}
    counts = {"prompt_eval_count": read, "eval_count": written}
    return Wire({"model": "m", "message": said, "done": True, "done_reason": reason, **counts})


def ollama_as_openai(read=700, written=30):
    """From /v1/chat/completions."""
    return chat("It was cut.\nVerdict: fail", tokens=(read, written), server="fp_ollama")


def responses(text=TEXT, status="completed", reason=None, part="output_text"):
    content = [{"type": part, "refusal" if part == "refusal" else "text": text}]
    output = [{"type": "reasoning", "id": "rs_1", "summary": []}]
    output += [{"type": "message", "role": "assistant", "content": content}] if text else []
    usage = {"input_tokens": 700, "output_tokens": 30, "output_tokens_details": {"reasoning_tokens": 20}}
    return Wire(
        {"status": status, "incomplete_details": reason and {"reason": reason}, "output": output, "usage": usage}
    )


def claude(text=TEXT, stop="end_turn"):
    content = [{"type": "thinking", "thinking": "Verdict: fail", "signature": "s"}]
    content += [{"type": "text", "text": text}] if text else []
    usage = {"input_tokens": 700, "output_tokens": 30, "cache_read_input_tokens": 0, "cache_creation_input_tokens": 0}
    return Wire({"type": "message", "role": "assistant", "content": content, "stop_reason": stop, "usage": usage})


def gemini(text=TEXT, finish="STOP"):
    parts = [{"text": "Verdict: fail", "thought": True}, *([{"text": text}] if text else [])]
    usage = {"promptTokenCount": 700, "candidatesTokenCount": 10, "thoughtsTokenCount": 20}
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": finish}
    return Wire({"candidates": [candidate], "usageMetadata": usage})


def openai_error(status, message, code=None, headers=None):
    return Wire({"error": {"message": message, "type": "invalid_request_error", "code": code}}, status, headers or {})


def claude_error(status, kind, message, headers=None, **details):
    error = {"type": kind, "message": message, **({"details": details} if details else {})}
    return Wire({"type": "error", "error": error}, status, headers or {})


def gemini_error(status, kind, message, **details):
    listed = [{"@type": f"type.googleapis.com/google.rpc.{name}", **fields} for name, fields in details.items()]
    return Wire({"error": {"code": status, "message": message, "status": kind, "details": listed}}, status)


def gemini_quota(quota, wait="7s"):
    return gemini_error(
        429,
        "RESOURCE_EXHAUSTED",
        "You exceeded your current quota.\n* Quota exceeded for metric: input_token_count, limit: 250000",
        QuotaFailure={"violations": [{"quotaId": quota}]},
        RetryInfo={"retryDelay": wait},
    )


class ProviderServer(LoopbackServer):
    """Gives `replies` in turn, and the last for ever, or those of `paths` by the request's.

    `loaded` is what Ollama lists at /api/ps.
    """

    def __init__(self):
        super().__init__(Handler)
        self.replies, self.paths = [], {}
        self.loaded = Wire({"models": [{"name": "m:latest", "context_length": 4096}]})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        replies = self.server.replies
        self.server.requests.append({**body, "path": self.path, "headers": str(self.headers)})
        self.reply(self.server.paths.get(self.path) or (replies.pop(0) if len(replies) > 1 else replies[0]))

    def do_GET(self):
        self.reply(self.server.loaded if self.path == "/api/ps" else Wire("404 page not found", 404))

    def reply(self, wire):
        data = (wire.body if isinstance(wire.body, str) else json.dumps(wire.body)).encode()
        self.send_response(wire.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **wire.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
