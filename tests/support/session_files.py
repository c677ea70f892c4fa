"""One story, as each client would write it to its session file.

A story is a list of `("user", text)`, `("assistant", text)`, `("tool", command, output)` and
`("compact", summary)`. The layouts are those of the pinned clients, less what litmus does not read.
"""

import json
from pathlib import Path

import litmus

TIME = "2026-01-02T03:04:05.000Z"


def claude_code(story, folder="/project"):
    rows = []

    def add(kind, **members):
        parent = rows[-1]["uuid"] if rows else None
        row = {"type": kind, "uuid": f"u{len(rows) + 1}", "parentUuid": parent, "sessionId": "s1", "cwd": folder}
        rows.append(row | {"timestamp": TIME} | members)

    for step, *said in story:
        if step == "compact":
            add("system", subtype="compact_boundary", compactMetadata={"trigger": "auto", "preTokens": 9000})
            add("user", message={"role": "user", "content": said[0]}, isCompactSummary=True)
        elif step == "tool":
            use = {"type": "tool_use", "id": f"t{len(rows)}", "name": "Bash", "input": {"command": said[0]}}
            add("assistant", message={"content": [use]})
            add("user", message={"content": [{"type": "tool_result", "tool_use_id": use["id"], "content": said[1]}]})
        else:
            add(step, message={"content": said[0], "usage": {"input_tokens": 100 + len(rows)}})
    return rows


def codex_message(role, text):
    return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}


def codex(story, folder="/project"):
    records = [("session_meta", {"id": "s1", "cwd": folder})]
    for step, *said in story:
        use = f"t{len(records)}"
        if step == "compact":
            history = [codex_message("user", said[0])]
            retained = {"user_messages": [text for kind, text, *_ in story if kind == "user"]}
            record = {"message": said[0], "replacement_history": history, "retained_context": retained}
            records.append(("compacted", record))
        elif step == "tool":
            call = {"type": "function_call", "name": "exec_command", "arguments": json.dumps({"cmd": said[0]})}
            records.append(("response_item", call | {"call_id": use}))
            records.append(("response_item", {"type": "function_call_output", "call_id": use, "output": said[1]}))
        else:
            records.append(("response_item", codex_message(step, said[0])))
            records.append(("event_msg", {"type": "user_message", "message": said[0]}))
    return [{"timestamp": TIME, "ordinal": n, "type": kind, "payload": p} for n, (kind, p) in enumerate(records)]


def opencode(story, folder="/project"):
    messages = []

    def add(role, part, **info):
        number = len(messages) + 1
        info |= {"id": f"m{number}", "role": role, "time": {"created": 1000 * number}}
        messages.append({"info": info, "parts": [part]})

    for step, *said in story:
        if step == "compact":
            add("user", {"type": "compaction", "auto": True})
            add("assistant", {"type": "text", "text": said[0]}, summary=True, finish="stop")
        elif step == "tool":
            state = {"status": "completed", "input": {"command": said[0]}, "output": said[1]}
            add("assistant", {"type": "tool", "tool": "bash", "callID": f"t{len(messages)}", "state": state})
        else:
            add(step, {"type": "text", "text": said[0]})
    return {"info": {"id": "ses_1", "directory": folder}, "messages": messages}


def gemini(story, folder="hash"):
    rows, context = [{"sessionId": "s1", "projectHash": folder, "kind": "main"}], []

    def add(kind, *parts):
        context.append(f"g{len(rows)}")
        rows.append({"id": context[-1], "timestamp": TIME, "type": kind, "content": parts})

    for step, *said in story:
        if step == "compact":
            removed, context = context, []
            add("user", {"text": f"<state_snapshot>\n{said[0]}\n</state_snapshot>"})
            add("gemini", {"text": "Got it. Thanks for the additional context!"})
            rows.append({"$patch": {"removeIds": removed}})
        elif step == "tool":
            use = {"id": f"t{len(rows)}", "name": "run_shell_command"}
            add("gemini", {"functionCall": use | {"args": {"command": said[0]}}})
            add("user", {"functionResponse": use | {"response": {"output": said[1]}}})
        else:
            add("user" if step == "user" else "gemini", {"text": said[0]})
        rows.append({"$set": {"lastUpdated": TIME}})
    return rows


def pi(story, folder="/project"):
    rows = [{"type": "session", "version": 3, "id": "s1", "timestamp": TIME, "cwd": folder}]

    def add(kind, **members):
        parent = rows[-1]["id"] if rows[1:] else None
        rows.append({"type": kind, "id": f"p{len(rows) + 1}", "parentId": parent, "timestamp": TIME} | members)

    for step, *said in story:
        if step == "compact":
            add("compaction", summary=said[0], tokensBefore=9000)
        elif step == "tool":
            call = {"type": "toolCall", "id": f"t{len(rows)}", "name": "bash", "arguments": {"command": said[0]}}
            add("message", message={"role": "assistant", "content": [call]})
            add("message", message={"role": "toolResult", "toolCallId": call["id"], "content": said[1]})
        else:
            add("message", message={"role": step, "content": said[0]})
    return rows


WRITERS = {"claude-code": claude_code, "codex-cli": codex, "opencode-cli": opencode, "gemini-cli": gemini, "pi": pi}


def spelled(written):
    if isinstance(written, dict):
        return json.dumps(written, indent=2).encode() + b"\n"
    return "".join(json.dumps(row) + "\n" for row in written).encode()


def save(written, name="session.jsonl"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(written if isinstance(written, bytes) else spelled(written))
    return path


def explained(written, *find):
    (session,) = litmus.explain(save(written), find).sessions
    return session


def headlines(session):
    return [finding.text for compaction in session.compactions for finding in compaction.headlines]


def outcomes(session):
    return [(trace.state, trace.lost_at) for trace in session.traces]
