"""The flags that several commands share."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

from typer import Option

from litmus_format.errors import Refused, unknown_name

if TYPE_CHECKING:
    from litmus_proxy.providers import Api
    from litmus_verifier.policy import Policy

LARGEST_SEED = 1 << 52

Key = Annotated[
    Path | None, Option(metavar="FILE", help="Your signing key, if not the default one.")
]
Jobs = Annotated[
    int, Option(min=1, max=256, metavar="N", help="Work on this many cassettes at once.")
]
Resume = Annotated[
    Path | None, Option(metavar="RUN", help="Finish an interrupted run, in a new folder.")
]
Shard = Annotated[
    str | None,
    Option(metavar="K/N", help="Record only the Kth of N shares. `verify` joins them."),
]
Timeout = Annotated[
    float,
    Option(
        min=0.1,
        max=86_400,
        metavar="SECONDS",
        help="How long a client's turn, or a gauntlet call, may take.",
    ),
]
ClientBin = Annotated[Path | None, Option(metavar="FILE", help="The client's executable.")]
ClientVersion = Annotated[
    str | None, Option(metavar="VERSION", help="Install and use this release of the client.")
]
ClientConfig = Annotated[
    list[str] | None,
    Option(metavar="KEY=VALUE", help="Change one of the client's own settings. Repeatable."),
]
ClientFiles = Annotated[
    Path | None,
    Option(metavar="DIR", help="Copy this into the client's fresh home: a hook or a plugin."),
]
OutputFile = Annotated[Path | None, Option(metavar="FILE", help="[default: stdout]")]
Trust = Annotated[
    Path | None,
    Option(metavar="KEYS", help="Accept only the signers in this authorized_keys file."),
]
Limit = Annotated[
    list[str] | None,
    Option(metavar="NAME=N", help="Raise a size limit that an error has named. Repeatable."),
]
Ignore = Annotated[
    list[str] | None,
    Option(
        metavar="FIELD",
        help="Do not compare this JSON member, dotted path, re:PATTERN, or kind of text: @uuid, "
        "@time, @tmp or @home. Repeatable.",
    ),
]
BaseUrl = Annotated[
    str | None, Option(metavar="URL", help="The real model's API, with --allow-live.")
]
Apis = Annotated[
    list[str] | None,
    Option(
        metavar="openai|anthropic|gemini",
        help="The API whose key may go to --base-url, where that is in doubt. Repeatable.",
    ),
]
WithheldDatasets = Annotated[
    list[Path] | None,
    Option(
        metavar="FILE", help="The dataset that was left out of a shared gauntlet run. Repeatable."
    ),
]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Print it all, and not one screen.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def choose(kind: str, name: str | None, choices: Any) -> Any:
    """`name`, if it is None or one of the `Literal` type `choices`."""
    if name is not None and name not in get_args(choices):
        raise unknown_name(kind, name, get_args(choices))
    return name


def listed(values: Iterable[str] | None) -> list[str]:
    """A repeated flag's values, which may also be separated by commas."""
    words = map(str.strip, ",".join(values or ()).split(","))
    return list(dict.fromkeys(filter(None, words)))


def names_or_files(values: Iterable[str] | None) -> list[str]:
    """Like `listed`, but a comma in the name of an existing file does not split it."""
    names = []
    for value in values or ():
        is_whole = not value or os.path.isfile(value)  # noqa: PTH113  (`Path` can raise)
        names += [value] if is_whole else listed([value])
    return list(dict.fromkeys(names))


def policy(
    trust: Path | None, limit: list[str] | None, datasets: list[Path] | None = None
) -> "Policy":
    from litmus_format.limits import Limits
    from litmus_verifier.policy import Policy

    chosen = Policy.trusting(trust, Limits.parse(limit or ()))
    if not datasets:
        return chosen
    from litmus_verifier.gauntlet.dataset_files import with_datasets

    return with_datasets(chosen, datasets)


def apis(names: list[str] | None) -> "tuple[Api, ...]":
    from litmus_proxy.providers import Api

    return tuple(choose("API", name, Api) for name in listed(names))


def wrapped_client(adapters: list[str] | None) -> str | None:
    """The known client that `--adapter` says a command runs."""
    from litmus.wrapping.clients import BY_ADAPTER

    names = listed(adapters)
    if len(names) > 1:
        raise Refused("With a command, give only one --adapter.")
    if names and names[0] not in BY_ADAPTER:
        raise unknown_name("client to wrap", names[0], BY_ADAPTER)
    return names[0] if names else None
