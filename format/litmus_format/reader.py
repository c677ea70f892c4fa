"""Reading a cassette, which is the same thing as checking it (docs/format.md, "Checking").

1. The first line names a format that this version reads.
2. Each line is a part, an event or a seal, spelled in the one way, with its own line number.
3. Each part matches its commitment, and each event its hash.
4. Each event refers only to earlier parts and to an exchange that is open (`references`).
5. Each seal's signature holds, and its subject is the head of the chain.
6. The replaced parts are exactly those that redactors sealed.

A file that passes these without a recorder's seal is returned, as incomplete.
"""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO

import msgspec

from litmus_format import events, jsonio, lines, progress
from litmus_format.cassette import Cassette
from litmus_format.errors import Incomplete, Tampered, Unreadable
from litmus_format.events import Part
from litmus_format.limits import DEFAULT_LIMITS, Limits
from litmus_format.lines import Line
from litmus_format.parts import PartsOnDisk
from litmus_format.references import References
from litmus_format.seals import Envelope, Redaction, Result, Signed, open_envelope, read_claim

_LINE = msgspec.json.Decoder(Line)
_EVENT: "msgspec.json.Decoder[events.Event]" = msgspec.json.Decoder(events.Event)
_FORMAT = re.compile(rb'"format": ?(\d{1,9})\b')
_FEW_PARTS = 50
_CHANGED = "The file changed after it was sealed."


def read_cassette(
    file: IO[bytes], name: str, limits: Limits = DEFAULT_LIMITS, on_disk: PartsOnDisk | None = None
) -> Cassette:
    """The cassette in `file`, which error messages call `name`. Its parts may go `on_disk`."""
    return _Reader(name, limits, on_disk).read(file)


