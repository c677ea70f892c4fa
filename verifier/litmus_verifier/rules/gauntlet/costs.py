"""What an arm's calls cost. A retry stands for the failures before it."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from litmus_format import events
from litmus_format.cassette import Cassette
from litmus_verifier.gauntlet.findings import Cost
from litmus_verifier.gauntlet.totals import add_by_model, add_costs
from litmus_verifier.rules.gauntlet.calls import ArmCall


class Costs:
    def __init__(self, cassette: Cassette) -> None:
        self._reused_times = _reused_times(cassette)

    def by_model(self, phases: Iterable[list[ArmCall]]) -> dict[str, Cost]:
        return add_by_model(each for phase in phases for each in self._of_each_call(phase))

    def total(self, phases: Iterable[list[ArmCall]]) -> Cost:
        return add_costs(list(self.by_model(phases).values()))

    def _of_each_call(self, phase: list[ArmCall]) -> Iterator[tuple[str, Cost]]:
        last_tries = {call.content: call for call in phase}
        for call in phase:
            is_last = last_tries[call.content] is call
            if call.failed and not is_last:
                continue
            exchange, usage = call.exchange, call.answer.usage
            if usage and not usage.input:  # a server that does not count tokens may report zeros
                usage = None
            took = (exchange.end or exchange.request).at - exchange.request.at
            cost = Cost(
                calls=1,
                input_chars=call.characters,
                prompt_tokens=usage.input if usage else None,
                completion_tokens=usage.output if usage else None,
                milliseconds=self._reused_times.get(exchange.request.exchange, took),
                cut_off=int(is_last and call.answer.finish == "length"),
            )
            yield call.model, cost


def _reused_times(cassette: Cassette) -> dict[int, int]:
    """How long each exchange that was taken over from an interrupted attempt took there."""
    relevant = [
        event for _, event in cassette.events if type(event) in (events.Mark, events.Request)
    ]
    times = {}
    for mark, request in pairwise(relevant):
        if not (isinstance(mark, events.Mark) and isinstance(request, events.Request)):
            continue
        if mark.name == "reused":
            times[request.exchange] = mark.number or 0
    return times
