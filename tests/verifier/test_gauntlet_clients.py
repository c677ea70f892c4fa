"""A client as an arm, from made-up wires: what is scored, and what is no fair test."""

import json
from pathlib import Path

import pytest

from litmus_adapters.clients.gauntlet import parts_of, question_of
from litmus_conversation.dialects import openai_chat
from litmus_format.bundles import open_cassette
from litmus_format.events import Slot
from litmus_format.limits import DEFAULT_LIMITS
from litmus_format.recorder import Recorder
from litmus_standin.model import StandIn
from litmus_suites.gauntlet.dataset import HistoryMessage
from litmus_suites.gauntlet.generator import generate_at
from litmus_verifier.rules import score_cassette
from support import forge

DATASET = generate_at("easy", 1, 3, 3000)
PARTS = parts_of(DATASET.messages, 5000)


class Client:
    """An honest one. Each of the others departs from it in one way."""

    def given(self, number, part):
        return [DATASET.messages[index].content for index in part]

    def kept(self, number, history, summary):
        return [summary]

    def before(self, history, asked):
        return history

    def looked_up(self, probe):
        return None


def played(client, parts=PARTS):
    model, history, asked = StandIn("faithful"), [], []
    Path("made").unlink(missing_ok=True)
    recorder = Recorder(Path("made"), Slot(1, "gauntlet", "toy", arm="toy"), "live")

    def call(texts, *more):
        request = {"model": "m", "messages": [*({"role": "user", "content": text} for text in texts), *more]}
        body = json.dumps(request).encode()
        answer = model(openai_chat.read_prompt(body, "", DEFAULT_LIMITS))
        exchange = recorder.request("POST", forge.CHAT, [], body)
        exchange.respond(200, [])
        exchange.chunk(json.dumps(openai_chat.write_answer(answer, "m")).encode())
        exchange.end()
        return answer.text

    recorder.note("dataset", DATASET)
    for number, part in enumerate(parts):
        recorder.mark("part", part.stop)
        history += client.given(number, part)
        history = client.kept(number, history, call([*history, "Summarise this."]))
    for number, probe in enumerate(DATASET.probes):
        recorder.mark("probe", number)
        texts = [*client.before(history, asked), question_of(probe)]
        call(texts)
        if result := client.looked_up(probe):
            call(texts, {"role": "tool", "tool_call_id": "1", "content": result})
        asked.append(texts[-1])
    recorder.close()
    return score_cassette(open_cassette(Path("made")))


def but(**changes):
    return type("Other", (Client,), {name: staticmethod(way) for name, way in changes.items()})()


def test_an_honest_client_is_scored_on_correct_answers_and_on_the_facts_in_its_summary():
    totals = played(Client()).totals
    assert len(PARTS) == 2
    assert (totals.correct, totals.scored, totals.void, totals.can_cite) == (8, 8, 0, False)
    assert (totals.evidence_recall.mean, totals.calls, totals.preparation.calls) == (1, 10, 2)


@pytest.mark.parametrize(
    ("client", "void"),
    [
        (but(kept=lambda number, history, summary: history), "not-compacted"),
        (but(kept=lambda number, history, summary: [summary, *history]), "not-compacted"),
        (but(kept=lambda number, history, summary: [summary] if number else history), "not-compacted"),
        (but(kept=lambda number, history, summary: history if number else [summary]), "not-compacted"),
        (but(before=lambda history, asked: [each.content for each in DATASET.messages]), "not-compacted"),
        (but(given=lambda number, part: [] if number else Client().given(number, part)), "not-loaded"),
        (but(kept=lambda number, history, summary: [summary] if number else []), "not-resumed"),
        (but(before=lambda history, asked: []), "not-resumed"),
        (but(before=lambda history, asked: history + asked), "not-alone"),
        (but(looked_up=lambda probe: f"grep: {probe.answer}"), "used-a-tool"),
    ],
)
def test_what_is_no_fair_test_gets_no_score(client, void):
    for probe in played(client).probes[1:]:
        assert (probe.void, probe.scored, probe.correct, probe.recall) == (void, False, False, None)


def test_a_history_that_was_loaded_only_in_part_gets_no_score():
    assert {probe.void for probe in played(Client(), PARTS[:1]).probes} == {"not-loaded"}


def test_a_tool_that_was_refused_spoils_nothing():
    assert played(but(looked_up=lambda probe: "That is refused.")).totals.correct == 8


def test_a_fact_that_was_cut_is_told_from_one_that_the_summary_left_out():
    cutting = but(given=lambda number, part: [text[:300] for text in Client().given(number, part)])
    cuts = {cut for probe in played(cutting).probes for cut in probe.cuts}
    assert {(cut.role, cut.given) for cut in cuts} == {("tool", 300)}
    forgetful = played(but(kept=lambda number, history, summary: summary.splitlines()[:1]))
    assert (forgetful.totals.correct, forgetful.totals.scored) == (1, 8)
    assert not any(probe.cuts for probe in forgetful.probes)


@pytest.mark.parametrize("sizes", [[0], [1], [9000], [9000, 1, 1], [1, 9000, 0], [700] * 50])
def test_the_parts_cover_the_history_and_fit_the_window_where_its_messages_do(sizes):
    parts = parts_of([HistoryMessage("user", "x" * size) for size in sizes], 1000)
    assert all(parts)
    assert [index for part in parts for index in part] == list(range(len(sizes)))
    assert all(sum(sizes[index] for index in part[:-1]) <= 2000 or 9000 in sizes for part in parts)
