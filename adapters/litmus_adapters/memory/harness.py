"""Putting the probes to one arm. The loop is the same for every arm, and it scores nothing."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Protocol

from litmus_adapters.errors import Cancelled
from litmus_adapters.memory.base import Arm, Model, SearchingArm, Settings
from litmus_adapters.memory.caller import CallFailed
from litmus_adapters.memory.chat import CutOff
from litmus_adapters.memory.controls import Oracle
from litmus_adapters.memory.specs import Choice, crash
from litmus_format.errors import LitmusError
from litmus_suites.gauntlet import exposure
from litmus_suites.gauntlet.dataset import Dataset, Probe
from litmus_suites.gauntlet.grading import AnswerAction, ReadAction, SearchAction, read_action
from litmus_suites.sentences import gauntlet as sentences
from litmus_suites.sentences import judge as judging

RE_ASKS = 2
_RULING_TOKENS = 16
# A memory of more characters than this, in a dataset of more probes, gets a turn of its own. A turn
# that repeats is stored once in the cassette, and read from the provider's cache.
_LONG_MEMORY = 8_000
_FEW_PROBES = 8

Mark = Callable[[str, int | None], None]
Conversation = list[tuple[str, str]]


class WatchedModel(Model, Protocol):
    def after_failure(self) -> bool:
        """Whether the last call got no answer. Raises if the run must stop."""


class _Stopwatch:
    seconds = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        finally:
            self.seconds += time.monotonic() - began


def play(
    choice: Choice, dataset: Dataset, model: WatchedModel, mark: Mark
) -> dict[int, AnswerAction]:
    """The answers, by the probe's number. An arm that cannot be prepared is asked nothing."""
    replies, recalling = {}, _Stopwatch()
    mark("prepare", None)
    began = time.monotonic()
    with (
        tempfile.TemporaryDirectory(prefix="litmus-") as scratch,
        suppress(CallFailed),
        _blaming(choice, model),
        closing(choice.kind(dataset.messages, choice.settings, model, Path(scratch))) as arm,
    ):
        arm.prepare()
        if arm.pack_bytes is not None:
            mark("pack-bytes", arm.pack_bytes)
            mark("pack-milliseconds", round((time.monotonic() - began) * 1000))
        for number, probe in enumerate(dataset.probes):
            mark("probe", number)
            with suppress(CallFailed), _blaming(choice, model):
                with recalling.running():
                    conversation = _opening(arm, probe, dataset)
                if reply := _ask(arm, model, conversation, choice.settings, recalling):
                    replies[number] = reply
        mark("recall-milliseconds", round(recalling.seconds * 1000))
        mark("close", None)
    model.after_failure()
    return replies


def judge(dataset: Dataset, replies: dict[int, AnswerAction], model: Model, mark: Mark) -> None:
    """These calls hold the answer key, so they are made once the arm is closed."""
    for number, reply in replies.items():
        probe = dataset.probes[number]
        mark("judge", number)
        with suppress(CallFailed):
            case = judging.conversation(probe.question, probe.category, probe.answer, reply.answer)
            model(case, _RULING_TOKENS)


def _opening(arm: Arm, probe: Probe, dataset: Dataset) -> Conversation:
    if type(arm) is Oracle:
        arm.sources = probe.evidence
    memory = str(arm.recall(probe.question))
    instructions = sentences.INSTRUCTIONS
    if dataset.is_free_text:
        instructions = sentences.NEUTRAL_INSTRUCTIONS
    if isinstance(arm, SearchingArm):
        instructions += f"\n{sentences.TOOLS.format(budget=arm.settings.tool_budget)}"
    if exposure.declared([memory]):
        instructions += f"\n{sentences.DECLARED}"
    asking = f"{sentences.QUESTION.format(question=probe.question)}\n{sentences.REMINDER}"
    if probe.asked_on:
        asking = f"{sentences.TODAY.format(date=probe.asked_on)}\n{asking}"
    if len(memory) > _LONG_MEMORY and len(dataset.probes) > _FEW_PROBES:
        turns = [("user", memory), ("assistant", sentences.READY), ("user", asking)]
    else:
        turns = [("user", f"{memory}\n\n{asking}")]
    return [("system", instructions), *turns]


def _ask(
    arm: Arm, model: Model, conversation: Conversation, settings: Settings, recalling: _Stopwatch
) -> AnswerAction | None:
    actions, re_asks = settings.tool_budget, RE_ASKS
    while True:
        text = model(conversation, settings.max_output_tokens)
        if isinstance(text, CutOff):
            return None
        action = read_action(text)
        if (
            isinstance(action, SearchAction | ReadAction)
            and isinstance(arm, SearchingArm)
            and actions
        ):
            actions -= 1
            with recalling.running():
                result = _act(arm, action)
        elif re_asks and (objection := _objection(arm, action, conversation)):
            re_asks -= 1
            result = objection
        else:
            return action if isinstance(action, AnswerAction) else None
        conversation += [("assistant", text), ("user", result)]


def _act(arm: SearchingArm, action: SearchAction | ReadAction) -> str:
    try:
        if isinstance(action, ReadAction):
            return arm.read(action.message)
        hits = arm.search(action.query)
    except ValueError as error:
        return f"That action failed: {error}."
    return "\n".join(sentences.snippet(*hit) for hit in hits) or sentences.NO_MATCH


def _objection(
    arm: Arm, action: SearchAction | ReadAction | AnswerAction | None, conversation: Conversation
) -> str | None:
    """Why the model is to be asked again, if it is."""
    if action is None:
        return sentences.NOT_JSON
    if not isinstance(action, AnswerAction):
        return sentences.NO_ACTIONS
    told = [text for role, text in conversation if role == "user"]
    declared = exposure.declared(told)
    unread = []
    for index in action.evidence:
        is_shown = exposure.shows(told, arm.history, index) or exposure.notes_citing(told, index)
        if not is_shown and index not in declared:
            unread.append(index)
    return sentences.UNREAD.format(indices=unread) if unread else None


@contextmanager
def _blaming(choice: Choice, model: WatchedModel) -> Iterator[None]:
    """Turn an exception in an arm's own code into a failed call, or into a plain error."""
    try:
        yield
    except (LitmusError, Cancelled, CallFailed):
        raise
    except (Exception, SystemExit) as error:  # somebody else's code
        if model.after_failure():  # this is how its SDK reports a rejected prompt
            raise CallFailed(repr(error)) from error
        raise crash(f"The arm {choice.name} raised", error) from error
