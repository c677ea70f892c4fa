"""What `--arms` names: a registered arm or `module:Class`, and its options."""

import importlib
import inspect
import math
import re
import sys
import traceback
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, cast

from msgspec.structs import replace

from litmus_adapters import plugins
from litmus_adapters.memory.base import Arm, Settings
from litmus_adapters.memory.client_specs import ClientSpec, read_client_spec
from litmus_format.credentials import is_secret_name
from litmus_format.errors import Refused, unknown_name

GROUP = "litmus.arms"
CLIENT = "client"

_BEFORE_OPTION = re.compile(r"[:,](?=[A-Za-z_][\w-]*=)")
_BETWEEN_ARMS = re.compile(r",(?![A-Za-z_][\w-]*=|[^\[{]*[\]}])")
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
#: The settings that shape one arm and not the comparison, with the least that each may be.
_OWN_SETTINGS = {
    "tail_messages": 1,
    "summary_chunk_messages": 1,
    "summary_budget_chars": 1,
    "summary_output_tokens": 1,
    "tool_budget": 0,
}


@dataclass(frozen=True)
class Choice:
    """One arm of a run."""

    #: As the user gave it, with the options in order.
    spec: str
    name: str
    #: The class, with the options set on it.
    kind: type[Arm]
    settings: Settings
    #: Of the file that defines the class, for an arm that is not built in.
    code_sha256: str | None = None
    #: A real client is driven in place of `kind`.
    client: ClientSpec | None = None


def split_specs(values: Iterable[str]) -> list[str]:
    """A comma separates two arms, unless an option follows it, or it is in brackets."""
    specs = (spec.strip() for value in values for spec in _BETWEEN_ARMS.split(value))
    return list(dict.fromkeys(filter(None, specs)))


def choose(spec: str, settings: Settings) -> Choice:
    target, *written = _BEFORE_OPTION.split(spec)
    spelled = f"{target}:{','.join(sorted(written))}" if written else target
    if target == CLIENT:
        client = read_client_spec(written)
        return Choice(spelled, client.adapter, Arm, settings, client=client)  # type: ignore[type-abstract]
    kind = _load(target)
    is_built_in = ":" not in target and kind.__module__.startswith(f"{__package__}.")
    code_sha256 = None if is_built_in else _code_sha256(kind)
    defaults = _options_of(kind)
    options: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for option in written:
        key, _, value = option.partition("=")
        key = key.replace("-", "_")
        if is_secret_name(key):
            raise Refused(f"--arms {target}: options are recorded. Put {key} in the environment.")
        if key in options or key in own:
            raise Refused(f"--arms {spec} gives {key} twice.")
        if key in defaults:
            options[key] = _convert(value, defaults[key], f"--arms {spec}: {key}")
        elif key in _OWN_SETTINGS:
            own[key] = _convert(value, 0, f"--arms {spec}: {key}")
            if own[key] < _OWN_SETTINGS[key]:
                raise Refused(f"--arms {spec}: {key} must be {_OWN_SETTINGS[key]} or more.")
        else:
            raise unknown_name(f"{target} option", key, [*defaults, *_OWN_SETTINGS])
    if options:
        kind = type(kind.__name__, (kind,), options)
    return Choice(spelled, target, kind, replace(settings, **own), code_sha256)


def labels(choices: Sequence[Choice]) -> list[str]:
    """What reports call each: its name, or its whole spec where two share a name."""
    names = Counter(choice.name for choice in choices)
    found = [choice.name if names[choice.name] == 1 else choice.spec for choice in choices]
    found = [label.removeprefix(f"{CLIENT}:adapter=") for label in found]
    if twice := [label for label, count in Counter(found).items() if count > 1]:
        raise Refused(f"The arm {twice[0]} is given twice.")
    return found


def slug(text: str) -> str:
    """`text` as a name that a cassette's first line can hold."""
    return re.sub(r"[^a-z0-9._-]+", "-", text.lower()).lstrip("._-")[:64] or "arm"


def require_positive(arm: str, **options: int) -> None:
    for key, value in options.items():
        if value < 1:
            raise Refused(f"--arms {arm}: {key} must be 1 or more.")


def crash(what: str, error: BaseException) -> Refused:
    """An arm's own exception, with its traceback."""
    refusal = Refused(f"{what} {error!r}.")
    refusal.add_note("".join(traceback.format_exception(error)).rstrip())
    return refusal


def _code_sha256(kind: type[Arm]) -> str:
    try:
        return sha256(Path(inspect.getfile(kind)).read_bytes()).hexdigest()
    except (TypeError, OSError):  # it was made at run time, or comes from an archive
        return "unknown"


def _load(target: str) -> type[Arm]:
    module, colon, attribute = target.partition(":")
    if not colon:
        return cast(type[Arm], plugins.load(GROUP, "arm", target))
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # last, so that no file here stands in for an installed package
    path = module.removesuffix(".py").removeprefix("./").replace("/", ".")
    try:
        kind = getattr(importlib.import_module(path), attribute)
    except (Exception, SystemExit) as error:  # somebody else's code
        if module in (CLIENT, *plugins.registered(GROUP)):
            raise Refused(f"--arms {target}: an option is written key=value.") from None
        if isinstance(error, ImportError | AttributeError) and error.name in (path, attribute):
            raise Refused(f"Cannot load the arm {target}: {error}.") from None
        raise crash(f"Cannot load the arm {target}:", error) from None
    if not (isinstance(kind, type) and issubclass(kind, Arm)):
        raise Refused(f"{target} is not a subclass of litmus.Arm.")
    return kind


def _options_of(kind: type[Arm]) -> dict[str, bool | int | float | str]:
    names = (name for name in dir(kind) if not name.startswith("_") and not hasattr(Arm, name))
    values = {name: getattr(kind, name, None) for name in names}
    return {name: value for name, value in values.items() if isinstance(value, int | float | str)}


def _convert(text: str, default: bool | int | float | str, what: str) -> bool | int | float | str:
    if isinstance(default, str):
        return text
    if isinstance(default, bool):
        if text.lower() not in _BOOLEANS:
            raise Refused(f"{what} takes true or false.")
        return _BOOLEANS[text.lower()]
    try:
        if math.isfinite(number := type(default)(text)):
            return number
    except (ValueError, OverflowError):
        pass
    kind = "whole number" if isinstance(default, int) else "number"
    raise Refused(f"{what} takes a {kind}.")
