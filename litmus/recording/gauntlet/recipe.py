"""The note that says how a gauntlet's cassette was recorded, and running an arm as it says."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack

import msgspec

from litmus_adapters.memory import harness
from litmus_adapters.memory.base import Settings
from litmus_adapters.memory.caller import Caller
from litmus_adapters.memory.chat import ChatModel
from litmus_adapters.memory.parameters import Adaptations
from litmus_adapters.memory.specs import Choice
from litmus_suites.gauntlet.dataset import Dataset
from litmus_suites.gauntlet.grading import AnswerAction

#: Opens a caller of the judge's own endpoint or, given None, of the run's.
Calling = Callable[[str | None], AbstractContextManager[Caller]]


class Recipe(msgspec.Struct, frozen=True):
    """The `recipe` note. No score depends on it; `--resume` and `replay` do."""

    #: The specs of all the run's arms, and which of them this cassette's is.
    arms: tuple[str, ...]
    arm: str
    settings: Settings
    judge_model: str | None
    #: What was known of the models' parameters when the cassette began.
    adaptations: Adaptations
    #: A hash of the digests of all the run's datasets.
    datasets_digest: str
    judge_base_url: str | None = None


def play(
    recipe: Recipe,
    choice: Choice,
    dataset: Dataset,
    model: str,
    calling: Calling,
    mark: harness.Mark,
) -> Adaptations:
    with calling(None) as caller, ExitStack() as stack:
        chat = ChatModel(caller, model, choice.settings)
        try:
            replies = harness.play(choice, dataset, chat, mark)
        finally:
            chat.hang_up()
        if not recipe.judge_model:
            return caller.adaptations
        url = recipe.judge_base_url
        judging = stack.enter_context(calling(url)) if url else caller
        judge = ChatModel(judging, recipe.judge_model, choice.settings)
        harness.judge(dataset, replies, judge, mark)
        return judging.adaptations | caller.adaptations


def judge_a_client(
    recipe: Recipe,
    dataset: Dataset,
    replies: dict[int, AnswerAction],
    calling: Calling,
    mark: harness.Mark,
) -> Adaptations:
    if not recipe.judge_model:
        return {}
    with calling(recipe.judge_base_url) as caller:
        harness.judge(
            dataset, replies, ChatModel(caller, recipe.judge_model, recipe.settings), mark
        )
        return caller.adaptations
