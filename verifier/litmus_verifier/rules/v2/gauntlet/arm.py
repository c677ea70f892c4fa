"""One arm on one history, from its cassette. Exposure is what the request held."""

from bisect import bisect_left
from collections.abc import Callable
from itertools import chain, pairwise

from msgspec.structs import replace

from litmus_conversation.recorded import RecordedCall
from litmus_format import events
from litmus_format.cassette import Cassette
from litmus_format.errors import Unreadable
from litmus_suites.errors import SuiteError
from litmus_suites.gauntlet import exposure
from litmus_suites.gauntlet.dataset import Dataset, Probe, check_dataset
from litmus_suites.gauntlet.grading import (
    Read,
    Reply,
    Search,
    is_correct,
    read_action,
    why_ungrounded,
)
from litmus_suites.sentences import gauntlet as sentences
from litmus_verifier.gauntlet.findings import Cost, ProbeFinding, Step
from litmus_verifier.gauntlet.totals import add_costs, total_arm
from litmus_verifier.rules.score import Score

_TOLD_CHARACTERS = 600


def score_arm(cassette: Cassette, turns: list[RecordedCall]) -> Score:
    dataset = _dataset(cassette)
    marks = cassette.find(events.Mark)
    starts = [(line, mark.number) for line, mark in marks if mark.name == "probe"]
    if [number for _, number in starts] != list(range(len(starts))) or len(starts) > len(
        dataset.probes
    ):
        raise Unreadable(f"{cassette.name}: the probes were not asked once each, in order.")
    # The calls before the first probe prepare the arm; those after each mark belong to its probe.
    phases: list[list[RecordedCall]] = [[] for _ in range(len(dataset.probes) + 1)]
    for turn in turns:
        phases[bisect_left([line for line, _ in starts], turn.line)].append(turn)
    preparation, *asked = phases

    probes = tuple(
        _grade(probe, calls, dataset, preparation)
        for probe, calls in zip(dataset.probes, asked, strict=True)
    )
    numbers = {mark.name: mark.number for _, mark in marks}
    reused = {
        following.exchange: event.number or 0
        for (_, event), (_, following) in pairwise(cassette.events)
        if isinstance(event, events.Mark) and event.name == "reused"
        if isinstance(following, events.Request)
    }
    pack = numbers.get("pack-bytes"), numbers.get("pack-milliseconds")
    conditions = cassette.note("conditions", dict[str, str]) or {}
    answers = (part for calls in asked for turn in calls[-1:] for part in turn.answer_parts)
    cost = _cost(turns, reused)
    shortened = cassette.replaced.intersection(chain.from_iterable(t.request_parts for t in turns))
    if shortened and cassette.seal:
        # A placeholder is not as long as its value, so only the recorder could count characters.
        cost = replace(cost, input_chars=cassette.seal.claim.totals.get("input_chars") or 0)
    return Score(
        probes=probes,
        totals=total_arm(probes, cost, _cost(preparation, reused), pack),
        conditions=conditions
        | {"dataset": dataset.digest(), "messages": f"{len(dataset.messages)}"},
        deciding=frozenset((*cassette.note_parts("dataset"), *answers, *shortened)),
    )


def _dataset(cassette: Cassette) -> Dataset:
    if (dataset := cassette.note("dataset", Dataset)) is None:
        raise Unreadable(f"{cassette.name} has no dataset, so it cannot be scored.")
    try:
        check_dataset(dataset, f"{cassette.name}, the recorded answer key")
    except SuiteError as error:
        raise Unreadable(str(error)) from None
    return dataset


def _grade(
    probe: Probe, calls: list[RecordedCall], dataset: Dataset, preparation: list[RecordedCall]
) -> ProbeFinding:
    reply = _final_reply(probe, calls, preparation)
    if isinstance(reply, Reply):
        exposed = _exposure(calls[-1], dataset, preparation)
        fault = why_ungrounded(reply, probe.answer, probe.evidence, exposed)
    else:
        fault = reply
    # An action that the harness turned down, or that ended the probe, retrieved nothing.
    retrievals = sum(
        isinstance(read_action(turn.answer.text), Search | Read)
        and _told(following)[-1:] != [sentences.NO_ACTIONS]
        for turn, following in pairwise(calls)
    )
    return ProbeFinding(
        probe.id,
        probe.question,
        probe.answer,
        answer=reply.answer if isinstance(reply, Reply) else None,
        required=probe.evidence,
        cited=reply.evidence if isinstance(reply, Reply) else (),
        correct=isinstance(reply, Reply) and is_correct(reply.answer, probe.answer),
        grounded=fault is None,
        fault=fault,
        retrieval_calls=retrievals,
        trace=tuple(map(_step, calls)),
    )


def _final_reply(
    probe: Probe, calls: list[RecordedCall], preparation: list[RecordedCall]
) -> Reply | str:
    """The model's answer, or why there is none."""
    if not calls:
        cause = preparation[-1].answer.error if preparation else None
        return f"the arm's preparation failed: {cause}" if cause else "the probe was never asked"
    answer = calls[-1].answer
    if not calls[-1].prompt.holds(probe.question):
        return "the last request does not hold the question"
    if answer.finish == "length":
        return "the reply was cut off at the output limit"
    if answer.finish != "stop":
        return f"the call failed: {answer.error or 'its reply was cut short or malformed'}"
    action = read_action(answer.text)
    return action if isinstance(action, Reply) else "the last reply holds no JSON answer"


def _exposure(
    last: RecordedCall, dataset: Dataset, preparation: list[RecordedCall]
) -> Callable[[int], bool]:
    told = _told(last)

    def exposed(index: int) -> bool:
        if exposure.shows(told, dataset.messages, index):
            return True
        # A note counts only if the model wrote it, and had been shown the message that it cites.
        notes = exposure.notes_citing(told, index)
        return any(note in turn.answer.text for note in notes for turn in preparation) and any(
            exposure.shows(_told(turn), dataset.messages, index) for turn in preparation
        )

    return exposed


def _told(turn: RecordedCall) -> list[str]:
    return [message.text for message in turn.prompt.messages if message.role != "assistant"]


def _step(turn: RecordedCall) -> Step:
    told = "".join(_told(turn)[-1:])
    shortened = told if len(told) <= _TOLD_CHARACTERS else f"…{told[-_TOLD_CHARACTERS:]}"
    return Step(shortened, turn.answer.error or turn.answer.text)


def _cost(turns: list[RecordedCall], reused: dict[int, int]) -> Cost:
    costs = []
    for turn, following in zip(turns, [*turns[1:], None], strict=False):
        exchange, usage = turn.exchange, turn.answer.usage
        failed = turn.answer.finish in ("error", "cut")
        if failed and following and following.request_parts == turn.request_parts:
            continue  # the retry stands for it
        took = (exchange.end or exchange.request).at - exchange.request.at
        costs.append(
            Cost(
                calls=1,
                input_chars=sum(len(message.content) for message in turn.prompt.messages),
                prompt_tokens=usage.input if usage else None,
                completion_tokens=usage.output if usage else None,
                milliseconds=reused.get(exchange.request.exchange, took),
                cut_off=int(turn.answer.finish == "length"),
            )
        )
    return add_costs(costs)
