"""How opencode shows on the wire and in its control messages."""

from litmus_conversation.traits import Selector, Traits

OPENCODE = Traits(
    summary_markers=("context summarization agent",),
    side_markers=("You are a title generator",),
    compacted=Selector({"type": "session.compacted"}),
    failed=(Selector({"type": "session.error"}),),
    answer=Selector({"body.info.role": "assistant"}, "body.parts.*.text"),
    session=Selector({"body.info.role": "assistant"}, "body.info.sessionID"),
    volatile_fields=("prompt_cache_key",),
    volatile_text=(r"(Today's date|Platform|Is directory a git repo): [^\n]*",),
    thread_ids=("headers.x-opencode-session-id",),
    sub_agent_labels=(Selector(take="headers.x-opencode-parent-session-id"),),
)
