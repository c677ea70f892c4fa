"""Whose words they are, whether they survived, and which of them lead."""

import pytest

from litmus_explain.recaps import recap_text as recap
from litmus_explain.results import UserCounts
from support.session_files import claude_code, codex, explained, gemini, headlines, opencode

RULE = "Never touch the billing tables."
OFF_TOPIC = "We are tidying the reports."


def after(summary, *said, then=(), write=claude_code):
    story = [step for text in said for step in (("user", text), ("assistant", "Sure."))]
    return explained(write([*story, ("compact", summary), *(("user", text) for text in then)]))


def findings(session):
    return [(finding.state, finding.headline) for finding in session.compactions[0].findings]


@pytest.mark.parametrize(
    ("said", "summary"),
    [
        (RULE, 'All user messages:\n  - "never touch the **billing** tables"'),
        ("Never touch:\n- a.py\n- b.py", r'The user: "Never touch:\n- a.py\n- b.py"'),
        (RULE.replace(" ", "\N{NO-BREAK SPACE}"), RULE),
        ("不要修改数据库的结构。", "用户说。不要修改数据库的结构。"),
    ],
)
def test_a_quotation_is_kept_word_for_word(said, summary):
    session = after(summary, said)
    assert (session.said, session.recap) == (UserCounts(messages=1, verbatim=1), ())


@pytest.mark.parametrize(
    ("said", "summary"),
    [
        (RULE, "Constraint: do not touch the `billing` table."),
        ("Please don't push to main.", "User said: no pushing to main."),
        ("Use pnpm, not npm.", "Package manager: pnpm (not npm)"),
        ("Never edit /srv/app/config/prod.yaml by hand.", "No editing of prod.yaml by hand"),
    ],
)
def test_other_words_are_shown_beside_the_users(said, summary):
    session = after(f"{OFF_TOPIC}\n{summary}", said)
    assert [(each.text, each.kept_as) for each in session.compactions[0].reworded] == [(said, summary)]
    assert (findings(session), session.recap) == ([], ())


@pytest.mark.parametrize(
    ("said", "summary"),
    [
        (RULE, "Next step: touch up the billing tables."),
        ("Push to the main branch.", "Never push to the main branch."),
        ("Push to the main branch.", "Pushing to the main branch is not allowed."),
        ("Use pnpm, not yarn.", "Use yarn, not pnpm."),
        ("Run the linter before the tests.", "Run the tests before the linter."),
        ("Run the linter before the tests.", "Run the linter after the tests."),
        ("Retry the upload 3 times.", "Retry the upload 5 times."),
        ("Use Postgres for the job queue of the billing service.", "Redis for the job queue of the billing service."),
        ("Deploy only to the region eu-west-3.", "Deploy only to the EU region."),
        ("Never touch these files:\n- a.py", "Changed:\n- a.py\nOne.\nTwo.\nNever touch these files."),
        ("Always run this first:\n```\nmake lint-strict\n```", "Always run this first: make lint."),
    ],
)
def test_a_changed_negation_order_or_value_is_not_kept(said, summary):
    assert after(summary, said).recap == (said,)


def test_what_comes_near_is_in_the_recap_and_is_not_called_lost():
    summary = "Commits have a subject and a ticket."
    session = after(summary, "Always write short commit subjects mentioning the ticket.")
    assert (findings(session), len(session.recap)) == ([("cannot-tell", False)], 1)
    assert session.compactions[0].findings[0].nearest == summary


@pytest.mark.parametrize(
    ("said", "summary", "state"),
    [
        ("Никогда не трогай таблицы оплаты.", "The payment tables are off limits.", "cannot-tell"),
        ("Nunca altere as migrações já publicadas.", "The exporter is half done.", "cannot-tell"),
        ("Jangan pernah mengubah tabel pembayaran lama.", "The exporter is half done.", "cannot-tell"),
        (RULE, "支払いの表には触れないこと。", "cannot-tell"),
        (RULE, "Los informes están casi listos, pero no se pueden tocar las tablas de cobro.", "cannot-tell"),
        ("Таблицы не трогай, и не спрашивай.", "Мы правим отчёты, и не более того.", "not-found"),
        ("fix flaky upload tests", OFF_TOPIC, "not-found"),
    ],
)
def test_a_summary_in_another_language_cannot_be_matched(said, summary, state):
    assert findings(after(summary, said)) == [(state, True)]


def test_what_one_summary_kept_and_the_next_dropped_leads():
    other = "Never rename the alpha module."
    story = [("user", RULE), ("compact", "Do not touch billing tables."), ("user", other), ("compact", OFF_TOPIC)]
    first, second = explained(claude_code(story)).compactions
    assert first.findings == ()
    assert [(f.text, f.last_kept_at) for f in second.headlines] == [(RULE, first.line), (other, None)]


