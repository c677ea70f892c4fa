"""The stand-in: a rule-based model that knows only what its client sends it.

Its results measure a client or a memory arm, never a model.
"""

from typing import Literal

#: See docs/continuity.md, "The stand-in model".
Behaviour = Literal["faithful", "forgetful", "careless"]
