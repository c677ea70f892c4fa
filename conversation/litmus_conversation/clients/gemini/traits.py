"""How Gemini CLI shows on the wire and in its control messages."""

from litmus_conversation.traits import Selector, Traits

GEMINI = Traits(
    summary_markers=("<state_snapshot>` XML", "structured XML <state_snapshot>"),
    side_markers=("specialized Task Routing AI",),
    failed=(Selector(take="error"),),
    answer=Selector(
        {"params.update.sessionUpdate": "agent_message_chunk"}, "params.update.content.text"
    ),
    session=Selector({"method": "session/update"}, "params.sessionId"),
    volatile_text=(r"(Today's date is|My operating system is:) [^\n]*", r"Process Group PGID: \d+"),
    private_fields=("x-gemini-api-privileged-user-id",),
)
