"""Whether a summary is in another language than the user's, so that no words can be matched."""

from functools import cached_property

from litmus_explain.messages import UserMessage
from litmus_explain.words import is_english, tokens_of


class Language:
    def __init__(self, summary: str, user_writes_english: bool) -> None:
        self._summary = summary
        self._user_writes_english = user_writes_english

    @cached_property
    def _is_english(self) -> bool:
        return is_english(self._summary[:2000]) is not False

    @cached_property
    def _tokens(self) -> set[str]:
        return set(tokens_of(self._summary))

    def differs_from(self, message: UserMessage) -> bool:
        in_english = message.is_english
        if in_english is None:
            in_english = self._user_writes_english
        if in_english or self._is_english:
            return in_english != self._is_english
        tokens = tokens_of("\n".join(message.typed))
        return 3 * sum(token in self._tokens for token in tokens) < len(tokens)
