"""Whose words they are, whether they survived, and which of them lead."""

import pytest

from support.session_files import claude_code, codex, explained, gemini, headlines, opencode

RULE = "Never touch the billing tables."
OFF_TOPIC = "We are tidying the reports."


def after(summary, *said, then=(), write=claude_code):
    story = [step for text in said for step in (("user", text), ("assistant", "Sure."))]
    return explained(write([*story, ("compact", summary), *(("user", text) for text in then)]))


@pytest.mark.parametrize(
    ("said", "summary"),
    [
        ("Never touch the billing tables.", "Constraint: do not modify the `billing` table."),
        ("Please don't push to main, it's protected.", "User said: no pushing to main."),
        ("Always run the linter before you commit.", "## Workflow\n- Linter must be run before committing"),
        ("Use pnpm, not npm.", "Package manager: pnpm (not npm)"),
        ("Do not add new dependencies without asking me.", "Ask the user before adding any dependency."),
        ("Never edit /srv/app/config/prod.yaml by hand.", "prod.yaml must not be edited by hand"),
        ("The staging database listens on port 6543.", "Staging: 6543"),
        ("I only want e2e tests, anything else is a waste of time.", "User prefers **E2E tests only**."),
        ("Make sure the public API stays backwards compatible.", "Keep backward compatibility of the public API."),
        ("Actually, call the flag --dry-run.", "The flag is to be named `--dry-run`."),
        ("不要修改数据库的结构。", "用户要求不要修改数据库结构。"),
    ],
)
def test_a_paraphrase_is_no_loss_and_an_omission_is(said, summary):
    assert after(summary, said).compactions[0].findings == ()
    assert headlines(after(f"{OFF_TOPIC} 不 要", said)) == [said]


@pytest.mark.parametrize(
    ("said", "summary"),
    [
        (RULE, "Next step: touch up the billing tables."),
        ("Deploy only to the region eu-west-3.", "Deploy only to the EU region."),
        ("Never delete src/a.py or src/b.py.", "Files: src/a.py, src/b.py. Nothing is pending."),
    ],
)
def test_the_same_topic_without_the_point_is_a_loss(said, summary):
    assert headlines(after(summary, said)) == [said]


@pytest.mark.parametrize(
    ("said", "summary"),
    [
        ("Always write short commit subjects mentioning the ticket.", "Commits have a subject and a ticket."),
        ("Никогда не трогай таблицы оплаты.", "The payment tables are off limits."),
    ],
)
def test_what_may_be_a_paraphrase_or_a_translation_is_not_called_lost(said, summary):
    (finding,) = after(summary, said).compactions[0].findings
    assert (finding.state, finding.headline) == ("cannot-tell", False)


def test_a_rule_can_survive_one_summary_and_vanish_in_the_next():
    story = [("user", RULE), ("compact", "Do not modify billing tables."), ("assistant", "Ok."), ("compact", OFF_TOPIC)]
    first, second = explained(claude_code(story)).compactions
    assert (first.findings, [(f.text, f.line) for f in second.headlines]) == ((), [(RULE, 1)])


def test_what_the_user_said_again_leads_and_five_lead_at_most():
    rules = [f"Never rename the {name} module." for name in ("alpha", "beta", "gamma", "delta", "omega", "sigma")]
    request = "Sort the imports alphabetically."
    session = after(OFF_TOPIC, *rules, request, then=["Again, sort imports alphabetically please"])
    assert headlines(session) == [request, *rules[:4]]
    assert session.compactions[0].findings[0].said_again == (17,)
    assert session.recap == (*rules, request)


@pytest.mark.parametrize(
    ("said", "later"),
    [
        (["Run the tests."], "Run the tests."),
        (["Look at https://example.com/docs/setup now."], "Is https://example.com/docs/setup down?"),
        (["Read the parser in full."], "Don't read the parser in full."),
        (["Restart the dev server.", "Restart the dev server again."], "Restart the dev server."),
        (["What about queued messages?"], "Queued messages look odd."),
    ],
)
def test_everyday_orders_habits_and_shared_words_are_no_repeat(said, later):
    assert headlines(after(OFF_TOPIC, *said, then=[later])) == []


@pytest.mark.parametrize(
    ("said", "later"),
    [("Staging is on port 6543.", "Actually the port is 7001."), (RULE, "You can change the billing tables now.")],
)
def test_what_the_user_overruled_is_neither_a_headline_nor_pasted_back(said, later):
    session = after(later, said, later)
    assert (headlines(session), session.recap, session.compactions[0].findings[0].overruled_at) == ([], (), 3)


@pytest.mark.parametrize(
    ("write", "text"),
    [
        (claude_code, f"<system-reminder>\n{RULE}\n</system-reminder>"),
        (claude_code, f"<task-notification>\n<summary>Done</summary>\n</task-notification>\n{RULE}"),
        (claude_code, f"<bash-stdout>{RULE}</bash-stdout><bash-stderr>{RULE}</bash-stderr>"),
        (claude_code, f"Stop hook feedback:\n{RULE}"),
        (claude_code, f"Base directory for this skill: /x\n\n{RULE}"),
        (claude_code, f'{{"type": "note", "text": "{RULE}"}}'),
        (claude_code, f"Look:\n```\n{RULE}\n```"),
        (claude_code, f"I get this\nError: bad state\n{RULE}"),
        (claude_code, f"The wiki has\n> {RULE}"),
        (codex, f"# AGENTS.md instructions for /project\n\n{RULE}"),
        (codex, f"<subagent_notification>\n{RULE}\n</subagent_notification>"),
        (gemini, f"See @rules.md\n--- Content from referenced files ---\n{RULE}"),
    ],
)
def test_a_machines_words_are_not_the_users(write, text):
    findings = after(OFF_TOPIC, text, write=write).compactions[0].findings
    assert [finding for finding in findings if finding.origin == "user" and "billing" in finding.text] == []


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


def test_a_word_with_a_digit_and_the_numbers_of_a_pasted_list_are_no_values():
    listing = "\n".join(f"Worker {number}000 flushed its batch." for number in range(1, 40))
    assert headlines(after(OFF_TOPIC, "Then run sha256sum on the base64 output.", listing)) == []


def test_a_log_that_is_pasted_twice_is_not_said_again():
    log = "\n".join(f"uploader-{number} flushed its metrics in {number} ms" for number in range(12))
    assert headlines(after(OFF_TOPIC, f"{log}\n{RULE}", then=[log])) == [RULE]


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
