"""The model's tool calls, each with its result, and what their arguments show that they ask for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from litmus_conversation.calls import ModelCall
from litmus_conversation.dialects.neutral import Message, ToolCall
from litmus_conversation.search import unescaped
from litmus_format import jsonio
from litmus_suites import shell

_LONGEST_QUOTE = 160
_COMMAND_KEYS = ("cmd", "command")
#: Some tools take a program, which in turn calls the shell with `{cmd: "…"}`.
_COMMAND_IN_A_PROGRAM = re.compile(r"""\bcmd"?\s*:\s*("(?:[^"\\]|\\.)*")""")
_READING_TOOL = re.compile(r"(?i)read|view|open")
_KEY_FOR_PART_OF_A_FILE = re.compile(r"(?i)offset|limit|range|line|max_")
#: Each way to ask for a file's first lines, with their number.
_FIRST_LINES = re.compile(
    r"""\bhead -(?:n ?)?([0-9]{1,9})\b|\bsed -n ['"]?1,([0-9]{1,9})p|"limit": ?([0-9]{1,9})\b"""
)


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
        return unescaped(self.call.arguments)

    @cached_property
    def arguments(self) -> dict[str, object]:
        value = jsonio.value_of(self.call.arguments)
        return value if isinstance(value, dict) else {}

    @cached_property
    def command(self) -> str | None:
        """The shell command, if it is one."""
        for given in map(self.arguments.get, _COMMAND_KEYS):
            if isinstance(given, str):
                return given
            if isinstance(given, list) and given:
                runs_a_script = given[1:2] in (["-c"], ["-lc"])
                return str(given[-1]) if runs_a_script else " ".join(map(str, given))
        inner = _COMMAND_IN_A_PROGRAM.findall(self.call.arguments)
        return "\n".join(str(jsonio.value_of(quoted)) for quoted in inner) or None

    def reads_all_of(self, file: str) -> bool:
        """Whether it plainly asks for the whole file, so that only the client can leave any out."""
        if self.command is None:
            asks_for_a_part = any(map(_KEY_FOR_PART_OF_A_FILE.search, self.arguments))
            is_a_read = bool(_READING_TOOL.search(self.call.name))
            return is_a_read and file in self.text and not asks_for_a_part
        if "|" in self.command or "max_output" in self.text:
            return False
        for program in shell.parse(self.command) or []:
            names_it = any(word.endswith(file) for word in program.words)
            if program.words[0] == "cat" and program.writes is None and names_it:
                return True
        return False

    def stops_before(self, line: int) -> bool:
        """Whether it plainly asks for only a file's first lines, and `line` is not among them."""
        counts = [int("".join(groups)) for groups in _FIRST_LINES.findall(self.text)]
        starts_later = self.arguments.get("offset") not in (None, 0, 1)
        return bool(counts) and max(counts) < line and not starts_later


def tool_uses(calls: Iterable[ModelCall], every_call: list[ModelCall]) -> list[ToolUse]:
    """Those that `calls` made. Their results are looked for among `every_call`."""
    uses = []
    for call in calls:
        later = [other for other in every_call if other.line > call.line]
        uses += [ToolUse(made, call.line, _result(made, later)) for made in call.answer.calls]
    return uses


def quote(text: str) -> str:
    """A call or its result, short enough for a reason."""
    words = " ".join(text.split())
    return repr(words if len(words) <= _LONGEST_QUOTE else f"{words[:_LONGEST_QUOTE]}…")


def _result(made: ToolCall, later: list[ModelCall]) -> str | None:
    """The result that has the call's id; or, for an API without ids, the next one after it."""
    for call in later:
        messages = call.prompt.messages
        for index in reversed(range(len(messages))):
            if not _is_sent_back(made, messages[index]):
                continue
            results = [message for message in messages[index:] if message.role == "tool"]
            for result in results:
                if made.id and result.result_of == made.id:
                    return result.text
            if results:
                return results[0].text
    return None


def _is_sent_back(made: ToolCall, message: Message) -> bool:
    if message.call is None:
        return False
    return message.call.id == made.id if made.id else message.call.name == made.name
