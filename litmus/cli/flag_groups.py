"""The flags of the commands that record. Each group is declared once, as a dataclass."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from litmus.cli import console, flags

if TYPE_CHECKING:
    from litmus.recording.continuity.plan import Matrix
    from litmus.recording.definitions import Definitions
    from litmus.recording.options import Options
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


def spread(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each field of a dataclass parameter as a flag. `command` gets the dataclass."""
    groups: dict[str, Any] = {}
    flags: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        if is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            flags += inspect.signature(groups[parameter.name]).parameters.values()
        else:
            flags.append(parameter)

    @wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            members = {field.name: values.pop(field.name) for field in fields(group)}
            values[name] = group(**members)
        command(**values)

    by_name = [flag.replace(kind=flag.KEYWORD_ONLY) for flag in flags]
    run.__signature__ = inspect.Signature(by_name)  # type: ignore[attr-defined]
    run.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return run


@dataclass(frozen=True)
class RecordingFlags:
    """For `record`, `bisect` and `gauntlet run`."""

    allow_live: Annotated[
        bool, Option("--allow-live", help="Call a real model. This may spend quota.")
    ] = False
    stand_in: Annotated[
        str | None,
        Option(
            metavar="BEHAVIOUR",
            help="Use litmus's offline model: faithful (keeps every fact), forgetful (its "
            "summaries drop them) or careless (it gets one wrong).",
        ),
    ] = None
    model: Annotated[str | None, Option(metavar="NAME", help="The model to ask for.")] = None
    base_url: flags.BaseUrl = None
    api: flags.Apis = None
    api_key_env: Annotated[
        str | None, Option(metavar="NAME", help="The environment variable that holds the API key.")
    ] = None
    key: flags.Key = None
    jobs: flags.Jobs = 1
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show what would be recorded, and start nothing.")
    ] = False
    timeout: flags.Timeout = 180
    max_requests: Annotated[
        int | None, Option(min=1, metavar="N", help="Stop after this many calls to the model.")
    ] = None
    max_tokens: Annotated[
        int | None, Option(min=1, metavar="N", help="Stop once this many tokens are spent.")
    ] = None
    limit: flags.Limit = None

    def options(
        self, output: Path, resume: Path | None = None, shard: str | None = None
    ) -> "Options":
        from litmus.recording.options import Options, parse_share
        from litmus_format.limits import Limits
        from litmus_standin import Behaviour

        return Options(
            output,
            allow_live=self.allow_live,
            stand_in=flags.choose("stand-in", self.stand_in, Behaviour),
            model=self.model,
            base_url=self.base_url,
            apis=flags.apis(self.api),
            api_key_env=self.api_key_env,
            key=self.key,
            jobs=self.jobs,
            resume=resume,
            timeout=self.timeout,
            max_requests=self.max_requests,
            max_tokens=self.max_tokens,
            limits=Limits.parse(self.limit or ()),
            dry_run=self.dry_run,
            shard=parse_share(shard),
        )


@dataclass(frozen=True)
class PathFlags:
    """Which sessions of a client to record. For `record` and `bisect`."""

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
            help="Steps to play: one of `litmus scenarios`, a TOML file or a run. Repeatable.",
        ),
    ] = None
    boundary: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="The interruption that the facts must survive: a compaction (manual, auto, "
            "repeated), a restart (resume), both (manual+resume) or none. Repeatable. "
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
