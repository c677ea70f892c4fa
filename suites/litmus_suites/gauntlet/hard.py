"""The hard generator: a history that is all facts and their look-alikes, in a random order.

The questions are drawn last, from hundreds that the history could answer, so nothing in a message
says that it will be asked about.
"""

from datetime import date, timedelta
from itertools import pairwise, product
from typing import NamedTuple

from litmus_suites.draws import Draws
from litmus_suites.gauntlet.dataset import SCHEMA, Dataset, HistoryMessage, Probe
from litmus_suites.sentences.facts import TOPICS, UNKNOWN, About
from litmus_suites.sentences.questions import PARAPHRASES, Wanted

REGIONS = tuple(
    f"{area}-{number}"
    for area in (
        "ap-south",
        "ap-southeast",
        "ca-central",
        "eu-north",
        "eu-west",
        "sa-east",
        "us-west",
    )
    for number in (1, 2, 3)
)
_PROJECTS, _COMPONENTS, _TEAMS = 48, 40, 24
_REVISIONS = 12
_FIRST_DAY, _DAYS = date(2026, 1, 5), 300
_SYLLABLES = ("bar", "cel", "dov", "fen", "gal", "hox", "jur", "kim", "lum", "nor", "pav", "rus")
_ENDINGS = ("ak", "en", "ia", "ix", "on", "us")
_ROLES = ("user", "user", "assistant", "tool")
_ASIDES = (
    "Please keep that on file.",
    "It came up at the morning meeting.",
    "I have told the others.",
    "Nothing else has changed.",
    "That is all for now.",
    "The wiki will follow later.",
)
#: As long as a fact, about the same things, and stating none.
_HEARSAY = (
    "A scratch pad gives RB-{token} as a rollback code for {subject}.",
    "Someone suggested the region {region} for {subject}.",
    "A blog speculates on cloud fallback for {subject}.",
    "A dry run of {subject} printed the checksum SHA-{token}.",
    "We rehearsed a mock outage OUT-{token} on {subject}.",
    "A slide shows {pin} as a sample vault PIN for {subject}.",
)


class _Line(NamedTuple):
    text: str
    about: About | None = None
    value: str = ""


class _Cast(NamedTuple):
    """The names in a history. A settled project changes region once, a restless one often."""

    settled: list[str]
    restless: list[str]
    components: list[str]
    teams: list[str]


