"""The command that records a path again, and what a stranger needs besides."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from litmus.reports.labels import client_label
from litmus_conversation.clients import KNOWN
from litmus_format.cassette import Cassette
from litmus_format.events import Slot
from litmus_verifier.findings import CassetteFinding


class Recipe(NamedTuple):
    command: list[Sequence[str]]
    #: When, where and with what it was recorded, and what the command needs.
    note: str


def recipe_for(path: CassetteFinding, cassette: Cassette) -> Recipe:
    slot = cassette.opening.slot
    command: list[Sequence[str]] = [("litmus", "record"), ("--adapter", slot.adapter or "")]
    if path.client_version and slot.adapter in KNOWN:
        command.append(("--client-version", path.client_version))
    command += [("--client-config", setting) for setting in path.client_config]
    command += [*_task_flags(slot), ("--seed", str(slot.seed or 0)), ("--repetitions", "1")]
    command += _model_flags(cassette)
    return Recipe(command, " ".join([_circumstances(path, cassette), *_needs(cassette)]))


def _task_flags(slot: Slot) -> Iterator[Sequence[str]]:
    task = slot.profile if _is_built_in(slot) else f"{slot.profile}.toml"
    yield "--scenario" if slot.scenario else "--profile", task or ""
    if not slot.scenario:
        yield "--boundary", slot.boundary or "none"
    if slot.fault and not slot.scenario:
        yield "--fault", slot.fault
    if slot.probe:
        yield ("--probe",)


def _model_flags(cassette: Cassette) -> Iterator[Sequence[str]]:
    setup, stand_in = cassette.setup, cassette.opening.stand_in
    if setup.model and not setup.default_model:
        yield "--model", setup.model
    if stand_in:
        yield "--stand-in", stand_in
        return
    if setup.base_url and not setup.subscription:
        yield "--base-url", setup.base_url
    yield ("--allow-live",)


def _is_built_in(slot: Slot) -> bool:
    if slot.scenario:
        from litmus_suites.scenarios import library

        return slot.profile in library.BUILT_IN
    from litmus_suites.continuity import profile

    return slot.profile in profile.BUILT_IN


def _circumstances(path: CassetteFinding, cassette: Cassette) -> str:
    setup = cassette.setup
    client = client_label(path) + ("" if path.client_version else " (version not recorded)")
    recorder = f"litmus {setup.litmus}".strip()
    platform = f" on {setup.platform}" if setup.platform else ""
    return f"Recorded on {_date(cassette.opening.started)} with {client} and {recorder}{platform}."


def _date(seconds: int) -> str:
    try:
        return datetime.fromtimestamp(seconds, UTC).date().isoformat()
    except (OverflowError, OSError, ValueError):
        return "an unknown date"


def _needs(cassette: Cassette) -> Iterator[str]:
    slot = cassette.opening.slot
    if slot.adapter not in KNOWN:
        yield f"{slot.adapter} is not built in: install its adapter, or give its TOML file."
    if not _is_built_in(slot):
        yield f"Ask whoever recorded it for the file that defines {slot.profile}."
    if cassette.opening.stand_in:
        yield "It needs no key and spends no quota."
    else:
        yield "It sends your key or login to a live model, which may answer differently."
