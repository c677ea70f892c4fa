"""A replay runs what its cassette names, so it has to know who could have written that."""

from litmus_format.keys import default_key_path, public_key
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.policy import Policy


def strangers_of(finding: CassetteFinding, policy: Policy) -> list[tuple[str, str]]:
    """Each act on the cassette by a key that is neither the user's nor trusted, with that key."""
    own = public_key() if default_key_path().exists() else None
    acts = [("recorded", finding.signer or ""), *(("redacted", key) for key in finding.redactors)]
    return [
        (act, key)
        for act, key in acts
        if key != own and (policy.trusted is None or policy.distrust(finding.path, act, key))
    ]
