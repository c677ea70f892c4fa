"""A replay runs what its cassettes name, so it first checks them, and who signed them."""

from dataclasses import dataclass
from pathlib import Path

from litmus_format.bundles import StoredFile, cassettes_at
from litmus_format.errors import Refused
from litmus_format.keys import default_key_path, fingerprint, public_key
from litmus_format.limits import Limits
from litmus_verifier.audit import require_sound
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.policy import Policy


@dataclass(frozen=True)
class Verified:
    """The cassettes under `path`. They are sound, whoever signed them."""

    path: Path
    limits: Limits
    findings: dict[StoredFile, CassetteFinding]

    @property
    def is_gauntlet(self) -> bool:
        return {finding.suite for finding in self.findings.values()} == {"gauntlet"}

    def sealed(self, suite: str) -> dict[StoredFile, CassetteFinding]:
        """Those of one suite that were recorded to their end."""
        found = self.findings.items()
        return {entry: each for entry, each in found if each.signer and each.suite == suite}


def verify_for_replay(path: Path, limits: Limits) -> Verified:
    found = require_sound(path, Policy(limits=limits, needs_results=False))
    by_name = {cassette.path: cassette for cassette in found.cassettes}
    findings = {}
    for entry in cassettes_at(path, limits):
        if entry.name in by_name:  # not so for the original of a run that was resumed
            findings[entry] = by_name[entry.name]
    return Verified(path, limits, findings)


def check_signers(finding: CassetteFinding, policy: Policy, allow_any: bool, runs: str) -> bool:
    """Whether each signer is the user, or is trusted. If not, only `allow_any` lets it through.

    `runs` says in the refusal what a replay would run.
    """
    own = public_key() if default_key_path().exists() else None
    acts = [("recorded", finding.signer or "")]
    acts += [("redacted", key) for key in finding.redactors]
    for act, key in acts:
        is_trusted = policy.trusted is not None and not policy.distrust(finding.path, act, key)
        if key == own or is_trusted:
            continue
        if allow_any:
            return False
        raise Refused(
            f"{finding.path} was {act} by {fingerprint(key)}, which is not your key. "
            f"Replay runs {runs} on this machine: name the key with --trust, or give --allow-tools."
        )
    return True
