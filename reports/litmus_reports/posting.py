"""A report is made to be posted, so all its text goes through the default rules of `redact`.

That is done here, to the whole document, so that no section has to remember it.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from litmus_redaction.quotes import Quotes
from litmus_reports.document import Document, Inline, Paragraph, Span, with_code
from litmus_verifier.findings import Audit

NOTICE = (
    "Keys, personal details and home folders were taken out of this report by the default rules "
    "of `litmus redact`. No rule finds every secret, so read it before you post it."
)
#: These members of a block are litmus's own, and are not shown.
_NOT_TEXT = ("style", "anchor", "link", "parts")

#: Given the pieces of one text, which a secret may span.
_Change = Callable[[Sequence[str]], Sequence[str]]


def guarded(document: Document, protected: Collection[str] = ()) -> Document:
    quotes = Quotes(protected)
    _changed(document, quotes.learn)
    clean: Document = _changed(document, quotes.redact)
    return clean._replace(closing=[[Paragraph(with_code(NOTICE), "soft")], *clean.closing])


def planted_in(audit: Audit) -> list[str]:
    """The values that litmus made up. They look random, and are what a report is about."""
    values = []
    for cassette in audit.cassettes:
        values += [fact.expected for fact in cassette.fields]
        values += [probe.expected for probe in cassette.probes]
        if cassette.seed is not None and cassette.seed >= 10**12:  # it may pass for a card's number
            values.append(str(cassette.seed))
    return values


def _changed(value: Any, change: _Change) -> Any:
    """A document, or anything in one, with each of its texts changed."""
    if isinstance(value, str):
        return change([value])[0]
    if isinstance(value, list) and _is_one_text(value):
        return _changed_text(value, change)
    if hasattr(value, "_fields"):
        names = [name for name in value._fields if name not in _NOT_TEXT]
        return value._replace(**{name: _changed(getattr(value, name), change) for name in names})
    if isinstance(value, list | tuple):
        return type(value)(_changed(each, change) for each in value)
    return value


def _is_one_text(values: list[Any]) -> bool:
    """Strings alone may as well be a row's cells, and are not joined."""
    has_a_span = any(isinstance(each, Span) for each in values)
    return has_a_span and all(isinstance(each, Inline) for each in values)


def _changed_text(text: list[Inline], change: _Change) -> list[Inline]:
    pieces = [each if isinstance(each, str) else getattr(each, "text", "") for each in text]
    changed: list[Inline] = []
    for inline, piece in zip(text, change(pieces), strict=True):
        if isinstance(inline, Span):
            changed.append(inline._replace(text=piece))
        else:
            changed.append(piece if isinstance(inline, str) else inline)
    return changed
