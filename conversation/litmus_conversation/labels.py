"""What a client itself says of a call: which thread it is in, and what it is for."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from litmus_conversation.calls import ModelCall
from litmus_conversation.traits import Traits, values_at
from litmus_format import jsonio
from litmus_format.limits import DEFAULT_LIMITS


class Labels(NamedTuple):
    #: Calls with different ids never continue one another. Empty if the client gives none.
    thread: tuple[str, ...] = ()
    sub_agent: bool = False
    #: The client, or the API, says that this call asks for a summary.
    summary: bool = False
    #: It only has the words with which some client asks for one.
    marked: bool = False
    helper: bool = False
    trigger: str | None = None


def read_labels(call: ModelCall, clients: Sequence[Traits]) -> Labels:
    """`clients` are those that may have made the call. Their labels have names of their own."""
    prompt, said = call.prompt, [_what_the_client_says(call)]
    after_a_tool = any(message.role == "tool" for message in prompt.messages[-1:])
    return Labels(
        thread=_texts_at(said[0], (path for traits in clients for path in traits.thread_ids)),
        sub_agent=any(s.values(said) for traits in clients for s in traits.sub_agent_labels),
        summary=prompt.compact
        or any(s.values(said) for traits in clients for s in traits.summary_labels),
        # A file that the agent reads can hold any words.
        marked=not after_a_tool and any(traits.is_summary(prompt) for traits in clients),
        helper=not prompt.generate or any(traits.is_side_call(prompt) for traits in clients),
        trigger=next(iter(_texts_at(said[0], (traits.trigger for traits in clients))), None),
    )


def _what_the_client_says(call: ModelCall) -> dict[str, Any]:
    said = {name: _opened(value) for name, value in call.prompt.metadata.items()}
    return said | {"headers": {name.lower(): value for name, value in call.headers}}


def _opened(metadata: Any) -> Any:
    """Some members are JSON in a string."""
    if not isinstance(metadata, dict):
        return metadata
    opened = dict(metadata)
    for name, value in metadata.items():
        if isinstance(value, str) and value.startswith("{"):
            opened[name] = jsonio.decode(value.encode(errors="replace"), jsonio.ANY, DEFAULT_LIMITS)
    return opened


def _texts_at(said: dict[str, Any], paths: Iterable[str]) -> tuple[str, ...]:
    found = (value for path in paths if path for value in values_at(said, path.split(".")))
    return tuple(dict.fromkeys(value for value in found if isinstance(value, str)))
