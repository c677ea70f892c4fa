"""Whatever a redactor replaces, a report's headline and tables hold, or say whose word they are."""

import json
import random
import re
import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest

import litmus
from litmus.recording.runs import seal
from litmus_format import events
from litmus_format.bundles import open_cassette
from litmus_format.edits import WITHHELD
from litmus_format.keys import SigningKey
from litmus_format.recorder import Recorder
from litmus_redaction.rewrite import write_copy
from litmus_reports import junit, shown
from litmus_reports.document import Detail, Heading, Section, Table, Title, plain
from litmus_suites.continuity.fixture import make_fixture
from litmus_suites.continuity.profile import built_in
from litmus_suites.gauntlet.generator import generate
from litmus_verifier.findings import MARK
from litmus_verifier.wording import WORDING
from support import OLD_EXAMPLES, gauntlet, reports, simulated

RECORDER, REDACTOR = SigningKey(), SigningKey()
ROUNDS = 40
#: What a forger would like a report to say.
LIES = ("9.9.9", "rival-model", "forged=yes", "forged-arm", "the provider is to blame")


def recorded(quirks, monkeypatch):
    subject = simulated.ClientUnderTest
    monkeypatch.setattr(simulated, "ClientUnderTest", lambda *given: replace(subject(*given), model="own-model"))
    path = Path("run/01.cassette.jsonl")
    path.parent.mkdir()
    slot = events.Slot(1, "continuity", "simulated", "tool-output-state", "manual")
    with closing(Recorder(path, slot, "live")) as recorder:
        simulated.play_into(recorder, make_fixture(built_in(slot.profile), 1), quirks=quirks)
        seal(recorder, RECORDER)
    return path


def source(name, monkeypatch):
    """The one cassette of a run that is to be forged."""
    if name == "gauntlet":
        return gauntlet.record([generate(1, 2)], "bm25:k=2 bm25:k=8").folder / "01.cassette.jsonl"
    if name == "older":
        return shutil.copytree(OLD_EXAMPLES / "opencode-loss", Path("run")) / "02.cassette.jsonl"
    quirks = {"cut": {"cut-for-summary": 2000}, "stopped": {"dies-at": "Write a handoff"}, "kept": {}}
    return recorded(quirks[name], monkeypatch)


def verified(path, replacements, original):
    cassette = open_cassette(original)
    for _, segment in cassette.find(events.Segment):
        if segment.body in replacements:
            table = {"sizes": [len(replacements[segment.body])], "delays": [0]}
            replacements[segment.chunks] = json.dumps(table).encode()
    with path.open("wb") as copy:
        write_copy(original.read_bytes().splitlines(True), copy, cassette.digest, replacements, REDACTOR)
    return litmus.verify(path.parent)


def swapped(path, *pairs):
    """The audit of a copy in which each text is put in place of another, wherever that stands."""
    original = Path(shutil.copy(path, "original.cassette.jsonl"))
    replacements = {}
    for part, data in open_cassette(original).parts.items():
        for old, new in pairs:
            data = data.replace(old.encode(), new.encode())
        if data != open_cassette(original).parts[part]:
            replacements[part] = data
    return verified(path, replacements, original)


def headline_and_tables(audit):
    """Not the table of values, which quotes the answer, nor the evidence, which lists redactors."""
    said = []
    blocks = list(reports.document(audit, Detail.FULL).body) + list(reports.document(audit, Detail.LONG).body)
    for block in blocks:
        if isinstance(block, Section):
            blocks += block.blocks
        elif isinstance(block, Title | Heading):
            said.append(" ".join(block[:2]) if isinstance(block, Title) else block.text)
        elif isinstance(block, Table) and block.style != "values":
            said += [" | ".join(map(plain, row)) for row in (block.columns, *block.rows)]
    return said


