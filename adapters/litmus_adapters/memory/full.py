"""Every message, if the server accepts that many."""

from litmus_adapters.memory.base import Arm


class Full(Arm):
    def recall(self, question: str) -> str:
        return f"The whole conversation.\n{self.expose(range(len(self.history)))}"
