"""A handoff note that the model rewrites as the conversation grows."""

from litmus_adapters.memory.base import Arm
from litmus_suites.replies import visible
from litmus_suites.sentences import gauntlet as sentences


class Summary(Arm):
    _note = ""

    def prepare(self) -> None:
        budget, size = self.settings.summary_budget_chars, self.settings.summary_chunk_messages
        is_dated = any(message.dated for message in self.history)
        wording = sentences.DATED_NOTE_INSTRUCTIONS if is_dated else sentences.NOTE_INSTRUCTIONS
        instructions = wording.format(budget=budget)
        indices = range(len(self.history))
        for start in indices[::size]:
            new = self.expose(indices[start : start + size])
            old = f"The note so far:\n{sentences.note(self._note)}\n\n" if self._note else ""
            request = f"{old}New messages:\n{new}\n\n{sentences.NOTE_REMINDER}"
            conversation = [("system", instructions), ("user", request)]
            reply = self.model(conversation, self.settings.summary_output_tokens)
            self._note = visible(reply).strip()[:budget]

    def recall(self, question: str) -> str:
        return f"Your handoff note. [N] is a message's index.\n{sentences.note(self._note)}"
