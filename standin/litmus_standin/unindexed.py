"""The gauntlet's facts in a client's conversation, where no message has an index.

A client may put its last summary before or after the messages that came later, and may repeat
old messages beside it. So a summary's facts are taken first, and a fact counts only once.
"""

import re
from collections.abc import Iterable, Iterator

from litmus_conversation.dialects.neutral import Message
from litmus_conversation.search import unescaped
from litmus_suites.sentences import facts
from litmus_suites.sentences import gauntlet as sentences

_NOTED = "Noted: "
_DATE = re.compile(r"\((\d{4}-\d\d-\d\d)\) ")
#: Some clients join messages with nothing between them.
_BETWEEN_LINES = re.compile(r"\n|(?<=\.)(?=\(\d{4}-)")


def known(messages: Iterable[Message]) -> facts.Known:
    lines = sorted(
        _lines(messages), key=lambda line: (line.dated or "", _NOTED not in line.content)
    )
    stated = facts.read_facts(line._replace(source=place) for place, line in enumerate(lines))
    return {about: _once_each(said) for about, said in stated.items()}


def notes(messages: Iterable[Message]) -> list[str]:
    """The lines of a faithful summary."""
    stated = [fact for said in known(messages).values() for fact in said]
    return [_NOTED + sentences.dated(fact.sentence, fact.dated) for fact in stated]


def _lines(messages: Iterable[Message]) -> Iterator[facts.Text]:
    """Each with the last date that was given before it."""
    dated = None
    for message in messages:
        text = unescaped(message.content)
        for line in _BETWEEN_LINES.split(text):
            if found := _DATE.search(line):
                dated = found[1]
            yield facts.Text(0, line, dated)


def _once_each(said: list[facts.Fact]) -> list[facts.Fact]:
    first: dict[tuple[str, str | None], facts.Fact] = {}
    for fact in said:
        first.setdefault((fact.value, fact.dated), fact)
    return list(first.values())
