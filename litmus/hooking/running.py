"""What the hook answers to a client. It only reads, and keeps no state of its own.

The session shows whether a recap is due: it has a compaction, and no recap since.
"""

import gc
import io
import json
import mmap
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from litmus_explain.sessions import SessionEvidence

_RECAP_OPENING = b"Your context was compacted."
#: In Claude Code's file: an answer.
_ANSWER = b'"type":"assistant"'
#: In Gemini CLI's file: what follows a summary, the end of a compaction, a recap, and a prompt.
_ACKNOWLEDGEMENT = b"Got it. Thanks for the additional context!"
_REMOVAL = b'"removeIds"'
_RECAP = b'"<hook_context>' + _RECAP_OPENING
_PROMPT = re.compile(rb'"type":"user","content":\[\{"text"')


def run(client: str) -> None:
    gc.disable()  # the process is short, and keeps nearly all that it reads
    try:
        reply = answer(client, sys.stdin.buffer.read())
    except Exception as error:  # whatever it is, the user's session must go on
        print(f"litmus gave nothing back: {error!r}", file=sys.stderr)
        return
    if reply:
        print(json.dumps(reply))


def answer(client: str, given: bytes) -> dict[str, Any] | None:
    """`given` is a command hook's event. A plugin, for opencode or pi, gives the session itself."""
    if client in ("opencode-cli", "pi"):
        return _reply(_piped(given), "compaction", is_compacting=False)
    event = json.loads(given)
    path = Path(event["transcript_path"]).expanduser()
    if event.get("agent_id"):
        return None  # a sub-agent was never told what the user said
    if event["hook_event_name"] == "UserPromptSubmit":
        return _retract(path) if _has_an_unread_recap(path) else None
    if client == "gemini-cli":
        may_be_due = _has_just_compacted(path)
    else:
        may_be_due = event.get("source") in ("compact", "resume")
    if not may_be_due:
        return None
    # Claude Code runs its hooks before it writes a compaction to the file.
    is_compacting = event.get("source") == "compact"
    return _reply(_stored(path), event["hook_event_name"], is_compacting)


def _has_just_compacted(path: Path) -> bool:
    """Gemini CLI has no event for that, so this runs at each prompt, and must not parse the file.

    An automatic compaction comes after the hook has run for a prompt, so one prompt may follow it.
    """
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if (summary := data.rfind(_ACKNOWLEDGEMENT)) < 0:
            return False
        if (end := data.find(_REMOVAL, summary)) < 0:
            return True
        if data.find(_RECAP, end) >= 0:
            return False
        first = _PROMPT.search(data, end)
        return not (first and _PROMPT.search(data, first.end()))


def _has_an_unread_recap(path: Path) -> bool:
    """In Claude Code's file. This runs at each prompt too."""
    if not (path.exists() and path.stat().st_size):  # at a session's first prompt
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        last_answer = max(data.rfind(_ANSWER), 0)
        return data.find(_RECAP_OPENING, last_answer) >= 0


def _retract(path: Path) -> dict[str, Any] | None:
    """An undo right before `/compact` is written only with the compaction, after the recap."""
    from litmus_explain.recaps import retraction

    evidence = _stored(path)
    undone = evidence and retraction(evidence.conversation.main, evidence.habits)
    if not (undone and undone.messages):
        return None
    line = f"litmus told the agent that you had undone {len(undone.messages):,} of those messages."
    return _output(line, "UserPromptSubmit", undone.text)


def _stored(path: Path) -> "SessionEvidence | None":
    from litmus_explain.discovery import evidence_of_session
    from litmus_format.limits import DEFAULT_LIMITS

    return evidence_of_session(path, DEFAULT_LIMITS)


def _piped(session: bytes) -> "SessionEvidence | None":
    from litmus_conversation.session_files.reading import recognise
    from litmus_explain.sessions import of_session_files
    from litmus_format.limits import DEFAULT_LIMITS

    identity = recognise(io.BytesIO(session), DEFAULT_LIMITS)
    return identity and of_session_files("-", identity, [io.BytesIO(session)], DEFAULT_LIMITS)


def _reply(
    evidence: "SessionEvidence | None", event: str, is_compacting: bool
) -> dict[str, Any] | None:
    from litmus_explain.sessions import recap_due

    recap = evidence and recap_due(evidence, is_compacting)
    if not (recap and recap.messages):
        return None
    text = recap.text
    line = f"litmus gave the agent back {len(recap.messages):,} of your messages"
    return _output(f"{line} ({len(text):,} characters).", event, text)


def _output(line: str, event: str, text: str) -> dict[str, Any]:
    """The user sees the `line`, and the model gets the `text`."""
    return {
        "systemMessage": line,
        "hookSpecificOutput": {"hookEventName": event, "additionalContext": text},
    }
