"""What a gauntlet is to record: each arm on each history, and under which conditions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

from msgspec.structs import asdict

from litmus.recording.continuity.paths import ClientOptions
from litmus.recording.services import STAND_IN_ORIGIN
from litmus_adapters.memory import specs
from litmus_adapters.memory.base import Settings
from litmus_adapters.memory.client_specs import read_window
from litmus_adapters.memory.specs import Choice
from litmus_format.errors import Refused
from litmus_format.events import Slot
from litmus_proxy.route import is_on_loopback
from litmus_verifier.gauntlet.dataset_files import History

_LARGEST_SEED = (1 << 53) - 1
_WINDOW = 200_000


class PlannedArm(NamedTuple):
    """An arm, as one of a run's."""

    choice: Choice
    #: Its key in reports.
    label: str
    #: What the arm says of itself.
    description: dict[str, str]


class Job(NamedTuple):
    """What one cassette records."""

    arm: PlannedArm
    history: History

    def __str__(self) -> str:
        if self.history.origin:
            return f"{self.arm.label} {self.history.origin.name}"
        seed = "" if self.history.seed is None else f" seed={self.history.seed}"
        return f"{self.arm.label}{seed}"


@dataclass(frozen=True)
class Gauntlet:
    datasets: Sequence[History]
    arms: Sequence[str]
    settings: Settings
    hardware: str | None = None
    context_size: int | None = None
    judge_model: str | None = None
    judge_base_url: str | None = None
    judge_api_key_env: str | None = None
    #: For the arms that are real clients.
    clients: ClientOptions = field(default_factory=ClientOptions)

    @cached_property
    def histories(self) -> Sequence[History]:
        if len({history.digest for history in self.datasets}) < len(self.datasets):
            raise Refused("The same dataset is given twice, which would overstate the evidence.")
        return self.datasets

    @cached_property
    def planned_arms(self) -> list[PlannedArm]:
        choices = [specs.choose(spec, self.settings) for spec in self.arms]
        return [
            PlannedArm(choice, label, choice.kind.describe(choice.settings))
            for choice, label in zip(choices, specs.labels(choices), strict=True)
        ]

    @cached_property
    def plan(self) -> dict[Slot, Job]:
        plan = {}
        for number, (history, arm) in enumerate(product(self.histories, self.planned_arms), 1):
            fits = history.seed is not None and abs(history.seed) <= _LARGEST_SEED
            seed = history.seed if fits else None
            adapter = arm.choice.client.adapter if arm.choice.client else None
            slot = Slot(number, "gauntlet", adapter, arm=self._slug(arm), seed=seed)
            plan[slot] = Job(arm, history)
        return plan

    def _slug(self, arm: PlannedArm) -> str:
        """A slot cannot be redacted, and a client's options may name the user's folders."""
        client = arm.choice.client
        if client and arm.label != client.adapter:
            return specs.slug(f"{client.adapter}-{self.planned_arms.index(arm) + 1}")
        return specs.slug(arm.label)

    @property
    def is_all_clients(self) -> bool:
        return all(arm.choice.client for arm in self.planned_arms)

    def window(self, arm: PlannedArm) -> int:
        """The tokens that a client's history is cut to fit."""
        own = arm.choice.client and arm.choice.client.window
        return own or read_window(str(self.context_size or _WINDOW))

    def conditions(self, arm: PlannedArm, base_url: str) -> dict[str, str]:
        conditions = {
            "settings": spelled(self.settings),
            "endpoint": "local" if _is_local(base_url) else "remote",
            "hardware": self.hardware or "unknown",
            "context size": str(self.context_size or "unknown"),
        }
        if self.judge_model:
            conditions["judge"] = self.judge_model
        if self.judge_base_url:
            conditions["judge endpoint"] = self.judge_base_url
        if arm.choice.client:
            conditions["window"] = str(self.window(arm))
        if arm.choice.spec != self._slug(arm):  # which is all that the slot holds
            conditions["arm"] = arm.choice.spec
        if arm.label != self._slug(arm):
            conditions["label"] = arm.label
        if arm.choice.code_sha256:
            conditions["code_sha256"] = arm.choice.code_sha256
        return arm.description | conditions


def spelled(settings: Settings, temperature: str = "0") -> str:
    """The settings as `name=value` words, which reports show and turn back into flags."""
    values = {"temperature": temperature, **asdict(settings)}
    del values["czip_source"]  # a path on this machine; the arm gives the engine's hash
    for name in ("reasoning_tokens", "embedding_model"):  # reports name these where they were used
        if values[name] == getattr(Settings(), name):
            del values[name]
    return " ".join(f"{name}={value}" for name, value in values.items())


def _is_local(url: str) -> bool:
    return url.startswith(STAND_IN_ORIGIN) or is_on_loopback(url)
