"""The wrong facts of a failed path, grouped by where they were lost and whose loss that is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from litmus_verifier.findings import CassetteFinding, FieldFinding

if TYPE_CHECKING:
    from litmus_conversation.threads import Change
    from litmus_reports.quotes import Quote


@dataclass
class Exhibit:
    """Facts that went wrong in the same way, at the same place."""

    #: None for a fact that should be gone, and came back.
    lost_at: str | None
    whose: str | None
    facts: list[str] = field(default_factory=list)
    given: list[Quote] = field(default_factory=list)
    got: Quote | None = None
    #: What was cut, such as "a tool's output", if the recording shows the cut.
    cut: str | None = None
    #: The change that lost them, if the trace agrees with the rules.
    change: Change | None = None


class NumberedSummary(NamedTuple):
    number: int
    line: int
    #: None if it is encrypted, or was not recorded.
    text: str | None
    #: The facts that were lost at its compaction.
    lost: list[str]


def exhibits_of(
    path: CassetteFinding, add_quotes: Callable[[Exhibit, FieldFinding], None] | None = None
) -> list[Exhibit]:
    """The largest first. An INCONCLUSIVE path blames nobody, and has none."""
    if path.verdict != "FAIL":
        return []
    alike: dict[object, Exhibit] = {}
    for fact in path.fields:
        if fact.exact:
            continue
        own = Exhibit(fact.lost_at, fact.whose)
        if add_quotes:
            add_quotes(own, fact)
        key = own.lost_at, own.whose, own.change, own.cut, own.got
        if key in alike:
            alike[key].given += own.given
        else:
            alike[key] = own
        alike[key].facts.append(fact.name)
    return sorted(alike.values(), key=lambda exhibit: -len(exhibit.facts))
