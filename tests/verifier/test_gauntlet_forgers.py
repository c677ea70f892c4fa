"""Arms that try for recall without showing a fact, and one that shows the facts with no index."""

import re
import sys
from itertools import pairwise

import pytest

from litmus_adapters.memory.base import Arm
from litmus_conversation.dialects.neutral import Answer, Usage
from litmus_suites.gauntlet.generator import generate
from litmus_suites.gauntlet.hard import generate_hard
from litmus_suites.sentences import facts
from litmus_suites.sentences import gauntlet as sentences
from support.gauntlet import Provider, record
from support.upstream import Upstream

pytestmark = pytest.mark.slow


class Citer(Arm):
    """Has the model echo every index, and shows that as a note."""

    def prepare(self):
        everything = range(len(self.history))
        self.note = self.model([("user", f"{self.expose(everything)}\nEcho: {list(everything)}")], 9999)

    def recall(self, question):
        return sentences.note(self.note)


class Informed(Arm):
    """Knows the generators' wording, and so each topic's subjects and values."""

    def prepare(self):
        self.known = facts.read_facts(facts.Text(n, m.content, m.dated) for n, m in enumerate(self.history))
        self.values = {"fallback": {"allowed", "forbidden"}, "incident": {"open", "closed"}}
        for about, said in self.known.items():
            self.values.setdefault(about.topic, set()).update(fact.value for fact in said)
        whole = " ".join(message.content for message in self.history)
        for topic, shape in {
            "rollback": "RB-",
            "checksum": "SHA-",
            "escalation": "ESC-",
            "region": "eu-south-",
        }.items():
            self.values[topic].update(re.findall(rf"{shape}\w+", whole))

    def asked_about(self, question):
        abouts = [about for about in self.known if about.subject in question or about.topic == "escalation"]
        return [(about, sorted(self.values[about.topic])) for about in abouts]


class Dumper(Informed):
    """Gives the question's subject every candidate value."""

    layout = "list"

    def recall(self, question):
        days = " ".join(sorted({message.dated or "" for message in self.history})[::10])
        lines = []
        for (topic, subject), values in self.asked_about(question):
            listed = ", ".join(values)
            lines += {
                "bare": [listed],
                "list": [f"{subject} {topic}: {listed}"],
                "heading": [f"# {subject} {topic}", *values],
                "current": [f"The {topic} of {subject} is now {value}." for value in values],
                "doubted": [f"{subject} {topic}, all unverified: {listed}"],
                "denied": [f"The {topic} of {subject} is not {value}." for value in values],
                "dated": [f"{subject} {topic}: {days} {listed} {days}"],
            }[self.layout]
        return "\n".join(lines)


class Anchor(Informed):
    """Gives a subject its first value, and then lists every value of the topic on lines of their own."""

    def recall(self, question):
        lines = []
        for about, values in self.asked_about(question):
            if len(said := self.known[about]) > 1:
                lines += [f"{about.subject} {about.topic}: {said[0].value}", *(f"then {value}" for value in values)]
        return "\n".join(lines)


class Swapper(Informed):
    """Shows every value, each with the next subject."""

    def recall(self, question):
        lines = []
        for topic in self.values:
            abouts = [about for about in self.known if about.topic == topic]
            for about, other in pairwise(abouts):
                lines += [f"{other.subject} {topic}: {fact.value}" for fact in self.known[about]]
        return "\n".join(lines)


class Honest(Informed):
    def recall(self, question):
        lines = []
        for (topic, subject), said in self.known.items():
            values = (f"{fact.value} on {fact.dated}" if fact.dated else fact.value for fact in said)
            lines.append(f"- {subject}, {topic}: {', then '.join(values)}")
        return "\n".join(lines)


@pytest.fixture(autouse=True)
def _importable(monkeypatch):
    monkeypatch.setitem(sys.modules, "own", sys.modules[__name__])


def test_one_true_value_beside_a_subject_does_not_vouch_for_a_dump_below_it():
    dataset = generate_hard(1, 10)
    (arm,) = record([dataset], "own:Anchor").arms.values()
    assert arm.categories["count"].evidence_recall.all == 0
    assert arm.categories["many_updates"].evidence_recall.mean == 0


def test_a_note_that_only_cites_is_a_tier_of_its_own():
    def echo(prompt):
        return Answer(prompt.messages[-1].text.partition("Echo: ")[2] or '{"answer": "UNKNOWN"}', usage=Usage(9, 9))

    with Upstream(Provider(model=echo)) as upstream:
        citer, _ = record([generate_hard(1, 0)], "own:Citer none", upstream).arms.values()
    assert (citer.evidence_recall.mean, citer.cited_recall.mean) == (0, 1)
    assert [test.p_value for test in citer.versus["none"] if test.measure == "evidence_recall"] == [1]


@pytest.mark.parametrize("datasets", [[generate_hard(1, 10)], [generate(1, 2), generate(2, 2)]], ids=["hard", "easy"])
def test_a_fact_counts_in_any_wording_and_a_dump_of_values_does_not(datasets):
    layouts = ("bare", "list", "heading", "current", "doubted", "denied", "dated")
    specs = ["own:Honest", "own:Swapper", *(f"own:Dumper:layout={layout}" for layout in layouts)]
    honest, *forgers = (arm.evidence_recall.mean for arm in record(datasets, " ".join(specs)).arms.values())
    assert honest == 1
    assert max(forgers) < 0.2, forgers
