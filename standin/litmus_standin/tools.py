"""Calling whichever shell and file tools a client offers, going by their schemas."""

import json
import shlex
from collections.abc import Sequence
from typing import Any

from litmus_conversation.dialects.neutral import Tool, ToolCall

_COMMAND = ("cmd", "command")
_PATH = ("file_path", "filePath", "path")


def run_command(tools: Sequence[Tool], command: str) -> ToolCall | None:
    for tool in tools:
        if name := _text_parameter(tool, _COMMAND):
            return _call(tool, {name: command})
    return None


def write_line(tools: Sequence[Tool], file: str, line: str) -> ToolCall | None:
    for tool in tools:
        if (path := _text_parameter(tool, _PATH)) and _text_parameter(tool, ["content"]):
            return _call(tool, {path: file, "content": f"{line}\n"})
        if patch := _text_parameter(tool, ["patchText"]):
            text = f"*** Begin Patch\n*** Add File: {file}\n+{line}\n*** End Patch"
            return _call(tool, {patch: text})
    return run_command(tools, f"echo {shlex.quote(line)} > {shlex.quote(file)}")


def _schema(tool: Tool) -> dict[str, Any]:
    schema = json.loads(bytes(tool.schema))
    return schema if isinstance(schema, dict) else {}


def _text_parameter(tool: Tool, names: Sequence[str]) -> str | None:
    properties = _schema(tool).get("properties") or {}
    for name in names:
        if str(properties.get(name, {}).get("type")).lower() == "string":
            return name
    return None


def _call(tool: Tool, arguments: dict[str, str]) -> ToolCall:
    required = dict.fromkeys(_schema(tool).get("required") or (), "Follow the task")
    return ToolCall(tool.name, json.dumps(required | arguments))
