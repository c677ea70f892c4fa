"""The arms that are real clients: how each is set up, and driving it through a history."""

import threading
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from litmus.recording.continuity.client import ClientUnderTest, launch_of, noting_setup
from litmus.recording.continuity.paths import ClientOptions, subject_for
from litmus.recording.gauntlet.plan import Gauntlet
from litmus.recording.options import Options
from litmus.recording.runs import recorded_so_far
from litmus.recording.services import Progress
from litmus.wrapping.base_urls import KEY_VARIABLES
from litmus_adapters.clients import gauntlet, installed
from litmus_adapters.clients.base import Client
from litmus_adapters.errors import ClientError
from litmus_adapters.memory import failures
from litmus_adapters.memory.client_specs import ClientSpec
from litmus_conversation.recorded import read_calls
from litmus_format.errors import Refused
from litmus_format.recorder import Recorder
from litmus_suites.gauntlet.dataset import Dataset
from litmus_suites.gauntlet.grading import AnswerAction

if TYPE_CHECKING:
    from litmus_proxy.proxy import Listener


class ClientFailed(Refused):
    """The client or its provider failed. The run stops, so that no such failure gets a score."""


def subjects_of(plan: Gauntlet, options: Options, progress: Progress) -> dict[str, ClientUnderTest]:
    """By the label of its arm."""
    check_flags(plan, options)
    specs = {arm.label: arm.choice.client for arm in plan.planned_arms if arm.choice.client}
    return {label: _subject(spec, plan.clients, options, progress) for label, spec in specs.items()}


def check_flags(plan: Gauntlet, options: Options) -> None:
    """A run's flag goes to each of its clients, so it must suit them all."""
    specs = [arm.choice.client for arm in plan.planned_arms if arm.choice.client]
    flags = plan.clients
    drivers = {_driver(spec) for spec in specs}
    if not drivers and flags != ClientOptions():
        raise Refused("The --client-… flags are for an arm such as client:adapter=claude-code.")
    if len(drivers) > 1 and (flags.binary or flags.config or flags.version):
        raise Refused(
            "--client-bin, --client-config and --client-version go with one client. Give each "
            "arm its own, as in client:adapter=pi,version=0.73.1,config=KEY=VALUE."
        )
    for spec in specs:
        _endpoint(spec, options)
    sharing = [spec for spec in specs if not (spec.api_key_env or spec.base_url)]
    providers = {_driver(spec).default_base_url for spec in sharing}
    if options.api_key_env and not options.base_url and len(providers) > 1:
        raise Refused(
            "--api-key-env would send one key to several providers. Give each arm its own, "
            "as in client:adapter=pi,api_key_env=NAME."
        )


def _subject(
    spec: ClientSpec, flags: ClientOptions, options: Options, progress: Progress
) -> ClientUnderTest:
    """An arm's own options outrank the run's flags."""
    flags = replace(flags, config=(*flags.config, *spec.config), logins=False)
    if spec.bin or spec.version:
        binary = Path(spec.bin).expanduser() if spec.bin else None
        flags = replace(flags, binary=binary, version=spec.version or None)
    if flags.binary and flags.version:
        raise Refused(f"{spec.adapter} is given both an executable and a version. Give one.")
    if spec.files:
        flags = replace(flags, files=Path(spec.files).expanduser())
    return subject_for(spec.adapter, _endpoint(spec, options), flags, progress)


def _driver(spec: ClientSpec) -> type[Client]:
    driver = installed.load_client(spec.adapter)
    if not driver.abilities.load:
        raise Refused(f"{spec.adapter} cannot be given a history, so it cannot be an arm.")
    return driver


def _endpoint(spec: ClientSpec, options: Options) -> Options:
    """The run's model and key belong to its --base-url, and never follow an arm to another."""
    driver = _driver(spec)
    api = KEY_VARIABLES.get(driver.key_variable, "openai")
    if spec.base_url:
        options = replace(options, base_url=spec.base_url, apis=(), own_key=False)
        options = replace(options, model=None, api_key_env=None)
    elif options.base_url and api not in (options.apis or ["openai"]):
        raise Refused(
            f"{spec.adapter} speaks the {api} API. If --base-url has that, give --api {api}, and "
            "--api openai if it has both. Or give the arm its own endpoint: "
            f"client:adapter={spec.adapter},base_url={driver.default_base_url}"
        )
    key = spec.api_key_env or options.api_key_env
    return replace(options, model=spec.model or options.model, api_key_env=key)


def drive_arm(
    subject: ClientUnderTest,
    dataset: Dataset,
    window: int,
    folders: dict[str, Path],
    listener: "Listener",
    recorder: Recorder,
    timeout: float,
    cancel: threading.Event,
) -> dict[int, AnswerAction]:
    heard = gauntlet.Heard()
    plain = launch_of(subject, folders, listener, recorder, timeout, cancel)
    launch = replace(plain, needs=frozenset(["load"]), tools=False, window=window, log=heard)
    client = subject.driver(launch)
    try:
        with noting_setup(recorder, subject, client, folders):
            return gauntlet.play(
                client, heard, dataset, window, recorder.mark, lambda: _rejection(recorder)
            )
    except ClientError as error:
        cause = str(error)
    except (LookupError, TypeError, AttributeError, StopIteration) as error:
        cause = f"it speaks another protocol ({error!r})"
    if failed := _last_failure(recorder):  # which a client may have retried until the timeout
        cause = f"its last call failed: {failed[1]}"
    cause = cause.replace(subject.api_key or "\0", "[the key]").rstrip(".")
    advice = " Give it a smaller window=TOKENS." if failures.is_too_long(cause) else ""
    raise ClientFailed(f"{recorder.slot.adapter} was not scored: {cause}.{advice}")


def _rejection(recorder: Recorder) -> str | None:
    """Why the last call was turned down for what it held. Raises if it failed otherwise."""
    if (failed := _last_failure(recorder)) and not failures.is_of_the_prompt(*failed):
        raise ClientError(failed[1])
    return failed[1] if failed else None


def _last_failure(recorder: Recorder) -> tuple[int | None, str] | None:
    """The status and the error of the last call, if it failed."""
    calls = read_calls(recorded_so_far(recorder))
    if not calls or calls[-1].answer.finish not in ("error", "cut"):
        return None
    return calls[-1].exchange.status, calls[-1].answer.error or "its reply was cut short"
