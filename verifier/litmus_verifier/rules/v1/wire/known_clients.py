"""The traits of the built-in clients. For these, litmus ignores the traits in a cassette."""

from litmus_format.cassette import Cassette
from litmus_verifier.rules.v1.wire.traits import Selector, Traits

CODEX = Traits(
    summary_markers=("CONTEXT CHECKPOINT COMPACTION",),
    compacted=Selector({"method": "item/completed", "params.item.type": "contextCompaction"}),
    failed=(Selector({"method": "turn/completed", "params.turn.status": "failed"}),),
    answer=Selector(
        {"method": "item/completed", "params.item.type": "agentMessage"}, "params.item.text"
    ),
    session=Selector({"method": "turn/completed"}, "params.threadId"),
)

OPENCODE = Traits(
    summary_markers=("context summarization agent",),
    side_markers=("You are a title generator",),
    compacted=Selector({"type": "session.compacted"}),
    failed=(Selector({"type": "session.error"}),),
    answer=Selector({"body.info.role": "assistant"}, "body.parts.*.text"),
    session=Selector({"body.info.role": "assistant"}, "body.info.sessionID"),
)

CLAUDE_CODE = Traits(
    summary_markers=("Respond with TEXT ONLY",),
    compacted=Selector({"type": "system", "subtype": "compact_boundary"}),
    failed=(Selector({"compact_result": "failed"}), Selector({"type": "result", "is_error": True})),
    answer=Selector({"type": "result"}, "result"),
    session=Selector({"type": "result"}, "session_id"),
)

GEMINI = Traits(
    summary_markers=("<state_snapshot>` XML", "structured XML <state_snapshot>"),
    failed=(Selector(take="error"),),
    answer=Selector(
        {"params.update.sessionUpdate": "agent_message_chunk"}, "params.update.content.text"
    ),
    session=Selector({"method": "session/update"}, "params.sessionId"),
)

KNOWN = {
    "claude-code": CLAUDE_CODE,
    "codex-cli": CODEX,
    "gemini-cli": GEMINI,
    "opencode-cli": OPENCODE,
}


def traits_of(cassette: Cassette) -> Traits:
    known = KNOWN.get(cassette.opening.slot.adapter or "")
    return known or cassette.note("traits", Traits) or Traits()
