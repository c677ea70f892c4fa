"""The last few messages, as a client that only truncates would keep."""

from litmus_adapters.memory.base import Arm


class Tail(Arm):
    def recall(self, question: str) -> str:
        recent = range(len(self.history))[-self.settings.tail_messages :]
        return f"The most recent messages. Earlier ones are gone.\n{self.expose(recent)}"
