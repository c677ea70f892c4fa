"""Scoring one arm on one history, from its cassette alone.

What the model was shown is read from the recorded requests, whatever the arm says that it showed.
"""

from itertools import chain

from msgspec.structs import replace

from litmus_conversation.recorded import RecordedCall
from litmus_format import events
from litmus_format.cassette import Cassette
from litmus_format.errors import Unreadable
from litmus_format.seals import Result
from litmus_suites.errors import SuiteError
from litmus_suites.gauntlet.dataset import Dataset, check_dataset
from litmus_suites.gauntlet.selection import Selection
from litmus_suites.sentences import questions
from litmus_suites.sentences.facts import Known
from litmus_verifier.gauntlet.findings import ArmFinding, Cost, ProbeFinding
from litmus_verifier.gauntlet.totals import add_costs, total_arm
from litmus_verifier.rules.gauntlet.calls import Costs, Phases, read_phases
from litmus_verifier.rules.gauntlet.client import ClientSession
from litmus_verifier.rules.gauntlet.probes import grade, is_question, unscored, with_ruling
from litmus_verifier.rules.score import Score


def score_arm(cassette: Cassette, chats: list[RecordedCall]) -> Score:
    selection = cassette.note("selection", Selection) or Selection()
    whole, dataset = _datasets(cassette, selection)
    conditions = _conditions(cassette, whole) | selection.conditions()
    phases = read_phases(cassette, chats, len(dataset.probes))
    has_judge = "judge" in conditions
    known = {} if dataset.is_free_text else dataset.stated()
    unreadable = _unreadable(whole, known) if cassette.opening.stand_in else set()
    probes = []
    is_a_client = cassette.opening.slot.adapter
    client = ClientSession(cassette, dataset, known, phases.preparation) if is_a_client else None
    for number, probe in enumerate(dataset.probes):
        if client:
            found = client.grade(number, phases.asking[number])
        else:
            found = grade(probe, phases.asking[number], dataset, known, phases.preparation)
        if has_judge and found.scored:
            found = with_ruling(found, phases.judging[number])
        probes.append(unscored(found) if found.scored and probe.id in unreadable else found)

    totals = _totals(cassette, probes, phases, has_judge)
    totals = replace(totals, code_sha256=conditions.get("code_sha256"))
    requests = (exchange.request.body for exchange in cassette.exchanges)
    redacted_requests = cassette.replaced.intersection(chain.from_iterable(requests))
    if redacted_requests and cassette.seal:
        totals = _with_sealed_characters(totals, cassette.seal.claim)
    deciding = {
        *cassette.note_parts("dataset"),
        *cassette.note_parts("selection"),
        *redacted_requests,
    }
    for calls in (*phases.asking, *phases.judging):
        if calls:
            deciding.update(calls[-1].exchange.response_parts)
    return Score(
        probes=tuple(probes), totals=totals, conditions=conditions, deciding=frozenset(deciding)
    )


def _totals(
    cassette: Cassette, probes: list[ProbeFinding], phases: Phases, has_judge: bool
) -> ArmFinding:
    costs = Costs(cassette)
    models = costs.by_model([phases.preparation, *phases.asking, phases.closing])
    marks = {mark.name: mark.number for _, mark in cassette.find(events.Mark)}
    totals = total_arm(
        probes,
        cost=add_costs(list(models.values())),
        preparation=costs.total([phases.preparation]),
        pack=(marks.get("pack-bytes"), marks.get("pack-milliseconds")),
        models=models,
        judge=costs.total(phases.judging) if has_judge else None,
    )
    ingest, recall = _seconds(cassette, phases, costs)
    return replace(totals, ingest_seconds=ingest, recall_seconds=recall)


def _seconds(cassette: Cassette, phases: Phases, costs: Costs) -> tuple[float | None, float | None]:
    """How long the arm took to take the history in, and to choose what to show for all probes."""
    first = {mark.name: mark for _, mark in reversed(cassette.find(events.Mark))}
    ingest = recall = None
    if "prepare" in first and "probe" in first:
        took = first["probe"].at - first["prepare"].at
        ingest = (took + costs.reused_milliseconds(phases.preparation)) / 1000
    if mark := first.get("recall-milliseconds"):
        own = (call for call in chain(*phases.asking) if not (call.chat and is_question(call.chat)))
        recall = ((mark.number or 0) + costs.reused_milliseconds(own)) / 1000
    return ingest, recall


def _with_sealed_characters(totals: ArmFinding, sealed: Result) -> ArmFinding:
    """A placeholder is not as long as its value, so only the recorder could count characters."""

    def counted(cost: Cost, name: str) -> Cost:
        characters = sealed.totals.get(f"input_chars.{name}") or cost.input_chars
        return replace(cost, input_chars=characters)

    models = {
        name: counted(cost, str(number))
        for number, (name, cost) in enumerate(totals.models.items(), start=1)
    }
    counts = {
        name: sealed.totals.get(name, getattr(totals, name))
        for name in ("input_chars", "shown_chars")
    }
    preparation = counted(totals.preparation, "preparation")
    judge = counted(totals.judge, "judge") if totals.judge else None
    return replace(totals, models=models, preparation=preparation, judge=judge, **counts)


def _datasets(cassette: Cassette, selection: Selection) -> tuple[Dataset, Dataset]:
    """The whole dataset, and as it was asked."""
    if (dataset := cassette.note("dataset", Dataset)) is None:
        raise Unreadable(f"{cassette.name} has no dataset, so it cannot be scored.")
    source = f"{cassette.name}, the recorded answer key"
    try:
        check_dataset(dataset, source)
        return dataset, selection.apply(dataset, source)
    except SuiteError as error:
        raise Unreadable(str(error)) from None


def _conditions(cassette: Cassette, dataset: Dataset) -> dict[str, str]:
    conditions = cassette.note("conditions", dict[str, str]) or {}
    conditions |= cassette.note("adapted", dict[str, str]) or {}
    conditions |= {"dataset": dataset.digest(), "messages": f"{len(dataset.messages)}"}
    if dataset.difficulty:
        conditions["difficulty"] = dataset.difficulty
    if dataset.filler_per_gap is not None:
        conditions["filler per gap"] = f"{dataset.filler_per_gap}"
    if dataset.tool_output_chars:
        conditions["tool output chars"] = f"{dataset.tool_output_chars}"
    phrases = sum(len(probe.answer.split()) > 1 for probe in dataset.probes)
    if dataset.is_free_text or 2 * phrases > len(dataset.probes):  # few will match word for word
        conditions["answers"] = "free text"
    if origin := dataset.origin:
        conditions |= {"benchmark": origin.benchmark, "history": origin.name}
        conditions |= {f"in the file: {what}": str(n) for what, n in origin.repairs.items()}
    return conditions


def _unreadable(dataset: Dataset, known: Known) -> set[str]:
    """The probes that the stand-in could not answer even from the whole history."""
    answerable, abstentions = set(), set()
    for probe in dataset.probes:
        if (question := questions.read_question(probe.question)) is None:
            continue
        if isinstance(questions.answer(question, known), questions.DerivedAnswer):
            answerable.add(probe.id)
        elif not probe.evidence:
            abstentions.add(probe.id)
    every_probe = {probe.id for probe in dataset.probes}
    if not answerable:  # where it can read nothing, its UNKNOWN is right by accident
        return every_probe
    return every_probe - answerable - abstentions
