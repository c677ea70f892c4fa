"""The flags that say which sessions of a client to record. `record` and `bisect` share them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from litmus.cli import console, flags

if TYPE_CHECKING:
    from litmus.recording.continuity.plan import Matrix
    from litmus.recording.definitions import Definitions
    from litmus_format.events import Slot

Output = Annotated[Path, Option(metavar="DIR", help="Each run gets a new folder here.")]
AllowHosts = Annotated[
    list[str] | None,
    Option(metavar="HOST", help="Record the calls to this host as well. Repeatable."),
]
ClientHome = Annotated[
    Path | None,
    Option(metavar="DIR", help="Run the client in this home folder, where it is logged in."),
]


@dataclass(frozen=True)
class PathFlags:
    profile: Annotated[
        list[str] | None,
        Option(
            metavar="NAME|FILE",
            help="The task that gives the agent its facts: a built-in one such as "
            "tool-output-state, or a TOML file. Repeatable. [default: three built-in ones]",
        ),
    ] = None
    scenario: Annotated[
        list[str] | None,
        Option(
            metavar="NAME|FILE",
            help="Steps to play: one of `litmus scenarios`, or a TOML file. Repeatable.",
        ),
    ] = None
    boundary: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="What a profile's facts must survive: a compaction (manual, auto, repeated), "
            "a restart (resume), both (manual+resume) or none. Repeatable. "
            "[default: manual if the client has it, else auto]",
        ),
    ] = None
    fault: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Make the summary call go wrong: error, rate-limit, cut, length, empty, refusal, "
            "notice, tool-call or reasoning-only. Repeatable.",
        ),
    ] = None
    repetitions: Annotated[
        int,
        Option(min=1, max=10_000, metavar="N", help="Record it this often, with new values."),
    ] = 2
    seed: Annotated[
        int | None,
        Option(
            min=0,
            max=flags.LARGEST_SEED,
            metavar="N",
            help="The facts' values are drawn from it. [default: random; 0 for a shard]",
        ),
    ] = None
    probe: Annotated[
        bool,
        Option("--probe", help="Add a turn that shows whether the agent acts when it should wait."),
    ] = False

    def matrix(self, adapters: list[str] | None, default_seed: int | None = None) -> "Matrix":
        from litmus.recording.continuity.plan import Matrix
        from litmus_suites.actions import Boundary, Fault

        boundaries, faults = flags.listed(self.boundary), flags.listed(self.fault)
        return Matrix(
            adapters=flags.names_or_files(adapters),
            profiles=flags.names_or_files(self.profile),
            scenarios=flags.names_or_files(self.scenario),
            boundaries=[flags.choose("boundary", name, Boundary) for name in boundaries],
            faults=[flags.choose("fault", name, Fault) for name in faults],
            repetitions=self.repetitions,
            seed=default_seed if self.seed is None else self.seed,
            probe=self.probe,
        )


def planned_slots(matrix: "Matrix", definitions: "Definitions") -> list["Slot"]:
    """The paths to record. The user is told of those that a client cannot do."""
    from litmus.recording.continuity.plan import plan_paths

    plan = plan_paths(matrix, definitions)
    for note in plan.unsupported:
        console.say(f"Unsupported, and not scored: {note}.")
    return plan.slots
