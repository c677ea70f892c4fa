"""What the Agent Client Protocol itself says of any agent that speaks it."""

from litmus_conversation.traits import Selector, Traits

ACP = Traits(
    failed=(Selector(take="error"),),
    answer=Selector(
        {"params.update.sessionUpdate": "agent_message_chunk"}, "params.update.content.text"
    ),
    session=Selector({"method": "session/update"}, "params.sessionId"),
)
