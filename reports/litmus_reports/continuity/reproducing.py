"""The command that records a path again, and what a stranger needs besides."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from litmus_conversation.clients import KNOWN
from litmus_format.cassette import Cassette
from litmus_format.events import Slot
from litmus_reports.circumstances import recorded_with
from litmus_reports.labels import client_label
from litmus_verifier.findings import CassetteFinding


class Reproduction(NamedTuple):
    command: list[Sequence[str]]
    #: When, where and with what it was recorded, and what the command needs.
    note: str
    #: What its profile or scenario tests. Empty for one that is not built in.
    purpose: str


def recipe_for(path: CassetteFinding, cassette: Cassette) -> Reproduction:
    slot = cassette.opening.slot
    description = _built_in_description(slot)
    is_built_in = description is not None
    command: list[Sequence[str]] = [("litmus", "record"), ("--adapter", slot.adapter or "")]
    if path.client_version and slot.adapter in KNOWN:
        command.append(("--client-version", path.client_version))
    command += [("--client-config", setting) for setting in path.client_config]
    command += _task_flags(slot, is_built_in)
    command += [("--seed", str(slot.seed or 0)), ("--repetitions", "1")]
    command += _model_flags(cassette)
    note = " ".join([_circumstances(path, cassette), *_needs(cassette, is_built_in)])
    purpose = f"What {slot.profile} tests: {description.rstrip('.')}." if description else ""
    return Reproduction(command, note, purpose)


def _task_flags(slot: Slot, is_built_in: bool) -> Iterator[Sequence[str]]:
    task = slot.profile or ""
    if not is_built_in:
        task += ".toml"
    if slot.scenario:
        yield "--scenario", task
    else:
        yield "--profile", task
        yield "--boundary", slot.boundary or "none"
        if slot.fault:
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


def _built_in_description(slot: Slot) -> str | None:
    """None for a user's own profile or scenario."""
    name = slot.profile or ""
    if slot.scenario:
        from litmus_suites.scenarios import library

        return library.built_in(name).description if name in library.BUILT_IN else None
    from litmus_suites.continuity import profile

    return profile.built_in(name).description if name in profile.BUILT_IN else None


def _circumstances(path: CassetteFinding, cassette: Cassette) -> str:
    client = client_label(path)
    if not path.client_version:
        client += " (version not recorded)"
    return recorded_with(cassette, client)


def _needs(cassette: Cassette, is_built_in: bool) -> Iterator[str]:
    slot = cassette.opening.slot
    if slot.adapter not in KNOWN:
        yield f"{slot.adapter} is not built in: install its adapter, or give its TOML file."
    if not is_built_in:
        yield f"Ask whoever recorded it for the file that defines {slot.profile}."
    if cassette.opening.stand_in:
        yield "It needs no key and spends no quota."
    else:
        yield "It sends your key or login to a live model, which may answer differently."
