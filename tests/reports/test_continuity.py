"""A report proves its claim, claims no more than it proves, and says how to get it again."""

import html as entities
import json
import re
import shlex
import shutil
from pathlib import Path
from typing import get_args

import pytest
from msgspec.structs import replace

from litmus import api
from litmus_conversation.dialects.neutral import Message
from litmus_conversation.search import Needle
from litmus_conversation.threads import Entry
from litmus_reports import files, junit
from litmus_reports.continuity import grid, terms
from litmus_reports.document import Detail, Table, plain
from litmus_reports.evidence import Verification
from litmus_suites.actions import Fault
from litmus_suites.scenarios.library import built_in
from litmus_verifier.findings import Audit, CassetteFinding
from litmus_verifier.losses import Circumstances
from litmus_verifier.rules import score_cassette
from litmus_verifier.rules.continuity.excerpts import cut_in
from support import CORPUS, EXAMPLES, OLD_EXAMPLES, litmus, only_run, reports, verified
from support.simulated import record_scenario, stand_in

LOSS = OLD_EXAMPLES / "opencode-loss"
MATRIX = CORPUS / "scoring-1" / "matrix.zip"


def words_of(page):
    body = re.sub(r"</?(mark|code|strong|span)\b[^>]*>", "", page.partition("<body>")[2])
    return " ".join(entities.unescape(re.sub("<[^>]+>", " ", body)).split())


def each_format(audit, *paths):
    """What a reader sees of each, without its markup."""
    printed = reports.printed(audit, *paths).replace("\\\n", "").replace("  | ", "")
    written = reports.posted(audit, *paths).replace("\\", "")
    return [" ".join(printed.split()), " ".join(written.split()), words_of(reports.page(audit, *paths))]


def audit_of(cassette, name, **changes):
    score = score_cassette(cassette)
    path = CassetteFinding(
        "01", "intact", repetition=1, adapter="simulated", profile=name, scenario=name, boundary="steps"
    )
    scored = {
        name: getattr(score, name) for name in ("verdict", "reason", "reasons", "reason_parts", "fields", "losses")
    }
    path = replace(path, circumstances=Circumstances(0, "0", "", None, None, False), **scored | changes)
    return Audit(True, False, (path,), (), ())


def reports_of(name, behaviour="faithful", quirks=(), **changes):
    return each_format(audit_of(record_scenario(built_in(name), stand_in(behaviour), quirks), name, **changes))


def test_every_format_shows_the_cut_and_how_to_get_it_again():
    for text in each_format(api.verify(LOSS), LOSS):
        assert "opencode 1.19.5 cut a tool's output before summarising it, and three facts were lost." in text[:120]
        assert "As given, in a tool's output (line 191)" in text
        assert "completed_action = `Drained queue 929MA3YYAN`" in text
        assert "What the summariser got (line 322; cut after 2,000 of 5,618 characters)" in text
        assert re.search(r"(?i)closed an idle conn[ <]*cut here[ >]*\[truncated\]", text)
        assert "--client-version 1.19.5 --profile tool-output-state --boundary manual --seed 1" in text
        assert "Recorded on 2026-12-25 with opencode 1.19.5 and litmus 0.1.0" in text
        assert "pipx install" in text
        assert not re.search(r"p=|\d%|before-summary", text)


def test_the_headline_counts_every_lost_fact_and_not_only_those_of_its_finding():
    for text in reports_of("mid-turn", "forgetful", {"cut-for-summary": 2000}):
        assert "In all, four facts were lost" in text.partition("findings:")[0]


def test_facts_that_stand_together_are_quoted_once():
    run = EXAMPLES / "claude-code-refusal"
    printed = reports.printed(api.verify(run))
    assert [printed.count(f"| {name} = `") for name in ("intent", "sentinel", "next_action")] == [1, 1, 1]


def test_a_report_needs_no_cassette():
    shutil.copytree(LOSS, "run")
    audit = api.verify("run")
    with_them = each_format(audit, "run")
    shutil.rmtree("run")
    assert each_format(audit, "run") == with_them


