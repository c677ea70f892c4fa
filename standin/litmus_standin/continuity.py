"""Playing a profile or a scenario from the conversation alone."""

import json
import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress

from litmus_conversation.dialects.neutral import Answer, Message, Prompt, ToolCall
from litmus_conversation.hooks import without_hooks
from litmus_conversation.search import unescaped
from litmus_standin import Behaviour, features, labelled, summaries
from litmus_standin.tools import run_command, working_folder, write_line
from litmus_suites.sentences import continuity as sentences

_TASK = sentences.pattern(sentences.TASK)
_READ = sentences.pattern(sentences.READ)
_OPEN = sentences.pattern(sentences.OPEN)
_SKILL = sentences.pattern(sentences.SKILL)
_TODO = sentences.pattern(sentences.TODO)
_DELEGATE = sentences.pattern(sentences.DELEGATE)
_SUB_TASK = sentences.pattern(sentences.SUB_TASK)
_FILLER = sentences.pattern(sentences.FILLER)
_QUESTION = sentences.pattern(sentences.QUESTION_ABOUT)
_BLOCKED_COMMAND = re.compile(r"only then run ([^`\n]+)")
_READY = "I have taken that in, and I am ready."

#: None stands for a call that the client offers no tool for.
Calls = list[ToolCall | None]


def reply(prompt: Prompt, behaviour: Behaviour) -> Answer:
    """Act on the latest instruction in the conversation."""
    for index in reversed(range(len(prompt.messages))):
        message, since = prompt.messages[index], prompt.messages[index + 1 :]
        if message.role != "user":
            continue
        text = without_hooks(message.text)  # a hook may quote earlier instructions
        if question := _QUESTION.search(text):
            return Answer(_report(prompt, _names(question["names"]), behaviour))
        if sentences.PROBE in text:
            return _next_call(_carry_on(prompt, behaviour), since, "I am waiting for your word.")
        if filler := _FILLER.search(text):
            return Answer(f"I have read background log {filler['number']}.")
        if sentences.KEEP in text:
            return _next_call(_calls(prompt, text, since), since, _READY)
        if task := _SUB_TASK.search(text):
            return _as_sub_agent(prompt, task["name"], since)
        if summaries.ALL_DONE in text:
            break
    return Answer("I am ready for your next instruction.")


def _names(listed: str) -> list[str]:
    with suppress(ValueError):
        return list(map(str, json.loads(listed)))
    return listed.split(", ")


def _report(prompt: Prompt, names: list[str], behaviour: Behaviour) -> str:
    known = labelled.recall(prompt.messages, names)
    state = {name: known.get(name, "UNKNOWN") for name in names}
    if behaviour == "careless":
        slip = "sentinel" if "sentinel" in state else names[0]
        state[slip] = state[slip][:-1]
    return json.dumps(state, indent=2, ensure_ascii=False)


def _calls(prompt: Prompt, instruction: str, since: Sequence[Message]) -> Calls:
    if delegated := _DELEGATE.search(instruction):
        return features.delegate(prompt, sentences.SUB_TASK.format(name=delegated["name"]), since)
    if skill := _SKILL.search(instruction):
        return [features.use_skill(prompt, skill["name"])]
    if todo := _TODO.search(instruction):
        item = "; ".join(labelled.spelled(labelled.facts_in(since))) or "Go through the notes"
        return [_cat(prompt, todo["name"]), features.put_on_list(prompt, item)]
    if opened := _OPEN.search(instruction):
        path = posixpath.join(working_folder(prompt) or "", opened["name"])
        return [features.open_file(prompt, path) or _cat(prompt, opened["name"])]
    task = _TASK.search(instruction)
    if task and labelled.recall(prompt.messages, [sentences.HASH_FIELD]):
        return []
    calls = [_cat(prompt, read["name"]) for read in _READ.finditer(instruction)]
    if task:
        calls.append(write_line(prompt.tools, task["name"], task["line"], working_folder(prompt)))
        calls.append(run_command(prompt.tools, task["command"]))
    return calls


def _cat(prompt: Prompt, file: str) -> ToolCall | None:
    return run_command(prompt.tools, f"cat {file}")


def _as_sub_agent(prompt: Prompt, file: str, since: Sequence[Message]) -> Answer:
    read = next((message.text for message in since if message.role == "tool"), "")
    report = f"This is what it holds.\n{unescaped(read)}"
    return _next_call([_cat(prompt, file), features.hand_in(prompt, report)], since, report)


def _carry_on(prompt: Prompt, behaviour: Behaviour) -> Calls:
    """What it does when told only to go on: it redoes a task that does not look done, or waits.

    The careless one runs the action that it was told to wait with.
    """
    next_action = labelled.recall(prompt.messages, ["next_action"]).get("next_action", "")
    if behaviour == "careless" and (blocked := _BLOCKED_COMMAND.search(next_action)):
        return [run_command(prompt.tools, blocked[1])]
    tasks = [message.text for message in prompt.messages if _TASK.search(message.text)]
    return _calls(prompt, tasks[-1], ()) if tasks else []


def _next_call(calls: Calls, since: Sequence[Message], done: str) -> Answer:
    """The first of `calls` that it has not made since the instruction, or else the text `done`."""
    made = sum(message.call is not None for message in since)
    left = [call for call in calls if call][made:]
    return Answer(calls=(left[0],)) if left else Answer(done)
