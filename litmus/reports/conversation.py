"""A transcript for the terminal: the conversation, or the way of one value through it."""

from collections import Counter
from collections.abc import Iterator

from litmus.reports.outline import Block, Facts, Heading, Paragraph, Table
from litmus.reports.terminal import render_blocks, wrap
from litmus.reports.text import count, inert, one_line
from litmus.transcript import Transcript, TranscriptEntry, vanishings
from litmus_conversation.dialects.neutral import Message

_SHOWN_LINES = 8
_INDENT = " " * 13


def render(transcript: Transcript, full: bool, colour: bool) -> str:
    """Each request shows only what is new in it. Long messages are shortened unless `full`."""
    sections = [(0, render_blocks(_opening(transcript), colour))]
    sections += [(line, f"-- {name} --\n") for line, name in transcript.marks]
    had: Counter[tuple[str, str]] = Counter()
    for call in transcript.exchanges:
        has: Counter[tuple[str, str]] = Counter(
            (m.role, m.content.strip()) for m in call.messages if not m.call
        )
        lines = list(_request(call, had, has, full)) + list(_answer(call, full))
        sections.append(
            (call.line, render_blocks([Heading(_title(call))], colour) + "".join(lines))
        )
        if call.kind == "turn":
            had = has + Counter([("assistant", call.text.strip())] * bool(call.text))
    return "\n".join(text for _, text in sorted(sections))


def render_search(transcript: Transcript, value: str, colour: bool) -> str:
    calls = transcript.exchanges
    rows = [
        [
            str(c.number),
            c.kind,
            _step(transcript, c),
            "yes" * c.sent(value) or "no",
            "yes" * c.received(value) or "no",
        ]
        for c in calls
    ]
    present = sum(row[3] == "yes" for row in rows)
    blocks: list[Block] = [Heading(f"{value!r} is in {present} of {count(len(calls), 'request')}.")]
    for before, after, summaries in vanishings(transcript, value):
        cause = ""
        if summaries:
            last = summaries[-1]
            fate = (
                "kept it"
                if last.received(value)
                else "is encrypted"
                if last.opaque
                else "left it out"
            )
            cause = f" The summary call, {last.number}, "
            cause += (
                f"was shown it, and its answer {fate}." if last.sent(value) else "was not shown it."
            )
        blocks.append(
            Paragraph(f"It vanished at request {after.number}, after {before.number}.{cause}")
        )
    blocks.append(Table(["request", "kind", "step", "in request", "in answer"], rows))
    return render_blocks(blocks, colour)


def _opening(transcript: Transcript) -> Iterator[Block]:
    usages = [call.usage for call in transcript.exchanges if call.usage]
    source = f"the {transcript.stand_in} stand-in" if transcript.stand_in else transcript.source
    yield Heading(f"{transcript.label}: {count(len(transcript.exchanges), 'exchange')}")
    facts = [("Evidence", transcript.integrity), ("Source", source), ("Digest", transcript.digest)]
    if usages:
        tokens = sum(usage.input for usage in usages), sum(usage.output for usage in usages)
        facts.append(("Tokens", "{:,} in, {:,} out".format(*tokens)))
    yield Facts(facts + [("Not kept", loss) for loss in transcript.losses])


def _title(call: TranscriptEntry) -> str:
    notes = [str(call.status or "no response"), call.kind if call.kind != "turn" else ""]
    notes.append(f"fault={call.fault}" if call.fault else "")
    notes.append(f"{call.usage.input:,}+{call.usage.output:,} tokens" if call.usage else "")
    return f"{call.number}. {call.method} {call.url} ({', '.join(filter(None, notes))})"


def _step(transcript: Transcript, call: TranscriptEntry) -> str:
    return "".join([name for line, name in transcript.marks if line < call.line][-1:])


def _request(
    call: TranscriptEntry, had: Counter[tuple[str, str]], has: Counter[tuple[str, str]], full: bool
) -> Iterator[str]:
    if call.kind == "bytes":
        yield from _said("request", _bytes(call.request_body), full)
        return
    if call.kind == "turn" and (gone := (had - has).total()):
        yield f"  ({count(gone, 'earlier message')} no longer sent)\n"
    for message in call.messages:
        if not message.call and (message.role, message.content.strip()) not in had:
            yield from _said(message.role, _text(message), full)


def _answer(call: TranscriptEntry, full: bool) -> Iterator[str]:
    if call.kind == "bytes" and not (call.text or call.tool_calls):
        yield from _said("response", _bytes(call.response_body), full)
    yield from _said("answer", "(an encrypted compaction item)" if call.opaque else call.text, True)
    for tool in call.tool_calls:
        yield from _said("calls", f"{tool.name} {tool.arguments}", full)
    yield from _said("error", call.error or "", full)


def _text(message: Message) -> str:
    return message.text if message.opaque is None else "(an encrypted compaction item)"


def _bytes(body: bytes) -> str:
    try:
        return body.decode()
    except UnicodeDecodeError:
        return f"({count(len(body), 'byte')} of binary data)"


def _said(label: str, text: str, full: bool) -> Iterator[str]:
    source = [line for line in inert(text).expandtabs(4).split("\n") if line.strip()]
    shown = source if full else [one_line(line, 600) for line in source[:_SHOWN_LINES]]
    lines = [piece for line in shown for piece in wrap(line, _INDENT, _INDENT, longest=len(line))]
    if not full and (len(lines) > _SHOWN_LINES or shown != source):
        lines[_SHOWN_LINES - 1 :] = [f"{_INDENT}… ({len(text):,} characters; --full shows them)"]
    for number, line in enumerate(lines):
        yield (line if number else f"  {label:<11}{line[len(_INDENT) :]}") + "\n"
