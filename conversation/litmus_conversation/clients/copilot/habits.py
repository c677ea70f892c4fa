"""Who speaks in a Copilot CLI conversation, and where its sessions are kept."""

from litmus_conversation.habits import Habits, Place
from litmus_conversation.traits import Selector

HABITS = Habits(
    client="copilot-cli",
    user_agent=r"(?i)^copilot",
    machine_openings=("Some of the conversation history has been summarized",),
    system_prompts=(Selector({"type": "system.message"}, "data.content"),),
    places=(Place(".copilot", "COPILOT_HOME", "session-state/*/events.jsonl"),),
)
