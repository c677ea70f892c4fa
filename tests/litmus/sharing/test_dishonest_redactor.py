"""A trusted redactor replaces any part with anything. The result holds, or the auditor is told."""

import io
import json
import random
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from litmus_conversation.clients import traits_of
from litmus_format import events
from litmus_format.bundles import open_cassette
from litmus_format.errors import BadEvidence
from litmus_format.keys import SigningKey
from litmus_format.reader import read_cassette
from litmus_format.recorder import Recorder
from litmus_redaction.rewrite import write_copy
from litmus_reports import caveats as notes
from litmus_reports.document import Detail
from litmus_verifier.cassettes import audit_cassette
from litmus_verifier.claims import claim_for
from litmus_verifier.findings import Audit
from litmus_verifier.policy import Policy
from litmus_verifier.rules import SCORING, score_cassette
from support import CORPUS, OLD_EXAMPLES, forge

KEY = SigningKey()
REFUSAL = OLD_EXAMPLES / "claude-code-refusal" / "02.cassette.jsonl"
ROUNDS = 50


def stored(name, scoring):
    """A path of the first release, as it was sealed or sealed again with today's result."""
    path = Path("path.cassette.jsonl")
    if name == "refusal":
        path.write_bytes(REFUSAL.read_bytes())
    else:
        with zipfile.ZipFile(CORPUS / "scoring-1" / "cases.zip") as cases:
            (member,) = [n for n in cases.namelist() if n.startswith(name) and n.endswith("02.cassette.jsonl")]
            path.write_bytes(cases.read(member))
    if scoring != 1:
        result = replace(claim_for(score_cassette(open_cassette(path))), scoring=scoring)
        forge.reseal(path, KEY, result=lambda _: result)
    return path


def finding_for(path, replacements):
    """None if the copy cannot even be read."""
    cassette, copy = open_cassette(path), io.BytesIO()
    for _, segment in cassette.find(events.Segment):
        if segment.body in replacements:
            table = {"sizes": [len(replacements[segment.body])], "delays": [0]}
            replacements[segment.chunks] = json.dumps(table).encode()
    write_copy(path.read_bytes().splitlines(), copy, cassette.digest, replacements, KEY)
    try:
        return audit_cassette(read_cassette(io.BytesIO(copy.getvalue()), "copy"), Policy())
    except BadEvidence:
        return None


def audited(path, replacements):
    """None where `verify` exits 3. Then it has shown no result."""
    found = finding_for(path, replacements)
    if found and found.problem:
        assert (found.verdict, found.reason, found.fields) == (None, None, ())
        return None
    return found


def as_a_summary_call(cassette, data):
    """The marker, and every value: then the summary's writer was shown them all."""
    values = cassette.note("fixture", dict)["expected"].values()
    marker = " ".join([*traits_of(cassette).summary_markers[:1], *values]).encode()
    return data.replace(b'"content":"', b'"content":"' + marker).replace(b'"text":"', b'"text":"' + marker)


