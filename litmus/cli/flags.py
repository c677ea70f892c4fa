"""The flags that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

from typer import Option

from litmus_format.errors import unknown_name

if TYPE_CHECKING:
    from litmus_verifier.policy import Policy

LARGEST_SEED = 1 << 52

AllowLive = Annotated[bool, Option("--allow-live", help="Call a real endpoint. May spend quota.")]
StandIn = Annotated[
    str | None,
    Option(metavar="BEHAVIOUR", help="Use the offline model: faithful, forgetful or careless."),
]
Model = Annotated[str | None, Option(metavar="NAME", help="The model to ask for.")]
BaseUrl = Annotated[str | None, Option(metavar="URL", help="The live endpoint.")]
ApiKeyEnv = Annotated[
    str | None, Option(metavar="NAME", help="The variable that holds the API key.")
]
Key = Annotated[Path | None, Option(metavar="FILE", help="Sign with this key, not your default.")]
Jobs = Annotated[
    int, Option(min=1, max=256, metavar="N", help="Work on this many cassettes at once.")
]
Resume = Annotated[
    Path | None, Option(metavar="RUN", help="Finish an interrupted run, in a new folder.")
]
Shard = Annotated[
    str | None,
    Option(metavar="K/N", help="Record the Kth of N shares of the plan. `verify` joins them."),
]
DryRun = Annotated[bool, Option("--dry-run", help="Show the plan and its size; start nothing.")]
Timeout = Annotated[
    float,
    Option(
        min=0.1,
        max=86_400,
        metavar="SECONDS",
        help="How long a client's turn, or a gauntlet call, may take.",
    ),
]
MaxRequests = Annotated[
    int | None, Option(min=1, metavar="N", help="Refuse calls after this many.")
]
MaxTokens = Annotated[
    int | None, Option(min=1, metavar="N", help="Refuse calls after this many tokens.")
]
ClientBin = Annotated[Path | None, Option(metavar="FILE", help="The client's executable.")]
ClientConfig = Annotated[
    list[str] | None, Option(metavar="KEY=VALUE", help="A setting of the client's own. Repeatable.")
]
Trust = Annotated[
    Path | None,
    Option(metavar="KEYS", help="Accept only the signers in this authorized_keys file."),
]
Limit = Annotated[
    list[str] | None,
    Option(metavar="NAME=N", help="Raise the limit that a refusal names. Repeatable."),
]
Ignore = Annotated[
    list[str] | None,
    Option(metavar="FIELD", help="Mask a JSON member, a dotted path or re:PATTERN. Repeatable."),
]
WithheldDatasets = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="A gauntlet's dataset, where it was withheld. Repeatable."),
]
Rescore = Annotated[
    bool, Option("--rescore", help="Beside an older result, give that of today's rules.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def choose(kind: str, name: str | None, choices: Any) -> Any:
    """`name`, if it is None or one of the `Literal` type `choices`."""
    if name is not None and name not in get_args(choices):
        raise unknown_name(kind, name, get_args(choices))
    return name


def listed(values: Iterable[str] | None) -> list[str]:
    """A repeated flag's values, which may also be separated by commas."""
    words = (word.strip() for value in values or () for word in value.split(","))
    return list(dict.fromkeys(filter(None, words)))


def policy(
    trust: Path | None, limit: list[str] | None, details: bool = False, rescore: bool = False
) -> "Policy":
    from litmus_format.limits import Limits
    from litmus_verifier.policy import Policy

    return Policy.trusting(trust, Limits.parse(limit or ()), details, rescore)
