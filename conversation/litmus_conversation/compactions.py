"""Reading a thread's changes from its requests: what each one no longer holds, and why."""

from collections.abc import Iterable, Sequence

from litmus_conversation.calls import ModelCall
from litmus_conversation.dialects.neutral import Message
from litmus_conversation.identity import Key, Numbering, is_history, without_reminders
from litmus_conversation.linking.chains import Chain
from litmus_conversation.linking.nodes import Node
from litmus_conversation.quoting import speaks_of_a_summary, turns_up, written_in
from litmus_conversation.threads import Change, ChangeKind, Entry, Summary, Thread
from litmus_format import progress


def read_thread(chain: Chain, name: str, helpers: Sequence[ModelCall]) -> Thread:
    """`helpers` are the calls that belong to no conversation."""
    reader = _Reader(Thread(name, chain.role), chain.summaries, helpers)
    for turn in progress.counted(chain.turns, len(chain.turns), "Looking for compactions"):
        reader.take(turn)
    return reader.thread


class _Reader:
    def __init__(self, thread: Thread, summaries: list[Node], helpers: Sequence[ModelCall]) -> None:
        self.thread = thread
        thread.summary_calls = [summary.call for summary in summaries]
        self._summaries = summaries
        self._helpers = helpers
        self._numbering = Numbering()
        self._context: dict[Key, Entry] = {}
        self._previous: Node | None = None
        #: The entries that no answered request has held yet.
        self._unconfirmed: set[Entry] = set()
        self._awaiting_size: Change | None = None

    def take(self, turn: Node) -> None:
        call = turn.call
        self.thread.turns.append(call)
        self._take_request(turn)
        self.thread.extents[call] = len(self.thread.entries), len(self.thread.changes)
        if self._awaiting_size and call.answer.usage:
            self._awaiting_size.tokens_after, self._awaiting_size = call.answer.usage.input, None
        if call.answer.finish not in ("error", "cut"):
            self._unconfirmed.clear()
        if call.answer.summary is not None or call.answer.opaque is not None:
            self._take_servers_summary(call)
        else:
            self._grow([*call.prompt.messages, *call.answer.messages()], call.line)
        self._previous = turn

    def _take_request(self, turn: Node) -> None:
        call = turn.call
        now = self._numbering.keyed(call.prompt.messages)
        dropped = [entry for key, entry in self._context.items() if key not in now]
        if self._previous and dropped:
            added = [message for key, message in now.items() if key not in self._context]
            self._replace(self._change(self._previous, turn, dropped, added), now, call.line)
        else:
            self._grow(call.prompt.messages, call.line)

    def _take_servers_summary(self, call: ModelCall) -> None:
        answer, given = call.answer, call.prompt.messages
        shown = [Entry(message, call.line) for message in given]
        summary = Summary(answer.summary, call.line, answer.opaque is not None, shown)
        change = Change("summary", call.line, summary, by_server=True, before=call, after=call)
        said = answer.messages()
        if summary.opaque:  # the item comes last, and stands for the answer too
            self._grow([*given, *said[:-1]], call.line)
            shown += [Entry(message, call.line) for message in said[:-1]]
            said = said[-1:]
        system = [message for message in given if message.role == "system"]
        change.tokens_before = answer.usage.input if answer.usage else None
        self._replace(change, self._numbering.keyed([*system, *said]), call.line)
        self._unconfirmed.clear()

    def _grow(self, messages: Iterable[Message], line: int) -> None:
        for key, message in self._numbering.keyed(messages).items():
            if key not in self._context:
                self._context[key] = entry = self.thread.add(message, line)
                self._unconfirmed.add(entry)

    def _replace(self, change: Change, now: dict[Key, Message], line: int) -> None:
        dropped = [self._context.pop(key) for key in list(self._context) if key not in now]
        new = [key for key in now if key not in self._context]
        self.thread.apply(change, dropped, [(now[key], line) for key in new])
        self._context |= zip(new, change.added, strict=True)
        self._unconfirmed.update(change.added)
        if change.kind != "rewrite":
            self._awaiting_size = change

    def _change(
        self, before: Node, after: Node, dropped: list[Entry], added: list[Message]
    ) -> Change:
        between = [s for s in self._summaries if before.index < s.index < after.index]
        asked = sorted({*between, *after.summaries}, key=lambda summary: summary.index)
        used = [summary for summary in asked if turns_up(summary.call.answer, added)]
        lost = self._lost_history(before, dropped, added)
        kind = self._kind(lost, asked, used)
        change = Change(kind, after.line, before=before.call, after=after.call)
        change.summary_calls = [summary.call for summary in asked]
        change.unexplained = [
            call for call in self._helpers if before.line < call.line < after.line
        ]
        # An unlabelled call for a summary that came to nothing looks like a turn.
        suspect = speaks_of_a_summary(before.instruction) and before.last not in after.sent
        change.certain = kind == "summary" or (after.certain and not suspect)
        change.tokens_before = self._size()
        if kind == "summary":
            change.summary = _summary(asked, used or asked[-1:])
            change.trigger = asked[-1].labels.trigger
        discarded = set(after.call.prompt.discarded)
        change.by_server = bool(lost) and all(entry.message in discarded for entry in lost)
        return change

    def _kind(self, lost: list[Entry], asked: list[Node], used: list[Node]) -> ChangeKind:
        if not lost:
            return "rewrite"
        only_results = all(entry.message.role == "tool" for entry in lost)
        if used or (asked and not only_results):
            return "summary"
        history = [entry for entry in self._context.values() if is_history(entry.message)]
        return "reset" if len(lost) == len(history) else "prune"

    def _lost_history(
        self, before: Node, dropped: list[Entry], added: list[Message]
    ) -> list[Entry]:
        """Clients respell their own texts all the time, and drop a turn that failed."""
        gone = [entry for entry in dropped if is_history(entry.message)]
        lost = [
            e for e in gone if e not in self._unconfirmed and not _is_respelled(e.message, added)
        ]
        answered = before.call.answer.finish == "stop"
        sends_answers_back = bool(before.said & before.sent)
        replaced = any(message.role == "assistant" and is_history(message) for message in added)
        if lost or (answered and sends_answers_back and not replaced):
            lost += [entry for entry in gone if entry in self._unconfirmed]
        elif any(turns_up(summary.call.answer, added) for summary in self._since(before)):
            lost = gone
        return lost

    def _since(self, before: Node) -> list[Node]:
        """The summary calls between `before` and the request that is being read."""
        until = self.thread.turns[-1].line
        return [summary for summary in self._summaries if before.line < summary.line < until]

    def _size(self) -> int | None:
        for call in reversed(self.thread.turns[:-1]):
            if usage := call.answer.usage:
                return usage.input + usage.output
        return None


