"""How the stand-in can be told to behave (docs/continuity.md, "The stand-in model")."""

from typing import Literal

Behaviour = Literal["faithful", "forgetful", "careless"]
