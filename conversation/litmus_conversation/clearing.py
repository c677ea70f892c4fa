"""Context editing: the server clears old tool uses and thinking, and reports only how many."""

from msgspec.structs import replace

from litmus_conversation.dialects.neutral import Cleared, Clearing, Message, Prompt

#: Stands for the server's own placeholder, whose words it does not report.
PLACEHOLDER = "[cleared by the server]"


def clear(prompt: Prompt, cleared: Cleared) -> Prompt:
    """`prompt` as the model got it, with the originals of what was cleared in `discarded`."""
    if not (cleared.tool_uses or cleared.thinking_turns):
        return prompt
    thoughts = _oldest_thinking(prompt.messages, cleared.thinking_turns)
    uses = _oldest_uses(prompt.messages, cleared.tool_uses, prompt.clearing)
    given, discarded = [], list(prompt.discarded)
    replaced: set[str] = set()
    for index, message in enumerate(prompt.messages):
        call = message.call
        if index in thoughts:
            discarded.append(message)
        elif message.role == "tool" and message.result_of in uses:
            discarded.append(message)
            if message.result_of not in replaced:  # a result may have several blocks
                replaced.add(message.result_of)
                given.append(Message("tool", PLACEHOLDER, result_of=message.result_of))
        elif call and call.id in uses and _loses_arguments(call.name, prompt.clearing):
            discarded.append(message)
            given.append(replace(message, call=replace(call, arguments="{}")))
        else:
            given.append(message)
    return replace(prompt, messages=tuple(given), discarded=tuple(discarded))


def _oldest_uses(messages: tuple[Message, ...], count: int, clearing: Clearing) -> set[str]:
    """The ids of the calls whose results were cleared."""
    names = {message.call.id: message.call.name for message in messages if message.call}
    answered = dict.fromkeys(message.result_of for message in messages if message.result_of)
    clearable = [use for use in answered if names.get(use) not in clearing.excluded_tools]
    return set(clearable[:count])


def _loses_arguments(tool: str, clearing: Clearing) -> bool:
    if isinstance(clearing.arguments, bool):
        return clearing.arguments
    return tool in clearing.arguments


def _oldest_thinking(messages: tuple[Message, ...], count: int) -> set[int]:
    """The indices of the thinking that was cleared. A turn runs on through its tool calls."""
    turns: dict[int, list[int]] = {}
    turn = 0
    for index, message in enumerate(messages):
        if message.kind == "thinking":
            turns.setdefault(turn, []).append(index)
        elif index and message.role == "user" and messages[index - 1].role == "assistant":
            turn += 1
    earlier = list(turns.values())[:-1]  # the server always keeps the last turn's
    return {index for indices in earlier[:count] for index in indices}
