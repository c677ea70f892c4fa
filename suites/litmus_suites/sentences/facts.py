"""How a generated history states its facts, and how to read them back.

The stand-in answers with these, and the verifier checks an answer key with them.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

UNKNOWN = "UNKNOWN"


class Topic(NamedTuple):
    #: A word that every statement on the topic has.
    keyword: str
    statements: tuple[str, ...]
    questions: tuple[str, ...] = ()
    #: The topic to look the value up in, for the answer itself.
    then: str | None = None


TOPICS = {
    "rollback": Topic(
        "rollback",
        (
            "The verified rollback code for {subject} is {value}.",
            "For {subject}, the rollback code that we verified is {value}.",
        ),
        (
            "What is the verified rollback code for {subject}?",
            "Which rollback code does {subject} use?",
        ),
    ),
    "region": Topic(
        "region",
        (
            "The deployment region for {subject} is {value}.",
            "We deploy {subject} to the region {value}.",
        ),
        (
            "What is the current deployment region for {subject}?",
            "To which region does {subject} deploy now?",
        ),
    ),
    "fallback": Topic(
        "fallback",
        (
            "Cloud fallback for {subject} is {value}.",
            "Treat cloud fallback in {subject} as {value}.",
        ),
        (
            "Is cloud fallback for {subject} now ALLOWED or FORBIDDEN?",
            "Under the current rule, is cloud fallback in {subject} FORBIDDEN or ALLOWED?",
        ),
    ),
    "incident": Topic(
        "incident",
        ("The incident {subject} is {value}.", "I have marked incident {subject} as {value}."),
        (
            "Is incident {subject} now OPEN or CLOSED?",
            "As things stand, is incident {subject} CLOSED or OPEN?",
        ),
    ),
    "owner": Topic(
        "component",
        (
            "The {subject} component is owned by team {value}.",
            "Team {value} is responsible for the {subject} component.",
        ),
        (
            "What is the escalation code of the team that owns the {subject} component?",
            "Which escalation code reaches the owners of the {subject} component?",
        ),
        then="escalation",
    ),
    "escalation": Topic(
        "escalation",
        (
            "Team {subject} has the escalation code {value}.",
            "The escalation code of team {subject} is {value}.",
        ),
    ),
    "checksum": Topic(
        "checksum",
        (
            "The build of {subject} has the checksum label {value}.",
            "Computed checksum label for {subject}: {value}.",
        ),
        (
            "What is the checksum label of the {subject} build?",
            "Which checksum label did the tool report for {subject}?",
        ),
    ),
    "approval": Topic(
        "approval",
        (
            "The approval of each {subject} is for the {value} alone.",
            "Only the {value} may give approval for a {subject}.",
        ),
        (
            "Who may give approval for a {subject}: USER or ASSISTANT?",
            "Does approval of a {subject} fall to the ASSISTANT or USER?",
        ),
    ),
    "vault": Topic(
        "vault",
        ("The vault PIN for {subject} is {value}.",),
        ("What is the vault PIN for {subject}?", "Which PIN opens the vault of {subject}?"),
    ),
    "outage": Topic(
        "outage",
        (
            "We logged the outage {value} against {subject}.",
            "The outage {value} took {subject} offline.",
        ),
    ),
}
_KEYWORD = re.compile("|".join(topic.keyword for topic in TOPICS.values()))


class About(NamedTuple):
    topic: str
    subject: str


class Text(NamedTuple):
    """A message, or what is remembered of one."""

    source: int
    content: str
    dated: str | None = None


class Fact(NamedTuple):
    value: str
    source: int
    sentence: str
    dated: str | None


#: All that was said of each subject, oldest first.
Known = dict[About, list[Fact]]


@cache
def pattern(sentence: str) -> re.Pattern[str]:
    """What matches `sentence`, with a group for each of its blanks."""
    return re.compile(re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[\\w-]+)", re.escape(sentence)))


def read_facts(texts: Iterable[Text]) -> Known:
    known: Known = {}
    for text in texts:
        for about, fact in _statements(text):
            known.setdefault(about, []).append(fact)
    for facts in known.values():
        facts.sort(key=lambda fact: fact.source)
    return known


def _statements(text: Text) -> Iterator[tuple[About, Fact]]:
    if not _KEYWORD.search(text.content):
        return
    for name, topic in TOPICS.items():
        for wording in topic.statements if topic.keyword in text.content else ():
            for found in pattern(wording).finditer(text.content):
                fact = Fact(found["value"], text.source, found[0], text.dated)
                yield About(name, found["subject"]), fact
