"""The default rules, for texts that are quoted from a recording and are no cassette."""

import re
from collections.abc import Collection, Iterator, Sequence

from litmus_format.edits import Edit, merge, placeholder, splice
from litmus_redaction.scanner import RedactionOptions, Scanner

#: A word before or after the ellipsis at which a quotation was cut short.
_CUT = re.compile(rb"([\w!#$%&*+./@~-]{6,200}+)\xe2\x80\xa6|\xe2\x80\xa6([\w!#$%&*+/@~-]{6,200}+)")


class Quotes:
    """Every text is learned before any is redacted, so that a value goes wherever it is quoted."""

    def __init__(self, protected: Collection[str] = ()) -> None:
        self._scanner = Scanner(None, RedactionOptions(), protected)

    def learn(self, pieces: Sequence[str]) -> Sequence[str]:
        encoded = _encoded(pieces)
        for text in {b"".join(encoded), *encoded}:
            self._scanner.learn(text)
        return pieces

    def redact(self, pieces: Sequence[str]) -> list[str]:
        """The pieces of one text. They are searched joined, and each by itself."""
        encoded = _encoded(pieces)
        if len(encoded) > 1:
            encoded = splice(encoded, self._edits(b"".join(encoded)))
        clean = (splice([piece], self._edits(piece))[0] for piece in encoded)
        return [piece.decode(errors="replace") for piece in clean]

    def _edits(self, text: bytes) -> list[Edit]:
        return merge([*self._scanner(text), *self._cut_values(text)])

    def _cut_values(self, text: bytes) -> Iterator[Edit]:
        """What is left of a secret is too short for a rule, but may be known from elsewhere."""
        for word in _CUT.finditer(text) if "…".encode() in text else ():
            side = word.lastindex or 0
            if self._scanner.is_piece_of_a_secret(word[side]):
                yield Edit(*word.span(side), placeholder("key"))


def _encoded(pieces: Sequence[str]) -> list[bytes]:
    """Half a surrogate pair is spelled out, as a report would show it."""
    return [piece.encode(errors="backslashreplace") for piece in pieces]
