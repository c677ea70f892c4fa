"""Whether a text holds a generated history's fact in other words, as a summary does.

The history's names and values are exact, so the text is read for which values it gives a subject.
A fact is held only if a reader would not have to guess. So the text must put the value with its
subject, give that subject no value that it never had, and show which of several is the current one.
"""

import re
from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import NamedTuple

from litmus_suites.sentences.facts import TOPICS, About, Fact, Known
from litmus_suites.sentences.questions import Question

#: What looks like a value of each topic. The other topics' values are plain words.
_CODES = {
    "rollback": r"rb-\w+",
    "checksum": r"sha-\w{4,}",
    "escalation": r"esc-\w+",
    "outage": r"out-\w{8}",
    "region": r"[a-z]{2}-[a-z]+-\d+",
    "vault": r"\d{4,6}",
}
_WORDS = {
    "fallback": "allowed|forbidden",
    "incident": "open|closed",
    "approval": r"(?:user|assistant)(?!:| said| \w+ed\b)",  # and not as the one who spoke
}
_SYNONYMS = {
    "forbidden": r"\b(?:not (?:allowed|permitted)|disallowed|prohibited)\b",
    "allowed": r"\bpermitted\b",
    "open": r"\bre-?opened\b",
    "closed": r"\bresolved\b",
}
# A bracket around a word or two, such as (unverified), belongs to the statement before it.
_STATEMENT_END = re.compile(r"[.!?]\s|;|\((?![\w-]+(?: [\w-]+)?\))")
_DOUBT = re.compile(
    r"\b(?:un(?:verified|confirmed)|scratch|trial|mock|dry.run|sample|example|made-up|ignor\w+"
    r"|suggest\w+|speculat\w+|wondered|rehears\w+|hearsay|rumou?r|distractor|decoy|near.miss)e?s?\b"
)
_DENIED = re.compile(r"(?:\bnot|n't|\bnever|\bno longer)\W+(?:(?:in|to|at|be|the)\W+)*$")
_PAST = re.compile(
    r"\b(?:was|from|previous\w*|former\w*|earlier|original\w*|initial\w*|old|replac\w+|supersed\w+"
    r"|instead of)\W+(?:(?:in|the|value|region|rule)\W+)*$"
)
_PRESENT = re.compile(r"\b(?:now|current\w*|latest)\W+(?:(?:is|in|region)\W+)*$")
_LISTING = re.compile(r"[^\w>→⇒]{0,9}(?:(?:and|or)\W{1,9})?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
#: How far from a value its markers, and its date, are looked for.
_NEAR, _NEAR_DATE = 40, 400


class _Mention(NamedTuple):
    """A value that the text gives the subject."""

    value: str
    #: Where it is in the text.
    at: int
    #: False if the subject is named only in an earlier line, as in a heading.
    is_beside: bool


def restated_sources(text: str, question: Question, known: Known) -> Iterator[int]:
    """The messages on the question's subject whose facts `text` holds."""
    text = text.lower()
    for word, synonyms in _SYNONYMS.items():
        text = re.sub(synonyms, word, text)
    about = question.about
    said = known.get(about, [])
    mentions = _unrivalled(text, about, known)
    for fact in said:
        is_dated = _is_dated(fact, mentions, text)
        if question.wanted == "count":
            is_held = any(mention.value == fact.value.lower() for mention in mentions)
        elif question.wanted == "latest":
            is_held = is_dated or _current(mentions, text) == {fact.value.lower()}
        else:
            is_held = is_dated
        if is_held:
            yield fact.source
    if said and (then := TOPICS[about.topic].then):
        yield from restated_sources(text, Question(About(then, said[-1].value), "latest"), known)


def _unrivalled(text: str, about: About, known: Known) -> list[_Mention]:
    """The subject's values in the text. None, if it is also given one that it never had."""
    stated = {fact.value.lower() for fact in known.get(about, [])}
    if not any(value in text for value in stated):
        return []
    mentions = list(_mentions(text, about, known))
    # A stray code further down spoils only the mentions that are not beside the subject.
    for chosen in (mentions, [mention for mention in mentions if mention.is_beside]):
        if all(mention.value in stated for mention in chosen):
            return chosen
    return []


def _current(mentions: list[_Mention], text: str) -> set[str]:
    """Those that are called current, or else the last that are not called past."""
    lists: dict[int, set[str]] = {}  # by where each begins; a bare list is in no order
    start = end = 0
    for each in mentions:
        if not (lists and _LISTING.fullmatch(text, end, each.at)):
            start = each.at
        lists.setdefault(start, set()).add(each.value)
        end = each.at + len(each.value)
    present = [at for at in lists if _follows(_PRESENT, text, at)]
    standing = [at for at in lists if not _follows(_PAST, text, at)]
    return {value for at in present or (standing or list(lists))[-1:] for value in lists[at]}


def _is_dated(fact: Fact, mentions: list[_Mention], text: str) -> bool:
    """Only two mentions are read, or a text could try the value with every date."""
    places = [mention.at for mention in mentions if mention.value == fact.value.lower()]
    for at in places[-2:]:
        before = _DATE.findall(text, max(at - _NEAR_DATE, 0), at)
        after = _DATE.findall(text, at, at + _NEAR_DATE)
        if fact.dated in before[-1:] + after[:1]:
            return True
    return False


def _follows(marker: re.Pattern[str], text: str, at: int) -> bool:
    return bool(marker.search(text[max(at - _NEAR, 0) : at]))


def _mentions(text: str, about: About, known: Known) -> Iterator[_Mention]:
    """A value in a statement that names no subject is that of the last subject to be named."""
    names = _names(about.topic, known)
    subject, keyword = about.subject.lower(), TOPICS[about.topic].keyword
    last_named, named_in = "", -1
    for line, start, end in _statements(text):
        found = list(names.finditer(text, start, end))
        runs = [list(run) for _, run in groupby(found, lambda name: name.lastgroup)]
        doubted_from = _doubted_from(text, start, end)
        values = []
        if subjects := [name[0] for name in found if name["subject"]]:
            for pair in zip_longest(runs[::2], runs[1::2], fillvalue=()):
                if any(name[0] == subject for run in pair for name in run):
                    values += [name for run in pair for name in run if name["value"]]
            if text[start - 1 : start] != "(":  # an aside does not change the subject
                last_named, named_in = subjects[-1], line
        elif last_named == subject and (about.topic in _CODES or keyword in text[start:end]):
            values = found
        for value in values:
            if value.start() < doubted_from and not _follows(_DENIED, text, value.start()):
                yield _Mention(value[0], value.start(), bool(subjects) or named_in == line)


def _names(topic: str, known: Known) -> re.Pattern[str]:
    """What matches each subject and each possible value of a topic."""
    own = {about.subject: said for about, said in known.items() if about.topic == topic}
    subjects = "|".join(re.escape(subject.lower()) for subject in own)
    stated = {fact.value for said in own.values() for fact in said}
    stated.update(about.subject for about in known if about.topic == TOPICS[topic].then)
    values = (_CODES | _WORDS).get(topic) or "|".join(re.escape(each.lower()) for each in stated)
    return re.compile(rf"\b(?:(?P<subject>{subjects})(?=(?:e?s)?\b)|(?P<value>{values})\b)")


def _statements(text: str) -> Iterator[tuple[int, int, int]]:
    """The line of each, and where it starts and ends."""
    for number, line in enumerate(re.finditer(".+", text)):
        start = line.start()
        for end in _STATEMENT_END.finditer(text, *line.span()):
            yield number, start, end.start()
            start = end.end()
        yield number, start, line.end()


def _doubted_from(text: str, start: int, end: int) -> int:
    """A word of doubt covers its clause, and the rest of the statement."""
    if doubt := _DOUBT.search(text, start, end):
        return max(text.rfind(",", start, doubt.start()), start)
    return end
