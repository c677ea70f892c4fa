"""What `litmus.explain` returns and `litmus explain --json` prints (docs/explain.md)."""

from typing import Literal

from msgspec import Struct

from litmus_conversation.dialects.neutral import Role
from litmus_conversation.threads import ChangeKind
from litmus_conversation.trace import LostAt, State, TraceStep

#: The user's own words come first, then what the client cut, then the details.
FindingKind = Literal[
    "message", "paste", "attachment", "cut", "instruction", "file", "command", "identifier"
]
Missing = Literal["not-found", "cannot-tell"]


class Finding(Struct):
    """Something that the context held before a compaction, and that was not found after it."""

    text: str
    origin: Role
    #: Where it entered the conversation.
    line: int
    kind: FindingKind
    state: Missing
    lost_at: LostAt
    headline: bool = False
    #: The lines at which the user said it again afterwards, and had said it before.
    said_again: tuple[int, ...] = ()
    said_before: tuple[int, ...] = ()
    #: What the user wrote at the first of `said_again`.
    said_again_as: str | None = None
    #: The line at which the user allowed the very thing that it forbids.
    overruled_at: int | None = None
    #: What the new context has that comes closest, if that may be a paraphrase.
    nearest: str | None = None
    #: For a cut: how many characters of the message went.
    characters: int | None = None
    #: For a message: the turn before it, and its sentences of which nothing was found.
    context: str | None = None
    missing: tuple[str, ...] = ()
    #: The line of the last compaction whose summary had it.
    last_kept_at: int | None = None
    #: The user may have taken it back, or asked it on the side, which a recording does not show.
    perhaps_undone: bool = False


class Reworded(Struct):
    """A message of the user's that a compaction kept in other words."""

    text: str
    line: int
    kept_as: str


class UserCounts(Struct):
    """What became of the user's messages. All but `assents` add up to `messages`."""

    messages: int = 0
    verbatim: int = 0
    reworded: int = 0
    not_found: int = 0
    cannot_tell: int = 0
    #: Such as "yes" or "go on". They are not followed.
    assents: int = 0


class MessageCounts(Struct):
    """What became of the old context's messages. The counts add up to `messages`."""

    messages: int = 0
    #: Still there, word for word.
    kept: int = 0
    #: Given to the summariser whole, in part, or not at all.
    shown: int = 0
    cut: int = 0
    unseen: int = 0
    #: Gone, and the evidence does not say whether the summariser was given them.
    unknown: int = 0


class Compaction(Struct):
    line: int
    thread: str
    kind: ChangeKind
    time: str | None
    trigger: str | None
    by_server: bool
    summary: str | None
    opaque: bool
    #: The call for the summary ended in an error, a cut or a declared fault.
    failed: bool
    tokens_before: int | None
    tokens_after: int | None
    account: MessageCounts
    findings: tuple[Finding, ...]
    reworded: tuple[Reworded, ...]
    warnings: tuple[str, ...]

    @property
    def headlines(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.headline]


class TextLoss(Struct):
    """Where a thread lost a text."""

    thread: str
    line: int
    #: In a transcript: the last request that had the text, the first that did not, and the call
    #: that wrote the summary, if there was one.
    after: int | None = None
    at: int | None = None
    summary_call: int | None = None
    #: `not-found`; or `cannot-tell`, behind an encrypted item.
    state: State = "not-found"
    kind: ChangeKind | None = None
    by_server: bool = False
    lost_at: LostAt = "unknown"
    whose: str = "unknown"
    steps: tuple[TraceStep, ...] = ()


class TextTrace(Struct):
    """The answer to one `--find`."""

    text: str
    #: At the end of the main thread.
    state: State
    lost_at: LostAt | None
    #: Where it entered, and the compaction after which it was not found.
    line: int | None = None
    compaction_line: int | None = None
    #: Through that compaction; for a text that was kept, through the last one.
    steps: tuple[TraceStep, ...] = ()
    #: The other threads that held it.
    other_threads: tuple[str, ...] = ()
    losses: list[TextLoss] = []
    #: Whether it was ever found only by passing over backticks, emphasis or a line break.
    through_markup: bool = False
    #: In a transcript: the calls that held it, and the first requests that no longer did.
    requests: list[int] = []
    answers: list[int] = []
    vanished_at: list[int] = []


class ContextSize(Struct):
    line: int
    tokens: int


class Session(Struct):
    path: str
    #: None for a program that litmus does not know.
    client: str | None
    evidence: Literal["wire", "session-file"]
    #: Whether it was read from a cassette that `litmus import` made.
    imported: bool
    #: The stand-in's behaviour, if that wrote the summaries and not a model.
    stand_in: str | None
    threads: tuple[str, ...]
    compactions: tuple[Compaction, ...]
    traces: tuple[TextTrace, ...]
    #: The user's messages up to the last compaction.
    said: UserCounts
    #: Those that are not kept for sure at the end, and how many more there was no room for.
    recap: tuple[str, ...]
    recap_left_out: int
    #: Of the main thread.
    sizes: tuple[ContextSize, ...]
    #: How many records were passed over, by the reason.
    skipped: dict[str, int]
    #: What this evidence cannot show.
    remarks: tuple[str, ...]
    #: Why litmus cannot tell all that the context held.
    warnings: tuple[str, ...]


class Explanation(Struct):
    sessions: tuple[Session, ...]
    #: For each file in a folder that could not be read: why.
    unread: tuple[str, ...] = ()
