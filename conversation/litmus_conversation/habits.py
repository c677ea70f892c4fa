"""What `litmus explain` must know of a client: which texts it writes, and where its files are.

Unlike traits, habits decide no verdict and are not recorded.
"""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from litmus_conversation.traits import Selector

#: The label of a tool's result that a file shows to be all the tool's own.
PRINTED = "printed"


class Quotation(NamedTuple):
    """A machine's text that holds the user's words, such as a refusal of a tool."""

    #: What it opens with.
    marker: str
    #: A regular expression whose group `said` is the user's. `asked` may be the agent's question.
    pattern: str
    #: The marker may come later, too: the client appends this text to another.
    anywhere: bool = False


class Place(NamedTuple):
    """Where a client keeps sessions."""

    #: A folder below the user's home, if it has one, and what moves it: `NAME` or `NAME/below`.
    home: str
    variable: str
    #: A glob below that.
    sessions: str


@dataclass(frozen=True)
class Compacting:
    """What tells whether a session's compaction went as another version's does."""

    #: Where its file names the client's version.
    version: Selector | None = None
    #: From this version on, a summariser is given the same. Empty if that is not known.
    alike_since: str = ""
    #: When that version came out, for a file that names none.
    released: date | None = None
    #: Picks a compaction that was not the client's own work.
    by_extension: Selector | None = None
    #: For a client that cuts by its model's limits: where its file names that, and a regular
    #: expression for its provider's public names. Any other name may be private.
    model: Selector | None = None
    public_models: str = ""


@dataclass(frozen=True)
class Habits:
    client: str
    #: A regular expression for its `user-agent` header.
    user_agent: str = ""

    #: A text in the user's role that opens with one of these is a machine's.
    machine_openings: tuple[str, ...] = ()
    #: So is all of a text from one of these on.
    machine_from: tuple[str, ...] = ()
    #: And so is the rest of the user's turn, after a text that opens with one of these.
    machine_follows: tuple[str, ...] = ()
    quotations: tuple[Quotation, ...] = ()
    #: Where the records of its session files hold its system prompt, for `redact --withhold`.
    system_prompts: tuple[Selector, ...] = ()
    compacting: Compacting = Compacting()

    places: tuple[Place, ...] = ()
    #: Globs, from a session file's folder, for what may be its sub-agents' files. They may use
    #: the file's `{stem}` and the session's `{id}`.
    companions: tuple[str, ...] = ()
    #: The same for what may be the file that it goes on from. `{id}` is what it `continues`.
    earlier: tuple[str, ...] = ()
