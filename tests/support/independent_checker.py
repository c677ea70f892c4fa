"""A second integrity checker, from docs/format.md alone. It imports nothing of litmus."""

import base64
import hashlib
import json
import re

from cryptography.hazmat.primitives.serialization import load_ssh_public_key

TYPE = "application/vnd.in-toto+json"


def sha(*pieces):
    return hashlib.sha256(b"".join(pieces)).digest()


def statement(envelope):
    (signature,) = envelope["signatures"]
    payload = base64.b64decode(envelope["payload"], validate=True)
    assert envelope["payloadType"] == TYPE
    message = b"DSSEv1 28 " + TYPE.encode() + b" %d " % len(payload) + payload
    key = load_ssh_public_key(signature["keyid"].encode())
    key.verify(base64.b64decode(signature["sig"], validate=True), message)
    said = json.loads(payload)
    assert said["_type"] == "https://in-toto.io/Statement/v1"
    kind = said["predicateType"].removeprefix("urn:litmus:1:")
    return kind, said["subject"][0]["digest"]["sha256"], said["predicate"]


def check(data):
    """The digest of a sealed, unchanged cassette. Anything else raises."""
    head, kinds, replaced, sealed = bytes(32), [], {}, {}
    for n, raw in enumerate(data.removeprefix(b"\xef\xbb\xbf").rstrip().split(b"\n"), start=1):
        line = json.loads(raw)
        assert line["n"] == n
        assert json.dumps(line, separators=(",", ":"), ensure_ascii=False).encode() == raw.rstrip()
        if "seal" in line:
            kind, subject, predicate = statement(line["seal"])
            assert subject == head.hex()
            assert kind == ("redaction" if kinds else "result")
            kinds.append(kind)
            sealed |= predicate["replacements"] if kind == "redaction" else {}
            continue
        assert not kinds
        claimed = bytes.fromhex(line["hash"])
        if "event" in line:
            event = re.fullmatch(rb'\{"n":\d+,"hash":"\w{64}","event":(.*)\}\r?', raw)[1]
            assert claimed == sha(b"litmus/1/event\0", event)
            assert n > 1 or line["event"]["format"] in (1, 2)
        else:
            salt = bytes.fromhex(line["salt"])
            content = line["text"].encode() if "text" in line else base64.b64decode(line["base64"])
            commitment = sha(b"litmus/1/part\0", salt, content)
            assert len(salt) == 16
            if line.get("redacted"):
                replaced[str(n)] = commitment.hex()
            else:
                assert claimed == commitment
        head = sha(b"litmus/1/chain\0", head, b"E" if "event" in line else b"P", claimed)
    assert kinds
    assert replaced == sealed
    return head.hex()


def listed(manifest):
    """The digests of the attempts in a closed manifest."""
    stored = json.loads(manifest)
    plan_digest = sha(base64.b64decode(stored["plan"]["payload"])).hex()
    kind, subject, plan = statement(stored["plan"])
    assert (kind, subject) == ("plan", sha(plan["id"].encode()).hex())
    kind, subject, closing = statement(stored["closing"])
    assert (kind, subject) == ("closing", plan_digest)
    return [attempt["digest"] for attempt in closing["attempts"]]