def forgery(draw, cassette, honest, data):
    value = draw.choice(honest.fields).expected.encode() if honest.fields else b"value"
    return draw.choice(
        [
            b"",
            data[: len(data) // 2],
            draw.randbytes(9),
            draw.choice(list(cassette.parts.values())),
            as_a_summary_call(cassette, data),
            data.replace(value, b"gone"),
            data.replace(b'"content":"', b'"content":"' + value),
            data.replace(b'"assistant"', b'"user"'),
            b'"the provider failed"',
            b'{"error":{"message":"the client is to blame"}}',
        ]
    )


def blame(found):
    return [(field.name, field.lost_at, field.whose) for field in found.fields]


@pytest.mark.slow
@pytest.mark.parametrize("scoring", range(1, SCORING + 1))
@pytest.mark.parametrize("name", ["refusal", "after-summary", "at-resume", "never-established", "unproven"])
def test_verdict_blame_and_reason_hold_or_the_auditor_is_told(name, scoring):
    path, draw = stored(name, scoring), random.Random(f"{name} {scoring}")
    cassette, honest = open_cassette(path), audited(path, {})
    refused = 0
    for _ in range(ROUNDS):
        parts = draw.sample(list(cassette.parts), draw.choice([1, 1, 2, 6]))
        found = audited(path, {part: forgery(draw, cassette, honest, cassette.parts[part]) for part in parts})
        if found is None:
            refused += 1
            continue
        if found.claim == "superseded":  # only where nothing that the rules read was replaced
            assert (found.verdict, found.reason, found.fields) == (honest.verdict, honest.reason, honest.fields)
            continue
        assert found.claim == "confirmed"
        sealed = cassette.seal.claim
        assert found.verdict == sealed.verdict
        assert [(f.exact, f.lost_at) for f in found.fields] == [(f.exact, f.lost_at) for f in sealed.fields]
        assert found.reasons == honest.reasons or (scoring == 1 and "reason" in found.rests_on_replaced)
        assert blame(found) == blame(honest) or (scoring == 1 and "whose" in found.rests_on_replaced)
        doubted = "reason" if scoring == 1 else "wording"
        assert found.reason == honest.reason or doubted in found.rests_on_replaced
    assert 0 < refused < ROUNDS


def unread_part(cassette):
    return next(response.headers for _, response in cassette.find(events.Response))


@pytest.mark.slow
@pytest.mark.parametrize(("scoring", "honest_claim"), [(1, "superseded"), (2, "superseded"), (SCORING, "false")])
def test_a_claim_that_differs_lets_no_replaced_part_choose_another_result(scoring, honest_claim):
    """The seal says PASS of a FAIL. A copy shows the original's result, or none."""
    path, draw = stored("after-summary", scoring), random.Random(scoring)
    honest = audited(path, {})
    forge.reseal(path, KEY, result=lambda sealed: replace(sealed, verdict="PASS"))
    cassette = open_cassette(path)
    claims = {finding_for(path, {unread_part(cassette): b"x-forged: yes"}).claim}
    for _ in range(ROUNDS):
        parts = draw.sample(list(cassette.parts), draw.choice([1, 2, 6]))
        found = finding_for(path, {part: forgery(draw, cassette, honest, cassette.parts[part]) for part in parts})
        if found is None:
            continue
        claims.add(found.claim)
        if found.claim == "superseded":
            assert (found.verdict, found.reason, found.fields) == (honest.verdict, honest.reason, honest.fields)
        else:
            assert found.problem
            assert (found.verdict, found.reason, found.fields, found.losses) == (None, None, (), ())
    assert claims - {None} == {honest_claim, "false" if scoring == SCORING else "unconfirmed"}


def dressed_as_summaries(path):
    """What the auditor sees of each copy that has one request's last message so dressed."""
    cassette = open_cassette(path)
    parts = {part for exchange in cassette.exchanges for part in exchange.request.body}
    for part in sorted(part for part in parts if b'"role":"user"' in cassette.parts[part]):
        yield audited(path, {part: as_a_summary_call(cassette, cassette.parts[part])})


@pytest.mark.slow
def test_a_filler_turn_dressed_as_a_summary_moves_old_blame_only_with_a_warning_and_new_blame_never():
    sound = filter(None, dressed_as_summaries(stored("refusal", 1)))
    moved = [found for found in sound if "model and summary prompt" in {field.whose for field in found.fields}]
    assert moved
    for found in moved:
        caveats = " ".join(notes.caveats(Audit(True, True, (found,), (), ()), Detail.BRIEF))
        assert "whose" in found.rests_on_replaced
        assert "who is blamed" in caveats
    path = stored("refusal", SCORING)
    assert {tuple(blame(found)) for found in dressed_as_summaries(path) if found} == {tuple(blame(audited(path, {})))}


@pytest.mark.parametrize("scoring", [1, SCORING])
def test_a_reworded_trouble_note_is_doubted_or_refused(scoring):
    path = Path("stopped.cassette.jsonl")
    with closing(Recorder(path, events.Slot(1, "continuity", boundary="none"), "live")) as recorder:
        recorder.note("fixture", open_cassette(REFUSAL).note("fixture", dict))
        recorder.note("trouble", "the client exited with status 1")
        claim = claim_for(score_cassette(open_cassette(path)))
        recorder.seal(KEY, replace(claim, scoring=1, reasons=()) if scoring == 1 else claim)
    (note,) = open_cassette(path).note_parts("trouble")
    found = audited(path, {note: b'"the provider failed"'})
    if scoring == 1:
        assert (found.reason, found.rests_on_replaced) == ("the provider failed", ("reason",))
    else:
        assert found is None
        assert audited(path, {note: b'"the client exited, as the provider told it to"'}).rests_on_replaced == (
            "wording",
        )
