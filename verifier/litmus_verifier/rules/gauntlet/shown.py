"""What one request showed the model of the history. A message can count in four ways.

It is *quoted* if its own words are there, and *restated* if its fact is: these count for recall.
It is *noted* if a note that the model wrote cites it, which does not show that the note holds it.
It is *declared* if the arm says that it made one of the request's memories from it.
An answer may rest on one that is *exposed*: there whole, with its index, or noted.
"""

from functools import cached_property

from litmus_conversation.recorded import RecordedCall
from litmus_conversation.search import unescaped
from litmus_suites.gauntlet import exposure
from litmus_suites.gauntlet.dataset import Dataset
from litmus_suites.gauntlet.restated import restated_sources
from litmus_suites.sentences.facts import Known
from litmus_suites.sentences.questions import read_question
from litmus_verifier.rules.gauntlet.calls import ArmCall


def told(call: RecordedCall) -> list[str]:
    """The texts of a request, but for the model's own."""
    return [message.text for message in call.prompt.messages if message.role != "assistant"]


def whole(call: RecordedCall) -> list[str]:
    """The texts of a client's request. Its history is in every role, and output may be JSON."""
    messages = call.prompt.messages
    return [unescaped(each.text) if each.role == "tool" else each.content for each in messages]


class ShownMessages:
    def __init__(
        self,
        request: RecordedCall | None,
        dataset: Dataset,
        preparation: list[ArmCall],
        is_a_clients: bool = False,
    ) -> None:
        messages = request.prompt.messages if request else ()
        roles = ("user", "assistant", "tool") if is_a_clients else ("user",)
        self.characters = sum(len(message.text) for message in messages if message.role in roles)
        read = whole if is_a_clients else told
        self._told = read(request) if request else []
        self._history = dataset.messages
        self._preparation = [call.chat for call in preparation if call.chat]

    @cached_property
    def declared(self) -> set[int]:
        return {index for index in exposure.declared(self._told) if index < len(self._history)}

    def exposes(self, index: int) -> bool:
        return exposure.shows(self._told, self._history, index) or self.notes(index)

    def attributes(self, index: int) -> bool:
        return index in self.declared or self.exposes(index)

    def restates(self, asked: str, known: Known) -> set[int]:
        """The messages on a generated question's subject whose facts are there, in any words."""
        if (question := read_question(asked)) is None:
            return set()
        text = "\n".join(map(exposure.loose, self._told))
        text = text.replace(asked, "")  # the question may offer values
        return set(restated_sources(text, question, known))

    def quotes(self, index: int) -> bool:
        """Whether its own words are there, with or without its index."""
        is_whole = exposure.shows(self._told, self._history, index)
        return is_whole or exposure.quotes(self._told, self._history[index])

    def notes(self, index: int) -> bool:
        """A note counts only if the model wrote it, and had been shown the cited message."""
        if not any(map(self._is_the_models, exposure.notes_citing(self._told, index))):
            return False
        return any(exposure.handed(told(call), self._history, index) for call in self._preparation)

    def _is_the_models(self, note: str) -> bool:
        return any(note in call.answer.text for call in self._preparation)
