"""How a generated history is asked about, and what its facts then give as the answer."""

from typing import Literal, NamedTuple

from litmus_suites.sentences.facts import TOPICS, About, Known, pattern

#: What is wanted of a subject: its value now, its value on a day, the day on which it got its
#: value, or how many values it has had.
Wanted = Literal["latest", "as-of", "when", "count"]

#: The hard generator's questions. Each avoids the words in which its fact is stated.
PARAPHRASES: dict[tuple[str, Wanted], tuple[str, ...]] = {
    ("rollback", "latest"): (
        "Which confirmed token undoes a bad release of {subject}?",
        "If {subject} must be reverted, what do I type in?",
    ),
    ("checksum", "latest"): (
        "What fingerprint identifies the {subject} artifact?",
        "Which digest should a download of {subject} match?",
    ),
    ("fallback", "latest"): (
        "Is spilling {subject} over to rented servers ALLOWED or FORBIDDEN these days?",
        "May {subject} now switch to a hosted provider: FORBIDDEN or ALLOWED?",
    ),
    ("region", "latest"): (
        "Where is {subject} hosted these days?",
        "Which data centre runs {subject} at present?",
    ),
    ("region", "as-of"): (
        "Where was {subject} hosted at the end of {date}?",
        "Which data centre ran {subject} when {date} ended?",
    ),
    ("owner", "latest"): (
        "What do I quote to page the people who look after {subject}?",
        "Which pager token wakes whoever maintains {subject}?",
    ),
    ("escalation", "when"): (
        "On which day (YYYY-MM-DD) did we learn how to page {subject}?",
        "When (YYYY-MM-DD) was the pager token of {subject} announced?",
    ),
    ("outage", "count"): (
        "How many times, in digits, has {subject} gone down?",
        "In digits, how many service failures has {subject} had?",
    ),
    ("vault", "latest"): (
        "Which secret number unlocks the safe of {subject}?",
        "What digits open the strongbox of {subject}?",
    ),
}


class Question(NamedTuple):
    about: About
    wanted: Wanted
    date: str = ""


class DerivedAnswer(NamedTuple):
    value: str
    sources: list[int]


def read_question(text: str) -> Question | None:
    """None if no generator words a question so."""
    for name, topic in TOPICS.items():
        for wording in topic.questions:
            if found := pattern(wording).fullmatch(text):
                return Question(About(name, found["subject"]), "latest")
    for (name, wanted), wordings in PARAPHRASES.items():
        for wording in wordings:
            if found := pattern(wording).fullmatch(text):
                date = found.groupdict().get("date", "")
                return Question(About(name, found["subject"]), wanted, date)
    return None


def answer(question: Question, known: Known) -> DerivedAnswer | About:
    """The answer that the known facts give, or what is still missing for one."""
    about = question.about
    said = known.get(about, [])
    if question.wanted == "as-of":
        said = [fact for fact in said if fact.dated and fact.dated <= question.date]
    if not said:
        return about
    last = said[-1]
    if question.wanted == "count":
        count = len({fact.value for fact in said})
        return DerivedAnswer(str(count), sorted({fact.source for fact in said}))
    if question.wanted == "when":
        return DerivedAnswer(last.dated, [last.source]) if last.dated else about
    if (then := TOPICS[about.topic].then) is None:
        return DerivedAnswer(last.value, [last.source])
    onward = answer(Question(About(then, last.value), "latest"), known)
    if isinstance(onward, About):
        return onward
    return DerivedAnswer(onward.value, [last.source, *onward.sources])
