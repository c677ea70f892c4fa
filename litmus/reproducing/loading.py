"""Recording one skeleton with one client, as an ordinary run of a scenario."""

from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from litmus.recording.continuity.paths import ClientOptions, record_paths
from litmus.recording.continuity.plan import Matrix, plan_paths
from litmus.recording.definitions import Definitions
from litmus.recording.options import Options
from litmus.recording.services import Quiet
from litmus_suites.scenarios.scenario import Scenario, Step
from litmus_suites.scenarios.skeleton import Skeleton, check, names_in
from litmus_verifier.findings import CassetteFinding, LostAt

_NAME = "session-skeleton"
_DESCRIPTION = "A real session's records, links and lengths, with filler and facts for its texts."


@dataclass(frozen=True)
class Recorded:
    folder: Path
    path: CassetteFinding

    @property
    def trouble(self) -> str | None:
        """Why it shows nothing. A client may well keep the whole of a short history."""
        path = self.path
        if path.verdict in ("PASS", "FAIL"):
            return None
        did_not_compact = [part.step for part in path.reason_parts] == ["compact"]
        if did_not_compact and all(field.exact for field in path.fields):
            return None
        return path.reason or path.problem or "it gave no result"

    @property
    def lost(self) -> dict[str, LostAt]:
        """Where each lost fact went, by its name."""
        return {field.name: field.lost_at for field in self.path.fields if field.lost_at}


@dataclass(frozen=True)
class Loader:
    adapter: str
    version: str | None
    options: Options

    def into(self, output: Path) -> "Loader":
        return replace(self, options=replace(self.options, output=output))

    def record(self, skeleton: Skeleton) -> Recorded:
        check(skeleton)
        steps = Step("load", history=skeleton), Step("compact", how="manual"), Step("ask")
        facts = dict.fromkeys(names_in(skeleton), "{token}")
        definitions: Definitions = {_NAME: Scenario(_NAME, facts, steps, _DESCRIPTION)}
        planned = plan_paths(Matrix([self.adapter], repetitions=1), definitions).slots[-1]
        # No baseline is needed: the turn after loading shows what the client had.
        slot = msgspec.structs.replace(planned, number=1)
        clients = ClientOptions(adapters=(self.adapter,), version=self.version)
        folder, audit = record_paths([slot], definitions, self.options, clients, Quiet())
        return Recorded(folder, audit.cassettes[0])
