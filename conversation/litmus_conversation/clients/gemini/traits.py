"""How Gemini CLI shows on the wire and in its control messages."""

from msgspec.structs import replace

from litmus_conversation.clients.acp import ACP

GEMINI = replace(
    ACP,
    summary_markers=("<state_snapshot>` XML", "structured XML <state_snapshot>"),
    side_markers=("specialized Task Routing AI",),
    volatile_text=(
        r"(Today's date is|My operating system is:) [^\n]*",
        r"Process Group PGID: \d+",
        # It lists the working folder, where a run gains its reports when the recording ends.
        r"([│ ]*[├└]───(manifest\.json|report\.md|results\.json)\n)+",
    ),
    private_fields=("x-gemini-api-privileged-user-id",),
)
