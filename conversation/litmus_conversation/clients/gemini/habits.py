"""Who speaks in a Gemini CLI conversation, and where its sessions are kept."""

from litmus_conversation.habits import Habits, Place

_ATTACHED_FILES = "--- Content from referenced files ---"
_SESSIONS = "tmp/*/chats/session-*.json*"

HABITS = Habits(
    client="gemini-cli",
    user_agent=r"^GeminiCLI",
    machine_openings=(
        "This is the Gemini CLI. We are setting up",
        "System: ",
        "Please continue.",
        "Here is the user's editor context",
        "Here is a summary of changes in the user's editor context",
        "I ran the following shell command:",
    ),
    machine_from=(_ATTACHED_FILES,),
    machine_follows=(_ATTACHED_FILES,),
    places=(
        Place(".gemini", "GEMINI_CLI_HOME/.gemini", _SESSIONS),
        Place(".cache/.gemini", "GEMINI_CLI_HOME/.cache/.gemini", _SESSIONS),  # in macOS's sandbox
    ),
    companions=("{id}/*.json*",),
)
