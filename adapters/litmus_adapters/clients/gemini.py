"""Gemini CLI, through the Agent Client Protocol."""

from collections.abc import Mapping, Sequence
from functools import partial

from litmus_adapters.clients.acp import AcpClient, built_in
from litmus_adapters.clients.layouts import SESSION, store
from litmus_adapters.clients.layouts import gemini as layout
from litmus_conversation.clients import GEMINI
from litmus_suites.actions import HistoryItem
from litmus_suites.sentences.gauntlet import CLIENT_TURN


class Gemini(AcpClient):
    description = built_in("gemini-cli.toml")
    traits = GEMINI

    _must_compact = False

    def load(self, history: Sequence[HistoryItem]) -> None:
        projects = {str(self.launch.workspace): layout.PROJECT}
        self.write_home_file(".gemini/projects.json", {"projects": projects})
        store(self.launch.home / layout.FILE, partial(layout.rows, history))
        self.session = SESSION

    def compact_history(self) -> None:
        """It cannot be asked, so it gets a turn under a threshold that any history passes."""
        self._must_compact = True
        self.start()
        self._must_compact = False
        self.say(CLIENT_TURN, tools=False)

    def adapter_settings(self) -> Mapping[str, str]:
        return {**super().adapter_settings(), **({} if self.launch.tools else {"tools.core": "[]"})}

    def all_settings(self) -> dict[str, str]:
        at_once = {"model.compressionThreshold": "0.000001"} if self._must_compact else {}
        return super().all_settings() | at_once
