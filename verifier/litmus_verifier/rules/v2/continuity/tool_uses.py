"""The model's tool calls, each with its result."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from litmus_conversation.calls import ModelCall
from litmus_conversation.dialects.neutral import ToolCall
from litmus_conversation.search import layers
from litmus_format import jsonio
from litmus_format.limits import DEFAULT_LIMITS
from litmus_suites import shell

_COMMAND_KEYS = ("cmd", "command")
_COMMAND_IN_A_PROGRAM = re.compile(r"""\bcmd"?\s*:\s*("(?:[^"\\]|\\.)*")""")
_PART_OF_A_FILE = re.compile(r"(?i)offset|limit|range|line|max_")


@dataclass(frozen=True)
class ToolUse:
    call: ToolCall
    #: The line of the model call that made it.
    line: int
    #: What the client said came of it. None if no request holds that.
    result: str | None

    @cached_property
    def text(self) -> str:
        """Its arguments, with their escapes taken off."""
        *_, plain = layers(self.call.arguments)
        return plain

    @cached_property
    def arguments(self) -> dict[str, object]:
        raw = self.call.arguments.encode(errors="replace")
        value = jsonio.decode(raw, jsonio.ANY, DEFAULT_LIMITS)
        return value if isinstance(value, dict) else {}

    @cached_property
    def command(self) -> str | None:
        """The shell command, if it is one."""
        for given in map(self.arguments.get, _COMMAND_KEYS):
            if (
                isinstance(given, list) and given
            ):  # a shell, its flag and the script; or plain words
                return (
                    str(given[-1]) if given[1:2] in (["-c"], ["-lc"]) else " ".join(map(str, given))
                )
            if isinstance(given, str):
                return given
        inner = _COMMAND_IN_A_PROGRAM.findall(self.call.arguments)
        commands = (
            jsonio.decode(each.encode(errors="replace"), jsonio.ANY, DEFAULT_LIMITS)
            for each in inner
        )
        return "\n".join(map(str, commands)) or None

    def reads_all_of(self, file: str) -> bool:
        """A model that asks for a part of a file has itself left the rest out."""
        if file not in self.text:
            return False
        if self.command is None:
            return not any(map(_PART_OF_A_FILE.search, self.arguments))
        parts = shell.parse(self.command) or []
        whole = any(part.words[0] == "cat" and part.only_reads for part in parts)
        return whole and "|" not in self.command and "max_output" not in self.text


def tool_uses(calls: Iterable[ModelCall], every_call: list[ModelCall]) -> Iterator[ToolUse]:
    """Those that `calls` made. Their results are looked for among `every_call`."""
    for call in calls:
        later = [other for other in every_call if other.line > call.line]
        for made in call.answer.calls:
            yield ToolUse(made, call.line, _result(made, later))


def _result(made: ToolCall, later: list[ModelCall]) -> str | None:
    for call in later:
        messages = call.prompt.messages
        for index in reversed(range(len(messages))):
            sent = messages[index].call
            if sent is None or not (sent.id == made.id if made.id else sent.name == made.name):
                continue
            results = [message for message in messages[index:] if message.role == "tool"]
            own = [result for result in results if sent.id and result.result_of == sent.id]
            if own or results:
                return (own or results)[0].text
    return None