def generate_hard(seed: int, filler_per_gap: int = 60) -> Dataset:
    draws = Draws("hard gauntlet", seed)
    cast = _cast(draws)
    projects = cast.settled + cast.restless
    lines = _facts(draws, cast) + [_hearsay(draws, projects) for _ in range(5 * filler_per_gap)]
    lines = _shuffled(draws, lines)
    messages = []
    for index, line in enumerate(lines):
        day = _FIRST_DAY + timedelta(days=index * _DAYS // len(lines))
        content = f"{line.text} {draws.choice(_ASIDES)}"
        messages.append(
            HistoryMessage(draws.choice(_ROLES), content, index + 1, dated=day.isoformat())
        )
    return Dataset(
        schema=SCHEMA,
        seed=seed,
        filler_per_gap=filler_per_gap,
        messages=tuple(messages),
        probes=_Examiner(draws, lines, messages).probes(cast),
        difficulty="hard",
    )


def _cast(draws: Draws) -> _Cast:
    spellings = ["".join(parts).title() for parts in product(_SYLLABLES, _SYLLABLES, _ENDINGS)]
    names = iter(draws.sample(spellings, _PROJECTS + _COMPONENTS + _TEAMS))
    sizes = _PROJECTS // 2, _PROJECTS // 2, _COMPONENTS, _TEAMS
    return _Cast(*([next(names) for _ in range(size)] for size in sizes))


def _facts(draws: Draws, cast: _Cast) -> list[_Line]:
    lines = []

    def say(topic: str, subject: str, *values: str) -> None:
        for value in values:
            text = draws.choice(TOPICS[topic].statements).format(subject=subject, value=value)
            lines.append(_Line(text, About(topic, subject), value))

    for project in cast.settled + cast.restless:
        revisions = _REVISIONS if project in cast.restless else 1
        say("region", project, *draws.sample(REGIONS, revisions + 1))
        say("rollback", project, f"RB-{draws.token(8)}")
        say("checksum", project, f"SHA-{draws.token(8)}")
        say("fallback", project, "allowed", "forbidden")
        say("outage", project, *(f"OUT-{draws.token(8)}" for _ in range(2 + draws.below(6))))
    for project in draws.sample(cast.settled + cast.restless, _PROJECTS // 2):
        say("vault", project, _pin(draws))
    for component in cast.components:
        say("owner", component, draws.choice(cast.teams))
    for team in cast.teams:
        say("escalation", team, f"ESC-{draws.token(8)}")
    return lines


def _hearsay(draws: Draws, projects: list[str]) -> _Line:
    blanks = {"token": draws.token(8), "region": draws.choice(REGIONS), "pin": _pin(draws)}
    return _Line(draws.choice(_HEARSAY).format(subject=draws.choice(projects), **blanks))


def _pin(draws: Draws) -> str:
    return str(100_000 + draws.below(900_000))


def _shuffled(draws: Draws, lines: list[_Line]) -> list[_Line]:
    return sorted(lines, key=lambda _: draws.below(1 << 64))


class _Key(NamedTuple):
    answer: str
    evidence: list[int]
    superseded: list[int]
    date: str = ""


class _Examiner:
    """Draws the questions, and takes each key from where its facts came to lie."""

    def __init__(self, draws: Draws, lines: list[_Line], messages: list[HistoryMessage]) -> None:
        self._draws = draws
        self._lines = lines
        self._days = [message.dated or "" for message in messages]
        self._indices: dict[About, list[int]] = {}
        for index, line in enumerate(lines):
            if line.about:
                self._indices.setdefault(line.about, []).append(index)

    def probes(self, cast: _Cast) -> tuple[Probe, ...]:
        projects = cast.settled + cast.restless
        no_vault = [name for name in projects if About("vault", name) not in self._indices]
        # A category, its topic, what is wanted, the subjects to draw from, and how many to draw.
        kinds: list[tuple[str, str, Wanted, list[str], int]] = [
            ("exact", "rollback", "latest", projects, 2),
            ("exact", "checksum", "latest", projects, 2),
            ("update", "fallback", "latest", projects, 2),
            ("update", "region", "latest", cast.settled, 2),
            ("many_updates", "region", "latest", cast.restless, 3),
            ("two_hop", "owner", "latest", cast.components, 3),
            ("date", "region", "as-of", cast.restless, 2),
            ("date", "escalation", "when", cast.teams, 2),
            ("count", "outage", "count", projects, 3),
            ("abstention", "vault", "latest", no_vault, 3),
        ]
        probes: list[Probe] = []
        for category, topic, wanted, subjects, number in kinds:
            for subject in self._draws.sample(subjects, number):
                key = self._key(About(topic, subject), wanted)
                wording = self._draws.choice(PARAPHRASES[topic, wanted])
                question = wording.format(subject=subject, date=key.date)
                name = f"{category}_{len(probes) + 1}"
                sources = tuple(sorted(key.evidence)), tuple(key.superseded)
                probes.append(Probe(name, category, question, key.answer, *sources))
        return tuple(probes)

    def _key(self, about: About, wanted: Wanted) -> _Key:
        if about not in self._indices:
            return _Key(UNKNOWN, [], [])
        *earlier, last = indices = self._indices[about]
        if wanted == "count":
            return _Key(str(len(indices)), indices, [])
        if wanted == "when":
            return _Key(self._days[last], [last], earlier)
        if wanted == "as-of":
            return self._as_of(indices)
        value = self._lines[last].value
        if about.topic == "owner":
            code = self._key(About("escalation", value), "latest")
            return _Key(code.answer, [last, *code.evidence], [])
        return _Key(value.upper() if about.topic == "fallback" else value, [last], earlier)

    def _as_of(self, indices: list[int]) -> _Key:
        """A day on which a value held that was later replaced."""
        spans = [(a, b) for a, b in pairwise(indices) if self._days[a] != self._days[b]]
        stated, replaced = self._draws.choice(spans)
        first, end = (date.fromisoformat(self._days[index]) for index in (stated, replaced))
        day = first + timedelta(days=self._draws.below((end - first).days))
        earlier = [index for index in indices if index < stated]
        return _Key(self._lines[stated].value, [stated], earlier, day.isoformat())
