"""The generators, by the names that `--difficulty` gives them."""

from typing import Literal

from litmus_suites.gauntlet.dataset import Dataset
from litmus_suites.gauntlet.generator import generate
from litmus_suites.gauntlet.hard import generate_hard

Difficulty = Literal["easy", "hard"]


def generate_at(difficulty: str | None, seed: int, filler_per_gap: int) -> Dataset:
    generator = generate_hard if difficulty == "hard" else generate
    return generator(seed, filler_per_gap)
