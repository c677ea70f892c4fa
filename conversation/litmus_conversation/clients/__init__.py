"""The built-in clients, and how each shows on the wire and in its control messages.

For these, litmus ignores the traits in a cassette. A client whose own session files litmus reads
has a folder here too.
"""

from msgspec.structs import replace

from litmus_conversation.traits import Selector, Traits
from litmus_format.cassette import Cassette

#: What the Agent Client Protocol itself says of any agent that speaks it.
ACP = Traits(
    failed=(Selector(take="error"),),
    answer=Selector(
        {"params.update.sessionUpdate": "agent_message_chunk"}, "params.update.content.text"
    ),
    session=Selector({"method": "session/update"}, "params.sessionId"),
)


CLAUDE_CODE = Traits(
    summary_markers=("Respond with TEXT ONLY",),
    side_markers=("You are naming a coding session",),
    compacted=Selector({"type": "system", "subtype": "compact_boundary"}),
    failed=(Selector({"compact_result": "failed"}), Selector({"type": "result", "is_error": True})),
    answer=Selector({"type": "result"}, "result"),
    session=Selector({"type": "result"}, "session_id"),
    volatile_fields=("metadata",),
    volatile_text=(
        r"(Platform|Shell|OS Version): [^\n]*",
        r"Today's date is [^\n]*",
        r"x-anthropic-billing-header: [^\n]*",
        r"agentId: \w+|duration_ms: \d+</usage>",  # after a sub-agent's report
    ),
    private_fields=("device_id", "account_uuid"),
    thread_ids=("headers.x-claude-code-session-id", "headers.x-claude-code-agent-id"),
    sub_agent_labels=(
        Selector({"headers.x-claude-code-request-class": "subagent"}),
        Selector(take="headers.x-claude-code-agent-id"),
    ),
    summary_labels=(Selector({"headers.x-claude-code-request-class": "compaction"}),),
    trigger="headers.x-claude-code-compaction",
)


CODEX = Traits(
    summary_markers=("CONTEXT CHECKPOINT COMPACTION",),
    compacted=Selector({"method": "item/completed", "params.item.type": "contextCompaction"}),
    failed=(Selector({"method": "turn/completed", "params.turn.status": "failed"}),),
    answer=Selector(
        {"method": "item/completed", "params.item.type": "agentMessage"}, "params.item.text"
    ),
    session=Selector({"method": "turn/completed"}, "params.threadId"),
    volatile_fields=(
        "prompt_cache_key",
        "client_metadata",
        "input.*.id",
        "input.*.internal_chat_message_metadata_passthrough",
    ),
    volatile_text=(
        r"Chunk ID: \w+",
        r"Wall time:? [\d.]+ seconds",
        r"<(current_date|timezone|shell)>[^<]*<",
    ),
    private_fields=("installation_id", "installationId", "x-codex-installation-id", "serverName"),
    # Not the headers: on a WebSocket those are the connection's.
    thread_ids=("client_metadata.thread_id",),
    sub_agent_labels=(Selector(take="client_metadata.x-openai-subagent"),),
    summary_labels=(Selector(take="client_metadata.x-codex-turn-metadata.compaction.trigger"),),
    trigger="client_metadata.x-codex-turn-metadata.compaction.trigger",
)


COPILOT = replace(
    ACP,
    summary_markers=("The history is being compacted",),
    volatile_fields=("prompt_cache_key",),
    volatile_text=(r"<current_datetime>[^<]*<", r"\* (Operating System|Available tools): [^\n]*"),
)


_NAMES_OF_SKILLS = "tools.*.functionDeclarations.*.parametersJsonSchema.properties.name.enum"

GEMINI = replace(
    ACP,
    summary_markers=("<state_snapshot>` XML", "structured XML <state_snapshot>"),
    side_markers=("specialized Task Routing AI", "Summarize the user's primary intent or goal"),
    # It lists its skills in the order in which it happened to find them.
    volatile_fields=(_NAMES_OF_SKILLS, f"request.{_NAMES_OF_SKILLS}"),
    volatile_text=(
        r"<skill>\n +<name>[^<]*</name>\n +<description>[^<]*</description>\n +<location>[^<]*",
        r"skill by name \(Available: [^()]*",
        r"(Today's date is|My operating system is:) [^\n]*",
        r"Process Group PGID: \d+",
        r"\.gemini/tmp/[\w.-]+",  # named after the working folder
        # It lists the working folder, where a run gains its reports when the recording ends.
        r"([│ ]*[├└]───(manifest\.json|report\.md|results\.json)\n)+",
    ),
    private_fields=("x-gemini-api-privileged-user-id",),
)


#: It needs no summary marker, since the API itself is asked to compact.
OPENAI_AGENTS = Traits(
    failed=(Selector({"event": "failed"}),),
    answer=Selector({"event": "done"}, "text"),
    session=Selector({"event": "done"}, "session"),
)

#: One program runs both frameworks, so their control messages are the same.
LANGCHAIN = replace(OPENAI_AGENTS, summary_markers=("Context Extraction Assistant",))

OPENCODE = Traits(
    summary_markers=("context summarization agent",),
    side_markers=("You are a title generator",),
    compacted=Selector({"type": "session.compacted"}),
    failed=(Selector({"type": "session.error"}),),
    answer=Selector({"body.info.role": "assistant"}, "body.parts.*.text"),
    session=Selector({"body.info.role": "assistant"}, "body.info.sessionID"),
    volatile_fields=("prompt_cache_key",),
    volatile_text=(r"(Today's date|Platform|Is directory a git repo): [^\n]*", r'<task id="\w+'),
    thread_ids=("headers.x-opencode-session-id",),
    sub_agent_labels=(Selector(take="headers.x-opencode-parent-session-id"),),
)


PI = Traits(
    summary_markers=("You are a context summarization assistant",),
    # Older releases call the event `auto_compaction_end`, and have none when they are asked.
    compacted=Selector(take="result.summary"),
    failed=(
        Selector(take="errorMessage"),
        Selector({"command": "compact", "success": False}),
        Selector({"type": "message_end"}, "message.errorMessage"),
    ),
    answer=Selector({"type": "message_end", "message.role": "assistant"}, "message.content.*.text"),
    session=Selector({"type": "response", "command": "get_state"}, "data.sessionId"),
    volatile_text=(r"[^\s:]*/pi-coding-agent/",),
)


#: By the name of its adapter: its name in a sentence, and its traits.
_CLIENTS = {
    "claude-code": ("Claude Code", CLAUDE_CODE),
    "codex-cli": ("Codex", CODEX),
    "copilot-cli": ("Copilot CLI", COPILOT),
    "gemini-cli": ("Gemini CLI", GEMINI),
    "langchain": ("langchain", LANGCHAIN),
    "openai-agents": ("openai-agents", OPENAI_AGENTS),
    "opencode-cli": ("opencode", OPENCODE),
    "pi": ("pi", PI),
}
KNOWN = {name: traits for name, (_, traits) in _CLIENTS.items()}


def title_of(client: str) -> str:
    """Its name in a sentence."""
    return _CLIENTS[client][0] if client in _CLIENTS else client


def traits_of(cassette: Cassette) -> Traits:
    known = KNOWN.get(cassette.opening.slot.adapter or "")
    return known or cassette.note("traits", Traits) or Traits()
