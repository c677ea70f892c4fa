"""mem0's open-source memory, on a local Qdrant store. It rewrites messages into records."""

import os
import threading
from pathlib import Path
from typing import Any

from litmus_adapters.memory import libraries
from litmus_adapters.memory.base import Arm, Settings
from litmus_adapters.memory.specs import require_positive

_USER = "gauntlet"
_LOADING = threading.Lock()


class Mem0(Arm):
    #: The records shown for a question.
    k = 10
    #: The messages given to each `add`. Its records are attributed to all of them.
    batch = 1
    #: False stores messages as they are, with no chat call.
    infer = True
    _memory: Any = None

    @classmethod
    def describe(cls, settings: Settings) -> dict[str, str]:
        require_positive("mem0", k=cls.k, batch=cls.batch)
        return libraries.engine("mem0", "mem0ai")

    def prepare(self) -> None:
        with _LOADING:
            library = _load(self.scratch / "home")
        self._memory = library.Memory.from_config(self._config())
        indices = [index for index, message in enumerate(self.history) if message.content.strip()]
        for start in range(0, len(indices), self.batch):
            sources = indices[start : start + self.batch]
            turns = (libraries.as_turn(self.history[index]) for index in sources)
            messages = [{"role": role, "content": text} for role, text in turns]
            metadata = {"sources": sources}
            self._memory.add(messages, user_id=_USER, metadata=metadata, infer=self.infer)

    def recall(self, question: str) -> str:
        found = self._memory.search(question, filters={"user_id": _USER}, top_k=self.k)["results"]
        records = sorted((record["metadata"]["sources"], record["memory"]) for record in found)
        shown = "\n".join(self.attribute(text, sources) for sources, text in records)
        return f"Memories of the conversation, oldest first.\n{shown}"

    def close(self) -> None:
        if self._memory:
            self._memory.vector_store.client.close()
            self._memory.close()

    def _config(self) -> dict[str, Any]:
        endpoint = self.endpoint
        access = {"openai_base_url": endpoint.base_url, "api_key": endpoint.api_key}
        store = {"path": str(self.scratch / "qdrant"), "embedding_model_dims": self._dimensions()}
        return {
            "llm": _openai(model=endpoint.model, temperature=0, **access),
            "embedder": _openai(model=endpoint.embedding_model, **access),
            "vector_store": {"provider": "qdrant", "config": store},
            "history_db_path": str(self.scratch / "history.db"),
        }

    def _dimensions(self) -> int:
        """The store must be told, and only the embedding model knows."""
        import openai

        endpoint = self.endpoint
        with openai.OpenAI(base_url=endpoint.base_url, api_key=endpoint.api_key) as client:
            reply = client.embeddings.create(
                model=endpoint.embedding_model, input=["size"], encoding_format="float"
            )
        return len(reply.data[0].embedding)


def _openai(**config: object) -> dict[str, object]:
    return {"provider": "openai", "config": config}


def _load(home: Path) -> Any:
    """mem0 reads its settings from the environment, some of them as it is imported.

    The import writes a file to `home`. With telemetry off, nothing uses that folder again.
    """
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(home))
    os.environ.pop("OPENROUTER_API_KEY", None)  # or it calls OpenRouter directly, unrecorded
    import mem0

    return mem0
