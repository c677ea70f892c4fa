"""The built-in clients, a folder each. For these, litmus ignores the traits in a cassette."""

from litmus_conversation.clients.claude_code.traits import CLAUDE_CODE
from litmus_conversation.clients.codex.traits import CODEX
from litmus_conversation.clients.copilot.traits import COPILOT
from litmus_conversation.clients.gemini.traits import GEMINI
from litmus_conversation.clients.langchain.traits import LANGCHAIN
from litmus_conversation.clients.openai_agents.traits import OPENAI_AGENTS
from litmus_conversation.clients.opencode.traits import OPENCODE
from litmus_conversation.clients.pi.traits import PI
from litmus_conversation.traits import Traits
from litmus_format.cassette import Cassette

KNOWN = {
    "claude-code": CLAUDE_CODE,
    "codex-cli": CODEX,
    "copilot-cli": COPILOT,
    "gemini-cli": GEMINI,
    "langchain": LANGCHAIN,
    "openai-agents": OPENAI_AGENTS,
    "opencode-cli": OPENCODE,
    "pi": PI,
}
_TITLES = {
    "claude-code": "Claude Code",
    "codex-cli": "Codex",
    "copilot-cli": "Copilot CLI",
    "gemini-cli": "Gemini CLI",
    "opencode-cli": "opencode",
}


def title_of(client: str) -> str:
    """Its name in a sentence."""
    return _TITLES.get(client, client)


def traits_of(cassette: Cassette) -> Traits:
    known = KNOWN.get(cassette.opening.slot.adapter or "")
    return known or cassette.note("traits", Traits) or Traits()
