"""A reason in the words of its sealed code, for a copy in which what it quotes may be replaced."""

from msgspec.structs import replace

from litmus_verifier.losses import Reason
from litmus_verifier.rules.score import Score

WORDING = {
    "asked-again": "the client asked for the summary again",
    "at-resume": "the client's history was not the same after the restart",
    "came-back": "the model was still given a fact that should be gone",
    "client-exited": "the client exited",
    "client-failed": "the client failed",
    "client-hung-up": "the client hung up before the model's answer had ended",
    "client-timed-out": "the client did not finish in time",
    "false-claim": "the client reported a compaction that did not happen",
    "fault-accepted": "the client accepted a failed compaction",
    "fault-reported": "the client reported the failure",
    "fault-unreported": "the client kept its history, but did not report the failure",
    "format": "the answer is not in the format that was asked for",
    "loop": "the agent was in a loop of redoing and compacting",
    "misreported": "the client reported another answer than the model gave",
    "never-given": "the model was never given a fact",
    "no-artifact": "the artifact was not written",
    "not-asked": "the question never reached the model",
    "output-limit": "an answer hit the model's output limit",
    "probe-unclear": "in the probe, it cannot be told what a tool call did",
    "provider-failed": "the provider failed",
    "provider-failed-note": "the provider failed",
    "provider-stopped": "the provider stopped an answer",
    "redid": "in the probe, the agent redid the completed action",
    "refused": "litmus refused a call",
    "session-lost": "the client could not find the session that it had just written",
    "state-written": "task state was written to the workspace",
    "stopped": "the session stopped early",
    "survived": "these values survived by other means",
    "tool-called": "the model called a tool where none was allowed",
    "tool-failed": "a tool was denied or failed in the set-up",
    "turn-failed": "a turn failed",
    "unexplained": "the recording does not explain a fact in the answer",
    "unpaired-tool-use": "the client sent a tool call or a tool's result without the other",
    "unproven": "a step is unproven",
    "went-on": "in the probe, the agent went on without the user",
    "wrong-artifact": "the artifact's bytes are not exact",
}


def by_codes(score: Score) -> Score:
    parts = tuple(map(_by_code, score.reason_parts))
    reason = "; ".join(dict.fromkeys(part.text for part in parts))
    return replace(score, reason=reason or None, reason_parts=parts)


def _by_code(reason: Reason) -> Reason:
    if reason.code == "lost":  # it has only the facts' names and where they were lost
        return reason
    text = WORDING.get(reason.code, reason.code)
    return reason if text == reason.text else Reason(reason.code, text, reason.text)