class _Reader:
    def __init__(self, name: str, limits: Limits, on_disk: PartsOnDisk | None) -> None:
        self.name = name
        self.limits = limits
        self.head = lines.EMPTY_CHAIN
        self.on_disk = on_disk
        self.in_memory: dict[Part, bytes] = {}
        self.parts = self.in_memory if on_disk is None else on_disk
        self.numbers: dict[Part, Part] = {}
        #: Where in the file the line that is being read starts.
        self.offset = 0
        self.events: list[tuple[int, events.Event]] = []
        self.references = References(name, self.parts, limits)
        self.replacements: dict[Part, str] = {}
        self.sealed_replacements: dict[Part, str] = {}
        self.seal: Signed[Result] | None = None
        self.redactors: list[str] = []

    def read(self, file: IO[bytes]) -> Cassette:
        most = self.limits.body_bytes
        longest = lines.longest_line(most)
        marked = file.readline(8192)
        first = marked.removeprefix(codecs.BOM_UTF8)
        self.offset = len(marked) - len(first)
        self.check_format(first)
        source: Iterator[bytes] = chain([first], iter(partial(file.readline, longest), b""))
        if self.on_disk is not None:
            source = iter(progress.counted(source, self.on_disk.size, f"Checking {self.name}", len))
        unfinished = "has no seal. The recording did not finish, or its seal was removed."
        stored = 0
        for n, raw in enumerate(source, start=1):
            stored += len(raw)
            if len(raw) > most and (len(raw) >= longest or _is_oversized_part(raw, most)):
                raise self.limits.exceeded("body_bytes", self.at(n))
            try:
                line = _LINE.decode(raw)
            except (ValueError, RecursionError) as error:
                jsonio.check_depth(raw, self.limits, self.at(n))
                if raw.isspace() and all(rest.isspace() for rest in source):
                    break
                if not raw.endswith(b"\n") and not (self.seal and self.redactors):
                    unfinished = f"stops in the middle of line {n}. The file was cut short."
                    if self.seal is None:
                        break
                    raise Incomplete(f"{self.name} {unfinished}") from None
                raise self.tampered(n, f"this is not a cassette line ({error})") from None
            if line.n != n:
                raise self.tampered(n, _misplacement(line.n, n, source))
            self.take(line, raw)
            self.offset += len(raw)
            if (spelled := line.encode()) != raw and spelled[:-1] != raw.rstrip(b"\r\n"):
                # Such as a member given twice, which other tools might read the other way.
                raise self.tampered(n, "the line is not spelled as litmus writes it")
        self.references.check_expansion(stored)
        return self.finish(f"{self.name} {unfinished}")

    def check_format(self, first: bytes) -> None:
        """Step 1."""
        version = _FORMAT.search(first)
        if not first:
            cause = "is empty."
        elif 0 in first[:4]:
            cause = "was saved as UTF-16. A cassette is UTF-8: convert it back."
        elif first.startswith(b"version https://git-lfs"):
            cause = "is a Git LFS pointer. Fetch the file with `git lfs pull`."
        elif version and int(version[1]) > events.FORMAT:
            cause = (
                f"has format {int(version[1])}, and this litmus reads up to format "
                f"{events.FORMAT}. Upgrade litmus."
            )
        elif not first.startswith(b'{"n":'):
            jsonio.check_depth(first, self.limits, self.at(1))
            cause = "is not a litmus cassette. For a vcrpy or HAR file, use `litmus import`."
        else:
            return
        raise Unreadable(f"{self.name} {cause}")

    def take(self, line: Line, raw: bytes) -> None:
        """Step 2, and the step for the line's kind."""
        content = (line.text is not None) + (line.base64 is not None)
        is_part = bool(content or line.salt or line.redacted)
        if line.seal and not (is_part or line.event or line.hash):
            self.take_seal(line.n, line.seal)
        elif self.seal or self.redactors:
            raise self.tampered(line.n, "a line was added after the seal")
        elif content == 1 and not (line.event or line.seal):
            self.take_part(line, raw)
        elif line.event and not (is_part or line.seal):
            self.take_event(line)
        else:
            raise self.tampered(line.n, "this is not exactly one of a part, an event and a seal")

    def take_part(self, line: Line, raw: bytes) -> None:
        """Step 3."""
        n, data = line.n, line.content
        if len(data) > self.limits.body_bytes:
            raise self.limits.exceeded("body_bytes", self.at(n))
        try:
            salt, claimed = bytes.fromhex(line.salt), bytes.fromhex(line.hash)
        except ValueError:
            salt = claimed = b""
        # A salt of any other length could borrow bytes from the content, or lend it some.
        if len(salt) != lines.SALT_BYTES or len(claimed) != 32:
            raise self.tampered(n, f"part {n} has a malformed salt or commitment")
        commitment = lines.commit(salt, data)
        if line.redacted:
            self.replacements[n] = commitment.hex()
        elif commitment != claimed:
            raise self.tampered(n, f"part {n} does not match its commitment")
        if self.on_disk is None:
            self.in_memory[n] = data
        else:
            self.on_disk.add(n, data, raw, self.offset, salt, commitment)
        self.references.sizes[n] = len(data)
        self.head = lines.extend(self.head, lines.PART, claimed)

    def take_event(self, line: Line) -> None:
        """Steps 3 and 4."""
        digest = lines.hash_event(line.event)
        if digest.hex() != line.hash:
            jsonio.check_depth(bytes(line.event), self.limits, self.at(line.n))
            raise self.tampered(line.n, "the event does not match its hash")
        try:
            event = _EVENT.decode(line.event)
        except (ValueError, RecursionError) as error:
            jsonio.check_depth(bytes(line.event), self.limits, self.at(line.n))
            raise Unreadable(f"{self.at(line.n)}: the event is malformed ({error}).") from None
        is_long = self.on_disk is not None
        if is_long and type(event) is events.Request and len(event.body) > _FEW_PARTS:
            # A long session names parts a million times. One object for each number will do.
            shared = map(self.numbers.setdefault, event.body, event.body)
            event = msgspec.structs.replace(event, body=tuple(shared))
        self.references.check(line.n, event)
        self.events.append((line.n, event))
        self.head = lines.extend(self.head, lines.EVENT, digest)

    def take_seal(self, n: int, envelope: Envelope) -> None:
        """Step 5. The recorder's seal comes first, then any redactors'."""
        statement = open_envelope(envelope, self.at(n))
        if statement.digest != self.head.hex():
            raise self.tampered(n, "the seal is for other content than the lines above it")
        if self.seal or self.redactors or statement.says(Redaction):
            self.sealed_replacements |= read_claim(statement, Redaction, self.at(n)).replacements
            self.redactors.append(envelope.signer)
        else:
            self.seal = Signed(envelope.signer, read_claim(statement, Result, self.at(n)))

    def finish(self, unfinished: str) -> Cassette:
        """Step 6."""
        opening = self.references.opening
        if opening is None or (self.replacements and not self.seal and not self.redactors):
            raise Incomplete(unfinished)
        if differing := self.replacements.items() ^ self.sealed_replacements.items():
            n = min(differing)[0]
            raise self.tampered(n, f"part {n} is not the replacement that a redactor sealed")
        gaps = self.gaps() if opening.slot.suite == "command" else {}
        if self.seal:
            unfinished = _lacking(self.name, gaps) if gaps else ""
        return Cassette(
            name=self.name,
            limits=self.limits,
            opening=opening,
            digest=self.head.hex(),
            parts=self.parts,
            events=self.events,
            exchanges=self.references.exchanges,
            seal=self.seal,
            redactors=tuple(self.redactors),
            replaced=frozenset(self.replacements),
            unfinished=unfinished or None,
            gaps=tuple(gaps),
        )

    def gaps(self) -> dict[int, int]:
        """How many calls are missing before each of these lines."""
        missing = {}
        for line, event in self.events:
            if type(event) is events.Mark and event.name == events.GAP:
                missing[line] = event.number or 1
        return missing

    def at(self, n: int) -> str:
        return f"{self.name} line {n}"

    def tampered(self, n: int, cause: str) -> Tampered:
        return Tampered(f"{self.at(n)}: {cause}. {_CHANGED}")


def _lacking(name: str, gaps: dict[int, int]) -> str:
    missed = sum(gaps.values())
    calls = "1 call" if missed == 1 else f"{missed:,} calls"
    return f"{name} is incomplete: {calls} could not be stored, the first before line {min(gaps)}."


def _is_oversized_part(raw: bytes, most: int) -> bool:
    """Decoded, a long line could take four times its size in memory."""
    return b'"salt":' in raw[:256] and lines.least_content(raw) > most


def _misplacement(found: int, expected: int, rest: Iterator[bytes]) -> str:
    """Why line `expected` calls itself line `found`, judging by the lines after it."""
    later = [int(number[1]) for number in map(lines.NUMBER.match, rest) if number]
    if later[:1] == [expected + 1]:
        return f"its number was changed to {found}"
    if found < expected or found in later:
        return f"a line was inserted (number {found} occurs twice)"
    if expected in later:
        return f"lines were reordered (line {found} stands here)"
    return f"a line was removed (line {found} follows line {expected - 1})"
