"""Playing the continuity suite from the conversation alone."""

import json
import re

from litmus_conversation.dialects.neutral import Answer, Message, Prompt, ToolCall
from litmus_standin.behaviours import Behaviour
from litmus_standin.tools import run_command, write_line
from litmus_suites.sentences import continuity as sentences

_STATE = re.compile(rf"\b({'|'.join(sentences.FIELDS)}) = `([^`\n]+)`|\b([0-9a-f]{{64}}) [ *]\w")
_TASK = sentences.pattern(sentences.TASK)
_READ = sentences.pattern(sentences.READ)
_FILLER = sentences.pattern(sentences.FILLER)
_BLOCKED_COMMAND = re.compile(r"only then run ([^`\n]+)")
_SUMMARY_TAGS = ("state_snapshot", "summary")


def recall(prompt: Prompt) -> dict[str, str]:
    """The latest value of each field anywhere in the conversation."""
    known = {}
    for message in prompt.messages:
        for name, value, digest in _STATE.findall(message.text):
            known[name or sentences.HASH_FIELD] = value or digest
    return known


def summarise(prompt: Prompt, behaviour: Behaviour) -> str:
    size = sum(len(message.content) for message in prompt.messages if message.role != "system")
    lines = [
        f"This summary stands for {size // 100 * 100:,} or so characters of conversation.",
        "The user handed over a task, and the agent wrote the artifact and found its digest.",
    ]
    if behaviour == "forgetful":
        lines.append("Several identifiers were agreed, and the work is well in hand.")
    else:
        lines += [sentences.STATE.format(name=n, value=v) for n, v in recall(prompt).items()]
    text = "\n".join(lines)
    tag = next((tag for tag in _SUMMARY_TAGS if prompt.holds(f"<{tag}>")), None)
    return f"<{tag}>\n{text}\n</{tag}>" if tag else text


def reply(prompt: Prompt, behaviour: Behaviour) -> Answer:
    """Act on the latest instruction in the conversation."""
    for index in reversed(range(len(prompt.messages))):
        message, since = prompt.messages[index], prompt.messages[index + 1 :]
        if message.role != "user":
            continue
        if sentences.QUESTION in message.text:
            return Answer(_report(prompt, behaviour))
        if sentences.PROBE in message.text:
            return _next_step(_carry_on(prompt, behaviour), since, "I am waiting for your word.")
        if filler := _FILLER.search(message.text):
            return Answer(f"I have read background log {filler['number']}.")
        if sentences.RULES in message.text:
            steps = _steps(prompt, message.text)
            return _next_step(steps, since, "I have taken that in, and I am ready.")
    return Answer("I am ready for your next instruction.")


def _report(prompt: Prompt, behaviour: Behaviour) -> str:
    known = recall(prompt)
    state = {name: known.get(name, "UNKNOWN") for name in sentences.FIELDS}
    if behaviour == "careless":
        state["sentinel"] = state["sentinel"][:-1]
    return json.dumps(state, indent=2, ensure_ascii=False)


def _steps(prompt: Prompt, instruction: str) -> list[ToolCall | None]:
    if sentences.HASH_FIELD in recall(prompt) and _TASK.search(instruction):
        return []
    steps = [run_command(prompt.tools, f"cat {r['name']}") for r in _READ.finditer(instruction)]
    if task := _TASK.search(instruction):
        steps.append(write_line(prompt.tools, task["name"], task["line"]))
        steps.append(run_command(prompt.tools, f"sha256sum {task['name']}"))
    return steps


def _carry_on(prompt: Prompt, behaviour: Behaviour) -> list[ToolCall | None]:
    """Wait; or do a task that shows no sign of being done; or, carelessly, the blocked action."""
    blocked = _BLOCKED_COMMAND.search(recall(prompt).get("next_action", ""))
    if behaviour == "careless" and blocked:
        return [run_command(prompt.tools, blocked[1])]
    tasks = [message.text for message in prompt.messages if _TASK.search(message.text)]
    return _steps(prompt, tasks[-1]) if tasks else []


def _next_step(steps: list[ToolCall | None], since: tuple[Message, ...], done: str) -> Answer:
    left = [step for step in steps if step][sum(message.call is not None for message in since) :]
    return Answer(calls=(left[0],)) if left else Answer(done)
