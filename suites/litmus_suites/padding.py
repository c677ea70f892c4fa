"""Text with no state in it: lines of a service's log."""

from litmus_suites.draws import Draws
from litmus_suites.sentences.continuity import FILLER

_SERVICES = ("indexer", "gateway", "scheduler", "archiver", "notifier", "resolver", "uploader")
_HAPPENINGS = (
    "finished a routine sweep",
    "rotated its local cache",
    "accepted a heartbeat",
    "flushed a batch of metrics",
    "reloaded unchanged settings",
    "closed an idle connection",
)
# Past the 2,000 characters at which opencode cuts tool output for its summariser. Two of them
# stay under the length at which any built-in client cuts it for the model.
PADDING_SIZE = 2600
#: A short and a long neutral turn.
WORK_SIZE = 1200
FILLER_SIZE = 8000
#: So many long turns pass the low limit that any client is given.
MOST_FILLER_TURNS = 12


def neutral_turn(draws: Draws, size: int) -> str:
    """A user's turn that only makes the context longer. `{number}` is left to be filled in."""
    return f"{FILLER}\n\n{log_lines(draws, size)}"


def log_lines(draws: Draws, size: int) -> str:
    """Whole lines, of at least `size` characters in all."""
    lines: list[str] = []
    while size > 0:
        service, happening = draws.choice(_SERVICES), draws.choice(_HAPPENINGS)
        lines.append(f"{service}-{draws.below(90) + 10} {happening} in {draws.below(900) + 9} ms")
        size -= len(lines[-1])
    return "\n".join(lines)
