"""The JSON records of a session file, each with its line. What is not sound is counted."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, tee

import msgspec

from litmus_conversation.dialects.members import mapping, read_object
from litmus_conversation.dialects.neutral import Payload
from litmus_conversation.text_lines import likeliest_line
from litmus_format.errors import LimitExceeded
from litmus_format.limits import Limits

#: Why something was passed over, as a noun.
DAMAGED = "damaged line"
CUT = "unfinished last record"
DUPLICATE = "duplicate row"
UNKNOWN = "unknown record"
UNTYPED = "unknown block"

#: Signs that a record of an unknown type may change the context: in its type, or a member's name.
_MAY_CHANGE = re.compile(
    r"(?i)compact|summar|context|replac|edit|undo|rewind|rewound|revert|roll|trunc|clear|prun|remov"
    r"|delet|snip|collaps|history|message|content|target|item|handoff"
)

# One JSON document: its first line is a bare brace, or goes on to the list of messages.
_DOCUMENT = re.compile(rb'\s*\{\s*\Z|\s*\{\s*"(?:info|sessionId)"\s*:.*?"messages"\s*:\s*\[')
_PREAMBLE = b"Exporting session"
_MESSAGES = re.compile(rb'"messages"\s*:\s*\[\s*')
_BETWEEN = re.compile(rb"[\s,]*")
_TOKEN = re.compile(rb'"(?:[^"\\\n]++|\\.)*+"|[\[\]{}]')


class _Document(msgspec.Struct):
    messages: list[msgspec.Raw]


_OBJECT_DECODER = msgspec.json.Decoder(Payload)
_DOCUMENT_DECODER = msgspec.json.Decoder(_Document)


class Records:
    """JSON Lines give a record for each line.

    One JSON document gives its members before `messages` as the first record, and then each
    message. Either kind can be iterated over only once.
    """

    def __init__(self, lines: Iterable[bytes], limits: Limits) -> None:
        self.skipped = Counter[str]()
        #: Known once the first record has been read.
        self.is_document = False
        self._lines = iter(lines)
        self._limits = limits
        #: The line of the last unknown record that may have changed the context.
        self.doubtful_at = 0
        #: How many lines of earlier files come before this one's first.
        self.lines_before = 0
        self._records: Iterator[tuple[int, Payload]] | None = None
        #: Of a document: each message as it is written, by its first line.
        self._written: dict[int, bytes] = {}

    def __iter__(self) -> Iterator[tuple[int, Payload]]:
        self._records = self._records or self._open()
        return self._records

    def peek(self, most: int) -> Iterator[Payload]:
        """Its first records, which stay to be read."""
        self._records, ahead = tee(self)
        return (record for _, record in islice(ahead, most))

    def go_on_from(self, earlier: "Records", is_past: Callable[[Payload], bool]) -> None:
        """Put another file's records first, up to one that `is_past`. Lines are counted through."""
        own = iter(self)

        def joined() -> Iterator[tuple[int, Payload]]:
            for line, record in earlier:
                if is_past(record):
                    break
                self.lines_before = line
                yield line, record
            self.skipped += earlier.skipped
            yield from ((self.lines_before + line, record) for line, record in own)

        self._records = joined()

    def line_of_text(self, line: int, text: str) -> int | None:
        """Of a document's message that begins at `line`, the line that has `text`."""
        return likeliest_line(text, enumerate(self._written.get(line, b"").split(b"\n"), line))

    def pass_unknown(self, record: Payload, line: int) -> None:
        self.skipped[UNKNOWN] += 1
        names = [str(record.get("type")), *record]
        for holder in ("payload", "data"):
            names += mapping(record.get(holder))
        if _MAY_CHANGE.search(" ".join(names)):
            self.doubtful_at = line

    def _open(self) -> Iterator[tuple[int, Payload]]:
        for number, line in enumerate(self._lines, start=1):
            line = line.removeprefix(codecs.BOM_UTF8)  # an imported file may have kept its mark
            if not line.strip() or line.startswith(_PREAMBLE):
                continue
            if _DOCUMENT.match(line):
                self.is_document = True
                return self._of_document(line, number)
            return self._of_lines(chain([line], self._lines), number)
        return iter(())

    def _of_lines(self, lines: Iterable[bytes], first: int) -> Iterator[tuple[int, Payload]]:
        for number, line in enumerate(lines, start=first):
            record = self._decode_plain(line) or self._decode(line)
            if record is None and b"\0" in line:
                # A crash leaves NULs where a record was, and the next one follows on that line.
                self.skipped[DAMAGED] += 1
                records = map(self._decode, filter(None, line.split(b"\0")))
                yield from ((number, record) for record in records if record is not None)
            elif record is not None:
                yield number, record
            elif line.strip():
                self.skipped[DAMAGED if line.endswith(b"\n") else CUT] += 1

    def _of_document(self, opening: bytes, line: int) -> Iterator[tuple[int, Payload]]:
        data = bytearray(opening)
        for more in self._lines:
            data += more
        if not (messages := _MESSAGES.search(data)):
            return
        yield line, self._decode(bytes(data[: messages.end()]) + b"]}") or {}
        counted = 0
        for start, end in self._elements(data, messages.end()):
            line += data.count(b"\n", counted, start)
            counted = start
            self._written[line] = bytes(data[start:end])
            if (record := self._decode(self._written[line])) is None:
                self.skipped[DAMAGED] += 1
            else:
                yield line, record

    def _elements(self, data: bytearray, start: int) -> Iterator[tuple[int, int]]:
        try:
            elements = _DOCUMENT_DECODER.decode(data).messages
        except (ValueError, RecursionError):
            yield from self._scan(data, start)
            return
        for element in elements:
            yield start, start + len(element)
            between = _BETWEEN.match(data, start + len(element))
            start = between.end() if between else start

    def _scan(self, data: bytearray, start: int) -> Iterator[tuple[int, int]]:
        """The slow way, for a document that is cut or damaged: by counting brackets."""
        depth = 0
        for token in _TOKEN.finditer(data, start):
            sign = data[token.start()]
            if sign in b"[{":
                start = start if depth else token.start()
                depth += 1
            elif sign in b"]}":
                depth -= 1
                if depth < 0:
                    return
                if depth == 0:
                    yield start, token.end()
        self.skipped[CUT] += 1

    def _decode_plain(self, line: bytes) -> Payload | None:
        """The quick way, for nearly every line: sound, and with too few brackets to be deep."""
        depth = self._limits.json_depth
        if len(line) > 2 * depth and line.count(b"{") + line.count(b"[") > depth:
            return None
        try:
            return _OBJECT_DECODER.decode(line)
        except (ValueError, RecursionError):
            return None

    def _decode(self, data: bytes) -> Payload | None:
        try:
            record = read_object(data, self._limits)
            if record is None and not data.isascii():  # a write may stop inside a character
                text = data.decode(errors="replace").removeprefix("\ufeff")
                record = read_object(text.encode(), self._limits)
        except LimitExceeded:
            return None
        return record
