import re
from collections import Counter
from pathlib import Path
from statistics import fmean

import pytest
from msgspec.structs import replace

from litmus_adapters.memory.base import Settings
from litmus_adapters.memory.controls import Random
from litmus_suites.draws import Draws
from litmus_suites.gauntlet.dataset import check_dataset
from litmus_suites.gauntlet.exposure import shows
from litmus_suites.gauntlet.generator import generate_at
from litmus_suites.gauntlet.hard import generate_hard
from litmus_verifier.gauntlet.dataset_files import History
from support import ROOT


@pytest.fixture(scope="module")
def datasets():
    return [generate_hard(seed) for seed in range(10)]


def test_a_seed_fixes_the_history_and_the_history_bears_out_the_key(datasets):
    assert datasets[1].digest() == "98043cfad3db46b3537d7a0d65ae4e90a656220d4d9fc70730450f731c8380f9"
    for dataset in [*datasets[:3], generate_hard(1, 0)]:
        check_dataset(dataset, "generated")
        assert sum(map(len, dataset.stated().values())) > 30 * len(dataset.probes)
        assert {len(p.superseded_evidence) for p in dataset.probes if p.category == "many_updates"} == {12}


@pytest.mark.parametrize("difficulty", ["easy", "hard"])
def test_long_tool_output_hides_a_tools_fact_and_changes_nothing_else(difficulty):
    plain, long = (generate_at(difficulty, 1, 2, size) for size in (0, 900))
    check_dataset(long, "generated")
    assert (long.probes, long.stated()) == (plain.probes, plain.stated())
    places = set()
    for before, after in zip(plain.messages, long.messages, strict=True):
        assert len(after.content) > 900 if before.role == "tool" else after == before
        places.add(after.content.index(before.content))
    assert len(places) > 2
    assert History.of(long).is_generated
    assert not History.of(replace(long, tool_output_chars=10**12)).is_generated


def blind_choices(dataset):
    """Ways to pick messages without the question. The later ones know how the generator works."""
    indices, known = range(len(dataset.messages)), dataset.stated()
    by_length = sorted(indices, key=lambda index: len(dataset.messages[index].content))
    words = Counter(word for message in dataset.messages for word in message.content.split())
    yield from (indices, indices[::-1], indices[::50], by_length, by_length[::-1], Draws().sample(indices, 20))
    yield sorted(indices, key=lambda index: min(words[word] for word in dataset.messages[index].content.split()))
    for topic in {about.topic for about in known}:
        said = sorted((facts for about, facts in known.items() if about.topic == topic), key=len)
        yield [facts[-1].source for facts in said]
        yield [facts[-1].source for facts in reversed(said)]
        yield [fact.source for facts in said for fact in facts]


def test_no_choice_of_twenty_messages_that_ignores_the_question_has_a_recall_above_a_fifth(datasets):
    for dataset in datasets:
        needed = [set(probe.evidence) for probe in dataset.probes if probe.evidence]
        for choice in blind_choices(dataset):
            assert fmean(len(sources & {*choice[:20]}) / len(sources) for sources in needed) <= 0.2


def test_the_manuals_own_arm_beats_chance(datasets):
    (source,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/gauntlet.md").read_text())
    exec(source, names := {})
    dataset = datasets[0]

    def recall(kind):
        arm = kind(dataset.messages, Settings(), None, Path())
        shown = [([arm.recall(probe.question)], probe.evidence) for probe in dataset.probes if probe.evidence]
        return fmean(fmean(shows(texts, dataset.messages, index) for index in sources) for texts, sources in shown)

    assert recall(names["Keywords"]) > 0.5 > 0.1 > recall(Random)
