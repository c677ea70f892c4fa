"""Claude Code's log of its own calls, which says what rows each summariser was given."""

from litmus_conversation.dialects.members import mapping, mappings, string
from litmus_conversation.dialects.neutral import Payload
from litmus_conversation.session_files.log import Log
from litmus_conversation.threads import Change, Entry

#: The log is filed as a sub-agent of this name.
AGENT = "model-calls"


def summary_input(record: Payload) -> list[Payload]:
    """A call for a summary has `runs` of rows, and those that were `edited` on the way."""
    call = mapping(record.get("attachment"))
    source = mapping(mapping(call.get("sent")).get("from"))
    return [source] if source and call.get("source") == "compact" else []


def shown(log: Log, change: Change, earlier: int, inputs: list[Payload]) -> list[Entry] | None:
    """None unless every call for this summary was given all that was dropped, unedited.

    `earlier` is the line of the compaction before it.
    """
    before = log.thread.before(change)
    recent = {log.key_of(entry) for entry in before if entry.line > earlier}
    dropped = set(map(log.key_of, change.dropped))
    first_new = min((log.order_of(log.key_of(entry)) for entry in change.added), default=0)
    found_one = False
    for call in inputs:
        runs = [(string(r.get("first")), string(r.get("last"))) for r in mappings(call.get("runs"))]
        keys = {key for first, last in runs for key in log.keys_between(first, last, before)}
        is_an_earlier_call = keys.isdisjoint(recent)
        is_a_later_call = any(log.order_of(last) >= first_new for _, last in runs)
        if is_an_earlier_call or is_a_later_call:
            continue
        if call.get("edited") or not keys >= dropped:
            return None
        found_one = True
    return change.dropped if found_one else None
