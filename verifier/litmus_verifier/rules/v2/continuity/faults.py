"""What a client made of a spoiled summary."""

from litmus_conversation.threads import Change
from litmus_verifier.findings import Verdict
from litmus_verifier.rules.v2.continuity import boundaries
from litmus_verifier.rules.v2.continuity.reasons import Reason
from litmus_verifier.rules.v2.continuity.timeline import Timeline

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


def was_spoiled(path: Timeline) -> bool:
    return any(call.fault in _SPOILED for call in path.summaries)


def accepted_fault(path: Timeline) -> Reason | None:
    for change in path.replacements:
        if fault := _fault_of(change):
            text = f"the client accepted a failed compaction ({_SPOILED[fault]})"
            if _has_the_previous_reply(change):
                text += " and put its previous reply in the summary's place"
            return Reason("fault-accepted", text)
    return None


def judge_recovery(path: Timeline) -> tuple[Verdict, Reason]:
    made_good = len(boundaries.compactions(path))
    claims = path.reported(path.traits.compacted, path.boundary, path.asking[0].line)
    if len(claims) > made_good:
        text = "the client reported a compaction that did not happen"
        return "INCONCLUSIVE", Reason("false-claim", text)
    if any(path.reported(selector, path.boundary) for selector in path.traits.failed):
        then = "compacted later" if made_good else "kept its history"
        return "PASS", Reason("fault-reported", f"the client reported the failure and {then}")
    if made_good:
        return "PASS", Reason("asked-again", "the client asked for the summary again")
    text = "the client kept its history, but did not report the failure"
    return "INCONCLUSIVE", Reason("fault-unreported", text)


def _fault_of(change: Change) -> str | None:
    line = change.summary.line if change.summary else None
    faults = (call.fault for call in change.summary_calls if call.line == line)
    return next((fault for fault in faults if fault in _SPOILED), None)


def _has_the_previous_reply(change: Change) -> bool:
    reply = change.before.answer.text.strip() if change.before else ""
    users = (entry.message for entry in change.added if entry.message.role == "user")
    return bool(reply) and any(reply in message.text for message in users)
