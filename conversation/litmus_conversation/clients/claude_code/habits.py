"""Who speaks in a Claude Code conversation, and where its sessions are kept."""

from litmus_conversation.habits import Compacting, Habits, Place, Quotation
from litmus_conversation.traits import Selector

_ANSWER = (
    r'(?s)(?:\A[^"]*+|, )"(?P<asked>[^\n]{1,500}?)"="(?P<said>.*?)'
    r'(?:"(?=, "|\. [^"]*+\Z| user notes| selected)|\Z)'
)
_REFUSAL = r"(?s)(?:the user said|reason for the rejection):\s*(?P<said>.+?)(?:\s*\nNote: |\Z)"
_MID_TURN = "The user sent a new message while you were working:\n"
_QUEUED = f"<system-reminder>\n{_MID_TURN}"
_ARGUMENTS = r"(?s)<command-args>(?P<said>.*?)(?:</command-args>|\Z)"
_PLAN = "Implement the following plan:"  # the agent wrote it, and the user approved

HABITS = Habits(
    client="claude-code",
    user_agent=r"^claude-cli/",
    machine_openings=(
        "This session is being continued from a previous conversation",
        "[Request interrupted by user",
        "Caveat: The messages below were generated",
        "Base directory for this skill:",
        "Stop hook feedback:",
        "Continue from where you left off",
        "Your response was cut off",
        "Output token limit hit",
        _PLAN,
        "Tool loaded.",
        "[Image:",
        "Operation stopped by hook:",
        "The user wants to clarify these questions",
        "Unknown skill:",
        "Unknown slash command:",
    ),
    machine_from=("<task-notification>", "<teammate-message"),
    machine_follows=("<command-message>",),  # a command's or a skill's own prompt
    quotations=(
        Quotation("The user doesn't want to proceed", _REFUSAL),
        Quotation("User has answered your question", _ANSWER),
        Quotation("Your questions have been answered", _ANSWER),
        Quotation("<command-message>", _ARGUMENTS),
        Quotation(_PLAN, r"(?s)\nUser feedback on this plan: (?P<said>.+)"),
        Quotation(_MID_TURN, rf"(?s)\A{_MID_TURN}(?P<said>.+?)(?:\n\n[^\n]*)?\n?\Z"),
        Quotation(
            _QUEUED,
            rf"(?s){_QUEUED}(?P<said>.+?)(?:\n\n[^\n]*)?\n</system-reminder>\s*\Z",
            anywhere=True,
        ),
    ),
    system_prompts=(
        Selector({"attachment.type": "prompt_snapshot"}, "attachment.systemPrompt.*"),
        Selector({"type": "api-request-shape"}, "shape.system.*.text"),
    ),
    compacting=Compacting(Selector(take="version")),
    places=(Place(".claude", "CLAUDE_CONFIG_DIR", "projects/*/*.jsonl"),),
    earlier=("*.jsonl",),
    companions=(
        "{stem}/subagents/**/agent-*.jsonl",
        "{stem}/subagents/model-calls/calls.jsonl.record",
        "agent-*.jsonl",
    ),
)
