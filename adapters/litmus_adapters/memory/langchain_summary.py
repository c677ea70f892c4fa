"""LangChain's SummarizationMiddleware: a running summary, and the last few messages."""

import os
from typing import Any

from litmus_adapters.memory import libraries
from litmus_adapters.memory.base import Arm, Settings
from litmus_adapters.memory.specs import require_positive
from litmus_suites.sentences import gauntlet as sentences

_TRACING = ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2")


class LangChainSummary(Arm):
    #: The tokens at which it summarises.
    trigger = 4000
    #: The messages that it keeps as they are.
    keep = 20
    #: `trim_tokens_to_summarize`, as LangChain sets it by default. 0 turns the trimming off.
    trim = 4000

    @classmethod
    def describe(cls, settings: Settings) -> dict[str, str]:
        require_positive("langchain-summary", trigger=cls.trigger, keep=cls.keep)
        return libraries.engine("langchain-summary", "langchain", "langchain-openai")

    def prepare(self) -> None:
        os.environ.update(dict.fromkeys(_TRACING, "false"))
        from langchain_core.messages import AIMessage, HumanMessage

        middleware = self._middleware()
        self._kept: list[Any] = []
        for index, message in enumerate(self.history):
            role, text = libraries.as_turn(message)
            kind = AIMessage if role == "assistant" else HumanMessage
            # With its index, so that the summary can cite it as any handoff note can.
            self._kept.append(kind(f"[{index}] {text}", id=str(index)))
            if update := middleware.before_model({"messages": self._kept}, None):
                self._kept = update["messages"][1:]  # the first removes the old history

    def recall(self, question: str) -> str:
        shown = []
        for message in self._kept:
            if message.additional_kwargs.get("lc_source") == "summarization":
                opening, _, summary = message.text.partition("\n\n")
                shown.append(f"{opening}\n{sentences.note(summary)}")
            else:
                shown.append(self.expose([int(message.id)]))
        return "\n".join(shown)

    def _middleware(self) -> Any:
        from langchain.agents.middleware import SummarizationMiddleware
        from langchain_openai import ChatOpenAI

        endpoint = self.endpoint
        model = ChatOpenAI(
            base_url=endpoint.base_url,
            api_key=endpoint.api_key,
            model=endpoint.model,
            temperature=0,
            use_responses_api=False,
        )
        return SummarizationMiddleware(
            model,
            trigger=("tokens", self.trigger),
            keep=("messages", self.keep),
            trim_tokens_to_summarize=self.trim if self.trim > 0 else None,
        )
