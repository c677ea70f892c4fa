"""Recording one plan with whichever releases a bisection asks for."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from litmus.bisecting import Trial
from litmus.recording.continuity.paths import ClientOptions, record_paths
from litmus.recording.definitions import Definitions
from litmus.recording.options import Options
from litmus.recording.services import Progress
from litmus_adapters.clients import releases
from litmus_adapters.clients.base import Client
from litmus_conversation.versions import order
from litmus_format.errors import Refused
from litmus_format.events import Slot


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
