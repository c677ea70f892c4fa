"""What a compaction dropped besides the user's words: images, cuts, files, commands and names.

Nearly all of it is meant to go, so it is counted, and shown only when asked for.
"""

import re
from collections import Counter
from collections.abc import Iterator

from litmus_conversation.dialects.members import listed, read_object, string
from litmus_conversation.dialects.neutral import Message, ToolCall
from litmus_conversation.identity import is_history
from litmus_conversation.threads import Entry
from litmus_explain.messages import instructs
from litmus_explain.outcomes import Outcomes
from litmus_explain.paraphrase import Context
from litmus_explain.results import Finding, FindingKind
from litmus_format.errors import LimitExceeded
from litmus_format.limits import DEFAULT_LIMITS

_FILE_ARGUMENTS = ("file_path", "filePath", "path", "absolute_path", "notebook_path")
_COMMAND_ARGUMENTS = ("command", "cmd")
_PATCHED_FILE = re.compile(r"\*\*\* (?:Add|Update|Delete) File: ([^\n\\\"]+)")
_SCRIPTED_COMMAND = re.compile(r"""\bcmd["']?: ?["'`]((?:[^"'`\\\n]|\\.){1,200})""")
# Each starts with a class and not with `\b`, which lets the search skip ahead.
_TICKET = re.compile(r"[A-Z](?<!\w.)[A-Z]{1,11}-[a-z-]{0,12}\d[\w-]*")
_HASH = re.compile(r"[0-9a-f](?<!\w.)[0-9a-f]{6,39}\b")
# Few texts have either, and these show that several times sooner.
_END_OF_A_TICKET = re.compile(r"-[a-z-]{0,12}[0-9]")
_PART_OF_A_HASH = re.compile(r"[0-9](?:[a-f]|(?<=[a-f].))")
#: A line of a file, numbered or not, that opens like an order.
_INSTRUCTION = re.compile(
    r"\n[-*\d:→\t ]{0,10}+((?:Never|NEVER|Always|ALWAYS|Do not|DO NOT|Don't|IMPORTANT:?"
    r"|Only|[A-Z][a-z]++ only) [^\n]{8,200})"
)
# Of a tool's output only the start is searched: the rest is the file or the log itself.
_SEARCHED_FOR_IDENTIFIERS = 400
_SEARCHED_FOR_INSTRUCTIONS = 100_000
_QUOTED = 200


def find_attachments(outcomes: Outcomes) -> list[Finding]:
    """The images and files that the user attached. No summary can hold one."""
    change = outcomes.change
    sent_again = Counter(entry.message for entry in change.added)
    findings = []
    for entry in reversed(change.dropped):
        message = entry.message
        if message.role != "user" or message.kind != "media":
            continue
        sent_again[message] -= 1
        if sent_again[message] < 0:
            finding = _finding(outcomes, entry, "attachment", f"[{message.label or 'file'}]")
            finding.origin = "user"
            findings.append(finding)
    return findings[::-1]


def find_cuts(outcomes: Outcomes, context: Context) -> list[Finding]:
    """A finding for each message of which the client threw some away unread. Largest first."""
    findings = []
    for entry in outcomes.change.dropped:
        outcome, message = outcomes.of(entry), entry.message
        is_cleared_result = outcome == "unseen" and message.role == "tool"
        if not (outcome == "cut" or is_cleared_result) or not is_history(message):
            continue
        if entry in outcomes.change.lost_at_resume:
            continue
        if outcome == "cut":
            lines = outcomes.cut_lines(entry)
            size = sum(map(len, lines))
        else:
            lines = [line.strip() for line in message.text[:_SEARCHED_FOR_IDENTIFIERS].splitlines()]
            size = len(message.text)
        if text := _most_telling(lines, context):
            finding = _finding(outcomes, entry, "cut", text)
            finding.characters = size
            findings.append(finding)
    return sorted(findings, key=lambda f: (not instructs(f.text), -(f.characters or 0)))


def find_details(outcomes: Outcomes, context: Context) -> list[Finding]:
    findings, seen = [], set()
    for entry in outcomes.change.dropped:
        for kind, text in _details(entry.message):
            if text in seen:
                continue
            seen.add(text)
            if not all(fragment in context.text for fragment in _telling_fragments(kind, text)):
                findings.append(_finding(outcomes, entry, kind, text))
    order = ("instruction", "file", "command", "identifier")
    return sorted(findings, key=lambda finding: order.index(finding.kind))


def _most_telling(lines: list[str], context: Context) -> str | None:
    """A line that reads like a rule, or else the first whole one that says something."""
    lines = list(dict.fromkeys(line[:_QUOTED] for line in lines[:2000] if len(line) >= 8))
    rules = [line for line in lines if line[0].isupper() and instructs(line)]
    return next((line for line in [*rules[:3], *lines[:3]] if line not in context.text), None)


def _finding(outcomes: Outcomes, entry: Entry, kind: FindingKind, text: str) -> Finding:
    lost_at = outcomes.where_lost(entry, text)
    # The user's own words are followed as messages. What is left in that role is the client's.
    origin = "system" if entry.message.role == "user" else entry.message.role
    finding = Finding(text, origin, entry.line, kind, "not-found", lost_at)
    if outcomes.hides(entry, lost_at):
        finding.state, finding.lost_at = "cannot-tell", "unknown"
    return finding


def _details(message: Message) -> Iterator[tuple[FindingKind, str]]:
    if message.call:
        yield from _of_call(message.call)
    elif message.role == "tool":
        for text in _INSTRUCTION.findall("\n" + message.text[:_SEARCHED_FOR_INSTRUCTIONS]):
            yield "instruction", text.strip()
        opening = message.text[:_SEARCHED_FOR_IDENTIFIERS]
        if opening != message.text:
            opening = opening.rpartition(" ")[0]
        for text in _identifiers(opening):
            yield "identifier", text
    elif message.kind == "summary" or (message.role == "assistant" and message.kind == "text"):
        for text in _identifiers(message.text):
            yield "identifier", text


def _identifiers(text: str) -> list[str]:
    tickets = _TICKET.findall(text) if _END_OF_A_TICKET.search(text) else []
    hexadecimal = _HASH.findall(text) if _PART_OF_A_HASH.search(text) else []
    return tickets + [each for each in hexadecimal if not (each.isalpha() or each.isdigit())]


def _of_call(call: ToolCall) -> Iterator[tuple[FindingKind, str]]:
    try:
        arguments = read_object(call.arguments.encode(errors="replace"), DEFAULT_LIMITS)
    except LimitExceeded:
        return
    if "*** " in call.arguments:
        yield from (("file", path) for path in _PATCHED_FILE.findall(call.arguments))
    if arguments is None:  # a script that calls tools
        for command in _SCRIPTED_COMMAND.findall(call.arguments):
            yield "command", command
        return
    for name in filter(arguments.__contains__, _FILE_ARGUMENTS):
        if path := string(arguments[name]):
            yield "file", path
    for name in filter(arguments.__contains__, _COMMAND_ARGUMENTS):
        if command := " ".join(map(string, listed(arguments[name]))).strip():
            yield "command", command.splitlines()[0][:_QUOTED]


def _telling_fragments(kind: FindingKind, text: str) -> list[str]:
    """What to look for. Summaries shorten paths, and arguments have their quotes escaped."""
    if kind == "file":
        return re.split(r"[/\\]", text.rstrip("/\\"))[-1:]
    if kind == "command":
        return re.split(r'["\\]', text)
    return [text]
