"""Seeing that a client's sandbox did not start. Its tools then fail, which is no lost fact."""

import re

_FAILURE = re.compile(
    rb"(?:bwrap: (?:loopback|setting up|No permissions|Creating new namespace|Failed to)"
    rb"|sandbox-exec: sandbox_apply)[^\\\"\n]{0,120}"
)


def sandbox_failure(data: bytes) -> str | None:
    """What to tell the user, if a tool's output in `data` is a sandbox's error."""
    if not (found := _FAILURE.search(data)):
        return None
    return (
        f"The client cannot run its tools here: {found[0].decode(errors='replace')}. Its sandbox "
        "needs user namespaces. On Ubuntu 24.04, as on GitHub's runners, allow them with "
        "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`."
    )
