"""Finding values that a stream delivers a few characters at a time.

Model APIs and client protocols all stream text as string members of successive JSON messages.
Fragments belong together when they have the same member name, and their messages the same
indices and item ids. That rule needs no dialect, so it covers control messages too.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from litmus_format.edits import Edit, Finder, find_escaped, merge, spread

_FRAGMENT = re.compile(
    rb'"(arguments|completion|content|delta|partial_json|reasoning(?:_content)?|refusal|response'
    rb'|text|thinking)"\s*:\s*"([^"\\]*+(?:\\.[^"\\]*+)*+)(?:"|\\?\Z)'
)
_INDEX = re.compile(rb'ndex"\s*:\s*\d+')
_LOGPROBS = re.compile(rb'"logprobs(?:Result)?"\s*:\s*(?=[\[{])')
_NESTING = re.compile(rb'"(?:[^"\\]|\\.)*+"|[\[\]{}]')
_STRAND = re.compile(rb'(?:ndex"\s*:\s*[1-9]\d*|(?:item_id|itemId|partID)"\s*:\s*"[^"]*)')
# Such a message repeats a whole text, which must not be joined to its neighbours.
_WHOLE = re.compile(rb'"(?:type|method)"\s*:\s*"[\w./]*[./](?:done|completed|updated)"')
_CLOSING = re.compile(rb'\{\s*"type"\s*:\s*"response\.(?:completed|done|failed|incomplete)"')
_EVENT_END = re.compile(rb"\n\r?\n|\r\r")

_Fragments = list[tuple[int, bytes]]


def find_in_stream(messages: Sequence[bytes], find: Finder) -> list[Edit]:
    """What `find` sees in the messages or in their joined deltas, by offset in their join.

    A message is a WebSocket frame, a control message, or any run of whole server-sent events.
    """
    edits, offset = [], 0
    for message in messages:
        edits += [
            Edit(offset + start, offset + end, text)
            for start, end, text in find_escaped(message, find)
        ]
        offset += len(message)
    joined = []
    for fragments in _strands(messages):
        texts = [text for _, text in fragments]
        if len(texts) > 1 and (found := find_escaped(b"".join(texts), find)):
            for (base, _), own in zip(fragments, spread(found, map(len, texts)), strict=True):
                joined += [Edit(base + start, base + end, text) for start, end, text in own]
    if joined or edits:
        edits += _without_logprobs(b"".join(messages))
    return merge(joined + edits)


def _without_logprobs(stream: bytes) -> Iterator[Edit]:
    """Log probabilities spell an answer again, token by token and byte by byte."""
    for member in _LOGPROBS.finditer(stream):
        depth = 0
        for token in _NESTING.finditer(stream, member.end()):
            depth += (token[0] in (b"[", b"{")) - (token[0] in (b"]", b"}"))
            if not depth:
                if token.end() - member.end() > 2:
                    yield Edit(member.end(), token.end(), b"null")
                break


def is_closing(message: bytes) -> bool:
    """Whether a WebSocket's message ends its answer, so that no delta can follow."""
    return bool(_CLOSING.match(message))


def joined_texts(messages: Sequence[bytes]) -> list[bytes]:
    """Each streamed text in the messages, still JSON-escaped."""
    return [b"".join(text for _, text in fragments) for fragments in _strands(messages)]


def _strands(messages: Sequence[bytes]) -> list[_Fragments]:
    strands: defaultdict[tuple[bytes, ...], _Fragments] = defaultdict(list)
    offset = 0
    for event in _events(messages):
        if not _is_whole(event):
            labels = _STRAND.findall(event)
            several = labels and event.count(b'"arguments"') > 1
            for fragment in _FRAGMENT.finditer(event):
                if several:  # one event has pieces of several tool calls, each after its index
                    own = _INDEX.findall(event, 0, fragment.start())[-1:]
                    labels = _STRAND.findall(b"".join(own))
                strand = [b"".join(label.split()) for label in labels]
                strands[fragment[1], *strand].append((offset + fragment.start(2), fragment[2]))
        offset += len(event)
    return list(strands.values())


def _is_whole(event: bytes) -> bool:
    return (b'"type"' in event or b'"method"' in event) and bool(_WHOLE.search(event))


def _events(messages: Sequence[bytes]) -> Iterator[bytes]:
    for message in messages:
        start = 0
        # With nothing to tell its events apart, a stream is one strand and needs no splitting.
        if _STRAND.search(message) or _is_whole(message):
            for end in _EVENT_END.finditer(message):
                yield message[start : end.end()]
                start = end.end()
        yield message[start:]