def test_only_a_failure_carries_excerpts():
    baseline, failed = verified(LOSS)["cassettes"]
    (loss,) = failed["losses"]
    assert (loss["lost_at"], loss["whose"], loss["cut"], len(loss["facts"])) == ("before-summary", "client", "tool", 3)
    assert [(each["place"], each["line"]) for each in loss["given"]] == [("message", 192)] * 2
    assert (loss["got"]["place"], loss["got"]["line"], loss["got"]["kept"]) == ("summariser-input", 324, [2000, 5618])
    assert [part["code"] for part in failed["reason_parts"]] == ["lost"]
    assert baseline["losses"] == []


@pytest.mark.parametrize(
    ("name", "behaviour", "quirks", "expected"),
    [
        ("mid-turn", "faithful", {"cut-for-summary": 2000}, ["cut a file's text before the model saw it", "test.log"]),
        ("pruning", "faithful", {"prune": 11}, ["removed part of its history without summarising", "[cleared]"]),
        ("sub-agent", "faithful", {"cut-summary": 140}, ["did not pass the whole summary on", "In the summary (line"]),
        ("sub-agent", "forgetful", [], ["left things out of its summary", "The summary it returned (line"]),
        ("sub-agent", "careless", [], ["answered wrongly, although simulated had sent", "The model's answer (line"]),
        ("skill-after-resume", "forgetful", [], ["simulated did not restore what a summary had left out"]),
        ("newest-turn-after-resume", "faithful", ["stale"], ["did not restore the whole session after a restart"]),
        (
            "revert",
            "faithful",
            ["no-undo"],
            ["still sent the model one fact that should have been gone", "1 came back"],
        ),
        ("revert", "faithful", [], ["gone, as it should be"]),
        ("mid-turn", "forgetful", ["thrash", "keeps-users"], ["With simulated, the ", "no answer"]),
    ],
)
def test_each_way_to_fail_a_scenario_has_its_own_sentence(name, behaviour, quirks, expected):
    for text in reports_of(name, behaviour, quirks):
        assert [each for each in expected if each not in text] == []
        assert f"--scenario {name} --seed" in text
        assert "--boundary" not in text


def test_junit_does_not_expect_a_fact_that_should_be_gone():
    cassette = record_scenario(built_in("revert"), stand_in("faithful"), ["no-undo"])
    written = junit.render(audit_of(cassette, "revert"))
    assert "should be gone, and came back" in written
    assert "expected" not in written


def test_an_inconclusive_path_blames_nobody():
    audit = api.verify(MATRIX)
    unproven = tuple(path for path in audit.cassettes if path.verdict == "INCONCLUSIVE")
    assert unproven
    for text in each_format(replace(audit, cassettes=unproven)):
        assert unproven[0].reason[1:] in text
        assert not re.search(r"was lost|lost after|\(client\)|did not pass", text)
        assert text.count("✕") == text.count("✕ lost here")  # the key to the signs


LOG = "".join(f"worker-{number} finished a routine sweep of the queue without trouble\n" for number in range(9))


@pytest.mark.parametrize(
    ("later", "other", "kept"),
    [
        (LOG[:150] + "[more]", "", LOG[90:150].strip()),
        ("> " + LOG.replace("\n", "\n> "), "", None),
        (LOG[:150] + "and so on", LOG[:150] + "and so on", None),
        ("something else", "", None),
    ],
    ids=["cut", "only indented", "another message that begins alike", "dropped whole"],
)
def test_a_cut_is_shown_only_where_there_is_one(later, other, kept):
    found = Needle("TICKET-1234567").find(LOG + "TICKET-1234567")
    quote = cut_in("request", found, [Entry(Message("user", later), 7)], [Entry(Message("tool", other), 3)])
    assert (quote and (quote.text, quote.after_cut, quote.line)) == (kept and (f"…{kept}", "[more]", 7))


@pytest.mark.slow
def test_the_matrix_leads_with_its_table_and_links_to_the_summary_that_lost_the_fact():
    page = litmus("report --format html", MATRIX).stdout
    table = page[page.index("<table") : page.rindex("With the forgetful")]
    assert "redacted" not in words_of(page.partition("<table")[0])
    clients = ["Claude Code 2.1.358", "Codex 0.177.3", "Gemini CLI 0.72.0", "opencode 1.19.5"]
    assert re.findall('scope="col">(.*?)<', table)[:6] == ["opaque-task-contract", *clients, "tool-output-state"]
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall(' id="(.*?)"', page))
    row = table.partition(">auto, fault refusal<")[2].partition("</tr>")[0]
    assert re.findall(r"lost \d of 6", row) == [f"lost {number} of 6" for number in (6, 1, 6, 6)]
    codex = re.findall('href="#(.*?)"', row)[2]
    told = words_of("<body>" + page.partition(f'id="{codex}"')[2].partition("Back to the table")[0])
    assert "This happened at summary 1 of 3." in told
    assert re.search(r"The summary it returned \(line \d+\) I'm sorry", told)
    assert "Summary 3 of 3" in told
    assert "--boundary auto --fault refusal" in told


