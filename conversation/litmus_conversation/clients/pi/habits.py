"""Who speaks in a pi conversation, and where its sessions are kept."""

from litmus_conversation.habits import Habits

HABITS = Habits(
    client="pi",
    user_agent=r"^pi[ /]",
    machine_openings=(
        "The conversation history before this point was compacted",
        "The following is a summary of a branch",
        "Ran `",
    ),
    home=".pi/agent",
    home_variable="PI_CODING_AGENT_DIR",
    sessions="sessions/-{folder}--/*.jsonl",
    dashed=r"[/\\:]",
)
