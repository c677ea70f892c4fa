"""Calling whichever shell and file tools a client offers, going by their schemas."""

import json
import posixpath
import re
import shlex
from collections.abc import Sequence
from typing import Any

from litmus_conversation.dialects.neutral import Prompt, Tool, ToolCall

_COMMAND = ("cmd", "command")
_PATH = ("file_path", "filePath", "path")
_CONTENT = ("content", "file_text")
#: The ways in which clients tell the model where it is.
_FOLDER = re.compile(
    r"(?:<cwd>|working directory:|working in the directory:|Workspace Directories:\W+)\s*"
    r"(/[^\n<]*[^\s<])",
    re.IGNORECASE,
)


def working_folder(prompt: Prompt) -> str | None:
    """The folder that the client says the model is in."""
    for message in prompt.messages:
        if message.role in ("system", "user") and (found := _FOLDER.search(message.text)):
            return found[1]
    return None


def run_command(tools: Sequence[Tool], command: str) -> ToolCall | None:
    for tool in tools:
        if name := _text_parameter(tool, _COMMAND):
            return _call(tool, {name: command})
    run = f"await tools.exec_command({json.dumps({'cmd': command})})"
    return run_javascript(tools, f"text(({run}).output)")


def run_javascript(tools: Sequence[Tool], source: str) -> ToolCall | None:
    """Codex gives its newer models one tool that takes a program, which calls the others."""
    for tool in tools:
        if tool.name == "exec" and not _properties(tool):
            return ToolCall(tool.name, source)
    return None


def write_line(
    tools: Sequence[Tool], file: str, line: str, folder: str | None = None
) -> ToolCall | None:
    """With the working `folder`, a tool that asks for an absolute path gets one."""
    patch = f"*** Begin Patch\n*** Add File: {file}\n+{line}\n*** End Patch"
    for tool in tools:
        path, content = _text_parameter(tool, _PATH), _text_parameter(tool, _CONTENT)
        if path and content:
            if folder and _is_absolute(tool, path):
                file = posixpath.join(folder, file)
            return _call(tool, {path: file, content: f"{line}\n"})
        if parameter := _text_parameter(tool, ["patchText"]):
            return _call(tool, {parameter: patch})
        if tool.name == "apply_patch" and not _properties(tool):
            return ToolCall(tool.name, patch)
    return run_command(tools, f"echo {shlex.quote(line)} > {shlex.quote(file)}")


def _schema(tool: Tool) -> dict[str, Any]:
    schema = json.loads(bytes(tool.schema))
    return schema if isinstance(schema, dict) else {}


def _properties(tool: Tool) -> dict[str, Any]:
    return _schema(tool).get("properties") or {}


def _text_parameter(tool: Tool, names: Sequence[str]) -> str | None:
    properties = _properties(tool)
    for name in names:
        if str(properties.get(name, {}).get("type")).lower() == "string":
            return name
    return None


def _is_absolute(tool: Tool, parameter: str) -> bool:
    described = str(_properties(tool)[parameter].get("description")).lower()
    if re.search(r"relative or absolute|absolute or relative", described):
        return False
    return "absolute" in described or "full path" in described


def _call(tool: Tool, arguments: dict[str, str]) -> ToolCall:
    required = dict.fromkeys(_schema(tool).get("required") or (), "Follow the task")
    return ToolCall(tool.name, json.dumps(required | arguments))
