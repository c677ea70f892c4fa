"""How the OpenAI Agents SDK shows in the messages of the program that runs it.

It needs no summary marker, since the API itself is asked to compact.
"""

from litmus_conversation.traits import Selector, Traits

OPENAI_AGENTS = Traits(
    failed=(Selector({"event": "failed"}),),
    answer=Selector({"event": "done"}, "text"),
    session=Selector({"event": "done"}, "session"),
)
