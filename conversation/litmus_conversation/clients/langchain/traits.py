"""How a LangChain agent shows on the wire, and in the messages of the program that runs it."""

from litmus_conversation.traits import Selector, Traits

LANGCHAIN = Traits(
    summary_markers=("Context Extraction Assistant",),
    failed=(Selector({"event": "failed"}),),
    answer=Selector({"event": "done"}, "text"),
    session=Selector({"event": "done"}, "session"),
)
