"""Finding values that a stream delivers a few characters at a time.

Model APIs and client protocols all stream text as string members of successive JSON messages.
Fragments belong together when they have the same member name, and their messages the same
indices and item ids. Such a sequence is a *strand*. The rule needs no dialect, so it covers control
messages too.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, repeat

from litmus_format.edits import Edit, Finder, merge, shifted, spread

_MEMBERS = (
    b"arguments completion content delta partial_json reasoning reasoning_content refusal "
    b"response text thinking"
)
# A pattern for each name, since one that opens with a literal is found many times faster.
_FRAGMENTS = {
    b'"%b"' % name: re.compile(rb'"%b"\s*:\s*"([^"\\]*+(?:\\.[^"\\]*+)*+)(?:"|\\?\Z)' % name)
    for name in _MEMBERS.split()
}
_LATER_INDEX = re.compile(rb'ndex"\s*:\s*[1-9]')
_INDEX = re.compile(rb'ndex"\s*:\s*\d+')
_LOGPROBS = re.compile(rb'"logprobs(?:Result)?"\s*:\s*(?=[\[{])')
_NESTING = re.compile(rb'"(?:[^"\\]|\\.)*+"|[\[\]{}]')
_STRAND = re.compile(rb'(?:ndex"\s*:\s*[1-9]\d*|(?:item_id|itemId|partID)"\s*:\s*"[^"]*)')
# Such a message repeats a whole text, which must not be joined to its neighbours.
_WHOLE = re.compile(rb'"(?:type|method)"\s*:\s*"[\w./]*[./](?:done|completed|updated)"')
_CLOSING = re.compile(rb'\{\s*"type"\s*:\s*"response\.(?:completed|done|failed|incomplete)"')
_EVENT_END = re.compile(rb"\n\r?\n|\r\r")

#: Each with the offset of the event in which it was matched.
_Fragments = list[tuple[int, re.Match[bytes]]]


def find_in_stream(messages: Sequence[bytes], find: Finder) -> list[Edit]:
    """What `find` sees in the messages or in their joined deltas, by offset in their join.

    A message is a WebSocket frame, a control message, or any run of whole server-sent events.
    Both come still escaped, so `find` has to look `under_escapes`.
    """
    edits, offset = [], 0
    for message in messages:
        edits += shifted(find(message), offset)
        offset += len(message)
    joined = []
    for fragments in _strands(messages):
        texts = [fragment[1] for _, fragment in fragments]
        if len(texts) > 1 and (found := merge(find(b"".join(texts)))):
            shares = spread(found, map(len, texts))
            for (base, fragment), own in zip(fragments, shares, strict=True):
                joined += shifted(own, base + fragment.start(1))
    # Where both views find a value, the joined one knows better where it ends.
    found_joined = {(edit.start, edit.text) for edit in joined}
    edits = [edit for edit in edits if (edit.start, edit.text) not in found_joined]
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
    return [b"".join(fragment[1] for _, fragment in fragments) for fragments in _strands(messages)]


def _strands(messages: Sequence[bytes]) -> list[_Fragments]:
    strands: defaultdict[tuple[bytes, ...], _Fragments] = defaultdict(list)
    offset = 0
    for message in messages:
        patterns = [(name, pattern) for name, pattern in _FRAGMENTS.items() if name in message]
        events = _events(message) if patterns else ()
        for start, event, labels in events:
            for name, pattern in patterns:
                found = zip(repeat(offset + start), pattern.finditer(event))
                # One event may have pieces of several tool calls, each after its own index.
                if labels and name == b'"arguments"' and event.count(name) > 1:
                    for base, fragment in found:
                        strands[name, *_labels(_index_before(fragment))].append((base, fragment))
                else:
                    strands[name, *labels] += found
        offset += len(message)
    return list(strands.values())


def _events(message: bytes) -> Iterator[tuple[int, bytes, list[bytes]]]:
    """Each event that may hold fragments: where it starts, its bytes, and its strand's labels."""
    cues = (b'"type":', b'"method":', b"item_id", b"itemId", b"partID")
    if not (_LATER_INDEX.search(message) or any(cue in message for cue in cues)):
        yield 0, message, []  # nothing tells its events apart, so they need no splitting
        return
    ends = [end.end() for end in _EVENT_END.finditer(message)]
    for start, end in pairwise([0, *ends, len(message)]):
        if not _WHOLE.search(event := message[start:end]):
            yield start, event, _labels(event)


def _labels(event: bytes) -> list[bytes]:
    return [b"".join(label.split()) for label in _STRAND.findall(event)]


def _index_before(fragment: re.Match[bytes]) -> bytes:
    return b"".join(_INDEX.findall(fragment.string, 0, fragment.start())[-1:])
