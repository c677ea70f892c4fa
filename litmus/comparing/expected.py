"""Compare verdicts and lost fields with a file, so that only a new failure stops a build."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from litmus_format.errors import CannotWrite, Refused
from litmus_format.textfiles import read_text, write_whole
from litmus_verifier.findings import Audit, CassetteFinding, LostAt, Verdict

#: Codes that say nothing new: `lost` has its own member, and `format` is only a remark.
_PASSED_OVER = {"lost", "format"}


class PathResult(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What the repetitions of one path came to."""

    verdicts: frozenset[Verdict]
    #: Each field that a FAIL lost, and where.
    lost: dict[str, frozenset[LostAt]] = {}
    #: The codes of a FAIL's other reasons.
    reasons: frozenset[str] = frozenset()


class _File(msgspec.Struct, forbid_unknown_fields=True):
    paths: dict[str, PathResult]


Outcomes = dict[str, PathResult]
_PASSING = PathResult(frozenset(["PASS"]))


class Changes(NamedTuple):
    new: list[str]
    fixed: list[str]
    #: Paths that are expected, and are not in the evidence.
    absent: list[str]


def outcomes_of(audit: Audit) -> Outcomes:
    """By a label that has no version, model or seed, since those are what a build varies."""
    paths = defaultdict(list)
    for path in audit.cassettes:
        if path.verdict:
            fault = f"fault={path.fault}" if path.fault else None
            words = [path.adapter, path.profile, path.boundary, fault]
            paths[" ".join(filter(None, words))].append(path)
    return {label: _outcome(repetitions) for label, repetitions in paths.items()}


def _outcome(paths: list[CassetteFinding]) -> PathResult:
    lost: dict[str, frozenset[LostAt]] = {}
    reasons = set()
    for path in paths:
        if path.verdict != "FAIL":
            continue
        reasons |= set(path.reasons) - _PASSED_OVER
        for field in path.fields:
            if field.lost_at:
                lost[field.name] = lost.get(field.name, frozenset()) | {field.lost_at}
    verdicts = frozenset(path.verdict for path in paths if path.verdict)
    return PathResult(verdicts, lost, frozenset(reasons))


def changes(expected: Outcomes, found: Outcomes) -> Changes:
    """A path that the file does not name is expected to pass."""
    new, fixed = [], []
    for label, now in found.items():
        before = expected.get(label, _PASSING)
        new += [f"{label}: {what}" for what in _beyond(now, before)]
        kept = before.lost.keys() - now.lost.keys()
        if now == _PASSING and before != _PASSING:
            fixed.append(f"{label} now passes")
        elif kept and "INCONCLUSIVE" not in now.verdicts:
            fixed.append(f"{label} no longer loses {', '.join(sorted(kept))}")
    absent = [label for label in expected if label not in found]
    return Changes(new, fixed, absent)


def _beyond(now: PathResult, before: PathResult) -> Iterator[str]:
    """Each way in which `now` is worse than `before`."""
    for verdict in sorted(now.verdicts - before.verdicts - {"PASS"}):
        yield f"{verdict}, where {' or '.join(sorted(before.verdicts))} was expected"
    newly_lost = defaultdict(list)
    for name, steps in now.lost.items():
        for lost_at in sorted(steps - before.lost.get(name, frozenset())):
            newly_lost[lost_at].append(name)
    for lost_at, names in newly_lost.items():
        yield f"lost {', '.join(names)} ({lost_at})"
    new_reasons = now.reasons - before.reasons
    if new_reasons and "FAIL" in before.verdicts:
        yield f"fails for another reason ({', '.join(sorted(new_reasons))})"


def read_outcomes(path: Path) -> Outcomes:
    if not path.exists():
        raise Refused(f"--expect {path} does not exist. Add --update to write it.")
    try:
        return msgspec.json.decode(read_text(path), type=_File).paths
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refused(
            f"{path} is not a file of expected results: {error}. "
            "Mend it, or remove it and give --update."
        ) from None


def write_outcomes(path: Path, outcomes: Outcomes) -> None:
    if path.exists() and path.stat().st_size:
        read_outcomes(path)  # a slip of the hand must not replace some other file
    encoded = msgspec.json.encode(_File(outcomes), order="deterministic")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, msgspec.json.format(encoded) + b"\n")
    except OSError as error:
        raise CannotWrite(f"Cannot write {path}: {error.strerror}.") from None
