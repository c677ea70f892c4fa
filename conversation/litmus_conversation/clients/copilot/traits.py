"""How GitHub Copilot CLI shows on the wire and in its control messages."""

from msgspec.structs import replace

from litmus_conversation.clients.acp import ACP

COPILOT = replace(
    ACP,
    summary_markers=("The history is being compacted",),
    volatile_fields=("prompt_cache_key",),
    volatile_text=(r"<current_datetime>[^<]*<", r"\* (Operating System|Available tools): [^\n]*"),
)
