"""Which messages a request exposes."""

from collections.abc import Sequence

from litmus_verifier.rules.v1.gauntlet import sentences
from litmus_verifier.rules.v1.gauntlet.dataset import Message


def envelope(history: Sequence[Message], index: int) -> str:
    return sentences.message(index, history[index].role, history[index].content)


def shows(texts: Sequence[str], history: Sequence[Message], index: int) -> bool:
    """Whether one of `texts` holds the message, whole and unaltered, in its envelope."""
    if not 0 <= index < len(history):
        return False
    wrapped = envelope(history, index)
    return any(wrapped in text for text in texts)


def notes_citing(texts: Sequence[str], index: int) -> list[str]:
    notes = filter(None, map(sentences.note_in, texts))
    return [note for note in notes if sentences.cites(note, index)]
