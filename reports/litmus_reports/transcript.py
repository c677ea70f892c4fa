"""A transcript as blocks and as JSON. Each request shows only what is new in its thread."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from litmus_conversation.dialects.neutral import Message
from litmus_conversation.long_messages import fingerprint, opening_of
from litmus_conversation.threads import Change, Thread
from litmus_explain.results import TextTrace
from litmus_explain.transcript import Transcript, TranscriptEntry
from litmus_format import progress
from litmus_reports.document import Block, Facts, Paragraph, Section, Title
from litmus_reports.text import count

_SHOWN_LINES = 7
_SHOWN_CHARACTERS = 420
_LABEL_WIDTH = len("assistant")
_ENCRYPTED = "(an encrypted compaction item)"

#: Messages by their role and a fingerprint of their text.
_Messages = Counter[tuple[str, bytes]]
_Row = tuple[str, str]
_Identify = Callable[[Message], tuple[str, bytes]]


def blocks(transcript: Transcript, full: bool) -> Iterator[Block]:
    """Long messages are shortened unless `full`."""
    yield from _opening(transcript)
    marks = deque(transcript.marks)
    changes = defaultdict(list)
    for thread in transcript._conversation.threads:
        for change in thread.compactions:
            changes[change.line].append(change)
    had: defaultdict[str | None, _Messages] = defaultdict(Counter)
    identify = cache(_identity)  # a message is sent again and again
    for call in progress.counted(transcript.exchanges, len(transcript.exchanges), "Laying out"):
        while marks and marks[0][0] < call.line:
            yield Paragraph(f"-- {marks.popleft()[1]} --")
        has = Counter(map(identify, [message for message in call.messages if not message.call]))
        rows = [("", f"({_compaction(change)})") for change in changes[call.line]]
        rows += [*_request(call, had[call.thread], has, identify, full), *_answer(call, full)]
        yield Section(_title(call), [Facts(rows, "verbatim")])
        if call.kind == "turn":
            has.update(identify(message) for message in call.answered if _is_plain(message))
            had[call.thread] = has
    yield from (Paragraph(f"-- {name} --") for _, name in marks)


def as_json(transcript: Transcript, searches: Sequence[TextTrace]) -> dict[str, Any]:
    threads = transcript._conversation.threads
    numbers = {call.line: call.number for call in transcript.exchanges}
    document = _public(transcript)
    document["exchanges"] = list(map(_public, transcript.exchanges))
    document["marks"] = [{"line": line, "name": name} for line, name in transcript.marks]
    document["threads"] = [{"name": t.name, "role": t.role} for t in threads if t.turns]
    compactions = []
    for thread in threads:
        compactions += [_compaction_json(thread, change, numbers) for change in thread.compactions]
    document["compactions"] = sorted(compactions, key=lambda compaction: compaction["line"])
    if searches:
        document |= {"find": searches[-1], "finds": searches}
    return document


def _public(record: object) -> dict[str, Any]:
    return {name: value for name, value in vars(record).items() if not name.startswith("_")}


def _compaction_json(thread: Thread, change: Change, numbers: dict[int, int]) -> dict[str, Any]:
    return {
        "line": change.line,
        "request": numbers.get(change.line),
        "thread": thread.name,
        "kind": change.kind,
        "by_server": change.by_server,
        "summary": change.summary and change.summary.text,
        "opaque": bool(change.summary and change.summary.opaque),
        "summary_calls": [numbers[call.line] for call in change.summary_calls],
        "tokens_before": change.tokens_before,
        "tokens_after": change.tokens_after,
    }


def _opening(transcript: Transcript) -> Iterator[Block]:
    usages = [call.usage for call in transcript.exchanges if call.usage]
    source = f"the {transcript.stand_in} stand-in" if transcript.stand_in else transcript.source
    yield Title(f"{transcript.label}: {count(len(transcript.exchanges), 'exchange')}")
    facts = [("Evidence", transcript.integrity), ("Source", source), ("Digest", transcript.digest)]
    if usages:
        tokens = sum(usage.input for usage in usages), sum(usage.output for usage in usages)
        facts.append(("Tokens", "{:,} in, {:,} out".format(*tokens)))
    threads = transcript._conversation.threads
    roles = Counter(thread.role for thread in threads if thread.role != "main")
    if roles:
        nouns = {"helper": "helper call", "other": "other conversation", "sub-agent": "sub-agent"}
        others = [count(number, nouns[role]) for role, number in roles.items()]
        facts.append(("Threads", ", ".join(["the main one", *others])))
    if compactions := sum(len(thread.compactions) for thread in threads):
        facts.append(("Compactions", f"{compactions:,}"))
    yield Facts(facts + [("Not kept", loss) for loss in transcript.losses])


def _title(call: TranscriptEntry) -> str:
    notes = [str(call.status or "no response")]
    if call.kind != "turn":
        notes.append(call.kind)
    if call.thread and call.thread != "main" and call.kind != "side":
        notes.append(call.thread)
    if call.fault:
        notes.append(f"fault={call.fault}")
    if call.usage:
        notes.append(f"{call.usage.input:,}+{call.usage.output:,} tokens")
    return f"{call.number}. {call.method} {call.url} ({', '.join(notes)}), line {call.line}"


def _compaction(change: Change) -> str:
    if change.kind == "reset":
        return "compaction: the history starts afresh, with no summary"
    if change.kind == "prune":
        who = "the server " if change.by_server else ""
        return f"compaction: {who}cut or cleared content, with no summary"
    if change.by_server:
        return "compaction: the server replaces the history with a summary"
    return "compaction: a summary stands for the history"


def _identity(message: Message) -> tuple[str, bytes]:
    if not _is_only_text(message):
        message = Message(message.role, _text(message))
    return message.role, fingerprint(message)


def _is_only_text(message: Message) -> bool:
    return message.kind == "text" and message.opaque is None and not message.label


def _is_plain(message: Message) -> bool:
    return not message.call and message.kind != "thinking"


def _request(
    call: TranscriptEntry, had: _Messages, has: _Messages, identify: _Identify, full: bool
) -> Iterator[_Row]:
    if call.kind == "bytes":
        yield from _labelled("request", _bytes(call.request_body), full)
        return
    if call.kind == "turn" and (gone := (had - has).total()):
        what = "given to the model" if call.discarded else "sent"
        yield "", f"({count(gone, 'earlier message')} no longer {what})"
    for message in call.messages:
        if not message.call and identify(message) not in had:
            label = message.kind if message.kind in ("thinking", "summary") else message.role
            if _is_only_text(message) and not full:
                opening, length = opening_of(message)
                yield from _labelled(label, opening, full, length)
            else:
                yield from _labelled(label, _text(message), full)


def _answer(call: TranscriptEntry, full: bool) -> Iterator[_Row]:
    if call.kind == "bytes" and not (call.text or call.tool_calls):
        yield from _labelled("response", _bytes(call.response_body), full)
    yield from _labelled("summary", call.summary or "", True)
    yield from _labelled("answer", call.text, True)
    for message in call.answered:
        if message.call:
            yield from _labelled("calls", f"{message.call.name} {message.call.arguments}", full)
        elif (
            message.opaque is not None
            or message.role == "tool"
            or message.kind in ("media", "unknown")
        ):
            yield from _labelled("answer", _text(message), full)
    yield from _labelled("error", call.error or "", full)


def _text(message: Message) -> str:
    if message.opaque is not None:
        return _ENCRYPTED
    if message.kind == "unknown":
        return f"(content of the type {message.label!r}, which litmus does not know) {message.text}"
    if message.kind == "unseen":
        return "(history that the server keeps, from before the recording)"
    if message.label and not message.text:
        return f"({message.label})"
    return message.text


def _bytes(body: bytes) -> str:
    try:
        return body.decode()
    except UnicodeDecodeError:
        return f"({count(len(body), 'byte')} of binary data)"


def _labelled(label: str, text: str, full: bool, length: int | None = None) -> Iterator[_Row]:
    """Without its blank lines. Give the `length` of the whole if `text` is only its opening."""
    length = length or len(text)
    head = text
    if not full and length > _SHOWN_CHARACTERS:
        head = text[:_SHOWN_CHARACTERS].rsplit(" ", 1)[0]
    lines = [line for line in head.split("\n") if line.strip()]
    if not full and (len(lines) > _SHOWN_LINES or len(head) < length):
        lines[_SHOWN_LINES:] = [f"… ({length:,} characters; --full shows them)"]
    if lines:
        yield label.ljust(_LABEL_WIDTH), "\n".join(lines)
