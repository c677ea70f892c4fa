"""A client that says, after a restart, that it cannot find the session that it had just written."""

import re

from litmus_verifier.rules.continuity.reasons import Reason
from litmus_verifier.rules.continuity.timeline import Timeline

_SESSION = r"(session|conversation|rollout|thread)"
#: What may stand between that word and "not found": an id, which has a digit or is in quotes.
_ITS_ID = r"""( with)?( id)?:?( \S*[0-9]\S*| \\?["'`]\S+)?"""
#: Only these words count. Any other failure to start again may be litmus's, or the machine's.
_NOT_FOUND = re.compile(
    rf"\bno (previous |such )?{_SESSION}s?\b.{{0,20}}\bfound"
    rf"|\b{_SESSION}{_ITS_ID}( was| is)? (not found|does not exist)"
    r"|\b(unknown|no such|invalid) session\b(?!/| token| key| cookie)",
    re.IGNORECASE,
)


def lost_session(timeline: Timeline) -> Reason | None:
    calls, complaint = timeline.evidence.calls, timeline.evidence.stopped
    restarts = timeline.marks("start")[1:]
    if not (restarts and complaint and _NOT_FOUND.search(complaint)):
        return None
    if not calls or calls[-1].line > restarts[-1]:
        return None  # there was nothing to keep, or the restart worked
    text = f"the client could not find the session that it had just written ({complaint})"
    return Reason("session-lost", text)
