"""Why a session stopped, or a call failed. A declared fault is no such trouble.

Only one says something of the client's memory: that it cannot find the session that it just wrote.
"""

import re

from litmus_conversation.calls import ModelCall
from litmus_verifier.losses import Reason
from litmus_verifier.rules.continuity.timeline import Timeline

#: The code for the runner's note of why it stopped, by how the note begins. The code is sealed,
#: so a redactor cannot reword the note to blame another party: not even the provider, whom the
#: runner itself never names.
_STOPS = {
    "the client exited": "client-exited",
    "the client did not finish": "client-timed-out",
    "the client": "client-failed",
    "the turn": "turn-failed",
    "the provider": "provider-failed-note",
}
_SESSION = r"(session|conversation|rollout|thread)"
#: What may stand between that word and "not found": an id, which has a digit or is in quotes.
_ITS_ID = r"""( with)?( id)?:?( \S*[0-9]\S*| \\?["'`]\S+)?"""
#: Only these words count. Any other failure to start again may be litmus's, or the machine's.
_NOT_FOUND = re.compile(
    rf"\bno (previous |such )?{_SESSION}s?\b.{{0,20}}\bfound"
    rf"|\b{_SESSION}{_ITS_ID}( was| is)? (not found|does not exist)"
    r"|\b(unknown|no such|invalid) session\b(?!/| token| key| cookie)",
    re.IGNORECASE,
)


def find_trouble(timeline: Timeline) -> Reason | None:
    for call in _calls_relied_on(timeline):
        if failure := _failure(call, has_stopped=timeline.stopped is not None):
            return failure
    if timeline.asking and (stop := unfinished(timeline.asking[-1])):
        return stop
    if timeline.stopped is None:
        return None
    code = _code_of(timeline.stopped)
    if timeline.last_failure:
        return Reason(code, f"{timeline.stopped} (last call: {timeline.last_failure})")
    return Reason(code, timeline.stopped)


def failed_summary(timeline: Timeline) -> Reason | None:
    """Why the last call for a summary came to nothing, if it did. It may be why none was made."""
    if not timeline.summaries:
        return None
    call = timeline.summaries[-1]
    failure = _failure(call, has_stopped=False)
    if failure is None:
        return None
    which = "/responses/compact" if call.prompt.compact else "the call for a summary"
    return Reason(failure.code, f"at {which}, {failure.text}")


def _calls_relied_on(timeline: Timeline) -> list[ModelCall]:
    """The summaries that were used, and the answer. Any other call may have been tried again."""
    if not timeline.asking:
        return timeline.calls[-1:]
    used = {change.summary.line for change in timeline.thread.changes if change.summary}
    summaries = [call for call in timeline.summaries if call.line in used]
    return [*summaries, timeline.asking[-1]]


def _code_of(note: str) -> str:
    for start, code in _STOPS.items():
        if note.startswith(start):
            return code
    return "stopped"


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


def unfinished(call: ModelCall) -> Reason | None:
    """Why the provider ended the answer before the model did, if it did."""
    answer = call.answer
    if answer.finish == "length":
        return Reason("output-limit", "the answer hit the model's output limit")
    if answer.finish in ("other", "pending"):
        why = answer.stop_reason or "no reason was given"
        return Reason("provider-stopped", f"the provider stopped the answer: {why}")
    return None


def lost_session(timeline: Timeline) -> Reason | None:
    calls, complaint = timeline.calls, timeline.stopped
    restarts = timeline.marks("start")[1:]
    if not (restarts and complaint and _NOT_FOUND.search(complaint)):
        return None
    if not calls or calls[-1].line > restarts[-1]:
        return None  # there was nothing to keep, or the restart worked
    text = f"the client could not find the session that it had just written ({complaint})"
    return Reason("session-lost", text)
