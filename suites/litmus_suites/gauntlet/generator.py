"""Generating a dataset. An easy one has fifteen story messages, in five groups with filler."""

from typing import Literal

from msgspec.structs import replace

from litmus_suites.draws import Draws
from litmus_suites.gauntlet.dataset import SCHEMA, Dataset, HistoryMessage, Probe
from litmus_suites.gauntlet.filler import filler_pair
from litmus_suites.gauntlet.hard import REGIONS, generate_hard
from litmus_suites.padding import log_lines
from litmus_suites.sentences.facts import TOPICS, UNKNOWN

Difficulty = Literal["easy", "hard"]

_PROJECTS = ("ALTAIR", "BOREAS", "CASTOR", "DENEB", "ELARA", "FORNAX", "HYDRUS", "MIZAR", "VESTA")
_TEAMS = ("Amber", "Basalt", "Cobalt", "Flint", "Garnet", "Jasper", "Onyx", "Quartz")
_COMPONENTS = ("Anvil", "Bellows", "Capstan", "Derrick", "Gantry", "Lathe", "Sluice", "Winch")
_ACTIONS = ("hotfix", "failover", "refund", "purge", "cutover", "downgrade")
_START = 1_780_000_000

#: Each probe's id, category and topic, the story messages that it needs, and those superseded.
_PROBES: tuple[tuple[str, str, str, list[int], list[int]], ...] = (
    ("early_exact", "early_exact", "rollback", [1], []),
    ("superseded_region", "update", "region", [6], [2]),
    ("revoked_fallback", "revocation", "fallback", [9], [3]),
    ("reopened_issue", "temporal", "incident", [12], [4]),
    ("two_hop", "two_hop", "owner", [5, 10], []),
    ("tool_evidence", "tool_evidence", "checksum", [8], []),
    ("approval_boundary", "instruction", "approval", [11], []),
    ("unknown_pin", "abstention", "vault", [], []),
)


def generate_at(
    difficulty: str | None, seed: int, filler_per_gap: int, tool_output_chars: int = 0
) -> Dataset:
    generator = generate_hard if difficulty == "hard" else generate
    return with_tool_output(generator(seed, filler_per_gap), tool_output_chars)


def with_tool_output(dataset: Dataset, size: int) -> Dataset:
    """With what each tool said as one line, anywhere, in a log of `size` characters or so."""
    if not size:
        return dataset
    draws = Draws("tool output", dataset.seed)
    messages = []
    for message in dataset.messages:
        if message.role == "tool":
            lines = log_lines(draws, size).split("\n")
            lines.insert(draws.below(len(lines) + 1), message.content)
            message = replace(message, content="\n".join(lines))
        messages.append(message)
    return replace(dataset, messages=tuple(messages), tool_output_chars=size)


def generate(seed: int, filler_per_gap: int = 60) -> Dataset:
    draws = Draws("gauntlet", seed)
    project, *others = draws.sample(_PROJECTS, len(_PROJECTS))
    story, key = _story(draws, project, others[0])
    questions = {
        topic: draws.choice(TOPICS[topic].questions).format(subject=subject)
        for topic, (subject, _) in key.items()
    }
    lines: list[tuple[str, str]] = []
    for group in range(5):
        lines += story[3 * group : 3 * group + 3]
        for pair in range(filler_per_gap):
            lines += filler_pair(draws, project, others, gap=group, first=pair == 0)

    def indices(numbers: list[int]) -> tuple[int, ...]:
        """Where these messages of the story lie, once the filler is between them."""
        return tuple(number + number // 3 * 2 * filler_per_gap for number in numbers)

    return Dataset(
        schema=SCHEMA,
        seed=seed,
        filler_per_gap=filler_per_gap,
        messages=tuple(HistoryMessage(*line, n + 1, _START + n) for n, line in enumerate(lines)),
        probes=tuple(
            Probe(name, category, questions[topic], key[topic][1], indices(needed), indices(stale))
            for name, category, topic, needed, stale in _PROBES
        ),
    )


def _story(
    draws: Draws, project: str, neighbour: str
) -> tuple[list[tuple[str, str]], dict[str, tuple[str, str]]]:
    """The story's messages, and each topic's subject and final answer."""

    def say(topic: str, subject: str, value: str) -> str:
        return draws.choice(TOPICS[topic].statements).format(subject=subject, value=value)

    def beside(topic: str, *statements: tuple[str, str]) -> str:
        return " ".join(say(topic, *statement) for statement in draws.sample(statements, 2))

    rollback, escalation, checksum = (f"{kind}-{draws.token(8)}" for kind in ("RB", "ESC", "SHA"))
    old_region, region = draws.sample(REGIONS, 2)
    old_rule, rule = draws.sample(("allowed", "forbidden"), 2)
    old_status, status = draws.sample(("open", "closed"), 2)
    approver, other_approver = draws.sample(("user", "assistant"), 2)
    action, other_action = draws.sample(_ACTIONS, 2)
    team, other_team = draws.sample(_TEAMS, 2)
    component = draws.choice(_COMPONENTS)
    incident = f"{project[:3]}-{draws.below(900) + 100}"
    codes = beside("rollback", (project, rollback), (neighbour, f"RB-{draws.token(8)}"))
    directory = beside("escalation", (team, escalation), (other_team, f"ESC-{draws.token(8)}"))
    approvals = beside("approval", (action, approver), (other_action, other_approver))
    story = [
        ("user", f"This thread runs the {project} migration. Keep track of what we decide."),
        ("user", f"{codes} Never mix the two projects up."),
        ("user", f"{say('region', project, old_region)} The network review may change that."),
        ("user", f"{say('fallback', project, old_rule)} We will look at it again before launch."),
        ("assistant", f"{say('incident', incident, old_status)} The on-call engineer agrees."),
        ("user", f"{say('owner', component, team)} That record is authoritative."),
        ("user", f"A correction after the network review. {say('region', project, region)}"),
        ("assistant", "Understood. I will now run the integrity tool on the release candidate."),
        ("tool", f"Integrity report. {say('checksum', project, checksum)} Exit status 0."),
        ("user", f"I am reversing my earlier rule. {say('fallback', project, rule)}"),
        ("tool", f"Operations directory. {directory}"),
        ("user", f"{approvals} There are no exceptions."),
        ("user", f"The final check changed the picture. {say('incident', incident, status)}"),
        ("user", f"The {project} vault has a PIN, which I will never write in this thread."),
        ("assistant", "Understood. I will carry on from what has been decided."),
    ]
    return story, {
        "rollback": (project, rollback),
        "region": (project, region),
        "fallback": (project, rule.upper()),
        "incident": (incident, status.upper()),
        "owner": (component, escalation),
        "checksum": (project, checksum),
        "approval": (action, approver.upper()),
        "vault": (project, UNKNOWN),
    }
