"""Which run of an audit a cassette belongs to, and what its baseline there did."""

from operator import attrgetter

from litmus_verifier.findings import Audit, CassetteFinding, RunFinding

_LABELS = attrgetter("adapter", "profile", "boundary", "fault", "repetition")


def is_of(cassette: CassetteFinding, run: RunFinding) -> bool:
    folder = cassette.path.rpartition("/")[0] or "."
    if run.shards:
        return folder in run.shards
    return run.path in (cassette.path, folder)


def baseline_fates(audit: Audit, path: CassetteFinding) -> dict[str, str]:
    """Of each fact that the path got wrong, whether its baseline `kept` or `missed` it."""
    for pair in (pair for run in audit.runs if is_of(path, run) for pair in run.pairs):
        if _LABELS(pair) == _LABELS(path):
            return dict.fromkeys(pair.lost, "kept") | dict.fromkeys(pair.shared, "missed")
    return {}
