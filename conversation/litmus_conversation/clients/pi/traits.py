"""How pi shows on the wire and in its control messages."""

from litmus_conversation.traits import Selector, Traits

PI = Traits(
    summary_markers=("You are a context summarization assistant",),
    # Older releases call the event `auto_compaction_end`, and have none when they are asked.
    compacted=Selector(take="result.summary"),
    failed=(
        Selector(take="errorMessage"),
        Selector({"command": "compact", "success": False}),
        Selector({"type": "message_end"}, "message.errorMessage"),
    ),
    answer=Selector({"type": "message_end", "message.role": "assistant"}, "message.content.*.text"),
    session=Selector({"type": "response", "command": "get_state"}, "data.sessionId"),
    volatile_text=(r"[^\s:]*/pi-coding-agent/",),
)
