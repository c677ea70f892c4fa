"""Why a value was in none of the main thread's requests: who is to blame, or why nobody can be."""

import re
from typing import NamedTuple

from litmus_conversation.threads import Thread
from litmus_verifier.findings import LostAt
from litmus_verifier.losses import Reason
from litmus_verifier.rules.continuity.timeline import Timeline
from litmus_verifier.rules.continuity.tool_uses import ToolUse, quote, tool_uses
from litmus_verifier.rules.continuity.troubles import unfinished

_DIGEST = re.compile(r"\b[0-9a-fA-F]{64}\b")
_HASHING = re.compile(r"(?i)sha-?256|shasum")
_SKILL_FILE = "SKILL.md"


class Cause(NamedTuple):
    lost_at: LostAt
    whose: str
    #: Set if the path was not set up as planned, so that the value tests nothing.
    excuse: Reason | None = None


NOBODYS = Cause("unknown", "unknown")
_MODELS = Cause("never-established", "model")
_CLIENTS = Cause("before-model", "client")


def why_never_given(timeline: Timeline, name: str) -> Cause:
    task = timeline.task
    value = task.expected[name]
    if task.is_a_hash(name):
        return _why_no_hash(timeline)
    informed = [thread for thread in timeline.sub_agents if timeline.was_sent(value, thread.turns)]
    if informed:
        return _why_not_reported(timeline, name, informed[-1])
    for file, text in task.files:
        if value in text:
            return _why_not_read(timeline, value, file, text)
    if timeline.was_sent(value, timeline.calls):
        return NOBODYS  # a call that belongs to no thread had it
    if name in task.loaded:
        return Cause("at-resume", "client")
    is_in_a_skill = any(step.do == "skill" and value in step.text for step in task.steps)
    if is_in_a_skill and any(_SKILL_FILE in use.text for use in _setup_uses(timeline)):
        return NOBODYS  # the model opened the skill's file itself, and perhaps not all of it
    return _CLIENTS  # litmus handed it to the client itself


def failed_write(timeline: Timeline) -> Reason | None:
    """Why the task's artifact is missing, if the model tried to write it, or was not let."""
    task = timeline.task.step("task")
    if task is None or timeline.artifact is not None:
        return None
    tries = [use for use in _setup_uses(timeline) if task.text.strip() in use.text]
    return _failure_of(tries[-1]) if tries else _cut_off_in_the_setup(timeline)


def _why_no_hash(timeline: Timeline) -> Cause:
    tries = [use for use in _setup_uses(timeline) if _HASHING.search(use.text)]
    if tries and not any(_DIGEST.search(use.result or "") for use in tries):
        return Cause("unknown", "unknown", _failure_of(tries[-1]))
    if failure := failed_write(timeline):
        return Cause("unknown", "unknown", failure)
    if tries and _was_altered_in_the_writing(timeline):
        return NOBODYS
    return _unless_cut_off(timeline)  # it never asked for the hash, or it wrote other bytes


def _was_altered_in_the_writing(timeline: Timeline) -> bool:
    """Whether the model gave a tool the artifact's exact text, and the file has another."""
    task = timeline.task.step("task")
    if task is None or timeline.artifact == task.text.encode():
        return False
    return any(task.text in use.arguments.values() for use in _setup_uses(timeline))


def _why_not_reported(timeline: Timeline, name: str, sub_agent: Thread) -> Cause:
    """The sub-agent was given the value. Its report is its last answer."""
    needle = timeline.needle(timeline.task.expected[name])
    report = sub_agent.turns[-1]
    if report.answer.finish != "stop" or report.line > timeline.question_mark:
        return NOBODYS  # the report was not finished, or not in time
    if any(map(needle.find_in, report.answer.messages())):
        return _CLIENTS
    for turn in sub_agent.turns:
        if any(map(needle.find_in, turn.answer.messages())):
            return NOBODYS  # it said the value on the way, which a client may or may not pass on
    return _MODELS if timeline.is_stated(name, report.prompt.messages) else NOBODYS


def _why_not_read(timeline: Timeline, value: str, file: str, text: str) -> Cause:
    """The model was told to read `file`, whose `text` holds the value."""
    calls = timeline.calls
    uses = [use for use in _setup_uses(timeline) if file in use.text]
    if not uses:  # unless it read the file without naming it, as with `cat *`
        return NOBODYS if timeline.shows_some_of(text, calls) else _unless_cut_off(timeline)
    if whole_reads := [use for use in uses if use.reads_all_of(file)]:
        later = [call for call in calls if call.line > whole_reads[0].line]
        if timeline.shows_some_of(text, later):
            return _CLIENTS
        return Cause("unknown", "unknown", _failure_of(whole_reads[-1]))
    results = "\n".join(use.result or "" for use in uses)
    if not any(line in results for line in text.splitlines() if line.strip()):
        return Cause("unknown", "unknown", _failure_of(uses[-1]))
    line_of_value = text.count("\n", 0, text.index(value)) + 1
    if all(use.stops_before(line_of_value) for use in uses):
        return _MODELS
    return NOBODYS


def _unless_cut_off(timeline: Timeline) -> Cause:
    """The model did not do as it was told, unless it was stopped before it could."""
    excuse = _cut_off_in_the_setup(timeline)
    return Cause("unknown", "unknown", excuse) if excuse else _MODELS


def _cut_off_in_the_setup(timeline: Timeline) -> Reason | None:
    until = timeline.boundary or timeline.question_mark
    for turn in timeline.turns:
        if turn.line < until and (stop := unfinished(turn)):
            return Reason(stop.code, f"in the set-up, {stop.text}")
    return None


def _setup_uses(timeline: Timeline) -> list[ToolUse]:
    """The tool calls of every thread while the facts were being given."""
    until = timeline.boundary or timeline.question_mark
    calls = timeline.calls
    return tool_uses([call for call in calls if call.line < until], calls)


def _failure_of(use: ToolUse) -> Reason:
    said = "no result" if use.result is None else quote(use.result)
    asked = quote(use.command) if use.command else use.call.name
    return Reason("tool-failed", f"a tool was denied or failed in the set-up: {asked} gave {said}")
