"""Which cassettes of an audit belong together: as a run, as copies, or as a path and baseline."""

from operator import attrgetter

from litmus_verifier.findings import Audit, CassetteFinding, Pair, RunFinding

_TEST = attrgetter("adapter", "profile", "boundary", "fault", "repetition")


def is_of(cassette: CassetteFinding, run: RunFinding) -> bool:
    folder = cassette.path.rpartition("/")[0] or "."
    if run.shards:
        return folder in run.shards
    return run.path in (cassette.path, folder)


def distinct_paths(audit: Audit) -> list[CassetteFinding]:
    """The sound paths. A run and its copy are one measurement."""
    found: dict[str | None, CassetteFinding] = {}
    for cassette in audit.cassettes:
        if cassette.verdict and not cassette.problem:
            found.setdefault(cassette.digest, cassette)
    return list(found.values())


def pair_of(audit: Audit, path: CassetteFinding) -> Pair | None:
    """The path beside its baseline."""
    for run in audit.runs:
        if is_of(path, run):
            return next((pair for pair in run.pairs if _TEST(pair) == _TEST(path)), None)
    return None
