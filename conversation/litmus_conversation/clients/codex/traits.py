"""How Codex shows on the wire and in its control messages."""

from litmus_conversation.traits import Selector, Traits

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
    # Not the headers: on a WebSocket those are the connection's.
    thread_ids=("client_metadata.thread_id",),
    sub_agent_labels=(Selector(take="client_metadata.x-openai-subagent"),),
    summary_labels=(Selector(take="client_metadata.x-codex-turn-metadata.compaction.trigger"),),
    trigger="client_metadata.x-codex-turn-metadata.compaction.trigger",
)
