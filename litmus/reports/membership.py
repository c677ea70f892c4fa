"""Which run of an audit a cassette belongs to."""

from litmus_verifier.findings import CassetteFinding, RunFinding


def is_of(cassette: CassetteFinding, run: RunFinding) -> bool:
    folder = cassette.path.rpartition("/")[0] or "."
    if run.shards:
        return folder in run.shards
    return run.path in (cassette.path, folder)
