"""Which messages a request shows the model. The harness and the verifier share these rules."""

from collections.abc import Sequence
from html import escape

from litmus_suites.gauntlet.dataset import HistoryMessage
from litmus_suites.sentences import gauntlet as sentences

# A shorter text, such as "Thanks!", turns up by chance.
_DISTINCTIVE = 24


def envelope(history: Sequence[HistoryMessage], index: int) -> str:
    message = history[index]
    return sentences.message(index, message.role, message.content, message.dated)


def shows(texts: Sequence[str], history: Sequence[HistoryMessage], index: int) -> bool:
    """Whether one of `texts` holds the message, whole and unaltered, in its envelope."""
    if not 0 <= index < len(history):
        return False
    wrapped = envelope(history, index)
    return any(wrapped in text for text in texts)


def handed(texts: Sequence[str], history: Sequence[HistoryMessage], index: int) -> bool:
    """Whether a summariser got the message with its index: in its envelope, or after `[N]`."""
    if not 0 <= index < len(history):
        return False
    content = history[index].content
    spellings = content, escape(content, quote=False)
    labelled = (text for text in texts if f"[{index}] " in text)
    is_quoted = any(spelling in text for text in labelled for spelling in spellings)
    return is_quoted or shows(texts, history, index)


def notes_citing(texts: Sequence[str], index: int) -> list[str]:
    notes = filter(None, map(sentences.note_in, texts))
    return [note for note in notes if sentences.cites(note, index)]


def quotes(texts: Sequence[str], message: HistoryMessage) -> bool:
    """Whether the message's whole text is there, outside the envelopes of messages and snippets."""
    content = message.content.strip()
    if len(content) < _DISTINCTIVE:
        return False
    holding = (text for text in texts if content in text)
    return any(content in loose(text) for text in holding)


def loose(text: str) -> str:
    """What is left of `text` without its whole messages and its snippets."""
    return sentences.SNIPPET.sub("", sentences.MESSAGE.sub("", text))


def declared(texts: Sequence[str]) -> set[int]:
    """The messages that the arm says it made its memories from."""
    lists = [found[1] for text in texts for found in sentences.MEMORY.finditer(text)]
    return {int(index) for listed in lists for index in listed.split(",")}
