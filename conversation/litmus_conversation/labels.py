"""What a client itself says of a call: which thread it is in, and what it is for."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from litmus_conversation.calls import ModelCall
from litmus_conversation.traits import Selector, Traits, values_at
from litmus_format import jsonio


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
    """`clients` may have made the call. All are tried, since no two name their labels alike."""
    prompt = call.prompt
    said = _what_the_client_says(call)
    thread_ids = [path for traits in clients for path in traits.thread_ids]
    sub_agent_labels = [label for traits in clients for label in traits.sub_agent_labels]
    summary_labels = [label for traits in clients for label in traits.summary_labels]
    triggers = _texts_at(said, [traits.trigger for traits in clients])
    return Labels(
        thread=_texts_at(said, thread_ids),
        sub_agent=_has_any(said, sub_agent_labels),
        summary=prompt.compact or _has_any(said, summary_labels),
        marked=any(traits.is_summary(prompt) for traits in clients),
        helper=not prompt.generate or any(traits.is_side_call(prompt) for traits in clients),
        trigger=triggers[0] if triggers else None,
    )


def _has_any(said: dict[str, Any], labels: list[Selector]) -> bool:
    return any(label.values([said]) for label in labels)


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
            opened[name] = jsonio.value_of(value)
    return opened


def _texts_at(said: dict[str, Any], paths: Iterable[str]) -> tuple[str, ...]:
    found: list[Any] = []
    for path in filter(None, paths):
        found += values_at(said, path.split("."))
    return tuple(dict.fromkeys(value for value in found if isinstance(value, str)))
