"""What a client did when litmus answered its summary call with a fault."""

from litmus_conversation.threads import Change
from litmus_verifier.findings import Verdict
from litmus_verifier.losses import Reason
from litmus_verifier.rules.continuity.timeline import Timeline

_SPOILED = {
    "error": "an HTTP error",
    "rate-limit": "an HTTP 429",
    "cut": "a summary that was cut short",
    "length": "a summary that stopped at the output limit",
    "empty": "an empty summary",
    "refusal": "a refusal as the summary",
    "notice": "a notice of a usage limit as the summary",
    "tool-call": "a tool call in place of a summary",
    "reasoning-only": "reasoning with no summary",
}


def was_spoiled(timeline: Timeline) -> bool:
    return any(call.fault in _SPOILED for call in timeline.summaries)


def accepted_fault(timeline: Timeline) -> Reason | None:
    for change in timeline.replacements:
        if fault := _fault_of(change):
            text = f"the client accepted a failed compaction ({_SPOILED[fault]})"
            if _has_the_previous_reply(change):
                text += " and put its previous reply in the summary's place"
            return Reason("fault-accepted", text)
    return None


def judge_recovery(timeline: Timeline) -> tuple[Verdict, Reason]:
    """For a client that did not take the fault for a summary."""
    # With no signal to go by, only a summary shows that the client tried again.
    made_good = sum(
        bool(each.summary or timeline.traits.compacted) for each in timeline.compactions
    )
    claims = timeline.reported(
        timeline.traits.compacted, timeline.boundary, timeline.asking[0].line
    )
    if len(claims) > made_good:
        text = "the client reported a compaction that did not happen"
        return "INCONCLUSIVE", Reason("false-claim", text)
    if any(timeline.reported(selector, timeline.boundary) for selector in timeline.traits.failed):
        then = "compacted later" if made_good else "kept its history"
        return "PASS", Reason("fault-reported", f"the client reported the failure and {then}")
    if made_good:
        return "PASS", Reason("asked-again", "the client asked for the summary again")
    text = "the client kept its history, but did not report the failure"
    return "INCONCLUSIVE", Reason("fault-unreported", text)


def _fault_of(change: Change) -> str | None:
    """The fault that the change took for its summary, if it took one."""
    for call in change.summary_calls:
        if change.summary and call.line == change.summary.line and call.fault in _SPOILED:
            return call.fault
    return None


def _has_the_previous_reply(change: Change) -> bool:
    reply = change.before.answer.text.strip() if change.before else ""
    users = (entry.message for entry in change.added if entry.message.role == "user")
    return bool(reply) and any(reply in message.text for message in users)
