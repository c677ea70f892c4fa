"""Recording the gauntlet: one cassette for each arm on each history."""

import ipaddress
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec.structs import asdict, replace

from litmus.recording.gauntlet_resume import finished_calls
from litmus.recording.interrupted import Interrupted
from litmus.recording.options import Options, base_setup
from litmus.recording.session import STAND_IN_ORIGIN, Progress, open_session
from litmus_adapters.memory import harness
from litmus_adapters.memory.base import SearchingArm, Settings
from litmus_adapters.memory.chat import Chat, Endpoint
from litmus_format.errors import Refused
from litmus_format.events import Slot
from litmus_proxy.route import Route
from litmus_proxy.tap import Tap
from litmus_suites.gauntlet.dataset import Dataset
from litmus_verifier.findings import Audit

_LARGEST_SEED = (1 << 53) - 1


@dataclass(frozen=True)
class Gauntlet:
    datasets: Sequence[Dataset]
    arms: Sequence[str]
    settings: Settings
    hardware: str | None = None
    context_size: int | None = None

    def plan(self) -> dict[Slot, Dataset]:
        for arm in self.arms:
            harness.load_arm(arm).describe(self.settings)
        return {
            Slot(number, "gauntlet", arm=arm, seed=_seed(dataset)): dataset
            for number, (dataset, arm) in enumerate(product(self.datasets, self.arms), start=1)
        }


class Estimate(NamedTuple):
    """What a slot costs at least, and how many calls it can make at most, retries aside."""

    calls: int
    characters: int
    most_calls: int


def estimate(arm_name: str, dataset: Dataset, settings: Settings) -> Estimate:
    """Play the arm against a model that answers at once and writes no note."""
    sizes: list[int] = []

    def model(messages: Sequence[tuple[str, str]], max_tokens: int) -> str:
        sizes.append(sum(len(text) for _, text in messages))
        return '{"answer":""}'

    arm = harness.load_arm(arm_name)
    harness.play(arm, dataset, settings, model, lambda *_: None)
    extra = harness.RE_ASKS + settings.tool_budget * issubclass(arm, SearchingArm)
    return Estimate(len(sizes), sum(sizes), len(sizes) + extra * len(dataset.probes))


def record_arms(
    gauntlet: Gauntlet, options: Options, progress: Progress, resuming: Interrupted | None = None
) -> tuple[Path, Audit]:
    plan, settings = gauntlet.plan(), gauntlet.settings
    endpoint = _endpoint(options, settings)
    setup = replace(base_setup(), model=endpoint.model, base_url=endpoint.base_url)
    finished = finished_calls(resuming, plan, setup, _spelled(settings)) if resuming else {}
    run = options.start_run(list(plan), resuming)

    def record(slot: Slot) -> None:
        def on_call(calls: int) -> None:
            progress.working(f"{slot}: call {calls}")

        route, earlier = Route(endpoint.base_url, divert=session.stand_in), finished.get(slot, {})
        with run.attempt(slot) as recorder:
            recorder.credentials.learn(endpoint.api_key or "")
            recorder.note("setup", setup)
            recorder.note("conditions", _conditions(gauntlet, slot, endpoint.base_url))
            recorder.note("dataset", plan[slot])
            with session.proxy.listen(route, Tap(recorder, budget=session.budget)) as listener:
                chat = Chat(endpoint, listener.base_url, recorder, earlier, session.cancel, on_call)
                with closing(chat):
                    arm = harness.load_arm(slot.arm or "")
                    harness.play(arm, plan[slot], settings, chat, recorder.mark)
            session.check()
            grounded = [probe.grounded for probe in run.seal(recorder).probes]
        progress.finished(f"{sum(grounded)}/{len(grounded)} grounded {slot}")

    with open_session(options, run) as session:
        session.each(record, resuming.unsealed() if resuming else [*plan], options.jobs, progress)
    return run.folder, run.finish()


def _endpoint(options: Options, settings: Settings) -> Endpoint:
    if options.allow_live and not (options.base_url and options.model):
        raise Refused("A live gauntlet needs --base-url (OpenAI-compatible) and --model.")
    return Endpoint(
        (options.base_url or f"{STAND_IN_ORIGIN}/v1").rstrip("/"),
        options.model or "stand-in",
        options.api_key("LITMUS_API_KEY", "CZCG_API_KEY") if options.allow_live else None,
        options.timeout,
        settings.disable_thinking,
    )


def _seed(dataset: Dataset) -> int | None:
    return dataset.seed if dataset.seed is not None and abs(dataset.seed) <= _LARGEST_SEED else None


def _spelled(settings: Settings) -> str:
    values = {"temperature": 0, **asdict(settings)}
    del values["czip_source"]  # a path on this machine; the arm gives the engine's hash
    return " ".join(f"{name}={value}" for name, value in values.items())


def _conditions(gauntlet: Gauntlet, slot: Slot, upstream: str) -> dict[str, str]:
    return {
        "settings": _spelled(gauntlet.settings),
        "endpoint": "local" if _is_local(upstream) else "remote",
        "hardware": gauntlet.hardware or "unknown",
        "context size": str(gauntlet.context_size or "unknown"),
        **harness.load_arm(slot.arm or "").describe(gauntlet.settings),
    }


def _is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost" or url.startswith(STAND_IN_ORIGIN)
