"""Each target takes any bytes, and may raise nothing but a `LitmusError`."""

import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import msgspec

from litmus.interchange import har, vcr_file
from litmus.interchange.foreign import exchanges_of
from litmus.interchange.importing import read_foreign
from litmus_conversation.dialects import all_readers, framing
from litmus_conversation.recorded import read_calls
from litmus_conversation.session_files.formats import SessionHeading
from litmus_conversation.session_files.reading import FORMATS, SessionIdentity, recognise
from litmus_explain.results import Explanation
from litmus_explain.sessions import explain_to_a_reader, of_session_files
from litmus_explain.transcript import read_transcript
from litmus_format import lines
from litmus_format.bundles import find
from litmus_format.cassette import Cassette
from litmus_format.deltas import find_in_stream
from litmus_format.edits import apply, literals, under_escapes
from litmus_format.errors import LitmusError
from litmus_format.keys import SigningKey
from litmus_format.limits import DEFAULT_LIMITS
from litmus_format.lines import Line
from litmus_format.reader import read_cassette
from litmus_format.seals import Result, sign
from litmus_format.splitting import Splitter
from litmus_redaction.patterns import find_pattern
from litmus_reports.document import Detail
from litmus_reports.forms import html, markdown, terminal
from litmus_reports.sessions import document
from litmus_reports.text import to_json
from litmus_reports.transcript import blocks
from litmus_verifier.cassettes import audit_cassette
from litmus_verifier.policy import Policy

_CASSETTES = Path(__file__).parents[1] / "cassettes"
_EXAMPLES = (_CASSETTES / "examples", _CASSETTES / "corpus" / "scoring-1" / "examples")
_KEY = SigningKey()
#: Shapes that no example cassette holds: Converse, Code Assist and Bedrock's chunks.
_OTHER_APIS = {
    "prompts": (
        b'{"messages":[{"content":[{"toolResult":{"content":[{"json":{"a":1}}]}}]}]}',
        b'{"request":{"contents":[{"parts":[{"functionCall":{"name":"n","args":{}}}]}]}}',
    ),
    "answers": (
        b'{"output":{"message":{"content":[{"toolUse":{"input":{}}}]}},"stopReason":"tool_use"}',
        b'[{"contentBlockDelta":{"delta":{"toolUse":{"input":"{}"}}}},{"messageStop":{}}]',
        b'{"response":{"candidates":[{"content":{"parts":[{"text":"a","thought":true}]}}]}}',
        b'\0\0\0\x34\0\0\0\x14%b\x0b:event-type\7\0\5chunk{"bytes":"e30="}\0\0\0\0'
        % zlib.crc32(b"\0\0\0\x34\0\0\0\x14").to_bytes(4),
    ),
}


def cassette(data: bytes) -> None:
    """As it is, and again with its hashes made right, so that the fuzzer reaches the scorer."""
    for candidate in (data, b"".join(_resealed(data))):
        with suppress(LitmusError):
            opened = read_cassette(io.BytesIO(candidate), "fuzz")
            to_json(audit_cassette(opened, Policy(details=True)))
            terminal.render(blocks(read_transcript(opened), full=False))


def _resealed(data: bytes) -> Iterator[bytes]:
    head, n = lines.EMPTY_CHAIN, 0
    for raw in data.split(b"\n"):
        try:
            line = msgspec.json.decode(raw, type=Line)
        except (ValueError, RecursionError):
            line = Line(0, text="")
        if line.seal:
            break
        n += 1
        if line.event:
            line = Line(n, lines.hash_event(line.event).hex(), event=line.event)
        else:
            line = Line.of_part(n, line.base64 or (line.text or "").encode())
        head = lines.extend(
            head, lines.EVENT if line.event else lines.PART, bytes.fromhex(line.hash)
        )
        yield line.encode()
    yield Line(n + 1, seal=sign(_KEY, "cassette", head.hex(), Result(1))).encode()


def answers(data: bytes) -> None:
    with suppress(LitmusError):
        for reader in all_readers():
            to_json(reader.read_answer(framing.payloads(data, DEFAULT_LIMITS), DEFAULT_LIMITS))


def prompts(data: bytes) -> None:
    splitter = Splitter()
    parts = splitter.split(data)
    assert b"".join(parts) == data
    assert splitter.split(data) == parts
    with suppress(LitmusError):
        for reader in all_readers():
            if prompt := reader.read_prompt(data, "/", DEFAULT_LIMITS):
                to_json(prompt.messages)


def importers(data: bytes) -> None:
    with suppress(LitmusError):
        read_foreign(data, "fuzz", DEFAULT_LIMITS)


def sessions(data: bytes) -> None:
    """Every client's reader, whoever's file it is, and all that explains what they read."""
    with suppress(LitmusError):
        recognise(io.BytesIO(data), DEFAULT_LIMITS)
        for each in FORMATS:
            as_its_own = SessionIdentity(each, SessionHeading(""))
            evidence = of_session_files("fuzz", as_its_own, [io.BytesIO(data)], DEFAULT_LIMITS)
            explanation = Explanation((explain_to_a_reader(evidence, ["never"]),))
            to_json(explanation)
            told = document(explanation, Detail.FULL)
            terminal.render(told.blocks)
            markdown.render(told)
            html.render(told)


def edits(data: bytes) -> None:
    """Whatever the bytes, no secret is left whole; and JSON that was valid stays so."""
    secret = b"task"
    edited = apply(data, find_in_stream([data], under_escapes(literals({secret: b"[X]"}))))
    assert secret not in edited
    matched = apply(data, find_pattern(data, re.compile(r"task\S*")))
    try:
        json.loads(data.decode())
    except (ValueError, RecursionError):
        return
    json.loads(edited.decode())
    json.loads(matched.decode())


TARGETS: dict[str, Callable[[bytes], None]] = {
    target.__name__: target for target in (cassette, answers, prompts, importers, sessions, edits)
}


def seeds(target: str) -> Iterator[bytes]:
    """Inputs to start from, out of the example cassettes."""
    yield from _OTHER_APIS.get(target, ())
    if target == "sessions":
        yield from map(Path.read_bytes, sorted(Path(__file__).with_name("sessions").iterdir()))
        return
    for folder in chain.from_iterable(map(find, _EXAMPLES)):
        entry = folder.cassettes[-1]
        opened = entry.cassette()
        if target == "cassette":
            yield entry.file.read_bytes()
        elif target == "importers":
            yield from _exports(opened)
        else:
            for turn in read_calls(opened)[:6]:
                yield turn.request_body if target == "prompts" else turn.response_body


def _exports(opened: Cassette) -> Iterator[bytes]:
    del opened.exchanges[1:]
    assert isinstance(opened.parts, dict)  # it is short enough to be in memory
    for part, data in opened.parts.items():
        if part in opened.exchanges[0].request.body:
            opened.parts[part] = data[:40]
    yield "".join(har.write(opened, "0")).encode()
    yield "".join(vcr_file.write(exchanges_of(opened))).encode()
