"""Regular expressions from a cassette. Anyone may have written them, so RE2 runs them.

It takes linear time, where Python's `re` could be made to backtrack for ever.
"""

from collections.abc import Sequence

from litmus_format.errors import Refused

# RE2's time is the text's length times the program's, for each match.
_LARGEST_PROGRAM = 2000
_MOST_MATCHES = 1000


class RecordedPatterns:
    """Matched as one pattern: run in turn, each could multiply the masks of the one before."""

    def __init__(self, patterns: Sequence[str]) -> None:
        import re2

        options = re2.Options()
        options.log_errors = False
        options.never_capture = True
        try:
            for pattern in patterns:
                re2.compile(pattern.encode(), options)
        except re2.error:
            raise Refused(
                f"The recorded pattern {pattern[:200]!r} cannot run in linear time. "
                "If you trust it, give it yourself: --ignore 're:PATTERN'."
            ) from None
        try:
            self._either = re2.compile("|".join(f"(?:{p})" for p in patterns).encode(), options)
            is_too_large = self._either.programsize > _LARGEST_PROGRAM
        except re2.error:
            is_too_large = True
        if is_too_large:
            raise Refused(
                "The recorded patterns are too large to run. "
                "If you trust them, give them yourself: --ignore 're:PATTERN'."
            )

    def mask(self, text: str, token: str) -> str:
        data, put = text.encode(errors="surrogateescape"), token.encode()
        masked: bytes = self._either.sub(
            lambda found: put if found[0] else b"", data, _MOST_MATCHES
        )
        return masked.decode(errors="surrogateescape")
