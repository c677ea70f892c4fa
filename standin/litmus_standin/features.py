"""A client's own features: its tools for skills, to-do lists and sub-agents, and its router."""

import json
import re
from collections.abc import Callable, Sequence

from litmus_conversation.dialects.neutral import Message, Prompt, ToolCall
from litmus_standin.tools import run_javascript

Arguments = dict[str, object]

_SKILLS = {"skill": "name", "Skill": "skill", "activate_skill": "name"}
_READERS = {"Read": "file_path", "read": "filePath", "read_file": "file_path"}
_LISTS: dict[str, Callable[[str], Arguments]] = {
    "update_plan": lambda item: {"plan": [{"step": item, "status": "pending"}]},
    "todowrite": lambda item: {
        "todos": [{"content": item, "status": "pending", "priority": "high"}]
    },
    "TodoWrite": lambda item: {
        "todos": [{"content": item, "status": "pending", "activeForm": item}]
    },
    "write_todos": lambda item: {"todos": [{"description": item, "status": "pending"}]},
    "TaskCreate": lambda item: {"subject": item, "description": item},
}
_BRIEF = {"description": "Read a file"}
_DELEGATES: dict[str, tuple[str, Arguments]] = {
    "Agent": ("prompt", {**_BRIEF, "subagent_type": "general-purpose", "run_in_background": False}),
    "Task": ("prompt", {**_BRIEF, "subagent_type": "general-purpose"}),
    "task": ("prompt", {**_BRIEF, "subagent_type": "general"}),
    "invoke_agent": ("prompt", {"agent_name": "generalist"}),
}
#: Codex names this group of tools in its prompt, and does not offer them.
_AGENTS_GROUP = re.compile(r"\bmulti_agent_v\d+\b")
_AGENT_ID = re.compile(r'"agent_id":\s*"([^"]+)"')


def open_file(prompt: Prompt, path: str) -> ToolCall | None:
    return _first(prompt, {name: {key: path} for name, key in _READERS.items()})


def use_skill(prompt: Prompt, skill: str) -> ToolCall | None:
    """None for a client that puts a skill into the prompt when the user names it."""
    return _first(prompt, {name: {key: skill} for name, key in _SKILLS.items()})


def put_on_list(prompt: Prompt, item: str) -> ToolCall | None:
    call = _first(prompt, {name: arguments(item) for name, arguments in _LISTS.items()})
    plan = json.dumps(_LISTS["update_plan"](item))
    return call or run_javascript(prompt.tools, f"await tools.update_plan({plan})")


def delegate(prompt: Prompt, task: str, since: Sequence[Message]) -> list[ToolCall | None]:
    """The calls that hand `task` over and wait for its report."""
    choices = {name: {key: task, **rest} for name, (key, rest) in _DELEGATES.items()}
    if call := _first(prompt, choices):
        return [call]
    system = "\n".join(message.text for message in prompt.messages if message.role == "system")
    group = _AGENTS_GROUP.search(system)
    if group is None:
        return []
    agents = _AGENT_ID.findall("\n".join(message.text for message in since))
    return [
        ToolCall("spawn_agent", json.dumps({"message": task}), namespace=group[0]),
        ToolCall("wait_agent", json.dumps({"targets": agents[:1]}), namespace=group[0]),
    ]


def hand_in(prompt: Prompt, report: str) -> ToolCall | None:
    """Some sub-agents report through a tool, and not in an answer."""
    return _first(prompt, {"complete_task": {"result": {"response": report}}})


def choose_model(prompt: Prompt) -> str | None:
    """Gemini CLI asks how hard each turn is, and retries for many seconds unless it gets JSON."""
    system = [message.text for message in prompt.messages if message.role == "system"]
    if prompt.tools or not any('"complexity_score"' in text for text in system):
        return None
    return json.dumps(
        {"complexity_reasoning": "The stand-in cannot tell.", "complexity_score": 100}
    )


def _first(prompt: Prompt, choices: dict[str, Arguments]) -> ToolCall | None:
    """A call to the first of the client's tools that `choices` has arguments for."""
    for tool in prompt.tools:
        if tool.name in choices:
            return ToolCall(tool.name, json.dumps(choices[tool.name], ensure_ascii=False))
    return None
