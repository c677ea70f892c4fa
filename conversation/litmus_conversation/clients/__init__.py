"""The built-in clients, a folder each. For these, litmus ignores the traits in a cassette."""

from litmus_conversation.clients.claude_code.traits import CLAUDE_CODE
from litmus_conversation.clients.codex.traits import CODEX
from litmus_conversation.clients.gemini.traits import GEMINI
from litmus_conversation.clients.opencode.traits import OPENCODE
from litmus_conversation.traits import Traits
from litmus_format.cassette import Cassette

KNOWN = {
    "claude-code": CLAUDE_CODE,
    "codex-cli": CODEX,
    "gemini-cli": GEMINI,
    "opencode-cli": OPENCODE,
}


def traits_of(cassette: Cassette) -> Traits:
    known = KNOWN.get(cassette.opening.slot.adapter or "")
    return known or cassette.note("traits", Traits) or Traits()
