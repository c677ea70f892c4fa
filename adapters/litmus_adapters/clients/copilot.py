"""GitHub Copilot CLI with a provider of the user's own, through the Agent Client Protocol."""

from collections.abc import Sequence
from functools import partial

from litmus_adapters.clients.acp import AcpClient, built_in
from litmus_adapters.clients.layouts import SESSION, store
from litmus_adapters.clients.layouts import copilot as layout
from litmus_conversation.clients import COPILOT
from litmus_suites.actions import HistoryItem
from litmus_suites.sentences.gauntlet import CLIENT_TURN


class Copilot(AcpClient):
    description = built_in("copilot-cli.toml")
    traits = COPILOT
    hosted_config = ("COPILOT_PROVIDER_WIRE_API=responses",)
    switches_to_responses = True

    def load(self, history: Sequence[HistoryItem]) -> None:
        rows = partial(layout.rows, history, self.launch.workspace)
        store(self.launch.home / layout.FILE, rows, link="id")
        self.session = SESSION

    def compact_history(self) -> None:
        """Before its first turn it has nothing to compact, and says so as an ordinary reply."""
        self.start()
        self.say(CLIENT_TURN, tools=False)
        self.compact()

    def _arguments(self) -> list[str]:
        return super()._arguments() + ([] if self.launch.tools else ["--available-tools=none"])
