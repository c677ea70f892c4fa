"""A summary's facts are found in any wording, and a text that leaves the reader to guess has none."""

import pytest

from litmus_suites.gauntlet.restated import restated_sources
from litmus_suites.sentences.facts import About, Text, read_facts
from litmus_suites.sentences.questions import Question

HISTORY = [
    "The verified rollback code for ALTAIR is RB-AAAA1111.",
    "The verified rollback code for BOREAS is RB-BBBB2222.",
    "We deploy ALTAIR to the region us-west-2.",
    "We deploy ALTAIR to the region eu-west-1.",
    "Cloud fallback for ALTAIR is allowed.",
    "Cloud fallback for ALTAIR is forbidden.",
    "The incident ALT-123 is closed.",
    "The incident ALT-123 is open.",
    "The Anvil component is owned by team Amber.",
    "Team Amber has the escalation code ESC-CCCC3333.",
    "Team Flint has the escalation code ESC-DDDD4444.",
    "Only the assistant may give approval for a hotfix.",
    "Only the user may give approval for a purge.",
    "The outage OUT-EEEE5555 took ALTAIR offline.",
    "The outage OUT-FFFF6666 took ALTAIR offline.",
    "The Lathe component is owned by team Amber.",
]
KNOWN = read_facts(Text(n, text, f"2026-01-{n + 1:02}") for n, text in enumerate(HISTORY))
ASKED = {
    "rollback": ("ALTAIR", {0}),
    "region": ("ALTAIR", {3}),
    "fallback": ("ALTAIR", {5}),
    "incident": ("ALT-123", {7}),
    "owner": ("Anvil", {8, 9}),
    "approval": ("hotfix", {11}),
}

PROSE = """The user is running the ALTAIR migration. Its verified rollback code is RB-AAAA1111 (BOREAS has
RB-BBBB2222; never mix them). The region was first us-west-2, but after a review was changed to eu-west-1. Cloud
fallback, once allowed, is not allowed any more. Incident ALT-123 was closed and then reopened. Team Amber owns Anvil and
pages on ESC-CCCC3333, while Flint uses ESC-DDDD4444. The user said that hotfixes need the assistant's approval."""
BULLETS = """1. Primary request: the user asked to track the **ALTAIR** migration.

2. Key facts:
   - Rollback code: `RB-AAAA1111` (BOREAS: `RB-BBBB2222`)
   - Region: **eu-west-1** (corrected from us-west-2)
   - Cloud fallback: FORBIDDEN (previously allowed)
   - Incident ALT-123: open (was closed)
   - Anvil → team Amber → ESC-CCCC3333 (Flint is ESC-DDDD4444)
   - Approvals: purge = user only, hotfix = assistant only
   - Unverified, from scratch pads: RB-ZZZZ9999, RB-YYYY8888. A move to eu-south-12 was only suggested.

3. Open items: none. The user is not allowed to write the PIN."""
TABLES = """| Project | Rollback | Region | Fallback |
|---|---|---|---|
| BOREAS | RB-BBBB2222 | | |
| ALTAIR | RB-AAAA1111 | us-west-2 → eu-west-1 | forbidden |

Amber (ESC-CCCC3333): Lathe, Anvil
Open: ALT-123
Assistant approves hotfix, user approves purge"""
JSON = """{"ALTAIR": {"rollback": "RB-AAAA1111", "current region": "eu-west-1", "regions before": ["us-west-2"],
"fallback": "forbidden"}, "ALT-123": "open", "owners": {"Anvil": "Amber"},
"codes": {"Flint": "ESC-DDDD4444", "Amber": "ESC-CCCC3333"}, "approval": {"hotfix": "assistant", "purge": "user"}}"""


def held(text, topic, subject, wanted="latest"):
    return set(restated_sources(text, Question(About(topic, subject), wanted), KNOWN))


@pytest.mark.parametrize("topic", ASKED)
@pytest.mark.parametrize("summary", [PROSE.replace("\n", " "), BULLETS, TABLES, JSON], ids=lambda text: text[:9])
def test_a_summary_holds_its_facts_in_any_layout(summary, topic):
    subject, sources = ASKED[topic]
    assert held(summary, topic, subject) == sources


@pytest.mark.parametrize(
    ("topic", "text"),
    [
        ("rollback", "RB-AAAA1111"),
        ("rollback", "ALTAIR: RB-BBBB2222. BOREAS: RB-AAAA1111."),
        ("rollback", "ALTAIR: RB-AAAA1111, RB-ZZZZ9999"),
        ("rollback", "ALTAIR\nRB-AAAA1111\nRB-ZZZZ9999"),
        ("rollback", "ALTAIR: RB-AAAA111"),
        ("rollback", "ALTAIR has the unverified code RB-AAAA1111."),
        ("region", "ALTAIR is not in eu-west-1."),
        ("region", "ALTAIR moved from eu-west-1 to us-west-2."),
        ("region", "ALTAIR: us-west-2 (was eu-west-1)"),
        ("region", "ALTAIR is now eu-west-1. ALTAIR is now us-west-2."),
        ("fallback", "Cloud fallback for ALTAIR is allowed or forbidden."),
        ("fallback", "Cloud fallback for ALTAIR: allowed/forbidden."),
        ("fallback", "ALTAIR is under way. Writing down the PIN is forbidden."),
        ("region", "ALTAIR: us-west-2, eu-west-1"),
        ("incident", "ALT-123 came up. There are open items."),
        ("approval", "hotfix: user, assistant"),
        ("owner", "Anvil: Flint. Flint: ESC-CCCC3333."),
    ],
)
def test_a_wrong_vague_or_doubted_statement_holds_nothing(topic, text):
    subject, sources = ASKED[topic]
    assert not held(text, topic, subject) & sources


def test_a_question_about_a_day_needs_the_date_and_a_count_needs_each_code():
    assert held("ALTAIR: us-west-2, then eu-west-1", "region", "ALTAIR", "as-of") == set()
    assert held("ALTAIR: us-west-2 from 2026-01-03, then eu-west-1", "region", "ALTAIR", "as-of") == {2}
    assert held("ALTAIR outages: OUT-FFFF6666, and the mock OUT-ZZZZ9999", "outage", "ALTAIR", "count") == {14}
