"""The order of a client's releases."""

import re


def order(version: str) -> tuple[tuple[int, ...], bool, str]:
    """A key that sorts versions by number, with a pre-release before its release."""
    numbered = re.match(r"[0-9]{1,18}(\.[0-9]{1,18})*", version)
    if numbered is None:
        return (), False, version
    suffix = version[numbered.end() :]
    return tuple(map(int, numbered[0].split("."))), not suffix, suffix
