"""Reading a thread's changes from its requests: what each one no longer holds, and why."""

from collections.abc import Iterable, Sequence

from litmus_conversation.calls import ModelCall
from litmus_conversation.dialects.neutral import Message, ToolCall
from litmus_conversation.identity import (
    Key,
    Numbering,
    is_history,
    without_reminders,
    without_thinking,
)
from litmus_conversation.linking.chains import Chain
from litmus_conversation.linking.nodes import Node
from litmus_conversation.long_messages import opening_of
from litmus_conversation.quoting import quotes, speaks_of_a_summary, turns_up, written_in
from litmus_conversation.threads import Change, ChangeKind, Entry, Summary, Thread
from litmus_format import progress

_MOST_CHARACTERS_IN_A_TOKEN = 5


def read_thread(
    chain: Chain, name: str, helpers: Sequence[ModelCall], numbering: Numbering
) -> Thread:
    """`helpers` are the calls that belong to no conversation."""
    builder = _ThreadBuilder(Thread(name, chain.role), chain.summaries, helpers, numbering)
    for turn in progress.counted(chain.turns, len(chain.turns), "Looking for compactions"):
        builder.take(turn)
    return builder.thread


class _ThreadBuilder:
    def __init__(
        self,
        thread: Thread,
        summaries: list[Node],
        helpers: Sequence[ModelCall],
        numbering: Numbering,
    ) -> None:
        self.thread = thread
        thread.summary_calls = [summary.call for summary in summaries]
        self._summaries = summaries
        self._helpers = helpers
        self._numbering = numbering
        self._context: dict[Key, Entry] = {}
        self._previous: Node | None = None
        #: The entries that no answered request has held yet.
        self._unconfirmed: set[Entry] = set()
        #: The last compaction, until an answer says how large the context is after it.
        self._awaiting_size: Change | None = None

    def take(self, turn: Node) -> None:
        call = turn.call
        self.thread.turns.append(call)
        self._take_request(turn)
        self.thread.extents[call] = len(self.thread.entries), len(self.thread.changes)
        if call.prompt.may_truncate and self._may_have_been_truncated(call):
            self.thread.doubtful_at = call.line + 1
        if self._awaiting_size and call.answer.size:
            self._awaiting_size.tokens_after = call.answer.size.input
            self._awaiting_size = None
        if call.answer.finish not in ("error", "cut"):
            self._unconfirmed.clear()
        if call.answer.summary is not None or call.answer.opaque is not None:
            self._take_servers_summary(call)
        else:
            self._grow([*call.prompt.messages, *call.answer.messages()], call.line)
        self._previous = turn

    def _may_have_been_truncated(self, call: ModelCall) -> bool:
        """Only the tokens that the server counted can show that it gave the model everything."""
        if not (size := call.answer.size):
            return call.answer.finish != "error"
        before = self._previous.call.answer.size if self._previous else None
        if before and size.input < before.input and not self._awaiting_size:
            return True
        characters = sum(len(message.content) for message in call.prompt.messages)
        return characters > _MOST_CHARACTERS_IN_A_TOKEN * size.input

    def _take_request(self, turn: Node) -> None:
        call = turn.call
        now = self._numbering.keyed(call.prompt.messages)
        gone = [key for key in self._context if key not in now]
        gone += self._written_again(turn, now, gone)
        if self._previous and gone:
            staying = self._context.keys() - set(gone)
            dropped = [self._context[key] for key in gone]
            added = [message for key, message in now.items() if key not in staying]
            self._replace(self._change(self._previous, turn, dropped, added), gone, now, call.line)
        else:
            self._add_new(now, call.line)

    def _written_again(self, turn: Node, now: dict[Key, Message], gone: list[Key]) -> list[Key]:
        """The messages of the last summary, if a new one with the same words took their place."""
        asked = self._asked_between(self._previous, turn) if self._previous else []
        if not asked:
            return []
        last = next((change for change in reversed(self.thread.changes) if change.summary), None)
        if last is None:
            return []
        texts = {written_in(call.answer) for call in last.summary_calls if not call.fault}
        again = [each.call for each in asked if written_in(each.call.answer) in texts]
        if not again:
            return []
        # A client that only says that it compacted still sends all that its summariser was shown.
        replies = [message for message in now.values() if message.role == "assistant"]
        is_shorter = any(is_history(self._context[key].message) for key in gone)
        if not is_shorter and quotes(again[-1].prompt.messages, replies):
            return []
        standing = {key: now[key] for key in now if self._context.get(key) in last.added}
        return [key for key, message in standing.items() if turns_up(again[-1].answer, [message])]

    def _asked_between(self, before: Node, after: Node) -> list[Node]:
        return [node for node in self._summaries if before.index < node.index < after.index]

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
        now = self._numbering.keyed([*system, *said])
        self._replace(change, [key for key in self._context if key not in now], now, call.line)
        self._unconfirmed.clear()

    def _grow(self, messages: Iterable[Message], line: int) -> None:
        self._add_new(self._numbering.keyed(messages), line)

    def _add_new(self, keyed: dict[Key, Message], line: int) -> None:
        for key, message in keyed.items():
            if key not in self._context:
                entry = self.thread.add(message, line)
                self._context[key] = entry
                self._unconfirmed.add(entry)

    def _replace(self, change: Change, gone: list[Key], now: dict[Key, Message], line: int) -> None:
        dropped = [self._context.pop(key) for key in gone]
        new = [key for key in now if key not in self._context]
        self.thread.apply(change, dropped, [(now[key], line) for key in new])
        self._context |= zip(new, change.added, strict=True)
        self._unconfirmed.update(change.added)
        if change.kind != "rewrite":
            self._awaiting_size = change

    def _change(
        self, before: Node, after: Node, dropped: list[Entry], added: list[Message]
    ) -> Change:
        between = self._asked_between(before, after)
        asked = sorted({*between, *after.summaries}, key=lambda summary: summary.index)
        used = [summary for summary in asked if turns_up(summary.call.answer, added)]
        lost = self._lost_history(before, between, dropped, added)
        kind = self._kind(lost, asked, used)
        change = Change(kind, after.line, before=before.call, after=after.call)
        change.summary_calls = [summary.call for summary in asked]
        change.unexplained = [
            call for call in self._helpers if before.line < call.line < after.line
        ]
        # An unlabelled call for a summary that came to nothing looks like a turn.
        suspect = before.last not in after.sent and speaks_of_a_summary(before.instruction)
        change.certain = kind == "summary" or (after.certain and not suspect)
        change.tokens_before = self._size_before()
        if kind == "summary":
            change.summary = _summary(asked, used or asked[-1:], added)
            change.trigger = asked[-1].labels.trigger
        if before.call.gaps != after.call.gaps:
            blame_nobody(change)
        discarded = set(after.call.prompt.discarded)
        change.by_server = bool(lost) and all(entry.message in discarded for entry in lost)
        return change

    def _kind(self, lost: list[Entry], asked: list[Node], used: list[Node]) -> ChangeKind:
        if not lost:
            return "rewrite"
        # A client may clear tool results on its own while a call for a summary comes to nothing.
        only_results = all(entry.message.role == "tool" for entry in lost)
        if used or (asked and not only_results):
            return "summary"
        history = [entry for entry in self._context.values() if is_history(entry.message)]
        return "reset" if len(lost) == len(history) else "prune"

    def _lost_history(
        self, before: Node, summaries: list[Node], dropped: list[Entry], added: list[Message]
    ) -> list[Entry]:
        """The dropped entries that count as a loss. Clients reword their own texts a lot."""
        gone = [entry for entry in dropped if is_history(entry.message)]
        confirmed = [entry for entry in gone if entry not in self._unconfirmed]
        lost = [entry for entry in confirmed if not _is_respelled(entry.message, added)]
        # If only the last exchange is missing, it may have failed, or never be sent back.
        if lost or _should_send_the_answer_back(before, added):
            lost += [entry for entry in gone if entry in self._unconfirmed]
        if not lost and any(turns_up(summary.call.answer, added) for summary in summaries):
            return gone
        return lost

    def _size_before(self) -> int | None:
        for call in reversed(self.thread.turns[:-1]):
            if usage := call.answer.size:
                return usage.input + usage.output
        return None


