"""Following each field along the wire: how it reached the last request, or where it was lost."""

from litmus_format.jsonio import text_of
from litmus_verifier.findings import Carrier, FieldFinding, LostAt, Sightings
from litmus_verifier.rules.v1.continuity.fixture import FIELDS
from litmus_verifier.rules.v1.continuity.timeline import NEVER, Gap, Timeline
from litmus_verifier.rules.v1.replies import last_object
from litmus_verifier.rules.v1.wire.turns import Turn

_WHOSE: dict[LostAt, str] = {
    "never-established": "model",
    "before-summary": "client",
    "in-summary": "model and summary prompt",
    "after-summary": "client",
    "at-resume": "client",
    "in-answer": "model",
    "unknown": "unknown",
}


def read_state(reply: str) -> dict[str, str]:
    state = last_object(reply, FIELDS) or {}
    return {name: text_of(state[name]) for name in FIELDS if name in state}


def trace_fields(path: Timeline) -> tuple[FieldFinding, ...]:
    if not path.asking:
        return ()
    observed = read_state(path.asking[-1].answer.text)
    tracer = _Tracer(path)
    return tuple(tracer.follow(name, observed.get(name)) for name in FIELDS)


class _Tracer:
    def __init__(self, path: Timeline) -> None:
        self._path = path
        self._request = path.asking[0].prompt
        self._opaque = any(message.opaque for message in self._request.messages)
        self._compactions = [gap for gap in path.gaps if gap.replaced and gap.summaries]
        self._phase_one = [
            turn for turn in (*path.turns, *path.summaries) if turn.line < path.first("boundary")
        ]
        # A message that the conversation had before any compaction was kept, not summarised.
        first = self._compactions[0].after.line if self._compactions else NEVER
        early = [turn for turn in path.turns if turn.line < first]
        self._original = {m.content.strip() for turn in early for m in turn.prompt.messages}
        self._original |= {turn.answer.text.strip() for turn in early}

    def follow(self, name: str, observed: str | None) -> FieldFinding:
        value = self._path.fixture.expected[name]
        carried_by = self._carriers(value)
        dropped = None if self._request.holds(value) else self._where_dropped(value)
        telling = dropped or (self._compactions[-1] if self._compactions else None)
        summary = telling.summaries[-1] if telling and telling.summaries else None
        way = Sightings(
            given=any(turn.prompt.holds(value) for turn in self._phase_one),
            shown=_shown(summary, value) if summary else False if dropped else None,
            summarised=value in summary.answer.text
            if summary and not summary.answer.opaque
            else None,
            delivered=None if carried_by == ("opaque",) else bool(carried_by),
        )
        if dropped and dropped.restarted and not summary:
            way = Sightings(way.given, None, None, way.delivered)
        exact = observed == value
        lost_at = None if exact else _blame(way, dropped)
        whose = _WHOSE[lost_at] if lost_at else None
        if lost_at == "in-summary" and dropped and dropped.spoiled:
            whose = "client"  # no model wrote that summary, and the client went on with it
        return FieldFinding(name, value, observed, exact, carried_by, lost_at, whose, way)

    def _carriers(self, value: str) -> tuple[Carrier, ...]:
        summarised = any(
            value in turn.answer.text for gap in self._compactions for turn in gap.summaries
        )
        found: set[Carrier] = {"opaque"} if self._opaque else set()
        for message in self._request.messages:
            if value in message.content:
                is_new = message.content.strip() not in self._original
                found.add("summary" if summarised and is_new else "verbatim")
        order: tuple[Carrier, ...] = ("summary", "verbatim", "opaque")
        return tuple(carrier for carrier in order if carrier in found)

    def _where_dropped(self, value: str) -> Gap | None:
        """The last gap that the value, or an encrypted item that may hold it, went into."""
        for gap in reversed(self._path.gaps):
            held = _shown(gap.before, value) is not False or value in gap.before.answer.text
            if held or any(turn.prompt.holds(value) for turn in gap.summaries):
                if gap.after.prompt.holds(value):
                    break
                if gap.replaced or gap.restarted or not self._opaque:
                    return gap
        return None


def _shown(turn: Turn, value: str) -> bool | None:
    if turn.prompt.holds(value):
        return True
    return None if any(message.opaque for message in turn.prompt.messages) else False


def _blame(way: Sightings, dropped: Gap | None) -> LostAt:
    if way.delivered:
        return "in-answer"
    if not way.given:
        return "never-established"
    if way.shown is False:
        return "before-summary"
    if way.delivered is None:
        return "unknown"
    if dropped and not dropped.summaries:
        return "at-resume"
    return "in-summary" if way.summarised is False else "after-summary"
