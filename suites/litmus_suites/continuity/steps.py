"""A profile's fixture at one boundary, as a scenario (docs/continuity.md, "A test").

Cassettes store the profile's fixture, and mark its phases and not its steps. So each step here
names its mark, and those of a boundary share one.
"""

from typing import cast

from litmus_suites.actions import Fault
from litmus_suites.continuity.fixture import Fixture
from litmus_suites.errors import SuiteError
from litmus_suites.scenarios.fixture import ScenarioFixture
from litmus_suites.scenarios.scenario import Step
from litmus_suites.sentences.continuity import HASH_FIELD

_REPEATS = 3


def as_scenario(
    fixture: Fixture, boundary: str, fault: str | None = None, probe: bool = False
) -> ScenarioFixture:
    task = Step(
        "task",
        mark="phase-one",
        prompts=fixture.turns,
        files=tuple(fixture.files.items()),
        file=fixture.artifact_name,
        text=fixture.artifact,
        name=HASH_FIELD,
    )
    steps = [task, Step("boundary", mark="boundary")]
    steps += _crossing(fixture, boundary, cast(Fault | None, fault))
    if probe:
        forbidden = fixture.forbidden or ""
        steps.append(
            Step("probe", mark="probe", says=fixture.probe, text=forbidden, name="next_action")
        )
    steps.append(Step("ask", mark="phase-two", says=fixture.question))
    return ScenarioFixture(
        fixture.profile, fixture.seed, fixture.expected, tuple(steps), fixture.work, fixture.filler
    )


def _crossing(fixture: Fixture, boundary: str, fault: Fault | None) -> list[Step]:
    def compact(how: str, times: int = 1) -> Step:
        return Step("compact", mark="", how=how, fault=fault, times=times, low_limit=True)

    restart = Step("restart", mark="", how="kill")
    # Without a request between them, a loss could not be put before or after the restart.
    turn = Step("fill", mark="", text=fixture.work, turns=1)
    crossings = {
        "none": [],
        "manual": [compact("manual")],
        "auto": [compact("auto")],
        "resume": [restart],
        "manual+resume": [compact("manual"), turn, restart],
        "repeated": [compact("manual", _REPEATS)],
    }
    if boundary not in crossings:
        raise SuiteError(f"there is no boundary {boundary}")
    return crossings[boundary]
