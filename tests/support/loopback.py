"""A server on this machine that speaks OpenAI's protocol, as well or as badly as a test asks."""

import asyncio
import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pkgx.core.records import Message
from pkgx.models.protocol import Request
from pkgx.models.stub.backend import StubBackend
from pkgx.models.stub.model import StubModel


@dataclass
class Response:
    body: object = None
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Call:
    path: str
    headers: dict
    body: dict


HANG = Response()  # no reply until the client gives up
DROP = Response()  # the connection closes with no reply


def entry(token, logprob=-0.5):
    spelling = token if isinstance(token, bytes) else token.encode()
    return {"token": spelling.decode(errors="replace"), "bytes": list(spelling), "logprob": logprob}


def chat(text, entries=None, finish="stop", generated=None, **message):
    if entries is None:
        entries = [entry(piece) for piece in re.findall(r"\s*\S+", text or "")]
    choice = {
        "message": {"role": "assistant", "content": text, **message},
        "finish_reason": finish,
        "logprobs": {"content": entries},
    }
    usage = {"prompt_tokens": 20, "completion_tokens": generated or len(entries)}
    return Response({"choices": [choice], "usage": usage})


def as_the_stub(served_as=None, **settings):
    """A `respond` that answers as the stub would, and calls its model `served_as`."""
    stub = StubModel(StubBackend(name="stub", **settings))

    def respond(call):
        messages = tuple(Message(**message) for message in call.body["messages"])
        request = Request(messages, *map(call.body.get, ("temperature", "max_tokens", "seed")))
        reply = asyncio.run(stub.generate(request))
        entries = [entry(reply.text[start:end], logprob) for start, end, logprob in reply.tokens]
        return Response(chat(reply.text, entries).body | {"model": served_as})

    return respond


def error(status, message="no", headers=None, **fields):
    return Response({"error": {"message": message, **fields}}, status, headers or {})


class Server(ThreadingHTTPServer):
    """Gives the responses in `script` first, and then whatever `respond` makes of each call."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.calls = []
        self.script = []
        self.owner = "nobody"  # of its models, as /v1/models says
        self.respond = lambda call: chat("Paris")
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError, json.JSONDecodeError):  # a client may hang up at any point
            super().handle()

    def do_GET(self):
        if self.path == "/v1/models":
            self.send(Response({"data": [{"id": "test", "owned_by": self.server.owner}]}))
        else:
            self.answer({})

    def do_POST(self):
        self.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def answer(self, body):
        call = Call(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.calls.append(call)
        response = self.server.script.pop(0) if self.server.script else self.server.respond(call)
        if response is HANG:
            self.rfile.read()
        if response is HANG or response is DROP:
            self.close_connection = True
        else:
            self.send(response)

    def send(self, response):
        content = response.body
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(response.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in (headers | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


PLAIN = "repeat_penalty                 1\ntop_k                          0"


def as_ollama(parameters=PLAIN, context=4096, template=""):
    """A token for each word. Like Ollama, it drops early turns until the rest fit."""

    def size(messages):
        return sum(len(one["content"].split()) for one in messages)

    def respond(call):
        if call.path == "/api/show":
            weights = "other" if call.body["model"] == "another" else "shared"
            shown = {"parameters": parameters, "modelfile": f"FROM {weights}", "template": template}
            return Response({"details": {}} | shown)
        if call.path == "/api/ps":
            loaded = [("another", 1), ("the same weights by another name", context)]
            return Response({"models": [{"name": a, "context_length": b} for a, b in loaded]})
        messages = list(call.body.get("messages", []))
        while len(messages) > 2 and size(messages) > context:
            del messages[1]
        usage = {"prompt_tokens": min(size(messages), context), "completion_tokens": 1}
        return Response(chat("Lima").body | {"system_fingerprint": "fp_ollama", "usage": usage})

    return respond
