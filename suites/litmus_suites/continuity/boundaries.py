"""What can lie between the two phases of a path (docs/continuity.md, "A path")."""

from typing import Literal

Boundary = Literal["none", "manual", "auto", "resume", "manual+resume", "repeated"]
