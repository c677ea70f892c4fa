"""What small samples do and do not show."""

from math import comb, sqrt

_Z = 1.959964  # two-sided 95%
#: With fewer pairs that differ, `exact_paired_p` cannot fall below 0.05.
FEWEST_FOR_A_TEST = 6


def wilson(hits: int, trials: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a proportion, to four places."""
    if not trials:
        return 0.0, 1.0
    centre = (hits + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * sqrt(hits * (trials - hits) / trials + _Z**2 / 4) / (trials + _Z**2)
    return round(max(0.0, centre - half), 4), round(min(1.0, centre + half), 4)


def exact_paired_p(worse: int, better: int) -> float:
    """McNemar's exact two-sided p-value, from the pairs that differ each way."""
    differing = worse + better
    tail = sum(comb(differing, count) for count in range(min(worse, better) + 1))
    return min(1.0, 2 * tail / (1 << differing))
