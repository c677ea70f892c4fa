"""The default rules of `redact`. `benchmarks/secrets` measures a change to them."""

from collections.abc import Iterator
from functools import lru_cache

from litmus_redaction.matching import Hit, RuleSet
from litmus_redaction.rules import (
    assignments,
    calls,
    commands,
    identities,
    idioms,
    links,
    numbers,
    people,
    personal,
    private_keys,
    said,
    tokens,
)


@lru_cache(maxsize=8)
def default_rules(private_fields: tuple[str, ...], homes: tuple[str, ...]) -> RuleSet:
    """For a text with all its escapes taken off, with a client's fields and a machine's homes."""
    return RuleSet(
        [
            *private_keys.RULES,
            *tokens.RULES,
            assignments.RULE,
            *idioms.RULES,
            *commands.RULES,
            *calls.RULES,
            *said.RULES,
            *links.RULES,
            *identities.RULES,
            *people.RULES,
            *personal.RULES,
            *numbers.RULES,
            *(identities.private_field(name) for name in private_fields if name),
            *map(identities.home_folder, homes),
        ]
    )


def find_with_backslashes(text: bytes) -> Iterator[Hit]:
    """For a text that still has escapes: values whose own backslashes would be taken for more."""
    yield from identities.windows_homes(text)
    yield from assignments.with_backslashes(text)