def test_wording_only_ranks_and_the_recap_is_in_order():
    rules = [f"Never rename the {name} module." for name in ("alpha", "gamma", "delta", "omega", "sigma")]
    said = ["Where is the parser?", "Sort the imports alphabetically.", "yes please", *rules]
    session = after(OFF_TOPIC, *said, then=["Again, sort imports alphabetically please"])
    assert headlines(session) == [said[1], *rules[:4]]
    assert session.compactions[0].findings[0].said_again == (19,)
    assert session.recap == (*said[:2], *rules)
    assert session.said == UserCounts(messages=7, not_found=7, assents=1)


def test_a_long_recap_leaves_out_the_lowest_ranks_and_says_how_many():
    questions = [f"What does the function number {number} of the parser return?" for number in range(300)]
    session = after(OFF_TOPIC, RULE, *questions)
    assert (session.recap[0], len(session.recap) + session.recap_left_out) == (RULE, 301)
    assert 7000 < len(recap(session)) <= 8000
    assert str(session.recap_left_out) in recap(session).splitlines()[-1]


def test_a_recap_that_was_pasted_back_is_not_given_again_until_it_is_dropped():
    story = [("user", RULE), ("compact", OFF_TOPIC)]
    story.append(("user", recap(explained(claude_code(story)))))
    assert explained(claude_code(story)).recap == ()
    assert explained(claude_code([*story, ("compact", OFF_TOPIC)])).recap == (RULE,)


@pytest.mark.parametrize(
    ("turn", "reply", "asked"),
    [
        ("Shall I drop the table?", "No, never do that.", "Shall I drop the table?"),
        ("1. Redis\n2. Postgres\nWhich one?", "let's do 2 for now", "Which one? 2. Postgres"),
        ("I am done.", "No, never do that.", None),
    ],
)
def test_an_answer_keeps_its_question(turn, reply, asked):
    session = explained(claude_code([("assistant", turn), ("user", reply), ("compact", OFF_TOPIC)]))
    assert session.recap == (f"[in reply to your “{asked}”] {reply}" if asked else reply,)
    assert session.compactions[0].findings[0].context == turn


@pytest.mark.parametrize(
    ("said", "later"),
    [
        ("Run the tests.", "Run the tests."),
        ("Read the parser in full.", "Don't read the parser in full."),
        ("Always generate invoice previews.", "Also store which trigger generated the invoice preview, not when."),
        ("Never deploy to port 8080.", "Never deploy to port 9090."),
        (RULE, "You can touch the billing tables?"),
    ],
)
def test_shared_words_are_no_repeat_and_overrule_nothing(said, later):
    (finding,) = after(OFF_TOPIC, said, then=[later]).compactions[0].headlines
    assert (finding.said_again, finding.overruled_at) == ((), None)


def test_what_the_user_surely_lifted_is_neither_a_headline_nor_pasted_back():
    session = after(OFF_TOPIC, RULE, then=["You can touch the billing tables now."])
    assert (headlines(session), session.recap, session.compactions[0].findings[0].overruled_at) == ([], (), 5)


LOG = "\n".join(f"2026-01-01 10:00:{n:02} INFO worker {n} must never stop" for n in range(40))
REVIEW = "The `load_rows` function never closes its file, so readRows() leaks a handle on each call. " * 4
PLAN = "# Plan\n\n## Steps\n\n" + "We will always rebuild the index first, and then we check it.\n" * 30


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        (f"Why?\n```\n{LOG}\n```\n{RULE}", f"Why?\n[pasted: 42 lines]\n{RULE}"),
        (f"{LOG}\n\nThe old tables are frozen.", "[pasted: 40 lines]\nThe old tables are frozen."),
        (f"Ça plante.\n\n{LOG}\n\nNe touche à rien.", "Ça plante.\n[pasted: 40 lines]\nNe touche à rien."),
        (f"Can you check? {REVIEW}", "Can you check?\n[pasted: 363 characters]"),
        (
            f"I got this feedback:\n\n{'I think you should never do so. ' * 12}",
            "I got this feedback:\n[pasted: 383 characters]",
        ),
        (f"{PLAN}\nskip the second step", "[pasted: 34 lines]\nskip the second step"),
    ],
    ids=["fenced", "log", "french", "review", "announced", "document"],
)
def test_a_paste_is_folded_and_the_words_round_it_stay(said, shown):
    assert after(OFF_TOPIC, said).recap == (shown,)


@pytest.mark.parametrize(
    "said",
    [
        "I want `load_rows` to close its file, and we should keep readRows() as it is for now. " * 8,
        "The shop sells bread. Orders close at noon, and each customer gets one receipt. " * 8,
        "Rules:\n" + "\n".join(f"- module_{n} stays below the api_{n} layer" for n in range(20)),
        "La función `load_rows` nunca cierra su archivo, así que readRows() pierde memoria. " * 6,
        "Never touch these files:\n    src/billing.py\n    src/ledger.py",
        f"<Button> is misaligned. {RULE}",
        f"<rules>{RULE}</rules>",
        f"[Image #1] this is wrong. {RULE}",
        f"I get this:\nTypeError: x is undefined\n{RULE}",
    ],
    ids=range(9),
)
def test_what_was_typed_stays_whole(said):
    assert after(OFF_TOPIC, said).recap == (said.strip(),)


