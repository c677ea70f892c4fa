"""Each path beside its baseline: same client, same values, no boundary."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from litmus_suites.statistics import exact_paired_p, wilson
from litmus_verifier.findings import CassetteFinding, Pair, Rate, Subject

_Paired = tuple[CassetteFinding, CassetteFinding | None]


def subject_of(path: CassetteFinding) -> Subject:
    client = path.adapter, path.client_version, path.client_config
    return Subject(*client, path.model, path.stand_in, path.client_files)


def pair_paths(run: Sequence[CassetteFinding]) -> tuple[Pair, ...]:
    paired = _with_baselines(run)
    return tuple(_pair(path, baseline) for path, baseline in paired if path.boundary != "none")


def pool_rates(runs: Iterable[Sequence[CassetteFinding]]) -> tuple[Rate, ...]:
    groups: defaultdict[Subject, dict[object, list[_Paired]]] = defaultdict(dict)
    seen = set()
    for run in runs:
        for path, baseline in _with_baselines(run):
            if path.digest not in seen:  # a run and its redacted copy are one measurement
                seen.add(path.digest)
                cell = groups[subject_of(path)].setdefault((path.boundary, path.fault), [])
                cell.append((path, baseline))
    return tuple(_rate(cell) for cells in groups.values() for cell in cells.values())


def _with_baselines(run: Sequence[CassetteFinding]) -> Iterator[_Paired]:
    """A baseline is None where it, or the path, is missing or inconclusive."""
    paths = [path for path in run if path.verdict and not path.problem]
    baselines = {}
    for path in paths:
        if path.boundary == "none" and path.verdict != "INCONCLUSIVE":
            baselines[path.adapter, path.profile, path.repetition] = path
    for path in paths:
        if path.boundary == "none" or path.verdict == "INCONCLUSIVE":
            yield path, None
        else:
            yield path, baselines.get((path.adapter, path.profile, path.repetition))


def _pair(path: CassetteFinding, baseline: CassetteFinding | None) -> Pair:
    missed, kept = [], set()
    if baseline:
        missed = [field.name for field in path.fields if not field.exact]
        kept = {field.name for field in baseline.fields if field.exact}
    return Pair(
        path.adapter,
        path.profile,
        path.boundary,
        path.fault,
        path.repetition,
        conclusive=baseline is not None,
        lost=tuple(name for name in missed if name in kept),
        shared=tuple(name for name in missed if name not in kept),
    )


def _rate(cell: list[_Paired]) -> Rate:
    first = cell[0][0]
    verdicts = Counter(path.verdict for path, _ in cell)
    outcomes = Counter((baseline.verdict, path.verdict) for path, baseline in cell if baseline)
    lossy = sum(bool(_pair(path, baseline).lost) for path, baseline in cell)
    return Rate(
        subject_of(first),
        first.boundary,
        first.fault,
        passed=verdicts["PASS"],
        failed=verdicts["FAIL"],
        inconclusive=verdicts["INCONCLUSIVE"],
        pairs=outcomes.total(),
        lossy=lossy,
        interval=wilson(lossy, outcomes.total()),
        p_value=round(exact_paired_p(outcomes["PASS", "FAIL"], outcomes["FAIL", "PASS"]), 6),
    )
