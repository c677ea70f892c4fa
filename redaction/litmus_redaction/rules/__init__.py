"""The default rules of `redact`. `benchmarks/secrets` measures a change to them."""

from collections.abc import Iterator
from functools import lru_cache

from litmus_redaction.matching import Hit, RuleSet
from litmus_redaction.rules import assignments, identities, idioms, private_keys, tokens


@lru_cache(maxsize=8)
def default_rules(private_fields: tuple[str, ...], homes: tuple[str, ...]) -> RuleSet:
    """For a text with all its escapes taken off, with a client's fields and a machine's homes."""
    return RuleSet(
        [
            *private_keys.RULES,
            *tokens.RULES,
            assignments.RULE,
            *idioms.RULES,
            *identities.RULES,
            *(identities.private_field(name) for name in private_fields if name),
            *map(identities.home_folder, homes),
        ]
    )


def find_with_backslashes(text: bytes) -> Iterator[Hit]:
    """For a text that still has escapes: values whose own backslashes would be taken for more."""
    yield from identities.windows_homes(text)
    yield from assignments.with_backslashes(text)
