"""Requests and responses as providers write them, read without a recording."""

import json
import zlib
from pathlib import Path

from litmus.interchange.importing import read_foreign, record_foreign
from litmus_conversation.dialects import framing
from litmus_conversation.recorded import read_calls
from litmus_format.bundles import open_cassette
from litmus_format.limits import DEFAULT_LIMITS
from support import forge


def encoded(value):
    return value if isinstance(value, bytes) else json.dumps(value).encode()


def asked(reader, request, path=""):
    return reader.read_prompt(encoded(request), path, DEFAULT_LIMITS)


def heard(reader, body):
    return reader.read_answer(framing.payloads(encoded(body), DEFAULT_LIMITS), DEFAULT_LIMITS)


def events(*payloads):
    return b"".join(b"data: %b\n\n" % encoded(payload) for payload in payloads)


def aws_frame(name, payload, header=b":event-type"):
    headers = bytes([len(header)]) + header + b"\x07" + len(name).to_bytes(2) + name.encode()
    frame = (len(headers) + len(encoded(payload)) + 16).to_bytes(4) + len(headers).to_bytes(4)
    frame += zlib.crc32(frame).to_bytes(4) + headers + encoded(payload)
    return frame + zlib.crc32(frame).to_bytes(4)


def recorded(*exchanges):
    """The model calls among exchanges that are each ("METHOD /path", request, response)."""
    with forge.recording() as recorder:
        for target, request, response in exchanges:
            method, path = target.split()
            call = recorder.request(method, f"https://models.test{path}", [], encoded(request))
            call.respond(200, [])
            call.chunk(encoded(response))
            call.end()
    return read_calls(open_cassette(Path("made.cassette.jsonl")))


def imported(file):
    with forge.recording() as recorder:
        record_foreign(read_foreign(file.read_bytes(), file.name, DEFAULT_LIMITS), recorder)
    return read_calls(open_cassette(Path("made.cassette.jsonl")))
