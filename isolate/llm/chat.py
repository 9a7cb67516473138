"""Send a prompt to an OpenAI-compatible server: retries, time-outs and the token budget."""

import json
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

import httpx

from isolate.llm.endpoint import Endpoint
from isolate.llm.errors import OverBudget, ServerFailure, TooLong
from isolate.llm.responses import Reply, Response
from isolate.llm.settings import Settings
from isolate.llm.usage import Usage

Schema = Mapping[str, object]

_SYSTEM = "You are a compiler engineer who finds the source of compiler bugs. Follow the task at the end."
_BYTES_PER_TOKEN = 3  # a guess, for code; the budget does not rest on it
_TEMPLATE_TOKENS = 100  # what a server's chat template may add
_MAX_RESPONSE = 4 << 20
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 60.0


class Chat:
    """A request is sent only if its bytes and its longest answer fit in the tokens that are `left`.

    That is safe, since no token is shorter than a byte. It is then charged what the server counted.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings, self.endpoint = settings, Endpoint(settings)
        self.usage, self.left = Usage(), settings.budget
        self.warnings: list[str] = []
        self._context = settings.context
        self._bytes_sent = self._tokens_charged = 0
        self._formats = ["json_schema", "json_object"]
        self._limit_field, self._temperature = "max_tokens", True
        # Plain HTTP needs no certificates, and loading them is slow. An empty context accepts no certificate.
        verify = settings.server.startswith("https:") or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            # A redirect, or a proxy before a local server, would take the prompt and the key elsewhere.
            direct = httpx.HTTPTransport(verify=verify) if self.endpoint.local else None
            self._http = httpx.Client(headers=self.endpoint.headers, follow_redirects=False, transport=direct)
        except (ValueError, ImportError, OSError, httpx.InvalidURL):
            raise ServerFailure("the environment's proxy or certificate settings cannot be used") from None

    def __enter__(self) -> "Chat":
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    @cached_property
    def model(self) -> str:
        if self.settings.model:
            return self.settings.model
        with suppress(httpx.HTTPError):
            listed = self._exchange("models", None, min(self.settings.timeout, 10))
            if listed.status == 404 and self.endpoint.add_version():
                listed = self._exchange("models", None, min(self.settings.timeout, 10))
            if isinstance(name := listed.at("data", 0, "id"), str) and not listed.at("data", 1):
                return self.endpoint.redact(name)
        return ""

    @property
    def answer_tokens(self) -> int:
        return min(self.settings.answer, self._context // 4)

    @property
    def room(self) -> int:
        """The bytes of a prompt that should fit the context."""
        return (self._context - self.answer_tokens) * _BYTES_PER_TOKEN - len(_SYSTEM)

    def share(self, requests: int, schema: Schema) -> int:
        """The bytes of a prompt that leave as many for the other requests, at the rate counted so far."""
        rate = max(1, self._bytes_sent / self._tokens_charged) if self._tokens_charged else _BYTES_PER_TOKEN
        fixed = self.most("", schema, self.answer_tokens)
        return min(self.left - fixed, int(self.left * rate / requests) - fixed)

    def most(self, prompt: str, schema: Schema | None, answer_tokens: int) -> int:
        """The most tokens that asking can cost. Some servers count the schema as part of the prompt."""
        texts = (_SYSTEM, prompt, json.dumps(schema) if schema else "")
        return sum(map(size_of, texts)) + _TEMPLATE_TOKENS + answer_tokens

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def ask(self, prompt: str, schema: Schema | None, answer_tokens: int) -> Reply:
        most, failures = self.most(prompt, schema, answer_tokens), 0
        while True:
            if most > self.left:
                raise OverBudget(
                    f"the token budget is too small: {most:,} may be needed, {self.left:,} are left"
                )
            pause = min(_FIRST_PAUSE * 2**failures, _LONGEST_PAUSE)
            try:
                body = self._body(prompt, schema, answer_tokens)
                response = self._exchange("chat/completions", body, self.settings.timeout)
            except httpx.HTTPError as error:
                unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
                self._charge(None, "" if unsent else prompt, "", 0 if unsent else most)
                late = isinstance(error, httpx.TimeoutException)
                cause = (
                    f"no answer in {self.settings.timeout:g} s" if late else self.endpoint.redact(str(error))
                )
            else:
                if reply := response.reply:
                    self._charge(response.tokens, prompt, reply.text, most)
                    return reply
                self._charge(response.tokens, "", "", most if response.status == 200 else 0)
                if response.too_long:
                    raise self._shrink(response, prompt)
                if self._adapt(response, bool(schema)):
                    continue
                cause, asked = self._explain(response), response.retry_after
                if not response.retryable:
                    raise ServerFailure(f"{self.settings.server}: {cause}")
                if asked is not None and asked > max(self.settings.timeout, _LONGEST_PAUSE):
                    raise ServerFailure(f"{self.settings.server} asks us to wait {asked:.0f} s: {cause}")
                pause = pause if asked is None else asked
            failures += 1
            if failures > self.settings.retries:
                raise ServerFailure(
                    f"{self.settings.server}: {cause}" + (f" ({failures} tries)" if failures > 1 else "")
                )
            time.sleep(pause)

    def _body(self, prompt: str, schema: Schema | None, answer_tokens: int) -> dict[str, object]:
        prompt = prompt.encode(errors="replace").decode()
        messages = [{"role": "system", "content": _SYSTEM}, {"role": "user", "content": prompt}]
        body: dict[str, object] = {"messages": messages, self._limit_field: answer_tokens}
        if self.model:
            body["model"] = self.model
        if self._temperature:
            body["temperature"] = 0
        if schema and self._formats:
            described = {"json_schema": {"name": "answer", "strict": True, "schema": schema}}
            body["response_format"] = {"type": self._formats[0], **(described if self._formats[1:] else {})}
        return body

    def _exchange(self, resource: str, body: object, seconds: float) -> Response:
        deadline, data = time.monotonic() + seconds, bytearray()
        method, url = "POST" if body else "GET", self.endpoint.url(resource)
        try:
            with self._http.stream(method, url, json=body, timeout=seconds) as answer:
                for chunk in answer.iter_bytes():
                    data += chunk
                    # Busy servers send blanks to keep the line open, so httpx's own limit is never hit.
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("late")
                    if len(data) > _MAX_RESPONSE:
                        raise httpx.ReadError("the answer is too large")
        except (httpx.InvalidURL, UnicodeError):
            raise ServerFailure(f"{self.settings.server} is not a valid address") from None
        return Response(answer.status_code, dict(answer.headers), data.decode(errors="replace"))

    def _charge(self, counted: tuple[int, int] | None, prompt: str, text: str, most: int) -> None:
        """Where the server gives no count, the user gets an estimate, and the budget loses the most."""
        sent, received = counted or (size_of(prompt) // _BYTES_PER_TOKEN, size_of(text) // _BYTES_PER_TOKEN)
        self.usage += Usage(1, sent, received, estimated=not counted and bool(most))
        charged = sent + received if counted else most
        self.left = max(0, self.left - charged)
        self._bytes_sent += size_of(prompt)
        self._tokens_charged += charged
        if counted and 1000 < sent < size_of(prompt) // 8:
            self.warn("the server seems to cut prompts short; give its real context size with --llm-context")

    def _shrink(self, response: Response, prompt: str) -> TooLong:
        tried = size_of(prompt) // _BYTES_PER_TOKEN + self.answer_tokens
        stated = response.context
        self._context = min(self._context, stated if stated and stated < tried else tried * 2 // 3)
        return TooLong(
            f"the prompt is too long for the model: {self.endpoint.redact(response.error_message)}"
        )

    def _adapt(self, response: Response, has_schema: bool) -> bool:
        """Drop one feature of the request that the server may lack. False if none is left to drop."""
        if response.status == 404:
            return self.endpoint.add_version()
        said = response.error_message.lower()
        of_format = any(word in said for word in ("response_format", "schema", "grammar"))
        if response.status not in (400, 422) and not (response.status in (500, 501) and of_format):
            return False
        if "max_completion_tokens" in said and self._limit_field == "max_tokens":
            self._limit_field = "max_completion_tokens"
        elif "temperature" in said and self._temperature:
            self._temperature = False
        elif has_schema and self._formats:
            del self._formats[0]
        else:
            return False
        return True

    def _explain(self, response: Response) -> str:
        status = f"HTTP {response.status}"
        if response.status in (401, 403):  # their text tends to quote the key
            variable = f"set ${self.settings.key_variable}, which holds the key"
            return f"{status}: {'the key was refused' if self.endpoint.headers else variable}"
        if 300 <= response.status < 400:
            return f"{status}: a redirect, which is never followed; give the final URL"
        if response.status == 200:
            status = "not a chat completion"
        unnamed = not self.model and response.status in (400, 404)
        hint = " (no model was named; see --llm-model)" if unnamed else ""
        return f"{status}: {self.endpoint.redact(response.error_message, 200)}{hint}"


def size_of(text: str) -> int:
    return len(text.encode(errors="replace"))
