"""The command that records a path again, and what a stranger needs besides."""

from collections.abc import Iterator, Sequence
from functools import cache

from litmus_conversation.clients import KNOWN
from litmus_reports.document import Block, Command
from litmus_reports.evidence import Verification, reproducing_note
from litmus_reports.labels import client_label
from litmus_verifier.findings import MARK, CassetteFinding
from litmus_verifier.losses import Circumstances


def purpose(path: CassetteFinding) -> str:
    """What its profile or scenario tests. Empty for one that is not built in."""
    description = _description(path.profile or "", bool(path.scenario))
    return f"What {path.profile} tests: {description.rstrip('.')}." if description else ""


def command(path: CassetteFinding, verification: Verification) -> Iterator[Block]:
    if path.circumstances is None:
        return
    task, is_at_hand = path.profile or "", True
    if path.circumstances.has_definition:
        task = verification.place_of(path)
    elif _description(task, bool(path.scenario)) is None:
        task, is_at_hand = f"{task}.toml", False
    yield Command(list(_words(path, path.circumstances, task)))
    client = client_label(path)
    if not path.client_version:
        client += " (version not recorded)"
    yield reproducing_note(path.circumstances, [client], _needs(path, is_at_hand))


def _words(path: CassetteFinding, recorded: Circumstances, task: str) -> Iterator[Sequence[str]]:
    yield "litmus", "record"
    yield "--adapter", path.adapter or ""
    if path.client_version and path.adapter in KNOWN:
        yield "--client-version", path.client_version.removesuffix(MARK)
    for setting in path.client_config:
        if "=" in setting:
            yield "--client-config", setting.removesuffix(MARK)
    if path.client_files:
        yield "--client-files", "DIR"
    if path.scenario:
        yield "--scenario", task
    else:
        yield "--profile", task
        yield "--boundary", path.boundary or "none"
        if path.fault:
            yield "--fault", path.fault
    if recorded.probe:
        yield ("--probe",)
    yield "--seed", str(path.seed or 0)
    yield "--repetitions", "1"
    if recorded.model:
        yield "--model", recorded.model
    if path.stand_in:
        yield "--stand-in", path.stand_in
        return
    if recorded.base_url:
        yield "--base-url", recorded.base_url
    yield ("--allow-live",)


@cache
def _description(name: str, is_scenario: bool) -> str | None:
    """None for a user's own profile or scenario."""
    if is_scenario:
        from litmus_suites.scenarios import library

        return library.built_in(name).description if name in library.BUILT_IN else None
    from litmus_suites.continuity import profile

    return profile.built_in(name).description if name in profile.BUILT_IN else None


def _needs(path: CassetteFinding, is_at_hand: bool) -> Iterator[str]:
    if path.adapter_settings:
        yield f"The adapter set {', '.join(path.adapter_settings)}."
    if path.adapter not in KNOWN:
        yield f"{path.adapter} is not built in: install its adapter, or give its TOML file."
    if path.client_files:
        yield f"DIR holds the files {path.client_files.sha256:.8}. A cassette only names them."
    if not is_at_hand:
        yield f"Ask whoever recorded it for the file that defines {path.profile}."
    if path.stand_in:
        yield "It needs no key and spends no quota."
    else:
        yield "It sends your key or login to a live model, which may answer differently."
