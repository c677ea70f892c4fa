"""Proving that a compaction or a restart happened. Clients report success for ones that failed."""

from litmus_conversation.threads import Change
from litmus_verifier.rules.v2.continuity.timeline import Timeline

_COMPACTIONS = {"manual": 1, "auto": 1, "manual+resume": 1, "repeated": 3}
NO_SUMMARY_CALL = "the fault never fired: the client asked for no summary"


def boundary_unproven(path: Timeline) -> str | None:
    """Why the recording does not prove a profile's boundary, or None when it does."""
    boundary = path.slot.boundary or "none"
    if "resume" in boundary and (why := restart_unproven(path, path.boundary, path.question_mark)):
        return why
    if path.slot.fault:
        return None if any(call.fault for call in path.summaries) else NO_SUMMARY_CALL
    if boundary in _COMPACTIONS:
        found, asked = compactions(path), bool(path.marks("compact"))
        if boundary == "auto" and asked:
            return "compaction was asked for, so it was not automatic"
        if asked or "manual" in boundary:
            found = [change for change in found if path.spans(change, "compact")]
        return compaction_unproven(path, len(found), _COMPACTIONS[boundary], path.boundary)
    if any(change.summary or not path.spans(change, "start") for change in path.replacements):
        return f"the client compacted by itself, so this is not the boundary `{boundary}`"
    return None


def compactions(path: Timeline) -> list[Change]:
    """Where the history was replaced, other than by a restart or an undo."""
    later = [change for change in path.replacements if change.line > path.boundary]
    return [change for change in later if change.summary or _was_reported(path, change)]


def _was_reported(path: Timeline, change: Change) -> bool:
    """With no signal to go by, only a summary call tells a compaction from any other loss."""
    explained = path.spans(change, "start") or path.spans(change, "revert")
    return bool(path.traits.compacted) and not explained


def compaction_unproven(path: Timeline, found: int, wanted: int, since: int) -> str | None:
    signals = len(path.reported(path.traits.compacted, since))
    if found < wanted:
        if signals > found:
            return "the client reported a compaction, but its next request held the same history"
        if found:
            return f"the history was replaced {found} of {wanted} times"
        return "the client did not compact: its history was never replaced"
    if path.traits.compacted and signals < wanted:
        return "the history was replaced, but the client did not report a compaction"
    return None


def restart_unproven(path: Timeline, since: int, until: int) -> str | None:
    exit_ = next((line for line in path.marks("exit") if line > since), None)
    start = next((line for line in path.marks("start") if exit_ and line > exit_), None)
    if not exit_ or not start or start > until:
        return "no exit and new process were recorded between the phases"
    before = path.reported(path.traits.session, before=exit_)
    after = path.reported(path.traits.session, after=start)
    if not before or not after or before[-1] != after[-1]:
        return "the new process did not report the same session"
    return None