def test_each_of_several_runs_has_its_source_signer_and_redactions():
    for text in each_format(api.verify(OLD_EXAMPLES), OLD_EXAMPLES)[1:]:
        text = text.replace(" |", "")
        assert "opencode-loss faithful stand-in IT/lQK1L… IT/lQK1L…" in text
        assert "smollm2-gauntlet live SmolLM2" in text


def test_no_table_is_too_wide_or_has_nothing_in_it():
    path = api.verify(LOSS).cassettes[0]
    paths = [replace(path, path=f"{number}", client_config=(f"n={number}",)) for number in range(5)]
    paths.append(replace(paths[0], path="other", profile="other", boundary="auto"))
    blocks = grid.by_model(api.verify(LOSS), paths, dict.fromkeys((path.path for path in paths), 1), Detail.LONG)
    tables = [block for block in blocks if isinstance(block, Table)]
    assert [[list(map(plain, row)) for row in table.rows] for table in tables] == [
        [["baseline", *["PASS"] * 4]],
        [["baseline", "PASS"]],
        [["auto", "PASS"]],
    ]


def test_paths_that_ended_alike_are_told_once_and_all_named():
    audit = api.verify(LOSS)
    failed = audit.cassettes[1]
    others = [replace(failed, path=name, digest=name, boundary=name) for name in ("auto", "repeated")]
    for text in each_format(replace(audit, cassettes=(failed, *others)), LOSS)[:2]:
        assert text.count("See 02") == 1
        assert "See 02.cassette.jsonl, auto, repeated." in text


def test_a_report_explains_the_test_and_the_fault():
    run = EXAMPLES / "claude-code-refusal"
    for text in each_format(api.verify(run), run):
        assert "What opaque-task-contract tests: Identifiers that must not be paraphrased." in text
        assert "With refusal, it is a refusal to summarise." in text
        assert "HTTP 500" not in text


def test_every_fault_is_explained():
    path = CassetteFinding("01", "intact")
    explained = dict(terms.used_in([replace(path, fault=fault) for fault in get_args(Fault)]))["fault"]
    assert [fault for fault in get_args(Fault) if f"With {fault}," not in explained] == []


def test_passes_beside_a_tampered_cassette_do_not_look_like_the_whole_result():
    shutil.copytree(LOSS, "run")
    failed = Path("run/02.cassette.jsonl")
    failed.write_text(failed.read_text().replace("Drained queue", "Drained qveue"))
    for text in each_format(api.verify("run"), Path("run")):
        assert "only of the cassettes that are sound, so some may be missing" in text[:200]
        assert "lost no fact" not in text


def test_a_run_that_passed_says_so_in_words():
    run = EXAMPLES / "codex-pass"
    for text in each_format(api.verify(run), run):
        assert "Codex 0.177.3 lost no fact. All 2 tests PASS with the stand-in model." in text[:100]


def test_statistics_are_only_for_repeated_live_paths():
    audit = api.verify(LOSS)
    rate = audit.rates[-1]
    live = replace(rate, subject=replace(rate.subject, stand_in=None))

    def told(rate, **changes):
        table = next(grid.rates(replace(audit, rates=(replace(rate, **changes),))), None)
        return table and table.rows[0][-1]

    assert told(rate, pairs=50) is None
    assert told(live, pairs=1) is None
    assert told(live, pairs=5) == "too few pairs to tell"
    assert told(live, pairs=6, p_value=0.03125) == "differs, p=0.031"


