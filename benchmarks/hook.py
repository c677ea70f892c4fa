"""How long `litmus hook run` keeps a client waiting, in a session of 40 MB."""

import json
import sys
from pathlib import Path
from typing import Any

from benchmarks import session_file
from benchmarks.timing import Sample, medians, process
from litmus_conversation.hooks import RECAP_OPENING

_HOOK = '"$0" -E -P -m litmus hook run "$1" < "$2" | wc -c'


def measure(scratch: Path) -> list[Sample]:
    """A prompt with nothing to do, in Gemini CLI; then Claude Code's compaction, and Gemini's."""
    claude, gemini, later = (scratch / f"{name}.jsonl" for name in ("claude", "gemini", "later"))
    session_file.write(claude)
    rows = _as_geminis(claude)
    gemini.write_text(_lines(rows), "utf-8")
    recap = f"<hook_context>{RECAP_OPENING} These are mine.</hook_context>"
    later.write_text(
        _lines([*rows, _row("a", "user", recap), _row("b", "user", "Go on.")]), "utf-8"
    )
    samples = medians(
        lambda: _run("gemini-cli", later, "BeforeAgent"),
        lambda: _run("claude-code", claude, "SessionStart", source="compact"),
        lambda: _run("gemini-cli", gemini, "BeforeAgent"),
    )
    assert [bool(sample.printed) for sample in samples] == [False, True, True]
    return samples


def _run(client: str, session: Path, event: str, **members: str) -> Sample:
    given = session.with_suffix(".event")
    members |= {"hook_event_name": event, "transcript_path": str(session)}
    given.write_text(json.dumps(members), "utf-8")
    return process("/bin/sh", "-c", _HOOK, sys.executable, client, given)


def _as_geminis(claude: Path) -> list[dict[str, object]]:
    """The same session, with a compaction at its end too. Progress becomes notices."""
    rows: list[dict[str, object]] = [{"sessionId": "benchmark", "projectHash": "x"}]
    lines = claude.read_text("utf-8").splitlines()
    last: dict[str, Any] = {"isCompactSummary": True, "message": {"content": "The work goes on."}}
    live: list[str] = []
    for key, record in enumerate([*map(json.loads, lines), last]):
        content = record.get("message", {}).get("content")
        if record.get("isCompactSummary"):
            rows.append(_row(str(key), "user", f"<state_snapshot>{content}</state_snapshot>"))
            rows.append(_row(f"{key}+", "gemini", "Got it. Thanks for the additional context!"))
            rows.append({"$patch": {"removeIds": live}})
            live = [f"{key}+"]
        elif isinstance(content, str):
            rows.append(_row(str(key), "user", content))
        elif "toolUseResult" in record:
            result = [{"functionResponse": {"name": "run", "response": record["toolUseResult"]}}]
            rows.append({"id": str(key), "type": "user", "content": result, "shown": result})
        else:
            rows.append(_row(str(key), "gemini" if content else "info", json.dumps(record)))
        live.append(str(key))
    return rows


def _row(key: str, kind: str, text: str) -> dict[str, object]:
    return {"id": key, "type": kind, "content": [{"text": text}]}


def _lines(rows: list[dict[str, object]]) -> str:
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
