"""Who speaks in a pi conversation, and where its sessions are kept."""

from litmus_conversation.habits import Habits, Place

HABITS = Habits(
    client="pi",
    user_agent=r"^pi[ /]",
    machine_openings=(
        "The conversation history before this point was compacted",
        "The following is a summary of a branch",
        "Ran `",
    ),
    places=(
        Place(".pi/agent", "PI_CODING_AGENT_DIR", "sessions/*/*.jsonl"),
        Place("", "PI_CODING_AGENT_SESSION_DIR", "*.jsonl"),
    ),
)
