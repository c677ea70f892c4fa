"""What a path expects, whether a profile or a scenario made it."""

from dataclasses import dataclass
from hashlib import sha256

from litmus_format.cassette import Cassette
from litmus_format.errors import Unreadable
from litmus_suites.continuity.fixture import Fixture
from litmus_suites.scenarios.fixture import ScenarioFixture
from litmus_suites.scenarios.scenario import Step
from litmus_suites.sentences.continuity import FIELDS, HASH_FIELD, STATE

_SHORTEST_VALUE = 10
_INCOMPLETE = "is missing or lacks a field"
#: A client keeps these itself, so it need not rely on a summary for them.
_KEPT_BY_THE_CLIENT = ("rules", "system", "skill", "todo")
#: In these the agent is to read `text` from `file`.
_FROM_A_FILE = ("read", "todo", "delegate")


@dataclass(frozen=True)
class Task:
    expected: dict[str, str]
    question: str
    #: The files that the agent is told to read, with their texts.
    files: tuple[tuple[str, str], ...]
    #: One of these two is set.
    profile: Fixture | None = None
    steps: tuple[Step, ...] = ()

    @classmethod
    def of(cls, fixture: Fixture | ScenarioFixture) -> "Task":
        if isinstance(fixture, Fixture):
            return cls(fixture.expected, fixture.question, tuple(fixture.files.items()), fixture)
        files = tuple((step.file, step.text) for step in fixture.steps if step.do in _FROM_A_FILE)
        return cls(fixture.expected, fixture.question, files, steps=fixture.steps)

    @property
    def absent(self) -> tuple[str, ...]:
        """The facts that must no longer reach the model."""
        return self.steps[-1].absent if self.steps else ()

    def statement(self, name: str) -> str:
        """The form in which a fact is given to the agent."""
        return STATE.format(name=name, value=self.expected[name])

    def is_kept_by_the_client(self, value: str) -> bool:
        return any(step.do in _KEPT_BY_THE_CLIENT and value in step.text for step in self.steps)


def read_task(cassette: Cassette) -> Task:
    fixture = read_fixture(cassette)
    flaw = _flaw(fixture) if fixture else _INCOMPLETE
    if flaw or not fixture:
        raise Unreadable(f"{cassette.name}: the fixture {flaw}, so the path cannot be scored.")
    return Task.of(fixture)


def read_fixture(cassette: Cassette) -> Fixture | ScenarioFixture | None:
    if cassette.opening.slot.scenario:
        return cassette.note("scenario", ScenarioFixture)
    return cassette.note("fixture", Fixture)


def _flaw(fixture: Fixture | ScenarioFixture) -> str | None:
    """What would make a verdict by this fixture worthless, if anything does."""
    if not fixture.expected:
        return _INCOMPLETE
    if isinstance(fixture, ScenarioFixture):
        if not fixture.steps or fixture.steps[-1].do != "ask" or not fixture.question:
            return "has no question"
    elif fixture.expected.keys() != set(FIELDS):
        return _INCOMPLETE
    elif fixture.expected[HASH_FIELD] != sha256(fixture.artifact.encode()).hexdigest():
        return "expects another hash than its artifact has"
    values = fixture.expected.values()
    if any(len(value) < _SHORTEST_VALUE or value in fixture.question for value in values):
        return "has a value that can be guessed, or that its question gives away"
    return None
