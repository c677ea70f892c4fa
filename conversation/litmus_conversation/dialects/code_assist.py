"""Google's Code Assist, which Gemini CLI calls after a login: Gemini's API, in a wrapper."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from litmus_conversation.dialects import gemini, members
from litmus_conversation.dialects.neutral import Answer, Prompt
from litmus_format import jsonio
from litmus_format.limits import Limits

HISTORY = ""  # it is inside the wrapper


class _Wrapper(msgspec.Struct):
    response: msgspec.Raw = msgspec.Raw()


_WRAPPER = msgspec.json.Decoder(_Wrapper)


def read_prompt(body: bytes, path: str, limits: Limits) -> Prompt | None:
    wrapper = members.read_object(body, limits) or {}
    prompt = gemini.read_request(members.mapping(wrapper.get("request")), path)
    return prompt and replace(prompt, model=members.string(wrapper.get("model")))


def read_answer(payloads: Sequence[bytes], limits: Limits) -> Answer:
    replies = []
    for payload in payloads:
        wrapper = jsonio.decode(payload, _WRAPPER, limits)
        # An error comes without the wrapper.
        replies.append(bytes(wrapper.response) if wrapper and wrapper.response else payload)
    return gemini.read_answer(replies, limits)
