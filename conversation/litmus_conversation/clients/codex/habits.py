"""Who speaks in a Codex conversation, and where its sessions are kept."""

from litmus_conversation.habits import Compacting, Habits, Place, Quotation
from litmus_conversation.traits import Selector

_REQUEST = r"(?s)## My request(?: for Codex)?:\s*(?P<said>.+)"

HABITS = Habits(
    client="codex-cli",
    user_agent=r"^codex",
    machine_openings=(
        "# AGENTS.md instructions",
        "Another language model started to solve this problem",
        "Warning: apply_patch was requested",
        "Warning: The maximum number of unified exec",
        "The following is the Codex agent history",
    ),
    quotations=(
        Quotation("# Context from my IDE setup", _REQUEST),
        Quotation("# Files mentioned by the user", _REQUEST),
    ),
    system_prompts=(
        Selector({"type": "session_meta"}, "payload.base_instructions.text"),
        Selector({"payload.role": "developer"}, "payload.content.*.text"),
    ),
    compacting=Compacting(
        Selector({"type": "session_meta"}, "payload.cli_version"),
        model=Selector({"type": "turn_context"}, "payload.model"),
        public_models=r"(gpt-[0-9](\.[0-9]{1,2})?|o[0-9])(-(codex|max|mini|nano|pro|spark)){0,2}",
    ),
    places=(
        Place(".codex", "CODEX_HOME", "sessions/*/*/*/rollout-*.jsonl*"),
        Place(".codex", "CODEX_HOME", "archived_sessions/rollout-*.jsonl*"),
    ),
    earlier=(
        "rollout-*{id}.jsonl*",
        "../../../[0-9]*/[01][0-9]/[0-3][0-9]/rollout-*{id}.jsonl*",
        "../../../../archived_sessions/rollout-*{id}.jsonl*",
        "../sessions/*/*/*/rollout-*{id}.jsonl*",
    ),
    # A sub-agent's file is in the folder of the day on which it began.
    companions=(
        "rollout-*.jsonl*",
        "../[0-3][0-9]/rollout-*.jsonl*",
        "../../[01][0-9]/[0-3][0-9]/rollout-*.jsonl*",
    ),
)
