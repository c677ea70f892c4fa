"""Whether one call's words turn up in another's prompt, trimmed or wrapped as they may be."""

import re
from collections.abc import Iterable, Iterator

from litmus_conversation.dialects.neutral import Answer, Message
from litmus_conversation.search import layers, unescaped
from litmus_format import jsonio

Run = tuple[bytes, ...]

_WORD = re.compile(r"[\u2e80-\ud7af]|[^\W_]+")
#: Turns each ASCII sign into a space.
_SIGNS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
# Texts are compared by their runs of this many words.
_RUN = 4
# Shorter texts, such as `Done.`, stand in any prompt by chance.
_SHORTEST = 10
# A client may keep only the end of an answer, and throw a long analysis away.
_ENOUGH_RUNS = 30
_ENOUGH_SHARE = 0.4
_FEW_RUNS = 100
_QUOTED_OPENING = 80
_HEADING_WORDS = frozenset(
    {"summary", "recap", "context", "conversation", "chat", "history", "messages"}
    | {"earlier", "previous", "previously", "prior", "so", "far", "to", "date"}
    | {"here", "is", "a", "of", "our", "the"}
)
_STEMS = ("summar", "compact", "condens", "compress", "handoff", "hand-off")
_OPENINGS = ("recap", "tl;dr")


def turns_up(answer: Answer, messages: Iterable[Message], apart_from: Iterable[str] = ()) -> bool:
    """Words that it shares with the texts `apart_from` do not count: they may be from there."""
    messages = list(messages)
    if answer.opaque:
        return any(message.opaque == answer.opaque for message in messages)
    written = written_in(answer).strip()
    if len(written) < _SHORTEST:
        return False
    text = "\n".join(message.text for message in messages)
    other = "\n".join(apart_from)
    if written in text:
        return written not in other
    runs = _runs(written)
    found = _runs_in(text, among=runs)
    if not _is_enough(runs, found):
        return False
    return _is_enough(runs - _runs_in(other, among=runs), found)


def _is_enough(runs: set[Run], found: set[Run]) -> bool:
    needed = min(len(runs) * _ENOUGH_SHARE, _ENOUGH_RUNS)
    return bool(runs) and len(runs & found) >= needed


def is_only(summary: Answer, text: str) -> bool:
    """Whether `text` is the summary, with at most a heading that says so."""
    written = written_in(summary).strip()
    if written not in text:
        return False
    rest = text.replace(written, " ").lower()
    return _HEADING_WORDS.issuperset(_WORD.findall(rest))


def written_in(answer: Answer) -> str:
    """An answer's text. One that fills in a form has its text in a tool's arguments."""
    if answer.text:
        return answer.text
    return "\n".join(text for call in answer.calls for text in argument_texts(call.arguments))


def quotes(quoting: Iterable[Message], history: Iterable[Message]) -> bool:
    """Whether some of `history` stands in `quoting`, as it does in a flattened transcript."""
    readings = [reading for message in quoting for reading in layers(message.content)]
    for message in history:
        opening = message.content.strip()[:_QUOTED_OPENING]
        if len(opening) >= _SHORTEST and any(opening in reading for reading in readings):
            return True
    return False


def speaks_of_a_summary(text: str) -> bool:
    text = text.lower()  # many times quicker than a pattern that ignores case
    if any(stem in text for stem in _STEMS):
        return True
    return any(word in text and re.search(rf"\b{word}", text) for word in _OPENINGS)


def argument_texts(arguments: str) -> Iterator[str]:
    """The strings at any depth of a tool's arguments."""
    value = jsonio.value_of(arguments)
    waiting = [arguments if value is None else value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            waiting += reversed(value.values())
        elif isinstance(value, list):
            waiting += reversed(value)


def _runs(text: str) -> set[Run]:
    words = _words(text)
    return set(zip(*(words[start:] for start in range(_RUN)), strict=False))


def _runs_in(text: str, among: set[Run]) -> set[Run]:
    if len(among) > _FEW_RUNS:
        return among & _runs(text)
    spaced = b" %b " % b" ".join(_words(text))
    return {run for run in among if b" %b " % b" ".join(run) in spaced}


def _words(text: str) -> list[bytes]:
    """What `_WORD` finds. It is slow, so it gets only the stretches that are not ASCII."""
    plain = unescaped(text)
    stretches = plain.encode(errors="replace").translate(_SIGNS).split()
    if plain.isascii():
        return stretches
    words = []
    for stretch in stretches:
        if stretch.isascii():
            words.append(stretch)
        else:
            words += map(str.encode, _WORD.findall(stretch.decode()))
    return words
