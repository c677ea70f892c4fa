"""Finding the first release of a client whose verdict differs."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace

from litmus.comparing.expected import outcomes_of
from litmus.recording.continuity.paths import ClientOptions, record_paths
from litmus.recording.definitions import Definitions
from litmus.recording.options import Options
from litmus.recording.services import Progress
from litmus_adapters.clients import releases
from litmus_adapters.clients.base import Client
from litmus_conversation.versions import order
from litmus_format.errors import Refused
from litmus_format.events import Slot
from litmus_reports.labels import WORST_FIRST
from litmus_verifier.findings import Audit, Verdict


@dataclass(frozen=True)
class Trial:
    """The result of recording one release. It has no `verdicts` if it could not be installed."""

    version: str
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    #: Why it could not be installed, or why a path was inconclusive.
    trouble: str | None = None
    run: str | None = None

    @classmethod
    def of(cls, version: str, audit: Audit, run: str) -> "Trial":
        verdicts = {
            label: min(outcome.verdicts, key=WORST_FIRST.index)
            for label, outcome in outcomes_of(audit).items()
        }
        reasons = (path.reason for path in audit.cassettes if path.verdict == "INCONCLUSIVE")
        return cls(version, verdicts, next(reasons, None), run)

    def conclusive(self) -> dict[str, Verdict]:
        return {label: v for label, v in self.verdicts.items() if v != "INCONCLUSIVE"}


@dataclass(frozen=True)
class Bisection:
    #: The first release that was seen to differ, and the last that was not. None if the ends agree.
    first: str | None
    last_unchanged: str
    #: Each path whose verdict differs there, with the two verdicts.
    changes: dict[str, tuple[Verdict, Verdict]]
    #: Releases between those two that gave no answer. The change may have come with any of them.
    skipped: list[str]
    trials: list[Trial]


def bisect(versions: Sequence[str], record: Callable[[str], Trial]) -> Bisection:
    """`versions` are in order. A verdict is assumed to change only once between the two ends."""
    start = _end(record(versions[0]))
    end = _end(record(versions[-1]))
    trials = [start, end]
    watched = list(_changes(start, end))
    if not watched:
        _require_comparable(start, end)
        return Bisection(None, end.version, {}, [], trials)
    before, after = start, end
    between = list(versions[1:-1])
    while between:
        middle = len(between) // 2
        trial = record(between[middle])
        trials.append(trial)
        if _changes(start, trial).keys() & watched:
            after, between = trial, between[:middle]
        elif trial.conclusive().keys() >= set(watched):
            before, between = trial, between[middle + 1 :]
        else:
            del between[middle]  # it gave no answer
    skipped = versions[versions.index(before.version) + 1 : versions.index(after.version)]
    return Bisection(after.version, before.version, _changes(start, after), list(skipped), trials)


def _changes(old: Trial, new: Trial) -> dict[str, tuple[Verdict, Verdict]]:
    now = new.conclusive()
    return {
        label: (verdict, now[label])
        for label, verdict in old.conclusive().items()
        if now.get(label, verdict) != verdict
    }


def _end(trial: Trial) -> Trial:
    if not trial.conclusive():
        raise _unusable(trial)
    return trial


def _require_comparable(start: Trial, end: Trial) -> None:
    """Ends that show no difference agree only if both answered on every path."""
    for trial in (start, end):
        if trial.conclusive() != trial.verdicts:
            raise _unusable(trial)


def _unusable(trial: Trial) -> Refused:
    return Refused(
        f"{trial.version} gave no verdict to compare, so it cannot be --from or --to. "
        f"{trial.trouble}"
    )


def versions_between(driver: type[Client], oldest: str, newest: str) -> list[str]:
    """Both ends, and the published releases between them."""
    oldest, newest = releases.parse_version(oldest), releases.parse_version(newest)
    low, high = order(oldest), order(newest)
    if low >= high:
        raise Refused(f"--from {oldest} must be older than --to {newest}.")
    between = [each for each in releases.releases(driver) if low < order(each) < high]
    return [oldest, *between, newest]


@dataclass(frozen=True)
class Trials:
    slots: Sequence[Slot]
    definitions: Definitions
    options: Options
    clients: ClientOptions
    progress: Callable[[int], AbstractContextManager[Progress]]

    def record(self, version: str) -> Trial:
        release = replace(self.clients, version=version)
        with self.progress(len(self.slots)) as progress:
            progress.remark(f"Trying {version}")
            try:
                folder, audit = record_paths(
                    self.slots, self.definitions, self.options, release, progress
                )
            except releases.NotInstallable as error:
                progress.remark(str(error))
                return Trial(version, trouble=str(error))
        if spent := self.options.budget.exhausted:
            raise Refused(f"The bisection stopped at {version}: {spent}.")
        return Trial.of(version, audit, str(folder))
