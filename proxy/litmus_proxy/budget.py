"""A ceiling on what a run may spend, shared by all of its recordings."""

from dataclasses import dataclass

from litmus_conversation.dialects.neutral import Usage


@dataclass
class Budget:
    """Tokens are known only once a call ends, so the calls in flight can pass `max_tokens`."""

    max_requests: int | None = None
    max_tokens: int | None = None
    requests: int = 0
    tokens: int = 0

    @property
    def exhausted(self) -> str | None:
        """Why no further call may be made, if that is so."""
        if self.max_requests is not None and self.requests >= self.max_requests:
            return f"the budget of {self.max_requests:,} requests (--max-requests) is spent"
        if self.max_tokens is not None and self.tokens >= self.max_tokens:
            return f"the budget of {self.max_tokens:,} tokens (--max-tokens) is spent"
        return None

    def spend(self, usage: Usage | None, characters: int) -> None:
        """Count a call's tokens, at four characters each when the provider reports none."""
        if usage:
            self.tokens += usage.input + usage.output
        else:
            self.tokens += characters // 4
