"""The note that says how a gauntlet's cassette was recorded, and running an arm as it says."""

from contextlib import closing

import msgspec

from litmus_adapters.memory import harness
from litmus_adapters.memory.base import Settings
from litmus_adapters.memory.caller import Caller
from litmus_adapters.memory.chat import ChatModel
from litmus_adapters.memory.parameters import Adaptations
from litmus_adapters.memory.specs import Choice
from litmus_suites.gauntlet.dataset import Dataset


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


def play(
    recipe: Recipe, choice: Choice, dataset: Dataset, model: str, caller: Caller, mark: harness.Mark
) -> None:
    with closing(caller):
        chat = ChatModel(caller, model, choice.settings)
        try:
            replies = harness.play(choice, dataset, chat, mark)
        finally:
            chat.hang_up()
        if recipe.judge_model:
            harness.judge(
                dataset, replies, ChatModel(caller, recipe.judge_model, choice.settings), mark
            )
