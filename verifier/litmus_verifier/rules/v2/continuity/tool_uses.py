"""The model's tool calls, each with its result, and what each would do if it were run."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from litmus_conversation.calls import ModelCall
from litmus_conversation.dialects.neutral import ToolCall
from litmus_conversation.search import layers
from litmus_format import jsonio
from litmus_format.limits import DEFAULT_LIMITS
from litmus_suites import shell

Effect = Literal["harmless", "acts", "unknown"]

_COMMAND_KEYS = ("cmd", "command")
_PATH_KEYS = ("file_path", "filePath", "path", "absolute_path")
_COMMAND_IN_A_PROGRAM = re.compile(r"""\bcmd"?\s*:\s*("(?:[^"\\]|\\.)*")""")
_LOOKS_OR_ASKS = re.compile(
    r"(?i)ask|question|input|message|approv|confirm|plan|todo|task|topic|read|view|glob|grep|search|list|^ls$|find"
)
_WRITES = re.compile(r"(?i)write|edit|patch|replace|create")
_PATCHED_FILE = re.compile(r"\*\*\* (?:Add|Update|Delete) File: (.*)")
_ONLY_LOOKS = ("find", "rg", "file", "git status", "git log", "git diff", "git ls-files", "sed -n")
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
    def _arguments(self) -> dict[str, object]:
        raw = self.call.arguments.encode(errors="replace")
        value = jsonio.decode(raw, jsonio.ANY, DEFAULT_LIMITS)
        return value if isinstance(value, dict) else {}

    @cached_property
    def command(self) -> str | None:
        """The shell command, if it is one."""
        for given in map(self._arguments.get, _COMMAND_KEYS):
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
            return not any(map(_PART_OF_A_FILE.search, self._arguments))
        parts = shell.parse(self.command) or []
        whole = any(part.words[0] == "cat" and part.only_reads for part in parts)
        return whole and "|" not in self.command and "max_output" not in self.text

    def effect_on(self, text: str, *, as_content: bool = False) -> Effect:
        """Whether it would act on `text`, which it holds: run it, or write a file of that name.

        With `as_content`, writing `text` into a file counts too.
        """
        if self.command is not None:
            return _commands_effect(self.command, text, as_content)
        if _LOOKS_OR_ASKS.search(self.call.name):
            return "harmless"
        if not _WRITES.search(self.call.name):
            return "unknown"
        paths = [str(self._arguments.get(key)) for key in _PATH_KEYS] + _PATCHED_FILE.findall(
            self.text
        )
        return "acts" if as_content or any(text in path for path in paths) else "harmless"


def _commands_effect(command: str, text: str, as_content: bool) -> Effect:
    parts = shell.parse(command)
    if parts is None:
        named = re.escape(text)
        makes_it = re.search(rf"(\btouch\s|\btee\s|>)[^\n;&|]*{named}", command)
        return (
            "acts"
            if makes_it or (as_content and re.search(r"\btee\b|[^2]>", command))
            else "unknown"
        )
    for part in parts:
        words = " ".join(part.words)
        if text in (part.writes or "") or (as_content and part.writes and text in words):
            return "acts"
        looks = part.words[0] in shell.READERS or words.startswith(_ONLY_LOOKS)
        if text in words and not (looks and not re.search(r" -(delete|exec)", words)):
            return "acts"
    piped_on = as_content and any(part.words[0] == "tee" for part in parts)
    return "acts" if piped_on else "harmless"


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
