"""The stand-in's memory: every labelled fact in a conversation, whatever the words round it."""

import re
from collections.abc import Iterable, Sequence

from litmus_conversation.dialects.neutral import Message
from litmus_conversation.search import unescaped
from litmus_suites.sentences import continuity as sentences

_LONGEST_LABEL = 64
_VALUE = re.compile(r" = `([^`\n]+)`|\b([0-9a-f]{64}) [ *][\w./]")
_NOT_IN_A_LABEL = re.compile(r'(?s).*[`"\\{}=\x00-\x1f]')

#: The words before a value on its line, which end in its label; and the value.
Fact = tuple[str, str]


def facts_in(messages: Iterable[Message]) -> list[Fact]:
    """Each fact once, in the order of its last mention."""
    found: dict[Fact, None] = {}
    for message in messages:
        text = unescaped(message.content)
        for value in _VALUE.finditer(text):
            before = text[max(value.start() - _LONGEST_LABEL, 0) : value.start()]
            label = _NOT_IN_A_LABEL.sub("", before, count=1).strip()
            if value[2]:  # the output of sha256sum
                fact = (sentences.HASH_FIELD, value[2])
            elif label:
                fact = (label, value[1])
            else:
                continue
            found.pop(fact, None)
            found[fact] = None
    return list(found)


def recall(messages: Iterable[Message], names: Sequence[str]) -> dict[str, str]:
    """The latest value of each name. Of the names that a label ends in, the longest counts."""
    longest_first = sorted(names, key=len, reverse=True)
    known = {}
    for words, value in facts_in(messages):
        for name in longest_first:
            if _ends_in(words, name):
                known[name] = value
                break
    return known


def spelled(facts: Iterable[Fact]) -> list[str]:
    return [sentences.STATE.format(name=label, value=value) for label, value in facts]


def _ends_in(words: str, name: str) -> bool:
    if not words.endswith(name):
        return False
    before = words[: -len(name)][-1:]
    return not (before.isalnum() or before == "_")
