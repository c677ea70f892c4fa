"""Proving that a compaction or a restart happened. Clients report success for ones that failed."""

from litmus_conversation.threads import Change
from litmus_verifier.rules.continuity.timeline import NEVER, Timeline

#: How many each boundary has.
_COMPACTIONS = {"manual": 1, "auto": 1, "manual+resume": 1, "repeated": 3}
NO_SUMMARY_CALL = "the fault never fired: the client asked for no summary"


def boundary_unproven(timeline: Timeline) -> str | None:
    """Why the recording does not prove a profile's boundary, or None when it does."""
    boundary = timeline.slot.boundary or "none"
    if "resume" in boundary:
        why = restart_unproven(timeline, timeline.boundary, timeline.question_mark)
        if why:
            return why
    if timeline.slot.fault:
        return None if any(call.fault for call in timeline.summaries) else NO_SUMMARY_CALL
    if boundary in _COMPACTIONS:
        found = compactions(timeline)
        asked = bool(timeline.marks("compact"))
        if boundary == "auto" and asked:
            return "compaction was asked for, so it was not automatic"
        if asked or "manual" in boundary:
            found = [change for change in found if timeline.spans(change, "compact")]
        return compaction_unproven(timeline, len(found), _COMPACTIONS[boundary], timeline.boundary)
    for change in timeline.replacements:
        if change.summary or not timeline.spans(change, "start"):
            return f"the client compacted by itself, so this is not the boundary `{boundary}`"
    return None


def compactions(timeline: Timeline) -> list[Change]:
    """Where the history was replaced, other than by a restart or an undo."""
    later = [change for change in timeline.replacements if change.line > timeline.boundary]
    return [change for change in later if _is_a_compaction(timeline, change)]


def _is_a_compaction(timeline: Timeline, change: Change) -> bool:
    if change.summary:
        return True
    if not timeline.traits.compacted:
        return False  # with no signal to go by, only a summary tells it from any other loss
    return not (timeline.spans(change, "start") or timeline.spans(change, "revert"))


def compaction_unproven(timeline: Timeline, found: int, wanted: int, since: int) -> str | None:
    """Why the history's `found` replacements do not prove `wanted` compactions, if they do not."""
    signals = len(timeline.reported(timeline.traits.compacted, since))
    if found < wanted:
        if signals > found:
            return "the client reported a compaction, but its next request held the same history"
        if found:
            return f"the history was replaced {found} of {wanted} times"
        return "the client did not compact: its history was never replaced"
    if timeline.traits.compacted and signals < wanted:
        return "the history was replaced, but the client did not report a compaction"
    return None


def restart_unproven(timeline: Timeline, since: int, until: int) -> str | None:
    """Why no restart of the same session is proven between two lines, if none is."""
    exited = timeline.first("exit", after=since)
    started = timeline.first("start", after=exited)
    if started == NEVER or started > until:
        return "no exit and new process were recorded between the phases"
    before = timeline.reported(timeline.traits.session, before=exited)
    after = timeline.reported(timeline.traits.session, after=started)
    if not before or not after or before[-1] != after[-1]:
        return "the new process did not report the same session"
    return None
