"""GitHub Copilot CLI with a provider of the user's own, through the Agent Client Protocol."""

from collections.abc import Sequence

from litmus_adapters.clients.acp import AcpClient, built_in
from litmus_adapters.clients.layouts import SESSION, as_lines
from litmus_adapters.clients.layouts import copilot as layout
from litmus_conversation.clients import COPILOT
from litmus_suites.actions import HistoryItem


class Copilot(AcpClient):
    description = built_in("copilot-cli.toml")
    traits = COPILOT
    hosted_config = ("COPILOT_PROVIDER_WIRE_API=responses",)
    switches_to_responses = True

    def load(self, history: Sequence[HistoryItem]) -> None:
        self.write_home_file(layout.FILE, as_lines(layout.rows(history, self.launch.workspace)))
        self.session = SESSION