def test_the_check_command_gives_the_result_of_the_page(key):
    shutil.copytree(LOSS, "my runs/loss")
    Path("keys").write_text(f"{key.public}\n")
    page = litmus("report --trust keys --limit exchanges=500", Path("my runs/loss"), code=3).stdout
    assert "The evidence is not sound" in page
    command = page.splitlines()[-1].strip()
    assert command == "litmus verify 'my runs/loss' --trust keys --limit exchanges=500"
    assert "not a trusted key" in litmus(*map(Path, shlex.split(command)[1:]), code=3).said


@pytest.mark.slow
@pytest.mark.usefixtures("toy")
def test_the_reproducing_command_gives_the_same_facts_and_the_same_loss():
    flags = "--profile wait-for-user-state --repetitions 1 --probe --client-config quirk=drop-summary"
    litmus("record --adapter toy --stand-in faithful --output first", flags)
    (command,) = re.findall("(?m)^    litmus (record .*)", (only_run("first") / "report.md").read_text())
    litmus(command, "--output second")
    first, second = ([path["fields"] for path in verified(each)["cassettes"]] for each in ("first", "second"))
    assert first == second
    assert "after-summary" in json.dumps(second)


@pytest.mark.slow
@pytest.mark.parametrize("bundle", [MATRIX, CORPUS / "scoring-2" / "cases.zip", CORPUS / "scoring-2" / "clients.zip"])
def test_a_quotes_line_holds_its_text(bundle):
    shutil.unpack_archive(bundle, "runs")
    quotes = 0
    for test in api.verify("runs").cassettes:
        lines = Path("runs", test.path).read_text().split("\n")
        for excerpt in (each for loss in test.losses for each in [*loss.given, loss.got] if each and each.line):
            words = re.findall(r"[A-Za-z0-9]{4,}", excerpt.text)[1:-1]
            if words:
                held = json.loads(lines[excerpt.part - 1])["text"]
                is_in_pieces = excerpt.searched or excerpt.place in ("summary", "answer")
                assert sum(word in held for word in words) >= (1 if is_in_pieces else 0.8 * len(words)), excerpt
                quotes += 1
    assert quotes


def test_a_cell_with_no_result_says_why():
    audit = api.verify(LOSS)
    failed = audit.cassettes[1]

    def empty_cells(other, *, complete=True, folder=""):
        tests = [failed, replace(failed, path=f"{folder}03", adapter="other", boundary=other)]
        runs = [replace(audit.runs[0], path=name, complete=complete) for name in (".", "elsewhere")]
        blocks = grid.by_model(
            replace(audit, cassettes=tests, runs=runs), tests, {"02.cassette.jsonl": 1, tests[1].path: 2}, Detail.FULL
        )
        (table,) = [block for block in blocks if isinstance(block, Table)]
        return [plain(table.rows[0][2]), plain(table.rows[1][1])]

    assert ["cannot" in cell for cell in empty_cells("resume")] == [True, True]
    assert ["cannot" in cell for cell in empty_cells("auto")] == [True, False]  # each got its default
    assert all("no run asked" in cell for cell in empty_cells("resume", folder="elsewhere/"))
    assert all("incomplete" in cell for cell in empty_cells("resume", complete=False))


def test_the_headline_counts_as_the_table_does():
    audit = api.verify(LOSS)
    failed = audit.cassettes[1]
    twice = replace(audit, cassettes=(failed, replace(failed, path="03", digest="03")))
    for text in each_format(twice):
        assert "three facts were lost, in each of 2 tests" in text[:140]
        assert "lost 3 of 6 each" in text


@pytest.mark.parametrize("found", [lambda: api.verify(EXAMPLES), lambda: api.explain(LOSS / "02.cassette.jsonl")])
def test_a_page_links_to_each_of_its_parts_from_the_top(found):
    top, _, rest = reports.page(found(), EXAMPLES).partition("</nav>")
    links = dict(re.findall('<a href="#(.*?)">(.*?)</a>', top))
    assert "<h2" not in top
    assert list(links.values()) == re.findall("<h2[^>]*>(.*?)</h2>", rest)
    assert all(rest.count(f' id="{anchor}"') == 1 for anchor in links)


def test_a_seed_that_looks_like_a_cards_number_stays_in_the_command():
    audit = api.verify(LOSS)
    seeded = replace(audit, cassettes=tuple(replace(each, seed=34301868530140) for each in audit.cassettes))
    assert "--seed 34301868530140 " in files.of_audit(seeded, Verification(), "md")
