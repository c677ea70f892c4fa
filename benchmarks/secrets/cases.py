"""What both corpora are made of."""

from typing import NamedTuple


class Case(NamedTuple):
    family: str
    text: str
    #: The secret in `text`, or its harmless look-alike.
    value: str
    is_secret: bool
