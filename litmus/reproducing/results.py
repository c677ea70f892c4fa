"""What `litmus.reproduce` returns, and `litmus reproduce --json` prints (docs/explain.md)."""

from typing import Literal

from msgspec import Struct

from litmus_conversation.dialects.neutral import Role
from litmus_verifier.findings import LostAt, Verdict

#: Why a loss is not confirmed for the original session.
Doubt = Literal["other-client", "no-resume", "may-differ", "words-remain"]


class Share(Struct):
    """Of one author's characters, from 0 to 1. None if the session has no text of that author's."""

    #: What the summariser was given, and what the next request had word for word.
    shown: float | None
    kept: float | None


class Loss(Struct):
    """A text of the session, of which the client lost all or a part."""

    line: int
    origin: Role
    lost_at: LostAt
    #: Whether the original session lost it too.
    confirmed: bool
    doubt: Doubt | None
    #: How the lost part begins. These are the session's own words, so the JSON leaves them out.
    text: str
    #: The line on which they stand, where `line` is that of their record or request.
    text_line: int


class Trace(Struct):
    """The answer to one `--find`. `lost_at` is None if the client passed the text on."""

    text: str
    lost_at: LostAt | None
    confirmed: bool
    doubt: Doubt | None = None


class Shrunk(Struct):
    run: str
    #: The line of the text that it still loses.
    line: int
    records: int
    #: False if the tries ran out while there were still records to try without.
    is_minimal: bool


class Reproduction(Struct):
    run: str
    client: str
    version: str | None
    verdict: Verdict
    #: The client whose session it was, and the line of the compaction, if it had one.
    session_client: str | None
    compaction_line: int | None
    records: int
    shares: dict[str, Share]
    losses: tuple[Loss, ...]
    traces: tuple[Trace, ...]
    shrunk: Shrunk | None = None
