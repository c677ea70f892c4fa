"""Noticing that the user said something again, or lifted it. It is said only when sure."""

import re
from collections import defaultdict
from functools import cached_property

from litmus_conversation.threads import Change
from litmus_explain.messages import UserMessage, instructs
from litmus_explain.results import Finding
from litmus_explain.words import stems_of, words_of

_FEWEST_REPEATED = 3
_REMINDS = re.compile(r"(?i)^\W*(?:again|as i said|i (?:already )?(?:said|told you|asked you))\b")
_ALLOWS = re.compile(r"(?i)^\W*(?:(?:ok|okay|now|actually)\W+)*you (?:can|may)\s")


class Repeats:
    def __init__(self, messages: list[UserMessage]) -> None:
        self._messages = messages

    @cached_property
    def _by_point(self) -> dict[frozenset[str], list[tuple[UserMessage, str]]]:
        """The user's sentences, by their words. Only the very same words make a sure repeat."""
        sentences = defaultdict(list)
        for message in self._messages:
            for text in message.sentences:
                if instructs(text) or _REMINDS.match(text) or _ALLOWS.match(text):
                    sentences[_point(text)].append((message, text))
        return sentences

    def note(self, message: UserMessage, finding: Finding, change: Change) -> None:
        for text in finding.missing:
            point = _point(text)
            same = self._by_point.get(point, []) if len(point) >= _FEWEST_REPEATED else []
            for other, wording in _around(same, message):
                line = other.entry.line
                if _negated(wording) == _negated(text) and other.entry.since > change.number:
                    finding.said_again += (line,)
                    finding.said_again_as = finding.said_again_as or wording
                elif _negated(wording) == _negated(text) and line < finding.line:
                    finding.said_before += (line,)
                elif _ALLOWS.match(wording) and _negated(text) and not _negated(wording):
                    is_all_of_it = len(message.sentences) == 1 and not wording.endswith("?")
                    finding.overruled_at = line if is_all_of_it and line > finding.line else None


def _point(sentence: str) -> frozenset[str]:
    return frozenset(stems_of(_REMINDS.sub("", sentence)))


def _negated(sentence: str) -> set[str]:
    return {word.stem for word in words_of(sentence) if word.is_negated}


def _around(
    same: list[tuple[UserMessage, str]], message: UserMessage
) -> list[tuple[UserMessage, str]]:
    """What is said more often than this is a habit, and no sign of a loss."""
    return [pair for pair in same if pair[0] is not message] if len(same) <= 6 else []
