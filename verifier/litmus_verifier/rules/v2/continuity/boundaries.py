"""Proving that a path's boundary happened. Clients report success for compactions that failed."""

from litmus_verifier.rules.v2.continuity.timeline import Gap, Timeline

_COMPACTIONS = {"manual": 1, "auto": 1, "manual+resume": 1, "repeated": 3}


def unproven(path: Timeline) -> str | None:
    """Why the recording does not prove the planned boundary, or None when it does."""
    boundary = path.slot.boundary or "none"
    if "resume" in boundary and (why := _resume_unproven(path)):
        return why
    if path.slot.fault:
        fired = any(turn.exchange.fault for turn in path.summaries)
        return None if fired else "the fault never fired: the client asked for no summary"
    if boundary in _COMPACTIONS:
        return _compaction_unproven(path, _COMPACTIONS[boundary])
    if any(gap.replaced and (gap.summaries or not gap.restarted) for gap in path.gaps):
        return f"the client compacted by itself, so this is not the boundary `{boundary}`"
    return None


def compactions(path: Timeline) -> list[Gap]:
    """The gaps after phase one in which the history was replaced, other than by a restart."""
    return [
        gap
        for gap in path.gaps
        if gap.replaced and gap.after.line > path.first("boundary")
        # With no signal to go by, only a summary call tells a compaction from any other loss.
        if gap.summaries or (path.traits.compacted and not gap.restarted)
    ]


def claims(path: Timeline) -> int:
    """How often the client said that it had compacted, between the two phases."""
    until = path.asking[0].line if path.asking else path.first("phase-two")
    return len(path.reported(path.traits.compacted, path.first("boundary"), until))


def _compaction_unproven(path: Timeline, wanted: int) -> str | None:
    found, asked = compactions(path), path.marks("compact")
    if path.slot.boundary == "auto" and asked:
        return "compaction was asked for, so it was not automatic"
    if asked or "manual" in (path.slot.boundary or ""):
        found = [gap for gap in found if any(map(gap.spans, asked))]
    signals = len(path.reported(path.traits.compacted, path.first("boundary")))
    if len(found) < wanted:
        if signals > len(found):
            return "the client reported a compaction, but its next request held the same history"
        if found:
            return f"the history was replaced {len(found)} of {wanted} times"
        return "the client did not compact: its history was never replaced"
    if path.traits.compacted and signals < wanted:
        return "the history was replaced, but the client did not report a compaction"
    return None


def _resume_unproven(path: Timeline) -> str | None:
    exit_ = next((line for line in path.marks("exit") if line > path.first("boundary")), None)
    start = next((line for line in path.marks("start") if exit_ and line > exit_), None)
    if not exit_ or not start or start > path.first("phase-two"):
        return "no exit and new process were recorded between the phases"
    before = path.reported(path.traits.session, before=exit_)
    after = path.reported(path.traits.session, after=start)
    if not before or not after or before[-1] != after[-1]:
        return "the new process did not report the same session"
    return None
