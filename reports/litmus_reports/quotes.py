"""Recorded text as a report quotes it, and the exact place where a message was cut."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from litmus_conversation.cuts import find_cut
from litmus_conversation.search import Found, layers
from litmus_conversation.threads import Entry

_LONGEST = 500
_NEAR = 120
# A cut's excerpt has at most this much before the cut, and a shorter overlap proves nothing.
_MOST_BEFORE_CUT = 61
_OVERLAP = 40


class Quote(NamedTuple):
    title: str
    #: Its line in the cassette, if it is in a request or an answer.
    line: int | None
    text: str
    #: Set if the text was cut at its end: what stands there in place of the rest.
    after_cut: str | None = None
    remark: str = ""
    #: Where in its message the quoted text was found.
    found: Found | None = None

    @property
    def caption(self) -> str:
        line = f"line {self.line}" if self.line else ""
        details = "; ".join(filter(None, [line, self.remark]))
        return f"{self.title} ({details})" if details else self.title


def quote_found(title: str, line: int | None, found: Found) -> Quote:
    return Quote(title, line, found.excerpt, found=found)


def joined(quotes: list[Quote]) -> list[Quote]:
    """In the order of the recording, with those that are near in one message as one quote."""
    messages = [quote.found.within for quote in quotes if quote.found]

    def rank(quote: Quote) -> tuple[int, int, int]:
        if quote.found is None:
            return quote.line or 0, 0, 0
        return quote.line or 0, messages.index(quote.found.within), quote.found.start

    result: list[Quote] = []
    for quote in sorted(quotes, key=rank):
        earlier = result[-1].found if result else None
        later = quote.found
        if earlier and later and _are_near(earlier, later):
            both = earlier._replace(end=max(earlier.end, later.end))
            result[-1] = quote_found(quote.title, quote.line, both)
        else:
            result.append(quote)
    return result


def _are_near(earlier: Found, later: Found) -> bool:
    return earlier.within == later.within and later.start - earlier.end < _NEAR


def shortened(text: str) -> str:
    text = text.strip()
    if len(text) <= _LONGEST:
        return text
    return f"{text[:_LONGEST]}… ({len(text) - _LONGEST:,} more characters)"


def quote_cut(
    title: str, found: Found, later: Sequence[Entry], others: Iterable[Entry] = ()
) -> Quote | None:
    """Where `later` stops short of the text in `found`. None unless it plainly was cut.

    `others` are the messages that stood beside the original. One of them may begin as it does.
    """
    cut = find_cut(found, later)
    if cut is None:
        return None
    original = found.within
    split = _split_of(cut.excerpt, original)
    if split is None:
        return None
    last_kept = cut.excerpt[split - _OVERLAP : split]
    end = original.index(last_kept) + len(last_kept)
    kept, rest = original[:end], original[end:]
    if _holds(others, kept):
        return None
    # A client that numbers or indents the lines changes a text without cutting it.
    next_line = rest.strip().partition("\n")[0][:_OVERLAP]
    at_a_break = kept.endswith("\n") or rest.startswith(("\n", "\r"))
    if at_a_break and _holds(later, next_line):
        return None
    remark = ""
    if original.count(last_kept) == 1:
        remark = f"cut after {len(kept):,} of {len(original):,} characters"
    return Quote(title, cut.line, cut.excerpt[:split], cut.excerpt[split:], remark)


def _split_of(excerpt: str, original: str) -> int | None:
    """Where in a cut's excerpt the original's text ends."""
    for split in range(_MOST_BEFORE_CUT, _OVERLAP - 1, -1):
        if excerpt[split - _OVERLAP : split] in original:
            return split
    return None


def _holds(entries: Iterable[Entry], text: str) -> bool:
    for entry in entries:
        if any(text in reading for reading in layers(entry.message.content)):
            return True
    return False
