"""The actions by which litmus drives a client. A scenario's steps compile to these."""

from typing import Literal

import msgspec

#: What can lie between the two phases of a profile (docs/continuity.md, "A test").
Boundary = Literal["none", "manual", "auto", "resume", "manual+resume", "repeated"]
#: What the proxy answers in a summary's place (docs/continuity.md, "Faults").
Fault = Literal[
    "error",
    "cut",
    "empty",
    "refusal",
    "rate-limit",
    "notice",
    "tool-call",
    "length",
    "reasoning-only",
]
#: What a scenario may need of a client, beyond turns and a shell.
Need = Literal[
    "rules",
    "folder-rules",
    "system",
    "skill",
    "todo",
    "delegate",
    "revert",
    "full-context",
    "load",
    "image",
]
#: `client` is the client's own text in the user's role, and `output` a tool's that has no call.
#: `progress` and `notice` are rows with no text, which other rows may link to.
ItemKind = Literal["user", "client", "assistant", "call", "result", "output", "progress", "notice"]
#: In place of an item's parent: one that is not in the history, and none at all.
MISSING_PARENT = -1
NO_PARENT = -2

#: For "this client has no …".
NEED_NAMES: dict[Need, str] = {
    "rules": "rules file",
    "folder-rules": "rules files in subfolders",
    "system": "way to add to its system prompt",
    "skill": "skills",
    "todo": "to-do list",
    "delegate": "sub-agents",
    "revert": "undo",
    "full-context": "compaction in mid-turn",
    "load": "way to be given a history",
    "image": "way to attach an image",
}


class Abilities(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a client can do in a scenario. A step that it cannot do is unsupported."""

    #: The name of its rules file, and whether it also loads one from a subfolder.
    rules_file: str | None = None
    folder_rules: bool = False
    #: The folder in a workspace that holds its `NAME/SKILL.md`.
    skills_folder: str | None = None
    system: bool = False
    todo: bool = False
    delegate: bool = False
    revert: bool = False
    #: It compacts when an answer reports this many input tokens.
    full_context: int | None = None
    #: Its driver can give it a history.
    load: bool = False
    image: bool = False

    def has(self, need: Need) -> bool:
        able: dict[Need, object] = {
            "rules": self.rules_file,
            "folder-rules": self.rules_file and self.folder_rules,
            "system": self.system,
            "skill": self.skills_folder,
            "todo": self.todo,
            "delegate": self.delegate,
            "revert": self.revert,
            "full-context": self.full_context,
            "load": self.load,
            "image": self.image,
        }
        return bool(able[need])


class HistoryItem(msgspec.Struct, frozen=True):
    """One message of a history that a client is given, in no client's layout."""

    kind: ItemKind
    text: str
    #: A call and its result share one number, and so do the parts of one answer.
    call: int
    answer: int
    #: The place of the item that it follows, and the milliseconds since the session began.
    parent: int
    time: int


class _Action(msgspec.Struct, frozen=True):
    pass


class MarkPhase(_Action, frozen=True):
    """Note in the cassette that a phase or a step begins."""

    name: str
    number: int | None = None


class Load(_Action, frozen=True):
    """Store a history as the session that the client is to resume."""

    history: tuple[HistoryItem, ...]


class Start(_Action, frozen=True):
    """Start the client, or resume its session."""


class Stop(_Action, frozen=True):
    kill: bool


class Put(_Action, frozen=True):
    """Write a file in the workspace."""

    file: str
    text: str
    #: A skill with litmus's own front matter. No other file may lie where clients keep settings.
    is_skill: bool = False


class Remove(_Action, frozen=True):
    file: str


class Snapshot(_Action, frozen=True):
    """Record the workspace's files."""


class Say(_Action, frozen=True):
    text: str
    tools: bool
    #: Whether the turn may fail, as it does when a compaction in the middle of it gets a fault.
    may_fail: bool = False


class Show(_Action, frozen=True):
    """A turn with no tools, and with a PNG in base64."""

    text: str
    picture: str


class Chat(_Action, frozen=True):
    """A neutral turn. `{number}` in its text keeps each one distinct."""

    text: str


class ChatUntilCompacted(_Action, frozen=True):
    """Neutral turns, until the client asks for a summary or the texts run out."""

    texts: tuple[str, ...]
    #: Whether the proxy will refuse them as too long.
    may_fail: bool = False
    #: Whether to ask for a compaction, if the client has not begun one by the end.
    then_ask: bool = False


class Compact(_Action, frozen=True):
    """Ask the client to compact."""


class Declare(_Action, frozen=True):
    """From now on the proxy brings about a fault, or `full-context`, `mid-turn` or `overflow`."""

    what: str
    tokens: int | None = None


class Lift(_Action, frozen=True):
    """End what was declared. A fault that no call has met yet stays."""


class Revert(_Action, frozen=True):
    turns: int


Action = (
    MarkPhase
    | Load
    | Start
    | Stop
    | Put
    | Remove
    | Snapshot
    | Say
    | Show
    | Chat
    | ChatUntilCompacted
    | Compact
    | Declare
    | Lift
    | Revert
)


class Script(msgspec.Struct, frozen=True):
    """One path: its actions, and how the client has to be started for them."""

    actions: tuple[Action, ...]
    #: Whether the client's own threshold should fire after a few neutral turns.
    low_limit: bool = False
    needs: frozenset[Need] = frozenset()
    #: To be added to the client's system prompt.
    system: str | None = None

    @property
    def restarts(self) -> bool:
        return any(isinstance(action, Stop) for action in self.actions)

    @property
    def declares(self) -> bool:
        return any(isinstance(action, Declare) for action in self.actions)
