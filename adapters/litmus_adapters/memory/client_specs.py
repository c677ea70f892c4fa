"""The options of `--arms client:adapter=NAME`. Reading them opens and installs nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from litmus_format.credentials import is_secret_name
from litmus_format.errors import Refused, unknown_name

_SMALLEST_WINDOW = 1000


@dataclass(frozen=True)
class ClientSpec:
    adapter: str
    #: The model's context, in tokens. It decides how the history is cut into parts.
    window: int | None = None
    #: The rest are for this arm what the flags of those names are for the run.
    config: tuple[str, ...] = ()
    files: str = ""
    version: str = ""
    bin: str = ""
    model: str = ""
    base_url: str = ""
    api_key_env: str = ""


def read_client_spec(written: Sequence[str]) -> ClientSpec:
    known = [field.name for field in fields(ClientSpec)]
    options: dict[str, str] = {}
    config = []
    for option in written:
        key, _, value = option.partition("=")
        key = key.replace("-", "_")
        if key not in known:
            raise unknown_name("client option", key, known)
        if not value:
            raise Refused(f"--arms client: {key} has no value.")
        if key in options:
            raise Refused(f"--arms client gives {key} twice.")
        if key == "config":
            config.append(_setting(value))
        else:
            options[key] = value
    if "adapter" not in options:
        raise Refused("--arms client needs an adapter, as in client:adapter=claude-code.")
    window = read_window(options.pop("window")) if "window" in options else None
    return ClientSpec(window=window, config=tuple(config), **options)


def _setting(text: str) -> str:
    key, equals, _ = text.partition("=")
    if not equals:
        raise Refused("--arms client: a setting is written config=KEY=VALUE.")
    if is_secret_name(key):
        raise Refused(f"--arms client: options are recorded. Give {key} with --client-config.")
    return text


def read_window(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and int(text) >= _SMALLEST_WINDOW):
        raise Refused(f"--arms client: window takes a number of tokens, from {_SMALLEST_WINDOW}.")
    return int(text)
