"""Failures that say nothing about compaction. A declared fault is not one."""

from litmus_conversation.calls import ModelCall
from litmus_verifier.rules.v2.continuity.reasons import Reason
from litmus_verifier.rules.v2.continuity.timeline import Timeline

#: By how the runner's note begins. A redactor who rewords it cannot keep the sealed code.
_STOPS = {
    "the client exited": "client-exited",
    "the client did not finish": "client-timed-out",
    "the client": "client-failed",
    "the turn": "turn-failed",
    "the provider": "provider-failed-note",
}


def trouble(path: Timeline) -> Reason | None:
    evidence = path.evidence
    if path.asking:
        summaries = (change.summary for change in path.thread.changes if change.summary)
        lines = {summary.line for summary in summaries}
        relied_on = [call for call in path.summaries if call.line in lines] + path.asking[-1:]
    else:
        relied_on = evidence.calls[-1:]
    for call in relied_on:
        if failure := _failure(call, has_stopped=evidence.stopped is not None):
            return failure
    if path.asking and (unfinished := _unfinished(path.asking[-1])):
        return unfinished
    if evidence.stopped is None:
        return None
    code = next(
        (code for start, code in _STOPS.items() if evidence.stopped.startswith(start)), "stopped"
    )
    if evidence.last_failure:
        return Reason(code, f"{evidence.stopped} (last call: {evidence.last_failure})")
    return Reason(code, evidence.stopped)


def _failure(call: ModelCall, has_stopped: bool) -> Reason | None:
    answer = call.answer
    if call.refusal and answer.finish != "stop":
        return Reason("refused", f"litmus refused a call: {call.refusal}")
    if call.fault or answer.finish not in ("error", "cut"):
        return None
    if not call.aborted:
        cause = answer.error or "its stream was cut short"
        return Reason("provider-failed", f"the provider failed: {cause}")
    if has_stopped:
        return None  # the runner's note says what became of the client
    return Reason("client-hung-up", "the client hung up before the model's answer had ended")


def _unfinished(call: ModelCall) -> Reason | None:
    answer = call.answer
    if answer.finish == "length":
        return Reason("output-limit", "the answer hit the model's output limit")
    if answer.finish in ("other", "pending"):
        why = answer.stop_reason or "no reason was given"
        return Reason("provider-stopped", f"the provider stopped the answer: {why}")
    return None
