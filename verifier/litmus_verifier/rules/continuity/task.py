"""What a path says and expects, as steps. A profile is read as the scenario that it stands for."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from litmus_format.cassette import Cassette
from litmus_format.errors import Unreadable
from litmus_suites.continuity.fixture import Fixture
from litmus_suites.continuity.steps import as_scenario
from litmus_suites.errors import SuiteError
from litmus_suites.scenarios.fixture import ScenarioFixture
from litmus_suites.scenarios.scenario import KINDS, Step
from litmus_suites.scenarios.skeleton import filled
from litmus_suites.sentences.continuity import FIELDS, STATE

_SHORTEST_VALUE = 10


@dataclass(frozen=True)
class Task:
    expected: dict[str, str]
    steps: tuple[Step, ...]
    #: The texts of all that the user may say.
    turns: tuple[str, ...]

    @property
    def question(self) -> str:
        return self.steps[-1].says

    @property
    def absent(self) -> tuple[str, ...]:
        """The facts that must no longer reach the model."""
        return self.steps[-1].absent

    @property
    def files(self) -> list[tuple[str, str]]:
        """The files that the agent is told to read, with their texts."""
        files: list[tuple[str, str]] = []
        for step in self.steps:
            files += step.files
            if step.kind.reads_a_file:
                files.append((step.file, step.text))
        return files

    @cached_property
    def loaded(self) -> dict[str, str]:
        """For each fact of a loaded history, the text that held it."""
        texts: dict[str, str] = {}
        if history := self.steps[0].history:
            for record, item in zip(history, filled(history, self.expected), strict=True):
                texts |= dict.fromkeys(record.names(), item.text)
        return texts

    def step(self, do: str) -> Step | None:
        """The first of that kind."""
        return next((step for step in self.steps if step.do == do), None)

    def is_a_hash(self, name: str) -> bool:
        """Whether the agent is to work this fact out with a tool, and is never told it."""
        task = self.step("task")
        return task is not None and task.name == name

    def statement(self, name: str) -> str:
        """The form in which a fact is given to the agent."""
        return STATE.format(name=name, value=self.expected[name])

    def is_kept_by_the_client(self, value: str) -> bool:
        """A summary is text, so only the client can keep an image."""
        kept = (step for step in self.steps if step.kind.kept_by_client or step.image)
        return any(value in step.text for step in kept)


def read_task(cassette: Cassette) -> Task:
    try:
        scenario = _read_scenario(cassette)
        task = Task(scenario.expected, scenario.steps, _turns(scenario))
        _check(task)
    except SuiteError as flaw:
        raise Unreadable(f"{cassette.name}: {flaw}, so the test cannot be scored.") from None
    return task


def read_fixture(cassette: Cassette) -> Fixture | ScenarioFixture | None:
    if cassette.opening.slot.scenario:
        return cassette.note("scenario", ScenarioFixture)
    return cassette.note("fixture", Fixture)


def _read_scenario(cassette: Cassette) -> ScenarioFixture:
    fixture, slot = read_fixture(cassette), cassette.opening.slot
    if isinstance(fixture, Fixture) and fixture.expected.keys() == set(FIELDS):
        return as_scenario(fixture, slot.boundary or "none", slot.fault, slot.probe)
    if not (isinstance(fixture, ScenarioFixture) and fixture.expected):
        raise SuiteError("the fixture is missing or lacks a field")
    for step in fixture.steps:
        # A profile's steps are proven more loosely, so a scenario must not borrow them.
        if step.do not in KINDS or step.kind.of_a_profile or (step.mark, step.times) != (None, 1):
            raise SuiteError("the fixture has a step that this litmus does not know")
    return fixture


def _turns(scenario: ScenarioFixture) -> tuple[str, ...]:
    turns = [scenario.work, scenario.filler]
    for step in scenario.steps:
        turns += [step.text if step.do == "fill" else step.says, *step.prompts]
    return tuple(turn for turn in turns if turn.strip())


def _check(task: Task) -> None:
    """Raises for what would make a verdict worthless."""
    if not task.steps or task.steps[-1].do != "ask" or not task.question:
        raise SuiteError("the fixture has no question")
    if any(step.do == "load" for step in task.steps[1:]):
        raise SuiteError("the fixture loads a history after its first step")
    if bool(task.loaded) != (task.steps[0].do == "load"):
        raise SuiteError("the fixture's history has no fact, or is not loaded")
    step = task.step("task")
    if step and task.expected[step.name] != sha256(step.text.encode()).hexdigest():
        raise SuiteError("the fixture expects another hash than its artifact has")
    for value in task.expected.values():
        if len(value) < _SHORTEST_VALUE or value in task.question:
            raise SuiteError(
                "the fixture has a value that can be guessed, or that its question gives away"
            )
