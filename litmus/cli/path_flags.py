"""The flags that say which paths of a client to record. `record` and `bisect` share them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from litmus.cli import flags

if TYPE_CHECKING:
    from litmus.recording.continuity_plan import Matrix

Profiles = Annotated[
    list[str] | None,
    Option(metavar="NAME|FILE", help="A built-in profile or a TOML file. Repeatable."),
]
Scenarios = Annotated[
    list[str] | None,
    Option(metavar="NAME|FILE", help="One of `litmus scenarios`, or a TOML file. Repeatable."),
]
Boundaries = Annotated[
    list[str] | None,
    Option(
        metavar="NAME", help="manual, auto, resume, manual+resume, repeated or none. Repeatable."
    ),
]
Faults = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help="Spoil the summary: error, rate-limit, cut, length, empty, refusal, notice, "
        "tool-call or reasoning-only.",
    ),
]
Repetitions = Annotated[int, Option(min=1, max=10_000, metavar="N", help="Each has fresh values.")]
Seed = Annotated[
    int | None,
    Option(min=0, max=flags.LARGEST_SEED, metavar="N", help="[default: random; 0 with --shard]"),
]
Probe = Annotated[bool, Option("--probe", help="Add a neutral turn with tools allowed.")]
Output = Annotated[Path, Option(metavar="DIR", help="Each run gets a new folder here.")]
AllowHosts = Annotated[
    list[str] | None, Option(metavar="HOST", help="Another host that may be reached. Repeatable.")
]
ClientHome = Annotated[
    Path | None, Option(metavar="DIR", help="A home where the client is logged in, used in place.")
]


def matrix(
    adapters: list[str] | None,
    profiles: list[str] | None,
    boundaries: list[str] | None,
    faults: list[str] | None,
    repetitions: int,
    seed: int | None,
    probe: bool,
    scenarios: list[str] | None = None,
) -> "Matrix":
    from litmus.recording.continuity_plan import Matrix
    from litmus_suites.actions import Fault
    from litmus_suites.continuity.boundaries import Boundary

    return Matrix(
        flags.listed(adapters),
        profiles or [],
        [flags.choose("boundary", name, Boundary) for name in flags.listed(boundaries)],
        [flags.choose("fault", name, Fault) for name in flags.listed(faults)],
        repetitions,
        seed,
        probe,
        _names_or_files(scenarios),
    )


def _names_or_files(given: list[str] | None) -> list[str]:
    """Names may be separated by commas. A file's own name may have one."""
    return [
        name
        for each in given or ()
        for name in ([each] if Path(each).is_file() else flags.listed([each]))
    ]