def blame_nobody(change: Change) -> None:
    """Any call may be missing in a gap, so the history went by a summary that cannot be read."""
    change.certain = False
    if change.kind != "rewrite":
        change.kind, change.summary = "summary", Summary(None, change.line)


def _should_send_the_answer_back(before: Node, added: list[Message]) -> bool:
    """Whether the last answer was sound, of a kind that the client resends, and not replaced."""
    if before.call.answer.finish != "stop" or not before.said & before.sent:
        return False
    return not any(message.role == "assistant" and is_history(message) for message in added)


def _is_respelled(message: Message, added: list[Message]) -> bool:
    """Whether a new message says all that this one did. Clients merge and trim them."""
    if message.opaque:
        return False
    if message.call:
        return any(_is_same_call(message.call, new.call) for new in added if new.call)
    if message.role == "assistant" and (spoken := without_thinking(message.text)):
        return any(new.role == "assistant" and spoken in new.text for new in added)
    # A long text has to be read from the disk again, and its first words mostly settle it.
    opening, _ = opening_of(message)
    first_words = opening.partition("<")[0].strip()
    alike = [new for new in added if new.role == message.role and first_words in new.text]
    if not alike:
        return False
    text = without_reminders(message.text)
    return any(text in new.text for new in alike)


def _is_same_call(old: ToolCall, new: ToolCall) -> bool:
    is_nearly_whole = len(new.arguments) >= 0.9 * len(old.arguments)
    return (new.name, new.id) == (old.name, old.id) and is_nearly_whole


def _summary(asked: list[Node], used: list[Node], added: list[Message]) -> Summary:
    """`used` are the calls of `asked` whose answers went into the new context."""
    shown: list[Entry] = []
    for summary in asked:
        if summary in used or _was_drawn_on(summary, asked):
            shown += [Entry(message, summary.line) for message in summary.call.prompt.messages]
    last = used[-1]
    answer = last.call.answer
    failed = bool(last.call.fault) or answer.finish in ("error", "cut")
    if answer.opaque:
        return Summary(None, last.line, opaque=True, shown=shown, failed=failed)
    texts = [written_in(each.call.answer) for each in used if not _is_a_draft(each, used, added)]
    text = "\n".join(dict.fromkeys(texts))  # a retry may give the same text again
    return Summary(text, last.line, shown=shown, failed=failed)


def _was_drawn_on(summary: Node, asked: list[Node]) -> bool:
    """A call that was rejected showed the model nothing."""
    if not summary.answer or summary.call.answer.finish == "error":
        return False
    return any(map(summary.is_quoted_in, asked))


def _is_a_draft(summary: Node, used: list[Node], added: list[Message]) -> bool:
    """Whether a later call was shown it, and it is in the new context only in that one's words."""
    if summary.call.answer.finish != "stop":
        return False  # it is continued, and stays part of the summary
    revisions = [written_in(later.call.answer) for later in used if summary.is_quoted_in(later)]
    return bool(revisions) and not turns_up(summary.call.answer, added, apart_from=revisions)
