"""A run's manifest: the plan, sealed before the first call, and the attempts, sealed at the end."""

import codecs
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec

from litmus_format import jsonio
from litmus_format.errors import CannotWrite, Tampered, Unreadable
from litmus_format.events import FORMAT, READABLE_FORMATS, Digest, Id, Record, Slot, Source, Word
from litmus_format.keys import SigningKey
from litmus_format.limits import Limits
from litmus_format.lines import SUFFIX
from litmus_format.seals import Envelope, open_envelope, read_claim, sign
from litmus_format.textfiles import write_whole

MANIFEST = "manifest.json"
MOST_SHARDS = 10_000


class Attempt(Record, frozen=True):
    """One cassette. An attempt that was never sealed is abandoned, and stays listed."""

    number: int
    slot: int
    digest: Digest
    sealed: bool

    @property
    def file(self) -> str:
        return file_name(self.number)


class Shard(Record, frozen=True):
    """A run's place among the runs that share one plan."""

    number: Annotated[int, msgspec.Meta(ge=1)]
    of: Annotated[int, msgspec.Meta(ge=1, le=MOST_SHARDS)]
    #: A digest of what the shards have in common besides their slots, such as the model.
    conditions: Digest


def share_of(slots: Sequence[Slot], number: int, of: int) -> Sequence[Slot]:
    """One of `of` stretches of a plan. Their lengths differ by one at most."""
    return slots[len(slots) * (number - 1) // of : len(slots) * number // of]


class Plan(Record, frozen=True):
    id: Id
    started: int
    source: Source
    slots: tuple[Slot, ...]
    stand_in: Word | None = None
    #: The plans of the runs that this one resumes, oldest first, and the cassettes it took in.
    predecessors: tuple[Digest, ...] = ()
    inherited: tuple[Attempt, ...] = ()
    shard: Shard | None = None

    @property
    def share(self) -> Sequence[Slot]:
        """The slots that this run is to record."""
        if self.shard is None:
            return self.slots
        return share_of(self.slots, self.shard.number, self.shard.of)

    @property
    def whole(self) -> str:
        """A digest that is the same for all shards of one plan."""
        division = (self.shard.of, self.shard.conditions) if self.shard else None
        common = msgspec.json.encode([self.source, self.stand_in, self.slots, division])
        return hashlib.sha256(common).hexdigest()


class Closing(Record, frozen=True):
    attempts: tuple[Attempt, ...]


class Manifest(msgspec.Struct, frozen=True):
    """A manifest whose seals hold. `attempts` is None if the run never closed."""

    signer: str
    digest: str
    plan: Plan
    attempts: tuple[Attempt, ...] | None


class _Stored(Record, frozen=True):
    format: int
    plan: Envelope
    closing: Envelope | None = None


class _Versioned(msgspec.Struct):
    format: int


def file_name(number: int) -> str:
    return f"{number:02}{SUFFIX}"


def _run_digest(plan: Plan) -> str:
    return hashlib.sha256(plan.id.encode()).hexdigest()


def write_manifest(
    folder: Path, key: SigningKey, plan: Plan, attempts: tuple[Attempt, ...] | None = None
) -> str:
    """Seal the plan, and the attempts once they are known. Returns the plan's digest."""
    sealed = sign(key, "run", _run_digest(plan), plan)
    closing = None if attempts is None else sign(key, "plan", sealed.digest, Closing(attempts))
    text = msgspec.json.format(msgspec.json.encode(_Stored(FORMAT, sealed, closing))) + b"\n"
    try:
        write_whole(folder / MANIFEST, text)
    except OSError as error:
        raise CannotWrite(
            f"Cannot write {folder / MANIFEST}: {error.strerror}. "
            "Free some space or choose another --output."
        ) from None
    return sealed.digest


def read_manifest(data: bytes, name: str, limits: Limits) -> Manifest:
    data = data.removeprefix(codecs.BOM_UTF8)
    jsonio.check_depth(data, limits, name)
    try:
        version = msgspec.json.decode(data, type=_Versioned).format
        if version not in READABLE_FORMATS:
            raise Unreadable(
                f"{name} has format {version}, and this litmus reads up to format {FORMAT}. "
                "Upgrade litmus."
            )
        stored = msgspec.json.decode(data, type=_Stored)
    except (ValueError, RecursionError) as error:
        cause = str(error)
        if not data:
            cause = "it is empty"
        elif 0 in data[:4]:
            cause = "it was saved as UTF-16"
        raise Unreadable(f"{name} is not a litmus manifest: {cause}.") from None
    statement = open_envelope(stored.plan, name)
    plan = read_claim(statement, Plan, name)
    if statement.digest != _run_digest(plan):
        raise Tampered(f"{name}: the plan's seal names another run.")
    if [slot.number for slot in plan.slots] != list(range(1, len(plan.slots) + 1)):
        raise Unreadable(f"{name}: the plan's slots are not numbered from 1, in order.")
    if plan.shard and plan.shard.number > plan.shard.of:
        raise Unreadable(f"{name}: there is no shard {plan.shard.number} of {plan.shard.of}.")
    attempts = None
    if stored.closing:
        statement = open_envelope(stored.closing, name)
        if statement.digest != stored.plan.digest or stored.closing.signer != stored.plan.signer:
            raise Tampered(f"{name}: the list of attempts belongs to another plan or signer.")
        attempts = read_claim(statement, Closing, name).attempts
    return Manifest(stored.plan.signer, stored.plan.digest, plan, attempts)
