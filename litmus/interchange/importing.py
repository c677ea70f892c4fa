"""Reading another recorder's file, and recording it anew without its credentials."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from litmus.interchange import har, vcr_file
from litmus.interchange.documents import load_document
from litmus.interchange.foreign import ForeignExchange
from litmus_conversation.dialects import reader_for
from litmus_format import progress
from litmus_format.errors import LimitExceeded, Unreadable
from litmus_format.events import METHOD_PATTERN
from litmus_format.limits import Limits
from litmus_format.recorder import OpenExchange, Recorder
from litmus_format.textfiles import read_bytes


def open_foreign(path: Path, limits: Limits) -> list[ForeignExchange]:
    """A file that is too large is refused before any of it is read."""
    if path.is_file():
        limits.check("import_bytes", path.stat().st_size, str(path))
    return read_foreign(read_bytes(path, limits), str(path), limits)


def read_foreign(data: bytes, name: str, limits: Limits) -> list[ForeignExchange]:
    """The layout is told by content, not by the file's name."""
    limits.check("import_bytes", len(data), name)
    document = load_document(data, name, limits)
    keys = document.keys() if isinstance(document, dict) else ()
    if "log" in keys:
        exchanges = list(har.read(document, name))
    elif "interactions" in keys or "requests" in keys:
        exchanges = list(vcr_file.read(document, name))
    else:
        raise Unreadable(f"{name} is neither a vcrpy cassette (`interactions`) nor HAR (`log`).")
    if not exchanges:
        raise Unreadable(f"{name} holds no exchange.")
    limits.check("exchanges", len(exchanges), name)
    for number, exchange in enumerate(exchanges, start=1):
        try:
            if not re.match(METHOD_PATTERN, exchange.method.upper()):
                raise Unreadable(f"{exchange.method[:40]!r} is not an HTTP method.")
            if exchange.status is not None and not 100 <= exchange.status <= 999:
                raise Unreadable(f"{exchange.status} is not an HTTP status.")
            exchange.decode_bodies(limits)
        except Unreadable as error:
            kind = LimitExceeded if isinstance(error, LimitExceeded) else Unreadable
            raise kind(f"{name}, exchange {number}: {error}") from None
    return exchanges


def record_foreign(exchanges: Sequence[ForeignExchange], recorder: Recorder) -> list[str]:
    """Returns where the original bytes were not kept, which the cassette also says."""
    for exchange in exchanges:  # a key may appear in a body before it does in a header
        recorder.credentials.strip_url(exchange.url)
        recorder.credentials.strip_headers([*exchange.request_headers, *exchange.response_headers])
        recorder.credentials.learn_body(exchange.request_body)
        recorder.credentials.learn_body(exchange.response_body)
    for exchange in progress.counted(exchanges, len(exchanges), "Importing"):
        call = recorder.request(
            exchange.method,
            exchange.url,
            exchange.request_headers,
            exchange.request_body,
            to_model=reader_for(exchange.url) is not None,
        )
        _record_response(exchange, call)
        if exchange.incomplete:
            recorder.miss()
    losses = ["Chunk boundaries and timing were not kept.", *_losses(exchanges)]
    recorder.note("losses", losses)
    return losses


def _record_response(exchange: ForeignExchange, call: OpenExchange) -> None:
    if exchange.status is None:
        call.end("error", "no response was recorded")
        return
    call.respond(exchange.status, exchange.response_headers)
    if exchange.response_body:
        call.chunk(exchange.response_body)
    for frame in exchange.frames:
        call.frame(*frame)
    call.end()


def _losses(exchanges: Sequence[ForeignExchange]) -> Iterator[str]:
    """A loss that all exchanges share is told once."""
    counts = Counter(loss for exchange in exchanges for loss in exchange.losses)
    shared = [loss for loss, times in counts.items() if times == len(exchanges) > 1]
    for loss in shared:
        yield f"Each exchange: {loss}."
    for number, exchange in enumerate(exchanges, start=1):
        for loss in exchange.losses:
            if loss not in shared:
                yield f"Exchange {number}: {loss}."
