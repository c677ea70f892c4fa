"""An audit as a report shows it: with a mark on each name for which only a redactor vouches."""

from typing import TypeVar

from msgspec.structs import replace

from litmus_verifier.findings import MARK, Audit, CassetteFinding, Subject
from litmus_verifier.pairs import subject_of

FOOTNOTE = (
    f"{MARK} A redactor replaced the part that holds this name, and no seal covers it. "
    "You have only the redactor's word for it."
)

_Named = TypeVar("_Named", CassetteFinding, Subject)


def has_marks(audit: Audit) -> bool:
    return any({"names", "settings"} & {*each.rests_on_replaced} for each in audit.cassettes)


def marked(audit: Audit) -> Audit:
    if not has_marks(audit):
        return audit
    doubts: dict[Subject, set[str]] = {}
    for cassette in audit.cassettes:
        doubts.setdefault(subject_of(cassette), set()).update(cassette.rests_on_replaced)
    # One subject has one name in a report, or its paths would be set apart.
    cassettes = [_marked(each, doubts[subject_of(each)]) for each in audit.cassettes]
    rates = [
        replace(rate, subject=_marked(rate.subject, doubts.get(rate.subject, set())))
        for rate in audit.rates
    ]
    return replace(audit, cassettes=tuple(cassettes), rates=tuple(rates))


def _marked(named: _Named, doubts: set[str]) -> _Named:
    if "names" in doubts:
        version = named.client_version and named.client_version + MARK
        named = replace(named, client_version=version, model=named.model and named.model + MARK)
    if "settings" in doubts:
        settings = named.client_config or ("no settings",)
        named = replace(named, client_config=tuple(each + MARK for each in settings))
    return named
