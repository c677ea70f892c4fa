"""Seals: in-toto Statements in DSSE envelopes, signed with Ed25519."""

import hashlib
from functools import cache
from typing import Annotated, Generic, Literal, TypeVar

import msgspec

from litmus_format.errors import Tampered, Unreadable
from litmus_format.events import Digest, Name, Record, Word
from litmus_format.keys import PUBLIC_KEY_PATTERN, SigningKey, signed_by

PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"


class FieldResult(Record, frozen=True):
    name: Name
    exact: bool
    carried_by: tuple[Word, ...]
    lost_at: Word | None
    #: From scoring 2.
    whose: Word | None = None


class ProbeResult(Record, frozen=True):
    correct: bool
    grounded: bool


class Result(Record, frozen=True):
    """The recorder's claim: what its cassette scored, under that day's version of the rules."""

    scoring: int
    verdict: Word | None = None
    fields: tuple[FieldResult, ...] = ()
    probes: tuple[ProbeResult, ...] = ()
    totals: dict[Name, int | None] = {}
    #: From scoring 2: a code for each reason that the verdict has.
    reasons: tuple[Word, ...] = ()


class Redaction(Record, frozen=True):
    """A redactor's seal says this: the commitment of its replacement for each part."""

    replacements: dict[int, Digest]


class Signature(Record, frozen=True):
    keyid: Annotated[str, msgspec.Meta(pattern=rf"^{PUBLIC_KEY_PATTERN}\Z")]
    sig: bytes


class Envelope(Record, frozen=True, rename="camel"):
    payload_type: str
    payload: bytes
    signatures: tuple[Signature]

    @property
    def signer(self) -> str:
        return self.signatures[0].keyid

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.payload).hexdigest()


P = TypeVar("P", bound=Record)


class _Subject(Record, frozen=True):
    name: Name
    digest: dict[Literal["sha256"], Digest]


class SealStatement(
    Record, frozen=True, rename={"schema": "_type", "predicate_type": "predicateType"}
):
    schema: str
    subject: tuple[_Subject]
    predicate_type: str
    predicate: msgspec.Raw

    @property
    def digest(self) -> str | None:
        return self.subject[0].digest.get("sha256")

    def says(self, kind: type[Record]) -> bool:
        return self.predicate_type == _predicate_type(kind)


class Signed(msgspec.Struct, Generic[P], frozen=True):
    signer: str
    claim: P


_STATEMENT = msgspec.json.Decoder(SealStatement)


@cache
def _predicate_type(kind: type[Record]) -> str:
    return f"urn:litmus:1:{kind.__name__.lower()}"


def _signed_bytes(payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    return b"DSSEv1 %d %b %d %b" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE.encode(), len(payload), payload)


def sign(key: SigningKey, subject: str, digest: str, claim: Record) -> Envelope:
    """Seal `claim` about the thing called `subject` that has the SHA-256 `digest`."""
    statement = SealStatement(
        STATEMENT_TYPE,
        (_Subject(subject, {"sha256": digest}),),
        _predicate_type(type(claim)),
        msgspec.Raw(msgspec.json.encode(claim)),
    )
    payload = msgspec.json.encode(statement)
    signature = Signature(key.public, key.sign(_signed_bytes(payload)))
    return Envelope(PAYLOAD_TYPE, payload, (signature,))


def open_envelope(envelope: Envelope, where: str) -> SealStatement:
    """The statement in `envelope`, once its signature holds."""
    signed = signed_by(envelope.signer, envelope.signatures[0].sig, _signed_bytes(envelope.payload))
    if not signed or envelope.payload_type != PAYLOAD_TYPE:
        raise Tampered(f"{where}: the signature does not match. The seal changed after signing.")
    try:
        statement = _STATEMENT.decode(envelope.payload)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"{where}: the seal holds no in-toto statement ({error}).") from None
    if statement.schema != STATEMENT_TYPE:
        raise Unreadable(f"{where}: the seal holds no in-toto statement of version 1.")
    return statement


def read_claim(statement: SealStatement, kind: type[P], where: str) -> P:
    name = kind.__name__.lower()
    if not statement.says(kind):
        raise Tampered(f"{where}: a {name} seal belongs here, and this is another kind.")
    try:
        return msgspec.json.decode(statement.predicate, type=kind)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"{where}: the sealed {name} is malformed ({error}).") from None
