"""Who speaks in an opencode conversation.

Its sessions are in a database beside its credentials, so litmus reads only an export.
"""

from litmus_conversation.habits import Compacting, Habits
from litmus_conversation.traits import Selector

HABITS = Habits(
    client="opencode-cli",
    user_agent=r"^opencode/",
    machine_openings=(
        "What did we do so far?",
        "Continue if you have next steps",
        "The previous request exceeded the provider's size limit",
        "The following tool was executed by the user",
        "Summarize the task tool output above",
        "Use the above message and context to generate a prompt",
        "Attached image(s) from tool result",
        "Attached media from tool result",
    ),
    machine_follows=("Called the Read tool with the following input",),
    compacting=Compacting(Selector(take="info.version"), alike_since="1.18.21"),
    companions=("ses_*.json",),
)