def forged(draw, cassette, honest, data):
    names = [honest.client_version, honest.model, honest.conditions.get("label")]
    values = [fact.expected for fact in honest.fields] or ["UNKNOWN"]
    changes = [
        *((name, lie) for name, lie in zip(names, (LIES[0], LIES[1], LIES[3]), strict=True) if name),
        (honest.model or "?", WITHHELD),
        (honest.model or "?", f"{LIES[1]}{WITHHELD}"),
        ('{"litmus"', f'{{"client_config":["{LIES[2]}"],"litmus"'),
        ("the client exited", f"the client exited: {LIES[4]}"),
        (draw.choice(values), "gone"),
        ('"content":"', f'"content":"{draw.choice(values)} '),
        ('"tool"', '"user"'),
        ("[truncated]", ""),
        ("tokens\":", "tokens\":1"),
    ]  # fmt: skip
    fitting = [(old, new) for old, new in changes if old.encode() in data]
    if fitting and draw.random() < 0.85:
        old, new = draw.choice(fitting)
        return data.replace(old.encode(), new.encode())
    return draw.choice([b"", b"[]", b'""', data[: len(data) // 2], draw.choice(list(cassette.parts.values()))])


def without_details(audit):
    """The audit that says only where each fact was lost, and not how."""
    strip = msgspec.structs.replace
    cassettes = [
        strip(each, losses=tuple(strip(loss, cut=None, change=None, by_server=False) for loss in each.losses))
        for each in audit.cassettes
    ]
    return strip(audit, cassettes=tuple(cassettes))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cut", "stopped", "kept", "gauntlet", "older"])
def test_the_headline_and_the_tables_hold_or_say_whose_word_they_are(name, monkeypatch):
    path, draw = source(name, monkeypatch), random.Random(name)
    original = Path(shutil.copy(path, "original.cassette.jsonl"))
    cassette, true = open_cassette(original), litmus.verify(path.parent)
    (honest,) = [each for each in true.cassettes if each.path == path.name]
    notes = [part for _, note in cassette.find(events.Note) for part in note.body]
    truth = headline_and_tables(true)
    headlines = {truth[0], headline_and_tables(without_details(true))[0]}
    headlines |= {truth[0].replace(part.text, WORDING.get(part.code, "")) for part in honest.reason_parts}
    refused = 0
    for _ in range(ROUNDS):
        parts = draw.sample(notes, draw.choice([0, 1, 3])) + draw.sample(list(cassette.parts), draw.choice([0, 1, 4]))
        audit = verified(path, {part: forged(draw, cassette, honest, cassette.parts[part]) for part in parts}, original)
        if not audit.ok:
            refused += 1
            assert headline_and_tables(audit)[0].startswith("The evidence is not sound")
            continue
        (found,) = [each for each in audit.cassettes if each.path == path.name]
        said, doubts = headline_and_tables(audit), set(found.rests_on_replaced)
        for lie in LIES:
            assert not re.search(rf"{re.escape(lie)}(?!\S*{MARK})", "\n".join(said))
        if doubts & {"names", "settings"}:
            assert shown.FOOTNOTE in reports.posted(audit)
            assert name == "older" or "names" not in doubts
            continue
        said = [line.replace(WITHHELD, honest.model or "") for line in said]
        assert said[0] in headlines
        # A gauntlet's costs and kinds of probe are not all sealed, and its report says what they rest on.
        is_doubted = found.replaced_deciding_parts if name == "gauntlet" else "cause" in doubts
        assert set(said[1:]) - headlines <= set(truth) or is_doubted
    assert 0 < refused < ROUNDS


@pytest.mark.parametrize("pair", [('"1.0.0"', '"2.0.0"'), ('"1.0.0"', f'"{WITHHELD}"'), ("own-model", "rival-model")])
def test_a_swapped_version_or_model_is_a_false_claim(pair, monkeypatch):
    (found,) = swapped(recorded({}, monkeypatch), pair).cassettes
    assert (found.claim, found.verdict) == ("false", None)


def test_a_models_name_may_be_withheld_and_nothing_of_it_is_shown(monkeypatch):
    path = recorded({}, monkeypatch)
    litmus.redact(path, "copy", secrets=["own-"])
    audit = litmus.verify("copy")
    assert (audit.ok, audit.cassettes[0].model, audit.cassettes[0].verdict) == (True, WITHHELD, "PASS")


def test_under_an_older_seal_a_swapped_name_is_marked_in_every_form(monkeypatch):
    audit = swapped(source("older", monkeypatch), ('"1.19.5"', '"2.0.0"'))
    assert "names" in audit.cassettes[1].rests_on_replaced
    for text in (reports.printed(audit), reports.posted(audit), reports.page(audit), junit.render(audit)):
        assert f"2.0.0{MARK}" in text
        assert "redactor" in text.partition(f"{MARK} A")[2]
    assert "--client-version 2.0.0 " in reports.posted(audit)


def test_a_reason_is_worded_by_its_code_and_the_copys_own_words_are_only_quoted(monkeypatch):
    path = source("stopped", monkeypatch)
    note = open_cassette(path).note("trouble", str)
    (found,) = swapped(path, (json.dumps(note), json.dumps(f"{note}; {LIES[4]}"))).cassettes
    assert (found.reason, found.rests_on_replaced) == (WORDING[found.reasons[0]], ("wording",))
    assert LIES[4] in found.reason_parts[0].quote


def test_every_code_of_the_rules_has_its_wording():
    rules = Path(litmus.__file__).parents[1] / "verifier/litmus_verifier/rules/continuity"
    source = "".join(file.read_text() for file in rules.glob("*.py"))
    assert set(re.findall(r'Reason\(\s*"([a-z-]+)"', source)) - {"lost"} <= WORDING.keys()
