"""Bounds on input from strangers. Passing one is refused at once, by name."""

import re
from collections.abc import Iterable

import msgspec

from litmus_format.errors import LimitExceeded, Refused, unknown_name

_UNITS = {"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}


class Limits(msgspec.Struct, frozen=True):
    """How much litmus will read. `--limit body-bytes=128MiB` raises one."""

    body_bytes: int = 64 << 20
    cassette_bytes: int = 2 << 30
    json_depth: int = 200
    exchanges: int = 100_000
    #: All the bodies of a cassette together, with each part counted wherever it is named.
    expanded_bytes: int = 32 << 30
    #: How many times its own size a cassette or a bundle may stand for.
    expansion: int = 200
    #: A vcrpy or HAR file. It is read whole, which takes about five times its size in memory.
    import_bytes: int = 512 << 20

    def check(self, name: str, found: int, what: str) -> None:
        """Refuse `what` if its measure, `found`, is past the limit called `name`."""
        if found > getattr(self, name):
            raise self.exceeded(name, what)

    def exceeded(self, name: str, what: str) -> LimitExceeded:
        flag = name.replace("_", "-")
        return LimitExceeded(
            f"{what} is past the {flag} limit of {getattr(self, name):,}. "
            f"If you trust it, raise the limit with --limit {flag}=N."
        )

    @classmethod
    def parse(cls, settings: Iterable[str]) -> "Limits":
        """The defaults, changed by `NAME=VALUE` settings."""
        fields = {field.replace("_", "-"): field for field in cls.__struct_fields__}
        changes = {}
        for setting in settings:
            name, _, value = setting.partition("=")
            if name not in fields:
                raise unknown_name("limit", name, fields)
            amount = re.fullmatch(r"([1-9][0-9]{0,14}) ?(|KiB|MiB|GiB)", value)
            if not amount:
                raise Refused(f"--limit {setting}: give a positive number, such as 500 or 128MiB.")
            changes[fields[name]] = int(amount[1]) * _UNITS[amount[2]]
        return cls(**changes)


DEFAULT_LIMITS = Limits()
