"""Which of a result's claims a redactor could have changed, because no seal covers them.

Scoring 1 seals neither `whose` nor the reason. Later seals cover `whose` and each reason's code,
but not its wording, which quotes what was recorded. What a replaced part held cannot be known, so
any that the rules read may have been the one.
"""

from litmus_format import events
from litmus_format.cassette import Cassette
from litmus_format.events import Part
from litmus_format.references import parts_of
from litmus_verifier.rules.score import Score

#: The wording of this reason is made of only the facts' names and `lost_at`, both sealed.
_LOST = "lost"


def resting_on_replaced(cassette: Cassette, derived: Score, scoring: int) -> tuple[str, ...]:
    """Of `whose`, `reason` and `wording`, those that are not known to be the recorder's."""
    if not cassette.replaced:
        return ()
    claims = _unsealed_claims(cassette, derived, scoring)
    if not claims or cassette.replaced <= _never_read(cassette):
        return ()
    return claims


def _unsealed_claims(cassette: Cassette, derived: Score, scoring: int) -> tuple[str, ...]:
    if scoring > 1:
        may_quote = derived.reason and derived.reasons != (_LOST,)
        return ("wording",) if may_quote else ()
    claims = []
    # `whose` follows from the sealed `lost_at`, but for a summary that a fault may have spoiled.
    lost_in_summary = any(field.lost_at == "in-summary" for field in derived.fields)
    if lost_in_summary and cassette.find(events.Fault):
        claims.append("whose")
    if derived.reason:
        claims.append("reason")
    return tuple(claims)


def _never_read(cassette: Cassette) -> set[Part]:
    """The parts that no verdict, blame or reason is derived from."""
    unread: set[Part] = set()
    read: set[Part] = set()  # equal bytes are one part, whatever they are used for
    for _, event in cassette.events:
        match event:
            case events.Control() if event.channel == "stderr":
                unread.add(event.body)
            case events.Response():
                unread.add(event.headers)
            case events.Note() if event.name == "setup":
                unread.update(event.body)
            case events.Scrubbed():
                pass
            case _:
                read.update(parts_of(event))
    return unread - read