def _is_respelled(message: Message, added: list[Message]) -> bool:
    """Whether a new message says all that this one did. Clients merge and trim them."""
    if message.opaque:
        return False
    if message.call:
        same = (new.call for new in added if new.call and new.call.name == message.call.name)
        return any(
            len(call.arguments) >= 0.9 * len(message.call.arguments) and call.id == message.call.id
            for call in same
        )
    text = without_reminders(message.text)
    return any(new.role == message.role and text in new.text for new in added)


def _summary(asked: list[Node], used: list[Node]) -> Summary:
    """A rejected call was shown nothing, and a draft is not the summary."""
    last = used[-1]
    final = [summary for summary in used if not _is_revised(summary, used)]
    answered = [s for s in asked if s in used or (s.answer and s.call.answer.finish != "error")]
    drawn_on = [s for s in answered if s in used or _is_quoted_later(s, asked)]
    shown = [Entry(message, s.line) for s in drawn_on for message in s.call.prompt.messages]
    answer = last.call.answer
    pieces = dict.fromkeys(written_in(summary.call.answer) for summary in final)  # retries repeat
    text = "\n".join(pieces)
    failed = bool(last.call.fault) or answer.finish in ("error", "cut")
    return Summary(None if answer.opaque else text, last.line, bool(answer.opaque), shown, failed)


def _is_revised(summary: Node, used: list[Node]) -> bool:
    """An answer that hit the output limit is continued, and stays part of the summary."""
    return summary.call.answer.finish == "stop" and _is_quoted_later(summary, used)


def _is_quoted_later(summary: Node, others: list[Node]) -> bool:
    later = (other for other in others if other.index > summary.index)
    return any(turns_up(summary.call.answer, other.call.prompt.messages) for other in later)
