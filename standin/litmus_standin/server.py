"""A web application that gives a model's answers in every dialect, over HTTP and WebSocket."""

from collections.abc import Callable
from contextlib import suppress

import msgspec
from msgspec.structs import replace
from tornado import iostream, web, websocket

from litmus_conversation.dialects import dialect_for, path_of, render
from litmus_conversation.dialects.neutral import Answer, Dialect, Prompt
from litmus_format.codings import BodyDecoder
from litmus_format.limits import DEFAULT_LIMITS
from litmus_standin import embeddings

Model = Callable[[Prompt], Answer]

_BAD_SHAPE = "The request is not of this API's shape."


class _Handler(websocket.WebSocketHandler):
    """Answers a POST as HTTP, and upgrades a GET."""

    def initialize(self, model: Model) -> None:
        self._model = model
        self._dialect = dialect_for(self.request.path)
        #: A connection keeps the conversation of its last answer, under that answer's id.
        self._kept: dict[str | None, Prompt] = {}

    def prepare(self) -> None:
        if self._dialect is None:
            self.set_status(404)
            self.finish({"error": {"message": "The stand-in model serves no such path."}})

    async def post(self) -> None:
        assert self._dialect
        decoder = BodyDecoder(self.request.headers.get("content-encoding", ""), DEFAULT_LIMITS)
        if (prompt := self._read(self._dialect, decoder.decode(self.request.body))) is None:
            self.set_status(400)
            self.write(self._dialect.write_error(400, _BAD_SHAPE))
            return
        content_type, chunks = render(self._dialect, prompt, self._model(prompt).with_new_id())
        self.set_header("content-type", content_type)
        with suppress(iostream.StreamClosedError):
            for chunk in chunks:
                self.write(chunk)
                if prompt.stream:
                    await self.flush()

    async def on_message(self, message: str | bytes) -> None:
        assert self._dialect
        body = message.encode() if isinstance(message, str) else message
        prompt = self._read(self._dialect, body)
        if prompt is None or (prompt.previous and prompt.previous not in self._kept):
            self.close(1008, "not a request that this connection can answer")
            return
        if prompt.previous:
            prompt = _continued(self._kept[prompt.previous], prompt)
        answer = self._model(prompt).with_new_id()
        payloads = self._dialect.stream_answer(answer, prompt.model)
        answered = replace(prompt, messages=prompt.messages + answer.messages())
        self._kept = {payloads[0]["response"]["id"]: answered}
        with suppress(websocket.WebSocketClosedError):
            for payload in payloads:
                await self.write_message(msgspec.json.encode(payload))

    def _read(self, dialect: Dialect, body: bytes) -> Prompt | None:
        return dialect.read_prompt(body, path_of(self.request.path), DEFAULT_LIMITS)


def _continued(earlier: Prompt, later: Prompt) -> Prompt:
    """Every request repeats the instructions. They stand once in the conversation."""
    instructions = [message for message in earlier.messages[:1] if message.role == "system"]
    new = tuple(message for message in later.messages if message not in instructions)
    return replace(later, messages=earlier.messages + new, tools=later.tools or earlier.tools)


class _Embeddings(web.RequestHandler):
    def post(self) -> None:
        if answer := embeddings.answer(self.request.body):
            self.write(answer)
        else:
            self.set_status(400)
            self.write({"error": {"message": _BAD_SHAPE}})


def application(model: Model) -> web.Application:
    return web.Application([(r".*/embeddings", _Embeddings), (r".*", _Handler, {"model": model})])
