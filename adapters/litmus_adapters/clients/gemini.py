"""Gemini CLI, through the Agent Client Protocol."""

from litmus_adapters.clients.acp import AcpClient, built_in
from litmus_conversation.clients import GEMINI


class Gemini(AcpClient):
    description = built_in("gemini-cli.toml")
    traits = GEMINI
