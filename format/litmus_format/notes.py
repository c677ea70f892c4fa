"""The `setup` note: how a recording was made. No verdict depends on it."""

import msgspec


class ClientFiles(msgspec.Struct, frozen=True):
    """What `--client-files` put in the client's home. The files themselves are never stored."""

    #: Of the lines that `sha256sum` prints for them, sorted by name.
    sha256: str
    count: int
    #: Those nearest the top.
    names: tuple[str, ...]


class Setup(msgspec.Struct, frozen=True, omit_defaults=True):
    litmus: str = ""
    platform: str = ""
    model: str | None = None
    #: Where calls went; None in HTTPS_PROXY mode.
    base_url: str | None = None
    #: The base-URL variables that a command was given, and the address that each stood for.
    endpoints: dict[str, str] = {}
    #: The known client that a command ran, and the names of the keys that it could choose from.
    client: str | None = None
    key_variables: tuple[str, ...] = ()
    client_version: str | None = None
    #: The client's own settings, as `KEY=VALUE`.
    client_config: tuple[str, ...] = ()
    client_files: ClientFiles | None = None
    #: When the client chose `model` itself, its own name for that choice.
    default_model: str | None = None
    #: What the adapter set for this path that can bear on its verdict, as `KEY=VALUE`.
    adapter_settings: tuple[str, ...] = ()
    #: Whether the client used an API key or a login of its own.
    subscription: bool = False
    #: Folders and addresses that a replay has elsewhere, by what they are for.
    places: dict[str, str] = {}
