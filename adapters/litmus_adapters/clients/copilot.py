"""GitHub Copilot CLI with a provider of the user's own, through the Agent Client Protocol."""

from litmus_adapters.clients.acp import AcpClient, built_in
from litmus_conversation.clients import COPILOT


class Copilot(AcpClient):
    description = built_in("copilot-cli.toml")
    traits = COPILOT
    hosted_config = ("COPILOT_PROVIDER_WIRE_API=responses",)
    switches_to_responses = True
