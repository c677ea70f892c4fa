"""A scenario's fixture, as the actions of one path on one client."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from litmus_suites import actions
from litmus_suites.actions import Abilities, Action, Script
from litmus_suites.padding import MOST_FILLER_TURNS
from litmus_suites.scenarios.fixture import ScenarioFixture
from litmus_suites.scenarios.scenario import Step
from litmus_suites.scenarios.skeleton import filled

_ABOUT_A_FOLDER = "This folder holds the work in hand.\n"
_SKILL = (
    "---\nname: {name}\ndescription: Use this when the user asks for it by name.\n---\n\n{text}\n"
)


def script_for(
    fixture: ScenarioFixture, abilities: Abilities, manual: bool, keeps_a_turn: bool, baseline: bool
) -> Script:
    """`manual`: whether the client has a call that makes it compact.

    `keeps_a_turn`: whether it then leaves its newest turn out of the summary.
    """
    compiler = _Compiler(fixture, abilities, manual, keeps_a_turn)
    script = list(_files_at_the_start(fixture.steps, abilities))
    if (first := fixture.steps[0]).do == "load":
        script.append(actions.Load(tuple(filled(first.history, fixture.expected))))
    script.append(actions.Start())
    for number, step in enumerate(fixture.steps, start=1):
        if baseline and step.kind.is_crossing:
            continue
        if step.mark is None:
            script.append(actions.MarkPhase(step.do, number))
        elif step.mark:
            script.append(actions.MarkPhase(step.mark))
        script += compiler.step(step)
    # A baseline's client is set up like the path's, so that only the steps differ.
    needs = {step.need for step in fixture.steps if step.need}
    if compiler.fakes_a_full_context:
        needs.add("full-context")
    system = "\n\n".join(step.text for step in fixture.steps if step.do == "system")
    return Script(tuple(script), compiler.low_limit, frozenset(needs), system or None)


def _files_at_the_start(steps: Iterable[Step], abilities: Abilities) -> Iterator[Action]:
    """Clients look for their rules and skills when they start."""
    rules = defaultdict(list)
    for step in steps:
        yield from (actions.Put(file, text) for file, text in step.files)
        if step.do == "rules":
            rules[f"{step.folder}/{abilities.rules_file}".lstrip("/")].append(step.text)
        elif step.do == "skill":
            file = f"{abilities.skills_folder}/{step.name}/SKILL.md"
            yield actions.Put(file, _SKILL.format(name=step.name, text=step.text), is_skill=True)
    for file, texts in rules.items():
        yield actions.Put(file, "\n\n".join(texts) + "\n")


class _Compiler:
    def __init__(
        self, fixture: ScenarioFixture, abilities: Abilities, manual: bool, keeps_a_turn: bool
    ) -> None:
        self._fixture = fixture
        self._full_context = abilities.full_context
        self._manual = manual
        self._keeps_a_turn = keeps_a_turn
        self._work = actions.Chat(fixture.work)
        #: A compaction that is to come in the middle of the next step.
        self._pending: Step | None = None
        self.low_limit = False
        self.fakes_a_full_context = False

    def step(self, step: Step) -> list[Action]:
        match step.do:
            case "compact":
                spoil = [actions.Declare(step.fault)] if step.fault else []
                return [*spoil, *self._compact(step) * step.times]
            case "restart":
                return [actions.Stop(kill=step.how == "kill"), actions.Start()]
            case "revert":
                return [actions.Revert(step.turns)]
            case "fill":
                return [actions.Chat(step.text)] * step.turns
            case "task":
                turns = [actions.Say(prompt, tools=True) for prompt in step.prompts]
                removals = [actions.Remove(file) for file, _ in step.files]
                return [*turns, *removals, actions.Snapshot()]
            case "boundary":
                return []
        if step.image:
            return [actions.Show(step.says, step.picture)]
        if not step.says:
            return [self._work]  # shows whether the client has loaded the history, rules or text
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
        if step.how == "mid-turn":
            self._pending = step
            self.fakes_a_full_context = True
            return [actions.Declare("mid-turn", self._full_context)]
        if step.how == "overflow":
            overflow = actions.ChatUntilCompacted(
                (self._fixture.filler,), may_fail=True, then_ask=self._manual
            )
            return [actions.Declare("overflow"), overflow, *self._recover(step)]
        if step.how == "manual" and self._manual:
            return [*self._by_asking(step), *self._recover(step)]
        return [*self._automatically(step), *self._recover(step)]

    def _by_asking(self, step: Step) -> list[Action]:
        asking: list[Action] = []
        if self._keeps_a_turn or step.times > 1:
            asking.append(self._work)  # or there might be nothing new to summarise
        if step.mark == "":
            asking.append(actions.MarkPhase("compact"))
        return [*asking, actions.Compact()]

    def _automatically(self, step: Step) -> list[Action]:
        fixture = self._fixture
        if step.low_limit or self._full_context is None:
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
