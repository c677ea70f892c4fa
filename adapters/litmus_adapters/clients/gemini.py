"""Gemini CLI, through the Agent Client Protocol."""

from collections.abc import Sequence

from litmus_adapters.clients.acp import AcpClient, built_in
from litmus_adapters.clients.layouts import SESSION, as_lines
from litmus_adapters.clients.layouts import gemini as layout
from litmus_conversation.clients import GEMINI
from litmus_suites.actions import HistoryItem


class Gemini(AcpClient):
    description = built_in("gemini-cli.toml")
    traits = GEMINI

    def load(self, history: Sequence[HistoryItem]) -> None:
        projects = {str(self.launch.workspace): layout.PROJECT}
        self.write_home_file(".gemini/projects.json", {"projects": projects})
        self.write_home_file(layout.FILE, as_lines(layout.rows(history)))
        self.session = SESSION
