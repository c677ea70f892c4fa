"""Clients and arms register through entry points, the built-in ones too."""

import re
from importlib.metadata import entry_points
from typing import Any

from litmus_format.errors import Refused, unknown_name
from litmus_format.events import NAME_PATTERN


def registered(group: str) -> list[str]:
    return sorted(entry_points(group=group).names)


def load(group: str, kind: str, name: str) -> Any:
    points = entry_points(group=group)
    if name not in points.names:
        raise unknown_name(kind, name, points.names)
    if not re.match(NAME_PATTERN, name):
        raise Refused(
            f"The {kind} {name!r} needs a name of lower-case letters, digits and hyphens."
        )
    try:
        return points[name].load()
    except Exception as error:  # a third party's module can raise anything
        raise Refused(f"Cannot load the {kind} {name} from {points[name].value}: {error}") from None
