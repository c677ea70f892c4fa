"""Going through a thread once: what each of its compactions left out, and what to say again."""

from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from litmus_conversation.habits import Habits
from litmus_conversation.threads import Change, Entry, Thread
from litmus_explain.details import find_attachments, find_cuts, find_details
from litmus_explain.following import Followed, Follower
from litmus_explain.messages import UserMessage
from litmus_explain.outcomes import Outcomes
from litmus_explain.results import Compaction, Finding, UserCounts

MOST_HEADLINES = 5
_MOST_CUT_HEADLINES = 2
_LONGEST_RECAP = 8000
#: For a recap's first and last lines, and for the dash and the line break of each message.
_RECAP_FRAME, _ITEM_FRAME = 300, 3

#: When a change happened, in seconds since 1970.
Clock = Callable[[Change], float | None]


class ExplainedThread(NamedTuple):
    compactions: list[Compaction]
    #: After its last compaction.
    said: UserCounts
    recap: list[str]
    left_out: int = 0


def explain_thread(
    thread: Thread, client: Habits | None, delegated: bool, clock: Clock
) -> ExplainedThread:
    if not thread.compactions:
        return ExplainedThread([], UserCounts(), [])
    follower = Follower(thread, client, delegated)
    arrivals = defaultdict(list)
    for entry in thread.entries:
        arrivals[entry.since].append(entry)
    context: dict[Entry, None] = {}
    compactions = []
    for change in thread.changes:
        context |= dict.fromkeys(arrivals[change.number])
        if change.kind == "rewrite":
            follower.follow_rewrite(change)
        else:
            compactions.append(_explain(thread, Outcomes(change, list(context)), follower, clock))
        for entry in change.dropped:
            del context[entry]
    if delegated:
        return ExplainedThread(compactions, UserCounts(), [])
    missing = follower.still_missing([*context, *arrivals[len(thread.changes)]])
    said, recap = follower.counts(thread.compactions[-1]), _recap(missing)
    return ExplainedThread(compactions, said, recap, len(missing) - len(recap))


def _explain(thread: Thread, outcomes: Outcomes, follower: Follower, clock: Clock) -> Compaction:
    change, time = outcomes.change, clock(outcomes.change)
    context = follower.context_after(outcomes)
    missing, reworded = follower.follow(outcomes, context)
    said = [followed.finding for followed in missing if followed.finding]
    cuts = find_cuts(outcomes, context)
    leading = _leading(missing)
    if change.summary:  # clearing old tool output is what a prune is for
        leading += [cut for cut in cuts if cut.lost_at == "before-summary"][:_MOST_CUT_HEADLINES]
    for finding in leading[:MOST_HEADLINES]:
        finding.headline = "undone" not in change.warnings
    findings = [*said, *find_attachments(outcomes), *cuts, *find_details(outcomes, context)]
    return Compaction(
        line=change.line,
        thread=thread.name,
        kind=change.kind,
        time=None if time is None else f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}",
        trigger=change.trigger,
        by_server=change.by_server,
        summary=change.summary.text if change.summary else None,
        opaque=bool(change.summary and change.summary.opaque),
        failed=bool(change.summary and change.summary.failed),
        tokens_before=change.tokens_before,
        tokens_after=change.tokens_after,
        account=outcomes.counts(),
        findings=tuple(sorted(findings, key=lambda finding: not finding.headline)),
        reworded=tuple(reworded),
        warnings=change.warnings,
    )


def _leading(missing: list[Followed]) -> list[Finding]:
    """What the user typed and was not found; or what only a reader of both languages can find."""
    by_text: dict[str, Finding] = {}
    for followed in missing:
        finding = followed.finding
        if not finding or finding.origin != "user" or not finding.missing or finding.overruled_at:
            continue
        if followed.message.only_introduces_a_paste:
            continue
        if finding.state == "not-found" or (followed.is_translated and not finding.nearest):
            by_text.setdefault(finding.text, finding)
    return list(by_text.values())


def _recap(missing: list[Followed]) -> list[str]:
    """In the order in which they were said, so that a later word overrules an earlier one."""
    room = _LONGEST_RECAP - _RECAP_FRAME
    chosen = {}
    for followed in sorted(missing, key=_newest_of_rank, reverse=True):
        text = _with_question(followed.message)
        size = len(text) + _ITEM_FRAME * (1 + text.count("\n"))
        if size <= room:
            room -= size
            chosen[followed] = text
    return [chosen[followed] for followed in missing if followed in chosen]


def _newest_of_rank(followed: Followed) -> tuple[float, int]:
    return followed.rank, followed.message.entry.line


def _with_question(message: UserMessage) -> str:
    if not message.question:
        return message.text
    return f"[in reply to your “{message.question}”] {message.text}"
