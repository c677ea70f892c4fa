"""Making cassettes directly, honestly and otherwise."""

import json
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from litmus.recording.runs import seal
from litmus_conversation.dialects import dialect_for
from litmus_format import lines
from litmus_format.bundles import open_cassette
from litmus_format.edits import literals, under_escapes
from litmus_format.events import Slot
from litmus_format.keys import SigningKey
from litmus_format.limits import DEFAULT_LIMITS
from litmus_format.lines import Line
from litmus_format.manifest import read_manifest, write_manifest
from litmus_format.recorder import Recorder
from litmus_format.seals import sign
from litmus_redaction.rewrite import find_replacements, write_copy

CHAT = "https://models.test/v1/chat/completions"


@contextmanager
def recording(path="made.cassette.jsonl", key=None):
    with closing(Recorder(Path(path), Slot(1, "command"), "live")) as recorder:
        yield recorder
        seal(recorder, key or SigningKey())


def exchange(recorder, request, chunks, url=CHAT, headers=(), status=200):
    body = request if isinstance(request, bytes) else json.dumps(request).encode()
    call = recorder.request("POST", url, list(headers), body, to_model=dialect_for(url) is not None)
    call.respond(status, [("content-type", "text/event-stream")])
    for chunk in chunks:
        call.chunk(chunk)
    call.end()


def reseal(path, key, change=lambda data: data, result=lambda sealed: sealed, format=None):
    """What a dishonest recorder can do with its own key: every hash is right afterwards."""
    claim, head, rebuilt = open_cassette(path).seal.claim, lines.EMPTY_CHAIN, []
    for raw in path.read_bytes().splitlines():
        line = msgspec.json.decode(raw, type=Line)
        if line.seal:
            break
        if line.salt:
            line = Line.of_part(line.n, change(line.base64 or line.text.encode()))
        elif format and line.n == 1:
            opening = msgspec.json.encode(json.loads(bytes(line.event)) | {"format": format})
            line = Line(1, hash=lines.hash_event(opening).hex(), event=msgspec.Raw(opening))
        head = lines.extend(head, lines.PART if line.salt else lines.EVENT, bytes.fromhex(line.hash))
        rebuilt.append(line)
    rebuilt.append(Line(len(rebuilt) + 1, seal=sign(key, "cassette", head.hex(), result(claim))))
    path.write_bytes(b"".join(line.encode() for line in rebuilt))


def relist(run, key):
    """Sign the manifest anew, for the cassettes as they now are."""
    old = read_manifest((run / "manifest.json").read_bytes(), "", DEFAULT_LIMITS)
    attempts = [msgspec.structs.replace(a, digest=open_cassette(run / a.file).digest) for a in old.attempts]
    write_manifest(run, key, old.plan, tuple(attempts))


def redact_freely(path, key, replacements):
    """A "redaction" that puts in whatever it likes, properly sealed."""
    cassette = open_cassette(path)
    find = literals({old.encode(): new.encode() for old, new in replacements.items()})
    parts = find_replacements(cassette, under_escapes(find))
    assert parts
    draft = path.with_suffix(".draft")
    with path.open("rb") as source, draft.open("wb") as copy:
        write_copy(source, copy, cassette.digest, parts, key)
    draft.replace(path)
