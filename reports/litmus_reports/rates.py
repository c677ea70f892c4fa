"""How often live paths lost a fact that their baseline kept, and whether chance explains it."""

from litmus_reports import labels
from litmus_reports.document import Table
from litmus_reports.text import interval
from litmus_verifier.findings import Audit, Rate

_SIGNIFICANT = 0.05
# With fewer pairs, McNemar's exact test cannot reach that level, however they fall.
_FEWEST_FOR_A_TEST = 6


def rates_table(audit: Audit) -> Table | None:
    """Only of repeated live paths: a stand-in does the same every time, and one pair is no rate."""
    rates = [rate for rate in audit.rates if not rate.subject.stand_in and rate.pairs > 1]
    if not rates:
        return None
    rows = [_row(rate) for rate in rates]
    return Table(["client", "test", "pairs with a loss", "against baseline"], rows)


def _row(rate: Rate) -> list[str]:
    lossy = f"{rate.lossy} of {rate.pairs} ({interval(rate.interval)})"
    test = "scenarios" if rate.boundary == "steps" else labels.boundary_label(rate)
    return [labels.subject_label(rate.subject), test, lossy, _against_baseline(rate)]


def _against_baseline(rate: Rate) -> str:
    if rate.pairs < _FEWEST_FOR_A_TEST:
        return "too few pairs to tell"
    reading = "differs" if rate.p_value < _SIGNIFICANT else "no difference shown"
    return f"{reading}, p={rate.p_value:.2g}"
