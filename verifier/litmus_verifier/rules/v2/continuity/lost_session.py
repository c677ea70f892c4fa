"""A client that says, after a restart, that it cannot find the session that it had just written."""

import re

from litmus_verifier.rules.v2.continuity.reasons import Reason
from litmus_verifier.rules.v2.continuity.timeline import Timeline

#: Only these words count. Any other failure to start again may be litmus's, or the machine's.
_NOT_FOUND = re.compile(
    r"\bno (previous |such )?(session|conversation|rollout|thread)s?\b.{0,20}\bfound"
    r"|\b(session|conversation|thread)\b.{0,60}\b(not found|does not exist)"
    r"|\b(unknown|no such|invalid) session\b",
    re.IGNORECASE,
)


def lost_session(path: Timeline) -> Reason | None:
    evidence, starts = path.evidence, path.marks("start")
    if len(starts) < 2 or not evidence.stopped or not _NOT_FOUND.search(evidence.stopped):
        return None
    if not evidence.calls or evidence.calls[-1].line > starts[-1]:
        return None  # there was nothing to keep, or the restart worked
    text = f"the client could not find the session that it had just written ({evidence.stopped})"
    return Reason("session-lost", text)
