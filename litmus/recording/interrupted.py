"""A run that is to be resumed, checked to be the user's own and undamaged."""

import re
from collections.abc import Iterator
from pathlib import Path

from litmus_format.bundles import find
from litmus_format.cassette import Cassette
from litmus_format.credentials import is_secret_name
from litmus_format.errors import BadEvidence, Refused
from litmus_format.events import Slot
from litmus_format.keys import SigningKey
from litmus_format.limits import Limits
from litmus_format.manifest import MANIFEST, Manifest
from litmus_format.notes import Setup
from litmus_format.wire import split_url
from litmus_verifier.cassettes import audit_entry
from litmus_verifier.policy import Policy
from litmus_verifier.runs import CheckedRun, check_run


class Interrupted:
    def __init__(self, path: Path, key: SigningKey, limits: Limits) -> None:
        if not (path / MANIFEST).is_file():
            raise Refused(f"--resume takes a run's folder, and {path} has no {MANIFEST}.")
        folder, policy = find(path, limits)[0], Policy(frozenset([key.public]), limits)
        checked = check_run(
            folder, [audit_entry(entry, policy) for entry in folder.cassettes], policy
        )
        if not (checked.resumable and checked.manifest):
            raise BadEvidence(f"{path} cannot be resumed. {_damage(checked)}")
        if checked.finding.complete:
            raise Refused(f"{path} is complete: there is nothing to resume.")
        self.manifest: Manifest = checked.manifest
        self.entries = folder.cassettes
        self._limits = limits

    def cassettes(self) -> Iterator[Cassette]:
        return (entry.cassette(self._limits) for entry in self.entries)

    def unsealed(self) -> list[Slot]:
        done = {cassette.opening.slot.number for cassette in self.cassettes() if cassette.seal}
        return [slot for slot in self.manifest.plan.share if slot.number not in done]

    def setup_of(self, adapter: str) -> Setup | None:
        return next(self._setups(adapter), None)

    def require_setup(self, now: Setup, adapter: str) -> None:
        """One run measures one thing. Settings are compared, and never taken from a cassette."""
        for setup in self._setups(adapter):
            require_same_setup(setup, now)

    def _setups(self, adapter: str) -> Iterator[Setup]:
        for cassette in self.cassettes():
            if cassette.opening.slot.adapter == adapter and cassette.note_parts("setup"):
                yield cassette.setup


def _damage(run: CheckedRun) -> str:
    for cassette in run.cassettes:
        if cassette.problem and cassette.integrity != "incomplete":
            return cassette.problem
    return next(iter(run.finding.problems), "A cassette is damaged.")


def require_same_setup(earlier: Setup, now: Setup) -> None:
    wanted = comparable(now)
    for flag, before in comparable(earlier).items():
        if before != wanted[flag]:
            raise Refused(
                f"That run had {flag} {before}, not {wanted[flag]}. Resume it the same way."
            )


def comparable(setup: Setup) -> dict[str, object]:
    """What two parts of one run must agree on. A server's port may change, and so may a secret."""
    settings = {}
    for setting in setup.client_config:
        key, _, value = setting.partition("=")
        settings[key.strip()] = "" if is_secret_name(key.strip()) else value
    origin, path, _ = split_url(setup.base_url or "")
    return {
        "--model": None if setup.default_model else setup.model,
        "--base-url": re.sub(r":\d+$", "", origin) + path.rstrip("/") or None,
        "--client-config": settings,
        "--client-files": setup.client_files.sha256 if setup.client_files else None,
        "client version": setup.client_version,
    }
