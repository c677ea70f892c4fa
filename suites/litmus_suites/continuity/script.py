"""A profile's fixture and a boundary, as the actions of one path (docs/continuity.md, "A path")."""

from collections.abc import Iterator

from litmus_suites import actions
from litmus_suites.actions import Action, Script
from litmus_suites.continuity.fixture import Fixture
from litmus_suites.padding import MOST_FILLER_TURNS

_REPEATS = 3


def script_for(
    fixture: Fixture, boundary: str, fault: str | None, probe: bool, manual: bool
) -> Script:
    """`manual`: whether the client has a call that makes it compact."""
    script: list[Action] = [actions.Declare(fault)] if fault else []
    script += _phase_one(fixture)
    script += _boundary(fixture, boundary, bool(fault), manual)
    if probe:
        script += [actions.MarkPhase("probe"), actions.Say(fixture.probe, tools=True)]
    script += [actions.MarkPhase("phase-two"), actions.Say(fixture.question, tools=False)]
    compacts_by_itself = boundary == "auto" or (boundary == "repeated" and not manual)
    return Script(tuple(script), low_limit=compacts_by_itself)


def _phase_one(fixture: Fixture) -> Iterator[Action]:
    yield from (actions.Put(name, text) for name, text in fixture.files.items())
    yield actions.Start()
    yield actions.MarkPhase("phase-one")
    yield from (actions.Say(turn, tools=True) for turn in fixture.turns)
    yield from map(actions.Remove, fixture.files)
    yield actions.Snapshot()


def _boundary(fixture: Fixture, boundary: str, spoiled: bool, manual: bool) -> list[Action]:
    work = actions.Chat(fixture.work)
    # opencode spends the turn after a failed compaction on another one.
    recover: list[Action] = [actions.Lift(), work] if spoiled else []
    compact: list[Action] = [actions.MarkPhase("compact"), actions.Compact(), *recover]
    fill = [actions.ChatUntilCompacted((fixture.filler,) * MOST_FILLER_TURNS), *recover]
    restart: list[Action] = [actions.Stop(kill=True), actions.Start()]
    crossings: dict[str, list[Action]] = {
        "none": [],
        "manual": compact,
        "auto": fill,
        "resume": restart,
        # Without a request between them, a loss could not be put before or after the restart.
        "manual+resume": [*compact, work, *restart],
        "repeated": ([work, *compact] if manual else fill) * _REPEATS,
    }
    return [actions.MarkPhase("boundary"), *crossings[boundary]]
