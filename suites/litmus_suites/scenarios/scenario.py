"""A scenario as its TOML file gives it (docs/scenarios.md)."""

import re
from typing import Literal

import msgspec

from litmus_suites.actions import Fault

Do = Literal[
    "say",
    "read",
    "rules",
    "system",
    "skill",
    "todo",
    "delegate",
    "fill",
    "compact",
    "restart",
    "revert",
    "ask",
]

#: For each kind of step, the keys that it must have, and those that it may have.
KEYS: dict[Do, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "say": (("text",), ()),
    "read": (("file", "text"), ()),
    "rules": (("text",), ("folder",)),
    "system": (("text",), ()),
    "skill": (("name", "text"), ()),
    "todo": (("text",), ()),
    "delegate": (("text",), ()),
    "fill": (("tokens",), ()),
    "compact": ((), ("how", "fault")),
    "restart": ((), ("how",)),
    "revert": (("turns",), ()),
    "ask": ((), ("absent",)),
}
#: The first is the default.
HOWS: dict[Do, tuple[str, ...]] = {
    "compact": ("manual", "auto", "mid-turn", "overflow"),
    "restart": ("close", "kill"),
}
#: The steps in which the agent calls a tool.
WITH_TOOLS: tuple[Do, ...] = ("read", "skill", "todo", "delegate")
#: The steps that a baseline leaves out.
CROSSINGS: tuple[Do, ...] = ("compact", "restart")

#: A shell's `${name}` is left alone.
BLANK = re.compile(r"(?<!\$)\{([^{}\n]+)\}")
PADDING = re.compile(r"padding(?::([0-9]{1,9}))?")
#: Inside the workspace, and not hidden: a client would take such a file for its settings.
RELATIVE_PATH = re.compile(r"\w[\w.-]{0,63}(/\w[\w.-]{0,63}){0,7}")


class Step(msgspec.Struct, frozen=True, omit_defaults=True):
    do: Do
    text: str = ""
    file: str = ""
    folder: str = ""
    name: str = ""
    tokens: int = 0
    how: str = ""
    fault: Fault | None = None
    turns: int = 0
    absent: tuple[str, ...] = ()
    #: Only in a fixture: what the user says in this step.
    says: str = ""


class Scenario(msgspec.Struct, frozen=True):
    name: str
    facts: dict[str, str]
    steps: tuple[Step, ...]
    description: str = ""
    #: The public reports of the loss that it tests.
    reports: tuple[str, ...] = ()

    @property
    def has_baseline(self) -> bool:
        """Without a compaction or a restart, a path would be its own baseline."""
        return any(step.do in CROSSINGS for step in self.steps)
