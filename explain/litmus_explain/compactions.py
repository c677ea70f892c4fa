"""Going through a thread once, and ranking what each of its compactions left out."""

from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from litmus_conversation.habits import Habits
from litmus_conversation.threads import Change, Entry, Thread
from litmus_explain.details import find_cuts, find_details
from litmus_explain.following import Follower
from litmus_explain.outcomes import Outcomes
from litmus_explain.results import WEIGHTY, Compaction, Finding

MOST_HEADLINES = 5
_MOST_CUT_HEADLINES = 2
_MOST_RECAPPED = 12

#: When a change happened, in seconds since 1970.
Clock = Callable[[Change], float | None]


class ExplainedThread(NamedTuple):
    compactions: list[Compaction]
    recap: list[str]


def explain_thread(
    thread: Thread, client: Habits | None, delegated: bool, clock: Clock
) -> ExplainedThread:
    if not thread.compactions:
        return ExplainedThread([], [])
    follower = Follower(thread, client, delegated)
    arrivals = defaultdict(list)
    for entry in thread.entries:
        arrivals[entry.since].append(entry)
    context: dict[Entry, None] = {}
    compactions = []
    for change in thread.changes:
        context |= dict.fromkeys(arrivals[change.number])
        follower.enter(arrivals[change.number])
        if change.kind == "rewrite":
            follower.follow_rewrite(change)
        else:
            outcomes = Outcomes(change, list(context))
            compactions.append(_describe(thread, outcomes, _findings(outcomes, follower), clock))
        for entry in change.dropped:
            del context[entry]
    follower.enter(arrivals[len(thread.changes)])
    return ExplainedThread(compactions, [] if delegated else _recap(follower.still_missing()))


def _findings(outcomes: Outcomes, follower: Follower) -> list[Finding]:
    """The most important first: the user's words, the client's cuts, the rest."""
    context = follower.context_after(outcomes)
    said = sorted(follower.lost_in(outcomes, context), key=_rank)
    cuts = find_cuts(outcomes, context)
    leading = [f for f in said if f.origin == "user" and f.state == "not-found" and f.matters]
    # Clearing old tool output is what a prune is for. Hiding it from a summariser is not.
    hidden = [f for f in cuts if f.lost_at == "before-summary" and outcomes.change.summary]
    for finding in [*leading, *hidden[:_MOST_CUT_HEADLINES]][:MOST_HEADLINES]:
        finding.headline = True
    findings = [*said, *cuts, *find_details(outcomes, context)]
    return sorted(findings, key=lambda finding: not finding.headline)


def _rank(finding: Finding) -> tuple[int, ...]:
    kind = WEIGHTY.index(finding.kind) if finding.kind in WEIGHTY else len(WEIGHTY)
    return finding.state != "not-found", not finding.said_again, not finding.said_before, kind


def _recap(missing: list[Finding]) -> list[str]:
    """In the order in which they were said, so that a later word overrules an earlier one."""
    wanted = [finding for finding in missing if not finding.nearest]
    chosen = sorted(wanted, key=_rank)[:_MOST_RECAPPED]
    return [finding.text for finding in sorted(chosen, key=lambda finding: finding.line)]


def _describe(
    thread: Thread, outcomes: Outcomes, findings: list[Finding], clock: Clock
) -> Compaction:
    change, time = outcomes.change, clock(outcomes.change)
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
        findings=tuple(findings),
    )
