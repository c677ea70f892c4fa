"""A scenario's fixture, as the actions of one path on one client."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from litmus_suites import actions
from litmus_suites.actions import Abilities, Action, Need, Script
from litmus_suites.padding import MOST_FILLER_TURNS
from litmus_suites.scenarios.fixture import ScenarioFixture
from litmus_suites.scenarios.scenario import CROSSINGS, Step

_ABOUT_A_FOLDER = "This folder holds the work in hand.\n"
_SKILL = (
    "---\nname: {name}\ndescription: Use this when the user asks for it by name.\n---\n\n{text}\n"
)


def needs_of(steps: Iterable[Step]) -> Iterator[Need]:
    for step in steps:
        if step.folder:
            yield "folder-rules"
        elif step.how == "mid-turn":
            yield "full-context"
        elif step.do in ("rules", "system", "skill", "todo", "delegate", "revert"):
            yield step.do


def script_for(
    fixture: ScenarioFixture, abilities: Abilities, manual: bool, baseline: bool
) -> Script:
    """`manual`: whether the client has a call that makes it compact."""
    compiler = _Compiler(fixture, abilities, manual)
    script = [*_files_at_the_start(fixture.steps, abilities), actions.Start()]
    for number, step in enumerate(fixture.steps, start=1):
        if not (baseline and step.do in CROSSINGS):
            script += [actions.MarkPhase(step.do, number), *compiler.step(step)]
    # A baseline's client is set up like the path's, so that only the steps differ.
    needs = set(needs_of(fixture.steps))
    if compiler.fakes_a_full_context:
        needs.add("full-context")
    system = "\n\n".join(step.text for step in fixture.steps if step.do == "system")
    return Script(tuple(script), compiler.low_limit, frozenset(needs), system or None)


def _files_at_the_start(steps: Iterable[Step], abilities: Abilities) -> Iterator[Action]:
    """Clients look for their rules and skills when they start."""
    rules = defaultdict(list)
    for step in steps:
        if step.do == "rules":
            rules[f"{step.folder}/{abilities.rules_file}".lstrip("/")].append(step.text)
        elif step.do == "skill":
            file = f"{abilities.skills_folder}/{step.name}/SKILL.md"
            yield actions.Put(file, _SKILL.format(name=step.name, text=step.text))
    for file, texts in rules.items():
        yield actions.Put(file, "\n\n".join(texts) + "\n")


class _Compiler:
    def __init__(self, fixture: ScenarioFixture, abilities: Abilities, manual: bool) -> None:
        self._fixture = fixture
        self._full_context = abilities.full_context
        self._manual = manual
        self._work = actions.Chat(fixture.work)
        #: A compaction that is to come in the middle of the next step.
        self._pending: Step | None = None
        self.low_limit = False
        self.fakes_a_full_context = False

    def step(self, step: Step) -> list[Action]:
        if step.do == "compact":
            return self._compact(step)
        if step.do == "restart":
            return [actions.Stop(kill=step.how == "kill"), actions.Start()]
        if step.do == "revert":
            return [actions.Revert(step.turns)]
        if step.do == "fill":
            return [actions.Chat(step.text)] * step.turns
        if not step.says:
            return [self._work]  # shows whether the client has loaded the rules or the text
        return self._turn(step)

    def _turn(self, step: Step) -> list[Action]:
        compaction, self._pending = self._pending, None
        may_fail = bool(compaction and compaction.fault)
        has_tools = step.do not in ("say", "ask")
        turn: list[Action] = [actions.Say(step.says, has_tools, may_fail)]
        if step.file:
            text = _ABOUT_A_FOLDER if step.do == "rules" else f"{step.text}\n"
            turn = [actions.Put(step.file, text), *turn, actions.Remove(step.file)]
        return [*turn, *self._recover(compaction)] if compaction else turn

    def _compact(self, step: Step) -> list[Action]:
        spoil: list[Action] = [actions.Declare(step.fault)] if step.fault else []
        if step.how == "mid-turn":
            self._pending = step
            self.fakes_a_full_context = True
            return [*spoil, actions.Declare("mid-turn", self._full_context)]
        if step.how == "overflow":
            overflow = actions.ChatUntilCompacted(
                (self._fixture.filler,), may_fail=True, then_ask=self._manual
            )
            return [*spoil, actions.Declare("overflow"), overflow, *self._recover(step)]
        if step.how == "manual" and self._manual:
            return [*spoil, actions.Compact(), *self._recover(step)]
        return [*spoil, *self._automatically(), *self._recover(step)]

    def _automatically(self) -> list[Action]:
        fixture = self._fixture
        if self._full_context is None:
            self.low_limit = True
            return [actions.ChatUntilCompacted((fixture.filler,) * MOST_FILLER_TURNS)]
        # A low limit would also fire during the steps before. The long turn comes first, so that
        # those steps are not among the newest messages, which a client may keep as they are.
        self.fakes_a_full_context = True
        turns = actions.ChatUntilCompacted((fixture.filler, fixture.work, fixture.work))
        return [actions.Declare("full-context", self._full_context), turns]

    def _recover(self, compaction: Step) -> list[Action]:
        # opencode spends the turn after a failed compaction on another one.
        return [actions.Lift(), self._work] if compaction.fault else [actions.Lift()]
