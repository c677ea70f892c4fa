"""Going through a thread once: what each of its compactions left out, and what to say again."""

from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from litmus_conversation.habits import Habits
from litmus_conversation.hooks import is_recap
from litmus_conversation.threads import Change, Entry, Thread
from litmus_explain.details import find_attachments, find_cuts, find_details
from litmus_explain.following import Followed, Follower
from litmus_explain.outcomes import Outcomes
from litmus_explain.recaps import Recap, recap_of
from litmus_explain.results import Compaction, Finding, UserCounts

MOST_HEADLINES = 5
_MOST_CUT_HEADLINES = 2

#: When a change happened, in seconds since 1970.
Clock = Callable[[Change], float | None]


class ExplainedThread(NamedTuple):
    compactions: list[Compaction]
    #: After its last compaction.
    said: UserCounts
    recap: Recap = Recap()


def explain_thread(
    thread: Thread, client: Habits | None, delegated: bool, clock: Clock
) -> ExplainedThread:
    if not thread.compactions:
        return ExplainedThread([], UserCounts())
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
            outcomes = Outcomes(change, list(context), _put_back(thread, change, arrivals))
            compactions.append(_explain(thread, outcomes, follower, clock))
        for entry in change.dropped:
            del context[entry]
    if delegated:
        return ExplainedThread(compactions, UserCounts())
    missing = follower.still_missing([*context, *arrivals[len(thread.changes)]])
    return ExplainedThread(compactions, follower.counts(thread.compactions[-1]), recap_of(missing))


def _put_back(thread: Thread, change: Change, arrivals: dict[int, list[Entry]]) -> list[Entry]:
    """What hooks added after a compaction: before the agent's next answer, or else as a recap."""
    entries, added = [], set(change.added)
    is_answered = change.after is not None
    for window in range(change.number + 1, len(thread.changes) + 1):
        for entry in arrivals[window]:
            if entry in added:
                continue
            message = entry.message
            is_answered |= message.role == "assistant"
            if is_recap(message) or (message.role == "system" and not is_answered):
                entries.append(entry)
        if window < len(thread.changes) and thread.changes[window].kind != "rewrite":
            break
    return entries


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
        if followed.message.only_introduces_a_paste or finding.perhaps_undone:
            continue
        if finding.state == "not-found" or (followed.is_translated and not finding.nearest):
            by_text.setdefault(finding.text, finding)
    return list(by_text.values())
