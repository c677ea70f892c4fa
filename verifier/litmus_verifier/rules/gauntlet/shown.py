"""What one request showed the model of the history. A message can count in three ways.

It is *exposed* if it is there whole, with its index, or a note cites it: an answer may rest on it.
It is *held* if it is exposed, or its words are there without the index: that counts for recall.
It is *declared* if the arm says that it made one of the request's memories from it.
"""

from functools import cached_property

from litmus_conversation.recorded import RecordedCall
from litmus_suites.gauntlet import exposure
from litmus_suites.gauntlet.dataset import Dataset
from litmus_verifier.rules.gauntlet.calls import ArmCall


def told(call: RecordedCall) -> list[str]:
    """The texts of a request, but for the model's own."""
    return [message.text for message in call.prompt.messages if message.role != "assistant"]


class ShownMessages:
    def __init__(
        self, request: RecordedCall | None, dataset: Dataset, preparation: list[ArmCall]
    ) -> None:
        messages = request.prompt.messages if request else ()
        self.characters = sum(len(message.text) for message in messages if message.role == "user")
        self._told = told(request) if request else []
        self._history = dataset.messages
        self._preparation = [call.chat for call in preparation if call.chat]

    @cached_property
    def declared(self) -> set[int]:
        return {index for index in exposure.declared(self._told) if index < len(self._history)}

    def exposes(self, index: int) -> bool:
        return exposure.shows(self._told, self._history, index) or self._notes(index)

    def attributes(self, index: int) -> bool:
        return index in self.declared or self.exposes(index)

    def holds(self, index: int) -> bool:
        return self.quotes(index) or self._notes(index)

    def quotes(self, index: int) -> bool:
        """Whether its own words are there, with or without its index."""
        is_whole = exposure.shows(self._told, self._history, index)
        return is_whole or exposure.quotes(self._told, self._history[index])

    def _notes(self, index: int) -> bool:
        """A note counts only if the model wrote it, and had been shown the cited message."""
        if not any(map(self._is_the_models, exposure.notes_citing(self._told, index))):
            return False
        return any(exposure.handed(told(call), self._history, index) for call in self._preparation)

    def _is_the_models(self, note: str) -> bool:
        return any(note in call.answer.text for call in self._preparation)