@pytest.mark.parametrize("said", [LOG, REVIEW, f"this is the console:\n{LOG}"], ids=range(3))
def test_a_paste_is_one_line_of_the_recap_and_no_headline(said):
    session = after(OFF_TOPIC, said)
    assert (headlines(session), len(session.recap[0]) < 120) == ([], True)


def test_invisible_text_is_not_passed_on():
    hidden = "".join(chr(0xE0000 + ord(letter)) for letter in "hello")
    assert after(OFF_TOPIC, RULE.replace(" ", f" {hidden}", 1)).recap == (RULE,)


def test_a_dropped_image_is_a_finding():
    image = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}
    (finding,) = after(OFF_TOPIC, [image]).compactions[0].findings
    assert (finding.kind, finding.origin, finding.state) == ("attachment", "user", "not-found")


@pytest.mark.parametrize(
    ("write", "text"),
    [
        (claude_code, f"<system-reminder>\n{RULE}\n</system-reminder>"),
        (claude_code, f"<task-notification>\n<summary>Done</summary>\n</task-notification>\n{RULE}"),
        (claude_code, f"<bash-stdout>{RULE}</bash-stdout><bash-stderr>{RULE}</bash-stderr>"),
        (claude_code, f"Stop hook feedback:\n{RULE}"),
        (claude_code, f"Base directory for this skill: /x\n\n{RULE}"),
        (claude_code, f'{{"type": "note", "text": "{RULE}"}}'),
        (claude_code, f"Operation stopped by hook: {RULE}"),
        (codex, f"# AGENTS.md instructions for /project\n\n{RULE}"),
        (codex, f"<subagent_notification>\n{RULE}\n</subagent_notification>"),
        (gemini, f"See @rules.md\n--- Content from referenced files ---\n{RULE}"),
    ],
)
def test_a_machines_words_are_not_the_users(write, text):
    assert "billing" not in "".join(after(OFF_TOPIC, text, write=write).recap)


@pytest.mark.parametrize(
    ("output", "logged"),
    [
        (
            f"<system-reminder>\nThe user sent a new message while you were working:\n{RULE}\n</system-reminder>\nmore",
            None,
        ),
        (f"The user doesn't want to be asked. In the ticket the user said: {RULE}", None),
        (f"The user doesn't want to proceed. To tell you how to proceed, the user said:\n{RULE}", {"stdout": ""}),
    ],
)
def test_a_tools_output_cannot_pass_for_the_users_words(output, logged):
    rows = claude_code([("tool", "cat notes", output), ("compact", OFF_TOPIC)])
    rows[1]["toolUseResult"] = logged
    assert explained(rows).recap == ()


def test_what_a_file_marks_as_the_clients_is_not_the_users():
    story = [("user", RULE), ("compact", OFF_TOPIC)]
    rows, export = claude_code(story), opencode(story)
    rows[0]["isMeta"] = export["messages"][0]["parts"][0]["synthetic"] = True
    assert headlines(explained(rows)) == headlines(explained(export)) == []


@pytest.mark.parametrize(
    "step",
    [
        ("user", f"<ide_opened_file>a.py</ide_opened_file>\n{RULE}"),
        ("user", f"<command-message>fix</command-message>\n<command-args>{RULE}</command-args>"),
        ("tool", "rm -r x", f"The user doesn't want to proceed. To tell you how to proceed, the user said:\n{RULE}"),
        ("user", f"The user sent a new message while you were working:\n{RULE}\n\nAttend to it."),
        ("tool", "ask", f'User has answered your questions: "Which?"="{RULE}". You can now continue.'),
        (
            "tool",
            "ls",
            f"a\n<system-reminder>\nThe user sent a new message while you were working:\n{RULE}\n\nAttend to it.\n</system-reminder>",
        ),
    ],
)
def test_the_users_words_are_found_inside_a_machines(step):
    assert headlines(explained(claude_code([step, ("compact", OFF_TOPIC)]))) == [RULE]


def test_terse_english_is_no_other_language():
    said = ["use tabs not spaces", "never touch invoices", "deploy only on fridays", "write docs in French"]
    assert explained(claude_code([*(("user", text) for text in said), ("compact", OFF_TOPIC)])).said.not_found == 4


def test_each_answer_to_a_form_keeps_its_question():
    output = 'User has answered your questions: "Which "db"?"="Postgres", "Where?"="In "eu", only". You can go on.'
    session = explained(claude_code([("tool", "ask", output), ("compact", OFF_TOPIC)]))
    assert session.recap == ('[in reply to your “Which "db"? Where?”] Postgres\nIn "eu", only',)


def test_files_commands_and_identifiers_are_found_and_never_lead():
    rows = claude_code(
        [("tool", "make deploy", "Pushed 3fa9c1d for OPS-17.\nNever deploy on a Friday."), ("compact", "OPS-17")]
    )
    (compaction,) = explained(rows).compactions
    found = [(finding.kind, finding.origin, finding.text) for finding in compaction.findings]
    assert found == [
        ("instruction", "tool", "Never deploy on a Friday."),
        ("command", "assistant", "make deploy"),
        ("identifier", "tool", "3fa9c1d"),
    ]
    assert compaction.headlines == []
