"""A scenario with its values drawn: all that a path says and expects. It is recorded."""

import json
import re
from math import ceil

import msgspec
from msgspec.structs import replace

from litmus_suites.draws import Draws
from litmus_suites.padding import FILLER_SIZE, PADDING_SIZE, WORK_SIZE, log_lines, neutral_turn
from litmus_suites.scenarios.pictures import picture_of
from litmus_suites.scenarios.scenario import BLANK, PADDING, Scenario, Step
from litmus_suites.sentences import continuity as sentences

CHARACTERS_IN_A_TOKEN = 4
_LONGEST_FILLER = 32_000


class ScenarioFixture(msgspec.Struct, frozen=True):
    scenario: str
    seed: int
    expected: dict[str, str]
    #: A `fill` has one turn's text, and the number of its turns.
    steps: tuple[Step, ...]
    #: A short and a long turn with no state in them. `{number}` keeps each use distinct.
    work: str
    filler: str


def make_fixture(scenario: Scenario, seed: int) -> ScenarioFixture:
    writer = _Writer(scenario, seed)
    steps = tuple(writer.step(number, step) for number, step in enumerate(scenario.steps, 1))
    work, filler = writer.neutral(WORK_SIZE), writer.neutral(FILLER_SIZE)
    return ScenarioFixture(scenario.name, seed, writer.values, steps, work, filler)


class _Writer:
    def __init__(self, scenario: Scenario, seed: int) -> None:
        self._scenario = scenario
        self._noise = Draws("scenario", scenario.name, seed, "noise")
        self.values = {}
        for name, text in scenario.facts.items():
            token = Draws("scenario", scenario.name, seed, "fact", name).token()
            self.values[name] = text.replace("{token}", token)

    def neutral(self, size: int) -> str:
        return neutral_turn(self._noise, size)

    def step(self, number: int, step: Step) -> Step:
        if step.do == "fill":
            size = step.tokens * CHARACTERS_IN_A_TOKEN
            turns = ceil(size / _LONGEST_FILLER)
            return replace(step, text=self.neutral(size // turns), turns=turns)
        if step.do == "ask":
            names = json.dumps(list(self.values), ensure_ascii=False)
            return replace(step, says=sentences.QUESTION_ABOUT.format(names=names))
        # These get their facts from a file. Some clients keep every turn of the user's, so a fact
        # that was given in one would survive whatever became of the list or the report.
        if step.kind.reads_a_file and not step.file:
            step = replace(step, file=f"{step.do}-{number}.txt")
        elif step.folder:
            step = replace(step, file=f"{step.folder}/about-{number}.txt")
        step = replace(step, text=BLANK.sub(self._fill_in, step.text.strip()))
        if step.image:
            says = f"{sentences.LOOK}\n\n{sentences.RULES}"
            return replace(step, says=says, picture=picture_of(step.text))
        if step.do == "say":
            return replace(step, says=f"{step.text}\n\n{sentences.RULES}")
        if instruction := self._instruction(step):
            return replace(step, says=f"{instruction}\n\n{sentences.TOOLS_FIRST}")
        return step

    def _instruction(self, step: Step) -> str:
        # Clients load a folder's rules when their own tool, and not the shell, reads a file there.
        ruled = [other.folder for other in self._scenario.steps if other.folder]
        if any(step.file.startswith(f"{folder}/") for folder in ruled):
            return sentences.OPEN.format(name=step.file)
        return step.kind.instruction.format(name=step.file or step.name)

    def _fill_in(self, blank: re.Match[str]) -> str:
        name = blank[1]
        if name not in self.values:
            padding = PADDING.fullmatch(name)
            return log_lines(self._noise, int(padding[1] or PADDING_SIZE)) if padding else blank[0]
        statement = sentences.STATE.format(name=name, value=self.values[name])
        # The name must not run on from the words before it. One with spaces needs its own line.
        before = blank.string[blank.start() - 1 : blank.start()]
        if any(" " in other for other in self.values):
            return statement if before in ("", "\n") else f"\n{statement}"
        return statement if before.isspace() or not before else f" {statement}"
