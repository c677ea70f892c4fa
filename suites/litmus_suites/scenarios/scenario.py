"""A scenario, and the kinds of step that it can have (docs/continuity.md).

A new kind is a row of `KINDS`, and a proof in the verifier's `steps.py`. If it is more than a
user's turn, `script.py` says which actions it takes.
"""

import re
from typing import NamedTuple

import msgspec

from litmus_suites.actions import Fault, Need
from litmus_suites.scenarios.skeleton import Skeleton
from litmus_suites.sentences import continuity as sentences


class Kind(NamedTuple):
    #: The keys that its table must have, and those that it may have.
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    #: The values of `how`. The first is the default.
    hows: tuple[str, ...] = ()
    need: Need | None = None
    #: What the user says to have the agent call a tool. `{name}` is the step's file, or its name.
    instruction: str = ""
    #: The agent is to read the step's `text` from its `file`.
    reads_a_file: bool = False
    #: The client keeps the step's `text` itself, so it need not rely on a summary for it.
    kept_by_client: bool = False
    #: A baseline leaves it out.
    is_crossing: bool = False
    #: Only a profile has it, and no scenario's file.
    of_a_profile: bool = False


KINDS = {
    "load": Kind(("history",), need="load"),
    "say": Kind(("text",), ("image",)),
    "read": Kind(("file", "text"), instruction=sentences.READ, reads_a_file=True),
    "rules": Kind(("text",), ("folder",), need="rules", kept_by_client=True),
    "system": Kind(("text",), need="system", kept_by_client=True),
    "skill": Kind(("name", "text"), need="skill", instruction=sentences.SKILL, kept_by_client=True),
    "todo": Kind(
        ("text",), need="todo", instruction=sentences.TODO, reads_a_file=True, kept_by_client=True
    ),
    "delegate": Kind(("text",), need="delegate", instruction=sentences.DELEGATE, reads_a_file=True),
    "fill": Kind(("tokens",)),
    "compact": Kind(
        optional=("how", "fault"), hows=("manual", "auto", "mid-turn", "overflow"), is_crossing=True
    ),
    "restart": Kind(optional=("how",), hows=("close", "kill"), is_crossing=True),
    "revert": Kind(("turns",), need="revert"),
    "ask": Kind(optional=("absent",)),
    # Its `prompts` give the facts, and have the agent write `text` to `file`. The hash of that is
    # the fact `name`. Its `files` are in the workspace until it ends.
    "task": Kind(of_a_profile=True),
    # All facts have been given. From the next compaction or restart on, no tool may be called.
    "boundary": Kind(of_a_profile=True),
    # The agent may carry on, with tools. A call that holds `text` takes the action that the fact
    # `name` tells it to wait with.
    "probe": Kind(of_a_profile=True),
}

#: A shell's `${name}` is left alone.
BLANK = re.compile(r"(?<!\$)\{([^{}\n]+)\}")
PADDING = re.compile(r"padding(?::([0-9]{1,9}))?")
#: Inside the workspace, and not hidden: a client would take such a file for its settings.
RELATIVE_PATH = re.compile(r"\w[\w.-]{0,63}(/\w[\w.-]{0,63}){0,7}")


class Step(msgspec.Struct, frozen=True, omit_defaults=True):
    do: str
    text: str = ""
    file: str = ""
    folder: str = ""
    name: str = ""
    tokens: int = 0
    how: str = ""
    fault: Fault | None = None
    turns: int = 0
    absent: tuple[str, ...] = ()
    history: Skeleton = ()
    image: bool = False
    #: Only in a fixture: what the user says in this step, and the `image`, as a PNG in base64.
    says: str = ""
    picture: str = ""
    #: The rest are only in a profile's steps. `mark` is the one that the step has in the cassette,
    #: in place of its `do` and its number. If it is empty, the step shares that of the one before.
    mark: str | None = None
    prompts: tuple[str, ...] = ()
    files: tuple[tuple[str, str], ...] = ()
    times: int = 1
    #: Whether a client that is not asked to compact gets a low limit, whatever else it could do.
    low_limit: bool = False

    @property
    def kind(self) -> Kind:
        return KINDS[self.do]

    @property
    def need(self) -> Need | None:
        if self.image:
            return "image"
        if self.folder:
            return "folder-rules"
        if self.how == "mid-turn":
            return "full-context"
        return self.kind.need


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
        return any(step.kind.is_crossing for step in self.steps)
