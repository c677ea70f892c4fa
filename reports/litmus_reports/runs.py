"""Who recorded each of several runs, with what, and what was taken out of it."""

from litmus_format.keys import fingerprint
from litmus_reports import evidence as wording
from litmus_reports.document import Table
from litmus_reports.membership import is_of
from litmus_verifier.findings import Audit, CassetteFinding, RunFinding

# Enough of a fingerprint to tell the keys of one report apart. The whole ones stand above it.
_SHORT = len("SHA256:") + 8


def runs_table(audit: Audit, most: int) -> Table | None:
    """None for a single run, of which the lines above the table say it all."""
    runs = [run for run in audit.runs if not run.resumed_by]
    if len(runs) < 2:
        return None
    rows = [_row(audit, run) for run in runs[:most]]
    if rest := len(runs[most:]):
        rows.append([f"and {rest:,} more", "", "", ""])
    return Table(["run", "model", "signer", "redacted"], rows)


def _row(audit: Audit, run: RunFinding) -> list[str]:
    cassettes = [cassette for cassette in audit.cassettes if is_of(cassette, run)]
    sources = sorted({_source(cassette) for cassette in cassettes if cassette.source})
    signers = {cassette.signer for cassette in cassettes if cassette.signer}
    if run.signer:
        signers.add(run.signer)
    return [
        run.path,
        "; ".join(sources) or "unknown",
        _fingerprints(signers) or "unsigned",
        _redacted(cassettes, signers),
    ]


def _source(cassette: CassetteFinding) -> str:
    if cassette.stand_in:
        return f"{cassette.stand_in} stand-in"
    return " ".join(filter(None, [cassette.source, cassette.model]))


def _redacted(cassettes: list[CassetteFinding], signers: set[str]) -> str:
    redactors = wording.redactors_of(cassettes)
    if not redactors:
        return "nothing"
    who = "the signer" if redactors == signers else _fingerprints(redactors)
    return f"{wording.redaction(cassettes)}, by {who}"


def _fingerprints(keys: set[str]) -> str:
    return ", ".join(sorted(f"{fingerprint(key)[:_SHORT]}…" for key in keys))
