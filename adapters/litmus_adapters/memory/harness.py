"""Putting the probes to one arm. The loop is the same for every arm, and it scores nothing."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from litmus_adapters import plugins
from litmus_adapters.errors import Cancelled
from litmus_adapters.memory.base import Arm, Model, SearchingArm, Settings
from litmus_adapters.memory.chat import CallFailed, CutOff
from litmus_format.errors import LitmusError, Refused
from litmus_suites.gauntlet import exposure
from litmus_suites.gauntlet.dataset import Dataset
from litmus_suites.gauntlet.grading import Read, Reply, Search, read_action
from litmus_suites.sentences import gauntlet as sentences

GROUP = "litmus.arms"
RE_ASKS = 2


def load_arm(name: str) -> type[Arm]:
    arm: type[Arm] = plugins.load(GROUP, "arm", name)
    return arm


def play(
    kind: type[Arm],
    dataset: Dataset,
    settings: Settings,
    model: Model,
    mark: Callable[[str, int | None], None],
) -> None:
    """If the arm cannot be prepared, no probe is asked and each counts as wrong."""
    with (
        tempfile.TemporaryDirectory(prefix="litmus-") as scratch,
        _blaming(kind),
        closing(kind(dataset.messages, settings, model, Path(scratch))) as arm,
        suppress(CallFailed),
    ):
        mark("prepare", None)
        began = time.monotonic()
        arm.prepare()
        if arm.pack_bytes is not None:
            mark("pack-bytes", arm.pack_bytes)
            mark("pack-milliseconds", round((time.monotonic() - began) * 1000))
        for number, probe in enumerate(dataset.probes):
            mark("probe", number)
            with suppress(CallFailed):
                _ask(arm, probe.question)


def _ask(arm: Arm, question: str) -> None:
    instructions, actions = sentences.INSTRUCTIONS, 0
    if isinstance(arm, SearchingArm):
        actions = arm.settings.tool_budget
        instructions += f"\n{sentences.TOOLS.format(budget=actions)}"
    asking = sentences.QUESTION.format(question=question)
    opening = f"{arm.recall(question)}\n\n{asking}\n{sentences.REMINDER}"
    conversation = [("system", instructions), ("user", opening)]
    re_asks = RE_ASKS
    while True:
        text = arm.model(conversation, arm.settings.max_output_tokens)
        if isinstance(text, CutOff):
            return
        action = read_action(text)
        if isinstance(action, Search | Read) and isinstance(arm, SearchingArm) and actions:
            actions -= 1
            result = _act(arm, action)
        elif re_asks and (objection := _objection(arm, action, conversation)):
            re_asks -= 1
            result = objection
        else:
            return
        conversation += [("assistant", text), ("user", result)]


def _act(arm: SearchingArm, action: Search | Read) -> str:
    try:
        if isinstance(action, Read):
            return arm.read(action.message)
        hits = arm.search(action.query)
    except ValueError as error:
        return f"That action failed: {error}."
    return "\n".join(sentences.snippet(*hit) for hit in hits) or sentences.NO_MATCH


def _objection(
    arm: Arm, action: Search | Read | Reply | None, conversation: list[tuple[str, str]]
) -> str | None:
    if action is None:
        return sentences.NOT_JSON
    if not isinstance(action, Reply):
        return sentences.NO_ACTIONS
    told = [text for role, text in conversation if role == "user"]
    unread = [
        index
        for index in action.evidence
        if not (exposure.shows(told, arm.history, index) or exposure.notes_citing(told, index))
    ]
    return sentences.UNREAD.format(indices=unread) if unread else None


@contextmanager
def _blaming(kind: type[Arm]) -> Iterator[None]:
    try:
        yield
    except (LitmusError, Cancelled):
        raise
    except Exception as error:  # somebody else's code
        raise Refused(f"The arm {kind.__name__} raised {error!r}.") from error
