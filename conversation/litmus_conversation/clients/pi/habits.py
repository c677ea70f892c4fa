"""Who speaks in a pi conversation, and where its sessions are kept."""

from datetime import date

from litmus_conversation.habits import Compacting, Habits, Place
from litmus_conversation.traits import Selector

HABITS = Habits(
    client="pi",
    user_agent=r"^pi[ /]",
    machine_openings=(
        "The conversation history before this point was compacted",
        "The following is a summary of a branch",
        "Ran `",
    ),
    # That version began to cut tool output for the summariser.
    compacting=Compacting(
        alike_since="0.56.3", released=date(2026, 3, 6), by_extension=Selector({"fromHook": True})
    ),
    places=(
        Place(".pi/agent", "PI_CODING_AGENT_DIR", "sessions/*/*.jsonl"),
        Place("", "PI_CODING_AGENT_SESSION_DIR", "*.jsonl"),
    ),
)
