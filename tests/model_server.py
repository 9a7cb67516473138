"""An OpenAI-compatible stub on loopback, for the faults and biases that no real model shows on demand."""

import contextlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Asked:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    @property
    def shown(self):
        """The candidates, in order. A request for a summary has none."""
        return re.findall(r"^\* (\S+)", self.prompt.rpartition("[source-code-end]")[2], re.MULTILINE)

    @property
    def tokens(self):
        """The worst that a tokeniser can do is one for each byte."""
        return sum(len(message["content"].encode()) for message in self.body["messages"])


@dataclass(frozen=True)
class Raw:
    """Sent as it is. A body that is not text is sent a piece at a time."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


def error(status, message, headers=None, **more):
    return Raw(status, json.dumps({"error": {"message": message, **more}}), headers or {})


def completion(text, finish="stop", **usage):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish}
    return Raw(200, json.dumps({"choices": [choice], **({"usage": usage} if usage else {})}))


def echo(asked):
    return {"ranking": asked.shown[:10]}


def backwards(asked):
    return {"ranking": asked.shown[::-1][:10], "reason": "The last is first."}


def knowing(name):
    """It puts this candidate first if it is shown the program, and otherwise repeats the order."""

    def answer(asked):
        sees = "[source-code-start]" in asked.prompt
        return {"ranking": sorted(asked.shown, key=lambda each: not (sees and each == name))[:10]}

    return answer


class ModelServer(ThreadingHTTPServer):
    """``script`` answers the requests for a ranking in turn, and its last entry all later ones. An entry is
    a `Raw`, a text, JSON, or a function from an `Asked` to one of those. ``other`` answers the rest."""

    def __init__(self, *script, other="It folds things. Nothing more.", models=("stub",), prefix="/v1"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.other, self.models, self.prefix = list(script), other, models, prefix
        self.asked, self.billed = [], 0
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = self.origin + prefix
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    @property
    def rankings(self):
        return [asked for asked in self.asked if asked.shown]

    def answer(self, asked):
        self.asked.append(asked)
        entry = self.script[min(len(self.rankings), len(self.script)) - 1] if asked.shown else self.other
        entry = entry(asked) if callable(entry) else entry
        if isinstance(entry, Raw):
            return entry
        text = entry if isinstance(entry, str) else json.dumps(entry)
        written = min(len(text), asked.body.get("max_tokens") or asked.body["max_completion_tokens"])
        self.billed += asked.tokens + written
        return completion(text, prompt_tokens=asked.tokens, completion_tokens=written)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._route("models", lambda: Raw(200, json.dumps({"data": [{"id": m} for m in self.server.models]})))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._route(
            "chat/completions", lambda: self.server.answer(Asked(self.path, dict(self.headers), body))
        )

    def _route(self, resource, answer):
        known = self.path.partition("?")[0] == f"{self.server.prefix}/{resource}"
        raw = answer() if known else error(404, "no such page")
        with contextlib.suppress(OSError):  # the client may have given up
            self.send_response(raw.status)
            for name, value in raw.headers.items():
                self.send_header(name, value)
            self.end_headers()
            for piece in [raw.body] if isinstance(raw.body, str) else raw.body:
                self.wfile.write(piece.encode())

    def log_message(self, *_):
        pass
