"""Who recorded each of several runs, with what, and what was taken out of it."""

from litmus.reports import wording
from litmus.reports.blocks import Table
from litmus.reports.membership import is_of
from litmus_format.keys import fingerprint
from litmus_verifier.findings import Audit, CassetteFinding, RunFinding

# Enough of a fingerprint to tell the keys of one report apart. The whole ones stand above it.
_SHORT = len("SHA256:") + 8


def runs_table(audit: Audit, most: int) -> Table | None:
    runs = [run for run in audit.runs if not run.resumed_by]
    if len(runs) < 2:
        return None
    rows = [_row(run, [c for c in audit.cassettes if is_of(c, run)]) for run in runs[:most]]
    if rest := len(runs[most:]):
        rows.append([f"and {rest:,} more", "", "", ""])
    return Table(["run", "model", "signer", "redacted"], rows)


def _row(run: RunFinding, cassettes: list[CassetteFinding]) -> list[str]:
    sources = sorted({_source(cassette) for cassette in cassettes if cassette.source})
    signers = {run.signer, *(cassette.signer for cassette in cassettes)}
    redacted = "nothing"
    if redactors := {key for cassette in cassettes for key in cassette.redactors}:
        redacted = f"{wording.redaction(cassettes)}, by {_keys({*redactors})}"
    return [run.path, "; ".join(sources) or "unknown", _keys(signers) or "unsigned", redacted]


def _source(cassette: CassetteFinding) -> str:
    if cassette.stand_in:
        return f"{cassette.stand_in} stand-in"
    return " ".join(filter(None, [cassette.source, cassette.model]))


def _keys(keys: set[str | None]) -> str:
    return ", ".join(sorted(f"{fingerprint(key)[:_SHORT]}…" for key in keys if key))
