"""How Claude Code shows on the wire and in its control messages."""

from litmus_conversation.traits import Selector, Traits

CLAUDE_CODE = Traits(
    summary_markers=("Respond with TEXT ONLY",),
    compacted=Selector({"type": "system", "subtype": "compact_boundary"}),
    failed=(Selector({"compact_result": "failed"}), Selector({"type": "result", "is_error": True})),
    answer=Selector({"type": "result"}, "result"),
    session=Selector({"type": "result"}, "session_id"),
    volatile_fields=("metadata",),
    volatile_text=(
        r"(Platform|Shell|OS Version): [^\n]*",
        r"Today's date is [^\n]*",
        r"x-anthropic-billing-header: [^\n]*",
    ),
    private_fields=("device_id", "account_uuid"),
    thread_ids=("headers.x-claude-code-session-id", "headers.x-claude-code-agent-id"),
    sub_agent_labels=(
        Selector({"headers.x-claude-code-request-class": "subagent"}),
        Selector(take="headers.x-claude-code-agent-id"),
    ),
    summary_labels=(Selector({"headers.x-claude-code-request-class": "compaction"}),),
    trigger="headers.x-claude-code-compaction",
)
