"""What a result carries so that it can be shown without its cassette."""

from typing import Literal

import msgspec

#: Where an excerpt is from. The first three are the text as it was given.
Place = Literal[
    "file",
    "step",
    "message",
    "request",
    "summary-request",
    "summariser-input",
    "in-summary",
    "summary",
    "next-request",
    "question",
    "answer",
]


class Excerpt(msgspec.Struct, frozen=True):
    place: Place
    #: The line of its call in the cassette, if it is in a request or an answer.
    line: int | None
    text: str
    #: The file's name, the step's kind or the message's role.
    source: str = ""
    #: Set if the text was cut at its end: what stands there in place of the rest.
    after_cut: str | None = None
    #: For a cut whose place is certain: how many characters were kept, and of how many.
    kept: tuple[int, int] | None = None
    #: Whether this is the opening of a request that was searched whole, in vain.
    searched: bool = False
    #: The line on which the text itself stands.
    part: int | None = None


class Loss(msgspec.Struct):
    """Facts that went wrong in the same way, at the same place."""

    #: None for facts that should be gone, and came back.
    lost_at: str | None
    whose: str | None
    facts: list[str]
    #: The texts that held them, and what the next step got instead.
    given: list[Excerpt] = []
    got: Excerpt | None = None
    #: What was cut, if the recording shows the cut: `file`, `step` or a message's role.
    cut: str | None = None
    #: The kind of compaction that lost them, if the trace agrees with the rules.
    change: str | None = None
    by_server: bool = False
    #: Which of the path's summaries that compaction wrote, from 1, and how many there were.
    summary: tuple[int, int] | None = None


class SummaryText(msgspec.Struct, frozen=True):
    line: int
    #: None if it is encrypted, or was not recorded.
    text: str | None
    part: int | None = None


class Reason(msgspec.Struct, frozen=True):
    """Why a path has its verdict. The code is sealed; the words may quote what was recorded."""

    code: str
    text: str
    #: In a redacted copy `text` comes from the code, and this is what the copy itself gives.
    quote: str | None = None
    #: For `unproven`: the kind of step, such as `compact`, if one is at fault.
    step: str | msgspec.UnsetType = msgspec.UNSET


class Circumstances(msgspec.Struct, frozen=True):
    """What else the recorder says of its set-up, for the command that records it again."""

    #: In seconds since 1970.
    started: int
    litmus: str
    platform: str
    #: None where the client chose it.
    model: str | None
    base_url: str | None
    probe: bool
    #: Whether the cassette holds the profile or scenario that was the user's own.
    has_definition: bool = False
