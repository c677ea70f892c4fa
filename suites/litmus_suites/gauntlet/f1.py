"""Token F1, as LoCoMo's authors define it (task_eval/evaluation.py in snap-research/locomo)."""

import re
import string
from collections import Counter
from statistics import fmean

from litmus_suites.gauntlet.dataset import Dataset, Probe
from litmus_suites.gauntlet.grading import is_correct
from litmus_suites.gauntlet.porter import stem
from litmus_suites.sentences.facts import UNKNOWN

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_SMALL_WORDS = re.compile(r"\b(?:a|an|and|the)\b")
_DECLINING = ("no information available", "not mentioned")


def abstains(answer: str) -> bool:
    """Whether it declines: with UNKNOWN, or in the words that LoCoMo's scorer looks for."""
    return is_correct(answer, UNKNOWN) or any(words in answer.lower() for words in _DECLINING)


def is_answerable(probe: Probe, dataset: Dataset) -> bool:
    """False where the right reply is to decline, as in all of LoCoMo's fifth category."""
    is_adversarial = dataset.benchmark == "locomo" and probe.category == "adversarial"
    return not is_adversarial and probe.answer.upper() != UNKNOWN


def answer_f1(answer: str, probe: Probe, dataset: Dataset) -> float:
    rule = probe.category if dataset.benchmark == "locomo" else None
    if not is_answerable(probe, dataset):
        return float(abstains(answer))
    if rule == "open-domain":
        return token_f1(answer, probe.answer.partition(";")[0])
    if rule == "multi-hop":
        given, wanted = answer.split(","), probe.answer.split(",")
        return fmean(max(token_f1(part, target) for part in given) for target in wanted)
    return token_f1(answer, probe.answer)


def token_f1(answer: str, target: str) -> float:
    given, wanted = _stems(answer), _stems(target)
    shared = (given & wanted).total()
    return 2 * shared / (given.total() + wanted.total()) if shared else 0.0


def _stems(text: str) -> Counter[str]:
    words = _SMALL_WORDS.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()
    return Counter(map(stem, words))
