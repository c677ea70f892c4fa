"""Why a value never reached the model: who is to blame, or why nobody can be."""

import re
from typing import NamedTuple

from litmus_conversation.calls import ModelCall
from litmus_suites.sentences.continuity import HASH_FIELD
from litmus_verifier.findings import LostAt
from litmus_verifier.rules.v2.continuity.reasons import Reason, quote
from litmus_verifier.rules.v2.continuity.timeline import Timeline
from litmus_verifier.rules.v2.continuity.tool_uses import ToolUse, tool_uses

_DIGEST = re.compile(r"\b[0-9a-fA-F]{64}\b")
_HASHES = re.compile(r"(?i)sha-?256|shasum")
_LANDMARK = 48


class Cause(NamedTuple):
    lost_at: LostAt
    whose: str
    #: Set if the path was not set up as planned, so that the value tests nothing.
    excuse: Reason | None = None


NOBODYS = Cause("unknown", "unknown")
_MODELS = Cause("never-established", "model")
_CLIENTS = Cause("before-model", "client")


def why_never_given(path: Timeline, name: str) -> Cause:
    value = path.task.expected[name]
    if path.task.profile and name == HASH_FIELD:
        return _why_no_hash(path)
    sub_agents = [t for t in path.conversation.threads if t.role == "sub-agent"]
    their_calls = [call for thread in sub_agents for call in thread.turns]
    if path.was_sent(value, their_calls):
        find = path.needle(value).find_in
        if any(find(said) for call in their_calls for said in call.answer.messages()):
            return _CLIENTS
        reports = (call for thread in sub_agents for call in thread.turns[-1:])
        had_it_whole = any(path.is_stated(name, call.prompt.messages) for call in reports)
        return _MODELS if had_it_whole else NOBODYS
    for file, text in path.task.files:
        if value in text:
            return _why_not_read(path, file, text)
    if path.was_sent(value, path.evidence.calls):
        return NOBODYS  # a call that belongs to no thread had it
    return _CLIENTS  # litmus handed it to the client itself


def setup_failure(path: Timeline) -> Reason | None:
    """Why a profile's artifact is missing, if the model did try to write it."""
    fixture = path.task.profile
    assert fixture
    tries = [use for use in _uses(path) if fixture.artifact.strip() in use.text]
    return _failed(tries[-1]) if tries else None


def shows_some_of(path: Timeline, text: str, calls: list[ModelCall]) -> bool:
    """Whether one of `calls` was given the start or the end of `text`. Clients cut long ones."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    ends = [lines[0][:_LANDMARK], lines[-1][-_LANDMARK:]] if lines else []
    return any(path.was_sent(end, calls) for end in ends)


def _why_no_hash(path: Timeline) -> Cause:
    tries = [use for use in _uses(path) if _HASHES.search(use.text)]
    if not tries or any(_DIGEST.search(use.result or "") for use in tries):
        return _MODELS  # it never asked, or it wrote other bytes
    return Cause("unknown", "unknown", _failed(tries[-1]))


def _why_not_read(path: Timeline, file: str, text: str) -> Cause:
    reads = [use for use in _uses(path) if use.reads_all_of(file)]
    if not reads:
        return _MODELS
    later = [call for call in path.evidence.calls if call.line > reads[0].line]
    if shows_some_of(path, text, later):
        return _CLIENTS
    return Cause("unknown", "unknown", _failed(reads[-1]))


def _uses(path: Timeline) -> list[ToolUse]:
    until = path.boundary or path.question_mark
    calls = path.evidence.calls
    return list(tool_uses((call for call in calls if call.line < until), calls))


def _failed(use: ToolUse) -> Reason:
    said = "no result" if use.result is None else quote(use.result)
    asked = quote(use.command) if use.command else use.call.name
    return Reason("tool-failed", f"a tool was denied or failed in the set-up: {asked} gave {said}")
