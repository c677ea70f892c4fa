"""Reading a cassette's prompts at the cost of what is stored: a resent message is decoded once."""

import sys
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from itertools import chain

from msgspec.structs import replace

from litmus_conversation.dialects.neutral import Message, Prompt, Reader
from litmus_conversation.long_messages import LONG_TEXT, LongTexts
from litmus_conversation.request_layouts import Layout, RequestLayouts
from litmus_format.events import Part
from litmus_format.limits import Limits
from litmus_format.parts import PartsOnDisk

#: A part that is read again has the bytes whose depth was checked the first time.
_CHECKED_BEFORE = Limits(json_depth=sys.maxsize)


class Prompts:
    def __init__(self, parts: Mapping[Part, bytes], limits: Limits) -> None:
        self._layouts = RequestLayouts(parts)
        self._limits = limits
        self._whole_prompts: dict[tuple[Reader, str, tuple[Part, ...]], Prompt | None] = {}
        self._elements: defaultdict[Reader, dict[Part, Prompt]] = defaultdict(dict)
        self._messages: dict[Message, Message] = {}
        self._long_texts = LongTexts() if isinstance(parts, PartsOnDisk) else None

    def read(self, dialect: Reader, path: str, body: tuple[Part, ...]) -> Prompt | None:
        """What `dialect.read_prompt` makes of the joined parts."""
        layout = self._layouts.of(body) if dialect.HISTORY else None
        if layout is None or layout.member != dialect.HISTORY:
            return self._whole(dialect, path, body)
        return self._by_element(dialect, path, layout) or self._whole(dialect, path, body)

    def _whole(self, dialect: Reader, path: str, body: tuple[Part, ...]) -> Prompt | None:
        if (dialect, path, body) not in self._whole_prompts:
            prompt = dialect.read_prompt(self._layouts.join(body), path, self._limits)
            self._whole_prompts[dialect, path, body] = prompt and self._sharing_messages(prompt)
        return self._whole_prompts[dialect, path, body]

    def _by_element(self, dialect: Reader, path: str, layout: Layout) -> Prompt | None:
        if (frame := self._whole(dialect, path, layout.frame)) is None:
            return None
        known = self._elements[dialect]
        for part in layout.elements:
            if part not in known:
                if (element := self._element(dialect, part)) is None:
                    return None
                known[part] = element
        elements = [known[part] for part in layout.elements]
        messages = chain.from_iterable([element.messages for element in elements])
        prompt = replace(frame, messages=(*frame.messages, *messages))
        for element in elements:
            if element.tools or element.compact:  # items of the Responses API
                compact = prompt.compact or element.compact
                prompt = replace(prompt, tools=prompt.tools + element.tools, compact=compact)
        return prompt

    def _element(self, dialect: Reader, part: Part) -> Prompt | None:
        if (element := _read_alone(self._layouts, dialect, part, self._limits)) is None:
            return None
        messages = list(element.messages)
        for index, message in enumerate(messages):
            if self._long_texts and len(message.text) > LONG_TEXT:
                again = partial(_read_alone, self._layouts, dialect, part, _CHECKED_BEFORE)
                messages[index] = self._long_texts.unload(message, again, index)
        return self._sharing_messages(replace(element, messages=tuple(messages)))

    def _sharing_messages(self, prompt: Prompt) -> Prompt:
        """A client that moves a cache mark sends the same message in other bytes."""
        shared = map(self._messages.setdefault, prompt.messages, prompt.messages)
        return replace(prompt, messages=tuple(shared))


def _read_alone(
    layouts: RequestLayouts, dialect: Reader, part: Part, limits: Limits
) -> Prompt | None:
    return dialect.read_prompt(layouts.alone(dialect.HISTORY, part), "", limits)
