"""A call to a model, whether it was recorded or built in memory."""

from dataclasses import dataclass

from litmus_conversation.dialects.neutral import Answer, Prompt
from litmus_format.wire import Headers


@dataclass(eq=False)
class ModelCall:
    #: The line of the cassette where the prompt was sent. Calls are in the order of their lines.
    line: int
    #: All that the model was given, with the history that the server keeps.
    prompt: Prompt
    answer: Answer
    headers: Headers = ()
    #: The declared fault that the proxy answered with, in the model's place.
    fault: str | None = None
    #: Why litmus would not forward it.
    refusal: str | None = None
    #: Whether the client hung up before the answer had ended. An error status has ended it.
    aborted: bool = False
    #: How many gaps the recording has before it. In a gap, calls were made and not stored.
    gaps: int = 0
