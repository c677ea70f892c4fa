"""The stand-in's answer to a prompt, in no API's terms."""

import secrets
from collections.abc import Iterable

from cryptography.fernet import Fernet, InvalidToken
from msgspec.structs import replace

from litmus_conversation.clients import KNOWN
from litmus_conversation.dialects.neutral import Answer, Message, Prompt, Usage
from litmus_conversation.traits import Traits
from litmus_standin import Behaviour, continuity, features, gauntlet, summaries


class StandIn:
    """`clients` says how clients word a request for a summary."""

    def __init__(self, behaviour: Behaviour, clients: Iterable[Traits] = KNOWN.values()) -> None:
        self._behaviour = behaviour
        self._clients = tuple(clients)
        self._cipher = Fernet(Fernet.generate_key())

    def __call__(self, prompt: Prompt) -> Answer:
        prompt = replace(prompt, messages=tuple(map(self._decrypted, prompt.messages)))
        answer = self._think(prompt)
        calls = [replace(call, id=f"call_{secrets.token_hex(8)}") for call in answer.calls]
        # Clients compact by reported usage, so it has to grow as a real model's would.
        read = sum(len(message.content) for message in prompt.messages)
        read += sum(len(tool.schema) for tool in prompt.tools)
        written = sum(len(message.content) for message in answer.messages())
        usage = Usage(read // 4, written // 4 + 1)
        return replace(answer, calls=tuple(calls), usage=usage)

    def _think(self, prompt: Prompt) -> Answer:
        if not prompt.generate:
            return Answer()
        if choice := features.choose_model(prompt):
            return Answer(choice)
        if (text := gauntlet.reply(prompt, self._behaviour)) is not None:
            return Answer(text)
        if prompt.compact:
            summary = summaries.summarise(prompt, self._behaviour)
            return Answer(opaque=self._cipher.encrypt(summary.encode()).decode())
        is_marked = any(traits.is_summary(prompt) for traits in self._clients)
        if not is_marked and (text := gauntlet.reply_to_client(prompt, self._behaviour)):
            return Answer(text)
        if is_marked or summaries.is_asked_for(prompt):
            return Answer(summaries.summarise(prompt, self._behaviour))
        return continuity.reply(prompt, self._behaviour)

    def _decrypted(self, message: Message) -> Message:
        """Decrypt a compaction item that it made itself, as a provider does."""
        if message.opaque is None:
            return message
        try:
            return Message("assistant", self._cipher.decrypt(message.opaque.encode()).decode())
        except InvalidToken:
            return message
