"""The traits of the built-in clients. For these, litmus ignores the traits in a cassette."""

from litmus_conversation.traits import Selector, Traits
from litmus_format.cassette import Cassette

CODEX = Traits(
    summary_markers=("CONTEXT CHECKPOINT COMPACTION",),
    compacted=Selector({"method": "item/completed", "params.item.type": "contextCompaction"}),
    failed=(Selector({"method": "turn/completed", "params.turn.status": "failed"}),),
    answer=Selector(
        {"method": "item/completed", "params.item.type": "agentMessage"}, "params.item.text"
    ),
    session=Selector({"method": "turn/completed"}, "params.threadId"),
    volatile_fields=(
        "prompt_cache_key",
        "client_metadata",
        "input.*.id",
        "input.*.internal_chat_message_metadata_passthrough",
    ),
    volatile_text=(
        r"Chunk ID: \w+",
        r"Wall time:? [\d.]+ seconds",
        r"<(current_date|timezone|shell)>[^<]*<",
    ),
    private_fields=("installation_id", "installationId", "x-codex-installation-id", "serverName"),
)

OPENCODE = Traits(
    summary_markers=("context summarization agent",),
    side_markers=("You are a title generator",),
    compacted=Selector({"type": "session.compacted"}),
    failed=(Selector({"type": "session.error"}),),
    answer=Selector({"body.info.role": "assistant"}, "body.parts.*.text"),
    session=Selector({"body.info.role": "assistant"}, "body.info.sessionID"),
    volatile_text=(r"(Today's date|Platform|Is directory a git repo): [^\n]*",),
)

CLAUDE_CODE = Traits(
    summary_markers=("Respond with TEXT ONLY",),
    compacted=Selector({"type": "system", "subtype": "compact_boundary"}),
    failed=(Selector({"compact_result": "failed"}), Selector({"type": "result", "is_error": True})),
    answer=Selector({"type": "result"}, "result"),
    session=Selector({"type": "result"}, "session_id"),
    volatile_fields=("metadata",),
    volatile_text=(r"(Platform|Shell|OS Version): [^\n]*", r"Today's date is [^\n]*"),
    private_fields=("device_id", "account_uuid"),
)

GEMINI = Traits(
    summary_markers=("<state_snapshot>` XML", "structured XML <state_snapshot>"),
    failed=(Selector(take="error"),),
    answer=Selector(
        {"params.update.sessionUpdate": "agent_message_chunk"}, "params.update.content.text"
    ),
    session=Selector({"method": "session/update"}, "params.sessionId"),
    volatile_text=(r"(Today's date is|My operating system is:) [^\n]*", r"Process Group PGID: \d+"),
    private_fields=("x-gemini-api-privileged-user-id",),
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
