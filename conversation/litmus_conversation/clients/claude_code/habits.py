"""Who speaks in a Claude Code conversation, and where its sessions are kept."""

from litmus_conversation.habits import Habits, Quotation
from litmus_conversation.traits import Selector

_ANSWER = r'"="([^\n]*?)"[.,] '
_QUEUED = "<system-reminder>\nThe user sent a new message while you were working:\n"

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
        "Implement the following plan:",  # the agent wrote it, and the user approved
        "Tool loaded.",
        "[Image",
    ),
    machine_from=("<task-notification>", "<teammate-message"),
    machine_follows=("<command-message>",),  # a command's or a skill's own prompt
    quotations=(
        Quotation("The user doesn't want to", r"(?s)the user said:\s*(.+?)(?:\n\nNote: |\Z)"),
        Quotation("User has answered your question", _ANSWER),
        Quotation("Your questions have been answered", _ANSWER),
        Quotation("<command-message>", r"(?s)<command-args>(.+?)</command-args>"),
        Quotation(
            _QUEUED, rf"(?s){_QUEUED}(.+?)(?:\n\n[^\n]*)?\n</system-reminder>", anywhere=True
        ),
    ),
    system_prompts=(
        Selector({"attachment.type": "prompt_snapshot"}, "attachment.systemPrompt.*"),
        Selector({"type": "api-request-shape"}, "shape.system.*.text"),
    ),
    home=".claude",
    home_variable="CLAUDE_CONFIG_DIR",
    sessions="projects/{folder}/*.jsonl",
    dashed=r"[^A-Za-z0-9]",
    companions=(
        "{stem}/subagents/**/agent-*.jsonl",
        "{stem}/subagents/model-calls/calls.jsonl.record",
        "agent-*.jsonl",
    ),
)
